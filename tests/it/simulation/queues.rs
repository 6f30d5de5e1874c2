//! Batch schedulers, moldable jobs and the profile that they plan on.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use simdsl::internals::model::{self, Entry, Happening, Observer};
use simdsl::internals::scenario::{Document, Files};
use simdsl::internals::script::{Options, Scripts};

use crate::common::{Project, assert_contains, metrics, shared};

const FCFS: &str = r#"{ "fcfs": {} }"#;
const EASY: &str = r#"{ "easy": {} }"#;
const SHORTEST: &str = r#"{ "easy": { "shortest_first": true } }"#;
const CONSERVATIVE: &str = r#"{ "conservative": {} }"#;

/// Submit time, run time, cores and requested time.
pub type Job = [u64; 4];

pub fn log(jobs: &[Job]) -> String {
    let line = |(number, [submit, run, cores, requested]): (u32, &Job)| {
        format!("{number} {submit} -1 {run} {cores} -1 -1 {cores} {requested} -1 1 1 1 -1 -1 -1 -1 -1\n")
    };
    (1..).zip(jobs).map(line).collect()
}

/// A cluster that replays the log at `path`, with `extra` keys for its workload.
pub fn cluster(cores: u64, path: &str, scheduler: &str, extra: &str) -> Project {
    Project::scenario(&format!(
        r#"Scenario(
            workers: {{ "cluster": (count: 1, cores: {cores}, speed: "7 GFLOPS") }},
            workloads: {{ "log": (trace: {path:?}, {extra}) }},
            scheduler: {scheduler},
        )"#
    ))
}

fn replay(cores: u64, jobs: &[Job], scheduler: &str) -> Project {
    cluster(cores, "log.swf", scheduler, "").file("log.swf", log(jobs))
}

/// What became of a job, in whole seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Fate {
    created: u64,
    sent: u64,
    start: u64,
    end: u64,
    cores: u64,
}

struct Fates(Vec<Fate>);

impl Observer for Fates {
    fn wants_journal(&self) -> bool {
        true
    }

    fn entry(&mut self, entry: &Entry) {
        let now = entry.time.seconds().round() as u64;
        if entry.what == Happening::WorkunitCreated {
            self.0.push(Fate { created: now, ..Fate::default() });
        }
        let Some(fate) = entry.workunit.map(|number| &mut self.0[number as usize]) else { return };
        match entry.what {
            Happening::Task(model::TaskState::InProgress) => fate.sent = now,
            Happening::TaskStarted => (fate.start, fate.cores) = (now, entry.cores.into()),
            Happening::TaskStopped => fate.end = now,
            _ => {}
        }
    }
}

fn fates(project: &Project, interpret: bool) -> Vec<Fate> {
    let scenario = Document::read(project.path("scenario.ron")).unwrap().resolve(&Files::default()).unwrap();
    let options = Options { interpret, ..Options::default() };
    let mut scripts = Scripts::load(&scenario.model, &scenario.scripts, options).unwrap();
    let mut fates = Fates(Vec::new());
    let tally = model::simulate(&scenario.model, scenario.seed, &mut scripts, &mut fates).unwrap();
    assert_eq!(tally.stuck, None);
    fates.0
}

fn starts(project: &Project) -> Vec<u64> {
    fates(project, false).iter().map(|fate| fate.start).collect()
}

#[test]
fn easy_protects_only_the_head_job_and_conservative_every_job() {
    // The fourth fits beside the second, but is in the way of the third. The fifth is in nobody's way.
    let jobs = [[0, 100, 6, 100], [1, 100, 7, 100], [2, 100, 10, 100], [3, 300, 3, 300], [4, 50, 1, 50]];
    assert_eq!(starts(&replay(10, &jobs, FCFS)), [0, 100, 200, 300, 300]);
    assert_eq!(starts(&replay(10, &jobs, EASY)), [0, 100, 303, 3, 4]);
    assert_eq!(starts(&replay(10, &jobs, CONSERVATIVE)), [0, 100, 200, 300, 4]);
}

#[test]
fn easy_backfills_a_job_that_ends_just_as_the_head_starts() {
    // In floating point, 0.1 + 0.2 is more than 0.3.
    let project = cluster(2, "jobs.csv", EASY, "").file(
        "jobs.csv",
        "arrival,size,cores,requested\n0,2.1 GFLOP,1,0.3\n0,7 GFLOP,2,1\n0.1,1.4 GFLOP,1,0.2\n",
    );
    assert_eq!(project.metrics(&[])["makespan"], 1.3);
}

