//! Reading the cells of one row.

use std::fmt::Display;
use std::ops::Range;

use csv::StringRecord;

use super::{Field, Measure, RowLayout, Table, number};
use crate::diagnostic::Problem;
use crate::quantity::{self, Dimension};
use crate::trace::text::date;
use crate::trace::text::file::quoted;

const MISSING: [&str; 8] = ["NULL", "\\N", "NA", "N/A", "#N/A", "NaN", "-", "—"];
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];
/// As a Unix time this is in the year 5138, so a larger number must be in some smaller unit.
const MAX_SECONDS: f64 = 1e11;
/// A spreadsheet stores the dates from 2000 to 2040 as these numbers of days.
const SPREADSHEET_DAYS: Range<f64> = 36_526.0..51_136.0;
/// A speed or a size below this has lost its unit.
const MIN_BARE_FLOP: f64 = 1e5;

pub struct Row<'a> {
    pub(super) table: &'a Table<'a>,
    pub(super) cells: &'a StringRecord,
    pub line: usize,
}

pub(super) fn is_missing(cell: &str) -> bool {
    cell.is_empty() || (cell.len() <= 4 && MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word)))
}

impl Row<'_> {
    pub fn cell(&self, field: Field) -> &str {
        let cell = self.cells.get(field.at).unwrap_or_default();
        let is_bare = |end: Option<&u8>| end.is_some_and(u8::is_ascii_graphic);
        if is_bare(cell.as_bytes().first()) && is_bare(cell.as_bytes().last()) { cell } else { cell.trim() }
    }

    /// The number of cells, up to the last that holds anything.
    pub fn width(&self) -> usize {
        super::width(self.cells)
    }

    pub fn is_missing(&self, field: Field) -> bool {
        is_missing(self.cell(field))
    }

    /// The column, if the table has it and this row fills it in.
    pub fn filled(&self, field: Option<Field>) -> Option<Field> {
        field.filter(|&field| !self.is_missing(field))
    }

    pub fn is_total(&self) -> bool {
        let is_label = |cell: &str| {
            let cell = cell.trim_ascii().trim_end_matches(':');
            TOTALS.iter().any(|name| cell.eq_ignore_ascii_case(name))
        };
        let has_letters = self
            .cells
            .as_slice()
            .bytes()
            .fold(false, |seen, byte| seen | (byte | 0x20 == b't' || byte | 0x20 == b's'));
        has_letters && self.cells.iter().any(is_label)
    }

    pub fn problem(&self, cause: impl Display) -> Problem {
        self.table.file.problem_at(self.line, cause)
    }

    /// Says that the cell is not what was `expected`.
    pub fn refusal(&self, field: Field, expected: impl Display) -> Problem {
        let (title, cell) = (quoted(&self.table.title(field).text), self.cell(field));
        match cell {
            "" => self.problem(format!("{title} is empty")).hint("fill it in, or delete the row"),
            _ => self.problem(format!("{title} must be {expected}, not {}", quoted(cell))),
        }
    }

    pub fn text(&self, field: Field) -> Result<&str, Problem> {
        if self.is_missing(field) { Err(self.refusal(field, "a name")) } else { Ok(self.cell(field)) }
    }

    /// A number that must be `valid`; `expected` says what that means.
    pub fn number(
        &self,
        field: Field,
        expected: impl Display,
        valid: impl Fn(f64) -> bool,
    ) -> Result<f64, Problem> {
        self.digits(field, self.cell(field), valid)?.ok_or_else(|| self.refusal(field, expected))
    }

    /// A number with no unit, or `None` for anything else.
    pub fn bare_number(&self, field: Field) -> Option<f64> {
        let cell = self.cell(field);
        // A program that writes a table with no quotes groups no digits, so the table need not be searched for commas.
        let is_ungrouped =
            matches!(self.table.header.layout, RowLayout::Bare(_)) && cell.as_bytes().contains(&b'.');
        let plain = is_ungrouped.then(|| cell.parse().ok()).flatten();
        plain.or_else(|| self.digits(field, cell, |_| true).ok()?).filter(|number: &f64| number.is_finite())
    }

    pub fn whole(&self, field: Field, least: u32, most: u32) -> Result<u32, Problem> {
        let valid = |value: f64| f64::from(value as u32) == value && (least..=most).contains(&(value as u32));
        Ok(self.number(field, format_args!("a whole number from {least} to {most}"), valid)? as u32)
    }

    /// Reads a number of zero or more, and ignores a `%` after it.
    pub fn percentage(&self, field: Field) -> Result<Option<f64>, Problem> {
        let cell = self.cell(field);
        self.digits(field, cell.strip_suffix('%').map_or(cell, str::trim_end), |value| value >= 0.0)
    }

    /// A number in the unit of its column. Without one, a percentage is a share and a quantity is in base
    /// units. Any other text gives `None`.
    pub fn value(&self, field: Field) -> Result<Option<f64>, Problem> {
        let cell = self.cell(field);
        let (value, measure) = match cell.strip_suffix('%') {
            Some(digits) => match self.digits(field, digits.trim_end(), |_| true)? {
                Some(percent) if field.unit.is_none() => (percent / 100.0, Measure::Percentage),
                Some(percent) => (percent, Measure::Percentage),
                None => return Ok(None),
            },
            None => match (self.digits(field, cell, |_| true)?, field.unit) {
                (Some(number), _) => return Ok(Some(number)),
                (None, unit) => match self.with_unit(field) {
                    Some(it) => (it.value / unit.map_or(1.0, |unit| unit.size), Measure::Of(it.dimension)),
                    None => return Ok(None),
                },
            },
        };
        match field.unit {
            Some(unit) if unit.measure != measure => {
                Err(self.refusal(field, "of the kind that its title states"))
            }
            _ => Ok(Some(value)),
        }
    }

    /// The dimension of a cell that is written with a unit.
    pub fn dimension(&self, field: Field) -> Option<Dimension> {
        let has_letters = self.cell(field).ends_with(char::is_alphabetic);
        has_letters.then(|| self.with_unit(field)).flatten().map(|quantity| quantity.dimension)
    }

    /// A speed in FLOPS or a size in FLOP, above zero.
    pub fn amount(&self, field: Field, dimension: Dimension) -> Result<f64, Problem> {
        let unit = dimension.example_unit();
        match self.quantity(field, dimension)? {
            Some(bare) if field.unit.is_none_or(|unit| unit.size == 1.0) && bare > 0.0 && bare < MIN_BARE_FLOP => {
                Err(self.refusal(field, format_args!("{dimension} with its unit")).hint(format!(
                    "add the unit to the title, as in `{} ({unit})`, either in the file or in the scenario's `columns`",
                    self.table.title(field).text
                )))
            }
            Some(amount) if amount > 0.0 && amount.is_finite() => Ok(amount),
            _ => Err(self.refusal(field, format_args!("{dimension} above zero"))),
        }
    }

    /// Reads seconds, which may be written as a number, with a unit, or as `h:mm:ss`.
    pub fn duration(&self, field: Field) -> Result<f64, Problem> {
        self.seconds(field)?.ok_or_else(|| self.refusal(field, "a duration in seconds"))
    }

    /// Reads seconds from zero, or a date, which it gives in Unix seconds.
    pub fn moment(&self, field: Field) -> Result<f64, Problem> {
        let cell = self.cell(field);
        let plain = number::plain(cell);
        let readings = if plain.is_some() { [None; 2] } else { date::readings(cell) };
        let moment = match readings {
            _ if field.unit.is_none() && plain.is_some_and(|seconds| seconds <= MAX_SECONDS) => plain,
            [None, None] => self.seconds(field)?,
            [Some(day_first), Some(month_first)] if day_first == month_first => Some(day_first),
            [day_first, month_first] => match self.table.date_order()? {
                Some(date::Order::DayFirst) => day_first,
                Some(date::Order::MonthFirst) => month_first,
                None => {
                    let cause = "but the table does not show whether days or months come first";
                    return Err(self.ambiguity(field, cause).hint("write dates like 2020-03-04"));
                }
            },
        };
        let counts_days = &self.table.counts_days;
        if counts_days.get() != Some(false) {
            let is_bare =
                field.unit.is_none() && cell.ends_with(|c: char| c.is_ascii_digit()) && !cell.contains(':');
            counts_days.set(Some(is_bare && moment.is_some_and(|moment| SPREADSHEET_DAYS.contains(&moment))));
        }
        moment.filter(|&moment| moment >= 0.0).ok_or_else(|| {
            self.refusal(field, "seconds from zero, or a date from 1970 on like `2020-03-04 10:00:00`")
        })
    }

    fn seconds(&self, field: Field) -> Result<Option<f64>, Problem> {
        match self.quantity(field, Dimension::Time)?.or_else(|| date::clock(self.cell(field))) {
            Some(seconds) if seconds > MAX_SECONDS => Err(self
                .refusal(field, "in seconds")
                .hint("for milliseconds, end the column's name with `_ms`")),
            seconds => Ok(seconds),
        }
    }

    /// Reads a quantity of zero or more in base units, or gives `None` for a cell of any other kind.
    pub fn quantity(&self, field: Field, dimension: Dimension) -> Result<Option<f64>, Problem> {
        Ok(match self.digits(field, self.cell(field), |value| value >= 0.0)? {
            Some(number) => Some(field.unit.map_or(number, |unit| unit.in_base_units(number))),
            None => self.with_unit(field).filter(|it| it.dimension == dimension).map(|it| it.value),
        })
    }

    fn with_unit(&self, field: Field) -> Option<quantity::Quantity> {
        let cell = self.cell(field);
        let (digits, unit) = cell.split_at(cell.trim_end_matches(|c: char| !c.is_ascii_digit()).len());
        let spelled = match self.digits(field, digits, |_| true).ok()? {
            Some(number) => &format!("{number} {unit}"),
            None => cell,
        };
        quantity::parse(spelled).ok()
    }

    fn digits(&self, field: Field, text: &str, valid: impl Fn(f64) -> bool) -> Result<Option<f64>, Problem> {
        if let Some(value) = number::plain(text) {
            return Ok(Some(value).filter(|&value| valid(value)));
        }
        let known_mark = self.table.decimal_marks.get().and_then(|marks| marks.as_ref().ok()?[field.at]);
        if let Some(value) = known_mark.and_then(|mark| number::parse(text, mark)) {
            return Ok(Some(value).filter(|&value| valid(value)));
        }
        let (point, comma) = (number::parse(text, '.'), number::parse(text, ','));
        let (Some(point), Some(comma)) = (point, comma) else {
            return Ok(point.or(comma).filter(|&value| valid(value)));
        };
        let value = match self.table.decimal_mark(field)? {
            Some('.') => point,
            Some(_) => comma,
            None if point == comma || !valid(comma) => point,
            None if !valid(point) => comma,
            None => {
                let problem = self.ambiguity(field, format_args!("which may mean {point} or {comma}"));
                return Err(problem.hint("save it with a decimal point and no thousands separator"));
            }
        };
        Ok(Some(value).filter(|&value| valid(value)))
    }

    fn ambiguity(&self, field: Field, cause: impl Display) -> Problem {
        self.problem(format!(
            "{} is {}, {cause}",
            quoted(&self.table.title(field).text),
            quoted(self.cell(field))
        ))
    }
}
