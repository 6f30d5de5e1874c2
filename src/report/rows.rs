//! A row for each task or workunit, as CSV. Each run's rows are written as it ends, so they are never all in memory.

use std::io::{self, Write};
use std::sync::Mutex;

use super::csv::text_field;
use crate::experiment::{Cell, Column, Monitor, Rows, Run, RunInfo, Subject};

/// The files, each with the first error that writing it met.
pub struct RowFiles<W>(Mutex<Vec<(Subject, io::Result<W>)>>);

impl<W: Write> RowFiles<W> {
    pub fn new(files: impl IntoIterator<Item = (Subject, W)>) -> Self {
        let with_header = |(subject, mut file): (Subject, W)| {
            let names = Vec::from_iter(subject.rows(&[]).columns.into_keys());
            (subject, writeln!(file, "{}", names.join(",")).map(|()| file))
        };
        RowFiles(Mutex::new(files.into_iter().map(with_header).collect()))
    }

    /// In the order in which they were given.
    pub fn close(self) -> impl Iterator<Item = io::Result<W>> {
        self.0.into_inner().expect("no run panics").into_iter().map(|(_, file)| file)
    }
}

impl<W: Write + Send> Monitor for RowFiles<W> {
    type Observer = ();

    fn start(&self, _run: &RunInfo) {}

    fn report(&self, cell: &Cell, run: &mut Run) {
        for (subject, file) in self.0.lock().expect("no run panics").iter_mut() {
            if let Ok(out) = file
                && let Err(error) = write(&subject.rows(&[(cell, run)]), out)
            {
                *file = Err(error);
            }
        }
        run.ledger = None;
    }
}

/// Only names can need quotes, so they get them once, and no other field is searched for that.
fn write(rows: &Rows, out: &mut impl Write) -> io::Result<()> {
    const BLOCK: usize = 1 << 16;
    let names = |column: &Column| match column {
        Column::Label { names, .. } => names.iter().map(|name| quoted(name)).collect(),
        _ => Vec::new(),
    };
    let columns: Vec<(&Column, Vec<String>)> = rows.columns.values().map(|it| (it, names(it))).collect();
    let (mut text, mut whole, mut float) = (String::new(), itoa::Buffer::new(), zmij::Buffer::new());
    for row in 0..rows.len() {
        for (column, names) in &columns {
            text += match column {
                Column::Whole(values) => values[row].map_or("", |value| whole.format(value)),
                Column::Number(values) if values[row].is_nan() => "",
                Column::Number(values) => float.format_finite(values[row]),
                Column::Flag(values) => ["false", "true"][usize::from(values[row])],
                Column::Label { codes, .. } => codes[row].map_or("", |code| &names[code as usize]),
            };
            text.push(',');
        }
        text.pop();
        text.push('\n');
        if text.len() > BLOCK {
            out.write_all(text.drain(..).as_str().as_bytes())?;
        }
    }
    out.write_all(text.as_bytes())
}

fn quoted(name: &str) -> String {
    let field = text_field(name);
    if field.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", field.replace('"', "\"\""))
    } else {
        field.into()
    }
}
