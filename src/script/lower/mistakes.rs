//! The wording of the mistakes that a walk finds in names and calls.

use rhai::{Position, ScriptFuncDef, Stmt};

use super::builtins::library;
use super::constructs::call::Call;
use super::pass::{Holds, Pass};
use super::typed::Typed;
use crate::diagnostic::{Problem, intended};
use crate::script::interpreter::engine::RUN;
use crate::script::table::{Entry, Form};
use crate::script::values::Type;

const POWER: &str = "a power is written `x ** y`";

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn wrong_arity(definition: &ScriptFuncDef, given: usize) -> Problem {
    Problem::new(format!(
        "`{}` takes {}, not {given}",
        definition.name,
        counted(definition.params.len(), "argument")
    ))
    .hint(format!("it is defined as `fn {definition}`"))
}

/// Unlike [`Problem::suggest`], it does not list the candidates, which may be hundreds.
fn hint_nearest(problem: Problem, name: &str, candidates: &[&str]) -> Problem {
    let near = intended(name, candidates);
    near.into_iter().fold(problem, |problem, near| problem.hint(format!("did you mean `{near}`?")))
}

fn with_signatures<'e>(problem: Problem, entries: impl Iterator<Item = &'e Entry>) -> Problem {
    entries.fold(problem, |problem, entry| problem.hint(format!("there is `{entry}`")))
}

impl<'a> Pass<'a> {
    pub fn unknown_variable(&mut self, name: &str, position: Position) -> Typed {
        let file = &self.script.files[self.frame.file];
        let problem = Problem::new(format!("unknown variable `{name}`"));
        let declares =
            |statement: &Stmt| matches!(statement, Stmt::Var(variable, ..) if variable.0.name == name);
        let problem = if file.ast.statements().iter().any(declares) {
            problem.hint("a function sees only the top level's `const`s; for state that changes, use `track`")
        } else if let Some(tracked) = self.tracked.iter().find(|tracked| tracked.name == name) {
            problem.hint(format!("did you mean `{}.{name}`?", tracked.owner))
        } else {
            let variables = self.frame.scope.iter().rev().map(|variable| variable.name);
            problem
                .suggest(name, variables.chain(file.constants.keys().map(|name| name.as_str())).chain([RUN]))
        };
        self.report(Holds::Always, position, problem)
    }

    /// Reports a call, operator or property that nothing answers to.
    pub fn unknown_call(&mut self, call: Call<'a>, types: &[Type]) -> Typed {
        let Call { form, name, position, .. } = call;
        if form == Form::Call && matches!(name, "param" | "fix_param" | "track") {
            let problem = Problem::new(format!("`{name}` cannot be called from a hook"))
                .hint("move it to the top level");
            return self.report(Holds::InHook, position, problem);
        }
        let exists = self.names(form, None).contains(&name);
        let holds = match types.first() {
            Some(Type::Unknown) if call.is_method => Holds::WithoutMaps,
            _ if exists || call.is_operator() => Holds::IfReachable,
            _ => Holds::Always,
        };
        let problem = match form {
            Form::Get | Form::Set => self.wrong_property(call, types),
            Form::Call if call.is_operator() => wrong_operands(call, types),
            Form::Call if exists && !self.is_property_with_parentheses(call, types) => {
                self.wrong_arguments(call, types)
            }
            Form::Call => self.unknown_function(call, types),
        };
        let unknown = self.report(holds, position, problem);
        // The `()` may be only a variable's initial value. Giving no type here, rather than `Unknown`, lets a
        // later walk find that out.
        if types.contains(&Type::Unit) { Typed::UNREACHABLE } else { unknown }
    }

    /// The functions or properties that a receiver has in that form, with the script's own first.
    fn names(&self, form: Form, receiver: Option<Type>) -> Vec<&str> {
        let suits = |ty: Option<&Type>| {
            receiver.is_none_or(|receiver| {
                ty.is_some_and(|ty| receiver.members().iter().any(|it| it.is_like(*ty)))
            })
        };
        let entries =
            self.table.entries().iter().filter(|entry| entry.form == form && suits(entry.params.first()));
        let mut names: Vec<&str> = if form == Form::Call {
            self.functions(self.frame.file).map(|function| function.definition.name.as_str()).collect()
        } else {
            self.tracked.iter().filter(|it| suits(Some(&it.owner))).map(|it| it.name.as_str()).collect()
        };
        names.sort_unstable();
        names.extend(entries.map(|entry| entry.name));
        names.extend(library::names(form, receiver).map(|name| -> &str { name }));
        names
    }

