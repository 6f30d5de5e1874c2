//! Sorted lists of tasks or workers that are kept only while scripts ask for them often.
//!
//! The model just notes which ids it has touched, and a list catches up when it is next asked for. A list that is
//! short, or that changes much between one use and the next, is cheaper to make from scratch and is not kept.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasherDefault;
use std::ops::RangeBounds;

use ahash::AHasher;

use super::{Item, SortedList};

/// A list is never kept if making it means looking at no more than this many things.
pub(in crate::model) const SHORT_LIST: usize = 32;
/// Following a change costs about as much as looking at this many things.
const COST_OF_A_CHANGE: usize = 16;

/// The lists of one subject, each under its `Order`.
pub(in crate::model) struct Listings<Order>(BTreeMap<Order, Interest>);

/// A list that has been asked for.
struct Interest {
    /// The ids that have changed since then.
    touched: Vec<u64>,
    /// How many things must be looked at to make it from scratch.
    cost: usize,
    /// How often in a row it has been made from scratch after few changes.
    repeats: usize,
    kept: Option<Box<Listing>>,
}

#[derive(Default)]
pub(in crate::model) struct Listing {
    pub list: SortedList,
    /// The sum of the items' weights.
    pub total: ExactSum,
    /// The sum of the products of their first two keys. It wraps around, so it is right whenever it is in range.
    pub products: u128,
    filed: HashMap<u64, Item, BuildHasherDefault<AHasher>>,
    /// The ids to file again, or `None` if the list has yet to be made.
    stale: Option<Vec<u64>>,
}

/// A sum that does not depend on the order in which numbers were added and taken away.
#[derive(Clone, Copy, Default)]
pub(in crate::model) struct ExactSum(i128);

impl ExactSum {
    const ONE: f64 = (1_u64 << 52) as f64;
    /// Larger numbers count as this one, which keeps the sum in range. In seconds, it is longer than any run.
    const LARGEST: f64 = 1e14;

    pub fn plus(self, number: f64) -> ExactSum {
        ExactSum(self.0 + (number.clamp(-Self::LARGEST, Self::LARGEST) * Self::ONE) as i128)
    }

    pub fn value(self) -> f64 {
        self.0 as f64 / Self::ONE
    }
}

impl<Order> Default for Listings<Order> {
    fn default() -> Self {
        Listings(BTreeMap::new())
    }
}

impl Interest {
    /// Says whether the list is still worth following.
    fn touch(&mut self, id: u64) -> bool {
        self.touched.push(id);
        self.touched.len() <= self.cost
    }
}

impl<Order: Ord + Copy> Listings<Order> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, order: Order) -> bool {
        self.0.contains_key(&order)
    }

    /// Notes that an id may have joined or left a list, or moved in it.
    pub fn touch(&mut self, order: Order, id: u64) {
        if self.0.get_mut(&order).is_some_and(|interest| !interest.touch(id)) {
            self.forget(order);
        }
    }

    pub fn touch_each(&mut self, orders: impl RangeBounds<Order>, id: u64) {
        self.0.extract_if(orders, |_, interest| !interest.touch(id)).for_each(drop);
    }

    pub fn touch_all(&mut self, id: u64) {
        self.touch_each(.., id);
    }

    pub fn forget_each(&mut self, orders: impl RangeBounds<Order>) {
        self.0.extract_if(orders, |_, _| true).for_each(drop);
    }

    pub fn is_kept(&self, order: Order) -> bool {
        self.0.get(&order).is_some_and(|interest| interest.kept.is_some())
    }

    pub fn forget(&mut self, order: Order) {
        self.0.remove(&order);
    }

    /// Lends a list out to be refreshed and [put back](Listings::put). `None` if it is cheaper to look at the
    /// `cost` things that it would be made from.
    pub fn take(&mut self, order: Order, cost: usize) -> Option<Box<Listing>> {
        if cost <= SHORT_LIST {
            return None;
        }
        let Some(interest) = self.0.get_mut(&order) else {
            self.0.insert(order, Interest { touched: Vec::new(), cost, repeats: 0, kept: None });
            return None;
        };
        let has_changed_little = interest.touched.len() * COST_OF_A_CHANGE < cost;
        interest.repeats = if has_changed_little { interest.repeats + 1 } else { 0 };
        // Making a list to keep costs as much as following a change of every item.
        let is_worth_making = interest.repeats >= COST_OF_A_CHANGE / 2;
        let mut listing = interest.kept.take().or_else(|| is_worth_making.then(Box::default));
        if let Some(stale) = listing.as_mut().and_then(|listing| listing.stale.as_mut()) {
            std::mem::swap(stale, &mut interest.touched);
        }
        interest.touched.clear();
        interest.cost = cost;
        listing
    }

    pub fn put(&mut self, order: Order, listing: Box<Listing>) -> &mut Listing {
        self.0.get_mut(&order).expect("nothing changes while a list is lent").kept.insert(listing)
    }
}

impl Listing {
    /// Whether it has yet to be [filled](Listing::fill).
    pub fn is_new(&self) -> bool {
        self.stale.is_none()
    }

    /// Gives a new list every id that may belong in it.
    pub fn fill(&mut self, ids: impl Iterator<Item = u64>) {
        self.stale = Some(ids.collect());
    }

    /// `item_of` says where an id now belongs, if it is in the list at all.
    pub fn refresh(&mut self, mut item_of: impl FnMut(u64) -> Option<Item>) {
        let mut stale = self.stale.take().unwrap_or_default();
        stale.drain(..).for_each(|id| self.file(id, item_of(id)));
        self.stale = Some(stale);
    }

    /// Takes items off its head. One comes back only if its id is touched.
    pub fn drop_while(&mut self, is_over: impl Fn(Item) -> bool) {
        while let Some(item) = self.list.find(Item::default(), |_| true).filter(|&item| is_over(item)) {
            self.file(item.id, None);
        }
    }

    fn file(&mut self, id: u64, new: Option<Item>) {
        let old = if let Some(item) = new { self.filed.insert(id, item) } else { self.filed.remove(&id) };
        let product = |item: Item| u128::from(item.key[0]) * u128::from(item.key[1]);
        if let Some(item) = old.filter(|_| old != new) {
            self.list.remove(item);
            (self.total, self.products) =
                (self.total.plus(-item.weight()), self.products.wrapping_sub(product(item)));
        }
        if let Some(item) = new.filter(|_| old != new) {
            self.list.insert(item);
            (self.total, self.products) =
                (self.total.plus(item.weight()), self.products.wrapping_add(product(item)));
        }
    }
}
