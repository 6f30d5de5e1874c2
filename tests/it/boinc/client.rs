//! The scripts of `stdlib/client`.

use super::{Case, Run, case};
use crate::common::assert_contains;

/// One worker with these scripts.
fn host(scripts: &str, workloads: &str) -> Case {
    case(&format!(
        r#"workers: {{ "host": (count: 1, scripts: {{ {scripts} }}) }}, workloads: {{ {workloads} }}"#
    ))
}

const HOURS: &str = r#""app": (initial: 9, size: "3.6 TFLOP")"#;

#[test]
fn work_buffer_refills_when_it_reports_or_falls_to_its_minimum() {
    let project = host(r#""work_buffer": { "min": "90min", "additional": "150min" }"#, HOURS);
    let run = project.run_needing("workers.host.scripts.work_buffer");
    assert_eq!(run.hours("sent"), [0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);

    let silent = r#"workers.host.scripts.deferred_reports={"at_most": "9h"}"#;
    assert_eq!(project.run(&[silent]).hours("sent"), [0.0, 0.0, 0.0, 0.0, 2.5, 2.5, 2.5, 5.5, 5.5]);
    assert_eq!(project.run(&[silent, "workers.host.cores=2"]).hours("sent")[7..], [0.0, 2.5]);
    let prompt = r#"workers.host.scripts.deferred_reports={"at_most": "30min"}"#;
    assert_eq!(project.run(&[prompt]).hours("sent")[4..], [1.5, 1.5, 2.5, 3.5, 4.5]);
}

#[test]
fn a_worker_that_is_on_half_the_time_stocks_half_as_much() {
    let late = r#""work_buffer": { "min": "2h", "additional": "6h" }, "day_and_week": { "from": "6h", "until": "24h" }"#;
    let run = host(late, r#""app": (every: "12h", count: 20, batch: 20, size: "3.6 TFLOP")"#)
        .run(&["duration=12h"]);
    assert_eq!(run.hours("sent"), [12.0; 4]);
}

#[test]
fn bundles_are_computed_whole_and_reported_after_the_connection_delay() {
    let project = host(r#""bundles": { "work": "3h", "connection_delay": "30min" }"#, HOURS);
    let run = project.run_needing("workers.host.scripts.bundles");
    assert_eq!(run.hours("sent"), [[0.0; 3], [3.5; 3], [7.0; 3]].concat());
    assert_eq!(run.hours("answered"), [[3.5; 3], [7.0; 3], [10.5; 3]].concat());
    let capped = project.run(&[r#"scheduler={"task_limits": {"per_request": 2}}"#]);
    assert_eq!(capped.hours("sent")[..4], [0.0, 0.0, 2.5, 2.5]);
}

/// Asserts that each gap between the events is within its range of minutes.
#[track_caller]
fn assert_gaps(run: &Run, event: &str, ranges: impl IntoIterator<Item = (f64, f64)>) {
    let times = run.hours(event);
    for (index, (least, most)) in ranges.into_iter().enumerate() {
        let gap = 60.0 * (times[index + 1] - times[index]);
        assert!((least..=most).contains(&gap), "gap {index} is {gap} minutes, not {least} to {most}");
    }
}

#[test]
fn client_backoff_doubles_after_empty_replies_and_starts_afresh_after_work() {
    let project = host(r#""client_backoff": {}"#, r#""app": (every: "20d", count: 2, size: "3.6 TFLOP")"#);
    let mut run = project.run_needing("workers.host.scripts.client_backoff");
    let intervals = [10.0, 20.0, 40.0, 80.0, 160.0, 320.0, 640.0, 1280.0, 1440.0, 1440.0, 1440.0];
    let ranges = intervals.map(|interval| (0.5 * interval, 1.5 * interval));
    assert_gaps(&run, "no_work", ranges);
    let first_answer = run.all("answered").next().unwrap().time;
    run.events.retain(|event| event.time >= first_answer);
    assert_gaps(&run, "no_work", ranges);
}

#[test]
fn client_backoff_starts_afresh_after_the_worker_has_been_off() {
    let nights = r#""client_backoff": {}, "day_and_week": { "from": "0h", "until": "20h" }"#;
    let mut run = host(nights, r#""app": (every: "20d", size: "3.6 TFLOP")"#).run(&["duration=2d"]);
    run.events.retain(|event| event.time >= 86_400.0);
    assert_eq!(run.hours("no_work")[0], 24.0);
    assert_gaps(&run, "no_work", [(5.0, 15.0), (10.0, 30.0), (20.0, 60.0)]);
}

#[test]
fn client_backoff_has_its_own_pace_while_the_server_is_down() {
    let project = host(r#""client_backoff": {}"#, HOURS).script("down", "fn on_start() { outage(days(2)); }");
    let run = project.run(&[r#"scheduler={"down.rhai": {}}"#]);
    let intervals = [2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 240.0, 240.0, 240.0, 2.0];
    assert_gaps(&run, "no_server", intervals.map(|interval| (0.5 * interval, interval)));
    assert_eq!(run.get("workunits.done"), 9.0);
}

#[test]
fn deferred_reports_wait_unless_a_deadline_is_near_or_enough_are_waiting() {
    let scripts = r#""once.rhai": {}, "deferred_reports": { "at_most": "150min" }"#;
    let project = host(scripts, r#""app": (initial: 4, size: "3.6 TFLOP")"#)
        .script("once", "fn request(worker) { if now() == 0 { 4 } else { 0 } }");
    assert_eq!(
        project.run_needing("workers.host.scripts.deferred_reports").hours("answered"),
        [3.5, 3.5, 3.5, 6.5]
    );
    assert_eq!(project.run(&["workloads.app.deadline=25.5h"]).hours("answered"), [1.5, 2.0, 3.0, 4.0]);
    assert_eq!(
        project.run(&["workers.host.scripts.deferred_reports.count=2"]).hours("answered"),
        [2.0, 2.0, 4.0, 4.0]
    );
}

const GREEDY: &str = "fn request(worker) { 9 }";

#[test]
fn earliest_deadline_runs_the_urgent_task_first_and_preempts_only_if_it_must() {
    let workloads = r#""long": (initial: 2, size: "36 TFLOP", deadline: "9d", checkpoint: "3h"),
        "urgent": (every: "5h", count: 1, size: "3.6 TFLOP", deadline: "2h")"#;
    let project = host(r#""greedy.rhai": {}, "earliest_deadline": {}"#, workloads).script("greedy", GREEDY);
    let run = project.run_needing("workers.host.scripts.earliest_deadline");
    assert_eq!((run.hours("valid"), run.in_hours("cpu.redone")), (vec![6.0, 13.0, 23.0], 2.0));
    assert_eq!(project.run(&["workloads.urgent.deadline=7h"]).hours("valid"), [10.0, 11.0, 21.0]);
    assert_eq!(project.run(&["workers.host.cores=3"]).hours("valid"), [6.0, 10.0, 10.0]);
}

#[test]
fn abort_overdue_drops_unstarted_tasks_at_their_deadline_and_started_ones_later() {
    let workloads = r#""app": (initial: 3, size: "36 TFLOP", deadline: "4h", max_total: 1)"#;
    let project = host(r#""greedy.rhai": {}, "abort_overdue": {}"#, workloads).script("greedy", GREEDY);
    let run = project.run_needing("workers.host.scripts.abort_overdue");
    assert_eq!((run.hours("error"), run.in_hours("end")), (vec![4.0, 4.0], 10.0));
    let run = project.run(&["workers.host.scripts.abort_overdue.max_overdue=3h"]);
    assert_eq!((run.hours("error"), run.in_hours("cpu.error")), (vec![4.0, 4.0, 7.0], 7.0));
    let away = project.run(&[r#"workers.host.scripts.day_and_week={"from": "0h", "until": "3h"}"#]);
    assert_eq!((away.hours("timed_out"), away.hours("error")), (vec![4.0; 3], vec![24.0; 2]));
}

#[test]
fn gaussian_delay_has_the_given_mean_and_spread_or_the_workers_own() {
    let project = host(
        r#""gaussian_delay": { "mean": 0.5, "stddev": 0.1 }"#,
        r#""app": (initial: 1600, size: "3.6 TFLOP")"#,
    );
    let run = project.run_needing("workers.host.scripts.gaussian_delay");
    assert!((run.in_hours("workers.host.task_turnaround.mean") - 1.5).abs() < 0.01);
    assert!((run.in_hours("workers.host.task_turnaround.stddev") - 0.1).abs() < 0.01);
    let own = project
        .run(&[r#"workers.host.traits={"delay_mean": 2, "delay_stddev": 0}"#, "workloads.app.initial=2"]);
    assert_eq!(own.hours("valid"), [3.0, 6.0]);
}

#[test]
fn resource_share_divides_a_worker_and_lends_what_a_project_cannot_use() {
    let workloads = r#""a": (initial: 500, size: "3.6 TFLOP"), "b": (initial: 250, size: "7.2 TFLOP"), "backup": (initial: 500, size: "3.6 TFLOP")"#;
    let scripts = r#""resource_share": { "shares": [70, 30, 0], "min": "1h", "additional": "2h" }"#;
    let project = host(scripts, workloads);
    let hours = |settings: &[&str]| {
        let run = project.run(&[&["duration=400h"], settings].concat());
        ["a", "b", "backup"].map(|name| run.in_hours(&format!("workloads.{name}.cpu.useful")))
    };
    let [a, b, backup] = hours(&[]);
    assert!((a - 280.0).abs() <= 5.0 && (b - 120.0).abs() <= 5.0 && backup == 0.0, "{a} {b} {backup}");
    let [a, b, backup] = hours(&["workloads.a.initial=10"]);
    assert!(a == 10.0 && b >= 388.0 && backup == 0.0, "{a} {b} {backup}");
    let [a, b, backup] = hours(&["workloads.a.initial=10", "workloads.b.initial=10"]);
    assert!(a == 10.0 && b == 20.0 && backup >= 368.0, "{a} {b} {backup}");
    assert_contains(
        &project.error(&["workers.host.scripts.resource_share.shares=[1]"]),
        "one entry for each",
    );
}
