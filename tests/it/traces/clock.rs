//! The one clock of a scenario's dated files, and windows of logs.

use serde_json::Value;

use super::availability::{computed, saturated};
use super::hosts::export;
use super::{notes, refused, scenario};
use crate::common::{Project, assert_contains};
use crate::simulation::queues::log;

const OFFICE: &str = "host,state,start,end\npc1,off,2020-01-06 00:00,2020-01-06 09:00\n\
                      pc1,on,2020-01-06 09:00,2020-01-06 17:00\npc1,off,2020-01-06 17:00,2020-01-07 00:00\n";
const JOBS: &str = "job,arrival,run_time\na,2020-01-06 10:00,600\nb,2020-01-06 11:00,600\n";
const HOUR: f64 = 3600.0;

fn office(availability: &str, trace: &str, rest: &str, jobs: &str) -> Project {
    let (group, workload) =
        (format!(r#"availability: (file: "a", {availability})"#), format!(r#"trace: (file: "j", {trace})"#));
    scenario(&group, &workload, rest, &[("a", OFFICE), ("j", jobs)])
}

/// The mean wait and the end of the run.
fn timing(project: &Project) -> [f64; 2] {
    let metrics = project.metrics(&[]);
    [&metrics["wait"]["mean"], &metrics["end"]].map(|value| value.as_f64().unwrap())
}

fn cluster(trace: &str, jobs: &str) -> Project {
    scenario("count: 1, cores: 4", &format!(r#"trace: (file: "f", {trace})"#), "", &[("f", jobs)])
}

#[test]
fn dated_files_share_time_zero_which_is_the_first_arrival() {
    let project = office("", "", "", JOBS);
    assert_eq!(timing(&project), [0.0, HOUR + 600.0]);
    assert_eq!(notes(&project.json(&[])), "`j`: time zero is 2020-01-06 10:00:00 UTC\n");
    let early = JOBS.replace("10:00", "08:00");
    assert_eq!(timing(&office("", "", "", &early)), [HOUR / 2.0, 3.0 * HOUR + 600.0]);
}

#[test]
fn the_scenario_or_a_window_sets_time_zero_for_all() {
    assert_eq!(timing(&office("", "", r#"start: "2020-01-06 06:00""#, JOBS)), [0.0, 5.0 * HOUR + 600.0]);
    assert_eq!(timing(&office(r#"from: "6h""#, "", "", JOBS)), [0.0, 5.0 * HOUR + 600.0]);
    assert_eq!(timing(&office("", r#"from: "2020-01-06 10:30""#, "", JOBS)), [0.0, 2400.0]);
    // With `start`, each `from` only cuts its own file.
    let cut =
        office(r#"from: "2020-01-06 12:00""#, r#"from: "2020-01-06 10:30""#, r#"start: "2020-01-06""#, JOBS);
    assert_eq!(timing(&cut), [HOUR, 12.0 * HOUR + 600.0]);
}

#[test]
fn a_trace_that_starts_after_time_zero_is_unrecorded_until_then() {
    let project = office("", "", "", &JOBS.replace("2020-01-06 10:00", "2020-01-05 22:00"));
    assert_eq!(timing(&project), [5.5 * HOUR, 13.0 * HOUR + 600.0]);
    assert_contains(&notes(&project.json(&[])), "taken to be off while nothing is recorded");
}

#[test]
fn a_loop_keeps_its_times_of_day_on_any_date() {
    for year in ["2020", "2023", "2011"] {
        let jobs = format!("job,arrival,run_time\na,{year}-01-06 16:00,600\nb,{year}-01-06 18:00,600\n");
        assert_eq!(timing(&office("loop: true", "", "", &jobs)), [7.5 * HOUR, 17.0 * HOUR + 600.0], "{year}");
    }
}

#[test]
fn files_from_different_times_are_refused_unless_one_has_its_own_clock() {
    for year in ["2019", "2021"] {
        let jobs = JOBS.replace("2020", year);
        assert_contains(&refused(&office("", "", "", &jobs)), "this trace does not overlap the run");
        assert_eq!(timing(&office(r#"own_clock: true, from: "9h""#, "", "", &jobs)), [0.0, HOUR + 600.0]);
        assert_eq!(timing(&office("", "own_clock: true", "", &jobs))[1], 9.0 * HOUR + 1200.0);
    }
}

#[test]
fn mistakes_about_time_zero_are_named() {
    for (project, message) in [
        (office(r#"from: "1h""#, r#"from: "1h""#, "", JOBS), "another date than that of an earlier file"),
        (office("", "", r#"start: "2020-01-06 12:00""#, JOBS), "no job arrives within the run"),
        (
            office("loop: true", "", r#"start: "2010-01-06""#, JOBS),
            "the first job arrives 3652d 10h after time zero",
        ),
        (office("", "", r#"start: "7d""#, JOBS), "expected a date"),
        (
            scenario("count: 1", r#"initial: 1, size: "1 GFLOP""#, r#"start: "2020-01-01""#, &[]),
            "no file of this scenario has dates",
        ),
        (cluster(r#"from: "1h""#, &log(&[[0, 5, 1, 9]])), "no job arrives between `from` and `until`"),
        (cluster("load_factor: 0", &log(&[[0, 5, 1, 9]])), "expected a number above 0"),
    ] {
        assert_contains(&refused(&project), message);
    }
}

#[test]
fn hosts_join_and_leave_on_the_same_clock() {
    // The export starts on 6 January 2020.
    let hosts = export(&[(1, 0, 2), (2, 3, 90)]);
    let jobs = "arrival,size\n2020-01-08 12:00,2 GFLOP\n";
    let metrics = scenario(r#"hosts: "h""#, r#"trace: "j""#, "", &[("h", &hosts), ("j", jobs)]).metrics(&[]);
    assert_eq!(metrics["end"], 12.0 * HOUR + 1.0);
    let project = saturated(r#"hosts: "h""#, "2d").file("h", hosts);
    assert_eq!(computed(&project), 48.0 * HOUR);
}

#[test]
fn a_log_that_starts_late_starts_the_run() {
    for first in [1_400_000_000, 2_000_000, 50] {
        let metrics = cluster("", &log(&[[first, 100, 4, 200], [first + 100, 100, 4, 200]])).metrics(&[]);
        assert_eq!([&metrics["makespan"], &metrics["utilisation"]], [200.0, 1.0], "{first}");
    }
    let end = |trace, jobs: &str| cluster(trace, jobs).metrics(&[])["end"].take();
    assert_eq!(end(r#"from: "0s""#, &log(&[[50, 100, 4, 200]])), 150.0);
    assert_eq!(end("", "arrival,run_time\n50,100\n"), 150.0);
    assert_eq!(end("", "arrival,run_time\n2000000,100\n"), 100.0);
}

#[test]
fn a_log_without_dates_keeps_the_zero_that_it_shares_with_availability() {
    let wait = |first| {
        let files = [("a", "0 0\n1000 1\n"), ("j", &log(&[[first, 100, 1, 200]]))];
        timing(&scenario(r#"availability: "a""#, r#"trace: "j""#, "", &files))[0]
    };
    assert_eq!([wait(900), wait(2_000_000)], [100.0, 1000.0]);
}

#[test]
fn a_log_is_cut_to_a_window_and_scaled_to_another_load() {
    let jobs =
        log(&[[0, 10, 1, 20], [1000, 10, 1, 20], [1500, 0, 1, 20], [2000, 10, 1, 20], [3000, 10, 1, 20]]);
    let run = |trace, jobs: &str| {
        let report = cluster(trace, jobs).json(&[]);
        let metrics: &Value = &report["cells"][0]["metrics"];
        (metrics["workunits"]["done"].as_f64().unwrap(), metrics["end"].as_f64().unwrap())
    };
    assert_eq!(run(r#"from: "500s", until: "3000s""#, &jobs), (2.0, 1510.0));
    let cut = notes(&cluster(r#"from: "1800s""#, &jobs).json(&[]));
    assert_contains(&cut, "in the whole log, jobs with no run time, left out: 1");
    assert_eq!(run("load_factor: 4", &jobs), (4.0, 760.0));
    assert_eq!(run(r#"from: "1000s", load_factor: 0.5"#, &jobs), (3.0, 4010.0));
    let dated = format!("; UnixStartTime: 1578268800\n{jobs}");
    assert_eq!(run(r#"from: "2020-01-06 00:30""#, &dated), (2.0, 1210.0));
    let swept = scenario("count: 1", r#"trace: "f""#, "", &[("f", &jobs)]);
    assert_eq!(swept.metrics(&["--set", "workloads.j.trace.load_factor=2"])["end"], 1510.0);
}

#[test]
fn working_hours_follow_the_dates_of_the_run() {
    // The job comes on Saturday at noon. Offices open on Monday at 9:00, and the laboratory at 7:30.
    for (script, hours) in [(r#""day_and_week": {}"#, 45.0), (r#""teaching_lab": { "otherwise": 0 }"#, 43.5)]
    {
        let project = Project::scenario(&format!(
            r#"Scenario(workers: {{ "w": (count: 1, scripts: {{ {script} }}) }}, workloads: {{ "a": (trace: "jobs.csv") }})"#
        ));
        let run = project.file("jobs.csv", "arrival,size (GFLOP)\n2024-03-02 12:00,60\n").metrics(&[]);
        assert_eq!(run["makespan"], hours * 3600.0 + 60.0, "{script}");
    }
}
