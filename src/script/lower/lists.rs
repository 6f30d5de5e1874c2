//! Arrays: literals, and the methods of Rhai's that are lowered.

use std::rc::Rc;

use rhai::{EvalAltResult, Expr, Position};

use super::arithmetic::{equal, offset};
use super::pass::Pass;
use super::place::{Miss, Place, items, items_mut};
use super::typed::{Typed, deliver, evaluate, list_of, merge};
use crate::script::code::Site;
use crate::script::runtime::MAX_LIST_LENGTH;
use crate::script::value::{Fit, Type, Value};

#[derive(Clone, Copy)]
pub(super) enum Method {
    Len,
    IsEmpty,
    /// With the test of equality between an element and the argument.
    Contains(fn(u64, u64) -> bool),
    IndexOf(fn(u64, u64) -> bool),
    Push,
    Append,
    Pad,
    Clear,
    Reverse,
    Pop,
    Shift,
    Remove,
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
            ("index_of", &[wanted]) if wanted != Type::Text => Method::IndexOf(equality(**element, wanted)?),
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
        _ if element.fits(wanted, Fit::Exact) && wanted.is_word() => |x, y| x == y,
        _ => return None,
    })
}

fn check_length(length: usize, site: Site) -> Result<(), Miss> {
    if length <= MAX_LIST_LENGTH {
        return Ok(());
    }
    Err((site.unit, EvalAltResult::ErrorDataTooLarge("Size of array".to_owned(), site.position).into()))
}

impl<'a> Pass<'a> {
    pub fn array(&mut self, exprs: &'a [Expr], position: Position) -> Typed {
        let elements: Vec<_> = exprs.iter().map(|expr| self.value(expr)).collect();
        if elements.iter().any(|element| element.ty == Type::Never) {
            return Typed::UNREACHABLE.after(elements);
        }
        let element = elements.iter().fold(Type::Never, |ty, element| merge(ty, element.ty));
        if list_of(element) == Type::Unknown && element != Type::Unknown {
            return self.unsupported(position, "an array of unlike or deeply nested things is not lowered");
        }
        Typed::new(list_of(element), move |cx| {
            let values = elements.iter().map(|element| evaluate(element, cx)).collect::<Result<_, _>>()?;
            Ok(deliver(Value::List(Rc::new(values)), cx))
        })
    }

    /// The arguments are evaluated before the array is reached.
    pub fn list_method(
        &mut self,
        method: Method,
        list: Place<'a>,
        args: Vec<Typed>,
        position: Position,
    ) -> Typed {
        let Type::List(&element) = list.ty else { unreachable!("the method was found by its receiver") };
        let mut args = args.into_iter();
        let mut arg = || args.next().unwrap_or(Typed::UNIT);
        let (first, second, site) = (arg(), arg(), self.site(position));
        let written = match method {
            Method::Len | Method::IsEmpty | Method::Contains(_) | Method::IndexOf(_) => None,
            Method::Push => Some(list_of(first.ty)),
            Method::Pad => Some(list_of(second.ty)),
            Method::Append => Some(first.ty),
            Method::Clear | Method::Reverse | Method::Pop | Method::Shift | Method::Remove => Some(list.ty),
        };
        if written == Some(Type::Unknown) {
            self.unsupported(position, "arrays are nested too deep");
        }
        written.into_iter().for_each(|ty| self.note_write(&list, ty, position));

        let address = list.address;
        match method {
            Method::Len => {
                Typed::new(Type::Int, move |cx| address.inspect(cx, |list| items(list).len() as u64))
            }
            Method::IsEmpty => {
                Typed::new(Type::Bool, move |cx| address.inspect(cx, |list| items(list).is_empty().into()))
            }
            Method::Contains(equal) => Typed::new(Type::Bool, move |cx| {
                let wanted = first.code.run(cx)?;
                address.inspect(cx, |list| items(list).iter().any(|item| equal(item.word(), wanted)).into())
            }),
            Method::IndexOf(equal) => Typed::new(Type::Int, move |cx| {
                let wanted = first.code.run(cx)?;
                let found = address
                    .inspect(cx, |list| items(list).iter().position(|item| equal(item.word(), wanted)))?;
                Ok(found.map_or(-1, |index| index as i64).cast_unsigned())
            }),
            Method::Pop | Method::Shift | Method::Remove => Typed::new(Type::Mixed, move |cx| {
                let index = match method {
                    Method::Pop => -1,
                    Method::Shift => 0,
                    _ => first.code.run(cx)?.cast_signed(),
                };
                let removed = address.update(cx, |list| {
                    let items = items_mut(list);
                    Ok(offset(items.len(), index).map(|offset| items.remove(offset)))
                })?;
                cx.tag = if removed.is_some() { element } else { Type::Unit };
                Ok(deliver(removed.unwrap_or_default(), cx))
            }),
            _ => Typed::new(Type::Unit, move |cx| {
                let (first, second) = (evaluate(&first, cx)?, evaluate(&second, cx)?);
                address.update(cx, |list| change(method, items_mut(list), first, second, site).map(|()| 0))
            }),
        }
    }
}

#[inline]
fn change(
    method: Method,
    list: &mut Vec<Value>,
    first: Value,
    second: Value,
    site: Site,
) -> Result<(), Miss> {
    match method {
        Method::Push => check_length(list.len() + 1, site).map(|()| list.push(first)),
        Method::Append => check_length(list.len() + items(&first).len(), site)
            .map(|()| list.extend_from_slice(items(&first))),
        Method::Pad => {
            let length = usize::try_from(first.word().cast_signed()).unwrap_or(0).max(list.len());
            check_length(length, site).map(|()| list.resize(length, second))
        }
        Method::Clear => {
            list.clear();
            Ok(())
        }
        _ => {
            list.reverse();
            Ok(())
        }
    }
}
