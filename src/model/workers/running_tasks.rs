//! The tasks on a worker's cores.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::kernel::Time;
use crate::model::TaskId;

/// Each task is kept with the reading of the worker's clock at which it ends. That
/// clock stops with the worker, so an interruption costs the same for any number of cores.
#[derive(Clone, Debug)]
pub(in crate::model) struct RunningTasks {
    /// The next to end, or [`NONE`].
    first: (Time, TaskId),
    /// The others, with the soonest to end last. A copy shares them until either changes.
    later: Option<Rc<Vec<(Time, TaskId)>>>,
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
        let later = self.later.as_deref().map_or(&[][..], Vec::as_slice);
        later.iter().copied().chain((self.first.1 != TaskId::NONE).then_some(self.first))
    }

    pub fn len(&self) -> usize {
        usize::from(self.first.1 != TaskId::NONE) + self.later.as_ref().map_or(0, |later| later.len())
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
        if end < self.first.0 {
            later.push(std::mem::replace(&mut self.first, (end, task)));
        } else {
            later.insert(later.partition_point(|&(other, _)| other > end), (end, task));
        }
    }

    /// Returns when the task would have ended.
    pub fn remove(&mut self, task: TaskId) -> Time {
        if self.first.1 != task {
            return self.remove_later(task);
        }
        let (end, _) = std::mem::replace(&mut self.first, NONE);
        if let Some(later) = &mut self.later {
            self.first = Rc::make_mut(later).pop().unwrap_or(NONE);
        }
        end
    }

    fn remove_later(&mut self, task: TaskId) -> Time {
        let later = Rc::make_mut(self.later.get_or_insert_default());
        later.remove(later.iter().rposition(|&(_, other)| other == task).expect("the task is running")).0
    }
}
