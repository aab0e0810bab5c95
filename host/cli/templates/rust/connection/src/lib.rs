use penstock_sdk::prelude::*;
use penstock_sdk::serde_json::json;
use penstock_sdk::{Answer, Message};

// What a package writes under `with`. Doc comments become its documentation.
// Give a password the type `Secret`: it then reaches no other component, and no log.
#[properties]
struct StandIn {
    /// Each path, with the text that a GET of it gives.
    pages: Map<String>,
}

impl Connection for StandIn {
    type Properties = Self;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("@@component@@", "Stands in for an HTTP server")
    }

    // Says what it offers: a protocol, as here, or files, or a database.
    // A real session would be opened in `acquire_connections`.
    fn validate(properties: Self, plan: &mut Plan) -> Result<Self> {
        plan.offers_protocol("http", &json!({}));
        Ok(properties)
    }

    // Every component that speaks `http` can use this, such as the stock `http-request`.
    fn exchange(&mut self, message: Message) -> Result<Answer> {
        let path = message.target.split('?').next().unwrap_or_default();
        Ok(match (message.verb.as_str(), self.pages.get(path)) {
            ("GET", Some(page)) => Answer::new(200, Vec::new(), page.clone()),
            (_, Some(_)) => Answer::new(405, Vec::new(), "only GET is allowed"),
            (_, None) => Answer::new(404, Vec::new(), "there is no such page"),
        })
    }
}

export_plugin!(StandIn);

#[cfg(test)]
mod tests {
    use penstock_testing::harness;

    use super::*;

    #[test]
    fn answers_for_its_pages_alone() -> Result<()> {
        let server = harness!(StandIn, {"pages": {"rates/eur": "1.08"}}).open();
        let send = |verb, target| server.exchange(Message::new(verb, target, Vec::new(), ""));
        assert_eq!(send("GET", "rates/eur?day=1")?.body, "1.08");
        assert_eq!(send("PUT", "rates/eur")?.status, 405);
        assert_eq!(send("GET", "rates/usd")?.status, 404);
        Ok(())
    }
}
