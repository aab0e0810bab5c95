use std::process::Command;

use super::{Dice, Example, both_ways};
use crate::folder::{Ran, package, tool};

const TEMPLATES: &str = r#"{"00": [H2, H4, H4, H10], "01": [H2, H4], "02": [H2, H2], "99-Data": [H2, A4, A99]}"#;
const INI: &str =
    "[01]\nFilename=\"Item\"\nDelimiterCharacter=\",\"\nOutputFields=\"%store,%line,1-0,%term,%tran,%datetime,1-1\"\n";
const HEADER: &str = "00 0003 0117 2402260915";
const ITEMS: &str = "store,line,1-0,term,tran,datetime,1-1\n";

/// Hexadecimal bytes, and commas and newlines that stand for themselves.
fn log(text: &str) -> Vec<u8> {
    let digits = text.replace(' ', "").replace(',', "2c").replace('\n', "0a");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

/// Runs `*.tlog` through both components, with their bad rows set aside.
fn split(example: &Example, flags: &[&str]) -> Ran {
    let task = format!(
        "
flow:
  read:
    use: example/pos-log-source
    with: {{path: '*.tlog', templates: {TEMPLATES}}}
    on_error: redirect
    on_truncation: redirect
  split: {{use: example/pos-split, from: read, with: {{store: 42, ini: test.ini}}, on_error: redirect}}
  items: {{use: flat-file-destination, from: split.Item, with: {{path: items}}}}
  others: {{use: flat-file-destination, from: split.default, with: {{path: others, header: false, columns: [type]}}}}
  unread:
    use: flat-file-destination
    from: read.error
    with: {{path: unread, header: false, columns: [error_file, error_line, error_raw, error_code]}}
  unsplit:
    use: flat-file-destination
    from: split.error
    with: {{path: unsplit, header: false, columns: [field_1, error_code]}}"
    );
    example.folder.write("split.yaml", package(&task));
    example.run("split.yaml", flags)
}

#[test]
fn the_store_folders_are_loaded_with_no_file_in_between() {
    for example in both_ways("pos-logs") {
        example.run("stores.yaml", &[]).expect(0, &[]);
        assert_eq!(example.folder.names(), ["layout.ini", "sales.db", "stores", "stores.yaml", "takings.csv"]);
        assert_eq!(example.folder.read("takings.csv"), "store,items,cents,discounts\n42,4,5448,50\n107,1,899,100\n");
        let rows = "select * from item where tran = 558; select * from discount; select * from data;";
        let expected = "42|2|1|558|2024-02-26 17:42:00|000000350377|2400\n\
            42|1|3|117|000000224737|50\n107|1|2|9|000000479909|100\n\
            42|2|1|558|GIFT|wrap in blue\n107|1|2|9|CARD|member 20931\n";
        assert_eq!(example.sqlite("sales.db", rows), expected);
    }
}

/// Prints each record as `flat-file-destination` does with `|` for a delimiter. The records hold no `|` or `"`.
const PERL: &str = r#"
my %templates = (TEMPLATES);
open my $log, "<:raw", "random.tlog" or die; local $/; binmode STDOUT, ":utf8";
for my $record (grep { length } split /[\n,]/, <$log>) {
    my @fields = map { $_ eq "" || /\r/ ? qq("$_") : $_ } unpack join(" ", @{$templates{unpack "H2", $record}}), $record;
    print join("|", @fields, ("") x (6 - @fields)), "\n";
}"#;

#[test]
fn random_records_are_unpacked_as_perl_unpacks_them() {
    let mut dice = Dice(5);
    let counts = ["", "0", "1", "2", "3", "4", "5", "7", "10", "99", "*"];
    let mut templates = vec![r#""02" => ["H2","H10","H6","H2"]"#.into(), r#""99" => ["H2","A4","A99"]"#.to_owned()];
    for kind in 30..90 {
        let codes: Vec<_> =
            (0..=kind % 6).map(|_| format!("{:?}", dice.pick(&["H", "A"]).to_owned() + dice.pick(&counts))).collect();
        templates.push(format!("\"{kind}\" => [{}]", codes.join(",")));
    }
    let kinds: Vec<u8> = (30..90).chain([2, 99]).map(|kind| kind / 10 * 16 + kind % 10).collect();
    let mut bytes = Vec::new();
    // Several reads' worth, so that some records straddle two.
    while bytes.len() < 60_000 {
        bytes.push(dice.pick(&kinds));
        for _ in 0..dice.roll(16) {
            let (any, blank) = (dice.roll(256) as u8, dice.pick(b"  \0\0\t\r\x0b\x0c\x1c\x85\xa0"));
            bytes.extend(Some(dice.pick(&[any, blank])).filter(|byte| !b"\n,|\"".contains(byte)));
        }
        bytes.push(dice.pick(b"\n,"));
    }
    bytes.pop();
    let task = format!(
        "
max_bytes: 4096
flow:
  read: {{use: example/pos-log-source, with: {{path: random.tlog, templates: {{{}}}}}, on_truncation: ignore}}
  save:
    use: flat-file-destination
    from: read
    with: {{path: out, header: false, delimiter: '|', columns: [field_0, field_1, field_2, field_3, field_4, field_5]}}",
        templates.join(", ").replace(" =>", ":")
    );
    for example in both_ways("pos-logs") {
        example.folder.write("random.tlog", &bytes).write("random.yaml", package(&task));
        example.run("random.yaml", &[]).expect(0, &[]);
        let mut perl = Command::new(tool("perl"));
        perl.current_dir(example.folder.path("")).args(["-e", &PERL.replace("TEMPLATES", &templates.join(", "))]);
        let (theirs, ours) = (Ran::from(perl.output().unwrap()).expect(0, &[]).stdout, example.folder.read("out"));
        assert!(theirs.lines().count() > 5000);
        ours.split('\n').zip(theirs.split('\n')).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
        assert_eq!(ours.len(), theirs.len());
    }
}

#[test]
fn every_record_comes_out_somewhere_and_none_takes_another_header() {
    let first = format!(
        "01 0001,{HEADER},01 0002\n01 0003 0d\n\n77 12,01 00,01 0004 99,02 05,01\n\
         00 0003 01,01 0005\n00 0004 0119 2413010000,01 0006\n{HEADER},01 0007,"
    );
    for example in both_ways("pos-logs") {
        example.folder.write("test.ini", INI).write("a.tlog", log(&first)).write("b.tlog", "");
        example.folder.write("c.tlog", log("01 0008\n1a"));
        for max_rows in [1, 2, 1000] {
            split(&example, &[&format!("--set=tasks.load.max_rows={max_rows}")]).expect(0, &[]);
            let item = |(line, code)| format!("42,{line},01,0003,0117,2024-02-26 09:15:00,{code}\n");
            let items = [(1, "0002"), (2, "0003"), (4, "\"\""), (7, "0007")].map(item).concat();
            assert_eq!(example.folder.read("items"), format!("{ITEMS}{items}"));
            assert_eq!(example.folder.read("others"), "00\n02\n00\n00\n");
            let unread = "a.tlog,4,7712,pos.unknown_type\na.tlog,4,0100,pos.short_record\n\
                a.tlog,4,01000499,pos.long_record\na.tlog,5,00000301,pos.short_record\n";
            assert_eq!(example.folder.read("unread"), unread);
            let unsplit = "0001,pos.no_header\n0005,pos.no_header\n0006,convert.invalid\n0008,pos.no_header\n";
            assert_eq!(example.folder.read("unsplit"), unsplit);
        }
    }
}

#[test]
fn a_bad_record_fails_the_flow_and_says_where_it_is() {
    for example in both_ways("pos-logs") {
        example.folder.write("stores/0107/tuesday.tlog", log(&format!("{HEADER}\n77 12\n")));
        example.run("stores.yaml", &[]).expect(1, &["records of type 77", "stores/0107/tuesday.tlog", "7712"]);
        example.folder.write("stores/0107/tuesday.tlog", vec![1; 1 << 20]);
        example.run("stores.yaml", &[]).expect(1, &["within 64 KiB", "stores/0107/tuesday.tlog"]);
    }
}

#[test]
fn an_ini_file_means_the_same_however_it_was_saved() {
    let loose = "; Items\r\n\r\n [ 1 ] # sold\r\n\tFILENAME = Item ; the table\r\ndelimitercharacter=;\r\n\
        outputFields = '%Store, %LINE, 1-0, %term, %tran, %DateTime, 1-1'\r\n; café\r\n\x1a";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{loose}").encode_utf16().flat_map(bytes).collect();
    let latin1 = loose.chars().map(|letter| letter as u8).collect();
    let texts = [INI.into(), INI.replace('\n', "\r"), format!("\u{feff}{INI}"), loose.into()].map(String::into_bytes);
    let saved: Vec<Vec<u8>> =
        texts.into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), latin1]).collect();
    for example in both_ways("pos-logs") {
        for ini in &saved {
            example.folder.write("test.ini", ini).write("a.tlog", log(&format!("{HEADER},01 0002\n")));
            split(&example, &[]).expect(0, &[]);
            assert_eq!(example.folder.read("items"), format!("{ITEMS}42,1,01,0003,0117,2024-02-26 09:15:00,0002\n"));
        }
    }
}

#[test]
fn a_wrong_ini_file_or_template_is_refused_with_its_place() {
    for example in both_ways("pos-logs") {
        example.folder.write("a.tlog", "");
        for (ini, said) in [
            (INI.replace("Filename", "Filenme"), "did you mean `Filename`?"),
            (INI.replace("1-1", "1-9"), "for `1-9`"),
            (INI.replace("%term", "%till"), "`%till` is not an output field"),
            (INI.replace("Item\"", "Item"), "ends with its quote"),
            (INI.repeat(2), "there is an output `Item` already"),
            (String::new(), "has no section"),
        ] {
            example.folder.write("test.ini", ini);
            let ran = split(&example, &[]);
            assert!(
                ran.exit != Some(0) && ran.stderr.contains(said) && ran.stderr.contains("test.ini"),
                "{}",
                ran.stderr
            );
        }
        let ran = split(&example, &["--set=tasks.load.flow.read.with.templates.01=[H2, N4]"]);
        ran.expect(5, &["`N4` is not a field of a template"]);
    }
}
