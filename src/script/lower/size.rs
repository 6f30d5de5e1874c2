//! The limit on the size of a value.

use rhai::EvalAltResult;

use crate::script::code::{Cx, Failed};
use crate::script::limits::MAX_LIST_LENGTH;
use crate::script::values::Value;

/// The number of elements in a value, at any depth. A string counts as the number of elements that would take
/// the same memory.
pub fn size(value: &Value) -> usize {
    match value {
        Value::List(items) => items.len() + items.iter().map(size).sum::<usize>(),
        Value::View(view) => view.length(),
        Value::Map(entries) => entries.unordered().map(|(key, item)| entry_size(key, item)).sum(),
        Value::Dictionary(entries) => entries.values().map(|item| 1 + size(item)).sum(),
        Value::Built(text) => text.len() / size_of::<Value>(),
        _ => 0,
    }
}

pub fn entry_size(key: &str, item: &Value) -> usize {
    1 + key.len() / size_of::<Value>() + size(item)
}

pub fn check_size(size: usize, cx: &mut Cx) -> Result<(), Failed> {
    if size <= MAX_LIST_LENGTH { Ok(()) } else { Err(too_large(cx)) }
}

/// An exceeded limit is reported at the hook's name, so the error needs no position.
pub fn too_large(cx: &mut Cx) -> Failed {
    cx.fail(0, EvalAltResult::ErrorDataTooLarge(String::new(), rhai::Position::NONE).into())
}
