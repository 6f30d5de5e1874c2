//! Lvalues: variables, tracked state, and the elements of the arrays and maps in them, which are read and
//! written in place.

use rhai::Position;

use super::address::{Address, Root, Selector, TrackedAddress, entry_size, size};
use super::pass::{NotLowered, Pass, Variable};
use super::typed::{Prelude, Slot, Typed};
use crate::script::code::{Cx, Location};
use crate::script::values::{Key, Type, Value};

/// The variable or property that contains an lvalue. A write widens its inferred type.
#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Variable(Variable<'a>),
    Tracked(usize),
    Constant,
    /// A temporary value, so a change to it has no effect.
    Nobody,
}

#[derive(Clone)]
pub struct Lvalue<'a> {
    pub ty: Type,
    pub holder: Holder<'a>,
    pub address: Address,
}

impl<'a> Lvalue<'a> {
    pub fn in_slot(slot: Slot, ty: Type, holder: Holder<'a>) -> Self {
        Lvalue { ty, holder, address: Address { root: Root::Slot(slot), selectors: Vec::new() } }
    }

    /// Evaluates `value` now, for several pieces of code to read later.
    pub fn keeping(value: Typed, cx: &mut Cx, prelude: &mut Prelude) -> Self {
        let ty = value.ty;
        let slot =
            if ty.is_word() { Slot::Word(prelude.pin(cx, value.code)) } else { prelude.keep(cx, value) };
        Lvalue::in_slot(slot, ty, Holder::Nobody)
    }

    pub fn inside(mut self, ty: Type, selector: Selector, location: Location) -> Self {
        self.address.selectors.push((selector, location));
        Lvalue { ty, ..self }
    }

    pub fn read(self) -> Typed {
        let Lvalue { ty, address, .. } = self;
        if let Some((column, field)) = address.whole_field() {
            return Typed { ty, code: column.read(field) };
        }
        match address.whole_slot() {
            Some(slot) => slot.read(ty),
            None if ty.is_word() => Typed::new(ty, move |cx| address.inspect(cx, Value::word)),
            None => Typed::of_value(ty, move |cx| address.inspect(cx, Value::clone)),
        }
    }

    pub fn write(self, value: Typed) -> Typed {
        let address = self.address;
        if let Some(slot) = address.whole_slot() {
            return slot.write(value);
        }
        if let Some((column, field)) = address.whole_field() {
            return Typed { ty: Type::Unit, code: column.write(field, value.code) };
        }
        let is_small = value.ty.is_word() || address.selectors.is_empty();
        let value = value.valued();
        if let Some((dictionary, key, location)) = address.dictionary_entry() {
            return Typed::new(Type::Unit, move |cx| {
                let value = value.run(cx)?;
                dictionary.inspect(cx, |_| ())?;
                let key = Key::of(&cx.dictionary_keys[key]).map_err(|fault| cx.fault(location, fault))?;
                dictionary.grow(cx, 1 + size(&value), |it| drop(it.dictionary_mut().insert(key, value)))
            });
        }
        match address.entry() {
            Some((map, key)) => Typed::new(Type::Unit, move |cx| {
                let (value, key) = (value.run(cx)?, cx.keys[key].clone());
                map.grow(cx, entry_size(&key, &value), |map| drop(map.entries_mut().insert(key, value)))
            }),
            None if is_small => Typed::new(Type::Unit, move |cx| {
                let value = value.run(cx)?;
                address.update(cx, |place| *place = value).map(|()| 0)
            }),
            None => Typed::new(Type::Unit, move |cx| {
                let value = value.run(cx)?;
                address.grow(cx, size(&value), |place| *place = value)
            }),
        }
    }
}

/// What a chain of properties, indexes and methods has reached so far.
pub enum Subject<'a> {
    Value(Typed),
    Lvalue(Lvalue<'a>),
}

impl<'a> Subject<'a> {
    pub fn ty(&self) -> Type {
        match self {
            Subject::Value(value) => value.ty,
            Subject::Lvalue(place) => place.ty,
        }
    }

