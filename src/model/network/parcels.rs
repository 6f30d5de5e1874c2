//! What each worker has yet to download, and to upload.

use std::collections::VecDeque;

use super::transfers::TransferId;
use super::{FileId, SiteId};
use crate::kernel::{Time, prefetch};
use crate::model::{TaskId, WorkerId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    Down,
    Up,
}

#[derive(Clone, Copy)]
pub(super) struct Parcel {
    pub task: TaskId,
    pub bytes: f64,
    pub file: Option<FileId>,
    /// The other end. For a file, by default the nearest site that has it.
    pub peer: Option<SiteId>,
}

/// How far the first parcel of a queue has got.
#[derive(Clone, Copy, Default)]
pub(super) enum Head {
    #[default]
    Unstarted,
    /// Since this time.
    Moving(TransferId, Time),
    /// With the bytes that are left.
    Paused(f64, Time),
    /// Its site is fetching the file.
    Waiting,
    Arrived,
}

#[derive(Default)]
pub(super) struct Queue {
    pub parcels: VecDeque<Parcel>,
    pub head: Head,
}

/// Most workers move nothing most of the time. Lending them queues keeps those in use in the cache.
pub(super) struct Queues {
    /// For each worker and way, an index into `pool`, whose first queue is always empty.
    lent: Vec<[u32; 2]>,
    pool: Vec<Queue>,
    vacant: Vec<u32>,
}

impl Queues {
    pub fn new(workers: usize) -> Queues {
        Queues { lent: vec![[0; 2]; workers], pool: vec![Queue::default()], vacant: Vec::new() }
    }

    #[inline]
    pub fn is_empty(&self, worker: WorkerId, way: Way) -> bool {
        self.lent[worker.0 as usize][way as usize] == 0
    }

    #[inline(always)]
    pub fn preview(&self, worker: WorkerId) {
        prefetch(&self.lent[worker.0 as usize]);
    }

    pub fn of(&self, worker: WorkerId, way: Way) -> &Queue {
        &self.pool[self.lent[worker.0 as usize][way as usize] as usize]
    }

    /// Not for adding to.
    pub fn of_mut(&mut self, worker: WorkerId, way: Way) -> &mut Queue {
        &mut self.pool[self.lent[worker.0 as usize][way as usize] as usize]
    }

    /// A task's parcels stay together. Those of the newest task are known to be the last.
    #[inline(always)]
    pub fn add(&mut self, worker: WorkerId, way: Way, parcel: Parcel, is_newest: bool) {
        if self.is_empty(worker, way) {
            self.lent[worker.0 as usize][way as usize] = self.vacant.pop().unwrap_or_else(|| {
                self.pool.push(Queue::default());
                self.pool.len() as u32 - 1
            });
        }
        let parcels = &mut self.of_mut(worker, way).parcels;
        match (!is_newest).then(|| parcels.iter().rposition(|other| other.task == parcel.task)).flatten() {
            Some(last) => parcels.insert(last + 1, parcel),
            None => parcels.push_back(parcel),
        }
    }

    #[inline(always)]
    pub fn return_if_empty(&mut self, worker: WorkerId, way: Way) {
        if !self.is_empty(worker, way) && self.of(worker, way).parcels.is_empty() {
            // This rewinds the ring, so that its next parcel goes where the cache still has the last.
            self.of_mut(worker, way).parcels.clear();
            self.vacant.push(std::mem::take(&mut self.lent[worker.0 as usize][way as usize]));
        }
    }
}
