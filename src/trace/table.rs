//! Tables as spreadsheets save them: any of the usual separators, either decimal mark, and perhaps a
//! title above the header.

use csv::{ReaderBuilder, StringRecord, Trim};

use super::file::{TraceFile, quoted};
use crate::diagnostic::Problem;

const SEPARATORS: [u8; 4] = *b"\t;,|";
const MAX_TITLE_ROWS: usize = 50;
const GROUPING_MARKS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// The rows of a file, from which `N` named columns of numbers are wanted.
pub struct Table<'a, const N: usize> {
    file: &'a TraceFile,
    names: [&'static str; N],
    columns: [usize; N],
    /// `None` when no number in the table shows which it is.
    decimal_mark: Option<char>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub line: usize,
    pub cells: StringRecord,
}

impl<'a, const N: usize> Table<'a, N> {
    pub fn new(file: &'a TraceFile, names: [&'static str; N]) -> Result<Self, Problem> {
        let (separator, header) = find_header(file, &names)?;
        let mut columns = [0; N];
        for (column, name) in columns.iter_mut().zip(names) {
            *column = match header.columns_named(name)[..] {
                [only] => only,
                [] => return Err(file.problem_at(header.line, format!("no column is named `{name}`"))),
                _ => return Err(file.problem_at(header.line, format!("two columns are named `{name}`"))),
            };
        }
        let rows: Vec<Row> = rows(file, separator).filter(|row| row.line > header.line).collect();
        for row in &rows {
            row.check_shape(&header, separator).map_err(|cause| {
                file.problem_at(row.line, cause).hint("put a cell that holds the separator between two `\"`")
            })?;
        }
        let numbers = || rows.iter().flat_map(|row| columns.iter().filter_map(|&at| row.cells.get(at)));
        let has_comma = numbers().any(|number| number.contains(','));
        let usual_mark = (separator != b';' && !has_comma).then_some('.');
        let decimal_mark = numbers().find_map(evident_decimal_mark).or(usual_mark);
        Ok(Self { file, names, columns, decimal_mark, rows })
    }

    /// The cell of the wanted column `index`.
    pub fn cell<'r>(&self, row: &'r Row, index: usize) -> &'r str {
        row.cells.get(self.columns[index]).unwrap_or_default()
    }

    /// The number in the wanted column `index`, which must be `valid`; `expected` says what that means.
    pub fn number(
        &self,
        row: &Row,
        index: usize,
        expected: &str,
        valid: impl Fn(f64) -> bool,
    ) -> Result<f64, Problem> {
        let (name, cell) = (self.names[index], self.cell(row, index));
        let problem = |cause| self.file.problem_at(row.line, format!("`{name}` {cause}"));
        if cell.is_empty() {
            return Err(problem("is empty".to_owned()).hint("fill it in, or delete the row"));
        }
        let read = |mark| number(cell, mark).filter(|&value| valid(value));
        let value = match (self.decimal_mark, read('.'), read(',')) {
            (Some('.'), value, _) | (Some(_), _, value) => value,
            (None, Some(one), Some(other)) if one != other => {
                let cause = format!("is {}, which may mean {one} or {other}", quoted(cell));
                return Err(problem(cause).hint("save it with a decimal point and no thousands separator"));
            }
            (None, one, other) => one.or(other),
        };
        value.ok_or_else(|| {
            let problem = problem(format!("must be {expected}, not {}", quoted(cell)));
            match self.decimal_mark.filter(|_| cell.contains(['.', ','])) {
                Some(mark) => problem.hint(format!("this table's decimal mark is `{mark}`")),
                None => problem,
            }
        })
    }
}

impl Row {
    /// Names match whatever their case, spaces and punctuation.
    fn columns_named(&self, name: &str) -> Vec<usize> {
        let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        (0..self.cells.len()).filter(|&at| letters(&self.cells[at]) == letters(name)).collect()
    }

    fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&at| !self.cells[at].is_empty()).map_or(0, |last| last + 1)
    }

    /// Either fault would shift numbers into other columns, or swallow rows.
    fn check_shape(&self, header: &Row, separator: u8) -> Result<(), String> {
        if self.cells.iter().any(|cell| cell.contains('\n') && cell.contains(char::from(separator))) {
            Err("a `\"` is not closed".to_owned())
        } else if self.width() > header.width() {
            Err(format!("the row has {} cells, but the header has {}", self.width(), header.width()))
        } else {
            Ok(())
        }
    }
}

/// The separator and the row that together show the most of `names`.
fn find_header(file: &TraceFile, names: &[&str]) -> Result<(u8, Row), Problem> {
    let found = |row: &Row| names.iter().filter(|name| !row.columns_named(name).is_empty()).count();
    SEPARATORS
        .into_iter()
        .flat_map(|separator| rows(file, separator).take(MAX_TITLE_ROWS).map(move |row| (separator, row)))
        .filter(|(_, row)| found(row) > 0)
        .min_by_key(|(_, row)| names.len() - found(row))
        .ok_or_else(|| {
            file.problem(format!("has no header with the columns `{}`", names.join("`, `")))
                .hint("separate cells with tabs, commas or semicolons")
        })
}

/// The rows that hold anything.
fn rows(file: &TraceFile, separator: u8) -> impl Iterator<Item = Row> {
    let text = file.text.as_bytes();
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    let rows = builder.from_reader(text).into_records().map(move |cells| {
        let cells = cells.expect("text in memory with rows of any length can always be read");
        // A record's position lies before the blank lines that precede it.
        let position = cells.position().expect("a record that was read has a position");
        let blank = text[position.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        Row { line: position.line() as usize + blank, cells }
    });
    rows.filter(|row| row.width() > 0)
}

/// The decimal mark of a number that can be read in only one way, such as `3,96` but not `1,234`.
fn evident_decimal_mark(cell: &str) -> Option<char> {
    match (number(cell, '.'), number(cell, ',')) {
        (Some(_), None) => Some('.'),
        (None, Some(_)) => Some(','),
        _ => None,
    }
}

/// Any other mark must stand between groups of three digits.
fn number(cell: &str, decimal_mark: char) -> Option<f64> {
    let (whole, fraction) = cell.split_once(decimal_mark).map_or((cell, None), |(a, b)| (a, Some(b)));
    let groups: Vec<&str> = whole.split(GROUPING_MARKS).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let is_group = |group: &&str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
        if !(1..=3).contains(&first.len()) || first.starts_with('0') || !rest.iter().all(is_group) {
            return None;
        }
    }
    let plain = groups.concat() + &fraction.map_or(String::new(), |digits| format!(".{digits}"));
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}
