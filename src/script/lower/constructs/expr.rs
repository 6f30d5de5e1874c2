//! Expressions: literals, variables, constants and the operators that short-circuit.

use rhai::{Dynamic, Expr, Namespace, Position};

use crate::diagnostic::Problem;
use crate::script::code::Code;
use crate::script::code::ir::Op;
use crate::script::interpreter::engine::RUN;
use crate::script::lower::builtins::strings;
use crate::script::lower::function::THIS;
use crate::script::lower::lvalue::{Holder, Lvalue, Subject};
use crate::script::lower::pass::{Exit, Holds, Pass, Use};
use crate::script::lower::slot::Slot;
use crate::script::lower::typed::Typed;
use crate::script::source::syntax::ClosureLiteral;
use crate::script::values::{Fit, RunRef, Type, Value};

/// Rhai's name for the constants of the present file.
const GLOBAL: &str = "global";

impl<'a> Pass<'a> {
    /// An expression whose value is needed.
    pub fn value(&mut self, expr: &'a Expr) -> Typed {
        let typed = self.expr(expr, Use::Value);
        self.require_known(typed.ty, expr.start_position());
        typed
    }

    /// An expression that Rhai requires to be of type `ty`, for the `purpose` named in the error.
    pub fn expect(&mut self, expr: &'a Expr, ty: Type, purpose: &str) -> Typed {
        let typed = self.value(expr);
        if matches!(typed.ty, Type::Never | Type::Unknown) || typed.ty.members().contains(&ty) {
            return typed;
        }
        self.mistyped(
            expr.start_position(),
            Problem::new(format!("{purpose} must be `{ty}`, not `{}`", typed.ty)),
        )
    }

    pub fn condition(&mut self, expr: &'a Expr) -> Typed {
        let test = self.expect(expr, Type::Bool, "a condition");
        self.narrowed(test, Type::Bool, None, expr.position())
    }

    pub fn expr(&mut self, expr: &'a Expr, usage: Use) -> Typed {
        self.arrive_at(expr);
        if let Some(literal) = ClosureLiteral::of(expr) {
            let closure = self.interpreted_closure(&literal);
            return self.used(closure, usage, Some(expr.start_position()));
        }
        if let Expr::Stmt(block) = expr {
            return self.block(block.statements(), usage);
        }
        self.frame.operations += 1;
        self.nesting += 1;
        let typed = self.plain_expr(expr);
        self.nesting -= 1;
        if let (Expr::FnCall(call, position), Use::Discard) = (expr, usage) {
            self.check_dropped(call, typed.ty, *position);
        }
        self.used(typed, usage, Some(expr.start_position()))
    }

    /// Applies `usage` to the value of an expression that is not a branch or block, and records it if it is
    /// the function's result.
    pub fn used(&mut self, typed: Typed, usage: Use, position: Option<Position>) -> Typed {
        let constant = typed.as_constant(typed.ty);
        match usage {
            Use::Discard => return typed.discarded(),
            // A literal result is checked even in a branch that the present parameters rule out.
            Use::Result if !self.frame.is_unreachable || (position.is_some() && constant.is_some()) => {
                self.frame.exits.push(Exit { ty: typed.ty, position, constant });
            }
            Use::Result | Use::Value => {}
        }
        typed
    }

    fn plain_expr(&mut self, expr: &'a Expr) -> Typed {
        match expr {
            Expr::Unit(_) => Typed::UNIT,
            Expr::BoolConstant(value, _) => Typed::word(*value),
            Expr::IntegerConstant(value, _) => Typed::word(*value),
            Expr::FloatConstant(value, _) => Typed::word(**value),
            Expr::StringConstant(text, _) => Typed::word(self.cx.host.symbols.intern(text)),
            Expr::Variable(..) | Expr::ThisPtr(_) => self.subject(expr).read(),
            Expr::Array(elements, position) => self.array(elements, *position),
            Expr::And(operands, _) => self.short_circuit(operands, false),
            Expr::Or(operands, _) => self.short_circuit(operands, true),
            Expr::FnCall(call, position) => self.call(call, *position),
            Expr::Dot(..) | Expr::Index(..) => self.chain(expr),
            Expr::InterpolatedString(parts, position) => {
                let parts = parts.iter().map(|part| self.value(part)).collect();
                strings::joined(parts, self.location(*position), self.cx)
            }
            Expr::Map(map, position) => self.map(&map.0, &map.1, *position),
            Expr::Coalesce(operands, _) => self.coalesce(operands),
            _ => self.unsupported(expr.position(), "this kind of value is not lowered"),
        }
    }

