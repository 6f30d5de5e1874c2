//! Rhai engines, and what all the engines of a thread share.

use std::any::TypeId;
use std::cell::RefCell;
use std::io::Write;
use std::rc::Rc;

use indexmap::IndexMap;
use rhai::packages::{Package, StandardPackage};
use rhai::{
    Caches, Dynamic, Engine, EvalAltResult, EvalContext, FuncRegistration, GlobalRuntimeState, Module,
    NativeCallContext, OptimizationLevel, Position, RhaiFunc, Scope,
};
use smallvec::SmallVec;

use super::code::{Cx, Fault, thrown};
use super::host::Host;
use super::table::{Entry, Table};
use super::value::{self, Fit, RunRef, Type, Value};
use super::{api, nesting, strict};

/// The most elements in one value: enough for a list of all workers.
pub const MAX_LIST_LENGTH: usize = 20_000_000;
pub const MAX_TEXT_BYTES: usize = 16_000_000;
pub const MAX_CALL_DEPTH: usize = 64;
pub const MAX_NESTING: usize = 64;
/// The stack for a thread that runs scripts. The deepest calls allowed overflow the usual 2 MB.
pub const STACK_BYTES: usize = 64 << 20;

/// The global whose properties are the state tracked for the whole run.
pub const RUN: &str = "run";

pub type RhaiResult<T = Dynamic> = Result<T, Box<EvalAltResult>>;

struct Shared {
    table: Rc<Table>,
    modules: [Rc<Module>; 3],
}

