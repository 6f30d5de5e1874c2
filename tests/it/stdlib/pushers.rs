//! The schedulers that send a task only to free cores: batch queues and those for desktops.

use super::planners::{bag, hours, under};
use crate::common::{Project, assert_contains};

const QUEUES: [&str; 4] = ["workqueue", "fcfs", "easy", "conservative"];
const DESKTOPS: [&str; 5] = ["random", "pfs", "rap", "earliest_finish", "oracle"];
const SENSED: &str = r#"duration: "2d", sensor: (), oracle: true"#;

#[test]
fn wide_tasks_and_replicas_fill_the_nodes() {
    let nodes = r#""nodes": (count: 4, cores: 8)"#;
    for (workload, rest, expected) in [
        ("initial: 16, cores: 3", "", 2.0),
        ("initial: 32, quorum: 2", "", 2.0),
        ("initial: 64", "cache: 3,", 2.0),
        (r#"initial: 32, scripts: { "fixed_length": { "length": "20min" } }"#, "", 1.0),
    ] {
        let project = bag(nodes, workload, &format!("{rest} {SENSED}"));
        for script in QUEUES.iter().chain(&DESKTOPS) {
            assert_eq!(hours(&project, script), expected, "{script} with {workload}");
        }
    }
}

#[test]
fn a_scheduler_copes_with_a_cache_that_another_has_emptied() {
    let project = bag(r#""nodes": (count: 4, cores: 8)"#, "initial: 64", "cache: 3,");
    assert_eq!(hours(&project, r#""fcfs": {}, "self_scheduling": { "strategy": "SS" }"#), 2.0);
}

#[test]
fn no_cluster_idles_behind_a_job_that_another_has_taken() {
    // The first cluster has a core left when the second takes the second wide job. The long job would delay that one.
    let project = Project::scenario(
        r#"Scenario(
            workers: { "first": (count: 1, cores: 4), "second": (count: 1, cores: 4) },
            workloads: {
                "three": (initial: 1, cores: 3, size: "3.6 TFLOP"),
                "four": (initial: 1, cores: 4, size: "3.6 TFLOP"),
                "long": (initial: 1, size: "7.2 TFLOP"),
            })"#,
    );
    for script in QUEUES.into_iter().chain([r#""self_scheduling": { "strategy": "SS" }"#]) {
        assert_eq!(hours(&project, script), 2.0, "{script}");
    }
}

#[test]
fn a_wide_task_goes_to_a_computer_with_room() {
    let project = bag(r#""nodes": (count: 6, cores: 4)"#, r#"every: "1min", count: 6, cores: 3"#, SENSED);
    for script in DESKTOPS {
        assert_eq!(under(&project, script)["wait"]["max"], 0.0, "{script}");
    }
}

#[test]
fn the_best_computer_fills_its_cores_before_one_that_is_off_gets_work() {
    let workers = r#""node": (count: 1, cores: 8), "away": (count: 7, scripts: { "late.rhai": {} })"#;
    let project = bag(workers, "initial: 8", SENSED).file(
        "late.rhai",
        "fn next_state(worker) { if now() == 0.0 { off(hours(10)) } else { idle(forever()) } }",
    );
    for script in [r#""random": { "idle_first": true }"#, "rap", "earliest_finish", "oracle"] {
        assert_eq!(hours(&project, script), 1.0, "{script}");
    }
    for script in ["rap", "earliest_finish", "oracle"] {
        assert_eq!(hours(&project, &format!(r#""{script}": {{ "one_each": true }}"#)), 11.0, "{script}");
    }
}

#[test]
fn work_at_the_back_of_the_queue_reaches_the_only_computers_that_run_it() {
    let project = Project::scenario(&format!(
        r#"Scenario({SENSED},
            workers: {{ "a": (count: 2, runs: ["a"]), "b": (count: 2, runs: ["b"]) }},
            workloads: {{ "a": (initial: 10, size: "3.6 TFLOP"), "b": (initial: 10, size: "3.6 TFLOP") }})"#
    ));
    for script in QUEUES.iter().chain(&DESKTOPS) {
        assert_eq!(hours(&project, script), 5.0, "{script}");
    }
}

#[test]
fn a_filter_that_no_computer_passes_is_named() {
    let project = bag(r#""all": (count: 2)"#, "initial: 2", r#"scheduler: { "random": { "min_cores": 4 } }"#);
    assert_contains(&project.run(&["scenario.ron"]).stderr, "`random` needs a computer that meets");
}
