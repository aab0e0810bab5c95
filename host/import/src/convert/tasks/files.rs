//! The tasks that move files.

use super::task;
use crate::convert::{Converter, Outcome, Value, stop};
use crate::doc::{Doc, Map, map};
use crate::xml::Element;

/// One end of an operation on files.
enum End<'a> {
    Connection(&'a str),
    Path(Value),
}

fn fixed(text: &str) -> Value {
    Value::Fixed(text.into())
}

impl Converter<'_> {
    /// `property` is what an expression calls it, and `keys` are its own and its flag's in the XML.
    fn end<'e>(&mut self, element: &'e Element, property: &str, [key, flag]: [&str; 2]) -> End<'e> {
        let data = element.data();
        match self.value(element, property, data.str(key)) {
            Value::Fixed(name) if data.flag(flag) => End::Path(Value::of_variable(&name)),
            Value::Fixed(_) => End::Connection(data.str(key)),
            computed => End::Path(computed),
        }
    }

    /// Its path, written out, with `ending` after it.
    fn spelled_out(&mut self, end: &End<'_>, ending: &str) -> Outcome<Doc> {
        let path = match end {
            End::Connection(reference) => {
                let connection = self.find_connection(reference)?;
                self.location(&connection)
            }
            End::Path(path) => path.clone(),
        };
        Ok(self.path(&match (&path, ending) {
            (_, "") => path,
            (Value::Fixed(text), _) => fixed(&format!("{}{ending}", text.trim_end_matches(['\\', '/']))),
            _ => path.followed_by(&fixed(ending)),
        }))
    }

    /// A file or folder that exists, by its connection's name if it has one.
    fn existing(&mut self, end: &End<'_>) -> Outcome<Doc> {
        if let End::Connection(reference) = end { self.file(reference) } else { self.spelled_out(end, "") }
    }

    /// A folder to put things in.
    fn folder(&mut self, end: &End<'_>) -> Outcome<Doc> {
        if let End::Connection(reference) = end { self.file(reference) } else { self.spelled_out(end, "/") }
    }

    pub(super) fn file_system(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let from = self.end(element, "Source", ["TaskSourcePath", "TaskIsSourceVariable"]);
        let to = self.end(element, "Destination", ["TaskDestinationPath", "TaskIsDestinationVariable"]);
        let overwrites = self.value(element, "OverwriteDestinationFile", data.str("TaskOverwriteDestFile"));
        let if_exists = self.choice(&overwrites, ["replace", "fail"], "fail");
        let between = |operation: &str, from: Doc, to: Doc| map! {"operation" => operation, "from" => from, "to" => to, "if_exists" => if_exists};
        let on = |operation: &str, path: Doc| map! {"operation" => operation, "path" => path};
        let is_to_folder = matches!(to, End::Connection(reference) if self.find_connection(reference).is_ok_and(|own| own.element.data().number("FileUsageType") >= Some(2)));
        let with = match data.get("TaskOperationType").unwrap_or("CopyFile") {
            "CopyFile" if is_to_folder => between("copy", self.spelled_out(&from, "")?, self.folder(&to)?),
            "CopyFile" => between("copy", self.spelled_out(&from, "")?, self.spelled_out(&to, "")?),
            "MoveFile" => between("move", self.spelled_out(&from, "")?, self.folder(&to)?),
            "RenameFile" | "MoveDirectory" => between("move", self.spelled_out(&from, "")?, self.spelled_out(&to, "")?),
            "CopyDirectory" => between("copy", self.spelled_out(&from, "/.")?, self.folder(&to)?),
            "DeleteFile" => on("delete", self.spelled_out(&from, "")?),
            "DeleteDirectory" => on("delete", self.spelled_out(&from, "")?).with("recursive", true),
            "DeleteDirectoryContent" => on("empty_folder", self.existing(&from)?),
            "CreateDirectory" => on("make_folder", self.spelled_out(&from, "")?)
                .with("if_exists", self.choice(&overwrites, ["skip", "fail"], "skip")),
            other => {
                return stop(format!(
                    "`{other}` is not an operation here; run chmod with `execute-process`, or remove it"
                ));
            }
        };
        task("file-system", with)
    }

    pub(super) fn ftp(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let local = self.end(element, "LocalPath", ["TaskLocalPath", "TaskIsLocalPathVar"]);
        let remote = match self.end(element, "RemotePath", ["TaskRemotePath", "TaskIsRemotePathVar"]) {
            End::Connection(path) => fixed(path),
            End::Path(path) => path,
        };
        let operation = data.get("TaskOperationType").unwrap_or("Send");
        let server = if operation.ends_with("Local") {
            String::new()
        } else {
            self.connection(data.str("ConnectionName"))?.name
        };
        let overwrites = self.value(element, "OverwriteDestination", data.str("TaskOverwriteDest"));
        let if_exists = self.choice(&overwrites, ["replace", "fail"], "fail");
        let transfer = |from: Doc, to: Doc, line_ends: &str| {
            task(
                "file-transfer",
                map! {"from" => from, "to" => to, "if_exists" => if_exists, "line_ends" => data.flag("TaskTransferAscii").then_some(line_ends)},
            )
        };
        let on = |operation: &str, path: Doc| task("file-system", map! {"operation" => operation, "path" => path});
        match operation {
            "Send" => transfer(self.spelled_out(&local, "")?, self.remote(&server, &remote, true), "crlf"),
            "Receive" => transfer(self.remote(&server, &remote, false), self.folder(&local)?, "crlf"),
            "DeleteRemote" | "RemoveDirRemote" => on("delete", self.remote(&server, &remote, false)),
            "MakeDirRemote" => on("make_folder", self.remote(&server, &remote, false)),
            "DeleteLocal" | "RemoveDirLocal" => on("delete", self.spelled_out(&local, "")?),
            "MakeDirLocal" => on("make_folder", self.spelled_out(&local, "")?),
            other => stop(format!("`{other}` is not an operation of the FTP task")),
        }
    }

    fn remote(&mut self, connection: &str, path: &Value, is_folder: bool) -> Doc {
        let slash = if is_folder { "/" } else { "" };
        match path {
            Value::Fixed(path) if path.trim_matches(['/', '\\']).is_empty() => format!("{connection}://").into(),
            Value::Fixed(path) => format!("{connection}://{}{slash}", path.replace('\\', "/").trim_matches('/')).into(),
            Value::Computed(path) => {
                let trimmed = Value::Computed(format!(r#"REGEXREPLACE({path}, "^/+|/+$", "")"#));
                let whole = fixed(&format!("{connection}://")).followed_by(&trimmed);
                self.text(&if is_folder { whole.followed_by(&fixed(slash)) } else { whole })
            }
        }
    }

    pub(super) fn blob_transfer(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let connection = self.connection(data.str("ConnectionId"))?.name;
        let [container, folder, local, pattern] =
            ["BlobContainer", "BlobDirectory", "LocalDirectory", "FileNameFilter"]
                .map(|name| self.value(element, name, data.str(name)));
        let is_bounded = |name, open_end| !data.str(name).is_empty() && !data.str(name).contains(open_end);
        if is_bounded("TimeRangeFrom", "1900") || is_bounded("TimeRangeTo", "2200") {
            return stop(
                "it picks files by their times, which `file-transfer` cannot; loop over `files`, and test each one's `modified`",
            );
        }
        let folder = if let Value::Fixed(folder) = &folder { fixed(folder.trim_matches('/')) } else { folder };
        let blobs = if folder.is_empty() { container } else { container.followed_by(&fixed("/")).followed_by(&folder) };
        let pattern = fixed("/").followed_by(&if pattern.is_empty() { fixed("*") } else { pattern });
        let (from, to) = match &*data.tag {
            "CopyFromBlobTask" => {
                (self.remote(&connection, &blobs.followed_by(&pattern), false), self.folder(&End::Path(local))?)
            }
            _ => (self.path(&local.followed_by(&pattern)), self.remote(&connection, &blobs, true)),
        };
        let recursive = crate::doc::when(data.flag("SearchRecursively"));
        task("file-transfer", map! {"from" => from, "to" => to, "recursive" => recursive, "if_exists" => "replace"})
    }
}
