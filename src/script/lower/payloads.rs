//! A timer's payload, whose type is inferred from every `set_timer` of the script, as that of tracked state is
//! from every assignment.

use rhai::Position;

use super::pass::{Pass, Tracked};
use super::typed::Typed;
use crate::script::code::Code;
use crate::script::values::Type;

impl Pass<'_> {
    fn payload_index(&self) -> Option<usize> {
        self.tracked.iter().position(|it| Some(it.column) == self.script.payload_column)
    }

    /// The payload of the timer that has gone off.
    pub fn payload(&mut self, position: Position) -> Typed {
        let index = self.payload_index().expect("the script has a hook that takes a payload");
        self.tracked_lvalue(index, Code::constant(0), position).read()
    }

    /// Widens the type of the payload for a call of `set_timer` with these arguments.
    pub fn note_timer(&mut self, args: &[Type], position: Position) {
        let Some(index) = self.payload_index().filter(|_| !self.frame.is_unreachable) else { return };
        let takes_name_alone = self.script.files[self.script.root()].function("on_timer", 1).is_some();
        let Some(ty) = args.get(2).copied().or((!takes_name_alone).then_some(Type::Unit)) else { return };
        let cause = self.obstacle(position, "the type of this timer's payload is unknown");
        let Tracked { inferred, name, .. } = &mut self.tracked[index];
        self.is_stale |= match ty {
            Type::Unknown => inferred.give_up(Some(cause)),
            _ => inferred.hold(name, ty, cause.location),
        };
    }
}
