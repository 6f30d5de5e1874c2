//! From a BOINC project's records to a study: a scenario, and the tables that it names.

mod applications;
mod arrivals;
mod buffers;
mod history;
mod hosts;
mod observed;
mod open_work;
mod pooling;
mod presence;
mod run_times;
mod scenario;
mod server;
mod writing;

use std::path::Path;

use self::applications::Application;
use self::buffers::UsualBuffer;
use self::history::History;
use self::hosts::Population;
use self::run_times::RunTimes;
use self::scenario::Purpose;
use self::server::Server;
use crate::diagnostic::Problem;
use crate::trace::format_date;
use crate::trace::project::{self, UnixTime};

pub const SCENARIO: &str = "scenario.ron";
/// Beside a forecast, this scenario replays the time before it.
pub const PAST_SCENARIO: &str = "past.ron";

pub struct Study {
    /// The name and text of each file. [`SCENARIO`] is the last.
    pub files: Vec<(String, String)>,
    /// What the study is of, in a sentence.
    pub summary: String,
    pub notes: Vec<String>,
    /// The reasons for which its figures may be far off.
    pub warnings: Vec<String>,
    pub has_past: bool,
}

/// All that has been worked out about a project.
struct Findings {
    history: History,
    run_times: RunTimes,
    /// For each of the project's applications that has workunits.
    applications: Vec<Application>,
    server: Server,
    population: Population,
    notes: Vec<String>,
    warnings: Vec<String>,
}

/// The study replays the project from `from`. With `at`, or from a live database with neither, it is a forecast.
pub fn boinc(source: &Path, from: Option<UnixTime>, at: Option<UnixTime>) -> Result<Study, Problem> {
    let project::Project { config, tables, is_live, mut notes } = project::read(source, from)?;
    let mut warnings = Vec::new();
    let history = History::new(tables, from, at, &mut notes, &mut warnings)?;
    let run_times = RunTimes::estimate(&history);
    let applications = applications::describe(&history, &run_times, &mut notes);
    let server = Server::of(config.as_ref(), &history, &applications, &mut notes, &mut warnings)?;
    let population = Population::estimate(&history, &run_times, &applications, &server, &mut notes);
    if !matches!(population.buffer, UsualBuffer::Measured(_)) {
        notes.push(
            "the records do not show how much work most hosts would hold if allowed, so a change that lifts a limit \
             rests on the `work_buf_additional_days` in the scenario; try others"
                .to_owned(),
        );
    }
    let has_open_work = history.courses.iter().any(|course| course.is_open_at(history.end));
    let date = format_date(history.end.into());
    if at.is_some() && !has_open_work {
        return Err(Problem::new(format!("no workunit was open at {date}, so there is nothing to forecast"))
            .hint("leave `--at` out to replay the project"));
    }
    let is_forecast = at.is_some() || (is_live && from.is_none() && has_open_work);
    let findings = Findings { history, run_times, applications, server, population, notes, warnings };

    let mut files = Vec::new();
    let has_past = is_forecast && findings.history.workunits_since(findings.history.from).next().is_some();
    if has_past {
        scenario::write(&findings, Purpose::Replay, PAST_SCENARIO, "past_", &mut files);
    }
    let purpose = if is_forecast { Purpose::Forecast } else { Purpose::Replay };
    let summary = scenario::write(&findings, purpose, SCENARIO, "", &mut files);
    let Findings { mut notes, warnings, server, .. } = findings;
    notes.extend(server.unmodelled_sentence());
    Ok(Study { files, summary, notes, warnings, has_past })
}
