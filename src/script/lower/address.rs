//! How lowered code reaches a variable, tracked state or an element inside one, and the limit on the size of
//! such a value.

use std::mem::ManuallyDrop;

use rhai::{EvalAltResult, ImmutableString};

use super::builtins::arithmetic::offset;
use super::typed::Slot;
use crate::script::code::slots::Slots;
use crate::script::code::{Code, Cx, Location, Stop};
use crate::script::host::Host;
use crate::script::host::tracked::{Field, OwnerKey, State};
use crate::script::limits::MAX_LIST_LENGTH;
use crate::script::values::fault::{Fault, thrown};
use crate::script::values::{Key, Type, Value};

/// The file and the error of an access that failed.
type Miss = (usize, Box<EvalAltResult>);

/// The path to a value. The handle, indexes and keys along it have already been evaluated into their slots.
#[derive(Clone)]
pub struct Address {
    pub root: Root,
    pub selectors: Vec<(Selector, Location)>,
}

#[derive(Clone, Copy)]
pub enum Root {
    Slot(Slot),
    Tracked(TrackedAddress),
}

#[derive(Clone)]
pub enum Selector {
    /// By the integer in a word slot.
    Index(usize),
    /// By the key at this index of [`Cx::keys`]. A key that is known before the run is also given here.
    Key(usize, Option<ImmutableString>),
    /// In a dictionary, by the key at this index of [`Cx::dictionary_keys`]. Its type is kept for inference.
    Entry(usize, Type),
}

#[derive(Clone, Copy)]
pub struct TrackedAddress {
    pub number: usize,
    /// Its field in the table of words, if it is a word.
    pub field: Option<Field>,
    pub owner: Type,
    pub handle: usize,
    pub location: Location,
}

impl TrackedAddress {
    pub fn read(self, field: Field) -> Code {
        self.reach(|_| Ok(0), move |state, cell, _| state.word(field, cell))
    }

    pub fn write(self, field: Field, value: Code) -> Code {
        self.reach(
            move |cx| value.run(cx),
            move |state, cell, word| {
                state.set_word(field, cell, word);
                0
            },
        )
    }

    /// Builds code that accesses the cell. Each kind of owner gets its own closure, which saves a test at run
    /// time.
    fn reach(
        self,
        first: impl Fn(&mut Cx) -> Result<u64, Stop> + 'static,
        then: impl Fn(&mut State, OwnerKey, u64) -> u64 + 'static,
    ) -> Code {
        macro_rules! owned_by {
            ($owner:expr) => {
                Code::new(move |cx| {
                    let word = first(cx)?;
                    match OwnerKey::of(&cx.host, $owner, cx.slots[self.handle]) {
                        Ok(cell) => Ok(then(&mut cx.host.state, cell, word)),
                        Err(fault) => Err(cx.fault(self.location, fault)),
                    }
                })
            };
        }
        match self.owner {
            Type::Workunit => owned_by!(Type::Workunit),
            Type::Batch => owned_by!(Type::Batch),
            // The handles of the run and of a record are plain indexes, like a worker's.
            _ => owned_by!(Type::Worker),
        }
    }

    fn cell(&self, host: &Host, slots: &Slots) -> Result<OwnerKey, Miss> {
        OwnerKey::of(host, self.owner, slots[self.handle]).map_err(|fault| refused(fault, &self.location))
    }
}

fn locate(length: usize, index: u64, location: &Location) -> Result<usize, Miss> {
    let index = index.cast_signed();
    offset(length, index).ok_or_else(|| out_of_bounds(length, index, location))
}

fn out_of_bounds(length: usize, index: i64, location: &Location) -> Miss {
    (location.file, EvalAltResult::ErrorArrayBounds(length, index, location.position).into())
}

fn no_such_key(key: &str, location: &Location) -> Miss {
    (location.file, EvalAltResult::ErrorPropertyNotFound(key.to_owned(), location.position).into())
}

fn refused(fault: Fault, location: &Location) -> Miss {
    (location.file, thrown(fault, location.position))
}

impl Address {
    #[inline(always)]
    fn find<'c>(&self, cx: &'c Cx, element: &'c mut Value) -> Result<&'c Value, Miss> {
        let mut value = match &self.root {
            Root::Slot(Slot::Value(slot) | Slot::Word(slot)) => &cx.values[*slot],
            Root::Tracked(column) => cx.host.state.get(column.number, column.cell(&cx.host, &cx.slots)?),
        };
        for (selector, location) in &self.selectors {
            value = match *selector {
                // The elements of a view are words, so no selector follows.
                Selector::Index(index) if let Value::View(view) = value => {
                    *element = view.get(locate(view.length(), cx.slots[index], location)?);
                    return Ok(element);
                }
                Selector::Index(index) => {
                    let items = value.items();
                    &items[locate(items.len(), cx.slots[index], location)?]
                }
                Selector::Key(key, _) => {
                    value.entries().get(&cx.keys[key]).ok_or_else(|| no_such_key(&cx.keys[key], location))?
                }
                Selector::Entry(key, _) => Key::of(&cx.dictionary_keys[key])
                    .and_then(|key| value.dictionary().get(&key).ok_or_else(|| key.missing()))
                    .map_err(|fault| refused(fault, location))?,
            };
        }
        Ok(value)
    }

