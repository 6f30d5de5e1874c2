//! Workers with a free core, in the order that they became free.

use indexmap::IndexSet;

use super::sorted::Sorted;
use super::unsent::Lane;
use super::{ClassId, Spec, Worker, WorkerId};

/// All that decides which work a group's workers wait for.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    pushed: bool,
    /// For each workload.
    runs: Vec<bool>,
}

/// A line for each kind of group, and one for each class within it.
#[derive(Default)]
pub(super) struct Lines {
    lines: Vec<Sorted<u64, WorkerId>>,
    kinds: IndexSet<Kind>,
    kind_of_group: Vec<usize>,
    classes: usize,
    next_ticket: u64,
    /// How many of the workers ask for work, rather than wait for `plan`.
    pulling: usize,
}

impl Lines {
    /// `pushed` is for each group.
    pub fn new(spec: &Spec, pushed: impl Iterator<Item = bool>, classes: usize) -> Lines {
        let mut kinds = IndexSet::new();
        let kind_of_group = spec.workers.iter().zip(pushed).map(|(group, pushed)| {
            let runs = (0..spec.workloads.len()).map(|workload| group.speedup(workload) > 0.0).collect();
            kinds.insert_full(Kind { pushed, runs }).0
        });
        let kind_of_group = kind_of_group.collect();
        let lines = vec![Sorted::default(); kinds.len() * (classes + 1)];
        Lines { lines, kinds, kind_of_group, classes, next_ticket: 0, pulling: 0 }
    }

    pub fn has_pulling(&self) -> bool {
        self.pulling > 0
    }

    /// Returns the worker's ticket. Tickets only grow.
    pub fn join(&mut self, id: WorkerId, worker: &Worker) -> u64 {
        let kind = self.kind_of_group[worker.group as usize];
        self.next_ticket += 1;
        self.pulling += usize::from(!self.kinds[kind].pushed);
        for line in self.lines_of(kind, worker.class) {
            self.lines[line].insert(self.next_ticket, id);
        }
        self.next_ticket
    }

    pub fn leave(&mut self, ticket: u64, worker: &Worker) {
        let kind = self.kind_of_group[worker.group as usize];
        self.pulling -= usize::from(!self.kinds[kind].pushed);
        for line in self.lines_of(kind, worker.class) {
            self.lines[line].remove(ticket);
        }
    }

    /// The first worker, or the first after a ticket, that could ask for a task of this lane, with its own ticket.
    pub fn next_taker(&self, lane: Lane, after: Option<u64>) -> Option<(u64, WorkerId)> {
        let takers =
            self.kinds.iter().enumerate().filter(|(_, kind)| !kind.pushed && kind.runs[lane.workload]);
        takers.filter_map(|(kind, _)| self.lines[self.index(kind, lane.class)].next(after)).min()
    }

    /// The first of those that are pushed, or of those that are not.
    pub fn first(&self, pushed: bool, limit: usize) -> Vec<WorkerId> {
        let kinds = (0..self.kinds.len()).filter(|&kind| self.kinds[kind].pushed == pushed);
        let mut line: Vec<_> =
            kinds.flat_map(|kind| self.lines[self.index(kind, None)].iter().take(limit)).collect();
        line.sort();
        line.into_iter().take(limit).map(|(_, worker)| worker).collect()
    }

    fn lines_of(&self, kind: usize, class: ClassId) -> impl Iterator<Item = usize> + use<> {
        let [all, own] = [None, Some(class)].map(|class| self.index(kind, class));
        std::iter::once(all).chain((own != all).then_some(own))
    }

    /// With only one class, its line is the kind's.
    fn index(&self, kind: usize, class: Option<ClassId>) -> usize {
        kind * (self.classes + 1) + class.filter(|_| self.classes > 1).map_or(0, |class| class.0 as usize + 1)
    }
}
