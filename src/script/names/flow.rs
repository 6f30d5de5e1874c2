//! Follows strings and traits through a hook, to find what is compared with what.
//!
//! The walk evaluates each expression to a [`Fact`], and enters a function once for each list of
//! facts that it is called with. A variable that is ever changed, and all tracked state, is unknown.
//! That loses some mistakes, and never invents one.

use std::collections::{HashMap, HashSet};

use rhai::{
    ASTFlags, Dynamic, Expr, FnCallExpr, ImmutableString, Position, ScriptFuncDef, Stmt,
    SwitchCasesCollection,
};

use super::evidence::{Evidence, Fact, Written};
use crate::quantity::{self, Dimension};
use crate::script::code::Location;
use crate::script::load::{Script, dimensions};
use crate::script::lower::Reach;
use crate::script::source::file::ScriptFile;
use crate::script::source::syntax::{self, ClosureLiteral};
use crate::script::table::{Form, Table};
use crate::script::values::Type;
use crate::script::values::vocabulary::Vocabulary;

/// Limits on the stack and the time that the walk takes. What lies beyond them is not checked.
const MAX_NESTING: usize = 96;
const MAX_CALLS: usize = 2000;

/// Rhai's functions that leave their first argument as it is. Any other may change it.
const READ_ONLY: [&str; 19] = [
    "contains",
    "index_of",
    "len",
    "is_empty",
    "some",
    "all",
    "filter",
    "find",
    "map",
    "get",
    "keys",
    "starts_with",
    "ends_with",
    "to_string",
    "print",
    "debug",
    "sample",
    "min_by",
    "max_by",
];
/// The methods of a list that hand each element to a closure as its first parameter.
const VISITING: [&str; 11] = [
    "some",
    "all",
    "filter",
    "find",
    "map",
    "index_of",
    "retain",
    "drain",
    "sort_by_key",
    "min_by",
    "max_by",
];

pub(super) struct Flow<'a> {
    script: &'a Script,
    table: &'a Table,
    reach: &'a Reach,
    evidence: &'a mut Evidence,
    results: HashMap<(*const ScriptFuncDef, Vec<Fact>), Fact>,
    nesting: usize,
    frame: Frame,
}

/// The walk over one function.
#[derive(Default)]
struct Frame {
    file: usize,
    scope: Vec<(ImmutableString, Fact)>,
    /// The names of the variables that the function may change.
    changed: HashSet<ImmutableString>,
    returned: Fact,
}

impl<'a> Flow<'a> {
    pub fn new(script: &'a Script, table: &'a Table, reach: &'a Reach, evidence: &'a mut Evidence) -> Self {
        Flow { script, table, reach, evidence, results: HashMap::new(), nesting: 0, frame: Frame::default() }
    }

    /// Walks a function, of which the parameters beyond `args` are unknown, and gives its result.
    pub fn function(&mut self, file: usize, function: &'a ScriptFuncDef, args: Vec<Fact>) -> Fact {
        let key = (std::ptr::from_ref(function), args);
        if self.results.contains_key(&key) || self.results.len() > MAX_CALLS {
            return self.results.get(&key).cloned().unwrap_or(Fact::Unknown);
        }
        // A recursive call finds this result.
        self.results.insert(key.clone(), Fact::Unknown);
        let frame = Frame { file, changed: self.changed_in(file, function), ..Frame::default() };
        let caller = std::mem::replace(&mut self.frame, frame);
        for (index, name) in function.params.iter().enumerate() {
            match key.1.get(index).cloned().unwrap_or(Fact::Unknown) {
                // A task is a handle, so setting something by way of it leaves it the same task.
                task @ Fact::TaskOf(_) if !syntax::reassigns(function, name) => {
                    self.frame.scope.push((name.clone(), task));
                }
                fact => self.declare(name, fact),
            }
        }
        let last = self.block(syntax::body(function));
        let result = std::mem::replace(&mut self.frame, caller).returned.join(last);
        self.results.insert(key, result.clone());
        result
    }

