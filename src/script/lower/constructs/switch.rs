//! `switch`. Rhai keeps only a hash of each case's literal, so values are matched by that hash.

use std::cell::OnceCell;

use rhai::{Dynamic, Expr, Position, RangeCase, SwitchCasesCollection};
use smallvec::SmallVec;

use crate::script::code::ir::Relation;
use crate::script::code::{Code, Cx};
use crate::script::lower::pass::{Pass, Use};
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::Typed;
use crate::script::source::syntax;
use crate::script::values::{Native, Symbols, Type, Value};

type Candidates = SmallVec<[usize; 4]>;

/// The matching arms are cached for integers and interned strings whose word is below this.
const REMEMBERED_WORDS: usize = 128;

struct Cases {
    literals: Vec<(u64, Candidates)>,
    ranges: Vec<RangeCase>,
    /// The `_` arm, or else the one added after the last for a value that matches none.
    fallback: usize,
}

impl Cases {
    /// The arms that match a value, in the order in which their guards are tried.
    fn candidates(&self, value: &Value, symbols: &Symbols) -> Candidates {
        let value: Dynamic = value.to_dynamic(symbols);
        let hash = syntax::case_hash(&value);
        let literal =
            self.literals.iter().filter(|case| case.0 == hash).flat_map(|case| case.1.iter().copied());
        let ranges = self.ranges.iter().filter(|range| range.contains(&value)).map(RangeCase::index);
        literal.chain(ranges).chain([self.fallback]).collect()
    }
}

/// Code that gives the index of the arm to try after `tried` others.
fn next_arm(cases: Cases, subject: Typed, tried: Code, cx: &mut Cx) -> Code {
    let is_word = subject.ty.is_word();
    let remembered = Box::new([const { OnceCell::<Box<[usize]>>::new() }; REMEMBERED_WORDS]);
    let find = move |cx: &mut Cx, [subject, tried]: [Value; 2]| {
        let (find, tried) = (|| cases.candidates(&subject, &cx.host.symbols), tried.into_word() as usize);
        let cell = is_word
            .then(|| usize::try_from(subject.word()).ok())
            .flatten()
            .and_then(|word| remembered.get(word));
        let arm =
            cell.map_or_else(|| find()[tried], |cell| cell.get_or_init(|| find().into_boxed_slice())[tried]);
        Ok((arm as i64).into_value())
    };
    Typed::rust("switch", Type::Int, [subject, Typed::new(Type::Int, tried)], cx, find).code
}

impl<'a> Pass<'a> {
    pub fn switch(
        &mut self,
        subject: &'a Expr,
        switch: &'a SwitchCasesCollection,
        usage: Use,
        position: Position,
    ) -> Typed {
        let mut subject = self.value(subject);
        let is_scalar = subject
            .ty
            .members()
            .into_iter()
            .all(|ty| ty.is_string() || matches!(ty, Type::Unit | Type::Bool | Type::Int | Type::Float));
        if !is_scalar && subject.ty != Type::Unknown {
            subject = self.unsupported(position, format!("a `switch` on `{}` is not lowered", subject.ty));
        }
        let cases = Cases {
            literals: switch.cases.iter().map(|(hash, case)| (*hash, case.blocks[..].into())).collect(),
            ranges: switch.ranges.to_vec(),
            fallback: switch.def_case.unwrap_or(switch.expressions.len()),
        };

        // If the subject can take only a value or two, the other arms are ruled out.
        let words = match subject.as_constant(subject.ty) {
            Some(word) if is_scalar && subject.ty != Type::Never => vec![word],
            _ if subject.ty == Type::Bool => vec![0, 1],
            _ => Vec::new(),
        };
        let is_guarded = |arm: usize| {
            switch.expressions.get(arm).is_some_and(|arm| !matches!(arm.lhs, Expr::BoolConstant(true, _)))
        };
        let tried = |word| {
            let mut arms = cases.candidates(&Value::Word(subject.ty.interned(), word), &self.cx.host.symbols);
            arms.truncate(arms.iter().take_while(|&&arm| is_guarded(arm)).count() + 1);
            arms
        };
        let known: Vec<_> = words.into_iter().filter(|_| subject.ty != Type::Unknown).map(tried).collect();
        let is_reachable = |arm| known.is_empty() || known.iter().any(|arms| arms.contains(&arm));

        let mut arms = Vec::new();
        for (index, arm) in switch.expressions.iter().enumerate() {
            let (guard, _) =
                self.metered(|pass| pass.reachable_if(is_reachable(index), |pass| pass.condition(&arm.lhs)));
            let body = self
                .metered(|pass| pass.reachable_if(is_reachable(index), |pass| pass.expr(&arm.rhs, usage)));
            arms.push((guard.code, body));
        }
        let may_miss = switch.def_case.is_none() && is_reachable(cases.fallback);
        arms.push((
            Code::constant(1),
            (self.reachable_if(may_miss, |pass| pass.used(Typed::UNIT, usage, None)), 0),
        ));

        let ty = arms.iter().fold(Type::Never, |ty, (_, (body, _))| ty.join(body.ty));
        let has_guards = arms.iter().any(|(guard, _)| guard.as_constant() != Some(1));
        let (mut prelude, label) = (Prelude::default(), self.cx.slots.label());
        let [arm, tried] = [(); 2].map(|()| self.cx.slots.local(Type::Int));
        // A guard may change the variable that is the subject.
        let subject = prelude.hoist(self.cx, subject, true);
        prelude.run(tried.set(Code::constant(0)));
        let choose = arm.set(next_arm(cases, subject, tried.get(), self.cx));
        let attempts = arms.into_iter().enumerate().filter(|(index, _)| is_reachable(*index));
        let attempts = attempts.map(|(index, (guard, (body, operations)))| {
            let take = guard.when_true(label.leave(body.coerce(ty).costing(operations)));
            Relation::Equal.of(arm.get(), Code::constant(index as u64)).when_true(take)
        });
        let steps = std::iter::once(choose).chain(attempts).chain([tried.increment()]);
        prelude.then(Typed::new(
            ty,
            if has_guards { label.repeating(steps) } else { label.around(Code::sequence(steps)) },
        ))
    }
}
