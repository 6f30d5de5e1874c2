//! The project's hosts as workers, and the table that lists them.

use indexmap::IndexSet;

use super::Findings;
use super::applications::Application;
use super::buffers::{self, Backlog, DEFAULT_DAYS, Stock, UsualBuffer};
use super::history::History;
use super::pooling::{Sums, quantile, rates};
use super::presence::{self, Presence, Sightings};
use super::run_times::{RunTimes, processor};
use super::scenario::Purpose;
use super::server::Server;
use super::writing::{Sheet, amount, duration, number, rough_duration};
use crate::trace::oddity;
use crate::trace::project::{Fate, Host, NO_HOST, Task, UnixTime};

/// The columns that the server reads as what it knows of a host at time zero.
pub const SERVERS_RECORD: [&str; 4] =
    ["consecutive_valid", "max_jobs_per_day", "turnaround_avg", "turnaround_n"];
const PAST_RECORD: [&str; 4] = ["past_valid", "past_invalid", "past_errors", "past_timeouts"];
#[rustfmt::skip]
const TITLES: [&str; 19] = [
    "id", "owner", "speed", "cores", "gpus", "os", "vendor", "joins", "leaves", "available", "absence", "chance_gone", "chance_on",
    "on_frac", "work_buf_min_days", "work_buf_additional_days", "error_rate", "lost_rate", "valid_rate",
];

pub struct Population {
    /// In the order of their hosts' ids.
    pub workers: Vec<Worker>,
    /// The indices of the tasks that were sent, by processor and then in order of sending.
    sent: Vec<u32>,
    pub buffer: UsualBuffer,
    /// For how long a host that does the project's work stays with it, on average.
    pub lifespan: f64,
}

/// The CPU of a host, or its GPUs.
pub struct Worker {
    pub processor: usize,
    pub slots: u32,
    pub presence: Presence,
    /// Its part of [`Population::sent`].
    tasks: std::ops::Range<usize>,
    joined: UnixTime,
    last_heard: UnixTime,
    buffer: Option<f64>,
    /// Its rates of errors, of lost tasks and of invalid answers.
    rates: [f64; 3],
}

impl Worker {
    pub fn is_gpu(&self) -> bool {
        self.processor % 2 == 1
    }

    pub fn invalid_rate(&self) -> f64 {
        self.rates[2]
    }
}

/// The `id` by which the study's tables know a processor.
pub fn name(history: &History, processor: usize) -> String {
    format!("{}{}", history.tables.hosts[processor / 2].id, if processor % 2 == 1 { "-gpu" } else { "" })
}

impl Population {
    pub fn estimate(
        history: &History,
        run_times: &RunTimes,
        applications: &[Application],
        server: &Server,
        notes: &mut Vec<String>,
    ) -> Population {
        let (hosts, tasks) = (&history.tables.hosts, &history.tables.tasks);
        let (sent, starts) = by_processor(history);
        let tasks_of = |processor: usize| {
            sent[starts[processor]..starts[processor + 1]].iter().map(|&at| &tasks[at as usize])
        };
        let in_study =
            |processor: usize| Vec::from_iter(tasks_of(processor).filter(|task| task.sent >= history.from));
        let backlog = Backlog::of(history, run_times);
        let has_cpu_work = applications.iter().any(|it| run_times.sizes[it.index].speedups[0] > 0.0);

        let mut order = Vec::from_iter(0..hosts.len());
        order.sort_by_key(|&host| hosts[host].id);
        let (mut members, mut passed_over) = (Vec::new(), 0);
        for host in order {
            let Host { created, last_call, speed, .. } = hosts[host];
            let own = || tasks_of(2 * host).chain(tasks_of(2 * host + 1));
            let last = own()
                .map(|task| task.sent.max(task.received))
                .fold(created.max(last_call), u32::max)
                .min(history.end);
            let joined =
                own().map(|task| task.sent).chain(Some(created).filter(|&it| it > 0)).min().unwrap_or(last);
            // A host that got no work though some was unsent cannot run it, or does not want to.
            let is_waiting =
                own().next().is_none() && (history.from..=history.end).contains(&created.max(last_call));
            let would_work = is_waiting && has_cpu_work && speed.is_some() && backlog.at(last, false) == 0;
            passed_over += usize::from(is_waiting && !would_work);
            let kinds = (2 * host..2 * host + 2)
                .filter(|&it| starts[it] < starts[it + 1] || (would_work && it % 2 == 0));
            members.extend(kinds.map(|processor| (processor, joined, last)));
        }
        notes.extend(oddity(
            passed_over,
            "hosts that called, but took none of the work that there was, left out",
        ));

        let usual_cores = quantile(members.iter().filter_map(|it| hosts[it.0 / 2].cores).map(f64::from), 0.5);
        let unknown =
            members.iter().filter(|it| hosts[it.0 / 2].speed.is_none() || hosts[it.0 / 2].cores.is_none());
        notes.extend(oddity(
            unknown.count(),
            "hosts whose hardware is not recorded, given the median of the others",
        ));
        let seconds = |task: &Task| run_times.expected_seconds(history, task);
        let sightings = Vec::from_iter(members.iter().map(|&(processor, joined, last)| {
            let host = &hosts[processor / 2];
            let slots =
                if processor % 2 == 1 { host.gpus } else { host.cores.or(usual_cores.map(|it| it as u32)) };
            Sightings::of(
                host,
                &in_study(processor),
                slots.unwrap_or(1).max(1),
                [joined.max(history.from), last, history.end],
                server.min_sendwork_interval,
                seconds,
                |since, until| backlog.time_with_work(since, until, processor % 2 == 1),
            )
        }));
        let (presences, lifespan) = presence::estimate(&sightings, history.end);

        let (mut stocks, mut counts) = (Vec::new(), [const { Vec::new() }; 3]);
        for (at, &(processor, ..)) in members.iter().enumerate() {
            let tasks = in_study(processor);
            let core_seconds =
                |task: &Task| seconds(task) * f64::from(run_times.sizes[history.app(task)].threads);
            let on_frac = |time| presences[at].on_frac(&hosts[processor / 2], time);
            stocks.push(Stock::of(
                &tasks,
                sightings[at].slots,
                (&backlog, &server.limits),
                core_seconds,
                on_frac,
            ));
            counts.iter_mut().zip(failures(&tasks)).for_each(|(counts, own)| counts.push(own));
        }
        let ((buffer, buffers), rates) = (buffers::estimate(&stocks), counts.map(|counts| rates(&counts)));
        let workers = members.iter().enumerate().map(|(at, &(processor, joined, last_heard))| Worker {
            processor,
            slots: sightings[at].slots,
            presence: presences[at],
            tasks: starts[processor]..starts[processor + 1],
            joined,
            last_heard,
            buffer: buffers[at],
            rates: [0, 1, 2].map(|kind| rates[kind][at]),
        });
        Population { workers: workers.collect(), sent, buffer, lifespan }
    }

