//! The life of one workunit or worker, as a timeline that names who decided what.

use super::format::printable;
use super::loan::Loan;
use crate::diagnostic::{Problem, Problems};
use crate::experiment::{Experiment, Options, Study};
use crate::kernel::Time;
use crate::model::{Activity, Entry, Failure, Gauges, Happening, Observer, Spec, TaskState};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Workunit(u32),
    Worker(u32),
}

#[derive(Debug)]
pub struct Explanation {
    pub text: String,
    /// What stopped the run, in which case `text` goes only that far.
    pub failure: Option<Problems>,
}

/// Follows `subject` through the first run of the chosen cell, or of the first.
pub fn explain(study: impl Into<Study>, options: Options, subject: Subject) -> Result<Explanation, Problems> {
    let options = Options { replications: Some(1), cell: options.cell.or(Some(0)), ..options };
    let experiment = Experiment::prepare(study, options)?;
    let spec = experiment.scenario(0)?.model;
    let group = match subject {
        Subject::Worker(worker) => Some(group_of(&spec, worker)?),
        Subject::Workunit(_) => None,
    };
    let loan = Loan::new(Story::new(subject));
    let mut results = experiment.run(&loan);
    let story = loan.recall();
    let failure = results.failures.pop().map(|failure| failure.problems);

    let heading = match (subject, story.lines.first().and_then(|line| line.first.workload)) {
        (Subject::Worker(worker), _) => format!("Worker {worker} of group `{}`", group.unwrap_or_default()),
        (Subject::Workunit(workunit), Some(workload)) => {
            format!("Workunit {workunit} of workload `{}`", spec.workloads[workload].name)
        }
        (Subject::Workunit(workunit), None) => {
            let missing = || no_such("workunit", workunit, story.end.workunits_created).into();
            return Err(failure.unwrap_or_else(missing));
        }
    };
    let cell = &results.cells[0];
    let run = match cell.label().as_str() {
        "" => format!("seed {}", results.seed),
        label => format!("cell {}: {label}; seed {}", cell.number, results.seed),
    };
    let mut text = printable(&format!("{heading} ({run})")) + "\n\n";
    text.extend(story.lines.iter().map(|line| line.render(subject)));
    if failure.is_none() && !story.finished {
        let state = if group.is_some() { "" } else { ", with the workunit unfinished" };
        text += &row(story.end.time, &format!("the run ended{state}"));
    }
    Ok(Explanation { text, failure })
}

fn group_of(spec: &Spec, worker: u32) -> Result<&str, Problem> {
    let mut workers = 0;
    for group in &spec.workers {
        workers += group.count;
        if worker < workers {
            return Ok(&group.name);
        }
    }
    Err(no_such("worker", worker, workers))
}

fn no_such(noun: &str, number: u32, count: u32) -> Problem {
    Problem::new(format!("there is no {noun} {number}")).hint(match count {
        0 => format!("this run has no {noun}s"),
        _ => format!("this run's {noun}s are numbered from 0 to {}", count - 1),
    })
}

struct Story {
    subject: Subject,
    lines: Vec<Line>,
    /// Lines from here on are waiting, refusals and changes of state, which fold when they repeat.
    routine_from: usize,
    /// The workers that hold a task of the workunit, since their absences explain its delays.
    holders: Vec<u32>,
    finished: bool,
    end: Gauges,
}

impl Story {
    fn new(subject: Subject) -> Story {
        let (lines, holders) = (Vec::new(), Vec::new());
        Story { subject, lines, routine_from: 0, holders, finished: false, end: Gauges::default() }
    }

    fn concerns(&self, entry: &Entry) -> bool {
        match (self.subject, entry.what) {
            (Subject::Worker(worker), _) => entry.worker == Some(worker),
            (_, Happening::Worker(_)) => entry.worker.is_some_and(|worker| self.holders.contains(&worker)),
            (Subject::Workunit(workunit), _) => entry.workunit == Some(workunit),
        }
    }

    fn follow_workunit(&mut self, entry: &Entry) {
        match entry.what {
            Happening::Task(TaskState::InProgress) | Happening::TaskStarted => {
                self.holders.extend(entry.worker)
            }
            Happening::TaskStopped | Happening::Task(TaskState::Aborted) => {
                self.holders.retain(|&worker| Some(worker) != entry.worker);
            }
            // It follows the task's creation, and says more.
            Happening::TaskReplaced => drop(self.lines.pop_if(|line| line.first.task == entry.task)),
            Happening::WorkunitDone | Happening::WorkunitFailed(_) => self.finished = true,
            _ => {}
        }
    }
}

impl Observer for Story {
    fn wants_journal(&self) -> bool {
        true
    }

    fn entry(&mut self, entry: &Entry) {
        if !self.concerns(entry) {
            return;
        }
        if matches!(self.subject, Subject::Workunit(_)) {
            self.follow_workunit(entry);
        }
        if !matches!(
            entry.what,
            Happening::Refused | Happening::NoWork | Happening::NoServer | Happening::Worker(_)
        ) {
            self.routine_from = self.lines.len() + 1;
        } else if let Some(line) = self.lines[self.routine_from..].iter_mut().find(|line| line.repeats(entry))
        {
            (line.count, line.last) = (line.count + 1, entry.time);
            line.varied |= (line.first.worker, line.first.task) != (entry.worker, entry.task);
            return;
        }
        self.lines.push(Line { first: entry.clone(), count: 1, last: entry.time, varied: false });
    }

