//! What scripts remember between calls: a column of cells for each `track`.

use rhai::Dynamic;

use super::code::Fault;
use super::host::Host;
use super::value::{BatchRef, Fit, Symbols, Type, Value, WorkunitRef};
use crate::model::BatchId;

/// The columns of every attachment of a run.
#[derive(Default)]
pub struct State {
    columns: Vec<Column>,
    /// For each attachment, whether a column has lost the type that its lowered code relies on.
    widened: Vec<bool>,
}

pub struct Column {
    attachment: usize,
    pub name: String,
    /// `Run`, `Worker`, `Workunit` or `Batch`.
    pub owner: Type,
    /// Whether the next link of a chain starts with its predecessor's value.
    inherited: bool,
    cells: Cells,
}

enum Cells {
    Typed(Type, Store<Value>),
    Untyped(Store<Dynamic>),
}

/// Grows as cells are written, so that a column costs nothing for owners past the last written.
struct Store<T> {
    initial: T,
    /// Each value with the handle that wrote it, since a workunit's slot passes to another.
    cells: Vec<(u64, T)>,
}

/// Where an owner's cell is, in any column for that kind of owner.
#[derive(Clone, Copy)]
pub struct Cell {
    index: usize,
    handle: u64,
}

impl Cell {
    /// Fails for a workunit that is gone.
    #[inline(always)]
    pub fn of(host: &Host, owner: Type, handle: u64) -> Result<Cell, Fault> {
        let index = match owner {
            Type::Workunit => host.workunit_slot(WorkunitRef(handle))?,
            Type::Batch => host.batch(BatchRef(handle)).map(|_| BatchId::from_bits(handle).slot())?,
            _ => handle as usize,
        };
        Ok(Cell { index, handle })
    }
}

impl<T: Clone> Store<T> {
    fn new(initial: T) -> Self {
        Store { initial, cells: Vec::new() }
    }

    #[inline]
    fn get(&self, cell: Cell) -> &T {
        match self.cells.get(cell.index) {
            Some((handle, value)) if *handle == cell.handle => value,
            _ => &self.initial,
        }
    }

    #[inline]
    fn get_mut(&mut self, cell: Cell) -> &mut T {
        if cell.index >= self.cells.len() {
            self.cells.resize(cell.index + 1, (cell.handle, self.initial.clone()));
        }
        let (handle, value) = &mut self.cells[cell.index];
        if *handle != cell.handle {
            (*handle, *value) = (cell.handle, self.initial.clone());
        }
        value
    }

    fn copy(&mut self, from: Cell, to: Cell) {
        *self.get_mut(to) = self.get(from).clone();
    }

    fn map<U>(&self, f: impl Fn(&T) -> U) -> Store<U> {
        let cells = self.cells.iter().map(|(handle, value)| (*handle, f(value))).collect();
        Store { initial: f(&self.initial), cells }
    }
}

impl Column {
    /// `Unknown` if only the interpreter can read it.
    pub fn ty(&self) -> Type {
        match self.cells {
            Cells::Typed(ty, _) => ty,
            Cells::Untyped(_) => Type::Unknown,
        }
    }
}

impl State {
    /// Makes room for one more attachment, and returns its number.
    pub(super) fn attach(&mut self) -> usize {
        self.widened.push(false);
        self.widened.len() - 1
    }

    pub(super) fn track(
        &mut self,
        attachment: usize,
        owner: Type,
        inherited: bool,
        name: &str,
        initial: Dynamic,
        symbols: &mut Symbols,
    ) {
        let ty = Type::of(&initial);
        let cells = match Value::from_dynamic(&initial, ty, Fit::Exact, symbols) {
            Some(initial) => Cells::Typed(ty, Store::new(initial)),
            None => Cells::Untyped(Store::new(initial)),
        };
        self.columns.push(Column { attachment, name: name.to_owned(), owner, inherited, cells });
    }

    /// Hands the state that is tracked for a chain on to its next link.
    pub fn inherit(&mut self, from: Cell, to: Cell) {
        for column in self.columns.iter_mut().filter(|column| column.inherited) {
            match &mut column.cells {
                Cells::Typed(_, store) => store.copy(from, to),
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
    pub fn columns(&self, attachment: usize) -> impl Iterator<Item = (usize, &Column)> {
        self.columns.iter().enumerate().filter(move |(_, column)| column.attachment == attachment)
    }

    /// Settles a column's type before the run, as the checker finds it from the assignments. A type
    /// that does not hold all of the present one makes the column `Unknown`.
    pub fn refine(&mut self, column: usize, refined: Type, symbols: &Symbols) {
        let cells = &mut self.columns[column].cells;
        match cells {
            Cells::Typed(ty, _) if ty.fits(refined, Fit::Exact) => *ty = refined,
            Cells::Typed(_, store) => *cells = Cells::Untyped(store.map(|value| value.to_dynamic(symbols))),
            Cells::Untyped(_) => {}
        }
    }

    /// Whether the attachment's lowered code may no longer run.
    #[inline]
    pub fn is_widened(&self, attachment: usize) -> bool {
        self.widened[attachment]
    }

    /// Forgets the widening done by a script's top level, which no lowered code came before.
    pub(super) fn loaded(&mut self, attachment: usize) {
        self.widened[attachment] = false;
    }

    /// A cell of a column whose type is known.
    #[inline]
    pub fn get(&self, column: usize, cell: Cell) -> &Value {
        match &self.columns[column].cells {
            Cells::Typed(_, store) => store.get(cell),
            Cells::Untyped(_) => unreachable!("no lowered code reads a column of unknown type"),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, column: usize, cell: Cell) -> &mut Value {
        match &mut self.columns[column].cells {
            Cells::Typed(_, store) => store.get_mut(cell),
            Cells::Untyped(_) => unreachable!("no lowered code writes a column of unknown type"),
        }
    }

    pub(super) fn read(&self, column: usize, cell: Cell, symbols: &Symbols) -> Dynamic {
        match &self.columns[column].cells {
            Cells::Typed(_, store) => store.get(cell).to_dynamic(symbols),
            Cells::Untyped(store) => store.get(cell).clone(),
        }
    }

    /// Stores any value, widening the column if it does not fit.
    pub(super) fn write(&mut self, column: usize, cell: Cell, value: Dynamic, symbols: &mut Symbols) {
        let Column { attachment, cells, .. } = &mut self.columns[column];
        match cells {
            Cells::Untyped(store) => *store.get_mut(cell) = value,
            Cells::Typed(ty, store) => match Value::from_dynamic(&value, *ty, Fit::Exact, symbols) {
                Some(value) => *store.get_mut(cell) = value,
                None => {
                    self.widened[*attachment] = true;
                    self.refine(column, Type::Unknown, symbols);
                    self.write(column, cell, value, symbols);
                }
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_that_passes_to_another_workunit_starts_afresh() {
        let cell = |serial: u64, index: usize| Cell { index, handle: serial << 32 | index as u64 };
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
