//! The workers that have a free core and wait to be offered work, in the order that they became free.

use indexmap::IndexSet;
use smallvec::SmallVec;

use super::lanes::Lane;
use crate::model::collections::{ChunkedMap, Listings};
use crate::model::{ClassId, Spec, Worker, WorkerId};

/// A worker's place on the list. A later worker has a higher one.
pub(super) type Position = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(Rust, packed(4))]
pub(in crate::model) struct Ticket {
    position: Position,
    interest: u32,
}

impl Ticket {
    pub(super) fn position(self) -> Position {
        self.position
    }
}

/// A flag for each workload.
pub(super) type Workloads = SmallVec<[bool; 16]>;

/// Workers that wait for the same work share their lists.
#[derive(PartialEq, Eq, Hash)]
struct Interest {
    is_pushed: bool,
    can_run: Workloads,
}

/// Each worker is on two lists: that of its interest, and that of its class within the interest.
#[derive(Default)]
pub(super) struct WaitingList {
    lists: Vec<ChunkedMap<Position, WorkerId>>,
    interests: IndexSet<Interest>,
    interest_of_group: Vec<usize>,
    classes: usize,
    last_position: Position,
    /// How many of the workers ask for work, and how many wait for `plan`.
    lengths: [usize; 2],
    /// The list that scripts see.
    pub listings: Listings<()>,
}

impl WaitingList {
    /// `pushed` is for each group.
    pub fn new(spec: &Spec, pushed: impl Iterator<Item = bool>, classes: usize) -> WaitingList {
        let mut interests = IndexSet::new();
        let interest_of_group = spec.workers.iter().zip(pushed).map(|(group, is_pushed)| {
            let can_run = (0..spec.workloads.len()).map(|workload| group.can_run(workload)).collect();
            interests.insert_full(Interest { is_pushed, can_run }).0
        });
        let interest_of_group = interest_of_group.collect();
        let lists = vec![ChunkedMap::default(); interests.len() * (classes + 1)];
        WaitingList { lists, interests, interest_of_group, classes, ..WaitingList::default() }
    }

    pub fn has_pulling(&self) -> bool {
        self.len(false) > 0
    }

    pub fn len(&self, is_pushed: bool) -> usize {
        self.lengths[usize::from(is_pushed)]
    }

    pub fn is_pushed(&self, ticket: Ticket) -> bool {
        self.interests[ticket.interest as usize].is_pushed
    }

    pub fn last_position(&self) -> Position {
        self.last_position
    }

    /// A worker that `holds` a ticket already keeps its position.
    pub fn join(
        &mut self,
        id: WorkerId,
        worker: &Worker,
        holds: Option<Ticket>,
        wanted: Option<Workloads>,
    ) -> Ticket {
        let interest =
            wanted.map_or(self.interest_of_group[worker.group as usize], |it| self.interest_in(it));
        let position = match holds {
            Some(ticket) if ticket.interest as usize == interest => return ticket,
            Some(ticket) => {
                self.leave(ticket, worker);
                ticket.position
            }
            None => {
                self.last_position += 1;
                self.last_position
            }
        };
        self.lengths[usize::from(self.interests[interest].is_pushed)] += 1;
        if !self.listings.is_empty() {
            self.listings.touch_all(id.0.into());
        }
        for list in self.lists_of(interest, worker.class) {
            self.lists[list].insert(position, id);
        }
        Ticket { position, interest: interest as u32 }
    }

    pub fn leave(&mut self, Ticket { position, interest }: Ticket, worker: &Worker) {
        self.lengths[usize::from(self.interests[interest as usize].is_pushed)] -= 1;
        if !self.listings.is_empty()
            && let Some((_, id)) = self.lists[self.index(interest as usize, None)].next(Some(position - 1))
        {
            self.listings.touch_all(id.0.into());
        }
        for list in self.lists_of(interest as usize, worker.class) {
            self.lists[list].remove(position);
        }
    }

    fn interest_in(&mut self, can_run: Workloads) -> usize {
        let interest = self.interests.insert_full(Interest { is_pushed: false, can_run }).0;
        self.lists.resize_with(self.interests.len() * (self.classes + 1), ChunkedMap::default);
        interest
    }

    /// The first worker, or the first after a position, that could ask for a task of this lane.
    pub fn next_taker(&self, lane: Lane, after: Option<Position>) -> Option<(Position, WorkerId)> {
        let takers =
            self.interests.iter().enumerate().filter(|(_, it)| !it.is_pushed && it.can_run[lane.workload]);
        takers.filter_map(|(interest, _)| self.lists[self.index(interest, lane.class)].next(after)).min()
    }

    /// The numbers of the first of the workers that are pushed, or of those that are not.
    pub fn first(&self, is_pushed: bool, limit: usize) -> impl Iterator<Item = u64> + use<> {
        let interests = (0..self.interests.len()).filter(|&it| self.interests[it].is_pushed == is_pushed);
        let mut workers: SmallVec<[_; 4]> =
            interests.flat_map(|it| self.lists[self.index(it, None)].iter().take(limit)).collect();
        workers.sort();
        workers.into_iter().take(limit).map(|(_, worker)| worker.0.into())
    }

    fn lists_of(&self, interest: usize, class: ClassId) -> impl Iterator<Item = usize> + use<> {
        let [all, own] = [None, Some(class)].map(|class| self.index(interest, class));
        std::iter::once(all).chain((own != all).then_some(own))
    }

    /// With only one class, one list serves for both.
    fn index(&self, interest: usize, class: Option<ClassId>) -> usize {
        interest * (self.classes + 1)
            + class.filter(|_| self.classes > 1).map_or(0, |class| class.0 as usize + 1)
    }
}
