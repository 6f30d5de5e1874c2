//! Replacements for the parts of Rhai that give a wrong answer in silence or reach outside the run.

use std::any::TypeId;
use std::cmp::Ordering;

use rhai::{Array, Blob, Dynamic, FnPtr, FuncRegistration, ImmutableString, Map, Module, NativeCallContext};

use super::code::Fault;
use super::runtime::{RhaiResult, refusal, register};
use super::value::{Type, handle_word};
use crate::model::Outcome;

pub(super) fn module() -> Module {
    let mut module = Module::new();
    comparisons(&mut module);
    sorting(&mut module);
    refusals(&mut module);
    // What `catch` receives from a function of the table.
    module.set_custom_type::<Fault>("fault");
    module.set_native_fn("to_string", |fault: &mut Fault| Ok(fault.message().to_owned()));
    // Rhai's own takes the string for the name of a function to call.
    register(&mut module, "index_of", &[TypeId::of::<Array>(), TypeId::of::<ImmutableString>()], |args| {
        let is_wanted =
            |item: &Dynamic| item.is_string() && compare_keys(item, args[1]).is_ok_and(Ordering::is_eq);
        let found = args[0].as_array_ref().ok().and_then(|items| items.iter().position(is_wanted));
        Ok(found.map_or(-1, |index| index as i64).into())
    });
    // Rhai's own counts as a change, so `workunit.cores.to_string()` would set `cores`.
    module.set_native_fn("to_string", |int: i64| Ok(int.to_string()));
    module
}

/// The name of a value's type, for messages.
pub(super) fn kind(value: &Dynamic) -> String {
    match Type::of(value) {
        Type::Unknown => value.type_name().rsplit("::").next().unwrap_or_default().to_lowercase(),
        known => known.to_string(),
    }
}

fn unordered(a: &Dynamic, b: &Dynamic) -> Fault {
    Fault::new(format!("cannot order `{}` and `{}`", kind(a), kind(b)))
}

fn comparisons(module: &mut Module) {
    let (int, float) = (TypeId::of::<i64>(), TypeId::of::<f64>());
    let (text, letter) = (TypeId::of::<ImmutableString>(), TypeId::of::<char>());
    let ordered = [[int, float], [text, letter], [TypeId::of::<bool>(); 2]];
    let others =
        [letter, TypeId::of::<Array>(), TypeId::of::<Map>(), TypeId::of::<Blob>(), TypeId::of::<FnPtr>()];
    let all: Vec<TypeId> = Type::SIMPLE.into_iter().filter_map(Type::rhai_id).chain(others).collect();
    for pair in all.iter().flat_map(|&a| all.iter().map(move |&b| [a, b])) {
        if !ordered.iter().any(|family| pair.iter().all(|id| family.contains(id))) {
            for operator in ["<", "<=", ">", ">="] {
                register(module, operator, &pair, |args| Err(refusal(unordered(args[0], args[1]))));
            }
        }
    }

    for (operator, if_equal) in [("==", true), ("!=", false)] {
        for &ty in Type::HANDLES {
            let pair: Vec<TypeId> = [ty, ty].into_iter().filter_map(Type::rhai_id).collect();
            register(module, operator, &pair, move |args| {
                Ok(((handle_word(args[0], ty) == handle_word(args[1], ty)) == if_equal).into())
            });
        }
        module.set_native_fn(operator, move |a: Outcome, b: Outcome| Ok((a == b) == if_equal));
    }
}

fn refusals(module: &mut Module) {
    let sleep = ("sleep", "scripts see only simulated time; set a timer instead");
    let exit = ("exit", "use `return` to end a hook, or `throw` to end the run");
    let calls = [
        (sleep, vec![TypeId::of::<i64>()]),
        (sleep, vec![TypeId::of::<f64>()]),
        (exit, vec![]),
        (exit, vec![TypeId::of::<Dynamic>()]),
    ];
    for ((name, hint), params) in calls {
        register(module, name, &params, move |_| {
            Err(refusal(Fault::new(format!("`{name}` is not available")).hint(hint)))
        });
    }
}

fn sorting(module: &mut Module) {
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
    merge_sort(items.to_vec(), &mut |a, b| {
        says_first(&comparer.call_raw(context, None, [a.clone(), b.clone()])?).map_err(refusal)
    })
}

/// Whether a comparer's answer puts its first argument before its second.
pub(super) fn says_first(answer: &Dynamic) -> Result<bool, Fault> {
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
pub(super) fn in_order<T>(mut keyed: Vec<(Dynamic, T)>) -> Result<Vec<T>, Fault> {
    // The order of plain numbers is total, which lets the faster sort be used.
    if keyed.iter().all(|(key, _)| key.is_int()) {
        keyed.sort_by_key(|(key, _)| key.as_int().ok());
    } else if keyed.iter().all(|(key, _)| key.as_float().is_ok_and(|key| !key.is_nan())) {
        keyed.sort_by(|a, b| a.0.as_float().partial_cmp(&b.0.as_float()).unwrap_or(Ordering::Equal));
    } else {
        keyed = merge_sort(keyed, &mut |a, b| compare_keys(&a.0, &b.0).map(Ordering::is_lt))?;
    }
    Ok(keyed.into_iter().map(|(_, item)| item).collect())
}

/// The first item with the least key, or with the greatest if the `method` is `max_by`.
pub(super) fn extreme<T>(method: &str, keyed: Vec<(Dynamic, T)>) -> Result<T, Fault> {
    let better = if method == "max_by" { Ordering::Greater } else { Ordering::Less };
    let mut rest = keyed.into_iter();
    let first = rest.next().ok_or_else(|| Fault::new(format!("`{method}` of an empty list")))?;
    let best = rest.try_fold(first, |best, next| {
        compare_keys(&next.0, &best.0).map(|order| if order == better { next } else { best })
    });
    Ok(best?.1)
}

/// Each item after its key, which is computed once and in order.
fn keyed(context: &NativeCallContext, items: &[Dynamic], key: &FnPtr) -> RhaiResult<Vec<(Dynamic, Dynamic)>> {
    items
        .iter()
        .map(|item| Ok((key.call_raw(context, None, [item.clone()])?.flatten(), item.clone())))
        .collect()
}

/// `None` for NaN too.
fn number(value: &Dynamic) -> Option<f64> {
    value.as_int().map(|int| int as f64).or_else(|_| value.as_float()).ok().filter(|number| !number.is_nan())
}

/// Exact, unlike Rhai's `<`, whose tolerance is not transitive. Lists compare element by element.
fn compare_keys(a: &Dynamic, b: &Dynamic) -> Result<Ordering, Fault> {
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

/// Stable. The standard sort cannot stop at an error, and may panic if a script's order is not total.
pub(super) fn merge_sort<T, E>(
    mut items: Vec<T>,
    precedes: &mut impl FnMut(&T, &T) -> Result<bool, E>,
) -> Result<Vec<T>, E> {
    if items.len() < 2 {
        return Ok(items);
    }
    let mut merged = Vec::with_capacity(items.len());
    let second_half = items.split_off(items.len() / 2);
    let mut left = merge_sort(items, precedes)?.into_iter().peekable();
    let mut right = merge_sort(second_half, precedes)?.into_iter().peekable();
    while let (Some(a), Some(b)) = (left.peek(), right.peek()) {
        merged.extend(if precedes(b, a)? { right.next() } else { left.next() });
    }
    merged.extend(left.chain(right));
    Ok(merged)
}
