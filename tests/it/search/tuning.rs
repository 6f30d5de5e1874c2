use serde_json::json;

use super::{assert_near, bowl, found, number, search};
use crate::common::{Project, assert_contains, shared};

const LOWEST: &str = r#"best: (minimise: "custom.loss"),"#;

#[test]
fn it_finds_the_optimum_and_says_what_matters_and_how_flat_it_is() {
    let report = bowl(0.05, &(search(70, &["x", "y", "idle"]) + LOWEST)).json(&[]);
    assert_near(found(&report, "x"), 0.7, 0.05);
    assert_near(found(&report, "y"), 0.2, 0.07);
    let (search, confirmation) = (&report["search"], &report["best"]["confirmation"]);
    assert_eq!(number(&search["trial_runs"]) + number(&confirmation["runs"]), 70.0);
    assert_eq!((&confirmation["holds"], &report["warnings"]), (&json!(true), &json!([])));

    let [x, y, idle] = &search["parameters"].as_array().unwrap()[..] else { panic!("{search}") };
    assert!(number(&x["effect"]) > number(&y["effect"]) && number(&y["effect"]) > 0.1, "{x}\n{y}");
    assert!(number(&idle["effect"]) < 0.02, "{idle}");
    // The loss is 5% above its least where x is 0.07 from its best.
    assert_near(number(&x["range"][0]), 0.63, 0.04);
    assert_near(number(&x["range"][1]), 0.77, 0.04);
}

#[test]
fn a_noisy_condition_is_kept_on_average_and_the_printed_arguments_repeat_the_winner() {
    let best = r#"best: (minimise: "custom.loss", subject_to: ["custom.load < 0.5"]),"#;
    let project = bowl(0.2, &(search(80, &["x", "y"]) + best));
    let report = project.json(&[]);
    // A single run meets the condition by luck up to x = 0.6.
    assert!((0.42..0.5).contains(&found(&report, "x")), "{}", report["best"]);
    let condition = &report["best"]["confirmation"]["conditions"][0];
    assert_eq!(number(&condition["chance"]) > 0.5, number(&condition["means"]["custom.load"]) < 0.5);

    let text = project.run(&["scenario.ron", "--report", "page.html"]).success();
    assert_contains(&text, "likely to hold on average");
    let arguments: Vec<&str> =
        text.lines().find(|line| line.starts_with("--set")).unwrap().split(' ').collect();
    let again =
        project.json(&[&arguments[..], &["--replications", &report["replications"].to_string()]].concat());
    assert_eq!((&again["cells"][0]["metrics"], again.get("search")), (&report["cells"][0]["metrics"], None));
    for title in ["Progress", "Effect of scheduler.bowl.x", "Effect of scheduler.bowl.y"] {
        assert_contains(&project.read("page.html"), &format!(r#"aria-label="{title}""#));
    }
}

#[test]
fn whole_numbers_quantities_lists_and_variants_are_all_searched() {
    let keys = r#"
        variants: { "one core": {}, "two cores": { "workers.lab.cores": 2 } },
        search: (runs: 80, over: {
            "workers.lab.count": Range(min: 1, max: 8),
            "workers.lab.speed": Range(min: "100 MFLOPS", max: "4 GFLOPS", log: true),
            "scheduler.bowl.shape": ["square", "round", "oval"],
        }),
        best: (minimise: "makespan * custom.loss", subject_to: ["workers.lab.count <= 4"]),"#;
    let report = bowl(0.0, keys).json(&["--set", "workloads.jobs.initial=24"]);
    let expected =
        json!({ "workers.lab.count": "4", "workers.lab.speed": "4 GFLOPS", "scheduler.bowl.shape": "round" });
    assert_eq!(
        (&report["best"]["settings"], &report["cells"][0]["variant"]),
        (&expected, &json!("two cores"))
    );
    assert_eq!(report["best"]["edges"], json!(["workers.lab.speed"]));
}

#[test]
fn a_region_where_runs_fail_is_reported_and_avoided() {
    let project = bowl(0.0, &(search(60, &["x", "y"]) + LOWEST));
    let report = project.json(&["--set", "scheduler.bowl.fails_above=0.6"]);
    assert!((0.45..=0.6).contains(&found(&report, "x")), "{}", report["best"]);
    let avoided = &report["search"]["avoided"][0];
    assert_contains(avoided["cause"].as_str().unwrap(), "too hot");
    assert!(
        number(&avoided["region"]["scheduler.bowl.x"][0]) > 0.6 && number(&avoided["trials"]) < 20.0,
        "{avoided}"
    );

    let errors = project.run(&["scenario.ron", "--set", "scheduler.bowl.fails_above=-1"]).error();
    assert_contains(&errors, "settings that the search tried was usable");
    assert_contains(&errors, "too hot");
}

#[test]
fn runs_that_never_finish_are_avoided() {
    let script = r#"
        const X = param("x", 0.5);
        fn admit(worker) { X > 0.3 }
        fn on_start() { if X > 0.7 { set_timer("tick", 0.0001); } }
        fn on_timer(name) { set_timer(name, 0.0001); }"#;
    let scenario = r#"Scenario(
        workers: { "lab": (count: 1, speed: "1 GFLOPS") },
        workloads: { "jobs": (initial: 1, size: "3.6 TFLOP") },
        scheduler: { "gate.rhai": {} },
        search: (runs: 40, over: { "scheduler.gate.x": Range(min: 0.0, max: 1.0) }),
        best: (minimise: "cpu.useful"),
    )"#;
    let report = Project::scenario(scenario).file("gate.rhai", script).json(&[]);
    assert!(
        (0.3..=0.7).contains(&number(&report["best"]["settings"]["scheduler.gate.x"])),
        "{}",
        report["best"]
    );
    for cause in ["could never finish", "far longer than the others"] {
        assert_contains(&report["search"]["avoided"].to_string(), cause);
    }
}

#[test]
fn no_settings_win_by_the_work_that_they_give_up() {
    // A deadline below four hours fails the long workunits, which shortens the turnaround of the rest.
    let scenario = r#"Scenario(
        workers: { "lab": (count: 40, speed: "1 GFLOPS", scripts: { "abort_overdue": {} }) },
        workloads: { "jobs": (initial: 40, size: Uniform(min: "3.6 TFLOP", max: "14.4 TFLOP"), deadline: "1d", max_total: 1) },
        search: (runs: 50, over: { "workloads.jobs.deadline": Range(min: "1.5h", max: "6h") }),
        best: (minimise: "turnaround.mean"),
    )"#;
    let report = Project::scenario(scenario).json(&[]);
    assert!(number(&report["cells"][0]["metrics"]["workunits"]["failed"]) <= 0.4, "{}", report["best"]);
    let least =
        report["search"]["trials"].as_array().unwrap().iter().map(|trial| number(&trial["values"][0]));
    assert!(least.fold(f64::MAX, f64::min) < 0.8 * number(&report["best"]["confirmation"]["mean"]));
}

