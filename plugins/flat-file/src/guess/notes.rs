//! What the user should check. A remark on many columns is made once.

#[derive(Default)]
pub struct Notes {
    /// Each remark, and the columns it is about.
    remarks: Vec<(String, Vec<String>)>,
}

impl Notes {
    pub fn add(&mut self, note: impl Into<String>) {
        self.remarks.push((note.into(), Vec::new()));
    }

    pub fn about(&mut self, column: &str, remark: impl Into<String>) {
        let remark = remark.into();
        match self.remarks.iter_mut().find(|(known, _)| *known == remark) {
            Some((_, columns)) => columns.push(column.into()),
            None => self.remarks.push((remark, vec![column.into()])),
        }
    }

    pub fn into_lines(self) -> impl Iterator<Item = String> {
        self.remarks.into_iter().map(|(remark, columns)| match columns.is_empty() {
            true => remark,
            false => format!("{}: {remark}", columns.iter().map(quoted).collect::<Vec<_>>().join(", ")),
        })
    }
}

/// Text from the file, short enough for a note.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    format!("`{}`", shown(String::from_utf8_lossy(text.as_ref()).trim(), 60))
}

/// At most so many characters, and none that YAML would take for the end of a comment.
pub fn shown(text: &str, most_chars: usize) -> String {
    let printable = |c: char| if c.is_control() || c.is_whitespace() { ' ' } else { c };
    text.chars().take(most_chars).map(printable).chain(text.chars().nth(most_chars).map(|_| '…')).collect()
}
