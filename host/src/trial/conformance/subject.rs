//! One component in one package, and the two ways to try it: alone, or against another run.

use std::cell::RefCell;
use std::rc::Rc;

use penstock_contract::Kind;

use super::compare::{Likeness, Noise, difference};
use super::record::Node;
use super::sample::{Outcome, Sample};
use super::twist::{Conditions, Twist};
use crate::diagnostic::Problem;

/// How often a run is repeated to see whether a difference is one that comes by itself.
const REPETITIONS: usize = 3;

/// Why a check ends without a pass.
pub(super) enum Stop {
    Unclaimed,
    Skipped(&'static str),
    Failed(String),
    Broken(Problem),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Broken(problem)
    }
}

pub(super) type Tried<T = ()> = Result<T, Stop>;
/// Conditions, and the words for them.
pub(super) type Trial = (Conditions, String);

pub(super) struct Subject<'a> {
    pub component: &'a str,
    pub sample: &'a Sample<'a>,
    /// The builds that have it. Most checks use the first alone.
    pub forms: &'a [usize],
    pub plain: Rc<Outcome>,
    /// Something that the check in hand had to leave out.
    pub unsteady: RefCell<Option<String>>,
}

impl<'a> Subject<'a> {
    pub fn new(component: &'a str, sample: &'a Sample<'a>, forms: &'a [usize]) -> Result<Self, Problem> {
        Ok(Self { component, sample, forms, plain: sample.plain(forms[0])?, unsteady: RefCell::default() })
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> + Clone {
        self.plain.record.nodes_of(self.component)
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.nodes().any(|node| node.kind == kind)
    }

    pub fn inputs(&self) -> u32 {
        self.nodes().map(|node| node.inputs).max().unwrap_or(0)
    }

    pub fn takes_values(&self) -> bool {
        self.inputs() > 0 || self.is(Kind::LogProvider) || self.nodes().any(|node| node.carries_rows)
    }

    pub fn with(&self, twist: Twist) -> Conditions {
        Conditions { subject: self.component.into(), twist, ..Conditions::default() }
    }

    pub fn in_buffers_of(&self, rows: usize, twist: Twist) -> Conditions {
        Conditions { max_rows: Some(rows), ..self.with(twist) }
    }

    /// A run in which the component may fail, but not panic, hang or break the contract.
    pub fn run(&self, build: usize, (conditions, words): &Trial, next: &str) -> Tried<Outcome> {
        let outcome = self.sample.run(build, conditions)?;
        let own = outcome.record.all_nodes().filter(|node| node.component == self.component);
        let fault = own.filter_map(|node| node.fault.as_ref()).map(ToString::to_string).next();
        match fault.or_else(|| outcome.hang.clone()) {
            Some(fault) => Err(Stop::Failed(format!("{words}\n{fault}\nnext: {next}"))),
            None => Ok(outcome),
        }
    }

    /// The second run must give what the first does.
    pub fn compare(&self, sides: [(usize, &Trial, &str); 2], likeness: Likeness, next: &str) -> Tried {
        let [(build, reference, one), (other_build, trial, other)] = sides;
        let expected = match &reference.0 {
            Conditions { twist: Twist::None, max_rows: None, .. } => self.sample.plain(build)?,
            _ => self.run(build, reference, next)?.into(),
        };
        let (found, mut noise) = (self.run(other_build, trial, next)?, Noise::default());
        let mut left = REPETITIONS;
        while let Some(difference) = difference([(&expected, one), (&found, other)], likeness, &noise) {
            if left == 0 {
                return Err(Stop::Failed(format!("{}\n{difference}\nnext: {next}", trial.1)));
            }
            // It comes after both, so a clock that has ticked between those shows here too.
            noise.learn(&expected, &self.sample.run(build, &reference.0)?);
            left -= 1;
        }
        noise.example(&expected).into_iter().for_each(|example| drop(self.unsteady.replace(Some(example))));
        Ok(())
    }
}
