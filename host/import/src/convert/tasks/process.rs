//! The Execute Process task, whose one line of arguments is a list here.

use super::task;
use crate::convert::{Converter, Outcome, Value, stop};
use crate::doc::{Doc, Map, map};
use crate::expression::{self, Token};
use crate::paths::{file_name, is_windows};
use crate::xml::Element;

impl Converter<'_> {
    pub(super) fn execute_process(&mut self, element: &Element) -> Outcome<Map> {
        let data = element.data();
        let [program, line, folder] =
            ["Executable", "Arguments", "WorkingDirectory"].map(|name| self.value(element, name, data.str(name)));
        if program.is_empty() {
            return stop("it names no program; give it one, or remove it");
        }
        let Some(arguments) = split(&line) else {
            return stop(
                "its arguments are chosen by a condition; write them as a list, in which each may be computed",
            );
        };
        match (&program, &line) {
            (Value::Fixed(path), _)
                if [".exe", ".bat", ".cmd", ".com"].iter().any(|end| path.to_lowercase().ends_with(end)) =>
            {
                self.look(
                    "Windows program",
                    format!("`{}` is a Windows program; name one that does the same here", file_name(path)),
                );
            }
            (_, Value::Computed(_)) => {
                self.look("arguments", "a variable's value stays within one argument, even if it has spaces");
            }
            _ => {}
        }
        let argument = |argument: &Value| match argument {
            Value::Fixed(text) if is_windows(text) => self.path(argument),
            Value::Fixed(text) if text.is_empty() => "".into(),
            _ => self.text(argument),
        };
        let arguments: Vec<Doc> = arguments.iter().map(argument).collect();
        let success = match data.number("SuccessValue") {
            _ if data.get("FailTaskIfReturnCodeIsNotSuccessValue").is_some_and(|fails| !crate::xml::is_true(fails)) => {
                "any".into()
            }
            code => Doc::from(code.filter(|code| *code != 0)),
        };
        let stdin = Some(data.str("StandardInputVariable"))
            .filter(|name| !name.is_empty())
            .map(|name| self.text(&Value::of_variable(name)));
        let with = map! {
            "program" => self.path(&program),
            "arguments" => (!arguments.is_empty()).then_some(arguments),
            "folder" => self.path(&folder),
            "stdin" => stdin,
            "stdout" => self.variable_or_null(data.str("StandardOutputVariable")),
            "stderr" => self.variable_or_null(data.str("StandardErrorVariable")),
            "success_codes" => success,
        };
        Ok(map! {"timeout" => self.timeout(element)}.and(task("execute-process", with)?))
    }
}

/// Parts a command line at the spaces outside its quotes, as Windows does. What is computed is never parted.
fn split(line: &Value) -> Option<Vec<Value>> {
    let pieces = match line {
        Value::Fixed(text) => vec![vec![Token::Text(text.clone())]],
        Value::Computed(text) => expression::summands(text)?,
    };
    let (mut arguments, mut open, mut is_quoted) = (Vec::new(), Vec::<Value>::new(), false);
    let mut close = |open: &mut Vec<Value>| {
        let has_more = open.len() > 1;
        let parts = open.drain(..).filter(|part| !has_more || !matches!(part, Value::Fixed(text) if text.is_empty()));
        arguments.extend(parts.reduce(|start, end| start.followed_by(&end)));
    };
    for piece in pieces {
        let [Token::Text(text)] = &piece[..] else {
            open.push(Value::Computed(expression::join(&piece)));
            continue;
        };
        for character in text.chars() {
            if character.is_whitespace() && !is_quoted {
                close(&mut open);
                continue;
            }
            if !matches!(open.last(), Some(Value::Fixed(_))) {
                open.push(Value::Fixed(String::new()));
            }
            match (character, open.last_mut()) {
                ('"', _) => is_quoted = !is_quoted,
                (_, Some(Value::Fixed(text))) => text.push(character),
                _ => {}
            }
        }
    }
    close(&mut open);
    Some(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_parted_only_at_its_own_spaces() {
        let parts = |line| split(&line).unwrap().iter().map(Value::as_expression).collect::<Vec<_>>();
        assert_eq!(parts(Value::Fixed(r#"a  "b c"d """#.into())), [r#""a""#, r#""b cd""#, r#""""#]);
        let computed = r#""x \"" + @[User::f] + "\" -o" + TRIM(@a + " b")"#;
        assert_eq!(parts(Value::Computed(computed.into())), [r#""x""#, "@[User::f]", r#""-o" + TRIM(@a + " b")"#]);
    }
}
