use rhai::{Engine, EvalAltResult, Position};

use super::*;
use crate::script::code::Location;
use crate::script::code::helper::Given;
use crate::script::compile::Compiled;
use crate::script::hooks::catalogue::HOOKS;
use crate::script::interpreter::{binding, engine};
use crate::script::table::{Form, Permit, Table};
use crate::script::values::fault::Fault;
use crate::script::values::{Native, Value, WorkerRef};

fn table() -> Rc<Table> {
    let mut table = Table::default();
    table.function("pick(a, b)", "", |_: &mut Host, a: f64, b: f64| Ok(a - b));
    table.function("pick(a, b)", "", |_: &mut Host, a: i64, b: i64| Ok((a * b) as f64));
    table.function("total(xs)", "", |_: &mut Host, xs: Vec<f64>| Ok(xs.iter().sum::<f64>()));
    table.function("total(xs)", "", |_: &mut Host, xs: Vec<Symbol>| Ok(xs.len() as f64));
    table.function("secret()", "", |_: &mut Host| Ok(1.0)).truth();
    table.method("near(worker, within)", "", |_: &mut Host, _: WorkerRef, _: WorkerRef, _: f64| Ok(true));
    table.getter("peers", "", |_: &mut Host, worker: WorkerRef| Ok(vec![worker]));
    table.setter("level", "", |_: &mut Host, _: WorkerRef, _: i64| Ok(()));
    Rc::new(table)
}

fn message(error: EvalAltResult) -> String {
    let EvalAltResult::ErrorRuntime(fault, _) = error else { panic!("{error}") };
    fault.cast::<Fault>().message().to_owned()
}

fn interpreted(cx: &mut Cx, call: &str) -> Result<f64, String> {
    let mut engine = Engine::new_raw();
    engine.register_global_module(binding::bind(&table()).into());
    engine::lend(cx, || engine.eval(call)).map_err(|error| message(*error))
}

/// The arguments are widened as the check would have them.
fn lowered(cx: &mut Cx, name: &str, args: Vec<(Value, Type)>) -> Result<f64, String> {
    let (table, types): (_, Vec<Type>) = (table(), args.iter().map(|arg| arg.1).collect());
    let entry = table.resolve(Form::Call, name, &types).unwrap();
    let (mut operands, mut given) = (Vec::new(), Vec::new());
    for ((value, ty), &param) in args.into_iter().zip(&entry.params) {
        let value = if ty == param { value } else { value.widened() };
        operands.push(Code::constant(if ty.is_word() { value.word() } else { 0 }));
        given.push(Given::Lent(cx.slots.add(value)));
    }
    let code = entry.lower(operands, &given, Location { file: 0, position: Position::START });
    let compiled = Compiled::new(&super::lowered(code, Type::Float).routine).unwrap();
    compiled.run(cx).map(f64::from_bits).map_err(|_| message(*cx.take_error().1))
}

fn arg<T: Native>(value: T) -> (Value, Type) {
    (value.into_value(), T::ty())
}

#[test]
fn both_modes_reach_the_same_overload() {
    let cx = &mut Bench::new().cx;
    let word = cx.host.symbols.intern("a");
    let cases = [
        ("pick(5, 2)", vec![arg(5), arg(2)], 10.0),
        ("pick(5, 2.0)", vec![arg(5), arg(2.0)], 3.0),
        ("pick(5.0, 2)", vec![arg(5.0), arg(2)], 3.0),
        ("total([3, 4])", vec![arg(vec![3, 4])], 7.0),
        ("total([3, 4.5])", vec![arg(vec![3.0, 4.5])], 7.5),
        ("total([\"a\"])", vec![arg(vec![word])], 1.0),
    ];
    for (call, args, expected) in cases {
        assert_eq!(interpreted(cx, call), Ok(expected), "{call}");
        assert_eq!(lowered(cx, call.split('(').next().unwrap(), args), Ok(expected), "{call}");
    }
    assert_eq!(
        interpreted(cx, "total([true])").unwrap_err(),
        "a list in this call has elements of the wrong type"
    );
}

#[test]
fn the_truth_is_closed_to_the_interpreter_which_the_check_cannot_always_follow() {
    let cx = &mut Bench::new().cx;
    let closed = Err("`secret` is closed to scheduler scripts and to `validate`".to_owned());
    for (sees_truth, expected) in [(true, Ok(1.0)), (false, closed)] {
        cx.host.sees_truth = sees_truth;
        assert_eq!(interpreted(cx, "secret()"), expected);
    }
}

#[test]
fn entries_show_their_signatures() {
    let shown: Vec<String> = table().entries()[3..].iter().map(ToString::to_string).collect();
    let expected = [
        "total(xs: [string]) -> float",
        "secret() -> float",
        "worker.near(worker, within: float) -> bool",
        "worker.peers: [worker]",
        "worker.level = int",
    ];
    assert_eq!(shown, expected);
}

#[test]
fn every_hook_that_a_permit_names_exists() {
    let names = engine::table()
        .entries()
        .iter()
        .flat_map(|entry| match entry.permit {
            Permit::Hooks(names) => names.to_vec(),
            Permit::WithHook(name, _) => vec![name],
            _ => Vec::new(),
        })
        .collect::<Vec<_>>();
    assert!(names.len() >= 5);
    for name in names {
        assert!(HOOKS.iter().any(|hook| hook.name == name), "`{name}` is no hook");
    }
}
