//! A list of tasks or workers as it was when a script asked for it. A long one shares the model's own storage, so
//! it costs only what is read of it.

use std::cell::OnceCell;
use std::ops::Range;

use smallvec::SmallVec;

use super::TaskId;
use super::collections::{ShortQueue, SortedList};
use super::workers::RunningTasks;

/// Each element is a worker's number or the bits of a task's id.
#[derive(Debug)]
pub enum Snapshot {
    Copied(SmallVec<[u64; 8]>),
    Shared(SharedList),
}

#[derive(Debug)]
pub struct SharedList(Source);

#[derive(Debug)]
enum Source {
    Workers(Range<u32>),
    Sorted(SortedList),
    /// The running tasks are put in order when one of them is first read.
    Held {
        running: RunningTasks,
        in_order: OnceCell<Box<[TaskId]>>,
        queued: ShortQueue<TaskId>,
    },
}

impl Snapshot {
    pub fn of_workers(ids: Range<u32>) -> Snapshot {
        Snapshot::Shared(SharedList(Source::Workers(ids)))
    }

    pub(super) fn of_tasks(tasks: impl IntoIterator<Item = TaskId>) -> Snapshot {
        Snapshot::Copied(tasks.into_iter().map(TaskId::bits).collect())
    }

    pub(super) fn of_sorted(list: &SortedList) -> Snapshot {
        Snapshot::Shared(SharedList(Source::Sorted(list.clone())))
    }

    pub(super) fn of_held(running: &RunningTasks, queued: &ShortQueue<TaskId>) -> Snapshot {
        let (running, queued) = (running.clone(), queued.clone());
        Snapshot::Shared(SharedList(Source::Held { running, in_order: OnceCell::new(), queued }))
    }
}

impl SharedList {
    pub fn length(&self) -> usize {
        match &self.0 {
            Source::Workers(ids) => ids.len(),
            Source::Sorted(list) => list.len(),
            Source::Held { running, queued, .. } => running.len() + queued.len(),
        }
    }

    pub fn get(&self, index: usize) -> u64 {
        match &self.0 {
            Source::Workers(ids) => u64::from(ids.start) + index as u64,
            Source::Sorted(list) => list.get(index).id,
            Source::Held { running, in_order, queued } => match index.checked_sub(running.len()) {
                Some(index) => queued.get(index).bits(),
                None => in_order.get_or_init(|| running.oldest_first().into_boxed_slice())[index].bits(),
            },
        }
    }

    /// Visits every element, which is faster than getting each.
    pub fn each(&self, mut visit: impl FnMut(u64)) {
        match &self.0 {
            Source::Sorted(list) => list.each(|item| visit(item.id)),
            _ => (0..self.length()).for_each(|index| visit(self.get(index))),
        }
    }
}
