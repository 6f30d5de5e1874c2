//! The values that pass between scripts and the model, and their types.

use std::any::TypeId;
use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use indexmap::IndexSet;
use rhai::{Array, Dynamic, ImmutableString};

use crate::forecast::Forecast;
use crate::model::{Outcome, Profile};
use crate::quantity::Distribution;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Has no values: the type of `throw`, and of the elements of `[]`.
    Never,
    Unit,
    Bool,
    Int,
    Float,
    Text,
    Run,
    Worker,
    Task,
    Workunit,
    Batch,
    Record,
    Verdict,
    Period,
    Request,
    Outcome,
    Distribution,
    Profile,
    Forecaster,
    Forecast,
    List(&'static Type),
    /// One of the other types, named at run time by `Cx::tag`.
    Mixed,
    /// Anything, including what only the interpreter can hold.
    Unknown,
}

impl Type {
    /// Element types are interned, which keeps `Type` small and `Copy`.
    pub fn list(element: Type) -> Type {
        thread_local!(static ELEMENTS: RefCell<Vec<&'static Type>> = const { RefCell::new(Vec::new()) });
        ELEMENTS.with_borrow_mut(|known| {
            let index = known.iter().position(|known| **known == element).unwrap_or_else(|| {
                known.push(Box::leak(Box::new(element)));
                known.len() - 1
            });
            Type::List(known[index])
        })
    }

    /// Whether a value of this type is one `u64`.
    #[inline]
    pub fn is_word(self) -> bool {
        !matches!(
            self,
            Type::Outcome
                | Type::Distribution
                | Type::Profile
                | Type::Forecast
                | Type::List(_)
                | Type::Mixed
                | Type::Unknown
        )
    }

    /// The type that holds the values of both unchanged, if there is one.
    pub fn join(self, other: Type) -> Option<Type> {
        match (self, other) {
            (Type::Never, either) | (either, Type::Never) => Some(either),
            (Type::List(a), Type::List(b)) => a.join(*b).map(Type::list),
            _ => (self == other).then_some(self),
        }
    }

    /// Whether a value of this type will do for `wanted`.
    pub fn fits(self, wanted: Type, fit: Fit) -> bool {
        match (self, wanted) {
            (Type::Never, _) => true,
            (Type::Int, Type::Float) => fit == Fit::Widening,
            (Type::List(given), Type::List(wanted)) => given.fits(*wanted, fit),
            _ => self == wanted,
        }
    }

    /// `Unknown` for what no [`Value`] can hold, such as a map or a list of unlike things.
    pub fn of(value: &Dynamic) -> Type {
        let Ok(items) = value.as_array_ref() else {
            let id = Some(value.type_id());
            return Type::SIMPLE.into_iter().find(|ty| ty.rhai_id() == id).unwrap_or(Type::Unknown);
        };
        match items.iter().try_fold(Type::Never, |so_far, item| so_far.join(Type::of(item))) {
            None | Some(Type::Unknown) => Type::Unknown,
            Some(element) => Type::list(element),
        }
    }

    /// Every type of a value but the lists.
    pub const SIMPLE: [Type; 19] = {
        use Type::*;
        [
            Unit,
            Bool,
            Int,
            Float,
            Text,
            Run,
            Worker,
            Task,
            Workunit,
            Batch,
            Record,
            Verdict,
            Period,
            Request,
            Outcome,
            Distribution,
            Profile,
            Forecaster,
            Forecast,
        ]
    };

    /// The Rust type that Rhai holds for this type.
    pub fn rhai_id(self) -> Option<TypeId> {
        Some(match self {
            Type::Never | Type::Mixed | Type::Unknown => return None,
            Type::Unit => TypeId::of::<()>(),
            Type::Bool => TypeId::of::<bool>(),
            Type::Int => TypeId::of::<i64>(),
            Type::Float => TypeId::of::<f64>(),
            Type::Text => TypeId::of::<ImmutableString>(),
            Type::Outcome => TypeId::of::<Outcome>(),
            Type::Distribution => TypeId::of::<Rc<Distribution>>(),
            Type::Profile => TypeId::of::<Rc<Profile>>(),
            Type::Forecast => TypeId::of::<Rc<Forecast>>(),
            Type::List(_) => TypeId::of::<Array>(),
            handle => return handle_id(handle),
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Unit => f.write_str("()"),
            Type::Text => f.write_str("string"),
            Type::Mixed | Type::Unknown => f.write_str("any"),
            Type::List(Type::Never) => f.write_str("[]"),
            Type::List(element) => write!(f, "[{element}]"),
            other => f.write_str(&format!("{other:?}").to_lowercase()),
        }
    }
}

/// Whether an integer may stand for a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    Exact,
    Widening,
}

/// A value without its type, which is known from where it is found.
#[derive(Clone, Debug)]
pub enum Value {
    Word(u64),
    /// Copied on write, since Rhai's arrays are values.
    List(Rc<Vec<Value>>),
    Distribution(Rc<Distribution>),
    Profile(Rc<Profile>),
    Forecast(Rc<Forecast>),
    Outcome(Outcome),
}

impl Default for Value {
    fn default() -> Self {
        Value::Word(0)
    }
}

impl Value {
    #[inline]
    pub fn word(&self) -> u64 {
        match self {
            Value::Word(word) => *word,
            _ => mistyped(),
        }
    }

