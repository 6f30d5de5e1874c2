//! No cell wins on any metric by work that it left out, or by being the same as another.

use serde_json::{Value, json};

use crate::common::{Project, assert_contains};

/// A job a minute. One in four takes 4 cores for 150 s, and the others one core for 30 s.
fn cluster(variants: &str, best: &str) -> Project {
    let log = (0..400).map(|job| {
        let (run, cores) = if job % 4 == 0 { (150, 4) } else { (30, 1) };
        format!("{job} {} 0 {run} {cores} -1 -1 {cores} {run} -1 1 1 1 1 1 1 -1 -1\n", job * 60)
    });
    Project::scenario(&format!(
        r#"Scenario(replications: 2, workers: {{ "c": (count: 1, cores: 4) }},
            workloads: {{ "log": (trace: "log.swf") }}, scheduler: {{ "easy": {{}} }},
            variants: {{ "whole": {{}}, {variants} }}, best: {best})"#
    ))
    .file("log.swf", log.collect::<String>())
}

const SMALL: &str = r#""small": { "workers.c.cores": 1 }"#;
const CAPPED: &str = r#""capped": { "workloads.log.requested": "40s" }"#;

#[track_caller]
fn assert_second_is_unranked(report: &Value) {
    let best = &report["best"];
    assert_eq!((&best["winner"], &best["unranked"]), (&json!(0), &json!([1])), "{best}");
}

