//! Sums, extremes and random draws of a list. They take elements of any type, which the table cannot declare.

use rhai::{Array, Dynamic, FuncRegistration, Module};

use super::engine::{refusal, with_host};
use super::strict::{Operand, extreme, type_name};
use crate::script::host::Host;
use crate::script::values::fault::{Fault, RhaiResult};

pub fn declare(module: &mut Module) {
    let reading = |name: &str| FuncRegistration::new(name).with_purity(true).with_volatility(true);
    reading("sum")
        .set_into_module(module, |items: &mut Array| -> RhaiResult { sum(items.iter()).map_err(refusal) });
    for name in ["min", "max"] {
        reading(name).set_into_module(module, move |items: &mut Array| -> RhaiResult {
            extreme(name, items.iter()).map(|index| items[index].clone()).map_err(refusal)
        });
    }
    reading("sample").set_into_module(module, |items: &mut Array| -> RhaiResult {
        with_host(|host| Ok(items[sample_one(host, items.len())?].clone()))
    });
    reading("sample").set_into_module(module, |items: &mut Array, count: i64| sample(items, count));
    FuncRegistration::new("shuffle").with_purity(false).with_volatility(true).set_into_module(
        module,
        |items: &mut Array| -> RhaiResult<Array> {
            *items = sample(items, i64::MAX)?;
            Ok(items.clone())
        },
    );
}

/// Adds numbers in order, as `+` would. The sum is an integer until it meets a float.
pub fn sum(items: impl Iterator<Item = impl Operand>) -> Result<Dynamic, Fault> {
    let (mut items, mut whole) = (items.peekable(), 0_i64);
    while let Some(int) = items.next_if(|item| item.int().is_some()).and_then(|item| item.int()) {
        whole = whole.checked_add(int).ok_or_else(|| Fault::new("the sum overflows"))?;
    }
    if items.peek().is_none() {
        return Ok(whole.into());
    }
    let total = items.try_fold(whole as f64, |total, item| {
        let number = item.float().or_else(|| item.int().map(|int| int as f64));
        number.map(|number| total + number).ok_or_else(|| not_addable(type_name(&item.dynamic())))
    });
    total.map(Dynamic::from_float)
}

pub fn not_addable(ty: impl std::fmt::Display) -> Fault {
    Fault::new(format!("`sum` adds numbers, not `{ty}`"))
        .hint("map the list first, as in `tasks.map(|task| task.estimate).sum()`")
}

/// Draws an index into a list of this length.
pub fn sample_one(host: &mut Host, length: usize) -> Result<usize, Fault> {
    host.sample(length, 1)?.next().ok_or_else(|| Fault::new("`sample` of an empty list"))
}

fn sample(items: &[Dynamic], count: i64) -> RhaiResult<Array> {
    with_host(|host| Ok(host.sample(items.len(), count)?.map(|index| items[index].clone()).collect()))
}
