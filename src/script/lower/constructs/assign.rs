//! Assignment, to a variable or to what a chain reaches.

use rhai::{Expr, OpAssignment, Position};

use super::call::Call;
use super::chain::{Chain, Step};
use crate::diagnostic::Problem;
use crate::script::code::shortcut::Action;
use crate::script::lower::address::Selector;
use crate::script::lower::builtins::lists::Method;
use crate::script::lower::builtins::{rhai_calls, strings};
use crate::script::lower::lvalue::{Holder, Lvalue, Subject};
use crate::script::lower::pass::{Holds, Pass};
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::Typed;
use crate::script::table::Form;
use crate::script::values::{Native, Type};

/// The operator of `+=` and the like, as a call.
fn operation(operator: &OpAssignment) -> Option<Call<'_>> {
    let (.., name) = operator.get_op_assignment_info()?;
    Some(Call { form: Form::Call, is_method: false, name, position: operator.position() })
}

fn may_be(ty: Type, test: fn(Type) -> bool) -> bool {
    ty.members().into_iter().any(test)
}

fn is_list(ty: Type) -> bool {
    matches!(ty, Type::List(_))
}

impl<'a> Pass<'a> {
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
        let mut subject =
            steps.into_iter().fold(start, |subject, step| self.step(subject, step, &mut prelude));
        if let Some(step) = last.as_ref().filter(|_| subject.ty().is_union()) {
            let kept = Lvalue::keeping(value, self.cx, &mut prelude);
            let is_read = operator.is_op_assignment() && matches!(step, Step::Property(..));
            subject = self.member_for(subject, step, (!is_read).then_some(&kept), &mut prelude);
            value = kept.read();
        }
        let subject = match last {
            Some(Step::Property(name, position)) if !self.is_stored(subject.ty(), name) => {
                let set = self.set_property(subject, name, position, operator, value, &mut prelude);
                return prelude.then(set.discarded());
            }
            Some(step) => self.step(subject, step, &mut prelude),
            None => match subject {
                Subject::Lvalue(place) if !matches!(place.holder, Holder::Constant) => Subject::Lvalue(place),
                constant if constant.ty() == Type::Unknown => constant,
                _ => {
                    let problem = Problem::new("a top-level constant cannot be changed")
                        .hint(r#"keep state with `track("run", "name", initial)`"#);
                    Subject::Value(self.report(Holds::Always, target.position(), problem))
                }
            },
        };
        let assigned = match (subject, operation(operator)) {
            (Subject::Lvalue(place), Some(operation)) => self.update(place, operation, value, &mut prelude),
            (Subject::Lvalue(place), None) => self.write(place, value, operator.position()),
            (Subject::Value(value), _) => value.discarded(),
        };
        prelude.then(assigned)
    }

    fn write(&mut self, place: Lvalue<'a>, value: Typed, position: Position) -> Typed {
        self.note_write(&place, if place.ty == Type::Unknown { place.ty } else { value.ty }, position);
        place.write(value, self.cx)
    }

    fn update(
        &mut self,
        place: Lvalue<'a>,
        operation: Call<'a>,
        mut value: Typed,
        prelude: &mut Prelude,
    ) -> Typed {
        let (position, is_sum) = (operation.position, operation.name == "+");
        if matches!(place.address.selectors.last(), Some((Selector::Key(..), _))) && value.ty != Type::Unknown
        {
            value = self.with_entry(&place, operation, value, prelude);
        }
        if is_sum && may_be(place.ty, is_list) {
            if place.ty.is_union()
                || value.ty == Type::Unknown
                || (value.ty.is_union() && may_be(value.ty, is_list))
            {
                self.expose(place.holder);
                return self.unsupported(
                    position,
                    format!("`+=` on `{}` and `{}` is not lowered", place.ty, value.ty),
                );
            }
            let method = if is_list(value.ty) { Method::Append } else { Method::Push };
            return self.list_method(method, place, vec![value], position);
        }
        if is_sum && place.ty == Type::Built {
            self.note_write(&place, place.ty, position);
            return strings::appended(place.address, value, self.location(position), self.cx);
        }
        let present = if place.ty.is_union() {
            Subject::Lvalue(place.clone())
        } else {
            Subject::Value(place.clone().read())
        };
        let value = self.apply(operation, Some(present), vec![value], prelude);
        self.write(place, value, position)
    }

    /// For `+=` and the like, Rhai takes a key that is missing to hold `()`, to which only a string
    /// can be added.
    fn with_entry(
        &mut self,
        place: &Lvalue<'a>,
        operation: Call,
        value: Typed,
        prelude: &mut Prelude,
    ) -> Typed {
        let is_adding_text = operation.name == "+" && may_be(value.ty, Type::is_string);
        if is_adding_text {
            self.note_write(place, Type::Built, operation.position);
        }
        let value = Lvalue::keeping(value, self.cx, prelude);
        let args = vec![Typed::UNIT, value.clone().read()];
        let ty = if is_adding_text { Type::Built } else { Type::Never };
        let attempt = rhai_calls::lower(
            operation.name.to_owned(),
            args,
            ty,
            self.location(operation.position),
            self.cx,
        );
        let empty = place.clone().write(Typed::word(self.cx.host.symbols.intern("")), self.cx);
        let map = place.address.parent();
        let is_present =
            place.address.clone().rust("contains", Type::Bool, [], self.cx, move |entry, cx, []| {
                let key = entry.last_key(cx).text(&cx.host.symbols).clone();
                map.inspect(cx, |map| map.entries().get(&key).is_some().into_value())
            });
        prelude.run(
            is_present
                .unless(place.address.shortcut(Action::Exists))
                .code
                .when_false(empty.after([attempt]).code),
        );
        value.read()
    }

    fn set_property(
        &mut self,
        owner: Subject<'a>,
        name: &'a str,
        position: Position,
        operator: &'a OpAssignment,
        mut value: Typed,
        prelude: &mut Prelude,
    ) -> Typed {
        if owner.ty() == Type::Unknown {
            self.expose_subject(&owner);
        }
        let owner = Lvalue::keeping(owner.read(), self.cx, prelude);
        let call = |form| Call { form, is_method: true, name, position };
        if let Some(operation) = operation(operator) {
            let present =
                self.apply(call(Form::Get), Some(Subject::Lvalue(owner.clone())), Vec::new(), prelude);
            value = self.apply(operation, Some(Subject::Value(present)), vec![value], prelude);
        }
        self.apply(call(Form::Set), Some(Subject::Lvalue(owner)), vec![value], prelude)
    }
}

/// Whether a chain is more than a variable and properties, and so may run code that changes one.
fn has_operands(chain: &Expr) -> bool {
    match chain {
        Expr::Dot(pair, ..) => has_operands(&pair.lhs) || has_operands(&pair.rhs),
        other => !matches!(other, Expr::Variable(..) | Expr::Property(..)),
    }
}