#[test]
fn the_shortest_can_be_backfilled_first() {
    let jobs = [[0, 100, 2, 100], [0, 10, 2, 10], [1, 10, 4, 10], [2, 60, 2, 60], [3, 20, 2, 20]];
    assert_eq!(starts(&replay(4, &jobs, EASY)), [0, 0, 100, 10, 70]);
    assert_eq!(starts(&replay(4, &jobs, SHORTEST)), [0, 0, 100, 30, 10]);
}

#[test]
fn backfilling_plans_with_requested_times_and_gains_when_a_job_ends_early() {
    // The third would be over in time, but does not say so.
    let jobs = [[0, 50, 3, 100], [1, 10, 4, 10], [2, 5, 1, 200]];
    for scheduler in [EASY, CONSERVATIVE] {
        assert_eq!(starts(&replay(4, &jobs, scheduler)), [0, 50, 60]);
    }
}

#[test]
fn a_job_is_killed_only_beyond_its_request_and_the_measures_follow() {
    let project = replay(4, &[[0, 100, 4, 100], [0, 5, 2, 5], [0, 500, 1, 100]], FCFS);
    let found = project.metrics(&[]);
    assert_eq!([&found["workunits"]["done"], &found["workunits"]["killed"]], [2, 1]);
    assert_eq!(found["makespan"], 200.0);
    assert!((found["wait"]["mean"].as_f64().unwrap() - 200.0 / 3.0).abs() < 1e-9);
    // The second job's five seconds count as ten.
    assert_eq!(found["bounded_slowdown"]["mean"], (1.0 + 10.5) / 2.0);
    assert_eq!(found["slowdown"]["mean"], (1.0 + 21.0) / 2.0);
    assert_eq!(found["utilisation"], (400.0 + 10.0 + 100.0) / 800.0);

    let text = project.run(&["scenario.ron", "--report", "page.html"]).success();
    for part in ["Utilisation               63.", "Killed at requested time  1", "bounded slowdown"] {
        assert_contains(&text, part);
    }
    for part in ["Jobs on cluster 0", "killed\n</text>", "Mean bounded slowdown"] {
        assert_contains(&project.read("page.html"), part);
    }
}

#[test]
fn a_run_without_a_batch_queue_shows_none_of_its_measures() {
    let project = Project::scenario(
        r#"Scenario(workers: { "w": (count: 1, cores: 4) }, workloads: { "j": (initial: 5, size: "1 TFLOP") })"#,
    );
    let text = project.run(&["scenario.ron", "--report", "page.html"]).success() + &project.read("page.html");
    assert!(["Utilisation", "slowdown", "Killed", "Jobs on"].iter().all(|part| !text.contains(part)));
}

#[test]
fn drawn_jobs_all_finish_on_clusters_that_go_down_though_their_estimates_are_wrong() {
    for scheduler in [FCFS, EASY, CONSERVATIVE] {
        let found = metrics(&format!(
            r#"Scenario(
                workers: {{ "cluster": (count: 2, cores: 16, scripts: {{ "on_off": {{ "on": "9h", "off": "1h" }} }}) }},
                workloads: {{ "jobs": (
                    every: Exponential(mean: "15min"), count: 300, cores: Uniform(min: 1, max: 16),
                    size: Exponential(mean: "3 TFLOP"), estimate_factor: Uniform(min: 0.3, max: 2),
                ) }},
                scheduler: {scheduler},
            )"#
        ));
        assert_eq!([&found["workunits"]["done"], &found["tasks"]["sent"]], [300, 300], "{scheduler}");
    }
}

#[test]
fn a_cluster_can_be_one_group_beside_workers_that_pull() {
    for name in ["fcfs", "easy", "conservative"] {
        let found = metrics(&format!(
            r#"Scenario(
                workers: {{ "home": (count: 3, runs: ["small"]), "cluster": (count: 1, cores: 8, runs: ["wide"]) }},
                workloads: {{
                    "small": (initial: 30, size: "100 GFLOP"),
                    "wide": (initial: 4, size: "100 GFLOP", cores: 4, requested: "1h"),
                }},
                scheduler: {{ "{name}": {{ "group": "cluster" }} }},
            )"#
        ));
        assert_eq!(found["workloads"]["small"]["turnaround"]["max"], 1000.0, "{name}");
        assert_eq!(found["workloads"]["wide"]["turnaround"]["max"], 200.0, "{name}");
    }
}

