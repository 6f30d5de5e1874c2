//! Finished results, which stay in Rust until a table or a text is asked for.

use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use simdsl::internals::embedded::{self, Output};

use crate::functions::lock;
use crate::tables::{self, Table};

/// Its lock is released before any Python object is made.
#[pyclass(frozen, module = "simdsl._native")]
pub struct Report(Mutex<embedded::Report>);

impl Report {
    pub fn new(report: embedded::Report) -> Report {
        Report(Mutex::new(report))
    }

    fn read<T: Send>(&self, py: Python, read: impl FnOnce(&mut embedded::Report) -> T + Send) -> T {
        py.detach(|| read(&mut lock(&self.0)))
    }
}

#[pymethods]
impl Report {
    fn warnings(&self, py: Python) -> Vec<String> {
        self.read(py, |report| [&report.results.warnings[..], &report.warnings].concat())
    }

    fn notes(&self, py: Python) -> Vec<String> {
        self.read(py, |report| report.results.notes.clone())
    }

    /// Each with its cell's title.
    fn broken_expectations(&self, py: Python) -> Vec<(String, String)> {
        self.read(py, |report| {
            let all = report
                .results
                .cells
                .iter()
                .flat_map(|cell| cell.expectations.iter().map(move |it| (cell, it)));
            all.filter(|(_, it)| !it.passed).map(|(cell, it)| (it.expression.clone(), cell.title())).collect()
        })
    }

    /// Those of the first cell, with NaN for no data.
    fn metrics(&self, py: Python) -> Vec<(String, f64)> {
        self.read(py, |report| {
            let metrics = report.results.cells.iter().take(1).flat_map(|cell| cell.metrics.iter());
            metrics.map(|(name, _, value)| (name.to_owned(), value.unwrap_or(f64::NAN))).collect()
        })
    }

    /// `None` if the runs did not keep it.
    fn text(&self, py: Python, name: &str) -> PyResult<Option<String>> {
        self.read(py, |report| {
            let bytes = match name {
                "profile" => return Ok(report.profile.clone()),
                "events" => report.events.clone(),
                "text" => report.render(Output::Text)?,
                "json" => report.render(Output::Json)?,
                "csv" => report.render(Output::Csv)?,
                "page" => report.render(Output::Page)?,
                "histograms" if tables::is_detailed(&report.results) => report.render(Output::Histograms)?,
                "histograms" => None,
                _ => return Err(PyKeyError::new_err(name.to_owned())),
            };
            Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
        })
    }

    /// Its columns by name. `None` if the runs did not keep it.
    fn table<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Option<Bound<'py, PyDict>>> {
        let table: Option<Table> = self.read(py, |report| {
            let results = &report.results;
            Ok(match name {
                "tasks" => Some(results.tasks().into()),
                "workunits" => Some(results.workunits().into()),
                "runs" => Some(tables::runs(results)),
                "cells" => Some(tables::cells(results)),
                "series" => tables::is_detailed(results).then(|| tables::series(results)),
                "histograms" => tables::is_detailed(results).then(|| tables::histograms(results)),
                _ => return Err(PyKeyError::new_err(name.to_owned())),
            })
        })?;
        table.map(|table| tables::hand_over(py, table)).transpose()
    }

    fn save(&self, py: Python, path: PathBuf, text: &str) -> PyResult<()> {
        self.read(py, |report| report.save(&path, text)).map_err(crate::error)
    }
}
