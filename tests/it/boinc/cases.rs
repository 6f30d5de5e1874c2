//! The worked cases of BOINC's server, numbered as in `docs/topics/boinc.md`, which explains where they differ.

use std::collections::BTreeMap;

use super::{Case, Run, case};
use crate::common::assert_contains;

/// Quorum, target, and the limits on errors, tasks and answers.
const STANDARD: [u32; 5] = [2, 2, 3, 10, 6];

/// One workunit with a 10-hour deadline. Each of its tasks ends as given, so many hours after it is sent.
fn workunit([quorum, target, errors, total, successes]: [u32; 5], tasks: &[(&str, u32)]) -> Case {
    let (ends, hours): (Vec<&str>, Vec<u32>) = tasks.iter().copied().unzip();
    let host = format!(
        r#"const ENDS = {ends:?};
        const HOURS = {hours:?};
        fn delay(worker, task) {{ hours(HOURS[task.id] - 1) }}
        fn outcome(worker, task) {{
            switch ENDS[task.id] {{
                "A" => correct(0), "B" => wrong(1), "C" => wrong(2), "D" => wrong(3),
                "crash" => crash(1), "user abort" => abandon(1), _ => "lost"
            }}
        }}"#
    );
    let server = format!(
        r#"import "reliable_hosts" as hosts;
        const ENDS = {ends:?};
        counter("streaks");
        fn accept(worker, task) {{ ENDS[task.id] != "unsent" }}
        fn on_result(task) {{ if task.state == "timed_out" {{ hosts::update_record(task); }} }}
        fn on_verdict(task) {{ hosts::on_verdict(task); }}
        fn on_end() {{ for worker in workers() {{ count("streaks", worker.history("app").streak); }} }}"#
    );
    case(&format!(
        r#"workers: {{ "hosts": (count: 6, scripts: {{ "host.rhai": {{}} }}) }},
        workloads: {{ "app": (initial: 1, size: "3.6 TFLOP", deadline: "10h", quorum: {quorum}, replicas: {target},
            max_errors: {errors}, max_total: {total}, max_successes: {successes},
            scripts: {{ "credit": {{ "work": "3.6 TFLOP" }}, "why.rhai": {{}} }}) }},
        scheduler: {{ "server.rhai": {{}} }}"#
    ))
    .script("host", &host)
    .script("server", &server)
    .script("why", "fn on_done(workunit) { print(\"done\"); } fn on_failed(workunit) { print(workunit.failure); }")
}

/// The last state of each task, and how the workunit ended.
fn ending(run: &Run) -> String {
    const STATES: [&str; 7] = ["valid", "invalid", "error", "timed_out", "aborted", "cancelled", "created"];
    let states = run.events.iter().filter(|event| STATES.contains(&event.event.as_str()));
    let last: BTreeMap<_, _> = states.map(|event| (event.task, event.event.as_str())).collect();
    format!("{}: {}", last.into_values().collect::<Vec<_>>().join(" "), run.printed().join(" "))
}

#[track_caller]
fn expect(limits: [u32; 5], tasks: &[(&str, u32)], expected: &str) -> Run {
    let run = workunit(limits, tasks).run(&[]);
    assert_eq!(ending(&run), expected);
    assert_eq!(run.get("credit"), run.get("tasks.valid"), "each valid answer earns one credit");
    run
}

#[test]
fn case_01_two_answers_agree() {
    let run = expect(STANDARD, &[("A", 1), ("A", 2)], "valid valid: done");
    assert_eq!(run.hours("valid"), [2.0, 2.0]);
}

#[test]
fn case_02_a_third_answer_breaks_a_tie() {
    let run = expect(STANDARD, &[("A", 1), ("B", 2), ("A", 1)], "valid invalid valid: done");
    assert_eq!((run.hours("created"), run.hours("invalid")), (vec![0.0, 0.0, 2.0], vec![3.0]));
}

