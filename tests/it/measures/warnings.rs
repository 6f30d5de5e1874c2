//! A warning is rare and true.

use serde_json::json;

use crate::common::{Project, assert_contains};

/// Ten workers that each do a workunit an hour.
fn queue(top: &str, workload: &str) -> Project {
    Project::scenario(&format!(
        r#"Scenario({top} workers: {{ "v": (count: 10) }},
            workloads: {{ "w": (size: Exponential(mean: "3.6 TFLOP"), {workload}) }})"#
    ))
}

fn warnings(project: &Project, args: &[&str]) -> Vec<String> {
    serde_json::from_value(project.json(args)["warnings"].take()).unwrap()
}

#[track_caller]
fn assert_only_warning(project: &Project, args: &[&str], part: &str) {
    let warnings = warnings(project, args);
    assert!(warnings.len() == 1 && warnings[0].contains(part), "{warnings:?}");
}

#[test]
fn a_healthy_run_has_no_warning_at_any_seed() {
    for (top, workload) in [
        (r#"duration: "14d","#, r#"every: Exponential(mean: "7min")"#),
        (r#"duration: "14d", replications: 5,"#, r#"every: Exponential(mean: "8min")"#),
        (r#"duration: "30d", replications: 3,"#, r#"every: "2d", batch: 400"#),
        (r#"duration: "14d", replications: 3,"#, r#"every: "1min", max_unsent: 50"#),
        ("replications: 3,", "initial: 300"),
        // The last arrivals come at the last instant, and are a third of all.
        (r#"duration: "30d","#, r#"every: "10d""#),
        (r#"duration: "30d","#, r#"every: "10d", batch: 100"#),
    ] {
        let project = queue(top, workload);
        for seed in 1..=6 {
            assert_eq!(
                warnings(&project, &["--seed", &seed.to_string()]),
                [""; 0],
                "{top} {workload} {seed}"
            );
        }
    }
}

#[test]
fn a_backlog_that_grows_without_end_is_named() {
    for top in [r#"duration: "7d", replications: 5,"#, r#"duration: "30d","#, r#"arrivals_until: "30d","#] {
        assert_only_warning(
            &queue(top, r#"every: Exponential(mean: "5min")"#),
            &[],
            "backlog of `w` grows without end",
        );
    }
    let twice_too_fast = queue("", r#"every: "3min", count: 3000"#);
    assert_only_warning(
        &twice_too_fast,
        &["--set", "workloads.w.size=3.6 TFLOP"],
        "keep up with only about 50%",
    );
    assert_only_warning(
        &queue(r#"duration: "60d","#, r#"every: "2d", batch: 700"#),
        &[],
        "grows without end",
    );
    // A scheduler that queues work on its workers leaves none unsent.
    let pushed = queue(r#"duration: "10d", scheduler: { "mct": {} },"#, r#"every: "4min""#);
    assert_only_warning(&pushed, &[], "grows without end");
}

#[test]
fn buffers_that_are_still_filling_give_no_figure_for_the_capacity() {
    let buffered = |duration: &str| {
        let project = queue(&format!(r#"duration: "{duration}","#), r#"every: "3min""#);
        warnings(&project, &["--set", r#"workers.v.scripts={"work_buffer": {"min": "2d"}}"#]).remove(0)
    };
    assert_contains(&buffered("1d"), "in the workers' buffers");
    assert_contains(&buffered("30d"), "grows without end");
}

#[test]
fn a_backlog_of_transfers_is_named_with_the_link_that_is_full() {
    let project = |data: &str| {
        Project::scenario(&format!(
            r#"Scenario(duration: "10d", warmup: "1d", workers: {{ "v": (count: 30, site: "away") }},
                network: (sites: ["home", "away"], links: {{ "wan": (between: ["home", "away"], bandwidth: "1 Mbit/s") }}),
                workloads: {{ "w": (every: Exponential(mean: "10min"), size: "3.6 TFLOP", {data}) }})"#
        ))
    };
    for (data, subject) in [(r#"output: "100 MB""#, "the uploads"), (r#"input: "100 MB""#, "the workers")] {
        for runs in ["1", "5"] {
            let warnings = warnings(&project(data), &["--replications", runs]).concat();
            assert_contains(&warnings, &format!("{subject} keep up with only about 7"));
            assert_contains(&warnings, "widen the link `wan`, which is full");
            assert!(!warnings.contains("warm-up"), "{warnings}");
        }
    }
    assert_eq!(warnings(&project(r#"output: "50 MB""#), &[]), [""; 0]);
}

#[test]
fn a_backlog_of_second_replicas_is_named() {
    let project = Project::scenario(
        r#"Scenario(duration: "20d", workers: { "fast": (count: 1, speed: "10 GFLOPS"), "slow": (count: 1) },
            workloads: { "w": (every: "30min", size: "3.6 TFLOP", quorum: 2) })"#,
    );
    assert_only_warning(&project, &[], "the workers keep up with only about 50%");
}

#[test]
fn a_warm_up_too_short_for_the_intervals_is_named() {
    let project = queue(r#"duration: "3d", replications: 60,"#, r#"every: Exponential(mean: "6.5min")"#);
    assert_only_warning(&project, &[], "the warm-up is too short");
    assert_eq!(warnings(&project, &["--set", "duration=12d", "--set", "warmup=6d"]), [""; 0]);
}

#[test]
fn a_run_too_short_for_its_work_says_so() {
    assert_only_warning(&queue(r#"duration: "20h","#, "initial: 400"), &[], "that are unfinished");
}

#[test]
fn workers_idle_beside_unsent_work_are_reported_with_the_cause() {
    let project = Project::scenario(
        r#"Scenario(duration: "5d", cache: 10,
            workers: { "cpu": (count: 50, runs: ["cpu"]), "gpu": (count: 2, runs: ["gpu"]) },
            workloads: { "cpu": (every: "50s", max_unsent: 100, size: "3.6 TFLOP"),
                         "gpu": (every: "50s", max_unsent: 100, size: "3.6 TFLOP") })"#,
    );
    let idle = "48 of the 52 workers stood idle beside unsent work, because the `cache` held only work that they cannot run";
    assert_contains(&warnings(&project, &[]).concat(), idle);
    assert_eq!(project.json(&["--set", "cache=None"])["notes"], json!([]));

    for (script, cause) in [
        ("fn admit(worker) { worker.id < 5 }", "scripts refused them"),
        (
            "fn plan() { for task in unsent() { send(task, workers()[0]); break; } }",
            "`plan` sent them nothing",
        ),
        ("fn on_create(workunit) { workunit.cores = 2; }", "more cores than they have"),
    ] {
        let project = queue(r#"scheduler: { "p.rhai": {} },"#, "initial: 300").file("p.rhai", script);
        assert_contains(
            &project.json(&["--set", "workers.big=(count: 1, cores: 2)"])["notes"].to_string(),
            cause,
        );
    }
}

#[test]
fn a_quota_that_is_lifted_at_midnight_raises_no_alarm() {
    let project = Project::scenario(
        r#"Scenario(duration: "23h", workers: { "w": (count: 1, scripts: { "bad_day.rhai": {} }) },
            workloads: { "job": (initial: 5, size: "60 GFLOP") }, scheduler: { "daily_quota": { "quota": 4 } })"#,
    )
    .file("bad_day.rhai", r#"fn outcome(worker, task) { if now() < days(1) { "error" } else { "correct" } }"#);
    assert_only_warning(&project, &[], "that are unfinished");
    assert_eq!(project.metrics(&["--set", "duration=None"])["workunits"]["done"], 5);
}

#[cfg(unix)]
#[test]
fn a_runaway_backlog_is_stopped_and_named_before_memory_runs_out() {
    let project = queue(r#"duration: "365d","#, r#"every: "1s", quorum: 3"#);
    // Under the first cap its growth gives it away, and under the second it is the memory that is left.
    for kilobytes in [4_000_000, 500_000] {
        let script = format!("ulimit -v {kilobytes}; exec \"$0\" scenario.ron");
        let mut shell = std::process::Command::new("sh");
        let output = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_simdsl")])
            .current_dir(project.path(""))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_contains(&String::from_utf8(output.stderr).unwrap(), "`w` arrives faster than it is done");
    }
}

#[test]
fn runs_that_all_fail_alike_are_not_all_attempted() {
    let top =
        r#"replications: 10, scheduler: { "p.rhai": {} }, sweep: { "scheduler.p.x": [1, 2, 3, 4, 5, 6] },"#;
    let script = r#"const X = param("x", 0); const LAST = param("last", 6);
        fn on_start() { if X <= LAST { throw `bad ${X}`; } }"#;
    let project = queue(top, "initial: 1").file("p.rhai", script);
    let outcome = |args: &[&str]| {
        let output = project.run(&[&["scenario.ron", "--format", "json"], args].concat()).exits(2);
        let report: serde_json::Value = serde_json::from_str(&output.stdout).unwrap();
        (
            report["failures"].as_array().unwrap().len(),
            report["skipped"].as_u64().unwrap(),
            report["cells"][5]["runs"].as_u64().unwrap(),
        )
    };
    for threads in ["1", "4"] {
        assert_eq!(outcome(&["--threads", threads]), (6, 54, 0));
        assert_eq!(outcome(&["--threads", threads, "--set", "scheduler.p.last=5"]), (15, 35, 10));
    }
    assert_eq!(outcome(&["--out", "out"]), (6, 54, 0));
    assert_contains(&project.run(&["merge", "out"]).exits(2).stdout, "6 runs failed, and 54 not attempted");
}

#[test]
fn work_that_can_never_finish_is_not_called_an_overload() {
    let project = Project::scenario(
        r#"Scenario(duration: "20d", scheduler: { "same_class": {} },
            workers: { "many": (count: 4, class: "common"), "lone": (count: 1, class: "rare") },
            workloads: { "w": (every: "1h", size: "3.6 TFLOP", quorum: 2) })"#,
    );
    assert_only_warning(&project, &[], "work that could never finish");
}

#[test]
fn a_score_of_the_worker_alone_is_reported_without_a_queue_too() {
    let warnings = |score: &str| {
        let scenario = r#"Scenario(duration: "10d", workers: { "nodes": (count: 50) }, scheduler: { "fast.rhai": {} },
            workloads: { "jobs": (every: "1h", size: "3.6 TFLOP") })"#;
        let project =
            Project::scenario(scenario).file("fast.rhai", format!("fn score(worker, task) {{ {score} }}"));
        project.json(&[])["warnings"].to_string()
    };
    assert_contains(&warnings("worker.speed"), "a `score` that reads the task");
    assert_eq!(warnings("worker.speed / task.estimate"), "[]");
}

#[test]
fn a_score_that_tells_no_tasks_apart_is_reported() {
    let project = Project::scenario(
        r#"Scenario(workers: { "nodes": (count: 5) }, scheduler: { "shortest.rhai": {} },
            workloads: { "jobs": (initial: 50, size: Exponential(mean: "3.6 TFLOP")) })"#,
    )
    .file("shortest.rhai", "fn score(worker, task) { -task.estimate }");
    assert_contains(&project.json(&[])["warnings"].to_string(), "tasks that its `score` tells apart");
    assert_eq!(project.json(&["--set", "workloads.jobs.estimate_factor=1"])["warnings"].to_string(), "[]");
}

#[test]
fn an_expectation_says_what_its_mean_and_its_time_hide() {
    let project = Project::scenario(
        r#"Scenario(replications: 20, workers: { "nodes": (count: 50, scripts: { "failure_rates": { "error": 0.1 } }) },
            workloads: { "jobs": (initial: 50, size: Exponential(mean: "3.6 TFLOP"), max_errors: 0) },
            expect: ["makespan < hours(5)"])"#,
    );
    let output = project.run(&["scenario.ron"]).exits(0);
    // The longest of 45 such jobs takes over 5 h with a chance of 26%.
    let broken = project.json(&[])["cells"][0]["expectations"][0]["runs_broken"].as_u64().unwrap();
    assert!((1..10).contains(&broken), "{broken}");
    assert_contains(&output.stdout, &format!("true of the means, but not in {broken} of 20 runs"));
    assert_contains(&output.stderr, "of the work that failed");
    let aware = ["--set", r#"expect=["makespan < hours(5)", "chains.failed < 10"]"#];
    assert_eq!(project.json(&aware)["warnings"].to_string(), "[]");
}

#[test]
fn a_queue_just_under_its_capacity_is_not_said_to_grow_without_end() {
    let project = queue(r#"duration: "10d", replications: 60,"#, r#"every: Exponential(mean: "361s")"#);
    assert_only_warning(&project, &[], "run for much longer to tell");
}

#[test]
fn a_script_that_never_has_its_occasion_says_what_it_lacked() {
    let project = queue("", r#"initial: 100, deadline: "9d""#);
    for (setting, need) in [
        (r#"workers.v.scripts={"saboteurs": {"share": 0.5, "after": 100}}"#, "its `after`"),
        (r#"workers.v.scripts={"checkpoint_failures": {}}"#, "chains whose links resume"),
        (r#"workloads.w.scripts={"retry_failed": {}}"#, "work that can fail"),
        (r#"scheduler={"threshold": {"availability": 0}}"#, "judged invalid"),
        (r#"scheduler={"server_abort": {}}"#, "wait their turn"),
        (r#"workers.v.scripts={"backfill": {}}"#, "too wide"),
        (r#"scheduler={"boinc_server": {"reliable_on_priority": 5}}"#, "whose priority reaches"),
    ] {
        assert_only_warning(&project, &["--set", setting], need);
    }
    let module =
        project.run(&["scenario.ron", "--set", r#"scheduler={"boinc_config": {"max_wus_in_progress": 1}}"#]);
    assert_contains(&module.error(), "is a module");
}

#[test]
fn rates_of_failure_that_no_script_reads_are_reported() {
    let project = queue("", "initial: 100");
    let rates = ["--set", r#"workers.v.traits={"error_rate": 0.3}"#];
    assert_only_warning(&project, &rates, "`error_rate` needs `worker_rates`");
    let applied = [&rates[..], &["--set", r#"workers.v.scripts={"worker_rates": {}}"#]].concat();
    assert_eq!(warnings(&project, &applied), [""; 0]);
}

#[test]
fn a_slight_overload_of_workers_that_are_always_busy_is_reported_for_the_winner() {
    let project = queue(
        r#"duration: "14d", warmup: "2d", replications: 10, sweep: { "workers.v.count": [9, 10, 12] },
            best: (minimise: "workers.v.count", subject_to: ["turnaround.mean < hours(14)"]),"#,
        r#"every: Exponential(mean: "353s")"#,
    );
    for seed in ["1", "2", "3", "4", "5"] {
        let all = warnings(&project, &["--seed", seed]).join("\n");
        assert_contains(&all, "(workers.v.count=10), the backlog of `w` grows");
    }
}

#[test]
fn a_limit_on_the_tail_says_that_the_tail_was_killed() {
    let project = queue(r#"expect: ["turnaround.max < days(99)"],"#, r#"initial: 1000, requested: "5h""#);
    assert_only_warning(&project, &[], "of the work that failed");
}

#[test]
fn an_overload_that_sets_in_late_is_named() {
    // Half of the workers leave on day 18, and the rest do five of the eight workunits an hour.
    let project = Project::scenario(
        r#"Scenario(arrivals_until: "30d", workers: { "staying": (count: 5), "leaving": (count: 5, lifespan: "18d") },
            workloads: { "w": (every: "450s", size: "3.6 TFLOP", deadline: "1d") })"#,
    );
    assert_only_warning(
        &project,
        &[],
        "is still growing when work stops arriving: towards the end the workers keep up with only about 6",
    );
    assert_eq!(warnings(&project, &["--set", "workers.leaving.lifespan=40d"]), [""; 0]);
}

#[test]
fn a_backlog_of_further_replicas_is_an_overload() {
    // First tasks go first and never wait. With the second ones, 15 arrive each hour and 10 are done.
    let project = queue(
        r#"arrivals_until: "4d", replications: 3, scheduler: { "fresh.rhai": {} },"#,
        r#"every: "8min", scripts: { "second.rhai": {} }"#,
    )
    .file("fresh.rhai", "fn score(worker, task) { -task.workunit.tasks.len() }")
    .file("second.rhai", "fn validate(workunit) { if workunit.results.len() < 2 { more(1) } else { canonical(workunit.results[0]) } }");
    assert_only_warning(
        &project,
        &[],
        "grows without end while work arrives: the workers keep up with only about 6",
    );
}

#[test]
fn a_short_run_that_ends_on_a_weekend_is_not_overloaded() {
    let project = Project::scenario(
        r#"Scenario(arrivals_until: "7d", workers: { "office": (count: 50, scripts: { "day_and_week": {} }) },
            workloads: { "w": (every: "10min", size: "3.6 TFLOP") })"#,
    );
    assert_eq!(warnings(&project, &[]), [""; 0]);
}

#[test]
fn an_overload_is_found_by_size_when_the_shortest_go_first() {
    // Twelve jobs an hour, of 0.5 h times e to the 1.125, need 18.5 workers.
    let project = Project::scenario(
        r#"Scenario(warmup: "2d", arrivals_until: "14d", replications: 10, workers: { "n": (count: 16) },
            workloads: { "w": (every: Exponential(mean: "5min"), size: LogNormal(median: "1.8 TFLOP", sigma: 1.5),
                estimate_factor: 1.0) },
            scheduler: { "shortest.rhai": {} }, sweep: { "workers.n.count": [16, 24] },
            best: (minimise: "workers.n.count", subject_to: ["turnaround.mean < hours(5)"]))"#,
    )
    .file("shortest.rhai", "fn score(worker, task) { -task.estimate }");
    let results = project.json(&[]);
    assert_contains(&results["warnings"].to_string(), "by size, the workers keep up with only about 8");
    assert_eq!((&results["best"]["winner"], &results["best"]["unranked"]), (&json!(1), &json!([0])));
}

#[test]
fn starving_the_large_jobs_until_arrivals_stop_is_not_called_better() {
    // A twentieth of the jobs are a third of the work, and wait until the last day.
    let project = Project::scenario(
        r#"Scenario(warmup: "1d", arrivals_until: "6d", replications: 10, workers: { "n": (count: 10) },
            workloads: { "w": (every: Exponential(mean: "10min"), size: Empirical([SIZES]), estimate_factor: 1.0) },
            variants: { "fair": {}, "starving": { "scheduler": { "small.rhai": {} } } }, show: "turnaround.p90")"#
            .replace("SIZES", &format!(r#"{} "36 TFLOP""#, r#""3.6 TFLOP", "#.repeat(19)))
            .as_str(),
    )
    .file(
        "small.rhai",
        r#"fn accept(worker, task) { task.estimate < quantity("10 TFLOP") || now() >= days(6) }
        fn on_start() { set_timer("end", days(6)); }
        fn on_timer(name) { for worker in workers() { worker.wake(); } }"#,
    );
    assert_contains(
        &project.run(&["scenario.ron"]).success(),
        "cannot be ranked by turnaround.p90, since the backlog of starving grows for as long as work arrives",
    );
}

#[test]
fn a_search_confirms_no_cluster_that_is_too_small_for_its_load() {
    // The load is 18.5 workers. With fewer, nine jobs in ten are still quick, since only the largest wait.
    let project = Project::scenario(
        r#"Scenario(warmup: "2d", arrivals_until: "14d", workers: { "n": (count: 16) }, scheduler: { "shortest.rhai": {} },
            workloads: { "w": (every: Exponential(mean: "5min"), size: LogNormal(median: "1.8 TFLOP", sigma: 1.5),
                estimate_factor: 1.0) },
            search: (runs: 60, over: { "workers.n.count": Range(min: 10, max: 40) }),
            best: (minimise: "workers.n.count", subject_to: ["turnaround.p90 < hours(8)"]))"#,
    )
    .file("shortest.rhai", "fn score(worker, task) { -task.estimate }");
    let results = project.json(&[]);
    let count: u32 = results["best"]["settings"]["workers.n.count"].as_str().unwrap().parse().unwrap();
    assert!((19..=22).contains(&count), "{count}");
}
