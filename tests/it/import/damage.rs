//! Records that are damaged or do not belong together are refused, and leave nothing behind.

use std::fs;

use super::{MOMENT, START, sample, sample_table};
use crate::common::{Project, assert_contains, names_in};

#[test]
fn a_missing_table_is_named_with_the_command_that_dumps_it() {
    for table in ["app", "host", "workunit", "result"] {
        let project = sample();
        fs::remove_file(project.path(&format!("dumps/{table}.tsv"))).unwrap();
        let error = project.refusal(&[]);
        assert_contains(&error, &format!("has no dump of the table `{table}`"));
        assert_contains(&error, &format!("select * from {table}"));
    }
    assert_contains(
        &Project::new().file("dumps/notes.md", "").refusal(&[]),
        "no `config.xml`, and no dump of a table",
    );
    let without = sample_table("result").without_column("sent_time");
    assert_contains(
        &sample().with_table("result", &without).refusal(&[]),
        "result.tsv:1: no column is named `sent_time`",
    );
}

#[test]
fn a_dump_that_is_cut_short_is_refused_wherever_the_cut_falls() {
    for (table, between_rows) in
        [("host", "`host` is cut short"), ("workunit", "cut short"), ("result", "`result` is cut short")]
    {
        let text = sample_table(table).text();
        for share in [0.3, 0.6, 0.9] {
            let row_end = text[..(text.len() as f64 * share) as usize].rfind('\n').unwrap() + 1;
            let cut = |length| sample().file(&format!("dumps/{table}.tsv"), &text[..length]).refusal(&[]);
            assert_contains(&cut(row_end), between_rows);
            assert_contains(&cut(row_end + 14), "may be cut short");
        }
    }
    let config = sample().read("dumps/config.xml");
    let error = sample().file("dumps/config.xml", &config[..config.find("</config>").unwrap()]).refusal(&[]);
    assert_contains(&error, "config.xml:9: the file ends inside an element");
    let archive = sample_table("result").archive("result_archive");
    let error =
        sample().file("dumps/archives/result_archive_1.xml", archive.replace("</archive>", "")).refusal(&[]);
    assert_contains(&error, "cut short");
}

#[test]
fn results_without_their_workunits_are_refused() {
    let error = sample().edit("workunit", |row| row.get("id") != 7.0).refusal(&[]);
    assert_contains(&error, "results are without their workunits, such as workunit 7");
}

#[test]
fn rows_that_appeared_between_two_dumps_are_left_out_with_a_note() {
    let mut results = sample_table("result");
    let mut late = results.rows.last().unwrap().clone();
    let latest = results.numbers("received_time").into_iter().fold(0.0, f64::max);
    late[..3].clone_from_slice(&["99999".into(), latest.to_string(), "99999".into()]);
    results.rows.push(late);
    let study = sample().with_table("result", &results).import(&[]);
    assert_contains(&study["scenario.ron"], "results whose workunits were not dumped, left out: 1");
}

#[test]
fn a_bad_cell_is_refused_at_its_line() {
    let spoil = |table, title: &'static str, value: &'static str| {
        let project = sample().edit(table, |row| {
            (row.get("id") == 2.0).then(|| row.set(title, value));
            true
        });
        project.refusal(&[])
    };
    assert_contains(
        &spoil("result", "sent_time", "soon"),
        "result.tsv:3: `sent_time` must be a Unix time, not `soon`",
    );
    assert_contains(
        &spoil("result", "outcome", "9"),
        "result.tsv:3: `outcome` must be a whole number from 0 to 7",
    );
    assert_contains(&spoil("workunit", "appid", "5"), "application 5, which the table `app` lacks");
    assert_contains(&spoil("workunit", "rsc_fpops_est", "0"), "`rsc_fpops_est` must be above zero");
    assert_contains(&spoil("host", "on_frac", "most"), "host.tsv:3: `on_frac` must be a number, not `most`");
    assert_contains(&spoil("host", "id", "1"), "host.tsv:3: there are two hosts with the `id` 1");
}

#[test]
fn a_moment_outside_the_records_is_refused() {
    let project = sample();
    assert_contains(
        &project.refusal(&["--at", "2025-01-01"]),
        "the records run from 2026-03-02 00:00:00 UTC to",
    );
    assert_contains(&project.refusal(&["--at", "2026-04-01"]), "the records run from");
    // The records end at 06:00 UTC, which this would be in a zone eight hours ahead.
    assert_contains(&project.refusal(&["--at", "2026-03-10 14:00"]), "in UTC unless");
    assert_contains(&project.refusal(&["--at", &(START + 60).to_string()]), "no result had come back");
    assert_contains(
        &project.refusal(&["--from", "2026-03-09", "--at", &MOMENT.to_string()]),
        "is not before",
    );
    assert_contains(&project.refusal(&["--at", "03/04/2026"]), "expected a date like");
}

#[test]
fn a_folder_that_holds_anything_is_left_as_it_is() {
    let project = sample().file("study/scenario.ron", "mine");
    assert_contains(&project.refusal(&[]), "`study` already exists, and is not empty");
    assert_eq!(
        (names_in(project.path("study")).len(), project.read("study/scenario.ron")),
        (1, "mine".into())
    );
    assert_contains(&sample().file("study", "mine").refusal(&[]), "a file is in the way");
    fs::remove_file(project.path("study/scenario.ron")).unwrap();
    project.run(&["import", "boinc", "dumps", "study"]).success();
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_no_study() {
    // The limit on a file's size lets the first tables through, and stops a later one.
    let script = format!(r#"trap "" XFSZ; ulimit -f 16; exec "$0" import boinc dumps study --at {MOMENT}"#);
    let project = sample();
    let mut shell = std::process::Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_simdsl")])
        .current_dir(project.path(""))
        .output()
        .unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stderr), "cannot write `study/in_progress_dock.csv`");
    assert_eq!(names_in(project.path("")), ["dumps"]);
}
