//! A project's records as they stood at the end of the study, with the course of each workunit.
//!
//! Everything later is erased here, so that no estimate can depend on it.

use std::collections::HashMap;

use crate::diagnostic::Problem;
use crate::trace::format_date;
use crate::trace::project::{Fate, NO_HOST, Tables, Task, UnixTime, Workunit, WorkunitSettings};

pub const HOUR: f64 = 3600.0;
pub const DAY: f64 = 86_400.0;
/// The records are taken to be whole from where at most this share of the workunits' ids is missing.
const MAX_MISSING_SHARE: f64 = 0.01;
/// Fewer finished workunits than this say too little to be used alone.
const LEAST_FINISHED: usize = 20;

pub struct History {
    pub tables: Tables,
    /// For each workunit.
    pub courses: Vec<Course>,
    /// Estimates and replays are of the time between these.
    pub from: UnixTime,
    pub end: UnixTime,
    /// Whether the project had been running before `from`.
    pub is_established: bool,
}

#[derive(Clone, Copy)]
pub struct Course {
    pub created: UnixTime,
    /// When it was done or given up, or zero.
    pub finished: UnixTime,
    pub is_done: bool,
    /// How many tasks it started with, or zero if it has had none yet.
    pub replicas: u16,
}

impl Course {
    pub fn is_finished_by(&self, time: UnixTime) -> bool {
        (1..=time).contains(&self.finished)
    }

    pub fn is_open_at(&self, time: UnixTime) -> bool {
        self.created <= time && !self.is_finished_by(time)
    }

    /// The task as the server had it at an earlier time.
    pub fn rewind(&self, task: &Task, time: UnixTime) -> Task {
        let unreported = Task { received: 0, elapsed: 0.0, threads: 1, ..*task };
        if !(1..=time).contains(&task.sent) {
            let fate = if self.is_finished_by(time) { Fate::Unneeded } else { Fate::Outstanding };
            Task { host: NO_HOST, sent: 0, deadline: 0, is_on_gpu: false, fate, ..unreported }
        } else if !(1..=time).contains(&task.received) {
            Task { fate: if task.deadline < time { Fate::NoReply } else { Fate::Outstanding }, ..unreported }
        } else if task.fate.is_answer() && !self.is_finished_by(time) {
            Task { fate: Fate::Unjudged, ..*task }
        } else {
            *task
        }
    }
}

impl History {
    pub fn new(
        mut tables: Tables,
        from: Option<UnixTime>,
        at: Option<UnixTime>,
        notes: &mut Vec<String>,
        warnings: &mut Vec<String>,
    ) -> Result<History, Problem> {
        let (first, latest) =
            (tables.workunits.iter().map(|it| it.created).min().unwrap_or(0), tables.latest());
        let date = |time: UnixTime| format_date(time.into());
        let span = format!("the records run from {} to {}", date(first), date(latest));
        let end = at.unwrap_or(latest);
        if end < first || end > latest && end - latest > usual_silence(&tables, latest) {
            return Err(Problem::new(format!("`--at` is {}, but {span}", date(end)))
                .hint("a date is in UTC unless it has an offset"));
        } else if let Some(from) = from.filter(|&from| from >= end) {
            return Err(Problem::new(format!(
                "`--from` is {}, which is not before {}",
                date(from),
                date(end)
            ))
            .hint(span));
        }
        let courses = courses(&tables, end);
        if at.is_some() {
            for host in &mut tables.hosts {
                (host.last_call, host.on_frac, host.active_frac) = (0, None, None);
            }
        }
        let mut history = History { tables, courses, from: first, end, is_established: false };
        history.erase_the_future();
        if history.answers().next().is_none() {
            return Err(Problem::new(format!("no result had come back by {}", date(end)))
                .hint("nothing shows how long the work takes, so choose a later moment"));
        }
        history.choose_start(from, notes, warnings);
        if at.is_none() && history.workunits_since(history.from).next().is_none() {
            return Err(
                Problem::new(format!("no workunit was created after {}", date(history.from))).hint(span)
            );
        }
        Ok(history)
    }

