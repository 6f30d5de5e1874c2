//! Imports generated dumps of a large BOINC project, with every column that its tables have.

mod project;
pub mod truths;

use std::fs::{self, File};
use std::io::{BufWriter, Write};

use rand::RngExt;
use simdsl::internals::Seed;

use crate::harness::{Bench, Target, show, side_by_side, simdsl};

const START: u64 = 1_700_000_000;
const DAY: u64 = 86_400;
const SPAN: u64 = 30 * DAY;
const WORKUNIT_TITLES: &str = "id create_time appid batch rsc_fpops_est canonical_resultid name xml_doc rsc_fpops_bound \
    rsc_memory_bound rsc_disk_bound need_validate canonical_credit transition_time delay_bound error_mask file_delete_state \
    assimilate_state hr_class opaque min_quorum target_nresults max_error_results max_total_results max_success_results \
    result_template_file priority mod_time rsc_bandwidth_bound fileset_id app_version_id transitioner_flags size_class keywords \
    app_version_num";
const WORKUNIT_REST: &str = "2e15 500000000 1000000000 0 24.705822408565 2147483647 604800 0 2 2 0 0 2 2 3 10 6 templates/out \
    0 2023-11-14T22:13:20 0 0 0 0 -1  0";
const RESULT_TITLES: &str = "id create_time workunitid server_state outcome validate_state hostid userid report_deadline \
    sent_time received_time cpu_time elapsed_time name xml_doc_in xml_doc_out stderr_out client_state batch file_delete_state \
    claimed_credit granted_credit opaque random app_version_num appid exit_status teamid priority mod_time flops_estimate \
    app_version_id runtime_outlier size_class peak_working_set_size peak_swap_size peak_disk_usage";
const RESULT_REST: &str =
    "5 1 2 0 24.705822408565 0 458985715 100 1 0 0 0 2023-11-14T22:13:20 3419000000 1 0 -1 1e8 1e8 14680";

pub fn run(bench: &Bench) {
    let mut times = Vec::new();
    for (results, hosts, targets) in [(1_000_000, 10_000, None), (10_000_000, 100_000, Some((60.0, 1000.0)))]
    {
        let folder = bench.path("dumps");
        write_dumps(&folder, results / 2, hosts);
        let (replay, forecast, moment) =
            (bench.path("replay"), bench.path("forecast"), (START + SPAN - DAY).to_string());
        let commands = [
            simdsl(&["import", "boinc", &folder, &replay]),
            simdsl(&["import", "boinc", &folder, &forecast, "--at", &moment]),
        ];
        let costs = side_by_side(1, commands);
        for (cost, purpose) in costs.iter().zip(["replay", "forecast"]) {
            let what = format!("{} million results, {hosts} hosts, {purpose}", results / 1_000_000);
            show(&what, cost.cpu, "CPU s", targets.map_or(Target::None, |it| Target::AtMost(it.0)));
            show("  memory", cost.memory, "MB", targets.map_or(Target::None, |it| Target::AtMost(it.1)));
        }
        times.push(costs[0].cpu);
        [folder, replay, forecast].into_iter().for_each(|folder| fs::remove_dir_all(folder).unwrap());
    }
    show("time at ten times the size", times[1] / times[0], "times", Target::None);
}

/// Each workunit has two results, which take up to two days to come back. Those that would be later are in progress.
fn write_dumps(folder: &str, workunits: u64, hosts: u64) {
    fs::create_dir_all(folder).unwrap();
    let tabbed = |words: &str| words.replace(' ', "\t");
    let [mut app, mut host, mut workunit, mut result] = [
        ("app", "id name"),
        ("host", "id create_time userid rpc_time on_frac active_frac p_ncpus p_fpops"),
        ("workunit", WORKUNIT_TITLES),
        ("result", RESULT_TITLES),
    ]
    .map(|(name, titles)| {
        let mut file = BufWriter::new(File::create(format!("{folder}/{name}.tsv")).unwrap());
        writeln!(file, "{}", tabbed(titles)).unwrap();
        file
    });
    let (mut random, end) = (Seed::new(1).stream(), START + SPAN);
    write!(app, "1\tdock\n2\tfold\n").unwrap();
    for id in 1..=hosts {
        let (created, speed) = (START - random.random_range(0..900 * DAY), random.random_range(2e9..5e9));
        writeln!(
            host,
            "{id}\t{created}\t{id}\t{}\t0.7\t0.95\t4\t{speed:.0}",
            end - random.random_range(0..DAY)
        )
        .unwrap();
    }
    // These are about as long as the documents of a task with one file, and a short output.
    let [short, long] = [3, 10].map(|lines| r"<file_info>\n<name>wu_0</name>".repeat(lines));
    let (workunit_rest, result_rest) = (tabbed(WORKUNIT_REST), tabbed(RESULT_REST));
    for id in 1..=workunits {
        let created = START + id * SPAN / workunits;
        let reports =
            [(); 2].map(|()| Some(created + random.random_range(30_000..2 * DAY)).filter(|&time| time < end));
        let is_done = reports.iter().all(Option::is_some);
        for (serial, received) in (2 * id - 1..).zip(reports) {
            let (host, due) = (random.random_range(1..=hosts), created + 7 * DAY);
            let seconds = received.map_or(0.0, |_| random.random_range(10_000.0..28_000.0));
            let states = received.map_or("4\t0\t0", |_| if is_done { "5\t1\t1" } else { "5\t1\t0" });
            let times = format!("{due}\t{created}\t{}\t{seconds:.3}\t{seconds:.3}", received.unwrap_or(0));
            let texts = format!("wu_{serial}\t{long}\t{short}\t{short}");
            writeln!(
                result,
                "{serial}\t{created}\t{id}\t{states}\t{host}\t{host}\t{times}\t{texts}\t{result_rest}"
            )
            .unwrap();
        }
        let (app, batch, canonical) = (1 + id / 5000 % 2, 1 + id / 5000, if is_done { 2 * id } else { 0 });
        writeln!(
            workunit,
            "{id}\t{created}\t{app}\t{batch}\t6e13\t{canonical}\twu_{id}\t{long}\t{workunit_rest}"
        )
        .unwrap();
    }
}
