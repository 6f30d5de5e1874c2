use std::collections::VecDeque;
use std::hint::cold_path;

use crate::kernel::{prefetch, seldom};

/// A queue that seldom holds more than one item, so that the first needs no allocation.
#[derive(Debug)]
pub struct ShortQueue<T> {
    first: Option<T>,
    #[expect(clippy::box_collection, reason = "it keeps a worker small")]
    rest: Option<Box<VecDeque<T>>>,
}

impl<T> Default for ShortQueue<T> {
    fn default() -> Self {
        ShortQueue { first: None, rest: None }
    }
}

impl<T: Copy + PartialEq> ShortQueue<T> {
    #[inline(always)]
    pub fn first(&self) -> Option<T> {
        self.first
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.first.iter().chain(self.rest.iter().flat_map(|rest| rest.iter()))
    }

    #[inline(always)]
    pub(super) fn preview(&self) {
        self.rest.as_deref().map(prefetch);
    }

    #[inline(always)]
    pub(super) fn push_back(&mut self, item: T) {
        if seldom(self.first.is_some()) { self.push_behind(item) } else { self.first = Some(item) }
    }

    #[inline(never)]
    fn push_behind(&mut self, item: T) {
        self.rest.get_or_insert_default().push_back(item);
    }

    pub(super) fn push_front(&mut self, item: T) {
        if let Some(second) = self.first.replace(item) {
            self.rest.get_or_insert_default().push_front(second);
        }
    }

    #[inline(always)]
    pub(super) fn pop_front(&mut self) -> Option<T> {
        let first = self.first.take()?;
        if let Some(rest) = &mut self.rest {
            cold_path();
            self.first = rest.pop_front();
        }
        Some(first)
    }

    #[inline(always)]
    pub(super) fn remove(&mut self, item: T) {
        if self.first == Some(item) {
            self.pop_front();
        } else if let Some(rest) = &mut self.rest
            && let Some(place) = rest.iter().position(|&queued| queued == item)
        {
            rest.remove(place);
        }
    }
}
