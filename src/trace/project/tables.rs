//! Turning records into rows. A dump, an archive and the database all give the same records.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::rows::{App, Host, NO_HOST, Task, UnixTime, Workunit, WorkunitSettings};
use super::{Fate, MAX_OUTCOME, MAX_VALIDATE_STATE};
use crate::model::{MAX_CORES, MAX_TASKS_PER_WORKUNIT};
use crate::quantity::rounded;
use crate::trace::hosts::boinc::{BELIEVABLE_SPEEDS, platform};
use crate::trace::text::file::quoted;

/// The bit of `error_mask` that marks a cancelled workunit.
const CANCELLED: u64 = 16;
/// The server takes a version for a GPU's if the name of its plan class holds one of these.
const GPU_PLAN_CLASSES: [&str; 6] = ["cuda", "nvidia", "ati", "amd", "intel_gpu", "apple_gpu"];
/// The `app_version_id` of a volunteer's own program for a GPU is at most this.
const OWN_GPU_VERSION: f64 = -3.0;
/// The columns of `app` from this one on are switches.
const FIRST_SWITCH: usize = 5;

/// In the order in which they must be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TableName {
    App,
    AppVersion,
    Host,
    Workunit,
    Result,
}

impl TableName {
    pub const ALL: [TableName; 5] = [Self::App, Self::AppVersion, Self::Host, Self::Workunit, Self::Result];

    pub fn name(self) -> &'static str {
        ["app", "app_version", "host", "workunit", "result"][self as usize]
    }

    pub fn is_required(self) -> bool {
        self != Self::AppVersion
    }

    /// The columns that are read, and how many of them, from the first, the table must have.
    #[rustfmt::skip]
    pub fn columns(self) -> (&'static [&'static str], usize) {
        match self {
            Self::App => (&[
                "id", "name", "weight", "target_nresults", "homogeneous_redundancy",
                "homogeneous_app_version", "beta", "non_cpu_intensive", "locality_scheduling", "n_size_classes",
                "fraction_done_exact",
            ], 2),
            Self::AppVersion => (&["id", "plan_class"], 2),
            Self::Host => (&[
                "id", "create_time", "p_fpops", "p_ncpus", "userid", "rpc_time", "on_frac", "active_frac", "m_nbytes",
                "p_ngpus", "p_gpu_fpops", "os_name", "p_vendor",
            ], 4),
            Self::Workunit => (&[
                "id", "create_time", "appid", "rsc_fpops_est", "delay_bound", "min_quorum", "target_nresults",
                "max_error_results", "max_total_results", "max_success_results", "canonical_resultid", "error_mask",
                "batch", "priority", "rsc_memory_bound",
            ], 12),
            Self::Result => (&[
                "id", "workunitid", "hostid", "create_time", "sent_time", "report_deadline", "received_time", "outcome",
                "validate_state", "exit_status", "cpu_time", "elapsed_time", "app_version_id", "flops_estimate",
            ], 11),
        }
    }
}

/// One row of any source. Its cells are numbered as [`TableName::columns`] lists them.
pub(super) trait Record {
    /// It is empty if the source lacks the column.
    fn text(&self, at: usize) -> &str;

    /// `None` if the cell holds no number.
    fn number(&self, at: usize) -> Option<f64> {
        self.text(at).parse().ok().filter(|number: &f64| number.is_finite())
    }
}

/// What is wrong with a record, and the column at fault.
pub(super) struct RecordProblem(pub String, pub usize);

#[derive(Default)]
pub struct Tables {
    pub apps: Vec<App>,
    /// Those that only a result names come after those of the table, and have nothing but an id.
    pub hosts: Vec<Host>,
    pub settings: IndexSet<WorkunitSettings>,
    /// In the order of their ids.
    pub workunits: Vec<Workunit>,
    /// In the order of their workunits, and then of their creation.
    pub tasks: Vec<Task>,
}

