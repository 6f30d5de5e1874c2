//! What follows from a change waits here until the policy is free to be asked about it.

use super::*;
use crate::kernel::seldom;

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Notify(Notice),
    /// The task has answered.
    Validate(TaskId),
    /// Create the tasks that the workunit lacks.
    TopUp(WorkunitId),
    /// Make up for a task that failed.
    Replace(WorkunitId),
    /// These fail it. A step with a [`Failure`] beside the id would be slower to copy.
    Kill(WorkunitId),
    Orphan(WorkunitId),
    Abort(WorkunitId),
    Drop(WorkunitId),
    /// The workunit has finished.
    Conclude(WorkunitId),
}

/// Follows up everything that the last change set off.
#[inline(always)]
pub(super) fn work_off_agenda(run: &mut impl Policy) -> Decided<()> {
    run.end_attribution();
    if seldom(!run.agenda.is_empty() || !run.closing.is_empty()) { take_steps(run) } else { Ok(()) }
}

#[inline(never)]
fn take_steps(run: &mut impl Policy) -> Decided<()> {
    while let Some(step) = run.agenda.pop_front() {
        take_step(run, step)?;
    }
    // This rewinds the ring, which may have grown long, so that the next steps are in the cache.
    run.agenda.clear();
    if !run.closing.is_empty() {
        run.close_finished();
    }
    Ok(())
}

#[inline(always)]
fn take_step(run: &mut impl Policy, step: Step) -> Decided<()> {
    run.count_step()?;
    match step {
        Step::Notify(notice) => run.hear(notice)?,
        Step::Validate(task) => {
            let Task { workunit, state, .. } = run.tasks[task];
            if state == TaskState::Pending && run.workunits[workunit].status == Status::Open {
                let verdict = run.validate(workunit)?;
                run.apply(workunit, verdict)?;
            } else if state == TaskState::Pending {
                run.judge(task, CpuUse::Redundant);
            }
        }
        Step::TopUp(workunit) => run.top_up(workunit)?,
        Step::Replace(workunit) => run.replace(workunit)?,
        Step::Kill(workunit) => run.fail(workunit, Failure::Killed),
        Step::Orphan(workunit) => run.fail(workunit, Failure::Parent),
        Step::Abort(workunit) => run.fail(workunit, Failure::Script),
        Step::Drop(workunit) => run.fail(workunit, Failure::Surplus),
        Step::Conclude(workunit) => chains::conclude(run, workunit)?,
    }
    run.end_attribution();
    Ok(())
}
