//! Sums, extremes and random draws of a list. They share their arithmetic and their draws with the interpreter.

use crate::script::code::Cx;
use crate::script::interpreter::{lists, strict};
use crate::script::lower::constructs::call::Call;
use crate::script::lower::lvalue::{Holder, Lvalue, Subject};
use crate::script::lower::pass::Pass;
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::Typed;
use crate::script::values::fault::Fault;
use crate::script::values::{Native, Type, Value};

/// Going through a longer list than this takes long enough for the time limit to matter.
const LONG_LIST: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub enum ListFunction {
    Sum,
    Extreme(&'static str),
    SampleOne,
    Sample,
    Shuffle,
}

impl ListFunction {
    /// `args` starts with the list.
    pub fn find(name: &str, args: &[Type]) -> Option<ListFunction> {
        let [Type::List(_), args @ ..] = args else { return None };
        Some(match (name, args) {
            ("sum", []) => ListFunction::Sum,
            ("min", []) => ListFunction::Extreme("min"),
            ("max", []) => ListFunction::Extreme("max"),
            ("sample", []) => ListFunction::SampleOne,
            ("sample", [Type::Int]) => ListFunction::Sample,
            ("shuffle", []) => ListFunction::Shuffle,
            _ => return None,
        })
    }

    fn apply(self, list: &Value, count: i64, cx: &mut Cx) -> Result<Value, Fault> {
        let operands = || list.items().iter().map(|item| (item, &cx.host.symbols));
        Ok(match self {
            ListFunction::Sum => {
                let total = lists::sum(operands())?;
                total.as_int().map_or_else(|_| total.cast::<f64>().into_value(), i64::into_value)
            }
            ListFunction::Extreme(name) => list.item(strict::extreme(name, operands())?),
            ListFunction::SampleOne => list.item(lists::sample_one(&mut cx.host, list.length())?),
            ListFunction::Sample | ListFunction::Shuffle => {
                cx.host.sample(list.length(), count)?.map(|index| list.item(index)).collect::<Vec<_>>().into()
            }
        })
    }
}

impl<'a> Pass<'a> {
    /// The count is evaluated before the list is reached.
    pub fn list_function(
        &mut self,
        function: ListFunction,
        call: Call,
        list: Subject<'a>,
        count: Option<Typed>,
        prelude: &mut Prelude,
    ) -> Typed {
        let list = match list {
            // Rhai hands a copy of a top-level constant to a function, so `shuffle(LIST)` changes only that.
            Subject::Lvalue(constant @ Lvalue { holder: Holder::Constant, .. }) if !call.is_method => {
                Lvalue::keeping(constant.read(), self.cx, prelude)
            }
            list => list.into_lvalue(self.cx, prelude),
        };
        let element = list.ty.parts()[0];
        let ty = match function {
            ListFunction::Sum => {
                let members = element.members();
                if !members.is_empty() && !members.iter().any(|it| matches!(it, Type::Int | Type::Float)) {
                    return self.mistyped(call.position, lists::not_addable(element));
                }
                // The sum of an empty list is the integer 0, whatever the list might have held.
                if members.contains(&Type::Float) { Type::Int.join(Type::Float) } else { Type::Int }
            }
            ListFunction::Extreme(_) | ListFunction::SampleOne => element,
            ListFunction::Sample | ListFunction::Shuffle => list.ty,
        };
        if function == ListFunction::Shuffle {
            self.note_write(&list, list.ty, call.position);
        }
        let (address, location) = (list.address, self.location(call.position));
        let count = count.unwrap_or(Typed::word(i64::MAX));
        let apply = address.rust("list_function", ty, [count], self.cx, move |address, cx, [count]| {
            let (count, list) = (i64::from_value(count), address.inspect(cx, Value::clone)?);
            if function != ListFunction::SampleOne && list.length().min(count as usize) > LONG_LIST {
                cx.glance_soon();
            }
            let result = function.apply(&list, count, cx).map_err(|fault| cx.fault(location, fault))?;
            if function == ListFunction::Shuffle {
                address.update(cx, |list| *list = result.clone())?;
            }
            Ok(result)
        });
        apply.metered()
    }
}
