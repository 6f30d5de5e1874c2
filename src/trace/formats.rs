//! The table of formats: what each is called, how it is recognised, and its reader.

use std::path::Path;

use super::availability::{self, avt, intervals, loads, samples, simgrid, spot, time_stats};
use super::hosts::{self, boinc, cpu_table, history};
use super::jobs::{self, batsim, etc, job_log, sacct, swf, timetable, workflow};
use super::recognise::{Evidence, Opening};
use super::table::vocabulary::Term;
use super::text::file::TraceFile;
use super::{
    Bandwidth, Designs, EtcMatrix, HostFile, JobLog, ListedWork, Recording, Replay, ResultHistory, Series,
    Timetable, Turnarounds, bandwidth, designs, signal, turnarounds,
};
use crate::diagnostic::Problem;
use crate::model::JobList;

pub struct FileFormat {
    /// The name that a scenario's `format` gives it.
    pub name: &'static str,
    pub title: &'static str,
    pub(super) evidence: fn(&Opening) -> Evidence,
    pub(super) reader: Parser,
    /// The meanings that `columns` may give. A format that is not a table has none.
    pub(super) terms: &'static [&'static Term],
}

const fn format(
    name: &'static str,
    title: &'static str,
    evidence: fn(&Opening) -> Evidence,
    reader: Parser,
    terms: &'static [&'static Term],
) -> FileFormat {
    FileFormat { name, title, evidence, reader, terms }
}

/// Of two formats with the same evidence the first is taken, so the more particular come first.
#[rustfmt::skip]
pub const FORMATS: &[FileFormat] = &[
    format("boinc_export", "BOINC host export", boinc::export_evidence, Parser::Hosts(boinc::parse_export), &[]),
    format("boinc_archive", "BOINC archive of results", history::archive_evidence, Parser::History(history::parse_archive), &[]),
    format("wfformat", "WfFormat workflow", workflow::evidence, Parser::Workflow(workflow::parse), &[]),
    format("batsim", "Batsim workload", batsim::evidence, Parser::Jobs(batsim::parse), &[]),
    format("skypilot", "SkyPilot spot trace", spot::evidence, Parser::Availability(spot::parse), &[]),
    format("boinc_job_log", "BOINC job log", job_log::evidence, Parser::JobLog(job_log::parse), &[]),
    format("boinc_time_stats", "BOINC time_stats_log", time_stats::evidence, Parser::Availability(time_stats::parse), &[]),
    format("gwf", "Grid Workloads Format", swf::gwf_evidence, Parser::Jobs(swf::parse_gwf), &[]),
    format("swf", "Standard Workload Format", swf::evidence, Parser::Jobs(swf::parse), &[]),
    format("sacct", "Slurm's sacct", sacct::evidence, Parser::Jobs(sacct::parse), sacct::TERMS),
    format("boinc_results", "BOINC results", history::evidence, Parser::History(history::parse), history::TERMS),
    format("boinc_hosts", "BOINC host table", boinc::table_evidence, Parser::Hosts(boinc::parse_table), hosts::table::TERMS),
    format("boinc_cpus", "BOINC CPU table", cpu_table::evidence, Parser::Hosts(cpu_table::parse), cpu_table::TERMS),
    format("bandwidth", "bandwidth of a link", bandwidth::evidence, Parser::Bandwidth(bandwidth::parse), bandwidth::TERMS),
    format("in_progress", "work in progress", timetable::open_work_evidence, Parser::OpenWork(timetable::parse_open_work), timetable::OPEN_WORK_TERMS),
    format("arrivals", "table of arrivals", timetable::arrivals_evidence, Parser::Arrivals(timetable::parse_arrivals), timetable::ARRIVAL_TERMS),
    format("jobs", "table of jobs", jobs::table::evidence, Parser::Jobs(jobs::table::parse), jobs::table::TERMS),
    format("designs", "table of designs", designs::evidence, Parser::Designs(designs::parse), &[]),
    format("signal", "values over time", signal::evidence, Parser::Signal(signal::parse), signal::TERMS),
    format("on_periods", "on periods", intervals::on_evidence, Parser::Availability(intervals::parse_on), intervals::TERMS),
    format("intervals", "intervals of availability", intervals::evidence, Parser::Availability(intervals::parse), intervals::TERMS),
    format("samples", "samples", samples::evidence, Parser::Availability(samples::parse), samples::TERMS),
    format("hosts", "table of hosts", hosts::table::evidence, Parser::Hosts(hosts::table::parse), hosts::table::TERMS),
    format("turnarounds", "table of turnarounds", turnarounds::evidence, Parser::Turnarounds(turnarounds::parse), turnarounds::TERMS),
    format("simgrid_state", "SimGrid state profile", simgrid::state_evidence, Parser::Availability(simgrid::parse_state), &[]),
    format("simgrid_speed", "SimGrid speed profile", simgrid::speed_evidence, Parser::Availability(simgrid::parse_speed), &[]),
    format("avt", "on periods", avt::evidence, Parser::Availability(avt::parse), &[]),
    format("etc", "matrix of expected times to compute", etc::evidence, Parser::Matrix(etc::parse), &[]),
    format(loads::NAME, "list of loads", loads::evidence, Parser::Availability(loads::parse), &[]),
];

