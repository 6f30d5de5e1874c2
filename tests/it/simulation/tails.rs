//! Batches, and the remedies for their tails.

use serde_json::json;

use crate::chains::{HOUR, lab, number, numbers};
use crate::common::{Project, assert_contains};

const AN_HOUR_EACH: &str = r#"size: "3600 GFLOP""#;

#[test]
fn a_batch_reports_the_time_to_each_share_from_its_own_creation() {
    let run = lab("count: 1", &format!(r#"every: "1000h", count: 400, batch: 200, {AN_HOUR_EACH}"#), "")
        .metrics(&[]);
    assert_eq!(
        numbers(&run, ["batches.t50", "batches.t90", "batches.t99", "batches.t100"]),
        [100.0, 180.0, 198.0, 200.0].map(|hours| hours * HOUR)
    );
    assert_eq!(numbers(&run, ["batches.done", "batch_turnaround.count"]), [2.0; 2]);
}

#[test]
fn a_share_that_some_batch_never_reached_has_no_time() {
    let run = lab("count: 1", &format!("initial: 20, batch: 10, {AN_HOUR_EACH}"), r#"duration: "16h""#)
        .metrics(&[]);
    let expected = json!({
        "created": 2, "done": 1, "failed": 0, "unfinished": 1, "t50": 10.0 * HOUR, "t90": null, "t99": null, "t100": null
    });
    assert_eq!(run["batches"], expected);
}

#[test]
fn a_scheduler_sees_the_progress_of_a_batch_that_a_script_submits() {
    let script = r#"series("done"); track("batch", "calls", 0); counter("calls");
        fn on_start() { set_timer("submit", hours(5)); }
        fn on_timer(name) { submit_batch("jobs", 4); }
        fn on_batch(batch) {
            batch.calls += 1;
            record("done", batch.done * 10 + batch.workunits.len());
            if !batch.open { count("calls", batch.calls); }
        }"#;
    let run =
        lab("count: 1", AN_HOUR_EACH, r#"scheduler: { "s.rhai": {} }"#).file("s.rhai", script).metrics(&[]);
    assert_eq!(
        numbers(&run, ["custom.done.min", "custom.done.last", "custom.calls", "batches.t100", "makespan"]),
        [13.0, 40.0, 4.0, 4.0 * HOUR, 9.0 * HOUR]
    );
}

#[test]
fn keeping_the_first_few_ends_the_batch_and_fails_nothing() {
    let workload =
        format!(r#"initial: 10, batch: 10, {AN_HOUR_EACH}, scripts: {{ "keep_first": {{ "needed": 6 }} }}"#);
    let run = lab("count: 2", &workload, "").metrics(&[]);
    assert_eq!(
        run["chains"],
        json!({ "created": 10, "done": 6, "failed": 0, "surplus": 4, "unfinished": 0, "wrong": 0 })
    );
    assert_eq!(numbers(&run, ["batches.t100", "tasks.cancelled"]), [3.0 * HOUR, 4.0]);
}

#[test]
fn giving_up_slow_batches_is_not_speed() {
    let workload = r#"every: "100h", count: 40, batch: 2, size: Exponential(mean: "3600 GFLOP")"#;
    let design = r#"replications: 4, best: (minimise: "batch_turnaround.mean"),
        variants: { "all": {}, "quit": { "scheduler": { "quit.rhai": {} } } }"#;
    let quit = "fn on_result(task) { if task.cpu_time > hours(1.5) { task.workunit.batch.abort(); } }";
    let project = lab("count: 2", workload, design).file("quit.rhai", quit);
    let report = project.json(&[]);
    let [all, quit] = [0, 1].map(|cell| number(&report["cells"][cell]["metrics"], "batch_turnaround.mean"));
    assert!(quit < all);
    assert_eq!((&report["best"]["winner"], &report["best"]["unranked"]), (&json!(0), &json!([1])));
    assert_contains(
        &project.run(&["scenario.ron"]).success(),
        "of the work failed or in unfinished batches, against 0%",
    );
}

/// A batch in which each worker gets one task. `fast` ones take 1 h, `usual` ones 2 h, and the two
/// stragglers 100 h. The pool, if it has workers, takes 4 h.
fn with_stragglers(fast: u32, usual: u32, pool: u32, scheduler: &str) -> Project {
    let size = fast + usual + 2;
    Project::scenario(&format!(
        r#"Scenario(
            workers: {{
                "usual": (count: {usual}, speed: "0.5 GFLOPS"),
                "slow": (count: 2, speed: "0.01 GFLOPS"),
                "fast": (count: {fast}),
                "pool": (count: {pool}, speed: "0.25 GFLOPS"),
            }},
            workloads: {{ "jobs": (initial: {size}, batch: {size}, {AN_HOUR_EACH}) }},
            scheduler: {{ {scheduler} }},
        )"#
    ))
}

/// The hours that the batch took, and the tasks that each group was sent.
fn outcome(project: &Project, args: &[&str]) -> (f64, [f64; 3]) {
    let run = project.metrics(args);
    let sent = ["fast", "usual", "pool"].map(|group| number(&run, &format!("workers.{group}.tasks.sent")));
    (number(&run, "batches.t100") / HOUR, sent)
}

#[test]
fn acceleration_copies_the_last_workunits_to_fast_workers_if_there_are_enough() {
    let accelerated =
        |fast, usual| outcome(&with_stragglers(fast, usual, 0, r#""batch_acceleration": {}"#), &[]);
    // At 2 h the stragglers are as old as the median.
    assert_eq!(accelerated(40, 80), (3.0, [42.0, 80.0, 0.0]));
    assert_eq!(accelerated(30, 90), (100.0, [30.0, 90.0, 0.0]), "only a quarter are fast");
    assert_eq!(accelerated(40, 60), (100.0, [40.0, 60.0, 0.0]), "only 100 have answered");
}

#[test]
fn acceleration_waits_for_its_share_and_keeps_slow_workers_out() {
    let project = with_stragglers(40, 80, 0, r#""batch_acceleration": { "after": 0.99, "few": 2 }"#);
    assert_eq!(outcome(&project, &[]).0, 100.0);
    assert_eq!(outcome(&project, &["--set", "scheduler.batch_acceleration.few=3"]).0, 3.0);
    // With the fast workers gone from 1 h to 6 h, the copies wait for them although others are idle.
    project.write(
        "away.rhai",
        r#"fn next_state(worker) {
            switch last_state() { "" => idle(hours(1)), "idle" => off(hours(5)), _ => idle(forever()) }
        }"#,
    );
    let away =
        ["--set", "scheduler.batch_acceleration.few=3", "--set", r#"workers.fast.scripts={"away.rhai": {}}"#];
    assert_eq!(outcome(&project, &away), (7.0, [42.0, 80.0, 0.0]));
}

#[test]
fn speculation_copies_a_task_once_it_is_late_beside_the_median() {
    let speculated =
        |params: &str| outcome(&with_stragglers(0, 18, 0, &format!(r#""speculate": {params}"#)), &[]);
    assert_eq!(speculated("{}"), (5.0, [0.0, 20.0, 0.0]));
    assert_eq!(speculated(r#"{ "patience": 5 }"#).0, 12.0);
    assert_eq!(speculated(r#"{ "after": 0.95 }"#).0, 100.0);
    assert_eq!(speculated(r#"{ "copies": 0 }"#).0, 100.0);
    let limited = with_stragglers(0, 18, 0, r#""speculate": {}"#);
    assert_eq!(outcome(&limited, &["--set", "workloads.jobs.max_total=1"]).0, 100.0);
}

#[test]
fn a_reliable_pool_takes_only_the_last_workunits() {
    let pooled = |pool| outcome(&with_stragglers(0, 18, pool, r#""reliable_pool": {}"#), &[]);
    assert_eq!(pooled(3), (6.0, [0.0, 18.0, 2.0]));
    assert_eq!(pooled(1), (10.0, [0.0, 18.0, 2.0]));
}

#[test]
fn the_pool_drops_a_copy_that_is_overtaken() {
    let run = with_stragglers(10, 8, 1, r#""reliable_pool": { "after": 0.5 }"#).metrics(&[]);
    // It begins a usual worker's workunit at 1 h, and the two stragglers from 2 h.
    assert_eq!(numbers(&run, ["workers.pool.cpu.aborted", "batches.t100"]), [HOUR, 10.0 * HOUR]);
}

#[test]
fn sending_retries_first_keeps_a_batch_from_waiting_behind_the_next() {
    let fail = r#"fn outcome(worker, task) { if task.id == 0 { "error" } else { "correct" } }"#;
    let workload = format!("initial: 10, batch: 5, {AN_HOUR_EACH}");
    let project = lab(r#"count: 1, scripts: { "fail.rhai": {} }"#, &workload, "").file("fail.rhai", fail);
    let first_batch = |args: &[&str]| number(&project.metrics(args), "batch_turnaround.min") / HOUR;
    assert_eq!(
        [first_batch(&[]), first_batch(&["--set", r#"scheduler={"retries_first": {}}"#])],
        [10.0, 6.0]
    );
}

#[test]
fn a_broken_batch_is_aborted_early_and_a_healthy_one_is_not() {
    let ended = |fails: &str| {
        let script =
            format!(r#"fn outcome(worker, task) {{ if {fails} {{ crash(0.01) }} else {{ "correct" }} }}"#);
        let workload = format!(r#"initial: 300, batch: 300, max_errors: 500, {AN_HOUR_EACH}"#);
        let project = lab(
            r#"count: 100, scripts: { "fail.rhai": {} }"#,
            &workload,
            r#"scheduler: { "abort_broken": {} }"#,
        );
        project.file("fail.rhai", script).metrics(&[])
    };
    let broken = ended("chance(0.9)");
    assert_eq!(
        numbers(&broken, ["batches.failed", "chains.failed", "tasks.error", "end"]),
        [1.0, 300.0, 51.0, 36.0]
    );
    // All of these failures arrive before the first success.
    for healthy in ["chance(0.3)", "worker.id == 0 && now() < hours(1)"] {
        let run = ended(healthy);
        assert!(number(&run, "tasks.error") >= 100.0);
        assert_eq!(run["batches"]["done"], 1);
    }
}

#[test]
fn an_aborted_batch_takes_no_further_links() {
    let script = "fn on_done(workunit) { workunit.batch.abort(); workunit.follow(); }";
    let workload = format!(
        r#"initial: 3, batch: 3, {AN_HOUR_EACH}, scripts: {{ "s.rhai": {{}}, "retry_failed": {{}} }}"#
    );
    let run = lab("count: 1", &workload, "").file("s.rhai", script).metrics(&[]);
    assert_eq!(numbers(&run, ["chains.failed", "batches.failed", "tasks.sent"]), [3.0, 1.0, 1.0]);
}