#[test]
fn a_profile_counts_tasks_just_sent_and_is_copied_by_assignment() {
    let script = r#"
        counter("checked");
        fn plan() {
            let cluster = workers()[0];
            if cluster.waiting().is_empty() { return; }
            for task in cluster.waiting() { send(task, cluster); }
            let profile = cluster.profile;
            let copy = profile;
            copy = copy.minus(3, 20, 10).plus(1, 25, forever());
            let found = [profile.free(0, 0), profile.free(20, 10), copy.free(20, 10), copy.free(25, 1)];
            if found[0] != 1 || found[1] != 1 || found[2] != -2 || found[3] != -1 { throw "free"; }
            if profile.earliest(3, 0, 5) != 130 || profile.next_change(0) != 100 { throw "earliest"; }
            if profile.earliest(5, 0, 5).is_infinite() { count("checked"); }
        }"#;
    let project =
        replay(4, &[[0, 50, 3, 100], [0, 9, 2, 30]], r#"{ "own.rhai": {} }"#).file("own.rhai", script);
    for flags in [&[][..], &["--interpret"]] {
        assert_eq!(project.metrics(flags)["custom"]["checked"], 1.0);
    }
    for (call, message) in [
        ("minus(-1, 0, 1)", "`-1` is not a valid number of cores"),
        ("free(-2, 1)", "`-2` is not a valid time"),
        ("earliest(1, 0, 0.0 / 0.0)", "`NaN` is not a valid length of time"),
    ] {
        project.write("own.rhai", format!("fn plan() {{ workers()[0].profile.{call}; }}"));
        assert_contains(&project.run(&["scenario.ron"]).error(), message);
    }
}

#[test]
fn downeys_speed_up_has_its_known_values() {
    let script = r#"
        import "moldable" as moldable;
        // Cores, average parallelism, variance and the speed-up.
        for row in [
            [1, 8, 0.5, 1], [4, 8, 0, 4], [20, 8, 0, 8], [5, 8, 0.5, 40 / 9.0], [10, 8, 0.5, 80 / 11.25],
            [15, 8, 0.5, 8], [99, 8, 0.5, 8], [1, 8, 2, 1], [5, 8, 2, 3.75], [22, 8, 2, 8], [99, 8, 2, 8],
        ] {
            if abs(moldable::speedup(row[0], row[1].to_float(), row[2].to_float()) - row[3]) > 1e-9 { throw row; }
        }"#;
    replay(1, &[[0, 1, 1, 1]], r#"{ "fcfs": {}, "own.rhai": {} }"#).file("own.rhai", script).metrics(&[]);
}

#[test]
fn sa_takes_few_cores_beside_a_long_job_and_many_on_an_empty_machine() {
    // Three serial jobs hold three of eight cores until 1000. Speed-up is linear.
    let jobs =
        [[0, 1000, 1, 1000], [0, 1000, 1, 1000], [0, 1000, 1, 1000], [10, 100, 6, 200], [2000, 100, 6, 100]];
    let moulded = |script: &str| {
        let extra =
            format!(r#"scripts: {{ "{script}": {{ "choices": 9, "parallelism": 2, "variance": 0 }} }}"#);
        let fates = fates(&cluster(8, "log.swf", EASY, &extra).file("log.swf", log(&jobs)), false);
        fates[2..].iter().map(|fate| (fate.cores, fate.start, fate.end)).collect::<Vec<_>>()
    };
    assert_eq!(moulded("sa"), [(1, 0, 1000), (4, 10, 160), (8, 2000, 2075)]);
    assert_eq!(moulded("moldable"), [(1, 0, 1000), (8, 1000, 1075), (8, 2000, 2075)]);
}

const CORES: u64 = 16;

prop_compose! {
    /// Some jobs end early and some are killed. Times are coarse, so that events coincide.
    fn logs()(rows in prop::collection::vec((0..4u64, 1..20u64, 1..=CORES, 1..30u64), 1..40)) -> Vec<Job> {
        let mut now = 0;
        rows.into_iter().map(|(gap, run, cores, requested)| { now += gap; [now, run, cores, requested] }).collect()
    }
}

/// The first job that started later than the running jobs' requests allowed when it came to head the queue.
fn delayed_head(jobs: &[Job], fates: &[Fate]) -> Option<usize> {
    (0..jobs.len()).find(|&head| {
        let since = fates[..head].iter().map(|older| older.start).fold(fates[head].created, u64::max);
        let busy_at = |time| -> u64 {
            let is_running = |&other: &usize| {
                let Fate { start, end, .. } = fates[other];
                (other < head || start < since) && end > since && start + jobs[other][3] > time
            };
            (0..jobs.len()).filter(is_running).map(|other| fates[other].cores).sum()
        };
        (since..fates[head].start).any(|time| busy_at(time) + fates[head].cores <= CORES)
    })
}

#[test]
fn a_scheduler_without_reservations_does_delay_the_head_job() {
    let greedy = "fn plan() { let cluster = workers()[0]; for task in cluster.waiting() {
        if task.workunit.cores <= cluster.free_cores { send(task, cluster); }
    } }";
    let jobs = [[0, 10, 8, 10], [1, 10, CORES, 10], [2, 20, 8, 20]];
    let project = replay(CORES, &jobs, r#"{ "own.rhai": {} }"#).file("own.rhai", greedy);
    assert_eq!(delayed_head(&jobs, &fates(&project, false)), Some(1));
}

fn exact(jobs: &[Job]) -> Vec<Job> {
    jobs.iter().map(|&[submit, run, cores, _]| [submit, run, cores, run]).collect()
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn cores_are_never_oversubscribed_and_easy_never_delays_the_head_job(jobs in logs()) {
        for scheduler in [FCFS, EASY, SHORTEST, CONSERVATIVE] {
            let project = replay(CORES, &jobs, scheduler);
            let found = fates(&project, false);
            prop_assert_eq!(&found, &fates(&project, true));
            for (fate, [_, run, _, requested]) in found.iter().zip(&jobs) {
                prop_assert_eq!((fate.sent, fate.end), (fate.start, fate.start + run.min(requested)));
                let beside = found.iter().filter(|other| (other.start..other.end).contains(&fate.start));
                prop_assert!(beside.map(|other| other.cores).sum::<u64>() <= CORES);
            }
            if scheduler != CONSERVATIVE {
                prop_assert_eq!(delayed_head(&jobs, &found), None);
            }
        }
    }

    #[test]
    fn with_exact_requests_conservative_lets_no_later_job_move_an_earlier_one(jobs in logs()) {
        let (jobs, half) = (exact(&jobs), jobs.len().div_ceil(2));
        let all = starts(&replay(CORES, &jobs, CONSERVATIVE));
        prop_assert_eq!(&all[..half], starts(&replay(CORES, &jobs[..half], CONSERVATIVE)));
    }

    #[test]
    fn with_exact_requests_sa_foresees_the_start_of_the_last_job(jobs in logs()) {
        let script = r#"
            import "sa" as sa;
            series("foreseen");
            fn on_create(job) { record("foreseen", sa::expected_start(workers()[0], job, job.requested)); }"#;
        for (scheduler, reservations) in [(EASY, 1), (CONSERVATIVE, 1000)] {
            let extra = format!(r#"scripts: {{ "own.rhai": {{ "reservations": {reservations} }} }}"#);
            let project = cluster(CORES, "log.swf", scheduler, &extra).file("log.swf", log(&exact(&jobs)));
            project.write("own.rhai", script);
            let foreseen = project.metrics(&[])["custom"]["foreseen"]["last"].as_f64();
            prop_assert_eq!(foreseen, starts(&project).last().map(|&start| start as f64));
        }
    }
}

#[test]
#[ignore = "needs the KTH log and its reference waits in ../shared"]
fn the_waits_on_kth_match_those_of_another_simulator() {
    let table = std::fs::read_to_string(shared("data/swf/KTH-SP2-filtered.reference-waits.csv")).unwrap();
    let policies = [(FCFS, 0.0), (EASY, 0.001), (SHORTEST, 0.001), (CONSERVATIVE, 0.01)];
    for (column, (scheduler, tolerance)) in (1..).zip(policies) {
        let wait = |row: &str| row.split(',').nth(column).unwrap().parse().unwrap();
        let reference: Vec<u64> = table.lines().skip(1).map(wait).collect();
        let project = cluster(100, &shared("data/swf/KTH-SP2-filtered.swf"), scheduler, "");
        let waits: Vec<u64> = fates(&project, false).iter().map(|fate| fate.start - fate.created).collect();
        assert_eq!(waits.len(), 28_481);
        assert!(scheduler != FCFS || waits == reference);
        let ratio = waits.iter().sum::<u64>() as f64 / reference.iter().sum::<u64>() as f64;
        assert!((ratio - 1.0).abs() <= tolerance, "{scheduler}: {ratio}");
    }
}
