//! The state of a walk over a script: what is known of its variables, and what has been found.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use rhai::{Position, ScriptFuncDef};

use super::function::{Function, Instance};
use super::reach::Reach;
use super::slot::{Slot, is_shared};
use super::typed::Typed;
use crate::diagnostic::Problem;
use crate::script::code::ir::Label;
use crate::script::code::{Cx, Location};
use crate::script::host::tracked::Field;
use crate::script::load::Script;
use crate::script::table::{Permit, Table};
use crate::script::values::Type;

/// Why a function must be left to the interpreter.
#[derive(Clone)]
pub struct NotLowered {
    pub reason: String,
    pub location: Location,
}

/// The condition under which a finding is a real mistake.
#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    Always,
    /// Not in code that constants rule out, which may be meant for arguments of another type.
    IfReachable,
    /// Only in a hook that sees no more than a real server could.
    IfClosed,
    /// Only in a hook that lacks this permit for the host function of this name.
    Unless(Permit, &'static str),
    /// Not in a function that only the top level calls.
    InHook,
    /// Not if the receiver may be a map, whose properties can have any name.
    WithoutMaps,
}

impl Holds {
    pub fn depends_on_hook(self) -> bool {
        matches!(self, Holds::IfClosed | Holds::Unless(..))
    }
}

#[derive(Clone)]
pub struct Finding {
    pub holds: Holds,
    pub location: Location,
    pub problem: Problem,
}

/// The inferred type of a variable, tracked property or result: the narrowest that holds everything stored in
/// it.
#[derive(Clone)]
pub struct Inferred {
    pub ty: Type,
    /// Whether code has been made for `ty`, and so must be made again if `ty` widens.
    pub is_relied_on: bool,
    /// What made it `Unknown`, which a later walk can no longer see.
    pub cause: Option<NotLowered>,
}

impl Inferred {
    pub fn new(ty: Type) -> Self {
        Inferred { ty, is_relied_on: false, cause: None }
    }

    pub fn rely(&mut self) -> Type {
        self.is_relied_on = true;
        self.ty
    }

    /// Sets the type, and returns whether the code made so far must be made again.
    pub fn widen_to(&mut self, ty: Type) -> bool {
        std::mem::replace(&mut self.ty, ty) != ty && self.is_relied_on
    }

    /// Widens the type to hold an assigned value, and returns whether the code made so far must be made
    /// again.
    pub fn hold(&mut self, name: &str, assigned: Type, location: Location) -> bool {
        let joined = self.ty.join(assigned);
        if joined == Type::Unknown && self.ty != joined && assigned != joined {
            let reason = format!("`{name}` is nested too deep to be lowered");
            self.cause = Some(NotLowered { reason, location });
        }
        self.widen_to(joined)
    }

    pub fn give_up(&mut self, cause: Option<NotLowered>) -> bool {
        self.cause = self.cause.take().or(cause);
        self.widen_to(Type::Unknown)
    }
}

/// A column of tracked state.
pub struct Tracked {
    pub column: usize,
    pub field: Field,
    pub owner: Type,
    pub name: String,
    pub inferred: Inferred,
}

/// What a function's result may depend on, apart from its arguments and constants.
#[derive(Clone, Default)]
pub struct Inputs {
    /// The entries of the table that it calls, each with its second argument if that is a constant string.
    pub calls: BTreeSet<(usize, Option<u64>)>,
    /// The numbers of the columns of tracked state that it reads or writes.
    pub columns: BTreeSet<usize>,
    pub writes_state: bool,
}

/// What a function does beyond its own variables, in the functions that it calls too.
#[derive(Clone, Default)]
pub struct Effects {
    pub inputs: Inputs,
    pub prints: bool,
    /// Whether it reads a top-level constant that is an array or map.
    pub reads_constant: bool,
    /// The tracked state to which interpreted code may write what the walk cannot see.
    pub doubts: BTreeSet<usize>,
}

impl Effects {
    pub fn add(&mut self, other: &Effects) {
        self.inputs.calls.extend(&other.inputs.calls);
        self.inputs.columns.extend(&other.inputs.columns);
        self.inputs.writes_state |= other.inputs.writes_state;
        self.prints |= other.prints;
        self.reads_constant |= other.reads_constant;
        self.doubts.extend(&other.doubts);
    }
}

#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub name: &'a str,
    /// Its place among the frame's inferred types.
    pub id: usize,
    pub slot: Slot,
    pub is_constant: bool,
}

/// What becomes of a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Discard,
    Value,
    /// The function returns it.
    Result,
}

/// One way in which a function may end.
#[derive(Clone, Copy)]
pub struct Exit {
    pub ty: Type,
    /// `None` where it runs off the end of a statement.
    pub position: Option<Position>,
    pub constant: Option<u64>,
}

