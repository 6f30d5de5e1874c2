//! The classes of flows on one side of a route, by when their first flows end and by their caps.

use std::collections::{BTreeMap, BTreeSet};

use super::bundle::{Class, Key};
use crate::kernel::seldom;

/// Reading through this many costs less than keeping them in trees.
const FEW: usize = 16;

#[derive(Default)]
pub(super) struct Classes {
    /// The few that are due first, the soonest last. Only empty if there are no others.
    soon: Vec<Class>,
    /// The others by their caps, and the ranks of those.
    later: BTreeMap<Key, Class>,
    ranks: BTreeSet<(Key, Key)>,
}

impl Classes {
    /// The one that is due first.
    #[inline(always)]
    pub fn first(&self) -> Option<&Class> {
        self.soon.last()
    }

    pub fn get(&self, cap: Key) -> Option<&Class> {
        self.soon.iter().find(|class| class.cap() == cap).or_else(|| self.later.get(&cap))
    }

    #[inline(always)]
    pub fn extreme_cap(&self, highest: bool) -> Option<Key> {
        let outer = if highest { Key::max } else { Key::min };
        let cap = self.soon.iter().map(Class::cap).reduce(outer)?;
        if seldom(!self.later.is_empty()) {
            let later = if highest { self.later.last_key_value() } else { self.later.first_key_value() };
            return later.map(|(&later, _)| outer(cap, later));
        }
        Some(cap)
    }

    /// Its cap must be new.
    #[inline(always)]
    pub fn put(&mut self, class: Class) {
        self.soon.push(class);
        let mut unplaced = &mut self.soon[..];
        while let [.., before, place] = unplaced
            && before.rank() < class.rank()
        {
            (*place, *before) = (*before, class);
            unplaced.split_off_last_mut();
        }
        if seldom(self.soon.len() > FEW || !self.later.is_empty()) {
            self.put_off_last();
        }
    }

    #[inline(always)]
    pub fn take(&mut self, cap: Key) -> Option<Class> {
        if self.first()?.cap() != cap {
            match self.soon.iter().position(|class| class.cap() == cap) {
                Some(place) => self.soon[place..].rotate_left(1),
                None if seldom(!self.later.is_empty()) => self.recall(cap)?,
                None => return None,
            }
        }
        let class = self.soon.pop();
        if seldom(!self.later.is_empty()) {
            self.refill();
        }
        class
    }

    /// Moves the last that is due of `soon` to the others, if it belongs there.
    #[inline(never)]
    fn put_off_last(&mut self) {
        if self.soon.len() > FEW || self.ranks.first().is_some_and(|&rank| rank < self.soon[0].rank()) {
            let class = self.soon.remove(0);
            self.ranks.insert(class.rank());
            self.later.insert(class.cap(), class);
        }
    }

    #[inline(never)]
    fn refill(&mut self) {
        if let Some(&(_, cap)) = self.ranks.first().filter(|_| self.soon.is_empty()) {
            self.recall(cap);
        }
    }

    /// Moves one of the others, if it is there, to the end of `soon`.
    #[inline(never)]
    fn recall(&mut self, cap: Key) -> Option<()> {
        let class = self.later.remove(&cap)?;
        self.ranks.remove(&class.rank());
        self.soon.push(class);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::kernel::Seed;

    #[test]
    fn few_or_many_are_found_as_in_a_plain_list() {
        let mut random = Seed::new(1).stream();
        let (mut classes, mut list, mut most_later) = (Classes::default(), Vec::new(), 0);
        for step in 0..10_000 {
            let is_draining = step / 250 % 2 == 1 && random.random_range(0..4) > 0;
            let first = classes.first().filter(|_| is_draining);
            let cap = first.map_or(random.random_range(1..200), Class::cap);
            let listed = list.extract_if(.., |&mut (_, other)| other == cap).next();
            assert_eq!(classes.get(cap).map(Class::rank), listed);
            assert_eq!(classes.take(cap).map(|class| class.rank()), listed);
            if !is_draining {
                let class = Class::new(0, 0.0, cap, random.random_range(1..50).into(), step);
                list.push(class.rank());
                classes.put(class);
            }
            let caps = || list.iter().map(|&(_, cap)| cap);
            assert_eq!(classes.first().map(Class::rank), list.iter().copied().min());
            assert_eq!(
                [false, true].map(|highest| classes.extreme_cap(highest)),
                [caps().min(), caps().max()]
            );
            most_later = most_later.max(classes.later.len());
        }
        assert!(most_later > FEW);
    }
}