    /// It also drops the finished workunits whose results are in no file.
    fn erase_the_future(&mut self) {
        let History { tables: Tables { workunits, tasks, .. }, courses, end, .. } = self;
        let mut kept = 0;
        let places = Vec::from_iter(workunits.iter().zip(&*courses).map(|(workunit, course)| {
            let is_kept = workunit.created <= *end && !(workunit.has_canonical && course.created == 0);
            kept += u32::from(is_kept);
            if is_kept { kept - 1 } else { u32::MAX }
        }));
        tasks.retain_mut(|task| {
            let workunit = places[task.workunit as usize];
            *task = Task { workunit, ..courses[task.workunit as usize].rewind(task, *end) };
            workunit != u32::MAX && task.created <= *end
        });
        let mut place = places.iter();
        workunits.retain(|_| place.next() != Some(&u32::MAX));
        let mut place = places.iter();
        courses.retain(|_| place.next() != Some(&u32::MAX));
        for course in courses.iter_mut().filter(|course| course.finished > *end) {
            (course.finished, course.is_done) = (0, false);
        }
    }

    /// `db_purge` removes the workunits that finished early, so among old ones the slow are all that is left.
    fn choose_start(&mut self, from: Option<UnixTime>, notes: &mut Vec<String>, warnings: &mut Vec<String>) {
        let workunits = &self.tables.workunits;
        let step = workunits.windows(2).map(|pair| pair[1].id - pair[0].id).min().unwrap_or(1);
        let is_whole_from = |&at: &usize| {
            let expected = (workunits[workunits.len() - 1].id - workunits[at].id) / step + 1;
            (workunits.len() - at) as f64 >= expected as f64 * (1.0 - MAX_MISSING_SHARE)
        };
        let first_whole = (0..workunits.len()).find(is_whole_from).unwrap_or(0);
        let earliest = workunits.iter().map(|it| it.created).min().unwrap_or(self.from);
        let whole_from =
            if first_whole == 0 { earliest } else { first_after_gaps(workunits, first_whole, step) };
        let finished = self.workunits_since(whole_from).filter(|(_, course)| course.is_done).count();
        self.from =
            from.unwrap_or(if finished >= LEAST_FINISHED { whole_from } else { earliest }).max(earliest);
        self.is_established = self.from > earliest || workunits[0].id > step;
        let (date, remedy) =
            (format_date(whole_from.into()), "put the archives of `db_purge` in a folder named `archives`");
        if self.from < whole_from {
            warnings.push(format!(
                "workunits from before {date} have been purged, so hosts seem less available and work slower than they were; {remedy}"
            ));
        } else if first_whole > 0 && from.is_none() {
            notes.push(format!("workunits from before {date} have been purged, so only the time since then is used; for more, {remedy}"));
        }
    }

    pub fn settings(&self, workunit: &Workunit) -> &WorkunitSettings {
        &self.tables.settings[workunit.settings as usize]
    }

    pub fn workunit(&self, task: &Task) -> &Workunit {
        &self.tables.workunits[task.workunit as usize]
    }

    pub fn app(&self, task: &Task) -> usize {
        self.settings(self.workunit(task)).app as usize
    }

    pub fn workunits_since(&self, time: UnixTime) -> impl Iterator<Item = (&Workunit, &Course)> {
        self.tables.workunits.iter().zip(&self.courses).filter(move |(workunit, _)| workunit.created >= time)
    }

    /// The tasks that show how long a workunit takes. A wrong answer often comes early, so it is not among them.
    pub fn answers(&self) -> impl Iterator<Item = &Task> {
        self.tables
            .tasks
            .iter()
            .filter(|it| it.fate.is_answer() && it.fate != Fate::Invalid && it.elapsed > 0.0)
    }

    pub fn tasks_of(&self, workunit: usize) -> &[Task] {
        let before =
            |index: usize| self.tables.tasks.partition_point(|task| (task.workunit as usize) < index);
        &self.tables.tasks[before(workunit)..before(workunit + 1)]
    }
}

/// The few ids that may be missing from `first` on are most likely its neighbours, so this passes the gaps near it, and
/// the workunits that were created together with the last of them.
fn first_after_gaps(workunits: &[Workunit], first: usize, step: u64) -> UnixTime {
    let mut near = first..=first + (workunits.len() - first) / 10;
    let last_gap = near.rfind(|&at| workunits[at].id - workunits[at - 1].id > step).unwrap_or(first);
    let before = workunits[last_gap - 1].created;
    workunits[last_gap..].iter().map(|it| it.created).find(|&it| it > before).unwrap_or(before)
}