/// A loop around the code that is being walked.
#[derive(Clone, Copy)]
pub struct Enclosing {
    /// The index of its inferred result.
    pub result: usize,
    pub usage: Use,
    /// The blocks that `break` and `continue` leave.
    pub whole: Label,
    pub turn: Label,
}

/// One walk over one function.
#[derive(Default)]
pub struct Frame<'a> {
    pub file: usize,
    /// The types of its variables and results, in the order of declaration. That order is the same in every
    /// walk, so the types are kept from one walk to the next.
    pub inferred: Vec<Inferred>,
    pub declared: usize,
    pub is_stale: bool,
    pub scope: Vec<Variable<'a>>,
    /// The variable that each assignment so far has written to.
    pub writes: Vec<usize>,
    /// The variables that closures capture, and those that a function changes as its first argument.
    pub captured: Vec<usize>,
    pub lent: Vec<(usize, Position)>,
    /// The slots of variables that may hold a list, map or string. They are cleared on return, so that a
    /// later change to the value need not copy it.
    pub shared: Vec<Slot>,
    pub effects: Effects,
    pub loops: Vec<Enclosing>,
    pub exits: Vec<Exit>,
    /// The block that `return` leaves, if any does.
    pub body: Option<Label>,
    /// How many `break`, `continue` and `return` statements there have been.
    pub jumps: usize,
    /// Roughly how many operations Rhai takes for the code so far. Only those certain to run count,
    /// so that lowering does not make a hook pass its budget.
    pub operations: u64,
    /// The longest chain of calls that starts here.
    pub call_depth: usize,
    pub is_unreachable: bool,
    pub findings: Vec<Finding>,
    pub obstacle: Option<NotLowered>,
    /// The obstacle to report if a value is `Unknown` and no better reason was recorded.
    pub vague_obstacle: Option<NotLowered>,
}

impl Frame<'_> {
    /// Undoes this walk's changes of types to `Unknown` if it also widened another type, whose old narrowness
    /// may have been the cause. For example, `best.speed` has no type while `best` seems always to be `()`.
    pub fn reconsider(&mut self, before: &[Inferred]) {
        let earlier = |id: usize| before.get(id).cloned().unwrap_or(Inferred::new(Type::Never));
        let changed = (0..self.inferred.len()).filter(|&id| self.inferred[id].ty != earlier(id).ty);
        let (lost, widened): (Vec<_>, Vec<_>) =
            changed.partition(|&id| self.inferred[id].ty == Type::Unknown);
        if !lost.is_empty() && !widened.is_empty() {
            lost.into_iter().for_each(|id| self.inferred[id] = earlier(id));
            self.is_stale = true;
        }
    }
}

pub type FunctionId = *const ScriptFuncDef;

pub struct Pass<'a> {
    pub script: &'a Script,
    pub table: &'a Table,
    pub cx: &'a mut Cx,
    pub tracked: &'a mut [Tracked],
    /// Whether a column has widened under code that relies on it.
    pub is_stale: bool,
    pub instances: HashMap<(FunctionId, Vec<Type>), Rc<Instance>>,
    pub visited: HashSet<FunctionId>,
    /// By file, name and number of parameters. Only methods for different types share a key.
    pub definitions: HashMap<(usize, &'a str, usize), Vec<Function<'a>>>,
    /// The functions being walked, outermost first.
    pub callers: Vec<FunctionId>,
    /// How deep the walk is in expressions and blocks, through all of those functions.
    pub nesting: usize,
    pub frame: Frame<'a>,
    pub reach: Reach,
}

impl<'a> Pass<'a> {
    pub fn new(script: &'a Script, table: &'a Table, cx: &'a mut Cx, tracked: &'a mut [Tracked]) -> Self {
        cx.slots.begin_script();
        tracked.iter_mut().for_each(|tracked| tracked.inferred.is_relied_on = false);
        let (instances, visited, callers, frame) = Default::default();
        let mut definitions = HashMap::<_, Vec<_>>::new();
        for (file, parsed) in script.files.iter().enumerate() {
            for definition in parsed.ast.iter_fn_def() {
                let key = (file, definition.name.as_str(), definition.params.len());
                definitions.entry(key).or_default().push(Function { file, definition });
            }
        }
        Pass {
            script,
            table,
            cx,
            tracked,
            is_stale: false,
            instances,
            visited,
            definitions,
            callers,
            nesting: 0,
            frame,
            reach: Reach::default(),
        }
    }

    pub fn location(&self, position: Position) -> Location {
        Location { file: self.frame.file, position }
    }

    /// Notes that a statement or expression may run, unless constants rule it out.
    pub fn arrive_at<Node>(&mut self, node: &Node) {
        if !self.frame.is_unreachable {
            self.reach.add_node(node);
        }
    }

