//! Writing a scenario for a person to read and edit, and the tables that it names.

use super::applications::{Application, Keys, VARIATION_TITLES};
use super::arrivals::Arrivals;
use super::buffers::{DEFAULT_DAYS, UsualBuffer};
use super::hosts::{self, SERVERS_RECORD};
use super::open_work::OpenWork;
use super::writing::{Sheet, duration, number, quote, rough_duration};
use super::{Findings, observed};
use crate::trace::format_date;
use crate::trace::project::UnixTime;

/// The groups of CPUs and of GPUs, and their tables.
const GROUPS: [(&str, &str); 2] = [("volunteers", "hosts.csv"), ("gpus", "gpus.csv")];
/// New work goes on arriving in a forecast until the open work could all have been computed, and then had this many
/// deadlines.
const DEADLINES_AHEAD: f64 = 3.0;
/// A study gets as many runs as have about this many workunits together, within the bounds for its purpose.
const WORKUNITS_IN_ALL_RUNS: u64 = 5_000_000;
/// A server goes by an application's run times once it has had this many results.
const ESTABLISHED_RESULTS: usize = 100;
const COMMENT_WIDTH: usize = 110;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The run goes over the recorded time again.
    Replay,
    /// It starts where the records end.
    Forecast,
}

/// One application in one scenario.
struct Workload<'a> {
    application: &'a Application,
    arrivals: Arrivals,
    in_progress: Sheet,
}

struct Writer<'a> {
    findings: &'a Findings,
    purpose: Purpose,
    start: UnixTime,
    /// The names of this scenario's tables start with it.
    prefix: &'a str,
    files: &'a mut Vec<(String, String)>,
    text: String,
    depth: usize,
}

/// Adds the tables and then the scenario to `files`, and says in a sentence what it is of.
pub fn write(
    findings: &Findings,
    purpose: Purpose,
    name: &str,
    prefix: &str,
    files: &mut Vec<(String, String)>,
) -> String {
    let history = &findings.history;
    // A replay that starts with work in progress has a second of warm-up, which leaves that work unmeasured.
    let has_earlier_work = history.courses.iter().any(|course| course.is_open_at(history.from - 1));
    let start = match purpose {
        Purpose::Replay => history.from - u32::from(has_earlier_work),
        Purpose::Forecast => history.end,
    };
    let mut open = OpenWork::at(findings, if purpose == Purpose::Replay { history.from - 1 } else { start });
    let sheets =
        Vec::from_iter(findings.applications.iter().map(|it| open.sheet(it, purpose == Purpose::Forecast)));
    let horizon = f64::from(start) + time_ahead(findings, open.remaining);
    let workloads = findings.applications.iter().zip(sheets).map(|(application, in_progress)| {
        let past = Arrivals::past(findings, application);
        let arrivals = if purpose == Purpose::Replay { past } else { past.continued(start.into(), horizon) };
        Workload { application, arrivals, in_progress }
    });
    let workloads =
        Vec::from_iter(workloads.filter(|it| it.arrivals.workunits() > 0 || !it.in_progress.is_empty()));
    let groups = [false, true]
        .map(|is_gpu| hosts::sheet(findings, purpose, start, is_gpu, |it| open.named.contains(&it)));
    let groups = [0, 1].map(|kind| {
        Some(&groups[kind])
            .filter(|sheet| !sheet.is_empty() && runs(findings, &workloads, kind).next().is_some())
    });

    let arriving: u64 = workloads.iter().map(|it| it.arrivals.workunits()).sum();
    let [cpus, gpus] = groups.map(|sheet| sheet.map_or(0, Sheet::rows));
    let hosts = format!(
        "{cpus} hosts{}",
        if gpus > 0 { format!(" with CPU work and {gpus} with GPU work") } else { String::new() }
    );
    let [from, end] = [history.from, history.end].map(|time| format_date(time.into()));
    let summary = match purpose {
        Purpose::Replay => format!("A replay from {from} to {end}, of {arriving} workunits on {hosts}."),
        Purpose::Forecast => {
            format!("A forecast from {end}, of {} open workunits on {hosts}.", open.workunits)
        }
    };

    let mut writer = Writer { findings, purpose, start, prefix, files, text: String::new(), depth: 0 };
    writer.heading(&summary);
    writer.open("Scenario(");
    let [first_day, last_day] = [&from, &end].map(|date| date.split(' ').next().unwrap_or_default());
    writer.line(&match purpose {
        Purpose::Replay => format!("title: \"A replay from {first_day} to {last_day}\","),
        Purpose::Forecast => format!("title: \"A forecast from {last_day}\","),
    });
    writer.line(&format!("start: \"{}\",", format_date(start.into())));
    let runs = WORKUNITS_IN_ALL_RUNS / (arriving + open.workunits).max(1);
    if purpose == Purpose::Forecast {
        writer.line(&format!("replications: {},", runs.clamp(19, 199)));
    } else {
        writer.line(&format!("duration: \"{}\",", duration((history.end - start).max(2).into())));
        has_earlier_work
            .then(|| writer.line("warmup: \"1s\", // What is in progress at the start is not measured."));
        writer.line(&format!("replications: {},", runs.clamp(3, 20)));
    }
    writer.open("workers: {");
    (0..2).for_each(|kind| groups[kind].into_iter().for_each(|sheet| writer.group(kind, sheet, &workloads)));
    writer.close("},");
    writer.open("workloads: {");
    workloads.iter().for_each(|workload| writer.workload(workload));
    writer.close("},");
    writer.scheduler(&workloads);
    if purpose == Purpose::Replay {
        writer.observed(&workloads, if cpus > 0 { GROUPS[0].0 } else { GROUPS[1].0 });
    }
    writer.close(")");
    writer.files.push((name.to_owned(), writer.text));
    summary
}

