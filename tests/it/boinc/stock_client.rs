//! `boinc_client`, and what it and `boinc_server` tell each other.

use super::{Case, Run, case};
use crate::common::assert_contains;

const HOURS: &str = r#""app": (initial: 60, size: "3.6 TFLOP", deadline: "7d")"#;
const CLIENT: &str = "workers.host.scripts.boinc_client";

/// One worker, with a buffer of 3 hours and 6 more.
fn host(keys: &str, workloads: &str) -> Case {
    case(&format!(
        r#"workers: {{ "host": (count: 1, {keys} scripts: {{
            "boinc_client": {{ "work_buf_min_days": 0.125, "work_buf_additional_days": 0.25 }} }}) }},
        workloads: {{ {workloads} }},
        scheduler: {{ "boinc_server": {{ "max_wus_to_send": 0 }} }}"#
    ))
}

/// Attaches a script that has the worker off from one hour to another.
fn with_gap(project: Case, from: f64, until: f64) -> Case {
    let gap = format!(
        r#"fn next_state(worker) {{
            switch last_state() {{ "" => idle(hours({from})), "idle" => off(hours({until} - {from})), _ => idle(forever()) }}
        }}"#
    );
    project.script("gap", &gap)
}

const GAP: &str = r#"workers.host.scripts.gap.rhai={}"#;

fn count_at(run: &Run, event: &str, hour: f64) -> usize {
    run.hours(event).iter().filter(|&&at| at == hour).count()
}

#[test]
fn a_report_waits_an_hour_and_tops_the_buffer_up() {
    let project = host("", HOURS);
    let run = project.run(&["duration=5h"]);
    assert_eq!(run.hours("answered"), [2.0, 2.0, 4.0, 4.0]);
    assert_eq!(run.hours("sent"), [&[0.0; 9][..], &[2.0, 2.0, 4.0, 4.0]].concat());
    for urgent in ["workloads.app.deadline=24h", &format!("{CLIENT}.report_results_immediately=true")] {
        assert_eq!(project.run(&["duration=3h", urgent]).hours("answered"), [1.0, 2.0, 3.0]);
    }
}

