//! Keeps `docs/reference/metrics.md` the same as the catalogue.

use super::catalogue::{BILL, CPU, GROUP, LINK, NETWORK, OPEN_BATCH, RUN, TASKS, WORK, declaration_of};
use super::declaration::{Entry, Source};
use super::{Over, Unit};
use crate::model::{CpuUse, TaskState};

const INTRODUCTION: &str = "# Metrics

<!-- Generated from src/experiment/metrics/catalogue.rs. Rewrite it with `UPDATE_DOCS=1 cargo test --lib reference`. -->

A metric's dotted name is its path in JSON, its column in CSV, and its name in [`expect` and `best`](../experiments.md).
Workunits created during `warmup`, and their tasks, are in no metric but `throughput`, `utilisation` and `makespan`.
Those that are still open at the end are counted all the same, as created and unfinished.
What a metric is measured over decides how [left-out work](../experiments.md#left-out-work) could flatter it.

`*` stands for `count`, `mean`, `stddev`, `min`, `p50`, `p90`, `p99` and `max`. Any other percentile, such as `p95` or `p99_9`,
is measured once the scenario names it, as in `show` or `expect`. Percentiles are within 0.05%, and the
rest are exact. `stddev` is that of the values within a run. A `_floor` also counts whatever is unfinished, at its
age, so it is a lower bound for all the work that has not failed. A `NAME` that holds dots is still one key in JSON.
";

const CUSTOM: &str = "
## Scripts' own

| Name | Measured over | Meaning |
|---|---|---|
| `custom.NAME` | Work done | A counter |
| `custom.NAME.*` | Finished chains | A histogram |
| `custom.NAME.AXIS.POINT.count`, `.mean`, `.stddev` | Finished chains | A point of a curve |
| `custom.NAME.count`, `.last`, `.mean`, `.min`, `.max` | Finished chains | A series. The mean is over its points, not over time |
";

fn rows<T>(table: &[Entry<T>]) -> String {
    let row = |Entry { declaration: it, source }: &Entry<T>| {
        let name = match source {
            Source::Count(_) | Source::Value(_) => format!("`{}`", it.name),
            Source::Histogram(_) => format!("`{}.*`", it.name),
            Source::Turnaround(_) => format!("`{0}.*`, `{0}_floor.*`", it.name),
        };
        let unit = match it.unit {
            Unit::Count | Unit::Number => "",
            Unit::Seconds => "s",
            Unit::CoreSeconds => "core-s",
            Unit::Share => "0 to 1",
            Unit::PerSecond => "1/s",
            Unit::Flops => "FLOPS",
            Unit::Bytes => "B",
            Unit::Joules => "J",
            Unit::Kilograms => "kg",
        };
        let over = match it.over {
            Over::Scenario => "The scenario".to_owned(),
            Over::Work => "Work done".to_owned(),
            Over::Period => "The time measured".to_owned(),
            Over::SettledWork => "Settled work".to_owned(),
            Over::Finished(level) => format!("Finished {}", level.name()),
            Over::Completion(level) => format!("The end of {}", level.name()),
        };
        format!("| {name} | {unit} | {over} | {} |\n", it.meaning)
    };
    table.iter().map(row).collect()
}

fn page() -> String {
    let sections = [
        ("Workunits, chains and batches", "Each workload has these too, under `workloads.NAME`.", rows(WORK)),
        (
            "Tasks and computing",
            "Each workload has these too, and each group under `workers.NAME`, for the tasks sent to it.",
            rows(TASKS) + &rows(CPU),
        ),
        (
            "Batches that are open at time zero",
            "These are under `workloads.NAME.open_batches.BATCH`.",
            rows(OPEN_BATCH),
        ),
        ("The whole run", "Those of the network exist only if there is one.", rows(RUN) + &rows(NETWORK)),
        ("Energy, carbon and cost", "Each group has these too, under `workers.NAME`.", rows(BILL)),
        ("Worker groups", "These are under `workers.NAME`.", rows(GROUP)),
        ("Links", "These are under `network.links.NAME`.", rows(LINK)),
    ];
    let sections = sections.map(|(title, scope, rows)| {
        format!(
            "\n## {title}\n\n{scope}\n\n| Name | Unit | Measured over | Meaning |\n|---|---|---|---|\n{rows}"
        )
    });
    [INTRODUCTION, &sections.concat(), CUSTOM].concat()
}

#[test]
fn the_manual_lists_the_catalogue() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference/metrics.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, page()).unwrap();
    }
    let written = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(written == page(), "run `UPDATE_DOCS=1 cargo test --lib reference`");
}

#[test]
fn every_state_of_a_task_and_every_use_of_computing_has_its_metric() {
    let states = TaskState::ALL.map(|state| ["tasks", state.name()]);
    for path in states.into_iter().chain(CpuUse::ALL.map(|(_, name)| ["cpu", name])) {
        assert_eq!(declaration_of(&path.map(str::to_owned)).name, path.join("."));
    }
}

#[test]
fn a_figure_has_the_declaration_of_its_histogram_whatever_its_workload_is_called() {
    for (path, name) in [
        ("workloads/custom/chain_turnaround_floor/p99", "chain_turnaround"),
        ("workers/waste/task_turnaround/mean", "task_turnaround"),
        ("workers/lab/count", "count"),
        ("network/links/bytes/utilisation", "utilisation"),
        ("network/transfer_time/max", "network.transfer_time"),
        ("custom/waste", "custom.NAME"),
        ("custom/turnaround/mean", "custom.NAME.*"),
    ] {
        assert_eq!(declaration_of(&path.split('/').map(str::to_owned).collect::<Vec<_>>()).name, name);
    }
}
