//! Sorts that are stable, stop at an error and survive an order that is not total.

use std::cmp::Ordering;

use rhai::{Array, Dynamic, FnPtr, FuncRegistration, Module, NativeCallContext};

use super::{MergeSort, unordered};
use crate::script::interpreter::engine::refusal;
use crate::script::values::fault::{Fault, RhaiResult};
use crate::script::values::{Symbols, Type, Value};

pub fn declare(module: &mut Module) {
    type Sort = fn(&NativeCallContext, &[Dynamic], &FnPtr) -> RhaiResult<Array>;
    for (name, sort) in [("sort", by_comparer as Sort), ("sort_by", by_comparer), ("sort_by_key", by_key)] {
        FuncRegistration::new(name).with_purity(false).set_into_module(
            module,
            move |context: NativeCallContext, items: &mut Array, f: FnPtr| -> RhaiResult<()> {
                *items = sort(&context, items, &f)?;
                Ok(())
            },
        );
    }
    for name in ["order", "order_by"] {
        module.set_native_fn(name, |context: NativeCallContext, items: &mut Array, comparer: FnPtr| {
            by_comparer(&context, items, &comparer)
        });
    }
    for name in ["min_by", "max_by"] {
        module.set_native_fn(name, move |context: NativeCallContext, items: &mut Array, key: FnPtr| {
            extreme(name, keys(&context, items, &key)?.iter())
                .map(|index| items[index].clone())
                .map_err(refusal)
        });
    }
}

fn by_comparer(context: &NativeCallContext, items: &[Dynamic], comparer: &FnPtr) -> RhaiResult<Array> {
    merge_sort(items, |a, b| {
        says_first(&comparer.call_raw(context, None, [a.clone(), b.clone()])?).map_err(refusal)
    })
    .map(|sort| sort.applied(items))
}

/// Whether a comparer's answer puts its first argument before its second.
pub fn says_first(answer: &Dynamic) -> Result<bool, Fault> {
    answer
        .as_bool()
        .ok()
        .or_else(|| number(answer).map(|sign| sign < 0.0))
        .ok_or_else(|| Fault::new(format!("a comparer must return a number or a bool, not `{answer:?}`")))
}

fn by_key(context: &NativeCallContext, items: &[Dynamic], key: &FnPtr) -> RhaiResult<Array> {
    in_order(keys(context, items, key)?.iter(), items).map_err(refusal)
}

/// What is sorted or added up, as either the interpreter or lowered code holds it.
pub trait Operand: Clone {
    fn int(&self) -> Option<i64>;
    fn float(&self) -> Option<f64>;
    /// For all but plain numbers.
    fn dynamic(&self) -> Dynamic;

    fn compare(&self, other: &Self) -> Result<Ordering, Fault> {
        let plain = match (self.int(), other.int()) {
            (Some(a), Some(b)) => Some(a.cmp(&b)),
            _ => self.float().zip(other.float()).and_then(|(a, b)| a.partial_cmp(&b)),
        };
        plain.map_or_else(|| compare_keys(&self.dynamic(), &other.dynamic()), Ok)
    }
}

impl Operand for &Dynamic {
    fn int(&self) -> Option<i64> {
        self.as_int().ok()
    }

    fn float(&self) -> Option<f64> {
        self.as_float().ok()
    }

    fn dynamic(&self) -> Dynamic {
        (*self).clone()
    }

    fn compare(&self, other: &Self) -> Result<Ordering, Fault> {
        compare_keys(self, other)
    }
}

impl Operand for (&Value, &Symbols) {
    fn int(&self) -> Option<i64> {
        if let Value::Word(Type::Int, word) = *self.0 { Some(word.cast_signed()) } else { None }
    }

    fn float(&self) -> Option<f64> {
        if let Value::Word(Type::Float, word) = *self.0 { Some(f64::from_bits(word)) } else { None }
    }