thread_local! {
    static SHARED: Shared = {
        let mut table = Table::default();
        api::declare(&mut table);
        let table = Rc::new(table);
        let modules = [StandardPackage::new().as_shared_module(), strict::module().into(), bind(&table).into()];
        Shared { table, modules }
    };
    /// The second holder that [`sealed`] needs.
    static LAST_CONSTANT: RefCell<Option<Dynamic>> = const { RefCell::new(None) };
    static LENT: RefCell<Host> = RefCell::default();
    static LIBRARY: RefCell<(Engine, GlobalRuntimeState, Caches)> = {
        let mut engine = engine();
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

/// Lends the host to the interpreter's native functions while `interpret` runs, so that lowered code
/// needs no `RefCell`.
pub(super) fn lend<T>(cx: &mut Cx, interpret: impl FnOnce() -> T) -> T {
    let exchange = |cx: &mut Cx| LENT.with_borrow_mut(|lent| std::mem::swap(lent, &mut cx.host));
    exchange(cx);
    let result = interpret();
    exchange(cx);
    result
}

/// Calls one of Rhai's own functions, which need no host. It may change its first argument.
pub(super) fn call_native(name: &str, args: &mut [Dynamic]) -> RhaiResult {
    let mut args: SmallVec<[&mut Dynamic; 4]> = args.iter_mut().collect();
    LIBRARY.with_borrow_mut(|(engine, global, caches)| {
        EvalContext::new(engine, global, caches, &mut Scope::new(), None)
            .call_native_fn_raw(name, true, &mut args)
    })
}

/// Runs the body of a native function on the lent host.
pub(super) fn with_host<T>(body: impl FnOnce(&mut Host) -> Result<T, Fault>) -> RhaiResult<T> {
    LENT.with_borrow_mut(|host| body(host)).map_err(refusal)
}

/// A native function's error. Rhai fills in the position of the call.
pub(super) fn refusal(fault: Fault) -> Box<EvalAltResult> {
    thrown(fault, Position::NONE)
}

pub(super) fn engine() -> Engine {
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
        .set_max_call_levels(MAX_CALL_DEPTH)
        .set_max_expr_depths(MAX_NESTING, MAX_NESTING)
        .set_max_array_size(MAX_LIST_LENGTH)
        .set_max_map_size(MAX_LIST_LENGTH)
        .set_max_string_size(MAX_TEXT_BYTES)
        .disable_symbol("eval");
    #[allow(deprecated, reason = "Rhai marks its volatile functions as deprecated")]
    engine.on_var(|name, index, context| nesting::watch(&context).map(|()| global(name, index, &context)));
    engine
}

/// Sends `print` and `debug` to standard error. Until then they are silent.
pub(super) fn unmute(engine: &mut Engine) {
    // A closed pipe must not end a run.
    let say = |text: &str| drop(writeln!(std::io::stderr(), "{text}"));
    engine.on_print(say).on_debug(move |text, _, _| say(text));
}

/// A constant that cannot be changed in place, while its copies can. Rhai marks what it is handed as
/// read-only and moves it, mark and all, into parameters and arrays, unless it is shared with another
/// holder and so must be copied.
pub(super) fn sealed(constant: Dynamic) -> Dynamic {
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

/// Registers a function that changes none of its arguments. Rhai therefore writes nothing back
/// through a chain of properties, and lets it be called on a constant such as `run`.
pub(super) fn register(
    module: &mut Module,
    name: &str,
    params: &[TypeId],
    body: impl Fn(&[&mut Dynamic]) -> RhaiResult + 'static,
) {
    register_charged(module, name, params, false, body);
}

/// If it is `charged_by_length`, each element of its result counts as an operation.
fn register_charged(
    module: &mut Module,
    name: &str,
    params: &[TypeId],
    charged_by_length: bool,
    body: impl Fn(&[&mut Dynamic]) -> RhaiResult + 'static,
) {
    let func = Rc::new(move |context: Option<NativeCallContext>, args: &mut [&mut Dynamic]| {
        let result = body(args)?;
        if let (Some(context), Ok(items)) = (context, result.as_array_ref()) {
            context.global_runtime_state().num_operations.update(|count| count + items.len() as u64);
        }
        Ok(result)
    });
    let func = RhaiFunc::Pure { func, has_context: charged_by_length, is_pure: true, is_volatile: true };
    FuncRegistration::new(name).set_into_module_raw(module, params, func);
}

/// The table as Rhai functions.
pub(super) fn bind(table: &Rc<Table>) -> Module {
    // Rhai tells calls apart by Rust types, under which all lists are alike.
    let mut calls = IndexMap::<_, Vec<usize>>::new();
    for (index, entry) in table.entries().iter().enumerate() {
        for params in spellings(&entry.params) {
            calls.entry((entry.form.rhai_name(entry.name), params)).or_default().push(index);
        }
    }
    let mut module = Module::new();
    value::name_types(&mut module);
    for ((name, params), overloads) in calls {
        let table = table.clone();
        let is_charged = overloads.iter().any(|&index| table.entries()[index].is_charged_by_length());
        register_charged(&mut module, &name, &params, is_charged, move |args| {
            with_host(|host| dispatch(overloads.iter().map(|&index| &table.entries()[index]), host, args))
        });
    }
    module
}

/// Each list of Rust types that may be passed for `params`, where an integer will do for a float.
fn spellings(params: &[Type]) -> Vec<Vec<TypeId>> {
    params.iter().fold(vec![Vec::new()], |starts, &param| {
        let ids = [param.rhai_id(), (param == Type::Float).then(TypeId::of::<i64>)];
        let extend =
            |start: Vec<TypeId>| ids.into_iter().flatten().map(move |id| [&start[..], &[id]].concat());
        starts.into_iter().flat_map(extend).collect()
    })
}

/// Calls the overload that [`Table::resolve`] would choose.
fn dispatch<'a>(
    overloads: impl Iterator<Item = &'a Entry> + Clone,
    host: &mut Host,
    args: &[&mut Dynamic],
) -> Result<Dynamic, Fault> {
    for fit in [Fit::Exact, Fit::Widening] {
        for entry in overloads.clone() {
            let values = args.iter().zip(&entry.params);
            let values = values.map(|(arg, &param)| Value::from_dynamic(arg, param, fit, &mut host.symbols));
            if let Some(mut values) = values.collect::<Option<SmallVec<[Value; 4]>>>() {
                return Ok(entry.call(host, &mut values)?.to_dynamic(&host.symbols));
            }
        }
    }
    let fault = Fault::new("a list in this call has elements of the wrong type");
    Err(overloads.fold(fault, |fault, entry| fault.hint(format!("expected `{entry}`"))))
}
