//! A script's own functions, each lowered once for every list of argument types that it is given.

use std::rc::Rc;

use rhai::{Position, ScriptFuncDef};

use super::constructs::call::Call;
use super::pass::{Effects, Exit, Finding, Frame, NotLowered, Pass, Use, Variable};
use super::slot::{Prelude, Slot, releasing};
use super::typed::{Toll, Typed};
use crate::script::code::MOST_OPERANDS;
use crate::script::code::ir::{Op, Routine};
use crate::script::limits::MAX_CALL_DEPTH;
use crate::script::source::syntax;
use crate::script::values::{Type, Value};

/// No variable can have this name, so the receiver of a method is a parameter like the others.
pub const THIS: &str = "this";
/// The place of a function's result among its inferred types.
pub const RESULT: usize = 0;

/// Limits on the stack and the time that a walk may use. Code that exceeds them is interpreted.
const DEEPEST_NESTING: usize = 48;
const MOST_INSTANCES: usize = 1000;
/// The time and memory that compiling takes grow faster than the size of a routine.
const LARGEST_ROUTINE: usize = 30_000;

#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub file: usize,
    pub definition: &'a ScriptFuncDef,
}

/// How a function is entered.
#[derive(Clone, Copy, PartialEq)]
pub enum Entrance {
    Call,
    Hook,
}

/// Whether an argument is an operand of the call. The caller puts any other in its parameter's slot.
pub fn is_operand(index: usize, ty: Type) -> bool {
    ty.is_word() && index < MOST_OPERANDS
}

pub struct Parameter {
    pub slot: Slot,
    pub is_assigned: bool,
}

pub struct Instance {
    pub parameters: Vec<Parameter>,
    pub effects: Effects,
    pub routine: Rc<Routine>,
    pub returns: Type,
    pub operations: u64,
    pub call_depth: usize,
    pub exits: Vec<Exit>,
    pub findings: Vec<Finding>,
    pub obstacle: Option<NotLowered>,
}

impl<'a> Pass<'a> {
    pub fn functions(&self, file: usize) -> impl Iterator<Item = Function<'a>> + use<'a> {
        self.script.files[file].ast.iter_fn_def().map(move |definition| Function { file, definition })
    }

