//! `FUZZ_PARSER` names the parser. The current folder is scratch space.

#![no_main]

mod columns;
mod files;

use std::sync::LazyLock;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("FUZZ_PARSER").as_deref() {
    Ok("buffer") => columns::buffer,
    Ok("bundle") => files::bundle,
    Ok("delimited") => files::delimited,
    Ok("dtsx") => files::dtsx,
    Ok("expression") => columns::expression,
    Ok("package") => files::package,
    _ => panic!("start this through tests/fuzz/run"),
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| PARSER(data));
