use serde_json::{Value, json};

use super::{assert_near, bowl, number};
use crate::common::{Project, assert_contains};

fn verdicts(cell: &Value) -> Vec<&Value> {
    cell["observed"].as_array().unwrap().iter().map(|it| &it["plausible"]).collect()
}

#[test]
fn a_figure_is_held_against_the_spread_of_runs_and_not_the_interval_of_their_mean() {
    // A run's `load` is from 0.4 to 0.6, and its `sum` from 0.9 to 1.1.
    let project = bowl(
        0.2,
        r#"observed: { "custom.load": 0.59, "custom.sum": 1.4, "makespan": "1h", "tasks.error": 1 },"#,
    );
    let report = project.json(&[]);
    assert_eq!(report["replications"], 20);
    assert!(number(&report["cells"][0]["ci95"]["custom"]["load"]) < 0.04);
    assert_eq!(verdicts(&report["cells"][0]), [true, false, true, true]);
    assert_contains(
        &project.run(&["scenario.ron"]).success(),
        "No run of the model is likely to give the observed custom.sum.",
    );
    assert_contains(
        &project.run(&["scenario.ron", "--replications", "1"]).success(),
        "One run shows no spread",
    );
}

#[test]
fn each_point_of_a_sweep_is_compared() {
    let project =
        bowl(0.1, r#"observed: { "custom.load": 0.52 }, sweep: { "scheduler.bowl.x": [0.1, 0.5, 0.9] },"#);
    assert_contains(
        &project.run(&["scenario.ron"]).success(),
        "could have produced them all: cell 1 (scheduler.bowl.x=0.5).",
    );
}

#[test]
fn figures_are_read_in_the_units_of_their_metrics() {
    let keys = r#"observed: { "waste": "9%", "throughput": "24 a day", "cpu.useful": "1.5h", "workers.lab.speed": "1 GFLOPS" },"#;
    let report = bowl(0.0, keys).json(&[]);
    let values = report["cells"][0]["observed"].as_array().unwrap().iter().map(|it| number(&it["observed"]));
    assert_eq!(Vec::from_iter(values), [0.09, 1.0 / 3600.0, 5400.0, 1e9]);
    for (figure, message) in [
        (r#""turnaround.mean": 39.6"#, "`39.6` needs a unit"),
        (r#""turnaround.mean": "3 GB""#, "expected a duration"),
        (r#""waste": 9"#, "a share must be from 0 to 1"),
        (r#""throughput": 400"#, "needs a unit"),
        (r#""tasks.error": -1"#, "never negative"),
        (r#""tasks.eror": 1"#, "did you mean `tasks.error`?"),
        (r#""turnaround": "none.csv""#, "none.csv"),
    ] {
        assert_contains(
            &bowl(0.0, &format!("observed: {{ {figure} }},")).run(&["scenario.ron"]).error(),
            message,
        );
    }
}

#[test]
fn energy_and_carbon_are_read_in_the_units_that_reports_show() {
    let project = |figures: &str| {
        Project::scenario(&format!(
            r#"Scenario(duration: "10h", replications: 20, observed: {{ {figures} }},
                workers: {{ "lab": (count: 1, speed: "1 GFLOPS", power: {{ "on": "100 W" }}, carbon: "400 g/kWh") }},
                workloads: {{ "jobs": (size: "1 TFLOP", every: "1h") }})"#
        ))
    };
    let report = project(r#""energy": "1 kWh", "carbon": "400 g""#).json(&[]);
    let values = report["cells"][0]["observed"].as_array().unwrap().iter().map(|it| number(&it["observed"]));
    assert_eq!(Vec::from_iter(values), [3.6e6, 0.4]);
    assert_contains(&project(r#""energy": 1"#).run(&["scenario.ron"]).error(), "an energy with its unit");
}

#[test]
fn a_table_of_turnarounds_gives_figures_and_a_chart_however_it_is_written() {
    // The turnarounds are evenly spread from 1 to 3 hours.
    let scenario = r#"Scenario(
        workers: { "lab": (count: 400, speed: "1 GFLOPS") },
        workloads: { "jobs": (initial: 400, size: Uniform(min: "3.6 TFLOP", max: "10.8 TFLOP")) },
        observed: { "turnaround": "times.csv" },
    )"#;
    let table = |header: &str, row: &dyn Fn(u32) -> String| {
        header.to_owned() + &(0..=20).map(|at| row(60 + 6 * at)).collect::<String>()
    };
    let project = Project::scenario(scenario)
        .file("times.csv", table("turnaround\n", &|minutes| format!("{}\n", 60 * minutes)));
    let observed = project.json(&["--report", "page.html"])["cells"][0]["observed"].take();
    assert_eq!(verdicts(&json!({ "observed": observed })), [true; 3]);
    assert_near(number(&observed[0]["observed"]), 7200.0, 1e-6);
    // So few rows say less than a run of 400 does.
    assert!(number(&observed[0]["range"][1]) > 7200.0 * 1.15, "{observed}");
    assert_contains(&project.read("page.html"), "Observed and simulated: turnaround");

    for other in [
        table("\u{feff}Job;Turnaround (h)\r\n", &|minutes| {
            format!("a;{},{}\r\n", minutes / 60, minutes % 60 / 6)
        }),
        table("created,finished\n2024-03-01 00:00,\n", &|it| {
            format!("2024-03-01 00:00,2024-03-01 {:02}:{:02}\n", it / 60, it % 60)
        }),
    ] {
        project.write("times.csv", other);
        let read = project.json(&[])["cells"][0]["observed"].take();
        (0..3).for_each(|index| {
            assert_near(number(&read[index]["observed"]), number(&observed[index]["observed"]), 1e-6)
        });
    }
    assert_contains(
        &project.run(&["scenario.ron"]).success(),
        "leaves out the 1 of 22 rows that have no time",
    );
}

#[test]
fn a_fit_refuses_a_table_whose_slow_rows_are_blank_unless_they_are_counted() {
    let project = |more: &str| {
        Project::scenario(&format!(
            r#"Scenario(duration: "1d", workers: {{ "w": (count: 2) }}, workloads: {{ "a": (every: "1h", size: "1 TFLOP") }},
                observed: {{ "turnaround": "times.csv", {more} }},
                search: (runs: 100, over: {{ "workloads.a.size": Range(min: "1 TFLOP", max: "9 TFLOP") }}))"#
        ))
        .file("times.csv", "job,turnaround\n".to_owned() + &"a,3600\n".repeat(15) + &"b,\n".repeat(5))
    };
    assert_contains(&project("").run(&["check", "scenario.ron"]).error(), "5 of these 20 rows have no time");
    project(r#""workunits.unfinished": 5"#).run(&["check", "scenario.ron"]).success();
}
