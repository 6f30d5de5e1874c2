//! `simdsl SCENARIO.ron`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::args::{Format, Run};
use super::output_file::Destination;
use super::progress::Progress;
use super::{Status, console, has_extension};
use crate::diagnostic::{Problem, Problems};
use crate::experiment::{Experiment, Options, Results};
use crate::report::events::EventLog;
use crate::report::html::{self, Recordings};
use crate::report::{csv, hlog, json, text};

pub fn run(scenario: &Path, mut options: Options, args: &Run) -> Result<Status, Problems> {
    options.replications = args.replications.map(NonZeroUsize::get);
    options.threads = args.threads.map(NonZeroUsize::get);
    if args.histograms.is_some() {
        options.detailed_cells = usize::MAX;
    }
    let experiment = Experiment::prepare(scenario, options)?;

    let mut taken = experiment.data_paths();
    let mut claim = |path: &Option<PathBuf>| path.as_deref().map(|path| claim(path, &mut taken)).transpose();
    let (report, events, histograms) = (claim(&args.report)?, claim(&args.events)?, claim(&args.histograms)?);
    let mut event_file = events.as_ref().map(Destination::open).transpose()?;
    let log = event_file.as_mut().map(|file| EventLog::new(&experiment, file)).transpose()?;
    let recordings = report.as_ref().map(|_| Recordings::new(&experiment));

    let results = experiment.run(&(&Progress::new(experiment.runs()), &(&recordings, &log)));

    // Each output is attempted whatever became of the others, so that a long run is not lost.
    let logged = log.map_or(Ok(()), EventLog::close);
    let written = [
        events.zip(event_file).map(|(events, file)| events.finish(logged.map(|()| file))),
        Some(print(&results, args.format)),
        report
            .zip(recordings)
            .map(|(report, recordings)| report.write(|out| html::write(&results, recordings, out))),
        histograms.map(|histograms| histograms.write(|out| hlog::write(&results, out))),
    ];
    if matches!(args.format, Format::Csv) {
        // A table has no place for them.
        console::warn(&results.notes);
    }
    console::warn(&results.warnings);
    let mut problems = failures(&results);
    problems.extend(written.into_iter().flatten().filter_map(Result::err));
    problems.or_ok(if results.expectations_hold() { Status::Success } else { Status::Mismatch })
}

pub fn failures(results: &Results) -> Problems {
    results.failures.iter().flat_map(|failure| failure.problems.iter().cloned()).collect()
}

/// A destination that replaces no scenario or script, and none of the files `taken`, which it joins.
fn claim(path: &Path, taken: &mut Vec<PathBuf>) -> Result<Destination, Problem> {
    let refusal = |cause| {
        Problem::new(format!("cannot write `{}`: {cause}", path.display())).hint("choose another name")
    };
    if has_extension(path, "ron") || has_extension(path, "rhai") {
        return Err(refusal("that is the name of a scenario or script"));
    }
    let destination = Destination::new(path)?;
    if taken.iter().any(|other| destination.replaces(other)) {
        return Err(refusal("this run already reads or writes it"));
    }
    taken.push(path.to_owned());
    Ok(destination)
}

fn print(results: &Results, format: Format) -> Result<(), Problem> {
    match format {
        Format::Text => console::print(&text::render(results)),
        Format::Json => console::write(|out| json::write(results, out)),
        Format::Csv => console::write(|out| csv::write(results, out)),
    }
}
