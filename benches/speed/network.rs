//! List scheduling, and moving data.

use std::fs;

use crate::harness::{Bench, Target, shared, show, side_by_side, simdsl};

const NETWORK: &str = r#"network: (
    sites: ["project", "internet"],
    links: { "uplink": (between: ["project", "internet"], bandwidth: "1 Gbit/s") },
),"#;
const LINES: &str = r#"line: LogNormal(median: "8 Mbit/s", sigma: 1),"#;

/// Writes the reference project with 5 MB in and out through one data server.
pub fn served(bench: &Bench, line: &str) -> String {
    let text = fs::read_to_string(shared("reference/scenario.ron"))
        .unwrap()
        .replace("seed: 1,", NETWORK)
        .replace("retry:", &format!(r#"site: "internet", {line} retry:"#))
        .replace("replicas:", r#"input: "5 MB", output: "5 MB", replicas:"#);
    bench.file("served.ron", text)
}

pub fn run(bench: &Bench) {
    let [floor, min_min] = side_by_side(10, [bench.floor(&[]), simdsl(&[&shared("examples/min_min.ron")])]);
    show("Min-min on 512 × 16", min_min.cpu / floor.cpu, "× floor", Target::AtMost(1.0));

    let reference = shared("reference/scenario.ron");
    for (what, line) in [("one data server", ""), ("a data server, and volunteers' own lines", LINES)] {
        let scenarios = [&reference, &served(bench, line)];
        let [plain, served] = side_by_side(10, scenarios.map(|path| simdsl(&[path, "--threads", "1"])));
        show(what, served.cpu / plain.cpu, "× without", Target::AtMost(2.0));
    }

    // The link grows with the crowd, so that the same share of the lines is at its cap.
    for (what, line) in [("100,000 transfers at once", ""), ("the same with lines of their own", LINES)] {
        let crowd = |count: u32| {
            let network = NETWORK.replace("1 Gbit/s", &format!("{} Mbit/s", 6 * count));
            let text = format!(
                r#"Scenario({network}
                    workers: {{ "crowd": (count: {count}, site: "internet", {line}) }},
                    workloads: {{ "job": (initial: {}, size: "1 MFLOP", input: Exponential(mean: "5 MB")) }},
                )"#,
                4 * count
            );
            simdsl(&[&bench.file(&format!("crowd{count}.ron"), text), "--threads", "1"])
        };
        let [few, many] = side_by_side(5, [crowd(10_000), crowd(100_000)]);
        show(what, many.cpu / few.cpu, "× 10,000", Target::AtMost(20.0));
    }
}
