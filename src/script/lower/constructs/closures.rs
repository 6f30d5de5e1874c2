//! Closures that are written as the argument of an array's method, which cannot outlive that call.
//!
//! Rhai makes a closure a function whose first parameters are the variables that it captures. One
//! that changes none of them is lowered as a function that is given their values.

use std::rc::Rc;

use rhai::Expr;

use super::call::Call;
use super::visits::{Visit, Visitor};
use crate::script::lower::function::{Function, Instance};
use crate::script::lower::lvalue::{Holder, Lvalue, Subject};
use crate::script::lower::pass::Pass;
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::Typed;
use crate::script::source::syntax::ClosureLiteral;
use crate::script::values::Type;

/// A method with a closure, as a step of a chain.
pub struct Visiting<'a> {
    pub visit: Visit,
    pub call: Call<'a>,
    pub closure: ClosureLiteral<'a>,
    /// The start of a `reduce`.
    pub others: Vec<Typed>,
    /// What the chain starts with. If the closure captures that variable, it gets a constant copy.
    pub start: &'a Expr,
    /// How many assignments the function has before the closure, which is where the interpreter makes that copy.
    pub writes: usize,
}

impl<'a> Pass<'a> {
    fn closure_function(&self, closure: &ClosureLiteral) -> Function<'a> {
        let file = self.frame.file;
        Function { file, definition: closure.function(&self.script.files[file].ast) }
    }

    /// Walks a closure whose own parameters have the types `own`, and also returns the variables that it
    /// captures.
    fn closure(
        &mut self,
        closure: &ClosureLiteral<'a>,
        own: Vec<Type>,
    ) -> (Option<Rc<Instance>>, Vec<Subject<'a>>) {
        let captured: Vec<Subject> = closure.captured.iter().map(|variable| self.subject(variable)).collect();
        let types = captured.iter().map(Subject::ty).chain(own).collect();
        let instance = self.instance(self.closure_function(closure), types, closure.position);
        for (index, variable) in captured.iter().enumerate() {
            if let Subject::Lvalue(Lvalue { holder: Holder::Variable(variable), .. }) = variable {
                self.frame.captured.push(variable.id);
            }
            if instance.as_ref().is_none_or(|instance| instance.parameters[index].is_assigned) {
                self.unsupported(
                    closure.position,
                    "a closure that changes a variable outside it is not lowered",
                );
                self.expose_subject(variable);
            }
        }
        (instance, captured)
    }

    fn own_parameters(&self, closure: &ClosureLiteral) -> usize {
        self.closure_function(closure).definition.params.len() - closure.captured.len()
    }

    /// Checks a closure that anything may call.
    pub fn interpreted_closure(&mut self, closure: &ClosureLiteral<'a>) -> Typed {
        let reason = "a closure is lowered only where it is written into a method such as `filter`";
        let unknown = self.unsupported(closure.position, reason);
        self.closure(closure, vec![Type::Unknown; self.own_parameters(closure)]);
        unknown
    }

    pub fn visit(&mut self, list: Subject<'a>, step: Visiting<'a>, prelude: &mut Prelude) -> Typed {
        let Visiting { visit, call, closure, mut others, start, writes } = step;
        // The inferred type is allocated before any early return, because every walk must allocate the same
        // inferred types in the same order.
        let (sum, location) = (self.infer(), self.location(call.position));
        let initial = others.first().map_or(Type::Unit, |initial| initial.ty);
        self.frame.inferred[sum].hold(call.name, initial, location);
        let (count, sum_type) = (self.own_parameters(&closure), self.frame.inferred[sum].rely());
        let (element, own) = match list.ty() {
            Type::Never => {
                self.reachable_if(false, |pass| pass.interpreted_closure(&closure));
                return list.read();
            }
            Type::List(&element) if let Some(own) = visit.arguments(count, element, sum_type) => {
                (element, own)
            }
            _ => {
                self.unsupported(
                    call.position,
                    format!("`{}` with this closure on `{}` is not lowered", call.name, list.ty()),
                );
                others.insert(0, self.interpreted_closure(&closure));
                self.expose_subject(&list);
                return self.apply(call, Some(list), others, prelude);
            }
        };
        let changed_since = self.frame.writes[writes..].to_vec();
        let (Some(instance), captured) = self.closure(&closure, own) else { return Typed::UNKNOWN };
        self.check_entanglement(&closure, &instance, start, &changed_since);
        let (toll, result) = (self.enter(&instance, call.position), instance.returns);
        let list = list.into_lvalue(self.cx, prelude);
        if matches!(visit, Visit::Retain | Visit::Drain | Visit::Sort | Visit::SortByKey) {
            self.note_write(&list, list.ty, call.position);
        }
        let ty = match visit {
            Visit::Map => Type::list(result),
            Visit::Filter | Visit::Retain | Visit::Drain | Visit::Order => list.ty,
            Visit::Any | Visit::All => Type::Bool,
            Visit::Find => element.join(Type::Unit),
            Visit::IndexOf => Type::Int,
            Visit::Sort | Visit::SortByKey => Type::Unit,
            Visit::Extreme => element,
            Visit::Reduce => {
                self.frame.is_stale |= self.frame.inferred[sum].hold(call.name, result, location);
                self.frame.inferred[sum].ty
            }
        };
        self.require_known(ty.join(result), call.position);

        let mut prelude = Prelude::default();
        let captured = instance.pass(0, captured.into_iter().map(Subject::read), &mut prelude);
        let initial = prelude.hoist(self.cx, others.pop().unwrap_or(Typed::UNIT), false);
        let items = Lvalue::keeping(list.clone().read(), self.cx, &mut prelude);
        let visitor = Visitor { instance: &instance, toll, captured, items, location, prelude, cx: self.cx };
        Typed { ty, ..visitor.lower(visit, call.name, list.address, initial, ty) }
    }

    /// Leaves a closure to the interpreter if it uses the array while the method runs, where lowered code could
    /// behave differently from Rhai. `changed_since` lists the variables that the chain changes before the method.
    fn check_entanglement(
        &mut self,
        closure: &ClosureLiteral<'a>,
        instance: &Instance,
        start: &'a Expr,
        changed_since: &[usize],
    ) {
        if instance.effects.inputs.writes_state {
            self.unsupported(closure.position, "a closure that changes tracked state is not lowered");
        }
        let Expr::Variable(start, ..) = start else { return };
        if !start.2.is_empty() {
            if instance.effects.reads_constant {
                self.unsupported(
                    closure.position,
                    "a closure on `module::LIST` that reads a constant list is not lowered",
                );
            }
        } else if self.local(&start.1).is_some_and(|variable| changed_since.contains(&variable.id))
            && closure.captured.iter().any(|it| matches!(it, Expr::Variable(it, ..) if it.1 == start.1))
        {
            let reason =
                format!("a closure that uses `{}` in a chain that changes it is not lowered", start.1);
            self.unsupported(closure.position, reason);
        }
    }
}
