//! The tasks on a worker's cores.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::kernel::Time;
use crate::model::TaskId;
use crate::model::collections::ChunkedMap;

/// Each task is kept with the reading of the worker's clock at which it ends. That
/// clock stops with the worker, so an interruption costs the same for any number of cores.
#[derive(Clone, Debug)]
pub(in crate::model) struct RunningTasks {
    /// The next to end, or [`NONE`].
    first: (Time, TaskId),
    /// The others. A copy shares them until either changes.
    later: Option<Rc<Later>>,
}

#[derive(Clone, Debug, Default)]
struct Later {
    /// By their ends, and then by a number that puts those which end together in their order of coming.
    tasks: ChunkedMap<(Time, i64), TaskId>,
    len: usize,
    inserted: i64,
}

/// Stands for no task. Since it never ends, a search for the next end needs no special case.
const NONE: (Time, TaskId) = (Time::NEVER, TaskId::NONE);

impl Default for RunningTasks {
    fn default() -> RunningTasks {
        RunningTasks { first: NONE, later: None }
    }
}

impl RunningTasks {
    /// With no task, it ends at [`Time::NEVER`].
    pub fn first(&self) -> (Time, TaskId) {
        self.first
    }

    /// The soonest to end comes last.
    pub fn iter(&self) -> impl Iterator<Item = (Time, TaskId)> {
        let later = self.later.iter().flat_map(|later| later.tasks.iter().rev());
        later.map(|((end, _), task)| (end, task)).chain((self.first.1 != TaskId::NONE).then_some(self.first))
    }

    pub fn len(&self) -> usize {
        usize::from(self.first.1 != TaskId::NONE) + self.later.as_ref().map_or(0, |later| later.len)
    }

    /// The order for scripts, since the order in which the tasks end would reveal their true sizes.
    pub fn oldest_first(&self) -> SmallVec<[TaskId; 8]> {
        let mut tasks: SmallVec<_> = self.iter().map(|(_, task)| task).collect();
        tasks.sort_unstable_by_key(|task: &TaskId| task.number());
        tasks
    }

    /// Of tasks that end together, the first to come is the first to leave.
    pub fn insert(&mut self, end: Time, task: TaskId) {
        if self.first.1 != TaskId::NONE {
            self.insert_another(end, task);
        } else {
            self.first = (end, task);
        }
    }

    fn insert_another(&mut self, end: Time, task: TaskId) {
        let later = Rc::make_mut(self.later.get_or_insert_default());
        (later.len, later.inserted) = (later.len + 1, later.inserted + 1);
        if end < self.first.0 {
            let (end, task) = std::mem::replace(&mut self.first, (end, task));
            later.tasks.insert((end, -later.inserted), task);
        } else {
            later.tasks.insert((end, later.inserted), task);
        }
    }

    /// `end` is when the task would have ended.
    pub fn remove(&mut self, end: Time, task: TaskId) {
        if self.len() > 1 {
            self.remove_one_of_several(end, task);
        } else {
            self.first = NONE;
        }
    }

    fn remove_one_of_several(&mut self, end: Time, task: TaskId) {
        let later = Rc::make_mut(self.later.get_or_insert_default());
        let next = |after| later.tasks.next(after).expect("the task is running");
        let (mut key, mut found) = next((self.first.1 != task).then_some((end, i64::MIN)));
        if self.first.1 == task {
            self.first = (key.0, found);
        } else {
            while found != task {
                (key, found) = next(Some(key));
            }
        }
        later.tasks.remove(key);
        later.len -= 1;
    }
}