    fn changed_in(&self, file: usize, function: &ScriptFuncDef) -> HashSet<ImmutableString> {
        syntax::changed_variables(function, |call, is_method| {
            let is_own = self.script.files[file].function(&call.name, call.args.len()).is_some();
            let copies = !is_method && (is_own || call.is_qualified() || call.is_operator_call());
            let is_host = self.table.named(Form::Call, &call.name).next().is_some();
            !copies && (is_own || !(is_host || READ_ONLY.contains(&call.name.as_str())))
        })
    }

    fn file(&self) -> &'a ScriptFile {
        &self.script.files[self.frame.file]
    }

    fn location(&self, position: Position) -> Location {
        Location { file: self.frame.file, position }
    }

    fn declare(&mut self, name: &ImmutableString, fact: Fact) {
        let fact = if self.frame.changed.contains(name) { Fact::Unknown } else { fact };
        self.frame.scope.push((name.clone(), fact));
    }

    fn forget(&mut self, is_changed: impl Fn(&str) -> bool) {
        let changed = self.frame.scope.iter_mut().filter(|(name, _)| is_changed(name));
        changed.for_each(|(_, fact)| *fact = Fact::Unknown);
    }

    fn block(&mut self, statements: &'a [Stmt]) -> Fact {
        let (visible, mut last) = (self.frame.scope.len(), Fact::Nothing);
        self.nesting += 1;
        for statement in statements {
            last = if self.reach.includes(statement) { self.stmt(statement) } else { Fact::Nothing };
        }
        self.nesting -= 1;
        self.frame.scope.truncate(visible);
        last
    }

    fn stmt(&mut self, statement: &'a Stmt) -> Fact {
        match statement {
            _ if self.nesting > MAX_NESTING => {}
            Stmt::Expr(expr) => return self.expr(expr),
            Stmt::Block(block) => return self.block(block.statements()),
            Stmt::FnCall(call, position) => return self.call(call, *position, None),
            Stmt::Switch(switch, position) => return self.switch(&switch.0, &switch.1, *position),
            Stmt::If(flow, _) => {
                self.expr(&flow.expr);
                return self.block(flow.body.statements()).join(self.block(flow.branch.statements()));
            }
            Stmt::Return(value, flags, _) => {
                let value = value.as_deref().map_or(Fact::Nothing, |value| self.expr(value));
                if !flags.contains(ASTFlags::BREAK) {
                    self.frame.returned = std::mem::take(&mut self.frame.returned).join(value);
                }
                return Fact::Nothing;
            }
            Stmt::While(flow, _) | Stmt::Do(flow, ..) => {
                self.expr(&flow.expr);
                self.block(flow.body.statements());
            }
            Stmt::For(parts, _) => {
                let (item, visible) = (self.expr(&parts.2.expr).element(), self.frame.scope.len());
                self.declare(&parts.0.name, item);
                parts.1.iter().for_each(|counter| self.declare(&counter.name, Fact::Unknown));
                self.block(parts.2.body.statements());
                self.frame.scope.truncate(visible);
            }
            Stmt::TryCatch(flow, _) => {
                let was_trying = std::mem::replace(&mut self.evidence.is_trying, true);
                self.block(flow.body.statements());
                self.evidence.is_trying = was_trying;
                let visible = self.frame.scope.len();
                if let Expr::Variable(caught, ..) = &flow.expr {
                    self.declare(&caught.1, Fact::Unknown);
                }
                self.block(flow.branch.statements());
                self.frame.scope.truncate(visible);
            }
            Stmt::Var(definition, ..) => {
                let value = self.expr(&definition.1);
                self.declare(&definition.0.name, value);
            }
            Stmt::Assignment(assignment) => {
                let value = self.expr(&assignment.1.rhs);
                self.chain(&assignment.1.lhs);
                if let Some((_, position)) = syntax::last_property(&assignment.1.lhs) {
                    let value = if assignment.0.is_op_assignment() { Fact::Unknown } else { value };
                    let setting = self.host_call(Form::Set, position, &[Fact::Unknown, value.clone()]);
                    self.note_bare_number(&setting, &value, &assignment.1.rhs, self.location(position));
                }
            }
            Stmt::BreakLoop(Some(value), ..) => drop(self.expr(value)),
            _ => {}
        }
        Fact::Unknown
    }

    fn switch(&mut self, subject: &'a Expr, switch: &'a SwitchCasesCollection, position: Position) -> Fact {
        let subject = self.expr(subject);
        let cases = syntax::string_cases(switch, position, &self.file().literals).into_iter();
        let cases =
            cases.map(|case| Written { text: case.text.clone(), location: self.location(case.position) });
        self.evidence.compare(&subject, &Fact::Written(cases.collect()), self.location(position));
        switch.expressions.iter().fold(Fact::Nothing, |result, arm| {
            self.branch(&arm.lhs);
            result.join(self.branch(&arm.rhs))
        })
    }

    /// An expression that constants may rule out.
    fn branch(&mut self, expr: &'a Expr) -> Fact {
        if self.reach.includes(expr) { self.expr(expr) } else { Fact::Nothing }
    }

    fn expr(&mut self, expr: &'a Expr) -> Fact {
        self.nesting += 1;
        let fact = match expr {
            _ if self.nesting > MAX_NESTING => Fact::Unknown,
            _ if let Some(closure) = ClosureLiteral::of(expr) => {
                self.closure(&closure, Fact::Unknown);
                Fact::Unknown
            }
            Expr::StringConstant(text, position) => self.constant(&text.clone().into(), None, *position),
            Expr::IntegerConstant(value, position) => self.constant(&(*value).into(), Some(None), *position),
            Expr::FloatConstant(value, position) => self.constant(&(**value).into(), Some(None), *position),
            Expr::Variable(..) => self.variable(expr),
            Expr::Array(items, _) => {
                Fact::list(items.iter().fold(Fact::Nothing, |all, it| all.join(self.expr(it))))
            }
            Expr::Map(map, _) => {
                map.0.iter().for_each(|(_, value)| drop(self.expr(value)));
                let keys = map
                    .0
                    .iter()
                    .map(|(key, _)| Written { text: key.name.clone(), location: self.location(key.pos) });
                Fact::Keys(keys.collect())
            }
            Expr::Stmt(block) => self.block(block.statements()),
            Expr::FnCall(call, position) => self.call(call, *position, None),
            Expr::Dot(..) | Expr::Index(..) => self.chain(expr),
            Expr::And(operands, _) | Expr::Or(operands, _) | Expr::Coalesce(operands, _) => {
                operands.iter().for_each(|operand| drop(self.branch(operand)));
                Fact::Unknown
            }
            Expr::InterpolatedString(parts, _) => match &parts[..] {
                [only @ Expr::StringConstant(..)] => self.expr(only),
                _ => {
                    parts.iter().for_each(|part| drop(self.expr(part)));
                    Fact::Unknown
                }
            },
            _ => Fact::Unknown,
        };
        self.nesting -= 1;
        fact
    }

    fn variable(&self, expr: &Expr) -> Fact {
        let Expr::Variable(variable, _, position) = expr else { return Fact::Unknown };
        let (_, name, namespace, _) = &**variable;
        if let Some((_, fact)) =
            self.frame.scope.iter().rfind(|local| namespace.is_empty() && local.0 == name)
        {
            return fact.clone();
        }
        let file = &self.script.files[self.script.file_behind(self.frame.file, namespace)];
        let dimension = file.dimensions.get(name).copied();
        let value = file.constants.get(name).cloned().or_else(|| file.module.get_var(name));
        value.map_or(Fact::Unknown, |value| self.constant(&value, dimension, *position))
    }

    /// Notes that a quantity meets `number`, if that has no unit and is fixed before the run.
    fn note_bare_number(&mut self, quantity: &Fact, number: &Fact, expr: &Expr, location: Location) {
        if let (Fact::Measured(measure), Fact::Number(None)) = (quantity, number) {
            let bare = self.fixed_number(expr).map(|number| (measure.clone(), number, location));
            self.evidence.bare_numbers.extend(bare);
        }
    }

    /// The value of a number that is a literal, or a constant of the file being walked.
    fn fixed_number(&self, expr: &Expr) -> Option<f64> {
        let value = match expr {
            Expr::Variable(variable, ..) => {
                let is_constant =
                    variable.2.is_empty() && self.frame.scope.iter().all(|it| it.0 != variable.1);
                self.file().constants.get(&variable.1).filter(|_| is_constant)?.clone()
            }
            _ => expr.get_literal_value(None)?,
        };
        value.as_float().or(value.as_int().map(|int| int as f64)).ok()
    }

    /// `dimension` is that of its numbers, if it is known whether they have one.
    fn constant(&self, value: &Dynamic, dimension: Option<Option<Dimension>>, position: Position) -> Fact {
        let written = |text: &str| Written { text: text.into(), location: self.location(position) };
        if let Ok(text) = value.as_immutable_string_ref() {
            Fact::Written(vec![written(&text)])
        } else if let Ok(items) = value.as_array_ref() {
            let items = items.iter().map(|item| self.constant(item, dimension, position));
            Fact::list(items.fold(Fact::Nothing, Fact::join))
        } else if let Ok(map) = value.as_map_ref() {
            Fact::Keys(map.keys().map(|key| written(key)).collect())
        } else {
            match value.as_float().or(value.as_int().map(|int| int as f64)) {
                // Zero is the same in every unit, and so is infinity.
                Ok(number) if !number.is_normal() => Fact::Nothing,
                Ok(_) => dimension.map_or(Fact::Unknown, Fact::Number),
                Err(_) => Fact::Unknown,
            }
        }
    }

    fn chain(&mut self, expr: &'a Expr) -> Fact {
        let (start, steps) = syntax::chain(expr);
        let start = self.expr(start);
        steps.into_iter().fold(start, |subject, step| match step.operand {
            Expr::Property(_, position) if step.is_dot => self.host_call(Form::Get, *position, &[subject]),
            Expr::MethodCall(call, position) if step.is_dot => self.call(call, *position, Some(subject)),
            index => {
                self.expr(index);
                subject.element()
            }
        })
    }

    fn closure(&mut self, closure: &ClosureLiteral<'a>, first: Fact) -> Fact {
        let (file, function) = (self.frame.file, closure.function(&self.file().ast));
        let changed = self.changed_in(file, function);
        self.forget(|name| changed.contains(name));
        let args = closure.captured.iter().map(|variable| self.variable(variable)).chain([first]).collect();
        self.function(file, function, args)
    }

    fn call(&mut self, call: &'a FnCallExpr, position: Position, receiver: Option<Fact>) -> Fact {
        let name = call.name.as_str();
        let file = self.script.file_behind(self.frame.file, &call.namespace);
        let own = self.script.files[file].function(name, call.args.len());
        if let (Some(list), [only], None) = (&receiver, &call.args[..], own)
            && let Some(closure) = ClosureLiteral::of(only).filter(|_| VISITING.contains(&name))
        {
            let result = self.closure(&closure, list.clone().element());
            return match name {
                "map" => Fact::list(result),
                "filter" => list.clone(),
                _ => Fact::Unknown,
            };
        }
        let args: Vec<Fact> = call.args.iter().map(|arg| self.expr(arg)).collect();
        if call.capture_parent_scope {
            self.forget(|_| true);
            return Fact::Unknown;
        }
        if let Some(function) = own {
            return self.function(file, function, args);
        }
        let (args, location): (Vec<Fact>, _) =
            (receiver.into_iter().chain(args).collect(), self.location(position));
        if let ("<" | "<=" | ">" | ">=", [left, right], [left_fact, right_fact]) =
            (name, &call.args[..], &args[..])
        {
            self.note_bare_number(left_fact, right_fact, right, location);
            self.note_bare_number(right_fact, left_fact, left, location);
        }
        if let Some(quotient) = self.quotient(call, &args, location) {
            return quotient;
        }
        match (name, &args[..]) {
            ("==" | "!=", [left, right]) => self.evidence.compare(left, right, location),
            ("<" | "<=" | ">" | ">=", [left, right]) => self.evidence.compare_numbers(left, right, location),
            ("contains" | "index_of", [all, one]) => self.evidence.search(all, one, location),
            ("+" | "-", [left @ Fact::Measured(_), right]) if left == right => return left.clone(),
            ("keys", [Fact::Keys(keys)]) => return Fact::list(Fact::Written(keys.clone())),
            ("*" | "/", &[Fact::Number(left), Fact::Number(right)]) => {
                let dimension = dimensions::arithmetic(name, left, right);
                if dimension.is_some() || left == right && (left.is_none() || name == "/") {
                    return Fact::Number(dimension);
                }
            }
            ("quantity", [Fact::Written(texts)]) => {
                let number =
                    |it: &Written| Some(Fact::Number(Some(quantity::parse(&it.text).ok()?.dimension)));
                return texts
                    .iter()
                    .map(|it| number(it).unwrap_or(Fact::Unknown))
                    .fold(Fact::Nothing, Fact::join);
            }
            _ => return self.host_call(Form::Call, position, &args),
        }
        Fact::Unknown
    }

    /// Follows the ratio of two counts, and notes where it is used as a fraction. Dividing by a fixed number, as in
    /// `count / 2`, is most often meant to round down.
    fn quotient(&mut self, call: &FnCallExpr, args: &[Fact], location: Location) -> Option<Fact> {
        let name = call.name.as_str();
        let fixed = || call.args.iter().filter_map(|arg| self.fixed_number(arg));
        let Some(&Fact::Quotient(division)) = args.iter().find(|it| matches!(it, Fact::Quotient(_))) else {
            let is_ratio = self.reach.whole_divisions.contains(&location) && fixed().count() == 0;
            return is_ratio.then_some(Fact::Quotient(location));
        };
        let is_fraction = match name {
            "<" | "<=" | ">" | ">=" => {
                let is_draw = |arg: &Expr| matches!(arg, Expr::FnCall(call, _) if call.name == "random");
                fixed().any(|number| number.fract() != 0.0) || call.args.iter().any(is_draw)
            }
            "*" => fixed().any(|number| number == 100.0),
            "to_float" | "chance" => true,
            _ => false,
        };
        if is_fraction {
            self.evidence.lost_fractions.insert(division);
        }
        matches!(name, "+" | "-").then_some(Fact::Quotient(division))
    }

    /// A use of whichever host functions the type check found at this place.
    fn host_call(&mut self, form: Form, position: Position, args: &[Fact]) -> Fact {
        let location = self.location(position);
        let results = self.reach.entries(self.table, form, location).map(|entry| {
            let names = entry.param_names.iter().rev().zip(entry.params.iter().rev());
            for ((name, ty), arg) in names.zip(args.iter().rev()) {
                if let (Some(vocabulary), Type::Text | Type::List(Type::Text)) =
                    (Vocabulary::of_parameter(name), ty)
                {
                    self.evidence.pass(vocabulary, arg);
                }
            }
            match (entry.naming, entry.dimension) {
                (Some(naming), _) => self.evidence.apply(
                    naming,
                    args.last().unwrap_or(&Fact::Unknown),
                    entry.returns,
                    location,
                ),
                (None, Some(dimension)) if matches!(args, [Fact::Number(_)]) => Fact::Number(Some(dimension)),
                _ => Fact::Unknown,
            }
        });
        results.reduce(Fact::join).unwrap_or(Fact::Unknown)
    }
}
