//! A day of as many hosts as SETI@home's table of processors counts, each drawn from it.

use std::fs;

use serde_json::Value;

use crate::harness::{Bench, Target, shared, show, side_by_side, simdsl};

/// The table gives speeds and cores. The availability, the failures and the work are made up: about
/// enough arrives to keep the hosts busy.
const SCENARIO: &str = r#"Scenario(
    duration: "1d",
    workers: {
        "volunteers": (
            count: 3_502_444,
            hosts: HOSTS,
            retry: "1h",
            scripts: {
                "on_off": { "on": Exponential(mean: "8h"), "off": Exponential(mean: "4h") },
                "failure_rates": { "lost": 0.02, "error": 0.02, "wrong": 0.01 },
            },
        ),
    },
    workloads: {
        "search": (initial: 3e6, every: "4ms", size: "24 TFLOP", quorum: 2, deadline: "48h"),
    },
)"#;

pub fn run(bench: &Bench) {
    let hosts = format!("{:?}", shared("data/boinc_hosts/seti-2016-cpu-models.tsv"));
    let scenario = bench.file("seti.ron", SCENARIO.replace("HOSTS", &hosts));
    let empty = ["--set", "duration=1ms", "--set", "workloads.search.initial=0"];
    let [check, start, day] = side_by_side(
        1,
        [
            simdsl(&["check", &scenario]),
            simdsl(&[&[&*scenario][..], &empty].concat()),
            simdsl(&[&scenario, "--format", "json", "--output", &bench.path("seti.json")]),
        ],
    );
    let report: Value = serde_json::from_slice(&fs::read(bench.path("seti.json")).unwrap()).unwrap();
    let metrics = &report["cells"][0]["metrics"];
    let millions = |count: &Value| count.as_f64().unwrap() / 1e6;
    show("hosts", millions(&metrics["workers"]["volunteers"]["count"]), "million", Target::None);
    show("tasks sent", millions(&metrics["tasks"]["sent"]), "million", Target::None);
    for (what, cost) in
        [("reading the table", check), ("starting every host, with no work", start), ("the day", day)]
    {
        show(what, cost.cpu, "s", Target::None);
        show(what, cost.memory, "MB", Target::None);
    }
}
