//! The calls that lowered code hands to Rhai's own functions: those that are seldom hot, and those that
//! can only fail, whose errors are then Rhai's word for word.

use rhai::{Dynamic, EvalAltResult};
use smallvec::SmallVec;

use super::call::Call;
use super::pass::Pass;
use super::place::Subject;
use super::typed::{Prelude, Typed};
use crate::script::code::{Cx, Fault, Site, Stop};
use crate::script::runtime;
use crate::script::value::{Fit, Type, Value};

type Arguments = SmallVec<[Dynamic; 4]>;

/// The type of the result, and whether the call changes its receiver, which keeps its type.
pub(super) fn find(name: &str, args: &[Type]) -> Option<(Type, bool)> {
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

fn call_with(name: &str, args: &mut Arguments, ty: Type, site: Site, cx: &mut Cx) -> Result<Value, Stop> {
    match runtime::call_native(name, args) {
        Ok(result) => read(&result, ty, site, cx),
        Err(error) => Err(fail(error, site, cx)),
    }
}

/// Calls a function that changes no argument, and whose result is of type `ty`.
pub(super) fn call(name: &str, args: &[Value], ty: Type, site: Site, cx: &mut Cx) -> Result<Value, Stop> {
    call_with(name, &mut arguments(args, cx), ty, site, cx)
}

/// The error of a call that can only fail.
#[cold]
pub(super) fn refusal(name: &str, args: &[Value], site: Site, cx: &mut Cx) -> Stop {
    call(name, args, Type::Never, site, cx).expect_err("no value has the type `Never`")
}

fn fail(mut error: Box<EvalAltResult>, site: Site, cx: &mut Cx) -> Stop {
    error.set_position(site.position);
    cx.fail(site.unit, error)
}

fn read(value: &Dynamic, ty: Type, site: Site, cx: &mut Cx) -> Result<Value, Stop> {
    Value::from_dynamic(value, ty, Fit::Exact, &mut cx.host.symbols).ok_or_else(|| {
        let fault = Fault::new("lowering did not foresee the result of this call");
        cx.fault(site, fault.hint("this is a fault in simdsl, which `--interpret` avoids"))
    })
}

/// Code that evaluates `args` in order and makes a call that changes none of them.
pub(super) fn lower(name: String, args: Vec<Typed>, ty: Type, site: Site) -> Typed {
    let args: Vec<_> = args.into_iter().map(Typed::valued).collect();
    Typed::of_value(ty, move |cx| {
        let args = args.iter().map(|arg| arg.run(cx)).collect::<Result<SmallVec<[_; 4]>, _>>()?;
        call(&name, &args, ty, site, cx)
    })
}

impl<'a> Pass<'a> {
    /// A call that changes its receiver, which is reached after the other arguments are evaluated.
    pub fn borrowed_change(
        &mut self,
        call: Call,
        receiver: Subject<'a>,
        rest: Vec<Typed>,
        ty: Type,
        prelude: &mut Prelude,
    ) -> Typed {
        let (name, site) = (call.name.to_owned(), self.site(call.position));
        let receiver = receiver.into_place(self.cx, prelude);
        self.note_write(&receiver, receiver.ty, call.position);
        let (address, kept) = (receiver.address, receiver.ty);
        let rest: Vec<_> = rest.into_iter().map(Typed::valued).collect();
        Typed::of_value(ty, move |cx| {
            let mut args = rest.iter().map(|arg| arg.run(cx)).collect::<Result<Vec<_>, _>>()?;
            args.insert(0, address.inspect(cx, Value::clone)?);
            let mut args = arguments(&args, cx);
            let result = call_with(&name, &mut args, ty, site, cx)?;
            cx.glance_soon();
            let changed = read(&args[0], kept, site, cx)?;
            address.update(cx, |receiver| *receiver = changed).map(|()| result)
        })
    }
}
