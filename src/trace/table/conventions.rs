//! What a table's cells show of its decimal mark and of the order of its dates.

use super::records::Records;
use super::{Field, Table, date, number};

impl Table<'_> {
    /// Visits every cell below the header, with its column.
    fn each_cell(&self, mut visit: impl FnMut(usize, &str)) {
        let mut records = Records::new(self.file, self.separator);
        while let Some(line) = records.advance() {
            if line > self.header.line {
                let cells = records.cells.iter().take(self.header.titles.len());
                cells.enumerate().for_each(|(at, cell)| visit(at, cell.trim()));
            }
        }
    }

    /// What the column's own numbers show, or else the table's. `None` if they do not settle it.
    pub(super) fn decimal_mark(&self, field: Field) -> Option<char> {
        let marks = self.decimal_marks.get_or_init(|| {
            let may_hold_commas = self.file.text.contains(if self.separator == b',' { '"' } else { ',' });
            let mut columns = vec![Evidence::default(); self.header.titles.len()];
            let mut whole = Evidence::default();
            let mut has_commas = self.separator == b';';
            if has_commas || may_hold_commas {
                self.each_cell(|at, cell| {
                    let cell = cell.trim_end_matches(|c: char| !c.is_ascii_digit());
                    has_commas |= cell.contains(',') && number::parse(cell, ',').is_some();
                    if let Some(mark) = number::evident_mark(cell) {
                        columns[at].add(mark);
                        if cell.contains(mark) {
                            whole.add(mark);
                        }
                    }
                });
            }
            let usual = whole.verdict().or((!has_commas).then_some('.'));
            columns.iter().map(|own| if own.is_empty() { usual } else { own.verdict() }).collect()
        });
        marks[field.at]
    }

    pub(super) fn date_order(&self) -> Option<date::Order> {
        *self.date_order.get_or_init(|| {
            let mut evidence = Evidence::default();
            self.each_cell(|_, cell| date::evident_order(cell).into_iter().for_each(|it| evidence.add(it)));
            evidence.verdict()
        })
    }
}

/// The conventions that cells have shown.
#[derive(Clone)]
struct Evidence<T>(Vec<T>);

impl<T> Default for Evidence<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + PartialEq> Evidence<T> {
    fn add(&mut self, convention: T) {
        if !self.0.contains(&convention) {
            self.0.push(convention);
        }
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn verdict(&self) -> Option<T> {
        if let [only] = self.0[..] { Some(only) } else { None }
    }
}
