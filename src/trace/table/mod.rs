//! Tables as spreadsheets, databases and Slurm write them: with any of the usual separators, either decimal
//! mark, and perhaps a title above the header.

mod columns;
mod conventions;
mod header;
mod number;
mod records;
mod row;
mod title;
pub mod vocabulary;

use std::cell::{Cell, OnceCell};
use std::fmt::Display;

use csv::StringRecord;

pub use columns::{Field, UnreadColumns};
pub use header::first_rows;
pub use records::{RowLayout, without_comment};
pub use row::Row;
pub use title::{Measure, snake_case};

use self::header::Header;
use self::records::{Records, width};
use self::title::Title;
use super::text::date;
use super::text::file::{TraceFile, is_comment};
use super::text::stream::TextStream;
use crate::diagnostic::Problem;

pub struct Table<'a> {
    pub file: &'a TraceFile,
    header: Header,
    /// The meanings that the user gave, each with its column.
    named: Vec<(&'a str, Option<Field>)>,
    /// Whether a program wrote it, so that no row is one of totals and none may be short.
    is_dump: bool,
    /// Whether a row may have more cells than the header, because they cannot move any column that is read.
    pub allows_long_rows: bool,
    /// The decimal mark of each column. They are worked out only once a number could be read in two ways.
    decimal_marks: OnceCell<Result<Vec<Option<char>>, Problem>>,
    date_order: OnceCell<Result<Option<date::Order>, Problem>>,
    /// Whether every moment read so far could be a spreadsheet's count of days. It is `None` until one has been read.
    counts_days: Cell<Option<bool>>,
}

impl<'a> Table<'a> {
    pub fn open(file: &'a TraceFile) -> Result<Self, Problem> {
        Self::open_with(file, &[])
    }

    /// `titles` are those that the reader knows besides the vocabulary's.
    fn open_with(file: &'a TraceFile, titles: &[&str]) -> Result<Self, Problem> {
        let mut table = Self::new(file, Header::find(file, titles).ok_or_else(|| file.problem("is empty"))?);
        for (name, title) in &file.options.columns {
            let field = title.as_deref().map(|title| table.titled(title)).transpose()?;
            table.named.push((name, field));
        }
        Ok(table)
    }

    /// A table that `mysql` or `sacct` may have written. They quote no cell, and escape no carriage return.
    pub fn open_dump(file: &'a TraceFile) -> Result<Self, Problem> {
        Self::open_dump_with(file, &[])
    }

    pub fn open_dump_with(file: &'a TraceFile, titles: &[&str]) -> Result<Self, Problem> {
        let mut table = Self { is_dump: true, ..Self::open_with(file, titles)? };
        let is_quoted =
            file.head.lines().nth(table.header.line - 1).is_some_and(|header| header.contains('"'));
        if let (RowLayout::Quoted(separator @ (b'\t' | b'|')), false) = (&table.header.layout, is_quoted) {
            table.header.layout = RowLayout::Bare(*separator);
        }
        Ok(table)
    }

    /// A table whose every row is data, with at most this many columns. Messages call them by their numbers.
    pub fn without_header(file: &'a TraceFile, layout: RowLayout, columns: usize) -> Self {
        let titles = (1..=columns).map(|number| Title::new(&format!("column {number}"))).collect();
        Self::new(file, Header { layout, line: 0, titles })
    }

    fn new(file: &'a TraceFile, header: Header) -> Self {
        Self {
            file,
            header,
            named: Vec::new(),
            is_dump: false,
            allows_long_rows: false,
            decimal_marks: OnceCell::new(),
            date_order: OnceCell::new(),
            counts_days: Cell::new(None),
        }
    }

    pub fn header_problem(&self, cause: impl Display) -> Problem {
        self.file.problem_at(self.header.line, cause)
    }

    /// Visits each row that holds anything, and returns how many there are.
    pub fn each_row(&self, mut visit: impl FnMut(&Row) -> Result<(), Problem>) -> Result<usize, Problem> {
        let may_have_totals = !self.is_dump && self.header.line > 0;
        self.each_row_or_total(|row| match may_have_totals && row.is_total() {
            true => Err(row.problem("this is a row of totals").hint("delete it")),
            false => visit(row),
        })
    }

    pub fn each_row_or_total(
        &self,
        mut visit: impl FnMut(&Row) -> Result<(), Problem>,
    ) -> Result<usize, Problem> {
        let (mut records, mut count) = (self.records()?, 0);
        while let Some(line) = records.advance()? {
            let row = Row { table: self, cells: &records.cells, line };
            // Rows of numbers alone have no header to be checked against.
            if self.header.line > 0 {
                if self.is_comment(row.cells) || self.repeats_header(row.cells) {
                    continue;
                }
                self.check_shape(&row)?;
            }
            visit(&row)?;
            count += 1;
        }
        if self.counts_days.get() == Some(true) {
            let hint =
                "format the cells as dates, or if they are seconds, end their columns' names with `_s`";
            return Err(self
                .header_problem("the times may be seconds, or a spreadsheet's numbers of days")
                .hint(hint));
        }
        Ok(count)
    }

    /// The rows below the header.
    fn records(&self) -> Result<Records<'_>, Problem> {
        let (text, layout) = (TextStream::new(self.file)?, &self.header.layout);
        // `mysql` escapes no carriage return, and in a box it counts each as one character of its cell.
        let is_mysql = matches!(layout, RowLayout::Bare(_) | RowLayout::Ruled { is_boxed: true, .. });
        let text = if is_mysql { text.keeping_returns() } else { text };
        let mut records = Records::new(self.file, text, layout);
        let mut line = 0;
        while line < self.header.line {
            line = match (records.advance(), layout) {
                // A title need not line up with the columns.
                (Err(_), RowLayout::Ruled { .. }) => line + 1,
                (next, _) => next?.unwrap_or(usize::MAX),
            };
        }
        Ok(records)
    }

    fn is_comment(&self, cells: &StringRecord) -> bool {
        is_comment(&cells[0]) && (width(cells) == 1 || matches!(self.header.layout, RowLayout::Words(_)))
    }

    /// The header is repeated where files were joined end to end.
    fn repeats_header(&self, cells: &StringRecord) -> bool {
        self.header
            .titles
            .iter()
            .enumerate()
            .all(|(at, title)| cells.get(at).map(str::trim) == Some(&title.text))
    }

    /// Each of these faults would shift numbers into other columns, or swallow rows.
    fn check_shape(&self, row: &Row) -> Result<(), Problem> {
        let (cells, titles) = (row.cells, self.header.titles.len());
        let miscounted =
            |count| row.problem(format!("the row has {count} cells, but the header has {titles}"));
        let is_long = !self.allows_long_rows && cells.len() > titles && width(cells) > titles;
        let quoting = "put a cell that holds the separator between two `\"`";
        match self.header.layout {
            RowLayout::Quoted(separator) if cells.as_slice().contains('\n') => {
                let swallows = |cell: &str| cell.contains('\n') && cell.contains(char::from(separator));
                if cells.iter().any(swallows) {
                    return Err(row.problem("a `\"` is not closed").hint(quoting));
                }
            }
            RowLayout::Bare(_) | RowLayout::Words(_) if is_long || cells.len() < titles => {
                return Err(miscounted(cells.len())
                    .hint("a cell may hold the separator, or the row may be cut short"));
            }
            _ => {}
        }
        if is_long { Err(miscounted(width(cells)).hint(quoting)) } else { Ok(()) }
    }
}