#[test]
fn case_03_a_workunit_done_at_its_limit_stays_done() {
    expect([2, 2, 3, 3, 3], &[("A", 1), ("B", 2), ("A", 1)], "valid invalid valid: done");
}

#[test]
fn case_04_two_of_three_suffice_once_all_are_in() {
    let run = expect([3, 3, 3, 10, 6], &[("A", 1), ("A", 2), ("B", 3)], "valid valid invalid: done");
    assert_eq!(run.hours("valid"), [3.0, 3.0]);
}

#[test]
fn case_05_too_many_answers_without_agreement() {
    let tasks = [("A", 1), ("B", 2), ("C", 1), ("D", 1)];
    expect([2, 2, 3, 10, 3], &tasks, "aborted aborted aborted aborted: max_successes");
}

#[test]
fn case_06_the_fourth_error_is_one_too_many() {
    expect([1, 1, 3, 10, 6], &[("crash", 1); 4], "error error error error: max_errors");
}

#[test]
fn case_07_time_outs_are_not_errors() {
    expect([1, 1, 1, 3, 1], &[("lost", 1); 3], "timed_out timed_out timed_out: max_total");
}

#[test]
fn case_08_one_crash_meets_the_total_first() {
    expect([1, 1, 1, 1, 1], &[("crash", 1)], "error: max_total");
}

#[test]
fn case_09_user_aborts_are_not_errors_and_missed_starts_are() {
    let tasks = [("user abort", 1), ("user abort", 1), ("user abort", 1), ("A", 1)];
    expect([1, 1, 1, 10, 1], &tasks, "aborted aborted aborted valid: done");

    // The host is kept busy for 100 hours, so it starts none of the tasks by their deadline.
    let run = case(
        r#"workers: { "host": (count: 1, scripts: { "abort_overdue": {}, "greedy.rhai": {} }) },
        workloads: {
            "long": (initial: 1, size: "360 TFLOP"),
            "app": (initial: 1, size: "3.6 TFLOP", deadline: "10h", max_errors: 1, max_total: 10, max_successes: 1),
        }"#,
    )
    .script("greedy", "fn request(worker) { 2 - worker.tasks.len() }")
    .run(&[]);
    assert_eq!((run.hours("error"), run.hours("workunit_failed")), (vec![10.0, 20.0], vec![20.0]));
    assert_eq!(run.get("workloads.app.tasks.created"), 2.0);
}

#[test]
fn case_10_an_unsent_replica_is_not_needed() {
    expect([2, 3, 3, 10, 6], &[("A", 1), ("A", 2), ("unsent", 1)], "valid valid cancelled: done");
}

#[test]
fn case_11_a_replica_in_progress_is_judged_later_or_aborted() {
    expect([2, 3, 3, 10, 6], &[("A", 1), ("A", 2), ("A", 5)], "valid valid valid: done");
    expect([2, 3, 3, 10, 6], &[("A", 1), ("A", 2), ("B", 5)], "valid valid invalid: done");

    // The third host has a 5-hour task to finish first, and calls when it has.
    let probe = r#"import "daily_quota" as quota;
        fn on_result(task) { quota::on_result(task); }
        fn on_end() { print(workers("busy")[0].history("long").per_core); }"#;
    let run = case(
        r#"workers: { "quick": (count: 2, runs: ["app"]), "busy": (count: 1, scripts: { "late.rhai": {} }) },
        workloads: {
            "long": (initial: 1, size: "18 TFLOP"),
            "app": (initial: 1, size: "3.6 TFLOP", quorum: 2, replicas: 3),
        },
        scheduler: { "server_abort": {}, "probe.rhai": { "quota": 8 } }"#,
    )
    .script("late", "fn on_start() { wake_in(workers(\"busy\")[0], hours(3)); } fn request(worker) { if now() > 0 { 1 } else { 2 } }")
    .script("probe", probe)
    .run(&[]);
    assert_eq!(run.counts(["workloads.app.tasks.created", "workloads.app.tasks.valid"]), [3, 2]);
    assert_eq!((run.hours("aborted"), run.printed()), (vec![3.0], vec!["8"]));
}

