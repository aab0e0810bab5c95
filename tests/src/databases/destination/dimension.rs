//! A dimension ends up as applying its rows one at a time would leave it, and a rerun leaves it so.

use super::{Db, Flow, Random, identity, text};

/// The table refuses this value of either attribute.
const BAD: i32 = 3;

#[derive(Clone, Copy)]
struct Version {
    key: i32,
    one: Option<i32>,
    two: Option<i32>,
    fixed: Option<i32>,
    inferred: bool,
    from: i32,
    to: Option<i32>,
}

struct Model {
    versions: Vec<Version>,
    overwrites_all: bool,
}

impl Model {
    fn apply(&mut self, row: Version) -> Result<(), &'static str> {
        let current = self.versions.iter().position(|old| old.key == row.key && old.to.is_none());
        let old = current.map(|current| self.versions[current]);
        if old.is_some_and(|old| !old.inferred && old.fixed != row.fixed) {
            return Err("dimension.fixed");
        }
        if row.one == Some(BAD) || row.two == Some(BAD) {
            return Err("sql.refused");
        }
        let (Some(current), Some(old)) = (current, old) else {
            self.versions.push(row);
            return Ok(());
        };
        if old.inferred {
            self.versions[current] = Version { from: old.from, ..row };
            return Ok(());
        }
        if old.two == row.two {
            self.versions[current].one = row.one;
        } else {
            self.versions[current].to = Some(row.from);
            self.versions.push(row);
        }
        if self.overwrites_all {
            self.versions.iter_mut().filter(|old| old.key == row.key).for_each(|old| old.one = row.one);
        }
        Ok(())
    }

    /// Without times, changes that repeat the end of a member's history are taken for a rerun.
    fn take_back(&mut self, key: i32, versions_before: usize) {
        let own: Vec<usize> = (0..self.versions.len()).filter(|at| self.versions[*at].key == key).collect();
        let (old, added) = own.split_at(own.partition_point(|at| *at < versions_before));
        let values = |places: &[usize]| places.iter().map(|at| self.versions[*at].two).collect::<Vec<_>>();
        if added.len() > 1 && values(old).ends_with(&values(added)) {
            let (former, newest) = (old[old.len() - 1], added[added.len() - 1]);
            (self.versions[former].one, self.versions[former].to) = (self.versions[newest].one, None);
            for at in added.iter().rev() {
                self.versions.remove(*at);
            }
        }
    }

    /// `period` shows how the table marks a version.
    fn rows(&self, period: impl Fn(&Version) -> String) -> Vec<String> {
        let mut versions = self.versions.clone();
        versions.sort_by_key(|version| version.key);
        let show = |version: &Version| {
            let [one, two, fixed] = [version.one, version.two, version.fixed].map(|value| text(value, "NULL"));
            format!("{}|{one}|{two}|{fixed}|{}|{}", version.key, u8::from(version.inferred), period(version))
        };
        versions.iter().map(show).collect()
    }
}

fn day(number: i32) -> String {
    format!("{}-01-01", 2000 + number)
}

