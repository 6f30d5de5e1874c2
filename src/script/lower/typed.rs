//! Code together with its type, and the ways to put pieces of it in sequence.

use rhai::EvalAltResult;

use crate::script::code::{Code, Cx, Site, Stop};
use crate::script::value::{Native, Type, Value};

/// What an expression lowers to. Its code is never run if the function has met an obstacle.
pub(super) struct Typed {
    pub ty: Type,
    pub code: Code,
}

impl Typed {
    pub const UNIT: Typed = Typed::opaque(Type::Unit);
    pub const UNKNOWN: Typed = Typed::opaque(Type::Unknown);
    pub const UNREACHABLE: Typed = Typed::opaque(Type::Never);

    const fn opaque(ty: Type) -> Typed {
        Typed { ty, code: Code::Const(0) }
    }

    pub fn new(ty: Type, closure: impl Fn(&mut Cx) -> Result<u64, Stop> + 'static) -> Typed {
        Typed { ty, code: Code::new(closure) }
    }

    /// Stands for a value that only the interpreter can compute, so that checking can go on.
    pub fn interpreted(ty: Type) -> Typed {
        Typed::new(ty, |_| unreachable!("code with an obstacle is not run"))
    }

    pub fn word<T: Native>(value: T) -> Typed {
        Typed { ty: T::ty(), code: Code::Const(value.into_value().word()) }
    }

    /// Whether running it can neither fail nor change anything.
    pub fn is_inert(&self) -> bool {
        !matches!(self.code, Code::Call(_))
    }

    pub fn as_constant(&self, ty: Type) -> Option<u64> {
        match self.code {
            Code::Const(word) if self.ty == ty => Some(word),
            _ => None,
        }
    }

    pub fn discarded(self) -> Typed {
        Typed { ty: if self.ty == Type::Never { Type::Never } else { Type::Unit }, ..self }
    }

    /// Code for a place of type `ty`, which is a [`merge`] of its own type with others.
    pub fn coerce(self, ty: Type) -> Code {
        let Typed { ty: tag, code } = self;
        if ty != Type::Mixed || matches!(tag, Type::Mixed | Type::Never) {
            return code;
        }
        Code::new(move |cx| {
            let word = code.run(cx)?;
            cx.tag = tag;
            Ok(word)
        })
    }

    /// Runs `before` for its effects first.
    pub fn after(self, before: impl IntoIterator<Item = Typed>) -> Typed {
        let mut ty = self.ty;
        let before =
            before.into_iter().inspect(|step| ty = if step.ty == Type::Never { step.ty } else { ty });
        let before: Vec<_> = before.filter(|step| !step.is_inert()).map(|step| step.code).collect();
        let last = self.code;
        match <[Code; 1]>::try_from(before) {
            Ok([first]) => Typed::new(ty, move |cx| first.run(cx).and_then(|_| last.run(cx))),
            Err(before) if before.is_empty() => Typed { ty, code: last },
            Err(before) => Typed::new(ty, move |cx| {
                for step in &before {
                    step.run(cx)?;
                }
                last.run(cx)
            }),
        }
    }
}

/// The type of a result that comes from either of two branches.
pub(super) fn merge(a: Type, b: Type) -> Type {
    if a == Type::Unknown || b == Type::Unknown { Type::Unknown } else { a.join(b).unwrap_or(Type::Mixed) }
}

/// The type of an array. Nesting is bounded, or `a = [a]` would be inferred for ever.
pub(super) fn list_of(element: Type) -> Type {
    const DEEPEST: usize = 6;
    let inner = |ty: &Type| if let Type::List(inner) = ty { Some(**inner) } else { None };
    let depth = std::iter::successors(Some(element), inner).count();
    if matches!(element, Type::Mixed | Type::Unknown) || depth > DEEPEST {
        Type::Unknown
    } else {
        Type::list(element)
    }
}

/// Runs code of any type for its value.
#[inline]
pub(super) fn evaluate(typed: &Typed, cx: &mut Cx) -> Result<Value, Stop> {
    let word = typed.code.run(cx)?;
    Ok(if typed.ty.is_word() { Value::Word(word) } else { std::mem::take(&mut cx.acc) })
}