#[test]
fn case_12_a_late_answer_counts() {
    let run = expect(STANDARD, &[("A", 1), ("A", 12), ("unsent", 1)], "valid valid cancelled: done");
    assert_eq!((run.hours("timed_out"), run.get("custom.streaks")), (vec![10.0], 2.0));
}

const BOINC_SERVER: &str = r#"scheduler={"boinc_server": {"one_result_per_host_per_wu": true}}"#;

#[test]
fn case_13_an_answer_after_the_files_are_deleted_earns_nothing() {
    let project = workunit(STANDARD, &[("A", 1), ("A", 500), ("A", 1)]);
    let after = |hours: u32| {
        let run = project.run(&[BOINC_SERVER, &format!("scheduler.boinc_server.delete_delay_hours={hours}")]);
        (ending(&run), run.counts(["credit", "custom.too_late"]))
    };
    // The last report before the late one comes at 11 h.
    assert_eq!([after(0), after(489)], [(); 2].map(|()| ("valid aborted valid: done".to_owned(), [2, 1])));
    assert_eq!(after(490), ("valid valid valid: done".to_owned(), [3, 0]));
    // Without that script there are no files to delete.
    assert_eq!(ending(&project.run(&[])), "valid valid valid: done");
}

#[test]
fn case_14_an_answer_to_a_failed_workunit_earns_nothing() {
    expect([2, 2, 1, 10, 6], &[("A", 1), ("crash", 2), ("crash", 1)], "aborted error error: max_errors");
}

