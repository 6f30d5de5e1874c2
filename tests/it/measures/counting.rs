//! Throughput, wrong answers, batch times, slowdown and small or unseen values.

use super::{assert_near, figure};
use crate::common::{Project, assert_contains, metrics};

#[test]
fn a_chain_is_wrong_if_any_of_its_links_is() {
    let taint = r#"track("chain", "tainted", false); counter("tainted");
        fn on_done(workunit) {
            if !workunit.canonical.correct && !workunit.tainted { workunit.tainted = true; count("tainted"); }
        }"#;
    let project = Project::scenario(
        r#"Scenario(oracle: true, workers: { "v": (count: 20, scripts: { "failure_rates": { "wrong": 0.05 } }) },
            workloads: { "w": (initial: 300, size: "72 TFLOP", scripts: { "taint.rhai": {}, "fixed_length": {} }) })"#,
    )
    .file("taint.rhai", taint);
    let metrics = project.metrics(&[]);
    assert_eq!(figure(&metrics, "chains.wrong"), figure(&metrics, "custom.tainted"));
    let share = figure(&metrics, "chains.wrong") / 300.0;
    assert_near(share, 1.0 - 0.95f64.powi(20), 0.08);
    assert_contains(
        &project.run(&["scenario.ron"]).success(),
        &format!("{:.1}% of the chains done", 100.0 * share),
    );
}

#[test]
fn a_wrong_link_that_is_done_again_taints_nothing() {
    let metrics = Project::scenario(
        r#"Scenario(workers: { "v": (count: 1, scripts: { "first.rhai": {} }) },
            workloads: { "w": (initial: 1, size: "1 GFLOP", scripts: { "again.rhai": {} }) })"#,
    )
    .file("first.rhai", r#"fn outcome(worker, task) { if task.id == 0 { "wrong" } else { "correct" } }"#)
    .file("again.rhai", "fn on_done(workunit) { if workunit.id == 0 { workunit.retry(); } }")
    .metrics(&[]);
    assert_eq!([figure(&metrics, "workunits.wrong"), figure(&metrics, "chains.wrong")], [1.0, 0.0]);
}

#[test]
fn a_batch_with_a_failed_workunit_has_the_time_at_which_it_ended() {
    let metrics = Project::scenario(
        r#"Scenario(workers: { "v": (count: 1, scripts: { "third.rhai": {} }) },
            workloads: { "w": (initial: 4, batch: 4, size: "1 GFLOP", max_errors: 0) })"#,
    )
    .file("third.rhai", r#"fn outcome(worker, task) { if task.id == 2 { "error" } else { "correct" } }"#)
    .metrics(&[]);
    let figures = ["batches.done", "batches.failed", "batches.t50", "batches.t100", "batch_turnaround.mean"];
    assert_eq!(figures.map(|name| figure(&metrics, name)), [0.0, 1.0, 2.0, 4.0, 4.0]);
}

#[test]
fn throughput_is_not_diluted_by_time_after_the_work_ran_out() {
    let project = Project::scenario(
        r#"Scenario(duration: "30d", arrivals_until: "1d", workers: { "v": (count: 10) },
            workloads: { "w": (every: "1min", size: "3.6 TFLOP") })"#,
    )
    .file("once.rhai", r#"fn on_start() { submit_batch("w", 100); }"#)
    .file("daily.rhai", r#"fn on_start() { on_timer(""); } fn on_timer(name) { submit_batch("w", 24); set_timer("", hours(24)); }"#);
    let hourly = |settings: &[&str]| {
        let args: Vec<_> = settings.iter().flat_map(|setting| ["--set", setting]).collect();
        figure(&project.metrics(&args), "workloads.w.throughput") * 3600.0
    };
    assert_near(hourly(&[]), 10.0, 0.05);
    assert_near(hourly(&["workers.v.count=5"]), 5.0, 0.05);
    // Neither does another workload's work, nor waiting for a lost task.
    assert_near(hourly(&[r#"workloads.other=(initial: 1, size: "9 EFLOP")"#]), 9.0, 0.05);
    let lossy = [r#"workers.v.scripts.failure_rates={"lost": 0.1}"#, "workloads.w.deadline=99d"];
    assert_near(hourly(&lossy), 9.0, 0.2);
    let scripted = ["workloads.w.every=None", "arrivals_until=None", "duration=719h"];
    assert_eq!(hourly(&[&scripted[..], &[r#"scheduler={"once.rhai": {}}"#]].concat()), 10.0);
    assert_near(hourly(&[&scripted[..], &[r#"scheduler={"daily.rhai": {}}"#]].concat()), 720.0 / 719.0, 1e-9);
}

#[test]
fn an_event_that_was_never_seen_has_an_upper_bound() {
    let project = Project::scenario(
        r#"Scenario(replications: 5, workers: { "v": (count: 100, scripts: { "saboteurs": { "share": 0.01 } }) },
            workloads: { "w": (initial: 300, size: "3.6 TFLOP", quorum: 2) }, expect: ["workunits.wrong == 0"])"#,
    );
    let cell = &project.json(&[])["cells"][0];
    assert_eq!(figure(&cell["metrics"], "workunits.wrong"), 0.0);
    assert_near(figure(&cell["ci95"], "workunits.wrong"), 2.9957 / 5.0, 1e-4);
    assert_eq!(figure(&cell["ci95"], "population.left"), 0.0);
    let text = project.run(&["scenario.ron"]).success();
    assert_contains(&text, "none seen; under 0.200% of workunits");
    assert_contains(&text, "workunits.wrong = 0 (none seen; under 0.599 a run, if they come singly)");
}

#[test]
fn a_script_s_histogram_keeps_small_values() {
    let metrics = Project::scenario(
        r#"Scenario(workers: { "w": (count: 1) }, workloads: { "j": (initial: 1, size: "1 GFLOP") },
            scheduler: { "small.rhai": {} })"#,
    )
    .file(
        "small.rhai",
        r#"histogram("risk"); fn on_start() { for risk in [1e-12, 4e-7, 8e-7] { record("risk", risk); } }"#,
    )
    .metrics(&[]);
    for (name, expected) in
        [("min", 1e-12), ("p50", 4e-7), ("max", 8e-7), ("mean", 4e-7), ("stddev", 3.266e-7)]
    {
        assert_near(figure(&metrics["custom"]["risk"], name) / expected, 1.0, 5e-4);
    }
}

#[test]
fn plain_and_bounded_slowdown_are_told_apart() {
    let means = |bound: &str| {
        let metrics = metrics(&format!(
            r#"Scenario({bound} workers: {{ "w": (count: 1) }}, workloads: {{ "j": (initial: 3, size: "1 GFLOP") }})"#
        ));
        ["slowdown.mean", "bounded_slowdown.mean"].map(|name| figure(&metrics, name))
    };
    assert_eq!(means(""), [2.0, 1.0]);
    assert_eq!(means(r#"slowdown_bound: "2s","#), [2.0, 3.5 / 3.0]);
}
