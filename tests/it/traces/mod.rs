//! Files of hosts, history, jobs and availability, and `simdsl trace`.

mod availability;
mod boinc;
mod clock;
mod columns;
mod damage;
mod fitting;
mod hosts;
mod logs;
mod profiles;
mod real;
mod recognition;
mod saving;

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::Value;
use simdsl::Problem;
use simdsl::internals::trace::{self, FileOptions, Recording, Trace};

use crate::common::{Project, repository};

/// Each of `traces/generated-*` that these tests read, and its format.
const SAMPLES: [(&str, &str); 12] = [
    ("cluster.swf", "Standard Workload Format"),
    ("cpu-load.csv", "samples"),
    ("cpu-models.tsv", "BOINC CPU table"),
    ("event_trace.tab", "intervals of availability"),
    ("host-export.xml", "BOINC host export"),
    ("hosts.csv", "table of hosts"),
    ("intervals.csv", "intervals of availability"),
    ("job_log.txt", "BOINC job log"),
    ("jobs.csv", "table of jobs"),
    ("lab-samples.csv", "samples"),
    ("office.avt", "on periods"),
    ("results.csv", "BOINC results"),
];

fn sample(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("traces/generated-{name}"))).unwrap()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Reads the project's file `f`, whatever its format.
fn read_any(project: &Project) -> Result<Trace, Problem> {
    trace::inspect(&project.path("f"), &FileOptions::default()).map(|(_, trace)| trace)
}

fn recording(project: &Project) -> Recording {
    trace::read(&project.path("f"), &FileOptions::default()).unwrap()
}

#[track_caller]
fn inspect(contents: impl AsRef<[u8]>) -> Value {
    Project::new().file("f", contents).run(&["trace", "inspect", "f", "--format", "json"]).json()
}

#[track_caller]
fn refusal(contents: impl AsRef<[u8]>) -> String {
    Project::new().file("f", contents).run(&["trace", "inspect", "f"]).error()
}

/// A scenario with one group and one workload, further top-level keys, and its files.
fn scenario(group: &str, workload: &str, rest: &str, files: &[(&str, &str)]) -> Project {
    let text =
        format!(r#"Scenario(workers: {{ "w": ({group}) }}, workloads: {{ "j": ({workload}) }}, {rest})"#);
    files.iter().fold(Project::scenario(&text), |project, (name, text)| project.file(name, text))
}

#[track_caller]
fn refused(project: &Project) -> String {
    project.run(&["scenario.ron"]).error()
}

/// A report's notes, a line each.
fn notes(report: &Value) -> String {
    let notes = report["notes"].as_array().into_iter().flatten();
    notes.map(|note| format!("{}\n", note.as_str().unwrap())).collect()
}

#[test]
fn every_format_is_known_by_its_contents() {
    for (name, format) in SAMPLES {
        assert_eq!(inspect(sample(name))["format"], format, "{name}");
    }
    assert_eq!(inspect("2 3 0\n1\n2\n3\n4\n5\n6\n")["figures"]["machines"], 3);
    assert_eq!(inspect("1.5,2.5\n3,4\n")["figures"]["run_times"], 4);
    assert_eq!(inspect("1,5;2,5\n3,5;4,5\n")["figures"]["mean_run_time"], 3.0);
    assert_eq!(inspect("1.5 2.5\n3 4\n")["figures"]["run_times"], 4);
    assert_eq!(inspect("time,bandwidth\n0,8 Mbit/s\n60,1 Mbit/s\n")["figures"]["most_bytes_a_second"], 1e6);
    assert_eq!(inspect("7 1 0 5\n8 0\n")["figures"]["nodes"], 2);
    assert!(refusal("Dear all,\nthe trace is attached.\n").contains("is in no known format"));
}

#[test]
fn inspect_shows_totals_and_oddities() {
    let text = Project::new().file("f", sample("event_trace.tab")).run(&["trace", "inspect", "f"]).success();
    insta::assert_snapshot!(text);
}
