//! The instructions that reach into values, tracked state and the model. `machine.rs` gives the rules that make them
//! safe. Each shortcut passes all its guards before it changes anything, so that its helper can start afresh.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};

use super::emit::{Address, Emitter, Target};
use crate::kernel::Time;
use crate::model::ListLayout;
use crate::script::code::Cx;
use crate::script::code::ir::Code;
use crate::script::code::shortcut::{Action, Hop, Path, Start, Step, TrackedWord};
use crate::script::host::tracked::State;
use crate::script::limits::GROWTH_BETWEEN_MEASURES;
use crate::script::values::{self, Entries};

const VALUE: usize = size_of::<values::Value>();
const WORD: usize = size_of::<u64>();

/// Within a value, which starts with its tag: the type of a word or the `Rc` of a list or map, and then the word.
const POINTER: usize = WORD;
const PAYLOAD: usize = 2 * WORD;
const _: () = assert!(VALUE == 3 * WORD || size_of::<usize>() < WORD);

/// The start and the length of a `Vec`.
#[derive(Clone, Copy)]
pub struct Elements {
    pub first: Value,
    pub length: Value,
}

impl Emitter<'_> {
    fn host(&self) -> Address {
        self.cx.plus(offset_of!(Cx, host))
    }

    fn state(&self) -> Address {
        self.cx.plus(offset_of!(Cx, host.state))
    }

    fn accumulator(&self) -> Address {
        self.cx.plus(offset_of!(Cx, acc))
    }

    pub fn slot(&self, number: usize) -> Address {
        Address(self.first_slot, self.links.slot_offset(number))
    }

    fn elements(&mut self, list: Address) -> Elements {
        let [first, length] =
            [self.layout.pointer, self.layout.length].map(|at| self.load(I64, list.plus(at)));
        Elements { first, length }
    }

    /// The address of an element of the `Vec` at `list`, if it has that index.
    fn element(&mut self, list: Address, index: Value, stride: usize) -> Address {
        let elements = self.elements(list);
        self.element_of(elements, index, stride)
    }

    fn element_of(&mut self, elements: Elements, index: Value, stride: usize) -> Address {
        let is_within = self.builder.ins().icmp(IntCC::UnsignedLessThan, index, elements.length);
        self.guard(is_within, true);
        self.unchecked_element(elements.first, index, stride)
    }

    fn unchecked_element(&mut self, first: Value, index: Value, stride: usize) -> Address {
        if let Some(index) = self.as_constant(index).and_then(|index| u16::try_from(index).ok()) {
            return Address(first, 0).plus(usize::from(index) * stride);
        }
        // A shift of up to 3 is part of an address, and a multiplication by 3 is one cheap instruction.
        let bytes = match stride {
            WORD => self.builder.ins().ishl_imm_u(index, 3),
            VALUE => {
                let twice = self.builder.ins().ishl_imm_u(index, 1);
                let thrice = self.builder.ins().iadd(index, twice);
                self.builder.ins().ishl_imm_u(thrice, 3)
            }
            _ => self.builder.ins().imul_imm_u(index, stride as i64),
        };
        Address(self.builder.ins().iadd(first, bytes), 0)
    }

    /// The item for a handle, whose low half is its index, and whose high half is its number if the list has numbers.
    fn item(&mut self, owner: Address, layout: ListLayout, handle: Value) -> Address {
        let index = self.low_half(handle);
        let element = self.element(owner.plus(layout.list), index, layout.stride);
        if let Some(offset) = layout.number {
            let number = self.load(I32, element.plus(offset));
            let (number, wanted) = (self.cast(number, I64), self.builder.ins().ushr_imm_u(handle, 32));
            self.guard_equal(number, wanted);
        }
        element.plus(layout.item)
    }

    fn low_half(&mut self, handle: Value) -> Value {
        let half = self.builder.ins().ireduce(I32, handle);
        self.cast(half, I64)
    }

    fn guard_equal(&mut self, x: Value, y: Value) {
        let are_equal = self.builder.ins().icmp(IntCC::Equal, x, y);
        self.guard(are_equal, true);
    }

    /// Requires the word at an address to be this one.
    fn guard_holds(&mut self, at: Address, word: u64) {
        let found = self.load(I64, at);
        self.guard_that(IntCC::Equal, found, word.cast_signed());
    }

    pub fn hop(&mut self, hop: &Hop, handle: Value) -> Value {
        let field = self.item(self.host(), hop.list, handle).plus(hop.offset);
        let ty =
            u16::try_from(hop.bytes).ok().and_then(Type::int_with_byte_size).expect("a field is a number");
        let word = self.load(ty, field);
        if !hop.is_time {
            return self.cast(word, I64);
        }
        self.guard_that(IntCC::NotEqual, word, Time::NEVER.micros().cast_signed());
        let (micros, million) =
            (self.builder.ins().fcvt_from_sint(F64, word), self.builder.ins().f64const(1e6));
        self.builder.ins().fdiv(micros, million)
    }

    /// Requires that the owner still exists, and that nobody wants to hear of a change.
    fn guard_tracked(&mut self, owners: Option<ListLayout>, handle: Value, is_change: bool) {
        if let Some(owners) = owners {
            self.item(self.host(), owners, handle);
        }
        if is_change {
            let is_watched = self.load(I8, self.state().plus(State::IS_WATCHED));
            self.guard(is_watched, false);
        }
    }

    pub fn tracked_word(&mut self, word: &TrackedWord, operands: &[Value], is_change: bool) -> Address {
        let (handle, table) = (operands[0], operands[1]);
        self.guard_tracked(word.owners, handle, is_change);
        let (words, index) = (self.item(self.state(), State::WORDS, table), self.low_half(handle));
        let row = self.builder.ins().imul_imm_u(index, word.width as i64);
        let place = self.builder.ins().iadd_imm_u(row, word.place as i64);
        let place = self.element(words, place, WORD);
        let owner = self.load(I64, Address(place.0, -(word.place * WORD).cast_signed()));
        self.guard_equal(owner, handle);
        place
    }

    /// The contents of the list or map at `place`, which must not be shared if they are to change.
    fn contents(&mut self, place: Address, tag: u64, is_change: bool) -> Address {
        self.guard_holds(place, tag);
        let shared = Address(self.load(I64, place.plus(POINTER)), 0);
        if is_change {
            self.guard_holds(shared.plus(self.layout.references), 1);
        }
        shared.plus(self.layout.contents)
    }

    pub fn elements_of(&mut self, place: Address, is_map: bool, is_change: bool) -> Elements {
        let (tag, list) =
            if is_map { (values::Value::MAP, Entries::LAYOUT.list) } else { (values::Value::LIST, 0) };
        let contents = self.contents(place, tag, is_change);
        self.elements(contents.plus(list))
    }

    /// A field has no use for `index`.
    pub fn step(&mut self, elements: Elements, step: Step, index: Value) -> Address {
        let Step::Field(key, index) = step else { return self.element_of(elements, index, VALUE) };
        let index = self.constant(index as u64);
        let entry = self.element_of(elements, index, Entries::LAYOUT.stride);
        self.guard_holds(entry.plus(Entries::LABEL), key.0);
        entry.plus(Entries::LAYOUT.item)
    }

    fn follow(&mut self, code: &Code, path: &Path, operands: &[Value], is_change: bool) -> Address {
        let mut steps = &path.steps[..];
        let (root, indexes) = match path.root {
            Start::Accumulator => (self.accumulator(), operands),
            Start::Slot(_) if let Some((depth, elements)) = self.pinned_on_way(code) => {
                steps = &steps[depth + 1..];
                (self.step(elements, path.steps[depth], operands[depth]), &operands[depth + 1..])
            }
            Start::Slot(slot) => (self.slot(slot.0), operands),
            Start::Tracked { owners } => {
                let (handle, column) = (operands[0], operands[1]);
                self.guard_tracked(owners, handle, is_change);
                let cells = self.item(self.state(), State::CELLS, column);
                let index = self.low_half(handle);
                let cell = self.element(cells, index, size_of::<(u64, values::Value)>());
                let owner = self.load(I64, cell.plus(offset_of!((u64, values::Value), 0)));
                self.guard_equal(owner, handle);
                (cell.plus(offset_of!((u64, values::Value), 1)), &operands[2..])
            }
        };
        steps.iter().zip(indexes).fold(root, |place, (&step, &index)| {
            let elements = self.elements_of(place, step.is_field(), is_change);
            self.step(elements, step, index)
        })
    }

    /// `ty` is the type wanted of a word that is read.
    pub fn access(
        &mut self,
        code: &Code,
        action: Action,
        path: &Path,
        operands: &[Value],
        ty: Type,
    ) -> Value {
        let (place, accumulator) =
            (self.follow(code, path, operands, action.is_change()), self.accumulator());
        let given = || operands[operands.len() - 1];
        match action {
            Action::Exists => return self.constant(1),
            Action::Word => return self.load(ty, place.plus(PAYLOAD)),
            Action::Is(wanted) => {
                let (tag, pointer) = (self.load(I64, place), self.load(I64, place.plus(POINTER)));
                // A value that is no word has no type to point to, so one that matches nothing stands in.
                let never =
                    self.constant(std::ptr::from_ref(&values::Type::Never).expose_provenance() as u64);
                let found = Address(self.builder.ins().select(tag, never, pointer), 0);
                let found = self.load(I8, found);
                return self.builder.ins().icmp_imm_u(IntCC::Equal, found, i64::from(wanted.tag()));
            }
            Action::Length => {
                let items = self.contents(place, values::Value::LIST, false);
                return self.load(I64, items.plus(self.layout.length));
            }
            Action::Copy => {
                self.guard_holds(accumulator, values::Value::WORD);
                self.count_reference(place, 1);
                self.copy(place, accumulator);
            }
            Action::SetWord(ty) => {
                self.guard_holds(place, values::Value::WORD);
                ty.into_iter().for_each(|ty| self.set_type(place, ty));
                self.store(place.plus(PAYLOAD), given());
            }
            Action::Store => {
                self.count_reference(place, -1);
                self.copy(accumulator, place);
                self.put_unit(accumulator);
            }
            Action::Release => {
                self.count_reference(place, -1);
                self.put_unit(place);
            }
            Action::Push(ty) => self.push(place, ty, given()),
            Action::Pop => {
                let items = self.contents(place, values::Value::LIST, true);
                let length = self.load(I64, items.plus(self.layout.length));
                let shorter = self.builder.ins().iadd_imm_s(length, -1);
                let last = self.element(items, shorter, VALUE);
                self.guard_holds(accumulator, values::Value::WORD);
                self.copy(last, accumulator);
                self.store(items.plus(self.layout.length), shorter);
            }
        }
        self.constant(0)
    }

    fn push(&mut self, place: Address, ty: &'static values::Type, word: Value) {
        let (items, growth) =
            (self.contents(place, values::Value::LIST, true), self.cx.plus(offset_of!(Cx, growth)));
        let [length, capacity] =
            [self.layout.length, self.layout.capacity].map(|at| self.load(I64, items.plus(at)));
        let has_room = self.builder.ins().icmp(IntCC::UnsignedLessThan, length, capacity);
        self.guard(has_room, true);
        let grown = self.load(I64, growth);
        self.guard_that(IntCC::UnsignedLessThan, grown, GROWTH_BETWEEN_MEASURES as i64);
        let first = self.load(I64, items.plus(self.layout.pointer));
        let end = self.unchecked_element(first, length, VALUE);
        self.put_word(end, ty, word);
        for (at, count) in [(items.plus(self.layout.length), length), (growth, grown)] {
            let more = self.builder.ins().iadd_imm_s(count, 1);
            self.store(at, more);
        }
    }

    /// Adds `change` to the references of a list or map, unless that would free it. A word has none to count, and any
    /// other value is left to the helper. No guard may follow.
    fn count_reference(&mut self, place: Address, change: i64) {
        let (counted, after) = (self.builder.create_block(), self.builder.create_block());
        let tag = self.load(I64, place);
        const { assert!(values::Value::WORD == 0 && values::Value::LIST == 1 && values::Value::MAP == 2) };
        self.deliver(tag, Target::Test(counted, after));
        self.enter(counted);
        self.guard_that(IntCC::UnsignedLessThanOrEqual, tag, values::Value::MAP.cast_signed());
        let references = Address(self.load(I64, place.plus(POINTER)), 0).plus(self.layout.references);
        let count = self.load(I64, references);
        let count = self.builder.ins().iadd_imm_s(count, change);
        self.guard(count, true);
        self.store(references, count);
        self.builder.ins().jump(after, &[]);
        self.enter(after);
    }

    fn copy(&mut self, from: Address, to: Address) {
        for offset in [0, POINTER, PAYLOAD] {
            let word = self.load(I64, from.plus(offset));
            self.store(to.plus(offset), word);
        }
    }

    fn put_unit(&mut self, place: Address) {
        let zero = self.constant(0);
        self.put_word(place, &values::Type::Unit, zero);
    }

    /// What was there must have been moved away, or need no destructor.
    fn put_word(&mut self, place: Address, ty: &'static values::Type, word: Value) {
        let tag = self.constant(values::Value::WORD);
        self.store(place, tag);
        self.set_type(place, ty);
        self.store(place.plus(PAYLOAD), word);
    }

    fn set_type(&mut self, place: Address, ty: &'static values::Type) {
        let ty = self.constant(std::ptr::from_ref(ty).expose_provenance() as u64);
        self.store(place.plus(POINTER), ty);
    }
}
