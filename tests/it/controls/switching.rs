//! Switching workers on and off, and sharing their cores.

use super::{HOUR, assert_metrics, assert_within, get, with_script};
use crate::common::{Project, metrics};

#[test]
fn a_worker_boots_when_it_is_switched_on_and_its_script_hears_each_state() {
    let scenario = r#"Scenario(
        workers: { "w": (count: 1, power: { "off": "1 W", "on": "10 W", "boot": "90 W" }, price: 3600, scripts: { "s.rhai": {} }) },
        workloads: { "job": (every: "100s", count: 1, size: "10 GFLOP") })"#;
    let script = r#"curve("at", "state", ["off", "busy", "idle"]);
        fn on_start() { worker(0).switch_off(); set_timer("boot", 100); }
        fn on_timer(name) { worker(0).switch_on(30); }
        fn on_state(worker) { record("at", worker.state, now()); }"#;
    assert_metrics(
        &with_script(scenario, script),
        &[
            ("makespan", 140.0),
            ("energy", 100.0 + 30.0 * 100.0 + 10.0 * 10.0),
            ("cost", 40.0),
            ("custom.at.state.off.count", 1.0),
            ("custom.at.state.busy.mean", 100.0),
            ("custom.at.state.idle.mean", 130.0),
        ],
    );
}

#[test]
fn m_m_1_with_a_set_up_time_has_the_delay_and_power_of_its_closed_form() {
    // Service takes 60 s on average. The formulas are Welch's (1964), for a server that sleeps once it is empty.
    let (rate, load, boot) = (1.0 / 150.0, 0.4, 90.0);
    let run = metrics(
        r#"Scenario(replications: 4, workers: { "server": (count: 1, power: { "off": "5 W", "on": "100 W", "boot": "150 W", "core": "100 W" }) },
            workloads: { "job": (every: Exponential(mean: "150s"), count: 40000, size: Exponential(mean: "60 GFLOP")) },
            scheduler: { "sleep_when_idle": { "idle": "0s", "boot": "90s" } })"#,
    );
    let delay = 60.0 / (1.0 - load) + boot * (2.0 + rate * boot) / (2.0 * (1.0 + rate * boot));
    assert_within(&run, "turnaround.mean", delay, 0.02);
    let off = (1.0 - load) / (1.0 + rate * boot);
    let watts = 5.0 * off + 250.0 * off * rate * boot + 200.0 * load;
    assert_within(&run, "energy", watts * get(&run, "end"), 0.01);
}

#[test]
fn a_pool_sleeps_after_its_idle_time_and_only_as_many_wake_as_are_needed() {
    let run = metrics(
        r#"Scenario(duration: "10h", workers: { "pool": (count: 5, cores: 2, price: 1) },
            workloads: { "job": (every: "5h", count: 3, batch: 3, size: "3.6 TFLOP") },
            scheduler: { "sleep_when_idle": { "idle": "30min", "boot": "6min" } })"#,
    );
    assert_metrics(&run, &[("turnaround.max", 1.1 * HOUR), ("cost", 5.0 * 0.5 + 2.0 * 1.6)]);
}

#[test]
fn tasks_share_the_cores_exactly() {
    // Three share two cores until the first ends at 1.5 h, and the others then have a core each.
    let run = metrics(
        r#"Scenario(workers: { "w": (count: 1, cores: 2, time_shared: true, power: { "core": "1 W" }) },
            workloads: { "short": (initial: 1, size: "3.6 TFLOP"), "long": (initial: 2, size: "7.2 TFLOP") })"#,
    );
    assert_eq!((get(&run, "turnaround.min"), get(&run, "makespan")), (1.5 * HOUR, 2.5 * HOUR));
    assert_metrics(&run, &[("cpu.useful", 5.0 * HOUR), ("utilisation", 1.0), ("energy", 5.0 * HOUR)]);
}

#[test]
fn processor_sharing_stretches_every_size_alike() {
    // In M/G/1-PS, a job of size x takes x / (1 - load) on average, whatever the other sizes are.
    let project = Project::scenario(
        r#"Scenario(duration: "30d", workers: { "w": (count: 1, time_shared: true) },
            workloads: {
                "small": (every: Exponential(mean: "50s"), size: "10 GFLOP"),
                "large": (every: Exponential(mean: "400s"), size: "120 GFLOP"),
            })"#,
    );
    let run = project.metrics(&[]);
    assert_within(&run, "workloads.small.turnaround.mean", 20.0, 0.03);
    assert_within(&run, "workloads.large.turnaround.mean", 240.0, 0.03);
    assert_eq!(get(&run, "wait.max"), 0.0);
}

/// Nine volunteers take an hour and the tenth a day. A rented machine takes two hours.
const TAIL: &str = r#"Scenario(
    workers: { "quick": (count: 9), "slow": (count: 1, speed: "40 MFLOPS"), "pool": (count: 5, speed: "0.5 GFLOPS", price: 1) },
    workloads: { "job": (initial: 10, batch: 10, size: "3.6 TFLOP", checkpoint: "30min") },
    scheduler: { "rent_for_tail": { "boot": "6min" } })"#;

