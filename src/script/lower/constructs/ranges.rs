//! Ranges of integers, which are lowered only where they are written in place.

use rhai::{Expr, Position};

use crate::script::code::ir::{Local, Pure, Relation};
use crate::script::code::{Code, Cx};
use crate::script::lower::pass::Pass;
use crate::script::lower::typed::Typed;
use crate::script::values::{Native, Type};

/// `a..b` or `a..=b`.
pub struct Range {
    /// Evaluates the bounds into the locals.
    pub bounds: Code,
    pub start: Local,
    pub end: Local,
    pub is_inclusive: bool,
}

impl Range {
    pub fn is_before_end(&self, number: Local) -> Code {
        if self.is_inclusive { Relation::AtMost } else { Relation::Less }.of(number.get(), self.end.get())
    }

    pub fn contains(self, number: Code, cx: &mut Cx) -> Typed {
        let local = cx.slots.local(Type::Int);
        let test = Relation::AtLeast.of(local.get(), self.start.get()).when_true(self.is_before_end(local));
        Typed::new(Type::Bool, Code::sequence([self.bounds, local.set(number), test]))
    }

    /// The start and the length of the part of an array that it selects. They must be evaluated in that order.
    pub fn slice(self, cx: &mut Cx) -> Vec<Typed> {
        let Range { bounds, start, end, is_inclusive } = self;
        let from_zero = start.set(Pure::Max.of([start.get(), Code::constant(0)]));
        let ends = [start, end].map(|bound| Typed::new(Type::Int, bound.get()));
        let length = Typed::rust("length", Type::Int, ends, cx, move |_, ends| {
            let [start, end] = ends.map(i64::from_value);
            Ok(end.saturating_sub(start).saturating_add(is_inclusive.into()).max(0).into_value())
        });
        vec![Typed::new(Type::Int, Code::sequence([bounds, from_zero, start.get()])), length]
    }
}

impl<'a> Pass<'a> {
    /// `None`, with nothing walked, if `expr` is not written as a range.
    pub fn range(&mut self, expr: &'a Expr) -> Option<Range> {
        let Expr::FnCall(call, _) = expr else { return None };
        let [start, end] = &call.args[..] else { return None };
        if !matches!(call.name.as_str(), ".." | "..=") || start.is_unit() || end.is_unit() {
            return None;
        }
        let writes = self.frame.writes.len();
        let [start, end] = [start, end].map(|bound| self.expect(bound, Type::Int, "the end of a range"));
        self.require_plain(&[start.ty, end.ty], writes, expr.position());
        let [first, last] = [(); 2].map(|()| self.cx.slots.local(Type::Int));
        let bounds = Code::sequence([first.set(start.code), last.set(end.code)]);
        Some(Range { bounds, start: first, end: last, is_inclusive: call.name == "..=" })
    }

    /// Records an obstacle unless the bounds are integers with no side effects. `writes` is the number of
    /// assignments before them.
    pub fn require_plain(&mut self, bounds: &[Type], writes: usize, position: Position) {
        if self.frame.writes.len() > writes {
            self.unsupported(position, "a range that changes a variable is not lowered");
        } else if bounds.iter().any(|ty| !matches!(ty, Type::Int | Type::Never | Type::Unknown)) {
            self.unsupported(position, "a range is lowered only if its bounds are always integers");
        }
    }
}
