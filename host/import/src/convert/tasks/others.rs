//! Child packages, mail and Analysis Services.

use super::task;
use crate::convert::connections::setting;
use crate::convert::{Converter, Kind, Outcome, Value, stop};
use crate::doc::{Doc, Map, map};
use crate::import::output_stem;
use crate::paths::file_name;
use crate::xml::Element;

fn without_extension(path: &str) -> &str {
    path.len()
        .checked_sub(5)
        .and_then(|end| path.split_at_checked(end))
        .filter(|(_, end)| end.eq_ignore_ascii_case(".dtsx"))
        .map_or(path, |(stem, _)| stem)
}

impl Converter<'_> {
    /// A child that lies beside its parent is taken from there, unless its path leads to another file here.
    pub(in crate::convert) fn child_file(&mut self, path: &Value) -> Doc {
        if let Value::Fixed(written) = path
            && let Some(name) = self.home.find(without_extension(file_name(written)))
            && self.stem != Some(&output_stem(name))
        {
            let real = |path: &str| self.home.folder().join(path).canonicalize().ok();
            if real(&self.mapping.paths.apply(written).0).is_none_or(|other| Some(other) == real(name)) {
                self.children.push(without_extension(name).into());
                return format!("{}.yaml", output_stem(name)).into();
            }
        }
        if !self.keeps_secrets {
            self.look("child package", "import the child into the folder that its path leads to");
        }
        self.package_path(path)
    }

    /// The path of what a package's file becomes.
    fn package_path(&mut self, path: &Value) -> Doc {
        match (self.path(path), path) {
            (Doc::Text(path), _) => format!("{}.yaml", without_extension(&path)).into(),
            (Doc::Null, _) => Doc::Null,
            (computed, _) => Doc::expr(format!(
                r#"REGEXREPLACE({}, "(?i)[.]dtsx$", "") + ".yaml""#,
                computed.expression().unwrap_or_default()
            )),
        }
    }

    pub(super) fn execute_package(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let mut name = self.value(element, "PackageName", data.str("PackageName"));
        let is_in_file =
            !data.flag("UseProjectReference") && self.find_connection(data.str("Connection"))?.kind == Kind::File;
        let path = if is_in_file {
            self.file(data.str("Connection"))?
        } else {
            if !data.flag("UseProjectReference") {
                self.look(
                    "package in msdb",
                    "this package was kept in SQL Server; export it with dtutil, and import it beside this one",
                );
            }
            if let Value::Fixed(written) = &name {
                let stem = without_extension(file_name(written)).to_owned();
                self.children.push(stem.clone());
                name = Value::Fixed(stem);
            }
            self.package_path(&name)
        };
        let mut parameters = Map::default();
        for binding in data.all("ParameterAssignment") {
            let value = self.text(&Value::of_variable(binding.str("BindedVariableOrParameterName")));
            parameters.set(binding.str("ParameterName"), value);
        }
        task("execute-package", map! {"path" => path, "parameters" => parameters.unless_empty()})
    }

    pub(super) fn send_mail(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let mut with = map! {"connection" => self.connection(data.str("SMTPServer"))?.name};
        for (key, property, stored) in [
            ("from", "FromLine", "From"),
            ("to", "ToLine", "To"),
            ("cc", "CCLine", "CC"),
            ("bcc", "BCCLine", "BCC"),
            ("subject", "Subject", "Subject"),
        ] {
            let value = self.value(element, property, data.str(stored));
            with.set(key, self.text(&value));
        }
        let body = self.value(element, "MessageSource", data.str("MessageSource"));
        let attachments = match self.value(element, "FileAttachments", data.str("FileAttachments")) {
            Value::Fixed(list) if list.contains('|') => list
                .split('|')
                .filter(|path| !path.trim().is_empty())
                .map(|path| self.path(&Value::Fixed(path.into())))
                .collect::<Vec<_>>()
                .into(),
            one => self.path(&one),
        };
        let priority =
            Some(data.str("Priority").to_lowercase()).filter(|priority| ["high", "low"].contains(&&**priority));
        let with = with.and(self.text_or_file(data.str("MessageSourceType"), &body, ["body", "body_file"])?);
        task("send-mail", with.with("priority", priority).with("attachments", attachments))
    }

    pub(super) fn analysis_services(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let connection = self.connection(data.str("ConnectionName"))?;
        let property = if data.tag == "ASDdlData" { "Source" } else { "ProcessingCommands" };
        let source = self.value(element, property, data.str(property));
        if source.is_empty() {
            return stop("it has no command; give it one, or remove it");
        }
        let with = map! {"connection" => &connection.name, "operation" => "execute", "database" => setting(connection.stored(), &["Initial Catalog"])};
        task("xmla", with.and(self.text_or_file(data.str("SourceType"), &source, ["command", "file"])?))
    }
}
