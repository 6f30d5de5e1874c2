//! The workunits that were open at some moment, with what had become of their tasks.

use std::collections::{HashMap, HashSet};

use super::Findings;
use super::applications::{Application, Keys, VARIATION_TITLES};
use super::hosts::{self, Worker};
use super::run_times::processor;
use super::writing::{Sheet, duration};
use crate::model::PastState;
use crate::trace::project::{Fate, Task, UnixTime};

#[rustfmt::skip]
const TITLES: [&str; 10] = [
    "workunit", "age", "batch", "batch_finished", "state", "host", "sent_ago", "ended_ago", "time_left", "fraction_done",
];
/// The open workunits that have no batch are forecast as one of this name.
const NO_BATCH: &str = "unnumbered";

pub struct OpenWork<'a> {
    findings: &'a Findings,
    moment: UnixTime,
    workers: HashMap<usize, &'a Worker>,
    /// The share that is done of each task that a host still holds, by its workunit and its serial number.
    held: HashMap<(u32, u32), f64>,
    /// The processors that the tables so far have named.
    pub named: HashSet<usize>,
    pub workunits: u64,
    /// The FLOP of the tasks that those workunits still need.
    pub remaining: f64,
}

impl<'a> OpenWork<'a> {
    pub fn at(findings: &'a Findings, moment: UnixTime) -> Self {
        let workers = &findings.population.workers;
        let held = workers.iter().flat_map(|worker| held_by(findings, worker, moment)).collect();
        let workers = workers.iter().map(|worker| (worker.processor, worker)).collect();
        OpenWork { findings, moment, workers, held, named: HashSet::new(), workunits: 0, remaining: 0.0 }
    }

    /// Only a forecast follows the batches, since a replay does not measure what was open at its start.
    pub fn sheet(&mut self, application: &Application, names_batches: bool) -> Sheet {
        let (Findings { history, run_times, .. }, moment) = (self.findings, self.moment);
        let own =
            || history.workunits_since(0).enumerate().filter(|(_, (it, _))| application.owns(history, it));
        let mut finished = HashMap::<u32, u32>::new();
        for (_, (workunit, _)) in
            own().filter(|(_, (it, course))| it.batch != 0 && course.is_finished_by(moment))
        {
            *finished.entry(workunit.batch).or_default() += 1;
        }
        let mut sheet = Sheet::new(TITLES.into_iter().chain(VARIATION_TITLES));
        for (index, (workunit, course)) in own().filter(|(_, (_, course))| course.is_open_at(moment)) {
            let tasks = history.tasks_of(index).iter().filter(|task| task.created <= moment);
            let tasks = Vec::from_iter(tasks.map(|task| course.rewind(task, moment)));
            let (mut keys, factor) = (
                application.keys_of(history, workunit, course),
                run_times.batch_factor(application.index, workunit.batch),
            );
            // Adaptive replication raises the quorum as it sends the first task.
            if tasks.iter().any(|task| task.sent > 0) {
                keys.0[Keys::QUORUM] = history.settings(workunit).min_quorum.into();
            }
            let batch = match workunit.batch {
                _ if !names_batches => [String::new(), String::new()],
                0 => [NO_BATCH.to_owned(), String::new()],
                number => [number.to_string(), finished.get(&number).unwrap_or(&0).to_string()],
            };
            let age = moment - workunit.created;
            let mut rows = self.task_cells(&tasks, keys, age, run_times.sizes[application.index].threads);
            if rows.is_empty() {
                rows.push(Default::default());
            }
            for cells in rows {
                let of_workunit =
                    [workunit.id.to_string(), duration(age.into())].into_iter().chain(batch.clone());
                sheet.row(of_workunit.chain(cells).chain(application.variation(
                    keys,
                    workunit.estimate.into(),
                    factor,
                )));
            }
            let needed = tasks.iter().filter(|task| task.fate == Fate::Outstanding).count().max(1);
            let size = f64::from(workunit.estimate) * factor * run_times.sizes[application.index].mean_ratio;
            (self.workunits, self.remaining) = (self.workunits + 1, self.remaining + size * needed as f64);
        }
        sheet
    }

