//! Work that crosses the end of the warm-up, or of the run, makes no winner.

use serde_json::Value;

use super::{assert_near, figure};
use crate::common::{Project, assert_contains};

/// Eight cores are offered 9.2 jobs of an hour each hour.
const OVERLOADED: &str = r#"Scenario(replications: 5, arrivals_until: "10d", warmup: "8d",
    workers: { "node": (count: 1, cores: 8, time_shared: true) },
    workloads: { "jobs": (every: Exponential(mean: "6.5min"), size: "3.6 TFLOP") })"#;

/// Only computing draws power, so with all the work counted deferring it changes no energy.
const DEFERRAL: &str = r#"Scenario(replications: 10,
    signals: { "carbon": (daily: ["450 g/kWh", "300 g/kWh", "200 g/kWh", "500 g/kWh"]) },
    workers: { "nodes": (count: 20, power: { "core": "100 W" }, carbon: Signal("carbon")) },
    workloads: { "jobs": (every: Exponential(mean: "10min"), size: "3.6 TFLOP") },
    variants: { "now": {}, "defer": { "scheduler": { "carbon_deferral": { "max_delay": "1d" } } } },
    best: (minimise: "energy"))"#;

fn warnings(results: &Value) -> String {
    results["warnings"].to_string()
}

#[test]
fn an_overload_shows_on_a_time_shared_worker_and_long_jobs_do_not_pass_for_one() {
    let project = Project::scenario(OVERLOADED);
    assert_contains(&warnings(&project.json(&[])), "grows without end");
    let ample = ["--set", "workers.node.cores=4000", "--set", "workloads.jobs.size=1 PFLOP"];
    assert!(!warnings(&project.json(&ample)).contains("grows without end"));
}

#[test]
fn the_throughput_of_arrivals_that_ran_out_is_not_passed_off_as_capacity() {
    let printed = |arrivals: &str| {
        let project = Project::scenario(&format!(
            r#"Scenario(replications: 3, show: "throughput", best: (maximise: "throughput"),
                workers: {{ "lab": (count: 4) }}, workloads: {{ "jobs": ({arrivals}, size: "3.6 TFLOP") }},
                variants: {{ "slow": {{}}, "fast": {{ "workers.lab.speed": "2 GFLOPS" }} }})"#
        ));
        project.run(&["scenario.ron"]).success().split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(printed(r#"every: "2h", count: 8"#).matches("no measure of capacity").count(), 2);
    assert!(!printed("initial: 8").contains("capacity"));
}

#[test]
fn throughput_between_a_warm_up_and_a_drain_is_at_most_the_capacity() {
    let hourly = |project: Project| 3600.0 * figure(&project.metrics(&[]), "throughput");
    assert!((6.0..8.0).contains(&hourly(Project::scenario(OVERLOADED))));
    // The warm-up ends on a weekend's backlog.
    let office = r#"Scenario(replications: 5, arrivals_until: "14d", warmup: "7d",
        workers: { "office": (count: 60, scripts: { "day_and_week": {} }) },
        workloads: { "jobs": (every: "10min", size: "3.6 TFLOP") })"#;
    assert_near(hourly(Project::scenario(office)), 6.0, 0.15);
}

#[test]
fn a_bill_is_not_lower_for_work_that_was_done_before_it_or_is_yet_to_be() {
    let project = Project::scenario(DEFERRAL);
    for window in [&["--set", "warmup=7d", "--set", "arrivals_until=15d"][..], &["--set", "duration=7d"]] {
        let results = project.json(window);
        assert_eq!(results["comparisons"][0]["verdict"], "cannot_be_ranked", "{window:?}");
        assert_eq!(results["best"]["confirmation"]["holds"], false, "{window:?}");
    }
    let carbon = project.json(&["--set", "duration=30d", "--set", r#"best=(minimise: "carbon")"#]);
    assert_eq!(carbon["comparisons"][0]["verdict"], "lower");
}

#[test]
fn a_bill_for_the_rest_of_a_job_says_so() {
    let project = Project::scenario(
        r#"Scenario(warmup: "1d", workers: { "nodes": (count: 10, price: 0.1) },
            workloads: { "jobs": (initial: 1000, count: 1100, every: "30min", size: "3.6 TFLOP") },
            sweep: { "workers.nodes.count": [10, 20] }, best: (minimise: "cost"))"#,
    );
    let results = project.json(&[]);
    assert_eq!(results["best"]["winner"], 0);
    assert_contains(&warnings(&results), "`cost` covers only the time after `warmup`");
}

#[test]
fn a_bill_that_goes_on_long_after_the_work_says_so() {
    let project = Project::scenario(
        r#"Scenario(workers: { "nodes": (count: 10, price: 0.1) }, workloads: { "jobs": (initial: 100, size: "3.6 TFLOP") },
            sweep: { "workers.nodes.count": [10, 20] }, best: (minimise: "cost"))"#,
    );
    assert_contains(&warnings(&project.json(&["--set", "duration=5d"])), "goes on until `duration`");
    assert_eq!(warnings(&project.json(&[])), "[]");
}

#[test]
fn the_drain_after_a_steady_stretch_does_not_lower_utilisation() {
    // Three one-hour jobs an hour on five workers, each after ten minutes of the link.
    let project = Project::scenario(
        r#"Scenario(warmup: "2d", arrivals_until: "12d", duration: "14d",
            network: (sites: ["project", "lab"], links: { "uplink": (between: ["project", "lab"], bandwidth: "1 MB/s") }),
            workers: { "nodes": (count: 5, site: "lab") },
            workloads: { "jobs": (every: "20min", size: "3.6 TFLOP", input: "600 MB") })"#,
    );
    for args in [&[][..], &["--set", "duration=None"]] {
        let metrics = &project.json(args)["cells"][0]["metrics"];
        for (name, share) in [
            ("utilisation", 0.6),
            ("workers.nodes.utilisation", 0.6),
            ("network.links.uplink.utilisation", 0.5),
        ] {
            assert_near(figure(metrics, name), share, 1e-6);
        }
    }
}

#[test]
fn a_late_straggler_does_not_change_the_period_of_throughput() {
    let project = Project::scenario(
        r#"Scenario(warmup: "1d", arrivals_until: "5d",
            workers: { "hosts": (count: 20, scripts: { "failure_rates": { "lost": 0.1 } }) },
            workloads: { "jobs": (every: "1min", max_unsent: 20, size: "3.6 TFLOP", deadline: "14d") })"#,
    );
    let metrics = project.metrics(&[]);
    assert_near(figure(&metrics, "throughput") * 3600.0, 18.0, 1.0);
    assert_near(figure(&metrics, "utilisation"), 1.0, 0.01);
}
