//! The IR: a tree of operations, each of which gives a word. An operation whose type is not a word leaves its value in
//! [`Cx::acc`](super::Cx::acc).

use std::rc::Rc;

use super::helper::Helper;
use super::shortcut::Shortcut;

/// The operations of the longest routine that is compiled into each of its callers.
const LONGEST_INLINED: usize = 60;

/// An operation and its operands. Unless the operation says otherwise, they are evaluated first, in order.
#[derive(Clone)]
pub struct Code {
    pub op: Op,
    pub operands: Vec<Code>,
}

#[derive(Clone)]
pub enum Op {
    Const(u64),
    /// A number that may differ from one cell of an experiment to the next. Machine code reads it from a table, so
    /// that the cells can share that code.
    Setting(u64),
    Parameter(usize),
    Get(Local),
    Set(Local),
    /// Gives its last operand.
    Sequence,
    /// Evaluates the second operand if the first is not zero, and otherwise the third.
    If,
    /// Gives its operand, or that of a `Leave` inside it.
    Block(Label),
    Leave(Label),
    /// Evaluates its operand again and again.
    Loop,
    /// Gives its first operand, and evaluates the second after it, even if a `Leave` cuts the first short.
    Finally,
    /// Takes operations from the fuel, without a test of whether any is left.
    Spend(u64),
    Pure(Pure),
    /// Calls Rust, unless the shortcut applies.
    Helper(Helper, Option<Shortcut>),
    Call(Rc<Routine>),
}

/// A variable that is a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local {
    pub number: u32,
    pub is_float: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// Arithmetic that cannot fail. Booleans are the integers 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pure {
    Not,
    And,
    Or,
    Xor,
    Compare(Relation),
    WrappingAdd,
    HighHalf,
    Min,
    Max,
    ToFloat,
    Float(FloatOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// These two give the second operand if either is NaN.
    Min,
    Max,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Ceiling,
}

/// A script's function, lowered for one list of argument types.
pub struct Routine {
    pub name: String,
    /// For each word that it is passed, whether that is a float.
    pub parameters: Vec<bool>,
    pub body: Code,
    /// Its operations, with those of the routines that are compiled into it.
    pub size: usize,
    pub is_inlined: bool,
}

impl Routine {
    /// A closure has one caller, so it costs no room to inline it.
    pub fn new(name: &str, parameters: Vec<bool>, body: Code, is_closure: bool) -> Routine {
        let size = body.size();
        Routine {
            name: name.to_owned(),
            parameters,
            body,
            size,
            is_inlined: is_closure || size <= LONGEST_INLINED,
        }
    }
}

impl Op {
    pub fn of(self, operands: impl IntoIterator<Item = Code>) -> Code {
        Code { op: self, operands: operands.into_iter().collect() }
    }
}

impl Pure {
    pub fn of(self, operands: impl IntoIterator<Item = Code>) -> Code {
        Op::Pure(self).of(operands)
    }
}

impl Relation {
    /// Compares two integers.
    pub fn of(self, left: Code, right: Code) -> Code {
        Pure::Compare(self).of([left, right])
    }
}

impl Local {
    pub fn get(self) -> Code {
        Op::Get(self).of([])
    }

    pub fn set(self, word: Code) -> Code {
        Op::Set(self).of([word])
    }

    pub fn increment(self) -> Code {
        self.set(Pure::WrappingAdd.of([self.get(), Code::constant(1)]))
    }
}

impl Label {
    pub fn around(self, body: Code) -> Code {
        Op::Block(self).of([body])
    }

    pub fn leave(self, result: Code) -> Code {
        Op::Leave(self).of([result])
    }

    /// A loop that ends when this label is left.
    pub fn repeating(self, steps: impl IntoIterator<Item = Code>) -> Code {
        self.around(Op::Loop.of([Code::sequence(steps)]))
    }
}

impl Code {
    pub const NOTHING: Code = Code::constant(0);

    pub const fn constant(word: u64) -> Code {
        Code { op: Op::Const(word), operands: Vec::new() }
    }

    /// Evaluates the steps in order, for the result of the last.
    pub fn sequence(steps: impl IntoIterator<Item = Code>) -> Code {
        let mut flat: Vec<Code> = Vec::new();
        for step in steps {
            flat.pop_if(|before| before.is_inert());
            if let Op::Sequence = step.op { flat.extend(step.operands) } else { flat.push(step) }
        }
        if flat.len() > 1 { Op::Sequence.of(flat) } else { flat.pop().unwrap_or(Code::NOTHING) }
    }

    pub fn choose(self, yes: Code, no: Code) -> Code {
        match self.as_constant() {
            Some(0) => no,
            Some(_) => yes,
            None => Op::If.of([self, yes, no]),
        }
    }

    /// Evaluates `step` if this test passes.
    pub fn when_true(self, step: Code) -> Code {
        self.choose(step, Code::NOTHING)
    }

    pub fn when_false(self, step: Code) -> Code {
        self.choose(Code::NOTHING, step)
    }

    /// Takes `operations` from the fuel first.
    pub fn costing(self, operations: u64) -> Code {
        if operations == 0 { self } else { Code::sequence([Op::Spend(operations).of([]), self]) }
    }

    pub fn as_constant(&self) -> Option<u64> {
        if let Op::Const(word) | Op::Setting(word) = self.op { Some(word) } else { None }
    }

    /// Whether evaluating it can neither fail nor change anything, and costs next to nothing.
    pub fn is_inert(&self) -> bool {
        matches!(self.op, Op::Const(_) | Op::Setting(_) | Op::Get(_) | Op::Parameter(_))
    }

    fn size(&self) -> usize {
        let own = match &self.op {
            Op::Call(routine) if routine.is_inlined => routine.size,
            _ => 1,
        };
        own + self.operands.iter().map(Code::size).sum::<usize>()
    }
}
