//! Sweeping one variant beside the others, and the settings in CSV.

use serde_json::{Value, json};

use super::{column, lab};
use crate::common::{Project, assert_contains};
use crate::html::page;

/// Only `some` has the script, which lets so many of the four workers work.
fn study(sweep: &str) -> Project {
    lab(&format!(
        r#"replications: 2,
        variants: {{ "alone": {{}}, "some": {{ "workers.lab.count": 4, "scheduler": {{ "first.rhai": {{ "most": 3 }} }} }} }},
        sweep: {{ {sweep} }},"#
    ))
    .file("first.rhai", r#"const MOST = param("most", 1); fn admit(worker) { worker.id < MOST }"#)
}

const OWN: &str = r#""variants.some.scheduler.first.most": [2, 4]"#;

fn each(list: &Value, read: impl Fn(&Value) -> Value) -> Value {
    list.as_array().unwrap().iter().map(read).collect()
}

fn hours(json: &Value) -> Value {
    each(&json["cells"], |cell| json!(cell["metrics"]["makespan"].as_f64().unwrap() as u32 / 3600))
}

#[test]
fn the_advice_on_a_path_of_one_variant_works() {
    let advice = study(r#""scheduler.first.most": [2, 4]"#).run(&["scenario.ron"]).error();
    assert_contains(&advice, "as `variants.some.scheduler.first.most`");

    let project = study(OWN);
    assert_eq!(hours(&project.json(&[])), json!([4, 2, 1]));
    assert_eq!(hours(&project.json(&["--cell", "2"])), json!([1]));
    assert_eq!(hours(&project.json(&["--set", "variants.some.scheduler.first.most=1"])), json!([4, 4]));
    assert_contains(
        &project.run(&["scenario.ron"]).success(),
        "some (most=4) against alone: makespan is lower by 3.00 h",
    );
    assert_contains(&page(&project, &[]), "alone (not swept)");
}

#[test]
fn each_cell_is_compared_with_the_baseline_at_its_shared_settings() {
    let project = study(&format!(r#"{OWN}, "workloads.jobs.initial": [4, 8]"#));
    let sets = [
        "--set",
        "best.minimise=makespan",
        "--set",
        r#"expect=["variants.some.makespan < variants.alone.makespan"]"#,
    ];
    let json = project.json(&sets);
    assert_eq!(hours(&json), json!([4, 8, 2, 4, 1, 2]));
    assert_eq!(
        each(&json["comparisons"], |it| json!([it["cell"], it["baseline"]])),
        json!([[2, 0], [3, 1], [4, 0], [5, 1]])
    );
    assert_eq!(
        each(&json["cells"], |it| json!(it["expectations"].as_array().unwrap().len())),
        json!([0, 0, 1, 1, 1, 1])
    );
    assert_eq!(
        json["best"]["settings"],
        json!({ "variants.some.scheduler.first.most": "4", "workloads.jobs.initial": "4" })
    );

    let direct = project.run(&["scenario.ron", "--out", "runs", "--report", "direct.html"]).success();
    assert_eq!(project.run(&["merge", "runs", "--report", "merged.html"]).success(), direct);
    assert!(project.read("merged.html") == project.read("direct.html"));
}

#[test]
fn two_variants_may_each_have_a_sweep() {
    let project = study(&format!(r#"{OWN}, "variants.alone.workloads.jobs.initial": [1, 2, 3]"#));
    let json = project.json(&[]);
    assert_eq!((hours(&json), json["comparisons"].as_array().unwrap().len()), (json!([1, 2, 3, 2, 1]), 6));
    let page = page(&project, &[]);
    assert!(page.contains("Mean turnaround: alone") && page.contains("Mean turnaround: some"));
}

#[test]
fn a_sweep_of_one_variant_that_cannot_hold_is_refused() {
    for (sweep, set, message) in [
        (r#""variants.sone.seed": [1, 2]"#, "seed=1", "did you mean `some`"),
        (r#""variants.some.replications": [1, 2]"#, "seed=1", "cannot differ between cells"),
        (r#""variants.some.seed": [1, 2], "seed": [3, 4]"#, "cache=9", "would be undone"),
        (r#""variants.some.seed": [1, 2]"#, "seed=7", "clashes with the sweep over `variants.some.seed`"),
        (
            r#""both": Together({ "variants.some.seed": [1, 2], "cache": [3, 4] })"#,
            "budget=9000",
            "of one variant",
        ),
    ] {
        assert_contains(&study(sweep).run(&["check", "scenario.ron", "--set", set]).error(), message);
    }
}

#[test]
fn csv_has_quantities_as_numbers_and_the_settings_of_variants() {
    let project = study(&format!(r#"{OWN}, "workloads.jobs.deadline": ["1d 1h", None]"#));
    let csv = project.run(&["scenario.ron", "--format", "csv", "--replications", "1"]).success();
    let settings = |path: &str| column(&csv, &format!("settings.{path}"));
    assert_eq!(settings("workloads.jobs.deadline"), ["90000", "", "90000", "", "90000", ""]);
    assert_eq!(settings("variants.some.scheduler.first.most"), ["", "", "2", "2", "4", "4"]);
    assert_eq!(settings("workers.lab.count"), ["1", "1", "4", "4", "4", "4"]);
    assert_eq!(settings("scheduler")[1..3], ["", r#"{"first.rhai": {"most": 2}}"#]);
}
