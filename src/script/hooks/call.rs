//! Calling a hook, with the same results and errors whether it is lowered or interpreted.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use rhai::{Dynamic, EvalAltResult, Position};
use smallvec::SmallVec;

use super::catalogue::HookSpec;
use super::usage::{Usage, UsageMeter};
use crate::diagnostic::{Problem, Span};
use crate::script::code::budget::Reserve;
use crate::script::code::{Cx, Lowered};
use crate::script::compile::Compiled;
use crate::script::host::tracked::OwnerKey;
use crate::script::interpreter::errors;
use crate::script::interpreter::strict::type_name;
use crate::script::load::Script;
use crate::script::source::attachment::Role;
use crate::script::values::{Fit, Type, Value};

struct Runnable {
    code: Compiled,
    returns: &'static Type,
}

pub struct Hook {
    pub spec: &'static HookSpec,
    script: Rc<Script>,
    span: Span,
    sees_truth: bool,
    budget: u64,
    fuel: (i64, Reserve),
    lowered: Option<Lowered>,
    /// It is made at the first call, and is `None` where machine code cannot run.
    compiled: OnceCell<Option<Runnable>>,
    /// Whether a call can take the fast path: the hook is lowered, is not profiled, and returns a word of the
    /// right type.
    is_direct: bool,
    returns_float: bool,
    /// What its calls have cost, if hooks are being profiled.
    usage: Option<RefCell<UsageMeter>>,
}

impl Script {
    pub fn sees_truth(&self, spec: &HookSpec) -> bool {
        self.oracle || !(spec.is_closed || self.role == Role::Scheduler)
    }

    /// The hook, interpreted until [`Hook::install`], if the attached file defines it.
    pub fn hook(self: &Rc<Self>, spec: &'static HookSpec) -> Option<Hook> {
        let file = &self.files[self.root()];
        let function = file.function(spec.name, spec.params.len())?;
        let budget = self.budget.saturating_mul(spec.effort);
        Some(Hook {
            spec,
            script: self.clone(),
            span: file.name_span(function),
            sees_truth: self.sees_truth(spec),
            budget,
            fuel: Reserve::split(budget, self.budget),
            lowered: None,
            compiled: OnceCell::new(),
            is_direct: false,
            returns_float: false,
            usage: self.is_profiled.then(RefCell::default),
        })
    }
}

impl Hook {
    pub fn script(&self) -> &Script {
        &self.script
    }

    /// The hook's name in its definition.
    pub fn span(&self) -> &Span {
        &self.span
    }

    pub fn install(&mut self, lowered: Lowered) {
        let is_right = self.spec.returns.is_empty() || self.spec.returns.contains(lowered.returns);
        self.is_direct = is_right && lowered.returns.is_word() && self.usage.is_none();
        self.returns_float = *lowered.returns == Type::Float && !self.spec.returns.is_empty();
        self.lowered = Some(lowered);
    }

    pub fn usage(&self) -> Option<Usage> {
        self.usage.as_ref().map(|meter| meter.borrow().usage())
    }

    /// Calls the hook and converts its result with `read`. The result has one of the types in the hook's
    /// `returns`, or any type if that is empty.
    #[inline(always)]
    pub fn call_with<T>(
        &self,
        cx: &mut Cx,
        args: &[u64],
        read: impl FnOnce(Type, Value, &Cx) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        cx.host.sees_truth = self.sees_truth;
        args.iter().enumerate().for_each(|(slot, arg)| cx.operands[slot] = *arg);
        if self.is_direct
            && let Some(runnable) = self.usable(cx)
        {
            let word = self.run(runnable, cx)?;
            if !(self.returns_float && f64::from_bits(word).is_nan()) {
                return read(*runnable.returns, Value::Word(runnable.returns, word), cx);
            }
            return Err(self.not_a_number());
        }
        self.call_indirectly(cx).and_then(|(ty, value)| read(ty, value, cx))
    }

    #[cfg(test)]
    pub fn call(&self, cx: &mut Cx, args: &[u64]) -> Result<(Type, Value), Problem> {
        self.call_with(cx, args, |ty, value, _| Ok((ty, value)))
    }

    fn usable(&self, cx: &Cx) -> Option<&Runnable> {
        let compile = || {
            let Lowered { routine, returns } = self.lowered.as_ref()?;
            Some(Runnable { code: Compiled::new(routine)?, returns })
        };
        let runnable = self.compiled.get_or_init(compile).as_ref();
        runnable.filter(|_| !(cx.host.state.has_widened() && cx.host.state.is_widened(self.script.id)))
    }

