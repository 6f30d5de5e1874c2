//! Logs in the Standard Workload Format, as workloads.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::Value;

use crate::common::{Project, assert_contains, shared};
use crate::simulation::queues::{cluster, log};

const EASY: &str = r#"{ "easy": {} }"#;

const ODD: &str = "\
; MaxJobs: 3

  1  10 -1  50  2 -1 -1  -1 100 -1 1 1 1 -1 -1 -1 -1 -1 ; only allocated processors
  2   0 -1  20  8 -1 -1   1  -1 -1 1 1 1 -1 -1 -1 -1 -1
  3  20 -1   0  1 -1 -1   1 100 -1 5 1 1 -1 -1 -1 -1 -1
  4  20 -1  10 -1 -1 -1  -1 100 -1 1 1 1 -1 -1 -1 -1 -1
  5  20 -1  10  5 -1 -1   5 100 -1 1 1 1 -1 -1 -1 -1 -1
  6  20 -1 200  1 -1 -1   1 100 -1 0 1 1 -1 -1 -1  1 30
  6  20 -1 150  1 -1 -1   1 100 -1 2 1 1 -1 -1 -1 -1 -1
  7  -1 -1  10  1 -1 -1   1 100 -1 1 1 1 -1 -1 -1 -1 -1
";

fn project(contents: impl AsRef<[u8]>) -> Project {
    cluster(4, "log.swf", EASY, "").file("log.swf", contents)
}

/// Those about the file, each without its name.
fn notes(report: &Value) -> Vec<&str> {
    let notes = report["notes"].as_array().unwrap().iter();
    notes.filter_map(|note| Some(note.as_str().unwrap().split_once("`: ")?.1)).collect()
}

#[test]
fn every_oddity_is_counted_in_every_report() {
    let project = project(ODD);
    let report = project.json(&[]);
    assert_eq!(
        notes(&report),
        [
            "lines for a part of a job (status 2 to 4), left out: 1",
            "jobs with no submit time, left out: 1",
            "jobs with no run time, left out: 1",
            "jobs with no processors, left out: 1",
            "jobs with no requested time, taken to request exactly their run time: 1",
            "jobs that ran past their requested time, and will be killed at it: 1",
            "jobs with a preceding job, submitted at their logged time regardless: 1",
            "jobs submitted before the line above them, put in order: 1",
            "jobs wider than the 4-core machine, left out: 1",
        ]
    );
    let metrics = &report["cells"][0]["metrics"];
    assert_eq!([&metrics["workunits"]["created"], &metrics["workunits"]["killed"]], [3, 1]);
    assert_eq!(metrics["cpu"]["useful"], 2.0 * 50.0 + 20.0);

    let text = project.run(&["scenario.ron", "--report", "page.html"]).success();
    let beside_csv = project.run(&["scenario.ron", "--format", "csv"]).exits(0).stderr;
    for output in [text, project.read("page.html"), beside_csv] {
        assert_contains(&output, "`log.swf`: jobs with no run time, left out: 1");
    }
}

#[test]
fn a_gzipped_log_gives_the_same_result() {
    let mut zipped = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(ODD.replace('\n', "\r\n").as_bytes()).unwrap();
    assert_eq!(project(zipped.finish().unwrap()).metrics(&[]), project(ODD).metrics(&[]));
}

#[test]
fn jobs_keep_their_numbers_as_names_when_others_are_left_out() {
    let project = cluster(4, "log.swf", EASY, r#"scripts: { "own.rhai": {} }"#).file("log.swf", ODD);
    project.write("own.rhai", "fn on_create(job) { print(job.name); }");
    assert_eq!(project.run(&["scenario.ron"]).exits(0).stderr, "2\n1\n6\n");
}

#[test]
fn a_malformed_line_is_an_error_with_its_number() {
    let good = log(&[[0, 77, 3, 100]]);
    for (bad, message) in [
        ("1 0 -1 77\n".to_owned(), "log.swf:3: expected 18 fields, found 4"),
        (good.replace("77", "7,7"), "log.swf:3: the run time is `7,7`, which is not a number"),
        (good.replace("77", "NaN"), "log.swf:3: the run time is `NaN`, which is not a number"),
        (good.replace("77", "1e30"), "log.swf:3: the run time is `1e30`, which is beyond"),
        (good.replace('3', "2.5"), "log.swf:3: the allocated processors is `2.5`"),
    ] {
        assert_contains(&project(format!("; header\n{good}{bad}")).run(&["scenario.ron"]).error(), message);
    }
}

#[test]
fn a_log_in_which_nothing_can_run_is_refused() {
    for (contents, message) in [
        (String::new(), "is empty"),
        ("; MaxJobs: 0\n".into(), "has no job that can run"),
        (log(&[[0, 0, 1, 5]]), "jobs with no run time, left out: 1"),
        (log(&[[0, 5, 9, 5]]), "every job needs more cores than any worker's 4"),
    ] {
        assert_contains(&project(contents).run(&["scenario.ron"]).error(), message);
    }
}

#[test]
fn keys_that_the_log_settles_are_refused() {
    for (key, value) in [("initial", "1"), ("every", r#""1h""#), ("cores", "2"), ("size", r#""1 TFLOP""#)] {
        let project = cluster(4, "log.swf", EASY, &format!("{key}: {value}")).file("log.swf", ODD);
        assert_contains(&project.run(&["scenario.ron"]).error(), &format!("`{key}` conflicts with `trace`"));
    }
}

#[test]
#[ignore = "needs the archive's logs in ../shared"]
fn the_archives_logs_run_as_published() {
    let run = |cores, name| cluster(cores, &shared(&format!("data/swf/{name}.swf")), EASY, "").json(&[]);
    let counts = |report: &Value| {
        ["done", "killed", "unfinished"].map(|name| report["cells"][0]["metrics"]["workunits"][name].clone())
    };
    let kth = run(100, "KTH-SP2-1996-2");
    assert_eq!(
        notes(&kth),
        [
            "time zero is 1996-09-23 12:00:31 UTC",
            "jobs with no run time, left out: 8",
            "jobs that ran past their requested time, and will be killed at it: 475"
        ]
    );
    assert_eq!(counts(&kth), [28_489 - 8 - 475, 475, 0]);

    let nasa = run(128, "NASA-iPSC-1993-3.1-cln");
    assert_eq!(
        notes(&nasa),
        [
            "time zero is 1993-10-01 07:00:03 UTC",
            "jobs with no run time, left out: 173",
            "jobs with no requested time, taken to request exactly their run time: 18066"
        ]
    );
    assert_eq!(counts(&nasa), [18_239 - 173, 0, 0]);

    let example = Project::new().run(&[&shared("examples/backfill.ron"), "--format", "json"]).json();
    let wait = example["cells"][0]["metrics"]["wait"]["mean"].as_f64().unwrap();
    assert!((wait / 6837.0 - 1.0).abs() < 0.001, "{wait}");
}
