//! Chains: their work is neither lost nor counted twice, and their failures show.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::common::{Project, assert_contains, metrics, shared};

pub const HOUR: f64 = 3600.0;

/// At the default speed, an hour's work is 3600 GFLOP.
pub fn lab(workers: &str, workload: &str, rest: &str) -> Project {
    Project::scenario(&format!(
        r#"Scenario(workers: {{ "lab": ({workers}) }}, workloads: {{ "jobs": ({workload}) }}, {rest})"#
    ))
}

/// The metric with this dotted name.
#[track_caller]
pub fn number(metrics: &Value, name: &str) -> f64 {
    let value = name.split('.').fold(metrics, |value, key| &value[key]);
    value.as_f64().unwrap_or_else(|| panic!("`{name}` has no data"))
}

#[track_caller]
pub fn numbers<const N: usize>(metrics: &Value, names: [&str; N]) -> [f64; N] {
    names.map(|name| number(metrics, name))
}

/// Ten hours: one in the initial phase, eight in main links, and one in the final phase.
const ANALYSIS: &str = r#"size: "36 TFLOP",
    scripts: { "fixed_length": { "initial": 0.1, "final": 0.1, "checkpoint_megabytes": 5 } }"#;

#[test]
#[ignore = "needs the shared examples"]
fn the_shared_example_runs_unchanged() {
    assert_contains(&Project::new().run(&[&shared("examples/chain.ron")]).success(), "2 of 2 met");
}

