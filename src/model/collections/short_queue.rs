//! A queue that needs no allocation for its first item.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::kernel::prefetch;

/// Suits the many queues that seldom hold more than one item. A copy shares its items until either changes.
#[derive(Clone, Debug)]
pub struct ShortQueue<T> {
    first: Option<T>,
    rest: Option<Rc<VecDeque<T>>>,
}

impl<T> Default for ShortQueue<T> {
    fn default() -> Self {
        ShortQueue { first: None, rest: None }
    }
}

impl<T: Copy + PartialEq> ShortQueue<T> {
    pub fn first(&self) -> Option<T> {
        self.first
    }

    pub(in crate::model) fn len(&self) -> usize {
        usize::from(self.first.is_some()) + self.rest.as_ref().map_or(0, |rest| rest.len())
    }

    pub(in crate::model) fn get(&self, index: usize) -> T {
        *self.iter().nth(index).expect("the index is below the length")
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.first.iter().chain(self.rest.as_deref().map(VecDeque::iter).unwrap_or_default())
    }

    pub(in crate::model) fn prefetch(&self) {
        self.rest.as_deref().map(prefetch);
    }

    pub(in crate::model) fn push_back(&mut self, item: T) {
        match self.first {
            Some(_) => Rc::make_mut(self.rest.get_or_insert_default()).push_back(item),
            None => self.first = Some(item),
        }
    }

    pub(in crate::model) fn push_front(&mut self, item: T) {
        if let Some(second) = self.first.replace(item) {
            Rc::make_mut(self.rest.get_or_insert_default()).push_front(second);
        }
    }

    pub(in crate::model) fn pop_front(&mut self) -> Option<T> {
        let first = self.first.take()?;
        if let Some(rest) = &mut self.rest {
            self.first = Rc::make_mut(rest).pop_front();
        }
        Some(first)
    }

    pub(in crate::model) fn remove(&mut self, item: T) {
        if self.first == Some(item) {
            self.pop_front();
        } else if let Some(rest) = &mut self.rest
            && let Some(place) = rest.iter().position(|&queued| queued == item)
        {
            Rc::make_mut(rest).remove(place);
        }
    }
}
