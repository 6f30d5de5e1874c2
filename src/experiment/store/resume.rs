//! Doing the runs that a folder lacks, and storing each as it finishes.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Shard, Store, Unusable};
use crate::diagnostic::Problem;
use crate::experiment::gather::{Outcome, attempt_in_order};
use crate::experiment::plan::Request;
use crate::experiment::{Experiment, FailedRun, Monitor, Results};

/// What became of a shard's runs.
#[derive(Debug, Default)]
pub struct Kept {
    pub finished: usize,
    pub failures: Vec<FailedRun>,
    pub not_run: usize,
    /// Whether the experiment goes in rounds, and cannot go on until other shards have done their runs.
    pub awaits_others: bool,
    /// Why the folder could not be used to the end.
    pub fault: Option<Problem>,
}

impl Store {
    /// Like [`Experiment::run`]. After a fault no run starts, and the results hold all that had finished,
    /// even those that could not be stored.
    pub fn run(&self, experiment: &Experiment, monitor: &impl Monitor) -> (Results, Option<Problem>) {
        let keeper = Keeper::new(self);
        let (results, fault) =
            self.gather(&experiment.threads, &|request| keeper.outcome(request, experiment, monitor));
        if results.not_run == 0 {
            self.sweep_drafts();
        }
        (results, keeper.fault.into_inner().or(fault))
    }

    pub fn run_shard(&self, experiment: &Experiment, shard: Shard, monitor: &impl Monitor) -> Kept {
        if self.plan().goes_in_rounds() {
            return self.run_share_of_round(experiment, shard, monitor);
        }
        let (keeper, requests, mut kept) = (Keeper::new(self), shard.requests(self.plan()), Kept::default());
        let outcome = |request: &Request| keeper.outcome(request, experiment, monitor);
        let request = |index: usize| requests[index].clone();
        attempt_in_order(
            self.plan(),
            &experiment.threads,
            requests.len(),
            request,
            &outcome,
            |_, outcome| match outcome {
                Some(Ok(_)) => kept.finished += 1,
                Some(Err(failure)) => kept.failures.push(failure),
                None => kept.not_run += 1,
            },
        );
        Kept { fault: keeper.fault.into_inner(), ..kept }
    }

    /// Follows the experiment through the stored runs, doing its own that are missing, until a round lacks those
    /// of another shard. Every shard makes the same choices from the same runs, so none has to lead.
    fn run_share_of_round(&self, experiment: &Experiment, shard: Shard, monitor: &impl Monitor) -> Kept {
        let (keeper, done, lost) = (Keeper::new(self), AtomicUsize::new(0), AtomicUsize::new(0));
        let (results, fault) = self.gather(&experiment.threads, &|request| match self.load(&request.id) {
            Ok(outcome) => Some(outcome),
            Err(_) if shard.has(request) => {
                let outcome = keeper.outcome(request, experiment, monitor);
                if outcome.is_some() { &done } else { &lost }.fetch_add(1, Ordering::Relaxed);
                outcome
            }
            Err(_) => None,
        });
        Kept {
            finished: done.into_inner(),
            not_run: lost.into_inner(),
            awaits_others: results.not_run > 0,
            failures: results.failures,
            fault: keeper.fault.into_inner().or(fault),
        }
    }
}

pub(super) struct Keeper<'a> {
    store: &'a Store,
    pub fault: OnceLock<Problem>,
}

impl Keeper<'_> {
    pub fn new(store: &Store) -> Keeper<'_> {
        Keeper { store, fault: OnceLock::new() }
    }

    pub fn outcome(
        &self,
        request: &Request,
        experiment: &Experiment,
        monitor: &impl Monitor,
    ) -> Option<Outcome> {
        if experiment.options.is_stopped() {
            return None;
        }
        match self.store.load(&request.id) {
            Ok(Ok(finished)) => return Some(Ok(finished)),
            Err(Unusable::Refused(problem)) => self.fail(problem),
            // A failure may have had a passing cause, such as a script that was being edited.
            Ok(Err(_)) | Err(Unusable::Missing | Unusable::Damaged(_)) => {}
        }
        if self.fault.get().is_some() {
            return None;
        }
        let outcome = experiment.attempt(request, monitor)?;
        if let Err(problem) = self.store.save(&request.id, &outcome, &experiment.grid.study) {
            self.fail(
                problem
                    .hint("the runs stored so far are safe; put this right and repeat the command to go on"),
            );
        }
        Some(outcome)
    }

    fn fail(&self, problem: Problem) {
        self.fault.get_or_init(|| problem);
    }
}
