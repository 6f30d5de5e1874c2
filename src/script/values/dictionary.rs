//! Dictionaries, which are maps whose keys are integers or handles. Rhai's own maps take only strings.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use rhai::Dynamic;

use super::fault::Fault;
use super::{Native, Type, Value, handle_dynamic, handle_value};

static KEY_TYPES: [Type; 5] = [Type::Int, Type::Worker, Type::Task, Type::Workunit, Type::Batch];

/// Keys of one type are in the order of their values or `id`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// An index into [`KEY_TYPES`].
    kind: usize,
    /// An integer, or a handle's word less 2^63, which keeps its order.
    number: i64,
}

impl Key {
    /// The part of a type that can be a key.
    pub fn part_of(ty: Type) -> Type {
        ty.members().into_iter().filter(|member| KEY_TYPES.contains(member)).fold(Type::Never, Type::join)
    }

    pub fn of(value: &Value) -> Result<Key, Fault> {
        match *value {
            Value::Word(Type::Int, word) => Ok(Key { kind: 0, number: word.cast_signed() }),
            Value::Word(ty, word) if let Some(kind) = KEY_TYPES.iter().position(|it| it == ty) => {
                Ok(Key { kind, number: word.cast_signed() ^ i64::MIN })
            }
            _ => Err(Key::refusal()),
        }
    }

    pub fn of_dynamic(value: &Dynamic) -> Result<Key, Fault> {
        let handle = || KEY_TYPES.iter().find_map(|&ty| handle_value(value, ty));
        Key::of(&value.as_int().ok().map(i64::into_value).or_else(handle).ok_or_else(Key::refusal)?)
    }

    pub fn refusal() -> Fault {
        Fault::new("a dictionary's key must be an integer, a worker, a task, a workunit or a batch")
            .hint("for keys that are strings, use a map: `#{}`")
    }

    pub fn missing(self) -> Fault {
        Fault::new(format!("the dictionary has no key `{self}`"))
            .hint("test for it with `key in dictionary`, or write `dictionary.get(key) ?? 0`")
    }

    pub fn ty(self) -> Type {
        KEY_TYPES[self.kind]
    }

    fn word(self) -> u64 {
        if self.kind == 0 { self.number } else { self.number ^ i64::MIN }.cast_unsigned()
    }

    pub fn value(self) -> Value {
        Value::Word(&KEY_TYPES[self.kind], self.word())
    }

    pub fn to_dynamic(self) -> Dynamic {
        match self.ty() {
            Type::Int => self.number.into(),
            handle => handle_dynamic(self.word(), handle),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty() {
            Type::Int => write!(f, "{}", self.number),
            Type::Worker => write!(f, "worker {}", self.word()),
            // The high half of the other handles is their `id`.
            handle => write!(f, "{handle} {}", self.word() >> u32::BITS),
        }
    }
}

/// A dictionary as the interpreter holds it. It is a value, and is copied on write.
#[derive(Clone, Default)]
pub struct Dictionary {
    entries: Rc<BTreeMap<Key, Dynamic>>,
    /// Its elements at any depth. Rhai cannot see into a dictionary, and so cannot limit its size.
    size: usize,
}

impl Dictionary {
    pub fn entries(&self) -> &BTreeMap<Key, Dynamic> {
        &self.entries
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn insert(&mut self, key: Key, item: Dynamic) {
        self.remove(key);
        self.size += 1 + size(&item);
        Rc::make_mut(&mut self.entries).insert(key, item);
    }

    pub fn remove(&mut self, key: Key) -> Option<Dynamic> {
        Rc::make_mut(&mut self.entries).remove(&key).inspect(|item| self.size -= 1 + size(item))
    }
}

impl FromIterator<(Key, Dynamic)> for Dictionary {
    fn from_iter<I: IntoIterator<Item = (Key, Dynamic)>>(entries: I) -> Dictionary {
        let entries: BTreeMap<_, _> = entries.into_iter().collect();
        Dictionary { size: entries.values().map(|item| 1 + size(item)).sum(), entries: Rc::new(entries) }
    }
}

/// The elements in a value, at any depth. A string counts as those that would take its room.
fn size(value: &Dynamic) -> usize {
    if let Ok(items) = value.as_array_ref() {
        items.iter().map(|item| 1 + size(item)).sum()
    } else if let Ok(map) = value.as_map_ref() {
        map.values().map(|item| 1 + size(item)).sum()
    } else if let Ok(text) = value.as_immutable_string_ref() {
        text.len() / size_of::<Value>()
    } else {
        value.read_lock::<Dictionary>().map_or(0, |dictionary| dictionary.size)
    }
}
