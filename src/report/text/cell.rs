//! The full report of a single cell.

use crate::experiment::{Cell, Level, Unit, settling_range};
use crate::kernel::Time;
use crate::model::{BATCH_MILESTONES, CpuUse, TaskState};
use crate::report::bars::{bar, histogram};
use crate::report::findings::{NOTABLE_SHARE, cells};
use crate::report::format::{self, NO_DATA, Scale, counted, percent};
use crate::report::table::Table;
use crate::report::words;

const STATISTICS: [&str; 6] = ["mean", "min", "p50", "p90", "p99", "max"];
/// The column of a breakdown that holds its bars.
const BARS: usize = 3;

pub struct Report<'a>(pub &'a Cell);

impl Report<'_> {
    pub fn sections(&self, label: &str, seed: u64, show: &[String]) -> Vec<String> {
        vec![
            self.heading(label, seed),
            self.shown(show),
            self.breakdowns(),
            self.totals(),
            self.times(),
            self.batch_times(),
            self.turnaround(),
            self.workloads(),
            self.groups(),
            self.links(),
            self.custom(),
        ]
    }

    fn heading(&self, label: &str, seed: u64) -> String {
        let cell = self.0;
        let workers = self.worker_count();
        let mut lines = vec![
            format::printable(label),
            format!("{} for {}, seed {seed}", counted(workers as usize, "worker"), self.show("end")),
        ];
        if cell.runs.len() > 1 {
            lines.push(format!("Means of {} ± their 95% intervals", counted(cell.runs.len(), "run")));
        }
        if cell.oracle {
            lines.push("Oracle: scripts could see what a real scheduler cannot".to_owned());
        }
        lines.iter().filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect()
    }

    /// A cell that is run alone may lack a metric that another has.
    fn shown(&self, metrics: &[String]) -> String {
        let mut table = Table::new([0, 1, 2]);
        for metric in metrics.iter().filter(|metric| self.has(metric)) {
            table.row([&words::capitalised(self.0, metric), &self.show(metric), metric]);
        }
        table.render()
    }

    /// The totals as daily rates, which is how a project's own status page gives them.
    fn each_day(&self) -> Option<String> {
        let runs = &self.0.runs;
        let days = runs.iter().map(|run| run.symptoms.measured_time).sum::<f64>()
            / runs.len() as f64
            / Time::DAY.seconds();
        let answers =
            self.0.groups.iter().map(|it| self.amount(&format!("workers.{it}.task_turnaround.count")));
        let [results, errors, arrivals] =
            [answers.sum(), self.amount("tasks.error"), self.amount("workunits.created")]
                .map(|total| format::number(total / days));
        (days >= 2.0).then(|| format!("{results} results, {errors} errors and {arrivals} new workunits"))
    }

    /// Tasks, workunits, chains, batches and computing, each split into shares of a whole.
    fn breakdowns(&self) -> String {
        let mut table = Table::new([0, BARS]);
        let part = |table: &mut Table, name: &str, metric: &str, scale: Scale, whole: f64| {
            let share = (whole > 0.0).then(|| self.amount(metric) / whole);
            let (label, amount) = (format!("  {}", name.replace('_', " ")), self.digits(metric, scale));
            table.row([label, amount, share.map_or(String::new(), percent), bar(share.unwrap_or(0.0))]);
        };
        let count = Scale::fitting(Unit::Count, 0.0);

        table.row(["Tasks sent", &self.show("tasks.sent")]);
        let (kept, sent): (Vec<TaskState>, Vec<TaskState>) =
            TaskState::ALL.into_iter().partition(|state| !was_sent(state));
        for name in sent.into_iter().map(TaskState::name) {
            part(&mut table, name, &format!("tasks.{name}"), count, self.amount("tasks.sent"));
        }
        for name in kept.into_iter().map(TaskState::name) {
            let metric = format!("tasks.{name}");
            if self.amount(&metric) > 0.0 {
                table.row([format!("Tasks {name}"), self.show(&metric)]);
            }
        }

        for (level, title) in Level::ALL.into_iter().zip(["Workunits", "Chains", "Batches"]) {
            if level.applies(self.0) {
                let metric = |state: &str| format!("{}.{state}", level.name());
                let surplus = Some("surplus").filter(|state| self.amount(&metric(state)) > 0.0);
                table.row([""]);
                table.row([title, &self.show(&metric("created"))]);
                for name in ["done", "failed", "unfinished"].into_iter().chain(surplus) {
                    part(&mut table, name, &metric(name), count, self.amount(&metric("created")));
                }
            }
        }

        let uses = CpuUse::ALL.map(|(_, name)| (name, format!("cpu.{name}")));
        let all: f64 = uses.iter().map(|(_, metric)| self.amount(metric)).sum();
        if all > 0.0 {
            let scale = Scale::fitting(Unit::CoreSeconds, all);
            table.row([""]);
            table.row([format!("Computing, {}", scale.symbol), scale.digits(Some(all), None)]);
            for (name, metric) in uses.iter().filter(|(_, metric)| self.amount(metric) > 0.0) {
                part(&mut table, name, metric, scale, all);
            }
        }
        table.render()
    }

    fn totals(&self) -> String {
        let mut table = Table::new([0, 1]);
        // The first format counted each link, in throughput and in wrong answers.
        let counted = if self.has("chains.wrong") { self.level() } else { Level::Workunits }.name();
        table.row(["Throughput", &self.show("throughput").replacen(" a", &format!(" {counted} a"), 1)]);
        self.each_day().iter().for_each(|rates| table.row(["An average day", rates]));
        if self.mean("makespan").is_some() {
            table.row(["Makespan", &self.show("makespan")]);
        }
        if self.0.has_batch_jobs {
            table.row(["Utilisation", &self.show("utilisation")]);
        }
        if self.amount("missed_deadlines") > self.amount("tasks.timed_out") {
            table.row([
                "Deadlines missed",
                &format!("{}, late reports included", self.show("missed_deadlines")),
            ]);
        }
        table.row(["Computing wasted", &self.waste()]);
        table.row(["Wrong answers accepted", &self.wrong_answers(counted)]);
        for (name, metric, _) in self.0.metrics.iter().filter(|(name, ..)| self.amount(name) != 0.0) {
            metric.label().into_iter().for_each(|label| table.row([label, &self.show(name)]));
        }
        if self.amount("population.left") > 0.0 || self.amount("population.joined") < self.worker_count() {
            table.row(["Workers that joined", &self.show("population.joined")]);
            table.row(["Workers that left", &self.show("population.left")]);
        }
        table.render()
    }

    fn waste(&self) -> String {
        let is_notable = self.amount("unsettled") >= NOTABLE_SHARE;
        match settling_range("waste", &self.0.metrics).filter(|_| is_notable).map(|it| it.into_inner()) {
            Some((least, most)) => {
                format!("{} so far; {} to {} once settled", self.show("waste"), percent(least), percent(most))
            }
            None => self.show("waste"),
        }
    }

    /// `things` is `workunits` or `chains`.
    fn wrong_answers(&self, things: &str) -> String {
        let [wrong, done] = ["wrong", "done"].map(|state| format!("{things}.{state}"));
        match self.0.upper_bound(&wrong).map(|bound| bound / self.amount(&done)) {
            Some(bound @ ..1.0) => {
                let bound = format::value(Unit::Share, Some(bound));
                format!("none seen; under {bound} of {things} with these workers, at 95% confidence")
            }
            Some(_) => "none seen".to_owned(),
            None => format!("{}, or {} of the {things} done", self.show(&wrong), self.share(&wrong, &done)),
        }
    }

    /// The level to report: chains if there are any, since the time of a single link says little.
    pub fn level(&self) -> Level {
        if Level::Chains.applies(self.0) { Level::Chains } else { Level::Workunits }
    }

    pub fn has(&self, metric: &str) -> bool {
        self.0.metrics.unit(metric).is_some()
    }

    fn worker_count(&self) -> f64 {
        self.0.groups.iter().map(|group| self.amount(&format!("workers.{group}.count"))).sum()
    }

    fn times(&self) -> String {
        let mut rows = vec![("wait to start", "wait"), ("turnaround", "turnaround")];
        if Level::Chains.applies(self.0) {
            rows.push(("whole chains", "chain_turnaround"));
        }
        if self.amount("batches.created") > 1.0 {
            rows.push(("whole batches", "batch_turnaround"));
        }
        if self.0.has_batch_jobs {
            rows.push(("bounded slowdown", cells::bounded_slowdown(self.0)));
        }
        rows.push(("transfers", "network.transfer_time"));
        rows.push(("age of unfinished", "unfinished_age"));
        rows.retain(|(_, prefix)| self.amount(&format!("{prefix}.count")) > 0.0);
        self.distributions("Times", rows.into_iter().map(|(label, prefix)| (label, prefix.to_owned())))
    }

    fn batch_times(&self) -> String {
        let missing = match self.mean("batches.t100") {
            Some(_) => "passed by some before time zero",
            None => "not reached by every batch",
        };
        let rows = BATCH_MILESTONES.iter().filter(|_| Level::Batches.applies(self.0)).map(|share| {
            let metric = format!("batches.t{share}");
            let time = self.mean(&metric).map_or(missing.to_owned(), |_| self.show(&metric));
            (format!("{share}%"), vec![time])
        });
        let has_failures = self.amount("batches.failed") > 0.0 && self.has("chains.wrong");
        let title =
            if has_failures { "Share of a batch done, failures aside" } else { "Share of a batch done" };
        titled(title, vec!["mean time".to_owned()], rows)
    }

    /// A row of statistics for each label and prefix of metrics, with one unit a row.
    pub fn distributions<'a>(&self, title: &str, rows: impl Iterator<Item = (&'a str, String)>) -> String {
        let rows = rows.map(|(label, prefix)| {
            let metrics = STATISTICS.map(|statistic| format!("{prefix}.{statistic}"));
            let typical = self.mean(&metrics[0]).filter(|&mean| mean > 0.0).unwrap_or(0.0);
            let scale = Scale::fitting(self.unit(&metrics[0]), typical);
            let label = [label, scale.symbol].join(if scale.symbol.is_empty() { "" } else { ", " });
            (label, metrics.map(|metric| self.digits(&metric, scale)).to_vec())
        });
        titled(title, STATISTICS.map(str::to_owned).to_vec(), rows)
    }

    /// The histogram, of whole chains if there are any, and the work that it leaves out.
    fn turnaround(&self) -> String {
        let (level, things) = (self.level(), self.level().name());
        let samples = self.0.detail.as_ref().and_then(|detail| detail.histograms.get(level.turnaround()));
        let mut text = samples.and_then(histogram).map_or(String::new(), |table| {
            let pooled = if self.0.runs.len() > 1 { ", all runs together" } else { "" };
            format!("Turnaround of the {things} done{pooled}\n{}", table.render())
        });
        let left_out: Vec<String> = ["unfinished", "failed", "surplus"]
            .iter()
            .map(|state| (state, format!("{things}.{state}")))
            .filter(|(_, metric)| self.amount(metric) > 0.0)
            .map(|(state, metric)| {
                format!(
                    "{} {state} ({})",
                    self.show(&metric),
                    self.share(&metric, &format!("{things}.created"))
                )
            })
            .collect();
        if !left_out.is_empty() {
            text += &format!("Turnaround leaves out the {things} not done: {}.\n", left_out.join(" and "));
        }
        if let dropped @ 1.0.. = self.amount("workunits.dropped") {
            let share = percent(dropped / (dropped + self.amount("chains.created")));
            text += &format!("Every figure leaves out the jobs dropped from the log, {share} of them.\n");
        }
        text
    }

    pub fn mean(&self, metric: &str) -> Option<f64> {
        self.0.metrics.get(metric)
    }

    /// A count or a sum, which every run has.
    fn amount(&self, metric: &str) -> f64 {
        self.mean(metric).unwrap_or(0.0)
    }

    pub fn unit(&self, metric: &str) -> Unit {
        self.0.metrics.unit(metric).expect("the report names only metrics that every cell has")
    }

    pub fn show(&self, metric: &str) -> String {
        format::estimate(self.unit(metric), self.mean(metric), self.0.ci95.get(metric))
    }

    fn digits(&self, metric: &str, scale: Scale) -> String {
        scale.digits(self.mean(metric), self.0.ci95.get(metric))
    }

    fn share(&self, part: &str, whole: &str) -> String {
        let whole = self.amount(whole);
        if whole > 0.0 { percent(self.amount(part) / whole) } else { NO_DATA.to_owned() }
    }
}

pub fn was_sent(state: &TaskState) -> bool {
    !matches!(state, TaskState::Unsent | TaskState::Cancelled)
}

/// Labelled rows, indented under a title and headings. Empty without rows.
pub fn titled(
    title: &str,
    headings: Vec<String>,
    rows: impl Iterator<Item = (String, Vec<String>)>,
) -> String {
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return String::new();
    }
    let mut table = Table::new([0]);
    table.row([title.to_owned()].into_iter().chain(headings));
    rows.for_each(|(label, cells)| table.row([format!("  {label}")].into_iter().chain(cells)));
    table.render_fitted(1)
}
