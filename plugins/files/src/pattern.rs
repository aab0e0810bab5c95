//! A wildcard that a package gives for names.

use penstock_sdk::columns::Wildcard;
use penstock_sdk::prelude::*;

pub fn read(text: &str) -> Result<Wildcard> {
    if text.is_empty() || text.contains('/') {
        return Err(Error::new("file.pattern", format!("`{text}` cannot match a name"))
            .help("write a pattern such as *.csv, and put any folder in `folder`"));
    }
    Ok(Wildcard::new(text))
}
