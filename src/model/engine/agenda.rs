//! The agenda holds the consequences of a change until the policy is free to be asked about them.

use std::collections::VecDeque;

use crate::model::work::{conclude, revalidate, validate};
use crate::model::{Decided, Failure, Heard, Notice, Policy, TaskId, WorkunitId, World};

#[derive(Clone, Copy, Debug)]
pub(in crate::model) enum Step {
    Notify(Notice),
    /// The task has answered.
    Validate(TaskId),
    /// A script wants a new verdict on the answers that the workunit has.
    Revalidate(WorkunitId),
    /// Create the tasks that the workunit lacks.
    TopUp(WorkunitId),
    /// Make up for a task of the workunit that failed.
    Replace(WorkunitId),
    Fail(WorkunitId, Failure),
    /// The workunit has finished, so its chain goes on or ends.
    Conclude(WorkunitId),
}

/// No workunit is freed until the steps have run out, so the ids in them stay valid.
#[derive(Default)]
pub(in crate::model) struct Agenda {
    steps: VecDeque<Step>,
    /// Finished workunits to free, if none of their tasks is still in flight.
    to_free: Vec<WorkunitId>,
    heard: Heard,
}

impl Agenda {
    pub fn new(heard: Heard) -> Agenda {
        Agenda { heard, ..Agenda::default() }
    }

    pub fn push(&mut self, step: Step) {
        self.steps.push_back(step);
    }

    pub fn notify(&mut self, notice: Notice) {
        if self.heard.includes(notice) {
            self.push(Step::Notify(notice));
        }
    }

    /// Takes back a notice that the policy has not heard yet.
    pub fn withdraw(&mut self, notice: Notice) {
        self.steps.retain(|step| !matches!(step, Step::Notify(queued) if *queued == notice));
    }

    pub fn free_later(&mut self, workunit: WorkunitId) {
        self.to_free.push(workunit);
    }
}

impl World {
    /// Whether a workunit has just been made, and its tasks are still on the agenda.
    pub fn has_workunit_without_tasks(&self) -> bool {
        let is_bare = |id| self.workunits.get(id).is_some_and(|it| it.tasks.is_empty());
        self.agenda.steps.iter().any(|step| matches!(*step, Step::TopUp(id) if is_bare(id)))
    }
}

/// Follows up everything that the last change set off.
#[inline(always)]
pub(in crate::model) fn run_agenda(policy: &mut impl Policy) -> Decided<()> {
    let world = policy.world_mut();
    world.end_attribution();
    if world.agenda.steps.is_empty() && world.agenda.to_free.is_empty() { Ok(()) } else { take_steps(policy) }
}

fn take_steps(policy: &mut impl Policy) -> Decided<()> {
    while let Some(step) = policy.world_mut().agenda.steps.pop_front() {
        let world = policy.world_mut();
        world.count_step()?;
        match step {
            Step::Notify(notice) => policy.hear(notice)?,
            Step::Validate(task) => validate(policy, task)?,
            Step::Revalidate(workunit) => revalidate(policy, workunit)?,
            Step::TopUp(workunit) => world.top_up(workunit)?,
            Step::Replace(workunit) => world.replace(workunit)?,
            Step::Fail(workunit, failure) => world.fail(workunit, failure),
            Step::Conclude(workunit) => conclude(policy, workunit)?,
        }
        policy.world_mut().end_attribution();
    }
    let world = policy.world_mut();
    while let Some(workunit) = world.agenda.to_free.pop() {
        world.free_if_settled(workunit);
    }
    Ok(())
}