    fn dynamic(&self) -> Dynamic {
        self.0.to_dynamic(self.1)
    }
}

/// The items in the order of their keys.
pub fn in_order<T: Clone>(
    keys: impl Iterator<Item = impl Operand> + Clone,
    items: &[T],
) -> Result<Vec<T>, Fault> {
    fn sorted<K: PartialOrd, T: Clone>(keys: Vec<K>, items: &[T]) -> Vec<T> {
        let mut keyed: Vec<_> = keys.into_iter().zip(items).collect();
        keyed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
        keyed.into_iter().map(|(_, item)| item.clone()).collect()
    }
    // The order of plain numbers is total, which lets the faster sort be used.
    if let Some(ints) = keys.clone().map(|key| key.int()).collect() {
        return Ok(sorted(ints, items));
    }
    if let Some(floats) = keys.clone().map(|key| key.float().filter(|key| !key.is_nan())).collect() {
        return Ok(sorted(floats, items));
    }
    let keys: Vec<_> = keys.map(|key| key.dynamic()).collect();
    Ok(merge_sort(&keys, |a, b| compare_keys(a, b).map(Ordering::is_lt))?.applied(items))
}

/// The index of the first of the least keys, or of the greatest if the `method` is `max` or `max_by`.
pub fn extreme(method: &str, keys: impl Iterator<Item = impl Operand>) -> Result<usize, Fault> {
    let better = if method.starts_with("max") { Ordering::Greater } else { Ordering::Less };
    let mut rest = keys.enumerate();
    let mut best = rest.next().ok_or_else(|| Fault::new(format!("`{method}` of an empty list")))?;
    for next in rest {
        if next.1.compare(&best.1)? == better {
            best = next;
        }
    }
    Ok(best.0)
}

/// The key of each item. They are computed once each, in order.
fn keys(context: &NativeCallContext, items: &[Dynamic], key: &FnPtr) -> RhaiResult<Array> {
    items.iter().map(|item| Ok(key.call_raw(context, None, [item.clone()])?.flatten())).collect()
}

/// The value as a float, or `None` if it is NaN or not a number.
fn number(value: &Dynamic) -> Option<f64> {
    value.as_int().map(|int| int as f64).or_else(|_| value.as_float()).ok().filter(|number| !number.is_nan())
}

/// Compares exactly, unlike Rhai's `<`, whose tolerance is not transitive. Lists are compared element by
/// element.
pub fn compare_keys(a: &Dynamic, b: &Dynamic) -> Result<Ordering, Fault> {
    if let (Ok(a), Ok(b)) = (a.as_array_ref(), b.as_array_ref()) {
        let mut orders = a.iter().zip(b.iter()).map(|(a, b)| compare_keys(a, b));
        return orders
            .find(|order| !matches!(order, Ok(Ordering::Equal)))
            .unwrap_or(Ok(a.len().cmp(&b.len())));
    }
    let ints = || Some(a.as_int().ok()?.cmp(&b.as_int().ok()?));
    let numbers = || number(a)?.partial_cmp(&number(b)?);
    let bools = || Some(a.as_bool().ok()?.cmp(&b.as_bool().ok()?));
    let texts = || Some(a.as_immutable_string_ref().ok()?.cmp(&*b.as_immutable_string_ref().ok()?));
    ints().or_else(numbers).or_else(bools).or_else(texts).ok_or_else(|| {
        let is_nan = [a, b].iter().any(|key| key.as_float().is_ok_and(f64::is_nan));
        if is_nan { Fault::new("a key is NaN") } else { unordered(a, b) }
    })
}

fn merge_sort<T, E>(
    items: &[T],
    mut precedes: impl FnMut(&T, &T) -> Result<bool, E>,
) -> Result<MergeSort, E> {
    let mut sort = MergeSort::new(items.len());
    while let Some((a, b)) = sort.question() {
        sort.answer(precedes(&items[a], &items[b])?);
    }
    Ok(sort)
}