fn check(db: &Db, seed: u64, with: &str, shown: &str, period: impl Fn(&Version) -> String) {
    db.run(&format!(
        "create table d (id {}, k int not null, one int check (one <> {BAD}), two int check (two <> {BAD}), fixed int,
            inferred int not null, live char(1), began date, ended date);
        insert into d (k, inferred, live, began) values (0, 1, 'Y', '{1}'), (1, 1, 'Y', '{1}')",
        identity(db),
        day(0),
    ));
    let inferred = |key| Version { key, one: None, two: None, fixed: None, inferred: true, from: 0, to: None };
    let mut model =
        Model { versions: vec![inferred(0), inferred(1)], overwrites_all: !with.contains("type1_versions") };
    let with =
        &format!("table: d, keys: [k], type1: [one], type2: [two], fixed: [fixed], inferred_flag: inferred, {with}");
    let (mut random, mut today) = (Random(seed), 0);
    for (max_rows, again) in [(5, 100), (100, 7)] {
        let (mut csv, mut rejects) = (String::new(), Vec::new());
        let versions_before = model.versions.len();
        today += 1;
        for n in 0..45 {
            today += i32::from(random.below(12) == 0);
            let mut attribute = || if random.below(15) == 0 { Some(BAD) } else { random.nullable(2, 4) };
            let (one, two) = (attribute(), attribute());
            let (key, fixed) = (random.below(7), (random.below(15) > 0).then_some(1));
            let [one_text, two_text, fixed_text] = [one, two, fixed].map(|value| text(value, ""));
            csv += &format!("{n},{key},{one_text},{two_text},{fixed_text},{}\n", day(today));
            let row = Version { key, one, two, fixed, inferred: false, from: today, to: None };
            rejects.extend(model.apply(row).err().map(|code| format!("{n},{code}")));
        }
        (0..7).filter(|_| !with.contains("changed_at")).for_each(|key| model.take_back(key, versions_before));
        let columns = "k: int32, one: int32, two: int32, fixed: int32, at: date";
        let flow = Flow { db, component: "slowly-changing-dimension", columns, with, max_rows };
        assert_eq!(flow.run(&csv).1, rejects, "{with}:\n{csv}");
        let found = db.rows(&format!("select k, one, two, fixed, inferred, {shown} from d order by k, id"));
        assert_eq!(found, model.rows(&period), "{with}:\n{csv}");

        let before = db.rows("select * from d order by id");
        Flow { max_rows: again, ..flow }.run(&csv);
        assert_eq!(db.rows("select * from d order by id"), before, "again, {with}:\n{csv}");
    }
    db.run("drop table d");
}

const FLAG: &str = "current_flag: {column: live, set: Y, clear: N}";

fn flag(version: &Version) -> String {
    if version.to.is_none() { "Y" } else { "N" }.into()
}

#[test]
fn with_dates_from_the_input() {
    Db::each(|db| {
        let period =
            |version: &Version| format!("{}|{}", day(version.from), version.to.map_or("9999-12-31".into(), day));
        check(
            db,
            1,
            "valid_from: began, valid_to: ended, open_end: 9999-12-31, changed_at: at",
            "began, ended",
            period,
        );
    });
}

#[test]
fn with_a_flag_alone_and_type_1_on_the_current_version() {
    Db::each(|db| check(db, 2, &format!("{FLAG}, type1_versions: current"), "live", flag));
}

#[test]
fn with_a_flag_and_a_start() {
    Db::each(|db| {
        let period = |version: &Version| format!("{}|{}", flag(version), day(version.from));
        check(
            db,
            3,
            &format!("{FLAG}, valid_from: began, changed_at: at, type1_versions: current"),
            "live, began",
            period,
        );
    });
}

#[test]
fn with_dates_from_the_flows_start() {
    let shown = "case when ended is null then 'Y' else 'N' end";
    Db::each(|db| check(db, 4, "valid_from: began, valid_to: ended", shown, flag));
}

#[test]
fn the_log_counts_a_rerun_as_unchanged() {
    Db::each(|db| {
        db.run(&format!("create table d (id {}, k int, v int, live char(1))", identity(db)));
        let with = &format!("table: d, keys: [k], type2: [v], {FLAG}");
        let flow =
            Flow { db, component: "slowly-changing-dimension", columns: "k: int32, v: int32", with, max_rows: 2 };
        let csv = "1,1,1\n2,2,1\n3,2,1\n4,1,2\n5,1,3\n";
        flow.run(csv).0.expect(0, &["2 new, 2 changed (type 2: 2), 1 unchanged"]);
        flow.run(csv).0.expect(0, &["0 new, 0 changed, 5 unchanged"]);
        // A change back starts as a rerun does.
        flow.run("1,1,1\n2,1,2\n").0.expect(0, &["0 new, 2 changed (type 2: 2), 0 unchanged"]);
        assert_eq!(db.rows("select v, live from d where k = 1 order by id"), ["1|N", "2|N", "3|N", "1|N", "2|Y"]);
    });
}