    pub fn report(&mut self, holds: Holds, position: Position, problem: Problem) -> Typed {
        self.adopt(&Finding { holds, location: self.location(position), problem });
        if holds.depends_on_hook() {
            return Typed::UNKNOWN;
        }
        self.unsupported(position, "the check could not infer a type here")
    }

    pub fn mistyped(&mut self, position: Position, problem: Problem) -> Typed {
        self.report(Holds::IfReachable, position, problem)
    }

    pub fn adopt(&mut self, finding: &Finding) {
        let is_moot =
            self.frame.is_unreachable && !matches!(finding.holds, Holds::Always | Holds::WithoutMaps);
        let is_known = |known: &Finding| (known.location, known.holds) == (finding.location, finding.holds);
        if !is_moot && !self.frame.findings.iter().any(is_known) {
            self.frame.findings.push(finding.clone());
        }
    }

    pub fn obstacle(&self, position: Position, reason: impl Into<String>) -> NotLowered {
        NotLowered { reason: reason.into(), location: self.location(position) }
    }

    pub fn block_on(&mut self, obstacle: Option<NotLowered>) {
        if self.frame.obstacle.is_none() && !self.frame.is_unreachable {
            self.frame.obstacle = obstacle;
        }
    }

    /// Leaves the function to the interpreter. The walk goes on, for the sake of the checks.
    pub fn unsupported(&mut self, position: Position, reason: impl Into<String>) -> Typed {
        self.block_on(Some(self.obstacle(position, reason)));
        Typed::UNKNOWN
    }

    /// Makes sure that a value of unknown type is never without an obstacle.
    pub fn require_known(&mut self, ty: Type, position: Position) {
        if ty == Type::Unknown && !self.frame.is_unreachable && self.frame.vague_obstacle.is_none() {
            self.frame.vague_obstacle = Some(self.obstacle(position, "the type of this value is unknown"));
        }
    }

    /// Walks code that may be ruled out by constants. Then only its names are checked.
    pub fn reachable_if(&mut self, is_reachable: bool, walk: impl FnOnce(&mut Self) -> Typed) -> Typed {
        let before = self.frame.is_unreachable;
        self.frame.is_unreachable |= !is_reachable;
        let typed = walk(self);
        self.frame.is_unreachable = before;
        if is_reachable { typed } else { Typed::UNREACHABLE }
    }

    /// Walks some code and also returns the operations that it takes, which are not added to those of the
    /// enclosing code.
    pub fn metered<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> (T, u64) {
        let around = std::mem::take(&mut self.frame.operations);
        let walked = walk(self);
        (walked, std::mem::replace(&mut self.frame.operations, around))
    }

    /// Walks some code in a scope of its own.
    pub fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let visible = self.frame.scope.len();
        let walked = walk(self);
        self.frame.scope.truncate(visible);
        walked
    }

    /// Allocates the next inferred type, and returns its index.
    pub fn infer(&mut self) -> usize {
        let frame = &mut self.frame;
        if frame.declared == frame.inferred.len() {
            frame.inferred.push(Inferred::new(Type::Never));
        }
        frame.inferred[frame.declared].is_relied_on = false;
        frame.declared += 1;
        frame.declared - 1
    }

    /// Makes `value` one of the results of a loop or function, and gives its code.
    pub fn contribute(&mut self, result: usize, value: Typed) -> Typed {
        if self.frame.is_unreachable || value.ty == Type::Never {
            return value;
        }
        let inferred = &mut self.frame.inferred[result];
        self.frame.is_stale |= inferred.widen_to(inferred.ty.join(value.ty));
        let ty = inferred.rely();
        Typed { ty, code: value.coerce(ty) }
    }

    pub fn declare(&mut self, name: &'a str, ty: Type, position: Position) -> &mut Variable<'a> {
        let (id, location) = (self.infer(), self.location(position));
        let inferred = &mut self.frame.inferred[id];
        inferred.hold(name, ty, location);
        let (ty, cause) = (inferred.rely(), inferred.cause.clone());
        self.block_on(cause);
        self.require_known(ty, position);
        let slot = Slot::new(self.cx, ty);
        self.frame.shared.extend(is_shared(ty).then_some(slot));
        self.frame.scope.push_mut(Variable { name, id, slot, is_constant: false })
    }

    pub fn local(&self, name: &str) -> Option<Variable<'a>> {
        self.frame.scope.iter().rev().find(|variable| variable.name == name).copied()
    }

    /// Notes that interpreted code may write a value of any type to a tracked property.
    pub fn doubt(&mut self, tracked: usize) {
        self.frame.effects.doubts.insert(tracked);
    }
}
