//! The IR as text, with each operation before its operands.

use std::fmt::{self, Write};
use std::rc::Rc;

use super::ir::{Code, Op, Pure, Routine};
use super::shortcut::{Shortcut, Start, Step};

const WIDTH: usize = 100;

/// Words in this range are shown as integers. Any other is far more likely to be a float.
const INTEGERS: std::ops::Range<i64> = -(1 << 52)..1 << 52;

fn shown(word: u64) -> String {
    let integer = word.cast_signed();
    if INTEGERS.contains(&integer) { integer.to_string() } else { format!("{:?}", f64::from_bits(word)) }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lower = |debug: &dyn fmt::Debug| format!("{debug:?}").to_lowercase();
        match self {
            Op::Const(word) => f.write_str(&shown(*word)),
            Op::Setting(word) => write!(f, "${}", shown(*word)),
            Op::Parameter(index) => write!(f, "p{index}"),
            Op::Get(local) => write!(f, "v{}", local.number),
            Op::Set(local) => write!(f, "set v{}", local.number),
            Op::Sequence => f.write_str("do"),
            Op::If => f.write_str("if"),
            Op::Block(label) => write!(f, "block b{}", label.0),
            Op::Leave(label) => write!(f, "leave b{}", label.0),
            Op::Loop => f.write_str("loop"),
            Op::Finally => f.write_str("finally"),
            Op::Spend(operations) => write!(f, "(spend {operations})"),
            Op::Pure(Pure::Compare(relation)) => f.write_str(&lower(relation)),
            Op::Pure(Pure::Float(op)) => write!(f, "float.{}", lower(op)),
            Op::Pure(op) => f.write_str(&lower(op)),
            Op::Call(routine) => write!(f, "call {}", routine.name),
            Op::Helper(helper, None) => write!(f, "rust {}", helper.name),
            Op::Helper(_, Some(Shortcut::Checked(op))) => write!(f, "checked.{}", lower(op)),
            Op::Helper(_, Some(Shortcut::Compare(relation))) => write!(f, "float.{}", lower(relation)),
            Op::Helper(_, Some(Shortcut::Pay(operations))) => write!(f, "pay {operations}"),
            Op::Helper(helper, Some(Shortcut::Load(_))) => write!(f, "load {}", helper.name),
            Op::Helper(helper, Some(Shortcut::Access(_, path))) => {
                match path.root {
                    Start::Accumulator => write!(f, "{} acc", helper.name)?,
                    Start::Slot(slot) => write!(f, "{} s{}", helper.name, slot.0)?,
                    Start::Tracked { .. } => write!(f, "{} tracked", helper.name)?,
                }
                path.steps.iter().try_for_each(|step| match step {
                    Step::Index => f.write_str("[]"),
                    Step::Field(_, place) => write!(f, ".{place}"),
                })
            }
            Op::Helper(helper, Some(_)) => f.write_str(helper.name),
        }
    }
}

impl Code {
    fn on_one_line(&self) -> String {
        if self.operands.is_empty() && !matches!(self.op, Op::Helper(..) | Op::Call(_)) {
            return self.op.to_string();
        }
        let operands: String = self.operands.iter().map(|it| format!(" {}", it.on_one_line())).collect();
        format!("({}{operands})", self.op)
    }

    fn write(&self, indent: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.on_one_line();
        if indent + line.len() <= WIDTH || self.operands.is_empty() {
            return write!(f, "\n{:indent$}{line}", "");
        }
        write!(f, "\n{:indent$}({}", "", self.op)?;
        self.operands.iter().try_for_each(|operand| operand.write(indent + 2, f))?;
        f.write_char(')')
    }

    fn find_callees<'a>(&'a self, found: &mut Vec<&'a Rc<Routine>>) {
        self.operands.iter().for_each(|operand| operand.find_callees(found));
        if let Op::Call(routine) = &self.op
            && !found.iter().any(|known| Rc::ptr_eq(known, routine))
        {
            found.push(routine);
            routine.body.find_callees(found);
        }
    }
}

/// It is followed by all the routines that it calls.
impl fmt::Display for Routine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut callees = Vec::new();
        self.body.find_callees(&mut callees);
        std::iter::once(self).chain(callees.into_iter().map(Rc::as_ref)).try_for_each(|routine| {
            write!(f, "fn {}", routine.name)?;
            routine.body.write(2, f)?;
            f.write_char('\n')
        })
    }
}
