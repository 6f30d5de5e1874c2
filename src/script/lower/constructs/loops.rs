//! `while`, `loop`, `do` and `for`.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::rc::Rc;

use rhai::{EvalAltResult, Expr, FlowControl, Ident, Position, StmtBlock};

use super::ranges::Range;
use crate::diagnostic::Problem;
use crate::script::code::{Code, Cx, Location, Stop};
use crate::script::lower::builtins::rhai_calls;
use crate::script::lower::pass::{Pass, Use};
use crate::script::lower::typed::{Slot, Toll, Typed};
use crate::script::values::{Native, Type, Value};

/// A longer list is not kept for reuse, since its large allocation might end up in tracked state holding a
/// few elements.
const LONGEST_SPARE: usize = 8;

struct Body {
    code: Code,
    toll: Toll,
    /// The loop's value when it ends without a `break`.
    end: Code,
}

enum Turn {
    Completed,
    Continued,
    Broke(u64),
}

impl Body {
    #[inline(always)]
    fn turn(&self, cx: &mut Cx) -> Result<Turn, Stop> {
        self.toll.pay(cx)?;
        match self.code.run(cx) {
            Ok(_) => Ok(Turn::Completed),
            Err(Stop::Continue) => Ok(Turn::Continued),
            Err(Stop::Break) => Ok(Turn::Broke(cx.carried)),
            Err(stop) => Err(stop),
        }
    }
}

/// The variables and the body of a `for`.
struct ForLoop {
    item: Slot,
    counter: Option<Slot>,
    body: Body,
}

impl ForLoop {
    /// Runs the loop. Ranges yield their numbers in `ManuallyDrop`, which saves a call of the destructor in
    /// each iteration.
    #[inline(always)]
    fn visit(
        &self,
        cx: &mut Cx,
        items: impl Iterator<Item = impl Deref<Target = Value>>,
    ) -> Result<u64, Stop> {
        for (count, item) in items.enumerate() {
            self.item.set(&item, cx);
            if let Some(counter) = self.counter {
                counter.set(&(count as i64).into_value(), cx);
            }
            if let Turn::Broke(word) = self.body.turn(cx)? {
                return Ok(word);
            }
        }
        self.body.end.run(cx)
    }
}

/// What a `for` runs over.
enum Source {
    Range(Range),
    /// The arguments of `range(from, to, step)`.
    Steps([Code; 3], Location),
    List(Typed, Location),
}

impl<'a> Pass<'a> {
    /// What a `for` runs over, and the type of its items.
    fn source(&mut self, expr: &'a Expr) -> (Source, Type) {
        if let Some(range) = self.range(expr) {
            return (Source::Range(range), Type::Int);
        }
        if let Expr::FnCall(call, position) = expr
            && (call.name == "range" && !call.is_qualified() && matches!(call.args.len(), 2 | 3))
            && !self.is_defined_anywhere("range", call.args.len())
        {
            let writes = self.frame.writes.len();
            let args: Vec<_> = call.args.iter().map(|arg| self.value(arg)).collect();
            let types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
            self.require_plain(&types, writes, *position);
            let mut args = args.into_iter().map(|arg| arg.code);
            let args = std::array::from_fn(|_| args.next().unwrap_or(Code::Const(1)));
            let item = if types.iter().all(|&ty| ty == Type::Int) { Type::Int } else { Type::Unknown };
            return (Source::Steps(args, self.location(*position)), item);
        }
        let list = self.value(expr);
        let element = self.element(list.ty, expr.start_position());
        (Source::List(list, self.location(expr.start_position())), element)
    }

    /// Lowers a loop's body, and also returns the type of the loop. `overhead` is the operations that the
    /// loop's condition takes.
    fn body(
        &mut self,
        block: &'a StmtBlock,
        may_end: bool,
        overhead: u64,
        usage: Use,
        position: Position,
    ) -> (Type, Body) {
        let result = self.infer();
        let end = self.reachable_if(may_end, |pass| {
            let unit = pass.used(Typed::UNIT, usage, None);
            pass.contribute(result, unit)
        });
        self.frame.loops.push((result, usage));
        let (code, operations) = self.metered(|pass| pass.block(block.statements(), Use::Discard).code);
        self.frame.loops.pop();
        let toll = Toll { operations: (operations + overhead).max(1), location: self.location(position) };
        let ty = self.frame.inferred[result].rely();
        self.require_known(ty, position);
        (ty, Body { code, toll, end: end.code })
    }