#[test]
fn case_15_an_unreadable_answer_is_replaced() {
    let tasks = [("A", 1), ("B", 2), ("A", 1)];
    let reader = "fn on_result(task) { if task.id == 1 { task.reject(); } }";
    let run = workunit(STANDARD, &tasks).script("reader", reader).run(&[r#"scheduler={"reader.rhai": {}}"#]);
    assert_eq!(ending(&run), "valid invalid valid: done");
    assert_eq!((run.hours("invalid"), run.hours("replacement")), (vec![2.0], vec![2.0]));
}

#[test]
fn case_16_a_late_answer_validates_a_workunit_that_ran_out_of_tasks() {
    let run = workunit([1, 1, 1, 1, 1], &[("A", 12)]).run(&[BOINC_SERVER]);
    assert_eq!((ending(&run).as_str(), run.hours("workunit_done")), ("valid: done", vec![12.0]));
    assert_eq!(run.counts(["credit", "workunits.failed", "tasks.created"]), [1, 0, 1]);

    // With a quorum of two, it needs the earlier answer's file too.
    let pair = workunit([2, 2, 2, 2, 2], &[("A", 1), ("A", 12)]);
    assert_eq!(ending(&pair.run(&[BOINC_SERVER])), "aborted aborted: max_total");
    let kept = pair.run(&[BOINC_SERVER, "scheduler.boinc_server.delete_delay_hours=24"]);
    assert_eq!(ending(&kept), "valid valid: done");

    // Without that script a workunit fails as soon as it runs out.
    let run = expect([1, 1, 1, 1, 1], &[("A", 12)], "aborted: max_total");
    assert_eq!(run.hours("workunit_failed"), [10.0]);
}

#[test]
fn case_17_adaptive_replication() {
    let probe = r#"import "adaptive_replication" as adaptive;
        const START = param("start", 9);
        counter("gained");
        fn on_start() { for worker in workers() { worker.streak = START; } }
        fn on_create(workunit) { adaptive::on_create(workunit); }
        fn on_send(task) { adaptive::on_send(task); }
        fn on_verdict(task) { adaptive::on_verdict(task); }
        fn on_end() { for worker in workers() { count("gained", worker.streak - START); } }"#;
    let project = case(
        r#"workers: { "hosts": (count: 4000) }, workloads: { "app": (initial: 2000, size: "3.6 TFLOP") },
        scheduler: { "probe.rhai": {} }"#,
    )
    .script("probe", probe);
    assert_eq!(project.run_with(&[], &[]).counts(["tasks.valid", "custom.gained"]), [4000, 4000]);

    let run = project.run_with(&["scheduler.probe.start=20"], &[]);
    let replicated = run.get("tasks.valid") - 2000.0;
    assert_eq!(run.get("custom.gained"), 2.0 * replicated);
    run.assert_share("workunits.done", "tasks.valid", 1.0 / 1.05);
}

#[test]
fn case_18_the_daily_quota() {
    let probe = r#"import "daily_quota" as quota;
        fn allowance(worker) { quota::allowance(worker) }
        fn on_result(task) { quota::on_result(task); show(task.worker); }
        fn on_verdict(task) { quota::on_verdict(task); show(task.worker); }
        fn show(worker) { print(`${worker.history("app").per_core}/${quota::daily_limit(worker, "app")}`); }"#;
    let host = r#"fn outcome(worker, task) { switch task.id { 0..=2 => "error", 5..=11 => "lost", _ => "correct" } }"#;
    let judge = "fn validate(workunit) {
        if workunit.id == 4 { workunit.results[0].reject(); undecided() } else { canonical(workunit.results[0]) }
    }";
    let run = case(
        r#"workers: { "host": (count: 1, cores: 4, scripts: { "host.rhai": {} }) },
        workloads: { "app": (every: "2d", count: 13, size: "3.6 TFLOP", deadline: "10h", max_total: 1,
            scripts: { "judge.rhai": {} }) },
        scheduler: { "probe.rhai": { "quota": 8 } }"#,
    )
    .script("probe", probe)
    .script("host", host)
    .script("judge", judge)
    .run(&[]);
    let expected = "7/28 6/24 5/20 8/32 9/36 9/36 8/32 7/28 6/24 5/20 4/16 3/12 2/8 1/1 2/8 3/12";
    assert_eq!(run.printed().join(" "), expected);
}

#[test]
fn case_19_only_a_crash_frees_the_class() {
    let after = |outcome: &str, settings: &[&str]| {
        case(
            r#"workers: { "x": (count: 1, class: "x", scripts: { "host.rhai": {} }), "y": (count: 2, class: "y") },
            workloads: { "app": (initial: 1, size: "3.6 TFLOP", quorum: 2, deadline: "10h") },
            scheduler: { "homogeneous_redundancy": {} }"#,
        )
        .script("host", &format!("fn outcome(worker, task) {{ {outcome} }}"))
        .run(settings)
    };
    assert_eq!(after("crash(1)", &[]).workers("valid"), [1, 2]);
    let fixed = ["scheduler.homogeneous_redundancy.static=true"];
    for run in [after("\"lost\"", &[]), after("abandon(1)", &[]), after("crash(1)", &fixed)] {
        assert_eq!(run.counts(["tasks.created", "tasks.unsent"]), [3, 2]);
        assert_contains(&run.stderr, "class `x`");
    }
}

#[test]
fn case_20_deadline_feasibility() {
    let project = case(
        r#"duration: "1min", workers: { "host": (count: 1, scripts: { "host.rhai": {} }) },
        workloads: { "app": (initial: 20, size: "36 TFLOP", deadline: "24h") },
        scheduler: { "deadline_feasibility": {} }"#,
    )
    .script("host", "fn request(worker) { ask_seconds(hours(100)) }");
    assert_eq!(project.run_needing("scheduler.deadline_feasibility").get("tasks.sent"), 2.0);
    assert_eq!(project.run(&["workloads.app.size=108 TFLOP"]).get("tasks.sent"), 1.0);
}
