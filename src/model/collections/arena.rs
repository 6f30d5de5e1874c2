//! Storage whose slots are reused, so that memory use depends on the number of live items and not on how many
//! have ever been created.

use std::marker::PhantomData;
use std::mem::offset_of;
use std::ops::{Index, IndexMut};

use slab::Slab;

use super::ListLayout;

/// Identifies an item by its slot and its serial number. The serial number distinguishes it from later items
/// that reuse the slot. Sorting ids by [`Id::bits`] puts the oldest first.
#[repr(transparent)]
pub struct Id<T>(u64, PhantomData<fn() -> T>);

impl<T> Id<T> {
    /// No item ever has this id.
    pub(in crate::model) const NONE: Self = Id((u32::MAX as u64) << 32, PhantomData);

    pub fn from_bits(bits: u64) -> Self {
        Id(bits, PhantomData)
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn number(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn slot(self) -> usize {
        self.0 as u32 as usize
    }
}

// These are written by hand, because deriving them would require `T` to implement the same traits.
impl<T> Copy for Id<T> {}
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
impl<T> std::fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "#{}", self.number())
    }
}

/// The bits that a slot's index may use. The limit lets an event pack its kind and a task's id into one `u64`.
pub(in crate::model) const SLOT_BITS: u32 = 29;

/// The number in a slot that holds no item.
const VACANT: u32 = u32::MAX;

/// Items with their numbers. An id of a removed item finds nothing, even once its slot is reused.
pub struct Arena<T> {
    /// Hands out the slots. The items are kept apart from it, so that one can be prefetched without being read.
    taken: Slab<()>,
    slots: Vec<(u32, T)>,
    created: u32,
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Arena { taken: Slab::new(), slots: Vec::new(), created: 0 }
    }
}

impl<T> Arena<T> {
    pub const LAYOUT: ListLayout = ListLayout {
        number: Some(offset_of!((u32, T), 0)),
        ..ListLayout::of::<(u32, T)>(offset_of!(Self, slots)).holding(offset_of!((u32, T), 1))
    };

    /// `None` once the numbers or the slots have run out.
    #[inline(always)]
    pub(in crate::model) fn insert(&mut self, item: T) -> Option<Id<T>> {
        let number = self.created;
        self.created = number.checked_add(1).filter(|_| self.len() < 1 << SLOT_BITS)?;
        Some(self.insert_as(number, item))
    }

    /// Sets aside so many numbers for [`Arena::insert_as`], and gives the first.
    pub(in crate::model) fn reserve_numbers(&mut self, count: u32) -> Option<u32> {
        let next =
            self.created.checked_add(count).filter(|_| self.len() + (count as usize) < 1 << SLOT_BITS)?;
        Some(std::mem::replace(&mut self.created, next))
    }

    pub(in crate::model) fn insert_as(&mut self, number: u32, item: T) -> Id<T> {
        let slot = self.taken.insert(());
        match self.slots.get_mut(slot) {
            Some(reused) => *reused = (number, item),
            None => self.slots.push((number, item)),
        }
        Self::id(number, slot)
    }

    pub(in crate::model) fn remove(&mut self, id: Id<T>) {
        self.taken.remove(id.slot());
        self.slots[id.slot()].0 = VACANT;
    }

    /// `None` if the item is gone.
    pub fn get(&self, id: Id<T>) -> Option<&T> {
        self.slots.get(id.slot()).filter(|(number, _)| *number == id.number()).map(|(_, item)| item)
    }

    pub(in crate::model) fn prefetch(&self, id: Id<T>) {
        crate::kernel::prefetch(&self.slots[id.slot()]);
    }

    pub(in crate::model) fn len(&self) -> usize {
        self.taken.len()
    }

    /// The further memory that it would allocate to hold `more` items.
    pub(in crate::model) fn bytes_to_grow(&self, more: usize) -> usize {
        let slots = (self.len() + more).next_power_of_two();
        slots.saturating_sub(self.slots.capacity()) * (size_of::<(u32, T)>() + size_of::<Option<usize>>())
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (Id<T>, &T)> {
        self.taken.iter().map(|(slot, ())| (Self::id(self.slots[slot].0, slot), &self.slots[slot].1))
    }

    fn id(number: u32, slot: usize) -> Id<T> {
        Id::from_bits(u64::from(number) << 32 | slot as u64)
    }
}

impl<T> Index<Id<T>> for Arena<T> {
    type Output = T;

    fn index(&self, id: Id<T>) -> &T {
        debug_assert!(self.get(id).is_some(), "{id:?} is gone");
        &self.slots[id.slot()].1
    }
}

impl<T> IndexMut<Id<T>> for Arena<T> {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        debug_assert!(self.get(id).is_some(), "{id:?} is gone");
        &mut self.slots[id.slot()].1
    }
}
