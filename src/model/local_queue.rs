use std::collections::VecDeque;

use super::TaskId;

/// The tasks that wait on a worker. Nearly all of them start at once, so the first needs no allocation.
#[derive(Debug, Default)]
pub struct LocalQueue {
    first: Option<TaskId>,
    #[expect(clippy::box_collection, reason = "it keeps a worker small")]
    rest: Option<Box<VecDeque<TaskId>>>,
}

impl LocalQueue {
    pub fn first(&self) -> Option<TaskId> {
        self.first
    }

    pub fn iter(&self) -> impl Iterator<Item = &TaskId> {
        self.first.iter().chain(self.rest.iter().flat_map(|rest| rest.iter()))
    }

    #[inline]
    pub(super) fn push_back(&mut self, task: TaskId) {
        match self.first {
            None => self.first = Some(task),
            Some(_) => self.rest.get_or_insert_default().push_back(task),
        }
    }

    pub(super) fn push_front(&mut self, task: TaskId) {
        if let Some(second) = self.first.replace(task) {
            self.rest.get_or_insert_default().push_front(second);
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, task: TaskId) {
        if self.first == Some(task) {
            self.first = self.rest.as_mut().and_then(|rest| rest.pop_front());
        } else if let Some(rest) = &mut self.rest
            && let Some(place) = rest.iter().position(|&queued| queued == task)
        {
            rest.remove(place);
        }
    }
}