fn time_ahead(Findings { run_times, applications, population, .. }: &Findings, remaining: f64) -> f64 {
    let capacity = population.workers.iter().map(|worker| {
        let speedup = applications
            .iter()
            .map(|it| run_times.sizes[it.index].speedups[worker.processor % 2])
            .fold(0.0, f64::max);
        let share = worker.presence.available * (1.0 - worker.presence.gone);
        run_times.speeds[worker.processor] * speedup * f64::from(worker.slots) * share
    });
    remaining / capacity.sum::<f64>() + DEADLINES_AHEAD * longest_deadline(applications.iter())
}

fn longest_deadline<'a>(applications: impl Iterator<Item = &'a Application>) -> f64 {
    applications.map(|it| it.usual.0[Keys::DEADLINE]).max().unwrap_or(0) as f64
}

/// The workloads that CPUs or GPUs run, each with its speed-up.
fn runs<'a>(
    findings: &'a Findings,
    workloads: &'a [Workload],
    kind: usize,
) -> impl Iterator<Item = (&'a str, f64)> {
    let speedup = move |it: &'a Workload| {
        (&*it.application.name, findings.run_times.sizes[it.application.index].speedups[kind])
    };
    workloads.iter().map(speedup).filter(|(_, speedup)| *speedup > 0.0)
}

