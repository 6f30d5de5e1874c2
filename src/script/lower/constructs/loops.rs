//! `while`, `loop`, `do` and `for`.

use rhai::{EvalAltResult, Expr, FlowControl, Ident, Position, StmtBlock};

use super::ranges::Range;
use crate::diagnostic::Problem;
use crate::script::code::ir::{Label, Local, Pure, Relation};
use crate::script::code::{Code, Cx, Location};
use crate::script::lower::builtins::rhai_calls;
use crate::script::lower::lvalue::Lvalue;
use crate::script::lower::pass::{Enclosing, Pass, Use};
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::{Toll, Typed};
use crate::script::values::Type;

struct Body {
    code: Code,
    toll: Toll,
    /// The blocks that `break` and `continue` leave.
    whole: Label,
    turn: Label,
    /// Leaves the loop with the value that it has when it ends without a `break`.
    end: Code,
}

/// A loop over the list in a slot, which nothing may change meanwhile.
pub struct Walk<'a> {
    list: Lvalue<'a>,
    index: Local,
    length: Local,
    location: Location,
}

impl<'a> Walk<'a> {
    pub fn new(list: &Lvalue<'a>, location: Location, cx: &mut Cx) -> Self {
        Walk {
            list: list.clone(),
            index: cx.slots.local(Type::Int),
            length: cx.slots.local(Type::Int),
            location,
        }
    }

    pub fn item(&self) -> Typed {
        self.list.clone().element(self.index.get(), self.location).read()
    }

    pub fn index(&self) -> Typed {
        Typed::new(Type::Int, self.index.get())
    }

    /// When there are no more items, `end` must leave the `label`.
    pub fn around(self, turn: Code, (label, end): (Label, Code)) -> Code {
        let Walk { list, index, length, .. } = self;
        let test = Relation::Less.of(index.get(), length.get()).when_false(end);
        let turns = label.repeating([test, turn, index.increment()]);
        Code::sequence([index.set(Code::constant(0)), length.set(list.address.length()), turns])
    }
}

/// A loop over a range. `turn` is given the local that holds each number.
fn counting(range: Range, (label, end): (Label, Code), turn: impl FnOnce(Local) -> Code) -> Code {
    let number = range.start;
    let test = range.is_before_end(number).when_false(end.clone());
    // An inclusive range may end at the greatest integer, which has no successor.
    let last =
        if range.is_inclusive { Relation::Equal.of(number.get(), range.end.get()) } else { Code::NOTHING };
    Code::sequence([
        range.bounds,
        label.repeating([test, turn(number), last.when_true(end), number.increment()]),
    ])
}

/// The same for `range(from, to, step)`, which also ends where the next number would overflow.
fn stepping(
    args: [Code; 3],
    (label, end): (Label, Code),
    location: Location,
    cx: &mut Cx,
    turn: impl FnOnce(Local) -> Code,
) -> Code {
    let locals @ [number, to, step] = [(); 3].map(|()| cx.slots.local(Type::Int));
    let previous = cx.slots.local(Type::Int);
    let given = locals.map(|local| Typed::new(Type::Int, local.get())).into();
    let refusal = rhai_calls::lower("range".to_owned(), given, Type::Never, location, cx).code;
    let unless_before = |first: Local, second: Local| {
        let [up, down] = [Relation::Less, Relation::Greater].map(|order| order.of(first.get(), second.get()));
        Relation::Greater.of(step.get(), Code::constant(0)).choose(up, down).when_false(end.clone())
    };
    let advance = [previous.set(number.get()), number.set(Pure::WrappingAdd.of([number.get(), step.get()]))];
    let steps =
        [unless_before(number, to), turn(number), Code::sequence(advance), unless_before(previous, number)];
    let start = locals.into_iter().zip(args).map(|(local, arg)| local.set(arg));
    Code::sequence(start.chain([step.get().when_false(refusal), label.repeating(steps)]))
}

