//! Values that may be of several types, such as `int or float`, or `()` until there is a best task.
//!
//! A call is lowered once for each member, and the value chooses at run time. A member that the call
//! cannot take fails as it would in Rhai; only if none can is that a mistake before the run.

use rhai::{EvalAltResult, Expr, Position};

use super::call::Call;
use crate::script::code::Code;
use crate::script::lower::address::{Address, Root};
use crate::script::lower::builtins::rhai_calls;
use crate::script::lower::lvalue::{Lvalue, Subject};
use crate::script::lower::pass::Pass;
use crate::script::lower::slot::Prelude;
use crate::script::lower::typed::Typed;
use crate::script::values::{Type, Value};

/// The most ways in which the types of a call's arguments may turn out.
const MOST_CASES: usize = 64;

/// Each way in which the types may turn out.
fn cases(types: &[Type]) -> Vec<Vec<Type>> {
    types.iter().fold(vec![Vec::new()], |starts, ty| {
        let extend = |start: Vec<Type>| ty.members().into_iter().map(move |it| [&start[..], &[it]].concat());
        starts.into_iter().flat_map(extend).collect()
    })
}

impl<'a> Pass<'a> {
    /// A call of which at least one argument is a union.
    pub fn by_cases(
        &mut self,
        call: Call<'a>,
        first: Subject<'a>,
        rest: Vec<Typed>,
        types: &[Type],
    ) -> Typed {
        if types
            .iter()
            .try_fold(1_usize, |n, ty| n.checked_mul(ty.members().len()))
            .is_none_or(|n| n > MOST_CASES)
        {
            self.expose_subject(&first);
            return self.unsupported(call.position, "the arguments may be of too many types to be lowered");
        }
        if !cases(types).iter().any(|types| self.is_answered(call, types)) {
            return self.unknown_call(call, types);
        }
        let mut prelude = Prelude::default();
        let mut args = vec![first.into_lvalue(self.cx, &mut prelude)];
        args.extend(rest.into_iter().map(|arg| Lvalue::keeping(arg, self.cx, &mut prelude)));
        prelude.then(self.metered(|pass| pass.case(call, args)).0)
    }

    fn case(&mut self, call: Call<'a>, args: Vec<Lvalue<'a>>) -> Typed {
        let Some(index) = args.iter().position(|arg| arg.ty.is_union()) else {
            return self.settled_case(call, args);
        };
        let mut arm = |member: Type| {
            let mut args = args.clone();
            args[index].ty = member;
            (member, self.case(call, args))
        };
        let arms: Vec<_> = args[index].ty.members().into_iter().map(&mut arm).collect();
        let ty = arms.iter().fold(Type::Never, |ty, (_, arm)| ty.join(arm.ty));
        let chosen = arms.into_iter().rfold(None, |rest, (member, arm)| match rest {
            Some(rest) => Some(args[index].address.clone().is(member).choose(arm.coerce(ty), rest)),
            None => Some(arm.coerce(ty)),
        });
        Typed::new(ty, chosen.expect("a union has members"))
    }

    fn settled_case(&mut self, call: Call<'a>, args: Vec<Lvalue<'a>>) -> Typed {
        let types: Vec<_> = args.iter().map(|arg| arg.ty).collect();
        if !self.is_answered(call, &types) {
            let args = args.into_iter().map(Lvalue::read).collect();
            return rhai_calls::lower(
                call.form.rhai_name(call.name),
                args,
                Type::Never,
                self.location(call.position),
                self.cx,
            );
        }
        let (mut args, mut prelude) = (args.into_iter(), Prelude::default());
        let typed = self.apply(
            call,
            args.next().map(Subject::Lvalue),
            args.map(Lvalue::read).collect(),
            &mut prelude,
        );
        prelude.then(typed)
    }

    /// Narrows a subject of a union type to `member`, with a check at run time. If the value has another
    /// type, Rhai's function `name` is called with it and `rest`, so that the error is Rhai's own.
    pub fn guarded(
        &mut self,
        subject: Subject<'a>,
        member: Type,
        (name, rest): (String, Vec<Typed>),
        position: Position,
        prelude: &mut Prelude,
    ) -> Subject<'a> {
        let place = subject.into_lvalue(self.cx, prelude);
        let args = std::iter::once(place.clone().read()).chain(rest).collect();
        let refusal = rhai_calls::lower(name, args, Type::Never, self.location(position), self.cx);
        prelude.run(place.address.clone().is(member).when_false(refusal.code));
        Subject::Lvalue(Lvalue { ty: member, ..place })
    }

    /// Narrows a value of a union type to `wanted`, with a check at run time. On a mismatch, `container` is
    /// accessed first, so that an error in reaching it is reported ahead of the type error, as in Rhai.
    pub fn narrowed(
        &mut self,
        value: Typed,
        wanted: Type,
        container: Option<Address>,
        position: Position,
    ) -> Typed {
        if !value.ty.is_union() {
            return value;
        }
        let (location, found) = (self.location(position), Typed::new(value.ty, Code::NOTHING));
        let refusal = Typed::rust("refuse", Type::Never, [found], self.cx, move |cx, [found]| {
            let found = found.to_dynamic(&cx.host.symbols).type_name().to_owned();
            Err(cx.fail(
                location.file,
                EvalAltResult::ErrorMismatchDataType(wanted.to_string(), found, location.position).into(),
            ))
        });
        let reach = container.map(|container| {
            container
                .rust("reach", Type::Unit, [], self.cx, |it, cx, []| it.inspect(cx, |_| Value::default()))
        });
        let test = Address::of(Root::Accumulator).is(wanted).when_false(refusal.after(reach).code);
        Typed::new(value.ty, Code::sequence([value.code, test])).unboxed(wanted)
    }

    /// `a ?? b`: the first operand that is not `()`.
    pub fn coalesce(&mut self, operands: &'a [Expr]) -> Typed {
        let (mut ty, mut may_be_unit, mut values) = (Type::Never, true, Vec::new());
        for operand in operands {
            let (value, _) = self.metered(|pass| pass.reachable_if(may_be_unit, |pass| pass.value(operand)));
            let members = value.ty.members();
            may_be_unit = members.iter().any(|member| matches!(member, Type::Unit | Type::Unknown));
            ty = members.into_iter().filter(|&member| member != Type::Unit).fold(ty, Type::join);
            values.push(value);
        }
        let ty = if may_be_unit { ty.join(Type::Unit) } else { ty };
        let code = values.into_iter().rfold(Typed::UNIT.coerce(ty), |rest, value| match value.ty {
            Type::Unit => Code::sequence([value.code, rest]),
            Type::Union(members) if members.contains(&Type::Unit) => {
                let found = Typed::new(value.ty, Code::NOTHING).unboxed(ty).code;
                Code::sequence([
                    value.code,
                    Address::of(Root::Accumulator).is(Type::Unit).choose(rest, found),
                ])
            }
            _ => value.coerce(ty),
        });
        Typed::new(ty, code)
    }
}