#[test]
fn jobs_too_wide_for_the_machine_are_left_out_work() {
    let project = cluster(SMALL, r#"(minimise: "turnaround.mean")"#);
    let report = project.json(&[]);
    assert_eq!(report["cells"][1]["metrics"]["workunits"]["dropped"], 100.0);
    assert_eq!(report["comparisons"][0]["caveat"], "left_out_work");
    assert_second_is_unranked(&report);
    assert_contains(
        &project.run(&["scenario.ron", "--cell", "1"]).success(),
        "dropped from the log, 25.0% of them",
    );
    assert_second_is_unranked(
        &cluster(SMALL, r#"(minimise: "workers.c.cores", subject_to: ["workunits.failed == 0"])"#).json(&[]),
    );
}

#[test]
fn every_metric_that_left_out_work_lowers_is_held_to_the_rule() {
    for variant in [SMALL, CAPPED] {
        let cells = cluster(variant, "None").json(&[])["cells"].take();
        let header = cluster(variant, "None").run(&["scenario.ron", "--format", "csv"]).success();
        let metrics = header.lines().next().unwrap().split(',').skip(4).filter(|name| {
            let of = |cell: usize| {
                name.split('.').fold(&cells[cell]["metrics"], |value, key| &value[key]).as_f64()
            };
            let is_repeat =
                name.starts_with("workloads.") || name.ends_with(".stddev") || name.contains(".p");
            !is_repeat && of(1).is_some() && of(1) < of(0)
        });
        let metrics: Vec<_> = metrics.collect();
        assert!(metrics.contains(&"slowdown.mean") && metrics.len() > 15, "{metrics:?}");
        for metric in metrics {
            let best = &cluster(variant, &format!("(minimise: {metric:?})")).json(&[])["best"];
            assert_eq!(best["winner"], 0, "{best}");
        }
    }
}

#[test]
fn giving_up_slow_work_wins_no_throughput_but_offering_more_work_does() {
    let project = Project::scenario(
        r#"Scenario(duration: "100h", replications: 3, workers: { "lab": (count: 2) },
            workloads: { "w": (every: "5min", size: Choice([(weight: 1, value: "60 GFLOP"), (weight: 1, value: "9 TFLOP")])) },
            variants: { "all": {}, "other": { "workloads.w.requested": "2min" } }, best: (maximise: "throughput"))"#,
    );
    assert_second_is_unranked(&project.json(&[]));
    let report = project.json(&["--set", r#"variants={"light": {"workloads.w.every": "3h"}, "heavy": {}}"#]);
    assert_eq!(
        (&report["comparisons"][0]["verdict"], &report["best"]["winner"]),
        (&json!("higher"), &json!(1))
    );
}

#[test]
fn waiting_for_no_lost_task_wins_no_throughput() {
    let report = Project::scenario(
        r#"Scenario(duration: "30d", replications: 4,
            workers: { "v": (count: 10, scripts: { "failure_rates": { "lost": 0.02 } }) },
            workloads: { "w": (initial: 500, size: "3.6 TFLOP", deadline: "3d") },
            variants: { "resent": {}, "never": { "workloads.w.deadline": "99d" } }, best: (maximise: "throughput"))"#,
    )
    .json(&[]);
    assert_second_is_unranked(&report);
}

#[test]
fn failing_the_slowest_chain_wins_no_batch_time() {
    let report = Project::scenario(
        r#"Scenario(replications: 4, workers: { "v": (count: 500) },
            workloads: { "w": (initial: 500, batch: 500, size: Exponential(mean: "3.6 TFLOP")) },
            variants: { "all": {}, "cut": { "workloads.w.requested": "4h" } }, best: (minimise: "batches.t100"))"#,
    )
    .json(&[]);
    assert_second_is_unranked(&report);
}

#[test]
fn identical_cells_are_called_so_and_never_confirmed() {
    let project = Project::scenario(
        r#"Scenario(replications: 3, workers: { "v": (count: 5) },
            workloads: { "w": (initial: 50, size: Exponential(mean: "3.6 TFLOP")) },
            sweep: { "workloads.w.deadline": ["10d", "20d", "30d"] }, best: (minimise: "makespan"))"#,
    );
    let report = project.json(&[]);
    assert_eq!(
        [0, 1, 2].map(|cell| report["cells"][cell]["identical_to"].as_u64()),
        [None, Some(0), Some(0)]
    );
    assert_eq!(
        (&report["best"]["confirmation"]["holds"], &report["best"]["edges"]),
        (&json!(false), &json!([]))
    );
    assert_contains(&report["warnings"].to_string(), "`workloads.w.deadline` changed nothing");
    assert_contains(&project.run(&["scenario.ron"]).success(), "Identical results: cells 0, 1, 2.");

    let report = project.json(&["--set", r#"sweep={"workloads.w.deadline": ["2h", "20d", "30d"]}"#]);
    assert_eq!(report["warnings"], json!([]));
    assert_eq!(report["cells"][2]["identical_to"], 1);
}

#[test]
fn ranking_links_in_place_of_chains_is_pointed_out() {
    let report = Project::scenario(
        r#"Scenario(workers: { "v": (count: 5) },
            workloads: { "w": (initial: 5, size: "36 TFLOP", scripts: { "fixed_length": {} }) },
            sweep: { "workloads.w.scripts.fixed_length.length": ["1h", "4h"] }, best: (minimise: "turnaround.mean"))"#,
    )
    .json(&[]);
    assert_contains(&report["warnings"].to_string(), "counts each link of a chain by itself");
}

#[test]
fn a_condition_on_links_is_pointed_out_unless_it_holds_for_chains_too() {
    let warnings = |condition: &str| {
        let report = Project::scenario(&format!(
            r#"Scenario(workers: {{ "v": (count: 5) }}, workloads: {{ "w": (initial: 5, size: "36 TFLOP") }},
                variants: {{ "whole": {{}}, "links": {{ "workloads.w.scripts": {{ "fixed_length": {{}} }} }} }},
                best: (minimise: "makespan", subject_to: [{condition:?}]))"#
        ));
        report.json(&[])["warnings"].to_string()
    };
    assert_contains(
        &warnings("turnaround.p99 < hours(9)"),
        "a condition of `best` reads `turnaround.p99`, which counts each link",
    );
    assert_eq!(warnings("chain_turnaround.p99 < hours(11) && workunits.failed == 0"), "[]");
    let cut_short = Project::scenario(
        r#"Scenario(duration: "100h", workers: { "v": (count: 5) },
            workloads: { "w": (every: "5h", size: "36 TFLOP", scripts: { "fixed_length": {} }) },
            best: (minimise: "workers.v.cores", subject_to: ["workunits.unfinished < 9"]))"#,
    );
    assert_eq!(cut_short.json(&[])["warnings"], json!([]));
}

#[test]
fn a_winner_that_accepts_more_wrong_answers_says_so() {
    let project = Project::scenario(
        r#"Scenario(replications: 4, workers: { "v": (count: 20, scripts: { "failure_rates": { "wrong": 0.1 } }) },
            workloads: { "w": (initial: 400, size: "3.6 TFLOP") },
            variants: { "checked": { "workloads.w.quorum": 2 }, "trusting": {} }, best: (minimise: "waste"))"#,
    );
    let best = project.json(&[])["best"].take();
    assert_eq!((&best["winner"], &best["more_accurate"]), (&json!(1), &json!(0)));
    let text = project.run(&["scenario.ron"]).success();
    assert_contains(&text, "; trusting accepts more wrong answers, ");
    assert_contains(&text, "But it accepts more wrong answers, ");
    for change in [
        r#"workers.v.scripts={"failure_rates": {"error": 0.1}}"#,
        r#"best=(minimise: "waste", subject_to: ["chains.wrong < 100"])"#,
    ] {
        assert_eq!(project.json(&["--set", change])["best"]["more_accurate"], json!(null));
    }
}

