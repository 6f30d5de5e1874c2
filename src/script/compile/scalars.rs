//! The instructions for arithmetic, and the choice among shortcuts.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emit::{Emitter, Target};
use crate::script::code::ir::{Code, FloatOp, Pure, Relation};
use crate::script::code::shortcut::{Checked, Shortcut};

/// Floats that differ by more than this share are far outside Rhai's tolerance.
const APART: f64 = 1e-9;

impl<'a> Emitter<'a> {
    pub fn pure(&mut self, op: Pure, operands: &'a [Code]) -> Value {
        let operands = self.values(operands, if let Pure::Float(_) = op { F64 } else { I64 });
        let (x, y, ins) = (operands[0], operands[operands.len() - 1], self.builder.ins());
        match op {
            Pure::Not => ins.icmp_imm_s(IntCC::Equal, x, 0),
            Pure::And => ins.band(x, y),
            Pure::Or => ins.bor(x, y),
            Pure::Xor => ins.bxor(x, y),
            Pure::Compare(Relation::Equal) => ins.icmp(IntCC::Equal, x, y),
            Pure::Compare(Relation::Unequal) => ins.icmp(IntCC::NotEqual, x, y),
            Pure::Compare(Relation::Less) => ins.icmp(IntCC::SignedLessThan, x, y),
            Pure::Compare(Relation::AtMost) => ins.icmp(IntCC::SignedLessThanOrEqual, x, y),
            Pure::Compare(Relation::Greater) => ins.icmp(IntCC::SignedGreaterThan, x, y),
            Pure::Compare(Relation::AtLeast) => ins.icmp(IntCC::SignedGreaterThanOrEqual, x, y),
            Pure::WrappingAdd => ins.iadd(x, y),
            Pure::HighHalf => ins.ushr_imm_u(x, 32),
            Pure::Min => ins.smin(x, y),
            Pure::Max => ins.smax(x, y),
            Pure::ToFloat => ins.fcvt_from_sint(F64, x),
            Pure::Float(FloatOp::Add) => ins.fadd(x, y),
            Pure::Float(FloatOp::Subtract) => ins.fsub(x, y),
            Pure::Float(FloatOp::Multiply) => ins.fmul(x, y),
            Pure::Float(FloatOp::Divide) => ins.fdiv(x, y),
            Pure::Float(FloatOp::Negate) => ins.fneg(x),
            Pure::Float(FloatOp::Abs) => ins.fabs(x),
            Pure::Float(FloatOp::Sqrt) => ins.sqrt(x),
            Pure::Float(FloatOp::Floor) => ins.floor(x),
            Pure::Float(FloatOp::Ceiling) => ins.ceil(x),
            Pure::Float(op @ (FloatOp::Min | FloatOp::Max)) => {
                let order =
                    if op == FloatOp::Min { FloatCC::LessThanOrEqual } else { FloatCC::GreaterThanOrEqual };
                let is_first = ins.fcmp(order, x, y);
                self.builder.ins().select(is_first, x, y)
            }
        }
    }

    pub fn shortcut_operands(&mut self, shortcut: &Shortcut, code: &'a Code) -> Vec<Value> {
        let takes_floats = matches!(shortcut, Shortcut::Checked(Checked::Truncate) | Shortcut::Compare(_));
        self.values(&code.operands, if takes_floats { F64 } else { I64 })
    }

    pub fn shortcut(&mut self, code: &Code, shortcut: &Shortcut, operands: &[Value], to: Target) {
        let result = match shortcut {
            Shortcut::Compare(relation) => return self.compare(*relation, operands[0], operands[1], to),
            Shortcut::Checked(op) => self.checked(*op, operands),
            Shortcut::ShiftLeft | Shortcut::ShiftRight => {
                self.guard_that(IntCC::UnsignedLessThan, operands[1], i64::BITS.into());
                match shortcut {
                    Shortcut::ShiftLeft => self.builder.ins().ishl(operands[0], operands[1]),
                    _ => self.builder.ins().sshr(operands[0], operands[1]),
                }
            }
            Shortcut::Pay(operations) => {
                let left = self.fuel_less(*operations);
                self.guard_that(IntCC::SignedGreaterThanOrEqual, left, 0);
                self.builder.def_var(self.fuel, left);
                left
            }
            Shortcut::Load(hops) => hops.iter().fold(operands[0], |handle, hop| self.hop(hop, handle)),
            Shortcut::Tracked(word) => {
                let place = self.tracked_word(word, operands, false);
                self.load(to.ty(), place)
            }
            Shortcut::SetTracked(word) => {
                let place = self.tracked_word(word, operands, true);
                self.store(place, operands[2]);
                operands[2]
            }
            Shortcut::Access(action, path) => self.access(code, *action, path, operands, to.ty()),
        };
        self.deliver(result, to);
    }

