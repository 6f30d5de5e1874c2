//! Shortcuts: the usual case of a helper, which machine code handles without the call. Whenever one does not apply,
//! as for an overflow, a negative index or a shared array, the helper is called with the same operands. The helper
//! thus defines the meaning, and raises every error.

use super::ir::Relation;
use crate::model::ListLayout;
use crate::script::values::{Symbol, Type};

#[derive(Clone, Debug, Hash)]
pub enum Shortcut {
    /// It fails to apply only where the helper raises an error.
    Checked(Checked),
    /// By a count from 0 to 63.
    ShiftLeft,
    ShiftRight,
    /// Of floats that are equal, or too far apart for Rhai's tolerance to matter.
    Compare(Relation),
    /// Takes operations from the fuel, if it covers them.
    Pay(u64),
    /// Reads the model. The operand is the first hop's handle, and what each hop reads is that of the next.
    Load(Vec<Hop>),
    /// Reads a tracked word that has been written. The operands are the owner's handle and the number of its table.
    Tracked(TrackedWord),
    /// Writes one, which is the third operand.
    SetTracked(TrackedWord),
    /// The operands are those of the root, one for each step, and then the action's.
    Access(Action, Path),
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum Checked {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Negate,
    Abs,
    /// From a float to an integer.
    Truncate,
}

/// From a handle to a field of what it stands for.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Hop {
    /// Within the host.
    pub list: ListLayout,
    pub offset: usize,
    pub bytes: usize,
    /// Whether the field is a `Time`, which scripts see as seconds.
    pub is_time: bool,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct TrackedWord {
    /// The list in which the owner must still be, if it is of a kind that is forgotten.
    pub owners: Option<ListLayout>,
    /// The words in a row of the table, and this one's place among them.
    pub width: usize,
    pub place: usize,
}

#[derive(Clone, Debug, Hash)]
pub struct Path {
    pub root: Start,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum Start {
    Accumulator,
    Slot(SlotNumber),
    /// A tracked value that has been written. Its operands are the owner's handle and the number of its column.
    Tracked {
        owners: Option<ListLayout>,
    },
}

/// Its hash leaves the number out, since machine code finds its slots relative to the first that it uses.
#[derive(Clone, Copy, Debug)]
pub struct SlotNumber(pub usize);

impl std::hash::Hash for SlotNumber {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Step {
    Index,
    /// The entry of a map with this key, if it is at the place where a literal with all the keys would have put it.
    Field(Symbol, usize),
}

impl Step {
    pub fn is_field(self) -> bool {
        matches!(self, Step::Field(..))
    }
}

/// What is done with the value that a [`Path`] reaches.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Action {
    /// Gives `true`, since it was reached.
    Exists,
    /// Gives it as a word.
    Word,
    /// Tells whether it is a word of this type.
    Is(&'static Type),
    Length,
    /// Copies it to the accumulator.
    Copy,
    /// Replaces one word by another. The type is given unless it is the same.
    SetWord(Option<&'static Type>),
    /// Moves the accumulator's value there.
    Store,
    /// Replaces it by `()`.
    Release,
    /// Adds a word to a list that has room.
    Push(&'static Type),
    /// Moves the last element of a list to the accumulator.
    Pop,
}

impl Action {
    pub fn is_change(self) -> bool {
        !matches!(self, Action::Exists | Action::Word | Action::Is(_) | Action::Length | Action::Copy)
    }

    /// Whether it can change the length of an array, or who shares one.
    pub fn moves_values(self) -> bool {
        !matches!(self, Action::Exists | Action::Word | Action::Is(_) | Action::Length | Action::SetWord(_))
    }
}

impl Shortcut {
    pub fn slot(&self) -> Option<usize> {
        match self {
            Shortcut::Access(_, Path { root: Start::Slot(slot), .. }) => Some(slot.0),
            _ => None,
        }
    }
}
