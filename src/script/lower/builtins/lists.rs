//! Arrays: literals, and the methods of Rhai's that are lowered.

use std::ops::Range;
use std::rc::Rc;

use rhai::{Expr, Position};

use super::arithmetic::{equal, offset};
use crate::script::code::ir::Pure;
use crate::script::code::shortcut::Action;
use crate::script::code::{Cx, Failed};
use crate::script::lower::address::Address;
use crate::script::lower::lvalue::Lvalue;
use crate::script::lower::pass::Pass;
use crate::script::lower::size::{check_size, size};
use crate::script::lower::typed::Typed;
use crate::script::values::{Fit, Native, Type, Value};

#[derive(Clone, Copy)]
pub enum Method {
    Len,
    IsEmpty,
    /// With the test of equality between an element and the argument.
    Contains(fn(u64, u64) -> bool),
    IndexOf(fn(u64, u64) -> bool),
    Get,
    Extract,
    Push,
    Insert,
    Append,
    Pad,
    Clear,
    Reverse,
    Pop,
    Shift,
    Remove,
    Drain,
    Truncate,
    Chop,
}

impl Method {
    pub const PROPERTIES: [&str; 2] = ["len", "is_empty"];

    /// `args` starts with the array.
    pub fn find(name: &str, args: &[Type]) -> Option<Method> {
        let [Type::List(element), args @ ..] = args else { return None };
        Some(match (name, args) {
            ("len", []) => Method::Len,
            ("is_empty", []) => Method::IsEmpty,
            ("contains", &[wanted]) => Method::Contains(equality(**element, wanted)?),
            ("index_of", &[wanted]) => Method::IndexOf(equality(**element, wanted)?),
            ("get", [Type::Int]) => Method::Get,
            ("extract", [Type::Int] | [Type::Int, Type::Int]) => Method::Extract,
            ("drain", [Type::Int, Type::Int]) => Method::Drain,
            ("truncate", [Type::Int]) => Method::Truncate,
            ("chop", [Type::Int]) => Method::Chop,
            ("insert", [Type::Int, _]) => Method::Insert,
            ("push", [_]) => Method::Push,
            ("append", [Type::List(_)]) => Method::Append,
            ("pad", [Type::Int, _]) => Method::Pad,
            ("clear", []) => Method::Clear,
            ("reverse", []) => Method::Reverse,
            ("pop", []) => Method::Pop,
            ("shift", []) => Method::Shift,
            ("remove", [Type::Int]) => Method::Remove,
            _ => return None,
        })
    }
}

fn equality(element: Type, wanted: Type) -> Option<fn(u64, u64) -> bool> {
    Some(match (element, wanted) {
        (Type::Float, Type::Float) => |x, y| equal(f64::from_bits(x), f64::from_bits(y)),
        (Type::Float, Type::Int) => |x, y| equal(f64::from_bits(x), y.cast_signed() as f64),
        (Type::Int, Type::Float) => |x, y| equal(x.cast_signed() as f64, f64::from_bits(y)),
        _ if element.fits(wanted, Fit::Exact) && wanted.is_word() && wanted != Type::Unit => |x, y| x == y,
        _ => return None,
    })
}

/// The range of indexes that `start` and `count` select in an array of this `length`. A negative `start`
/// counts from the end.
fn part(length: usize, start: i64, count: i64) -> Range<usize> {
    let clamped = |number: u64, most: usize| usize::try_from(number).map_or(most, |number| number.min(most));
    let from_edge = clamped(start.unsigned_abs(), length);
    let start = if start < 0 { length - from_edge } else { from_edge };
    start..start + clamped(count.max(0).cast_unsigned(), length - start)
}

/// `a + b`.
pub fn concatenated(lists: Vec<Typed>, cx: &mut Cx) -> Typed {
    let ty = lists.iter().fold(Type::Never, |ty, list| ty.join(list.ty));
    Typed::variadic("concatenate", ty, lists, cx, |cx, lists| {
        let (mut first, second) = (lists[0].take(cx), lists[1].take(cx));
        check_size(size(&first) + size(&second), cx)?;
        first.items_mut().extend_from_slice(second.items());
        Ok(first)
    })
}

pub fn empty(ty: Type, cx: &mut Cx) -> Typed {
    literal(ty, Vec::new(), cx)
}

fn literal(ty: Type, elements: Vec<Typed>, cx: &mut Cx) -> Typed {
    let is_flat = elements.iter().all(|element| element.ty.is_word());
    Typed::variadic("array", ty, elements, cx, move |cx, elements| {
        let mut list = cx.spare.take().unwrap_or_default();
        Rc::make_mut(&mut list).extend(elements.iter().map(|element| element.take(cx)));
        let list = Value::List(list);
        if is_flat { Ok(list) } else { check_size(size(&list), cx).map(|()| list) }
    })
}

pub fn push(list: Address, item: Typed, cx: &mut Cx) -> Typed {
    let shortcut = list.shortcut(Action::Push(item.ty.interned())).filter(|_| item.ty.is_word());
    let push = list.rust("push", Type::Unit, [item], cx, |list, cx, [item]| {
        list.grow(cx, 1 + size(&item), |list| list.items_mut().push(item))
    });
    push.unless(shortcut)
}