    pub fn guard_that(&mut self, relation: IntCC, value: Value, constant: i64) {
        let test = self.builder.ins().icmp_imm_s(relation, value, constant);
        self.guard(test, true);
    }

    pub fn checked(&mut self, op: Checked, operands: &[Value]) -> Value {
        let (x, y) = (operands[0], operands[operands.len() - 1]);
        let (result, overflows) = match op {
            // A comparison joins with its branch, which Cranelift's test for overflow does not.
            Checked::Add | Checked::Subtract if let Some(step @ 1..) = self.as_constant(y) => {
                let (step, wraps) = match op {
                    Checked::Add => (step, IntCC::SignedLessThan),
                    _ => (-step, IntCC::SignedGreaterThan),
                };
                let result = self.builder.ins().iadd_imm_s(x, step);
                (result, self.builder.ins().icmp(wraps, result, x))
            }
            Checked::Divide | Checked::Remainder if let Some(divisor @ 2..) = self.as_constant(y) => {
                let quotient = self.quotient(x, divisor.cast_unsigned());
                if let Checked::Divide = op {
                    return quotient;
                }
                let whole = self.builder.ins().imul(quotient, y);
                return self.builder.ins().isub(x, whole);
            }
            Checked::Add => self.builder.ins().sadd_overflow(x, y),
            Checked::Subtract => self.builder.ins().ssub_overflow(x, y),
            Checked::Multiply => self.builder.ins().smul_overflow(x, y),
            Checked::Negate => (self.builder.ins().ineg(x), self.is(x, i64::MIN)),
            Checked::Abs => (self.builder.ins().iabs(x), self.is(x, i64::MIN)),
            Checked::Divide | Checked::Remainder => {
                self.guard_that(IntCC::NotEqual, y, 0);
                let (is_least, negates) = (self.is(x, i64::MIN), self.is(y, -1));
                let overflows = self.builder.ins().band(is_least, negates);
                self.guard(overflows, false);
                let ins = self.builder.ins();
                return if let Checked::Divide = op { ins.sdiv(x, y) } else { ins.srem(x, y) };
            }
            Checked::Truncate => {
                let least = i64::MIN as f64;
                for (relation, limit) in [(FloatCC::GreaterThanOrEqual, least), (FloatCC::LessThan, -least)] {
                    let limit = self.builder.ins().f64const(limit);
                    let is_within = self.builder.ins().fcmp(relation, x, limit);
                    self.guard(is_within, true);
                }
                return self.builder.ins().fcvt_to_sint_sat(I64, x);
            }
        };
        self.guard(overflows, false);
        result
    }

    /// Divides by multiplying with a reciprocal (Granlund and Montgomery, 1994), which is several times faster.
    fn quotient(&mut self, x: Value, divisor: u64) -> Value {
        let bits = (divisor - 1).ilog2();
        let reciprocal = self.constant(((1_u128 << (64 + bits)) / u128::from(divisor) + 1) as u64);
        let high = self.builder.ins().smulhi(x, reciprocal);
        let high = self.builder.ins().iadd(high, x);
        let (floor, is_negative) =
            (self.builder.ins().sshr_imm_u(high, i64::from(bits)), self.builder.ins().ushr_imm_u(x, 63));
        self.builder.ins().iadd(floor, is_negative)
    }

    fn is(&mut self, value: Value, constant: i64) -> Value {
        self.builder.ins().icmp_imm_s(IntCC::Equal, value, constant)
    }

    /// The tolerance can change only one of the two answers of an exact test, so the other is given at once.
    fn compare(&mut self, relation: Relation, x: Value, y: Value, to: Target) {
        let (exact, certain) = match relation {
            Relation::Equal => (FloatCC::Equal, true),
            Relation::AtMost => (FloatCC::LessThanOrEqual, true),
            Relation::AtLeast => (FloatCC::GreaterThanOrEqual, true),
            Relation::Unequal => (FloatCC::NotEqual, false),
            Relation::Less => (FloatCC::LessThan, false),
            Relation::Greater => (FloatCC::GreaterThan, false),
        };
        let (settled, doubtful) = (self.builder.create_block(), self.builder.create_block());
        let test = self.builder.ins().fcmp(exact, x, y);
        self.deliver(
            test,
            if certain { Target::Test(settled, doubtful) } else { Target::Test(doubtful, settled) },
        );
        self.enter(settled);
        self.deliver_truth(certain, to);

        self.enter(doubtful);
        let (difference, size) = (self.builder.ins().fsub(x, y), self.builder.ins().fabs(x));
        let (distance, apart) = (self.builder.ins().fabs(difference), self.builder.ins().f64const(APART));
        let margin = self.builder.ins().fmul(size, apart);
        let margin = self.builder.ins().fadd(margin, apart);
        let are_apart = self.builder.ins().fcmp(FloatCC::GreaterThan, distance, margin);
        self.guard(are_apart, true);
        self.deliver_truth(!certain, to);
    }
}
