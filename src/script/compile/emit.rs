//! Turns a routine into Cranelift's instructions: its variables, its flow of control and its calls.

use std::collections::HashMap;
use std::mem::offset_of;

use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, Function, InstBuilder, InstructionData, MemFlagsData, Opcode, SigRef, Signature, Type,
    Value,
};
use cranelift_codegen::isa::{CallConv, TargetFrontendConfig};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};

use super::link::{ENTRY, FIRST_SLOT, Links};
use super::machine::{Layout, Machine};
use super::pins::Pin;
use crate::script::code::helper::Helper;
use crate::script::code::ir::{Code, Label, Local, Op, Pure, Routine};
use crate::script::code::shortcut::Shortcut;
use crate::script::code::slots::Slots;
use crate::script::code::{Cx, MOST_OPERANDS};

/// For what never changes during a call, so that its load may be moved out of a loop, or dropped if unused.
const UNCHANGING: MemFlagsData = MemFlagsData::trusted().with_readonly().with_can_move();

/// Where control goes once some code has been evaluated.
#[derive(Clone, Copy)]
pub enum Target {
    Discard(Block),
    /// The result is the block's parameter.
    Word(Block, Type),
    /// The first if the result is not zero, and otherwise the second.
    Test(Block, Block),
}

impl Target {
    pub fn ty(self) -> Type {
        if let Target::Word(_, ty) = self { ty } else { I64 }
    }
}

/// A pointer and a fixed number of bytes from it.
#[derive(Clone, Copy)]
pub struct Address(pub Value, pub isize);

impl Address {
    pub fn plus(self, bytes: usize) -> Address {
        Address(self.0, self.1 + bytes.cast_signed())
    }

    fn offset(self) -> i32 {
        self.1.try_into().expect("nothing is gigabytes from its base")
    }
}

pub struct Emitter<'a> {
    pub builder: FunctionBuilder<'a>,
    pub links: &'a Links<'a>,
    pub layout: Layout,
    pub cx: Address,
    pub first_slot: Value,
    pub fuel: Variable,
    /// Those of the innermost loop.
    pub pins: Vec<Pin>,
    /// Where the shortcut that is being emitted goes if it does not apply.
    missed: Option<Block>,
    failed: Block,
    bindings: Address,
    /// Routines and helpers all take the context and one more pointer, and give a word.
    signature: SigRef,
    /// The signature and the address of the [`detour`].
    detour: (SigRef, u64),
    /// Whether the innermost loop calls nothing unless a shortcut misses.
    is_in_tight_loop: bool,
    /// Whether the blocks being emitted follow a miss, and so belong out of the way.
    is_rare: bool,
    locals: HashMap<Local, Variable>,
    parameters: Vec<Value>,
    /// The enclosing blocks, each with the number of cleanups outside it.
    labels: Vec<(Label, Target, usize)>,
    cleanups: Vec<&'a Code>,
}

fn signature(config: TargetFrontendConfig) -> Signature {
    Signature {
        params: vec![AbiParam::new(I64); 2],
        returns: vec![AbiParam::new(I64)],
        call_conv: config.default_call_conv,
    }
}

fn detour_signature() -> Signature {
    Signature { params: vec![AbiParam::new(I64); 3], returns: Vec::new(), call_conv: CallConv::PreserveAll }
}

/// A function that saves every register, calls the helper that is its third argument, and leaves the result as the first
/// operand. A tight loop's rare calls go through it, so that they do not force its variables out of registers.
pub fn detour(config: TargetFrontendConfig) -> Function {
    let (mut function, mut context) = (
        Function::with_name_signature(Default::default(), detour_signature()),
        FunctionBuilderContext::new(),
    );
    let mut builder = FunctionBuilder::new(&mut function, &mut context);
    let (block, helper) = (builder.create_block(), builder.import_signature(signature(config)));
    builder.append_block_params_for_function_params(block);
    builder.switch_to_block(block);
    builder.seal_block(block);
    let [cx, closure, entry] = [0, 1, 2].map(|index| builder.block_params(block)[index]);
    let call = builder.ins().call_indirect(helper, entry, &[cx, closure]);
    let result = builder.inst_results(call)[0];
    builder.ins().store(
        MemFlagsData::trusted(),
        result,
        cx,
        Address(cx, 0).plus(offset_of!(Cx, operands)).offset(),
    );
    builder.ins().return_(&[]);
    builder.finalize(config);
    function
}

