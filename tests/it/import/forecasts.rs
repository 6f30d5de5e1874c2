//! Forecasts from a moment of the sample project.

use serde_json::Value;

use super::{Dump, MOMENT, sample, sample_table};
use crate::common::{Project, assert_contains};

fn at_the_moment(project: &Project) -> std::collections::BTreeMap<String, String> {
    project.import(&["--at", &MOMENT.to_string()])
}

fn forecast<'a>(cell: &'a Value, batch: &str) -> &'a Value {
    cell["forecasts"].as_array().unwrap().iter().find(|it| it["batch"] == batch).unwrap()
}

#[test]
fn changing_anything_later_than_the_moment_changes_nothing() {
    let (moment, whole) = (f64::from(MOMENT), at_the_moment(&sample()));
    let scrambled = sample()
        .edit("result", |row| {
            if row.get("sent_time") > moment {
                row.set("hostid", 1.0 + row.get("id") % 7.0);
                row.set("sent_time", row.get("sent_time") + 5000.0);
            }
            if row.get("received_time") > moment {
                row.set("received_time", row.get("received_time") + 9000.0);
                [("elapsed_time", 77), ("cpu_time", 700), ("outcome", 3), ("exit_status", 1)]
                    .into_iter()
                    .for_each(|(title, it)| row.set(title, it));
            }
            true
        })
        .edit("workunit", |row| {
            if row.get("create_time") > moment {
                [("delay_bound", 60.0), ("rsc_fpops_est", 1e9), ("batch", 1.0)]
                    .into_iter()
                    .for_each(|(title, it)| row.set(title, it));
            }
            true
        })
        .edit("host", |row| {
            [("rpc_time", moment + 100.0), ("on_frac", 0.123), ("active_frac", 0.5)]
                .into_iter()
                .for_each(|(title, it)| row.set(title, it));
            true
        });
    assert_eq!(at_the_moment(&scrambled), whole);
}

#[test]
fn a_dump_that_was_made_at_the_moment_gives_the_same_study_as_a_later_one() {
    let moment = f64::from(MOMENT);
    let open = Dump::parse(&at_the_moment(&sample())["in_progress_dock.csv"], ',').numbers("workunit");
    let mut unanswered = Vec::new();
    let project = sample().edit("result", |row| {
        if row.get("sent_time") > moment
            || row.get("received_time") > moment
            || row.get("received_time") == 0.0
        {
            let is_late = (1.0..moment).contains(&row.get("report_deadline"));
            ["received_time", "elapsed_time", "cpu_time", "validate_state", "exit_status"]
                .into_iter()
                .for_each(|title| row.set(title, 0));
            row.set("outcome", if is_late { 4 } else { 0 });
            unanswered.push(row.get("id"));
        } else if open.contains(&row.get("workunitid")) && row.get("outcome") == 1.0 {
            row.set("validate_state", 0);
        }
        if row.get("sent_time") > moment {
            ["sent_time", "report_deadline", "hostid"].into_iter().for_each(|title| row.set(title, 0));
        }
        row.get("create_time") <= moment
    });
    let project = project.edit("workunit", |row| {
        if open.contains(&row.get("id"))
            || unanswered.contains(&row.get("canonical_resultid")) && row.get("appid") == 2.0
        {
            ["canonical_resultid", "error_mask"].into_iter().for_each(|title| row.set(title, 0));
        }
        row.get("create_time") <= moment
    });
    assert_eq!(at_the_moment(&project), at_the_moment(&sample()));
}

#[test]
fn the_study_starts_with_the_tasks_that_were_in_progress() {
    let (study, moment) = (at_the_moment(&sample()), f64::from(MOMENT));
    let in_progress = sample_table("result").edit(|row| {
        let is_out = row.get("received_time") > moment || row.get("received_time") == 0.0;
        (1.0..=moment).contains(&row.get("sent_time"))
            && is_out
            && row.get("app_version_id") == 1.0
            && row.get("report_deadline") >= moment
    });
    let count = |file: &str, state: &str| {
        Dump::parse(&study[file], ',').column("state").iter().filter(|it| **it == state).count()
    };
    assert_eq!(count("in_progress_dock.csv", "in_progress"), in_progress.rows.len());
    assert!(count("in_progress_dock.csv", "pending") > 10);
    let hosts = Dump::parse(&study["hosts.csv"], ',');
    let valid = sample_table("result").edit(|row| {
        row.get("hostid") == 1.0 && row.get("app_version_id") == 1.0 && row.get("received_time") <= moment
    });
    // The first host has failed no task, and the answers to its open workunits are not yet on its record.
    let open = Dump::parse(&study["in_progress_dock.csv"], ',').numbers("workunit");
    let streak = valid
        .edit(|row| row.get("validate_state") == 1.0 && !open.contains(&row.get("workunitid")))
        .rows
        .len() as f64;
    assert_eq!([hosts.numbers("consecutive_valid")[0], hosts.numbers("past_valid")[0]], [streak; 2]);
}

#[test]
fn each_open_batch_has_a_median_and_a_bound_which_a_change_moves() {
    let project = sample();
    at_the_moment(&project);
    let quick = ["--replications", "9", "--set", "arrivals_until=0s"];
    let cell = project.study(&quick);
    let [median, bound] = ["median", "bound"].map(|name| forecast(&cell, "3")[name].as_f64().unwrap());
    assert!(86_400.0 < median && median < bound && bound < 12.0 * 86_400.0, "{median} {bound}");
    assert_eq!(forecast(&cell, "unnumbered")["workload"], "fold");

    let alone = project.study(&[&quick[..], &["--set", "workloads.dock.quorum=1"]].concat());
    assert!(forecast(&alone, "3")["median"].as_f64().unwrap() < 0.7 * median);
    let text =
        project.run(&["study/scenario.ron", "--replications", "2", "--set", "arrivals_until=0s"]).success();
    assert_contains(&text, "dock, batch 3");
    assert_contains(&text, "2026-03-");
    assert_contains(&text, "A 90% bound needs 9 `replications` or more.");
    project.run(&["study/past.ron", "--replications", "1"]).success();
}
