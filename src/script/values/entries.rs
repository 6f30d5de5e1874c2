//! The contents of a map. A small one is a record, whose fields machine code reads by their places.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::rc::Rc;

use rhai::ImmutableString;

use super::{Symbol, Value};
use crate::model::ListLayout;

#[derive(Clone, Debug, Default)]
pub struct Entries {
    /// In the order of the keys at first, and then as they are added and removed.
    entries: Vec<Entry>,
    /// The maps that one literal makes share this until their keys change.
    places: Rc<BTreeMap<ImmutableString, usize>>,
}

#[derive(Clone, Debug)]
struct Entry {
    key: ImmutableString,
    /// The key's symbol, if it was written in a script, which saves comparing text.
    label: Symbol,
    value: Value,
}

impl Entries {
    pub const LAYOUT: ListLayout =
        ListLayout::of::<Entry>(offset_of!(Entries, entries)).holding(offset_of!(Entry, value));
    pub const LABEL: usize = offset_of!(Entry, label);
    pub const UNLABELLED: Symbol = Symbol(u64::MAX);

    /// The keys must be in order, and all different.
    pub fn new(entries: impl IntoIterator<Item = (ImmutableString, Symbol, Value)>) -> Entries {
        let entries: Vec<_> =
            entries.into_iter().map(|(key, label, value)| Entry { key, label, value }).collect();
        let places = entries.iter().enumerate().map(|(place, entry)| (entry.key.clone(), place)).collect();
        Entries { entries, places: Rc::new(places) }
    }

    /// The same keys with other values, which are asked for by their places.
    pub fn filled(&self, mut value: impl FnMut(usize) -> Value) -> Entries {
        let entries = self.entries.iter().enumerate();
        let entry =
            |(place, it): (_, &Entry)| Entry { key: it.key.clone(), label: it.label, value: value(place) };
        Entries { entries: entries.map(entry).collect(), places: self.places.clone() }
    }

    pub fn get(&self, key: &ImmutableString) -> Option<&Value> {
        Some(&self.entries[*self.places.get(key)?].value)
    }

    pub fn get_mut(&mut self, key: &ImmutableString) -> Option<&mut Value> {
        Some(&mut self.entries[*self.places.get(key)?].value)
    }

    pub fn insert(&mut self, key: ImmutableString, value: Value) {
        if let Some(present) = self.get_mut(&key) {
            return present.set(value);
        }
        Rc::make_mut(&mut self.places).insert(key.clone(), self.entries.len());
        self.entries.push(Entry { key, label: Entries::UNLABELLED, value });
    }

    pub fn remove(&mut self, key: &ImmutableString) -> Option<Value> {
        let places = Rc::make_mut(&mut self.places);
        let place = places.remove(key)?;
        let removed = self.entries.swap_remove(place);
        places.extend(self.entries.get(place).map(|moved| (moved.key.clone(), place)));
        Some(removed.value)
    }

    pub fn unordered(&self) -> impl Iterator<Item = (&ImmutableString, &Value)> {
        self.entries.iter().map(|entry| (&entry.key, &entry.value))
    }

    /// In the order of the keys, as Rhai's maps are.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&ImmutableString, &Value)> {
        self.places.iter().map(|(key, &place)| (key, &self.entries[place].value))
    }
}
