//! Rhai's own operators and functions on numbers and booleans.

use std::f64::consts;
use std::ops::{BitAnd, BitOr, BitXor};

use rhai::EvalAltResult;

use super::arithmetic::{self, at_least, equal, greater};
use crate::script::code::helper::Helper;
use crate::script::code::ir::{FloatOp, Op, Pure, Relation};
use crate::script::code::shortcut::{Checked, Shortcut};
use crate::script::code::{Code, Cx, Failed, Location};
use crate::script::lower::typed::{Typed, to_float};
use crate::script::values::{Native, Type};

/// Makes the code of a call from that of its arguments.
pub type Builder = Box<dyn FnOnce(Vec<Typed>, Location) -> Typed>;

/// The functions below that may also be written as properties.
pub const PROPERTIES: [&str; 11] = [
    "is_zero",
    "is_odd",
    "is_even",
    "floor",
    "ceiling",
    "round",
    "int",
    "fraction",
    "is_nan",
    "is_finite",
    "is_infinite",
];

type OfFloat = fn(f64) -> f64;

/// The functions of one float that machine code leaves to Rust.
const OF_A_FLOAT: &[(&str, OfFloat)] = &[
    ("exp", f64::exp),
    ("ln", f64::ln),
    ("log", f64::log10),
    ("round", f64::round),
    ("int", f64::trunc),
    ("fraction", f64::fract),
    ("sin", f64::sin),
    ("cos", f64::cos),
    ("tan", f64::tan),
    ("asin", f64::asin),
    ("acos", f64::acos),
    ("atan", f64::atan),
    ("sinh", f64::sinh),
    ("cosh", f64::cosh),
    ("tanh", f64::tanh),
];

pub fn find(name: &str, args: &[Type]) -> Option<Builder> {
    use Type::{Bool, Float, Int};
    match (name, args) {
        ("PI", []) => Some(Box::new(|_, _| Typed::word(consts::PI))),
        ("E", []) => Some(Box::new(|_, _| Typed::word(consts::E))),
        ("+" | "to_int", [Int]) | ("+" | "to_float", [Float]) => Some(Box::new(|mut args, _| args.remove(0))),
        ("!", [Bool]) => Some(pure(Pure::Not, |[x]: [bool; 1]| !x)),
        (_, [Int]) => of_integer(name),
        (_, [Float]) => of_float(name),
        (_, [Int, Int]) => of_integers(name),
        (_, [Bool, Bool]) => exact::<bool>(name),
        ("log", [Float, Float]) => Some(rust("log", |[x, base]: [f64; 2]| x.log(base))),
        ("atan", [Float, Float]) => Some(rust("atan", |[x, y]: [f64; 2]| x.atan2(y))),
        ("hypot", [Float, Float]) => Some(rust("hypot", |[x, y]: [f64; 2]| x.hypot(y))),
        (_, [Int | Float, Int | Float]) => of_floats(name),
        ("==" | "!=", &[a, b]) => equality(name == "==", a, b),
        _ => None,
    }
}

fn of_integer(name: &str) -> Option<Builder> {
    Some(match name {
        "-" => checked(Checked::Negate, |[x]| arithmetic::negate(x)),
        "abs" => checked(Checked::Abs, |[x]| arithmetic::absolute(x)),
        "sign" => rust("sign", |[x]: [i64; 1]| x.signum()),
        "to_float" => pure(Pure::ToFloat, |[x]: [i64; 1]| x as f64),
        "is_zero" => pure(Pure::Not, |[x]: [i64; 1]| x == 0),
        "is_odd" => rust("is_odd", |[x]: [i64; 1]| x % 2 != 0),
        "is_even" => rust("is_even", |[x]: [i64; 1]| x % 2 == 0),
        _ => return None,
    })
}

