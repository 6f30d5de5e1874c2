//! How lowered code reaches a variable, tracked state or an element inside one.

use std::mem::ManuallyDrop;

use rhai::{EvalAltResult, ImmutableString};

use super::builtins::arithmetic::offset;
use super::size::{check_size, size};
use super::slot::Slot;
use super::typed::Typed;
use crate::script::code::helper::Helper;
use crate::script::code::ir::Op;
use crate::script::code::shortcut::{Action, Path, Shortcut, SlotNumber, Start, Step, TrackedWord};
use crate::script::code::{Code, Cx, Failed, Location};
use crate::script::host::tracked::{Field, OwnerKey};
use crate::script::limits::GROWTH_BETWEEN_MEASURES;
use crate::script::values::fault::{Fault, thrown};
use crate::script::values::{Key, Type, Value};

/// The file and the error of an access that failed.
type Miss = (usize, Box<EvalAltResult>);

/// The path to a value.
#[derive(Clone)]
pub struct Address {
    pub root: Root,
    pub selectors: Vec<(Selector, Location)>,
    /// Inert code for the root's operands, and then one for each selector. Every helper that uses the address starts
    /// with these.
    operands: Vec<Code>,
}

#[derive(Clone, Copy)]
pub enum Root {
    Accumulator,
    Slot(Slot),
    Tracked(TrackedAddress),
}

#[derive(Clone)]
pub enum Selector {
    Index,
    /// In a map. A key that is known before the run is also given, and so is the step to it if it is a field.
    Key(KeySource, Option<ImmutableString>, Option<Step>),
    /// In a dictionary. The type of the key is kept for inference.
    Entry(KeySource, Type),
}

