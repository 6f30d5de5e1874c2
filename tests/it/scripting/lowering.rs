//! Ordinary policies are lowered, and lowering changes no byte of any result.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::common::{Project, assert_contains, files_in, repository};

const SCENARIO: &str = r#"Scenario(
    duration: "3d",
    workers: {
        "steady": (count: 4, speed: "2 GFLOPS", scripts: { WORKERS }),
        "flaky": (count: 6, scripts: { "failure_rates": { "error": 0.3, "wrong": 0.1 } }),
    },
    workloads: {
        "long": (initial: 20, size: "7.2 TFLOP", scripts: { WORKLOAD }),
        "short": (initial: 20, every: "20min", size: "1.8 TFLOP"),
    },
    scheduler: { SCHEDULER },
)"#;

const ROLES: [&str; 3] = ["SCHEDULER", "WORKLOAD", "WORKERS"];

/// The scenario with `script` attached in one of the [`ROLES`].
fn project(role: &str, script: &str) -> Project {
    let scenario = SCENARIO.replace(role, r#""policy.rhai": {}"#);
    let scenario = ROLES.iter().fold(scenario, |scenario, unused| scenario.replace(unused, ""));
    Project::scenario(&scenario).file("policy.rhai", script)
}

#[test]
fn policies_in_many_styles_are_lowered_and_give_the_same_bytes() {
    let usual = project("nowhere", "").metrics(&[]);
    let files: Vec<_> =
        fs::read_dir(repository("tests/it/policies")).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(files.len() >= 10);
    for file in files {
        let script = fs::read_to_string(&file).unwrap();
        let role = ["fn validate", "fn next_state"].iter().position(|hook| script.contains(hook));
        let project = project(ROLES[role.map_or(0, |role| role + 1)], &script);
        let checked = project.run(&["check", "scenario.ron"]).success();
        assert!(!checked.contains("interpreted"), "{file:?}: {checked}");

        let args = ["scenario.ron", "--format", "json"];
        let lowered = project.run(&args).exits(0);
        assert_eq!(lowered, project.run(&[&args[..], &["--interpret"]].concat()), "{file:?}");
        let metrics = &lowered.json()["cells"][0]["metrics"];
        assert!(metrics["workunits"]["done"].as_f64().unwrap() > 100.0, "{file:?} gets little done");
        assert_ne!(metrics["turnaround"], usual["turnaround"], "{file:?} changes nothing");
    }
}

/// Machine code loads some of these straight from the model, and the interpreter calls their getters.
#[test]
fn every_plain_property_reads_the_same_both_ways() {
    let definitions = fs::read_to_string(repository("docs/simdsl.d.rhai")).unwrap();
    let owners = [("Worker", "task.worker"), ("Task", "task"), ("Workunit", "task.workunit")];
    let property = |line: &str| {
        let (name, rest) = line.strip_prefix("fn get ")?.split_once('(')?;
        let (owner, returns) = rest.split_once(": ")?.1.split_once(") -> ")?;
        let (_, receiver) = owners.iter().find(|(it, _)| *it == owner)?;
        let is_plain = ["int;", "float;", "bool;", "String;"].contains(&returns);
        is_plain.then(|| format!("print(`{receiver}.{name} ${{{receiver}.{name}}}`);\n"))
    };
    let prints: Vec<String> = definitions.lines().filter_map(property).collect();
    assert!(prints.len() > 50, "only {}", prints.len());
    let project = project("WORKLOAD", &format!("fn on_verdict(task) {{\n{}}}", prints.concat()));
    let checked = project.run(&["check", "scenario.ron"]).success();
    assert!(!checked.contains("interpreted"), "{checked}");
    let lowered = project.run(&["scenario.ron"]).exits(0);
    assert_contains(&lowered.stderr, "task.worker.group flaky");
    assert_eq!(lowered, project.run(&["scenario.ron", "--interpret"]));
}

#[test]
fn the_check_prints_the_ir_of_a_script_on_request() {
    let project = project("SCHEDULER", "fn admit(worker) { worker.cores > 2 }");
    assert_contains(&project.run(&["check", "--ir", "policy.rhai"]).success(), "(greater (load cores v1) 2)");
    assert!(!project.run(&["check", "policy.rhai"]).success().contains("load"));
    assert_contains(&project.run(&["check", "--ir", "scenario.ron"]).error(), "takes scripts alone");
}

#[test]
fn a_profile_counts_the_calls_of_all_runs_and_changes_no_result() {
    let script = "fn on_send(task) { } fn on_start() { 'c'; } fn on_batch(batch) { }";
    let project = project("SCHEDULER", script);
    let args = ["scenario.ron", "--format", "json", "--replications", "2"];
    let (plain, profiled) = (project.run(&args), project.run(&[&args[..], &["--profile"]].concat()));
    assert_eq!(plain.stdout, profiled.stdout);
    assert!(!plain.stderr.contains("policy.on_send"));
    let row = |hook: &str| {
        let line = profiled.stderr.lines().find(|line| line.trim_start().starts_with(hook));
        let cells: Vec<_> =
            line.unwrap_or_else(|| panic!("{}", profiled.stderr)).split_whitespace().collect();
        (cells[1].parse::<f64>().unwrap(), cells[cells.len() - 1])
    };
    let sent = plain.json()["cells"][0]["metrics"]["tasks"]["sent"].as_f64().unwrap();
    assert_eq!(row("policy.on_send"), (2.0 * sent, "lowered"));
    assert_eq!(row("policy.on_start"), (2.0, "interpreted"));
    assert_eq!(row("policy.on_batch"), (0.0, "never"));
}

#[test]
fn a_share_out_of_range_is_shown_in_the_scenario() {
    let project = project("nowhere", "");
    project.write("scenario.ron", project.read("scenario.ron").replace("0.1 }", "0.8 }"));
    let error = project.run(&["check", "scenario.ron"]).error();
    assert_contains(&error, "is not a valid `lost + error + wrong`");
    assert_contains(&error, "scenario.ron:5:");
}

/// For the studies that would take minutes in the interpreter, by folder, besides the settings that
/// their snapshots are taken with.
const SHORTENED: &[(&str, &[&str])] = &[
    ("garli", &["duration=78h"]),
    ("jacobi", &["duration=75min"]),
    ("mcell", &["workloads.mcell.initial=60"]),
    ("pfs", &["workloads.applications.scripts.trials.start=7d", "warmup=7d", "duration=177h"]),
    ("predictor", &["duration=1d"]),
    ("tail", &["workers.volunteers.count=40", "warmup=2d", "duration=7d"]),
];

#[test]
#[ignore = "slow: runs every study in the interpreter"]
fn every_study_gives_the_same_bytes_when_interpreted() {
    let studies = files_in(Path::new(&repository("scripts")), "ron");
    assert!(!studies.is_empty());
    for study in studies {
        let snapshot = fs::read_to_string(study.with_extension("snapshot")).unwrap();
        let taken_with = snapshot.lines().skip_while(|line| *line != "[taken with]").skip(1);
        let taken_with = taken_with.map_while(|line| line.split_once(" = "));
        let shortened = SHORTENED.iter().filter(|(name, _)| study.parent().unwrap().ends_with(name));
        let shortened = shortened.flat_map(|it| it.1).filter_map(|setting| setting.split_once('='));
        let settings: BTreeMap<_, _> = taken_with.chain(shortened).chain([("replications", "1")]).collect();
        let settings: Vec<_> = settings.iter().map(|(path, value)| format!("--set={path}={value}")).collect();
        let mut args = vec![study.to_str().unwrap(), "--format=json"];
        args.extend(settings.iter().map(String::as_str));

        let project = Project::new();
        let lowered = project.run(&args);
        // An expectation may need more than one replication.
        assert!(lowered.status < 2, "{study:?}: {}", lowered.stderr);
        args.push("--interpret");
        assert!(lowered == project.run(&args), "{study:?} differs");
    }
}

#[test]
fn a_script_with_more_variables_or_constants_than_slots_is_interpreted_and_harms_no_other() {
    let neighbour =
        r#"counter("near"); fn add(n) { n + 1 } fn on_end() { let n = add(5); count("near", add(n)); }"#;
    let variables = "{ let a = 1; let b = a; let c = b; let d = c; let e = d; sum += e; }".repeat(10_000);
    let constants: String = (0..17_000).map(|number| format!("sum += one({number});")).collect();
    for (body, sum) in [(variables, 10_000.0), (constants, 17_000.0)] {
        let crowded = format!(
            r#"counter("sum"); fn one(n) {{ 1 }} fn on_end() {{ let sum = 0; {body} count("sum", sum); }}"#
        );
        let scenario = SCENARIO.replace("SCHEDULER", r#""near.rhai": {}, "crowded.rhai": {}"#);
        let scenario = ROLES.iter().fold(scenario, |scenario, unused| scenario.replace(unused, ""));
        let project = Project::scenario(&scenario).file("near.rhai", neighbour).file("crowded.rhai", crowded);
        let output = project.run(&["scenario.ron", "--format", "json", "--profile"]);
        let way = |hook| output.stderr.lines().find(|line| line.starts_with(hook)).unwrap().to_owned();
        assert_contains(&way("crowded.on_end"), "interpreted");
        assert_contains(&way("near.on_end"), "lowered");
        let custom = &output.json()["cells"][0]["metrics"]["custom"];
        assert_eq!([&custom["sum"], &custom["near"]], [sum, 7.0]);
    }
}
