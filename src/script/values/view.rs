//! A long list from the model, whose elements become values only as they are read.

use std::cell::{Cell, OnceCell};
use std::marker::PhantomData;
use std::rc::Rc;

use super::{Native, Spare, Type, Value, put_items};
use crate::model::{SharedList, Snapshot};

/// Reading one element costs about as much as converting this many in a row.
const COST_OF_A_READ: usize = 8;

#[derive(Debug)]
pub struct View {
    element: &'static Type,
    list: SharedList,
    /// Every element, once much of the list has been read.
    items: OnceCell<Rc<Vec<Value>>>,
    reads: Cell<usize>,
}

impl View {
    pub fn length(&self) -> usize {
        self.list.length()
    }

    pub fn get(&self, index: usize) -> Value {
        self.reads.update(|reads| reads + 1);
        let is_much_read = self.reads.get() * COST_OF_A_READ > self.length();
        Value::Word(
            self.element,
            if is_much_read { self.items()[index].word() } else { self.list.get(index) },
        )
    }

    pub fn items(&self) -> &Vec<Value> {
        self.items.get_or_init(|| {
            let mut items = Vec::with_capacity(self.length());
            self.list.each(|word| items.push(Value::Word(self.element, word)));
            Rc::new(items)
        })
    }

    pub fn settled(&self) -> Option<Rc<Vec<Value>>> {
        self.items.get().cloned()
    }
}

/// What a host function returns for a list of handles of type `T`.
pub struct Listed<T>(Snapshot, PhantomData<T>);

impl<T> From<Snapshot> for Listed<T> {
    fn from(snapshot: Snapshot) -> Self {
        Listed(snapshot, PhantomData)
    }
}

fn handle<T: Native>(word: u64) -> Value {
    T::from_word(word).into_value()
}

impl<T: Native> Native for Listed<T> {
    const IS_LIST: bool = true;

    fn ty() -> Type {
        Type::list(T::ty())
    }

    fn from_value(value: Value) -> Self {
        Snapshot::Copied(value.items().iter().map(Value::word).collect()).into()
    }

    fn into_value(self) -> Value {
        let mut value = Value::default();
        self.put(&mut value, &mut None);
        value
    }

    fn put(self, acc: &mut Value, spare: &mut Spare) -> u64 {
        match (self.0, handle::<T>(0)) {
            (Snapshot::Copied(words), _) => put_items(words.into_iter().map(handle::<T>), acc, spare),
            (Snapshot::Shared(list), Value::Word(element, _)) => {
                acc.set(Value::View(Rc::new(View {
                    element,
                    list,
                    items: OnceCell::new(),
                    reads: Cell::new(0),
                })));
            }
            _ => unreachable!("a handle is a word"),
        }
        0
    }
}
