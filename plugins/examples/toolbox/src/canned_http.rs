//! A connection. It speaks `http`, so the stock `http-request` task works with it, and a package can be tried with no
//! server.

use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::json;
use penstock_sdk::{Answer, Message};

#[properties]
pub struct Properties {
    /// The answer to each request, which is written as in `GET rates` or `GET rates?day=2024-02-29`.
    answers: Map<Canned>,
}

#[properties]
struct Canned {
    /// By default, 200.
    status: Option<u16>,
    /// The response's headers.
    #[serde(default)]
    headers: Map<String>,
    /// The response's text.
    #[serde(default)]
    body: String,
}

pub struct CannedHttp(Map<Canned>);

impl Connection for CannedHttp {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("example/canned-http", "Stands in for a web server, with answers written in the package")
    }

    fn validate(properties: Properties, plan: &mut Plan) -> Result<Self> {
        plan.offers_protocol("http", &json!({}));
        Ok(Self(properties.answers))
    }

    fn exchange(&mut self, Message { verb, target, .. }: Message) -> Result<Answer> {
        let request = format!("{verb} {}", target.trim_start_matches('/'));
        let without_query = request.split('?').next().unwrap_or_default().trim_end();
        let canned = self.0.get(&request).or_else(|| self.0.get(without_query)).ok_or_else(|| {
            Error::new("canned.no_answer", format!("there is no answer for `{request}`")).help("add it to `answers`")
        })?;
        let headers = canned.headers.clone().into_iter().collect();
        Ok(Answer::new(canned.status.unwrap_or(200).into(), headers, canned.body.clone()))
    }
}

#[cfg(test)]
mod tests {
    use penstock_testing::harness;

    use super::*;

    #[test]
    fn an_answer_with_the_query_comes_before_one_without() {
        let api = harness!(CannedHttp, {"answers": {"GET a": {"body": "any"}, "GET a?n=1": {"status": 404}}}).open();
        let ask = |verb, target| api.exchange(Message::new(verb, target, Vec::new(), ""));
        assert_eq!(ask("GET", "a?n=1").unwrap().status, 404);
        assert_eq!(ask("GET", "a?n=2").unwrap().body, "any");
        assert_eq!(ask("PUT", "a").unwrap_err().code(), "canned.no_answer");
    }
}
