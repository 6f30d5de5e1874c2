//! How a place is reached at run time, and the limit on how large what it holds may grow.

use rhai::{EvalAltResult, ImmutableString};

use super::arithmetic::offset;
use super::typed::Slot;
use crate::script::code::{Code, Cx, Site, Stop, thrown};
use crate::script::host::Host;
use crate::script::runtime::MAX_LIST_LENGTH;
use crate::script::slots::Slots;
use crate::script::state::{Cell, Field, State};
use crate::script::value::{Type, Value};

/// The unit and the error of an access that failed.
type Miss = (usize, Box<EvalAltResult>);

/// Its handle, indexes and keys are already in their slots.
#[derive(Clone)]
pub(super) struct Address {
    pub root: Root,
    pub links: Vec<(Link, Site)>,
}

#[derive(Clone, Copy)]
pub(super) enum Root {
    Slot(Slot),
    Column(Column),
}

#[derive(Clone)]
pub(super) enum Link {
    /// By the integer in a word slot.
    Index(usize),
    /// By one of [`Cx::keys`], which is also given here unless it is computed.
    Key(usize, Option<ImmutableString>),
}

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub number: usize,
    /// Where it is instead, if it is a word.
    pub field: Option<Field>,
    pub owner: Type,
    pub handle: usize,
    pub site: Site,
}

impl Column {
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

    /// There is a closure for each kind of owner, so that finding the cell tests for none.
    fn reach(
        self,
        first: impl Fn(&mut Cx) -> Result<u64, Stop> + 'static,
        then: impl Fn(&mut State, Cell, u64) -> u64 + 'static,
    ) -> Code {
        macro_rules! owned_by {
            ($owner:expr) => {
                Code::new(move |cx| {
                    let word = first(cx)?;
                    match Cell::of(&cx.host, $owner, cx.slots[self.handle]) {
                        Ok(cell) => Ok(then(&mut cx.host.state, cell, word)),
                        Err(fault) => Err(cx.fault(self.site, fault)),
                    }
                })
            };
        }
        match self.owner {
            Type::Workunit => owned_by!(Type::Workunit),
            Type::Batch => owned_by!(Type::Batch),
            // The run's cell is found as a worker's is.
            _ => owned_by!(Type::Worker),
        }
    }

    #[inline(always)]
    fn cell(&self, host: &Host, slots: &Slots) -> Result<Cell, Miss> {
        Cell::of(host, self.owner, slots[self.handle])
            .map_err(|fault| (self.site.unit, thrown(fault, self.site.position)))
    }
}

#[inline(always)]
fn locate(length: usize, index: u64, site: &Site) -> Result<usize, Miss> {
    let index = index.cast_signed();
    offset(length, index).ok_or_else(|| out_of_bounds(length, index, site))
}

#[cold]
fn out_of_bounds(length: usize, index: i64, site: &Site) -> Miss {
    (site.unit, EvalAltResult::ErrorArrayBounds(length, index, site.position).into())
}

#[cold]
fn no_such_key(key: &str, site: &Site) -> Miss {
    (site.unit, EvalAltResult::ErrorPropertyNotFound(key.to_owned(), site.position).into())
}