    pub fn read(self) -> Typed {
        match self {
            Subject::Value(value) => value,
            Subject::Lvalue(place) => place.read(),
        }
    }

    /// Drops the value and keeps the type, so that a call which needs only the type can be folded to a
    /// constant.
    pub fn without_content(self) -> Self {
        match self {
            Subject::Lvalue(Lvalue { ty, address, .. }) if address.whole_slot().is_some() => {
                Subject::Value(Typed { ty, ..Typed::UNIT })
            }
            other => other,
        }
    }

    pub fn into_lvalue(self, cx: &mut Cx, prelude: &mut Prelude) -> Lvalue<'a> {
        match self {
            Subject::Lvalue(place) => place,
            Subject::Value(value) => Lvalue::keeping(value, cx, prelude),
        }
    }
}

impl<'a> Pass<'a> {
    pub fn variable_lvalue(&self, variable: Variable<'a>) -> Lvalue<'a> {
        Lvalue::in_slot(variable.slot, self.frame.inferred[variable.id].ty, Holder::Variable(variable))
    }

    /// The cell of a column for the handle in a word slot.
    pub fn tracked_lvalue(&mut self, index: usize, handle: usize, position: Position) -> Lvalue<'a> {
        let location = self.location(position);
        let tracked = &mut self.tracked[index];
        self.frame.effects.inputs.columns.insert(tracked.column);
        let ty = tracked.inferred.rely();
        let field = ty.is_word().then_some(tracked.field);
        let column = TrackedAddress { number: tracked.column, field, owner: tracked.owner, handle, location };
        if ty == Type::Unknown {
            let reason = format!(
                "`{}.{}` may hold a value of a type that is not lowered",
                tracked.owner, tracked.name
            );
            let cause = tracked.inferred.cause.clone().unwrap_or(NotLowered { reason, location });
            self.block_on(Some(cause));
        }
        Lvalue {
            ty,
            holder: Holder::Tracked(index),
            address: Address { root: Root::Tracked(column), selectors: Vec::new() },
        }
    }

    /// Widens the type of the lvalue's holder for a write of type `ty`.
    pub fn note_write(&mut self, place: &Lvalue<'a>, ty: Type, position: Position) {
        let whole = place.address.selectors.iter().rfold(ty, |ty, (selector, _)| match selector {
            Selector::Index(_) => Type::list(ty),
            Selector::Key(_, key) => Type::map([(key.as_deref(), ty)]),
            Selector::Entry(_, keys) => Type::dictionary(*keys, ty),
        });
        if whole == Type::Unknown && ty != whole {
            self.unsupported(position, "this value is nested too deep to be lowered");
        }
        let location = self.location(position);
        match place.holder {
            Holder::Variable(variable) if !variable.is_constant => {
                self.frame.writes.push(variable.id);
                self.frame.is_stale |= self.frame.inferred[variable.id].hold(variable.name, whole, location);
            }
            Holder::Tracked(index) if whole == Type::Unknown => self.doubt(index),
            Holder::Tracked(index) => {
                self.frame.effects.inputs.writes_state = true;
                let tracked = &mut self.tracked[index];
                self.is_stale |=
                    tracked.inferred.hold(&format!("{}.{}", tracked.owner, tracked.name), whole, location);
            }
            Holder::Variable(_) | Holder::Constant => {
                self.unsupported(position, "changing a constant is not lowered");
            }
            Holder::Nobody => {}
        }
    }

    /// Notes that the interpreter is handed `holder` by reference, and may leave anything in it.
    pub fn expose(&mut self, holder: Holder<'a>) {
        match holder {
            Holder::Variable(variable) => {
                self.frame.writes.push(variable.id);
                self.frame.is_stale |= self.frame.inferred[variable.id].give_up(self.frame.obstacle.clone());
            }
            Holder::Tracked(index) => self.doubt(index),
            Holder::Constant | Holder::Nobody => {}
        }
    }
}