#[derive(Clone, Copy)]
pub enum KeySource {
    /// The selector's operand, which is a word of this type.
    Operand(&'static Type),
    /// At this index of [`Cx::keys`].
    Stored(usize),
}

#[derive(Clone, Copy)]
pub struct TrackedAddress {
    pub number: usize,
    /// Its field in the table of words and the width of that table, if it is a word.
    pub field: Option<(Field, usize)>,
    pub owner: Type,
    pub location: Location,
}

impl TrackedAddress {
    fn cell(&self, cx: &Cx) -> Result<OwnerKey, Miss> {
        OwnerKey::of(&cx.host, self.owner, cx.operands[0]).map_err(|fault| refused(fault, &self.location))
    }
}

impl KeySource {
    fn value(self, operand: u64, keys: &[Value]) -> Value {
        match self {
            KeySource::Operand(ty) => Value::Word(ty, operand),
            KeySource::Stored(index) => keys[index].clone(),
        }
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

/// Making code.
impl Address {
    pub fn of(root: Root) -> Address {
        Address { root, selectors: Vec::new(), operands: Vec::new() }
    }

    pub fn tracked(column: TrackedAddress, handle: Code) -> Address {
        let table = column.field.map_or(column.number, |(field, _)| field.rows);
        Address {
            operands: vec![handle, Op::Setting(table as u64).of([])],
            ..Address::of(Root::Tracked(column))
        }
    }

    pub fn select(&mut self, selector: Selector, operand: Code, location: Location) {
        self.selectors.push((selector, location));
        self.operands.push(operand);
    }

    pub fn whole_slot(&self) -> Option<Slot> {
        if let (Root::Slot(slot), []) = (self.root, &self.selectors[..]) { Some(slot) } else { None }
    }

    /// `None` unless machine code can follow the whole path.
    pub fn shortcut(&self, action: Action) -> Option<Shortcut> {
        let root = match self.root {
            Root::Accumulator => Start::Accumulator,
            Root::Slot(Slot::Value(slot)) => Start::Slot(SlotNumber(slot)),
            Root::Slot(Slot::Word(_)) => return None,
            Root::Tracked(column) => Start::Tracked { owners: OwnerKey::owners(column.owner) },
        };
        let step = |(selector, _): &(Selector, _)| match selector {
            Selector::Index => Some(Step::Index),
            Selector::Key(.., field) => *field,
            Selector::Entry(..) => None,
        };
        Some(Shortcut::Access(
            action,
            Path { root, steps: self.selectors.iter().map(step).collect::<Option<_>>()? },
        ))
    }

    /// A call of Rust that uses the address.
    pub fn rust<const N: usize>(
        mut self,
        name: &'static str,
        ty: Type,
        args: [Typed; N],
        cx: &mut Cx,
        f: impl Fn(&Address, &mut Cx, [Value; N]) -> Result<Value, Failed> + 'static,
    ) -> Typed {
        Typed::rust_after(std::mem::take(&mut self.operands), name, ty, args, cx, move |cx, args| {
            f(&self, cx, args)
        })
    }

    /// The same for an action, which may have one more operand.
    fn action(
        mut self,
        name: &'static str,
        action: Action,
        word: Option<Code>,
        f: impl Fn(&Address, &mut Cx) -> Result<u64, Failed> + 'static,
    ) -> Code {
        let (shortcut, operands) = (self.shortcut(action), std::mem::take(&mut self.operands));
        Helper::new(name, move |cx| f(&self, cx)).unless(shortcut, operands.into_iter().chain(word))
    }

    pub fn word(self) -> Code {
        self.action("word", Action::Word, None, |address, cx| {
            if let Root::Slot(Slot::Value(slot)) = address.root {
                cx.slots[slot].settle();
            }
            address.inspect(cx, Value::word)
        })
    }

    pub fn read(self, ty: Type) -> Typed {
        if let Some((column, field, word)) = self.tracked_word() {
            let read = Helper::new("tracked", move |cx| {
                let cell = column.cell(cx).map_err(|(file, error)| cx.fail(file, error))?;
                Ok(cx.host.state.word(field, cell))
            });
            return Typed::new(ty, read.unless(Some(Shortcut::Tracked(word)), self.operands));
        }
        let copy = |address: &Address, cx: &mut Cx| {
            address.inspect(cx, Value::clone).map(|it| cx.acc.set(it)).map(|()| 0)
        };
        Typed::new(ty, if ty.is_word() { self.word() } else { self.action("copy", Action::Copy, None, copy) })
    }

    /// Replaces what is there by a word. If `is_same_type`, what is there is known to be a word of that type.
    pub fn set_word(self, word: Typed, is_same_type: bool) -> Code {
        let (ty, operand) = (word.ty.interned(), self.operands.len());
        if let Some((column, field, place)) = self.tracked_word() {
            let write = Helper::new("set_tracked", move |cx| {
                let cell = column.cell(cx).map_err(|(file, error)| cx.fail(file, error))?;
                cx.host.state.set_word(field, cell, cx.operands[operand]);
                Ok(0)
            });
            return write
                .unless(Some(Shortcut::SetTracked(place)), self.operands.into_iter().chain([word.code]));
        }
        self.action(
            "set",
            Action::SetWord((!is_same_type).then_some(ty)),
            Some(word.code),
            move |address, cx| {
                let value = Value::Word(ty, cx.operands[operand]);
                address.update(cx, |place| place.set(value)).map(|()| 0)
            },
        )
    }

    /// Replaces what is there by a value that need not be held against the limit on size.
    pub fn set(self, value: Typed) -> Typed {
        let store = self.action("store", Action::Store, Some(value.code), |address, cx| {
            let value = std::mem::take(&mut cx.acc);
            address.update(cx, |place| std::mem::replace(place, value)).map(|old| cx.recycle(old))
        });
        Typed::new(Type::Unit, store)
    }

    pub fn release(self) -> Code {
        self.action("release", Action::Release, None, |address, cx| {
            address.update(cx, std::mem::take).map(|old| cx.recycle(old))
        })
    }

    /// Tests whether the value of a union is of one of its members.
    pub fn is(self, member: Type) -> Code {
        let test = move |address: &Address, cx: &mut Cx| {
            address.inspect(cx, |it| it.shallow_type().is_like(member).into())
        };
        let mut code = self.action("is", Action::Is(member.interned()), None, test);
        if let (Op::Helper(_, shortcut), false) = (&mut code.op, member.is_word()) {
            *shortcut = None;
        }
        code
    }

    pub fn length(self) -> Code {
        self.action("length", Action::Length, None, |address, cx| {
            address.inspect(cx, |list| list.length() as u64)
        })
    }

    fn tracked_word(&self) -> Option<(TrackedAddress, Field, TrackedWord)> {
        let (Root::Tracked(column), []) = (self.root, &self.selectors[..]) else { return None };
        let (field, width) = column.field?;
        Some((
            column,
            field,
            TrackedWord { owners: OwnerKey::owners(column.owner), width, place: field.place },
        ))
    }

    /// The address of the collection that the last selector looks into. It is only for use inside a helper.
    pub fn parent(&self) -> Address {
        Address { selectors: self.selectors[..self.selectors.len() - 1].to_vec(), ..Address::of(self.root) }
    }
}

/// Running, inside a helper.
impl Address {
    fn first_selector(&self) -> usize {
        if let Root::Tracked(_) = self.root { 2 } else { 0 }
    }

    /// The key of the last selector, which must have one.
    pub fn last_key(&self, cx: &Cx) -> Value {
        let Some((Selector::Key(key, ..) | Selector::Entry(key, _), _)) = self.selectors.last() else {
            unreachable!("the address is of an entry")
        };
        key.value(cx.operands[self.first_selector() + self.selectors.len() - 1], &cx.keys)
    }

    fn find<'c>(&self, cx: &'c Cx, element: &'c mut Value) -> Result<&'c Value, Miss> {
        let mut value = match &self.root {
            Root::Accumulator => &cx.acc,
            Root::Slot(Slot::Value(slot)) => &cx.slots[*slot],
            Root::Slot(Slot::Word(_)) => unreachable!("a local is not a `Value`"),
            Root::Tracked(column) => cx.host.state.get(column.number, column.cell(cx)?),
        };
        for ((selector, location), &operand) in
            self.selectors.iter().zip(&cx.operands[self.first_selector()..])
        {
            value = match *selector {
                // The elements of a view are words, so no selector follows.
                Selector::Index if let Value::View(view) = value => {
                    *element = view.get(locate(view.length(), operand, location)?);
                    return Ok(element);
                }
                Selector::Index => {
                    let items = value.items();
                    &items[locate(items.len(), operand, location)?]
                }
                Selector::Key(key, ..) => {
                    let key = key.value(operand, &cx.keys);
                    let key = key.text(&cx.host.symbols);
                    value.entries().get(key).ok_or_else(|| no_such_key(key, location))?
                }
                Selector::Entry(key, _) => Key::of(&key.value(operand, &cx.keys))
                    .and_then(|key| value.dictionary().get(&key).ok_or_else(|| key.missing()))
                    .map_err(|fault| refused(fault, location))?,
            };
        }
        Ok(value)
    }

    fn find_mut<'c>(&self, cx: &'c mut Cx) -> Result<&'c mut Value, Miss> {
        let mut value = match &self.root {
            Root::Accumulator => &mut cx.acc,
            Root::Slot(Slot::Value(slot)) => &mut cx.slots[*slot],
            Root::Slot(Slot::Word(_)) => unreachable!("a local is not a `Value`"),
            Root::Tracked(column) => {
                let cell = column.cell(cx)?;
                cx.host.state.get_mut(column.number, cell)
            }
        };
        for ((selector, location), &operand) in
            self.selectors.iter().zip(&cx.operands[self.first_selector()..])
        {
            value = match *selector {
                Selector::Index => {
                    let items = value.items_mut();
                    let offset = locate(items.len(), operand, location)?;
                    &mut items[offset]
                }
                Selector::Key(key, ..) => {
                    let key = key.value(operand, &cx.keys);
                    let key = key.text(&cx.host.symbols);
                    value.entries_mut().get_mut(key).ok_or_else(|| no_such_key(key, location))?
                }
                Selector::Entry(key, _) => Key::of(&key.value(operand, &cx.keys))
                    .and_then(|key| value.dictionary_mut().get_mut(&key).ok_or_else(|| key.missing()))
                    .map_err(|fault| refused(fault, location))?,
            };
        }
        Ok(value)
    }

