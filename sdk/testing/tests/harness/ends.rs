//! Sources and destinations.

use std::io::Write;

use penstock_sdk::prelude::*;
use penstock_sdk::{Extent, IfExists, OutputFile, Publish, Range};
use penstock_testing::harness;

use crate::panic_of;

/// Reads lines in ranges of four bytes, always guessing that a line starts where the range does.
struct Lines {
    text: Bytes,
    next: u64,
    output: OutputId,
}

impl Source for Lines {
    named!("test/lines");

    fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
        plan.splittable();
        Ok(Self { text: Bytes::new(), next: 0, output: plan.produces("output", &[Field::new("x", DataType::STRING)]) })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.text = host.open_file("in.txt")?.read_at(0, 100)?;
        Ok(())
    }

    fn prime_output(&mut self, output: &mut Output) -> Result<Progress> {
        let mut range = Range::new(self.next, (self.next + 4).min(self.text.len() as u64), self.text.clone());
        (range.exact, self.next) = (self.next == 0, range.end);
        output.send_range(range);
        Ok(if self.next < self.text.len() as u64 { Progress::More } else { Progress::Done })
    }

    fn read_range(&mut self, range: &Range, output: &mut Output) -> Result<Extent> {
        assert!(self.text.is_empty(), "ranges are read by a copy");
        let (mut end, mut lines) = (range.start, 0);
        for line in str::from_utf8(&range.context[range.start as usize..])?.split_inclusive('\n') {
            if end >= range.end {
                break;
            }
            let batch = Batch::from(Buffer::new(1, vec![Column::from_values(DataType::STRING, [line.trim()])?]));
            let mut batch = batch.file("in.txt").lines(vec![lines]);
            if line.contains('!') {
                batch.reject(0, Error::new("test.loud", "it is loud"), Some(line.trim().into()));
            }
            output.send(self.output, batch);
            (end, lines) = (end + line.len() as u64, lines + 1);
        }
        Ok(Extent::new(range.start, end, lines))
    }
}

#[test]
fn a_wrong_guess_of_a_ranges_start_is_read_again() {
    harness!(Lines)
        .file("in.txt", "a\nvery long line\nb\nc!\nd\n")
        .run()
        .assert_rows("x \n a \n very long line \n b \n d")
        .assert_output("error", "error_file | error_line | error_raw \n in.txt | 4 | c!");
}

/// Tells of each step of its life.
struct Encoder {
    text: InputColumn<str>,
    file: Option<OutputFile>,
}

macro_rules! telling {
    ($($step:ident),*) => {$(
        fn $step(&mut self, host: &Host) -> Result<()> {
            host.inform(stringify!($step));
            Ok(())
        }
    )*};
}

impl Destination for Encoder {
    named!("test/encoder");
    telling!(acquire_connections, post_execute, prepare, commit, abort, release_connections);

    fn validate(_: NoProperties, plan: &mut Plan) -> Result<Self> {
        plan.encodes();
        Ok(Self { text: plan.reads("x")?, file: None })
    }

    fn pre_execute(&mut self, host: &Host) -> Result<()> {
        self.file = Some(host.create_file("out/x.txt", IfExists::Append, Publish::OnSuccess)?);
        Ok(())
    }

    fn encode(&mut self, rows: &mut Rows) -> Result<Bytes> {
        let mut text = Vec::new();
        rows.for_each(|row| Ok(writeln!(text, "{}", row.get(self.text).ok_or_else(|| Error::new("test.null", ""))?)?))?;
        Ok(text.into())
    }

    fn write_encoded(&mut self, bytes: Bytes) -> Result<()> {
        self.file.as_mut().unwrap().write_bytes(bytes)
    }
}

fn steps(ran: &penstock_testing::Ran) -> String {
    Vec::from_iter(ran.events.iter().map(|event| event.message.trim_end_matches("_connections"))).join(" ")
}

#[test]
fn a_destination_is_written_in_order_and_then_committed() {
    let ran = harness!(Encoder).file("out/x.txt", "old\n").input("x \n a \n NULL \n b \n c").run();
    ran.assert_file("out/x.txt", "old\na\nb\nc\n").assert_output("error", "x | error_code \n NULL | test.null");
    assert_eq!(steps(&ran), "acquire acquire post_execute prepare commit release release");
    assert!(panic_of(|| ran.assert_file("out/x.txt", "old\na\nb\nc")).ends_with("  b\\n\n- c\n+ c\\n\n"));
}

#[test]
fn a_destination_that_has_started_is_aborted_and_leaves_no_file() {
    let ran = harness!(Encoder).folder("out").input("x \n a").cancelled().fails_with("stopped");
    assert_eq!((&*steps(&ran), ran.files.len()), ("acquire acquire abort release release", 0));
    assert_eq!(steps(&harness!(Encoder).input("x").fails_with("out does not exist")), "acquire release");
}