#[test]
fn one_machine_is_rented_for_one_straggler() {
    assert_metrics(&metrics(TAIL), &[("batches.t100", 3.1 * HOUR), ("cost", 2.1)]);
}

#[test]
fn the_task_of_a_spot_machine_moves_on_with_its_checkpoint() {
    // The market takes the first machine away after 1.25 h of computing, of which one hour is saved.
    let market = r#"fn next_state(worker) {
        if worker.id > 10 { idle(forever()) } else if last_state() == "" { idle(minutes(141)) } else { off(forever()) } }"#;
    let run = with_script(&TAIL.replace("price: 1", r#"price: 1, scripts: { "s.rhai": {} }"#), market);
    let expected = [
        ("batches.t100", 3.45 * HOUR),
        ("cost", 2.45),
        ("cpu.redone", 0.25 * HOUR),
        ("workers.pool.cpu.useful", 2.0 * HOUR),
    ];
    assert_metrics(&run, &expected);
}

#[test]
fn all_that_the_waiting_work_needs_is_started_at_once() {
    // The work comes at 1 h, when all are asleep. It takes 6 min to boot and an hour to compute.
    let turnaround = |workers: &str, workloads: &str| {
        let run = metrics(&format!(
            r#"Scenario(workers: {{ {workers} }}, workloads: {{ {workloads} }},
                scheduler: {{ "sleep_when_idle": {{ "idle": "0s", "boot": "6min" }} }})"#
        ));
        (get(&run, "turnaround.max"), get(&run, "cost") / 1.1)
    };
    let job = r#"every: "1h", size: "3.6 TFLOP""#;
    for (workers, workloads, started) in [
        (
            r#""card": (count: 1, resources: { "gpu": 1 }, price: 1), "plain": (count: 3, cores: 8, price: 1)"#,
            format!(
                r#""cpu": ({job}, count: 1), "gpu": ({job}, count: 1, priority: 1, needs: {{ "gpu": 1 }})"#
            ),
            2.0,
        ),
        (r#""w": (count: 4, cores: 8, price: 1)"#, format!(r#""a": ({job}, count: 1, quorum: 2)"#), 2.0),
        (
            r#""w": (count: 6, workers_per_owner: 3, price: 1)"#,
            format!(r#""a": ({job}, count: 1, quorum: 2)"#),
            2.0,
        ),
        (
            r#""w": (count: 5, cores: 8, resources: { "gpu": 1 }, price: 1)"#,
            format!(
                r#""cpu": ({job}, count: 9, batch: 9), "gpu": ({job}, count: 3, batch: 3, needs: {{ "gpu": 1 }})"#
            ),
            // The first is filled by the tasks that came first, and its card stays idle.
            4.0,
        ),
    ] {
        let (longest, cost) = turnaround(workers, &workloads);
        assert!(
            (longest - 1.1 * HOUR).abs() < 0.01 && (cost - started).abs() < 0.01,
            "{longest} s and {cost} of {workers}"
        );
    }
}

#[test]
fn replicas_are_rented_from_different_owners_at_once() {
    // Both volunteers would take a day, so each replica needs a machine, and the first three have one owner.
    let run = metrics(
        r#"Scenario(
        workers: { "slow": (count: 2, speed: "40 MFLOPS"), "pool": (count: 6, workers_per_owner: 3, price: 1) },
        workloads: { "job": (initial: 1, batch: 1, quorum: 2, size: "3.6 TFLOP") },
        scheduler: { "rent_for_tail": { "boot": "6min", "after": 0 } })"#,
    );
    assert_metrics(&run, &[("batches.t100", 1.1 * HOUR), ("cost", 2.2)]);
}

#[test]
fn work_that_waits_for_workers_that_are_switched_off_is_explained() {
    let project = Project::scenario(
        r#"Scenario(workers: { "w": (count: 2) }, workloads: { "a": (every: "1h", count: 1, size: "1 TFLOP") }, scheduler: { "s.rhai": {} })"#,
    );
    let project =
        project.file("s.rhai", "fn on_start() { for worker in workers() { worker.switch_off(); } }");
    crate::common::assert_contains(
        &project.json(&[])["warnings"].to_string(),
        "switched off and not on again: 2",
    );
}

#[test]
fn a_long_queue_starts_one_worker_for_each_task() {
    // The trickle keeps the script reading the queue all through the boot for the burst, and at its last instant too.
    let run = metrics(
        r#"Scenario(arrivals_until: "119s", workers: { "w": (count: 600, power: { "boot": "1 W" }) },
            workloads: { "burst": (every: "1min", batch: 100, size: "3.6 TFLOP"), "trickle": (every: "1s", size: "3.6 TFLOP") },
            scheduler: { "sleep_when_idle": { "idle": "0s", "boot": "1min" } })"#,
    );
    assert_metrics(&run, &[("energy", 60.0 * get(&run, "workunits.done"))]);
}
