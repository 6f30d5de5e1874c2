//! Checks a script, and lowers its hooks from Rhai's syntax tree to the IR. Nothing after this knows that tree.
//!
//! One walk does both. Each expression gives a type and code. A construct that cannot be lowered gives the
//! type `Unknown` and records an *obstacle*, and the walk goes on so that the rest is still checked. A
//! variable's type must hold everything assigned to it, so the walk is repeated until no type widens.

mod address;
mod builtins;
mod constructs;
mod function;
mod hook_checks;
mod lvalue;
mod mistakes;
mod pass;
mod payloads;
mod reach;
mod size;
mod slot;
mod typed;

use self::builtins::library;
use self::function::{Entrance, Function, Instance};
pub use self::pass::Inputs;
use self::pass::{Finding, Holds, Inferred, NotLowered, Pass, Tracked};
pub use self::reach::Reach;
use crate::diagnostic::{Problem, Problems};
use crate::script::code::{Cx, Location, Lowered};
use crate::script::hooks::call::Hook;
use crate::script::interpreter::engine;
use crate::script::load::Script;
use crate::script::source::syntax;
use crate::script::values::Type;

/// A hook's code, with its inputs unless it prints, or a warning at the line that keeps it in the interpreter.
pub type Lowering = Result<(Lowered, Option<Inputs>), Problem>;

/// Checks the script whose `hooks` these are, settles the types of its tracked state, and lowers
/// each hook that can be.
pub fn check(script: &Script, hooks: &[Hook], cx: &mut Cx) -> Result<(Vec<Lowering>, Reach), Problems> {
    let columns = cx.host.state.columns(script.id).map(|(column, it)| Tracked {
        column,
        field: it.field,
        owner: it.owner,
        name: it.name.clone(),
        inferred: Inferred::new(it.ty()),
    });
    let mut tracked: Vec<_> = columns.collect();
    let table = engine::table();
    let checked = loop {
        let mut pass = Pass::new(script, &table, cx, &mut tracked);
        let walked = pass.walk(hooks);
        if !pass.is_stale && !pass.distrust_doubted(walked.is_err()) {
            break (walked?, pass.reach);
        }
    };
    let host = &mut cx.host;
    tracked.iter().for_each(|it| host.state.refine(it.column, it.inferred.ty, &host.symbols));
    Ok(checked)
}

impl<'a> Pass<'a> {
    fn walk(&mut self, hooks: &[Hook]) -> Result<Vec<Lowering>, Problems> {
        let mut functions: Vec<_> = self.functions(self.script.root()).collect();
        functions.sort_by_key(|function| function.definition.body.start_position());
        let (mut findings, mut problems, mut lowerings) = (Vec::new(), Vec::new(), Vec::new());

        for hook in hooks {
            let file = self.script.root();
            let definition = self.script.files[file].function(hook.spec.name, hook.spec.params.len());
            let function =
                Function { file, definition: definition.expect("a hook is one of the script's functions") };
            let mut instance = self.instantiate(function, hook.spec.params, Entrance::Hook);
            self.frame.effects.add(&instance.effects);
            findings.extend(instance.findings.drain(..).filter_map(|finding| match finding.holds {
                Holds::IfClosed => (!self.script.sees_truth(hook.spec)).then_some(finding),
                Holds::Unless(permit, name) => {
                    Some(Finding { problem: hook.spec.refusal(self.script, name, permit)?, ..finding })
                }
                _ => Some(finding),
            }));
            problems.extend(hook_checks::wrong_results(hook, &instance.exits, &self.cx.host.symbols));
            lowerings.push(self.lowering(hook, instance));
        }

        functions.retain(|function| !self.has_visited(*function));
        // `f!(..)` lends `f` the caller's variables, so its names cannot be checked alone.
        let file = &self.script.files[self.script.root()];
        if !functions.is_empty() && syntax::any_call(&file.ast, |call| call.capture_parent_scope) {
            functions.retain(|it| {
                !syntax::any_call(&file.ast, |call| {
                    call.capture_parent_scope && call.name == it.definition.name
                })
            });
        }
        for function in functions {
            problems.extend(hook_checks::stray(self.script, function.definition, hooks));
            let found = self.check_uncalled(function).into_iter();
            findings.extend(found.filter(|it| !it.holds.depends_on_hook() && it.holds != Holds::InHook));
        }

        findings.retain(|it| it.holds != Holds::WithoutMaps || !library::may_make_maps(self.script));
        problems.extend(findings.into_iter().map(|it| self.placed(it.problem, it.location)));
        problems
            .sort_by_key(|it| it.span().map(|span| (span.source().name().to_owned(), span.range().start)));
        problems.dedup_by(|a, b| a.span() == b.span());
        Problems::from(problems).or_ok(lowerings)
    }

    fn has_visited(&self, function: Function) -> bool {
        self.visited.contains(&std::ptr::from_ref(function.definition))
    }

    fn check_uncalled(&mut self, function: Function<'a>) -> Vec<Finding> {
        if self.has_visited(function) {
            return Vec::new();
        }
        let args = vec![Type::Unknown; function.definition.params.len()];
        let instance = self.instantiate(function, &args, Entrance::Call);
        self.frame.effects.add(&instance.effects);
        instance.findings
    }

    /// Sets to `Unknown` the types of tracked state that interpreted code may write, and returns whether any
    /// changed. A type is kept if it is likely to hold, since a write of another type only switches the
    /// script to the interpreter. It is not kept if mistakes were found, which might be due to it.
    fn distrust_doubted(&mut self, has_mistakes: bool) -> bool {
        fn is_placeholder(ty: Type) -> bool {
            (ty.is_collection() || matches!(ty, Type::Never | Type::Unit))
                && ty.parts().into_iter().all(is_placeholder)
        }
        self.frame.effects.doubts.iter().fold(false, |is_stale, &index| {
            let inferred = &mut self.tracked[index].inferred;
            ((has_mistakes || is_placeholder(inferred.ty)) && inferred.give_up(None)) | is_stale
        })
    }

    fn lowering(&self, hook: &Hook, instance: Instance) -> Lowering {
        let Some(NotLowered { reason, location }) = instance.obstacle else {
            let lowered = Lowered { routine: instance.routine, returns: instance.returns.interned() };
            return Ok((lowered, Some(instance.effects.inputs).filter(|_| !instance.effects.prints)));
        };
        let warning = Problem::warning(format!("`{}` is interpreted: {reason}", hook.spec.name));
        Err(self.placed(warning, location).or_at(hook.span().clone()))
    }

    fn placed(&self, problem: Problem, location: Location) -> Problem {
        self.script.files[location.file].span(location.position).into_iter().fold(problem, Problem::or_at)
    }
}

#[cfg(test)]
mod tests;
