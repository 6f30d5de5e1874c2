//! Statements: blocks, declarations, branches and the ways out of a function.

use rhai::{ASTFlags, EvalAltResult, Expr, FlowControl, Position, Stmt};

use crate::script::code::ir::Label;
use crate::script::lower::function::RESULT;
use crate::script::lower::pass::{Pass, Use};
use crate::script::lower::typed::Typed;
use crate::script::values::Type;

/// Beyond this depth, an early `return` is not rewritten as `if`/`else`, so that a long series of them does
/// not overflow the stack.
const DEEPEST_GUARD: usize = 16;

/// An `if` with no `else` that ends in `return`.
fn as_guard(statement: &Stmt) -> Option<&FlowControl> {
    let Stmt::If(flow, _) = statement else { return None };
    let returns = matches!(flow.body.statements(), [.., Stmt::Return(..)]);
    (returns && flow.branch.is_empty()).then_some(flow)
}

impl<'a> Pass<'a> {
    pub fn block(&mut self, statements: &'a [Stmt], usage: Use) -> Typed {
        let Some((last, mut before)) = statements.split_last() else {
            return self.used(Typed::UNIT, usage, None);
        };
        // The code after `if .. { return }` is lowered as its `else`, so that the budget pays for it where it runs.
        let is_outermost = usage == Use::Result && self.frame.loops.is_empty();
        let mut guards = before.iter().enumerate().filter(|_| is_outermost && self.nesting < DEEPEST_GUARD);
        let guard = guards.find_map(|(place, statement)| Some((place, as_guard(statement)?)));
        before = &before[..guard.map_or(before.len(), |(place, _)| place)];
        self.nesting += 1;
        let typed = self.scoped(|pass| {
            let (mut is_reachable, jumps, mut certain) = (true, pass.frame.jumps, None);
            let mut steps = Vec::with_capacity(before.len());
            for statement in before {
                let step = pass.reachable_if(is_reachable, |pass| pass.stmt(statement, Use::Discard));
                is_reachable = step.ty != Type::Never;
                steps.push(step);
                if pass.frame.jumps > jumps {
                    certain.get_or_insert(pass.frame.operations);
                }
            }
            let last = pass.reachable_if(is_reachable, |pass| match guard {
                Some((place, flow)) => {
                    pass.arrive_at(&statements[place]);
                    pass.branch(flow, &statements[place + 1..], usage)
                }
                None => pass.stmt(last, usage),
            });
            pass.frame.operations = certain.unwrap_or(pass.frame.operations);
            last.after(steps)
        });
        self.nesting -= 1;
        typed
    }

    fn stmt(&mut self, statement: &'a Stmt, usage: Use) -> Typed {
        self.frame.operations += 1;
        self.arrive_at(statement);
        let unit = match statement {
            Stmt::Expr(expr) => return self.expr(expr, usage),
            Stmt::Block(block) => return self.block(block.statements(), usage),
            Stmt::FnCall(call, position) => {
                let typed = self.call(call, *position);
                if usage == Use::Discard {
                    self.check_dropped(call, typed.ty, *position);
                }
                return self.used(typed, usage, Some(*position));
            }
            Stmt::If(flow, _) => return self.branch(flow, flow.branch.statements(), usage),
            Stmt::Switch(switch, position) => return self.switch(&switch.0, &switch.1, usage, *position),
            Stmt::While(flow, position) => return self.while_loop(flow, usage, *position),
            Stmt::Do(flow, flags, position) => {
                return self.do_loop(flow, flags.contains(ASTFlags::NEGATED), usage, *position);
            }
            Stmt::For(parts, position) => {
                return self.for_loop(&parts.0, parts.1.as_ref(), &parts.2, usage, *position);
            }
            Stmt::BreakLoop(value, flags, position) => {
                return self.end_turn(flags.contains(ASTFlags::BREAK), value.as_deref(), *position);
            }
            Stmt::Return(value, flags, position) if flags.contains(ASTFlags::BREAK) => {
                return self.throw(value.as_deref(), *position);
            }
            Stmt::Return(value, _, position) => return self.leave(value.as_deref(), usage, *position),
            Stmt::Var(definition, flags, _) => {
                let value = self.value(&definition.1);
                let variable = self.declare(&definition.0.name, value.ty, definition.0.pos);
                variable.is_constant = flags.contains(ASTFlags::CONSTANT);
                variable.slot.write(value)
            }
            Stmt::Assignment(assignment) => self.assign(&assignment.0, &assignment.1.lhs, &assignment.1.rhs),
            Stmt::Noop(_) => Typed::UNIT,
            Stmt::TryCatch(flow, position) => self.try_catch(flow, *position),
            other => self.unsupported(other.position(), "this statement is not lowered"),
        };
        self.used(unit, usage, None)
    }

    fn branch(&mut self, flow: &'a FlowControl, otherwise: &'a [Stmt], usage: Use) -> Typed {
        let test = self.condition(&flow.expr);
        let known = test.as_constant(Type::Bool);
        let mut arm = |statements, ruled_out| {
            self.metered(|pass| {
                pass.reachable_if(known != Some(ruled_out), |pass| pass.block(statements, usage))
            })
        };
        let ((yes, yes_operations), (no, no_operations)) =
            (arm(flow.body.statements(), 0), arm(otherwise, 1));
        if let Some(word) = known {
            let (taken, operations) = if word != 0 { (yes, yes_operations) } else { (no, no_operations) };
            self.frame.operations += operations;
            return taken;
        }
        let ty = yes.ty.join(no.ty);
        Typed::new(
            ty,
            test.code.choose(yes.coerce(ty).costing(yes_operations), no.coerce(ty).costing(no_operations)),
        )
    }

    fn leave(&mut self, value: Option<&'a Expr>, usage: Use, position: Position) -> Typed {
        let value = match value {
            Some(value) => self.expr(value, Use::Result),
            None => self.used(Typed::UNIT, Use::Result, Some(position)),
        };
        if usage == Use::Result && self.frame.loops.is_empty() {
            return value;
        }
        let body = *self.frame.body.get_or_insert_with(|| self.cx.slots.label());
        self.frame.jumps += 1;
        self.jump_out(RESULT, value, body)
    }

    /// Lowers a `break` or `return` with its value. `result` is the index of the inferred result type of the
    /// loop or function that it leaves.
    pub fn jump_out(&mut self, result: usize, value: Typed, label: Label) -> Typed {
        Typed::new(Type::Never, label.leave(self.contribute(result, value).code))
    }

    fn throw(&mut self, value: Option<&'a Expr>, position: Position) -> Typed {
        let (value, file) = (value.map_or(Typed::UNIT, |value| self.value(value)), self.frame.file);
        Typed::rust("throw", Type::Never, [value], self.cx, move |cx, [value]| {
            let thrown = value.to_dynamic(&cx.host.symbols);
            Err(cx.fail(file, EvalAltResult::ErrorRuntime(thrown, position).into()))
        })
    }

    fn try_catch(&mut self, flow: &'a FlowControl, position: Position) -> Typed {
        let unknown = self.unsupported(position, "`try` is not lowered");
        self.block(flow.body.statements(), Use::Discard);
        self.scoped(|pass| {
            if let Expr::Variable(caught, _, position) = &flow.expr {
                pass.declare(&caught.1, Type::Unknown, *position);
            }
            pass.block(flow.branch.statements(), Use::Discard);
        });
        unknown
    }
}
