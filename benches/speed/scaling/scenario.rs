//! The scenario for a subject, at a size along an axis.

use indexmap::IndexMap;

use super::subjects::Subject;
use crate::chains::layered_workflow;
use crate::harness::Bench;

/// What grows together with the number of tasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axis {
    /// Most of them are idle, as work arrives at a steady rate.
    Workers,
    /// The same workers share as much work, in shorter tasks that are all there at the start.
    Backlog,
    /// A few workers are nearly full.
    Cores,
    Batches,
    Replicas,
    Sites,
}

impl Axis {
    pub const ALL: [Axis; 6] =
        [Axis::Workers, Axis::Backlog, Axis::Cores, Axis::Batches, Axis::Replicas, Axis::Sites];

    pub fn applies_to(self, subject: &Subject) -> bool {
        let has_any = |names: &[&str]| names.iter().any(|name| subject.has(name));
        match self {
            // These make their own work, or their input grows with both the tasks and the workers.
            _ if has_any(&["vacant"]) => self == Axis::Workers,
            _ if has_any(&["etc"]) => self == Axis::Backlog,
            _ if has_any(&["rate_factor", "max_unsent"]) => matches!(self, Axis::Workers | Axis::Cores),
            Axis::Workers | Axis::Backlog | Axis::Cores => true,
            Axis::Batches => has_any(&["nothing", "batch", "chains"]),
            Axis::Replicas => has_any(&["nothing", "replicas", "owner"]) || subject.judges(),
            Axis::Sites => has_any(&["network", "line"]),
        }
    }
}

