//! A BOINC project under all its rules, and with long queues that some workers can take nothing from.

use crate::harness::{Bench, Target, report, show, side_by_side, simdsl};

const SCENARIO: &str = "benches/speed/boinc.ron";
const STOCK_SCENARIO: &str = "benches/speed/stock_boinc.ron";
/// The tasks that `floor.rs` sends, and the pace of it at which the target is stated.
const FLOOR_TASKS: f64 = 417_781.0;
const FLOOR_PACE: f64 = 3e6;

/// A very fast worker alone in its class, which leaves a replica behind for every task that it takes.
const LONER: &str = r#"workers.loner=(count: 1, class: "rare", speed: "1 TFLOPS")"#;

pub fn run(bench: &Bench) {
    let backlog = "workloads.mfold.initial=300000";
    let client =
        ["workers.volunteers.scripts.client_backoff={}", "workers.volunteers.scripts.deferred_reports={}"];
    let choosy = [backlog, "scheduler.reliable_hosts={}", "scheduler.deadline_feasibility={}"];
    let cases: [(&str, &[&str], Target); 5] = [
        ("MFold, scaled to a floor of 3 million", &[], Target::AtLeast(400.0)),
        ("with back-off and deferred reports", &client, Target::None),
        ("with 900,000 tasks queued", &[backlog], Target::None),
        ("queued, and a fast worker alone in its class", &[backlog, LONER], Target::None),
        ("queued, with reliable hosts and feasibility", &choosy, Target::None),
    ];
    for (what, settings, target) in cases {
        show(what, pace(bench, SCENARIO, settings), "k tasks/s", target);
    }
    // With too little work, most calls bring nothing.
    for (what, every) in [("stock server and client, work in plenty", "3s"), ("short of work", "9s")] {
        let setting = format!("workloads.mfold.every={every}");
        show(what, pace(bench, STOCK_SCENARIO, &[&setting]), "k tasks/s", Target::AtLeast(300.0));
    }
}

/// The thousands of tasks in a CPU-second, on a machine where the floor has [`FLOOR_PACE`].
fn pace(bench: &Bench, scenario: &str, settings: &[&str]) -> f64 {
    let command = || {
        let mut command = simdsl(&[scenario, "--threads", "1"]);
        command.args(settings.iter().flat_map(|setting| ["--set", setting]));
        command
    };
    let sent = report(command())["cells"][0]["metrics"]["tasks"]["sent"].as_f64().unwrap();
    let [floor, ours] = side_by_side(5, [bench.floor(&[]), command()]);
    sent / ours.cpu * FLOOR_PACE / (FLOOR_TASKS / floor.cpu) / 1e3
}
