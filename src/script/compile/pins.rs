//! Pins: a tight loop keeps the start and the length of the arrays and maps that it reads, so that each access need not
//! walk to them again. A pin is taken afresh after anything that could change it, and is empty if the walk fails.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_frontend::Variable;

use super::emit::Emitter;
use super::memory::Elements;
use crate::script::code::ir::{Code, Local, Op};
use crate::script::code::shortcut::{Path, Shortcut, Start, Step};

/// Each takes two registers, and adds to the code after every call.
const MOST_PINS: usize = 6;

/// An array or a map that is reached from a slot by indexes that are plain variables.
#[derive(Clone, PartialEq)]
struct Container {
    slot: usize,
    /// The steps to it, each with its variable unless it is a field.
    way: Vec<(Step, Option<Local>)>,
    is_map: bool,
    is_changed: bool,
}

#[derive(Clone)]
pub struct Pin {
    container: Container,
    first: Variable,
    length: Variable,
}

impl Container {
    fn depends_on(&self, local: Local) -> bool {
        self.way.iter().any(|&(_, index)| index == Some(local))
    }

    fn moves_in(&self, code: &Code) -> bool {
        any(code, &mut |code| matches!(code.op, Op::Set(local) if self.depends_on(local)))
    }

    fn parent(&self) -> Option<Container> {
        let ((step, _), way) = self.way.split_last()?;
        Some(Container { way: way.to_vec(), is_map: step.is_field(), ..*self })
    }
}

/// Whether any operation passes the test, in the code or in a routine that is compiled into it.
fn any(code: &Code, test: &mut impl FnMut(&Code) -> bool) -> bool {
    test(code)
        || code.operands.iter().any(|operand| any(operand, test))
        || matches!(&code.op, Op::Call(routine) if routine.is_inlined && any(&routine.body, test))
}

/// The containers that an access passes through and that could be pinned, outermost first.
fn containers(code: &Code) -> Vec<Container> {
    let Op::Helper(_, Some(Shortcut::Access(action, Path { root: Start::Slot(slot), steps }))) = &code.op
    else {
        return Vec::new();
    };
    let (mut found, mut way) = (Vec::new(), Vec::new());
    for (&step, index) in steps.iter().zip(&code.operands) {
        found.push(Container {
            slot: slot.0,
            way: way.clone(),
            is_map: step.is_field(),
            is_changed: action.is_change(),
        });
        match index.op {
            _ if step.is_field() => way.push((step, None)),
            Op::Get(local) => way.push((step, Some(local))),
            _ => break,
        }
    }
    // In `a[i][{ i += 1; 0 }]`, the access uses the earlier `i`.
    found.retain(|container| !container.moves_in(code));
    found
}

/// What an innermost loop gains by pinning: a container that stays put, or that one round reaches several times.
fn worth_pinning(body: &Code) -> Vec<Container> {
    let mut reached = Vec::new();
    let is_unsuitable = any(body, &mut |code| {
        reached.extend(containers(code));
        match &code.op {
            Op::Helper(_, Some(Shortcut::Access(action, _))) => action.moves_values(),
            op => matches!(op, Op::Loop | Op::Finally),
        }
    });
    let mut chosen = Vec::new();
    for container in reached.iter().filter(|_| !is_unsuitable) {
        let is_repeated = reached.iter().filter(|&other| other == container).count() > 1;
        if !chosen.contains(container) && (is_repeated || !container.moves_in(body)) {
            chosen.push(container.clone());
        }
    }
    chosen.truncate(MOST_PINS);
    chosen
}

impl Emitter<'_> {
    /// Takes the pins of a tight loop, before its first round.
    pub fn pin_for(&mut self, body: &Code) {
        for container in worth_pinning(body) {
            let [first, length] = [(); 2].map(|()| self.builder.declare_var(I64));
            self.pins.push(Pin { container, first, length });
        }
        self.renew_pins(None);
    }

    /// Renews the pins that depend on a variable that has been set, or else all of them. A parent comes before its
    /// children, so each can start from its parent's.
    pub fn renew_pins(&mut self, set: Option<Local>) {
        for Pin { container, first, length } in self.pins.clone() {
            if set.is_some_and(|local| !container.depends_on(local)) {
                continue;
            }
            let (elements, after) = (self.walk_to(&container), self.builder.create_block());
            self.builder.def_var(first, elements.first);
            self.builder.def_var(length, elements.length);
            self.builder.ins().jump(after, &[]);
            if self.enter_missed() {
                let nothing = self.constant(0);
                self.builder.def_var(first, nothing);
                self.builder.def_var(length, nothing);
                self.builder.ins().jump(after, &[]);
            }
            self.enter(after);
        }
    }

    /// The innermost pinned container that an access passes through, with the number of steps that lead to it.
    pub fn pinned_on_way(&mut self, access: &Code) -> Option<(usize, Elements)> {
        containers(access).iter().rev().find_map(|it| Some((it.way.len(), self.pinned(it)?)))
    }

    fn pinned(&mut self, container: &Container) -> Option<Elements> {
        let &Pin { first, length, .. } = self.pins.iter().find(|pin| pin.container == *container)?;
        Some(Elements { first: self.builder.use_var(first), length: self.builder.use_var(length) })
    }

    fn walk_to(&mut self, container: &Container) -> Elements {
        let place = match container.parent().zip(container.way.last()) {
            None => self.slot(container.slot),
            Some((parent, &(step, index))) => {
                let elements = self.pinned(&parent).unwrap_or_else(|| self.walk_to(&parent));
                let index: Value = match index {
                    Some(local) => self.local(local),
                    None => self.constant(0),
                };
                self.step(elements, step, index)
            }
        };
        self.elements_of(place, container.is_map, container.is_changed)
    }
}
