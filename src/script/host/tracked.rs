//! The state that scripts keep between calls. Each `track` adds a column, which has a cell for each owner:
//! the run, a worker, its record of a workload, a workunit or a batch.

use std::mem::offset_of;

use rhai::Dynamic;

use super::Host;
use super::tracked_words::Rows;
use crate::model::{BatchId, ListLayout};
use crate::script::values::fault::Fault;
use crate::script::values::{BatchRef, Fit, Symbols, Type, Value, WorkunitRef};

/// The columns of every attachment of a run.
#[derive(Clone, Default)]
pub struct State {
    columns: Vec<TrackedColumn>,
    /// The cells that are words, with one table for each attachment and kind of owner.
    rows: Vec<Rows>,
    /// For each column, its cells if they are of a known type that is more than a word.
    values: Vec<Store<Value>>,
    /// The indexes of the tables to prefetch for a worker, for a workunit, and for a record.
    previewed: [Vec<usize>; 3],
    /// The attachments whose lowered code may no longer run, because interpreted code stored a value of
    /// another type in one of their columns.
    widened: Vec<usize>,
    attachments: usize,
    watch: Option<Watch>,
    /// Whether there has ever been a watch, in a form that machine code can read.
    is_watched: bool,
}

/// More changes than this are not listed one by one.
const MOST_CHANGES: usize = 1 << 16;

/// The changes to some columns since they were last asked for.
#[derive(Clone)]
struct Watch {
    columns: Vec<(Field, Type)>,
    /// The kind and the handle of each owner.
    changes: Vec<(Type, u64)>,
}

#[derive(Clone)]
pub struct TrackedColumn {
    attachment: usize,
    pub name: String,
    /// `Run`, `Worker`, `Record`, `Workunit` or `Batch`, or `Never` if scripts cannot name the column.
    pub owner: Type,
    /// Whether the next link of a chain starts with its predecessor's value.
    inherited: bool,
    /// Where its cells are if they are words.
    pub field: Field,
    cells: Cells,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub rows: usize,
    pub place: usize,
}

#[derive(Clone)]
enum Cells {
    Words(&'static Type),
    Typed(Type),
    Untyped(Store<Dynamic>),
}

/// The cells of one column. It grows on writing, so owners after the last one written take no memory.
#[derive(Clone)]
struct Store<T> {
    initial: T,
    /// Each value with the handle of its owner. Workunits reuse slots, and a value under an older handle
    /// counts as unset.
    cells: Vec<(u64, T)>,
}

/// Finds an owner's cell in any column for that kind of owner.
#[derive(Clone, Copy)]
pub struct OwnerKey {
    pub index: usize,
    pub handle: u64,
}

impl OwnerKey {
    pub const RUN: OwnerKey = OwnerKey { index: 0, handle: 0 };

    /// The list in which an owner must still be, if it is of a kind that is forgotten.
    pub fn owners(owner: Type) -> Option<ListLayout> {
        match owner {
            Type::Workunit => Some(Host::WORKUNITS),
            Type::Batch => Some(Host::BATCHES),
            _ => None,
        }
    }

    /// Fails for a workunit that is gone.
    #[inline(always)]
    pub fn of(host: &Host, owner: Type, handle: u64) -> Result<OwnerKey, Fault> {
        let index = match owner {
            Type::Workunit => host.workunit_slot(WorkunitRef(handle))?,
            Type::Batch => host.batch(BatchRef(handle)).map(|_| BatchId::from_bits(handle).slot())?,
            _ => handle as usize,
        };
        Ok(OwnerKey { index, handle })
    }
}

impl<T: Clone> Store<T> {
    fn new(initial: T) -> Self {
        Store { initial, cells: Vec::new() }
    }

    fn get(&self, cell: OwnerKey) -> &T {
        match self.cells.get(cell.index) {
            Some((handle, value)) if *handle == cell.handle => value,
            _ => &self.initial,
        }
    }

    fn get_mut(&mut self, cell: OwnerKey) -> &mut T {
        if cell.index >= self.cells.len() {
            self.cells.resize(cell.index + 1, (cell.handle, self.initial.clone()));
        }
        let (handle, value) = &mut self.cells[cell.index];
        if *handle != cell.handle {
            (*handle, *value) = (cell.handle, self.initial.clone());
        }
        value
    }

    fn copy(&mut self, from: OwnerKey, to: OwnerKey) {
        *self.get_mut(to) = self.get(from).clone();
    }

