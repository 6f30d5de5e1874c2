//! GPUs and memory.

use super::{HOUR, assert_metrics, assert_refusals, get, with_script};
use crate::common::{Project, assert_contains, metrics, shared};

/// A task of `dock` takes an hour, and one of `fold` 50 minutes on the card.
const PC: &str = r#"Scenario(duration: "10d",
    workers: { "pc": (count: 1, cores: 8, resources: { "gpu": 1, "memory": "16 GB" }, runs: { "dock": 1, "fold": 50 }) },
    workloads: {
        "dock": (initial: 3000, size: "3.6 TFLOP", needs: { "memory": "1 GB" }, deadline: "9d"),
        "fold": (initial: 3000, size: "150 TFLOP", needs: { "gpu": 1, "memory": "4 GB" }, priority: 1, deadline: "9d"),
    })"#;

fn done(settings: &[&str]) -> [f64; 2] {
    let args: Vec<_> = settings.iter().flat_map(|setting| ["--set", setting]).collect();
    let run = Project::scenario(PC)
        .file("ten.rhai", "fn request(worker) { 10 - worker.tasks.len() }")
        .metrics(&args);
    ["dock", "fold"].map(|name| get(&run, &format!("workloads.{name}.workunits.done")))
}

#[test]
fn one_card_runs_one_task_beside_seven_on_the_cores() {
    assert_eq!(done(&[]), [7.0 * 240.0, 288.0]);
    // The card's task leaves 12 GB, which is enough for four of these.
    assert_eq!(done(&["workloads.dock.needs.memory=3GB"]), [4.0 * 240.0, 288.0]);
    assert_eq!(done(&["workloads.fold.needs.gpu=0.33"]), [4.0 * 240.0, 3.0 * 288.0]);
}

