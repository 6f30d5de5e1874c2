//! Replications, sweeps, expectations and the formats that carry them.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::common::{Project, assert_contains, shared};

/// Ten workunits side by side, each taking 1 to 3 hours, so the true mean turnaround is 2 hours.
fn lab(design: &str) -> Project {
    Project::scenario(&format!(
        r#"Scenario(
            workers: {{ "lab": (count: 10, speed: "1 GFLOPS") }},
            workloads: {{ "jobs": (initial: 10, size: Uniform(min: "3600 GFLOP", max: "10800 GFLOP")) }},
            {design}
        )"#
    ))
}

const GRID: &str = r#"
    replications: 4,
    variants: { "slow": {}, "fast": { "workers.lab.speed": "2 GFLOPS" } },
    sweep: { "workers.lab.count": [5, 10], "workloads.jobs.deadline": ["1d", "2d"] },
"#;

fn rows(project: &Project, args: &[&str]) -> Vec<HashMap<String, String>> {
    let text = project.run(&[&["scenario.ron", "--format", "csv"], args].concat()).success();
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[test]
fn a_single_run_has_whole_counts_and_null_for_no_data() {
    let report = lab("").json(&[]);
    let cell = &report["cells"][0];
    assert_eq!((&report["format"], &cell["runs"], &cell["ci95"]), (&json!(2), &json!(1), &json!({})));
    let counts = json!({ "created": 10, "done": 10, "failed": 0, "unfinished": 0, "wrong": 0, "killed": 0, "surplus": 0, "dropped": 0 });
    assert_eq!(cell["metrics"]["workunits"], counts);
    assert_eq!(cell["metrics"]["workloads"]["jobs"]["workunits"], counts);
    assert_eq!(cell["metrics"]["workers"]["lab"]["tasks"]["valid"], 10);
    assert_eq!(cell["metrics"]["unfinished_age"].get("mean"), Some(&Value::Null));
    assert_eq!(number(&cell["metrics"]["throughput"]), 10.0 / number(&cell["metrics"]["makespan"]));
}

#[test]
fn cells_are_every_variant_at_every_point() {
    let report = lab(GRID).json(&[]);
    let cells = report["cells"].as_array().unwrap();
    assert_eq!(cells.len(), 8);
    assert_eq!(cells[6]["variant"], "fast");
    assert_eq!(cells[6]["settings"], json!({ "workers.lab.count": 10, "workloads.jobs.deadline": "1d" }));
    assert_eq!(cells[6]["metrics"]["workers"]["lab"]["speed"], 2e10);
    assert_eq!(cells[1]["metrics"]["workers"]["lab"]["speed"], 5e9);
}

#[test]
fn differences_are_paired() {
    let report = lab(GRID).json(&[]);
    let comparison = &report["comparisons"][2];
    assert_eq!((&comparison["cell"], &comparison["baseline"]), (&json!(6), &json!(2)));
    assert_eq!(comparison["verdict"], "lower");
    // Twice the speed halves each run's turnaround, and so the interval too. Unpaired, it would be wider
    // than the baseline's own.
    let (difference, baseline) = (&comparison["differences"][0], &report["cells"][2]);
    assert!(
        (number(&difference["mean"]) + number(&baseline["metrics"]["turnaround"]["mean"]) / 2.0).abs() < 1e-5
    );
    assert!(
        (number(&difference["ci95"]) - number(&baseline["ci95"]["turnaround"]["mean"]) / 2.0).abs() < 1e-5
    );
}

#[test]
fn intervals_cover_a_known_mean_about_95_times_in_100() {
    let seeds: Vec<u32> = (1..=600).collect();
    let report = lab(&format!(r#"replications: 3, sweep: {{ "seed": {seeds:?} }}"#)).json(&[]);
    let covers = |cell: &&Value| {
        (number(&cell["metrics"]["turnaround"]["mean"]) - 7200.0).abs()
            <= number(&cell["ci95"]["turnaround"]["mean"])
    };
    let covered = report["cells"].as_array().unwrap().iter().filter(covers).count();
    // Three standard deviations about 570. The normal quantile in place of Student's would give 487.
    assert!((554..=586).contains(&covered), "{covered} of 600");
}

#[test]
fn cells_share_seeds_and_neighbouring_experiments_share_none() {
    let project = lab(GRID);
    let seeds =
        |seed| rows(&project, &["--seed", seed]).iter().map(|row| row["seed"].clone()).collect::<Vec<_>>();
    let (ones, twos) = (seeds("1"), seeds("2"));
    assert_eq!(ones, [&ones[..4]; 8].concat());
    assert_eq!(ones.iter().chain(&twos).collect::<HashSet<_>>().len(), 8);
}

#[test]
fn any_run_can_be_repeated_alone() {
    for design in [GRID, r#"replications: 2, sweep: { "seed": [1, 2, 3] }"#] {
        let project = lab(design);
        let mut last = rows(&project, &[]).pop().unwrap();
        let alone =
            rows(&project, &["--cell", &last["cell"], "--seed", &last["seed"], "--replications", "1"]);
        last.insert("replication".into(), "0".into());
        assert_eq!(alone, [last]);
    }
}

#[test]
fn output_is_the_same_at_any_thread_count() {
    let project = lab(&format!(r#"{GRID} best: (minimise: "turnaround.p99"), expect: ["waste == 0"]"#));
    for format in ["text", "json", "csv"] {
        let [one, two, five] = ["1", "2", "5"]
            .map(|threads| project.run(&["scenario.ron", "--format", format, "--threads", threads]).exits(0));
        assert_eq!((&one, &one), (&two, &five));
    }
}

#[test]
fn a_failed_run_is_named_with_its_command_and_the_others_are_kept() {
    let design =
        r#"replications: 2, scheduler: { "fragile.rhai": {} }, sweep: { "scheduler.fragile.limit": [0, 1] }"#;
    let script = r#"const LIMIT = param("limit", 0); fn on_start() { if LIMIT > 0 { throw `broke at ${random()}`; } }"#;
    let project = lab(design).file("fragile.rhai", script);
    let output =
        project.run(&["scenario.ron", "--format", "json", "--set", "workers.lab.speed=3 GFLOPS"]).exits(2);
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!((&report["cells"][0]["runs"], &report["cells"][1]["runs"]), (&json!(2), &json!(0)));
    assert_eq!(report["cells"][1]["metrics"].get("waste"), Some(&Value::Null));

    let failure = &report["failures"][1];
    let command = failure["command"].as_str().unwrap();
    assert_contains(&output.stderr, report["failures"][0]["command"].as_str().unwrap());
    let words = shlex::split(command).unwrap();
    let args: Vec<&str> = words[1..].iter().map(String::as_str).collect();
    assert!(args.contains(&"workers.lab.speed=3 GFLOPS"));
    assert_ne!(failure["errors"], report["failures"][0]["errors"]);
    assert_contains(&project.run(&args).error(), failure["errors"][0].as_str().unwrap());
}

#[test]
fn mistakes_are_found_before_anything_runs() {
    for (design, message) in [
        (r#"sweep: { "workers.lab.speed": ["1 GFLOPS", "1 h"] }"#, "found in cell 1"),
        (r#"expect: ["turnarond.mean < 1"]"#, "did you mean `turnaround.mean`?"),
        (r#"best: (minimise: "wast")"#, "unknown metric `wast`"),
        (r#"best: (minimise: "waste", subject_to: ["custom.x < 1"])"#, "unknown metric `custom.x`"),
        (r#"replications: 600000, sweep: { "seed": [1, 2] }"#, "limit of 1000000 runs"),
    ] {
        let project = lab(&format!(r#"scheduler: {{ "loud.rhai": {{}} }}, {design}"#));
        let output = project
            .file("loud.rhai", r#"fn on_start() { print("started"); }"#)
            .run(&["scenario.ron"])
            .exits(2);
        assert_contains(&output.stderr, message);
        assert!(output.stdout.is_empty() && !output.stderr.contains("started"), "{output:?}");
    }
    assert_contains(&lab(GRID).run(&["scenario.ron", "--cell", "8"]).error(), "the last is 7");
}

#[test]
fn expectations_read_custom_metrics_and_a_failure_exits_1() {
    let script = r#"
        counter("sent.all"); histogram("speeds"); series("sent");
        fn on_send(task) { count("sent.all"); record("speeds", 2.5); record("sent", task.id); }
    "#;
    let design = r#"
        scheduler: { "meter.rhai": {} },
        expect: ["custom.sent.all == 10", "custom.speeds.max == 2.5 && custom.sent.last == 9", "makespan <= hours(3)"],
    "#;
    let project = lab(design).file("meter.rhai", script);
    assert_eq!(project.metrics(&["--replications", "3"])["custom"]["sent.all"], 10.0);
    let output = project.run(&["scenario.ron", "--set", "workloads.jobs.initial=9"]).exits(1);
    assert_contains(&output.stdout, "Expectations: 1 of 3 met");
    assert_contains(&output.stdout, "FAILED  custom.sent.all == 10  [custom.sent.all = 9]");

    project.write("meter.rhai", r#"counter("a.max"); histogram("a");"#);
    assert_contains(&project.run(&["scenario.ron"]).error(), "two metrics are both called `custom.a.max`");
}

#[test]
fn a_metric_that_some_runs_lack_has_no_mean_and_meets_no_expectation() {
    let project = lab(r#"duration: "170min", replications: 20, expect: ["makespan != 0"]"#);
    let output = project.run(&["scenario.ron"]).exits(1);
    assert_contains(&output.stdout, "`makespan` has no data");
    assert_contains(&output.stderr, "only some runs have `makespan`");
}

#[test]
fn csv_has_a_row_a_run_and_no_formulas() {
    let project =
        lab(r#"replications: 2, sweep: { "workloads.jobs.priority": [-1], "workers.lab.count": [10] },
        variants: { "=1+1, \"two\"": {}, "more": { "workloads.extra": (initial: 1, size: "1 GFLOP") } }"#);
    let rows = rows(&project, &[]);
    assert_eq!(rows.len(), 4);
    assert_eq!(rows[0]["variant"], "'=1+1, \"two\"");
    assert_eq!(rows[0]["settings.workloads.jobs.priority"], "-1");
    assert_eq!([1, 2].map(|row| &rows[row]["workloads.extra.workunits.done"]), ["", "1"]);
    let turnarounds = [0, 1].map(|row| rows[row]["turnaround.mean"].parse::<f64>().unwrap());
    let mean = number(&project.metrics(&[])["turnaround"]["mean"]);
    assert!((mean - (turnarounds[0] + turnarounds[1]) / 2.0).abs() < 1e-9);
}

#[test]
fn inputs_are_hashed_by_their_text_and_named_without_the_folder() {
    let project = lab(r#"scheduler: { "empty.rhai": {} }"#).file("empty.rhai", "\u{feff}\r\n");
    let path = project.path("scenario.ron");
    let report = project.run(&[path.to_str().unwrap(), "--format", "json"]).json();
    assert_eq!(report["inputs"][0]["name"], "scenario.ron");
    let line_feed = "01ba4719c80b6fe911b091a7c05124b64eeece964e09c058ef8f9805daca546b";
    assert_eq!(report["inputs"][1], json!({ "name": "empty.rhai", "sha256": line_feed }));
}

#[test]
fn several_cells_are_reported_as_a_table_and_sentences() {
    let design = r#"best: (minimise: "turnaround.mean", subject_to: ["waste < 0.1"])"#;
    insta::assert_snapshot!(lab(&format!("{GRID} {design}")).run(&["scenario.ron"]).success());
}

#[test]
#[ignore = "needs the shared examples"]
fn the_shared_examples_run_unchanged() {
    let report = Project::new().run(&[&shared("examples/compare.ron"), "--format", "json"]).json();
    let runs: Vec<&Value> = report["cells"].as_array().unwrap().iter().map(|cell| &cell["runs"]).collect();
    assert_eq!(runs, [10; 6]);
    assert_eq!(report["comparisons"].as_array().unwrap().len(), 3);
    assert_contains(&Project::new().run(&[&shared("examples/chain.ron")]).success(), "2 of 2 met");
}

#[test]
fn a_lone_workload_has_the_metrics_of_the_run_in_every_cell_of_a_large_sweep() {
    let seeds: Vec<u32> = (1..=70).collect();
    let report = lab(&format!(r#"duration: "2h", sweep: {{ "seed": {seeds:?} }}"#)).json(&[]);
    for cell in report["cells"].as_array().unwrap() {
        for (family, figures) in cell["metrics"]["workloads"]["jobs"].as_object().unwrap() {
            assert_eq!(figures, &cell["metrics"][family]);
        }
    }
}
