//! The loops that an array's methods make with a closure, such as `filter` and `sort`.

use std::cell::RefCell;
use std::rc::Rc;

use super::loops::Walk;
use crate::script::code::ir::{Label, Pure, Relation};
use crate::script::code::{Code, Cx, Location};
use crate::script::interpreter::strict::{self, MergeSort};
use crate::script::lower::address::{Address, Root};
use crate::script::lower::builtins::lists;
use crate::script::lower::function::Instance;
use crate::script::lower::lvalue::Lvalue;
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::{Toll, Typed};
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
    pub fn arguments(self, count: usize, element: Type, sum: Type) -> Option<Vec<Type>> {
        let (fewest, mut all) = match self {
            Visit::Reduce => (2, vec![sum, element, Type::Int]),
            Visit::Sort | Visit::Order => (2, vec![element; 2]),
            Visit::SortByKey | Visit::Extreme => (1, vec![element]),
            _ => (1, vec![element, Type::Int]),
        };
        (fewest..=all.len()).contains(&count).then(|| all.drain(..count).collect())
    }
}

/// One call of a method with its closure.
pub struct Visitor<'v, 'a> {
    pub instance: &'v Instance,
    pub toll: Toll,
    /// The operands for the variables that the closure captures. Those that are no operands are already in place.
    pub captured: Vec<Code>,
    /// A copy of the array. The array itself changes only once the closure has seen all of it, so an error leaves it as
    /// it was.
    pub items: Lvalue<'a>,
    pub location: Location,
    pub prelude: Prelude,
    pub cx: &'v mut Cx,
}