    fn map<U>(&self, f: impl Fn(&T) -> U) -> Store<U> {
        let cells = self.cells.iter().map(|(handle, value)| (*handle, f(value))).collect();
        Store { initial: f(&self.initial), cells }
    }
}

impl TrackedColumn {
    /// `Unknown` if only the interpreter can read it.
    pub fn ty(&self) -> Type {
        match self.cells {
            Cells::Words(ty) => *ty,
            Cells::Typed(ty) => ty,
            Cells::Untyped(_) => Type::Unknown,
        }
    }
}

/// The most tables to prefetch for one owner. With scripts on many groups or workloads, most tables would be
/// fetched in vain.
const MOST_PREVIEWED: usize = 4;

fn previewed(owner: Type) -> Option<usize> {
    match owner {
        Type::Worker => Some(0),
        Type::Workunit => Some(1),
        Type::Record => Some(2),
        _ => None,
    }
}

impl State {
    /// The `Vec` of words of each table, and the `Vec` of cells of each column.
    pub const WORDS: ListLayout = ListLayout::of::<Rows>(offset_of!(State, rows)).holding(Rows::WORDS);
    pub const CELLS: ListLayout =
        ListLayout::of::<Store<Value>>(offset_of!(State, values)).holding(offset_of!(Store<Value>, cells));
    pub const IS_WATCHED: usize = offset_of!(State, is_watched);

    /// Makes room for one more attachment, and returns its number.
    pub fn attach(&mut self) -> usize {
        self.attachments += 1;
        self.attachments - 1
    }

    pub fn track(
        &mut self,
        attachment: usize,
        owner: Type,
        inherited: bool,
        name: &str,
        initial: Dynamic,
        symbols: &mut Symbols,
    ) {
        let ty = Type::of(&initial);
        let typed = Value::from_dynamic(&initial, ty, Fit::Exact, symbols);
        let cells = if typed.is_some() { Cells::Typed(ty) } else { Cells::Untyped(Store::new(initial)) };
        self.values.push(Store::new(typed.unwrap_or_default()));
        let sibling = self.columns(attachment).find(|(_, column)| column.owner == owner);
        let rows = sibling.map(|(_, column)| column.field.rows).unwrap_or_else(|| self.add_rows(owner));
        let field = Field { rows, place: self.rows[rows].add_field() };
        self.columns.push(TrackedColumn {
            attachment,
            name: name.to_owned(),
            owner,
            inherited,
            field,
            cells,
        });
    }

    /// Adds a column that scripts cannot name. It has one cell, [`OwnerKey::RUN`], which is always written before
    /// it is read. Its type is therefore only that of what is written. Returns its number.
    pub fn add_mailbox(&mut self, attachment: usize, name: &str) -> usize {
        let (owner, cells) = (Type::Never, Cells::Typed(Type::Never));
        self.values.push(Store::new(Value::default()));
        let rows = self.add_rows(owner);
        let field = Field { rows, place: self.rows[rows].add_field() };
        self.columns.push(TrackedColumn {
            attachment,
            name: name.to_owned(),
            owner,
            inherited: false,
            field,
            cells,
        });
        self.columns.len() - 1
    }

    fn add_rows(&mut self, owner: Type) -> usize {
        if let Some(previewed) = previewed(owner).map(|kind| &mut self.previewed[kind]) {
            previewed.extend((previewed.len() < MOST_PREVIEWED).then_some(self.rows.len()));
        }
        self.rows.push(Rows::default());
        self.rows.len() - 1
    }

    /// Prefetches the tracked words of the worker, record or workunit with this index.
    pub fn prefetch(&self, owner: Type, index: usize) {
        for &rows in previewed(owner).map_or(&[][..], |kind| &self.previewed[kind]) {
            self.rows[rows].prefetch(index);
        }
    }

    /// Hands the state that is tracked for a chain on to its next link.
    pub fn inherit(&mut self, from: OwnerKey, to: OwnerKey) {
        for (column, values) in self.columns.iter_mut().zip(&mut self.values).filter(|it| it.0.inherited) {
            let (rows, place) = (&mut self.rows[column.field.rows], column.field.place);
            match &mut column.cells {
                Cells::Words(_) => rows.set(place, to, rows.get(place, from)),
                Cells::Typed(_) => values.copy(from, to),
                Cells::Untyped(store) => store.copy(from, to),
            }
        }
    }

    /// The number of a column.
    pub fn find(&self, attachment: usize, owner: Type, name: &str) -> Option<usize> {
        self.columns(attachment)
            .find(|(_, column)| column.owner == owner && column.name == name)
            .map(|found| found.0)
    }

    /// An attachment's columns, each with its number.
    pub fn columns(&self, attachment: usize) -> impl Iterator<Item = (usize, &TrackedColumn)> {
        self.columns.iter().enumerate().filter(move |(_, column)| column.attachment == attachment)
    }

    /// Settles a column's type before the run, as the checker finds it from the assignments. A type
    /// that does not hold all of the present one makes the column `Unknown`.
    pub fn refine(&mut self, column: usize, refined: Type, symbols: &Symbols) {
        let TrackedColumn { cells, field, .. } = &mut self.columns[column];
        let (rows, store) = (&mut self.rows[field.rows], &mut self.values[column]);
        match cells {
            Cells::Typed(ty) if ty.fits(refined, Fit::Exact) && refined.is_word() => {
                rows.set_initial(field.place, store.initial.word());
                for (index, (handle, value)) in store.cells.iter().enumerate() {
                    rows.set(field.place, OwnerKey { index, handle: *handle }, value.word());
                }
                *cells = Cells::Words(refined.interned());
            }
            Cells::Typed(ty) if ty.fits(refined, Fit::Exact) => *ty = refined,
            Cells::Typed(_) => {
                *cells = Cells::Untyped(store.map(|value| value.to_dynamic(symbols)));
                store.cells = Vec::new();
            }
            Cells::Words(ty) if **ty != refined => {
                let dynamic = |word| Value::Word(ty, word).to_dynamic(symbols);
                let mut store = Store::new(dynamic(rows.initial(field.place)));
                rows.cells().for_each(|cell| *store.get_mut(cell) = dynamic(rows.get(field.place, cell)));
                *cells = Cells::Untyped(store);
            }
            Cells::Words(_) | Cells::Untyped(_) => {}
        }
    }

