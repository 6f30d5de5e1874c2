//! `boinc_server`, with workers that ask for one task at a time unless a test says otherwise.

use super::{Case, Run, case};
use crate::common::assert_contains;

fn server(settings: &str, workers: &str, workloads: &str) -> Case {
    case(&format!(
        r#"workers: {{ {workers} }}, workloads: {{ {workloads} }}, scheduler: {{ "boinc_server": {{ {settings} }} }}"#
    ))
}

const ONE: &str = r#""host": (count: 1)"#;
const SCRIPTED: &str = r#""host": (count: 1, scripts: { "host.rhai": {} })"#;
const HOUR: &str = r#"size: "3.6 TFLOP", deadline: "10h""#;

fn workunits_sent(run: &Run) -> Vec<u32> {
    run.all("sent").filter_map(|event| event.workunit).collect()
}

#[test]
fn it_has_boincs_parameters_and_none_of_the_scripts_that_it_is_made_of() {
    let project = server("", ONE, &format!(r#""app": (initial: 1, {HOUR})"#));
    for name in ["quota", "per_request", "streak", "per_workload", "static", "lookahead", "started"] {
        assert_contains(&project.error(&[&format!("scheduler.boinc_server.{name}=1")]), "has no parameter");
    }
    for (setting, message) in [
        ("feeder_order=newest", "`feeder_order` must be"),
        ("weights=[1, 2]", "for each workload"),
        ("weights=[0]", "above 0"),
        ("report_grace_period=-1", "cannot be negative"),
        ("homogeneous_redundancy=3", "0, 1 or 2"),
    ] {
        assert_contains(&project.error(&[&format!("scheduler.boinc_server.{setting}")]), message);
    }
    assert_contains(&project.error(&["cache=8", "scheduler.boinc_server.shmem_work_items=9"]), "`cache`");
}

#[test]
fn replicas_go_to_one_host_unless_an_option_keeps_them_apart() {
    let workers = r#""pair": (count: 2, cores: 2, owner: "ada"), "other": (count: 1)"#;
    let project = server("", workers, &format!(r#""app": (initial: 1, quorum: 2, {HOUR})"#));
    assert_eq!(project.run(&[]).workers("sent"), [0, 0]);
    assert_eq!(
        project.run(&["scheduler.boinc_server.one_result_per_host_per_wu=true"]).workers("sent"),
        [0, 1]
    );
    assert_eq!(
        project.run(&["scheduler.boinc_server.one_result_per_user_per_wu=true"]).workers("sent"),
        [0, 2]
    );
}

#[test]
fn a_failed_task_rules_its_host_out_even_without_replication() {
    let workers = format!(r#"{SCRIPTED}, "late": (count: 1, joins: "5h")"#);
    let project = server("", &workers, &format!(r#""app": (initial: 1, {HOUR})"#))
        .script("host", r#"fn outcome(worker, task) { if task.id == 0 { "error" } else { "correct" } }"#);
    assert_eq!(project.run(&[]).hours("valid"), [2.0]);
    assert_eq!(
        project.run(&["scheduler.boinc_server.one_result_per_host_per_wu=true"]).hours("valid"),
        [6.0]
    );
}

#[test]
fn a_request_starts_at_a_random_slot_and_sees_only_the_cache() {
    let project = server(r#""max_wus_to_send": 0"#, SCRIPTED, &format!(r#""app": (initial: 300, {HOUR})"#))
        .script("host", "fn request(worker) { if worker.sent == 0 { 150 } else { 0 } }");
    let first_of = |seed: u32| {
        let sent = project
            .run(&["duration=1s", "scheduler.boinc_server.ignore_delay_bound=true", &format!("seed={seed}")])
            .tasks("sent");
        assert_eq!(sent, (0..100).map(|index| (sent[0] + index) % 100).collect::<Vec<_>>());
        sent[0]
    };
    let firsts = [1, 2, 3, 4].map(first_of);
    assert!(firsts.iter().any(|&first| first != firsts[0]), "{firsts:?}");
}

#[test]
fn a_higher_priority_goes_first_wherever_the_search_starts() {
    let workloads = format!(r#""low": (initial: 20, {HOUR}), "high": (initial: 20, priority: 1, {HOUR})"#);
    let sent = workunits_sent(&server("", ONE, &workloads).run(&[]));
    assert!(sent[..20].iter().all(|&id| id >= 20) && sent.len() == 40, "{sent:?}");
}

#[test]
fn the_feeder_takes_tasks_in_each_of_its_orders() {
    // With one slot, tasks are sent in the feeder's order. The first task crashes.
    let workloads =
        format!(r#""app": (initial: 6, batch: 3, {HOUR}), "low": (initial: 1, priority: -1, {HOUR})"#);
    let project = server(r#""shmem_work_items": 1"#, SCRIPTED, &workloads)
        .script("host", r#"fn outcome(worker, task) { if worker.sent == 1 { "error" } else { "correct" } }"#);
    let order =
        |name: &str| workunits_sent(&project.run(&[&format!("scheduler.boinc_server.feeder_order={name}")]));
    assert_eq!(order("priority_order_create_time"), [0, 1, 0, 2, 3, 4, 5, 6]);
    assert_eq!(order("priority_order"), [0, 1, 2, 3, 4, 5, 0, 6]);
    assert_eq!(order("priority_asc"), [6, 0, 6, 1, 2, 3, 4, 5]);
    assert_eq!(order("by_batch"), [0, 3, 6, 1, 4, 2, 5, 0]);
    let mut random = order("random_order");
    assert!(!random[..4].is_sorted(), "{random:?}");
    random.sort();
    random.dedup();
    assert_eq!(random.len(), 7);
}

#[test]
fn weights_share_the_work_between_applications() {
    let workloads = format!(r#""a": (initial: 3000, {HOUR}), "b": (initial: 3000, {HOUR})"#);
    let project = server("", r#""hosts": (count: 100)"#, &workloads);
    assert_eq!(project.run_with(&["duration=20h"], &[]).get("workloads.b.tasks.sent"), 0.0);
    let run = project.run_with(&["duration=20h", "scheduler.boinc_server.weights=[3, 1]"], &[]);
    run.assert_share("workloads.b.tasks.sent", "tasks.sent", 0.25);
}

#[test]
fn min_sendwork_interval_refuses_a_request_that_comes_too_soon() {
    let project = server(r#""min_sendwork_interval": 7200"#, ONE, &format!(r#""app": (initial: 2, {HOUR})"#));
    // The refused call at 1 h counts as the last.
    assert_eq!(project.run(&[]).hours("sent"), [0.0, 3.02]);
}

#[test]
fn a_lost_task_is_sent_again_if_there_is_time() {
    let host = r#"fn outcome(worker, task) { if now() == 0 { "lost" } else { "correct" } }"#;
    let project =
        server(r#""resend_lost_results": true"#, SCRIPTED, &format!(r#""app": (initial: 1, {HOUR})"#))
            .script("host", host);
    let run = project.run(&[]);
    assert_eq!(
        (run.hours("valid"), run.get("tasks.created"), run.in_hours("cpu.lost")),
        (vec![2.0], 1.0, 1.0)
    );
    assert_eq!(project.run(&["scheduler.boinc_server.resend_lost_results=false"]).hours("valid"), [11.0]);
    // Half of this deadline is too short for the task, so it times out at once.
    assert_eq!(project.run(&["workloads.app.deadline=1.5h"]).hours("timed_out"), [1.0]);
}

#[test]
fn a_retry_goes_to_a_reliable_host_with_a_shorter_deadline() {
    let workers = format!(
        r#"{SCRIPTED}, "proved": (count: 1, joins: "30h", traits: {{ "consecutive_valid": 10, "turnaround_n": 11, "turnaround_avg": 9000 }},
            reported: ["consecutive_valid", "turnaround_n", "turnaround_avg"])"#
    );
    let settings =
        r#""reliable_on_priority": 5, "reliable_priority_on_over": 5, "reliable_reduced_delay_bound": 0.3"#;
    let project = server(settings, &workers, &format!(r#""app": (initial: 1, {HOUR})"#))
        .script("host", r#"fn outcome(worker, task) { if task.id == 0 { "error" } else { "correct" } }"#)
        .script("probe", "fn on_send(task) { print(task.deadline / hours(1)); }");
    let run = |setting: &str| project.run(&["duration=40h", "scheduler.probe.rhai={}", setting]);
    let usual = run("seed=1");
    assert_eq!((usual.hours("valid"), usual.printed()), (vec![31.0], vec!["10.0", "3.0"]));
    assert_eq!(run("scheduler.boinc_server.reliable_reduced_delay_bound=0.15").printed(), ["10.0", "2.0"]);
    assert_eq!(run("scheduler.boinc_server.reliable_max_avg_turnaround=8000").get("tasks.sent"), 1.0);
    assert_eq!(run("workloads.app.priority=5").hours("sent"), [30.0]);
    let except_error = ["reliable_priority_on_over=0", "reliable_priority_on_over_except_error=5"];
    let [off, on] = except_error.map(|setting| format!("scheduler.boinc_server.{setting}"));
    assert_eq!(project.run(&[&off, &on]).hours("valid"), [2.0]);
}

#[test]
fn each_application_has_its_own_quota_which_starts_from_the_hosts_record() {
    let workers = r#""host": (count: 1, cores: 100, traits: { "max_jobs_per_day_b": 1, "n_jobs_today_a": 30 },
        reported: ["max_jobs_per_day_b", "n_jobs_today_a"], scripts: { "host.rhai": {} })"#;
    let workloads = format!(r#""a": (initial: 400, {HOUR}), "b": (initial: 400, {HOUR})"#);
    let project = server(r#""daily_result_quota": 2, "weights": [1, 1]"#, workers, &workloads)
        .script("host", "fn request(worker) { 500 }");
    assert_eq!(
        project.run(&["duration=30min"]).counts(["workloads.a.tasks.sent", "workloads.b.tasks.sent"]),
        [170, 1]
    );
}

#[test]
fn check_punitive_stops_a_host_that_crashes_and_not_one_that_is_wrong() {
    let sent = |outcome: &str| {
        let workloads = format!(r#""app": (initial: 1, every: "1h", quorum: 2, max_total: 5, {HOUR})"#);
        server(
            r#""check_punitive": true, "one_result_per_host_per_wu": true"#,
            &format!(r#"{SCRIPTED}, "others": (count: 2)"#),
            &workloads,
        )
        .script("host", &format!(r#"fn outcome(worker, task) {{ "{outcome}" }}"#))
        .run(&["duration=23h"])
        .get("workers.host.tasks.sent")
    };
    assert!(sent("error") == 1.0 && sent("wrong") > 10.0);
}

#[test]
fn homogeneous_redundancy_is_one_of_its_options() {
    let group = |os: &str, joins: &str| {
        format!(
            r#"(count: 1, joins: "{joins}", traits: {{ "os": "{os}", "vendor": "amd" }}, reported: ["os", "vendor"])"#
        )
    };
    let workers = format!(
        r#""a": {}, "b": {}, "c": {}"#,
        group("linux", "0h"),
        group("mac", "0h"),
        group("linux", "2h")
    );
    let project = server(
        r#""one_result_per_host_per_wu": true"#,
        &workers,
        &format!(r#""app": (initial: 1, quorum: 2, {HOUR})"#),
    );
    assert_eq!(project.run(&[]).workers("sent"), [0, 1]);
    assert_eq!(project.run(&["scheduler.boinc_server.homogeneous_redundancy=2"]).workers("sent"), [0, 2]);
}

#[test]
fn a_workunit_that_is_out_of_tasks_fails_once_no_answer_can_come() {
    let project = |outcome: &str| {
        server("", SCRIPTED, r#""app": (initial: 1, size: "43.2 TFLOP", deadline: "10h", max_total: 1)"#)
            .script("host", &format!(r#"fn outcome(worker, task) {{ "{outcome}" }}"#))
    };
    for outcome in ["error", "lost"] {
        assert_eq!(project(outcome).run(&[]).hours("workunit_failed"), [12.0]);
    }
    assert_eq!(project("correct").run(&["workers.host.lifespan=11h"]).hours("workunit_failed"), [11.0]);
    let run = project("correct").run(&["duration=11h"]);
    assert_eq!(run.counts(["workunits.failed", "workunits.unfinished"]), [1, 0]);
}
