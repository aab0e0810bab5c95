//! Cutting a program's output into lines of bounded length.

const MAX_LINE_BYTES: usize = 4000;

#[derive(Default)]
pub struct Lines {
    /// At most one byte over the limit, which shows that it was cut.
    open: Vec<u8>,
}

impl Lines {
    /// Gives `emit` each line that is completed and not blank. CR ends one too, as a progress bar has it.
    pub fn add(&mut self, bytes: &[u8], mut emit: impl FnMut(String)) {
        for (index, part) in bytes.split(|byte| matches!(byte, b'\n' | b'\r')).enumerate() {
            if index > 0 {
                if !self.open.trim_ascii().is_empty() {
                    let cut = if self.open.len() > MAX_LINE_BYTES { "…" } else { "" };
                    self.open.truncate(MAX_LINE_BYTES);
                    emit(String::from_utf8_lossy(&self.open).into_owned() + cut);
                }
                self.open.clear();
            }
            self.open.extend(part.iter().take(MAX_LINE_BYTES + 1 - self.open.len()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_the_same_however_the_bytes_arrive() {
        let (longest, too_long) = ("x".repeat(MAX_LINE_BYTES), "x".repeat(3 * MAX_LINE_BYTES));
        let text = format!("één\r\n\n  \n10%\r20%\n{longest}\n{too_long}\nend\n");
        for size in [1, 2, 3, 7, 4001, text.len()] {
            let (mut lines, mut seen) = (Lines::default(), Vec::new());
            text.as_bytes().chunks(size).for_each(|piece| lines.add(piece, |line| seen.push(line)));
            assert_eq!(seen, ["één", "10%", "20%", &longest, &format!("{longest}…"), "end"]);
        }
    }
}
