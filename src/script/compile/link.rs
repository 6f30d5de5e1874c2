//! Splits a routine into what decides its machine code and what belongs to one run.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::script::code::ir::{Code, Op, Routine};
use crate::script::values::Value;

/// The first two bindings of a routine: the address of its machine code, and the offset of its first slot in bytes.
pub const ENTRY: usize = 0;
pub const FIRST_SLOT: usize = 1;

/// Routines with the same key can run the same machine code.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Key(Vec<u8>);

/// It keeps all that it is given, so unlike a hash it cannot collide.
impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("a key is compared whole")
    }
}

pub struct Links<'a> {
    pub key: Key,
    pub bindings: Vec<u64>,
    /// The routines that it calls without inlining them, each with the binding that is to point to theirs.
    pub callees: Vec<(usize, &'a Rc<Routine>)>,
    /// One more than the highest slot that it uses.
    pub slots: usize,
    first_slot: Option<usize>,
    places: HashMap<*const Code, usize, ahash::RandomState>,
}

impl<'a> Links<'a> {
    pub fn of(routine: &'a Routine) -> Links<'a> {
        let mut links = Links {
            key: Key::default(),
            bindings: vec![0; FIRST_SLOT + 1],
            callees: Vec::new(),
            slots: 0,
            first_slot: None,
            places: HashMap::with_hasher(ahash::RandomState::with_seeds(0, 0, 0, 0)),
        };
        links.add_routine(routine);
        links.bindings[FIRST_SLOT] = (links.first_slot.unwrap_or(0) * size_of::<Value>()) as u64;
        links
    }

    /// The index of the binding of a setting, a helper or a call.
    pub fn place(&self, code: &Code) -> usize {
        self.places[&std::ptr::from_ref(code)]
    }

    /// The bytes from the first slot to this one.
    pub fn slot_offset(&self, slot: usize) -> isize {
        slot.wrapping_sub(self.first_slot.unwrap_or(slot)).cast_signed() * size_of::<Value>().cast_signed()
    }

    fn add_routine(&mut self, routine: &'a Routine) {
        routine.parameters.hash(&mut self.key);
        self.add(&routine.body);
    }

    fn add(&mut self, code: &'a Code) {
        (std::mem::discriminant(&code.op), code.operands.len()).hash(&mut self.key);
        match &code.op {
            Op::Sequence | Op::If | Op::Loop | Op::Finally => {}
            Op::Const(number) | Op::Spend(number) => number.hash(&mut self.key),
            Op::Parameter(index) => index.hash(&mut self.key),
            Op::Get(local) | Op::Set(local) => local.hash(&mut self.key),
            Op::Block(label) | Op::Leave(label) => label.hash(&mut self.key),
            Op::Pure(op) => op.hash(&mut self.key),
            Op::Setting(word) => drop(self.bind(code, *word)),
            Op::Helper(helper, shortcut) => {
                (helper.entry_address(), helper.is_metered, helper.always_fails, shortcut)
                    .hash(&mut self.key);
                self.bind(code, helper.closure_address());
                if let Some(slot) = shortcut.as_ref().and_then(|shortcut| shortcut.slot()) {
                    self.first_slot.get_or_insert(slot);
                    self.slots = self.slots.max(slot + 1);
                    self.slot_offset(slot).hash(&mut self.key);
                }
            }
            Op::Call(routine) => {
                routine.is_inlined.hash(&mut self.key);
                if routine.is_inlined {
                    self.add_routine(routine);
                } else {
                    let place = self.bind(code, 0);
                    self.callees.push((place, routine));
                }
            }
        }
        code.operands.iter().for_each(|operand| self.add(operand));
    }

    /// A routine that is inlined twice has one binding for both copies.
    fn bind(&mut self, code: &Code, word: u64) -> usize {
        let place = *self.places.entry(code).or_insert_with(|| {
            self.bindings.push(word);
            self.bindings.len() - 1
        });
        place.hash(&mut self.key);
        place
    }
}
