//! `xsl:output`.

use std::collections::HashMap;

use penstock_sdk::Result;

use super::syntax::Site;
use super::{invalid, unsupported};
use crate::tree::{self, Charset, Format, Kind, Method, Node, resolve, words};

#[derive(Default)]
pub struct Output {
    settings: HashMap<String, String>,
    cdata: Vec<(String, String)>,
}

impl Output {
    pub fn add(&mut self, site: Site) -> Result<()> {
        for attribute in site.element.attributes().filter(|attribute| attribute.uri().is_empty()) {
            let (name, value) = (attribute.local(), attribute.value());
            match name {
                "method" if !["xml", "html", "text"].contains(&&*value) => {
                    return Err(unsupported(&format!("the output method `{value}`")));
                }
                "encoding" if Charset::named(&value).is_none() => {
                    return Err(unsupported(&format!("the output encoding `{value}`")));
                }
                "indent" | "omit-xml-declaration" | "standalone" => drop(site.flag(name)?),
                "cdata-section-elements" => {
                    for name in words(&value) {
                        let (prefix, local) = name.split_once(':').unwrap_or(("", name));
                        let uri = resolve(site.element.scope(), prefix).or(prefix.is_empty().then_some(""));
                        let uri = uri.ok_or_else(|| invalid(format!("the prefix `{prefix}` is not declared")))?;
                        self.cdata.push((uri.into(), local.into()));
                    }
                }
                _ => {}
            }
            self.settings.insert(name.into(), value.into());
        }
        Ok(())
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(String::as_str)
    }

    pub fn write(&self, root: &Node) -> Result<(String, Charset)> {
        let first =
            root.children().find(|child| child.is_element() || (child.kind() == Kind::Text && !child.is_blank()));
        let looks_like_html = first.is_some_and(|top| top.uri().is_empty() && top.local().eq_ignore_ascii_case("html"));
        let method = match self.get("method") {
            Some("text") => Method::Text,
            Some("html") => Method::Html,
            None if looks_like_html => Method::Html,
            _ => Method::Xml,
        };
        let encoding = self.get("encoding");
        let format = Format {
            method,
            charset: encoding.and_then(Charset::named).unwrap_or_default(),
            indent: method == Method::Xml && self.get("indent") == Some("yes"),
            doctype: root.elements().next().and_then(|top| self.doctype(&top, method)),
            content_type: format!(
                "{}; charset={}",
                self.get("media-type").unwrap_or("text/html"),
                encoding.unwrap_or("UTF-8")
            ),
            cdata: if method == Method::Xml { self.cdata.clone() } else { Vec::new() },
        };
        let mut text = tree::write(root, &format)?;
        if method != Method::Text && root.children().last().is_some_and(|last| last.kind() != Kind::Text) {
            text.push('\n');
        }
        if method == Method::Xml && self.get("omit-xml-declaration") != Some("yes") {
            if let Some(version) = self.get("version").filter(|version| *version != "1.0") {
                return Err(unsupported(&format!("XML {version} as output")));
            }
            let setting = |name| self.get(name).map(|value| format!(" {name}=\"{value}\"")).unwrap_or_default();
            text.insert_str(0, &format!("<?xml version=\"1.0\"{}{}?>\n", setting("encoding"), setting("standalone")));
        }
        Ok((text, format.charset))
    }

    fn doctype(&self, top: &Node, method: Method) -> Option<String> {
        let identifiers = match (self.get("doctype-public"), self.get("doctype-system")) {
            (Some(public), Some(system)) => format!("PUBLIC \"{public}\" \"{system}\""),
            (None, Some("about:legacy-compat")) if method == Method::Html => return Some("<!DOCTYPE html>".into()),
            (None, Some(system)) => format!("SYSTEM \"{system}\""),
            (Some(public), None) if method == Method::Html => format!("PUBLIC \"{public}\""),
            _ => return None,
        };
        Some(format!("<!DOCTYPE {} {identifiers}>", top.written_name()))
    }
}
