//! A bookmark records how far into a lane of the queue a worker is known to be ineligible for every task,
//! usually because it has already had a task of the same workunit.
//!
//! A worker may not take two replicas of one workunit. So the replicas of the tasks that a fast worker has taken can
//! pile up at the head of the queue, and without a bookmark each of its requests would scan them all.

use std::collections::{BTreeMap, BTreeSet};

use super::lanes::{Lane, Rank};
use crate::model::WorkerId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reader {
    /// Every worker with this many cores, for the tasks that are too wide for it.
    Cores(u32),
    Worker(WorkerId),
}

/// Every task of the lane that ranks before a bookmark is ruled out for its reader.
#[derive(Default)]
pub(super) struct Bookmarks {
    by_reader: BTreeMap<(Reader, Lane), Rank>,
    by_rank: BTreeSet<(Lane, Rank, Reader)>,
    /// No bookmark is beyond this rank.
    furthest: Option<Rank>,
}

impl Bookmarks {
    pub fn get(&self, reader: Reader, lane: Lane) -> Option<Rank> {
        self.by_reader.get(&(reader, lane)).copied()
    }

    pub fn set(&mut self, reader: Reader, lane: Lane, rank: Rank) {
        if let Some(old) = self.by_reader.insert((reader, lane), rank) {
            self.by_rank.remove(&(lane, old, reader));
        }
        self.by_rank.insert((lane, rank, reader));
        self.furthest = self.furthest.max(Some(rank));
    }

    pub fn is_empty(&self) -> bool {
        self.by_rank.is_empty()
    }

    /// Moves back the bookmarks that lie beyond a task which is new, or is no longer ruled out.
    pub fn rewind(&mut self, lane: Lane, filed: Rank) {
        if self.furthest > Some(filed) {
            self.move_back(lane, filed);
        }
    }

    fn move_back(&mut self, lane: Lane, filed: Rank) {
        let beyond = self.by_rank.range((lane, filed.next(), Reader::Cores(0))..);
        let readers: Vec<_> = beyond.take_while(|mark| mark.0 == lane).map(|mark| mark.2).collect();
        readers.into_iter().for_each(|reader| self.set(reader, lane, filed));
    }
}