fn of_float(name: &str) -> Option<Builder> {
    let instruction = |op, f: fn(f64) -> f64| pure(Pure::Float(op), move |[x]| f(x));
    let test = |name, f: fn(f64) -> bool| rust(name, move |[x]| f(x));
    Some(match name {
        "-" => instruction(FloatOp::Negate, |x| -x),
        "abs" => instruction(FloatOp::Abs, f64::abs),
        "sqrt" => instruction(FloatOp::Sqrt, f64::sqrt),
        "floor" => instruction(FloatOp::Floor, f64::floor),
        "ceiling" => instruction(FloatOp::Ceiling, f64::ceil),
        "sign" => fallible("sign", None, |[x]| arithmetic::sign(x)),
        "to_int" => checked(Checked::Truncate, |[x]| arithmetic::truncate(x)),
        "is_zero" => test("is_zero", |x| x == 0.0),
        "is_nan" => test("is_nan", f64::is_nan),
        "is_finite" => test("is_finite", f64::is_finite),
        "is_infinite" => test("is_infinite", f64::is_infinite),
        _ => {
            let &(name, f) = OF_A_FLOAT.iter().find(|function| function.0 == name)?;
            rust(name, move |[x]| f(x))
        }
    })
}

fn of_integers(name: &str) -> Option<Builder> {
    let operator = |op, f: fn(i64, i64) -> arithmetic::Checked| checked(op, move |[x, y]| f(x, y));
    let shift =
        |name, shortcut, f: fn(i64, i64) -> i64| fallible(name, Some(shortcut), move |[x, y]| Ok(f(x, y)));
    Some(match name {
        "+" => operator(Checked::Add, arithmetic::add),
        "-" => operator(Checked::Subtract, arithmetic::subtract),
        "*" => operator(Checked::Multiply, arithmetic::multiply),
        "/" => operator(Checked::Divide, arithmetic::divide),
        "%" => operator(Checked::Remainder, arithmetic::remainder),
        "**" => fallible("power", None, |[x, y]| arithmetic::power(x, y)),
        "<<" => shift("shift_left", Shortcut::ShiftLeft, arithmetic::shift_left),
        ">>" => shift("shift_right", Shortcut::ShiftRight, arithmetic::shift_right),
        "min" => pure(Pure::Min, |[x, y]: [i64; 2]| x.min(y)),
        "max" => pure(Pure::Max, |[x, y]: [i64; 2]| x.max(y)),
        _ => return exact::<i64>(name),
    })
}

fn relation(name: &str) -> Option<Relation> {
    Some(match name {
        "==" => Relation::Equal,
        "!=" => Relation::Unequal,
        "<" => Relation::Less,
        "<=" => Relation::AtMost,
        ">" => Relation::Greater,
        ">=" => Relation::AtLeast,
        _ => return None,
    })
}

/// The operators that integers and booleans share.
fn exact<T>(name: &str) -> Option<Builder>
where
    T: Native + Ord + BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T>,
{
    let operator = |op, f: fn(T, T) -> T| pure(op, move |[x, y]| f(x, y));
    Some(match name {
        "&" => operator(Pure::And, T::bitand),
        "|" => operator(Pure::Or, T::bitor),
        "^" => operator(Pure::Xor, T::bitxor),
        _ => {
            let relation = relation(name)?;
            pure(Pure::Compare(relation), move |[x, y]: [T; 2]| match relation {
                Relation::Equal => x == y,
                Relation::Unequal => x != y,
                Relation::Less => x < y,
                Relation::AtMost => x <= y,
                Relation::Greater => x > y,
                Relation::AtLeast => x >= y,
            })
        }
    })
}

fn of_floats(name: &str) -> Option<Builder> {
    let instruction = |op, f: fn(f64, f64) -> f64| pure(Pure::Float(op), move |[x, y]| f(x, y));
    Some(match name {
        "+" => instruction(FloatOp::Add, |x, y| x + y),
        "-" => instruction(FloatOp::Subtract, |x, y| x - y),
        "*" => instruction(FloatOp::Multiply, |x, y| x * y),
        "/" => instruction(FloatOp::Divide, |x, y| x / y),
        "%" => rust("remainder", |[x, y]: [f64; 2]| x % y),
        "**" => rust("power", |[x, y]: [f64; 2]| x.powf(y)),
        // Not `f64::min`: Rhai gives the second argument if either is NaN.
        "min" => instruction(FloatOp::Min, |x, y| if x <= y { x } else { y }),
        "max" => instruction(FloatOp::Max, |x, y| if x >= y { x } else { y }),
        _ => {
            let relation = relation(name)?;
            fallible("compare", Some(Shortcut::Compare(relation)), move |[x, y]| {
                Ok(match relation {
                    Relation::Equal => equal(x, y),
                    Relation::Unequal => !equal(x, y),
                    Relation::Less => greater(y, x),
                    Relation::AtMost => at_least(y, x),
                    Relation::Greater => greater(x, y),
                    Relation::AtLeast => at_least(x, y),
                })
            })
        }
    })
}

