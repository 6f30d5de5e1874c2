use simdsl::model::HostKind;
use simdsl::trace::{HostFile, read_availability, read_hosts};

use crate::common::{repository, shared};

/// Rows, hosts, and the hosts' mean cores and GFLOPS a core.
fn summary(path: &str) -> String {
    let HostFile::Kinds(kinds) = read_hosts(path.as_ref()).unwrap() else { panic!() };
    let sum = |of: fn(&HostKind) -> f64| kinds.iter().map(|kind| kind.count as f64 * of(kind)).sum::<f64>();
    let hosts = sum(|_| 1.0);
    let (cores, gflops) = (sum(|kind| kind.cores) / hosts, sum(|kind| kind.speed) / hosts / 1e9);
    format!("{} {hosts} {cores:.4} {gflops:.4}", kinds.len())
}

/// Nodes, on periods, their seconds in all, and the trace's last second.
fn totals(path: &str) -> (usize, usize, f64, f64) {
    let trace = read_availability(path.as_ref()).unwrap();
    let seconds = trace.stretches().map(|on| (on.end - on.start).seconds()).sum();
    (trace.nodes.len(), trace.records, seconds, trace.end.seconds())
}

#[test]
fn the_samples_are_read_whole() {
    assert_eq!(summary(&repository("traces/generated-cpu-models.tsv")), "6 2000 7.5075 3.3000");
    assert_eq!(totals(&repository("traces/generated-office.avt")), (24, 180, 10_370_880.0, 1_209_600.0));
}

#[test]
#[ignore = "needs the real traces in the shared folder"]
fn real_cpu_tables_give_their_check_values() {
    for (project, expected) in [
        ("einstein-2016", "778 62813 4.6706 3.1232"),
        ("seti-2016", "9452 3502444 2.5868 1.9071"),
        ("lhc-2024", "82 2272 38.4355 4.4805"),
    ] {
        assert_eq!(summary(&shared(&format!("data/boinc_hosts/{project}-cpu-models.tsv"))), expected);
    }
}

#[test]
#[ignore = "needs the real traces in the shared folder"]
fn the_skype_trace_gives_its_check_values() {
    let path = shared("data/availability/skype-superpeers.avt");
    assert_eq!(totals(&path), (2081, 29_217, 1_711_213_233.0, 2_478_200.0));
}
