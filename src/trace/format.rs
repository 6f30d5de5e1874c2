//! Telling the formats apart by what a file holds, not by its name.

use std::path::Path;

use super::file::{self, TraceFile};
use super::table::Table;
use super::*;
use crate::diagnostic::Problem;
use crate::model::HostKind;

/// What the key `hosts` can name.
#[derive(Clone, Debug, PartialEq)]
pub enum HostFile {
    Kinds(Vec<HostKind>),
    Table(Hosts),
    Export(Hosts),
}

pub fn read_hosts(path: &Path) -> Result<HostFile, Problem> {
    let mut stream = file::open(path)?;
    if host_export::is_xml(path, &mut stream)? {
        return host_export::parse(path, stream).map(HostFile::Export);
    }
    parse_hosts(&TraceFile::finish(path, stream)?)
}

pub fn read_availability(path: &Path) -> Result<Recording, Problem> {
    parse_availability(&TraceFile::read(path)?)
}

pub fn read_history(path: &Path) -> Result<History, Problem> {
    history::parse(&TraceFile::read(path)?)
}

pub fn read_job_log(path: &Path) -> Result<JobLog, Problem> {
    job_log::parse(&TraceFile::read(path)?)
}

pub fn read_job_table(path: &Path) -> Result<Replay, Problem> {
    job_table::parse(&TraceFile::read(path)?)
}

fn parse_hosts(file: &TraceFile) -> Result<HostFile, Problem> {
    match is_cpu_table(&Table::open(file)?) {
        true => cpu_table::parse(file).map(HostFile::Kinds),
        false => hosts::parse(file).map(HostFile::Table),
    }
}

fn parse_availability(file: &TraceFile) -> Result<Recording, Problem> {
    let table = Table::open(file)?;
    if has_time(&table, intervals::START) || has_time(&table, intervals::END) {
        intervals::parse(file)
    } else if has_time(&table, samples::TIME) {
        samples::parse(file)
    } else if is_avt(file) {
        avt::parse(file)
    } else {
        Err(file.problem("is not a trace of availability").hint(
            "intervals have the columns `host`, `state`, `start` and `end`; samples have `time`, `host`, and \
             `state` or `cpu_load`; a line of `.avt` is a name, a count and that many pairs of times",
        ))
    }
}

fn is_cpu_table(table: &Table) -> bool {
    table.has(&cpu_table::COLUMNS)
}

fn has_time(table: &Table, names: &[&str]) -> bool {
    !matches!(table.find_measure(names, crate::quantity::Dimension::Time), Ok(None))
}

fn is_avt(file: &TraceFile) -> bool {
    first_words(file).nth(1).is_some_and(|count| count.parse::<u32>().is_ok())
}

/// Those of the first line that is no comment.
fn first_words(file: &TraceFile) -> impl Iterator<Item = &str> {
    let mut lines = file.text.lines().map(str::trim);
    lines
        .find(|line| !line.is_empty() && !line.starts_with(['#', ';']))
        .unwrap_or_default()
        .split_whitespace()
}

/// The titles that show a row to be a header.
pub(super) fn known_titles() -> impl Iterator<Item = &'static str> {
    let lists: [&[&str]; _] = [
        names::HOST,
        &cpu_table::COLUMNS,
        hosts::SPEED,
        hosts::CORES,
        hosts::CLASS,
        hosts::JOINS,
        hosts::LEAVES,
        &history::COLUMNS,
        &intervals::START[..4],
        &intervals::END[..5],
        &recording::STATE[..3],
        samples::TIME,
        &["time_s"],
        samples::LOAD,
        job_table::ARRIVAL,
        job_table::SIZE,
        job_table::RUN_TIME,
    ];
    lists.into_iter().flatten().copied()
}
