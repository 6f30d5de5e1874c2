//! Sweeps and reports.

use crate::harness::{Bench, Target, shared, show, side_by_side, simdsl};

pub fn run(bench: &Bench) {
    let scenario = shared("reference/scenario.ron");
    let [plain, reporting] = side_by_side(
        15,
        [simdsl(&[&scenario]), simdsl(&[&scenario, "--report", &bench.path("report.html")])],
    );
    show("--report adds", 100.0 * (reporting.cpu / plain.cpu - 1.0), "%", Target::AtMost(15.0));

    let counts: Vec<String> = (1..=100).map(|count| count.to_string()).collect();
    let counts = counts.join(", ");
    let tiny = format!(
        r#"Scenario(
            workers: {{ "lab": (count: 4, scripts: {{ "on_off": {{}}, "failure_rates": {{ "error": 0.1 }} }}) }},
            workloads: {{ "job": (initial: 10, size: "3 TFLOP") }},
            scheduler: {{ "threshold": {{ "availability": 0.0 }} }},
            sweep: {{ "workers.lab.count": [{counts}], "workloads.job.initial": [{counts}] }},
        )"#
    );
    let [cells] = side_by_side(2, [simdsl(&[&bench.file("tiny.ron", tiny), "--format", "csv"])]);
    show("a cell of a 10,000-cell sweep", cells.cpu / 10.0, "ms", Target::AtMost(1.0));

    let thresholds = "[0.0, 0.25, 0.5, 0.75, 0.95]";
    let sweep = format!(
        r#"replications: 6, seed: 1,
        sweep: {{ "scheduler.threshold.availability": {thresholds}, "scheduler.threshold.reliability": {thresholds} }},"#
    );
    let sweep =
        bench.file("sweep.ron", std::fs::read_to_string(scenario).unwrap().replace("seed: 1,", &sweep));
    let [one, two] = side_by_side(1, ["1", "2"].map(|threads| simdsl(&[&sweep, "--threads", threads])));
    show("150 runs, two threads against one", one.wall / two.wall, "× faster", Target::AtLeast(1.7));
}
