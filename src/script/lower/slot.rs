//! Where variables and intermediate results are kept.

use super::address::{Address, Root};
use super::typed::Typed;
use crate::script::code::ir::{Local, Op};
use crate::script::code::shortcut::{Action, Shortcut};
use crate::script::code::{Code, Cx};
use crate::script::values::{Type, Value};

/// Whether a value of this type may be a list or map, which is copied if it is changed while shared.
pub fn is_shared(ty: Type) -> bool {
    ty.members().iter().any(|member| member.is_collection() || *member == Type::Built)
}

#[derive(Clone, Copy)]
pub enum Slot {
    Word(Local),
    Value(usize),
}

impl Slot {
    pub fn new(cx: &mut Cx, ty: Type) -> Slot {
        if ty.is_word() { Slot::Word(cx.slots.local(ty)) } else { Slot::holding(cx, Value::default()) }
    }

    pub fn holding(cx: &mut Cx, value: Value) -> Slot {
        Slot::Value(cx.slots.add(value))
    }

    /// The slot whose whole value this code copies, if that is all it does.
    pub fn copied_by(code: &Code) -> Option<usize> {
        match &code.op {
            Op::Helper(_, Some(copy @ Shortcut::Access(Action::Copy, path))) if path.steps.is_empty() => {
                copy.slot()
            }
            _ => None,
        }
    }

    pub fn read(self, ty: Type) -> Typed {
        match self {
            Slot::Word(local) => Typed::new(ty, local.get()),
            Slot::Value(_) => self.address().read(ty),
        }
    }

    pub fn write(self, value: Typed) -> Typed {
        let ty = if value.ty == Type::Never { value.ty } else { Type::Unit };
        let code = match self {
            Slot::Word(local) => local.set(value.code),
            Slot::Value(_) if value.ty.is_word() => self.address().set_word(value, false),
            Slot::Value(_) => self.address().set(value).code,
        };
        Typed::new(ty, code)
    }

    fn release(self) -> Code {
        if let Slot::Value(_) = self { self.address().release() } else { Code::NOTHING }
    }

    fn address(self) -> Address {
        Address::of(Root::Slot(self))
    }
}

/// Clears the slots once `typed` has run. A stale reference to a list would force a copy when the list is
/// next changed.
pub fn releasing(slots: Vec<Slot>, typed: Typed) -> Typed {
    if slots.is_empty() {
        return typed;
    }
    Typed::new(typed.ty, Op::Finally.of([typed.code, Code::sequence(slots.into_iter().map(Slot::release))]))
}

/// Code that evaluates operands early and stores them, where Rhai's order of evaluation requires that.
#[derive(Default)]
pub struct Prelude {
    steps: Vec<Code>,
    shared: Vec<Slot>,
}

impl Prelude {
    pub fn store(&mut self, slot: Slot, value: Typed) {
        self.shared.extend(is_shared(value.ty).then_some(slot));
        self.run(slot.write(value).code);
    }

    pub fn keep(&mut self, cx: &mut Cx, value: Typed) -> Slot {
        let slot = Slot::new(cx, value.ty);
        self.store(slot, value);
        slot
    }

    /// Adds code that is run for its effect.
    pub fn run(&mut self, code: Code) {
        self.steps.push(code);
    }

    /// Evaluates `value` now, and returns code that reads it later. A variable is copied only if it
    /// `may_change` in between.
    pub fn hoist(&mut self, cx: &mut Cx, value: Typed, may_change: bool) -> Typed {
        if value.code.as_constant().is_some() || (value.code.is_inert() && !may_change) {
            return value;
        }
        let ty = value.ty;
        self.keep(cx, value).read(ty)
    }

    /// Evaluates an index, a key or a handle now, and returns inert code that reads it.
    pub fn pin(&mut self, cx: &mut Cx, word: Code) -> Code {
        self.hoist(cx, Typed::new(Type::Int, word), false).code
    }

    pub fn then(self, last: Typed) -> Typed {
        let code = Code::sequence(self.steps.into_iter().chain([last.code]));
        releasing(self.shared, Typed::new(last.ty, code))
    }
}