#[test]
fn no_settings_win_by_holding_work_back_or_by_cutting_it_smaller() {
    let scenario = r#"Scenario(
        duration: "3d",
        workers: { "lab": (count: 10, speed: "1 GFLOPS") },
        workloads: { "jobs": (every: "1min", max_unsent: 5, size: Exponential(mean: "3.6 TFLOP")) },
        scheduler: { "gate.rhai": {} },
        search: (runs: 40, over: { "scheduler.gate.most": Range(min: 1, max: 10) }),
        best: (minimise: "cpu.useful"),
    )"#;
    let script = r#"const MOST = param("most", 1); fn admit(worker) { worker.id < MOST }"#;
    let project = Project::scenario(scenario).file("gate.rhai", script);
    let workers = |args: &[&str]| project.json(args)["best"]["settings"]["scheduler.gate.most"].take();
    assert_eq!(workers(&[]), "10");
    // Each worker does one workunit an hour, and a condition on throughput says how much is enough.
    assert_eq!(workers(&["--set", r#"best.subject_to=["throughput * 3600 > 4.5"]"#]), "5");

    let sizes = r#"search.over={ "workloads.jobs.size": Range(min: "1 TFLOP", max: "20 TFLOP") }"#;
    let report = project.json(&["--set", sizes, "--set", r#"best=(maximise: "throughput")"#]);
    assert_eq!(report["best"]["confirmation"]["doubt"], "unlike_units");
}

#[test]
fn two_goals_give_points_along_their_trade_off() {
    let project =
        bowl(0.02, &(search(80, &["x", "y"]) + r#"best: (minimise: ["custom.loss", "custom.load"]),"#));
    let report = project.json(&["--report", "page.html"]);
    let front = report["best"]["front"].as_array().unwrap();
    let setting = |index: &serde_json::Value, name: &str| {
        number(&report["cells"][number(index) as usize]["settings"][format!("scheduler.bowl.{name}")])
    };
    // The trade-off runs from x = 0.7 down to x = 0, all at y = 0.2.
    let across: Vec<f64> = front.iter().map(|index| setting(index, "x")).collect();
    assert!(across.len() >= 5 && across.is_sorted_by(|one, next| one > next), "{across:?}");
    assert!(across[0] > 0.6 && across[across.len() - 1] < 0.1, "{across:?}");
    front.iter().for_each(|index| assert_near(setting(index, "y"), 0.2, 0.2));
    assert_contains(&project.read("page.html"), r#"aria-label="Trade-off""#);
}

#[test]
#[ignore = "reads ../shared"]
fn the_shared_searches_are_accepted_unchanged() {
    for (file, runs) in [("reference/search/tail.ron", 300), ("examples/calibrate.ron", 500)] {
        assert_contains(
            &Project::new().run(&["check", &shared(file)]).success(),
            &format!("a search of {runs} runs"),
        );
    }
}

#[test]
fn where_no_settings_meet_the_condition_the_nearest_are_reported() {
    let best = r#"best: (minimise: "custom.sum", subject_to: ["custom.loss < 0.01"]),"#;
    let project = bowl(1.0, &(search(60, &["x", "y"]) + best));
    for seed in ["1", "2", "3"] {
        let output = project.command(&["scenario.ron", "--seed", seed, "--format", "json"]).output().unwrap();
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        // The loss is 1 at best and over 9 at worst.
        let loss = number(&report["cells"][0]["metrics"]["custom"]["loss"]);
        assert!(loss < 1.8, "seed {seed}: {loss}");
    }
}

#[test]
fn a_path_that_changes_nothing_has_no_effect_and_one_beside_it_has() {
    let project = Project::scenario(
        r#"Scenario(workers: { "v": (count: 10, scripts: { "on_off": {} }) },
            workloads: { "w": (initial: 60, size: "3.6 TFLOP", deadline: "7d") },
            search: (runs: 50, over: { "workloads.w.deadline": Range(min: "10d", max: "30d") }),
            best: (minimise: "turnaround.mean"))"#,
    );
    for seed in ["1", "2", "3"] {
        let text = project.run(&["scenario.ron", "--seed", seed]).success();
        assert!(text.contains("no better than any others") && !text.contains("matters most"), "{text}");
    }
    let both = r#"search.over={ "workloads.w.deadline": Range(min: "10d", max: "30d"), "workers.v.count": Range(min: 5, max: 20) }"#;
    let text = project.run(&["scenario.ron", "--set", both]).success();
    assert!(text.contains("What matters most: workers.v.count.\n"), "{text}");
}