    fn run(&self, runnable: &Runnable, cx: &mut Cx) -> Result<u64, Problem> {
        (cx.fuel, cx.reserve) = self.fuel;
        runnable.code.run(cx).map_err(|_| self.stopped(cx))
    }

    #[cold]
    fn stopped(&self, cx: &mut Cx) -> Problem {
        let (file, error) = cx.take_error();
        self.failed(file, *error)
    }

    fn call_indirectly(&self, cx: &mut Cx) -> Result<(Type, Value), Problem> {
        let (runnable, clock) = (self.usable(cx), self.usage.as_ref().map(|usage| (usage, Instant::now())));
        let result = match runnable {
            Some(runnable) => self.run_checked(runnable, cx),
            None => self.interpret(cx),
        };
        if let Some((usage, start)) = clock {
            usage.borrow_mut().record(start.elapsed(), runnable.is_none());
        }
        result
    }

    fn run_checked(&self, runnable: &Runnable, cx: &mut Cx) -> Result<(Type, Value), Problem> {
        let word = self.run(runnable, cx)?;
        if runnable.returns.is_word() {
            return self.checked(*runnable.returns, Value::Word(runnable.returns, word));
        }
        match std::mem::take(&mut cx.acc) {
            value @ (Value::Word(..) | Value::Outcome(_)) => self.checked(value.shallow_type(), value),
            _ if self.spec.returns.is_empty() => Ok((Type::Unit, Value::default())),
            compound => self.read(&compound.to_dynamic(&cx.host.symbols), cx),
        }
    }

    fn interpret(&self, cx: &mut Cx) -> Result<(Type, Value), Problem> {
        let args = self.spec.params.iter().enumerate();
        let arg = |(slot, ty)| match (ty, self.script.payload_column) {
            (&Type::Unknown, Some(column)) => cx.host.state.read(column, OwnerKey::RUN, &cx.host.symbols),
            _ => Value::Word(ty, cx.operands[slot]).to_dynamic(&cx.host.symbols),
        };
        let mut args: SmallVec<[Dynamic; 4]> = args.map(arg).collect();
        let mut args: SmallVec<[&mut Dynamic; 4]> = args.iter_mut().collect();
        let result = self.script.interpret(cx, self.spec.name, &mut args, self.budget);
        let result = result.map_err(|error| self.failed(self.script.root(), *error))?.flatten();
        if self.spec.returns.is_empty() {
            return Ok((Type::Unit, Value::default()));
        }
        self.read(&result, cx)
    }

    fn read(&self, result: &Dynamic, cx: &mut Cx) -> Result<(Type, Value), Problem> {
        let ty = Type::of(result);
        match Value::from_dynamic(result, ty, Fit::Exact, &mut cx.host.symbols) {
            Some(value) => self.checked(ty, value),
            None => Err(self.spec.mismatch(type_name(result)).at(self.span.clone())),
        }
    }

    fn checked(&self, ty: Type, value: Value) -> Result<(Type, Value), Problem> {
        match self.spec.returns {
            [] => Ok((Type::Unit, Value::default())),
            _ if matches!(ty, Type::Float) && f64::from_bits(value.word()).is_nan() => {
                Err(self.not_a_number())
            }
            returns if returns.contains(&ty) => Ok((ty, value)),
            _ => self.converted(ty, value),
        }
    }

    fn converted(&self, ty: Type, value: Value) -> Result<(Type, Value), Problem> {
        let fitting = |fit| self.spec.returns.iter().copied().find(|&wanted| ty.fits(wanted, fit));
        match (fitting(Fit::Exact), fitting(Fit::Widening)) {
            (Some(wanted), _) => Ok((wanted, value)),
            (None, Some(wanted)) => Ok((wanted, value.widened())),
            (None, None) => Err(self.spec.mismatch(ty).at(self.span.clone())),
        }
    }

    fn not_a_number(&self) -> Problem {
        Problem::new(format!("`{}` returned NaN", self.spec.name))
            .at(self.span.clone())
            .hint("look for `0.0 / 0.0`, or the root or logarithm of a negative number")
    }

    fn failed(&self, file: usize, mut error: EvalAltResult) -> Problem {
        // Rhai does not report where a limit was exceeded, so the position is removed from lowered code's
        // errors too.
        while let EvalAltResult::ErrorInFunctionCall(_, _, inner, _) = &mut error
            && inner.unwrap_inner().is_system_exception()
        {
            error = std::mem::replace(inner, EvalAltResult::ErrorStackOverflow(Position::NONE));
        }
        if error.is_system_exception() {
            error.clear_position();
        }
        errors::problem(&self.script.files, file, error, self.budget).or_at(self.span.clone())
    }
}
