//! Fetching ahead what the next few events will need. It changes nothing but speed.
//!
//! A run waits mostly for memory. An event leads to a worker, that to a task, and that to a workunit
//! and its other tasks, so each of these is asked for one instant before the next.

use super::event::Event;
use super::*;

const CACHE_LINE: usize = 64;
/// With fewer workers, following the pointers costs more than it saves.
const LARGE_RUN: usize = 20_000;

/// Starts bringing a value into the cache, without waiting for it.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let first = std::ptr::from_ref(value).cast::<u8>();
    // A value smaller than a line seldom straddles two.
    let lines = if size_of::<T>() < CACHE_LINE { 1 } else { size_of::<T>().div_ceil(CACHE_LINE) + 1 };
    for line in 0..lines {
        branches::prefetch_read_data::<u8, 0>(
            first.wrapping_add((line * CACHE_LINE).min(size_of::<T>() - 1)),
        );
    }
}

impl World {
    /// For events that have just been sorted.
    pub(super) fn preview_workers(&self) {
        (0..32).map_while(|place| self.events.upcoming(place)).for_each(|event| {
            if let Event::Worker(id) = event {
                prefetch(&self.workers[id]);
            }
        });
    }

    #[inline(always)]
    pub(super) fn preview_work(&self, policy: &impl Policy) {
        if self.workers.len() > LARGE_RUN {
            self.follow_pointers(policy);
        }
    }

    #[inline(never)]
    fn follow_pointers(&self, policy: &impl Policy) {
        let worker = |place| match self.events.upcoming(place)? {
            Event::Worker(id) => Some(id),
            _ => None,
        };
        let task = |id: WorkerId| {
            let worker = &self.workers[id];
            let ends = worker.alarm < worker.next_change;
            worker.running.last().filter(|_| ends).map(|&(_, task)| &self.tasks[task])
        };
        if let Some(id) = worker(3) {
            let (group, member) = self.membership(id);
            self.groups[group].layers.preview(member);
            policy.preview(group, id);
            task(id).inspect(|task| prefetch(*task));
        }
        if let Some(task) = worker(2).and_then(task) {
            prefetch(&self.workunits[task.workunit]);
        }
        if let Some(task) = worker(1).and_then(task) {
            self.workunits[task.workunit]
                .tasks
                .iter()
                .take(4)
                .for_each(|&sibling| prefetch(&self.tasks[sibling]));
        }
    }
}
