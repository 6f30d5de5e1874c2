//! A year of KTH's log under the batch schedulers, and ten years of it.

use std::fmt::Write;
use std::fs;

use crate::harness::{Bench, Target, shared, show, side_by_side, simdsl};

pub fn run(bench: &Bench) {
    let scenario = shared("examples/backfill.ron");
    let with = |setting: &str| simdsl(&[&scenario, "--threads", "1", "--set", setting]);
    let longer = bench.file("longer.swf", repeated(&shared("data/swf/KTH-SP2-filtered.swf"), 10));
    let [floor, easy, fcfs, conservative, longer] = side_by_side(
        7,
        [
            bench.floor(&[]),
            simdsl(&[&scenario, "--threads", "1"]),
            with(r#"scheduler={ "fcfs": {} }"#),
            with(r#"scheduler={ "conservative": {} }"#),
            with(&format!("workloads.log.trace={longer:?}")),
        ],
    );
    show("KTH under easy", easy.cpu, "s", Target::None);
    show("KTH under easy", easy.cpu / floor.cpu, "× floor", Target::AtMost(2.0));
    show("KTH under fcfs", fcfs.cpu / floor.cpu, "× floor", Target::None);
    show("KTH under conservative", conservative.cpu / floor.cpu, "× floor", Target::None);
    show("a log ten times as long, under easy", longer.cpu / easy.cpu, "× KTH", Target::AtMost(11.0));
}

/// The log's jobs over and over, each round a year after the last.
fn repeated(path: &str, rounds: u64) -> String {
    let (log, mut longer) = (fs::read_to_string(path).unwrap(), String::new());
    for round in 0..rounds {
        for line in log.lines().filter(|line| !line.starts_with(';')) {
            if let [number, submit, rest @ ..] = &line.split_whitespace().collect::<Vec<_>>()[..] {
                let submit = submit.parse::<u64>().unwrap() + round * 365 * 86_400;
                writeln!(longer, "{number} {submit} {}", rest.join(" ")).unwrap();
            }
        }
    }
    longer
}
