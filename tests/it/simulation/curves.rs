//! Scripts' curves, in each output.

use serde_json::json;

use crate::common::{Project, assert_contains};

fn project(script: &str) -> Project {
    let scenario = r#"Scenario(duration: "2h", warmup: "1h",
        workers: { "pc": (count: 1) }, workloads: { "none": (size: "1 TFLOP") }, scheduler: { "curves.rhai": {} })"#;
    Project::scenario(scenario).file("curves.rhai", script)
}

#[test]
fn a_curve_has_figures_at_each_point_and_ignores_the_warm_up() {
    let project = project(
        r#"curve("cost", "hour", [8.0, 8.5, 9.0]); curve("votes", "method", ["<a>", "b"]);
        fn on_start() { record("cost", 8, 1000); set_timer("", hours(1)); }
        fn on_timer(name) { for value in [-1, 5] { record("cost", 8, value); } record("cost", 8.5, 7); record("votes", "b", 1); record("votes", "<a>", 2); }"#,
    );
    let custom = project.metrics(&[])["custom"].take();
    let points = json!({
        "8": { "count": 2, "mean": 2.0, "stddev": 3.0 },
        "8.5": { "count": 1, "mean": 7.0, "stddev": 0.0 },
        "9": { "count": 0, "mean": null, "stddev": null },
    });
    assert_eq!((&custom["cost"]["hour"], &custom["votes"]["method"]["b"]["mean"]), (&points, &json!(1.0)));
    assert_eq!(custom, project.metrics(&["--interpret"])["custom"]);

    assert_contains(&project.run(&["scenario.ron", "--report", "page.html"]).success(), "cost, by hour");
    let page = project.read("page.html");
    for part in ["Mean: cost", "Spread: cost", "Mean: votes", "&lt;a&gt;"] {
        assert_contains(&page, part);
    }
    assert!(!page.contains("<a>"));
}

#[test]
fn mistakes_with_curves_are_named() {
    for (declared, call, expected) in [
        (r#"curve("a", "x", [1, 1]);"#, "", "all different"),
        (r#"curve("a", "x", []);"#, "", "from 1 to 1000 points"),
        (r#"curve("a", "x", [1]); curve("a", "x", [2]);"#, "", "already a curve"),
        (r#"curve("a", "x", [1]);"#, r#"record("a", 2, 0);"#, "the curve `a` has no point `2`"),
        (r#"curve("a", "x", [1]);"#, r#"record("a", 1, forever());"#, "not a valid value"),
        (r#"curve("a", "x", [1]);"#, r#"record("a", 0);"#, "record(name, point, value)"),
        (r#"counter("a");"#, r#"record("a", 1, 0);"#, "`a` is not a curve"),
    ] {
        let error = project(&format!("{declared} fn on_start() {{ {call} }}")).run(&["scenario.ron"]).error();
        assert_contains(&error, expected);
    }
}