    fn sample(&mut self, gauges: &Gauges) -> Time {
        self.end = *gauges;
        Time::NEVER
    }
}

/// An entry and its repeats.
struct Line {
    first: Entry,
    count: u64,
    last: Time,
    /// Whether some repeats were about other tasks or workers.
    varied: bool,
}

impl Line {
    fn repeats(&self, entry: &Entry) -> bool {
        let first = &self.first;
        (first.what, &first.by, first.task.is_some()) == (entry.what, &entry.by, entry.task.is_some())
            && (first.worker == entry.worker || entry.what == Happening::Refused)
    }

    fn render(&self, subject: Subject) -> String {
        let mut text = describe(&self.first, subject);
        if let Some(by) = &self.first.by {
            text += &format!("  [{}]", printable(by));
        }
        if self.count > 1 {
            let what = if self.varied { "such refusals" } else { "times" };
            text += &format!("  ({} {what}, the last at {})", self.count, clock(self.last));
        }
        row(self.first.time, &text)
    }
}

fn row(time: Time, text: &str) -> String {
    format!("{:>13}  {text}\n", clock(time))
}

/// As in `2d 03:25:07`, to the second below.
fn clock(time: Time) -> String {
    let seconds = time.micros() / 1_000_000;
    let of_day = format!("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    match seconds / 86_400 {
        0 => of_day,
        days => format!("{days}d {of_day}"),
    }
}

fn describe(entry: &Entry, subject: Subject) -> String {
    let named = |noun: &str, number: Option<u32>| number.map_or_else(String::new, |n| format!("{noun} {n}"));
    let (worker, workunit) = (named("worker", entry.worker), named("workunit", entry.workunit));
    let task = match subject {
        Subject::Workunit(_) => named("task", entry.task),
        Subject::Worker(_) => format!("{} of {workunit}", named("task", entry.task)),
    };
    match entry.what {
        Happening::WorkunitCreated => format!("{workunit} was created"),
        Happening::WorkunitUndecided => format!("no answer to {workunit} was accepted yet"),
        Happening::WorkunitDone => {
            format!("{workunit} was done, with the answer of {}", named("task", entry.task))
        }
        Happening::WorkunitFailed(Failure::Script) => format!("{workunit} failed"),
        Happening::WorkunitFailed(Failure::Surplus) => {
            format!("{workunit} was dropped: its batch had enough")
        }
        Happening::WorkunitFailed(Failure::Parent) => format!("{workunit} failed with its parent"),
        Happening::WorkunitFailed(Failure::Killed) => {
            format!("{workunit} failed: it ran past its requested time")
        }
        Happening::WorkunitFailed(limit) => format!("{workunit} failed: it passed `{}`", limit.name()),
        Happening::TaskSetBack(undone) => format!("{task} lost {undone} of progress"),
        Happening::NoServer => format!("{worker} asked for work, and the server was down"),
        Happening::TaskReplaced => format!("{task} was queued to replace one that failed"),
        Happening::Task(TaskState::Unsent) => format!("{task} was queued"),
        Happening::Task(TaskState::InProgress) => format!("{task} was sent to {worker}"),
        Happening::Task(TaskState::Pending) => format!("{task} came back with an answer"),
        Happening::Task(TaskState::Error) => format!("{task} came back with an error"),
        Happening::Task(TaskState::TimedOut) => format!("{task} missed its deadline"),
        Happening::Task(state @ (TaskState::Valid | TaskState::Invalid)) => {
            format!("{task} was judged {}", state.name())
        }
        Happening::Task(state @ (TaskState::Cancelled | TaskState::Aborted)) => {
            format!("{task} was {}", state.name())
        }
        Happening::TaskStarted if entry.by.is_some() => format!("{task} started running, its outcome set"),
        Happening::TaskDownloaded => format!("{task} had all of its inputs"),
        Happening::TaskUploaded => format!("{task} had uploaded its outputs"),
        Happening::TaskStarted => format!("{task} started running"),
        Happening::TaskStopped => format!("{task} stopped running"),
        Happening::Worker(Activity::Idle) => format!("{worker} was available"),
        Happening::Worker(Activity::Busy) => format!("{worker} was busy"),
        Happening::WorkerShare(share) => {
            format!("{worker} gave {} of its speed", super::format::percent(share.into()))
        }
        Happening::WorkerBooting(true) => format!("{worker} began to boot"),
        Happening::WorkerBooting(false) => format!("{worker} stopped booting"),
        Happening::Worker(Activity::Off) => format!("{worker} was off"),
        Happening::Refused if entry.task.is_some() => format!("{task} was refused to {worker}"),
        Happening::Refused => format!("{worker} asked for work and was refused"),
        Happening::NoWork => format!("{worker} asked for work, and there was none for it"),
    }
}