pub fn routine(routine: &Routine, links: &Links, machine: &Machine) -> Function {
    let config = machine.isa.frontend_config();
    let mut function = Function::with_name_signature(Default::default(), signature(config));
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut function, &mut context);
    let (start, failed) = (builder.create_block(), builder.create_block());
    builder.append_block_params_for_function_params(start);
    builder.switch_to_block(start);
    builder.seal_block(start);
    let [cx, bindings] = [0, 1].map(|index| Address(builder.block_params(start)[index], 0));
    let mut emitter = Emitter {
        links,
        layout: machine.layout,
        cx,
        first_slot: cx.0,
        fuel: builder.declare_var(I64),
        pins: Vec::new(),
        missed: None,
        failed,
        bindings,
        signature: builder.import_signature(signature(config)),
        detour: (builder.import_signature(detour_signature()), machine.detour_address()),
        is_in_tight_loop: false,
        is_rare: false,
        locals: HashMap::new(),
        parameters: Vec::new(),
        labels: Vec::new(),
        cleanups: Vec::new(),
        builder,
    };
    emitter.whole(routine);
    emitter.builder.finalize(config);
    function
}

fn word_type(is_float: bool) -> Type {
    if is_float { F64 } else { I64 }
}

/// Whether code may end in more than one place, and so is emitted by [`Emitter::flow`].
fn branches(code: &Code) -> bool {
    match &code.op {
        Op::If | Op::Block(_) | Op::Leave(_) | Op::Loop => true,
        Op::Helper(_, shortcut) => !matches!(shortcut, None | Some(Shortcut::Checked(_))),
        Op::Call(routine) => routine.is_inlined,
        _ => false,
    }
}

/// Whether code has a call that no shortcut saves. One that can only fail does not count.
fn calls(code: &Code) -> bool {
    code.operands.iter().any(calls)
        || match &code.op {
            Op::Helper(helper, shortcut) => shortcut.is_none() && !helper.always_fails,
            Op::Call(routine) => !routine.is_inlined || calls(&routine.body),
            _ => false,
        }
}

impl<'a> Emitter<'a> {
    fn whole(&mut self, routine: &'a Routine) {
        let slots = self.cx.plus(offset_of!(Cx, slots) + Slots::VALUES + self.layout.pointer);
        let [slots, offset] = [slots, self.binding(FIRST_SLOT)].map(|at| self.load_with(UNCHANGING, I64, at));
        // Cranelift would fold a plain sum into every address, and so need two registers for it.
        let offset = self.builder.ins().ineg(offset);
        self.first_slot = self.builder.ins().isub(slots, offset);
        let parameters = routine.parameters.iter().enumerate();
        self.parameters = parameters
            .map(|(index, &is_float)| self.load(word_type(is_float), self.operand(index)))
            .collect();
        self.reload_fuel();
        let result = self.value(&routine.body, I64);
        self.save_fuel();
        self.builder.ins().return_(&[result]);

        self.builder.set_cold_block(self.failed);
        self.enter(self.failed);
        let nothing = self.constant(0);
        self.builder.ins().return_(&[nothing]);
    }