/// The reverse of [`evaluate`].
#[inline]
pub(super) fn deliver(value: Value, cx: &mut Cx) -> u64 {
    if let Value::Word(word) = value {
        return word;
    }
    cx.acc = value;
    0
}

/// Where a variable or an intermediate result is kept.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Word(usize),
    Value(usize),
}

impl Slot {
    /// No lowered function is recursive, so every slot has one fixed place for the whole run.
    pub fn new(cx: &mut Cx, ty: Type) -> Slot {
        if ty.is_word() { Slot::Word(word_slot(cx, 0)) } else { Slot::holding(cx, Value::default()) }
    }

    pub fn holding(cx: &mut Cx, value: Value) -> Slot {
        cx.values.push(value);
        Slot::Value(cx.values.len() - 1)
    }

    pub fn read(self, ty: Type) -> Typed {
        match self {
            Slot::Word(slot) => Typed { ty, code: Code::Slot(slot) },
            Slot::Value(slot) => Typed::new(ty, move |cx| {
                cx.acc = cx.values[slot].clone();
                Ok(0)
            }),
        }
    }

    #[inline(always)]
    pub fn store(self, code: &Code, cx: &mut Cx) -> Result<u64, Stop> {
        let word = code.run(cx)?;
        match self {
            Slot::Word(slot) => cx.slots[slot] = word,
            Slot::Value(slot) => cx.values[slot] = std::mem::take(&mut cx.acc),
        }
        Ok(0)
    }

    pub fn write(self, value: Typed) -> Typed {
        let Typed { ty, code } = value.discarded();
        Typed::new(ty, move |cx| self.store(&code, cx))
    }
}

fn word_slot(cx: &mut Cx, word: u64) -> usize {
    cx.slots.push(word);
    cx.slots.len() - 1
}

/// Operands that Rhai evaluates ahead of the place where they are used.
#[derive(Default)]
pub(super) struct Prelude(Vec<(Slot, Code)>);

impl Prelude {
    pub fn store(&mut self, slot: Slot, code: Code) {
        self.0.push((slot, code));
    }

    pub fn keep(&mut self, cx: &mut Cx, value: Typed) -> Slot {
        let slot = Slot::new(cx, value.ty);
        self.store(slot, value.code);
        slot
    }

    /// Evaluates `value` now and reads it later. A variable needs that only if it `may_change`.
    pub fn hoist(&mut self, cx: &mut Cx, value: Typed, may_change: bool) -> Typed {
        match value.code {
            Code::Const(_) => value,
            Code::Slot(_) if !may_change => value,
            _ => {
                let ty = value.ty;
                self.keep(cx, value).read(ty)
            }
        }
    }

    /// The word slot in which an index or a handle will be found.
    pub fn pin(&mut self, cx: &mut Cx, code: Code) -> usize {
        match code {
            Code::Slot(slot) => slot,
            Code::Const(word) => word_slot(cx, word),
            Code::Call(_) => {
                let slot = word_slot(cx, 0);
                self.store(Slot::Word(slot), code);
                slot
            }
        }
    }

    pub fn then(self, last: Typed) -> Typed {
        if self.0.is_empty() {
            return last;
        }
        Typed::new(last.ty, move |cx| {
            for (slot, code) in &self.0 {
                slot.store(code, cx)?;
            }
            last.code.run(cx)
        })
    }
}

/// The operations that one turn of a loop or one call takes from the budget.
#[derive(Clone, Copy)]
pub(super) struct Toll {
    pub operations: u64,
    pub site: Site,
}

impl Toll {
    #[inline(always)]
    pub fn pay(self, cx: &mut Cx) -> Result<(), Stop> {
        match cx.fuel.checked_sub(self.operations) {
            Some(fuel) => cx.fuel = fuel,
            None => return Err(self.refuse(cx)),
        }
        Ok(())
    }

    #[cold]
    fn refuse(self, cx: &mut Cx) -> Stop {
        cx.fail(self.site.unit, EvalAltResult::ErrorTooManyOperations(self.site.position).into())
    }
}
