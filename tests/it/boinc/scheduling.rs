//! The scripts of `stdlib/scheduling`.

use super::{Case, case};
use crate::common::assert_contains;

/// A steady worker, and one whose first task crashes, with 20 tasks of an hour.
fn stumbler(scheduler: &str) -> Case {
    case(&format!(
        r#"workers: {{ "steady": (count: 1), "shaky": (count: 1, scripts: {{ "shaky.rhai": {{}} }}) }},
        workloads: {{ "app": (initial: 20, size: "3.6 TFLOP") }}, scheduler: {{ {scheduler} }}"#
    ))
    .script("shaky", r#"fn outcome(worker, task) { if now() == 0 { "error" } else { "correct" } }"#)
}

#[test]
fn threshold_starves_a_worker_below_the_bar() {
    let run = stumbler(r#""threshold": {}"#).run_needing("scheduler.threshold");
    assert_eq!(run.counts(["workers.shaky.tasks.sent", "population.starved"]), [1, 1]);
}

#[test]
fn the_exact_ratios_count_what_is_still_open_against_a_worker() {
    let project = case(
        r#"duration: "5h", workers: { "fast": (count: 1), "slow": (count: 1, speed: "0.25 GFLOPS") },
        workloads: { "app": (initial: 9, size: "3.6 TFLOP", quorum: 2) }, scheduler: { "threshold": {} }"#,
    );
    assert_eq!(project.run(&[]).get("workers.fast.tasks.sent"), 6.0);
    // Its first answer is unjudged until hour 4, and at hour 5 one of two is.
    assert_eq!(project.run(&["scheduler.threshold.exact=true"]).hours("sent"), [0.0, 0.0, 4.0, 4.0, 5.0]);
}

#[test]
fn timed_threshold_switches_on_and_off() {
    let project = stumbler(r#""timed_threshold": { "from": "30min", "until": "6h" }"#);
    let sends =
        |run: super::Run| run.all("sent").filter(|sent| sent.worker == Some(1)).nth(1).map(|sent| sent.time);
    assert_eq!(sends(project.run_needing("scheduler.timed_threshold")), Some(6.0 * 3600.0));
    assert_eq!(sends(project.run(&["scheduler.timed_threshold.from=5h"])), Some(3600.0));
}

#[test]
fn adaptive_threshold_follows_the_population() {
    let project = stumbler(r#""adaptive_threshold": { "every": "30min", "factor": 1.0 }"#);
    let run = project.run_needing("scheduler.adaptive_threshold");
    // At the review of hour 2.5 the availabilities are 2/2 and 1/2, and the shaky worker's 2/3 falls short.
    assert_eq!(run.counts(["workers.shaky.tasks.sent", "population.starved"]), [3, 1]);
    assert!((run.get("custom.availability_threshold.last") - 5.0 / 6.0).abs() < 1e-9);

    let alike = project
        .run(&[r#"workers.steady.scripts={"shaky.rhai": {}}"#, "scheduler.adaptive_threshold.factor=0.99"]);
    assert_eq!(alike.counts(["workers.shaky.tasks.sent", "population.starved"]), [11, 0]);
}

#[test]
fn probation_lets_a_worker_earn_its_way_back() {
    let run = stumbler(r#""probation": { "availability": 0.75 }"#).run_needing("scheduler.probation");
    // Three good trials make its record three of four.
    assert_eq!(run.counts(["custom.trials", "population.starved", "workunits.done"]), [3, 0, 20]);
    assert!(run.get("workers.shaky.tasks.valid") > 8.0);
}

#[test]
fn probation_accepts_no_answer_on_a_suspects_word() {
    let project = case(
        r#"workers: { "steady": (count: 3), "liar": (count: 1, speed: "2 GFLOPS", scripts: { "liar.rhai": {} }) },
        workloads: { "app": (initial: 30, size: "3.6 TFLOP") }, scheduler: { "probation": {} }"#,
    );
    let run = project
        .script("liar", r#"fn outcome(worker, task) { if now() == 0 { "error" } else { "wrong" } }"#)
        .run(&[]);
    assert_eq!(run.counts(["workunits.done", "workunits.wrong"]), [30, 0]);
    assert_eq!(run.counts(["custom.trials", "workers.liar.tasks.invalid"]), [1, 1]);
}

/// Answers differ between all platforms, so they match only if the scheduler keeps them apart.
fn platforms(scheduler: &str) -> Case {
    case(&format!(
        r#"workers: {{ "home": (count: 120, speed: Uniform(min: "1 GFLOPS", max: "2 GFLOPS"), class: {{ "a": 1, "b": 1 }},
            traits: {{ "os": {{ "linux": 1, "windows": 1 }}, "vendor": {{ "intel": 1, "amd": 1 }}, "app_version": {{ "1": 1, "2": 1 }} }},
            reported: ["os", "vendor", "app_version"], scripts: {{ "platform_rounding": {{ "by": ["os", "vendor"] }} }}) }},
        workloads: {{ "app": (initial: 200, size: "3.6 TFLOP", quorum: 2) }}, scheduler: {{ {scheduler} }}"#
    ))
}

const ROUNDING: &str = "workers.home.scripts.platform_rounding.by";

#[test]
fn same_class_keeps_a_workunit_in_one_class() {
    let (project, by_class) = (platforms(r#""same_class": {}"#), format!(r#"{ROUNDING}=["class"]"#));
    assert_eq!(project.run(&[&by_class]).counts(["tasks.valid", "tasks.invalid"]), [400, 0]);
    assert!(project.run(&[&by_class, "scheduler=None"]).get("tasks.invalid") > 50.0);
}

#[test]
fn fine_redundancy_tells_vendors_apart_and_coarse_only_systems() {
    let project = platforms(r#""homogeneous_redundancy": {}"#);
    assert_eq!(
        project.run_needing("scheduler.homogeneous_redundancy").counts(["tasks.valid", "tasks.invalid"]),
        [400, 0]
    );
    let coarse = "scheduler.homogeneous_redundancy.type=coarse";
    assert!(project.run(&[coarse]).get("tasks.invalid") > 50.0);
    assert_eq!(project.run(&[coarse, &format!(r#"{ROUNDING}=["os"]"#)]).get("tasks.invalid"), 0.0);
    let unknown = [
        "workers.home.class=None",
        "workers.home.traits=None",
        "workers.home.reported=None",
        "workers.home.scripts=None",
    ];
    assert_contains(&project.error(&unknown), "every worker needs a `class`");
}

#[test]
fn homogeneous_app_version_composes_with_redundancy() {
    let project =
        platforms(r#""homogeneous_redundancy": { "type": "coarse" }, "homogeneous_app_version": {}"#);
    let by_both = format!(r#"{ROUNDING}=["os", "app_version"]"#);
    assert_eq!(project.run(&[&by_both]).counts(["tasks.valid", "tasks.invalid"]), [400, 0]);
    for script in ["homogeneous_redundancy", "homogeneous_app_version"] {
        assert!(project.run(&[&by_both, &format!("scheduler.{script}=None")]).get("tasks.invalid") > 50.0);
    }
}

#[test]
fn redundancy_thresholds_and_a_quota_are_three_lines() {
    let project =
        platforms(r#""homogeneous_redundancy": {}, "threshold": {}, "daily_quota": { "quota": 1 }"#);
    let run = project.run(&[r#"workers.home.scripts.failure_rates={"error": 0.1}"#, "duration=20h"]);
    assert_eq!(run.get("tasks.invalid"), 0.0);
    let failed_at_once = |worker| {
        run.events
            .iter()
            .find(|event| event.worker == Some(worker) && ["error", "answered"].contains(&&*event.event))
    };
    for worker in
        (0..120).filter(|&worker| failed_at_once(worker).is_some_and(|event| event.event == "error"))
    {
        assert_eq!(run.workers("sent").iter().filter(|&&to| to == worker).count(), 1);
    }
    assert!(run.get("tasks.error") > 5.0 && run.get("workunits.done") > 50.0);
}

#[test]
fn the_next_link_of_a_chain_is_neither_bound_nor_a_retry() {
    let work = r#"fn on_done(workunit) {
        print(`${workunit.class} ${workunit.deadline / hours(1)}`);
        if workunit.link == 0 { workunit.follow(); }
    }"#;
    let run = case(
        r#"workers: { "early": (count: 1, class: "x", lifespan: "150min", scripts: { "shaky.rhai": {} }), "late": (count: 1, class: "y", joins: "5h") },
        workloads: { "app": (initial: 1, size: "3.6 TFLOP", deadline: "8h", scripts: { "work.rhai": {} }) },
        scheduler: { "same_class": {}, "retries_first": { "deadline_factor": 0.5 }, "gate.rhai": {} }"#,
    )
    .script("shaky", r#"fn outcome(worker, task) { if now() == 0 { "error" } else { "correct" } }"#)
    .script("gate", "fn admit(worker) { worker.valid == 0 }")
    .script("work", work)
    .run(&[]);
    assert_eq!(run.printed(), ["x 4.0", "y 8.0"]);
}

#[test]
fn daily_quota_contains_a_worker_that_only_crashes() {
    let project = case(
        r#"duration: "71h", workers: { "broken": (count: 1, scripts: { "failure_rates": { "error": 1 } }) },
        workloads: { "app": (initial: 99, size: "3.6 TFLOP") }, scheduler: { "daily_quota": { "quota": 6 } }"#,
    );
    // Three crashes bring the allowance down to the three that it has had, and two more to one.
    let sent = project.run_needing("scheduler.daily_quota").hours("sent");
    assert_eq!(sent, [0.0, 1.0, 2.0, 24.0, 25.0, 48.0]);
    assert_eq!(project.0.metrics(&["--set", "scheduler.daily_quota.quota=0"])["tasks"]["sent"], 72);
}

#[test]
fn a_punitive_quota_allows_one_task_a_day_after_a_crash() {
    let project = case(
        r#"duration: "23h", workers: { "broken": (count: 1, scripts: { "failure_rates": { "error": 1 } }) },
        workloads: { "app": (initial: 99, size: "3.6 TFLOP", scripts: { "spot_checks": { "rate": 1 } }) },
        scheduler: { "daily_quota": { "punitive": true } }"#,
    );
    assert_eq!(project.run(&[]).get("tasks.sent"), 1.0);
    assert_eq!(project.run(&["scheduler.daily_quota.punitive=false"]).get("tasks.sent"), 24.0);
    let liar = project.run(&[r#"workers.broken.scripts.failure_rates={"wrong": 1}"#]);
    assert_eq!(liar.counts(["tasks.sent", "tasks.invalid"]), [24, 23]);
}

#[test]
fn the_daily_quota_counts_every_core() {
    let run = case(
        r#"duration: "23h", workers: { "host": (count: 1, cores: 100) },
        workloads: { "app": (initial: 999, size: "3.6 TFLOP", quorum: 1, max_total: 1, scripts: { "silent.rhai": {} }) },
        scheduler: { "daily_quota": { "quota": 2 } }"#,
    )
    .script("silent", "fn validate(workunit) { undecided() }")
    .run(&[]);
    assert_eq!(run.get("tasks.sent"), 200.0);
}

#[test]
fn task_limits_cap_a_reply_and_what_a_worker_holds() {
    let project = case(
        r#"duration: "59min", workers: { "host": (count: 1, cores: 2, scripts: { "greedy.rhai": {} }) },
        workloads: { "app": (initial: 99, size: "3.6 TFLOP") },
        scheduler: { "task_limits": { "per_request": 2, "in_progress": 5, "interval": "15min" } }"#,
    )
    .script("greedy", "fn request(worker) { 50 }");
    let sent = project.run_needing("scheduler.task_limits").hours("sent");
    assert_eq!(sent, [0.0, 0.0, 0.0, 0.0, 0.25, 0.25, 0.25, 0.25, 0.5, 0.5]);
    assert_eq!(
        project.run(&["scheduler.task_limits.per_core=false"]).hours("sent"),
        [0.0, 0.0, 0.25, 0.25, 0.5]
    );
}

#[test]
fn retries_first_sends_a_replacement_before_newer_work() {
    let project = stumbler(r#""retries_first": {}"#);
    assert_eq!(project.run_needing("scheduler.retries_first").tasks("sent")[..4], [0, 1, 20, 2]);
    assert_eq!(project.run(&["scheduler.retries_first.after_errors=false"]).tasks("sent")[20], 20);
}

#[test]
fn a_tie_breaker_is_a_retry() {
    let run = case(
        r#"workers: { "honest": (count: 2), "liar": (count: 1, scripts: { "failure_rates": { "wrong": 1 } }) },
        workloads: { "app": (initial: 30, size: "3.6 TFLOP", quorum: 2) }, scheduler: { "retries_first": {} }"#,
    )
    .run_needing("scheduler.retries_first");
    assert_eq!(run.hours("invalid")[0], 3.0);
}

#[test]
fn reliable_hosts_get_the_retries_for_ever_or_until_patience_runs_out() {
    let project = stumbler(r#""reliable_hosts": { "streak": 4 }"#);
    let retry = |run: super::Run| {
        run.all("sent")
            .find(|sent| sent.task == Some(20))
            .map(|sent| (sent.time / 3600.0, sent.worker.unwrap()))
    };
    assert_eq!(retry(project.run_needing("scheduler.reliable_hosts")), Some((4.0, 0)));
    let nobody = "scheduler.reliable_hosts.streak=99";
    assert_eq!(retry(project.run(&[nobody])), None);
    let patience = "scheduler.reliable_hosts.patience=1d";
    assert_eq!(retry(project.run(&[nobody, patience])).unwrap().0, 25.0);
    let too_slow =
        ["scheduler.reliable_hosts.streak=11", "workloads.app.initial=20", "workers.shaky.lifespan=1h"];
    assert_eq!(retry(project.run(&too_slow)), Some((11.0, 0)));
    let limit = "scheduler.reliable_hosts.max_turnaround=30min";
    assert_eq!(retry(project.run(&[&too_slow[..], &[limit, patience]].concat())), Some((25.0, 0)));
}

#[test]
fn a_worker_that_is_refused_does_not_walk_a_long_queue() {
    let run = case(
        r#"duration: "1min", workers: { "host": (count: 1, scripts: { "greedy.rhai": {} }) },
        workloads: { "app": (initial: 5000, size: "36 TFLOP", deadline: "24h") }, scheduler: { "deadline_feasibility": {} }"#,
    )
    .script("greedy", "fn request(worker) { 50 }")
    .run_with(&[], &[]);
    assert_eq!((run.get("tasks.sent"), run.tasks("refused").len()), (2.0, 20));
}

#[test]
fn memory_bound_keeps_large_tasks_from_small_workers() {
    let project = case(
        r#"workers: {
            "small": (count: 1, traits: { "memory": 2 }, reported: ["memory"]),
            "large": (count: 1, traits: { "memory": 8 }, reported: ["memory"]),
        },
        workloads: { "heavy": (initial: 3, size: "3.6 TFLOP"), "light": (initial: 2, size: "3.6 TFLOP") },
        scheduler: { "memory_bound": { "needs": [4, 1] } }"#,
    );
    let run = project.run_needing("scheduler.memory_bound");
    assert!(run.all("sent").all(|sent| (sent.workload == "heavy") == (sent.worker == Some(1))));
    let with_units = project.run(&[
        "workers.small.traits.memory=2 GB",
        "workers.large.traits.memory=8 GB",
        r#"scheduler.memory_bound.needs=["4 GB", "900 MB"]"#,
    ]);
    assert_eq!(with_units.events, run.events);
    assert_contains(&project.error(&["scheduler.memory_bound.needs=[4]"]), "one entry for each workload");
}

#[test]
fn server_abort_drops_needless_tasks_when_the_worker_calls() {
    let project = case(
        r#"workers: { "fast": (count: 1, speed: "10 GFLOPS"), "slow": (count: 1, retry: "30min", scripts: { "greedy.rhai": {} }) },
        workloads: { "app": (initial: 3, size: "3.6 TFLOP", replicas: 2) }, scheduler: { "server_abort": {} }"#,
    )
    .script("greedy", "fn request(worker) { 9 }");
    let run = project.run_needing("scheduler.server_abort");
    assert_eq!((run.hours("aborted"), run.in_hours("cpu.redundant")), (vec![0.5, 0.5], 1.0));
    let run = project.run(&["scheduler.server_abort.started=true"]);
    assert_eq!((run.hours("aborted").len(), run.in_hours("cpu.aborted")), (3, 0.5));
}
