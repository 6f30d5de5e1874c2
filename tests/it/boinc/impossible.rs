//! Settings under which work can never finish are refused, or named in a warning.

use super::{Case, case};
use crate::common::assert_contains;

fn two_pairs() -> Case {
    case(
        r#"workers: { "a": (count: 2, class: "linux"), "b": (count: 2, class: "mac") },
        workloads: { "app": (initial: 4, size: "3.6 TFLOP", quorum: 3) }, scheduler: { "same_class": {} }"#,
    )
}

#[test]
fn a_quorum_that_no_class_can_fill_is_named_with_or_without_a_duration() {
    for settings in [&[][..], &["duration=2d"]] {
        let run = two_pairs().run(settings);
        assert_contains(&run.stderr, "with a quorum of 3, where the workers of class `mac` number only 2");
        assert!(!run.stderr.contains("raise `duration`"), "{}", run.stderr);
    }
}

#[test]
fn work_that_only_needs_more_time_is_not_called_impossible() {
    let joining = r#"workers.later=(count: 20, joins: "9d", class: {"linux": 1, "mac": 1})"#;
    for settings in [["duration=90min", "workloads.app.quorum=2"], ["duration=2d", joining]] {
        let run = two_pairs().run(&settings);
        assert_contains(&run.stderr, "raise `duration`");
    }
}

#[test]
fn a_tie_that_no_worker_is_left_to_break_is_named() {
    let spoiled = r#"workers.a.scripts={"failure_rates": {"wrong": 1}}"#;
    let run = two_pairs().run(&["duration=2d", "workloads.app.quorum=2", spoiled]);
    assert_contains(&run.stderr, "need another answer after all 2 workers of class `linux` have had them");
}

#[test]
fn workers_that_have_all_left_or_are_all_refused_are_named() {
    let project = case(
        r#"duration: "9d", workers: { "home": (count: 2) }, workloads: { "app": (initial: 9, size: "3.6 TFLOP") }"#,
    );
    assert_contains(
        &project.run(&["workers.home.lifespan=2h"]).stderr,
        "with no workers left to run them: 5",
    );
    let failing = r#"workers.home.scripts={"failure_rates": {"error": 1}}"#;
    let run = project.run(&[failing, r#"scheduler={"threshold": {}}"#]);
    assert_contains(&run.stderr, "the scheduler refuses every worker");
    assert_eq!(run.get("population.starved"), 2.0);
}

#[test]
fn limits_that_contradict_each_other_are_refused() {
    for setting in ["max_total=2", "max_successes=2", "replicas=2", "quorum=5"] {
        let key = setting.split('=').next().unwrap();
        assert_contains(&two_pairs().error(&[&format!("workloads.app.{setting}")]), key);
    }
}
