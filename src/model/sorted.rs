//! A sorted map that costs no more than a queue while keys come in order and leave near an end.

use std::collections::{BTreeMap, VecDeque};
use std::hint::cold_path;
use std::ops::Bound;

/// Shifting this many entries costs about as much as a search of a tree.
const NEAR: usize = 48;
/// Reading this many in a row costs less than a binary search.
const WALKED: usize = 16;

#[derive(Clone)]
pub(super) struct Sorted<K, V> {
    queue: VecDeque<(K, V)>,
    /// Those that belong far inside the queue, or that were before one that left from there.
    strays: BTreeMap<K, V>,
}

impl<K, V> Default for Sorted<K, V> {
    fn default() -> Self {
        Sorted { queue: VecDeque::new(), strays: BTreeMap::new() }
    }
}

impl<K: Ord + Copy, V: Copy> Sorted<K, V> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.queue.len() + self.strays.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn clear(&mut self) {
        self.queue.clear();
        self.strays.clear();
    }

    /// The key must be new.
    #[inline(always)]
    pub fn insert(&mut self, key: K, value: V) {
        match self.queue.back() {
            Some(last) if last.0 > key => return self.insert_inside(key, value),
            Some(_) => {}
            // This rewinds the ring, so that a queue that is often empty stays in the cache.
            None => self.queue.clear(),
        }
        self.queue.push_back((key, value));
    }

    #[inline(never)]
    fn insert_inside(&mut self, key: K, value: V) {
        let place = self.place_after(key);
        if self.is_near_an_end(place) {
            self.queue.insert(place, (key, value));
        } else {
            self.strays.insert(key, value);
        }
    }

    /// Says whether the key was there.
    #[inline(always)]
    pub fn remove(&mut self, key: K) -> bool {
        self.queue.pop_front_if(|first| first.0 == key).is_some() || self.remove_inside(key)
    }

    #[inline(never)]
    fn remove_inside(&mut self, key: K) -> bool {
        if self.strays.remove(&key).is_some() {
            return true;
        }
        let place = self.place_after(key).checked_sub(1);
        let Some(place) = place.filter(|&place| self.queue[place].0 == key) else { return false };
        if self.is_near_an_end(place) {
            self.queue.remove(place);
        } else {
            // No entry strays twice, so this costs each one insertion at most.
            self.strays.extend(self.queue.drain(..place));
            self.queue.pop_front();
        }
        true
    }

    /// Walks start at the front, and seldom get far.
    fn place_after(&self, key: K) -> usize {
        let near = self.queue.iter().take(WALKED).position(|entry| entry.0 > key);
        near.unwrap_or_else(|| self.queue.partition_point(|entry| entry.0 <= key))
    }

    fn is_near_an_end(&self, place: usize) -> bool {
        place.min(self.queue.len() - place) <= NEAR
    }

    /// The first entry, or the first after a key.
    #[inline(always)]
    pub fn next(&self, after: Option<K>) -> Option<(K, V)> {
        match self.queue.front() {
            Some(&first) if self.strays.is_empty() && after.is_none_or(|key| key < first.0) => Some(first),
            _ if self.is_empty() => None,
            _ => {
                cold_path();
                self.search(after)
            }
        }
    }

    #[inline(never)]
    fn search(&self, after: Option<K>) -> Option<(K, V)> {
        let Some(key) = after else {
            let stray = self.strays.first_key_value().map(|(key, value)| (*key, *value));
            return self.queue.front().copied().into_iter().chain(stray).min_by_key(|entry| entry.0);
        };
        if self.strays.is_empty() {
            return self.queue.get(self.place_after(key)).copied();
        }
        self.after(Some(key)).next()
    }

    /// All entries in order, or those after a key.
    pub fn after(&self, after: Option<K>) -> impl Iterator<Item = (K, V)> {
        let first = after.map_or(0, |key| self.place_after(key));
        let mut queue = self.queue.range(first..).copied().peekable();
        let strays = self.strays.range((after.map_or(Bound::Unbounded, Bound::Excluded), Bound::Unbounded));
        let mut strays = strays.map(|(key, value)| (*key, *value)).peekable();
        std::iter::from_fn(move || {
            strays.next_if(|stray| queue.peek().is_none_or(|next| stray.0 < next.0)).or_else(|| queue.next())
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::kernel::Seed;

    #[test]
    fn it_holds_what_a_plain_tree_holds() {
        let mut random = Seed::new(1).stream();
        let (mut sorted, mut tree, mut most_strays) = (Sorted::default(), BTreeMap::new(), 0);
        for step in 1..20_000_u32 {
            let anywhere = random.random_range(step.saturating_sub(900)..step);
            let (added, removed) = match random.random_range(0..10) {
                0..5 => (Some(step), None),
                5 => (Some(anywhere), None),
                6 => (None, Some(anywhere)),
                _ => (None, tree.keys().next().copied()),
            };
            if let Some(key) = added.filter(|&key| tree.insert(key, !key).is_none()) {
                sorted.insert(key, !key);
            }
            if let Some(key) = removed {
                assert_eq!(sorted.remove(key), tree.remove(&key).is_some());
            }
            let pair = |(key, value): (&u32, &u32)| (*key, *value);
            assert_eq!(sorted.next(None), tree.first_key_value().map(pair));
            assert_eq!(sorted.next(Some(anywhere)), tree.range(anywhere + 1..).next().map(pair));
            most_strays = most_strays.max(sorted.strays.len());
        }
        assert!(most_strays > NEAR);
        assert_eq!(Vec::from_iter(sorted.after(None)), Vec::from_iter(tree));
    }
}
