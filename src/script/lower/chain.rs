//! Chains of properties, indexes and methods, and assignment to what they reach.
//!
//! Rhai evaluates the indexes and arguments of a whole chain first, then its start, then its steps.

use rhai::{ASTFlags, Expr, OpAssignment, Position};

use super::call::Call;
use super::lists::Method;
use super::pass::{Holds, Pass};
use super::place::{Holder, Place, Subject};
use super::typed::{Prelude, Typed};
use crate::diagnostic::Problem;
use crate::script::table::Form;
use crate::script::value::Type;

enum Step<'a> {
    Property(&'a str, Position),
    Index(Typed, Position),
    Method(&'a str, Vec<Typed>, Position),
}

/// A chain whose operands have been walked.
struct Chain<'a> {
    prelude: Prelude,
    start: Subject<'a>,
    steps: Vec<Step<'a>>,
}

impl<'a> Pass<'a> {
    pub fn chain(&mut self, expr: &'a Expr) -> Typed {
        let Chain { mut prelude, start, steps } = self.operands(expr, Prelude::default());
        let end = steps.into_iter().fold(start, |subject, step| self.step(subject, step, &mut prelude));
        prelude.then(end.read())
    }

    fn operands(&mut self, expr: &'a Expr, mut prelude: Prelude) -> Chain<'a> {
        let writes = self.frame.writes.len();
        let (mut steps, mut link, mut start) = (Vec::new(), Some(expr), None);
        let mut is_optional = false;
        while let Some(parent @ (Expr::Dot(pair, flags, position) | Expr::Index(pair, flags, position))) =
            link
        {
            start.get_or_insert(&pair.lhs);
            if flags.contains(ASTFlags::NEGATED) {
                is_optional = true;
                self.unsupported(*position, "`?.` and `?[` are not lowered");
            }
            let is_dot = matches!(parent, Expr::Dot(..));
            let operand;
            (operand, link) = match &pair.rhs {
                Expr::Dot(rest, ..) | Expr::Index(rest, ..) if !flags.contains(ASTFlags::BREAK) => {
                    (&rest.lhs, Some(&pair.rhs))
                }
                last => (last, None),
            };

            steps.push(match operand {
                Expr::Property(names, position) if is_dot => Step::Property(&names.2, *position),
                Expr::MethodCall(call, position) if is_dot => {
                    Step::Method(&call.name, call.args.iter().map(|arg| self.value(arg)).collect(), *position)
                }
                index => Step::Index(self.value(index), index.start_position()),
            });
        }
        let start = start.unwrap_or(expr);
        let is_lone_call = matches!((start, &steps[..]), (Expr::Variable(..), [Step::Method(..)]));
        let mut start = self.subject(start);
        if is_optional && !steps.is_empty() {
            if let Subject::Place(place) = &start {
                self.expose(place.holder);
            }
            start = Subject::Value(Typed::UNKNOWN);
        }

        let may_change = self.frame.writes.len() > writes;
        if may_change || !is_lone_call {
            let operands = steps.iter_mut().flat_map(|step| match step {
                Step::Property(..) => &mut [],
                Step::Index(index, _) => std::slice::from_mut(index),
                Step::Method(_, args, _) => &mut args[..],
            });
            for operand in operands {
                *operand = prelude.hoist(self.cx, std::mem::replace(operand, Typed::UNIT), may_change);
            }
        }
        Chain { prelude, start, steps }
    }

    fn step(&mut self, subject: Subject<'a>, step: Step<'a>, prelude: &mut Prelude) -> Subject<'a> {
        let subject = match subject {
            Subject::Value(value) if value.ty == Type::Mixed => {
                let (Step::Property(_, position) | Step::Index(_, position) | Step::Method(_, _, position)) =
                    step;
                Subject::Value(self.single(value, position))
            }
            other => other,
        };
        match step {
            Step::Index(index, position) => self.index(subject, index, position, prelude),
            Step::Method(name, args, position) => {
                if subject.ty() == Type::Unknown {
                    self.expose_subject(&subject);
                }
                let call = Call { form: Form::Call, is_method: true, name, position };
                Subject::Value(self.apply(call, Some(subject), args, prelude))
            }
            Step::Property(name, position) => match self.tracked_index(subject.ty(), name) {
                Some(index) => self.tracked_property(subject, index, position, prelude),
                None => {
                    let call = Call { form: Form::Get, is_method: true, name, position };
                    Subject::Value(self.apply(call, Some(subject), Vec::new(), prelude))
                }
            },
        }
    }

    pub fn expose_subject(&mut self, subject: &Subject<'a>) {
        if let Subject::Place(place) = subject {
            self.expose(place.holder);
        }
    }

    pub fn tracked_index(&self, owner: Type, name: &str) -> Option<usize> {
        self.tracked.iter().position(|it| it.name == name && (it.owner == owner || owner == Type::Unknown))
    }