/// What a `for` runs over.
enum Source {
    Range(Range),
    /// The arguments of `range(from, to, step)`.
    Steps(Box<[Code; 3]>, Location),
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
            let args = std::array::from_fn(|_| args.next().unwrap_or(Code::constant(1)));
            let item = if types.iter().all(|&ty| ty == Type::Int) { Type::Int } else { Type::Unknown };
            return (Source::Steps(Box::new(args), self.location(*position)), item);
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
        let [whole, turn] = [(); 2].map(|()| self.cx.slots.label());
        self.frame.loops.push(Enclosing { result, usage, whole, turn });
        let (code, operations) = self.metered(|pass| pass.block(block.statements(), Use::Discard).code);
        self.frame.loops.pop();
        let toll = Toll { operations: (operations + overhead).max(1), location: self.location(position) };
        let ty = self.frame.inferred[result].rely();
        self.require_known(ty, position);
        (ty, Body { code, toll, whole, turn, end: whole.leave(end.code) })
    }

    /// `break` or `continue`.
    pub fn end_turn(&mut self, is_break: bool, value: Option<&'a Expr>, position: Position) -> Typed {
        let Some(&Enclosing { result, usage, whole, turn }) = self.frame.loops.last() else {
            return self.unsupported(position, "`break` or `continue` in a loop's condition is not lowered");
        };
        self.frame.jumps += 1;
        if !is_break {
            return Typed::new(Type::Never, turn.leave(Code::NOTHING));
        }
        let value = match value {
            Some(value) => self.expr(value, usage),
            None => self.used(Typed::UNIT, usage, None),
        };
        self.jump_out(result, value, whole)
    }

    pub fn while_loop(&mut self, flow: &'a FlowControl, usage: Use, position: Position) -> Typed {
        let (test, overhead) = self.metered(|pass| pass.condition(&flow.expr));
        let may_end = test.as_constant(Type::Bool) != Some(1);
        let (ty, body) = self.body(&flow.body, may_end, if may_end { overhead } else { 0 }, usage, position);
        let steps = [test.code.when_false(body.end), body.toll.pay(), body.turn.around(body.code)];
        Typed::new(ty, body.whole.repeating(steps))
    }

    pub fn do_loop(&mut self, flow: &'a FlowControl, ends_if: bool, usage: Use, position: Position) -> Typed {
        let (ty, mut body) = self.body(&flow.body, true, 0, usage, position);
        let (test, overhead) = self.metered(|pass| pass.condition(&flow.expr));
        body.toll.operations += overhead;
        let test = if ends_if { test.code.when_true(body.end) } else { test.code.when_false(body.end) };
        // Rhai's `continue` skips the test of a `do`.
        let turn = body.turn.around(Code::sequence([body.code, test]));
        Typed::new(ty, body.whole.repeating([body.toll.pay(), turn]))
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
        let (counter, item, (ty, body)) = self.scoped(|pass| {
            let counter = counter.map(|counter| pass.declare(&counter.name, Type::Int, counter.pos).slot);
            let item = pass.declare(&item.name, element, item.pos).slot;
            (counter, item, pass.body(&flow.body, true, 0, usage, position))
        });
        let (mut prelude, count) = (Prelude::default(), self.cx.slots.local(Type::Int));
        let counted = counter.map(|counter| {
            prelude.run(count.set(Code::constant(0)));
            Code::sequence([counter.write(Typed::new(Type::Int, count.get())).code, count.increment()])
        });
        let turn = |value: Typed| {
            let steps = [body.toll.pay(), body.turn.around(body.code)];
            Code::sequence(std::iter::once(item.write(value).code).chain(counted).chain(steps))
        };
        let (end, number) = ((body.whole, body.end), |local: Local| Typed::new(Type::Int, local.get()));
        let code = match source {
            Source::Range(range) => counting(range, end, |local| turn(number(local))),
            Source::Steps(args, location) => {
                stepping(*args, end, location, self.cx, |local| turn(number(local)))
            }
            Source::List(list, location) => {
                let mut list = Lvalue::keeping(list, self.cx, &mut prelude);
                if list.ty.is_union() {
                    let refusal = Typed::rust("refuse", Type::Never, [], self.cx, move |cx, []| {
                        Err(cx.fail(location.file, EvalAltResult::ErrorFor(location.position).into()))
                    });
                    list.ty = Type::list(element);
                    prelude.run(list.address.clone().is(list.ty).when_false(refusal.code));
                }
                let walk = Walk::new(&list, location, self.cx);
                let turn = turn(walk.item());
                walk.around(turn, end)
            }
        };
        prelude.then(Typed::new(ty, code))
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
