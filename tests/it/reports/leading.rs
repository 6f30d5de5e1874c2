//! What a report leads with, and how it stays readable.

use serde_json::json;

use super::{column, lab};
use crate::common::{Project, assert_contains, assert_near};
use crate::html::{page, titles};

const DOUBLED: &str = r#"replications: 2, variants: { "one": {}, "two": { "workers.lab.count": 2 } },"#;

#[test]
fn title_and_show_lead_every_output() {
    let project =
        lab(&format!(r#"{DOUBLED} title: "Twice <b>the</b> workers", show: ["makespan", "throughput"],"#));
    let text = project.run(&["scenario.ron"]).success();
    assert!(text.starts_with("Twice <b>the</b> workers\n"));
    assert_contains(&text, "cell  variant  makespan  throughput  turnaround.mean");
    assert_contains(&text, "makespan is lower by 2.00 h (50.0%).\ntwo against one: throughput is higher by");
    assert_eq!(project.json(&[])["leading"], json!(["makespan", "throughput"]));

    let page = page(&project, &[]);
    assert!(page.contains("<h1>Twice &") && !page.contains("<b>"));
    assert_contains(&page, "time to finish all work is lower by 2.00 h (50.0%), from 4.00 h to 2.00 h.");
    assert_eq!(titles(&page)[..3], ["Time to finish all work", "Throughput", "Mean turnaround"]);

    let alone = project.run(&["scenario.ron", "--cell", "1"]).success();
    assert_contains(&alone, "Time to finish all work  2.00 h");
    assert_contains(
        &project.run(&["scenario.ron", "--set", "show=makspan"]).error(),
        "did you mean `makespan`",
    );
}

#[test]
fn a_shown_metric_gets_no_verdict_that_left_out_work_could_explain() {
    // The baseline does two workunits of the eight, and the other variant all of them.
    let project = lab(&format!(
        r#"{DOUBLED} duration: "2h", show: ["throughput", "turnaround.max", "turnaround.mean"],"#
    ));
    let sets = ["--set", "variants.two.workloads.jobs.size=1.8 TFLOP", "--set", "workloads.jobs.initial=8"];
    let comparison = project.json(&sets)["comparisons"][0].take();
    assert_eq!(comparison["differences"][1]["verdict"], "cannot_be_ranked");
    assert_eq!(comparison["differences"][1]["caveat"], "left_out_work");
    assert!(comparison["differences"][3]["verdict"].is_null());
}

#[test]
fn by_default_a_batch_leads_and_work_that_is_all_there_at_the_start_has_its_makespan() {
    let leading = |sets: &[&str]| lab(DOUBLED).json(sets)["leading"].take();
    assert_eq!(leading(&["--set", "workloads.jobs.batch=4"]), json!(["batches.t100"]));
    assert_eq!(
        leading(&["--set", "workloads.jobs.batch=4", "--set", "duration=3h"]),
        json!(["turnaround.mean"])
    );
    assert_eq!(leading(&[]), json!(["turnaround.mean", "makespan"]));
    assert_eq!(
        leading(&["--set", "workloads.jobs.every=9h", "--set", "workloads.jobs.count=6"]),
        json!(["turnaround.mean"])
    );
}

#[test]
fn any_percentile_is_measured_wherever_it_is_named() {
    // The turnarounds are 1, 2 and so on to 1,000 hours.
    let project = lab(
        r#"show: "turnaround.p95", expect: ["workloads.jobs.wait.p2_5 < hours(25)"], best: (minimise: "turnaround.p99_9"),
        observed: { "turnaround.p75": "750h" }, replications: 1"#,
    );
    let metrics = project.metrics(&["--set", "workloads.jobs.initial=1000"]);
    for (figure, hours) in [("p2_5", 25.0), ("p75", 750.0), ("p95", 950.0), ("p99_9", 999.0)] {
        assert_near(&metrics["turnaround"][figure], hours * 3600.0, 0.0006);
    }
    assert!(lab("").metrics(&[])["turnaround"].get("p95").is_none());
    for name in ["turnaround.p99.9", "turnaround.p999", "turnaround.p0"] {
        assert_contains(
            &project.run(&["check", "scenario.ron", "--set", &format!("show={name}")]).error(),
            "`p99_9`",
        );
    }
}

#[test]
fn the_spread_is_of_single_runs_and_an_unfinished_one_counts_as_late() {
    let project = lab(r#"replications: 19, show: "makespan","#);
    let random = ["--set", r#"workloads.jobs.size=Exponential(mean: "3.6 TFLOP")"#];
    let run = |args: &[&str]| project.run(&[&["scenario.ron"], &random[..], args].concat()).success();
    let mut runs: Vec<f64> =
        column(&run(&["--format", "csv"]), "makespan").iter().map(|it| it.parse().unwrap()).collect();
    runs.sort_by(f64::total_cmp);
    assert_eq!(
        project.json(&random)["cells"][0]["spread"]["makespan"],
        json!({ "min": runs[0], "lower": runs[1], "median": runs[9], "upper": runs[17], "max": runs[18] })
    );
    assert_contains(&run(&[]), &format!("at most {:.2} h", runs[17] / 3600.0));
    assert_contains(&run(&["--set", "show=throughput"]), "at least ");
    assert!(!run(&["--replications", "8"]).contains("nine in ten"));
    let page = page(&project, &random);
    assert_contains(&page, "In nine runs out of ten, time to finish all work is at most ");
    assert!(titles(&page).contains(&"Single runs: Time to finish all work"));

    let cut = format!("duration={}s", runs[15].midpoint(runs[16]));
    let spread =
        project.json(&[&random[..], &["--set", &cut]].concat())["cells"][0]["spread"]["makespan"].take();
    assert_eq!((&spread["median"], &spread["upper"]), (&json!(runs[9]), &json!(null)));
}

#[test]
fn each_day_has_its_figures_and_a_constant_has_no_chart() {
    // Each workunit's first task fails at once, and its second takes an hour.
    let project = Project::scenario(
        r#"Scenario(
            duration: "4d", arrivals_until: "2d",
            workers: { "lab": (count: 2, speed: "1 GFLOPS", scripts: { "once.rhai": {} }) },
            workloads: { "jobs": (every: "2h", size: "3.6 TFLOP") },
        )"#,
    )
    .file(
        "once.rhai",
        "fn outcome(worker, task) { if task.id % 2 == 0 { crash(0.0) } else { correct(0.0) } }",
    );
    assert_contains(
        &project.run(&["scenario.ron"]).success(),
        "6.00 results, 6.00 errors and 6.00 new workunits",
    );
    let page = page(&project, &[]);
    assert_eq!(titles(&page)[..3], ["Results each day", "Errors each day", "Arrivals each day"]);
    assert!(!titles(&page).contains(&"Queue length"));

    let page = crate::html::page(&lab(DOUBLED), &[]);
    assert!(!titles(&page).contains(&"Computing wasted"));
    assert_contains(&page, "so not drawn: computing wasted, workunits unfinished.");
}

#[test]
fn a_wide_table_fits_a_terminal_and_loses_nothing() {
    let project = lab(r#"replications: 3, show: ["wait.p99", "cpu.useful", "workloads.jobs.slowdown.mean"],
        variants: { "a rather long name for a variant": {}, "two": { "workers.lab.count": 2 } },
        sweep: { "workloads.jobs.size": [Exponential(mean: "3 TFLOP")], "workloads.jobs.deadline": ["1d", "2d"] },"#);
    let text = project.run(&["scenario.ron"]).success();
    let blocks = Vec::from_iter(text.split("\n\n").filter(|block| block.starts_with("cell ")));
    assert!(
        blocks.len() > 1
            && blocks.iter().flat_map(|block| block.lines()).all(|line| line.chars().count() <= 100)
    );
    assert!(blocks.iter().all(|block| block.lines().last().unwrap().starts_with("3     two")));
    for heading in ["deadline", "p99, h", "throughput", "unfinished", "makespan"] {
        assert_contains(&blocks.concat(), heading);
    }
}

#[test]
fn the_spread_of_several_batches_is_called_that_of_their_mean() {
    let printed = |count: u32| {
        let jobs = format!(
            r#"workloads.jobs=(every: "9h", batch: 2, count: {count}, size: Exponential(mean: "1 TFLOP"))"#
        );
        lab("replications: 9").run(&["scenario.ron", "--set", &jobs]).success()
    };
    assert_contains(&printed(6), "the mean over its batches");
    assert!(!printed(2).contains("the mean over its batches"));
}
