//! `http-download`: a file of any size, which the host streams.

use penstock_sdk::prelude::*;
use penstock_sdk::{ConnectionName, IfExists, join_path};

use super::target::{Query, Target};
use crate::property::{OneOrList, invalid};

#[properties]
pub struct Properties {
    /// An `http` connection.
    connection: ConnectionName,
    /// What follows the connection's `url`, not percent-encoded. In a list, each item is exactly one part.
    path: OneOrList<String>,
    /// Parameters, not percent-encoded. A list repeats its parameter, and NULL leaves it out.
    #[serde(default)]
    query: Query,
    /// The file to write, or a folder with a final `/`, where it is named by the last part of `path`.
    to: FilePath,
    /// What to do when the file exists: `replace` (the default), `append` or `fail`.
    #[serde(default)]
    if_exists: IfExists,
}

pub struct HttpDownload {
    source: String,
    query: String,
    to: String,
    if_exists: IfExists,
}

impl Task for HttpDownload {
    type Properties = Properties;

    fn provide_component_properties() -> ComponentInfo {
        ComponentInfo::new("http-download", "Saves a file of any size from an HTTP server")
    }

    fn validate(Properties { connection, path, query, to, if_exists }: Properties, plan: &mut Plan) -> Result<Self> {
        plan.host().connection(&connection, "http").map_err(|error| error.property(["connection"]))?;
        let Target { segments, query } = Target::new(Some(&path), &query)?;
        // The connection encodes the path, and would take these for structure.
        if let Some(part) = segments.iter().find(|part| part.contains(['/', '?'])) {
            let unfit = invalid("a part of a download's path cannot hold `/` or `?`").value(part);
            return Err(unfit.property(["path"]).help("`http-request` can send such a path"));
        }
        let name = segments.last().filter(|name| !name.is_empty()).ok_or_else(|| {
            let nameless = invalid("the path does not end in a name").property(["path"]);
            nameless.help("move the last part of the connection's `url` here")
        })?;
        let to = if to.ends_with('/') { join_path(&to, name) } else { to.to_string() };
        Ok(Self { source: format!("{connection}://{}", segments.join("/")), query, to, if_exists })
    }

    fn execute(&mut self, host: &Host) -> Result<()> {
        host.progress(&self.source, 0, Some(1));
        host.copy_file(&format!("{}{}", self.source, self.query), &self.to, self.if_exists)
    }
}