impl Address {
    #[inline(always)]
    fn find<'c>(&self, cx: &'c Cx) -> Result<&'c Value, Miss> {
        let mut value = match &self.root {
            Root::Slot(Slot::Value(slot) | Slot::Word(slot)) => &cx.values[*slot],
            Root::Column(column) => cx.host.state.get(column.number, column.cell(&cx.host, &cx.slots)?),
        };
        for (link, site) in &self.links {
            value = match *link {
                Link::Index(index) => {
                    let items = value.items();
                    &items[locate(items.len(), cx.slots[index], site)?]
                }
                Link::Key(key, _) => {
                    value.entries().get(&cx.keys[key]).ok_or_else(|| no_such_key(&cx.keys[key], site))?
                }
            };
        }
        Ok(value)
    }

    #[inline(always)]
    fn find_mut<'c>(&self, cx: &'c mut Cx) -> Result<&'c mut Value, Miss> {
        let mut value = match &self.root {
            Root::Slot(Slot::Value(slot) | Slot::Word(slot)) => &mut cx.values[*slot],
            Root::Column(column) => {
                let cell = column.cell(&cx.host, &cx.slots)?;
                cx.host.state.get_mut(column.number, cell)
            }
        };
        for (link, site) in &self.links {
            value = match *link {
                Link::Index(index) => {
                    let items = value.items_mut();
                    let offset = locate(items.len(), cx.slots[index], site)?;
                    &mut items[offset]
                }
                Link::Key(key, _) => value
                    .entries_mut()
                    .get_mut(&cx.keys[key])
                    .ok_or_else(|| no_such_key(&cx.keys[key], site))?,
            };
        }
        Ok(value)
    }

    /// Not for a variable or tracked state that is a word, which is no [`Value`].
    #[inline(always)]
    pub fn inspect<T>(&self, cx: &mut Cx, look: impl FnOnce(&Value) -> T) -> Result<T, Stop> {
        self.find(cx).map(look).map_err(|(unit, error)| cx.fail(unit, error))
    }

    #[inline(always)]
    pub fn update<T>(&self, cx: &mut Cx, change: impl FnOnce(&mut Value) -> T) -> Result<T, Stop> {
        self.find_mut(cx).map(change).map_err(|(unit, error)| cx.fail(unit, error))
    }

    /// Makes a change that adds about so many elements. The whole variable or cell is measured only
    /// now and then, where Rhai measures it at every change.
    #[inline(always)]
    pub fn grow(&self, cx: &mut Cx, added: usize, change: impl FnOnce(&mut Value)) -> Result<u64, Stop> {
        cx.growth = cx.growth.saturating_add(added);
        if cx.growth > MAX_LIST_LENGTH / 8 {
            self.measure(cx, added)?;
        }
        self.update(cx, change).map(|()| 0)
    }

    #[cold]
    fn measure(&self, cx: &mut Cx, added: usize) -> Result<(), Stop> {
        cx.growth = 0;
        // What is replaced, or what a list is padded from, must not be counted twice.
        let (present, whole) = (self.inspect(cx, size)?, Address { root: self.root, links: Vec::new() });
        let whole = whole.inspect(cx, size)?;
        check_size(whole.max((whole - present).saturating_add(added)), cx)
    }

    pub fn whole_slot(&self) -> Option<Slot> {
        if let (Root::Slot(slot), []) = (self.root, &self.links[..]) { Some(slot) } else { None }
    }

    pub fn whole_field(&self) -> Option<(Column, Field)> {
        let (Root::Column(column), []) = (self.root, &self.links[..]) else { return None };
        Some((column, column.field?))
    }

    /// If the last link is a key, the address of its map and the slot of the key.
    pub fn entry(&self) -> Option<(Address, usize)> {
        let ((Link::Key(key, _), _), before) = self.links.split_last()? else { return None };
        Some((Address { root: self.root, links: before.to_vec() }, *key))
    }
}

/// The elements in a value, at any depth. A string counts as those that would take its room.
#[inline]
pub(super) fn size(value: &Value) -> usize {
    match value {
        Value::List(items) => items.len() + items.iter().map(size).sum::<usize>(),
        Value::Map(entries) => entries.iter().map(|(key, item)| entry_size(key, item)).sum(),
        Value::Built(text) => text.len() / size_of::<Value>(),
        _ => 0,
    }
}

#[inline]
pub(super) fn entry_size(key: &str, item: &Value) -> usize {
    1 + key.len() / size_of::<Value>() + size(item)
}

#[inline]
pub(super) fn check_size(size: usize, cx: &mut Cx) -> Result<(), Stop> {
    if size <= MAX_LIST_LENGTH { Ok(()) } else { Err(too_large(cx)) }
}

/// A passed limit is reported at the hook, so it needs no place.
#[cold]
pub(super) fn too_large(cx: &mut Cx) -> Stop {
    cx.fail(0, EvalAltResult::ErrorDataTooLarge(String::new(), rhai::Position::NONE).into())
}