    #[inline]
    pub fn into_list(self) -> Rc<Vec<Value>> {
        match self {
            Value::List(items) => items,
            _ => mistyped(),
        }
    }

    /// Turns the integers of a value, at any depth, into floats.
    pub fn widened(&self) -> Value {
        match self {
            Value::List(items) => Value::List(Rc::new(items.iter().map(Value::widened).collect())),
            word => (word.word() as i64 as f64).into_value(),
        }
    }

    /// `None` if `value` is not of type `ty`.
    pub fn from_dynamic(value: &Dynamic, ty: Type, fit: Fit, symbols: &mut Symbols) -> Option<Value> {
        Some(match ty {
            Type::Never | Type::Mixed | Type::Unknown => return None,
            Type::Unit => value.as_unit().ok()?.into_value(),
            Type::Bool => value.as_bool().ok()?.into_value(),
            Type::Int => value.as_int().ok()?.into_value(),
            Type::Float if fit == Fit::Widening && value.is_int() => {
                (value.as_int().ok()? as f64).into_value()
            }
            Type::Float => value.as_float().ok()?.into_value(),
            Type::Text => symbols.intern(&value.as_immutable_string_ref().ok()?).into_value(),
            Type::Outcome => Value::Outcome(*value.read_lock()?),
            Type::Distribution => Value::Distribution(value.read_lock::<Rc<Distribution>>()?.clone()),
            Type::Profile => Value::Profile(value.read_lock::<Rc<Profile>>()?.clone()),
            Type::Forecast => Value::Forecast(value.read_lock::<Rc<Forecast>>()?.clone()),
            Type::List(element) => {
                let items = value.as_array_ref().ok()?;
                let items = items.iter().map(|item| Value::from_dynamic(item, *element, fit, symbols));
                Value::List(Rc::new(items.collect::<Option<_>>()?))
            }
            handle => Value::Word(handle_word(value, handle)?),
        })
    }

    pub fn to_dynamic(&self, ty: Type, symbols: &Symbols) -> Dynamic {
        match (self, ty) {
            (Value::Word(_), Type::Unit) => Dynamic::UNIT,
            (Value::Word(word), Type::Bool) => (*word != 0).into(),
            (Value::Word(word), Type::Int) => (*word as i64).into(),
            (Value::Word(word), Type::Float) => f64::from_bits(*word).into(),
            (Value::Word(word), Type::Text) => symbols.0[*word as usize].clone().into(),
            (Value::Word(word), handle) => handle_dynamic(*word, handle),
            (Value::Outcome(outcome), _) => Dynamic::from(*outcome),
            (Value::Distribution(distribution), _) => Dynamic::from(distribution.clone()),
            (Value::Profile(profile), _) => Dynamic::from(profile.clone()),
            (Value::Forecast(forecast), _) => Dynamic::from(forecast.clone()),
            (Value::List(items), Type::List(element)) => {
                Dynamic::from_array(items.iter().map(|item| item.to_dynamic(*element, symbols)).collect())
            }
            (Value::List(_), _) => mistyped(),
        }
    }
}

#[cold]
fn mistyped() -> ! {
    unreachable!("a value is only read as the type that it was checked to have")
}

/// An interned string. Its number depends on the order of interning, so it must decide nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(pub u64);

#[derive(Debug, Default)]
pub struct Symbols(IndexSet<ImmutableString>);

impl Symbols {
    /// `known[i]` becomes `Symbol(i)`.
    pub fn new(known: &[&str]) -> Self {
        Symbols(known.iter().map(|&text| text.into()).collect())
    }

    pub fn intern(&mut self, text: &str) -> Symbol {
        let index = self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0);
        Symbol(index as u64)
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        &self.0[symbol.0 as usize]
    }
}

