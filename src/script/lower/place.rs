//! Variables, tracked state and the elements of arrays in them, read and written where they are.

use std::rc::Rc;

use rhai::{EvalAltResult, Position};

use super::arithmetic::offset;
use super::pass::{Obstacle, Pass, Variable};
use super::typed::{Prelude, Slot, Typed, deliver, evaluate, list_of};
use crate::script::code::{Cx, Site, Stop, thrown};
use crate::script::host::Host;
use crate::script::state::Cell;
use crate::script::value::{Type, Value};

/// The unit and the error of an access that failed.
pub(super) type Miss = (usize, Box<EvalAltResult>);

/// How a place is reached at run time. Its indexes and its handle are already in word slots.
#[derive(Clone)]
pub(super) struct Address {
    root: Root,
    indexes: Vec<(usize, Site)>,
}

#[derive(Clone, Copy)]
enum Root {
    Slot(Slot),
    Column(Column),
}

#[derive(Clone, Copy)]
struct Column {
    number: usize,
    owner: Type,
    handle: usize,
    site: Site,
}

impl Column {
    #[inline(always)]
    fn cell(&self, host: &Host, slots: &[u64]) -> Result<Cell, Miss> {
        Cell::of(host, self.owner, slots[self.handle])
            .map_err(|fault| (self.site.unit, thrown(fault, self.site.position)))
    }
}

#[inline(always)]
pub(super) fn items(list: &Value) -> &Vec<Value> {
    let Value::List(items) = list else { unreachable!("the value was checked to be an array") };
    items
}

#[inline(always)]
pub(super) fn items_mut(list: &mut Value) -> &mut Vec<Value> {
    let Value::List(items) = list else { unreachable!("the value was checked to be an array") };
    Rc::make_mut(items)
}

#[inline(always)]
fn locate(length: usize, index: u64, site: &Site) -> Result<usize, Miss> {
    let index = index.cast_signed();
    offset(length, index)
        .ok_or_else(|| (site.unit, EvalAltResult::ErrorArrayBounds(length, index, site.position).into()))
}

impl Address {
    #[inline(always)]
    fn find<'c>(&self, cx: &'c Cx) -> Result<&'c Value, Miss> {
        let mut value = match &self.root {
            Root::Slot(Slot::Value(slot) | Slot::Word(slot)) => &cx.values[*slot],
            Root::Column(column) => cx.host.state.get(column.number, column.cell(&cx.host, &cx.slots)?),
        };
        for (index, site) in &self.indexes {
            let items = items(value);
            value = &items[locate(items.len(), cx.slots[*index], site)?];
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
        for (index, site) in &self.indexes {
            let items = items_mut(value);
            let offset = locate(items.len(), cx.slots[*index], site)?;
            value = &mut items[offset];
        }
        Ok(value)
    }

    /// Not for a variable that is a word, which is no [`Value`].
    #[inline(always)]
    pub fn inspect<T>(&self, cx: &mut Cx, look: impl FnOnce(&Value) -> T) -> Result<T, Stop> {
        self.find(cx).map(look).map_err(|(unit, error)| cx.fail(unit, error))
    }

    #[inline(always)]
    pub fn update<T>(
        &self,
        cx: &mut Cx,
        change: impl FnOnce(&mut Value) -> Result<T, Miss>,
    ) -> Result<T, Stop> {
        self.find_mut(cx).and_then(change).map_err(|(unit, error)| cx.fail(unit, error))
    }

    fn whole_slot(&self) -> Option<Slot> {
        if let (Root::Slot(slot), []) = (self.root, &self.indexes[..]) { Some(slot) } else { None }
    }
}

/// Whose inferred type a write to a place widens.
#[derive(Clone, Copy)]
pub(super) enum Holder<'a> {
    Variable(Variable<'a>),
    Tracked(usize),
    /// A top-level constant, or an intermediate result.
    Nobody,
}

#[derive(Clone)]
pub(super) struct Place<'a> {
    pub ty: Type,
    pub holder: Holder<'a>,
    pub address: Address,
}

impl<'a> Place<'a> {
    pub fn in_slot(slot: Slot, ty: Type, holder: Holder<'a>) -> Self {
        Place { ty, holder, address: Address { root: Root::Slot(slot), indexes: Vec::new() } }
    }

