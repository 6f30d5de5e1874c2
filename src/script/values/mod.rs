//! The values that pass between scripts and the model.
//!
//! A *word* is a value that fits in one `u64`: a number, a bool, an interned string or a handle such as a
//! worker.

mod dictionary;
mod entries;
pub mod fault;
mod packed;
mod types;
mod view;
pub mod vocabulary;

use std::any::TypeId;
use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexSet;
use rhai::{Dynamic, ImmutableString};
use smallvec::SmallVec;

pub use self::dictionary::{Dictionary, Key};
pub use self::entries::Entries;
pub use self::types::{Fit, Shape, Type};
pub use self::view::Listed;
use self::view::View;
use crate::forecast::Forecast;
use crate::model::{FreeProfile, Outcome, Outlook};
use crate::quantity::Distribution;

/// A value in lowered code. It carries its own type, so it needs no conversion when it is stored in a
/// variable of a wider type. Machine code reads it in place, so its layout is fixed.
#[derive(Clone, Debug)]
#[repr(u64)]
pub enum Value {
    Word(&'static Type, u64) = Value::WORD,
    /// Copied on write, since Rhai's arrays and maps are values.
    List(Rc<Vec<Value>>) = Value::LIST,
    Map(Rc<Entries>) = Value::MAP,
    Built(ImmutableString),
    /// It becomes a `List` if it is changed.
    View(Rc<View>),
    Dictionary(Rc<BTreeMap<Key, Value>>),
    Distribution(Rc<Distribution>),
    Profile(Rc<FreeProfile>),
    Forecast(Rc<Forecast>),
    Outlook(Rc<Outlook>),
    Outcome(Outcome),
}

impl Default for Value {
    fn default() -> Self {
        Value::Word(&Type::Unit, 0)
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Value {
        Value::List(Rc::new(items))
    }
}

impl Value {
    pub const WORD: u64 = 0;
    pub const LIST: u64 = 1;
    pub const MAP: u64 = 2;

    /// Assigns a new value. The old one is nearly always a word, and skipping its destructor saves a call.
    #[inline(always)]
    pub fn set(&mut self, value: Value) {
        match std::mem::replace(self, value) {
            word @ Value::Word(..) => std::mem::forget(word),
            other => drop(other),
        }
    }

    /// Its type without that of its elements, which is enough for [`Type::is_like`].
    pub fn shallow_type(&self) -> Type {
        match self {
            Value::Word(ty, _) => **ty,
            Value::Built(_) => Type::Built,
            Value::List(_) | Value::View(_) => Type::List(&Type::Never),
            Value::Map(_) => Type::Map(Shape::EMPTY),
            Value::Dictionary(_) => Type::EMPTY_DICTIONARY,
            Value::Distribution(_) => Type::Distribution,
            Value::Profile(_) => Type::Profile,
            Value::Forecast(_) => Type::Forecast,
            Value::Outlook(_) => Type::Outlook,
            Value::Outcome(_) => Type::Outcome,
        }
    }

    pub fn word(&self) -> u64 {
        let Value::Word(_, word) = self else { mistyped() };
        *word
    }

    /// Takes the word out without running the destructor, which a word does not need.
    pub fn into_word(self) -> u64 {
        std::mem::ManuallyDrop::new(self).word()
    }

    pub fn text<'a>(&'a self, symbols: &'a Symbols) -> &'a ImmutableString {
        if let Value::Built(text) = self { text } else { &symbols.0[self.word() as usize] }
    }

    pub fn items(&self) -> &Vec<Value> {
        match self {
            Value::List(items) => items,
            Value::View(view) => view.items(),
            _ => mistyped(),
        }
    }

    /// Unlike [`Value::items`], this and [`Value::item`] read no more of a view than they need.
    pub fn length(&self) -> usize {
        if let Value::View(view) = self { view.length() } else { self.items().len() }
    }

    pub fn item(&self, index: usize) -> Value {
        if let Value::View(view) = self { view.get(index) } else { self.items()[index].clone() }
    }

    /// Turns a view that has been read whole into a list, which machine code can read.
    pub fn settle(&mut self) {
        if let Value::View(view) = self
            && let Some(items) = view.settled()
        {
            *self = Value::List(items);
        }
    }

    pub fn items_mut(&mut self) -> &mut Vec<Value> {
        if let Value::View(view) = self {
            *self = view.items().clone().into();
        }
        let Value::List(items) = self else { mistyped() };
        Rc::make_mut(items)
    }

    pub fn entries(&self) -> &Entries {
        let Value::Map(entries) = self else { mistyped() };
        entries
    }

    pub fn entries_mut(&mut self) -> &mut Entries {
        let Value::Map(entries) = self else { mistyped() };
        Rc::make_mut(entries)
    }

    pub fn dictionary(&self) -> &BTreeMap<Key, Value> {
        let Value::Dictionary(entries) = self else { mistyped() };
        entries
    }

    pub fn dictionary_mut(&mut self) -> &mut BTreeMap<Key, Value> {
        let Value::Dictionary(entries) = self else { mistyped() };
        Rc::make_mut(entries)
    }