/// The ids that rows name and their tables lack.
#[derive(Default)]
pub(super) struct Missing {
    /// For each result without a workunit: the id of that, and when the result was created.
    pub workunits: Vec<(u64, UnixTime)>,
    /// How many hosts the table itself has.
    pub listed_hosts: usize,
    pub is_host_export: bool,
    /// The greatest id of a result, and the greatest that a workunit names as its canonical one.
    pub last_result: u64,
    pub last_canonical: u64,
}

#[derive(Default)]
pub(super) struct Loader {
    pub tables: Tables,
    pub missing: Missing,
    pub notes: Vec<String>,
    /// Whether the records that are now coming are from an archive.
    pub is_archive: bool,
    hosts: HashMap<u64, u32>,
    gpu_versions: HashMap<u64, bool>,
    are_workunits_sorted: bool,
    /// The index of the last result's workunit. The next result's is seldom far from it.
    recent_workunit: usize,
}

/// A record with the names of its columns, for messages.
struct Cells<'a, R>(&'a R, &'static [&'static str], usize);

impl<R: Record> Cells<'_, R> {
    /// A column that the table need not have is zero where it is empty.
    fn number(&self, at: usize) -> Result<f64, RecordProblem> {
        let is_absent = || at >= self.2 && matches!(self.0.text(at), "" | "NULL");
        self.0.number(at).or_else(|| is_absent().then_some(0.0)).ok_or_else(|| self.refusal(at, "a number"))
    }

    /// What a client says of itself may be missing or `nan`, but other text means that the table is damaged.
    fn claim(&self, at: usize) -> Result<Option<f64>, RecordProblem> {
        let (number, text) = (self.0.number(at), self.0.text(at));
        let is_sound = number.is_some() || matches!(text, "" | "NULL") || text.parse::<f64>().is_ok();
        is_sound.then_some(number).ok_or_else(|| self.refusal(at, "a number"))
    }

    fn whole(&self, at: usize, most: u64) -> Result<u64, RecordProblem> {
        let number = self.number(at)?;
        let is_sound = number >= 0.0 && number <= most as f64 && number as u64 as f64 == number;
        is_sound
            .then_some(number as u64)
            .ok_or_else(|| self.refusal(at, &format!("a whole number from 0 to {most}")))
    }

    fn id(&self, at: usize) -> Result<u64, RecordProblem> {
        self.whole(at, 1 << f64::MANTISSA_DIGITS)
    }

    fn time(&self, at: usize) -> Result<UnixTime, RecordProblem> {
        self.whole(at, i32::MAX as u64).map(|time| time as u32).map_err(|_| self.refusal(at, "a Unix time"))
    }

    fn refusal(&self, at: usize, expected: &str) -> RecordProblem {
        let cause = match self.0.text(at) {
            "" => format!("`{}` is missing", self.1[at]),
            text => format!("`{}` must be {expected}, not {}", self.1[at], quoted(text)),
        };
        RecordProblem(cause, at)
    }
}

impl Loader {
    pub fn add(&mut self, table: TableName, record: &impl Record) -> Result<(), RecordProblem> {
        let (names, required) = table.columns();
        let cells = Cells(record, names, required);
        match table {
            TableName::App => self.add_app(&cells),
            TableName::AppVersion => {
                let is_gpu = GPU_PLAN_CLASSES.iter().any(|mark| record.text(1).contains(mark));
                self.gpu_versions.insert(cells.id(0)?, is_gpu);
                Ok(())
            }
            TableName::Host => self.add_host(&cells),
            TableName::Workunit => self.add_workunit(&cells),
            TableName::Result => self.add_result(&cells),
        }
    }

    fn add_app(&mut self, cells: &Cells<impl Record>) -> Result<(), RecordProblem> {
        let mut switches = Vec::new();
        for (at, &name) in cells.1.iter().enumerate().skip(FIRST_SWITCH) {
            switches.extend((cells.number(at)? != 0.0).then_some(name));
        }
        self.tables.apps.push(App {
            id: cells.id(0)?,
            name: cells.0.text(1).to_owned(),
            weight: cells.0.number(2).unwrap_or(1.0),
            target_nresults: cells.whole(3, MAX_TASKS_PER_WORKUNIT.into())? as u32,
            homogeneous_redundancy: cells.whole(4, u8::MAX.into())? as u32,
            switches,
        });
        Ok(())
    }

