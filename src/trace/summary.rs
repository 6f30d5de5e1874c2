//! The counts, span and totals of a trace.

use super::availability::recording::{NodeState, Recording, Style};
use super::text::notes::oddities;
use super::{
    CpuTable, EtcMatrix, HostFile, Hosts, JobLog, Playback, RATES, ResultHistory, Trace, UnreadColumns,
    origin, with_starts,
};
use crate::model::{Activity, Column, JobList, NOMINAL_SPEED, Timing};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub figures: Vec<(&'static str, Figure)>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Figure {
    Count(usize),
    Number(f64),
    Seconds(f64),
    /// A date is in Unix seconds.
    Date(f64),
    Names(Vec<String>),
}

use Figure::{Count, Date, Names, Number, Seconds};

impl Trace {
    pub fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        match self {
            Trace::Hosts(HostFile::Kinds(kinds)) => summary.kinds(kinds),
            Trace::Hosts(HostFile::Table(hosts) | HostFile::Boinc(hosts)) => summary.hosts(hosts),
            Trace::Availability(recording) => summary.availability(recording),
            Trace::History(history) => summary.history(history),
            Trace::JobLog(log) => summary.job_log(log),
            Trace::Jobs(replay) => {
                summary.jobs(&replay.list);
                summary.notes.extend(
                    replay.doubts.iter().map(UnreadColumns::describe).chain(replay.notes.iter().cloned()),
                );
            }
            Trace::Arrivals(deliveries) => {
                summary.add("rows", Count(deliveries.len()));
                summary.add("workunits", Count(deliveries.iter().map(|it| it.count as usize).sum()));
                summary.span(0.0, deliveries.last().map_or(0.0, |it| it.time.seconds()));
            }
            Trace::OpenWork(work) => {
                summary.add("batches", Count(work.batches.len()));
                summary.add("workunits", Count(work.workunits.len()));
                summary.add("tasks_sent", Count(work.tasks.len()));
                summary.add("mean_age", Seconds(mean(work.workunits.iter().map(|it| it.age.seconds()))));
            }
            Trace::Workflow(list) => summary.jobs(list),
            Trace::Matrix(EtcMatrix { machines, seconds, notes, .. }) => {
                summary.notes.clone_from(notes);
                summary.add("run_times", Count(seconds.len()));
                if let Some(machines) = *machines {
                    summary.add("tasks", Count(seconds.len() / machines));
                    summary.add("machines", Count(machines));
                }
                summary.add("mean_run_time", Seconds(mean(seconds.iter().copied())));
            }
            Trace::Designs(designs) => {
                summary.add("designs", Count(designs.rows.len()));
                summary.add("paths", Count(designs.paths.len()));
            }
            Trace::Turnarounds(times) => {
                summary.add("finished", Count(times.seconds.len()));
                summary.add("unfinished", Count(times.unfinished));
                summary.add("mean_turnaround", Seconds(mean(times.seconds.iter().copied())));
            }
            Trace::Signal(series) => {
                let values = || series.steps.iter().map(|step| step.1);
                summary.add("steps", Count(series.steps.len()));
                summary.span(series.steps[0].0.seconds(), series.end().seconds());
                summary.add("least_value", Number(values().fold(f64::INFINITY, f64::min)));
                summary.add("greatest_value", Number(values().fold(f64::NEG_INFINITY, f64::max)));
            }
            Trace::Bandwidth(steps) => {
                summary.add("steps", Count(steps.len()));
                summary.span(0.0, steps.last().map_or(0.0, |(time, _)| time.seconds()));
                summary
                    .add("most_bytes_a_second", Number(steps.iter().map(|step| step.1).fold(0.0, f64::max)));
            }
        }
        summary
    }
}

impl Summary {
    fn add(&mut self, name: &'static str, figure: Figure) {
        if !matches!(figure, Number(value) | Seconds(value) if !value.is_finite()) {
            self.figures.push((name, figure));
        }
    }