#[test]
fn a_fast_worker_needs_fewer_links_and_each_link_costs_the_server() {
    let project = lab("count: 1", &format!(r#"initial: 1, overhead: "6min", {ANALYSIS}"#), "");
    for (speed, links) in [(1.0, 10.0), (2.0, 6.0), (3.0, 5.0), (100.0, 3.0)] {
        let run = project.metrics(&["--set", &format!("workers.lab.speed={speed} GFLOPS")]);
        assert_eq!(
            numbers(
                &run,
                ["workunits.done", "custom.links.max", "custom.extra_workunits", "custom.stored_megabytes"]
            ),
            [links, links, links - 1.0, 5.0 * (links - 1.0)]
        );
        assert!((number(&run, "chain_turnaround.max") - (10.0 / speed + 0.1 * links) * HOUR).abs() < 1e-3);
    }
}

#[test]
fn only_main_links_survive_an_interruption() {
    // The worker is away for an hour, half-way through an hour of computing.
    for (away_at, redone) in [(0.5, 0.5), (4.5, 0.0), (9.5, 0.5)] {
        let away = format!(
            r#"fn next_state(worker) {{
                switch last_state() {{ "" => idle(hours({away_at})), "idle" => off(hours(1)), _ => idle(forever()) }}
            }}"#
        );
        let project =
            lab(r#"count: 1, scripts: { "away.rhai": {} }"#, &format!("initial: 1, {ANALYSIS}"), "");
        let run = project.file("away.rhai", away).metrics(&[]);
        assert_eq!(
            numbers(&run, ["cpu.redone", "chain_turnaround.max"]),
            [redone * HOUR, (11.0 + redone) * HOUR]
        );
    }
}

fn losing_first_tries() -> Project {
    let lose =
        r#"fn outcome(worker, task) { if task.workunit.tasks.len() == 1 { "lost" } else { "correct" } }"#;
    lab(r#"count: 1, scripts: { "lose.rhai": {} }"#, &format!("initial: 1, {ANALYSIS}"), "")
        .file("lose.rhai", lose)
}

#[test]
fn each_phase_has_its_own_deadline() {
    let run =
        losing_first_tries().metrics(&["--set", "workloads.jobs.scripts.fixed_length.final_deadline=30h"]);
    assert_eq!(number(&run, "chain_turnaround.max"), (10.0 + 48.0 + 8.0 * 6.0 + 30.0) * HOUR);
}

#[test]
fn the_workload_s_deadline_caps_each_phase_s_and_a_retry_s_factor_passes_to_no_later_link() {
    let project = losing_first_tries();
    let hours = |setting| number(&project.metrics(&["--set", setting]), "chain_turnaround.max") / HOUR;
    assert_eq!(hours("workloads.jobs.deadline=12h"), 10.0 + 12.0 + 8.0 * 6.0 + 12.0);
    let retries = r#"scheduler={"retries_first": {"deadline_factor": 0.5}}"#;
    assert_eq!(hours(retries), 10.0 + 48.0 + 8.0 * 6.0 + 48.0);
}

#[test]
fn a_phase_without_work_makes_no_link() {
    let project = lab("count: 1", &format!(r#"initial: 1, overhead: "1h", {ANALYSIS}"#), "");
    for (initial, last, links) in
        [(0.0, 0.0, 10.0), (0.0, 0.5, 6.0), (0.7, 0.3, 2.0), (1.0, 0.0, 1.0), (0.0, 1.0, 1.0)]
    {
        let shares =
            format!(r#"workloads.jobs.scripts.fixed_length={{"initial": {initial}, "final": {last}}}"#);
        let run = project.metrics(&["--set", &shares]);
        assert_eq!(numbers(&run, ["custom.links.max", "makespan"]), [links, (10.0 + links) * HOUR]);
    }
}

#[test]
fn packing_after_splitting_is_refused() {
    let project = lab("count: 1", &format!("initial: 1, {ANALYSIS}"), "");
    let error = project.run(&["scenario.ron", "--set", "workloads.jobs.scripts.pack={}"]).error();
    assert_contains(&error, "list it before `fixed_length`");
}

#[test]
fn the_first_replica_continues_the_chain_and_the_other_is_waste() {
    let run = metrics(&format!(
        r#"Scenario(
            workers: {{ "lab": (count: 2) }},
            workloads: {{ "jobs": (initial: 1, replicas: 2, {ANALYSIS}) }},
        )"#
    ));
    assert_eq!(
        numbers(&run, ["workunits.created", "cpu.useful", "cpu.redundant", "chain_turnaround.max"]),
        [10.0, 10.0 * HOUR, 10.0 * HOUR, 10.0 * HOUR]
    );
}

#[test]
fn a_chain_keeps_its_class_and_version_or_its_checkpoints_fail_to_load() {
    let workers = r#"count: 80, class: { "linux": 1, "windows": 1 }, traits: { "app_version": { "32": 1, "64": 1 } },
        scripts: { "checkpoint_failures": { "alike": 0 } }"#;
    let project = lab(workers, &format!("initial: 20, {ANALYSIS}"), "");
    let errors = |args: &[&str]| {
        let run = project.metrics(args);
        assert_eq!(number(&run, "chains.done"), 20.0);
        number(&run, "tasks.error")
    };
    assert_eq!(errors(&[]), 0.0);
    assert_eq!(errors(&["--set", r#"scheduler={"same_class": {}}"#]), 0.0);
    // Each of the 180 later links fails on three workers in four if it may go anywhere.
    assert!(errors(&["--set", "workloads.jobs.scripts.fixed_length.pin=false"]) > 300.0);
    assert!((20.0..80.0).contains(&errors(&["--set", "workers.lab.scripts.checkpoint_failures.alike=0.2"])));
}

#[test]
fn a_worker_always_loads_its_own_checkpoint() {
    let workers = r#"count: 1, scripts: { "checkpoint_failures": { "alike": 1 } }"#;
    assert_eq!(lab(workers, &format!("initial: 1, {ANALYSIS}"), "").metrics(&[])["tasks"]["error"], 0);
}

/// The first chain's third link fails at its first two tries.
fn with_a_bad_link() -> Project {
    let fail = r#"track("run", "failures", 0);
        fn outcome(worker, task) {
            if task.workunit.link != 2 || run.failures == 2 { return "correct"; }
            run.failures += 1;
            "error"
        }"#;
    let workload = format!(r#"every: "1d", count: 2, max_errors: 0, {ANALYSIS}"#);
    lab(r#"count: 1, scripts: { "fail.rhai": {} }"#, &workload, "").file("fail.rhai", fail)
}

#[test]
fn a_failed_link_fails_its_chain_unless_a_script_retries_it() {
    let project = with_a_bad_link();
    let outcome = |retries: u32| {
        let retry = format!(r#"workloads.jobs.scripts.retry_failed={{"retries": {retries}}}"#);
        numbers(
            &project.metrics(&["--set", &retry]),
            ["chains.done", "chains.failed", "workunits.failed", "cpu.useful"],
        )
    };
    assert_eq!(outcome(0), [0.0, 2.0, 2.0, 4.0 * HOUR]);
    assert_eq!(outcome(1), [1.0, 1.0, 2.0, 12.0 * HOUR]);
    assert_eq!(outcome(2), [2.0, 0.0, 2.0, 20.0 * HOUR]);
}

#[test]
fn failed_chains_and_batches_are_in_the_report() {
    let args = ["scenario.ron", "--set", "workloads.jobs.count=12", "--set", "workloads.jobs.batch=4"];
    let project = with_a_bad_link();
    insta::assert_snapshot!(project.run(&[&args[..], &["--report", "page.html"]].concat()).success());
    for part in ["Chain turnaround CDF", "Chain turnaround density", "Batch turnaround CDF", "Chains failed"]
    {
        assert_contains(&project.read("page.html"), part);
    }
}

#[test]
fn lone_workunits_are_reported_without_chains_or_batches() {
    let project = lab("count: 1", r#"initial: 3, size: "1 TFLOP""#, "");
    let text = project.run(&["scenario.ron", "--report", "page.html"]).success();
    for report in [text, project.read("page.html")] {
        assert!(["Chain", "chains", "Batch", "batch"].iter().all(|word| !report.contains(word)), "{report}");
    }
}

#[test]
fn an_unfinished_chain_counts_at_its_age_in_the_floor() {
    let workload = format!("initial: 1, batch: 1, {ANALYSIS}");
    let run = lab("count: 1", &workload, r#"duration: "4.5h""#).metrics(&[]);
    assert_eq!(
        run["chains"],
        json!({ "created": 1, "done": 0, "failed": 0, "surplus": 0, "unfinished": 1, "wrong": 0 })
    );
    assert_eq!(
        numbers(&run, ["unfinished_age.max", "chain_turnaround_floor.max", "batch_turnaround_floor.max"]),
        [0.5 * HOUR, 4.5 * HOUR, 4.5 * HOUR]
    );
}

#[test]
fn a_link_inherits_settings_and_the_state_of_its_chain_but_not_of_its_predecessor() {
    let script = r#"track("chain", "along", 0); track("workunit", "own", 0); counter("along"); counter("own");
        fn on_done(workunit) {
            workunit.along += 1;
            workunit.own += 1;
            if workunit.link < 3 { let next = workunit.follow(); next.size *= 2.0; return; }
            count("along", workunit.along);
            count("own", workunit.own);
        }"#;
    let project = lab("count: 1", r#"initial: 2, size: "1 GFLOP", scripts: { "s.rhai": {} }"#, "")
        .file("s.rhai", script);
    for mode in [&[][..], &["--interpret"]] {
        assert_eq!(
            numbers(&project.metrics(mode), ["custom.along", "custom.own", "makespan"]),
            [8.0, 2.0, 30.0]
        );
    }
}

#[test]
fn a_chain_cannot_fork_or_be_followed_early() {
    for (script, message) in [
        ("fn on_done(w) { w.follow(); w.retry(); }", "workunit 0 already has a next link"),
        ("fn on_create(w) { w.follow(); }", "`on_create` cannot use `follow`"),
        ("fn on_create(w) { w.origin; }", "no earlier link of the chain is done"),
    ] {
        let project = lab("count: 1", r#"initial: 1, size: "1 GFLOP", scripts: { "s.rhai": {} }"#, "");
        assert_contains(&project.file("s.rhai", script).run(&["scenario.ron"]).error(), message);
    }
}

#[test]
fn packed_analyses_share_an_overhead_and_are_drawn_one_by_one() {
    let workload = r#"initial: 400, size: Exponential(mean: "60 GFLOP"), overhead: "5min",
        scripts: { "pack": { "analyses": 25 } }"#;
    let run = lab("count: 400", workload, "").metrics(&[]);
    // A sum of 25 draws has a deviation of 5 minutes, where 25 times one draw would have 25.
    let [mean, deviation] = numbers(&run, ["turnaround.mean", "turnaround.stddev"]).map(|time| time / 60.0);
    assert!((mean - 30.0).abs() < 1.0 && (deviation - 5.0).abs() < 0.75, "{mean} ± {deviation}");
}

/// Forty chains of up to 77 links. `drop.rhai` gives up those that reach 60.
fn ranked(goal: &str, variant: &str) -> Value {
    let workload = r#"initial: 40, batch: 40, size: Uniform(min: "30 TFLOP", max: "300 TFLOP"),
        scripts: { "fixed_length": {} }"#;
    let design = format!(r#"replications: 4, variants: {{ "all": {{}}, "other": {{ {variant} }} }}, {goal}"#);
    lab("count: 40", workload, &design)
        .file("drop.rhai", "fn on_create(workunit) { if workunit.link == 60 { workunit.abort(); } }")
        .json(&[])
}

#[test]
fn dropping_long_chains_is_not_speed_though_few_workunits_fail() {
    let drop = r#""scheduler": { "drop.rhai": {} }"#;
    let keep_first = r#""workloads.jobs.scripts.keep_first": { "needed": 30 }"#;
    for (metric, variant) in
        [("chain_turnaround.p50", drop), ("makespan", drop), ("chain_turnaround.p50", keep_first)]
    {
        let report = ranked(&format!(r#"best: (minimise: "{metric}")"#), variant);
        let [all, other] = [0, 1].map(|cell| &report["cells"][cell]["metrics"]);
        assert!(number(other, metric) < 0.9 * number(all, metric));
        assert!(number(other, "workunits.failed") < 0.01 * number(other, "workunits.created"));
        assert_eq!(report["comparisons"][0]["verdict"], "cannot_be_ranked");
        assert_eq!(report["best"]["winner"], 0);
    }
    for metric in ["batches.t100", "makespan"] {
        assert_eq!(ranked(&format!(r#"best: (minimise: "{metric}")"#), keep_first)["best"]["winner"], 1);
    }
}

#[test]
fn cutting_work_into_links_is_judged_by_whole_chains() {
    let cut = r#""workloads.jobs.scripts.fixed_length.length": "30min", "workloads.jobs.overhead": "1min""#;
    // The batch leads by default, and the links never do.
    assert_eq!(ranked("", cut)["comparisons"][0]["differences"][0]["metric"], "batches.t100");
    let design = format!(r#"replications: 4, variants: {{ "all": {{}}, "other": {{ {cut} }} }}"#);
    let unbatched =
        r#"initial: 40, size: Uniform(min: "30 TFLOP", max: "300 TFLOP"), scripts: { "fixed_length": {} }"#;
    let report = lab("count: 40", unbatched, &design).json(&[]);
    let comparison = &report["comparisons"][0];
    assert_eq!(comparison["differences"][0]["metric"], "chain_turnaround.mean");
    assert_eq!(comparison["verdict"], "higher");
}

/// Adds up each chain's accepted work apart from `fixed_length`, and each chain's true size.
const AUDIT: &str = r#"counter("submitted"); counter("accepted"); histogram("share_done");
    track("chain", "whole", 0.0); track("chain", "so_far", 0.0);
    fn on_create(workunit) {
        if workunit.whole == 0.0 { workunit.whole = workunit.size; count("submitted", workunit.size); }
    }
    fn on_done(workunit) {
        workunit.so_far += workunit.canonical.work;
        count("accepted", workunit.canonical.work);
        if workunit.link > 0 && workunit.time_limit == forever() { record("share_done", workunit.so_far / workunit.whole); }
    }"#;

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn work_is_neither_lost_nor_counted_twice(
        seed in 0..1000u32,
        replicas in 1..=3u32,
        minutes in 20..200u32,
        [error, lost] in [0.05..0.25, 0.05..0.25],
        same_speed: bool,
    ) {
        let speed = if same_speed { r#""1 GFLOPS""# } else { r#"LogNormal(median: "1 GFLOPS", sigma: 0.7)"# };
        let workers = format!(
            r#"count: 20, speed: {speed},
            scripts: {{ "on_off": {{}}, "failure_rates": {{ "error": {error}, "lost": {lost} }} }}"#
        );
        let workload = format!(
            r#"initial: 12, size: Uniform(min: "10 TFLOP", max: "60 TFLOP"), replicas: {replicas}, max_errors: 0,
            checkpoint: "10min",
            scripts: {{
                "audit.rhai": {{}},
                "fixed_length": {{ "length": "{minutes}min", "main_deadline": "4h" }},
                "retry_failed": {{ "retries": 1000 }},
            }}"#
        );
        let run = lab(&workers, &workload, &format!("seed: {seed}")).file("audit.rhai", AUDIT).metrics(&[]);
        let [submitted, accepted, useful] = numbers(&run, ["custom.submitted", "custom.accepted", "cpu.useful"]);
        prop_assert!(numbers(&run, ["tasks.error", "tasks.timed_out", "workunits.failed"]).iter().all(|&count| count > 0.0));
        prop_assert_eq!(numbers(&run, ["chains.done", "custom.share_done.count"]), [12.0; 2]);
        let shares = numbers(&run, ["custom.share_done.min", "custom.share_done.max"]);
        prop_assert!(shares.iter().all(|share| (share - 1.0).abs() < 1e-12));
        prop_assert!((accepted / submitted - 1.0).abs() < 1e-12);
        prop_assert!(!same_speed || (useful - submitted / 1e9).abs() < 1e-3);
    }
}
