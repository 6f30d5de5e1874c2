//! The reference project, with scripts making the decisions.

use std::process::Command;

use crate::harness::{Bench, Target, shared, show, side_by_side, simdsl};

fn project(settings: &[String]) -> Command {
    let mut command = simdsl(&[&shared("reference/scenario.ron"), "--threads", "1"]);
    command.args(settings.iter().flat_map(|setting| ["--set", setting]));
    command
}

/// With `scale` times the workers and the work.
fn scaled(bench: &Bench, scale: u32, rounds: usize, times_floor: f64, megabytes: f64) {
    let settings = [
        format!("workers.steady.count={}", 7000 * scale),
        format!("workers.flaky.count={}", 800 * scale),
        format!("workloads.search.initial={}", 800 * scale),
        format!("workloads.search.every={}s", 9.0 / f64::from(scale)),
    ];
    let [floor, ours] = side_by_side(rounds, [bench.floor(&[&format!("scale={scale}")]), project(&settings)]);
    let what = format!("{scale} × the size");
    show(&format!("{what}, floor.rs"), floor.cpu, "s", Target::None);
    show(&what, ours.cpu / floor.cpu, "× floor", Target::AtMost(times_floor));
    show(&what, ours.memory, "MB", Target::AtMost(megabytes));
}

pub fn run(bench: &Bench) {
    scaled(bench, 1, 15, 2.2, 30.0);
    scaled(bench, 10, 2, 1.7, 130.0);

    let mut interpreted = project(&[]);
    interpreted.arg("--interpret");
    let [floor, short, long, interpreted] =
        side_by_side(2, [bench.floor(&[]), project(&[]), project(&["duration=3400h".into()]), interpreted]);
    show("--interpret", interpreted.cpu / floor.cpu, "× floor", Target::None);
    show("ten times as long", long.cpu / short.cpu, "× time", Target::AtMost(11.0));
    show("ten times as long", long.memory / short.memory, "× memory", Target::AtMost(1.5));

    let tiny =
        r#"Scenario(workers: { "lab": (count: 2) }, workloads: { "job": (initial: 4, size: "1 TFLOP") })"#;
    let [tiny] = side_by_side(15, [simdsl(&[&bench.file("start.ron", tiny)])]);
    show("start-up", tiny.wall * 1e3, "ms", Target::AtMost(20.0));
}

pub fn million(bench: &Bench) {
    scaled(bench, 128, 1, 1.0, 1000.0);
}