    /// Clients report their own hardware, so a value that cannot be right is no fault of the table.
    fn add_host(&mut self, cells: &Cells<impl Record>) -> Result<(), RecordProblem> {
        let (id, record) = (cells.id(0)?, cells.0);
        let count = |at, least: f64| {
            Ok(cells.claim(at)?.filter(|it| (least..=MAX_CORES.into()).contains(it)).map(|it| it as u32))
        };
        let share = |at| Ok(cells.claim(at)?.filter(|&share| share > 0.0 && share <= 1.0));
        if self.hosts.insert(id, self.tables.hosts.len() as u32).is_some() {
            return Err(RecordProblem(format!("there are two hosts with the `id` {id}"), 0));
        }
        self.missing.listed_hosts += 1;
        self.tables.hosts.push(Host {
            id,
            created: cells.time(1)?,
            speed: cells.claim(2)?.filter(|speed| BELIEVABLE_SPEEDS.contains(speed)),
            cores: count(3, 1.0)?,
            user: cells.id(4)?,
            last_call: cells.time(5)?,
            on_frac: share(6)?,
            active_frac: share(7)?,
            memory: cells.claim(8)?.filter(|&bytes| bytes > 0.0),
            gpus: count(9, 0.0)?,
            gpu_speed: cells.claim(10)?.filter(|&speed| speed >= *BELIEVABLE_SPEEDS.start()),
            platform: platform(Some(record.text(11)), Some(record.text(12))),
        });
        Ok(())
    }

    fn add_workunit(&mut self, cells: &Cells<impl Record>) -> Result<(), RecordProblem> {
        let app = cells.id(2)?;
        let app = self.tables.apps.iter().position(|known| known.id == app).ok_or_else(|| {
            RecordProblem(format!("this workunit is of application {app}, which the table `app` lacks"), 2)
        })?;
        let limit = |at| Ok(cells.number(at)?.clamp(0.0, MAX_TASKS_PER_WORKUNIT.into()) as u16);
        let megabytes = (cells.number(14)? / 1e6).ceil() as u32;
        let settings = WorkunitSettings {
            app: app as u32,
            delay_bound: cells.whole(4, u32::MAX.into())?.max(1) as u32,
            min_quorum: limit(5)?.max(1),
            target_nresults: limit(6)?.max(1),
            max_errors: limit(7)?,
            max_total: limit(8)?.max(1),
            max_successes: limit(9)?.max(1),
            megabytes: if megabytes < 100 { megabytes } else { rounded(megabytes.into(), 2) as u32 },
        };
        let (estimate, canonical, errors) = (cells.number(3)? as f32, cells.id(10)?, cells.id(11)?);
        if !(estimate > 0.0 && estimate.is_finite()) {
            return Err(cells.refusal(3, "above zero"));
        }
        if !self.is_archive {
            self.missing.last_canonical = self.missing.last_canonical.max(canonical);
        }
        self.tables.workunits.push(Workunit {
            id: cells.id(0)?,
            created: cells.time(1)?,
            settings: self.tables.settings.insert_full(settings).0 as u32,
            batch: cells.number(12)? as i64 as u32,
            priority: cells.number(13)? as i32,
            estimate,
            has_canonical: canonical != 0,
            has_error: errors != 0,
            is_cancelled: errors & CANCELLED != 0,
            is_archived: self.is_archive,
        });
        Ok(())
    }

