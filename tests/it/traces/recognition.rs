//! A format is recognised by positive evidence, and a damaged file of any format is refused at its line.

use std::collections::BTreeSet;

use simdsl::internals::trace::{self, FORMATS, FileOptions};

use super::boinc::archive;
use super::hosts::export;
use super::logs::{BATSIM, GWF, SACCT};
use super::profiles::SPOT;
use super::{gzip, inspect, refusal, refused, sample, scenario};
use crate::common::{Project, assert_contains};

const BAG: &str = r#"initial: 1, size: "15 GFLOP""#;
const WORKFLOW: &str = r#"{"workflow": {"specification": {"tasks": [{"id": "a", "parents": []}, {"id": "b", "parents": ["a"]}]},
    "execution": {"tasks": [{"id": "a", "runtimeInSeconds": 1}, {"id": "b", "runtimeInSeconds": 2}]}}}"#;

/// For each format a small file, a piece of it to damage, and the line of that piece.
pub fn examples() -> Vec<(&'static str, String, &'static str, usize)> {
    let start = |name| sample(name).split_inclusive('\n').take(8).collect::<String>();
    vec![
        ("boinc_export", export(&[(1, 0, 2), (7, 0, 2)]), "7e9", 4),
        ("boinc_archive", archive(&[[1, 1, 1, 0], [77, 1, 1, 0]]), "77", 12),
        ("wfformat", WORKFLOW.into(), ": 2", 2),
        ("batsim", BATSIM.into(), "2.5", 3),
        ("skypilot", SPOT.into(), "3", 2),
        ("boinc_job_log", "17 ue 1 ct 2 fe 3e9 nm a et 2\n18 ue 1 ct 55 fe 3e9 nm b et 2\n".into(), "55", 2),
        ("boinc_time_stats", "1600000000 power_on\n1600000010 power_off\n".into(), "_off", 2),
        ("gwf", GWF.into(), "\t32", 3),
        ("swf", start("cluster.swf"), "765", 5),
        ("sacct", SACCT.replace("\"a", "a"), "|10:00", 5),
        ("boinc_results", "hostid,outcome,validate_state\n1,1,1\n2,4,0\n".into(), "4", 3),
        ("boinc_hosts", "id\tp_ncpus\tp_fpops\n1\t2\t3e9\n2\t4\t5e9\n".into(), "5e9", 3),
        (
            "boinc_cpus",
            "Number of computers,Avg. cores/computer,GFLOPS/core\n3,2,1.5\n7,4,2.5\n".into(),
            "7",
            3,
        ),
        ("bandwidth", "time,bandwidth\n0,8 Mbit/s\n90min,1 MB/s\n".into(), "90", 3),
        ("in_progress", "workunit,age\na,5\nb,77\n".into(), "77", 3),
        ("arrivals", "arrival,count\n0,5\n1,77\n".into(), "77", 3),
        ("jobs", "arrival,run_time\n0,5\n1,77\n".into(), "77", 3),
        ("designs", "workers.a.count,workers.a.cores\n1,2\n3,77\n".into(), "77", 3),
        ("turnarounds", format!("job,turnaround\na,5\nb,77\n{}", "c,6\n".repeat(9)), "77", 3),
        ("signal", "time,price\n0,0.1\n90min,0.3\n".into(), "90", 3),
        ("on_periods", "host,start,end\na,0,5\na,7,9\n".into(), "7", 3),
        ("intervals", "host,state,start,end\na,on,0,5\na,off,7,9\n".into(), "7", 3),
        ("samples", "time,pc\n0,20\n10,77\n".into(), "77", 3),
        ("hosts", "id,cores\na,2\nb,77\n".into(), "77", 3),
        ("simgrid_state", "0 1\n10 0\n77 1\n".into(), "77", 3),
        ("simgrid_speed", "0 0.5\n10 1\n77 0.25\nLOOPAFTER 5\n".into(), "77", 3),
        ("avt", "a 1 0 5\nb 1 2 77\n".into(), "77", 2),
        ("etc", "2 2 0\n1.5\n2\n77\n4\n".into(), "77", 4),
        ("loads", "5\n77\n5\n".into(), "77", 2),
    ]
}

pub fn options_for(format: &str) -> FileOptions {
    FileOptions {
        step: (format == "loads").then_some(simdsl::internals::Time::DAY),
        ..FileOptions::default()
    }
}

