//! Closures that are written as the argument of an array's method, which cannot outlive that call.
//!
//! Rhai makes a closure a function whose first parameters are the variables that it captures. One
//! that changes none of them is lowered as a function that is given their values.

use std::rc::Rc;

use rhai::{Dynamic, Expr};

use super::call::Call;
use crate::script::code::{Cx, Location, Stop};
use crate::script::interpreter::strict;
use crate::script::lower::address::{Address, check_size, size};
use crate::script::lower::function::{Function, Instance};
use crate::script::lower::lvalue::{Holder, Lvalue, Subject};
use crate::script::lower::pass::Pass;
use crate::script::lower::typed::{Carrier, Prelude, Slot, Toll, Typed};
use crate::script::source::syntax::ClosureLiteral;
use crate::script::values::{Native, Type, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Visit {
    Map,
    Filter,
    Any,
    All,
    Find,
    IndexOf,
    Retain,
    Drain,
    Reduce,
    Sort,
    Order,
    SortByKey,
    Extreme,
}

impl Visit {
    /// `others` counts the arguments after the closure.
    pub fn find(name: &str, others: usize) -> Option<Visit> {
        Some(match (name, others) {
            ("map", 0) => Visit::Map,
            ("filter", 0) => Visit::Filter,
            ("some", 0) => Visit::Any,
            ("all", 0) => Visit::All,
            ("find", 0) => Visit::Find,
            ("index_of", 0) => Visit::IndexOf,
            ("retain", 0) => Visit::Retain,
            ("drain", 0) => Visit::Drain,
            ("reduce", 0 | 1) => Visit::Reduce,
            ("sort" | "sort_by", 0) => Visit::Sort,
            ("order" | "order_by", 0) => Visit::Order,
            ("sort_by_key", 0) => Visit::SortByKey,
            ("min_by" | "max_by", 0) => Visit::Extreme,
            _ => return None,
        })
    }

    /// What a closure with that many parameters of its own is given, if it can be lowered.
    fn arguments(self, count: usize, element: Type, sum: Type) -> Option<Vec<Type>> {
        let (fewest, mut all) = match self {
            Visit::Reduce => (2, vec![sum, element, Type::Int]),
            Visit::Sort | Visit::Order => (2, vec![element; 2]),
            Visit::SortByKey | Visit::Extreme => (1, vec![element]),
            _ => (1, vec![element, Type::Int]),
        };
        (fewest..=all.len()).contains(&count).then(|| all.drain(..count).collect())
    }
}

/// A lowered closure, whose captured variables are in place.
struct Callee {
    instance: Rc<Instance>,
    own: Vec<Slot>,
    result: Carrier,
    toll: Toll,
}

impl Callee {
    /// Arguments that it has no parameter for are left out.
    fn call(&self, args: &[&Value], cx: &mut Cx) -> Result<Value, Stop> {
        self.toll.pay(cx)?;
        self.own.iter().zip(args).for_each(|(slot, arg)| slot.set(arg, cx));
        self.result.run(&self.instance.body.code, cx)
    }

    fn visit(&self, index: usize, item: &Value, cx: &mut Cx) -> Result<Value, Stop> {
        self.call(&[item, &(index as i64).into_value()], cx)
    }

    /// Calls a predicate. Rhai treats any result other than `true` as false.
    fn test(&self, index: usize, item: &Value, cx: &mut Cx) -> Result<bool, Stop> {
        Ok(matches!(self.visit(index, item, cx)?, Value::Word(Type::Bool, 1)))
    }

    fn position(&self, list: &Value, answer: bool, cx: &mut Cx) -> Result<Option<usize>, Stop> {
        for index in 0..list.length() {
            if self.test(index, &list.item(index), cx)? == answer {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Returns the items that pass the test, and those that fail it. The second list is filled only if `both` is set.
    fn partition(&self, items: &[Value], both: bool, cx: &mut Cx) -> Result<(Value, Value), Stop> {
        let (mut passed, mut failed) = (Vec::new(), Vec::new());
        for (index, item) in items.iter().enumerate() {
            if self.test(index, item, cx)? {
                passed.push(item.clone());
            } else if both {
                failed.push(item.clone());
            }
        }
        Ok((passed.into(), failed.into()))
    }

    fn mapped(&self, items: &[Value], cx: &mut Cx) -> Result<Value, Stop> {
        let (mut results, mut total) = (Vec::with_capacity(items.len()), 0);
        for (index, item) in items.iter().enumerate() {
            total += 1 + size(results.push_mut(self.visit(index, item, cx)?));
            check_size(total, cx)?;
        }
        Ok(results.into())
    }

    fn keyed(&self, items: &[Value], cx: &mut Cx) -> Result<Vec<(Dynamic, Value)>, Stop> {
        let mut keyed = Vec::with_capacity(items.len());
        for item in items {
            keyed.push((self.call(&[item], cx)?.to_dynamic(&cx.host.symbols), item.clone()));
        }
        Ok(keyed)
    }

    fn sorted(&self, items: &[Value], location: Location, cx: &mut Cx) -> Result<Value, Stop> {
        let sorted = strict::merge_sort(items.to_vec(), &mut |a, b| {
            let answer = self.call(&[a, b], cx)?.to_dynamic(&cx.host.symbols);
            strict::says_first(&answer).map_err(|fault| cx.fault(location, fault))
        });
        sorted.map(Value::from)
    }
}

/// One call of a method with its closure.
struct Visitor {
    visit: Visit,
    name: String,
    callee: Callee,
    list: Address,
    location: Location,
}

impl Visitor {
    /// The array changes only once the closure has seen all of it, so an error leaves it as it was.
    fn run(&self, initial: Value, cx: &mut Cx) -> Result<Value, Stop> {
        let (callee, location, list) = (&self.callee, self.location, self.list.inspect(cx, Value::clone)?);
        let items = || list.items();
        let replace = |by: Value, cx: &mut Cx| self.list.update(cx, |list| *list = by).map(<()>::into_value);
        Ok(match self.visit {
            Visit::Map => callee.mapped(items(), cx)?,
            Visit::Filter => callee.partition(items(), false, cx)?.0,
            Visit::Any => callee.position(&list, true, cx)?.is_some().into_value(),
            Visit::All => callee.position(&list, false, cx)?.is_none().into_value(),
            Visit::Find => {
                callee.position(&list, true, cx)?.map(|index| list.item(index)).unwrap_or_default()
            }
            Visit::IndexOf => callee.position(&list, true, cx)?.map_or(-1, |index| index as i64).into_value(),
            Visit::Retain | Visit::Drain => {
                let (passed, failed) = callee.partition(items(), true, cx)?;
                let (kept, removed) =
                    if self.visit == Visit::Retain { (passed, failed) } else { (failed, passed) };
                replace(kept, cx).map(|_| removed)?
            }
            Visit::Reduce => items().iter().enumerate().try_fold(initial, |sum, (index, item)| {
                callee.call(&[&sum, item, &(index as i64).into_value()], cx)
            })?,
            Visit::Sort => replace(callee.sorted(items(), location, cx)?, cx)?,
            Visit::Order => callee.sorted(items(), location, cx)?,
            Visit::SortByKey => {
                let sorted = strict::in_order(callee.keyed(items(), cx)?)
                    .map_err(|fault| cx.fault(location, fault))?;
                replace(sorted.into(), cx)?
            }
            Visit::Extreme => strict::extreme(&self.name, callee.keyed(items(), cx)?)
                .map_err(|fault| cx.fault(location, fault))?,
        })
    }
}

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
        let (toll, result) = (self.enter(&instance, call.position), instance.body.ty);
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

        let initial = others.pop().unwrap_or(Typed::UNIT).valued();
        let own = instance.parameters[captured.len()..].iter().map(|parameter| parameter.slot).collect();
        let mut captures = Prelude::default();
        captured
            .into_iter()
            .zip(&instance.parameters)
            .for_each(|(it, parameter)| captures.store(parameter.slot, it.read()));
        let callee = Callee { instance, own, result: Carrier::of(result), toll };
        let visitor = Visitor { visit, name: call.name.to_owned(), callee, list: list.address, location };
        captures.then(Typed::of_value(ty, move |cx| visitor.run(initial.run(cx)?, cx)))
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
