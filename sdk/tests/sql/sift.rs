use penstock_sdk::Error;
use penstock_sdk::sql::{FAILED, REFUSED, Sieve};
use proptest::prelude::*;

/// Which row of a refused run the database blames.
#[derive(Clone, Copy, Debug)]
enum Hint {
    None,
    Right,
    First,
    Last,
    Beyond,
}

const HINTS: [Hint; 5] = [Hint::None, Hint::Right, Hint::First, Hint::Last, Hint::Beyond];

#[derive(Debug, Default)]
struct Load {
    calls: usize,
    sent: usize,
    written: Vec<usize>,
    guilty: Vec<usize>,
}

fn load(rows: usize, batch: usize, hint: Hint, is_bad: impl Fn(usize) -> bool) -> Load {
    let (mut sieve, mut load) = (Sieve::new(false), Load::default());
    for first in (0..rows).step_by(batch) {
        let guilty = sieve.sift(batch.min(rows - first), |run| {
            let run = first + run.start..first + run.end;
            (load.calls, load.sent) = (load.calls + 1, load.sent + run.len());
            let Some(bad) = run.clone().position(&is_bad) else {
                load.written.extend(run);
                return Ok(());
            };
            let error = Error::new(REFUSED, "bad");
            Err(match hint {
                Hint::None => error,
                Hint::Right => error.line(bad as u64),
                Hint::First => error.line(0),
                Hint::Last => error.line(run.len() as u64 - 1),
                Hint::Beyond => error.line(u64::MAX),
            })
        });
        load.guilty.extend(guilty.unwrap().iter().map(|(row, _)| first + row));
    }
    load
}

#[test]
fn a_clean_load_takes_few_more_calls_than_it_has_batches() {
    let load = load(1_000_000, 50_000, Hint::None, |_| false);
    assert!(load.sent == 1_000_000 && load.calls <= 40, "{} calls", load.calls);
}

#[test]
fn one_bad_row_in_ten_thousand_sends_well_under_twice_the_rows() {
    let scattered = |row: usize| ((row as u64).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24) % 10_000 == 7;
    for (hint, batch) in [(Hint::None, 10_000), (Hint::None, 65_536), (Hint::Right, 10_000), (Hint::Right, 65_536)] {
        for load in [load(500_000, batch, hint, |row| row % 10_000 == 9_000), load(500_000, batch, hint, scattered)] {
            assert!(load.guilty.len() >= 35 && load.sent < 800_000, "{hint:?}: {} rows sent", load.sent);
            assert!(load.calls < 25 * load.guilty.len(), "{hint:?}: {} calls", load.calls);
        }
        for bad in [0, 2_047, 5_000, 8_000, 9_999] {
            assert!(load(10_000, batch, hint, |row| row == bad).sent < 15_000);
        }
    }
}

#[test]
fn wrong_hints_cost_little() {
    for hint in HINTS {
        let load = load(200_000, 65_536, hint, |row| row % 10_000 == 9_000);
        assert!(load.sent < 500_000 && load.calls < 600, "{hint:?}: {} rows in {} calls", load.sent, load.calls);
    }
}

#[test]
fn bad_rows_alone_take_about_one_call_each() {
    for hint in HINTS {
        let load = load(110_000, 10_000, hint, |row| (50_000..60_000).contains(&row));
        assert!(load.guilty.len() == 10_000 && load.calls < 10_200, "{hint:?}: {} calls", load.calls);
    }
}

#[test]
fn rows_that_are_refused_only_together_are_not_guilty() {
    let mut written = Vec::new();
    let guilty = Sieve::new(false).sift(100, |run| {
        if run.contains(&40) && run.contains(&41) {
            return Err(Error::new(REFUSED, "one key twice"));
        }
        written.extend(run);
        Ok(())
    });
    assert!(guilty.unwrap().is_empty() && written.into_iter().eq(0..100));
}

#[test]
fn it_stops_at_the_first_guilty_row_if_asked_and_at_any_other_error() {
    let refuse =
        |code| move |run: std::ops::Range<usize>| if run.end > 7 { Err(Error::new(code, "no")) } else { Ok(()) };
    let guilty = Sieve::new(true).sift(100, refuse(REFUSED)).unwrap();
    assert_eq!(guilty.iter().map(|(row, _)| *row).collect::<Vec<_>>(), [7]);
    assert_eq!(Sieve::new(false).sift(100, refuse(FAILED)).unwrap_err().code(), FAILED);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn each_row_is_written_once_in_order_or_is_guilty(
        bad in prop::collection::btree_set(0..600usize, 0..200),
        batch in 1..700usize,
        hint in prop::sample::select(&HINTS[..]),
    ) {
        let load = load(600, batch, hint, |row| bad.contains(&row));
        prop_assert!(load.written.into_iter().eq((0..600).filter(|row| !bad.contains(row))));
        prop_assert!(load.guilty.into_iter().eq(bad));
    }
}
