//! Replacements for the parts of Rhai that give a wrong answer in silence or reach outside the run.

mod growth;
mod merge_sort;
mod sorting;

use std::any::TypeId;
use std::cmp::Ordering;

use rhai::{Array, Blob, Dynamic, FnPtr, ImmutableString, Map, Module};

pub use self::merge_sort::MergeSort;
use self::sorting::compare_keys;
pub use self::sorting::{Operand, extreme, in_order, says_first};
use super::binding::register;
use super::engine::refusal;
use crate::model::Outcome;
use crate::script::values::fault::Fault;
use crate::script::values::{Type, handle_word};

pub fn module() -> Module {
    let mut module = Module::new();
    comparisons(&mut module);
    sorting::declare(&mut module);
    growth::declare(&mut module);
    refusals(&mut module);
    // What `catch` receives from a function of the table.
    module.set_custom_type::<Fault>("fault");
    module.set_native_fn("to_string", |fault: &mut Fault| Ok(fault.message().to_owned()));
    // Rhai's own `index_of` would take the string as the name of a function to call.
    register(&mut module, "index_of", &[TypeId::of::<Array>(), TypeId::of::<ImmutableString>()], |args| {
        let is_wanted =
            |item: &Dynamic| item.is_string() && compare_keys(item, args[1]).is_ok_and(Ordering::is_eq);
        let found = args[0].as_array_ref().ok().and_then(|items| items.iter().position(is_wanted));
        Ok(found.map_or(-1, |index| index as i64).into())
    });
    // Rhai's own `to_string` takes its argument by mutable reference, so `workunit.cores.to_string()` would
    // call the setter of `cores`.
    module.set_native_fn("to_string", |int: i64| Ok(int.to_string()));
    module
}

/// The name of a value's type, for messages.
pub fn type_name(value: &Dynamic) -> String {
    match Type::of(value) {
        Type::Unknown => value.type_name().rsplit("::").next().unwrap_or_default().to_lowercase(),
        known => known.to_string(),
    }
}

fn unordered(a: &Dynamic, b: &Dynamic) -> Fault {
    Fault::new(format!("cannot order `{}` and `{}`", type_name(a), type_name(b)))
}

fn comparisons(module: &mut Module) {
    let (int, float) = (TypeId::of::<i64>(), TypeId::of::<f64>());
    let (text, letter) = (TypeId::of::<ImmutableString>(), TypeId::of::<char>());
    let ordered = [[int, float], [text, letter], [TypeId::of::<bool>(); 2]];
    let others =
        [letter, TypeId::of::<Array>(), TypeId::of::<Map>(), TypeId::of::<Blob>(), TypeId::of::<FnPtr>()];
    let all: Vec<TypeId> = Type::SIMPLE.iter().copied().filter_map(Type::rhai_id).chain(others).collect();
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