#[test]
fn a_buffer_keeps_both_the_card_and_the_cores_busy() {
    for scripts in
        [r#"{"work_buffer": {}}"#, r#"{"work_buffer": {}, "earliest_deadline": {}}"#, r#"{"ten.rhai": {}}"#]
    {
        let [dock, fold] = done(&[&format!("workers.pc.scripts={scripts}")]);
        assert!(dock > 0.9 * 1680.0 && (0.9 * 288.0..=288.0).contains(&fold), "{scripts}: {dock}, {fold}");
    }
}

#[test]
fn every_scheduler_spreads_tasks_over_the_cards() {
    let project = Project::scenario(
        r#"Scenario(workers: { "gpu": (count: 4, cores: 4, resources: { "gpu": 1 }), "plain": (count: 2, cores: 4) },
            workloads: { "fold": (initial: 16, size: "3.6 TFLOP", needs: { "gpu": 1 }) })"#,
    );
    let schedulers =
        "fcfs easy conservative workqueue random self_scheduling olb met mct min_min max_min sufferage heft";
    for name in schedulers.split(' ') {
        let run = project.metrics(&["--set", &format!(r#"scheduler={{"{name}": {{}}}}"#)]);
        assert_eq!(get(&run, "makespan"), 4.0 * HOUR, "{name}");
    }
}

#[test]
fn backfilling_does_not_delay_a_job_that_waits_for_memory() {
    // `big` must wait an hour for `first`. `long` fits beside `first`, but not beside `big`.
    let project = Project::scenario(
        r#"Scenario(workers: { "node": (count: 1, cores: 8, resources: { "memory": "10 GB" }) },
            workloads: {
                "first": (initial: 1, size: "3.6 TFLOP", needs: { "memory": "5 GB" }),
                "big": (initial: 1, size: "3.6 TFLOP", needs: { "memory": "8 GB" }),
                "long": (initial: 1, size: "7.2 TFLOP", needs: { "memory": "4 GB" }),
                "short": (initial: 1, size: "1.8 TFLOP", needs: { "memory": "4 GB" }),
            })"#,
    );
    for name in ["easy", "conservative"] {
        let run = project.metrics(&["--set", &format!(r#"scheduler={{"{name}": {{}}}}"#)]);
        let waits =
            ["big", "long", "short"].map(|job| get(&run, &format!("workloads.{job}.wait.mean")) / HOUR);
        assert_eq!(waits, [1.0, 2.0, 0.0], "{name}");
    }
}

#[test]
fn a_worker_whose_card_is_taken_is_not_asked_about_each_new_task() {
    let scenario = r#"Scenario(workers: { "pc": (count: 200, cores: 4, resources: { "gpu": 1 }) },
        workloads: { "fold": (initial: 200, every: "1s", count: 1000, size: "3.6 TFLOP", needs: { "gpu": 1 }) },
        scheduler: { "s.rhai": {} })"#;
    let run = with_script(scenario, r#"counter("asked"); fn admit(worker) { count("asked"); true }"#);
    assert_metrics(&run, &[("makespan", 5.0 * HOUR), ("custom.asked", 1200.0)]);
}

#[test]
fn a_freed_card_takes_a_task_that_arrives_later() {
    let run = metrics(
        r#"Scenario(workers: { "pc": (count: 1, cores: 4, resources: { "gpu": 1 }) },
            workloads: { "fold": (every: "2h", count: 3, size: "3.6 TFLOP", needs: { "gpu": 1 }) })"#,
    );
    assert_metrics(&run, &[("makespan", 7.0 * HOUR)]);
}

#[test]
fn amounts_and_owners_may_come_from_columns() {
    let project = Project::scenario(
        r#"Scenario(workers: { "pc": (hosts: "hosts.csv", resources: { "memory": Column("memory") }, owner: Column("user")) },
            workloads: { "job": (initial: 2, quorum: 2, size: "3.6 TFLOP", needs: { "memory": "4 GB" }) })"#,
    );
    // The first is too small, and the next two have one owner. So the last must answer both, one at a time.
    let hosts = "speed (GFLOPS),cores,memory (GB),user\n1,4,2,a\n1,4,8,b\n1,4,8,b\n1,4,4,c\n";
    assert_metrics(
        &project.file("hosts.csv", hosts).metrics(&[]),
        &[("makespan", 2.0 * HOUR), ("tasks.valid", 4.0)],
    );
}

#[test]
fn no_owner_gets_two_replicas() {
    let scenario = r#"Scenario(workers: { "pc": (count: 12, workers_per_owner: 4), "own": (count: 5, owner: "lab") },
        workloads: { "job": (initial: 20, quorum: 4, size: "1 TFLOP", scripts: { "s.rhai": {} }) })"#;
    let script = r#"counter("owners"); fn on_done(workunit) { for task in workunit.tasks { count("owners", task.worker.owner); } }"#;
    assert_metrics(&with_script(scenario, script), &[("custom.owners", 20.0 * (4.0 + 8.0 + 12.0))]);
}

#[test]
fn needs_that_cannot_be_met_are_refused() {
    assert_refusals(
        PC,
        &[
            ("workloads.fold.needs.gpu=2", "no worker that runs this workload has so much `gpu`"),
            ("workloads.fold.needs.gpus=1", "no worker has the resource `gpus`"),
            ("workloads.dock.needs.memory=4", "`4` needs a unit"),
            ("workloads.fold.needs.gpu=-1", "cannot be negative"),
            ("workers.pc.resources.gpu=-1", "cannot be negative"),
            ("workers.pc.resources.gpu=1h", "a plain number or an amount of data"),
            ("workers.pc.resources.cores=4", "cannot be the name of a resource"),
            (r#"workers.pc.resources.gpu=Column("cards")"#, "no column or trait `cards`"),
        ],
    );
}

#[test]
#[ignore = "needs ../shared"]
fn the_shared_examples_run_unchanged() {
    Project::new().run(&[&shared("examples/gpu.ron")]).success();
    let results = Project::new().run(&[&shared("examples/checkpoints.ron"), "--format", "json"]).json();
    for (cell, hours) in results["cells"].as_array().unwrap().iter().zip([147.2, 118.5, 136.0]) {
        super::assert_within(&cell["metrics"], "turnaround.mean", hours * HOUR, 0.01);
    }
}

#[test]
fn a_resource_in_two_spellings_is_refused() {
    let project = Project::scenario(
        r#"Scenario(workers: { "a": (count: 1, resources: { "gpu": 1 }), "b": (count: 1, resources: { "GPUs": 1 }) },
            workloads: { "jobs": (initial: 1, size: "1 TFLOP", needs: { "gpu": 1 }) })"#,
    );
    assert_contains(&project.run(&["scenario.ron"]).error(), "another resource than `gpu`");
}

#[test]
fn too_few_owners_for_a_quorum_are_named_as_the_cause() {
    let project = Project::scenario(
        r#"Scenario(workers: { "a": (count: 4, owner: "lab") },
            workloads: { "jobs": (initial: 1, quorum: 2, size: "3.6 TFLOP") })"#,
    );
    let output = project.command(&["scenario.ron"]).output().unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stderr), "need another `owner`");
}

#[test]
fn sa_allows_for_the_wait_for_a_resource() {
    // The card is taken for an hour, and so are 6 of the 8 cores. A job that needs no card starts at once on its own 2
    // cores. One that must wait for the card anyway can then have 4, and takes half as long.
    let turnaround = |needs: &str| {
        let run = crate::common::metrics(&format!(
            r#"Scenario(workers: {{ "c": (count: 1, cores: 8, resources: {{ "gpu": 1 }}) }}, scheduler: {{ "easy": {{}} }},
                workloads: {{
                    "first": (initial: 1, cores: 6, size: "3.6 TFLOP", needs: {{ "gpu": 1 }}),
                    "job": (every: "1s", count: 1, cores: 2, size: "3.6 TFLOP", {needs}
                        scripts: {{ "sa": {{ "sizes": [4], "parallelism": 4, "variance": 0 }} }}),
                }})"#
        ));
        super::get(&run, "workloads.job.turnaround.max")
    };
    assert_eq!([turnaround(""), turnaround(r#"needs: { "gpu": 1 },"#)], [3600.0, 5399.0]);
}
