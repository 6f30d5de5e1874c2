//! The intermediate representation (IR) that hooks are lowered to, and the context that they run in.

pub mod budget;
pub mod helper;
pub mod ir;
mod print;
pub mod shortcut;
pub mod slots;

use std::any::Any;
use std::rc::Rc;

use rhai::{EvalAltResult, Position};

use self::budget::Reserve;
pub use self::ir::Code;
use self::ir::Routine;
use self::slots::Slots;
use crate::script::host::Host;
use crate::script::values::fault::{Fault, thrown};
use crate::script::values::{Spare, Type, Value};

/// How many words a helper or a routine can be passed in [`Cx::operands`].
pub const MOST_OPERANDS: usize = 16;

/// A longer list is not kept for reuse, since its large allocation might end up in tracked state holding a
/// few elements.
const LONGEST_SPARE: usize = 8;

/// Says that code has stopped, for the reason in [`Cx::failure`].
#[derive(Clone, Copy, Debug)]
pub struct Failed;

pub enum Failure {
    /// The error that Rhai would raise, with its file.
    Error(usize, Box<EvalAltResult>),
    /// A panic cannot unwind through machine code, so it is carried past that and resumed.
    Panic(Box<dyn Any + Send>),
}

/// A whole hook as IR.
pub struct Lowered {
    pub routine: Rc<Routine>,
    pub returns: &'static Type,
}

/// A place in one of a script's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: usize,
    pub position: Position,
}

/// What a hook call works on. Hooks never re-enter, so one context serves a whole run.
pub struct Cx {
    pub host: Host,
    /// The arguments of the hook, routine or helper that is being entered.
    pub operands: [u64; MOST_OPERANDS],
    /// The variables that are not words.
    pub slots: Slots,
    /// The result of the last code whose type is not a word.
    pub acc: Value,
    pub spare: Spare,
    /// The keys of maps and dictionaries that are not words, each stored here just before its access.
    pub keys: Vec<Value>,
    /// The elements added to lists and maps since one was last measured against the limit.
    pub growth: usize,
    /// The operations that may be taken before more must be drawn from the reserve. Below zero it counts as zero.
    pub fuel: i64,
    pub reserve: Reserve,
    /// It is boxed so that machine code can test it for null.
    pub failure: Option<Box<Failure>>,
}

impl Cx {
    pub fn new(host: Host) -> Cx {
        Cx {
            host,
            operands: [0; MOST_OPERANDS],
            slots: Slots::default(),
            acc: Value::default(),
            spare: None,
            keys: Vec::new(),
            growth: 0,
            fuel: 0,
            reserve: Reserve::default(),
            failure: None,
        }
    }

    /// Drops a value, and gives the word of `()`. If that frees a short list, its allocation is kept for the next one.
    pub fn recycle(&mut self, value: Value) -> u64 {
        if let Value::List(mut list) = value
            && let Some(items) = Rc::get_mut(&mut list).filter(|items| items.capacity() <= LONGEST_SPARE)
        {
            items.clear();
            self.spare = Some(list);
        }
        0
    }

    /// Fails with the error that Rhai would raise in that file.
    #[cold]
    pub fn fail(&mut self, file: usize, error: Box<EvalAltResult>) -> Failed {
        self.failure = Some(Box::new(Failure::Error(file, error)));
        Failed
    }

    #[cold]
    pub fn fault(&mut self, location: Location, fault: Fault) -> Failed {
        self.fail(location.file, thrown(fault, location.position))
    }

    /// The file and the error behind a [`Failed`].
    pub fn take_error(&mut self) -> (usize, Box<EvalAltResult>) {
        match *self.failure.take().expect("code has failed") {
            Failure::Error(file, error) => (file, error),
            Failure::Panic(panic) => std::panic::resume_unwind(panic),
        }
    }
}