impl<'a> Pass<'a> {
    pub fn array(&mut self, exprs: &'a [Expr], position: Position) -> Typed {
        let elements: Vec<_> = exprs.iter().map(|expr| self.value(expr)).collect();
        if elements.iter().any(|element| element.ty == Type::Never) {
            return Typed::UNREACHABLE.after(elements);
        }
        let ty = Type::list(elements.iter().fold(Type::Never, |ty, element| ty.join(element.ty)));
        self.require_known(ty, position);
        literal(ty, elements, self.cx)
    }

    /// The arguments are evaluated before the array is reached.
    pub fn list_method(
        &mut self,
        method: Method,
        list: Lvalue<'a>,
        args: Vec<Typed>,
        position: Position,
    ) -> Typed {
        let Type::List(&element) = list.ty else { unreachable!("the method was found by its receiver") };
        let mut args = args.into_iter();
        let first = args.next().unwrap_or(Typed::word(if let Method::Pop = method { -1_i64 } else { 0 }));
        let second = args.next().unwrap_or(Typed::word(i64::MAX));
        let written = match method {
            Method::Len
            | Method::IsEmpty
            | Method::Contains(_)
            | Method::IndexOf(_)
            | Method::Get
            | Method::Extract => None,
            Method::Push => Some(Type::list(first.ty)),
            Method::Pad | Method::Insert => Some(Type::list(second.ty)),
            Method::Append => Some(first.ty),
            _ => Some(list.ty),
        };
        if let Some(ty) = written {
            self.require_known(ty, position);
            self.note_write(&list, ty, position);
        }

        let (address, cx) = (list.address, &mut *self.cx);
        match method {
            Method::Len => Typed::new(Type::Int, address.length()),
            Method::IsEmpty => Typed::new(Type::Bool, Pure::Not.of([address.length()])),
            Method::Contains(equal) => {
                address.rust("contains", Type::Bool, [first], cx, move |list, cx, [wanted]| {
                    let wanted = wanted.into_word();
                    list.inspect(cx, |list| {
                        list.items().iter().any(|item| equal(item.word(), wanted)).into_value()
                    })
                })
            }
            Method::IndexOf(equal) => {
                address.rust("index_of", Type::Int, [first], cx, move |list, cx, [wanted]| {
                    let wanted = wanted.into_word();
                    let found = list.inspect(cx, |list| {
                        list.items().iter().position(|item| equal(item.word(), wanted))
                    })?;
                    Ok(found.map_or(-1, |index| index as i64).into_value())
                })
            }
            Method::Get => address.rust("get", element.join(Type::Unit), [first], cx, |list, cx, [index]| {
                let get = |list: &Value| {
                    offset(list.length(), i64::from_value(index)).map(|offset| list.item(offset))
                };
                list.inspect(cx, |list| get(list).unwrap_or_default())
            }),
            Method::Pop | Method::Shift | Method::Remove => {
                let ty = element.join(Type::Unit);
                let shortcut =
                    address.shortcut(Action::Pop).filter(|_| matches!(method, Method::Pop) && !ty.is_word());
                let remove = address.rust("remove", ty, [first], cx, |list, cx, [index]| {
                    let remove = |items: &mut Vec<Value>| {
                        offset(items.len(), i64::from_value(index)).map(|offset| items.remove(offset))
                    };
                    list.update(cx, |list| remove(list.items_mut()).unwrap_or_default())
                });
                remove.unless(shortcut)
            }
            Method::Extract | Method::Drain => {
                address.rust("part", list.ty, [first, second], cx, move |list, cx, args| {
                    let [start, count] = args.map(i64::from_value);
                    let part = list.inspect(cx, |list| part(list.length(), start, count))?;
                    let items = match method {
                        Method::Drain => list.update(cx, |list| list.items_mut().drain(part).collect()),
                        _ => list.inspect(cx, |list| part.map(|index| list.item(index)).collect::<Vec<_>>()),
                    };
                    items.map(Value::from)
                })
            }
            Method::Push => push(address, first, cx),
            _ => address.rust("change", Type::Unit, [first, second], cx, move |list, cx, [first, second]| {
                change(method, list, first, second, cx)
            }),
        }
    }
}

fn change(
    method: Method,
    address: &Address,
    first: Value,
    second: Value,
    cx: &mut Cx,
) -> Result<Value, Failed> {
    let length = address.inspect(cx, |list| list.items().len())?;
    let number = || first.word().cast_signed();
    let count = || usize::try_from(number()).unwrap_or(0);
    let added = match method {
        Method::Append => size(&first),
        Method::Insert => 1 + size(&second),
        Method::Pad => count().saturating_sub(length).saturating_mul(1 + size(&second)),
        _ => 0,
    };
    address.grow(cx, added, |list| match (method, list.items_mut()) {
        (Method::Append, items) => items.extend_from_slice(first.items()),
        (Method::Insert, items) => items.insert(part(length, number(), 0).start, second),
        (Method::Pad, items) => items.resize(count().max(length), second),
        (Method::Truncate, items) => items.truncate(count()),
        (Method::Chop, items) => drop(items.drain(..length.saturating_sub(count()))),
        (Method::Clear, items) => items.clear(),
        (_, items) => items.reverse(),
    })
}
