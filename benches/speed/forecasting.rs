//! The PFS study at its full size, and how forecasting grows with workers and with history.

use crate::harness::{Bench, Target, show, side_by_side, simdsl};

const VARIANTS: [&str; 10] = [
    "pfs",
    "random",
    "rap",
    "pfs_spread",
    "rap_piled",
    "pfs_last_week",
    "random_idle",
    "earliest_finish",
    "oracle",
    "dedicated",
];

const SCENARIO: &str = r#"Scenario(
    duration: "4w",
    sensor: (period: "1h"),
    workers: { "lab": (count: 10000, scripts: { "teaching_lab": {} }) },
    workloads: { "none": (size: "1 TFLOP") },
    scheduler: { "everyone.rhai": {} },
)"#;

const EVERYONE: &str = r#"fn on_end() {
    for worker in workers() {
        worker.cpu.next(0);
        for method in ["c45", "naive_bayes", "nearest_neighbour", "frequency", "majority"] {
            worker.predict(method, hours(12), hours(1));
        }
    }
}"#;

pub fn run(bench: &Bench) {
    for (cell, name) in VARIANTS.into_iter().enumerate() {
        let mut study = simdsl(&["scripts/pfs/scenario.ron", "--threads", "1", "--cell", &cell.to_string()]);
        study.args(["--set", "workloads.applications.scripts.trials.repeats=50"]);
        let [floor, study] = side_by_side(2, [bench.floor(&[]), study]);
        show(
            &format!("157,500 applications, {name}"),
            study.cpu / floor.cpu,
            "× floor",
            Target::AtMost(100.0),
        );
    }

    bench.file("everyone.rhai", EVERYONE);
    let scenario = bench.file("forecasting.ron", SCENARIO);
    let with = |setting| simdsl(&[&scenario, "--threads", "1", "--set", setting]);
    let [base, more_workers, more_history] = side_by_side(
        2,
        [with("workers.lab.count=2500"), with("workers.lab.count=10000"), {
            let mut longer = with("workers.lab.count=2500");
            longer.args(["--set", "duration=16w", "--set", "sensor.history=16w"]);
            longer
        }],
    );
    show("10,000 workers, 4 weeks, every method", more_workers.cpu, "s", Target::None);
    show("10,000 workers, 4 weeks, every method", more_workers.memory, "MB", Target::None);
    // Linear growth gives at most 4, and quadratic 16.
    show("four times the workers", more_workers.cpu / base.cpu, "×", Target::AtMost(5.0));
    show("four times the history", more_history.cpu / base.cpu, "×", Target::AtMost(5.0));
}