    /// `break` or `continue`.
    pub fn end_turn(&mut self, is_break: bool, value: Option<&'a Expr>, position: Position) -> Typed {
        let Some(&(result, usage)) = self.frame.loops.last() else {
            return self.unsupported(position, "`break` or `continue` in a loop's condition is not lowered");
        };
        self.frame.jumps += 1;
        if !is_break {
            return Typed::new(Type::Never, |_| Err(Stop::Continue));
        }
        let value = match value {
            Some(value) => self.expr(value, usage),
            None => self.used(Typed::UNIT, usage, None),
        };
        self.unwind(result, value, Stop::Break)
    }

    pub fn while_loop(&mut self, flow: &'a FlowControl, usage: Use, position: Position) -> Typed {
        let (test, overhead) = self.metered(|pass| pass.condition(&flow.expr));
        let may_end = test.as_constant(Type::Bool) != Some(1);
        let (ty, body) = self.body(&flow.body, may_end, if may_end { overhead } else { 0 }, usage, position);
        Typed::new(ty, move |cx| {
            while test.code.run(cx)? != 0 {
                if let Turn::Broke(word) = body.turn(cx)? {
                    return Ok(word);
                }
            }
            body.end.run(cx)
        })
    }

    pub fn do_loop(&mut self, flow: &'a FlowControl, ends_if: bool, usage: Use, position: Position) -> Typed {
        let (ty, mut body) = self.body(&flow.body, true, 0, usage, position);
        let (test, overhead) = self.metered(|pass| pass.condition(&flow.expr));
        body.toll.operations += overhead;
        Typed::new(ty, move |cx| {
            loop {
                match body.turn(cx)? {
                    Turn::Broke(word) => return Ok(word),
                    Turn::Completed if test.code.run(cx)? == u64::from(ends_if) => return body.end.run(cx),
                    // Rhai's `continue` skips the test of a `do`.
                    Turn::Completed | Turn::Continued => {}
                }
            }
        })
    }

    pub fn for_loop(
        &mut self,
        item: &'a Ident,
        counter: Option<&'a Ident>,
        flow: &'a FlowControl,
        usage: Use,
        position: Position,
    ) -> Typed {
        let (source, element) = self.source(&flow.expr);
        let (ty, for_loop) = self.scoped(|pass| {
            let counter = counter.map(|counter| pass.declare(&counter.name, Type::Int, counter.pos).slot);
            let item = pass.declare(&item.name, element, item.pos).slot;
            let (ty, body) = pass.body(&flow.body, true, 0, usage, position);
            (ty, ForLoop { item, counter, body })
        });
        match source {
            Source::Range(range) => Typed::new(ty, move |cx| {
                let range = range.bounds(cx)?;
                for_loop.visit(cx, range.map(|number| ManuallyDrop::new((number as i64).into_value())))
            }),
            Source::Steps([from, to, step], location) => Typed::new(ty, move |cx| {
                let [from, to, step] = [from.run(cx)?, to.run(cx)?, step.run(cx)?].map(u64::cast_signed);
                if step == 0 {
                    return Err(rhai_calls::refusal(
                        "range",
                        &[from, to, step].map(i64::into_value),
                        location,
                        cx,
                    ));
                }
                let numbers = std::iter::successors(Some(from), |number| number.checked_add(step));
                let numbers = numbers.take_while(|number| to.cmp(number) == step.cmp(&0));
                for_loop.visit(cx, numbers.map(|number| ManuallyDrop::new(number.into_value())))
            }),
            Source::List(list, location) => {
                let list = list.valued();
                Typed::new(ty, move |cx| match list.run(cx)? {
                    Value::List(items) => {
                        let result = for_loop.visit(cx, items.iter());
                        if Rc::strong_count(&items) == 1 && items.capacity() <= LONGEST_SPARE {
                            cx.spare = Some(items);
                        }
                        result
                    }
                    Value::View(view) => {
                        for_loop.visit(cx, (0..view.length()).map(|index| ManuallyDrop::new(view.get(index))))
                    }
                    _ => Err(cx.fail(location.file, EvalAltResult::ErrorFor(location.position).into())),
                })
            }
        }
    }

    fn element(&mut self, source: Type, position: Position) -> Type {
        let members = source.members();
        match source {
            Type::Never | Type::Unknown => source,
            _ if members.iter().any(|member| member.is_string()) => {
                self.unsupported(position, "a loop over a string is not lowered").ty
            }
            _ if let Some(Type::List(element)) = members.iter().find(|it| matches!(it, Type::List(_))) => {
                **element
            }
            _ => {
                let problem = Problem::new(format!("cannot loop over `{source}`"))
                    .hint("use an array, or a range such as `0..n`");
                self.mistyped(position, problem).ty
            }
        }
    }
}
