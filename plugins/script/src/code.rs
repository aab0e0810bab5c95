//! A script's text, and the places in it for errors to point at.

use std::ops::Range;

use penstock_sdk::prelude::*;
use rquickjs::{Context, Module, Runtime};

use crate::guard::STACK_BYTES;
use crate::thrown::Thrown;

/// What stack traces call the script.
pub const MODULE: &str = "script";
const MAX_FILE_BYTES: usize = 16 << 20;

pub struct Code {
    pub text: String,
    file: Option<String>,
}

impl Code {
    pub fn load(host: &Host, script: Option<String>, file: Option<&FilePath>) -> Result<Self> {
        match (script, file) {
            (Some(text), None) => Ok(Self { text, file: None }),
            (None, Some(path)) => {
                let text = read(host, path).map_err(|error| error.property(["file"]))?;
                Ok(Self { text, file: Some(path.to_string()) })
            }
            (Some(_), Some(_)) => {
                Err(Error::new("property.invalid", "give `script` or `file`, not both").property(["file"]))
            }
            (None, None) => Err(Error::new("property.missing", "give `script`, or a script's `file`")),
        }
    }

    /// Points an error at the script, or at a byte of it.
    pub fn blame(&self, error: Error, offset: Option<usize>) -> Error {
        match (&self.file, offset) {
            (None, None) => error.property(["script"]),
            (None, Some(offset)) => error.property(["script"]).offset(offset),
            (Some(path), None) => error.property(["file"]).file(path),
            (Some(path), Some(offset)) => error.property(["file"]).file(path).line(self.line_of(offset)),
        }
    }

    /// As [`Code::blame`]. The host gives a row's error the file and line of the row, so a script's go in the help.
    pub fn blame_for_row(&self, error: Error, offset: Option<usize>) -> Error {
        match (&self.file, offset) {
            (Some(path), Some(offset)) => error.property(["file"]).help(format!("see {path}:{}", self.line_of(offset))),
            _ => self.blame(error, offset),
        }
    }

    fn line_of(&self, offset: usize) -> u64 {
        self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() as u64 + 1
    }

    /// The innermost place in the script that a stack trace has.
    pub fn offset_in(&self, stack: &str) -> Option<usize> {
        stack.lines().find_map(|frame| {
            let place = frame.trim_end_matches(')').rsplit([' ', '(']).next()?;
            let (line, column) = place.strip_prefix(MODULE)?.strip_prefix(':')?.split_once(':')?;
            let (line, column) = (line.parse::<usize>().ok()?, column.parse::<usize>().ok()?);
            let mut lines = self.text.split_inclusive('\n');
            let start: usize = lines.by_ref().take(line.saturating_sub(1)).map(str::len).sum();
            let within = column.saturating_sub(1).min(lines.next().map_or(0, |line| line.trim_end().len()));
            Some(self.text.floor_char_boundary((start + within).min(self.text.trim_end().len())))
        })
    }
}

fn read(host: &Host, path: &str) -> Result<String> {
    let file = host.open_file(path)?;
    let length = file.size().map_or(MAX_FILE_BYTES, |size| size.min(MAX_FILE_BYTES as u64) as usize);
    let bytes = file.read_at(0, length + 1)?;
    if bytes.len() > MAX_FILE_BYTES {
        let message = format!("{path} is over the limit of {} MiB for a script", MAX_FILE_BYTES >> 20);
        return Err(Error::new("script.limit", message).help("keep its data in a file of its own"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::new("script.encoding", format!("{path} is not UTF-8 text")).help("save it as UTF-8")),
    }
}

/// Answers questions about a script by compiling it, and variants of it. Nothing runs.
pub struct Compiler<'a> {
    pub code: &'a Code,
    context: Context,
}

impl<'a> Compiler<'a> {
    /// Fails on a syntax error.
    pub fn new(code: &'a Code) -> Result<Self> {
        let runtime = Runtime::new()?;
        runtime.set_max_stack_size(STACK_BYTES);
        let compiler = Self { code, context: Context::full(&runtime)? };
        let Some(Thrown { message, stack, .. }) = compiler.objection(code.text.clone()) else { return Ok(compiler) };
        let error = match message.starts_with("could not load module") {
            true => Error::new("script.syntax", "a script cannot import").help("put the code into the script"),
            false => Error::new("script.syntax", message),
        };
        Err(code.blame(error, code.offset_in(&stack)))
    }

    fn objection(&self, text: String) -> Option<Thrown> {
        self.context.with(|ctx| Module::declare(ctx.clone(), MODULE, text).err().map(|_| Thrown::read(&ctx.catch())))
    }

    /// Whether it declares this name at its top level.
    pub fn declares(&self, name: &str) -> bool {
        self.objection(format!("{}\n;export {{{name} as $declared}}", self.code.text)).is_none()
    }

    /// Whether these ascending offsets are all in comments, strings and regular expressions: nowhere else can an `@`
    /// be added.
    pub fn are_inert(&self, offsets: &[usize]) -> bool {
        offsets.is_empty() || self.accepts(offsets.iter().map(|offset| (*offset..*offset, "@")))
    }

    /// Whether it still compiles when these ascending ranges are replaced.
    pub fn accepts<'e>(&self, edits: impl IntoIterator<Item = (Range<usize>, &'e str)>) -> bool {
        let (text, mut edited, mut done) = (&self.code.text, String::new(), 0);
        for (range, replacement) in edits {
            let Some(between) = text.get(done..range.start) else { return false };
            edited.extend([between, replacement]);
            done = range.end;
        }
        self.objection(edited + &text[done..]).is_none()
    }
}