/// What one key of a scenario reads, from files of one or more formats.
pub trait Content: Sized + Send + Sync + 'static {
    const KEY: &str;

    /// Takes the content out of a trace, unless the trace holds something else.
    fn of(trace: Trace) -> Option<Self>;
}

macro_rules! contents {
    ($($variant:ident($content:ty) = $key:literal,)*) => {
        /// A file of any format.
        #[derive(Clone, Debug)]
        pub enum Trace {
            $($variant($content),)*
        }

        pub(super) enum Parser {
            $($variant(fn(&TraceFile) -> Result<$content, Problem>),)*
        }

        impl FileFormat {
            /// The key of a scenario that reads this format.
            pub fn key(&self) -> &'static str {
                match self.reader {
                    $(Parser::$variant(_) => $key,)*
                }
            }

            pub(super) fn read(&self, file: &TraceFile) -> Result<Trace, Problem> {
                match self.reader {
                    $(Parser::$variant(read) => read(file).map(Trace::$variant),)*
                }
            }
        }

        $(impl Content for $content {
            const KEY: &str = $key;

            fn of(trace: Trace) -> Option<Self> {
                if let Trace::$variant(content) = trace { Some(content) } else { None }
            }
        })*
    };
}

contents! {
    Hosts(HostFile) = "hosts",
    History(ResultHistory) = "history",
    Availability(Recording) = "availability",
    Jobs(Replay) = "trace",
    Arrivals(Timetable) = "arrivals",
    OpenWork(ListedWork) = "in_progress",
    JobLog(JobLog) = "JobLog",
    Workflow(JobList) = "workflow",
    Matrix(EtcMatrix) = "etc",
    Signal(Series) = "signals",
    Bandwidth(Bandwidth) = "trace of a link",
    Designs(Designs) = "Table",
    Turnarounds(Turnarounds) = "observed",
}

impl FileFormat {
    /// Reads the files of a folder as one.
    pub(super) fn read_all(
        &self,
        folder: &Path,
        files: impl Iterator<Item = Result<TraceFile, Problem>>,
    ) -> Result<Trace, Problem> {
        match self.reader {
            Parser::Availability(read) => {
                availability::folder::join(folder, files, read).map(Trace::Availability)
            }
            Parser::History(read) => ResultHistory::join(files.map(|file| read(&file?))).map(Trace::History),
            _ => Err(Problem::new(format!("`{}` is a folder", folder.display()))
                .hint("only `availability` and `history` read a folder, so name one of its files")),
        }
    }
}