    fn span(&mut self, first: f64, last: f64) {
        let zero = origin(first);
        if zero > 0.0 {
            self.add("first", Date(first));
            self.add("last", Date(last));
        }
        self.add("span", Seconds(last - zero));
    }

    /// Adds the means over hosts. Each item is a number of hosts, their cores and their speed, with NaN for what is
    /// not known.
    fn hardware(&mut self, kinds: impl Iterator<Item = (f64, f64, f64)>) {
        let [hosts, cores, speed, both] = kinds.fold([0.0; 4], |[n, c, s, b], (count, cores, speed)| {
            [n + count, c + count * cores, s + count * speed, b + count * cores * speed]
        });
        self.add("hosts", Count(hosts as usize));
        self.add("mean_cores", Number(cores / hosts));
        self.add("mean_gflops_a_core", Number(speed / hosts / 1e9));
        self.add("mean_gflops_a_host", Number(both / hosts / 1e9));
    }

    fn kinds(&mut self, CpuTable { kinds, listed_gflops, notes }: &CpuTable) {
        self.add("rows", Count(kinds.len()));
        self.hardware(kinds.iter().map(|kind| (kind.count as f64, kind.cores, kind.speed)));
        let hosts: f64 = kinds.iter().map(|kind| kind.count as f64).sum();
        self.add("listed_gflops_a_host", Number(listed_gflops / hosts));
        self.notes.clone_from(notes);
    }

    fn hosts(&mut self, hosts @ Hosts { table, doubts, notes, .. }: &Hosts) {
        let [cores, speeds, joins, leaves] =
            ["cores", "speed", "joins", "leaves"].map(|name| table.numbers(name));
        let at = |column: Option<&[f64]>, row: usize| column.map_or(f64::NAN, |values| values[row]);
        self.hardware((0..table.rows).map(|row| (1.0, at(cores, row), at(speeds, row))));
        if let Some((first, last)) = hosts.span() {
            self.span(first, last);
            let lives = (0..table.rows).map(|row| at(leaves, row) - at(joins, row));
            self.add("mean_lifespan", Seconds(mean(lives)));
        }
        if let Some(Column::Texts(classes, _)) = table.columns.get("class").map(|column| &**column) {
            self.add("classes", Names(classes.iter().cloned().collect()));
        }
        self.add("columns", Names(table.columns.keys().cloned().collect()));
        self.notes.extend(doubts.iter().map(UnreadColumns::describe).chain(notes.iter().cloned()));
    }

    fn availability(&mut self, recording: &Recording) {
        self.add("nodes", Count(recording.nodes.len()));
        self.add("records", Count(recording.records));
        self.span(recording.start.seconds(), recording.end.seconds());
        self.notes.clone_from(&recording.notes);
        self.states(recording);
        self.loads(recording);
        if let Style::Samples { step, is_regular } = recording.style {
            self.add("usual_step", Seconds(step.seconds()));
            self.notes.extend(
                (!is_regular).then(|| "the samples are not evenly spaced, so it needs `hold`".into()),
            );
        }
    }

