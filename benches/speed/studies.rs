//! What an event of each study costs, against one of the reference project.
//!
//! An event is a row that `--events` would write. Each cell runs once, and the cost of `simdsl check`
//! is left out, since an experiment pays it once however many runs it has.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::harness::{Bench, Target, report, shared, show, side_by_side, simdsl};

pub fn run(bench: &Bench) {
    let reference = shared("reference/scenario.ron");
    let reference_events = events(bench, &reference);
    show("events of the reference project", reference_events / 1e6, "million", Target::None);
    for study in studies() {
        let events = events(bench, &study);
        let [reference_run, reference_check, run, check] = side_by_side(
            if events < 1e7 { 5 } else { 1 },
            [once(&reference), simdsl(&["check", &reference]), once(&study), simdsl(&["check", &study])],
        );
        let usual = (reference_run.cpu - reference_check.cpu) / reference_events;
        let what = format!("{}, {events} events", study.trim_start_matches("scripts/"));
        show(&what, (run.cpu - check.cpu) / events / usual, "× reference", Target::AtMost(5.0));
    }
}

/// The scenarios in the folders of `scripts/`.
fn studies() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut studies: Vec<String> = entries(&root.join("scripts"))
        .filter(|path| path.is_dir())
        .flat_map(|folder| entries(&folder))
        .filter(|path| path.extension().is_some_and(|extension| extension == "ron"))
        .map(|path| path.strip_prefix(root).unwrap().display().to_string())
        .collect();
    studies.sort();
    studies
}

/// Without `best` and `search`, which add runs, and without expectations, which one run may miss.
fn once(scenario: &str) -> Command {
    let mut command = simdsl(&[scenario, "--threads", "1", "--replications", "1"]);
    command.args(["best", "search", "observed", "expect"].map(|key| format!("--set={key}=None")));
    command
}

fn events(bench: &Bench, scenario: &str) -> f64 {
    let rows = |cell: usize| {
        let mut command = once(scenario);
        command.args([
            "--cell",
            &cell.to_string(),
            "--events",
            "/dev/stdout",
            "--output",
            &bench.path("report"),
        ]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).split(b'\n').count();
        assert!(child.wait().unwrap().success(), "{command:?} failed");
        lines - 1
    };
    let cells = report(once(scenario))["cells"].as_array().unwrap().len();
    (0..cells).map(rows).sum::<usize>() as f64
}
