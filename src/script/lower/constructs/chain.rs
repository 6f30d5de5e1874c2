//! Chains of properties, indexes and methods.
//!
//! Rhai evaluates the indexes and arguments of a whole chain first, then its start, then its steps.

use rhai::{Expr, FnCallExpr, Position};

use super::call::Call;
use super::closures::Visiting;
use super::visits::Visit;
use crate::diagnostic::Problem;
use crate::script::interpreter::binding::{GET_INDEXED, SET_INDEXED};
use crate::script::lower::lvalue::{Lvalue, Subject};
use crate::script::lower::pass::Pass;
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::Typed;
use crate::script::source::syntax::{self, ClosureLiteral};
use crate::script::table::Form;
use crate::script::values::{Key, Type};

pub enum Step<'a> {
    Property(&'a str, Position),
    /// With the positions of the index and of the bracket.
    Index(Typed, Position, Position),
    Method(Call<'a>, Vec<Typed>),
    /// A method whose argument is a range, which has become a start and a length.
    Slice(Call<'a>, Vec<Typed>),
    Visit(Visiting<'a>),
}

/// A chain whose operands have been walked.
pub struct Chain<'a> {
    pub prelude: Prelude,
    pub start: Subject<'a>,
    pub steps: Vec<Step<'a>>,
}

impl<'a> Pass<'a> {
    pub fn chain(&mut self, expr: &'a Expr) -> Typed {
        let Chain { mut prelude, start, steps } = self.operands(expr, Prelude::default());
        let end = steps.into_iter().fold(start, |subject, step| self.step(subject, step, &mut prelude));
        prelude.then(end.read())
    }

    pub fn operands(&mut self, expr: &'a Expr, mut prelude: Prelude) -> Chain<'a> {
        let writes = self.frame.writes.len();
        let ((start, links), mut steps, mut is_optional) = (syntax::chain(expr), Vec::new(), false);
        for syntax::ChainStep { operand, is_dot, optional, position } in links {
            if let Some(position) = optional {
                is_optional = true;
                self.unsupported(position, "`?.` and `?[` are not lowered");
            }
            steps.push(match operand {
                Expr::Property(names, position) if is_dot => Step::Property(&names.2, *position),
                Expr::MethodCall(call, position) if is_dot => self.method(call, *position, start),
                index => Step::Index(self.value(index), index.start_position(), position),
            });
        }
        let is_lone_call = matches!((start, &steps[..]), (Expr::Variable(..), [Step::Method(..)]));
        let mut start = self.subject(start);
        if is_optional && !steps.is_empty() {
            self.expose_subject(&start);
            start = Subject::Value(Typed::UNKNOWN);
        }

        let may_change = self.frame.writes.len() > writes;
        if may_change || !is_lone_call {
            let operands = steps.iter_mut().flat_map(|step| match step {
                Step::Property(..) => &mut [],
                Step::Index(index, ..) => std::slice::from_mut(index),
                Step::Method(_, args) | Step::Slice(_, args) | Step::Visit(Visiting { others: args, .. }) => {
                    &mut args[..]
                }
            });
            for operand in operands {
                *operand = prelude.hoist(self.cx, std::mem::replace(operand, Typed::UNIT), may_change);
            }
        }
        Chain { prelude, start, steps }
    }

    fn method(&mut self, written: &'a FnCallExpr, position: Position, start: &'a Expr) -> Step<'a> {
        let call = Call { form: Form::Call, is_method: true, name: &written.name, position };
        if let [first, others @ ..] = &written.args[..]
            && !self.is_defined_anywhere(call.name, written.args.len())
        {
            if let Some((closure, visit)) =
                ClosureLiteral::of(first).zip(Visit::find(call.name, others.len()))
            {
                let writes = self.frame.writes.len();
                let others = others.iter().map(|arg| self.value(arg)).collect();
                return Step::Visit(Visiting { visit, call, closure, others, start, writes });
            }
            if matches!((call.name, others), ("extract" | "drain", []))
                && let Some(range) = self.range(first)
            {
                return Step::Slice(call, range.slice(self.cx));
            }
        }
        Step::Method(call, written.args.iter().map(|arg| self.value(arg)).collect())
    }

    pub fn step(&mut self, subject: Subject<'a>, step: Step<'a>, prelude: &mut Prelude) -> Subject<'a> {
        let subject = self.member_for(subject, &step, None, prelude);
        let ty = subject.ty();
        match step {
            Step::Index(key, position, bracket) if matches!(ty, Type::Dictionary(_)) => {
                self.dictionary_entry(subject, key, position, bracket, prelude)
            }
            Step::Index(index, position, _) => self.index(subject, index, position, prelude),
            Step::Slice(call, _) if !matches!(ty, Type::List(_) | Type::Never) => {
                self.expose_subject(&subject);
                Subject::Value(
                    self.unsupported(call.position, format!("`{}` on `{ty}` is not lowered", call.name)),
                )
            }
            Step::Method(call, args) | Step::Slice(call, args) => {
                if ty == Type::Unknown {
                    self.expose_subject(&subject);
                }
                Subject::Value(self.apply(call, Some(subject), args, prelude))
            }
            Step::Visit(visiting) => Subject::Value(self.visit(subject, visiting, prelude)),
            Step::Property(name, position) if let Type::Map(_) = ty => {
                let key = Typed::word(self.cx.host.symbols.intern(name));
                self.index(subject, key, position, prelude)
            }
            Step::Property(name, position) => match self.tracked_index(ty, name) {
                Some(index) => self.tracked_property(subject, index, position, prelude),
                None => {
                    let call = Call { form: Form::Get, is_method: true, name, position };
                    Subject::Value(self.apply(call, Some(subject), Vec::new(), prelude))
                }
            },
        }
    }

    /// Whether the property is a map's entry or tracked state, rather than a host function.
    pub fn is_stored(&self, owner: Type, name: &str) -> bool {
        matches!(owner, Type::Map(_)) || self.tracked_index(owner, name).is_some()
    }

    /// Narrows a union to the one member type that the step can apply to. `assigned` is the new value if the
    /// step is the target of an assignment that does not read it first.
    pub fn member_for(
        &mut self,
        subject: Subject<'a>,
        step: &Step<'a>,
        assigned: Option<&Lvalue<'a>>,
        prelude: &mut Prelude,
    ) -> Subject<'a> {
        let Type::Union(members) = subject.ty() else { return subject };
        let mut rest: Vec<_> = assigned.map(|value| value.clone().read()).into_iter().collect();
        let (name, position, mut able) = match step {
            &Step::Property(name, position) if members.iter().any(|&member| self.is_stored(member, name)) => {
                let call = Call { form: Form::Get, is_method: true, name, position };
                let has = |&ty: &Type| self.is_stored(ty, name) || self.is_answered(call, &[ty]);
                let form = if assigned.is_some() { Form::Set } else { Form::Get };
                (form.rhai_name(name), position, members.iter().copied().filter(has).collect::<Vec<_>>())
            }
            Step::Index(.., bracket) => {
                // The error names only the type that cannot be indexed.
                rest.insert(0, Typed::UNIT);
                let may_index = |ty: &Type| ty.is_string() || ty.is_collection() || *ty == Type::Int;
                let name = if assigned.is_some() { SET_INDEXED } else { GET_INDEXED };
                (name.to_owned(), *bracket, members.iter().copied().filter(may_index).collect())
            }
            _ => return subject,
        };
        match (able.pop(), able.is_empty()) {
            (None, _) => subject,
            (Some(member), true) => self.guarded(subject, member, (name, rest), position, prelude),
            (Some(_), false) => {
                let unknown =
                    self.unsupported(position, format!("reaching into `{}` is not lowered", subject.ty()));
                match subject {
                    Subject::Lvalue(place) => Subject::Lvalue(Lvalue { ty: unknown.ty, ..place }),
                    Subject::Value(_) => Subject::Value(unknown),
                }
            }
        }
    }

    pub fn expose_subject(&mut self, subject: &Subject<'a>) {
        if let Subject::Lvalue(place) = subject {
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
        let place = self.tracked_lvalue(index, handle, position);
        Subject::Lvalue(if is_certain { place } else { Lvalue { ty: Type::Unknown, ..place } })
    }

    fn index(
        &mut self,
        subject: Subject<'a>,
        index: Typed,
        position: Position,
        prelude: &mut Prelude,
    ) -> Subject<'a> {
        let ty = subject.ty();
        self.require_known(ty, position);
        let wanted = match ty {
            Type::List(_) => Type::Int,
            Type::Map(_) => Type::Built,
            Type::Never | Type::Unknown => return subject,
            Type::Int | Type::Text | Type::Built => {
                return Subject::Value(self.unsupported(position, format!("indexing `{ty}` is not lowered")));
            }
            _ => {
                return Subject::Value(
                    self.mistyped(position, Problem::new(format!("`{ty}` cannot be indexed"))),
                );
            }
        };
        if !matches!(index.ty, Type::Never | Type::Unknown)
            && !index.ty.members().iter().any(|it| it.is_like(wanted))
        {
            let mut problem = Problem::new(format!("an index must be `{wanted}`, not `{}`", index.ty));
            if Key::part_of(index.ty) != Type::Never {
                problem = problem.hint("a `dictionary()` takes integers and handles as its keys");
            }
            return Subject::Value(self.mistyped(position, problem));
        }
        let whole = subject.into_lvalue(self.cx, prelude);
        let index = self.narrowed(index, wanted, Some(whole.address.clone()), position);
        match ty {
            Type::Map(shape) => self.entry(whole, shape, index, position, prelude),
            _ => {
                let index = prelude.pin(self.cx, index.code);
                Subject::Lvalue(whole.element(index, self.location(position)))
            }
        }
    }
}