    /// The cells from `state` to `fraction_done` for each of a workunit's tasks that was sent.
    fn task_cells(&mut self, tasks: &[Task], keys: Keys, age: u32, threads: u32) -> Vec<[String; 6]> {
        // A quorum of answers with more tasks to come has had no majority. At most one of them is then taken to be right.
        let answers = tasks.iter().filter(|task| task.fate.is_answer());
        let is_tied = answers.clone().count() as i64 >= keys.0[Keys::QUORUM]
            && tasks.iter().any(|task| task.fate == Fate::Outstanding);
        let likeliest = answers.min_by(|one, other| {
            let [one, other] = [one, other].map(|task| self.workers[&processor(task)].invalid_rate());
            one.total_cmp(&other)
        });
        let ago = |time: UnixTime| self.moment.saturating_sub(time).min(age);
        let mut rows = Vec::new();
        // The model gives every task of an application the same number of cores, which a small host may not have.
        for task in
            tasks.iter().filter(|task| task.sent > 0 && self.workers[&processor(task)].slots >= threads)
        {
            let done = self.held.get(&(task.workunit, task.serial)).copied();
            let state = match task.fate {
                Fate::Outstanding => PastState::InProgress,
                Fate::NoReply if done.is_some() => PastState::Overdue,
                Fate::NoReply | Fate::Detached => PastState::TimedOut,
                Fate::Error | Fate::Overdue => PastState::Error,
                Fate::ServerAbort | Fate::VolunteerAbort | Fate::Unneeded => PastState::Aborted,
                _ if is_tied && likeliest.is_some_and(|it| it.serial != task.serial) => PastState::Mismatched,
                _ => PastState::Pending,
            };
            // A task that fails after its deadline was replaced at the deadline.
            let ended = if task.fate.is_answer() || (1..task.deadline).contains(&task.received) {
                task.received
            } else {
                task.deadline
            };
            let is_out = state == PastState::InProgress;
            self.named.insert(processor(task));
            rows.push([
                state.name().to_owned(),
                hosts::name(&self.findings.history, processor(task)),
                duration(ago(task.sent).into()),
                if is_out { String::new() } else { duration(ago(ended.max(task.sent)).into()) },
                if is_out { duration((task.deadline - self.moment).into()) } else { String::new() },
                done.filter(|&done| done >= 0.005).map_or(String::new(), |done| format!("{done:.2}")),
            ]);
        }
        rows
    }
}

/// The tasks that a worker still holds, with how far it is likely to have got. It runs the oldest, each since it got the
/// task or a core came free. One that should have ended by now was interrupted, at any point.
fn held_by(findings: &Findings, worker: &Worker, moment: UnixTime) -> Vec<((u32, u32), f64)> {
    let Findings { history, run_times, population, .. } = findings;
    let sent = population.tasks_of(history, worker).filter(|task| task.sent <= moment);
    let tasks = Vec::from_iter(sent.map(|task| history.courses[task.workunit as usize].rewind(task, moment)));
    let mut reports =
        Vec::from_iter(tasks.iter().filter(|task| task.elapsed > 0.0).map(|task| task.received));
    reports.sort_unstable();
    let last_call = tasks.iter().map(|task| task.sent.max(task.received)).max().unwrap_or(0);
    let held = Vec::from_iter(tasks.iter().filter(|task| task.received == 0 && task.deadline >= last_call));
    let running = held.len().min(worker.slots as usize);
    let progress = |(place, task): (usize, &&Task)| {
        let freed = reports.len().checked_sub(running.saturating_sub(place)).and_then(|at| reports.get(at));
        let since = f64::from(moment - freed.map_or(task.sent, |&time| time.max(task.sent)));
        let due = (since * worker.presence.available / run_times.expected_seconds(history, task)).min(1.0);
        ((task.workunit, task.serial), if place < running { due * (1.0 - due / 2.0) } else { 0.0 })
    };
    held.iter().enumerate().map(progress).collect()
}
