//! Starting a run from work in progress.
//!
//! The history of each open workunit is played again at time zero, in its true order and through the same steps as
//! any other's. So scripts hear of all of it, and the replacements that it called for are made by today's rules.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::kernel::Time;
use crate::model::engine::run_agenda;
use crate::model::{
    Decided, OpenWork, Outcome, PastState, Policy, SentTask, Status, TaskId, TaskState, WorkunitId, World,
};

/// A worker's scripts are asked this often how an answer turned out, until they say that it was one.
const MAX_OUTCOME_DRAWS: u32 = 100;

/// What happened before time zero. Each holds an index into its workload's [`OpenWork`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PastEvent {
    Created(usize),
    Sent(usize),
    Ended(usize),
}

/// What has been made so far of one workload's [`OpenWork`].
struct Restoration {
    workload: usize,
    listed: Arc<OpenWork>,
    workunits: Vec<Option<WorkunitId>>,
    tasks: Vec<Option<TaskId>>,
}

pub(in crate::model) fn restore_open_work(policy: &mut impl Policy) -> Decided<()> {
    let (mut restorations, mut events) = (Vec::new(), Vec::new());
    for (workload, spec) in policy.world().spec.workloads.iter().enumerate() {
        let Some(listed) = spec.in_progress.clone() else { continue };
        let mut add = |ago: Time, event| events.push((Reverse(ago), event, restorations.len()));
        listed.workunits.iter().enumerate().for_each(|(at, it)| add(it.age, PastEvent::Created(at)));
        for (at, task) in listed.tasks.iter().enumerate() {
            add(task.sent_ago, PastEvent::Sent(at));
            if task.state != PastState::InProgress {
                add(task.ended_ago, PastEvent::Ended(at));
            }
        }
        let (workunits, tasks) = (vec![None; listed.workunits.len()], vec![None; listed.tasks.len()]);
        restorations.push(Restoration { workload, listed, workunits, tasks });
    }
    events.sort_unstable();
    let batches: Vec<_> = restorations
        .iter()
        .map(|it| policy.world_mut().reopen_batches(it.workload))
        .collect::<Decided<_>>()?;
    for (_, event, index) in events {
        let restoration = &mut restorations[index];
        match event {
            PastEvent::Created(at) => {
                let (world, listed) = (policy.world_mut(), &restoration.listed.workunits[at]);
                let id = world.admit_varied(restoration.workload, &listed.variation, Some(listed.age))?;
                listed.batch.iter().for_each(|&batch| world.rejoin_batch(id, batches[index][batch as usize]));
                restoration.workunits[at] = Some(id);
            }
            PastEvent::Sent(at) => {
                let listed = &restoration.listed.tasks[at];
                let workunit = restoration.workunits[listed.workunit as usize];
                let workunit = workunit.expect("no task is older than its workunit");
                restoration.tasks[at] = send_again(policy, workunit, listed)?;
            }
            PastEvent::Ended(at) => {
                let is_out = |&id: &TaskId| {
                    policy.world().tasks.get(id).is_some_and(|task| task.state == TaskState::InProgress)
                };
                if let Some(id) = restoration.tasks[at].filter(is_out) {
                    end_again(policy, id, restoration.listed.tasks[at].state)?;
                }
            }
        }
        run_agenda(policy)?;
    }
    Ok(())
}

/// Gives `None` if the scenario's rules have already finished the workunit or stopped the task.
fn send_again(policy: &mut impl Policy, workunit: WorkunitId, listed: &SentTask) -> Decided<Option<TaskId>> {
    let world = policy.world_mut();
    if world.workunits.get(workunit).is_none_or(|it| it.status != Status::Open) {
        return Ok(None);
    }
    // A task that these rules would not have made goes out as a spare, which is not replaced if it fails.
    let unsent = world.tasks_in(workunit, TaskState::Unsent).next();
    let id = unsent.map_or_else(|| world.create_task(workunit, true), Ok)?;
    world.workunits[workunit].was_sent_before_start = true;
    world.send(id, listed.worker);
    world.backdate(id, listed.sent_ago);
    run_agenda(policy)?;
    let world = policy.world_mut();
    if !world.tasks.get(id).is_some_and(|task| task.is_queued() && task.worker == Some(listed.worker)) {
        return Ok(None);
    }
    if let Some(left) = listed.time_left {
        world.set_deadline(id, listed.sent_ago + left);
    }
    if listed.fraction_done > 0.0 {
        let outcome = policy.outcome(listed.worker, id)?;
        policy.world_mut().begin_part_way(id, listed.worker, outcome, listed.fraction_done);
    }
    Ok(Some(id))
}

fn end_again(policy: &mut impl Policy, id: TaskId, state: PastState) -> Decided<()> {
    let worker = policy.world().tasks[id].worker.expect("a task in progress has a worker");
    let outcome = match state {
        PastState::InProgress | PastState::Overdue => None,
        PastState::TimedOut => Some(Outcome::Lost),
        PastState::Error => Some(Outcome::Error(0.0)),
        PastState::Aborted => Some(Outcome::Abandoned(0.0)),
        PastState::Mismatched => Some(Outcome::Wrong(f64::NAN)),
        PastState::Pending => {
            let is_answer = |draw: &Decided<Outcome>| {
                draw.as_ref().map_or(true, |it| it.reported_as() == Some(TaskState::Pending))
            };
            let answer = (0..MAX_OUTCOME_DRAWS).map(|_| policy.outcome(worker, id)).find(is_answer);
            Some(answer.transpose()?.unwrap_or(Outcome::Correct(0.0)))
        }
    };
    let world = policy.world_mut();
    if let Some(outcome) = outcome {
        if outcome.reported_as() == Some(TaskState::Pending) {
            world.begin_part_way(id, worker, outcome, 1.0);
        }
        world.cut_short(id, outcome);
    }
    if matches!(state, PastState::Overdue | PastState::TimedOut) {
        world.set_deadline(id, Time::ZERO);
        world.expire(id);
    }
    Ok(())
}

impl World {
    fn backdate(&mut self, id: TaskId, ago: Time) {
        let number = id.number() as usize;
        self.task_ages.resize(self.task_ages.len().max(number + 1), Time::ZERO);
        self.task_ages[number] = ago;
        let due = self.tasks[id].due;
        if due != Time::NEVER {
            self.set_deadline(id, due);
        }
    }

    /// How long before time zero the task was sent. It is zero for every task that the run itself sent.
    pub fn age_at_start(&self, id: TaskId) -> Time {
        self.task_ages.get(id.number() as usize).copied().unwrap_or_default()
    }
}