/// Equality of anything but numbers. Interned strings and handles are equal when their words are.
fn equality(wants_equal: bool, a: Type, b: Type) -> Option<Builder> {
    let are_alike = a.rhai_id()? == b.rhai_id()?;
    if !are_alike || a == Type::Unit {
        return Some(Box::new(move |args, _| Typed::word(are_alike == wants_equal).after(args)));
    }
    exact::<i64>(if wants_equal { "==" } else { "!=" }).filter(|_| a.is_word() && b.is_word())
}

/// A function that is an operation of the IR. `f` is only for arguments that are constants.
fn pure<A: Native, R: Native, const N: usize>(op: Pure, f: impl Fn([A; N]) -> R + 'static) -> Builder {
    Box::new(move |args, _| {
        let operands = operands::<A, N>(args);
        Typed::new(R::ty(), folded(&operands, |args| Some(f(args))).unwrap_or_else(|| op.of(operands)))
    })
}

fn rust<A: Native, R: Native, const N: usize>(
    name: &'static str,
    f: impl Fn([A; N]) -> R + 'static,
) -> Builder {
    fallible(name, None, move |args| Ok(f(args)))
}

fn checked<A: Native, const N: usize>(
    op: Checked,
    f: impl Fn([A; N]) -> arithmetic::Checked + 'static,
) -> Builder {
    fallible("arithmetic", Some(Shortcut::Checked(op)), f)
}

/// `f` may give the message of an arithmetic error.
fn fallible<A: Native, R: Native, const N: usize>(
    name: &'static str,
    shortcut: Option<Shortcut>,
    f: impl Fn([A; N]) -> Result<R, String> + 'static,
) -> Builder {
    Box::new(move |args, location| {
        let operands = operands::<A, N>(args);
        let code = folded(&operands, |args| f(args).ok()).unwrap_or_else(|| {
            let apply =
                move |cx: &mut Cx| match f(std::array::from_fn(|index| A::from_word(cx.operands[index]))) {
                    Ok(result) => Ok(result.into_value().into_word()),
                    Err(message) => Err(refuse(message, location, cx)),
                };
            Helper::new(name, apply).unless(shortcut, operands)
        });
        Typed::new(R::ty(), code)
    })
}

/// A function of floats takes integers too.
fn operands<A: Native, const N: usize>(args: Vec<Typed>) -> [Code; N] {
    let is_widened = |arg: &Typed| (arg.ty, A::ty()) == (Type::Int, Type::Float);
    let mut args = args.into_iter().map(|arg| if is_widened(&arg) { to_float(arg.code) } else { arg.code });
    std::array::from_fn(|_| args.next().expect("a builder is found by its arguments"))
}

/// The result if all the operands are constants. What is made from a setting is a setting.
fn folded<A: Native, R: Native, const N: usize>(
    operands: &[Code; N],
    f: impl Fn([A; N]) -> Option<R>,
) -> Option<Code> {
    let words: Vec<u64> = operands.iter().map(Code::as_constant).collect::<Option<_>>()?;
    let word = f(std::array::from_fn(|index| A::from_word(words[index])))?.into_value().into_word();
    let is_setting =
        R::ty() != Type::Bool && operands.iter().any(|operand| matches!(operand.op, Op::Setting(_)));
    Some(if is_setting { Op::Setting(word) } else { Op::Const(word) }.of([]))
}

fn refuse(message: String, location: Location, cx: &mut Cx) -> Failed {
    cx.fail(location.file, EvalAltResult::ErrorArithmetic(message, location.position).into())
}