#[test]
fn a_rare_workunit_that_is_in_flight_costs_no_cell_its_place() {
    let report = Project::scenario(
        r#"Scenario(replications: 2, duration: "20.03d", workers: { "v": (count: 20) },
            workloads: { "w": (every: "10min", size: "3.6 TFLOP"), "rare": (every: "10d", size: "3.6 TFLOP") },
            variants: { "fast": { "workers.v.speed": "2 GFLOPS" }, "slow": {} }, best: (minimise: "wait.max"))"#,
    )
    .json(&[]);
    assert_eq!(report["cells"][1]["metrics"]["workloads"]["rare"]["workunits"]["unfinished"], 1.0);
    assert_eq!((&report["best"]["unranked"], &report["warnings"]), (&json!([]), &json!([])));
}

const STREAM: &str = r#"Scenario(duration: "2d", replications: 3, workers: { "w": (count: 2) },
    workloads: { "a": (every: Exponential(mean: "70s"), size: "100 GFLOP") }, REST)"#;

#[test]
fn a_share_is_never_compared_with_a_percentage() {
    for rest in [
        r#"expect: ["waste < 20"]"#,
        r#"expect: ["makespan > 5 && 90 <= workers.w.utilisation"]"#,
        r#"sweep: { "workers.w.count": [2, 3] }, best: (minimise: "turnaround.mean", subject_to: ["waste < 20"])"#,
    ] {
        let error = Project::scenario(&STREAM.replace("REST", rest)).run(&["scenario.ron"]).error();
        assert_contains(&error, "is a share from 0 to 1");
    }
    let sound = r#"expect: ["waste * 100 < 20", "utilisation <= 1.0001", "turnaround.mean > 20"]"#;
    Project::scenario(&STREAM.replace("REST", sound)).run(&["scenario.ron"]).success();
}

