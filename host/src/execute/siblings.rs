//! Running a container's tasks: each when its constraints are met, and the others side by side.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::thread::Scope;

use parking_lot::Mutex;

use super::task::{self, Outcome, Trouble};
use super::{Frame, STACK_BYTES};
use crate::diagnostic::Problem;
use crate::package::{Constraint, Siblings};
use crate::{Status, TaskReport};

#[derive(Default)]
struct Standing {
    /// The positions of its constraints that are met.
    met: Vec<usize>,
    ended: Option<(Outcome, Arc<Frame>)>,
    /// A later task has handled its failure.
    forgiven: bool,
    /// A resumed run need not repeat it. What follows an unsettled task will be repeated too.
    settled: bool,
}

struct Board {
    tasks: Vec<Standing>,
    ready: BinaryHeap<Reverse<usize>>,
    workers: usize,
    trouble: Trouble,
}

struct Container<'a> {
    frame: &'a Arc<Frame>,
    siblings: &'a Siblings,
    board: Mutex<Board>,
}

pub(super) fn run(frame: &Arc<Frame>, siblings: &Siblings) -> Trouble {
    let ready = (0..siblings.tasks.len()).filter(|task| siblings.tasks[*task].after.needed == 0).map(Reverse).collect();
    let tasks = siblings.tasks.iter().map(|_| Standing::default()).collect();
    let container = Container {
        frame,
        siblings,
        board: Mutex::new(Board { tasks, ready, workers: 1, trouble: Trouble::default() }),
    };
    std::thread::scope(|scope| container.work(scope, None));

    let Board { tasks, mut trouble, .. } = container.board.into_inner();
    for (standing, task) in tasks.into_iter().zip(&siblings.tasks) {
        match standing.ended {
            None => frame.package.shared.tally.add(&frame.path_of(task), TaskReport::new(Status::Skipped)),
            Some(_) if standing.forgiven => {}
            Some((Outcome { status, errors }, _)) => {
                trouble.add(Trouble {
                    errors,
                    failed: status == Status::Failure && task.fails_parent,
                    stopped: status == Status::Cancelled,
                });
            }
        }
    }
    trouble
}

impl Container<'_> {
    /// A chain of tasks stays on one thread; others start only for tasks that are ready beside it.
    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, mut first: Option<usize>) {
        loop {
            let mut board = self.board.lock();
            let Some(task) = first.take().or_else(|| board.ready.pop().map(|Reverse(task)| task)) else {
                board.workers -= 1;
                return;
            };
            while let Some(&Reverse(other)) = board.ready.peek()
                && board.workers < self.frame.package.permits.limit()
                && std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, move || self.work(scope, Some(other)))
                    .is_ok()
            {
                board.ready.pop();
                board.workers += 1;
            }
            let follows_settled = self.met(&board, task).all(|constraint| board.tasks[constraint.source].settled);
            drop(board);
            self.run_one(task, follows_settled);
        }
    }

    fn met<'a>(&'a self, board: &'a Board, task: usize) -> impl Iterator<Item = &'a Constraint> {
        board.tasks[task].met.iter().map(move |position| &self.siblings.tasks[task].after.constraints[*position])
    }

    fn run_one(&self, task: usize, follows_settled: bool) {
        let mut frame = self.frame.inner(&self.siblings.tasks[task], &self.frame.scope);
        frame.mark = frame.mark.filter(|_| follows_settled);
        let frame = Arc::new(frame);
        let resumed = frame.resume();
        let outcome = resumed.unwrap_or_else(|| task::run(&frame));

        let mut trouble = Trouble::default();
        let followers = self.siblings.followers[task].iter().filter(|_| outcome.status != Status::Cancelled);
        let met: Vec<(usize, usize)> = (followers.copied())
            .filter(|(follower, position)| {
                let constraint = &self.siblings.tasks[*follower].after.constraints[*position];
                self.is_met(constraint, outcome.status)
                    .map_err(|problem| trouble.add(Trouble::of(self.frame, [problem])))
                    .unwrap_or(false)
            })
            .collect();

        let mut board = self.board.lock();
        board.trouble.add(trouble);
        let is_clean = outcome.errors == 0 && outcome.status != Status::Cancelled;
        if is_clean && outcome.status == Status::Success {
            self.forgive(&mut board, task);
        }
        let settled = is_clean
            && (follows_settled || self.met(&board, task).all(|constraint| board.tasks[constraint.source].settled));
        if settled && resumed.is_none() {
            self.frame.record_task(&frame, outcome.status);
        }
        (board.tasks[task].ended, board.tasks[task].settled) = (Some((outcome, frame)), settled);
        for (follower, position) in met {
            let needed = self.siblings.tasks[follower].after.needed;
            if board.tasks[follower].met.len() < needed {
                board.tasks[follower].met.push(position);
                if board.tasks[follower].met.len() == needed {
                    board.ready.push(Reverse(follower));
                }
            }
        }
    }

    fn is_met(&self, constraint: &Constraint, status: Status) -> Result<bool, Problem> {
        let has_result = constraint.result.is_none_or(|result| result == status);
        match (&constraint.when, &constraint.or_when) {
            (Some(condition), _) if has_result => self.frame.environment().condition(condition),
            (_, Some(condition)) if !has_result => self.frame.environment().condition(condition),
            _ => Ok(has_result),
        }
    }

    /// `task` has succeeded, so the failures that it handles no longer count.
    fn forgive(&self, board: &mut Board, task: usize) {
        for constraint in
            self.siblings.tasks[task].after.constraints.iter().filter(|constraint| constraint.handles_failure)
        {
            let source = &mut board.tasks[constraint.source];
            if let Some((Outcome { status: Status::Failure, .. }, frame)) = &source.ended
                && !std::mem::replace(&mut source.forgiven, true)
                && frame.mark.is_some()
                && !std::mem::replace(&mut source.settled, true)
            {
                self.frame.record_task(frame, Status::Failure);
            }
        }
    }
}