    fn tracked_property(
        &mut self,
        owner: Subject<'a>,
        index: usize,
        position: Position,
        prelude: &mut Prelude,
    ) -> Subject<'a> {
        let is_certain = owner.ty() != Type::Unknown;
        let handle = prelude.pin(self.cx, owner.read().code);
        let place = self.tracked_place(index, handle, position);
        Subject::Place(if is_certain { place } else { Place { ty: Type::Unknown, ..place } })
    }

    fn index(
        &mut self,
        subject: Subject<'a>,
        index: Typed,
        position: Position,
        prelude: &mut Prelude,
    ) -> Subject<'a> {
        let problem = match (subject.ty(), index.ty) {
            (Type::List(element), Type::Int | Type::Never | Type::Unknown) => {
                let (list, site) = (subject.into_place(self.cx, prelude), self.site(position));
                return Subject::Place(list.element(*element, prelude.pin(self.cx, index.code), site));
            }
            (Type::Never | Type::Unknown, _) => return subject,
            (ty @ (Type::Int | Type::Text), _) => {
                return Subject::Value(self.unsupported(position, format!("indexing `{ty}` is not lowered")));
            }
            (Type::List(_), ty) => Problem::new(format!("an index must be `int`, not `{ty}`")),
            (ty, _) => Problem::new(format!("`{ty}` cannot be indexed")),
        };
        Subject::Value(self.mistyped(position, problem))
    }

    pub fn assign(&mut self, operator: &'a OpAssignment, target: &'a Expr, value: &'a Expr) -> Typed {
        let writes = self.frame.writes.len();
        let mut value = self.value(value);
        let mut prelude = Prelude::default();
        let is_chain = matches!(target, Expr::Dot(..) | Expr::Index(..));
        if is_chain || (operator.is_op_assignment() && self.frame.writes.len() > writes) {
            value = prelude.hoist(self.cx, value, is_chain && has_operands(target));
        }
        let Chain { mut prelude, start, mut steps } = self.operands(target, prelude);
        let last = steps.pop();
        let subject = steps.into_iter().fold(start, |subject, step| self.step(subject, step, &mut prelude));
        let subject = match last {
            Some(Step::Property(name, position)) if self.tracked_index(subject.ty(), name).is_none() => {
                let set = self.set_property(subject, name, position, operator, value, &mut prelude);
                return prelude.then(set.discarded());
            }
            Some(step) => self.step(subject, step, &mut prelude),
            None => match subject {
                Subject::Place(place) if !matches!(place.holder, Holder::Nobody) => Subject::Place(place),
                constant if constant.ty() == Type::Unknown => constant,
                _ => {
                    let problem = Problem::new("a top-level constant cannot be changed")
                        .hint(r#"keep state with `track("run", "name", initial)`"#);
                    Subject::Value(self.report(Holds::Always, target.position(), problem))
                }
            },
        };
        let assigned = match subject {
            Subject::Place(place) => self.update(place, operator, value, &mut prelude),
            Subject::Value(value) => value.discarded(),
        };
        prelude.then(assigned)
    }

    fn update(
        &mut self,
        place: Place<'a>,
        operator: &'a OpAssignment,
        value: Typed,
        prelude: &mut Prelude,
    ) -> Typed {
        let position = operator.position();
        if operator.get_op_assignment_info().is_some_and(|info| info.5 == "+")
            && matches!(place.ty, Type::List(_))
        {
            let method = if matches!(value.ty, Type::List(_)) { Method::Append } else { Method::Push };
            if value.ty != Type::Unknown {
                return self.list_method(method, place, vec![value], position);
            }
        }
        let value = self.combine(operator, value, prelude, |_, _| place.clone().read());
        self.note_write(&place, if place.ty == Type::Unknown { place.ty } else { value.ty }, position);
        place.write(value)
    }

    /// The value to store: `value` itself, or for `+=` and the like its sum with the present one.
    fn combine(
        &mut self,
        operator: &'a OpAssignment,
        value: Typed,
        prelude: &mut Prelude,
        present: impl FnOnce(&mut Self, &mut Prelude) -> Typed,
    ) -> Typed {
        let Some((.., name)) = operator.get_op_assignment_info() else { return value };
        let present = Subject::Value(present(self, prelude));
        let call = Call { form: Form::Call, is_method: false, name, position: operator.position() };
        self.apply(call, Some(present), vec![value], prelude)
    }

    fn set_property(
        &mut self,
        owner: Subject<'a>,
        name: &'a str,
        position: Position,
        operator: &'a OpAssignment,
        value: Typed,
        prelude: &mut Prelude,
    ) -> Typed {
        if owner.ty() == Type::Unknown {
            self.expose_subject(&owner);
        }
        let owner = Subject::Value(owner.read()).into_place(self.cx, prelude);
        let call = |form| Call { form, is_method: true, name, position };
        let value = self.combine(operator, value, prelude, |pass, prelude| {
            pass.apply(call(Form::Get), Some(Subject::Place(owner.clone())), Vec::new(), prelude)
        });
        self.apply(call(Form::Set), Some(Subject::Place(owner)), vec![value], prelude)
    }
}

/// Whether a chain is more than a variable and properties, and so may run code that changes one.
fn has_operands(chain: &Expr) -> bool {
    match chain {
        Expr::Dot(pair, ..) => has_operands(&pair.lhs) || has_operands(&pair.rhs),
        other => !matches!(other, Expr::Variable(..) | Expr::Property(..)),
    }
}