    /// The value as a message shows it. A handle is shown with its `id`.
    pub fn shown(&self, symbols: &Symbols) -> String {
        match self {
            _ if let Ok(key) = Key::of(self) => key.to_string(),
            Value::List(_) | Value::View(_) => {
                format!(
                    "[{}]",
                    self.items().iter().map(|item| item.shown(symbols)).collect::<Vec<_>>().join(", ")
                )
            }
            Value::Word(Type::Bool | Type::Float | Type::Text, _) | Value::Built(_) | Value::Map(_) => {
                self.to_dynamic(symbols).to_string()
            }
            _ => self.shallow_type().to_string(),
        }
    }

    /// Turns the integers of a value, at any depth, into floats.
    pub fn widened(&self) -> Value {
        match self {
            Value::List(items) => items.iter().map(Value::widened).collect::<Vec<_>>().into(),
            Value::Word(Type::Int, word) => (word.cast_signed() as f64).into_value(),
            other => other.clone(),
        }
    }

    /// `None` if `value` is not of type `ty`.
    pub fn from_dynamic(value: &Dynamic, ty: Type, fit: Fit, symbols: &mut Symbols) -> Option<Value> {
        Some(match ty {
            Type::Never | Type::Unknown => return None,
            Type::Unit => value.as_unit().ok()?.into_value(),
            Type::Bool => value.as_bool().ok()?.into_value(),
            Type::Int => value.as_int().ok()?.into_value(),
            Type::Float if fit == Fit::Widening && value.is_int() => {
                (value.as_int().ok()? as f64).into_value()
            }
            Type::Float => value.as_float().ok()?.into_value(),
            Type::Text => symbols.intern(&value.as_immutable_string_ref().ok()?).into_value(),
            Type::Built => Value::Built(value.as_immutable_string_ref().ok()?.clone()),
            Type::List(element) => {
                let items = value.as_array_ref().ok()?;
                let items = items.iter().map(|item| Value::from_dynamic(item, *element, fit, symbols));
                items.collect::<Option<Vec<_>>>()?.into()
            }
            Type::Map(shape) => {
                let map = value.as_map_ref().ok()?;
                let entries = map.iter().map(|(key, item)| {
                    let label = shape.place(key).map_or(Entries::UNLABELLED, |_| symbols.intern(key));
                    Some((
                        key.as_str().into(),
                        label,
                        Value::from_dynamic(item, shape.get(Some(key)), fit, symbols)?,
                    ))
                });
                Value::Map(Rc::new(Entries::new(entries.collect::<Option<Vec<_>>>()?)))
            }
            Type::Dictionary(&[keys, items]) => {
                let dictionary = value.read_lock::<Dictionary>()?;
                let entries = dictionary.entries().iter().map(|(&key, item)| {
                    key.ty()
                        .fits(keys, Fit::Exact)
                        .then_some(key)
                        .zip(Value::from_dynamic(item, items, fit, symbols))
                });
                Value::Dictionary(Rc::new(entries.collect::<Option<_>>()?))
            }
            Type::Union(members) => {
                members.iter().find_map(|&member| Value::from_dynamic(value, member, Fit::Exact, symbols))?
            }
            other => handle_value(value, other).or_else(|| object_value(value, other))?,
        })
    }

    pub fn to_dynamic(&self, symbols: &Symbols) -> Dynamic {
        match self {
            Value::Word(Type::Unit | Type::Never, _) => Dynamic::UNIT,
            Value::Word(Type::Bool, word) => (*word != 0).into(),
            Value::Word(Type::Int, word) => word.cast_signed().into(),
            Value::Word(Type::Float, word) => f64::from_bits(*word).into(),
            Value::Word(Type::Text, _) | Value::Built(_) => self.text(symbols).clone().into(),
            Value::Word(handle, word) => handle_dynamic(*word, **handle),
            Value::List(_) | Value::View(_) => {
                Dynamic::from_array(self.items().iter().map(|item| item.to_dynamic(symbols)).collect())
            }
            Value::Map(entries) => Dynamic::from_map(
                entries.iter().map(|(key, item)| (key.as_str().into(), item.to_dynamic(symbols))).collect(),
            ),
            Value::Dictionary(entries) => Dynamic::from(
                entries.iter().map(|(&key, item)| (key, item.to_dynamic(symbols))).collect::<Dictionary>(),
            ),
            object => object_dynamic(object.clone()),
        }
    }
}

#[cold]
fn mistyped() -> ! {
    unreachable!("a value is only read as the type that it was checked to have")
}

/// An interned string. Its number depends on the order of interning, so no result may depend on that number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Symbol(pub u64);

#[derive(Clone, Debug, Default)]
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

/// An empty list, kept so that the next list can reuse its allocation.
pub type Spare = Option<Rc<Vec<Value>>>;

/// A Rust type that a function of the table may take or return.
pub trait Native: Sized + 'static {
    const IS_WORD: bool = false;
    const IS_LIST: bool = false;

