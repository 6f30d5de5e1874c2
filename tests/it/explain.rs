//! `simdsl explain`.

use crate::common::{Output, Project, assert_contains};

/// Worker 0 always errs and worker 1 is always wrong; a task takes an hour.
fn project() -> Project {
    Project::scenario(
        r#"Scenario(
            duration: "1d",
            workers: {
                "crashing": (count: 1, speed: "1 GFLOPS", retry: "1h", scripts: { "failure_rates": { "error": 1.0 } }),
                "lying": (count: 1, speed: "1 GFLOPS", scripts: { "failure_rates": { "wrong": 1.0 } }),
                "sound": (count: 2, speed: "1 GFLOPS"),
            },
            workloads: { "jobs": (initial: 1, size: "3.6 TFLOP", quorum: 2) },
            scheduler: { "threshold": {} },
        )"#,
    )
}

fn explain(project: &Project, args: &[&str]) -> Output {
    project.run(&[&["explain", "scenario.ron"], args].concat())
}

#[test]
fn a_workunit_shows_who_asked_for_each_resend_and_gave_each_verdict() {
    insta::assert_snapshot!(explain(&project(), &["--workunit", "0"]).success());
}

#[test]
fn a_worker_shows_who_refused_it_with_the_repeats_folded() {
    insta::assert_snapshot!(explain(&project(), &["--worker", "0"]).success());
}

#[test]
fn a_starved_workunit_names_the_hook_that_refused_it() {
    let project = project().file("picky.rhai", "fn accept(worker, task) { false }");
    let text =
        explain(&project, &["--workunit", "0", "--set", r#"scheduler={ "picky.rhai": {} }"#]).success();
    assert_eq!(text.matches("[picky.accept]").count(), 1, "{text}");
    assert_contains(&text, "such refusals");
    assert_contains(&text, "1d 00:00:00  the run ended, with the workunit unfinished");
}

#[test]
fn a_number_that_never_existed_is_an_error_that_gives_the_range() {
    for (flag, number, message, range) in
        [("--workunit", "1", "no workunit 1", "from 0 to 0"), ("--worker", "4", "no worker 4", "from 0 to 3")]
    {
        let error = explain(&project(), &[flag, number]).error();
        assert_contains(&error, message);
        assert_contains(&error, range);
    }
}

#[test]
fn a_failed_run_is_explained_as_far_as_it_went() {
    let project = project().file("bomb.rhai", r#"fn on_result(task) { throw "boom" }"#);
    let output =
        explain(&project, &["--workunit", "0", "--set", r#"scheduler={ "bomb.rhai": {} }"#]).exits(2);
    assert_contains(&output.stdout, "task 0 was sent to worker 0");
    assert_contains(&output.stderr, "boom");
}

#[test]
fn an_experiment_is_explained_in_the_chosen_cell_or_the_first() {
    let project = Project::scenario(
        r#"Scenario(
            replications: 3,
            workers: { "lab": (count: 1, speed: "1 GFLOPS") },
            workloads: { "jobs": (initial: 1, size: "3.6 TFLOP") },
            variants: { "slow": {}, "fast": { "workers.lab.speed": "2 GFLOPS" } },
        )"#,
    );
    for (args, cell, time) in
        [(&[][..], "cell 0: slow", "01:00:00"), (&["--cell", "1"], "cell 1: fast", "00:30:00")]
    {
        let text = explain(&project, &[&["--workunit", "0"], args].concat()).success();
        assert_contains(&text, cell);
        assert_contains(&text, &format!("{time}  workunit 0 was done"));
    }
}
