//! A sorted map that is as fast as a FIFO queue when keys are inserted in increasing order and removed from the front.

use std::collections::VecDeque;

/// The most entries in a chunk. It is small so that inserting or removing in the middle of a chunk is cheap.
const LONGEST_CHUNK: usize = 128;
/// How many entries are scanned linearly before a binary search is used. For this many, the scan is faster.
const WALKED: usize = 8;

type Chunk<K, V> = VecDeque<(K, V)>;

/// The entries are stored in sorted chunks, `head` first. No chunk is empty, except `head` when the whole map is.
#[derive(Clone, Debug)]
pub(in crate::model) struct ChunkedMap<K, V> {
    head: Chunk<K, V>,
    rest: VecDeque<Chunk<K, V>>,
}

impl<K, V> Default for ChunkedMap<K, V> {
    fn default() -> Self {
        ChunkedMap { head: Chunk::new(), rest: VecDeque::new() }
    }
}

/// How many of a chunk's keys are at most `key`. Most searches end near the front, so that is read first.
fn place_after<K: Ord, V>(chunk: &Chunk<K, V>, key: &K) -> usize {
    let near = chunk.iter().take(WALKED).position(|entry| entry.0 > *key);
    near.unwrap_or_else(|| chunk.partition_point(|entry| entry.0 <= *key))
}

impl<K: Ord + Copy, V: Copy> ChunkedMap<K, V> {
    pub fn is_empty(&self) -> bool {
        self.head.is_empty()
    }

    pub fn len(&self) -> usize {
        self.head.len() + self.rest.iter().map(Chunk::len).sum::<usize>()
    }

    pub fn clear(&mut self) {
        self.head.clear();
        self.rest.clear();
    }

    /// The key must be new.
    #[inline(always)]
    pub fn insert(&mut self, key: K, value: V) {
        let last = self.rest.back_mut().unwrap_or(&mut self.head);
        if last.len() == LONGEST_CHUNK || last.back().is_some_and(|last| last.0 > key) {
            self.insert_anywhere(key, value);
        } else {
            last.push_back((key, value));
        }
    }

    #[inline(never)]
    fn insert_anywhere(&mut self, key: K, value: V) {
        let index = self.chunk_of(key);
        let chunk = self.chunk_mut(index);
        let place = place_after(chunk, &key);
        if chunk.len() < LONGEST_CHUNK {
            return chunk.insert(place, (key, value));
        }
        // The full chunk is split at the new key, but not before its middle. So when keys are inserted in
        // increasing order, the earlier chunks stay full rather than half full.
        let mut later = Chunk::with_capacity(LONGEST_CHUNK);
        later.extend(chunk.drain(place.max(LONGEST_CHUNK / 2)..));
        match place.checked_sub(chunk.len()) {
            Some(place) => later.insert(place, (key, value)),
            None => chunk.insert(place, (key, value)),
        }
        self.rest.insert(index, later);
    }

    /// Says whether the key was there.
    #[inline(always)]
    pub fn remove(&mut self, key: K) -> bool {
        if !self.rest.is_empty() || self.head.front().is_none_or(|first| first.0 != key) {
            return self.remove_anywhere(key);
        }
        self.head.pop_front().is_some()
    }

    #[inline(never)]
    fn remove_anywhere(&mut self, key: K) -> bool {
        let index = self.chunk_of(key);
        let chunk = self.chunk_mut(index);
        let place = place_after(chunk, &key).checked_sub(1);
        let Some(place) = place.filter(|&place| chunk[place].0 == key) else { return false };
        chunk.remove(place);
        if chunk.is_empty() {
            match index.checked_sub(1) {
                Some(index) => drop(self.rest.remove(index)),
                None => self.rest.pop_front().into_iter().for_each(|next| self.head = next),
            }
        }
        true
    }

    /// The first entry, or the first after a key.
    pub fn next(&self, after: Option<K>) -> Option<(K, V)> {
        let first = *self.head.front()?;
        if after.is_some_and(|key| key >= first.0) { self.search(after?) } else { Some(first) }
    }

    fn search(&self, key: K) -> Option<(K, V)> {
        let index = self.chunk_of(key);
        let chunk = self.chunk(index);
        chunk.get(place_after(chunk, &key)).or_else(|| self.rest.get(index)?.front()).copied()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, V)> {
        self.head.iter().chain(self.rest.iter().flatten()).copied()
    }

    /// The last chunk that starts at or before a key, or else the head, whose index is 0.
    fn chunk_of(&self, key: K) -> usize {
        let starts_by = |chunk: &Chunk<K, V>| chunk[0].0 <= key;
        if self.rest.front().is_some_and(starts_by) { self.rest.partition_point(starts_by) } else { 0 }
    }

    fn chunk(&self, index: usize) -> &Chunk<K, V> {
        index.checked_sub(1).map_or(&self.head, |index| &self.rest[index])
    }

    fn chunk_mut(&mut self, index: usize) -> &mut Chunk<K, V> {
        index.checked_sub(1).map_or(&mut self.head, |index| &mut self.rest[index])
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::RngExt;

    use super::*;
    use crate::kernel::Seed;

    #[test]
    fn it_holds_what_a_plain_tree_holds() {
        let mut random = Seed::new(1).stream();
        let (mut sorted, mut tree, mut most_chunks) = (ChunkedMap::default(), BTreeMap::new(), 0);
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
            most_chunks = most_chunks.max(sorted.rest.len());
        }
        assert!(most_chunks > 10);
        assert_eq!(Vec::from_iter(sorted.iter()), Vec::from_iter(tree));
    }
}
