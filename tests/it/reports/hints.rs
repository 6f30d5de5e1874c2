//! Errors and verdicts that say what to do next.

use super::lab;
use crate::common::assert_contains;

fn error_of(script: &str, more: &str) -> String {
    let project = lab(&format!(r#"scheduler: {{ "own.rhai": {{}} }}, {more}"#)).file("own.rhai", script);
    project.run(&["scenario.ron"]).error()
}

#[test]
fn the_words_of_boinc_lead_to_ours() {
    for (set, hint) in [
        ("workloads.jobs.delay_bound=1d", "did you mean `workloads.jobs.deadline`"),
        (r#"workloads.jobs=(initial: 1, size: "1 TFLOP", min_quorum: 1)"#, "did you mean `quorum`"),
    ] {
        assert_contains(&lab("").run(&["check", "scenario.ron", "--set", set]).error(), hint);
    }
    assert_contains(
        &error_of("fn on_create(workunit) { workunit.target_nresults = 2; }", ""),
        "did you mean `replicas`",
    );
}

#[test]
fn other_ways_to_write_a_power_lead_to_ours() {
    for power in ["pow(2.0, 3.0)", "now().powf(3.0)", "now() ^ 3.0"] {
        assert_contains(&error_of(&format!("fn score(worker, task) {{ {power} }}"), ""), "`x ** y`");
    }
    assert_contains(&error_of("", r#"expect: ["pow(waste, 2) < 1"]"#), "`x ** y`");
}

#[test]
fn a_submitted_workunit_is_said_to_have_no_tasks_yet() {
    let hint = "has no tasks until";
    for task in ["tasks[0]", "tasks.get(0)"] {
        assert_contains(
            &error_of(&format!(r#"fn on_start() {{ send(submit("jobs").{task}, worker(0)); }}"#), ""),
            hint,
        );
    }
    assert_contains(&error_of("fn on_create(workunit) { send(workunit.tasks[0], worker(0)); }", ""), hint);
    assert!(!error_of("fn on_start() { send(worker(0).tasks[0], worker(0)); }", "").contains(hint));
}

#[test]
fn each_kind_of_error_is_shown_once() {
    let script = r#"fn on_done(workunit) {
        if workers().len() == 3 { throw "crowded"; }
        throw `late at ${now()}`;
    }"#;
    let error = error_of(script, r#"replications: 3, sweep: { "workers.lab.count": [1, 3, 2] }"#);
    assert_eq!((error.matches("× late at").count(), error.matches("× crowded").count()), (1, 1), "{error}");
    assert!(error.contains("5 more runs failed in the same way") && error.contains("2 more runs failed"));
}

#[test]
fn check_takes_the_settings_of_a_run() {
    let project = lab("").file("own.rhai", "");
    let checked = project.run(&["check", "scenario.ron", "--set", "sweep.seed=[1, 2, 3]"]).success();
    assert_contains(&checked, "3 cells");
    assert_contains(&project.run(&["check", "own.rhai", "--set", "seed=1"]).error(), "only scripts");
}

#[test]
fn a_winner_that_is_not_confirmed_says_by_what() {
    let twins = lab(r#"replications: 2, sweep: { "cache": [8, 9] }, best: (minimise: "makespan")"#);
    assert_contains(&twins.run(&["scenario.ron"]).success(), "cell 1 (cache=9) gives identical results");

    // The condition is that of the first run exactly, which no fresh seed meets.
    let random = ["--set", r#"workloads.jobs.size=Exponential(mean: "3.6 TFLOP")"#];
    let makespan = lab("").metrics(&random)["makespan"].take();
    let lucky =
        lab(&format!(r#"best: (minimise: "waste", subject_to: ["waste < 1", "makespan == {makespan}"])"#));
    let text = lucky.run(&[&["scenario.ron"], &random[..]].concat()).success();
    assert_contains(&text, &format!("): it fails makespan == {makespan} [makespan = "));
}