    /// `&&` or `||`, which ends at the first operand that is `decisive`.
    fn short_circuit(&mut self, operands: &'a [Expr], decisive: bool) -> Typed {
        let decisive = u64::from(decisive);
        let (mut tests, mut last) = (Vec::new(), Code::constant(decisive ^ 1));
        let mut is_decided = false;
        for (index, operand) in operands.iter().enumerate() {
            let (test, operations) =
                self.metered(|pass| pass.reachable_if(!is_decided, |pass| pass.condition(operand)));
            self.frame.operations += if index == 0 { operations } else { 0 };
            match test.as_constant(Type::Bool) {
                Some(word) if word != decisive => {}
                constant if !is_decided => {
                    is_decided = constant.is_some();
                    tests.push(test);
                }
                _ => {}
            }
        }
        if tests.iter().any(|test| test.ty == Type::Unknown) {
            return Typed::interpreted(Type::Bool);
        }
        last = tests.pop().map_or(last, |test| test.code);
        let code = tests.into_iter().rfold(last, |rest, Typed { code: test, .. }| {
            let decided = Code::constant(decisive);
            if decisive == 1 { test.choose(decided, rest) } else { test.choose(rest, decided) }
        });
        Typed { ty: Type::Bool, code }
    }

    /// The start of a chain or the first argument of a call, where a variable is not copied.
    pub fn subject(&mut self, expr: &'a Expr) -> Subject<'a> {
        match expr {
            Expr::Variable(variable, _, position) => self.variable(&variable.1, &variable.2, *position),
            Expr::ThisPtr(position) => match self.local(THIS) {
                Some(this) => Subject::Lvalue(self.variable_lvalue(this)),
                None => {
                    Subject::Value(self.unsupported(*position, "`this` is not lowered outside a method call"))
                }
            },
            _ => Subject::Value(self.value(expr)),
        }
    }

    fn variable(&mut self, name: &'a str, namespace: &Namespace, position: Position) -> Subject<'a> {
        if namespace.is_empty()
            && let Some(variable) = self.local(name)
        {
            return Subject::Lvalue(self.variable_lvalue(variable));
        }
        let script = self.script;
        let file = &script.files[self.frame.file];
        let is_global = namespace.path.len() == 1 && namespace.root() == GLOBAL;
        if !namespace.is_empty() && !is_global {
            let Some(file) = self.module(namespace) else { return Subject::Value(Typed::UNKNOWN) };
            let module = &script.files[file].module;
            return module.get_var(name).map(|value| self.constant(name, &value, position)).unwrap_or_else(
                || {
                    let problem = Problem::new(format!("`{namespace}` exports no constant `{name}`"))
                        .suggest(name, module.iter_var().map(|(name, _)| name));
                    Subject::Value(self.report(Holds::Always, position, problem))
                },
            );
        }
        if let Some(value) = file.constants.get(name) {
            return self.constant(name, value, position);
        }
        Subject::Value(if name == RUN && !is_global {
            Typed::word(RunRef(0))
        } else if script
            .files
            .iter()
            .flat_map(|file| file.ast.iter_fn_def())
            .any(|function| function.name == name)
        {
            self.unsupported(position, "a function as a value is not lowered")
        } else {
            self.unknown_variable(name, position)
        })
    }

    pub fn constant(&mut self, name: &str, value: &Dynamic, position: Position) -> Subject<'a> {
        let ty = Type::of(value);
        self.frame.effects.reads_constant |= !ty.is_word();
        match Value::from_dynamic(value, ty, Fit::Exact, &mut self.cx.host.symbols) {
            Some(Value::Word(Type::Int | Type::Float, word)) => {
                Subject::Value(Typed::new(ty, Op::Setting(word).of([])))
            }
            Some(Value::Word(_, word)) => Subject::Value(Typed::new(ty, Code::constant(word))),
            Some(value) => {
                Subject::Lvalue(Lvalue::in_slot(Slot::holding(self.cx, value), ty, Holder::Constant))
            }
            None => {
                Subject::Value(self.unsupported(position, format!("the type of `{name}` is not lowered")))
            }
        }
    }

    /// The file behind `a::b::`, or `None` once the mistake is reported.
    pub fn module(&mut self, namespace: &Namespace) -> Option<usize> {
        let files = &self.script.files;
        namespace.path.iter().try_fold(self.frame.file, |file, alias| {
            let imports = &files[file].imports;
            let found = imports.iter().rev().find(|import| import.0 == alias.name);
            if found.is_none() {
                let problem = Problem::new(format!("unknown module `{}`", alias.name))
                    .suggest(&alias.name, imports.iter().map(|import| import.0.as_str()));
                self.report(Holds::Always, alias.pos, problem);
            }
            found.map(|import| import.1)
        })
    }
}
