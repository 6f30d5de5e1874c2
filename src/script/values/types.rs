//! The types of the values that scripts work with, as the check infers them.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::hash::Hash;
use std::mem::discriminant;

use rhai::{Array, Dynamic, ImmutableString};

use super::{Dictionary, handle_id, object_id};

/// Limits on the size of a type, without which the type of `a = [a]` would grow for ever. A type that exceeds
/// them becomes `Unknown`.
const DEEPEST: usize = 7;
const MOST_PARTS: usize = 1000;

/// The parts of a compound type are interned, which keeps it small and `Copy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Type {
    /// Has no values: the type of `throw`, and of the elements of `[]`.
    Never,
    Unit,
    Bool,
    Int,
    Float,
    /// A string that is interned, and so a word.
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
    Outlook,
    Timer,
    /// A string that may have been built during the run. Such strings are not interned, since that would
    /// never free them.
    Built,
    List(&'static Type),
    Map(&'static Shape),
    /// The types of its keys, and of what is under them.
    Dictionary(&'static [Type; 2]),
    /// Any of two or more types, in order, of which no two are [alike](Type::is_like).
    Union(&'static Vec<Type>),
    /// Anything, including what only the interpreter can hold.
    Unknown,
}

/// What a map holds under each key, if it has that key.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape {
    /// For the keys that are written in the script.
    fields: BTreeMap<String, Type>,
    /// For the keys that are computed, which may be any.
    computed: Type,
}

impl Shape {
    pub const EMPTY: &Shape = &Shape { fields: BTreeMap::new(), computed: Type::Never };

    /// Where a key that is written in the script comes among all such keys.
    pub fn place(&self, key: &str) -> Option<usize> {
        self.fields.keys().position(|field| field == key)
    }

    /// The type of what is under `key`, or under any key if it is `None`.
    pub fn get(&self, key: Option<&str>) -> Type {
        match key {
            Some(key) => self.fields.get(key).map_or(self.computed, |field| field.join(self.computed)),
            None => self.fields.values().copied().fold(self.computed, Type::join),
        }
    }
}

thread_local! {
    static TYPES: RefCell<HashSet<&'static Type>> = RefCell::default();
    static SHAPES: RefCell<HashSet<&'static Shape>> = RefCell::default();
    static PAIRS: RefCell<HashSet<&'static [Type; 2]>> = RefCell::default();
    static UNIONS: RefCell<HashSet<&'static Vec<Type>>> = RefCell::default();
}

fn intern<T: Eq + Hash>(known: &mut HashSet<&'static T>, value: T) -> &'static T {
    known.get(&value).copied().unwrap_or_else(|| {
        let value = Box::leak(Box::new(value));
        known.insert(value);
        value
    })
}

impl Type {
    pub const EMPTY_DICTIONARY: Type = Type::Dictionary(&[Type::Never; 2]);

    /// One type for each kind of value but lists, maps and dictionaries.
    pub const SIMPLE: &[Type] = {
        &[
            Type::Unit,
            Type::Bool,
            Type::Int,
            Type::Float,
            Type::Text,
            Type::Run,
            Type::Worker,
            Type::Task,
            Type::Workunit,
            Type::Batch,
            Type::Record,
            Type::Verdict,
            Type::Period,
            Type::Request,
            Type::Outcome,
            Type::Distribution,
            Type::Profile,
            Type::Forecaster,
            Type::Forecast,
            Type::Outlook,
            Type::Timer,
        ]
    };

    /// The first byte of one of [`Type::SIMPLE`], which are declared in that order after `Never`.
    pub fn tag(self) -> u8 {
        (1..).zip(Type::SIMPLE).find(|it| *it.1 == self).map_or(0, |(tag, _)| tag)
    }

    pub fn interned(self) -> &'static Type {
        TYPES.with_borrow_mut(|known| intern(known, self))
    }

    pub fn list(element: Type) -> Type {
        Type::List(element.interned()).bounded()
    }

    /// A map with these entries. A key of `None` stands for keys that are computed during the run.
    pub fn map<'k>(entries: impl IntoIterator<Item = (Option<&'k str>, Type)>) -> Type {
        let mut shape = Shape { fields: BTreeMap::new(), computed: Type::Never };
        for (key, ty) in entries {
            let known = match key {
                Some(key) => shape.fields.entry(key.to_owned()).or_insert(ty),
                None => &mut shape.computed,
            };
            *known = known.join(ty);
        }
        Type::Map(SHAPES.with_borrow_mut(|known| intern(known, shape))).bounded()
    }

    pub fn dictionary(keys: Type, items: Type) -> Type {
        Type::Dictionary(PAIRS.with_borrow_mut(|known| intern(known, [keys, items]))).bounded()
    }

    /// Whether it is a list, a map or a dictionary.
    pub fn is_collection(self) -> bool {
        matches!(self, Type::List(_) | Type::Map(_) | Type::Dictionary(_))
    }

    /// The types directly inside it.
    pub fn parts(self) -> Vec<Type> {
        match self {
            Type::List(element) => vec![*element],
            Type::Map(shape) => shape.fields.values().copied().chain([shape.computed]).collect(),
            Type::Dictionary(parts) => parts.to_vec(),
            Type::Union(members) => members.clone(),
            _ => Vec::new(),
        }
    }

    fn bounded(self) -> Type {
        fn is_within(ty: Type, depth: usize, count: &mut usize) -> bool {
            let depth = depth + usize::from(ty.is_collection());
            *count += 1;
            ty != Type::Unknown
                && depth <= DEEPEST
                && *count <= MOST_PARTS
                && ty.parts().into_iter().all(|part| is_within(part, depth, count))
        }
        if is_within(self, 0, &mut 0) { self } else { Type::Unknown }
    }

    /// Whether a value of this type is one `u64`.
    pub fn is_word(self) -> bool {
        use Type::{Built, Distribution, Forecast, Outcome, Outlook, Profile, Union, Unknown};
        !self.is_collection()
            && !matches!(
                self,
                Outcome | Distribution | Profile | Forecast | Outlook | Built | Union(_) | Unknown
            )
    }

    pub fn is_string(self) -> bool {
        matches!(self, Type::Text | Type::Built)
    }

    pub fn is_union(self) -> bool {
        matches!(self, Type::Union(_))
    }

    /// Whether the two are one type to Rhai, which does not tell lists or maps apart by their elements.
    pub fn is_like(self, other: Type) -> bool {
        discriminant(&self) == discriminant(&other) || (self.is_string() && other.is_string())
    }

    /// The types that a value may turn out to have, none of which is a union.
    pub fn members(self) -> Vec<Type> {
        match self {
            Type::Never => Vec::new(),
            Type::Union(members) => members.clone(),
            single => vec![single],
        }
    }

    /// The type that holds the values of both.
    pub fn join(self, other: Type) -> Type {
        match (self, other) {
            _ if self == other => self,
            (Type::Unknown, _) | (_, Type::Unknown) => Type::Unknown,
            (Type::Never, either) | (either, Type::Never) => either,
            _ if self.is_string() && other.is_string() => Type::Built,
            (Type::List(a), Type::List(b)) => Type::list(a.join(*b)),
            (Type::Dictionary(a), Type::Dictionary(b)) => Type::dictionary(a[0].join(b[0]), a[1].join(b[1])),
            (Type::Map(a), Type::Map(b)) => Type::map([a, b].into_iter().flat_map(|shape| {
                shape.fields.iter().map(|(key, ty)| (Some(key.as_str()), *ty)).chain([(None, shape.computed)])
            })),
            _ => {
                let mut members = self.members();
                for member in other.members() {
                    match members.iter_mut().find(|known| known.is_like(member)) {
                        Some(known) => *known = known.join(member),
                        None => members.push(member),
                    }
                }
                members.sort();
                Type::Union(UNIONS.with_borrow_mut(|known| intern(known, members))).bounded()
            }
        }
    }

    /// Whether a value of this type will do for `wanted`.
    pub fn fits(self, wanted: Type, fit: Fit) -> bool {
        match (self, wanted) {
            (Type::Never, _) => true,
            (Type::Int, Type::Float) => fit == Fit::Widening,
            (Type::List(given), Type::List(wanted)) => given.fits(*wanted, fit),
            (Type::Union(members), _) => members.iter().all(|member| member.fits(wanted, fit)),
            (_, Type::Built | Type::Map(_) | Type::Dictionary(_) | Type::Union(_)) => {
                self.join(wanted) == wanted
            }
            _ => self == wanted,
        }
    }

    /// `Unknown` for what no [`Value`](super::value::Value) can hold, such as a closure.
    pub fn of(value: &Dynamic) -> Type {
        if let Ok(items) = value.as_array_ref() {
            return Type::list(items.iter().map(Type::of).fold(Type::Never, Type::join));
        }
        if let Ok(map) = value.as_map_ref() {
            let is_record = map.len() < MOST_PARTS / 10;
            return Type::map(
                map.iter().map(|(key, item)| (is_record.then_some(key.as_str()), Type::of(item))),
            );
        }
        if let Some(dictionary) = value.read_lock::<Dictionary>() {
            let entries = dictionary.entries();
            let keys = entries.keys().map(|key| key.ty()).fold(Type::Never, Type::join);
            return Type::dictionary(keys, entries.values().map(Type::of).fold(Type::Never, Type::join));
        }
        let id = Some(value.type_id());
        Type::SIMPLE.iter().copied().find(|ty| ty.rhai_id() == id).unwrap_or(Type::Unknown)
    }

    /// The Rust type that Rhai holds for this type.
    pub fn rhai_id(self) -> Option<TypeId> {
        Some(match self {
            Type::Never | Type::Union(_) | Type::Unknown => return None,
            Type::Unit => TypeId::of::<()>(),
            Type::Bool => TypeId::of::<bool>(),
            Type::Int => TypeId::of::<i64>(),
            Type::Float => TypeId::of::<f64>(),
            Type::Text | Type::Built => TypeId::of::<ImmutableString>(),
            Type::List(_) => TypeId::of::<Array>(),
            Type::Map(_) => TypeId::of::<rhai::Map>(),
            Type::Dictionary(_) => TypeId::of::<Dictionary>(),
            other => return handle_id(other).or(object_id(other)),
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Unit => f.write_str("()"),
            Type::Text | Type::Built => f.write_str("string"),
            Type::Unknown => f.write_str("any"),
            Type::List(Type::Never) => f.write_str("[]"),
            Type::List(element) => write!(f, "[{element}]"),
            Type::Map(_) => f.write_str("map"),
            Type::Dictionary(_) => f.write_str("dictionary"),
            Type::Union(members) => {
                f.write_str(&members.iter().map(Type::to_string).collect::<Vec<_>>().join(" or "))
            }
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