    fn add_result(&mut self, cells: &Cells<impl Record>) -> Result<(), RecordProblem> {
        let (id, workunit, created) = (cells.id(0)?, cells.id(1)?, cells.time(3)?);
        self.missing.last_result = self.missing.last_result.max(id);
        let [outcome, validation] =
            [cells.whole(7, MAX_OUTCOME.into())?, cells.whole(8, MAX_VALIDATE_STATE.into())?];
        let fate = Fate::of(outcome as u32, validation as u32, cells.number(9)?);
        let (host, sent) = (cells.id(2)?, cells.time(4)?);
        // A result that is meant for one host names it before it is sent.
        let (host, sent) = if host == 0 || sent == 0 { (NO_HOST, 0) } else { (self.host(host), sent) };
        let (cpu, elapsed) = (cells.number(10)?.max(0.0), cells.number(11)?);
        // Archives and old clients give no elapsed time.
        let elapsed = if elapsed > 0.0 { elapsed } else { cpu };
        let is_on_gpu = host != NO_HOST && self.is_on_gpu(host, cells.number(12)?, cells.number(13)?);
        let is_reported = sent != 0 && !matches!(fate, Fate::Outstanding | Fate::NoReply | Fate::Unneeded);
        let (deadline, received) = (cells.time(5)?, cells.time(6)?);
        let Some(workunit) = self.workunit(workunit) else {
            self.missing.workunits.push((workunit, created));
            return Ok(());
        };
        self.tables.tasks.push(Task {
            serial: id as u32,
            workunit,
            host,
            created,
            sent,
            deadline,
            received: if is_reported { received.max(sent) } else { 0 },
            elapsed: elapsed as f32,
            threads: if is_on_gpu { 1 } else { ((cpu / elapsed).round() as u8).max(1) },
            fate: if sent == 0 && fate != Fate::Outstanding { Fate::Unneeded } else { fate },
            is_on_gpu,
            is_archived: self.is_archive,
        });
        Ok(())
    }

    fn host(&mut self, id: u64) -> u32 {
        *self.hosts.entry(id).or_insert_with(|| {
            self.tables.hosts.push(Host { id, platform: platform(None, None), ..Host::default() });
            self.tables.hosts.len() as u32 - 1
        })
    }

    /// Without the table of versions, a GPU shows by a peak speed that all the host's cores together could not have.
    fn is_on_gpu(&self, host: u32, version: f64, peak_speed: f64) -> bool {
        if version < 0.0 {
            return version <= OWN_GPU_VERSION;
        }
        self.gpu_versions.get(&(version as u64)).copied().unwrap_or_else(|| {
            let Host { speed, cores, gpus, .. } = self.tables.hosts[host as usize];
            gpus != Some(0)
                && speed.zip(cores).is_some_and(|(speed, cores)| peak_speed > 2.0 * speed * f64::from(cores))
        })
    }

    fn workunit(&mut self, id: u64) -> Option<u32> {
        self.sort_workunits();
        let workunits = &self.tables.workunits;
        let recent = workunits.get(self.recent_workunit)?;
        let guess = (self.recent_workunit as u64).wrapping_add(id.wrapping_sub(recent.id)) as usize;
        self.recent_workunit = match workunits.get(guess) {
            Some(workunit) if workunit.id == id => guess,
            _ => workunits.binary_search_by_key(&id, |workunit| workunit.id).ok()?,
        };
        Some(self.recent_workunit as u32)
    }

    /// A row may be both in its table and in an archive. The table's is kept, since it has more columns.
    fn sort_workunits(&mut self) {
        if !std::mem::replace(&mut self.are_workunits_sorted, true) {
            self.tables.workunits.sort_unstable_by_key(|workunit| (workunit.id, workunit.is_archived));
            self.tables.workunits.dedup_by_key(|workunit| workunit.id);
        }
    }

    /// Puts the rows in order, and drops those that came twice.
    pub fn settle(&mut self) {
        self.sort_workunits();
        let tasks = &mut self.tables.tasks;
        tasks.sort_unstable_by_key(|task| (task.workunit, task.created, task.serial, task.is_archived));
        tasks.dedup_by_key(|task| (task.workunit, task.serial));
    }
}
