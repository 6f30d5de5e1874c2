//! What the reports and the everyday commands say.

mod comparing;
mod hints;
mod leading;
mod publishing;
mod rows;
mod sweeping;
mod watching;

use std::collections::HashMap;

use crate::common::Project;

/// One worker and four workunits of an hour each, with further keys.
fn lab(more: &str) -> Project {
    Project::scenario(&format!(
        r#"Scenario(
            workers: {{ "lab": (count: 1, speed: "1 GFLOPS") }},
            workloads: {{ "jobs": (initial: 4, size: "3.6 TFLOP") }},
            {more}
        )"#
    ))
}

type Row = HashMap<String, String>;

fn table(csv: &str) -> Vec<Row> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn column(csv: &str, name: &str) -> Vec<String> {
    table(csv).iter().map(|row| row[name].clone()).collect()
}