    fn states(&mut self, recording: &Recording) {
        let (mut seconds, mut unrecorded) = ([0.0; 3], 0.0);
        let (mut late, mut early, mut gapped, mut blank) = (0, 0, 0, 0);
        let any_load =
            Playback { busy_above: Some(f64::INFINITY), until: Some(recording.end), ..Playback::default() };
        for node in &recording.nodes {
            let spells = any_load.spells_of(node, recording);
            for (start, spell) in with_starts(&spells) {
                *spell.state.map_or(&mut unrecorded, |(activity, _)| &mut seconds[activity as usize]) +=
                    (spell.until - start).seconds();
            }
            match &spells[..] {
                [only] => blank += usize::from(only.state.is_none()),
                [first, between @ .., last] => {
                    late += usize::from(first.state.is_none());
                    early += usize::from(last.state.is_none());
                    gapped += usize::from(between.iter().any(|spell| spell.state.is_none()));
                }
                [] => {}
            }
        }
        // Only a scenario says which loads count as busy, so a trace of loads has no such totals.
        if !recording.has_loads() {
            for (name, activity) in
                [("idle", Activity::Idle), ("busy", Activity::Busy), ("off", Activity::Off)]
            {
                self.add(name, Seconds(seconds[activity as usize]));
            }
        }
        self.add("unrecorded", Seconds(unrecorded));
        let kinds = [
            (late, "nodes whose record starts late"),
            (early, "nodes whose record stops early"),
            (gapped, "nodes with gaps in their record"),
            (blank, "nodes with no time recorded"),
        ];
        self.notes.extend(oddities(kinds));
    }

    fn loads(&mut self, recording: &Recording) {
        let (mut loads, mut sum, mut peak, mut steps, mut change) = (0.0, 0.0, f64::NAN, 0.0, 0.0);
        for node in &recording.nodes {
            let mut before = None;
            for segment in &node.segments {
                let NodeState::Load { cpu, .. } = segment.state else {
                    before = None;
                    continue;
                };
                let load = f64::from(cpu);
                (loads, sum, peak) = (loads + 1.0, sum + load, peak.max(load));
                if let Some(before) = before.replace(load) {
                    (steps, change) = (steps + 1.0, change + (load - before).abs());
                }
            }
        }
        self.add("mean_load", Number(sum / loads));
        self.add("peak_load", Number(peak));
        self.add("mean_change_of_load", Number(change / steps));
    }

    fn history(&mut self, history @ ResultHistory { hosts, total, rows, .. }: &ResultHistory) {
        self.add("rows", Count(*rows));
        self.add("hosts", Count(hosts.len()));
        let fates = [
            ("valid", total.valid),
            ("invalid", total.invalid),
            ("errors", total.errors),
            ("timeouts", total.timeouts),
        ];
        fates.into_iter().for_each(|(name, count)| self.add(name, Count(count as usize)));
        RATES.into_iter().zip(total.rates(total)).for_each(|(name, rate)| self.add(name, Number(rate)));
        self.notes = history.notes();
    }

    fn job_log(&mut self, log: &JobLog) {
        self.add("tasks", Count(log.tasks.len()));
        self.span(log.tasks[0].finished, log.tasks[log.tasks.len() - 1].finished);
        self.add("cpu_time", Seconds(log.tasks.iter().map(|task| task.cpu_time).sum()));
        self.add("elapsed_time", Seconds(log.tasks.iter().map(|task| task.elapsed).sum()));
        self.add("mean_gflop", Number(mean(log.sizes(None).into_iter()) / 1e9));
        self.notes.clone_from(&log.notes);
    }

    fn jobs(&mut self, JobList { jobs, timing, parents, .. }: &JobList) {
        self.add("jobs", Count(jobs.len()));
        let [first, last] = [0, jobs.len() - 1].map(|at| jobs[at].arrival.seconds());
        self.span(first, last);
        self.add("most_cores", Count(jobs.iter().map(|job| job.cores as usize).max().unwrap_or(0)));
        let size: f64 = jobs.iter().map(|job| job.size).sum();
        match timing {
            Timing::Scaled if parents.is_empty() => self.add("total_gflop", Number(size / 1e9)),
            _ => {
                self.add("total_run_time", Seconds(size / NOMINAL_SPEED));
                let work: f64 = jobs.iter().map(|job| job.size / NOMINAL_SPEED * f64::from(job.cores)).sum();
                self.add("offered_cores", Number(work / (last - first)));
            }
        }
        if !parents.is_empty() {
            self.add("edges", Count(parents.iter().map(Vec::len).sum()));
        }
    }
}

/// The mean of no values is NaN.
fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    sum / count
}
