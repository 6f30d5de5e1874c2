use std::hint::cold_path;

use super::TaskId;
use crate::kernel::{Time, seldom};

/// The tasks that a worker has finished and kept back. Most workers never have any.
#[derive(Debug, Default)]
pub struct Unreported(Option<Box<Kept>>);

#[derive(Debug)]
struct Kept {
    tasks: Vec<TaskId>,
    due: Time,
}

impl Unreported {
    /// In the order that they ended.
    #[inline(always)]
    pub fn tasks(&self) -> &[TaskId] {
        let Some(kept) = &self.0 else { return &[] };
        cold_path();
        &kept.tasks
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        !seldom(self.0.is_some()) || self.tasks().is_empty()
    }

    /// When they are reported at the latest.
    #[inline(always)]
    pub(super) fn due(&self) -> Time {
        let Some(kept) = &self.0 else { return Time::NEVER };
        cold_path();
        kept.due
    }

    pub(super) fn push(&mut self, task: TaskId, due: Time) {
        let kept = self.0.get_or_insert_with(|| Box::new(Kept { tasks: Vec::new(), due }));
        kept.tasks.push(task);
        kept.due = kept.due.min(due);
    }

    pub(super) fn put_off_until(&mut self, time: Time) {
        self.0.iter_mut().for_each(|kept| kept.due = kept.due.max(time));
    }

    pub(super) fn remove(&mut self, task: TaskId) {
        if let Some(kept) = &mut self.0 {
            kept.tasks.retain(|&other| other != task);
            if kept.tasks.is_empty() {
                kept.due = Time::NEVER;
            }
        }
    }
}