    /// Reads the value in place. It must not be used for a whole variable or cell that is a word, since that
    /// is not stored as a [`Value`].
    pub fn inspect<T>(&self, cx: &mut Cx, look: impl FnOnce(&Value) -> T) -> Result<T, Failed> {
        let mut element = ManuallyDrop::new(Value::default());
        self.find(cx, &mut element).map(look).map_err(|(file, error)| cx.fail(file, error))
    }

    pub fn update<T>(&self, cx: &mut Cx, change: impl FnOnce(&mut Value) -> T) -> Result<T, Failed> {
        self.find_mut(cx).map(change).map_err(|(file, error)| cx.fail(file, error))
    }

    /// Applies a change that adds about `added` elements, and gives `()`. The whole variable or cell is checked against
    /// the size limit only now and then, whereas Rhai checks it at every change.
    pub fn grow(&self, cx: &mut Cx, added: usize, change: impl FnOnce(&mut Value)) -> Result<Value, Failed> {
        cx.growth = cx.growth.saturating_add(added);
        if cx.growth > GROWTH_BETWEEN_MEASURES {
            self.measure(cx, added)?;
        }
        self.update(cx, change).map(|()| Value::default())
    }

    fn measure(&self, cx: &mut Cx, added: usize) -> Result<(), Failed> {
        cx.growth = 0;
        // The value that is being replaced or extended must not be counted twice.
        let (present, whole) = (self.inspect(cx, size)?, Address::of(self.root).inspect(cx, size)?);
        check_size(whole.max((whole - present).saturating_add(added)), cx)
    }
}
