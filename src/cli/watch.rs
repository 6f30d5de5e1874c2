//! `simdsl watch`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use super::args::{Format, Output, Replications, Watch};
use super::outputs::Outputs;
use super::progress::Indicator;
use super::{ExitStatus, console};
use crate::diagnostic::{Problems, Source};
use crate::experiment::{Experiment, Options, Results};
use crate::report::findings::changes;
use crate::report::format::printable;
use crate::report::html::Recordings;

/// Files are polled, which works on network drives too, and whichever way an editor saves.
const POLL: Duration = Duration::from_millis(150);

/// Goes on until a signal ends the program.
pub fn watch(args: Watch) -> Result<ExitStatus, Problems> {
    let Watch { scenario, choices, replications, threads, report } = args;
    Source::read(&scenario)?;
    let options = Replications::apply(replications.as_ref(), choices.options());
    let output = Output { format: Format::Text, output: None, report, histograms: None };
    let (mut files, mut earlier) = (Files::default(), None);
    files.add([scenario.clone()]);
    loop {
        let stop = Arc::new(AtomicBool::new(false));
        let options =
            Options { threads: threads.map(NonZeroUsize::get), ..options.clone().stop_on(Arc::clone(&stop)) };
        match Experiment::prepare(&scenario, options) {
            Ok(experiment) => {
                files.add(experiment.input_paths());
                ExitStatus::of(run(&experiment, &output, &files, &stop, &mut earlier));
            }
            Err(problems) => {
                files.add(suspects(&scenario, &problems));
                console::report(&problems);
            }
        }
        if files.changed().is_none() {
            console::note("\nWatching for changes. Ctrl-C stops.\n");
        }
        let changed = printable(&files.wait_for_change().to_string_lossy());
        console::print(&format!("\n──── {changed} changed ────\n\n"))?;
    }
}

/// Prints the results and how they differ from the `earlier` ones, unless a file changes before they are ready.
fn run(
    experiment: &Experiment,
    output: &Output,
    files: &Files,
    stop: &AtomicBool,
    earlier: &mut Option<Results>,
) -> Result<ExitStatus, Problems> {
    let outputs = Outputs::claim(output, None, &mut experiment.data_paths())?;
    let recordings = output.report.as_ref().map(|_| Recordings::new(experiment.text(), experiment.cells()));
    let results = thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while ended.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
                stop.fetch_or(files.changed().is_some(), Ordering::Release);
            }
        });
        experiment.run(&(&Indicator::new(experiment.runs()), &recordings))
    });
    if files.changed().is_some() || results.not_run > 0 {
        return Ok(ExitStatus::Success);
    }
    let status = outputs.write(&results, recordings, Problems::new())?;
    if let Some(earlier) = earlier {
        console::print(&format!("\n{}", changes::render(earlier, &results)))?;
    }
    *earlier = Some(results);
    Ok(status)
}

/// A study that cannot be read does not say which its files are. So whatever its scenario or its errors put in
/// quotes is taken for one, and a file that is missing is seen as soon as it is made.
fn suspects(scenario: &Path, problems: &Problems) -> Vec<PathBuf> {
    let text = Source::read(scenario).map(|source| source.text().to_owned()).unwrap_or_default();
    let in_scenario = text.split('"').map(|name| scenario.with_file_name("").join(name));
    let in_errors = problems.iter().flat_map(|problem| {
        let place = problem.span().map(|span| span.source().name());
        problem.message().split('`').chain(place).map(PathBuf::from)
    });
    in_scenario.chain(in_errors).filter(|path| !path.is_dir()).collect()
}

/// The time and the length that each file had when it was last looked at, if it existed.
#[derive(Default)]
struct Files(BTreeMap<PathBuf, Option<(SystemTime, u64)>>);

impl Files {
    fn add(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            self.0.entry(path).or_insert_with_key(|path| stamp(path));
        }
    }

    fn changed(&self) -> Option<&PathBuf> {
        self.0.iter().find(|&(path, seen)| stamp(path) != *seen).map(|(path, _)| path)
    }

    /// Returns once the files are still again, since an editor may save in several steps.
    fn wait_for_change(&mut self) -> PathBuf {
        let mut first = None;
        loop {
            match (self.changed().cloned(), first.take()) {
                (None, Some(first)) => return first,
                (None, None) => {}
                (Some(changed), earlier) => {
                    first = earlier.or(Some(changed));
                    self.0.iter_mut().for_each(|(path, seen)| *seen = stamp(path));
                }
            }
            thread::sleep(POLL);
        }
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
