//! `simdsl._native`: the library's work as jobs on threads of their own. `python/simdsl/` is the interface.

#[cfg(panic = "abort")]
compile_error!("a panic would end the interpreter: build with `--profile wheel`");

mod episode;
mod functions;
mod job;
mod report;
mod tables;

use pyo3::prelude::*;

pyo3::import_exception!(simdsl._errors, Error);

fn error(problems: impl Into<simdsl::Problems>) -> PyErr {
    Error::new_err(problems.into().to_string().trim_end().to_owned())
}

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;
    use simdsl::internals::embedded;

    #[pymodule_export]
    use crate::{episode::Episode, job::Job, report::Report};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn main(py: Python, launcher: Vec<String>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| embedded::main_as(launcher, arguments))
    }
}