#[test]
fn a_cell_that_was_offered_less_work_is_said_to_have_been() {
    let report = |change: &str, conditions: &str| {
        let rest = format!(
            r#"variants: {{ "now": {{}}, "other": {{ {change} }} }},
            best: (minimise: "turnaround.mean", subject_to: [{conditions}])"#
        );
        Project::scenario(&STREAM.replace("REST", &rest)).run(&["scenario.ron"]).success()
    };
    let lighter = r#""workloads.a.every": Exponential(mean: "140s")"#;
    assert_contains(&report(lighter, ""), "; other was offered ");
    assert_contains(&report(lighter, ""), "But it was offered ");
    assert!(!report(lighter, r#""throughput > 0.001""#).contains("But it"));
    assert!(!report(r#""workers.w.count": 4"#, "").contains("offered"));
    let smaller = report(r#""workloads.a.size": "1 GFLOP""#, r#""throughput > 0.001""#);
    assert_contains(&smaller, "less work than cell 0 (now), in smaller units.");
}

#[test]
fn a_search_says_when_its_winner_was_offered_less_work() {
    let report = |over: &str| {
        let rest = format!(r#"search: (runs: 60, over: {{ {over} }}), best: (minimise: "turnaround.mean")"#);
        Project::scenario(&STREAM.replace("REST", &rest)).run(&["scenario.ron"]).success()
    };
    let smaller = report(r#""workloads.a.size": Range(min: "10 GFLOP", max: "60 GFLOP")"#);
    assert_contains(&smaller, "less work than most of the settings");
    assert!(!report(r#""workers.w.count": Range(min: 2, max: 6)"#).contains("offered"));
}

#[test]
fn values_that_tie_with_the_best_of_a_search_are_within_its_range() {
    let scenario = r#"Scenario(workers: { "w": (count: 1) }, workloads: { "a": (initial: 8, size: "60 GFLOP") },
        search: (runs: 60, over: { "workers.w.count": [1, 2, 4, 8, 16] }), best: (minimise: "makespan"))"#;
    let project = Project::scenario(scenario);
    let results = project.json(&[]);
    assert_eq!(results["search"]["parameters"][0]["range"].to_string(), r#"["8","16"]"#);
    assert_eq!(results["best"]["edges"].to_string(), "[]");
}

#[test]
fn expectations_about_links_alone_have_a_warning() {
    let warnings = |expect: &str| {
        let chains =
            STREAM.replace(r#"GFLOP")"#, r#"GFLOP", scripts: { "fixed_length": { "length": "30s" } })"#);
        Project::scenario(&chains.replace("REST", &format!("expect: [{expect}]"))).json(&[])["warnings"]
            .to_string()
    };
    assert_contains(
        &warnings(r#""turnaround.mean < hours(1)""#),
        "`expect` reads `turnaround.mean`, which counts each link",
    );
    assert_eq!(warnings(r#""turnaround.mean < chain_turnaround.mean""#), "[]");
}

#[test]
fn a_winner_is_not_confirmed_while_a_cell_that_is_merely_in_doubt_leads_it() {
    let project = Project::scenario(
        r#"Scenario(duration: "10d", replications: 4,
            workers: { "v": (count: 40, speed: "2 GFLOPS", scripts: { "on_off": {}, "failure_rates": { "lost": 0.05 } }) },
            workloads: { "a": (every: Exponential(mean: "5min"), size: "7.2 TFLOP", deadline: "2d") },
            variants: { "one": {}, "two": { "workloads.a.replicas": 2 } }, best: (minimise: "wait.mean"))"#,
    );
    let best = &project.json(&[])["best"];
    assert_eq!(
        (&best["unranked"], &best["confirmation"]["doubt"]),
        (&json!([0]), &json!("unranked_leader")),
        "{best}"
    );
}

#[test]
fn a_warm_up_hides_no_backlog() {
    // One worker gets through 24 of the campaign's 30 hours, and two finish it.
    let report = Project::scenario(
        r#"Scenario(duration: "24.5h", warmup: "1s", workers: { "v": (count: 1, price: 1) },
            workloads: { "live": (every: "1h", size: "1 GFLOP", priority: 1), "campaign": (initial: 30, size: "3.6 TFLOP") },
            sweep: { "workers.v.count": [1, 2] }, best: (minimise: "cost", subject_to: ["workunits.unfinished < 3"]))"#,
    )
    .json(&[]);
    assert_eq!(report["cells"][0]["metrics"]["workloads"]["campaign"]["workunits"]["unfinished"], 6.0);
    assert_eq!(report["best"]["winner"], 1);
    assert_contains(&report["warnings"].to_string(), "no workunit of `campaign` was measured");
}

#[test]
fn a_deadline_that_was_missed_stays_missed() {
    // Each takes two hours of its one, and is accepted all the same.
    let project = Project::scenario(
        r#"Scenario(workers: { "w": (count: 10) }, workloads: { "a": (initial: 10, size: "7.2 TFLOP", deadline: "1h") },
            expect: ["tasks.timed_out == 0"])"#,
    );
    let report = project.json(&[]);
    assert_eq!(report["cells"][0]["metrics"]["missed_deadlines"], 10.0);
    assert_contains(&report["warnings"].to_string(), "`missed_deadlines` counts them too");
    assert_contains(&project.run(&["scenario.ron"]).success(), "10, late reports included");
}

#[test]
fn a_speed_that_a_log_ignores_is_said_to_change_nothing() {
    let report = cluster(r#""faster": { "workers.c.speed": "4 GFLOPS" }"#, "None").json(&[]);
    assert_eq!(report["comparisons"][0]["verdict"], "identical");
    assert_contains(&report["notes"].to_string(), "the speed of `c` changes nothing for `log`");
    assert!(!cluster(SMALL, "None").json(&[])["notes"].to_string().contains("speed"));
}

#[test]
fn a_trade_off_says_which_of_its_cells_accept_more_wrong_answers() {
    let project = Project::scenario(
        r#"Scenario(replications: 5, workers: { "v": (count: 20, scripts: { "failure_rates": { "wrong": 0.2 } }) },
            workloads: { "w": (initial: 200, size: "3.6 TFLOP") }, sweep: { "workloads.w.quorum": [1, 2] },
            best: (minimise: ["makespan", "waste"]))"#,
    );
    assert_contains(
        &project.run(&["scenario.ron"]).success(),
        "10.0 h and 0%, but it accepts more wrong answers",
    );
}

#[test]
fn a_search_names_better_settings_that_hold_work_back_and_a_quota_allows_them() {
    // With 50 unsent, n workers each do one an hour and turn a workunit round in 1 + 50 / n hours.
    let project = |quota: &str| {
        Project::scenario(&format!(
            r#"Scenario(warmup: "1d", duration: "3d", workers: {{ "w": (count: 1) }},
                workloads: {{ "a": (every: "30s", max_unsent: 50, size: "3.6 TFLOP") }},
                search: (runs: 60, over: {{ "workers.w.count": Range(min: 3, max: 80) }}),
                best: (minimise: "workers.w.count", subject_to: ["turnaround.mean < hours(6.3)", {quota}]))"#
        ))
    };
    let report = project("").run(&["scenario.ron"]).success();
    assert_contains(&report, "of the settings that can be ranked");
    assert_contains(
        &report,
        "since they leave out or hold back more work, or let it pile up. The best of them: workers.w.count=",
    );
    let results = project(r#""throughput > 5 / hours(1)""#).json(&[]);
    assert_eq!(results["best"]["settings"]["workers.w.count"], "10");
    assert!(results["search"]["ruled_out"].is_null());
}
