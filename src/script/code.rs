//! Lowered code, and the context that it runs in.

use std::ops::{Deref, DerefMut};

use rhai::{Dynamic, EvalAltResult, ImmutableString, Position};

use super::host::Host;
use super::value::{Fit, Spare, Type, Value};
use crate::diagnostic::Problem;

/// Why a function of the table refused. The script's position is added later.
pub type Fault = Problem;

/// Carries a fault through Rhai as if the script had thrown it.
pub fn thrown(fault: Fault, position: Position) -> Box<EvalAltResult> {
    Box::new(EvalAltResult::ErrorRuntime(Dynamic::from(fault), position))
}

/// Why code ended early. What goes with it is in the [`Cx`]. It is as wide as a word, so that a result
/// comes back in two registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Stop {
    Break,
    Continue,
    Return,
    Failed,
}

pub type Closure = Box<dyn Fn(&mut Cx) -> Result<u64, Stop>>;

/// Yields a word. Code of any other type leaves its value in [`Cx::acc`].
pub enum Code {
    Const(u64),
    Slot(usize),
    Call(Closure),
}

impl Code {
    pub fn new(closure: impl Fn(&mut Cx) -> Result<u64, Stop> + 'static) -> Code {
        Code::Call(Box::new(closure))
    }

    #[inline(always)]
    pub fn run(&self, cx: &mut Cx) -> Result<u64, Stop> {
        match self {
            Code::Slot(slot) => Ok(cx.slots[*slot]),
            Code::Const(word) => Ok(*word),
            Code::Call(closure) => closure(cx),
        }
    }

    /// Converts code of type `given` to `wanted`, which it must fit at least by widening.
    pub fn widen(self, given: Type, wanted: Type) -> Code {
        let float = |word: u64| (word as i64 as f64).to_bits();
        match self {
            _ if given.fits(wanted, Fit::Exact) => self,
            Code::Const(word) => Code::Const(float(word)),
            _ if given == Type::Int => Code::new(move |cx| self.run(cx).map(float)),
            _ => Code::new(move |cx| {
                self.run(cx)?;
                cx.acc = cx.acc.widened();
                Ok(0)
            }),
        }
    }
}

/// A whole hook as code.
pub struct Lowered {
    /// Finds its arguments in the first slots, and ends with its result or [`Stop::Failed`].
    pub code: Code,
    pub returns: &'static Type,
}

/// A place in one of a script's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    pub unit: usize,
    pub position: Position,
}

/// What a hook call works on. Hooks never re-enter, so one context serves a whole run.
pub struct Cx {
    pub host: HostBox,
    /// Variables that are words. Lowering makes room for them.
    pub slots: Vec<u64>,
    /// Variables of the other types.
    pub values: Vec<Value>,
    /// The result of the last code whose type is not a word.
    pub acc: Value,
    pub spare: Spare,
    /// The keys with which maps are about to be reached.
    pub keys: Vec<ImmutableString>,
    /// The elements added to lists and maps since one was last measured against the limit.
    pub growth: usize,
    /// The word that goes with [`Stop::Return`] or [`Stop::Break`].
    pub carried: u64,
    /// What is left of this call's operation budget.
    pub fuel: u64,
    /// The unit and the error behind [`Stop::Failed`].
    pub failure: Option<(usize, Box<EvalAltResult>)>,
}

impl Cx {
    /// No hook has more arguments than this.
    const ARGUMENT_SLOTS: usize = 4;

    pub fn new(host: Host) -> Cx {
        Cx {
            host: HostBox(Some(Box::new(host))),
            slots: vec![0; Cx::ARGUMENT_SLOTS],
            values: Vec::new(),
            acc: Value::default(),
            spare: None,
            keys: Vec::new(),
            growth: 0,
            carried: 0,
            fuel: 0,
            failure: None,
        }
    }

    /// Fails with the error that Rhai would raise in that unit.
    #[cold]
    pub fn fail(&mut self, unit: usize, error: Box<EvalAltResult>) -> Stop {
        self.failure = Some((unit, error));
        Stop::Failed
    }

    #[cold]
    pub fn fault(&mut self, site: Site, fault: Fault) -> Stop {
        self.fail(site.unit, thrown(fault, site.position))
    }
}

/// Holds the host, or nothing while it is with another holder. A context lends its host to the
/// interpreter for the length of a call, so that lowered code needs no `RefCell`.
#[derive(Default)]
pub struct HostBox(Option<Box<Host>>);

impl Deref for HostBox {
    type Target = Host;

    #[inline(always)]
    fn deref(&self) -> &Host {
        self.0.as_deref().expect("only the running code reaches for the host")
    }
}

impl DerefMut for HostBox {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Host {
        self.0.as_deref_mut().expect("only the running code reaches for the host")
    }
}