/// A Rust type that a function of the table may take or return.
pub trait Native: Sized + 'static {
    fn ty() -> Type;
    fn from_value(value: Value) -> Self;
    fn into_value(self) -> Value;

    /// Takes the result of lowered code: its word, or else what it left in the accumulator.
    #[inline]
    fn take(_word: u64, acc: &mut Value) -> Self {
        Self::from_value(std::mem::take(acc))
    }

    /// The reverse of [`Native::take`].
    #[inline]
    fn put(self, acc: &mut Value) -> u64 {
        *acc = self.into_value();
        0
    }
}

macro_rules! word {
    ($native:ty, $ty:ident, $from:expr, $into:expr) => {
        impl Native for $native {
            fn ty() -> Type {
                Type::$ty
            }
            #[inline]
            fn from_value(value: Value) -> Self {
                $from(value.word())
            }
            #[inline]
            fn into_value(self) -> Value {
                Value::Word($into(self))
            }
            #[inline]
            fn take(word: u64, _: &mut Value) -> Self {
                $from(word)
            }
            #[inline]
            fn put(self, _: &mut Value) -> u64 {
                $into(self)
            }
        }
    };
}

word!((), Unit, |_| (), |()| 0);
word!(bool, Bool, |word| word != 0, u64::from);
word!(i64, Int, u64::cast_signed, i64::cast_unsigned);
word!(f64, Float, f64::from_bits, f64::to_bits);
word!(Symbol, Text, Symbol, |symbol: Symbol| symbol.0);

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident: $ty:ident,)*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub struct $name(pub u64);
            word!($name, $ty, $name, |handle: $name| handle.0);
        )*

        impl Type {
            /// The types that are opaque words, equal when their words are.
            pub const HANDLES: &[Type] = &[$(Type::$ty),*];
        }

        fn handle_id(ty: Type) -> Option<TypeId> {
            match ty {
                $(Type::$ty => Some(TypeId::of::<$name>()),)*
                _ => None,
            }
        }

        pub(super) fn handle_word(value: &Dynamic, ty: Type) -> Option<u64> {
            match ty {
                $(Type::$ty => Some(value.read_lock::<$name>()?.0),)*
                _ => None,
            }
        }

        fn handle_dynamic(word: u64, ty: Type) -> Dynamic {
            match ty {
                $(Type::$ty => Dynamic::from($name(word)),)*
                _ => mistyped(),
            }
        }

        /// Gives Rhai the names that scripts know these types by.
        pub(super) fn name_types(module: &mut rhai::Module) {
            $(module.set_custom_type::<$name>(&Type::$ty.to_string());)*
            module.set_custom_type::<Outcome>(&Type::Outcome.to_string());
            module.set_custom_type::<Rc<Distribution>>(&Type::Distribution.to_string());
            module.set_custom_type::<Rc<Profile>>(&Type::Profile.to_string());
            module.set_custom_type::<Rc<Forecast>>(&Type::Forecast.to_string());
        }
    };
}

handles! {
    /// The global `run`, whose word is always 0.
    RunRef: Run,
    /// The index of a worker.
    WorkerRef: Worker,
    TaskRef: Task,
    /// A serial number in the high half, and in the low half a slot that is used again.
    WorkunitRef: Workunit,
    BatchRef: Batch,
    RecordRef: Record,
    VerdictWord: Verdict,
    PeriodWord: Period,
    RequestWord: Request,
    ForecasterRef: Forecaster,
}

macro_rules! compound {
    ($native:ty, $variant:ident) => {
        impl Native for $native {
            fn ty() -> Type {
                Type::$variant
            }
            #[inline]
            fn from_value(value: Value) -> Self {
                match value {
                    Value::$variant(inner) => inner,
                    _ => mistyped(),
                }
            }
            #[inline]
            fn into_value(self) -> Value {
                Value::$variant(self)
            }
        }
    };
}

compound!(Outcome, Outcome);
compound!(Rc<Distribution>, Distribution);
compound!(Rc<Profile>, Profile);
compound!(Rc<Forecast>, Forecast);

impl<T: Native> Native for Vec<T> {
    fn ty() -> Type {
        Type::list(T::ty())
    }
    fn from_value(value: Value) -> Self {
        value.into_list().iter().cloned().map(T::from_value).collect()
    }
    fn into_value(self) -> Value {
        Value::List(Rc::new(self.into_iter().map(T::into_value).collect()))
    }
}
