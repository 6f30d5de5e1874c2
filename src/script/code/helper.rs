//! Helpers: the Rust closures that machine code calls, and how they get their arguments.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use super::ir::{Code, Op};
use super::shortcut::Shortcut;
use super::{Cx, Failed, Failure};
use crate::script::values::{Native, Type, Value};

/// A closure that reads its arguments from [`Cx::operands`].
#[derive(Clone)]
pub struct Helper {
    pub name: &'static str,
    /// The address of [`enter`] for the closure's type.
    entry: usize,
    closure: Rc<dyn Any>,
    /// Whether it uses [`Cx::fuel`], which machine code otherwise keeps in a register.
    pub is_metered: bool,
    pub always_fails: bool,
}

extern "C" fn enter<F: Fn(&mut Cx) -> Result<u64, Failed>>(cx: &mut Cx, closure: &F) -> u64 {
    let result = catch_unwind(AssertUnwindSafe(|| closure(cx))).unwrap_or_else(|panic| {
        cx.failure = Some(Box::new(Failure::Panic(panic)));
        Err(Failed)
    });
    result.unwrap_or(0)
}

impl Helper {
    pub fn new<F: Fn(&mut Cx) -> Result<u64, Failed> + 'static>(name: &'static str, closure: F) -> Helper {
        let entry = (enter::<F> as *const ()).expose_provenance();
        Helper { name, entry, closure: Rc::new(closure), is_metered: false, always_fails: false }
    }

    /// One whose result is of type `ty`, which may be any.
    pub fn valued(
        name: &'static str,
        ty: Type,
        closure: impl Fn(&mut Cx) -> Result<Value, Failed> + 'static,
    ) -> Helper {
        let is_word = ty.is_word();
        let helper = Helper::new(name, move |cx| {
            let value = closure(cx)?;
            if is_word {
                return Ok(value.into_word());
            }
            cx.acc.set(value);
            Ok(0)
        });
        Helper { always_fails: ty == Type::Never, ..helper }
    }

    pub fn metered(self) -> Helper {
        Helper { is_metered: true, ..self }
    }

    /// The function to call, with the context and [`Helper::closure_address`].
    pub fn entry_address(&self) -> u64 {
        self.entry as u64
    }

    pub fn closure_address(&self) -> u64 {
        Rc::as_ptr(&self.closure).expose_provenance() as u64
    }

    pub fn of(self, operands: impl IntoIterator<Item = Code>) -> Code {
        Op::Helper(self, None).of(operands)
    }

    pub fn unless(self, shortcut: Option<Shortcut>, operands: impl IntoIterator<Item = Code>) -> Code {
        Op::Helper(self, shortcut).of(operands)
    }
}

/// Where a helper finds one of its arguments. It must take them all before it changes the accumulator.
#[derive(Clone, Copy)]
pub enum Given {
    /// At this index of [`Cx::operands`].
    Word(&'static Type, usize),
    Constant(&'static Type, u64),
    Accumulator,
    /// In a slot that was filled for this call alone.
    Moved(usize),
    /// In a variable's slot.
    Lent(usize),
}

impl Given {
    pub fn take(self, cx: &mut Cx) -> Value {
        match self {
            Given::Word(ty, index) => Value::Word(ty, cx.operands[index]),
            Given::Constant(ty, word) => Value::Word(ty, word),
            Given::Accumulator => std::mem::take(&mut cx.acc),
            Given::Moved(slot) => std::mem::take(&mut cx.slots[slot]),
            Given::Lent(slot) => cx.slots[slot].clone(),
        }
    }

    pub fn native<T: Native>(self, cx: &mut Cx) -> T {
        if let Given::Lent(slot) = self { T::copy_of(&cx.slots[slot]) } else { T::from_value(self.take(cx)) }
    }
}