    /// In order of sending.
    pub fn tasks_of<'a>(
        &'a self,
        history: &'a History,
        worker: &Worker,
    ) -> impl Iterator<Item = &'a Task> + use<'a> {
        self.sent[worker.tasks.clone()].iter().map(|&at| &history.tables.tasks[at as usize])
    }
}

/// Sorts the sent tasks by counting, and gives where each processor's start.
fn by_processor(history: &History) -> (Vec<u32>, Vec<usize>) {
    let tasks = &history.tables.tasks;
    let were_sent = || tasks.iter().zip(0..).filter(|(task, _)| task.host != NO_HOST);
    let mut starts = vec![0; 2 * history.tables.hosts.len() + 1];
    were_sent().for_each(|(task, _)| starts[processor(task) + 1] += 1);
    (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
    let (mut sent, mut next) = (vec![0; starts[starts.len() - 1]], starts.clone());
    for (task, at) in were_sent() {
        sent[next[processor(task)]] = at;
        next[processor(task)] += 1;
    }
    for range in starts.windows(2) {
        sent[range[0]..range[1]].sort_by_cached_key(|&at| tasks[at as usize].sent);
    }
    (sent, starts)
}

/// The hits and the trials of each of [`Worker::rates`].
fn failures(tasks: &[&Task]) -> [(u32, u32); 3] {
    let count = |tasks: &[&Task], is_it: fn(Fate) -> bool| {
        tasks.iter().filter(|task| is_it(task.fate)).count() as u32
    };
    let errors = count(tasks, |fate| matches!(fate, Fate::Error | Fate::VolunteerAbort));
    // Most tasks with no reply went to a host that was away or has left, which the model has by itself. One is known to be
    // lost only once its host has reported a task that was sent after its deadline.
    let last_seen = tasks.iter().filter(|task| task.received > 0).map(|task| task.sent).max().unwrap_or(0);
    let settled = Vec::from_iter(tasks.iter().copied().filter(|task| task.deadline < last_seen));
    [
        (errors, errors + count(tasks, Fate::is_answer)),
        (count(&settled, |fate| matches!(fate, Fate::NoReply | Fate::Detached)), settled.len() as u32),
        (
            count(tasks, |fate| fate == Fate::Invalid),
            count(tasks, |fate| matches!(fate, Fate::Valid | Fate::Invalid)),
        ),
    ]
}

/// The table of the CPUs or of the GPUs, as they are at `start`. It keeps those that `must_keep`, even if they have left.
pub fn sheet(
    Findings { history, run_times, server, population, .. }: &Findings,
    purpose: Purpose,
    start: UnixTime,
    is_gpu: bool,
    must_keep: impl Fn(usize) -> bool,
) -> Sheet {
    let mut sheet = Sheet::new(TITLES.into_iter().chain(SERVERS_RECORD).chain(PAST_RECORD));
    let host_of = |worker: &Worker| &history.tables.hosts[worker.processor / 2];
    // Accounts are numbered afresh, so that the table leads to no volunteer.
    let account = |host: &Host| if host.user == 0 { (0, host.id) } else { (host.user, 0) };
    let owners = IndexSet::<_>::from_iter(population.workers.iter().map(|worker| account(host_of(worker))));
    let on_frac = |worker: &Worker| worker.presence.on_frac(host_of(worker), worker.joined.max(start));
    let has_learnt = population.workers.iter().any(|worker| number(on_frac(worker)) != "1");
    let has_past = history.courses.iter().any(|course| course.is_finished_by(start));
    for worker in population.workers.iter().filter(|worker| worker.is_gpu() == is_gpu) {
        let (host, Presence { available, absence, gone, on, has_fallen_silent }) =
            (host_of(worker), worker.presence);
        let (is_forecast, leaves) =
            (purpose == Purpose::Forecast, has_fallen_silent.then_some(worker.last_heard + 1));
        let has_left = if is_forecast { gone > 0.99 } else { leaves.is_some_and(|time| time <= start) };
        if has_left && !must_keep(worker.processor) {
            continue;
        }
        let since_start = |time: UnixTime| duration(time.saturating_sub(start).into());
        let buffer =
            |part: f64| worker.buffer.map(|days| number(days * part / DEFAULT_DAYS.iter().sum::<f64>()));
        let [error_rate, lost_rate, invalid_rate] = worker.rates.map(|rate| (rate * 1e4).floor() / 1e4);
        let cells = [
            Some(name(history, worker.processor)),
            owners.get_index_of(&account(host)).map(|index| (index + 1).to_string()),
            Some(amount(run_times.speeds[worker.processor], "FLOPS")),
            Some(worker.slots.to_string()),
            is_gpu.then(|| worker.slots.to_string()),
            server.has_classes.then(|| host.platform[0].to_owned()),
            server.has_classes.then(|| host.platform[1].to_owned()),
            (worker.joined > start).then(|| since_start(worker.joined)),
            leaves.filter(|_| !is_forecast).map(since_start),
            Some(number(available)),
            Some(rough_duration(absence)),
            is_forecast.then(|| format!("{:.3}", if has_left { 1.0 } else { gone })),
            is_forecast.then(|| format!("{on:.3}")),
            has_learnt.then(|| number(on_frac(worker))),
            buffer(DEFAULT_DAYS[0]),
            buffer(DEFAULT_DAYS[1]),
            Some(format!("{:.4}", error_rate * (1.0 - lost_rate))),
            Some(format!("{lost_rate:.4}")),
            Some(format!("{:.4}", 1.0 - invalid_rate)),
        ];
        let tasks = population.tasks_of(history, worker);
        let record = has_past
            .then(|| record(history, tasks, start, server.limits.daily_quota).map(|it| it.to_string()));
        sheet.row(cells.into_iter().map(Option::unwrap_or_default).chain(record.unwrap_or_default()));
    }
    sheet
}

/// The cells under [`SERVERS_RECORD`] and [`PAST_RECORD`]. The tasks of open workunits are left out, since the run hears
/// of those itself.
fn record<'a>(
    history: &History,
    tasks: impl Iterator<Item = &'a Task>,
    start: UnixTime,
    quota: u32,
) -> [u32; 8] {
    let course = |task: &Task| &history.courses[task.workunit as usize];
    let ended =
        tasks.filter(|task| course(task).is_finished_by(start)).map(|task| course(task).rewind(task, start));
    let mut ended = Vec::from_iter(ended.filter(|task| task.sent > 0 && task.fate != Fate::Outstanding));
    let end = |task: &Task| if task.received > 0 { task.received } else { task.deadline };
    ended.sort_by_key(end);
    let (mut streak, mut allowance, mut turnarounds, mut past) = (0, quota, Sums::default(), [0; 4]);
    for task in &ended {
        let kind = match task.fate {
            Fate::Valid => 0,
            Fate::Invalid => 1,
            Fate::Error | Fate::Overdue | Fate::VolunteerAbort => 2,
            Fate::NoReply => 3,
            _ => continue,
        };
        past[kind] += 1;
        // An answer that adaptive replication took on trust adds nothing to the trust.
        let settings = history.settings(history.workunit(task));
        let is_adaptive = history.tables.apps[settings.app as usize].target_nresults > 1;
        streak = if kind == 0 { streak + u32::from(!is_adaptive || settings.min_quorum > 1) } else { 0 };
        allowance = match kind {
            0 | 1 => allowance.saturating_mul(2).min(quota),
            _ => (allowance - 1).max(1),
        };
        if kind == 0 || kind == 3 {
            turnarounds.add(end(task).saturating_sub(task.sent).into());
        }
    }
    let ([valid, invalid, errors, timeouts], mean) = (past, turnarounds.mean().unwrap_or(0.0));
    [streak, allowance, mean as u32, turnarounds.count as u32, valid, invalid, errors, timeouts]
}
