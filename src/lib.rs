//! A fast, scriptable simulator of volunteer computing and grids.
//!
//! Most people use the `simdsl` program. From Rust, [`run`] does what that does, and gives the [`Results`]
//! to read or to write in the program's formats.
//!
//! ```
//! let options = simdsl::Options::default().set("workloads.search.count", 100);
//! let results = simdsl::run("scripts/quickstart/scenario.ron", options)?;
//!
//! assert_eq!(results.cells[0].metrics.get("workunits.done"), Some(100.0));
//! println!("{}", simdsl::render_text(&results));
//! # Ok::<(), simdsl::Problems>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Give a scenario and its scripts as text | [`Study`] |
//! | Follow or cancel an experiment | [`Options::on_progress`], [`Options::stop_on`] |
//! | Get a row for each task or workunit | [`Options::keep_tasks`], [`Results::tasks`] |
//! | Move one run forward and look at it in between | [`SteppedRun`] |
//!
//! The default feature `cli` builds the program. A library needs none of it, so depend on this crate with
//! `default-features = false`.

// Without the program, the parts that only it uses are still compiled, and the linker drops them.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod cli;
mod diagnostic;
mod experiment;
mod forecast;
#[cfg(feature = "cli")]
mod import;
mod kernel;
mod model;
#[cfg(feature = "cli")]
mod output_file;
mod quantity;
mod report;
mod scenario;
mod script;
mod trace;

#[doc(hidden)]
pub mod internals;

pub use self::{
    diagnostic::{Problem, Problems},
    experiment::{
        Avoided, BatchForecast, Best, Caveat, Cell, Column, Comparison, ConditionChance, Confirmation,
        Counts, CurvePoint, Difference, Doubt, Expectation, Fit, Input, Metric, Metrics, Observation,
        Options, Parameter, PrecisionReached, Progress, Results, Rows, Run, Search, SecondGoal, Setting,
        Spread, SteppedRun, Study, Trial, Unit, Verdict, run,
    },
    report::{csv::write as write_csv, json::write as write_json, text::render as render_text},
    script::{ExternalError, Shortfall},
};

/// Runs the manual's examples as tests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
