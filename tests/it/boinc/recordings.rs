//! `boinc_server` and `boinc_client` against recordings of a real server with 24 real clients, given the true
//! hosts, schedule and sizes. With `--nocapture` it prints the table of `docs/validation.md`.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;

use flate2::read::GzDecoder;

use super::{Case, Run, case};
use crate::common::shared;

const SEEDS: u32 = 30;

/// Prints the share of time that each client last told the server.
const PROBE: &str =
    r#"fn on_end() { for worker in workers() { print(worker.told("available_frac", 1.0)); } }"#;

type Row = HashMap<String, String>;

fn table(recording: &str, file: &str) -> Vec<Row> {
    let opened = File::open(shared(&format!("data/boinc_project/{recording}/{file}"))).unwrap();
    let text: Box<dyn Read> =
        if file.ends_with(".gz") { Box::new(GzDecoder::new(opened)) } else { Box::new(opened) };
    let delimiter = if file.ends_with(".csv") { b',' } else { b'\t' };
    let reader = csv::ReaderBuilder::new().delimiter(delimiter).quoting(false).from_reader(text);
    reader.into_deserialize().map(Result::unwrap).collect()
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// One task, real or simulated. Times are hours from the start.
#[derive(Default)]
struct Fate {
    workunit: usize,
    /// Its host's user, which unlike the host's id is the same in every recording.
    user: Option<u32>,
    created: f64,
    sent: Option<f64>,
    answered: Option<f64>,
    outcome: &'static str,
}

const OUTCOMES: [&str; 10] = [
    "in progress",
    "not judged",
    "valid",
    "invalid",
    "too late",
    "crash",
    "not started in time",
    "aborted by the server",
    "no reply",
    "not needed",
];

fn recorded(recording: &str) -> Vec<Fate> {
    let start = number(&table(recording, "truth/workunits.csv")[0], "arrival");
    let fate = |row: &Row| {
        let hours = |column| (number(row, column) - start) / 3600.0;
        let state =
            ["server_state", "outcome", "validate_state", "exit_status"].map(|it| number(row, it) as u32);
        let outcome = match state {
            [4, ..] => "in progress",
            [5, 1, 0 | 4, _] => "not judged",
            [5, 1, 1, _] => "valid",
            [5, 1, 2, _] => "invalid",
            [5, 1, 5, _] => "too late",
            [5, 3, _, 1] => "crash",
            [5, 3, _, 200] => "not started in time",
            [5, 3, _, 202] => "aborted by the server",
            [5, 4, ..] => "no reply",
            [5, 5, ..] => "not needed",
            other => panic!("a result is in the state {other:?}"),
        };
        Fate {
            workunit: number(row, "workunitid") as usize - 1,
            user: Some(number(row, "userid") as u32).filter(|&user| user > 0),
            created: hours("create_time"),
            sent: (row["hostid"] != "0").then(|| hours("sent_time")),
            answered: (state[1] == 1).then(|| hours("received_time")),
            outcome,
        }
    };
    table(recording, "result.tsv.gz").iter().map(fate).collect()
}

fn simulated(run: &Run, recording: &str) -> Vec<Fate> {
    let hosts = table(recording, "truth/hosts.csv");
    let mut tasks: BTreeMap<u32, (Fate, bool)> = BTreeMap::new();
    for (event, task) in run.events.iter().filter_map(|event| Some((event, event.task?))) {
        let ((fate, has_started), hours) = (tasks.entry(task).or_default(), event.time / 3600.0);
        match event.event.as_str() {
            "created" => (fate.workunit, fate.created) = (event.workunit.unwrap() as usize, hours),
            "sent" => {
                (fate.sent, fate.outcome) = (Some(hours), "in progress");
                fate.user = event.worker.map(|worker| number(&hosts[worker as usize], "userid") as u32);
            }
            "started" => *has_started = true,
            "answered" => (fate.answered, fate.outcome) = (Some(hours), "not judged"),
            "valid" => fate.outcome = "valid",
            "invalid" => fate.outcome = "invalid",
            "error" => fate.outcome = if *has_started { "crash" } else { "not started in time" },
            "aborted" if fate.answered.is_some() => fate.outcome = "too late",
            "aborted" => fate.outcome = "aborted by the server",
            "timed_out" => fate.outcome = "no reply",
            "cancelled" => fate.outcome = "not needed",
            _ => {}
        }
    }
    tasks.into_values().map(|(fate, _)| fate).collect()
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// Each figure of one run, by name.
fn figures(tasks: &[Fate]) -> Vec<(&'static str, f64)> {
    let mut workunits: BTreeMap<usize, Vec<&Fate>> = BTreeMap::new();
    tasks.iter().for_each(|task| workunits.entry(task.workunit).or_default().push(task));
    let sorted = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        values
    };
    let turnaround = |tasks: &Vec<&Fate>| {
        let valid = tasks.iter().filter(|task| task.outcome == "valid").filter_map(|task| task.answered);
        Some(sorted(valid.collect()).get(1)? - tasks[0].created)
    };
    let first_send = |tasks: &Vec<&Fate>| {
        Some(tasks.iter().filter_map(|task| task.sent).min_by(f64::total_cmp)? - tasks[0].created)
    };
    let turnarounds = sorted(workunits.values().filter_map(turnaround).collect());
    let times = [
        ("turnaround, mean", mean(turnarounds.clone())),
        ("turnaround, p50", turnarounds[turnarounds.len() / 2]),
        ("turnaround, p90", turnarounds[turnarounds.len() * 9 / 10]),
        ("sending to answer", mean(tasks.iter().filter_map(|task| Some(task.answered? - task.sent?)))),
        ("creation to first send", mean(workunits.values().filter_map(first_send))),
    ];
    let counts = OUTCOMES.map(|name| (name, tasks.iter().filter(|task| task.outcome == name).count() as f64));
    times.into_iter().chain(counts).collect()
}

fn project(recording: &str, deadline: &str, in_progress: u32) -> Case {
    let truth = shared(&format!("data/boinc_project/{recording}/truth"));
    case(&format!(
        r#"duration: "78h",
        workers: {{ "volunteers": (hosts: "{truth}/hosts.csv", availability: "{truth}/intervals.csv",
            scripts: {{ "boinc_client": {{}}, "worker_rates": {{ "crash_point": Uniform(min: 0, max: 1) }}, "probe.rhai": {{}} }}) }},
        workloads: {{ "sleeper": (trace: "{truth}/workunits.csv", checkpoint: "10min", deadline: "{deadline}",
            quorum: 2, replicas: 2, max_errors: 3, max_total: 10, max_successes: 6) }},
        scheduler: {{ "boinc_server": {{ "max_wus_to_send": 50, "min_sendwork_interval": 6, "send_result_abort": true,
            "one_result_per_user_per_wu": true, "max_wus_in_progress": {in_progress} }} }}"#
    ))
    .script("probe", PROBE)
}

/// Figures of single tasks, each under a key that is the same in every run.
type Matched = BTreeMap<(u32, usize), f64>;

/// Numbers the times under each key, from the earliest.
fn in_order(times: impl Iterator<Item = (u32, f64)>) -> Matched {
    let (mut times, mut counts) = (Vec::from_iter(times), HashMap::<u32, usize>::new());
    times.sort_by(|one, other| one.1.total_cmp(&other.1));
    let number = |(key, time)| ((key, *counts.entry(key).and_modify(|count| *count += 1).or_default()), time);
    times.into_iter().map(number).collect()
}

fn sendings(tasks: &[Fate]) -> Matched {
    in_order(tasks.iter().filter_map(|task| task.user.zip(task.sent)))
}

fn answers(tasks: &[Fate]) -> Matched {
    in_order(tasks.iter().filter_map(|task| Some((task.workunit as u32, task.answered?))))
}

/// Chance sends tasks different ways even in two real runs. So task by task, a simulated run should be about as far
/// from a real one as those are from each other.
fn compare_tasks(name: &str, real: &[Vec<Fate>], ours: &[Vec<Fate>]) {
    for (what, figure) in [
        ("a host's nth task is sent", sendings as fn(&[Fate]) -> Matched),
        ("a workunit's nth answer comes", answers),
    ] {
        let [real, ours] = [real, ours].map(|runs| Vec::from_iter(runs.iter().map(|run| figure(run))));
        let gap = |one: &Matched, other: &Matched| {
            mean(one.iter().filter_map(|(key, it)| Some((it - other.get(key)?).abs())))
        };
        let among_real = mean(
            (1..real.len())
                .flat_map(|later| (0..later).map(move |it| (it, later)))
                .map(|(one, other)| gap(&real[one], &real[other])),
        );
        let from_ours = mean(real.iter().flat_map(|one| ours.iter().map(move |other| gap(one, other))));
        println!("| {name} | hours between the times when {what} | {among_real:.2} | {from_ours:.2} |");
        assert!(from_ours < 1.25 * among_real, "{what}: {from_ours:.2} h against {among_real:.2}");
    }
}

fn compare(recordings: &[&str], project: &Case) {
    let real: Vec<_> = recordings.iter().map(|recording| recorded(recording)).collect();
    let runs = (1..=SEEDS).map(|seed| project.run_with(&[&format!("seed={seed}")], &[]));
    let ours: Vec<_> = runs.map(|run| simulated(&run, recordings[0])).collect();
    compare_tasks(recordings[0], &real, &ours);
    let [real, ours] = [real, ours].map(|runs| Vec::from_iter(runs.iter().map(|run| figures(run))));
    let mut misses = Vec::new();
    for (index, &(name, _)) in real[0].iter().enumerate() {
        let [real, ours] = [&real, &ours].map(|runs| mean(runs.iter().map(|run| run[index].1)));
        println!("| {} | {name} | {real:.2} | {ours:.2} |", recordings[0]);
        let allowed = match name {
            _ if OUTCOMES.contains(&name) => (0.2 * real).max(15.0),
            // The first send takes minutes in `a`, where the real daemons' delays count.
            "creation to first send" => (0.07 * real).max(0.05),
            _ => 0.07 * real,
        };
        misses.extend(((ours - real).abs() > allowed).then(|| format!("{name} is {ours:.2}, not {real:.2}")));
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
#[ignore = "needs ../shared"]
fn a_project_with_full_buffers_matches_its_recordings() {
    compare(&["a", "a2", "a3"], &project("a", "24h", 0));
}

#[test]
#[ignore = "needs ../shared"]
fn a_project_with_two_tasks_a_core_matches_its_recordings() {
    compare(&["b", "b2"], &project("b", "10h", 2));
}

/// A client's `on_frac` reaches the server with each call, and the last call comes at different times.
#[test]
#[ignore = "needs ../shared"]
fn each_client_learns_the_share_of_time_that_the_real_one_did() {
    let run = project("b", "10h", 2).run_with(&[], &[]);
    let ours = run.printed().into_iter().take(24).map(|line| line.parse::<f64>().unwrap());
    let real = table("b", "host.tsv");
    let errors: Vec<_> = ours.zip(&real).map(|(ours, host)| (ours - number(host, "on_frac")).abs()).collect();
    let worst = errors.iter().copied().fold(0.0, f64::max);
    println!("`on_frac` is at most {worst:.4} from the real one");
    assert!(errors.len() == 24 && worst < 0.01, "{errors:?}");
}
