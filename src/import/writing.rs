//! Values and tables as a study's files hold them.

use crate::kernel::Time;
use crate::quantity::rounded;

const DIGITS: usize = 3;
const PREFIXES: [&str; 7] = ["", "k", "M", "G", "T", "P", "E"];

/// A text of the project's own as a string of RON.
pub fn quote(text: &str) -> String {
    ron::to_string(text).expect("any text can be written")
}

pub fn number(value: f64) -> String {
    rounded(value, DIGITS).to_string()
}

/// Like `10.8 TFLOP`.
pub fn amount(value: f64, unit: &str) -> String {
    let step = ((value.log10() / 3.0) as usize).min(PREFIXES.len() - 1);
    format!("{} {}{unit}", rounded(value / 1e3_f64.powi(step as i32), DIGITS + 1), PREFIXES[step])
}

/// To the second, like `1d 2h 5s`.
pub fn duration(seconds: f64) -> String {
    Time::from_seconds(seconds.round()).to_string()
}

/// Like `20.8h`.
pub fn rough_duration(seconds: f64) -> String {
    let units = [(172_800.0, 86_400.0, "d"), (3600.0, 3600.0, "h"), (60.0, 60.0, "min")];
    let (_, size, symbol) = units.into_iter().find(|unit| seconds >= unit.0).unwrap_or((0.0, 1.0, "s"));
    format!("{}{symbol}", rounded(seconds / size, DIGITS + 1))
}

/// A table whose cells are numbers and words of the importer's own, so that none needs quoting.
pub struct Sheet {
    titles: Vec<&'static str>,
    is_used: Vec<bool>,
    /// A line for each row, with every column.
    body: String,
}

impl Sheet {
    pub fn new(titles: impl Iterator<Item = &'static str>) -> Sheet {
        let titles = Vec::from_iter(titles);
        Sheet { is_used: vec![false; titles.len()], titles, body: String::new() }
    }

    pub fn row(&mut self, cells: impl Iterator<Item = String>) {
        for (cell, is_used) in cells.zip(&mut self.is_used) {
            *is_used |= !cell.is_empty();
            self.body.extend([&cell, ","]);
        }
        self.body.push('\n');
    }

    pub fn is_empty(&self) -> bool {
        self.body.is_empty()
    }

    pub fn rows(&self) -> usize {
        self.body.lines().count()
    }

    /// Whether any row has a value in this column.
    pub fn has(&self, title: &str) -> bool {
        self.titles.iter().zip(&self.is_used).any(|(own, &is_used)| is_used && *own == title)
    }

    /// As CSV, without the columns that are empty throughout.
    pub fn text(&self) -> String {
        let line = |line: &str| {
            let cells = line.split(',').zip(&self.is_used).filter(|(_, is_used)| **is_used);
            Vec::from_iter(cells.map(|(cell, _)| cell)).join(",") + "\n"
        };
        [&*self.titles.join(",")].into_iter().chain(self.body.lines()).map(line).collect()
    }
}
