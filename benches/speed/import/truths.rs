//! How well imports and forecasts do on generated projects, with settings that the recordings do not have.

use std::fs;

use serde_json::Value;

use super::START;
use super::project::Project;
use crate::harness::{Bench, Target, report, show, simdsl};

const USUAL: Project = Project {
    hosts: 96,
    batches: 7,
    hours: 78,
    estimate: 10.8e12,
    deadline_hours: 24,
    quorum: 2,
    replicas: 2,
    buffer: [0.1, 0.5],
    options: &[],
};
const LIMITED: Project = Project { deadline_hours: 10, options: &[("max_wus_in_progress", 2)], ..USUAL };
const RELIABLE: &[(&str, u64)] = &[("reliable_on_priority", 1), ("reliable_priority_on_over", 1)];

#[rustfmt::skip]
const SETTINGS: [(&str, Project); 14] = [
    ("a new project's settings", USUAL),
    ("two tasks a core, and a deadline of 10 h", LIMITED),
    ("quorum 1", Project { quorum: 1, replicas: 1, ..USUAL }),
    ("quorum 3", Project { quorum: 3, replicas: 3, ..USUAL }),
    ("quorum 2 of 3", Project { replicas: 3, ..USUAL }),
    ("a deadline of 6 h", Project { deadline_hours: 6, ..USUAL }),
    ("a deadline of a week", Project { deadline_hours: 168, ..USUAL }),
    ("a grace period", Project { deadline_hours: 10, options: &[("report_grace_period", 21_600)], ..USUAL }),
    ("a quota of 4", Project { options: &[("daily_result_quota", 4)], ..USUAL }),
    ("one task a reply, once an hour", Project { options: &[("max_wus_to_send", 1), ("min_sendwork_interval", 3600)], ..USUAL }),
    ("retries for reliable hosts", Project { options: RELIABLE, ..USUAL }),
    ("short tasks, two a core", Project { estimate: 2e12, deadline_hours: 72, ..LIMITED }),
    ("small buffers", Project { buffer: [0.02, 0.05], ..USUAL }),
    ("large buffers", Project { buffer: [1.0, 1.0], deadline_hours: 48, ..USUAL }),
];
const REPLAYED_PROJECTS: u64 = 3;
const FORECAST_PROJECTS: u64 = 30;

pub fn run(bench: &Bench) {
    let (dumps, study) = (bench.path("dumps"), bench.path("study"));
    let first_cell = |options: &[&str], replications: &str| -> Value {
        let _ = fs::remove_dir_all(&study);
        assert!(
            simdsl(&["import", "boinc", &dumps, &study]).args(options).output().unwrap().status.success()
        );
        report(simdsl(&[&format!("{study}/scenario.ron"), "--replications", replications]))["cells"][0].take()
    };

    println!(
        "  The worst error in the mean, p50 and p90 of turnaround, averaged over {REPLAYED_PROJECTS} projects"
    );
    for (name, project) in SETTINGS {
        let worst = (1..=REPLAYED_PROJECTS).map(|seed| {
            project.record(bench, seed, &dumps);
            let cell = first_cell(&[], "10");
            let error =
                |it: &Value| it["simulated"].as_f64().unwrap() / it["observed"].as_f64().unwrap() - 1.0;
            cell["observed"].as_array().unwrap()[..3].iter().map(|it| error(it).abs()).fold(0.0, f64::max)
        });
        show(name, 100.0 * worst.sum::<f64>() / REPLAYED_PROJECTS as f64, "%", Target::AtMost(15.0));
    }

    // Batches go on arriving, as a forecast expects, and the run is long enough for those that are forecast to end.
    let (mut held, mut late, mut all) = (0.0, 0.0, 0.0);
    for seed in 1..=FORECAST_PROJECTS {
        let project = Project { hosts: 24, batches: 20, hours: 220, ..[USUAL, LIMITED][seed as usize % 2] };
        let ends = project.record(bench, seed, &dumps);
        for moment in [12, 22, 42, 60].map(|hours| hours * 3600) {
            let cell = first_cell(&["--at", &(START + moment).to_string()], "19");
            for forecast in cell["forecasts"].as_array().unwrap() {
                let batch: usize = forecast["batch"].as_str().unwrap().parse().unwrap();
                let is_by = |name: &str| ends[batch - 1] - moment as f64 <= forecast[name].as_f64().unwrap();
                (held, late, all) =
                    (held + f64::from(is_by("bound")), late + f64::from(is_by("median")), all + 1.0);
            }
        }
    }
    show(
        &format!("of {all} forecasts, 90% bounds that held"),
        100.0 * held / all,
        "%",
        Target::AtLeast(85.0),
    );
    show("medians that were too late", 100.0 * late / all, "%", Target::None);
}