    pub fn defined(&self, file: usize, name: &'a str, arity: usize) -> impl Iterator<Item = Function<'a>> {
        self.definitions.get(&(file, name, arity)).into_iter().flatten().copied()
    }

    pub fn is_defined_anywhere(&self, name: &'a str, arity: usize) -> bool {
        (0..self.script.files.len()).any(|file| self.defined(file, name, arity).next().is_some())
    }

    /// The script function that a call may reach. An imported file also sees its callers' functions.
    pub fn function(&mut self, call: Call<'a>, arity: usize) -> Option<Function<'a>> {
        let own = self.frame.file;
        let files = own..if own == self.script.root() { own + 1 } else { self.script.files.len() };
        let mut found = files.flat_map(|file| self.defined(file, call.name, arity));
        let function = found.next()?;
        let is_typed =
            function.definition.this_type.is_some() || found.any(|it| it.definition.this_type.is_some());
        drop(found);
        if is_typed || function.file != own {
            self.unsupported(
                call.position,
                format!("which `{}` this calls is known only at run time", call.name),
            );
        }
        Some(function)
    }

    /// Walks the function until the types of its variables are stable. With one argument more than
    /// it has parameters, the first is `this`.
    pub fn instantiate(&mut self, function: Function<'a>, args: &[Type], entrance: Entrance) -> Instance {
        let Function { file, definition } = function;
        let (statements, position) = (syntax::body(definition), definition.body.start_position());
        let this = (args.len() > definition.params.len()).then_some(THIS);
        self.visited.insert(definition);
        self.callers.push(definition);
        let caller = std::mem::take(&mut self.frame);
        let (variables, body) = loop {
            let before = std::mem::take(&mut self.frame.inferred);
            self.frame = Frame { file, inferred: before.clone(), ..Frame::default() };
            self.infer();
            let names = this.into_iter().chain(definition.params.iter().map(|name| name.as_str()));
            let mut entry = Prelude::default();
            for (index, (name, &ty)) in names.zip(args).enumerate() {
                if (entrance, ty) == (Entrance::Hook, Type::Unknown) {
                    let payload = self.payload(position);
                    entry.store(self.declare(name, payload.ty, position).slot, payload);
                } else if is_operand(index, ty) {
                    entry.store(
                        self.declare(name, ty, position).slot,
                        Typed::new(ty, Op::Parameter(index).of([])),
                    );
                } else if let Slot::Word(_) = self.declare(name, ty, position).slot {
                    self.frame.scope[index].slot = Slot::holding(self.cx, Value::default());
                }
            }
            // The caller releases the parameters.
            self.frame.shared.clear();
            let body = self.block(statements, Use::Result);
            let mut body = self.contribute(RESULT, body);
            if let Some(label) = self.frame.body {
                body.code = label.around(body.code);
            }
            let body = entry.then(body);
            self.require_known(self.frame.inferred[RESULT].ty, position);
            self.frame.reconsider(&before);
            if !self.frame.is_stale {
                break (
                    std::mem::take(&mut self.frame.scope),
                    releasing(std::mem::take(&mut self.frame.shared), body).code,
                );
            }
        };
        // Once a closure has captured a variable, Rhai passes a copy of it to a function that would change
        // its first argument.
        if let Some(&(_, position)) =
            self.frame.lent.iter().find(|lent| self.frame.captured.contains(&lent.0))
        {
            self.unsupported(
                position,
                "changing a variable that a closure captures is lowered only for a method call",
            );
        }
        let parameters = args.iter().take(MOST_OPERANDS).map(|&ty| ty == Type::Float).collect();
        let is_closure = !rhai::is_valid_function_name(&definition.name);
        let routine =
            Routine::new(if is_closure { "closure" } else { &definition.name }, parameters, body, is_closure);
        if routine.size > LARGEST_ROUTINE {
            self.unsupported(position, "this function is too long to be lowered");
        }
        self.callers.pop();
        let frame = std::mem::replace(&mut self.frame, caller);

        let parameter = |variable: &Variable| Parameter {
            slot: variable.slot,
            is_assigned: frame.writes.contains(&variable.id),
        };
        Instance {
            parameters: variables.iter().map(parameter).collect(),
            routine: Rc::new(routine),
            returns: frame.inferred[RESULT].ty,
            effects: frame.effects,
            operations: frame.operations,
            call_depth: frame.call_depth + 1,
            exits: frame.exits,
            findings: frame.findings,
            obstacle: frame.obstacle.or(frame.vague_obstacle),
        }
    }

    /// The instance of a function for these argument types. Its findings are added to the caller's. If it is
    /// `None`, an obstacle has been recorded.
    pub fn instance(
        &mut self,
        function: Function<'a>,
        args: Vec<Type>,
        position: Position,
    ) -> Option<Rc<Instance>> {
        let key = (std::ptr::from_ref(function.definition), args);
        let instance = match self.instances.get(&key) {
            Some(instance) => instance.clone(),
            None if self.callers.contains(&key.0) => {
                self.unsupported(position, "recursion is not lowered");
                return None;
            }
            None if self.nesting > DEEPEST_NESTING || self.instances.len() > MOST_INSTANCES => {
                self.unsupported(position, "calls are too many or too deeply nested to be lowered");
                return None;
            }
            None => {
                let instance = Rc::new(self.instantiate(function, &key.1, Entrance::Call));
                self.instances.insert(key, instance.clone());
                instance
            }
        };
        instance.findings.iter().for_each(|finding| self.adopt(finding));
        self.frame.effects.add(&instance.effects);
        Some(instance)
    }

    /// Passes an instance's obstacle, if it has one, on to the caller, and returns what a call of it costs.
    pub fn enter(&mut self, instance: &Instance, position: Position) -> Toll {
        self.block_on(instance.obstacle.clone());
        self.frame.call_depth = self.frame.call_depth.max(instance.call_depth);
        // The limit is far below the interpreter's, so lowered code never runs a call that the interpreter
        // would refuse.
        if instance.call_depth > MAX_CALL_DEPTH / 4 {
            self.unsupported(position, "calls are too deeply nested to be lowered");
        }
        Toll { operations: instance.operations + 1, location: self.location(position) }
    }
}
