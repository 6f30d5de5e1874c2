//! Results as columns, which cross to Python as bytes.

use indexmap::{IndexMap, IndexSet};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};
use simdsl::{Cell, Column, Results, Rows, Run};

pub enum Values {
    Column(Column),
    Large(Vec<u64>),
}

#[derive(Default)]
pub struct Table(IndexMap<String, Values>);

impl From<Rows> for Table {
    fn from(rows: Rows) -> Table {
        Table(
            rows.columns
                .into_iter()
                .map(|(name, column)| (name.to_owned(), Values::Column(column)))
                .collect(),
        )
    }
}

impl Table {
    /// The columns that say which cell each row is of.
    fn of<'a>(cells: impl Iterator<Item = &'a Cell> + Clone) -> Table {
        let numbers = Column::Whole(cells.clone().map(|cell| Some(cell.number as u32)).collect());
        Table::default()
            .with("cell", numbers)
            .with("variant", labels(cells.map(|cell| cell.variant.as_deref())))
    }

    fn with(mut self, name: impl Into<String>, column: Column) -> Table {
        self.0.insert(name.into(), Values::Column(column));
        self
    }

    fn with_large(mut self, name: &str, values: impl Iterator<Item = u64>) -> Table {
        self.0.insert(name.to_owned(), Values::Large(values.collect()));
        self
    }

    fn with_numbers(self, name: impl Into<String>, values: impl Iterator<Item = Option<f64>>) -> Table {
        self.with(name, Column::Number(values.map(|value| value.unwrap_or(f64::NAN)).collect()))
    }

    /// A column for each path, of numbers or flags if it has nothing else.
    fn with_settings<'a>(
        self,
        results: &'a Results,
        rows: impl Iterator<Item = (&'a Cell, Option<&'a Run>)> + Clone,
    ) -> Table {
        results.setting_columns(rows).into_iter().fold(self, |table, (path, column)| {
            let values = column.iter().map(Option::as_ref);
            let name = format!("settings.{path}");
            if let Some(flags) = values.clone().map(|value| value?.as_bool()).collect() {
                table.with(name, Column::Flag(flags))
            } else if values.clone().all(|value| value.is_some_and(|it| it.is_u64())) {
                table.with_large(&name, values.filter_map(|value| value?.as_u64()))
            } else if values.clone().flatten().all(|value| value.is_number()) {
                table.with_numbers(name, values.map(|value| value?.as_f64()))
            } else {
                let texts =
                    Vec::from_iter(values.map(|value| {
                        value.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned))
                    }));
                table.with(name, labels(texts.iter().map(Option::as_deref)))
            }
        })
    }
}

fn labels<'a>(texts: impl Iterator<Item = Option<&'a str>>) -> Column {
    let mut names = IndexSet::new();
    let codes = texts.map(|text| Some(names.insert_full(text?).0 as u32)).collect();
    Column::Label { names: names.into_iter().map(str::to_owned).collect(), codes }
}

fn metric_names(results: &Results) -> IndexSet<&str> {
    results.cells.iter().flat_map(|cell| cell.metrics.iter()).map(|(name, ..)| name).collect()
}

pub fn runs(results: &Results) -> Table {
    let runs: Vec<(&Cell, &Run)> =
        results.cells.iter().flat_map(|cell| cell.runs.iter().map(move |run| (cell, run))).collect();
    let table = Table::of(runs.iter().map(|&(cell, _)| cell))
        .with_large("replication", runs.iter().map(|(_, run)| run.replication as u64))
        .with_large("seed", runs.iter().map(|(_, run)| run.seed))
        .with_settings(results, runs.iter().map(|&(cell, run)| (cell, Some(run))));
    let with_metric =
        |table: Table, name| table.with_numbers(name, runs.iter().map(|(_, run)| run.metrics.get(name)));
    metric_names(results).into_iter().fold(table, with_metric)
}