    /// As in `task.worker()`, which is not meant as a call of the function `worker`.
    fn is_property_with_parentheses(&self, call: Call, types: &[Type]) -> bool {
        call.is_method && self.table.resolve(Form::Get, call.name, types).is_some()
    }

    fn wrong_property(&self, call: Call, types: &[Type]) -> Problem {
        let (name, owner) = (call.name, types[0]);
        let receiver = Some(owner).filter(|&owner| owner != Type::Unknown);
        let has = |form| self.names(form, receiver).contains(&name);
        if call.form == Form::Set && has(Form::Set) {
            let setters = self.table.named(Form::Set, name).filter(|entry| entry.params[0] == owner);
            return with_signatures(
                Problem::new(format!("`{name}` cannot be set to `{}`", types[1])),
                setters,
            );
        }
        if call.form == Form::Set && has(Form::Get) {
            return Problem::new(format!("`{name}` is read-only"))
                .hint("keep state of your own with `track`");
        }
        let Some(owner) = receiver else {
            let problem = Problem::new(format!("unknown property `{name}`"));
            return hint_nearest(problem, name, &self.names(Form::Get, None));
        };
        let problem = Problem::new(format!("`{owner}` has no property `{name}`"));
        let properties = self.names(Form::Get, receiver);
        if self.table.named(Form::Call, name).any(|entry| entry.params.first() == Some(&owner)) {
            problem.hint(format!("it is a method: write `{name}(..)`"))
        } else if matches!(owner, Type::Run | Type::Worker | Type::Record | Type::Workunit | Type::Batch)
            && intended(name, &properties).is_none()
        {
            problem
                .suggest(name, properties)
                .hint(format!(r#"or declare it with `track("{owner}", "{name}", initial)`"#))
        } else {
            problem.suggest(name, properties)
        }
    }

    fn wrong_arguments(&self, call: Call, types: &[Type]) -> Problem {
        let name = call.name;
        if let Some(function) =
            self.functions(self.frame.file).find(|function| function.definition.name == name)
        {
            let problem = wrong_arity(function.definition, types.len() - usize::from(call.is_method));
            let advice =
                format!("call it as `{name}(..)`: the value before a dot becomes `this`, not an argument");
            return if call.is_method { problem.hint(advice) } else { problem };
        }
        let shown: Vec<_> = types.iter().map(Type::to_string).collect();
        let problem = Problem::new(format!("no function fits `{name}({})`", shown.join(", ")));
        let floats: Vec<_> = types.iter().map(|&ty| if ty == Type::Int { Type::Float } else { ty }).collect();
        if library::has(call, &floats) {
            return problem.hint("it takes floats: write `1.0` for `1`, or use `to_float()`");
        }
        let problem = with_signatures(problem, self.table.named(Form::Call, name));
        if name == "send" && types.first() == Some(&Type::Workunit) {
            return problem.hint(
                "send one of its `tasks`; a new workunit gets those only after the hook that submits it",
            );
        }
        problem
    }

    fn unknown_function(&self, call: Call, types: &[Type]) -> Problem {
        let name = call.name;
        let receiver = types.first().copied().filter(|&ty| call.is_method && ty != Type::Unknown);
        let problem = Problem::new(match receiver {
            Some(owner) => format!("`{owner}` has no method `{name}`"),
            None => format!("unknown function `{name}`"),
        });
        if call.is_method && self.names(Form::Get, receiver).contains(&name) {
            problem.hint(format!("it is a property: write `.{name}` without parentheses"))
        } else if !call.is_method && self.local(name).is_some() {
            problem.hint(format!("a closure is called as `{name}.call(..)`"))
        } else if matches!(name, "pow" | "powf" | "powi" | "power") {
            problem.hint(POWER)
        } else {
            hint_nearest(problem, name, &self.names(Form::Call, receiver))
        }
    }
}

fn wrong_operands(call: Call, types: &[Type]) -> Problem {
    let operands = listed(types);
    if call.is_ordering() {
        return Problem::new(format!("cannot order {operands}"))
            .hint("only two numbers, two strings or two bools have an order");
    }
    let problem = Problem::new(format!("`{}` cannot be applied to {operands}", call.name));
    if call.name == "^" && types.contains(&Type::Float) { problem.hint(POWER) } else { problem }
}

pub fn listed(types: &[Type]) -> String {
    types.iter().map(|ty| format!("`{ty}`")).collect::<Vec<_>>().join(" and ")
}
