//! Reads the lines of MLSD, MLST and LIST.

use std::time::UNIX_EPOCH;

use penstock_sdk::FileInfo;
use penstock_sdk::columns::{Date, Time, Timestamp};
use suppaftp::list::ListParser;

/// A line in none of the known forms. To skip it could lose a file in silence.
#[derive(Debug, PartialEq)]
pub struct Unreadable;

/// `None` for a line that is no file, folder or link.
pub type Entry = Result<Option<FileInfo>, Unreadable>;

/// A line of MLSD or MLST, as RFC 3659 has it. The library's parser refuses links, and cannot tell the
/// listed folder from those in it.
pub fn facts(line: &str) -> Entry {
    let (facts, name) = line.split_once("; ").ok_or(Unreadable)?;
    let fact = |wanted: &str| {
        let mut facts = facts.split(';').filter_map(|fact| fact.split_once('='));
        facts.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
    };
    let modified = fact("modify").and_then(moment);
    let size = fact("size").map_or(Ok(0), str::parse).map_err(|_| Unreadable)?;
    let mut info = FileInfo::file(name, size, modified);
    match fact("type").ok_or(Unreadable)?.to_ascii_lowercase().as_str() {
        "file" => {}
        "dir" => info = FileInfo::folder(name, modified),
        "cdir" | "pdir" => info = FileInfo::folder(".", modified),
        kind if kind.contains("link") => info.is_link = true,
        _ => return Ok(None),
    }
    Ok(Some(info))
}

/// `YYYYMMDDHHMMSS` in UTC. A fraction is dropped.
pub fn moment(text: &str) -> Option<Timestamp> {
    let number = |from: usize, to: usize| text.get(from..to)?.parse::<u32>().ok();
    let date = Date::from_ymd(number(0, 4)? as i32, number(4, 6)?, number(6, 8)?)?;
    Some(Timestamp::new(date, Time::from_hms(number(8, 10)?, number(10, 12)?, number(12, 14)?, 0)?))
}

/// A line of LIST, in the form of `ls -l` or of Windows.
pub fn columns(line: &str) -> Entry {
    // `ls` marks an access list or a security context after the permissions.
    let unmarked = match (line.get(..10), line.get(10..11)) {
        (Some(mode), Some("+" | "." | "@")) => format!("{mode}{}", &line[11..]),
        _ => line.into(),
    };
    let is_special = matches!(line.as_bytes(), [b'b' | b'c' | b'p' | b's', b'r' | b'-', b'w' | b'-', ..]);
    if line.starts_with("total ") || is_special {
        return Ok(None);
    }
    let file = ListParser::parse_posix(&unmarked).or_else(|_| ListParser::parse_dos(line)).map_err(|_| Unreadable)?;
    let modified = file.modified().duration_since(UNIX_EPOCH).ok();
    let modified = modified.map(|since| Timestamp::from_micros(since.as_micros() as i64));
    let mut info = if file.is_directory() {
        FileInfo::folder(file.name(), modified)
    } else {
        FileInfo::file(file.name(), file.size() as u64, modified)
    };
    info.is_link = file.is_symlink();
    Ok(Some(info))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn each_form_gives_the_same_file() {
        let file = Ok(Some(FileInfo::file("a b; é.csv", 1200, moment("20210304000000"))));
        assert_eq!(facts("Type=File;Size=1200;Modify=20210304000000.25; a b; é.csv"), file);
        assert_eq!(columns("-rw-r--r--   1 etl  etl   1200 Mar  4  2021 a b; é.csv"), file);
        assert_eq!(columns("-rw-r--r--+  1 etl  etl   1200 Mar 04  2021 a b; é.csv"), file);
        assert_eq!(columns("03-04-21  12:00AM             1200 a b; é.csv"), file);
    }

    #[test]
    fn what_is_no_plain_file_is_told_apart() {
        assert_eq!(facts("type=cdir; /outbox"), Ok(Some(FileInfo::folder(".", None))));
        assert!(facts("type=OS.unix=slink:/x;size=2; latest").unwrap().unwrap().is_link);
        assert!(columns("lrwxrwxrwx 1 etl etl 2 Mar  4  2021 latest -> x").unwrap().unwrap().is_link);
        assert!(columns("03-04-21  12:00AM   <DIR>   old").unwrap().unwrap().is_folder);
        assert_eq!(columns("total 12"), Ok(None));
        assert_eq!(columns("prw-r--r-- 1 etl etl 0 Mar  4  2021 pipe"), Ok(None));
        assert_eq!(columns("sales.csv"), Err(Unreadable));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_name_and_size_survive(name in r"[a-zé][ ;=é+.a-z0-9-]{0,12}", size: u32) {
            for entry in [
                facts(&format!("size={size};type=file; {name}")),
                columns(&format!("-rw-r--r-- 1 etl etl {size} Mar  4  2021 {name}")),
            ] {
                let info = entry.unwrap().unwrap();
                prop_assert_eq!((&info.name, info.size), (&name, size.into()));
            }
        }
    }
}