/// `size` is from 1 to 8, and `factor` multiplies it along the axis.
pub fn scenario(bench: &Bench, subject: &Subject, axis: Axis, size: usize, factor: usize) -> String {
    let along = |axes: &[Axis]| if axes.contains(&axis) { factor } else { 1 };
    let (sites, cores) = match axis {
        Axis::Sites => (size * factor, 1),
        Axis::Cores => (2, 4 * size * factor),
        _ => (2, 1),
    };
    let workers = match axis {
        Axis::Cores => 4,
        // Enough owners, and enough workers of each class, for the largest quorum.
        Axis::Replicas => 1200,
        _ => 16 * size * along(&[Axis::Workers, Axis::Sites]),
    };
    let copies = 5 * factor;
    let workunits = if axis == Axis::Replicas { 50 * size } else { 250 * size * factor };
    let load = if axis == Axis::Cores { 0.8 } else { 0.4 };
    let gap = 4000.0 / (workers * cores) as f64 / load;
    let arrivals = match axis {
        _ if subject.has("vacant") => String::new(),
        _ if subject.has("history") => format!(r#"every: "3d"; count: {workunits}; batch: {workunits}"#),
        Axis::Batches => format!(r#"every: "{}s"; count: {workunits}; batch: 50"#, 50.0 * gap),
        _ if subject.has("batch") => format!("initial: {workunits}; batch: {workunits}"),
        Axis::Backlog | Axis::Replicas => format!("initial: {workunits}"),
        _ => format!(r#"every: Exponential(mean: "{gap}s"); count: {workunits}"#),
    };
    let flop = 4e12 / along(&[Axis::Backlog, Axis::Replicas]) as f64;
    let drawn = format!(
        r#"{arrivals}; size: LogNormal(median: "{flop} FLOP", sigma: 0.4); estimate_factor: Uniform(min: 0.8, max: 1.5)"#
    );
    let is_replayed =
        ["trace", "arrivals_table", "in_progress", "workflow", "etc"].iter().any(|name| subject.has(name));
    if is_replayed {
        write_jobs(bench, workunits, workers / sites, if axis == Axis::Backlog { 0.0 } else { gap });
    }

    let table = |level: usize, usual: &str, by_axis: &str| {
        let split = |keys| str::split(keys, "; ").filter_map(|key| key.split_once(": "));
        let mut keys: IndexMap<_, _> =
            split(usual).chain(subject.keys[level].clone()).chain(split(by_axis)).collect();
        keys.retain(|_, value| *value != "None");
        let keys = String::from_iter(keys.iter().map(|(key, value)| format!("{key}: {value}, ")));
        format!(
            "{keys}{}: {{ {} }}",
            if level == 0 { "scheduler" } else { "scripts" },
            subject.scripts[level].join(", ")
        )
    };
    let group = table(
        1,
        r#"speed: LogNormal(median: "1 GFLOPS", sigma: 0.3); reported: ["os", "vendor", "app_version", "memory"]; traits: {
            "os": { "linux": 1, "windows": 3 }, "vendor": { "intel": 1, "amd": 1 }, "app_version": { "a": 1, "b": 1 },
            "memory": Uniform(min: "0.5 GB", max: "2 GB"), "error_rate": 0.1, "available": 0.7, "absence": "1h" }"#,
        &if axis == Axis::Cores { format!("cores: {}", cores.max(6)) } else { String::new() },
    );
    let groups = (0..sites).map(|site| {
        let (name, count) = (if site == 1 { "pool".to_owned() } else { format!("g{site}") }, workers / sites);
        write_hosts(bench, &name, count, subject);
        let keys = group.replace("{site}", &format!(r#""s{site}""#)).replace("{group}", &name);
        format!("{name:?}: (count: {count}, {}),", keys.replace("{ram}", &(4 * cores).to_string()))
    });
    let workload = table(
        2,
        &format!(
            r#"deadline: "2d"; traits: {{ "user": {{ "a": 1, "b": 2, "c": 4 }} }}; {}"#,
            if is_replayed { "" } else { &drawn }
        ),
        &if axis == Axis::Replicas { format!("quorum: {copies}; replicas: {copies}") } else { String::new() },
    );
    let days = 2 * along(&[Axis::Batches]) + if subject.has("history") { 3 } else { 0 };
    let side = if subject.has("vacant") { "" } else { "initial: 4," };
    format!(
        r#"Scenario({}, workers: {{ {} }}, workloads: {{ "main": ({workload}), "side": ({side} size: "2 TFLOP", deadline: "2d") }})"#,
        table(0, &format!(r#"duration: "{days}d""#), "").replace("{network}", &network(sites)),
        String::from_iter(groups),
    )
}

/// Each site has its own link to a hub, whose link to the server keeps pace with them.
fn network(sites: usize) -> String {
    let names = String::from_iter((0..sites).map(|site| format!(r#""s{site}", "#)));
    let links =
        (0..sites).map(|site| format!(r#""l{site}": (between: ["hub", "s{site}"], bandwidth: "5 MB/s"), "#));
    format!(
        r#"(sites: ["server", "hub", {names}], files: {{ "table": (size: "50 MB", at: ["server", "s0"]) }},
            links: {{ "near": (between: ["server", "hub"], bandwidth: "{} MB/s", latency: "0.1s"), {} }})"#,
        2 * sites,
        String::from_iter(links),
    )
}

fn write_hosts(bench: &Bench, group: &str, count: usize, subject: &Subject) {
    if subject.has("hosts") || subject.has("in_progress") {
        let rows = (0..count).map(|host| format!("{group}{host},1.{}\n", host % 10));
        bench.file(&format!("{group}-hosts.csv"), format!("id,speed_gflops\n{}", String::from_iter(rows)));
    } else if subject.has("availability") {
        let starts =
            (0..count).flat_map(|host| (0..9).map(move |turn| (host, turn * 20_000 + host * 37 % 3000)));
        let rows = starts.map(|(host, start)| format!("{host},{start},{}\n", start + 16_000));
        bench.file(&format!("{group}-periods.csv"), format!("host,start,end\n{}", String::from_iter(rows)));
    }
}

/// `group_size` is the number of workers in each of two groups.
fn write_jobs(bench: &Bench, jobs: usize, group_size: usize, gap: f64) {
    let rows = (0..jobs).map(|job| format!("{},{} GFLOP\n", job as f64 * gap, 100 + job * 37 % 500));
    bench.file("jobs.csv", format!("arrival,size\n{}", String::from_iter(rows)));
    let rows = (0..jobs).map(|job| format!("{},1\n", job as f64 * gap));
    bench.file("arrivals.csv", format!("arrival,count\n{}", String::from_iter(rows)));
    let rows = (0..jobs).map(|job| format!("w{job},5h,in_progress,pool{},1h\n", job % group_size));
    bench.file("open.csv", format!("workunit,age,state,host,sent_ago\n{}", String::from_iter(rows)));
    bench.file("workflow.json", layered_workflow(jobs));
    let row = |job: usize| {
        String::from_iter((0..(2 * group_size).min(128)).map(|at| format!("{} ", 1 + (job + at) * 37 % 99)))
    };
    bench.file("times.etc", Vec::from_iter((0..jobs).map(row)).join("\n"));
}
