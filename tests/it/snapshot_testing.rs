//! `simdsl test`.

use std::path::Path;

use crate::cli::{SMALL, small_with};
use crate::common::{Project, assert_contains, files_in, repository};

fn recorded() -> Project {
    let project = Project::scenario(SMALL);
    project.run(&["test", "--update"]).success();
    project
}

#[test]
fn every_study_matches_its_snapshot() {
    Project::new().run(&["test", &repository("scripts")]).success();
}

/// Snapshots are taken without the fits, which take minutes.
#[test]
fn every_study_loads_with_its_search_and_expectations() {
    let studies = files_in(Path::new(&repository("scripts")), "ron");
    let mut args = vec!["check"];
    args.extend(studies.iter().map(|study| study.to_str().unwrap()));
    Project::new().run(&args).success();
}

#[test]
fn a_missing_snapshot_fails_until_it_is_written() {
    let project =
        Project::new().file("a/b/deep.ron", SMALL).file(".hidden/x.ron", "?").file("target/x.ron", "?");
    assert_contains(&project.run(&["test"]).exits(1).stdout, "MISSING");
    assert!(!project.path("a/b/deep.snapshot").exists());
    assert_contains(&project.run(&["test", "--update"]).success(), "updated");
    assert_contains(&project.run(&["test", "a"]).success(), "1 of 1 scenario passed");
}

#[test]
fn the_old_snapshot_of_a_renamed_scenario_is_named_and_left_alone() {
    let project = recorded().file("other.snapshot", "of another program");
    assert!(!project.run(&["test"]).success().contains("UNUSED"));
    std::fs::rename(project.path("scenario.ron"), project.path("renamed.ron")).unwrap();
    assert_contains(&project.run(&["test"]).exits(1).stdout, "UNUSED   scenario.snapshot");
    assert_contains(&project.run(&["test", "--update"]).success(), "UNUSED   scenario.snapshot");
    assert_eq!(project.read("scenario.snapshot"), project.read("renamed.snapshot"));
}

#[test]
fn a_change_is_shown_and_kept_only_on_request() {
    let project = recorded();
    let before = project.read("scenario.snapshot");
    project.write("scenario.ron", SMALL.replace("count: 2", "count: 4"));
    insta::assert_snapshot!(project.run(&["test"]).exits(1).stdout);
    assert_eq!(project.read("scenario.snapshot"), before);
    project.run(&["test", "--update"]).success();
    assert_contains(&project.read("scenario.snapshot"), "\nmakespan = 3600\n");
    project.run(&["test"]).success();
}

#[test]
fn a_snapshot_keeps_the_settings_that_it_was_taken_with() {
    let project = Project::scenario(SMALL);
    project.run(&["test", "--set", "workers.lab.count=4"]).error();
    project.run(&["test", "--update", "--set", "workers.lab.count=4"]).success();
    let snapshot = project.read("scenario.snapshot");
    assert_contains(&snapshot, "\nmakespan = 3600\n");
    project.run(&["test"]).success();
    project.run(&["test", "--update"]).success();
    assert_eq!(project.read("scenario.snapshot"), snapshot);
}

#[test]
fn a_change_too_small_for_the_report_is_caught() {
    let project = recorded();
    project.write("scenario.ron", SMALL.replace("3600 GFLOP", "3600.001 GFLOP"));
    assert_contains(&project.run(&["test"]).exits(1).stdout, "14400.004");
}

#[test]
fn a_snapshot_survives_a_move_a_comment_a_windows_checkout_and_a_new_version() {
    let snapshot = recorded().read("scenario.snapshot");
    assert!(!snapshot.contains(env!("CARGO_PKG_VERSION")));
    let moved = Project::new()
        .file("elsewhere/renamed.ron", format!("// A comment.\n{SMALL}").replace('\n', "\r\n"))
        .file("elsewhere/renamed.snapshot", format!("\u{feff}{}", snapshot.replace('\n', "\r\n")));
    moved.run(&["test"]).success();
}

#[test]
fn odd_names_survive_the_snapshot() {
    let project =
        Project::scenario(&small_with(r#"variants: { "a] = [\n": {}, "b ": {} }"#).replace("lab", "x] [y"));
    project.run(&["test", "--update"]).success();
    project.run(&["test"]).success();
}

#[test]
fn a_snapshot_that_cannot_be_read_is_named_and_can_be_replaced() {
    let project = recorded();
    let good = project.read("scenario.snapshot");
    for (damaged, message) in [
        (good.replace("format 2", "format 3"), "scenario.snapshot:1: expected `simdsl snapshot, format 2`"),
        (good.replace("[cell 0]", "[cell 0]\n<<<<<<< HEAD"), "scenario.snapshot:4: expected"),
        (good.replace("[cell 0]", "[cell 0]\nmakespan = 1"), "repeats an earlier line's name"),
    ] {
        project.write("scenario.snapshot", damaged);
        assert_contains(&project.run(&["test"]).error(), message);
        project.run(&["test", "--update"]).success();
        assert_eq!(project.read("scenario.snapshot"), good);
    }
}

#[test]
fn updating_does_not_excuse_a_failed_expectation() {
    let project = Project::scenario(&small_with(r#"expect: ["workunits.done == 5"]"#));
    for args in [&["test", "--update"][..], &["test"]] {
        assert_contains(
            &project.run(args).exits(1).stdout,
            "expected workunits.done == 5  [workunits.done = 4]",
        );
    }
}

#[test]
fn a_broken_scenario_keeps_its_snapshot_and_stops_no_other() {
    let project = recorded().file("z.ron", SMALL).file("mine.rhai", r#"fn on_end() { throw "late"; }"#);
    let before = project.read("scenario.snapshot");
    project.write("scenario.ron", small_with(r#"scheduler: { "mine.rhai": {} }"#));
    assert_contains(&project.run(&["test", "--update"]).error(), "late");
    assert_eq!([project.read("scenario.snapshot"), project.read("z.snapshot")], [before.clone(), before]);
}

#[test]
fn finding_nothing_to_test_is_an_error() {
    assert_contains(&Project::new().run(&["test"]).error(), "no `.ron` scenario under `.`");
    assert_contains(&Project::new().run(&["test", "absent"]).error(), "no such file");
}

#[test]
fn a_snapshot_from_before_a_metric_existed_still_passes_but_one_cut_short_does_not() {
    let project = recorded();
    let stored = project.read("scenario.snapshot");
    let older: Vec<&str> = stored.lines().filter(|line| !line.starts_with("slowdown.")).collect();
    assert!(older.len() < stored.lines().count());
    project.write("scenario.snapshot", older.join("\n"));
    project.run(&["test"]).success();
    project.write("scenario.snapshot", older[..9].join("\n"));
    assert_contains(&project.run(&["test"]).exits(1).stdout, "CHANGED");
}
