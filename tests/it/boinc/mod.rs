//! A BOINC project: the model's mechanisms, the stdlib's rules and the worked cases.
//!
//! Workers run at 1 GFLOPS unless a test says otherwise, so 3.6 TFLOP is an hour.

mod cases;
mod client;
mod failures;
mod impossible;
mod mechanisms;
mod recordings;
mod scheduling;
mod stock_client;
mod stock_server;
mod validation;

use serde::Deserialize;
use serde_json::Value;

use crate::common::{Project, repository};

/// A scenario without its `Scenario(..)`, and the scripts that it names.
struct Case(Project);

#[derive(Debug, Deserialize, PartialEq)]
struct Event {
    time: f64,
    event: String,
    worker: Option<u32>,
    workunit: Option<u32>,
    task: Option<u32>,
    workload: String,
}

#[derive(PartialEq)]
struct Run {
    metrics: Value,
    events: Vec<Event>,
    /// What scripts printed, and warnings.
    stderr: String,
}

fn case(body: &str) -> Case {
    Case(Project::scenario(&format!("Scenario({body})")))
}

impl Case {
    fn script(self, stem: &str, text: &str) -> Case {
        Case(self.0.file(&format!("{stem}.rhai"), text))
    }

    /// Runs it with these `--set`s, both lowered and interpreted, which must agree.
    #[track_caller]
    fn run(&self, settings: &[&str]) -> Run {
        let run = self.run_with(settings, &[]);
        assert!(run == self.run_with(settings, &["--interpret"]), "lowering changed the run");
        run
    }

    /// For a test of the script at `path`, which must make a difference.
    #[track_caller]
    fn run_needing(&self, path: &str) -> Run {
        let (with, without) = (self.run(&[]), self.run_with(&[&format!("{path}=None")], &[]));
        assert!(with.metrics != without.metrics || with.events != without.events, "`{path}` changes nothing");
        with
    }

    #[track_caller]
    fn run_with(&self, settings: &[&str], flags: &[&str]) -> Run {
        let flags = [&["--format", "json", "--events", "events.csv"], flags].concat();
        let output = self.0.run(&arguments(settings, &flags)).exits(0);
        let events = csv::Reader::from_path(self.0.path("events.csv")).unwrap().into_deserialize();
        Run {
            events: events.map(Result::unwrap).collect(),
            stderr: output.stderr.clone(),
            metrics: output.json()["cells"][0]["metrics"].take(),
        }
    }

    #[track_caller]
    fn error(&self, settings: &[&str]) -> String {
        self.0.run(&arguments(settings, &[])).error()
    }
}

fn arguments<'a>(settings: &[&'a str], flags: &[&'a str]) -> Vec<&'a str> {
    let settings = settings.iter().flat_map(|setting| ["--set", setting]);
    ["scenario.ron"].into_iter().chain(flags.iter().copied()).chain(settings).collect()
}

impl Run {
    #[track_caller]
    fn get(&self, metric: &str) -> f64 {
        let value = metric.split('.').fold(&self.metrics, |value, key| &value[key]);
        value.as_f64().unwrap_or_else(|| panic!("`{metric}` is {value}"))
    }

    #[track_caller]
    fn counts<const N: usize>(&self, metrics: [&str; N]) -> [u32; N] {
        metrics.map(|metric| self.get(metric) as u32)
    }

    #[track_caller]
    fn in_hours(&self, metric: &str) -> f64 {
        self.get(metric) / 3600.0
    }

    fn all<'a>(&'a self, event: &'a str) -> impl Iterator<Item = &'a Event> {
        self.events.iter().filter(move |found| found.event == event)
    }

    /// When each event of a kind happened.
    fn hours(&self, event: &str) -> Vec<f64> {
        self.all(event).map(|found| found.time / 3600.0).collect()
    }

    fn workers(&self, event: &str) -> Vec<u32> {
        self.all(event).filter_map(|found| found.worker).collect()
    }

    fn tasks(&self, event: &str) -> Vec<u32> {
        self.all(event).filter_map(|found| found.task).collect()
    }

    fn printed(&self) -> Vec<&str> {
        self.stderr.lines().take_while(|line| !line.to_lowercase().contains("warning")).collect()
    }

    /// Asserts that `part` is within four standard deviations of its expected share of `whole`.
    #[track_caller]
    fn assert_share(&self, part: &str, whole: &str, share: f64) {
        let (found, whole) = (self.get(part), self.get(whole));
        let spread = 4.0 * (whole * share * (1.0 - share)).sqrt();
        assert!((found - whole * share).abs() <= spread, "`{part}` is {found} of {whole}, not {share}");
    }
}

#[test]
fn the_manuals_project_runs_with_every_hook_lowered() {
    let manual = std::fs::read_to_string(repository("docs/topics/boinc.md")).unwrap();
    let project = Project::scenario(manual.split("```ron").nth(1).unwrap().split("```").next().unwrap());
    assert!(!project.run(&["check", "scenario.ron"]).success().contains("interpreted"));
    let metrics = project.metrics(&["--set", "duration=3d"]);
    assert!(metrics["workunits"]["done"].as_u64() > Some(1000) && metrics["tasks"]["invalid"] == 0);
}
