//! Rhai engines, and what all the engines of a thread share.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::rc::Rc;

use rhai::packages::{Package, StandardPackage};
use rhai::{
    Caches, Dynamic, Engine, EvalAltResult, EvalContext, GlobalRuntimeState, Module, OptimizationLevel,
    Position, Scope,
};
use smallvec::SmallVec;

use super::binding::bind;
use super::{depth, dictionaries, lists, strict};
use crate::script::api;
use crate::script::code::Cx;
use crate::script::host::{Host, stopwatch};
use crate::script::limits::{MAX_CALL_DEPTH, MAX_LIST_LENGTH, MAX_NESTING, MAX_TEXT_BYTES};
use crate::script::table::Table;
use crate::script::values::RunRef;
use crate::script::values::fault::{Fault, RhaiResult, thrown};

/// The global whose properties are the state tracked for the whole run.
pub const RUN: &str = "run";

struct Shared {
    table: Rc<Table>,
    modules: [Rc<Module>; 3],
}

thread_local! {
    static SHARED: Shared = {
        let mut table = Table::default();
        api::declare(&mut table);
        let table = Rc::new(table);
        let mut own = strict::module();
        lists::declare(&mut own);
        dictionaries::declare(&mut own);
        let modules = [StandardPackage::new().as_shared_module(), own.into(), bind(&table).into()];
        Shared { table, modules }
    };
    /// Keeps a second reference to the latest constant, which makes Rhai copy it. See [`sealed`].
    static LAST_CONSTANT: RefCell<Option<Dynamic>> = const { RefCell::new(None) };
    /// The operations that the running call may reach, and its budget.
    static OPERATIONS: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
    static REPLAYING: Cell<bool> = const { Cell::new(false) };
    static LENT: RefCell<Host> = RefCell::default();
    static LIBRARY: RefCell<(Engine, GlobalRuntimeState, Caches)> = {
        let mut engine = new();
        unmute(&mut engine);
        let global = engine.new_global_runtime_state();
        RefCell::new((engine, global, Caches::new()))
    };
}

pub fn table() -> Rc<Table> {
    SHARED.with(|shared| shared.table.clone())
}

/// Every native function that all engines have. A later module hides an earlier one.
pub fn modules() -> [Rc<Module>; 3] {
    SHARED.with(|shared| shared.modules.clone())
}

/// Moves the host into a thread-local while `interpret` runs, where the interpreter's native functions find
/// it. Lowered code is handed the host directly, and so needs no `RefCell`.
pub fn lend<T>(cx: &mut Cx, interpret: impl FnOnce() -> T) -> T {
    let exchange = |cx: &mut Cx| LENT.with_borrow_mut(|lent| std::mem::swap(lent, &mut cx.host));
    exchange(cx);
    let result = interpret();
    exchange(cx);
    result
}

/// Calls one of Rhai's own functions, which need no host. It may change its first argument.
pub fn call_native(name: &str, args: &mut [Dynamic]) -> RhaiResult {
    let mut args: SmallVec<[&mut Dynamic; 4]> = args.iter_mut().collect();
    LIBRARY.with_borrow_mut(|(engine, global, caches)| {
        EvalContext::new(engine, global, caches, &mut Scope::new(), None)
            .call_native_fn_raw(name, true, &mut args)
    })
}

/// Runs the body of a native function on the lent host.
pub fn with_host<T>(body: impl FnOnce(&mut Host) -> Result<T, Fault>) -> RhaiResult<T> {
    LENT.with_borrow_mut(|host| body(host)).map_err(refusal)
}

/// A native function's error. Rhai fills in the position of the call.
pub fn refusal(fault: Fault) -> Box<EvalAltResult> {
    thrown(fault, Position::NONE)
}

pub fn new() -> Engine {
    let mut engine = Engine::new_raw();
    for module in modules() {
        engine.register_global_module(module);
    }
    engine
        // Lowering reads the same tree, and must meet the same errors at the same places.
        .set_optimization_level(OptimizationLevel::None)
        // Fast operators would bypass the comparisons that `strict` refuses.
        .set_fast_operators(false)
        .set_fail_on_invalid_map_property(true)
        // An operator in the deepest function counts as a call.
        .set_max_call_levels(MAX_CALL_DEPTH + 1)
        .set_max_expr_depths(MAX_NESTING, MAX_NESTING)
        .set_max_array_size(MAX_LIST_LENGTH)
        .set_max_map_size(MAX_LIST_LENGTH)
        .set_max_string_size(MAX_TEXT_BYTES)
        .disable_symbol("eval");
    #[allow(deprecated, reason = "Rhai marks its volatile functions as deprecated")]
    engine.on_var(|name, index, context| depth::watch(&context).map(|()| global(name, index, &context)));
    engine
}

/// Starts counting towards the limits of a call or a top level, which has this budget of operations.
pub fn begin_call(budget: u64) {
    OPERATIONS.set((budget, budget));
    depth::restart();
    dictionaries::restart();
    stopwatch::restart();
}

/// Stops a call that takes too many operations, with `()` as the reason, or too long for the scenario's `budget`.
/// The host must be lent to the engine while it runs.
pub fn limit_calls(engine: &mut Engine, budget: u64) {
    engine.on_progress(move |operations| {
        let (most, renewal) = OPERATIONS.get();
        if operations > most {
            if !LENT.with_borrow(|host| stopwatch::renews_budget(&host.world)) {
                return Some(Dynamic::UNIT);
            }
            OPERATIONS.set((operations.saturating_add(renewal), renewal));
        }
        if !stopwatch::is_look_due(operations) {
            return None;
        }
        with_host(|host| Ok(stopwatch::overrun(&host.world, stopwatch::scale(budget)))).ok()?
    });
}

/// Sends `print` and `debug` to standard error. Until then they are silent.
pub fn unmute(engine: &mut Engine) {
    // A closed pipe must not end a run.
    let say = |text: &str| drop((!REPLAYING.get()).then(|| writeln!(std::io::stderr(), "{text}")));
    engine.on_print(say).on_debug(move |text, _, _| say(text));
}

/// Keeps scripts from printing again what they have printed once.
pub fn silently<T>(replay: impl FnOnce() -> T) -> T {
    let before = REPLAYING.replace(true);
    let result = replay();
    REPLAYING.set(before);
    result
}

/// Wraps a constant so that it cannot be changed, though its copies can. Rhai marks a constant as read-only,
/// and the mark would move with the value into parameters and arrays. A value that is shared with a second
/// reference is copied instead, and the copy has no mark.
pub fn sealed(constant: Dynamic) -> Dynamic {
    constant.into_read_only().into_shared()
}

/// Lets a function see `run` and the top-level constants of its own file, unless a variable hides them.
fn global(name: &str, index: usize, context: &EvalContext) -> Option<Dynamic> {
    if index > 0 || context.scope().contains(name) {
        return None;
    }
    let constants = context.global_runtime_state().constants.as_ref();
    let constant = constants.and_then(|constants| constants.borrow().get(name).map(Dynamic::flatten_clone));
    let constant = constant.map(sealed);
    LAST_CONSTANT.set(constant.clone());
    constant.or_else(|| (name == RUN).then(|| Dynamic::from(RunRef(0))))
}
