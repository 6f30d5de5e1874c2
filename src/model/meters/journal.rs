//! The journal: an entry for each thing that happens, kept only if an observer wants them. The ledger reads the same notes.

use super::ledger::{Kept, OpenLedger};
use crate::kernel::Time;
use crate::model::{Activity, Failure, Id, TaskId, TaskState, WorkerId, WorkunitId, World};

#[derive(Default)]
pub(super) struct Journal {
    /// Whether the observer wants entries.
    is_read: bool,
    /// Those that it has yet to be shown.
    pub entries: Vec<Entry>,
    /// The script and hook that are making the present decision, as in `threshold.admit`.
    pub author: Option<String>,
    pub ledger: Option<OpenLedger>,
}

impl Journal {
    /// `None` if nobody would read it.
    pub fn new(is_read: bool, rows: Kept) -> Option<Box<Journal>> {
        let ledger = rows.any().then(|| OpenLedger::new(rows));
        (is_read || rows.any()).then(|| Box::new(Journal { is_read, ledger, ..Journal::default() }))
    }
}

/// One thing that happened. Workers, workunits and tasks are each numbered from zero: workers
/// through the groups in order, the others as they are created.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub time: Time,
    pub what: Happening,
    pub worker: Option<u32>,
    pub workunit: Option<u32>,
    pub task: Option<u32>,
    /// The cores of a task that has been sent.
    pub cores: u32,
    /// The index of the workunit's workload.
    pub workload: Option<usize>,
    /// Who decided it, as in `threshold.admit`; none for the model's own rules.
    pub by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Happening {
    WorkunitCreated,
    /// The validator looked at the answers and accepted none yet.
    WorkunitUndecided,
    /// The task is the canonical one.
    WorkunitDone,
    WorkunitFailed(Failure),
    /// A task was created because an earlier one failed.
    TaskReplaced,
    /// The task entered this state; `Unsent` is its creation or recall, and `InProgress` its sending.
    Task(TaskState),
    /// The last of its inputs reached its worker, or the last of its outputs left.
    TaskDownloaded,
    TaskUploaded,
    /// The task took a core. It makes progress only while its worker is idle.
    TaskStarted,
    /// The task left its core, finished, aborted or preempted.
    TaskStopped,
    /// An interruption undid this much of the task's progress.
    TaskSetBack(Time),
    /// A worker's state at time zero, and each change.
    Worker(Activity),
    /// The part of its speed that a worker gives from now on, and whether it is booting. These are noted only in
    /// a scenario with power or prices.
    WorkerShare(f32),
    WorkerBooting(bool),
    /// The scheduler refused the worker's request. If the entry names a task, it refused only that task.
    Refused,
    /// The worker asked, and there was no task for it.
    NoWork,
    /// The worker asked, and the server was down.
    NoServer,
}

impl World {
    pub(in crate::model) fn keeps_journal(&self) -> bool {
        self.meters.journal.as_ref().is_some_and(|journal| journal.is_read)
    }

    /// Call before a workunit and its tasks are freed.
    #[inline(always)]
    pub(in crate::model) fn note_freeing(&mut self, workunit: WorkunitId) {
        if self.meters.journal.is_some() {
            self.write_rows(workunit);
        }
    }

    /// Names who is deciding, for the entries that follow from the decision.
    pub fn attribute(&mut self, author: impl FnOnce() -> String) {
        if let Some(journal) = self.meters.journal.as_mut().filter(|journal| journal.is_read) {
            journal.author = Some(author());
        }
    }

    /// Stops attributing new journal entries to a script.
    pub(in crate::model) fn end_attribution(&mut self) {
        if let Some(journal) = &mut self.meters.journal {
            journal.author = None;
        }
    }

    pub(in crate::model) fn note_task(&mut self, what: Happening, task: TaskId) {
        self.note(what, None, None, Some(task));
    }

    pub(in crate::model) fn note_workunit(&mut self, what: Happening, workunit: WorkunitId) {
        self.note(what, None, Some(workunit), None);
    }

    pub(in crate::model) fn note_worker(&mut self, what: Happening, worker: WorkerId) {
        self.note(what, Some(worker), None, None);
    }

    /// Writes a journal entry, if a journal is kept. A missing `worker` or `workunit` is filled in from `task`.
    #[inline(always)]
    pub(in crate::model) fn note(
        &mut self,
        what: Happening,
        worker: Option<WorkerId>,
        workunit: Option<WorkunitId>,
        task: Option<TaskId>,
    ) {
        if self.meters.journal.is_some() {
            self.write_entry(what, worker, workunit, task);
        }
    }

    #[cold]
    fn write_entry(
        &mut self,
        what: Happening,
        worker: Option<WorkerId>,
        workunit: Option<WorkunitId>,
        task: Option<TaskId>,
    ) {
        let Some(journal) = &mut self.meters.journal else { return };
        let workunit = workunit.or(task.map(|task| self.tasks[task].workunit));
        if let Some((ledger, workunit)) = journal.ledger.as_mut().zip(workunit) {
            ledger.note_workunit(what, workunit, self.events.now());
            task.into_iter().for_each(|id| ledger.note_task(what, id, &self.tasks[id], self.events.now()));
        }
        if !journal.is_read {
            return;
        }
        journal.entries.push(Entry {
            time: self.events.now(),
            what,
            worker: worker.or(task.and_then(|task| self.tasks[task].worker)).map(|worker| worker.0),
            workunit: workunit.map(Id::number),
            task: task.map(Id::number),
            cores: task.map_or(0, |task| self.tasks[task].cores),
            workload: workunit.map(|workunit| self.workunits[workunit].workload),
            by: journal.author.clone(),
        });
    }
}