/// The seconds for which the project has lately gone without sending or receiving a task, from an hour to a day. A
/// longer silence after the last record is more likely the end of the records, and would pass for hosts that have left.
fn usual_silence(tables: &Tables, latest: UnixTime) -> u32 {
    let times = tables.tasks.iter().flat_map(|task| [task.sent, task.received]);
    let mut recent = Vec::from_iter(times.filter(|&time| time > 0 && f64::from(latest - time) < DAY));
    recent.sort_unstable();
    recent.windows(2).map(|pair| pair[1] - pair[0]).fold(3600, u32::max)
}

/// A workunit with a canonical result and no tasks has a course that was created at zero.
fn courses(tables: &Tables, end: UnixTime) -> Vec<Course> {
    let bare = |workunit: &Workunit| Course {
        created: if workunit.has_canonical { 0 } else { workunit.created },
        finished: if workunit.has_error { workunit.created } else { 0 },
        is_done: false,
        replicas: 0,
    };
    let mut courses = Vec::from_iter(tables.workunits.iter().map(bare));
    // No row dates a cancellation. It came after the last that happened to any workunit that it took.
    let mut cancellations = HashMap::new();
    for tasks in tables.tasks.chunk_by(|one, next| one.workunit == next.workunit) {
        let workunit = &tables.workunits[tasks[0].workunit as usize];
        let settings = &tables.settings[workunit.settings as usize];
        let finished = if workunit.has_canonical {
            time_done(tasks, settings.min_quorum, end)
        } else if workunit.is_cancelled {
            let last = tasks.iter().map(|task| task.created.max(task.sent)).max().unwrap_or(0);
            let of_batch = cancellations.entry(workunit.batch).or_insert(0);
            *of_batch = last.max(*of_batch);
            last
        } else if workunit.has_error {
            time_failed(tasks)
        } else {
            0
        };
        // The server raises the target after a tie, so the tasks that it made before sending any are counted.
        let first_sent = tasks.iter().map(|task| task.sent).filter(|sent| (1..=end).contains(sent)).min();
        let made_by = (first_sent.unwrap_or(end + 1) - 1).max(tasks[0].created + 1).min(end);
        let replicas = (tasks.iter().filter(|task| task.created <= made_by).count() as u16)
            .min(settings.target_nresults);
        courses[tasks[0].workunit as usize] =
            Course { created: workunit.created, finished, is_done: workunit.has_canonical, replicas };
    }
    for (workunit, course) in tables.workunits.iter().zip(&mut courses) {
        if workunit.is_cancelled && !workunit.has_canonical && workunit.batch != 0 {
            course.finished = course.finished.max(cancellations.get(&workunit.batch).copied().unwrap_or(0));
        }
    }
    courses
}

/// When there were first enough answers, and a majority of the quorum among them that were valid. A project's own
/// validator may ask for less, and the workunit is then taken to be done with its last report.
fn time_done(tasks: &[Task], quorum: u16, end: UnixTime) -> UnixTime {
    let is_enough = |&time: &UnixTime| {
        let answers = tasks.iter().filter(|task| task.fate.is_answer() && task.received <= time);
        let valid = answers.clone().filter(|task| task.fate == Fate::Valid).count();
        answers.count() >= quorum.into() && valid > usize::from(quorum / 2)
    };
    let reports = tasks.iter().map(|task| task.received).filter(|&time| time > 0);
    let is_awaited = tasks.iter().any(|task| task.created > end || task.fate == Fate::Outstanding);
    reports.clone().filter(is_enough).min().or(reports.max().filter(|_| !is_awaited)).unwrap_or(end + 1)
}

/// When a task first ended without being replaced.
fn time_failed(tasks: &[Task]) -> UnixTime {
    let last_made = tasks[tasks.len() - 1].created;
    let ends = |task: &Task| if task.received > 0 { task.received.min(task.deadline) } else { task.deadline };
    let failures =
        tasks.iter().filter(|task| !task.fate.is_answer() || task.received > task.deadline).map(ends);
    let last_report = tasks.iter().map(|task| task.received).max().unwrap_or(0);
    failures.filter(|&time| time > last_made).min().unwrap_or(last_report.max(last_made))
}
