//! `simdsl import`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueHint};

use super::console;
use crate::diagnostic::Problem;
use crate::import::{self, PAST_SCENARIO, SCENARIO};
use crate::output_file::{Destination, unwritable};
use crate::report::format::printable;
use crate::trace::project::UnixTime;
use crate::trace::{origin, parse_date};

#[derive(Subcommand)]
pub enum Command {
    /// Replay a BOINC project, or forecast its open batches
    Boinc {
        /// A project's folder, whose database is then read, or a folder with dumps of its tables
        #[arg(value_name = "SOURCE", value_hint = ValueHint::DirPath)]
        source: PathBuf,
        /// A new or empty folder for the scenario and its tables
        #[arg(value_name = "STUDY", value_hint = ValueHint::DirPath)]
        study: PathBuf,
        /// Use only the time from this date on, like "2026-03-04 08:00" in UTC, or a Unix time
        #[arg(long, value_name = "DATE", value_parser = date)]
        from: Option<UnixTime>,
        /// Forecast from the state at this date, with nothing later [default for a live database without --from: now]
        #[arg(long, value_name = "DATE", value_parser = date)]
        at: Option<UnixTime>,
    },
}

fn date(text: &str) -> Result<UnixTime, &'static str> {
    let seconds = text.parse().ok().or_else(|| parse_date(text));
    let seconds = seconds.filter(|&seconds| origin(seconds) > 0.0 && seconds < i32::MAX.into());
    seconds
        .map(|seconds| seconds as UnixTime)
        .ok_or("expected a date like \"2026-03-04 08:00\", or a Unix time")
}

pub fn run(Command::Boinc { source, study: folder, from, at }: Command) -> Result<(), Problem> {
    is_new(&folder)?;
    let study = import::boinc(&source, from, at)?;
    save(&folder, &study.files)?;
    console::warn(&study.warnings);
    let command = |name: &str| {
        format!("  simdsl {}", shlex::try_quote(&folder.join(name).to_string_lossy()).unwrap_or_default())
    };
    let mut lines = vec![study.summary];
    lines.extend(study.notes.iter().map(|note| format!("Note: {note}")));
    lines.extend([String::new(), "Run it with:".into(), String::new(), command(SCENARIO)]);
    if study.has_past {
        let purpose = "To see how well the model gives what has already happened:";
        lines.extend([String::new(), purpose.into(), String::new(), command(PAST_SCENARIO)]);
    }
    console::print(&String::from_iter(lines.iter().map(|line| printable(line) + "\n")))
}

/// Whether the folder has yet to be made. One that holds anything is refused.
fn is_new(folder: &Path) -> Result<bool, Problem> {
    match fs::read_dir(folder).map(|mut entries| entries.next().is_none()) {
        Ok(true) => Ok(false),
        Ok(false) => Err(Problem::new(format!("`{}` already exists, and is not empty", folder.display()))
            .hint("name a new folder for the study")),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(true),
        Err(error) => Err(unwritable(folder, &error)),
    }
}

/// Writes all the files or none. The scenario comes last, so even a process that is killed leaves no study that runs.
fn save(folder: &Path, files: &[(String, String)]) -> Result<(), Problem> {
    // Reading may have taken long enough for something else to have appeared there.
    let is_new = is_new(folder)?;
    fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
    let written =
        files.iter().try_for_each(|(name, text)| Destination::new(&folder.join(name))?.write_text(text));
    if written.is_err() {
        files.iter().for_each(|(name, _)| drop(fs::remove_file(folder.join(name))));
        is_new.then(|| fs::remove_dir(folder));
    }
    written
}
