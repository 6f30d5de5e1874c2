//! Code together with its type, its conversions, and its calls of Rust.

use super::address::{Address, Root};
use super::slot::Slot;
use crate::script::code::helper::{Given, Helper};
use crate::script::code::ir::{Op, Pure};
use crate::script::code::shortcut::Shortcut;
use crate::script::code::{Code, Cx, Failed, Location, MOST_OPERANDS};
use crate::script::values::{Fit, Native, Type, Value};

/// What an expression lowers to. Its code is never run if the function has met an obstacle.
#[derive(Clone)]
pub struct Typed {
    pub ty: Type,
    pub code: Code,
}

impl Typed {
    pub const UNIT: Typed = Typed::new(Type::Unit, Code::NOTHING);
    pub const UNKNOWN: Typed = Typed::new(Type::Unknown, Code::NOTHING);
    pub const UNREACHABLE: Typed = Typed::new(Type::Never, Code::NOTHING);

    pub const fn new(ty: Type, code: Code) -> Typed {
        Typed { ty, code }
    }

    /// A call of Rust, whose result is of type `ty`.
    pub fn rust<const N: usize>(
        name: &'static str,
        ty: Type,
        args: [Typed; N],
        cx: &mut Cx,
        f: impl Fn(&mut Cx, [Value; N]) -> Result<Value, Failed> + 'static,
    ) -> Typed {
        Typed::rust_after(Vec::new(), name, ty, args, cx, f)
    }

    /// The same, with other operands before those of its arguments.
    pub fn rust_after<const N: usize>(
        mut operands: Vec<Code>,
        name: &'static str,
        ty: Type,
        args: [Typed; N],
        cx: &mut Cx,
        f: impl Fn(&mut Cx, [Value; N]) -> Result<Value, Failed> + 'static,
    ) -> Typed {
        let args = give(args.into(), &mut operands, cx);
        let args: [Given; N] = std::array::from_fn(|index| args[index]);
        let helper = Helper::valued(name, ty, move |cx| {
            let args = args.map(|arg| arg.take(cx));
            f(cx, args)
        });
        Typed::new(ty, helper.of(operands))
    }

    /// The same with any number of arguments, which `f` must take.
    pub fn variadic(
        name: &'static str,
        ty: Type,
        args: Vec<Typed>,
        cx: &mut Cx,
        f: impl Fn(&mut Cx, &[Given]) -> Result<Value, Failed> + 'static,
    ) -> Typed {
        let mut operands = Vec::new();
        let args = give(args, &mut operands, cx);
        Typed::new(ty, Helper::valued(name, ty, move |cx| f(cx, &args)).of(operands))
    }

    /// Gives a call of Rust a shortcut.
    pub fn unless(mut self, shortcut: Option<Shortcut>) -> Typed {
        if let Op::Helper(_, none) = &mut self.code.op {
            *none = shortcut;
        }
        self
    }

    /// Lets a call of Rust use the fuel.
    pub fn metered(mut self) -> Typed {
        if let Op::Helper(helper, _) = &mut self.code.op {
            helper.is_metered = true;
        }
        self
    }

    /// Stands for a value that only the interpreter can compute, so that checking can go on.
    pub fn interpreted(ty: Type) -> Typed {
        Typed::new(
            ty,
            Helper::new("interpreted", |_| unreachable!("code with an obstacle is not run")).of([]),
        )
    }

    pub fn word<T: Native>(value: T) -> Typed {
        Typed::new(T::ty(), Code::constant(value.into_value().word()))
    }

    pub fn as_constant(&self, ty: Type) -> Option<u64> {
        self.code.as_constant().filter(|_| self.ty == ty)
    }

    pub fn discarded(self) -> Typed {
        Typed { ty: if self.ty == Type::Never { Type::Never } else { Type::Unit }, ..self }
    }

    /// Adapts the code to give a value of `ty`, which is its own type or a wider one.
    pub fn coerce(self, ty: Type) -> Code {
        if ty.is_word() || !self.ty.is_word() || self.ty == Type::Never {
            return self.code;
        }
        Address::of(Root::Accumulator).set_word(self, false)
    }

    /// The reverse, for a value that is known to be of type `ty`.
    pub fn unboxed(self, ty: Type) -> Typed {
        if self.ty.is_word() || !ty.is_word() {
            return Typed { ty, ..self };
        }
        Typed::new(ty, Code::sequence([self.code, Address::of(Root::Accumulator).word()]))
    }

    /// Converts it to `wanted`, which it must fit at least by turning integers into floats.
    pub fn widened(self, wanted: Type, cx: &mut Cx) -> Typed {
        match self.ty {
            ty if ty.fits(wanted, Fit::Exact) && ty.is_word() == wanted.is_word() => self,
            Type::Int => Typed::new(wanted, to_float(self.code)),
            _ => Typed::rust("widen", wanted, [self], cx, |_, [value]| Ok(value.widened())),
        }
    }

    /// Runs `before` for its effects first.
    pub fn after(self, before: impl IntoIterator<Item = Typed>) -> Typed {
        let mut ty = self.ty;
        let before =
            before.into_iter().inspect(|step| ty = if step.ty == Type::Never { step.ty } else { ty });
        let code = Code::sequence(before.map(|step| step.code).chain([self.code]));
        Typed { ty, code }
    }
}

pub fn to_float(integer: Code) -> Code {
    let float = |word: u64| (word.cast_signed() as f64).to_bits();
    match integer.op {
        Op::Const(word) => Code::constant(float(word)),
        Op::Setting(word) => Op::Setting(float(word)).of([]),
        _ => Pure::ToFloat.of([integer]),
    }
}

/// Adds operands that evaluate the arguments of a helper in order, and says where it will find each. A word is its own
/// operand, as far as there is room.
pub fn give(args: Vec<Typed>, operands: &mut Vec<Code>, cx: &mut Cx) -> Vec<Given> {
    // No code runs after this argument, so it and the later ones can stay where they are.
    let last_active =
        args.iter().rposition(|arg| !arg.code.is_inert() && Slot::copied_by(&arg.code).is_none());
    let one = |(index, arg): (usize, Typed)| {
        let (has_room, is_settled) = (operands.len() < MOST_OPERANDS, Some(index) >= last_active);
        let (given, operand) = match (arg.code.as_constant(), Slot::copied_by(&arg.code)) {
            _ if arg.ty.is_word() && has_room => (Given::Word(arg.ty.interned(), operands.len()), arg.code),
            (Some(word), _) if arg.ty.is_word() => return Given::Constant(arg.ty.interned(), word),
            (_, Some(slot)) if is_settled => (Given::Lent(slot), Code::NOTHING),
            _ if is_settled && !arg.ty.is_word() => (Given::Accumulator, arg.code),
            _ => {
                let slot = cx.slots.add(Value::default());
                (Given::Moved(slot), Slot::Value(slot).write(arg).code)
            }
        };
        operands.push(operand);
        given
    };
    args.into_iter().enumerate().map(one).collect()
}

/// The operations that one turn of a loop or one call takes from the budget.
#[derive(Clone, Copy)]
pub struct Toll {
    pub operations: u64,
    pub location: Location,
}

impl Toll {
    pub fn pay(self) -> Code {
        let refuel = move |cx: &mut Cx| {
            cx.refuel(self.operations).map(|()| 0).map_err(|error| cx.fail(self.location.file, error))
        };
        Helper::new("pay", refuel).metered().unless(Some(Shortcut::Pay(self.operations)), [])
    }
}
