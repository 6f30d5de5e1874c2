//! Calls of a script's own and imported functions, and how their arguments are passed.

use rhai::{FnAccess, FnCallExpr, Position};

use super::call::Call;
use crate::diagnostic::Problem;
use crate::script::code::ir::Op;
use crate::script::code::{Code, MOST_OPERANDS};
use crate::script::lower::function::{Function, Instance, is_operand};
use crate::script::lower::lvalue::Holder;
use crate::script::lower::mistakes::wrong_arity;
use crate::script::lower::pass::{Holds, Pass, Use};
use crate::script::lower::slot::{Prelude, Slot};
use crate::script::lower::typed::Typed;
use crate::script::table::Form;
use crate::script::values::Type;

/// A function of up to so many operations, which takes only words and calls no other, is paid for with its caller.
const LONGEST_UNTOLLED: u64 = 100;

impl Instance {
    /// Puts each argument that is not an operand in its parameter's slot, and returns the operands. `first` is the index
    /// of the first of `args` among the parameters.
    pub fn pass(
        &self,
        first: usize,
        args: impl IntoIterator<Item = Typed>,
        prelude: &mut Prelude,
    ) -> Vec<Code> {
        let pass = |(index, arg): (usize, Typed)| {
            if is_operand(index, arg.ty) {
                return arg.code;
            }
            prelude.store(self.parameters[index].slot, arg);
            Code::NOTHING
        };
        (first..).zip(args).map(pass).collect()
    }

    pub fn call(&self, operands: impl IntoIterator<Item = Code>) -> Typed {
        Typed::new(self.returns, Op::Call(self.routine.clone()).of(operands.into_iter().take(MOST_OPERANDS)))
    }
}

impl<'a> Pass<'a> {
    /// `receiver` holds the first argument, which a method may change through `this`.
    pub fn script_call(
        &mut self,
        function: Function<'a>,
        call: Call,
        receiver: Holder<'a>,
        args: Vec<Typed>,
    ) -> Typed {
        let is_certain = function.definition.this_type.is_none();
        let types = args.iter().map(|arg| if is_certain { arg.ty } else { Type::Unknown }).collect();
        let instance = self.instance(function, types, call.position);
        if call.is_method && instance.as_ref().is_none_or(|instance| instance.parameters[0].is_assigned) {
            self.unsupported(call.position, "a method that changes `this` is not lowered");
            self.expose(receiver);
        }
        let Some(instance) = instance else { return Typed::UNKNOWN };
        let toll = self.enter(&instance, call.position);

        let mut prelude = Prelude::default();
        let are_operands = args.iter().enumerate().all(|(index, arg)| is_operand(index, arg.ty));
        if are_operands && instance.call_depth == 1 && instance.operations <= LONGEST_UNTOLLED {
            self.frame.operations += toll.operations;
        } else {
            prelude.run(toll.pay());
        }
        // A later argument may call the same instance, so no slot is filled until all have been evaluated.
        let evaluated = |arg: Typed| match are_operands || Slot::copied_by(&arg.code).is_some() {
            true => arg,
            false => prelude.hoist(self.cx, arg, false),
        };
        let args: Vec<_> = args.into_iter().map(evaluated).collect();
        let operands = instance.pass(0, args, &mut prelude);
        prelude.then(instance.call(operands))
    }

    pub fn imported_call(&mut self, call: &'a FnCallExpr, args: Vec<Typed>, position: Position) -> Typed {
        let Some(file) = self.module(&call.namespace) else { return Typed::UNKNOWN };
        let is_public = |function: &Function| function.definition.access == FnAccess::Public;
        let found = self.defined(file, &call.name, args.len()).find(is_public);
        if let Some(function) = found {
            let call = Call { form: Form::Call, is_method: false, name: &call.name, position };
            return self.script_call(function, call, Holder::Nobody, args);
        }
        let offered: Vec<_> =
            self.functions(file).filter(is_public).map(|function| function.definition).collect();
        let problem = match offered.iter().find(|definition| definition.name == call.name) {
            Some(definition) => wrong_arity(definition, args.len()),
            None => Problem::new(format!("`{}` has no function `{}`", call.namespace, call.name)).suggest(
                &call.name,
                offered.iter().map(|it| it.name.as_str()).filter(|name| rhai::is_valid_identifier(name)),
            ),
        };
        self.report(Holds::Always, position, problem)
    }

    /// `f!(..)`, which may change any of the caller's variables.
    pub fn call_in_scope(&mut self, call: &'a FnCallExpr, position: Position) -> Typed {
        let unknown = self.unsupported(position, "a call in the caller's scope is not lowered");
        call.args.iter().for_each(|arg| drop(self.expr(arg, Use::Discard)));
        self.frame.scope.clone().into_iter().for_each(|variable| self.expose(Holder::Variable(variable)));
        unknown
    }
}
