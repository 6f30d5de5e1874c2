//! `simdsl test`.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::args::Test;
use super::progress::Indicator;
use super::snapshot::Snapshot;
use super::{ExitStatus, console, has_extension};
use crate::diagnostic::{Problem, Problems};
use crate::experiment::{CHANGED_SINCE_FORMAT_1, Experiment, FailedRun, Options, Results};
use crate::output_file::Destination;
use crate::report::findings::expectations;
use crate::report::format::{counted, printable};

const EXTENSION: &str = "snapshot";

pub fn test(args: &Test) -> Result<ExitStatus, Problems> {
    let (mut scenarios, mut unused) = (Vec::new(), Vec::new());
    for path in &args.paths {
        let (found, snapshots) = find(path)?;
        if found.is_empty() {
            return Err(
                Problem::new(format!("there is no `.ron` scenario under `{}`", path.display())).into()
            );
        }
        let used: HashSet<_> = found.iter().map(|scenario| scenario.with_extension(EXTENSION)).collect();
        // Other programs write `.snapshot` files too.
        unused.extend(snapshots.into_iter().filter(|path| !used.contains(path) && read(path).is_ok()));
        scenarios.extend(found);
    }
    let mut statuses = Vec::new();
    let mut outdated = false;
    for scenario in &scenarios {
        let tested = test_one(scenario, args);
        let (word, details) = tested.as_ref().map_or(("ERROR", ""), |tested| (tested.word, &tested.details));
        print_entry(word, scenario, details)?;
        outdated |= tested.as_ref().is_ok_and(|tested| tested.outdated);
        statuses.push(ExitStatus::of(tested.map(|tested| tested.status)));
    }
    for snapshot in &unused {
        print_entry(
            "UNUSED",
            snapshot,
            "  no scenario has its name: rename it to match one, or delete it\n",
        )?;
    }
    let passed = statuses.iter().filter(|&&status| status == ExitStatus::Success).count();
    let advice = if outdated { "; if the new results are right, keep them with `--update`" } else { "" };
    console::print(&format!("\n{passed} of {} passed{advice}\n", counted(scenarios.len(), "scenario")))?;
    Ok(statuses.into_iter().max().unwrap_or(ExitStatus::Success))
}

fn print_entry(word: &str, path: &Path, details: &str) -> Result<(), Problem> {
    console::print(&format!("{word:<8} {}\n{details}", printable(&path.to_string_lossy())))
}

/// The scenarios and the snapshots in a folder. A file that is named is a scenario, whatever its name.
fn find(path: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Problem> {
    if !path.metadata().map_err(|error| Problem::unreadable(path, &error))?.is_dir() {
        return Ok((vec![path.to_owned()], Vec::new()));
    }
    let files = files_under(path)?;
    let with = |extension| files.iter().filter(|file| has_extension(file, extension)).cloned().collect();
    Ok((with("ron"), with(EXTENSION)))
}

/// In order of name. Hidden folders, `target` folders and links to folders are left out.
fn files_under(path: &Path) -> Result<Vec<PathBuf>, Problem> {
    let unreadable = |error| Problem::unreadable(path, &error);
    let mut entries =
        fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(unreadable)?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut found = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        let path = entry.path();
        let path = path.strip_prefix(".").unwrap_or(&path);
        let is_folder = entry.file_type().map_err(unreadable)?.is_dir();
        if is_folder && entry.file_name() != "target" {
            found.extend(files_under(path)?);
        } else if !is_folder {
            found.push(path.to_owned());
        }
    }
    Ok(found)
}

struct Tested {
    word: &'static str,
    details: String,
    /// Whether the snapshot is left missing or different.
    outdated: bool,
    status: ExitStatus,
}

fn test_one(scenario: &Path, args: &Test) -> Result<Tested, Problems> {
    let (update, threads) = (args.update, args.threads.map(NonZeroUsize::get));
    let path = scenario.with_extension(EXTENSION);
    let (stored, format) = match read(&path) {
        Err(_) if update => None,
        stored => stored?,
    }
    .unzip();
    let overrides = match &stored {
        Some(stored) if args.overrides.is_empty() => stored.overrides(),
        _ => args.overrides.clone(),
    };
    let options = Options { overrides: overrides.clone(), threads, detailed_cells: 0, ..Options::default() };
    let experiment = Experiment::prepare(scenario, options)?;
    let results = experiment.run(&Indicator::new(experiment.runs()));
    FailedRun::problems(&results.failures).or_ok(())?;

    let mut now = Snapshot::of(&results, &overrides);
    if let (Some(stored), false) = (&stored, update) {
        now.leave_out_later_metrics(stored);
    }
    let differs = stored.as_ref() != Some(&now);
    if differs && update {
        Destination::new(&path)?.write_text(&now.text())?;
    }
    let (outdated, expected) = (differs && !update, results.expectations_hold());
    let word = match stored {
        _ if !expected => "FAILED",
        _ if !differs => "ok",
        _ if update => "updated",
        Some(_) => "CHANGED",
        None => "MISSING",
    };
    let changes = match stored {
        Some(stored) if outdated && format == Some(1) => {
            format!(
                "{}  Of this snapshot's figures, note that {CHANGED_SINCE_FORMAT_1}.\n",
                stored.changes_to(&now)
            )
        }
        Some(stored) => stored.changes_to(&now),
        None if update => String::new(),
        None => format!("  there is no {}\n", printable(&path.to_string_lossy())),
    };
    let status = if outdated || !expected { ExitStatus::Mismatch } else { ExitStatus::Success };
    Ok(Tested { word, details: unmet_expectations(&results) + &changes, outdated, status })
}

/// The snapshot and its format.
fn read(path: &Path) -> Result<Option<(Snapshot, u32)>, Problem> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        text => text.map_err(|error| Problem::unreadable(path, &error))?,
    };
    Snapshot::parse(&text).map(Some).map_err(|(line, cause)| {
        Problem::new(format!("{}:{line}: {cause}", path.display()))
            .hint("this version cannot read the snapshot; `--update` writes it anew")
    })
}

fn unmet_expectations(results: &Results) -> String {
    let lines = results.cells.iter().flat_map(|cell| {
        cell.expectations.iter().filter(|expectation| !expectation.passed).map(move |unmet| {
            format!(
                "  {} expected {}  [{}]",
                cell.title(),
                unmet.expression,
                expectations::values_read(results, cell, unmet)
            )
        })
    });
    lines.map(|line| printable(&line) + "\n").collect()
}