    /// Evaluates code for its word, as an integer or a float.
    pub fn value(&mut self, code: &'a Code, ty: Type) -> Value {
        if branches(code) {
            let after = self.builder.create_block();
            let result = self.builder.append_block_param(after, ty);
            self.flow(code, Target::Word(after, ty));
            self.enter(after);
            return result;
        }
        let result = match &code.op {
            Op::Const(word) if ty == F64 => self.builder.ins().f64const(f64::from_bits(*word)),
            Op::Const(word) => self.constant(*word),
            Op::Setting(_) => self.load_with(UNCHANGING, ty, self.binding(self.links.place(code))),
            Op::Parameter(index) => self.parameters[*index],
            Op::Get(local) => self.local(*local),
            Op::Set(local) => {
                let (variable, word) =
                    (self.variable(*local), self.value(&code.operands[0], word_type(local.is_float)));
                self.builder.def_var(variable, word);
                self.renew_pins(Some(*local));
                word
            }
            Op::Sequence => {
                let last = self.all_but_last(code);
                self.value(last, ty)
            }
            Op::Finally => self.finally(code, |emitter, body| emitter.value(body, ty)),
            Op::Spend(operations) => {
                let left = self.fuel_less(*operations);
                self.builder.def_var(self.fuel, left);
                left
            }
            Op::Pure(op) => self.pure(*op, &code.operands),
            Op::Helper(helper, Some(shortcut @ Shortcut::Checked(op))) => {
                let operands = self.shortcut_operands(shortcut, code);
                let (result, after) = (self.checked(*op, &operands), self.builder.create_block());
                self.builder.ins().jump(after, &[]);
                if self.enter_missed() {
                    self.call_helper(helper, code, &operands, false);
                    self.builder.ins().jump(self.failed, &[]);
                }
                self.enter(after);
                result
            }
            Op::Helper(helper, _) => {
                let operands = self.values(&code.operands, I64);
                let result = self.call_helper(helper, code, &operands, false);
                self.stop_if_failed(helper.always_fails);
                result
            }
            Op::Call(_) => self.call_routine(code),
            Op::If | Op::Block(_) | Op::Leave(_) | Op::Loop => unreachable!("these branch"),
        };
        self.cast(result, ty)
    }

    pub fn values(&mut self, codes: &'a [Code], ty: Type) -> Vec<Value> {
        codes.iter().map(|code| self.value(code, ty)).collect()
    }

    fn effect(&mut self, code: &'a Code) {
        match code.op {
            _ if branches(code) => {
                let after = self.builder.create_block();
                self.flow(code, Target::Discard(after));
                self.enter(after);
            }
            Op::Sequence => code.operands.iter().for_each(|step| self.effect(step)),
            Op::Finally => self.finally(code, Emitter::effect),
            _ if code.is_inert() => {}
            _ => drop(self.value(code, I64)),
        }
    }

    /// Evaluates code and goes on to the target, which ends the present block.
    fn flow(&mut self, code: &'a Code, to: Target) {
        match (&code.op, &code.operands[..], to) {
            (Op::If, [test, yes, no], _) => {
                let arms = [yes, no].map(|arm| (self.builder.create_block(), arm));
                self.flow(test, Target::Test(arms[0].0, arms[1].0));
                for (block, arm) in arms {
                    self.enter(block);
                    self.flow(arm, to);
                }
            }
            (Op::Block(label), [body], _) => {
                self.labels.push((*label, to, self.cleanups.len()));
                self.flow(body, to);
                self.labels.pop();
            }
            (Op::Leave(label), [result], _) => self.leave(*label, result),
            (Op::Loop, [body], _) => self.repeat(body),
            (Op::Sequence, ..) => {
                let last = self.all_but_last(code);
                self.flow(last, to);
            }
            (Op::Call(routine), arguments, _) if routine.is_inlined => {
                let types = routine.parameters.iter().copied().map(word_type);
                let arguments = arguments.iter().zip(types).map(|(code, ty)| self.value(code, ty)).collect();
                let outer = std::mem::replace(&mut self.parameters, arguments);
                self.flow(&routine.body, to);
                self.parameters = outer;
            }
            (Op::Helper(helper, Some(shortcut)), ..) if branches(code) => {
                let operands = self.shortcut_operands(shortcut, code);
                self.shortcut(code, shortcut, &operands, to);
                if self.enter_missed() {
                    let result = self.call_helper(helper, code, &operands, self.is_in_tight_loop);
                    self.is_rare = true;
                    self.stop_if_failed(false);
                    self.is_rare = false;
                    self.deliver(result, to);
                }
            }
            (Op::Pure(Pure::Not), [test], Target::Test(yes, no)) => self.flow(test, Target::Test(no, yes)),
            (Op::Const(word), _, Target::Test(yes, no)) => {
                self.builder.ins().jump(if *word != 0 { yes } else { no }, &[]);
            }
            (Op::Pure(op), operands, Target::Test(..)) => {
                let result = self.pure(*op, operands);
                self.deliver(result, to);
            }
            (.., Target::Discard(after)) => {
                self.effect(code);
                self.builder.ins().jump(after, &[]);
            }
            _ => {
                let result = self.value(code, to.ty());
                self.deliver(result, to);
            }
        }
    }

