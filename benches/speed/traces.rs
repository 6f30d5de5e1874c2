//! Reads a generated file of each format, and an export of a million hosts.

use std::fs::{self, File};
use std::io::{BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use rand::RngExt;
use simdsl::internals::trace::{FORMATS, format_date};
use simdsl::internals::{Seed, Stream};

use crate::harness::{Bench, Target, command, show, side_by_side, simdsl};

const START: u64 = 1_500_000_000;
const RULE: &str = "+------------+--------+---------+----------------+";
/// Each format is measured on a file of about this size, and on one ten times as large for its memory.
const SMALL_BYTES: usize = 6_000_000;

type Row = fn(u64, &mut Stream) -> String;

/// A generated file is a header, as many rows as fill it, and a footer.
struct Sample {
    format: &'static str,
    manner: &'static str,
    header: String,
    row: Row,
    footer: &'static str,
}

#[rustfmt::skip]
fn samples() -> Vec<Sample> {
    let sample = |format, manner, header: &str, row, footer| Sample { format, manner, header: header.into(), row, footer };
    let computers = (0..1000).fold("time_s".to_owned(), |header, node| format!("{header},vm{node}"));
    let results = "id,workunitid,hostid,sent_time,server_state,outcome,validate_state,cpu_time";
    let boxed = format!("{RULE}\n|         id | hostid | outcome | validate_state |\n{RULE}");
    vec![
        sample("hosts", "", "id,speed_gflops,cores,class,memory_gb,error_rate", host as Row, ""),
        sample("boinc_export", "", "<hosts>", exported_host, "</hosts>"),
        sample("boinc_hosts", "", "id\tcreate_time\trpc_time\tp_ncpus\tp_vendor\tp_fpops\tos_name\tm_nbytes", dumped_host, ""),
        sample("boinc_cpus", "", "CPU model\tNumber of computers\tAvg. cores/computer\tGFLOPS/core", cpu_model, ""),
        sample("boinc_results", "", results, result, ""),
        sample("boinc_results", ", boxed", &boxed, boxed_result, RULE),
        sample("boinc_archive", "", "<archive>", archived_result, "</archive>"),
        sample("intervals", "", "client_id,event_type,event_start,event_end", interval, ""),
        sample("on_periods", "", "host,start,end", on_period, ""),
        sample("avt", "", "", avt_node, ""),
        sample("samples", ", with dates", "time,host,cpu_load,free_memory", dated_sample, ""),
        sample("samples", ", a column a computer", &computers, loads, ""),
        sample("loads", "", "0", |_, random| random.random_range(0..=100).to_string(), ""),
        sample("boinc_time_stats", "", "", client_event, ""),
        sample("simgrid_state", "", "", |at, _| format!("{} {}", 60 * at, 1 - at % 2), ""),
        sample("simgrid_speed", "", "", |at, random| format!("{} {:.2}", 60 * at, random.random::<f64>()), ""),
        sample("skypilot", "", r#"{"metadata": {"gap_seconds": 10}, "data": ["#, spot_counts, "0]}"),
        sample("jobs", "", "job,arrival,size_tflop,cores", job, ""),
        sample("arrivals", "", "arrival,count,batch", |at, random| format!("{at},{},{}", random.random_range(1..99), at / 9), ""),
        sample("in_progress", "", "workunit,age,state,host,sent_ago", |at, random| format!("{},9000,in_progress,{at},{}", at / 2, random.random_range(1..9000)), ""),
        sample("swf", "", "; Version: 2.2", swf_job, ""),
        sample("gwf", "", "# Grid Workloads Format", gwf_job, ""),
        sample("sacct", "", "JobID|Submit|Elapsed|NCPUS|Timelimit|State", slurm_job, ""),
        sample("batsim", "", r#"{"nb_res": 64, "jobs": [{"id": "first", "subtime": 0, "res": 1, "profile": "d"}"#, batsim_job, r#"], "profiles": {"d": {"type": "delay", "delay": 60}}}"#),
        sample("boinc_job_log", "", "", logged_task, ""),
        sample("etc", "", "", matrix_row, ""),
        sample("designs", "", "workers.lab.count,workloads.jobs.deadline", |at, random| format!("{at},{}h", random.random_range(1..99)), ""),
        sample("turnarounds", "", "job,turnaround", |at, random| format!("job_{at},{}", random.random_range(60..999_999)), ""),
        sample("signal", "", "time,carbon (g/kWh)", |at, random| format!("{},{:.1}", 60 * at, random.random_range(90.0..600.0)), ""),
        sample("bandwidth", "", "time,bandwidth (Mbit/s)", |at, random| format!("{},{:.1}", 60 * at, random.random_range(1.0..99.0)), ""),
    ]
}

pub fn run(bench: &Bench) {
    let (samples, path) = (samples(), bench.path("trace"));
    for sample in &samples {
        let step: &[&str] = if sample.format == "loads" { &["--step", "1s"] } else { &[] };
        let arguments = [&["trace", "inspect", &path, "--as", sample.format], step].concat();
        measure(&format!("{}{}", sample.format, sample.manner), &arguments, &path, |file, bytes| {
            write(file, sample, |_, written| written < bytes);
        });
    }
    measure("wfformat", &["trace", "inspect", &path], &path, workflow);
    for format in FORMATS.iter().filter(|format| format.name != "wfformat") {
        assert!(samples.iter().any(|it| it.format == format.name), "`{}` has no sample", format.name);
    }

    let path = bench.path("host.gz");
    let export = samples.iter().find(|sample| sample.format == "boinc_export").unwrap();
    write(GzEncoder::new(File::create(&path).unwrap(), Compression::new(3)), export, |row, _| {
        row < 1_000_000
    });
    let [gzip, ours] =
        side_by_side(2, [command("gzip", &["-dc", &path]), simdsl(&["trace", "inspect", &path])]);
    show("a million hosts' host.gz", ours.cpu, "s", Target::None);
    show("a million hosts' host.gz", ours.cpu / gzip.cpu, "× gzip", Target::AtMost(4.0));
    show("a million hosts' host.gz", ours.memory, "MB", Target::AtMost(300.0));
}

/// Shows the speed at which the larger of two files is read, and the memory that each further byte of file takes.
fn measure(name: &str, arguments: &[&str], path: &str, generate: impl Fn(File, usize)) {
    let [(small_size, small), (size, large)] = [SMALL_BYTES, 10 * SMALL_BYTES].map(|bytes| {
        generate(File::create(path).unwrap(), bytes);
        let [cost] = side_by_side(3, [simdsl(arguments)]);
        (fs::metadata(path).unwrap().len() as f64 / 1e6, cost)
    });
    show(name, size / large.cpu, "MB/s", Target::AtLeast(50.0));
    show("  in memory", (large.memory - small.memory) / (size - small_size), "× the file", Target::None);
}

/// Writes rows for as long as `goes_on` holds of the numbers of rows and of bytes so far.
fn write(out: impl Write, sample: &Sample, goes_on: impl Fn(u64, usize) -> bool) {
    let (mut out, mut random) = (BufWriter::new(out), Seed::new(1).stream());
    writeln!(out, "{}", sample.header).unwrap();
    let (mut rows, mut bytes) = (0, 0);
    while goes_on(rows, bytes) {
        let row = (sample.row)(rows, &mut random);
        writeln!(out, "{row}").unwrap();
        (rows, bytes) = (rows + 1, bytes + row.len() + 1);
    }
    writeln!(out, "{}", sample.footer).unwrap();
}

/// A workflow lists its tasks twice, so it is not made of rows. Each task waits for an earlier one.
fn workflow(file: File, bytes: usize) {
    let mut out = BufWriter::new(file);
    let mut list = |start: &str, item: fn(usize) -> String| {
        write!(out, "{start}").unwrap();
        for at in 0..bytes / 330 {
            writeln!(out, "{}{}", if at > 0 { "," } else { "" }, item(at)).unwrap();
        }
    };
    list(r#"{"workflow": {"specification": {"tasks": ["#, |at| {
        let parent = if at > 0 { format!(r#""individuals_ID{:07}""#, at / 2) } else { String::new() };
        format!(
            r#"{{"name": "individuals", "id": "individuals_ID{at:07}", "parents": [{parent}], "inputFiles": ["chr{:07}.tar.gz"], "outputFiles": ["chr{at:07}.tar.gz"]}}"#,
            at / 2
        )
    });
    list(r#"], "files": ["#, |at| format!(r#"{{"id": "chr{at:07}.tar.gz", "sizeInBytes": {}}}"#, 1000 + at));
    list(r#"]}, "execution": {"tasks": ["#, |at| {
        format!(
            r#"{{"id": "individuals_ID{at:07}", "runtimeInSeconds": 53.6, "avgCPU": 160.86, "machines": ["node-5"]}}"#
        )
    });
    writeln!(out, "]}}}}}}").unwrap();
}

fn host(at: u64, random: &mut Stream) -> String {
    let (speed, class) = (random.random_range(1.0..6.0), ["linux", "windows"][random.random_range(0..2)]);
    format!("{at},{speed:.2},{},{class},16,{:.4}", random.random_range(1..17), random.random::<f64>())
}

fn result(at: u64, random: &mut Stream) -> String {
    let (host, cpu) = (random.random_range(1..50_000), random.random_range(0.0..9e3));
    format!("{at},{},{host},{},5,{},1,{cpu:.2}", at / 2, START + at, [1, 1, 3, 4][random.random_range(0..4)])
}

fn interval(at: u64, _: &mut Stream) -> String {
    format!("{},{},{},{}", at / 500, at % 2, at % 500 * 7919, (at % 500 + 1) * 7919)
}

fn dated_sample(at: u64, random: &mut Stream) -> String {
    let (time, load) = (format_date((START + at / 200 * 60) as f64), random.random_range(0.0..100.0));
    format!("{},pc{},{load:.1},{}", &time[..19], at % 200, random.random_range(100..8000))
}

fn loads(at: u64, random: &mut Stream) -> String {
    (0..1000).fold((at * 300).to_string(), |row, _| row + "," + &random.random_range(0..=100).to_string())
}

fn job(at: u64, random: &mut Stream) -> String {
    format!("job{at},{},{:.2},{}", START + 10 * at, random.random_range(1.0..99.0), random.random_range(1..9))
}

/// It has all the elements of a real export.
fn exported_host(at: u64, random: &mut Stream) -> String {
    let model = random.random_range(1000..9999);
    let mut text = format!(
        "<host>\n  <id>{at}</id>\n  <userid>{}</userid>\n  <p_vendor>GenuineIntel</p_vendor>\n  \
         <p_model>Intel(R) Core(TM) i7-{model} CPU @ 2.60GHz [Family 6 Model 158 Stepping 10]</p_model>\n  \
         <os_name>Microsoft Windows 10</os_name>\n  <os_version>Professional x64 Edition, (10.00.18362.00)</os_version>\n  \
         <coprocs>[BOINC|7.16.3]</coprocs>\n  <create_time>{}</create_time>\n  <rpc_time>{}</rpc_time>\n  \
         <timezone>3600</timezone>\n  <ncpus>{}</ncpus>\n  <host_cpid>{:032x}</host_cpid>\n",
        at / 3,
        START + at,
        START + at + random.random_range(1..100_000_000),
        random.random_range(1..17),
        random.random::<u128>(),
    );
    let measured =
        "total_credit expavg_credit expavg_time p_fpops p_iops d_total d_free n_bwup n_bwdown avg_turnaround";
    for name in measured.split(' ') {
        text += &format!("  <{name}>{:.6}</{name}>\n", random.random_range(1e6..5e9));
    }
    for name in ["p_membw", "m_nbytes", "m_cache", "m_swap", "credit_per_cpu_sec"] {
        text += &format!("  <{name}>{}.000000</{name}>\n", 1_u64 << random.random_range(28..34));
    }
    text + "</host>"
}

fn dumped_host(at: u64, random: &mut Stream) -> String {
    let (cores, speed) = (random.random_range(1..17), random.random_range(1e9..6e9));
    let (created, seen) = (START + at, START + at + random.random_range(1..100_000_000));
    format!("{at}\t{created}\t{seen}\t{cores}\tGenuineIntel\t{speed:.5}\tMicrosoft Windows 10\t17179869184")
}

fn cpu_model(at: u64, random: &mut Stream) -> String {
    let (count, cores, speed) =
        (random.random_range(1..900), random.random_range(1.0..16.0), random.random_range(1.0..6.0));
    format!("Intel(R) Core(TM) i7-{at} CPU @ 2.60GHz [Family 6 Model 158]\t{count}\t{cores:.2}\t{speed:.2}")
}

fn boxed_result(at: u64, random: &mut Stream) -> String {
    format!("| {at:>10} | {:>6} | {:>7} | {:>14} |", random.random_range(1..50_000), 1, 1)
}

fn archived_result(at: u64, random: &mut Stream) -> String {
    let others =
        "create_time workunitid server_state client_state userid report_deadline sent_time received_time";
    let others: String =
        others.split(' ').map(|name| format!("  <{name}>{}</{name}>\n", START + at)).collect();
    format!(
        "<result_archive>\n  <id>{at}</id>\n{others}  <outcome>1</outcome>\n  <hostid>{}</hostid>\n  \
         <stderr_out>&lt;core_client_version>7.20.5&lt;/core_client_version>&#10;called boinc_finish(0)&#10;</stderr_out>\n  \
         <validate_state>1</validate_state>\n  <exit_status>0</exit_status>\n</result_archive>",
        random.random_range(1..50_000)
    )
}

fn on_period(at: u64, _: &mut Stream) -> String {
    format!("pc{},{},{}", at / 500, at % 500 * 7919, at % 500 * 7919 + 5000)
}

fn avt_node(at: u64, random: &mut Stream) -> String {
    let times = (0..100).map(|step| format!(" {}", step * 10_000 + random.random_range(0..10_000)));
    format!("node{at} 50{}", times.collect::<String>())
}

fn client_event(at: u64, _: &mut Stream) -> String {
    format!(
        "{}.000000 {}",
        START + 60 * at,
        ["power_on", "proc_stop", "proc_start", "power_off"][at as usize % 4]
    )
}

/// The number of instances changes at one sample in twenty.
fn spot_counts(_: u64, random: &mut Stream) -> String {
    format!("{}, ", random.random_range(0..2)).repeat(10)
}

fn swf_job(at: u64, random: &mut Stream) -> String {
    let (run, cores) = (random.random_range(1..9000), random.random_range(1..65));
    format!("{at} {} 12 {run} {cores} -1 -1 {cores} 9000 -1 1 17 3 -1 1 -1 -1 -1", 60 * at)
}

fn gwf_job(at: u64, random: &mut Stream) -> String {
    let (submit, run, cores) = (START + 60 * at, random.random_range(1..9000), random.random_range(1..65));
    let labels = "user1\tgroup2\tapp3\tqueue0\t-1\tsite4\tsite5\tUNITARY";
    format!("{at}\t{submit}\t1\t{run}\t{cores}\t-1\t-1\t{cores}\t9000\t-1\t1\t{labels}{}", "\t-1".repeat(10))
}

fn slurm_job(at: u64, random: &mut Stream) -> String {
    let submit = format_date((START + 60 * at) as f64)[..19].replace(' ', "T");
    let (minutes, cores) = (random.random_range(10..60), random.random_range(1..65));
    format!("{at}|{submit}|01:{minutes}:07|{cores}|1-00:00:00|COMPLETED")
}

fn batsim_job(at: u64, random: &mut Stream) -> String {
    let cores = random.random_range(1..65);
    format!(r#",{{"id": {at}, "subtime": {}, "walltime": 100, "res": {cores}, "profile": "d"}}"#, 60 * at)
}

fn logged_task(at: u64, random: &mut Stream) -> String {
    let cpu = random.random_range(100.0..9e3);
    format!("{} ue 3600.000000 ct {cpu:.6} fe 10800000000000 nm job_{at}_0 et {cpu:.6} es 0", START + 60 * at)
}

fn matrix_row(_: u64, random: &mut Stream) -> String {
    (0..16).map(|_| format!("{:.2} ", random.random_range(1.0..9e4))).collect()
}
