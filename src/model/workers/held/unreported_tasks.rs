//! The tasks that a worker has finished and not yet reported.

use crate::kernel::Time;
use crate::model::TaskId;

/// Most workers never have any, so they are boxed to keep a worker small.
#[derive(Debug, Default)]
pub struct UnreportedTasks(Option<Box<Kept>>);

#[derive(Debug)]
struct Kept {
    tasks: Vec<TaskId>,
    due: Time,
}

impl UnreportedTasks {
    /// In the order that they ended.
    pub fn tasks(&self) -> &[TaskId] {
        self.0.as_ref().map_or(&[], |kept| &kept.tasks)
    }

    pub(in crate::model) fn is_empty(&self) -> bool {
        self.tasks().is_empty()
    }

    /// When they are reported at the latest.
    pub(in crate::model) fn due(&self) -> Time {
        self.0.as_ref().map_or(Time::NEVER, |kept| kept.due)
    }

    pub(in crate::model) fn push(&mut self, task: TaskId, due: Time) {
        let kept = self.0.get_or_insert_with(|| Box::new(Kept { tasks: Vec::new(), due }));
        kept.tasks.push(task);
        kept.due = kept.due.min(due);
    }

    pub(in crate::model) fn put_off_until(&mut self, time: Time) {
        self.0.iter_mut().for_each(|kept| kept.due = kept.due.max(time));
    }

    pub(in crate::model) fn remove(&mut self, task: TaskId) {
        if let Some(kept) = &mut self.0 {
            kept.tasks.retain(|&other| other != task);
            if kept.tasks.is_empty() {
                kept.due = Time::NEVER;
            }
        }
    }
}
