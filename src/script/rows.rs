//! Tracked state that is a word, kept as a row for each owner so that a script's fields share a cache line.

use super::state::Cell;
use crate::kernel::prefetch_ends;

/// Grows as cells are written, so that it costs nothing for owners past the last written.
pub struct Rows {
    /// What a row starts as. Its first word stands for the handle.
    initial: Vec<u64>,
    /// Each row starts with the handle that wrote it, since a workunit's slot passes to another.
    words: Vec<u64>,
}

impl Default for Rows {
    fn default() -> Rows {
        Rows { initial: vec![NO_HANDLE], words: Vec::new() }
    }
}

const NO_HANDLE: u64 = u64::MAX;

impl Rows {
    /// Returns the new field's place. Only before any row is written.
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
    pub fn get(&self, place: usize, cell: Cell) -> u64 {
        let start = cell.index * self.initial.len();
        if self.words.get(start) == Some(&cell.handle) {
            self.words[start + place]
        } else {
            self.initial[place]
        }
    }

    #[inline(always)]
    pub fn set(&mut self, place: usize, cell: Cell, word: u64) {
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
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        let handles = self.words.iter().step_by(self.initial.len());
        handles.enumerate().map(|(index, &handle)| Cell { index, handle }).filter(|it| it.handle != NO_HANDLE)
    }

    #[inline(always)]
    pub fn preview(&self, index: usize) {
        let (start, width) = (index * self.initial.len(), self.initial.len());
        prefetch_ends(self.words.get(start..start + width).unwrap_or_default());
    }
}
