//! Where lowered code keeps its variables.

use std::mem::offset_of;
use std::ops::{Index, IndexMut};

use super::ir::{Label, Local};
use crate::script::values::{Type, Value};

/// No lowered function is recursive, so every variable that is more than a word has one fixed slot for the whole run.
/// Slots are added only while a script is lowered, and are never removed.
#[derive(Default)]
pub struct Slots {
    values: Vec<Value>,
    /// How many locals and labels the script that is being lowered has.
    numbered: u32,
}

impl Slots {
    /// Where the `Vec` is.
    pub const VALUES: usize = offset_of!(Slots, values);

    pub fn add(&mut self, value: Value) -> usize {
        self.values.push(value);
        self.values.len() - 1
    }

    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// Numbers locals and labels afresh, so that a script has the same IR wherever it is attached.
    pub fn begin_script(&mut self) {
        self.numbered = 0;
    }

    pub fn label(&mut self) -> Label {
        self.numbered += 1;
        Label(self.numbered)
    }

    pub fn local(&mut self, ty: Type) -> Local {
        Local { number: self.label().0, is_float: ty == Type::Float }
    }
}

impl Index<usize> for Slots {
    type Output = Value;

    fn index(&self, slot: usize) -> &Value {
        &self.values[slot]
    }
}

impl IndexMut<usize> for Slots {
    fn index_mut(&mut self, slot: usize) -> &mut Value {
        &mut self.values[slot]
    }
}
