//! Expectations that compare cells.

use serde_json::Value;

use super::lab;
use crate::common::{Project, assert_contains};

/// The makespan is the workunits' hours over the workers.
fn study(more: &str) -> Project {
    lab(&format!(
        r#"variants: {{ "one": {{}}, "two": {{ "workers.lab.count": 2 }}, "all four": {{ "workers.lab.count": 4 }} }},
        sweep: {{ "workloads.jobs.initial": [4, 8], "workloads.jobs.deadline": ["1d", "2d"] }},
        {more}"#
    ))
}

fn expecting(expression: &str) -> Project {
    study(&format!(r##"expect: [r#"{expression}"#]"##))
}

/// Each case as its cell and the hours that it read.
fn cases(expression: &str) -> Vec<(usize, Vec<f64>)> {
    let json = expecting(expression).json(&[]);
    let hours = |it: &Value| {
        it["observed"].as_object().unwrap().values().map(|it| it.as_f64().unwrap() / 3600.0).collect()
    };
    let cells = json["cells"].as_array().unwrap().iter().enumerate();
    cells
        .flat_map(|(at, cell)| cell["expectations"].as_array().unwrap().iter().map(move |it| (at, hours(it))))
        .collect()
}

#[test]
fn what_a_name_leaves_unsaid_is_the_same_in_the_cells_read() {
    assert_eq!(
        cases("variants.two.makespan == variants.one.makespan / 2"),
        [(4, vec![2., 4.]), (5, vec![2., 4.]), (6, vec![4., 8.]), (7, vec![4., 8.])]
    );
    assert_eq!(cases("makespan <= variants.one.makespan").len(), 12);
    assert_eq!(
        cases(
            r#"at["initial=8"].at["deadline=24h"].makespan > at["jobs.initial=4"].at["deadline=2d"].makespan"#
        ),
        [(2, vec![8., 4.]), (6, vec![4., 2.]), (10, vec![2., 1.])]
    );
    assert_eq!(
        cases(r#"variants["all four"].at["initial=8"].at["deadline=2d"].makespan > 0"#),
        [(11, vec![2.])]
    );
}

#[test]
fn a_comparison_that_is_false_fails_with_both_values() {
    let project = expecting("variants.two.makespan > variants.one.makespan");
    let printed = project.run(&["scenario.ron"]).exits(1).stdout;
    assert_contains(&printed, "Expectations: 0 of 4 met");
    assert_contains(
        &printed,
        "variants.two.makespan = 7200 (2.00 h), variants.one.makespan = 14400 (4.00 h)",
    );
    project.run(&["scenario.ron", "--out", "runs"]).exits(1);
    assert_eq!(project.run(&["merge", "runs"]).exits(1).stdout, printed);
    assert_contains(
        &project.run(&["scenario.ron", "--cell", "4"]).success(),
        "compare cells are not checked",
    );
}

#[test]
fn a_variant_that_is_swept_alone_meets_the_others_at_each_of_its_values() {
    let project = lab(r#"variants: { "base": { "workloads.jobs.initial": 2 }, "mine": {} },
        sweep: { "variants.mine.workloads.jobs.initial": [1, 3] },
        expect: ["variants.mine.makespan <= makespan"]"#);
    let printed = project.run(&["scenario.ron"]).exits(1).stdout;
    assert_contains(&printed, "Expectations: 3 of 4 met");
    assert_contains(
        &printed,
        "[variants.mine.makespan = 10800 (3.00 h), makespan = 7200 (2.00 h)]  in cell 0 (base)",
    );
}

#[test]
fn a_cell_that_does_not_exist_is_refused_before_any_run() {
    for (expression, message) in [
        ("variants.tow.waste < 1", "did you mean `two`"),
        ("variants.two.wast < 1", "unknown metric `wast`"),
        ("variants.two < 1", "is no metric of a cell"),
        ("variants.two.waste < 20", "is a share from 0 to 1"),
        (r#"at["initial=5"].waste < 1"#, "its values are `4`, `8`"),
        (r#"at["quorum=2"].waste < 1"#, "`quorum` is not swept"),
    ] {
        assert_contains(&expecting(expression).run(&["check", "scenario.ron"]).error(), message);
    }
    let best = study(r#"best: (minimise: "waste", subject_to: ["makespan < variants.one.makespan"])"#);
    assert_contains(&best.run(&["check", "scenario.ron"]).error(), "which is of another cell");
}
