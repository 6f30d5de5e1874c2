//! A stable sort that asks for one comparison at a time. The standard one cannot stop at an error, may panic if a
//! script's order is not total, and would have to call back into machine code.

use std::ops::Range;

#[derive(Default)]
pub struct MergeSort {
    /// Indexes of the items, sorted within each part that has been merged.
    order: Vec<usize>,
    /// The parts whose halves are still to be merged, the next last.
    parts: Vec<Range<usize>>,
    /// The merge under way: what is left of each half, and what has been taken.
    left: Range<usize>,
    right: Range<usize>,
    merged: Vec<usize>,
}

fn halves(part: &Range<usize>) -> [Range<usize>; 2] {
    let middle = part.start + part.len() / 2;
    [part.start..middle, middle..part.end]
}

impl MergeSort {
    pub fn new(length: usize) -> MergeSort {
        let (mut parts, mut unsplit) = (Vec::new(), Vec::from_iter(Some(0..length)));
        while let Some(part) = unsplit.pop() {
            if part.len() > 1 {
                unsplit.extend(halves(&part));
                parts.push(part);
            }
        }
        MergeSort { order: (0..length).collect(), parts, ..MergeSort::default() }
    }

    /// The indexes of two items, to ask whether the first precedes the second. `None` once all are in order.
    pub fn question(&mut self) -> Option<(usize, usize)> {
        if self.left.is_empty() || self.right.is_empty() {
            // The rest of the right half is already in place.
            self.merged.extend(&self.order[std::mem::take(&mut self.left)]);
            self.order[self.right.start - self.merged.len()..self.right.start].copy_from_slice(&self.merged);
            self.merged.clear();
            [self.left, self.right] = halves(&self.parts.pop()?);
        }
        Some((self.order[self.right.start], self.order[self.left.start]))
    }

    pub fn answer(&mut self, precedes: bool) {
        let taken = if precedes { self.right.next() } else { self.left.next() };
        self.merged.extend(taken.map(|place| self.order[place]));
    }

    pub fn applied<T: Clone>(self, items: &[T]) -> Vec<T> {
        self.order.into_iter().map(|index| items[index].clone()).collect()
    }
}
