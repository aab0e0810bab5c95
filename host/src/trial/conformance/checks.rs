//! The checks, each made on one component in one package.

use std::collections::BTreeSet;

use penstock_contract::{Abilities, Kind};

use super::Verdict;
use super::compare::Likeness;
use super::sample::{Outcome, Sample};
use super::subject::{Stop, Subject, Trial, Tried};
use super::twist::{Conditions, Twist};
use crate::diagnostic::Problem;

const LARGE_BUFFER_ROWS: usize = 5000;
const MOST_COLUMNS_ALONE: usize = 32;

type Check = fn(&Subject<'_>) -> Tried;

pub(super) const CHECKS: [(&str, Check); 9] = [
    ("empty input", |subject| subject.survives(subject.empty_inputs(), "it reads no rows or files", EMPTY)),
    ("NULLs", |subject| subject.survives(subject.null_inputs(), "it reads no values", NULLS)),
    ("buffer sizes", |subject| subject.buffer_sizes()),
    ("cancellation", |subject| subject.cancellation()),
    ("stateless", |subject| subject.ability(|claimed| claimed.stateless, STATELESS)),
    ("mergeable", |subject| subject.ability(|claimed| claimed.mergeable, MERGEABLE)),
    ("splittable", |subject| subject.ability(|claimed| claimed.splittable, SPLITTABLE)),
    ("encodes", |subject| subject.ability(|claimed| claimed.encodes, ENCODES)),
    ("native = wasm", |subject| subject.builds_agree()),
];

const EMPTY: &str = "finish with nothing, or return an error";
const NULLS: &str = "pass the NULL on, reject the row, or return an error";
const SIZES: &str = "a buffer may end after any row, so keep what the next one needs in the component";
const CANCELLED: &str =
    "look at `host.stopping()` in long calls, and let `abort` and `release_connections` work at any point";
const STATELESS: &str = "it keeps something between buffers; drop `plan.stateless()`, or use `plan.mergeable()`";
const MERGEABLE: &str =
    "`partial` must give all that an instance has gathered and change nothing, and `merge` add it in any order";
const SPLITTABLE: &str =
    "`read_range` must give the records that start in its range, from the range alone, as often as it is asked";
const ENCODES: &str =
    "`encode` must depend on its buffer alone; what comes once belongs in `pre_execute` or `write_encoded`";
const BUILDS: &str =
    "look for `usize` and `cfg`, and for the system's files, clock or environment, which a guest lacks";

/// Makes a check in each package up to the first failure. `None` if it is for an ability that is not claimed.
pub(super) fn on_all(subjects: &[Subject<'_>], check: Check) -> Result<Option<(Verdict, String)>, Problem> {
    let (mut result, mut unsteady) = (None, None);
    for subject in subjects {
        match check(subject) {
            Ok(()) => result = Some((Verdict::Passed, String::new())),
            Err(Stop::Unclaimed) => {}
            Err(Stop::Skipped(reason)) => drop(result.get_or_insert((Verdict::Skipped, reason.into()))),
            Err(Stop::Failed(details)) => {
                let details = format!("in {}, {}", subject.sample.name(), subject.sample.reworded(&details));
                return Ok(Some((Verdict::Failed, details)));
            }
            Err(Stop::Broken(problem)) => return Err(problem),
        }
        unsteady = unsteady.or(subject.unsteady.take());
    }
    let remark = unsteady.map(|example| format!("but for what differs in every run, such as {example}"));
    Ok(result.map(|(verdict, details)| (verdict, remark.unwrap_or(details))))
}

/// The checks compare with a run that works.
pub(super) fn why_unusable(sample: &Sample<'_>, plain: &Outcome) -> Option<String> {
    let fault = plain.record.all_nodes().find_map(|node| node.fault.as_ref());
    let (why, next) = match (&plain.hang, plain.failure.as_ref().or(fault)) {
        (Some(hang), _) => (hang.clone(), "use a smaller sample, or raise --plugin-timeout"),
        (None, failure) => (failure?.to_string(), "make it succeed, with only the files in its folder and below"),
    };
    Some(sample.reworded(&format!("in a copy of its folder\n{why}\nnext: {next}")))
}

impl Subject<'_> {
    fn survives(&self, trials: Vec<Trial>, otherwise: &'static str, next: &str) -> Tried {
        trials.iter().try_for_each(|trial| self.run(self.forms[0], trial, next).map(drop))?;
        if trials.is_empty() { Err(Stop::Skipped(otherwise)) } else { Ok(()) }
    }

    fn empty_inputs(&self) -> Vec<Trial> {
        let mut trials = Vec::new();
        if self.takes_values() || self.nodes().any(|node| node.carries_bytes) {
            trials.push((self.with(Twist::NoRows(None)), "with no input".into()));
        }
        for input in (0..self.inputs()).filter(|_| self.inputs() > 1) {
            trials.push((self.with(Twist::NoRows(Some(input))), format!("with no rows in input {}", input + 1)));
        }
        if self.nodes().any(|node| node.reads_bytes || node.reads_rows) && !self.is(Kind::Connection) {
            trials.push((self.with(Twist::EmptyAnswers), "with its files, queries and answers empty".into()));
        }
        trials
    }

    fn null_inputs(&self) -> Vec<Trial> {
        let mut trials = Vec::new();
        if self.takes_values() {
            trials.push((self.with(Twist::Nulls(None)), "with NULL for every value".into()));
        }
        // The check for one NULL can hide the lack of another.
        let columns: BTreeSet<&String> = self.nodes().flat_map(|node| &node.read_columns).collect();
        for column in columns.into_iter().take(MOST_COLUMNS_ALONE) {
            trials.insert(0, (self.with(Twist::Nulls(Some(column.clone()))), format!("with NULLs in `{column}`")));
        }
        if self.nodes().any(|node| node.reads_variables || node.reads_rows) {
            trials.push((self.with(Twist::NullAnswers), "with NULL in its variables and query results".into()));
        }
        trials
    }

    fn as_written(&self) -> Trial {
        (self.with(Twist::None), "as it is written".into())
    }

    fn buffer_sizes(&self) -> Tried {
        let (build, written) = (self.forms[0], self.as_written());
        if self.is(Kind::LogProvider) {
            let single = (self.with(Twist::OneByOne), "with one entry in each call".into());
            return self.compare([(build, &written, "in batches"), (build, &single, "singly")], Likeness::Exact, SIZES);
        }
        if self.is(Kind::Connection)
            || (self.is(Kind::Task) && !self.nodes().any(|node| node.reads_bytes || node.reads_rows))
        {
            return Err(Stop::Skipped("it has no buffers to cut"));
        }
        for (rows, words) in [(1, "1 row"), (3, "3 rows"), (1_000_000, "any size")] {
            let cut = (self.in_buffers_of(rows, Twist::None), format!("with buffers of {words}"));
            let sides = [(build, &written, "as written"), (build, &cut, words)];
            self.compare(sides, Likeness::Recut, SIZES)?;
        }
        // A sample is seldom large enough to fill a buffer. A join's rows grow with the square of the repeats.
        let Some(flow) = self.nodes().find(|node| node.inputs > 0).map(|node| &node.task) else { return Ok(()) };
        let sources = self.plain.record.all_nodes().filter(|node| node.kind == Kind::Source && node.task == *flow);
        let times = LARGE_BUFFER_ROWS.div_ceil(sources.map(|node| node.sent_rows).max().unwrap_or(0).max(1));
        let times = if self.inputs() > 1 { times.isqrt() } else { times };
        let [small, large] = [(100, "buffers of 100"), (1_000_000, "one large buffer")].map(|(rows, words)| {
            let conditions =
                Conditions { repeats: Some((flow.clone(), times)), ..self.in_buffers_of(rows, Twist::None) };
            (conditions, format!("with each row {times} times, in {words}"))
        });
        self.compare([(build, &small, "100 rows"), (build, &large, "one buffer")], Likeness::Recut, SIZES)
    }

    /// The host stops a guest by force, so the native build is tried too.
    fn cancellation(&self) -> Tried {
        for (build, calls) in self.forms.iter().flat_map(|build| [0, 1, 2].map(|calls| (*build, calls))) {
            let moment = ["before it starts", "before its first piece of work", "after its first piece of work"][calls];
            let trial = (self.in_buffers_of(1, Twist::Cancel(calls)), format!("cancelled {moment}"));
            let outcome = self.run(build, &trial, CANCELLED)?;
            if let Some(untidy) = outcome.record.nodes_of(self.component).find_map(|node| node.untidy.as_ref()) {
                return Err(Stop::Failed(format!("{}\n{untidy}\nnext: {CANCELLED}", trial.1)));
            }
        }
        Ok(())
    }

    fn ability(&self, is_claimed: fn(&Abilities) -> bool, next: &str) -> Tried {
        if !self.nodes().any(|node| is_claimed(&node.abilities)) {
            return Err(Stop::Unclaimed);
        }
        let (build, words) = (self.forms[0], "with its work shared among instances".to_owned());
        let [alone, spread] = match self.is(Kind::Source) {
            // Ranges of a few bytes start within records, and some hold none.
            true => {
                let max_bytes = Some((self.plain.record.source_rows() / 10).max(7));
                [self.with(Twist::None), Conditions { max_bytes, ..self.with(Twist::Spread) }]
            }
            false => [Twist::None, Twist::Spread].map(|twist| self.in_buffers_of(1, twist)),
        };
        let (alone, spread) = ((alone, "with buffers of 1 row".into()), (spread, words));
        self.compare([(build, &alone, "one instance"), (build, &spread, "several")], Likeness::Recut, next)
    }

    fn builds_agree(&self) -> Tried {
        let &[sandboxed, native] = self.forms else { return Err(Stop::Skipped("there is only one build of it")) };
        let trials = [self.as_written()].into_iter().chain(self.empty_inputs().pop()).chain(self.null_inputs());
        trials.into_iter().try_for_each(|trial| {
            self.compare([(sandboxed, &trial, "wasm"), (native, &trial, "native")], Likeness::Exact, BUILDS)
        })
    }
}