impl<'a> Visitor<'_, 'a> {
    /// `ty` is the type of the result, and `initial` the start of a `reduce`.
    pub fn lower(mut self, visit: Visit, name: &str, list: Address, initial: Typed, ty: Type) -> Typed {
        let index = |index: i64| Typed::word(index).code;
        let result = match visit {
            Visit::Map => self.mapped().read(),
            Visit::Filter => self.partition(false).0.read(),
            Visit::Any => Typed::new(ty, self.search(true, index(0), |_, _| index(1))),
            Visit::All => Typed::new(ty, self.search(false, index(1), |_, _| index(0))),
            Visit::Find => {
                Typed::new(ty, self.search(true, Typed::UNIT.coerce(ty), |item, _| item.coerce(ty)))
            }
            Visit::IndexOf => Typed::new(ty, self.search(true, index(-1), |_, index| index.code)),
            Visit::Retain | Visit::Drain => {
                let (passed, failed) = self.partition(true);
                let (kept, removed) =
                    if visit == Visit::Retain { (passed, failed) } else { (failed, passed) };
                removed.read().after([list.set(kept.read())])
            }
            Visit::Reduce => self.reduced(initial, ty),
            Visit::Sort => list.set(self.sorted()),
            Visit::Order => self.sorted(),
            Visit::SortByKey => list.set(self.by_keys(None, self.items.ty)),
            Visit::Extreme => self.by_keys(Some(name.to_owned()), ty),
        };
        self.prelude.then(result)
    }

    /// Calls the closure. Arguments that it has no parameter for are left out.
    fn call<const N: usize>(&self, args: [Typed; N]) -> Typed {
        let (mut prelude, first) = (Prelude::default(), self.captured.len());
        prelude.run(self.toll.pay());
        let own = self.instance.pass(
            first,
            args.into_iter().take(self.instance.parameters.len() - first),
            &mut prelude,
        );
        prelude.then(self.instance.call(self.captured.iter().cloned().chain(own)))
    }

    /// Calls a predicate. Rhai treats any result other than `true` as false.
    fn test(&self, item: Typed, index: Typed) -> Code {
        let answer = self.call([item, index]);
        let truth = match answer.ty {
            Type::Bool => return answer.code,
            Type::Union(_) => {
                Address::of(Root::Accumulator).is(Type::Bool).when_true(Address::of(Root::Accumulator).word())
            }
            _ => Code::NOTHING,
        };
        Code::sequence([answer.code, truth])
    }

    /// A loop over the items, which gives `end` unless a turn leaves the label that it is given.
    fn each(&mut self, end: Code, turn: impl FnOnce(&mut Self, Typed, Typed, Label) -> Code) -> Code {
        let walk = Walk::new(&self.items, self.location, self.cx);
        let label = self.cx.slots.label();
        let turn = turn(self, walk.item(), walk.index(), label);
        walk.around(turn, (label, label.leave(end)))
    }

    /// Gives what `found` makes of the first item for which the predicate gives this `answer`.
    fn search(&mut self, answer: bool, otherwise: Code, found: impl FnOnce(Typed, Typed) -> Code) -> Code {
        self.each(otherwise, |visitor, item, index, label| {
            let (test, found) = (visitor.test(item.clone(), index.clone()), label.leave(found(item, index)));
            if answer { test.when_true(found) } else { test.when_false(found) }
        })
    }

    fn new_list(&mut self, ty: Type) -> Lvalue<'a> {
        let empty = lists::empty(ty, self.cx);
        Lvalue::keeping(empty, self.cx, &mut self.prelude)
    }

    fn mapped(&mut self) -> Lvalue<'a> {
        let results = self.new_list(Type::list(self.instance.returns));
        let fill = self.each(Code::NOTHING, |visitor, item, index, _| {
            lists::push(results.address.clone(), visitor.call([item, index]), visitor.cx).code
        });
        self.prelude.run(fill);
        results
    }

    /// The items that pass the test, and those that fail it. The second list is made only if `both` is set.
    fn partition(&mut self, both: bool) -> (Lvalue<'a>, Lvalue<'a>) {
        let passed = self.new_list(self.items.ty);
        let failed = if both { self.new_list(self.items.ty) } else { passed.clone() };
        let fill = self.each(Code::NOTHING, |visitor, item, index, _| {
            let test = visitor.test(item.clone(), index);
            let mut add_to = |list: &Lvalue| lists::push(list.address.clone(), item.clone(), visitor.cx).code;
            test.choose(add_to(&passed), if both { add_to(&failed) } else { Code::NOTHING })
        });
        self.prelude.run(fill);
        (passed, failed)
    }

    fn reduced(&mut self, initial: Typed, ty: Type) -> Typed {
        let sum = self.prelude.keep(self.cx, Typed::new(ty, initial.coerce(ty)));
        let add =
            |visitor: &mut Self, item, index, _| sum.write(visitor.call([sum.read(ty), item, index])).code;
        Typed::new(ty, Code::sequence([self.each(Code::NOTHING, add), sum.read(ty).code]))
    }

    /// The items in the order of their keys, or the one that the method called `extreme` chooses.
    fn by_keys(&mut self, extreme: Option<String>, ty: Type) -> Typed {
        let (args, location) = ([self.mapped().read(), self.items.clone().read()], self.location);
        Typed::rust("by_keys", ty, args, self.cx, move |cx, [keys, items]| {
            let keys = keys.items().iter().map(|key| (key, &cx.host.symbols));
            let result = match &extreme {
                Some(name) => strict::extreme(name, keys).map(|index| items.item(index)),
                None => strict::in_order(keys, items.items()).map(Value::from),
            };
            result.map_err(|fault| cx.fault(location, fault))
        })
    }

    fn sorted(&mut self) -> Typed {
        let (location, label) = (self.location, self.cx.slots.label());
        let shared = Rc::new(RefCell::new(MergeSort::default()));
        let [started, asked, answered, ended] = [(); 4].map(|()| shared.clone());
        let start =
            Typed::rust("start_sort", Type::Unit, [self.items.clone().read()], self.cx, move |_, [items]| {
                started.replace(MergeSort::new(items.length()));
                Ok(Value::default())
            });
        // It gives the two indexes in the halves of one word, or -1.
        let question = Typed::rust("next_pair", Type::Int, [], self.cx, move |_, []| {
            Ok(asked.borrow_mut().question().map_or(-1, |(a, b)| (a as i64) << 32 | b as i64).into_value())
        });
        let [pair, first, second] = [(); 3].map(|()| self.cx.slots.local(Type::Int));
        let halves = [
            first.set(Pure::HighHalf.of([pair.get()])),
            second.set(Pure::And.of([pair.get(), Code::constant(u32::MAX.into())])),
        ];
        let answer =
            self.call([first, second].map(|index| self.items.clone().element(index.get(), location).read()));
        let answer = Typed::rust("answer", Type::Unit, [answer], self.cx, move |cx, [answer]| {
            let precedes = strict::says_first(&answer.to_dynamic(&cx.host.symbols));
            answered.borrow_mut().answer(precedes.map_err(|fault| cx.fault(location, fault))?);
            Ok(Value::default())
        });
        let is_over = Relation::Less.of(pair.get(), Code::constant(0)).when_true(label.leave(Code::NOTHING));
        let compare =
            label.repeating([pair.set(question.code), is_over, Code::sequence(halves), answer.code]);
        let sorted =
            Typed::rust("sorted", self.items.ty, [self.items.clone().read()], self.cx, move |_, [items]| {
                Ok(ended.take().applied(items.items()).into())
            });
        sorted.after([start, Typed::new(Type::Unit, compare)])
    }
}
