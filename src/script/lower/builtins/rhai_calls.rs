//! The calls that lowered code passes to Rhai's own functions: those that seldom matter for speed, and those
//! that can only fail, so that the error is exactly Rhai's.

use rhai::{Dynamic, EvalAltResult};
use smallvec::SmallVec;

use crate::script::code::{Cx, Failed, Location};
use crate::script::interpreter::engine;
use crate::script::lower::constructs::call::Call;
use crate::script::lower::lvalue::Subject;
use crate::script::lower::pass::Pass;
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::Typed;
use crate::script::values::fault::Fault;
use crate::script::values::{Fit, Type, Value};

type Arguments = SmallVec<[Dynamic; 4]>;

/// The type of the result, and whether the call changes its receiver, which keeps its type.
pub fn find(name: &str, args: &[Type]) -> Option<(Type, bool)> {
    use Type::{Bool, Built, Float, Int, List, Map, Unit};
    let args: Vec<_> = args.iter().map(|&ty| if ty.is_string() { Built } else { ty }).collect();
    let result = match (name, &args[..]) {
        ("sort" | "sort_desc" | "dedup", [List(_)]) => return Some((Unit, true)),
        ("split", [list @ List(_), Int]) => return Some((*list, true)),
        ("order" | "order_desc", [list @ List(_)]) => *list,
        ("contains", [List(_), _]) | ("==" | "!=", [_, _]) => Bool,
        ("index_of", [List(_), _] | [Built, Built]) => Int,
        ("print" | "debug", [_]) | ("print", []) => Unit,
        ("to_string" | "to_debug", [_]) | ("to_json", [Map(_)]) => Built,
        ("<" | "<=" | ">" | ">=" | "contains" | "starts_with" | "ends_with", [Built, Built]) => Bool,
        ("is_empty", [Built]) => Bool,
        ("len" | "parse_int", [Built]) => Int,
        ("parse_float", [Built]) => Float,
        ("to_upper" | "to_lower", [Built]) | ("sub_string", [Built, Int] | [Built, Int, Int]) => Built,
        ("split", [Built, Built]) => Type::list(Built),
        _ => return None,
    };
    Some((result, false))
}

fn arguments(values: &[Value], cx: &Cx) -> Arguments {
    values.iter().map(|value| value.to_dynamic(&cx.host.symbols)).collect()
}

fn call_with(
    name: &str,
    args: &mut Arguments,
    ty: Type,
    location: Location,
    cx: &mut Cx,
) -> Result<Value, Failed> {
    match engine::call_native(name, args) {
        Ok(result) => read(&result, ty, location, cx),
        Err(error) => Err(fail(error, location, cx)),
    }
}

/// Calls a function that changes no argument, and whose result is of type `ty`.
pub fn call(name: &str, args: &[Value], ty: Type, location: Location, cx: &mut Cx) -> Result<Value, Failed> {
    call_with(name, &mut arguments(args, cx), ty, location, cx)
}

fn fail(mut error: Box<EvalAltResult>, location: Location, cx: &mut Cx) -> Failed {
    error.set_position(location.position);
    cx.fail(location.file, error)
}

fn read(value: &Dynamic, ty: Type, location: Location, cx: &mut Cx) -> Result<Value, Failed> {
    Value::from_dynamic(value, ty, Fit::Exact, &mut cx.host.symbols).ok_or_else(|| {
        let fault = Fault::new("this call returned another type than the check inferred for it");
        cx.fault(location, fault.hint("this is a fault in simdsl, which `--interpret` avoids"))
    })
}

/// Code that evaluates `args` in order and makes a call that changes none of them.
pub fn lower(name: String, args: Vec<Typed>, ty: Type, location: Location, cx: &mut Cx) -> Typed {
    Typed::variadic("rhai", ty, args, cx, move |cx, args| {
        let args: SmallVec<[_; 4]> = args.iter().map(|arg| arg.take(cx)).collect();
        call(&name, &args, ty, location, cx)
    })
}

impl<'a> Pass<'a> {
    /// A call that changes its receiver, which is reached after the other argument, if there is one, is evaluated.
    pub fn borrowed_change(
        &mut self,
        call: Call,
        receiver: Subject<'a>,
        rest: Vec<Typed>,
        ty: Type,
        prelude: &mut Prelude,
    ) -> Typed {
        let (name, location) = (call.name.to_owned(), self.location(call.position));
        let receiver = receiver.into_lvalue(self.cx, prelude);
        self.note_write(&receiver, receiver.ty, call.position);
        let (kept, count) = (receiver.ty, 1 + rest.len());
        let other = rest.into_iter().next().unwrap_or(Typed::UNIT);
        let change = receiver.address.rust("rhai", ty, [other], self.cx, move |address, cx, [other]| {
            let mut args = arguments(&[address.inspect(cx, Value::clone)?, other][..count], cx);
            let result = call_with(&name, &mut args, ty, location, cx)?;
            cx.glance_soon();
            let changed = read(&args[0], kept, location, cx)?;
            address.update(cx, |receiver| *receiver = changed).map(|()| result)
        });
        change.metered()
    }
}
