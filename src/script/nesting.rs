//! Rhai copies and drops a value by recursion, so one that is nested without end would overflow the stack.

use std::cell::Cell;

use rhai::{Dynamic, EvalAltResult, EvalContext, FnPtr, Position};

use super::runtime::{MAX_LIST_LENGTH, MAX_NESTING, RhaiResult};

/// What the error for a value that is too large names, if the value is too deep.
pub(super) const DEPTH: &str = "depth";

/// The operations between two looks at the variables, which are more if those are large. An operation
/// adds at most about one level, and the stack has room for this many.
const SHORTEST_WAIT: u64 = 1 << 10;
const LONGEST_WAIT: u64 = 1 << 15;

thread_local!(static NEXT_LOOK: Cell<u64> = const { Cell::new(SHORTEST_WAIT) });

/// For when the count of operations starts again.
pub(super) fn restart() {
    NEXT_LOOK.set(SHORTEST_WAIT);
}

/// Looks at the running function's variables now and then.
#[inline]
pub(super) fn watch(context: &EvalContext) -> RhaiResult<()> {
    let operations = context.global_runtime_state().num_operations();
    if operations < NEXT_LOOK.get() {
        return Ok(());
    }
    let mut visited = 0;
    let mut variables = context.scope().iter_raw().map(|variable| variable.2).chain(context.this_ptr());
    if variables.any(|value| is_deeper(value, MAX_NESTING, &mut visited)) {
        return Err(EvalAltResult::ErrorDataTooLarge(DEPTH.to_owned(), Position::NONE).into());
    }
    NEXT_LOOK.set(operations.saturating_add((visited as u64).clamp(SHORTEST_WAIT, LONGEST_WAIT)));
    Ok(())
}

pub(super) fn is_too_deep(value: &Dynamic) -> bool {
    is_deeper(value, MAX_NESTING, &mut 0)
}

fn is_deeper(value: &Dynamic, levels: usize, visited: &mut usize) -> bool {
    *visited += 1;
    // Closures share what they capture, so a few of them can have more paths than could be walked.
    let is_endless = *visited > 10 * MAX_LIST_LENGTH;
    let mut holds_too_deep = |item: &Dynamic| levels == 0 || is_deeper(item, levels - 1, visited);
    is_endless
        || value.as_array_ref().is_ok_and(|items| items.iter().any(&mut holds_too_deep))
        || value.as_map_ref().is_ok_and(|map| map.values().any(&mut holds_too_deep))
        || (value.is_fnptr()
            && value.read_lock::<FnPtr>().is_some_and(|it| it.iter_curry().any(holds_too_deep)))
}
