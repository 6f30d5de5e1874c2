//! Sorts that are stable, stop at an error and survive an order that is not total.

use std::cmp::Ordering;

use rhai::{Array, Dynamic, FnPtr, FuncRegistration, Module, NativeCallContext};

use super::{MergeSort, unordered};
use crate::script::interpreter::engine::refusal;
use crate::script::values::fault::{Fault, RhaiResult};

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
            extreme(name, keyed(&context, items, &key)?).map_err(refusal)
        });
    }
}

fn by_comparer(context: &NativeCallContext, items: &[Dynamic], comparer: &FnPtr) -> RhaiResult<Array> {
    merge_sort(items, |a, b| {
        says_first(&comparer.call_raw(context, None, [a.clone(), b.clone()])?).map_err(refusal)
    })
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
    in_order(keyed(context, items, key)?).map_err(refusal)
}

/// The items in the order of their keys.
pub fn in_order<T: Clone>(mut keyed: Vec<(Dynamic, T)>) -> Result<Vec<T>, Fault> {
    // The order of plain numbers is total, which lets the faster sort be used.
    if keyed.iter().all(|(key, _)| key.is_int()) {
        keyed.sort_by_key(|(key, _)| key.as_int().ok());
    } else if keyed.iter().all(|(key, _)| key.as_float().is_ok_and(|key| !key.is_nan())) {
        keyed.sort_by(|a, b| a.0.as_float().partial_cmp(&b.0.as_float()).unwrap_or(Ordering::Equal));
    } else {
        keyed = merge_sort(&keyed, |a, b| compare_keys(&a.0, &b.0).map(Ordering::is_lt))?;
    }
    Ok(keyed.into_iter().map(|(_, item)| item).collect())
}

/// The first item with the least key, or with the greatest if the `method` is `max` or `max_by`.
pub fn extreme<T>(method: &str, keyed: impl IntoIterator<Item = (Dynamic, T)>) -> Result<T, Fault> {
    let better = if method.starts_with("max") { Ordering::Greater } else { Ordering::Less };
    let mut rest = keyed.into_iter();
    let first = rest.next().ok_or_else(|| Fault::new(format!("`{method}` of an empty list")))?;
    let best = rest.try_fold(first, |best, next| {
        compare_keys(&next.0, &best.0).map(|order| if order == better { next } else { best })
    });
    Ok(best?.1)
}

/// Pairs each item with its key. The keys are computed once each, in order.
fn keyed(context: &NativeCallContext, items: &[Dynamic], key: &FnPtr) -> RhaiResult<Vec<(Dynamic, Dynamic)>> {
    items
        .iter()
        .map(|item| Ok((key.call_raw(context, None, [item.clone()])?.flatten(), item.clone())))
        .collect()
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

fn merge_sort<T: Clone, E>(
    items: &[T],
    mut precedes: impl FnMut(&T, &T) -> Result<bool, E>,
) -> Result<Vec<T>, E> {
    let mut sort = MergeSort::new(items.len());
    while let Some((a, b)) = sort.question() {
        sort.answer(precedes(&items[a], &items[b])?);
    }
    Ok(sort.applied(items))
}