impl Writer<'_> {
    fn heading(&mut self, summary: &str) {
        self.comment(summary);
        self.comment("`simdsl import boinc` wrote it from the project's records.");
        let Findings { warnings, notes, server, .. } = self.findings;
        for remark in warnings.iter().chain(notes).chain(&server.unmodelled_sentence()) {
            self.comment(&format!("- {remark}"));
        }
    }

    fn group(&mut self, kind: usize, sheet: &Sheet, workloads: &[Workload]) {
        let Findings { population, run_times, .. } = self.findings;
        let (name, table) = GROUPS[kind];
        if kind == 1 {
            self.comment("The GPUs of a host are a worker of their own, with a core for each task that they run at once.");
        }
        self.open(&format!("\"{name}\": ("));
        self.table("hosts", table, sheet);
        self.line("owner: Column(\"owner\"),");
        let reported =
            Vec::from_iter(["os", "vendor"].into_iter().chain(SERVERS_RECORD).filter(|it| sheet.has(it)));
        (!reported.is_empty()).then(|| self.line(&format!("reported: {reported:?},")));
        (kind == 1).then(|| self.line("resources: { \"gpu\": Column(\"gpus\") },"));
        let runs = Vec::from_iter(
            runs(self.findings, workloads, kind).map(|(name, it)| format!("{}: {}", quote(name), number(it))),
        );
        (kind == 1 || runs.len() < workloads.len())
            .then(|| self.line(&format!("runs: {{ {} }},", runs.join(", "))));
        self.open("scripts: {");
        let scale = population.buffer.days() / UsualBuffer::Unknown.days();
        let source = match population.buffer {
            UsualBuffer::Measured(_) => "The buffers are what most hosts were seen to keep.",
            UsualBuffer::AtLeast(_) => {
                "Many hosts were seen to hold this much, and their buffers may be larger."
            }
            UsualBuffer::Unknown => "The records do not show most buffers, so these are BOINC's defaults.",
        };
        let others = if sheet.has("work_buf_min_days") { "The table has those that differ." } else { "" };
        self.comment(&format!("{source} {others}"));
        let [least, more] =
            DEFAULT_DAYS.map(|days| format!("{:?}", crate::quantity::rounded(days * scale, 3)));
        self.line(&format!(
            r#""boinc_client": {{ "work_buf_min_days": {least}, "work_buf_additional_days": {more} }},"#
        ));
        if self.purpose == Purpose::Forecast {
            self.comment("Hosts go on leaving as they have done, and new ones take their places.");
            let [stay, away] =
                [population.lifespan, longest_deadline(workloads.iter().map(|it| it.application))]
                    .map(rough_duration);
            self.line(&format!(
                r#""worker_periods": {{ "lifespan": "{stay}", "replaced_after": "{away}" }},"#
            ));
        } else {
            self.line(r#""worker_periods": {},"#);
        }
        // This is the widest uniform distribution with the mean that was seen.
        let crashes = run_times.crash_point.map(|mean| {
            let (least, most) = ((2.0 * mean - 1.0).clamp(0.0, 0.99), (2.0 * mean).clamp(0.01, 1.0));
            format!(r#" "crash_point": Uniform(min: {least:.2}, max: {most:.2}) "#)
        });
        self.line(&format!(r#""worker_rates": {{{}}},"#, crashes.unwrap_or_default()));
        self.close("},");
        self.close("),");
    }

    fn workload(&mut self, Workload { application, arrivals, in_progress }: &Workload) {
        let Findings { history, run_times, .. } = self.findings;
        self.open(&format!("{}: (", quote(&application.name)));
        let (stem, arriving) =
            (&application.file_stem, arrivals.sheet(self.findings, application, self.start));
        (!in_progress.is_empty())
            .then(|| self.table("in_progress", &format!("in_progress_{stem}.csv"), in_progress));
        if !arriving.is_empty() {
            if self.purpose == Purpose::Forecast {
                self.comment(
                    "New work is taken to arrive as it has lately. Delete the next line if none will.",
                );
            }
            self.table("arrivals", &format!("arrivals_{stem}.csv"), &arriving);
        }
        let own = Vec::from_iter(
            VARIATION_TITLES[2..].iter().copied().filter(|it| arriving.has(it) || in_progress.has(it)),
        );
        if !own.is_empty() {
            self.comment(&format!(
                "Some workunits have their own `{}` in the table, which no key changes.",
                own.join("`, `")
            ));
        }
        application.lines(&run_times.sizes[application.index]).iter().for_each(|line| self.line(line));
        let quorum = history.tables.apps[application.index].target_nresults;
        if quorum > 1 && application.usual.0[Keys::REPLICAS] == 1 {
            self.line(&format!(r#"scripts: {{ "adaptive_replication": {{ "quorum": {quorum} }} }},"#));
        }
        self.close("),");
    }

    fn scheduler(&mut self, workloads: &[Workload]) {
        let Findings { history, run_times, server, .. } = self.findings;
        self.open("scheduler: {");
        self.comment(
            "These are the settings of `config.xml`. `simdsl stdlib boinc_server` lists the others.",
        );
        self.open("\"boinc_server\": {");
        server.parameters.iter().for_each(|(name, value)| self.line(&format!("\"{name}\": {value},")));
        let each = |value: &dyn Fn(usize) -> f64| {
            Vec::from_iter(
                workloads.iter().map(|it| crate::quantity::rounded(value(it.application.index), 3)),
            )
        };
        if server.has_weights {
            self.line(&format!("\"weights\": {:?},", each(&|app| history.tables.apps[app].weight.max(0.0))));
        }
        let has_learnt = match self.purpose {
            Purpose::Replay => history.is_established,
            Purpose::Forecast => {
                history.is_established || history.answers().nth(ESTABLISHED_RESULTS).is_some()
            }
        };
        if has_learnt {
            let ratios = each(&|app| run_times.sizes[app].mean_ratio);
            self.line(&format!(
                "\"pfc_avg\": {ratios:?}, // The true size over the estimate, as the server has learnt it."
            ));
        }
        self.close("},");
        if server.accelerates_batches
            && workloads.iter().any(|it| it.arrivals.has_batches() || it.in_progress.has("batch"))
        {
            self.line(r#""batch_acceleration": {},"#);
        }
        self.close("},");
    }

    fn observed(&mut self, workloads: &[Workload], group: &str) {
        let Findings { history, population, .. } = self.findings;
        self.comment("What really happened, which the report shows beside the simulated figures.");
        self.open("observed: {");
        let applications = Vec::from_iter(workloads.iter().map(|it| it.application));
        observed::lines(history, &applications).iter().for_each(|line| self.line(line));
        self.close("},");
        self.comment("The records leave these in doubt. To fit them to the figures above, remove the `//` from the lines below.");
        let mut paths = vec![
            ("worker_periods.absence_factor", [0.25, 4.0]),
            ("worker_periods.availability_factor", [0.7, 1.4]),
        ];
        if !matches!(population.buffer, UsualBuffer::Measured(_)) {
            paths.push(("boinc_client.work_buf_additional_days", [0.02, 5.0]));
        }
        self.line("// search: (runs: 200, over: {");
        for (path, [least, most]) in paths {
            self.line(&format!(
                "//     \"workers.{group}.scripts.{path}\": Range(min: {least:?}, max: {most:?}, log: true),"
            ));
        }
        self.line("// }),");
    }

    /// Adds a file, and the key that names it.
    fn table(&mut self, key: &str, name: &str, sheet: &Sheet) {
        let name = format!("{}{name}", self.prefix);
        self.line(&format!("{key}: \"{name}\","));
        self.files.push((name, sheet.text()));
    }

    fn open(&mut self, text: &str) {
        self.line(text);
        self.depth += 1;
    }

    fn close(&mut self, text: &str) {
        self.depth -= 1;
        self.line(text);
    }

    fn line(&mut self, text: &str) {
        text.lines().for_each(|line| self.text += &format!("{}{line}\n", "    ".repeat(self.depth)));
    }

    fn comment(&mut self, text: &str) {
        let mut line = "//".to_owned();
        for word in text.split_whitespace() {
            if 4 * self.depth + line.len() + word.len() >= COMMENT_WIDTH && line.len() > 2 {
                self.line(&std::mem::replace(
                    &mut line,
                    if text.starts_with('-') { "//  " } else { "//" }.to_owned(),
                ));
            }
            line.extend([" ", word]);
        }
        self.line(&line);
    }
}
