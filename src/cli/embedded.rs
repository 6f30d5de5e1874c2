//! The program's commands for the Python module. They hand over what the program would print or write.

use std::io;
use std::path::{Path, PathBuf};

use super::outputs::claim;
use super::run::{completed, do_shard};
use crate::diagnostic::{Problem, Problems};
use crate::experiment::{Experiment, FailedRun, Options, Results, Shard, Store, Study};
use crate::report::events::EventLog;
use crate::report::html::{self, Recordings};
use crate::report::{csv, hlog, json, profile, text};

pub use super::main_as;
pub use crate::experiment::{AroundRuns, in_background};
pub use crate::report::explain::{Subject, explain};

/// What to gather besides the results.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    pub page: bool,
    pub events: bool,
}

pub struct Report {
    pub results: Results,
    /// The runs that failed, and a folder that could not be used to the end.
    pub problems: Problems,
    /// Those that are not about the results themselves.
    pub warnings: Vec<String>,
    /// As CSV.
    pub events: Option<Vec<u8>>,
    pub profile: Option<String>,
    /// Until the page is drawn from them.
    recordings: Option<Recordings>,
    page: Option<Vec<u8>>,
    /// The files that no output may replace.
    inputs: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub enum Output {
    Text,
    Json,
    Csv,
    Page,
    Histograms,
}

pub fn run(study: Study, options: Options, out: Option<&Path>, extras: Extras) -> Result<Report, Problems> {
    let is_profiled = options.profile;
    let experiment = Experiment::prepare(study, options)?;
    let store = out.map(|folder| Store::start(folder, &experiment)).transpose()?;
    let mut events = extras.events.then(Vec::new);
    let log = events.as_mut().map(|text| EventLog::new(&experiment, text)).transpose()?;
    let recordings = extras.page.then(|| Recordings::new(experiment.text(), experiment.cells()));
    let progress =
        experiment.progress(store.as_ref().map_or(experiment.runs(), |it| it.absent(Shard::WHOLE)));
    let monitor = (&progress, &(&recordings, &log));
    let (results, fault) = match &store {
        Some(store) => store.run(&experiment, &monitor),
        None => (experiment.run(&monitor), None),
    };
    log.map(EventLog::close).transpose().expect("writing to memory does not fail");
    let mut report = Report::new(results, recordings, store.as_ref().map(|store| (store, Ok(&experiment))));
    report.problems.extend(fault);
    report.inputs.extend(experiment.data_paths());
    Ok(Report { events, profile: is_profiled.then(|| profile::render(experiment.profile())), ..report })
}

/// Gives the sentence that says what the shard did. `shard` is written `I/N`.
pub fn run_shard(study: Study, options: Options, out: &Path, shard: &str) -> Result<String, Problems> {
    let shard = shard.parse().map_err(Problem::new)?;
    let experiment = Experiment::prepare(study, options)?;
    do_shard(&experiment, &Store::start(out, &experiment)?, shard, |runs| experiment.progress(runs))
}

pub fn merge(folder: &Path, options: &Options, with_page: bool) -> Result<Report, Problems> {
    let store = Store::open(folder, None)?;
    let results = store.merge(options)?;
    let experiment = with_page.then(|| store.experiment(options));
    let recordings = with_page.then(|| Recordings::new(store.text(), store.cells()));
    let mut report = Report::new(results, recordings, experiment.as_ref().map(|it| (&store, it.as_ref())));
    report.warnings.extend(store.changed_inputs());
    Ok(Report { inputs: store.paths(), ..report })
}

impl Report {
    fn new(
        results: Results,
        mut recordings: Option<Recordings>,
        stored: Option<(&Store, Result<&Experiment, &Problems>)>,
    ) -> Report {
        let (mut warnings, mut inputs) = (Vec::new(), Vec::new());
        if let Some((store, experiment)) = stored {
            let warn = |warning: Problem| warnings.push(warning.to_string());
            recordings = recordings.map(|seen| completed(seen, store, &results, experiment, warn));
            inputs = store.paths();
        }
        let problems = FailedRun::problems(&results.failures);
        Report { results, problems, warnings, events: None, profile: None, recordings, page: None, inputs }
    }

    /// `None` for a page that was not asked for.
    pub fn render(&mut self, output: Output) -> io::Result<Option<Vec<u8>>> {
        let mut out = Vec::new();
        match output {
            Output::Text => out = text::render(&self.results).into_bytes(),
            Output::Json => json::write(&self.results, &mut out)?,
            Output::Csv => csv::write(&self.results, &mut out)?,
            Output::Histograms => hlog::write(&self.results, &mut out)?,
            Output::Page => {
                let Some(recordings) = self.recordings.take() else { return Ok(self.page.clone()) };
                html::write(&self.results, recordings, &mut out)?;
                self.page = Some(out.clone());
            }
        }
        Ok(Some(out))
    }

    pub fn save(&self, path: &Path, text: &str) -> Result<(), Problem> {
        claim(path, &mut self.inputs.clone())?.write_text(text)
    }
}