    fn repeat(&mut self, body: &'a Code) {
        let top = self.builder.create_block();
        let outer = std::mem::replace(&mut self.is_in_tight_loop, !calls(body));
        if self.is_in_tight_loop {
            self.pin_for(body);
        }
        self.builder.ins().jump(top, &[]);
        self.builder.switch_to_block(top);
        self.flow(body, Target::Discard(top));
        self.is_in_tight_loop = outer;
        self.pins.clear();
        self.builder.seal_block(top);
    }

    pub fn deliver(&mut self, result: Value, to: Target) {
        let is_flag = matches!(to, Target::Test(..)) && self.builder.func.dfg.value_type(result) == I8;
        let result = if is_flag { result } else { self.cast(result, to.ty()) };
        match to {
            Target::Discard(after) => self.builder.ins().jump(after, &[]),
            Target::Word(after, _) => self.builder.ins().jump(after, &[result.into()]),
            Target::Test(yes, no) => self.builder.ins().brif(result, yes, &[], no, &[]),
        };
    }

    pub fn deliver_truth(&mut self, truth: bool, to: Target) {
        if let Target::Test(yes, no) = to {
            self.builder.ins().jump(if truth { yes } else { no }, &[]);
        } else {
            let result = self.constant(truth.into());
            self.deliver(result, to);
        }
    }

    fn all_but_last(&mut self, sequence: &'a Code) -> &'a Code {
        let (last, before) = sequence.operands.split_last().expect("a sequence has steps");
        before.iter().for_each(|step| self.effect(step));
        last
    }

    fn finally<T>(&mut self, code: &'a Code, evaluate: impl FnOnce(&mut Self, &'a Code) -> T) -> T {
        self.cleanups.push(&code.operands[1]);
        let result = evaluate(self, &code.operands[0]);
        self.cleanups.pop();
        self.effect(&code.operands[1]);
        result
    }

    fn leave(&mut self, label: Label, result: &'a Code) {
        let &(_, to, outer) =
            self.labels.iter().rfind(|it| it.0 == label).expect("a block is left from inside");
        if self.cleanups.len() == outer {
            return self.flow(result, to);
        }
        let result = self.value(result, to.ty());
        // A loop with pins has no cleanups of its own, so it has been left by now.
        let pins = std::mem::take(&mut self.pins);
        (outer..self.cleanups.len()).rev().for_each(|index| self.effect(self.cleanups[index]));
        self.pins = pins;
        self.deliver(result, to);
    }

    pub fn local(&mut self, local: Local) -> Value {
        let variable = self.variable(local);
        self.builder.use_var(variable)
    }

    fn variable(&mut self, local: Local) -> Variable {
        *self.locals.entry(local).or_insert_with(|| self.builder.declare_var(word_type(local.is_float)))
    }

    fn call_helper(&mut self, helper: &Helper, code: &Code, operands: &[Value], is_detour: bool) -> Value {
        let (entry, closure) =
            (self.constant(helper.entry_address()), self.load(I64, self.binding(self.links.place(code))));
        self.call(entry, closure, operands, helper.is_metered, is_detour)
    }

    fn call_routine(&mut self, code: &'a Code) -> Value {
        let operands = self.values(&code.operands, I64);
        let bindings = self.load(I64, self.binding(self.links.place(code)));
        let entry = self.load(I64, Address(bindings, 0).plus(ENTRY * size_of::<u64>()));
        let result = self.call(entry, bindings, &operands, true, false);
        self.stop_if_failed(false);
        result
    }