    pub fn element(mut self, ty: Type, index: usize, site: Site) -> Self {
        self.address.indexes.push((index, site));
        Place { ty, ..self }
    }

    pub fn read(self) -> Typed {
        let Place { ty, address, .. } = self;
        match address.whole_slot() {
            Some(slot) => slot.read(ty),
            None if ty.is_word() => Typed::new(ty, move |cx| address.inspect(cx, Value::word)),
            None => Typed::new(ty, move |cx| Ok(deliver(address.inspect(cx, Value::clone)?, cx))),
        }
    }

    pub fn write(self, value: Typed) -> Typed {
        let address = self.address;
        if let Some(slot) = address.whole_slot() {
            return slot.write(value);
        }
        Typed::new(Type::Unit, move |cx| {
            let value = evaluate(&value, cx)?;
            address.update(cx, |place| {
                *place = value;
                Ok(0)
            })
        })
    }
}

/// What a chain of properties, indexes and methods has reached so far.
pub(super) enum Subject<'a> {
    Value(Typed),
    Place(Place<'a>),
}

impl<'a> Subject<'a> {
    pub fn ty(&self) -> Type {
        match self {
            Subject::Value(value) => value.ty,
            Subject::Place(place) => place.ty,
        }
    }

    pub fn read(self) -> Typed {
        match self {
            Subject::Value(value) => value,
            Subject::Place(place) => place.read(),
        }
    }

    /// For a call that needs only the type of a compound value, so that it can become a constant.
    pub fn without_content(self) -> Self {
        match self {
            Subject::Place(Place { ty, address, .. }) if !ty.is_word() && address.whole_slot().is_some() => {
                Subject::Value(Typed { ty, ..Typed::UNIT })
            }
            other => other,
        }
    }

    pub fn into_place(self, cx: &mut Cx, prelude: &mut Prelude) -> Place<'a> {
        match self {
            Subject::Place(place) => place,
            Subject::Value(value) => {
                let ty = value.ty;
                Place::in_slot(prelude.keep(cx, value), ty, Holder::Nobody)
            }
        }
    }
}

impl<'a> Pass<'a> {
    pub fn variable_place(&self, variable: Variable<'a>) -> Place<'a> {
        Place::in_slot(variable.slot, self.frame.inferred[variable.id].ty, Holder::Variable(variable))
    }

    /// The cell of a column for the handle in a word slot.
    pub fn tracked_place(&mut self, index: usize, handle: usize, position: Position) -> Place<'a> {
        let site = self.site(position);
        let tracked = &mut self.tracked[index];
        let (ty, column) =
            (tracked.inferred.rely(), Column { number: tracked.column, owner: tracked.owner, handle, site });
        if ty == Type::Unknown {
            let reason =
                format!("`{}.{}` has no single type that can be lowered", tracked.owner, tracked.name);
            let cause = tracked.inferred.cause.clone().unwrap_or(Obstacle { reason, site });
            self.block_on(Some(cause));
        }
        Place {
            ty,
            holder: Holder::Tracked(index),
            address: Address { root: Root::Column(column), indexes: Vec::new() },
        }
    }

    /// Widens whatever holds `place` for a write of type `ty`.
    pub fn note_write(&mut self, place: &Place<'a>, ty: Type, position: Position) {
        let whole = place.address.indexes.iter().fold(ty, |ty, _| list_of(ty));
        if whole == Type::Unknown && ty != whole {
            self.unsupported(position, "arrays are nested too deep");
        }
        let site = self.site(position);
        match place.holder {
            Holder::Variable(variable) if !variable.is_constant => {
                self.frame.writes.push(variable.id);
                self.frame.is_stale |= self.frame.inferred[variable.id].hold(variable.name, whole, site);
            }
            Holder::Tracked(index) if whole == Type::Unknown => self.doubt(index),
            Holder::Tracked(index) => {
                let tracked = &mut self.tracked[index];
                self.is_stale |=
                    tracked.inferred.hold(&format!("{}.{}", tracked.owner, tracked.name), whole, site);
            }
            Holder::Variable(_) | Holder::Nobody => {
                self.unsupported(position, "changing a constant or a temporary value is not lowered");
            }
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
            Holder::Nobody => {}
        }
    }
}
