//! Windows paths, and where they lead here.

use std::collections::HashSet;

use crate::expression::{Token, bare, quoted, variables};
use crate::xml::Element;

/// Each start of a Windows path with its replacement, both with slashes and without a final one; the longest first.
#[derive(Default)]
pub struct Redirects(Vec<(String, String)>);

/// Whether a text starts with a drive or a share.
pub fn is_windows(text: &str) -> bool {
    match text.as_bytes() {
        [drive, b':', b'\\' | b'/', rest @ ..] => drive.is_ascii_alphabetic() && rest.first() != Some(&b'/'),
        [b'\\', b'\\', server, ..] => server.is_ascii_alphanumeric(),
        _ => false,
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['\\', '/']).next().unwrap_or(path)
}

/// Whether a variable or a column of this name is likely to hold a path.
pub fn is_named_so(name: &str) -> bool {
    ["folder", "path", "dir", "file"].iter().any(|word| name.to_lowercase().contains(word))
}

/// Makes each search for a backslash in what is named as a path find a slash too. Such a path may have come from a
/// table or a parent package, and so from either system.
pub fn either_slash(tokens: Vec<Token>) -> Vec<Token> {
    let is = |token: &Token, text: &str| matches!(token, Token::Other(own) if own.eq_ignore_ascii_case(text));
    // For each call that is open, where its first argument starts and ends.
    let (mut done, mut calls) = (Vec::<Token>::new(), Vec::<(usize, Option<usize>)>::new());
    for mut token in tokens {
        match (&mut token, calls.last_mut()) {
            (Token::Other(own), _) if own == "(" => calls.push((done.len() + 1, None)),
            (Token::Other(own), _) if own == ")" => drop(calls.pop()),
            (Token::Other(own), Some((_, end))) if own == "," => drop(end.get_or_insert(done.len())),
            (Token::Text(text), Some(&mut (start, Some(end)))) if text == "\\" && done.len() <= end + 2 => {
                let function =
                    done[..start - 1].iter().rfind(|own| !is(own, " ")).cloned().unwrap_or(Token::Text(String::new()));
                let is_path = done[start..end]
                    .iter()
                    .any(|own| matches!(own, Token::Other(name) | Token::Variable(name) if is_named_so(name)));
                if is_path && is(&function, "FINDSTRING") {
                    done.insert(end, Token::Other(r#", "/", "\\")"#.into()));
                    done.insert(start, Token::Other("REPLACE(".into()));
                } else if is_path && (is(&function, "TOKEN") || is(&function, "TOKENCOUNT")) {
                    text.push('/');
                }
            }
            _ => {}
        }
        done.push(token);
    }
    done
}

impl Redirects {
    pub fn new(pairs: impl Iterator<Item = (String, String)>) -> Self {
        let plain = |path: String| path.replace('\\', "/").trim_end_matches('/').to_owned();
        let mut pairs: Vec<_> = pairs.map(|(from, to)| (plain(from), plain(to))).collect();
        pairs.sort_by_key(|(from, _)| std::cmp::Reverse(from.len()));
        Self(pairs)
    }

    /// The path with slashes, and whether it still starts with a drive or a share.
    pub fn apply(&self, written: &str) -> (String, bool) {
        let path = written.replace('\\', "/");
        let redirected = self.0.iter().find_map(|(from, to)| {
            let (start, rest) = path.split_at_checked(from.len())?;
            (start.to_lowercase() == from.to_lowercase() && (rest.is_empty() || rest.starts_with('/')))
                .then(|| format!("{to}{rest}"))
        });
        redirected.map_or_else(|| (path, is_windows(written)), |path| (path, false))
    }

    /// An expression that does the same for a path that is not known until the run.
    pub fn at_run_time(&self, expression: &str) -> String {
        self.0.iter().fold(format!(r#"REPLACE({expression}, "\\", "/")"#), |inner, (from, to)| {
            let pattern = format!("(?i)^{}(/|$)", regex::escape(from));
            format!(
                "REGEXREPLACE({inner}, {}, {})",
                quoted(&pattern),
                quoted(&format!("{}${{1}}", to.replace('$', "$$")))
            )
        })
    }
}

/// A package's variables and parameters that have to do with paths, by their bare names.
#[derive(Default)]
pub struct PathVariables {
    /// Those that are part of a path.
    pub within: HashSet<String>,
    /// Also those that hold a path or are computed from one.
    pub related: HashSet<String>,
    /// Those that get their values from a query.
    pub queried: HashSet<String>,
}

const PATH_PROPERTIES: [&str; 11] = [
    "Directory",
    "Source",
    "Destination",
    "ExcelFilePath",
    "FileAttachments",
    "LocalPath",
    "Executable",
    "WorkingDirectory",
    "CheckpointFileName",
    "[FileName]",
    "[XMLData]",
];
/// These hold a variable's name, or something that names none.
const PATH_HOLDERS: [&str; 5] =
    ["TaskSourcePath", "TaskDestinationPath", "TaskLocalPath", "FileNameVariable", "XMLDataVariable"];

impl PathVariables {
    /// `known` are the project's.
    pub fn of(root: &Element, known: impl Iterator<Item = String>) -> Self {
        let mut found = Self { related: known.collect(), ..Self::default() };
        // Each variable that is computed, with those that it is computed from.
        let mut computed: Vec<(String, Vec<String>)> = Vec::new();
        for element in root.descendants() {
            let is_file =
                ["FLATFILE", "FILE", "MULTIFLATFILE", "MULTIFILE", "CACHE"].contains(&element.str("CreationName"));
            for expression in element.children.iter().filter(|child| child.tag == "PropertyExpression") {
                let name = expression.str("Name");
                let is_path =
                    PATH_PROPERTIES.iter().any(|own| *own == name || own.starts_with('[') && name.ends_with(own));
                if is_path || is_file && name == "ConnectionString" {
                    found.within.extend(variables(&expression.text));
                }
            }
            match &*element.tag {
                "Variable" if element.flag("EvaluateAsExpression") => {
                    computed.push((element.name().into(), variables(element.str("Expression"))));
                }
                "Variable" | "PackageParameter" => {
                    let value = element.get("VariableValue").unwrap_or(element.str("ParameterValue"));
                    found.related.extend(is_windows(value).then(|| element.name().into()));
                }
                "ExpressionTask" => {
                    let mut mentioned = variables(element.str("Expression")).into_iter();
                    computed.extend(mentioned.next().map(|target| (target, mentioned.collect())));
                }
                "ResultBinding" => drop(found.queried.insert(bare(element.str("DtsVariableName")).into())),
                "FileSystemData" | "FtpData" | "component" => {
                    found.within.extend(PATH_HOLDERS.iter().filter_map(|name| Some(bare(element.get(name)?).into())));
                }
                "Executable" => {
                    let targets =
                        element.all("ForEachVariableMapping").map(|target| bare(target.str("VariableName")).into());
                    match element.child("ForEachEnumerator").map(|enumerator| &*enumerator.data().tag) {
                        Some("ForEachFileEnumeratorProperties") => found.related.extend(targets),
                        Some("FEEADO") => found.queried.extend(targets),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        found.spread(&computed);
        found
    }

    /// Follows computed variables as deep as they may depend on each other.
    fn spread(&mut self, computed: &[(String, Vec<String>)]) {
        for _ in 0..100 {
            let before = self.within.len() + self.related.len() + self.queried.len();
            for (target, sources) in computed {
                if self.within.contains(target) {
                    self.within.extend(sources.iter().cloned());
                }
                for set in [&mut self.related, &mut self.queried] {
                    if sources.iter().any(|source| set.contains(source)) {
                        set.insert(target.clone());
                    }
                }
            }
            self.related.extend(self.within.iter().cloned());
            if before == self.within.len() + self.related.len() + self.queried.len() {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_for_a_backslash_in_a_path_finds_either_slash() {
        use crate::expression::{join, tokens};
        let written = r#"FINDSTRING(REVERSE(FileName), "\\",1) + TOKEN(@path,"\\",2) + FINDSTRING(Login,"\\",1)"#;
        assert_eq!(
            join(&either_slash(tokens(written))),
            r#"FINDSTRING(REPLACE(REVERSE(FileName), "/", "\\"), "\\",1) + TOKEN(@path,"\\/",2) + FINDSTRING(Login,"\\",1)"#
        );
    }

    #[test]
    fn the_longest_whole_start_wins_at_import_and_at_run_time() {
        let pairs = [(r"C:\", "/c"), (r"c:\data\", "/srv/$1"), (r"\\host\share", "/mnt")];
        let redirects = Redirects::new(pairs.into_iter().map(|(from, to)| (from.into(), to.into())));
        for (written, expected, is_left) in [
            (r"C:\Data\In\", "/srv/$1/In/", false),
            (r"C:\Database", "/c/Database", false),
            (r"\\HOST\share", "/mnt", false),
            (r"D:\a", "D:/a", true),
        ] {
            assert_eq!(redirects.apply(written), (expected.into(), is_left));
            assert_eq!(
                penstock_host::evaluate(&redirects.at_run_time(&quoted(written))).unwrap().text.unwrap(),
                expected
            );
        }
    }
}
