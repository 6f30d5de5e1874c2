//! The ledger: a row for each task and workunit of a run, kept only if the [`Spec`](crate::model::Spec) asks.

use std::collections::HashMap;

use super::Happening;
use crate::kernel::Time;
use crate::model::{Outcome, Status, Task, TaskId, TaskState, Workunit, WorkunitId, World};

/// Which rows to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kept {
    pub tasks: bool,
    pub workunits: bool,
}

impl Kept {
    pub fn any(self) -> bool {
        self.tasks || self.workunits
    }
}

/// Rows lie at the numbers of their tasks and workunits. Times are in seconds, and infinite for what never happened.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub tasks: Vec<Option<TaskRow>>,
    /// A workunit that came after `arrivals_until` has a number and no row.
    pub workunits: Vec<Option<WorkunitRow>>,
}

#[derive(Clone, Copy, Debug)]
pub struct TaskRow {
    pub workunit: u32,
    pub workload: u32,
    /// With its group.
    pub worker: Option<(u32, u32)>,
    pub state: TaskState,
    pub is_canonical: bool,
    pub is_measured: bool,
    pub cores: u32,
    pub created: f64,
    pub sent: f64,
    pub due: f64,
    pub started: f64,
    pub stopped: f64,
    pub ended: f64,
    pub computing: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct WorkunitRow {
    pub workload: u32,
    pub batch: Option<u32>,
    /// The number of the first workunit of its chain.
    pub chain: u32,
    pub link: u32,
    pub status: Status,
    pub is_wrong: bool,
    pub is_measured: bool,
    pub cores: u32,
    pub tasks: u32,
    /// The worker of its canonical task.
    pub worker: Option<u32>,
    pub size: f64,
    pub created: f64,
    pub started: f64,
    pub finished: f64,
}

/// The ledger of a run in progress. A row is written as its workunit is freed, or as the run ends.
#[derive(Default)]
pub(super) struct OpenLedger {
    kept: Kept,
    rows: Ledger,
    /// The times that the model itself has no use for, by slot.
    tasks: Vec<Times>,
    workunits: Vec<Times>,
}

#[derive(Clone, Copy, Default)]
struct Times {
    /// A deferred task is made without a note, and counts as created at time zero.
    created: Time,
    started: Option<Time>,
    stopped: Option<Time>,
    ended: Option<Time>,
}

impl OpenLedger {
    pub fn new(kept: Kept) -> OpenLedger {
        OpenLedger { kept, ..OpenLedger::default() }
    }

    pub fn note_workunit(&mut self, what: Happening, id: WorkunitId, now: Time) {
        let times = place(&mut self.workunits, id.slot());
        match what {
            Happening::TaskStarted => times.started = times.started.or(Some(now)),
            Happening::WorkunitDone | Happening::WorkunitFailed(_) => times.ended = Some(now),
            _ => {}
        }
    }

    pub fn note_task(&mut self, what: Happening, id: TaskId, task: &Task, now: Time) {
        let times = place(&mut self.tasks, id.slot());
        match what {
            // A task that is recalled still has its worker.
            Happening::Task(TaskState::Unsent) if task.worker.is_none() => times.created = now,
            Happening::Task(TaskState::Unsent | TaskState::InProgress | TaskState::TimedOut) => {}
            Happening::Task(_) => times.ended = times.ended.or(Some(now)),
            Happening::TaskStarted => times.stopped = None,
            Happening::TaskStopped => times.stopped = Some(now),
            _ => {}
        }
    }

    fn write(&mut self, world: &World, id: WorkunitId, workunit: &Workunit) {
        let times = std::mem::take(place(&mut self.workunits, id.slot()));
        let canonical = if let Status::Done(task) = workunit.status { Some(task) } else { None };
        for &id in workunit.tasks.iter().filter(|_| self.kept.tasks) {
            let (task, times) = (&world.tasks[id], std::mem::take(place(&mut self.tasks, id.slot())));
            let sent = task.sent.seconds() - world.age_at_start(id).seconds();
            *place(&mut self.rows.tasks, id.number() as usize) = Some(TaskRow {
                workunit: task.workunit.number(),
                workload: workunit.workload as u32,
                worker: task.worker.map(|worker| (worker.0, world.workers[worker].group)),
                state: task.state,
                is_canonical: canonical == Some(id),
                is_measured: workunit.measured,
                cores: if task.worker.is_some() { task.cores } else { workunit.settings.cores },
                created: times.created.seconds().min(sent),
                sent,
                due: task.due.seconds(),
                started: task.started_at.seconds(),
                stopped: seconds(times.stopped.filter(|_| task.started)),
                ended: seconds(times.ended),
                computing: (task.progress + task.carried_time()).seconds(),
            });
        }
        if self.kept.workunits && !workunit.late {
            let canonical = canonical.map(|task| &world.tasks[task]);
            // A task that was under way at time zero started without a note.
            let starts = world.tasks_of(workunit).map(|task| task.started_at).chain(times.started);
            *place(&mut self.rows.workunits, id.number() as usize) = Some(WorkunitRow {
                workload: workunit.workload as u32,
                batch: workunit.batch.map(|(batch, _)| batch.number()),
                chain: workunit.ordinal,
                link: workunit.link,
                status: workunit.status,
                is_wrong: canonical.is_some_and(|task| matches!(task.outcome, Outcome::Wrong(_))),
                is_measured: workunit.measured,
                cores: workunit.settings.cores,
                tasks: workunit.tasks.len() as u32,
                worker: canonical.and_then(|task| task.worker).map(|worker| worker.0),
                size: workunit.settings.size,
                created: workunit.created.seconds() - workunit.age_at_start().seconds(),
                started: seconds(starts.min()),
                finished: seconds(times.ended),
            });
        }
    }
}

impl World {
    #[cold]
    pub(super) fn write_rows(&mut self, id: WorkunitId) {
        let Some(mut journal) = self.meters.journal.take() else { return };
        journal.ledger.iter_mut().for_each(|ledger| ledger.write(self, id, &self.workunits[id]));
        self.meters.journal = Some(journal);
    }

    /// Adds the rows of the work that is still in hand as the run ends.
    pub(super) fn close_ledger(&mut self) -> Option<Ledger> {
        let mut ledger = self.meters.journal.as_mut()?.ledger.take()?;
        self.workunits.iter().for_each(|(id, workunit)| ledger.write(self, id, workunit));
        name_chains(&mut ledger.rows.workunits);
        Some(ledger.rows)
    }
}

/// Replaces each chain's ordinal, which means something only within its workload, by the number of its first link.
fn name_chains(rows: &mut [Option<WorkunitRow>]) {
    let followed = rows.iter().flatten().filter(|row| row.link == 1);
    let mut firsts: HashMap<_, u32> = followed.map(|row| ((row.workload, row.chain), 0)).collect();
    for (number, row) in (0..).zip(rows).filter_map(|(number, row)| Some((number, row.as_mut()?))) {
        let first = firsts.get_mut(&(row.workload, row.chain));
        row.chain = first.map_or(number, |first| {
            *first = if row.link == 0 { number } else { *first };
            *first
        });
    }
}

fn place<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}

fn seconds(time: Option<Time>) -> f64 {
    time.unwrap_or(Time::NEVER).seconds()
}