    fn call(
        &mut self,
        entry: Value,
        own: Value,
        operands: &[Value],
        is_metered: bool,
        is_detour: bool,
    ) -> Value {
        for (index, &operand) in operands.iter().enumerate().take(MOST_OPERANDS) {
            self.store(self.operand(index), operand);
        }
        if is_metered {
            self.save_fuel();
        }
        let result = if is_detour {
            let detour = self.constant(self.detour.1);
            self.builder.ins().call_indirect(self.detour.0, detour, &[self.cx.0, own, entry]);
            self.load(I64, self.operand(0))
        } else {
            let call = self.builder.ins().call_indirect(self.signature, entry, &[self.cx.0, own]);
            self.builder.inst_results(call)[0]
        };
        if is_metered {
            self.reload_fuel();
        }
        result
    }

    /// Follows every call from which code may go on.
    fn stop_if_failed(&mut self, is_certain: bool) {
        let after = self.builder.create_block();
        if is_certain {
            self.builder.ins().jump(self.failed, &[]);
        } else {
            let failure = self.load(I64, self.cx.plus(offset_of!(Cx, failure)));
            self.builder.ins().brif(failure, self.failed, &[], after, &[]);
        }
        self.enter(after);
        self.renew_pins(None);
    }

    /// Goes on with the shortcut only if the test is `wanted`.
    pub fn guard(&mut self, test: Value, wanted: bool) {
        let (missed, after) =
            (*self.missed.get_or_insert_with(|| self.builder.create_block()), self.builder.create_block());
        let (yes, no) = if wanted { (after, missed) } else { (missed, after) };
        self.builder.ins().brif(test, yes, &[], no, &[]);
        self.enter(after);
    }

    /// Returns false if the shortcut always applies.
    pub fn enter_missed(&mut self) -> bool {
        let Some(missed) = self.missed.take() else { return false };
        self.builder.set_cold_block(missed);
        self.enter(missed);
        true
    }

    /// Goes on in a block to which every jump has been emitted.
    pub fn enter(&mut self, block: Block) {
        if self.is_rare {
            self.builder.set_cold_block(block);
        }
        self.builder.switch_to_block(block);
        self.builder.seal_block(block);
    }

    pub fn fuel_less(&mut self, operations: u64) -> Value {
        let fuel = self.builder.use_var(self.fuel);
        self.builder.ins().iadd_imm_s(fuel, -operations.cast_signed())
    }

    fn save_fuel(&mut self) {
        let fuel = self.builder.use_var(self.fuel);
        self.store(self.cx.plus(offset_of!(Cx, fuel)), fuel);
    }

    fn reload_fuel(&mut self) {
        let fuel = self.load(I64, self.cx.plus(offset_of!(Cx, fuel)));
        self.builder.def_var(self.fuel, fuel);
    }

    fn operand(&self, index: usize) -> Address {
        assert!(index < MOST_OPERANDS);
        self.cx.plus(offset_of!(Cx, operands) + index * size_of::<u64>())
    }

    fn binding(&self, place: usize) -> Address {
        self.bindings.plus(place * size_of::<u64>())
    }

    pub fn constant(&mut self, word: u64) -> Value {
        self.builder.ins().iconst(I64, word.cast_signed())
    }

    pub fn as_constant(&self, value: Value) -> Option<i64> {
        let dfg = &self.builder.func.dfg;
        match dfg.insts[dfg.value_def(value).inst()?] {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits()),
            _ => None,
        }
    }

    /// The same bits as `ty`. A narrower integer is filled with zeros.
    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        match self.builder.func.dfg.value_type(value) {
            present if present == ty => value,
            I64 | F64 => self.builder.ins().bitcast(ty, MemFlagsData::new(), value),
            _ => {
                let wide = self.builder.ins().uextend(I64, value);
                self.cast(wide, ty)
            }
        }
    }

    pub fn load(&mut self, ty: Type, at: Address) -> Value {
        self.load_with(MemFlagsData::trusted(), ty, at)
    }

    fn load_with(&mut self, flags: MemFlagsData, ty: Type, at: Address) -> Value {
        self.builder.ins().load(ty, flags, at.0, at.offset())
    }

    pub fn store(&mut self, at: Address, value: Value) {
        self.builder.ins().store(MemFlagsData::trusted(), value, at.0, at.offset());
    }
}
