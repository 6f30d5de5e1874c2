//! The reference project, with scripts making the decisions.

use crate::harness::{Bench, Target, shared, show, side_by_side, simdsl};

pub fn run(bench: &Bench) {
    let scenario = shared("reference/scenario.ron");
    let [floor, ours] = side_by_side(15, [bench.floor(&[]), simdsl(&[&scenario, "--threads", "1"])]);
    show("floor.rs", floor.cpu, "s", Target::None);
    show("simdsl", ours.cpu, "s", Target::None);
    show("simdsl", ours.cpu / floor.cpu, "× floor", Target::AtMost(4.0));
    show("simdsl", ours.memory, "MB", Target::AtMost(60.0));

    let [floor, interpreted] =
        side_by_side(2, [bench.floor(&[]), simdsl(&[&scenario, "--threads", "1", "--interpret"])]);
    show("simdsl --interpret", interpreted.cpu / floor.cpu, "× floor", Target::None);

    let mut larger = simdsl(&[&scenario, "--threads", "1"]);
    for setting in [
        "workers.steady.count=70000",
        "workers.flaky.count=8000",
        "workloads.search.initial=8000",
        "workloads.search.every=0.9s",
    ] {
        larger.args(["--set", setting]);
    }
    let [floor, larger] = side_by_side(2, [bench.floor(&["scale=10"]), larger]);
    show("ten times the size", larger.cpu / floor.cpu, "× floor", Target::None);
    show("ten times the size", larger.memory, "MB", Target::None);
}
