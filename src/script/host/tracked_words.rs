//! Tracked state whose values fit in a `u64`. Each owner has one row, so that a script's fields share a cache line.

use std::mem::offset_of;

use super::tracked::OwnerKey;
use crate::kernel::prefetch_ends;

/// A table that grows on writing, so owners after the last one written take no memory.
#[derive(Clone)]
pub struct Rows {
    /// The initial contents of a row. The first word is reserved for the owner's handle.
    initial: Vec<u64>,
    /// Each row starts with the handle of its owner. Workunits reuse slots, and a row under an older handle
    /// counts as unset.
    words: Vec<u64>,
}

impl Default for Rows {
    fn default() -> Rows {
        Rows { initial: vec![NO_HANDLE], words: Vec::new() }
    }
}

const NO_HANDLE: u64 = u64::MAX;

impl Rows {
    /// Where the `Vec` of all rows is.
    pub const WORDS: usize = offset_of!(Rows, words);

    pub fn width(&self) -> usize {
        self.initial.len()
    }

    /// Adds a field and returns its offset in a row. It must be called before any row is written.
    pub fn add_field(&mut self) -> usize {
        assert!(self.words.is_empty(), "state is declared before it is packed");
        self.initial.push(0);
        self.initial.len() - 1
    }

    pub fn initial(&self, place: usize) -> u64 {
        self.initial[place]
    }

    pub fn set_initial(&mut self, place: usize, word: u64) {
        self.initial[place] = word;
        self.words.chunks_mut(self.initial.len()).for_each(|row| row[place] = word);
    }

    #[inline(always)]
    pub fn get(&self, place: usize, cell: OwnerKey) -> u64 {
        let start = cell.index * self.initial.len();
        if self.words.get(start) == Some(&cell.handle) {
            self.words[start + place]
        } else {
            self.initial[place]
        }
    }

    #[inline(always)]
    pub fn set(&mut self, place: usize, cell: OwnerKey, word: u64) {
        let start = cell.index * self.initial.len();
        if self.words.get(start) != Some(&cell.handle) {
            self.claim(start, cell.handle);
        }
        self.words[start + place] = word;
    }

    #[inline(never)]
    fn claim(&mut self, start: usize, handle: u64) {
        while self.words.len() <= start {
            self.words.extend(&self.initial);
        }
        self.words[start..][..self.initial.len()].copy_from_slice(&self.initial);
        self.words[start] = handle;
    }

    /// The cells that have been written.
    pub fn cells(&self) -> impl Iterator<Item = OwnerKey> {
        let handles = self.words.iter().step_by(self.initial.len());
        handles
            .enumerate()
            .map(|(index, &handle)| OwnerKey { index, handle })
            .filter(|it| it.handle != NO_HANDLE)
    }

    pub fn prefetch(&self, index: usize) {
        let (start, width) = (index * self.initial.len(), self.initial.len());
        // Eight words fill a line of the processor's cache.
        self.words.get(start..start + width).unwrap_or_default().chunks(8).for_each(prefetch_ends);
    }
}
