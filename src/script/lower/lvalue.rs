//! Lvalues: variables, tracked state, and the elements of the arrays and maps in them, which are read and
//! written in place.

use rhai::Position;

use super::address::{Address, Root, Selector, TrackedAddress};
use super::pass::{NotLowered, Pass, Variable};
use super::size::{entry_size, size};
use super::slot::{Prelude, Slot, is_shared};
use super::typed::Typed;
use crate::script::code::ir::Op;
use crate::script::code::shortcut::Action;
use crate::script::code::{Code, Cx, Location};
use crate::script::values::{Key, Type};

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
        Lvalue { ty, holder, address: Address::of(Root::Slot(slot)) }
    }

    /// Evaluates `value` now, for several pieces of code to read later.
    pub fn keeping(value: Typed, cx: &mut Cx, prelude: &mut Prelude) -> Self {
        let ty = value.ty;
        let slot = match value.code.op {
            Op::Get(local) => Slot::Word(local),
            _ => prelude.keep(cx, value),
        };
        Lvalue::in_slot(slot, ty, Holder::Nobody)
    }

    /// `operand` must be inert.
    pub fn inside(mut self, ty: Type, selector: Selector, operand: Code, location: Location) -> Self {
        self.address.select(selector, operand, location);
        Lvalue { ty, ..self }
    }

    /// An element of a list. `index` must be inert.
    pub fn element(self, index: Code, location: Location) -> Self {
        let element = if let Type::List(element) = self.ty { *element } else { Type::Never };
        self.inside(element, Selector::Index, index, location)
    }

    pub fn read(self) -> Typed {
        match self.address.whole_slot() {
            Some(slot) => slot.read(self.ty),
            None => self.address.read(self.ty),
        }
    }

    pub fn write(self, value: Typed, cx: &mut Cx) -> Typed {
        let (address, is_same_type) = (self.address, self.ty == value.ty);
        match address.selectors.last() {
            _ if let Some(slot) = address.whole_slot() => slot.write(value),
            Some(&(Selector::Entry(..), location)) => {
                let dictionary = address.parent();
                address.rust("insert", Type::Unit, [value], cx, move |entry, cx, [value]| {
                    dictionary.inspect(cx, |_| ())?;
                    let key = Key::of(&entry.last_key(cx)).map_err(|fault| cx.fault(location, fault))?;
                    dictionary.grow(cx, 1 + size(&value), |it| drop(it.dictionary_mut().insert(key, value)))
                })
            }
            Some((Selector::Key(..), _)) => {
                let action = Action::SetWord((!is_same_type).then(|| value.ty.interned()));
                let (map, shortcut) =
                    (address.parent(), address.shortcut(action).filter(|_| value.ty.is_word()));
                let insert = address.rust("insert", Type::Unit, [value], cx, move |entry, cx, [value]| {
                    let key = entry.last_key(cx).text(&cx.host.symbols).clone();
                    map.grow(cx, entry_size(&key, &value), |map| map.entries_mut().insert(key, value))
                });
                insert.unless(shortcut)
            }
            _ if value.ty.is_word() => Typed::new(Type::Unit, address.set_word(value, is_same_type)),
            last if last.is_none() || !is_shared(value.ty) => address.set(value),
            _ => address.rust("set", Type::Unit, [value], cx, |address, cx, [value]| {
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

    /// The cell of a column for a handle, whose code must be inert.
    pub fn tracked_lvalue(&mut self, index: usize, handle: Code, position: Position) -> Lvalue<'a> {
        let location = self.location(position);
        let tracked = &mut self.tracked[index];
        self.frame.effects.inputs.columns.insert(tracked.column);
        let ty = tracked.inferred.rely();
        let field = ty.is_word().then(|| (tracked.field, self.cx.host.state.width(tracked.field)));
        let column = TrackedAddress { number: tracked.column, field, owner: tracked.owner, location };
        if ty == Type::Unknown {
            let reason = format!(
                "`{}.{}` may hold a value of a type that is not lowered",
                tracked.owner, tracked.name
            );
            let cause = tracked.inferred.cause.clone().unwrap_or(NotLowered { reason, location });
            self.block_on(Some(cause));
        }
        Lvalue { ty, holder: Holder::Tracked(index), address: Address::tracked(column, handle) }
    }

    /// Widens the type of the lvalue's holder for a write of type `ty`.
    pub fn note_write(&mut self, place: &Lvalue<'a>, ty: Type, position: Position) {
        let whole = place.address.selectors.iter().rfold(ty, |ty, (selector, _)| match selector {
            Selector::Index => Type::list(ty),
            Selector::Key(_, key, _) => Type::map([(key.as_deref(), ty)]),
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
