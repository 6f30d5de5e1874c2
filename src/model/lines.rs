//! Workers with a free core, in the order that they became free.

use super::sorted::Sorted;
use super::{ClassId, Worker, WorkerId};

/// A line for each group, and one for each class within it.
#[derive(Default)]
pub(super) struct Lines {
    lines: Vec<Sorted<u64, WorkerId>>,
    classes: usize,
    next_ticket: u64,
    /// How many of the workers ask for work, rather than wait for `plan`.
    pulling: usize,
}

impl Lines {
    pub fn new(groups: usize, classes: usize) -> Lines {
        Lines { lines: vec![Sorted::default(); groups * (classes + 1)], classes, ..Lines::default() }
    }

    pub fn has_pulling(&self) -> bool {
        self.pulling > 0
    }

    /// Returns the worker's ticket. Tickets only grow.
    pub fn join(&mut self, id: WorkerId, worker: &Worker, pushed: bool) -> u64 {
        self.next_ticket += 1;
        self.pulling += usize::from(!pushed);
        for line in self.lines_of(worker) {
            self.lines[line].insert(self.next_ticket, id);
        }
        self.next_ticket
    }

    pub fn leave(&mut self, ticket: u64, worker: &Worker, pushed: bool) {
        self.pulling -= usize::from(!pushed);
        for line in self.lines_of(worker) {
            self.lines[line].remove(ticket);
        }
    }

    /// A group's line, or that of one class in it, by ticket.
    pub fn line(&self, group: usize, class: Option<ClassId>) -> &Sorted<u64, WorkerId> {
        &self.lines[self.index(group, class)]
    }

    fn lines_of(&self, worker: &Worker) -> impl Iterator<Item = usize> + use<> {
        let [all, own] = [None, Some(worker.class)].map(|class| self.index(worker.group as usize, class));
        std::iter::once(all).chain((own != all).then_some(own))
    }

    /// With only one class, its line is the group's.
    fn index(&self, group: usize, class: Option<ClassId>) -> usize {
        group * (self.classes + 1)
            + class.filter(|_| self.classes > 1).map_or(0, |class| class.0 as usize + 1)
    }
}