#[test]
fn it_fetches_when_a_core_would_fall_idle_within_the_least_buffer() {
    let run = host("", r#""app": (initial: 9, size: "36 TFLOP", deadline: "7d")"#).run(&["duration=9h"]);
    let sent = run.hours("sent");
    assert!(sent.len() == 2 && (7.0..7.02).contains(&sent[1]), "{sent:?}");
}

#[test]
fn preferences_come_from_a_trait_or_are_drawn_for_each_worker() {
    let project = host("", r#""app": (initial: 2000, size: "3.6 TFLOP", deadline: "7d")"#);
    let held = |settings: &[&str]| project.run(&[&["duration=1s"], settings].concat()).workers("sent");
    assert_eq!(held(&[r#"workers.host.traits={"work_buf_additional_days": 1}"#]).len(), 27);
    assert_eq!(held(&[&format!("{CLIENT}.on_frac=0.5")]).len(), 5);
    assert_eq!(held(&[r#"workers.host.traits={"on_frac": 0.5, "active_frac": 0.5}"#]).len(), 3);
    let drawn =
        held(&["workers.host.count=20", &format!("{CLIENT}.work_buf_additional_days=Empirical([0, 1])")]);
    let mut sizes: Vec<_> = drawn.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
    sizes.sort();
    sizes.dedup();
    assert_eq!(sizes, [3, 27]);
}

#[test]
fn it_learns_its_share_of_time_over_ten_days() {
    let probe = r#"fn on_end() { print(worker(0).told("available_frac", 0.0)); }"#;
    let share = |away: f64| {
        let project = with_gap(host("", HOURS), 1.0, 1.0 + away).script("probe", probe);
        let run = project.run(&[GAP, "scheduler.probe.rhai={}", &format!("duration={}h", 1.0 + away)]);
        run.printed()[0].parse::<f64>().unwrap()
    };
    assert!((share(240.0) - (-1f64).exp()).abs() < 1e-9);
    assert_eq!(share(15.0 * 24.0), 1.0);
}

#[test]
fn it_backs_off_after_empty_replies_and_forgets_that_when_it_restarts() {
    let project = with_gap(
        host("", r#""app": (every: "20d", count: 1, size: "1 TFLOP", deadline: "7d")"#),
        100.0,
        101.0,
    );
    let calls = project.run(&[GAP, "duration=110h"]).hours("no_work");
    let (before, after) = calls.split_at(calls.iter().position(|&at| at == 101.0).unwrap());
    assert!(before.len() > 8 && after.len() > 4, "{calls:?}");
    for calls in [before, after] {
        for (index, pair) in calls.windows(2).enumerate() {
            let interval = (2f64.powi(index as i32) / 6.0).min(24.0);
            assert!((0.5..=1.5).contains(&((pair[1] - pair[0]) / interval)), "{calls:?}");
        }
    }
}

#[test]
fn it_keeps_its_reports_while_the_server_is_down() {
    let project = host("", HOURS).script(
        "down",
        "fn on_start() { set_timer(\"down\", 60); } fn on_timer(name) { outage(hours(20)); }",
    );
    let run = project.run(&["scheduler.down.rhai={}"]);
    let first = run.hours("answered")[0];
    assert!((20.0..24.1).contains(&first) && count_at(&run, "answered", first) == 9, "{first}");
    assert!((5..20).contains(&run.hours("no_server").len()) && run.get("workunits.done") == 60.0);
}

#[test]
fn the_tasks_of_one_reply_start_in_a_random_order_and_before_those_of_the_next() {
    let run = host("", HOURS).run(&[]);
    let [mut sent, mut started] = ["sent", "started"].map(|event| run.tasks(event)[..9].to_vec());
    assert_ne!(sent, started);
    sent.sort();
    started.sort();
    assert_eq!(sent, started);
}

#[test]
fn a_task_in_danger_takes_the_core_of_one_with_a_later_deadline() {
    let workloads = r#""long": (initial: 1, size: "36 TFLOP", deadline: "9d", checkpoint: "1h"),
        "urgent": (every: "5h", count: 1, size: "3.6 TFLOP", deadline: "5h")"#;
    let project = host("", workloads);
    assert_eq!(project.run(&[]).tasks("answered"), [1, 0]);
    assert_eq!(project.run(&["workloads.urgent.deadline=12h"]).tasks("answered"), [0, 1]);
}

#[test]
fn a_client_that_was_off_at_the_deadline_reports_its_unstarted_tasks_as_errors() {
    let workloads = r#""app": (initial: 3, size: "3.6 TFLOP", deadline: "10h", max_total: 1)"#;
    let project = with_gap(host("", workloads), 0.5, 20.0);
    let run = project.run(&[GAP]);
    assert_eq!((run.hours("timed_out"), run.hours("error")), (vec![10.0; 3], vec![20.0; 2]));
    assert_eq!(run.counts(["custom.not_started", "workunits.done", "workunits.failed"]), [2, 1, 2]);
    let run = project.run(&[GAP, &format!("{CLIENT}.max_overdue_days=0.25")]);
    assert_eq!(run.counts(["tasks.error", "custom.not_started", "workunits.failed"]), [3, 2, 3]);
}

#[test]
fn a_grace_period_delays_the_time_out_and_not_the_clients_deadline() {
    let workloads =
        r#""app": (initial: 2, size: "72 TFLOP", estimate: "3.6 TFLOP", deadline: "10h", max_total: 1)"#;
    let run = host("", workloads).run(&["scheduler.boinc_server.report_grace_period=18000"]);
    assert_eq!((run.hours("error"), run.hours("timed_out")), (vec![10.0], vec![15.0]));
}

#[test]
fn tasks_in_danger_delay_the_next_in_the_servers_check() {
    let project = host("", r#""app": (initial: 60, size: "3.6 TFLOP", deadline: "6h")"#);
    // At 1 h it holds five tasks, of which the last three end within 3 h of their deadline.
    let run = project.run(&["duration=1h"]);
    assert_eq!([0.0, 1.0].map(|hour| count_at(&run, "sent", hour)), [6, 3]);
    let run = project.run(&["duration=1s", "scheduler.boinc_server.ignore_delay_bound=true"]);
    assert_eq!(run.get("tasks.sent"), 9.0);
}

#[test]
fn it_obeys_the_servers_least_and_longest_intervals() {
    let settings =
        ["scheduler.boinc_server.max_wus_to_send=1", "scheduler.boinc_server.min_sendwork_interval=600"];
    let run = host("", HOURS).run(&[&["duration=30min"], &settings[..]].concat());
    assert_eq!(run.all("sent").map(|event| event.time).collect::<Vec<_>>(), [0.0, 606.0, 1212.0]);

    let project = host("", r#""app": (initial: 1, size: "360 TFLOP", deadline: "7d")"#)
        .script("probe", "fn on_request(worker) { print(now() / hours(1)); }");
    let run = project.run(&[
        "duration=5h",
        "scheduler.probe.rhai={}",
        "scheduler.boinc_server.next_rpc_delay=7200",
    ]);
    assert_eq!(run.printed()[..3], ["0.0", "2.0", "4.0"]);
}

/// The most tasks of a workload that ran at once.
fn most_running(run: &Run, workload: &str) -> i32 {
    let changes = run.events.iter().filter(|event| event.workload == workload).scan(0, |running, event| {
        *running += i32::from(event.event == "started") - i32::from(event.event == "stopped");
        Some(*running)
    });
    changes.max().unwrap()
}

#[test]
fn max_concurrent_limits_what_runs_and_what_is_fetched() {
    let workloads = r#""app": (initial: 200, size: "3.6 TFLOP", deadline: "7d"), "other": (size: "3.6 TFLOP", deadline: "7d")"#;
    let project = host("cores: 8,", workloads);
    let run = project.run(&["duration=10h", &format!("{CLIENT}.project_max_concurrent=2")]);
    assert_eq!((most_running(&run, "app"), count_at(&run, "sent", 0.0)), (2, 18));

    let limits = format!("{CLIENT}.max_concurrent=[2, 0]");
    let run = project.run(&["duration=30h", &limits]);
    assert!(most_running(&run, "app") == 2 && run.get("tasks.sent") < 150.0, "{}", run.get("tasks.sent"));
    let run =
        project.run(&["duration=10h", &limits, "workloads.app.initial=10", "workloads.other.initial=200"]);
    assert_eq!([most_running(&run, "app"), most_running(&run, "other")], [2, 8]);
    assert_contains(&project.error(&[&format!("{CLIENT}.max_concurrent=[2]")]), "for each workload");
}

const GPU_HOST: &str = r#"cores: 3, resources: { "gpu": 1 },"#;
const GPU_WORK: &str = r#""cpu": (initial: 50, size: "3.6 TFLOP", deadline: "7d"),
    "gpu": (initial: 50, size: "3.6 TFLOP", deadline: "7d", needs: { "gpu": 1 })"#;

fn sent_by_kind(run: &Run) -> [u32; 2] {
    run.counts(["workloads.cpu.tasks.sent", "workloads.gpu.tasks.sent"])
}

#[test]
fn cores_and_gpus_have_a_buffer_each() {
    let project = host(GPU_HOST, GPU_WORK);
    assert_eq!(sent_by_kind(&project.run(&["duration=1s"])), [27, 9]);
    let run = project.run(&["duration=20h"]);
    assert_eq!(run.counts(["workloads.cpu.tasks.valid", "workloads.gpu.tasks.valid"]), [40, 20]);
}

#[test]
fn a_gpu_task_takes_a_core_from_a_cpu_task() {
    let late = ["workloads.gpu.initial=0", "workloads.gpu.every=1min", "workloads.gpu.count=1"];
    let run =
        host(GPU_HOST, GPU_WORK).run(&[&["duration=1h", "workloads.cpu.size=36 TFLOP"], &late[..]].concat());
    let [sent, started] =
        ["sent", "started"].map(|event| run.all(event).find(|it| it.workload == "gpu").unwrap().time);
    assert_eq!(sent, started);
}

#[test]
fn the_server_limits_cpu_tasks_gpu_tasks_and_each_application_apart() {
    let project = host(GPU_HOST, GPU_WORK);
    let sent = |settings: &[&str]| {
        let settings: Vec<_> = settings.iter().map(|it| format!("scheduler.boinc_server.{it}")).collect();
        let settings: Vec<_> = settings.iter().map(String::as_str).chain(["duration=1s"]).collect();
        sent_by_kind(&project.run(&settings))
    };
    assert_eq!(sent(&["max_wus_in_progress=2"]), [6, 9]);
    assert_eq!(sent(&["max_wus_in_progress=2", "max_ncpus=2", "max_wus_in_progress_gpu=3"]), [4, 3]);
    assert_eq!(sent(&["app_max_wus_in_progress=[1, 4]"]), [3, 4]);
    assert_eq!(sent(&["daily_result_quota=2"]), [6, 2]);
    assert_eq!(sent(&["daily_result_quota=2", "gpu_multiplier=3"]), [6, 6]);
    assert_eq!(sent(&["max_wus_to_send=2"]).iter().sum::<u32>(), 6);
    assert_eq!(sent(&["max_wus_to_send=2", "gpu_multiplier=3"]).iter().sum::<u32>(), 12);
}

#[test]
fn the_buffer_follows_the_run_times_that_the_server_learns() {
    // The tasks take half of their estimate, so the buffer holds 9 at first and should hold 18.
    let project =
        host("", r#""app": (initial: 900, size: "1.8 TFLOP", estimate: "3.6 TFLOP", deadline: "7d")"#);
    let held = |settings: &[&str]| project.run(settings).get("tasks.in_progress");
    assert_eq!([held(&["duration=3h"]), held(&["duration=9h"])], [9.0, 18.0]);
    assert_eq!(held(&["duration=9h", "scheduler.boinc_server.rte_no_stats=true"]), 9.0);
    assert_eq!(held(&["duration=1s", "scheduler.boinc_server.pfc_avg=[0.5]"]), 18.0);
    let record = [
        r#"workers.host.traits={"et_n_app": 11, "et_ratio": 0.5}"#,
        r#"workers.host.reported=["et_n_app", "et_ratio"]"#,
    ];
    assert_eq!(held(&[&["duration=1s"], &record[..]].concat()), 18.0);
    // A host that joins after a hundred answers starts from the mean of all.
    let newcomer = r#"workers.late=(count: 1, joins: "60h", scripts: {"boinc_client": {}})"#;
    assert_eq!(project.run(&["duration=60h", newcomer]).get("workers.late.tasks.sent"), 29.0);
}