    /// Whether the attachment's lowered code may no longer run.
    pub fn is_widened(&self, attachment: usize) -> bool {
        self.widened.contains(&attachment)
    }

    /// Whether any attachment's lowered code may no longer run.
    pub fn has_widened(&self) -> bool {
        !self.widened.is_empty()
    }

    /// Forgets that a script's top level changed the types of columns, since no code had been lowered by
    /// then.
    pub fn loaded(&mut self, attachment: usize) {
        self.widened.retain(|&other| other != attachment);
    }

    /// The words in a row of the field's table.
    pub fn width(&self, field: Field) -> usize {
        self.rows[field.rows].width()
    }

    pub fn word(&self, field: Field, cell: OwnerKey) -> u64 {
        self.rows[field.rows].get(field.place, cell)
    }

    #[inline(always)]
    pub fn set_word(&mut self, field: Field, cell: OwnerKey, word: u64) {
        if self.watch.is_some() && self.word(field, cell) != word {
            self.note_change(field, cell);
        }
        self.rows[field.rows].set(field.place, cell, word);
    }

    pub fn column(&self, number: usize) -> &TrackedColumn {
        &self.columns[number]
    }

    /// The owners whose cells in these columns may have changed since the last call. `None` if that is not known,
    /// as at the first call.
    pub fn watch(&mut self, columns: &[usize]) -> Option<std::vec::Drain<'_, (Type, u64)>> {
        if self.watch.is_none() {
            let columns =
                columns.iter().map(|&it| (self.columns[it].field, self.columns[it].owner)).collect();
            (self.watch, self.is_watched) = (Some(Watch { columns, changes: Vec::new() }), true);
            return None;
        }
        self.watch.as_mut().map(|watch| watch.changes.drain(..))
    }

    #[inline(never)]
    fn note_change(&mut self, field: Field, cell: OwnerKey) {
        if let Some(Watch { columns, changes }) = &mut self.watch
            && let Some(&(_, owner)) = columns.iter().find(|column| column.0 == field)
        {
            changes.push((owner, cell.handle));
            self.watch.take_if(|watch| watch.changes.len() > MOST_CHANGES);
        }
    }

    /// A cell of a column whose type is known, and is more than a word.
    pub fn get(&self, column: usize, cell: OwnerKey) -> &Value {
        self.values[column].get(cell)
    }

    pub fn get_mut(&mut self, column: usize, cell: OwnerKey) -> &mut Value {
        self.note_change(self.columns[column].field, cell);
        self.values[column].get_mut(cell)
    }

    pub fn read(&self, column: usize, cell: OwnerKey, symbols: &Symbols) -> Dynamic {
        let TrackedColumn { field, cells, .. } = &self.columns[column];
        match cells {
            Cells::Words(ty) => Value::Word(ty, self.word(*field, cell)).to_dynamic(symbols),
            Cells::Typed(_) => self.get(column, cell).to_dynamic(symbols),
            Cells::Untyped(store) => store.get(cell).clone(),
        }
    }

    /// Stores any value, widening the column if it does not fit.
    pub fn write(&mut self, column: usize, cell: OwnerKey, value: Dynamic, symbols: &mut Symbols) {
        let ty = self.columns[column].ty();
        let (field, typed) =
            (self.columns[column].field, Value::from_dynamic(&value, ty, Fit::Exact, symbols));
        if !(ty.is_word() && typed.is_some()) {
            self.note_change(field, cell);
        }
        let TrackedColumn { attachment, cells, .. } = &mut self.columns[column];
        match (cells, typed) {
            (Cells::Untyped(store), _) => *store.get_mut(cell) = value,
            (Cells::Words(_), Some(value)) => self.set_word(field, cell, value.word()),
            (Cells::Typed(_), Some(value)) => *self.values[column].get_mut(cell) = value,
            (_, None) => {
                self.widened.push(*attachment);
                self.refine(column, Type::Unknown, symbols);
                self.write(column, cell, value, symbols);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_that_passes_to_another_workunit_starts_afresh() {
        let cell = |serial: u64, index: usize| OwnerKey { index, handle: serial << 32 | index as u64 };
        let mut store = Store::new(10);
        *store.get_mut(cell(1, 3)) += 1;
        assert_eq!(
            [cell(1, 3), cell(2, 3), cell(1, 0), cell(1, 4)].map(|cell| *store.get(cell)),
            [11, 10, 10, 10]
        );
        *store.get_mut(cell(2, 3)) += 5;
        assert_eq!(*store.get(cell(2, 3)), 15);
    }
}