    #[inline(always)]
    fn find_mut<'c>(&self, cx: &'c mut Cx) -> Result<&'c mut Value, Miss> {
        let mut value = match &self.root {
            Root::Slot(Slot::Value(slot) | Slot::Word(slot)) => &mut cx.values[*slot],
            Root::Tracked(column) => {
                let cell = column.cell(&cx.host, &cx.slots)?;
                cx.host.state.get_mut(column.number, cell)
            }
        };
        for (selector, location) in &self.selectors {
            value = match *selector {
                Selector::Index(index) => {
                    let items = value.items_mut();
                    let offset = locate(items.len(), cx.slots[index], location)?;
                    &mut items[offset]
                }
                Selector::Key(key, _) => value
                    .entries_mut()
                    .get_mut(&cx.keys[key])
                    .ok_or_else(|| no_such_key(&cx.keys[key], location))?,
                Selector::Entry(key, _) => Key::of(&cx.dictionary_keys[key])
                    .and_then(|key| value.dictionary_mut().get_mut(&key).ok_or_else(|| key.missing()))
                    .map_err(|fault| refused(fault, location))?,
            };
        }
        Ok(value)
    }

    /// Reads the value in place. It must not be used for a whole variable or cell that is a word, since that
    /// is not stored as a [`Value`].
    #[inline(always)]
    pub fn inspect<T>(&self, cx: &mut Cx, look: impl FnOnce(&Value) -> T) -> Result<T, Stop> {
        let mut element = ManuallyDrop::new(Value::default());
        self.find(cx, &mut element).map(look).map_err(|(file, error)| cx.fail(file, error))
    }

    #[inline(always)]
    pub fn update<T>(&self, cx: &mut Cx, change: impl FnOnce(&mut Value) -> T) -> Result<T, Stop> {
        self.find_mut(cx).map(change).map_err(|(file, error)| cx.fail(file, error))
    }

    /// Applies a change that adds about `added` elements. The whole variable or cell is checked against the
    /// size limit only now and then, whereas Rhai checks it at every change.
    pub fn grow(&self, cx: &mut Cx, added: usize, change: impl FnOnce(&mut Value)) -> Result<u64, Stop> {
        cx.growth = cx.growth.saturating_add(added);
        if cx.growth > MAX_LIST_LENGTH / 8 {
            self.measure(cx, added)?;
        }
        self.update(cx, change).map(|()| 0)
    }

    fn measure(&self, cx: &mut Cx, added: usize) -> Result<(), Stop> {
        cx.growth = 0;
        // The value that is being replaced or extended must not be counted twice.
        let (present, whole) = (self.inspect(cx, size)?, Address { root: self.root, selectors: Vec::new() });
        let whole = whole.inspect(cx, size)?;
        check_size(whole.max((whole - present).saturating_add(added)), cx)
    }

    pub fn whole_slot(&self) -> Option<Slot> {
        if let (Root::Slot(slot), []) = (self.root, &self.selectors[..]) { Some(slot) } else { None }
    }

    pub fn whole_field(&self) -> Option<(TrackedAddress, Field)> {
        let (Root::Tracked(column), []) = (self.root, &self.selectors[..]) else { return None };
        Some((column, column.field?))
    }

    /// If the last selector is a key, the address of its map and the slot of the key.
    pub fn entry(&self) -> Option<(Address, usize)> {
        let ((Selector::Key(key, _), _), before) = self.selectors.split_last()? else { return None };
        Some((Address { root: self.root, selectors: before.to_vec() }, *key))
    }

    /// The same if the last selector is into a dictionary, with the location of that selector.
    pub fn dictionary_entry(&self) -> Option<(Address, usize, Location)> {
        let (&(Selector::Entry(key, _), location), before) = self.selectors.split_last()? else {
            return None;
        };
        Some((Address { root: self.root, selectors: before.to_vec() }, key, location))
    }
}

/// The number of elements in a value, at any depth. A string counts as the number of elements that would take
/// the same memory.
pub fn size(value: &Value) -> usize {
    match value {
        Value::List(items) => items.len() + items.iter().map(size).sum::<usize>(),
        Value::View(view) => view.length(),
        Value::Map(entries) => entries.iter().map(|(key, item)| entry_size(key, item)).sum(),
        Value::Dictionary(entries) => entries.values().map(|item| 1 + size(item)).sum(),
        Value::Built(text) => text.len() / size_of::<Value>(),
        _ => 0,
    }
}

pub fn entry_size(key: &str, item: &Value) -> usize {
    1 + key.len() / size_of::<Value>() + size(item)
}

pub fn check_size(size: usize, cx: &mut Cx) -> Result<(), Stop> {
    if size <= MAX_LIST_LENGTH { Ok(()) } else { Err(too_large(cx)) }
}

/// An exceeded limit is reported at the hook's name, so the error needs no position.
pub fn too_large(cx: &mut Cx) -> Stop {
    cx.fail(0, EvalAltResult::ErrorDataTooLarge(String::new(), rhai::Position::NONE).into())
}