pub fn cells(results: &Results) -> Table {
    let (cells, names) = (results.cells.iter(), metric_names(results));
    let mut table = Table::of(cells.clone())
        .with_settings(results, cells.clone().map(|cell| (cell, None)))
        .with_large("runs", cells.clone().map(|cell| cell.runs.len() as u64));
    for &name in &names {
        table = table.with_numbers(name, cells.clone().map(|cell| cell.metrics.get(name)));
    }
    for &name in &names {
        let half_width =
            |cell: &Cell| cell.ci95.get(name).map(|width| cell.upper_bound(name).unwrap_or(width));
        table = table.with_numbers(format!("ci95.{name}"), cells.clone().map(half_width));
    }
    table
}

/// Whether no cell lacks its histograms and series.
pub fn is_detailed(results: &Results) -> bool {
    results.cells.iter().all(|cell| cell.runs.is_empty() || cell.detail.is_some())
}

pub fn series(results: &Results) -> Table {
    let mut rows = Vec::new();
    for cell in &results.cells {
        for (name, points) in cell.detail.iter().flat_map(|detail| &detail.series) {
            rows.extend(points.iter().map(|&(time, value)| (cell, name.as_str(), time.seconds(), value)));
        }
    }
    Table::of(rows.iter().map(|row| row.0))
        .with("name", labels(rows.iter().map(|row| Some(row.1))))
        .with_numbers("time", rows.iter().map(|row| Some(row.2)))
        .with_numbers("value", rows.iter().map(|row| Some(row.3)))
}

pub fn histograms(results: &Results) -> Table {
    let mut rows = Vec::new();
    for cell in &results.cells {
        for (name, samples) in cell.detail.iter().flat_map(|detail| &detail.histograms) {
            rows.extend(
                samples.buckets().into_iter().map(|(value, count)| (cell, name.as_str(), value, count)),
            );
        }
    }
    Table::of(rows.iter().map(|row| row.0))
        .with("name", labels(rows.iter().map(|row| Some(row.1))))
        .with_numbers("value", rows.iter().map(|row| Some(row.2)))
        .with_large("count", rows.iter().map(|row| row.3))
}

/// Each column as NumPy's name of its type, its bytes, and the names that it has the codes of, if any.
/// A whole number or a code of -1 stands for no data.
pub fn hand_over(py: Python, table: Table) -> PyResult<Bound<PyDict>> {
    let columns = PyDict::new(py);
    let signed = |value: Option<u32>| value.map_or(-1, i64::from).to_ne_bytes();
    for (name, values) in table.0 {
        let (kind, bytes, names) = match values {
            Values::Large(values) => {
                let kind =
                    if values.iter().all(|&it| i64::try_from(it).is_ok()) { "int64" } else { "uint64" };
                (kind, bytes(py, &values, u64::to_ne_bytes)?, None)
            }
            Values::Column(Column::Whole(values)) => ("int64", bytes(py, &values, signed)?, None),
            Values::Column(Column::Number(values)) => {
                ("float64", bytes(py, &values, f64::to_ne_bytes)?, None)
            }
            Values::Column(Column::Flag(values)) => ("bool", bytes(py, &values, |flag| [flag.into()])?, None),
            Values::Column(Column::Label { names, codes }) => {
                ("int64", bytes(py, &codes, signed)?, Some(names))
            }
        };
        columns.set_item(name, (kind, bytes, names).into_py_any(py)?)?;
    }
    Ok(columns)
}

fn bytes<'py, T: Copy, const N: usize>(
    py: Python<'py>,
    values: &[T],
    encode: impl Fn(T) -> [u8; N],
) -> PyResult<Bound<'py, PyByteArray>> {
    PyByteArray::new_with(py, values.len() * N, |bytes| {
        bytes.as_chunks_mut().0.iter_mut().zip(values).for_each(|(slot, &value)| *slot = encode(value));
        Ok(())
    })
}