    fn ty() -> Type;
    fn from_value(value: Value) -> Self;
    fn into_value(self) -> Value;

    fn copy_of(value: &Value) -> Self {
        Self::from_value(value.clone())
    }

    fn from_word(word: u64) -> Self {
        Self::from_value(Value::Word(&Type::Unit, word))
    }

    /// Gives it as the result of lowered code: as a word, or else in the accumulator.
    fn put(self, acc: &mut Value, _spare: &mut Spare) -> u64 {
        acc.set(self.into_value());
        0
    }
}

/// A parameter that takes a value of any type.
impl Native for Value {
    fn ty() -> Type {
        Type::Unknown
    }
    fn from_value(value: Value) -> Self {
        value
    }
    fn into_value(self) -> Value {
        self
    }
}

macro_rules! word {
    ($native:ty, $ty:ident, $from:expr, $into:expr) => {
        impl Native for $native {
            const IS_WORD: bool = true;

            fn ty() -> Type {
                Type::$ty
            }
            fn from_value(value: Value) -> Self {
                $from(value.into_word())
            }
            fn into_value(self) -> Value {
                Value::Word(&Type::$ty, $into(self))
            }
            fn put(self, _: &mut Value, _: &mut Spare) -> u64 {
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

        pub fn handle_id(ty: Type) -> Option<TypeId> {
            match ty {
                $(Type::$ty => Some(TypeId::of::<$name>()),)*
                _ => None,
            }
        }

        pub fn handle_word(value: &Dynamic, ty: Type) -> Option<u64> {
            handle_value(value, ty).map(|handle| handle.word())
        }

        fn handle_value(value: &Dynamic, ty: Type) -> Option<Value> {
            match ty {
                $(Type::$ty => Some(value.read_lock::<$name>()?.into_value()),)*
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
        pub fn name_types(module: &mut rhai::Module) {
            $(module.set_custom_type::<$name>(&Type::$ty.to_string());)*
            name_objects(module);
        }
    };
}

handles! {
    /// The global `run`, whose word is always 0.
    RunRef: Run,
    /// The index of a worker.
    WorkerRef: Worker,
    TaskRef: Task,
    /// The high half is a serial number, and the low half is a slot that later workunits reuse.
    WorkunitRef: Workunit,
    BatchRef: Batch,
    RecordRef: Record,
    VerdictWord: Verdict,
    PeriodWord: Period,
    RequestWord: Request,
    ForecasterRef: Forecaster,
    TimerRef: Timer,
}

/// The model's own types that are more than a word.
macro_rules! objects {
    ($($variant:ident: $native:ty,)*) => {
        $(impl Native for $native {
            fn ty() -> Type {
                Type::$variant
            }
            fn from_value(value: Value) -> Self {
                let Value::$variant(inner) = value else { mistyped() };
                inner
            }
            fn copy_of(value: &Value) -> Self {
                let Value::$variant(inner) = value else { mistyped() };
                Clone::clone(inner)
            }
            fn into_value(self) -> Value {
                Value::$variant(self)
            }
        })*

        pub fn object_id(ty: Type) -> Option<TypeId> {
            match ty {
                $(Type::$variant => Some(TypeId::of::<$native>()),)*
                _ => None,
            }
        }

        fn object_value(value: &Dynamic, ty: Type) -> Option<Value> {
            match ty {
                $(Type::$variant => Some(<$native>::clone(&*value.read_lock()?).into_value()),)*
                _ => None,
            }
        }

        fn object_dynamic(object: Value) -> Dynamic {
            match object {
                $(Value::$variant(inner) => Dynamic::from(inner),)*
                _ => mistyped(),
            }
        }

        fn name_objects(module: &mut rhai::Module) {
            $(module.set_custom_type::<$native>(&Type::$variant.to_string());)*
        }
    };
}

objects! {
    Outcome: Outcome,
    Distribution: Rc<Distribution>,
    Profile: Rc<FreeProfile>,
    Forecast: Rc<Forecast>,
    Outlook: Rc<Outlook>,
}

/// A list that is nearly always short, and so is not allocated.
pub type Few<T> = SmallVec<[T; 8]>;

fn put_items(values: impl Iterator<Item = Value>, acc: &mut Value, spare: &mut Spare) {
    let mut list = spare.take().unwrap_or_default();
    Rc::make_mut(&mut list).extend(values);
    acc.set(Value::List(list));
}

macro_rules! lists {
    ($($list:ident),*) => {$(
        impl<T: Native> Native for $list<T> {
            const IS_LIST: bool = true;

            fn ty() -> Type {
                Type::list(T::ty())
            }
            fn from_value(value: Value) -> Self {
                value.items().iter().map(T::copy_of).collect()
            }
            fn into_value(self) -> Value {
                Value::List(Rc::new(self.into_iter().map(T::into_value).collect()))
            }
            fn put(self, acc: &mut Value, spare: &mut Spare) -> u64 {
                put_items(self.into_iter().map(T::into_value), acc, spare);
                0
            }
        }
    )*};
}

lists!(Vec, Few);