#[test]
fn every_format_is_recognised_however_its_text_is_saved() {
    let (project, examples) = (Project::new(), examples());
    assert_eq!(
        BTreeSet::from_iter(examples.iter().map(|it| it.0)),
        FORMATS.iter().map(|it| it.name).collect()
    );
    for (name, text, ..) in examples {
        let read = |bytes: &[u8]| {
            project.write("f", bytes);
            let (format, trace) = trace::inspect(&project.path("f"), &options_for(name)).unwrap();
            (format.name, trace.summary())
        };
        let expected = (name, read(text.as_bytes()).1);
        let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect();
        let texts =
            [text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("\u{feff}\n{}", text.trim_end())];
        for bytes in texts.map(Vec::from).into_iter().chain([text.clone().into(), gzip(&text), utf16]) {
            assert_eq!(read(&bytes), expected);
        }
    }
}

#[test]
fn a_damaged_file_of_each_format_is_refused_at_its_line() {
    let project = Project::new();
    for (name, text, piece, line) in examples() {
        let stated = FileOptions { format: Some(name.into()), ..options_for(name) };
        // A design may hold any text, which is checked only when it is set as the value of its path.
        for damage in [&b"x"[..], b"\xff"].into_iter().skip(usize::from(name == "designs")) {
            let (before, after) = text.split_at(text.find(piece).unwrap() + 1);
            project.write("f", [before.as_bytes(), damage, after.as_bytes()].concat());
            for options in [&stated, &options_for(name)] {
                let Err(problem) = trace::inspect(&project.path("f"), options) else {
                    panic!("{name} was read")
                };
                assert_contains(&format!("{name}: {problem}"), &format!("f:{line}: "));
            }
        }
    }
}

#[test]
fn a_file_that_shows_no_format_is_called_unknown() {
    for text in [
        "2.5\n3.1\n4.0\n",
        "1,2.5\n2,3.1\n3,4.0\n",
        "task,NCPUS,hours,account\n1,4,2.5,physics\n",
        "name,age\nada,36\n",
        "{\"results\": []}",
        "<boinc><config><host>localhost</host></config></boinc>",
        "<platform version=\"4.1\"><host id=\"a\"/></platform>",
    ] {
        assert_contains(&refusal(text), "is in no known format");
    }
    let stated = Project::new()
        .file("f", "2.5\n3.1\n")
        .run(&["trace", "inspect", "f", "--as", "etc", "--format", "json"]);
    assert_eq!(stated.json()["figures"]["run_times"], 2);
}

#[test]
fn a_wide_table_of_numbers_is_no_cluster_s_log() {
    let titles: String = (0..26).map(|at| format!("\tc{at}")).collect();
    let dump = format!("hostid\toutcome\tvalidate_state{titles}\n1\t1\t1{}\n", "\t-1".repeat(26));
    assert_eq!(inspect(dump)["format"], "BOINC results");
}

#[test]
fn a_key_refuses_a_file_of_another_kind_unless_its_format_is_stated() {
    let errors = refused(&scenario(r#"hosts: "f""#, BAG, "", &[("f", SACCT)]));
    assert_contains(&errors, "has the format `sacct` (Slurm's sacct), which `hosts` cannot read");
    assert_contains(&errors, "such a file belongs in `trace`");

    let run = |group| scenario(group, BAG, "", &[("f", "id,cores,run_time\na,2,5\n")]);
    assert_contains(&refused(&run(r#"hosts: "f""#)), "has the format `jobs`");
    assert_eq!(run(r#"hosts: (file: "f", format: "hosts"), speed: "3 GFLOPS""#).metrics(&[])["end"], 5.0);
    assert_contains(
        &refused(&run(r#"hosts: (file: "f", format: "swf")"#)),
        "unknown format `swf` for `hosts`",
    );
}

#[test]
fn titles_that_spaces_separate_may_stand_above_padded_tabs() {
    let trace = "event_id  node_id  node_name  event_type  event_start_time  event_stop_time\n  \
                 0\t 1\t pc a\t 1\t  \t\t1000000000\t  \t\t1000000010\n  1\t 1\t pc a\t 0\t  \t\t1000000010\t  \t\t1000000030\n";
    assert_eq!(["idle", "off"].map(|name| inspect(trace)["figures"][name].take()), [10.0, 20.0]);
    assert_eq!(inspect("id cores\na 2\nb 4\n")["figures"]["mean_cores"], 3.0);
    assert_contains(
        &refusal("id rank cores\na 1 2\nb 4\n"),
        "f:3: the row has 2 cells, but the header has 3",
    );
}

#[test]
fn a_table_too_large_to_hold_is_read_in_passes() {
    // Only its last rows, far beyond the part that is held, settle its decimal mark and the order of its dates.
    let rows: String = (0..40_000).map(|id| format!("{id};1,250;01/02/2020;a longer note\n")).collect();
    let summary = inspect(gzip(format!("id;gflops;joins;note\n{rows}x;1,25;02/13/2020;\n")));
    assert_eq!(
        [&summary["figures"]["mean_gflops_a_core"], &summary["figures"]["span"]],
        [1.25, 42.0 * 86_400.0]
    );
}
