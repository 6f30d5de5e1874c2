//! The scripts of `stdlib/validation`.

use super::{Case, case};

/// A liar that answers first, and three honest workers.
fn jury(workload: &str) -> Case {
    case(&format!(
        r#"workers: {{ "liar": (count: 1, speed: "2 GFLOPS", scripts: {{ "failure_rates": {{ "wrong": 1 }} }}), "honest": (count: 3) }},
        workloads: {{ "app": (initial: 1, size: "3.6 TFLOP", {workload}) }}"#
    ))
}

#[test]
fn strict_wants_a_whole_quorum_where_majority_wants_two_of_three() {
    let project = jury(r#"quorum: 3, scripts: { "strict": {} }"#);
    let run = project.run_needing("workloads.app.scripts.strict");
    assert_eq!((run.counts(["tasks.valid", "tasks.invalid"]), run.in_hours("makespan")), ([3, 1], 2.0));
    let run = project.run(&[r#"workloads.app.scripts={"majority": {}}"#]);
    assert_eq!((run.counts(["tasks.valid", "tasks.invalid"]), run.in_hours("makespan")), ([2, 1], 1.0));
}

#[test]
fn first_result_wins_even_if_it_is_wrong() {
    let run = jury(r#"quorum: 3, scripts: { "first_result": {} }"#)
        .run_needing("workloads.app.scripts.first_result");
    assert_eq!((run.counts(["workunits.wrong", "tasks.invalid"]), run.in_hours("makespan")), ([1, 2], 0.5));
}

#[test]
fn fuzzy_accepts_answers_within_its_tolerance() {
    let project = case(
        r#"workers: { "home": (count: 3, scripts: { "rounding.rhai": {} }) },
        workloads: { "app": (initial: 1, size: "3.6 TFLOP", quorum: 3, max_successes: 3, max_total: 3,
            scripts: { "fuzzy": { "tolerance": 0.25 } }) }"#,
    )
    .script("rounding", "fn outcome(worker, task) { correct([0.0, 0.25, 1.0][worker.id]) }");
    assert_eq!(project.run_needing("workloads.app.scripts.fuzzy").workers("valid"), [0, 1]);
    assert_eq!(project.run(&["workloads.app.scripts.fuzzy.tolerance=1"]).workers("valid"), [0, 1, 2]);
    assert_eq!(project.run(&["workloads.app.scripts.fuzzy.tolerance=0.2"]).get("workunits.failed"), 1.0);
}

#[test]
fn adaptive_replication_saves_on_honest_workers_and_never_trusts_a_liar() {
    let run = case(
        r#"workers: { "honest": (count: 4), "liar": (count: 1, scripts: { "failure_rates": { "wrong": 1 } }) },
        workloads: { "app": (every: "30min", count: 1000, size: "3.6 TFLOP", quorum: 2, scripts: { "adaptive_replication": {} }) }"#,
    )
    .run_needing("workloads.app.scripts.adaptive_replication");
    assert_eq!(run.counts(["workunits.done", "workunits.wrong", "workers.liar.tasks.valid"]), [1000, 0, 0]);
    assert!(run.get("tasks.valid") < 1350.0, "{}", run.get("tasks.valid"));
}

#[test]
fn adaptive_replication_keeps_a_larger_quorum() {
    let project = jury(r#"quorum: 3, scripts: { "adaptive_replication": {} }"#);
    assert_eq!(project.run(&["workers.liar.count=0"]).counts(["tasks.valid"]), [3]);
}

#[test]
fn spot_checks_catch_their_share_and_a_threshold_bans_the_caught() {
    let project = case(
        r#"workers: { "liar": (count: 1, scripts: { "failure_rates": { "wrong": 1 } }), "honest": (count: 1) },
        workloads: { "app": (initial: 2000, size: "3.6 TFLOP", scripts: { "spot_checks": { "rate": 0.2 } }) }"#,
    );
    let run = project.run_needing("workloads.app.scripts.spot_checks");
    run.assert_share("tasks.invalid", "workers.liar.tasks.sent", 0.2);
    run.assert_share("custom.spot_checks", "tasks.sent", 0.2);
    assert_eq!(run.counts(["workers.honest.tasks.invalid", "workunits.done"]), [0, 2000]);
    let banning = project.run_with(&[r#"scheduler={"threshold": {"reliability": 1}}"#], &[]);
    assert_eq!(banning.counts(["tasks.invalid", "population.starved"]), [1, 1]);
}

#[test]
fn credit_goes_to_valid_answers_at_two_hundred_for_a_gigaflops_day() {
    let project = jury(r#"quorum: 3, scripts: { "credit": {} }"#);
    project.run_needing("workloads.app.scripts.credit");
    let run = project.run(&["workloads.app.size=86.4 TFLOP"]);
    assert_eq!((run.get("workers.honest.credit"), run.get("workers.liar.credit")), (400.0, 0.0));
}
