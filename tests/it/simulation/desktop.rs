//! The schedulers for desktop grids, the teaching lab, and the study of them.

use serde_json::Value;

use crate::common::{Project, assert_contains, repository, shared};

/// Figure 4 of Salinas, García Garino and Zunino: c1 to c9, each from t1 to t10.
const FIGURE_4: [&str; 9] = [
    "iiiiibbbbb",
    "biiiiibbbb",
    "bbbbbiiiii",
    "iiiibioooo",
    "iiibibbbbi",
    "iibiibibbb",
    "iibibibbbi",
    "ibibibbibi",
    "bibibibibi",
];

fn figure_4() -> String {
    let status = |letter| ["idle", "busy", "off"].into_iter().find(|name| name.starts_with(letter)).unwrap();
    format!("const FIGURE = {:?};", FIGURE_4.map(|row| row.chars().map(status).collect::<Vec<_>>()))
}

/// Each day is the same: a worker is in the state of its row's letter for each hour, and then off.
fn routine(rows: &[&str]) -> String {
    format!(
        "const ROWS = {rows:?};
        fn next_state(worker) {{
            let hour = (now() / 3600).to_int() % 24;
            let row = ROWS[worker.id];
            if hour >= row.len() {{ off(hours(24 - hour)) }} else if row[hour] == 'i' {{ idle(3600) }} else {{ busy(3600) }}
        }}"
    )
}

/// Tasks of these many hours are submitted at the start of the fifteenth day.
fn grid(rows: &[&str], hours: &[f64], scheduler: &str) -> Project {
    let scenario = format!(
        r#"Scenario(duration: "17d", sensor: (period: "10min"),
            workers: {{ "pcs": (count: {}, scripts: {{ "owner.rhai": {{}} }}) }},
            workloads: {{ "jobs": (size: "1 TFLOP", scripts: {{ "jobs.rhai": {{}} }}) }},
            scheduler: {{ {scheduler} }})"#,
        rows.len()
    );
    let jobs = format!(
        r#"fn on_start() {{ set_timer("", days(14)); }}
        fn on_timer(name) {{
            for length in {hours:?} {{ let job = submit("jobs"); job.size = hours(length) * 1e9; job.estimate = job.size; }}
        }}
        fn on_send(task) {{ print(`sent ${{task.worker.id}}@${{(now() - days(14)) / 3600}}`); }}"#
    );
    Project::scenario(&scenario).file("owner.rhai", routine(rows)).file("jobs.rhai", jobs)
}

/// Each sending as `WORKER@HOUR`, which must not depend on lowering.
#[track_caller]
fn sends(project: &Project, settings: &[&str]) -> Vec<String> {
    let args: Vec<&str> =
        ["scenario.ron"].into_iter().chain(settings.iter().flat_map(|it| ["--set", it])).collect();
    let output = project.run(&args).exits(0);
    assert_eq!(output, project.run(&[&args[..], &["--interpret"]].concat()));
    output
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix("sent "))
        .map(|it| it.replace(".0", ""))
        .collect()
}

fn mean_turnaround(metrics: &Value) -> f64 {
    metrics["turnaround"]["mean"].as_f64().unwrap()
}

/// The paper prints 2, 3 and 4 clusters for c5, c7 and c8. By its definition each has one more.
#[test]
fn figure_4_has_its_metrics() {
    let script = figure_4()
        + r#"import "pfs" as pfs;
        for row in FIGURE {
            let metrics = [pfs::status_count(row), pfs::clustering(row), pfs::cohesion(row), pfs::scope(row)];
            print(metrics + [pfs::productivity(row)]);
        }
        print([pfs::productivity([]), pfs::productivity(["off"]), pfs::productivity(["off", "idle", "off"])]);"#;
    let printed =
        grid(&["i"], &[], r#""figure.rhai": {}"#).file("figure.rhai", script).run(&["scenario.ron"]).stderr;
    let rows: Vec<Vec<f64>> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let clusters = [1.0, 1.0, 1.0, 2.0, 3.0, 3.0, 4.0, 5.0, 5.0];
    let scopes = [5.0, 5.0, 5.0, 6.0, 10.0, 7.0, 10.0, 10.0, 9.0];
    for ((row, clusters), scope) in rows.iter().zip(clusters).zip(scopes) {
        assert_eq!(*row, [5.0, clusters, 5.0 / clusters, scope, 5.0 / clusters / scope]);
    }
    // Where the paper's count is right, so is the productivity that it prints.
    for (computer, printed) in [(1, 1.0), (2, 1.0), (3, 1.0), (4, 0.42), (6, 0.24), (9, 0.11)] {
        assert!((rows[computer - 1][4] - printed).abs() < 0.005);
    }
    assert_eq!(rows[9], [0.0, 0.0, 1.0]);
}

/// The paper says that c2 does not reply. It waits one slot, and it is c3 that reaches the limit of five.
#[test]
fn figure_4_ranks_eight_computers_and_leaves_c3_out() {
    let script = figure_4()
        + r#"import "pfs" as pfs;
        fn plan() { if now() == days(14) { pfs::choose(workers().map(|w| w.expect("figure", FIGURE[w.id], 600))); } }"#;
    let project = grid(&["i"; 9], &[5.0; 9], r#""figure.rhai": {}"#).file("figure.rhai", script);
    let computers = |settings| {
        let numbers = sends(&project, settings).into_iter().map(|sent| sent[..1].parse::<u32>().unwrap() + 1);
        numbers.collect::<Vec<_>>()
    };
    assert_eq!(computers(&[]), [1, 2, 4, 6, 5, 7, 9, 8]);
    assert_eq!(computers(&["scheduler.figure.last_resort=true"]), [1, 2, 4, 6, 5, 7, 9, 8, 3]);
    assert_eq!(computers(&["scheduler.figure.waiting_threshold=51min"]), [1, 2, 3, 4, 6, 5, 7, 9, 8]);
}

#[test]
fn pfs_asks_again_until_a_computer_expects_to_be_idle_soon() {
    let project = grid(&["bbbii"], &[1.0], r#""pfs": {"period": "1h", "waiting_threshold": "2h"}"#);
    assert_eq!(sends(&project, &[]), ["0@2"]);
}

#[test]
fn one_idle_slot_fools_pfs_and_not_earliest_finish() {
    let (rows, hours) = (["ibbbbbb", "iibiiii"], [3.0]);
    let [pfs, earliest] =
        [r#""pfs": {}"#, r#""earliest_finish": {}"#].map(|policy| grid(&rows, &hours, policy));
    assert_eq!((sends(&pfs, &[]), mean_turnaround(&pfs.metrics(&[]))), (vec!["0@0".into()], 49.0 * 3600.0));
    assert_eq!(
        (sends(&earliest, &[]), mean_turnaround(&earliest.metrics(&[]))),
        (vec!["1@0".into()], 4.0 * 3600.0)
    );
    // The size of the task matters to it.
    for (hours, expected) in [(0.9, "0@0"), (2.0, "1@0")] {
        assert_eq!(
            sends(&grid(&["ibbbbbi", "biiiiii"], &[hours], r#""earliest_finish": {}"#), &[]),
            [expected]
        );
    }
}

#[test]
fn rap_prefers_the_usually_idle_and_a_group_that_is_emptier_than_usual() {
    assert_eq!(sends(&grid(&["bi", "ib", "bi"], &[1.0], r#""rap": {}"#), &[]), ["1@0"]);

    // Workers 0 and 2 have always been idle, and their neighbours busy. Today one neighbour is idle.
    let groups = r#"workers={"a": (count: 2, scripts: {"owner.rhai": {}}), "b": (count: 2, scripts: {"owner.rhai": {}})}"#;
    for (neighbour, expected) in [(1, "0@0"), (3, "2@0")] {
        let owner = format!(
            "fn next_state(w) {{
                if w.id % 2 == 0 || (w.id == {neighbour} && now() > 0.0) {{ idle(days(14)) }} else {{ busy(days(14)) }}
            }}"
        );
        assert_eq!(
            sends(&grid(&["i"], &[1.0], r#""rap": {}"#).file("owner.rhai", owner), &[groups]),
            [expected]
        );
    }
}

#[test]
fn random_is_even_and_the_filter_keeps_computers_out() {
    let scenario = r#"Scenario(
        workers: {
            "plain": (count: 1), "fast": (count: 1, speed: "2 GFLOPS"), "wide": (count: 1, cores: 4),
            "away": (count: 1, class: "mac", scripts: { "on_off": { "on": "1s", "off": "10s" } }),
        },
        workloads: { "jobs": (every: "1min", count: 800, size: "1 GFLOP") },
        scheduler: { "random": {} })"#;
    let counts = |setting: &str| {
        let metrics = Project::scenario(scenario).metrics(&["--set", &format!("scheduler.random.{setting}")]);
        ["plain", "fast", "wide", "away"]
            .map(|group| metrics["workers"][group]["tasks"]["sent"].as_u64().unwrap())
    };
    // Four standard deviations are 49.
    assert!(counts("min_cores=1").iter().all(|count| count.abs_diff(200) < 49));
    assert_eq!(counts("min_speed=1.5 GFLOPS"), [0, 800, 0, 0]);
    assert_eq!(counts("min_cores=2"), [0, 0, 800, 0]);
    assert_eq!(counts("class=mac"), [0, 0, 0, 800]);
    assert!(counts("idle_first=true")[3] < 50);
}

#[test]
fn every_policy_drains_a_queue_with_no_history_on_workers_that_come_and_go() {
    let project = Project::scenario(
        r#"Scenario(duration: "30d", sensor: (), oracle: true,
        workers: {
            "late": (count: 4, cores: 2, joins: "1h", scripts: { "on_off": {} }),
            "brief": (count: 3, lifespan: "1us"),
        },
        workloads: { "jobs": (initial: 40, size: "10 TFLOP", quorum: 2, deadline: "2d") })"#,
    );
    for policy in ["random", "pfs", "rap", "earliest_finish", "oracle"] {
        let metrics = project.metrics(&["--set", &format!(r#"scheduler={{"{policy}": {{}}}}"#)]);
        assert_eq!(metrics["workunits"]["done"], 40, "{policy}");
        assert!(metrics["workers"]["brief"]["tasks"]["sent"].as_u64().unwrap() <= 3, "{policy}");
    }
}

#[test]
fn the_oracle_finds_the_best_of_all_assignments() {
    let rows = ["ibbbbbbbbbiiii", "iibiibbiiiiiii", "biiiiiiibbbbii", "ibibibibibibii", "bbbiiiiiiiiiii"];
    let hours = [4.0, 1.0, 2.0, 5.0];
    let finish = |task: usize, worker: usize| {
        1 + rows[worker].match_indices('i').nth(hours[task] as usize - 1).unwrap().0
    };
    let choices = (0..5usize.pow(4)).map(|code| [0, 1, 2, 3].map(|task| code / 5usize.pow(task) % 5));
    let distinct = choices.filter(|workers| (1..4).all(|task| !workers[..task].contains(&workers[task])));
    let best =
        distinct.map(|workers| (0..4).map(|task| finish(task, workers[task])).sum::<usize>()).min().unwrap();

    let project = grid(&rows, &hours, r#""oracle": {}"#);
    assert_eq!(mean_turnaround(&project.metrics(&["--set", "oracle=true"])), best as f64 * 900.0);
    assert_eq!(sends(&project, &["oracle=true"]).len(), 4);
    assert_contains(&project.run(&["scenario.ron"]).error(), "`foresee` is closed to scheduler scripts");
    let endless = ["scenario.ron", "--set", "oracle=true", "--set", "duration=None"];
    assert_contains(&project.run(&endless).error(), "a run that has no `duration`");
}

#[test]
fn the_oracle_s_finishing_times_come_true_or_it_refuses() {
    let scenario = r#"Scenario(duration: "20d", oracle: true,
        workers: { "pcs": (count: 5, cores: 1000, scripts: { "teaching_lab": {}, "owner.rhai": {} }) },
        workloads: { "jobs": (every: "1h", count: 200, size: Exponential(mean: "2 TFLOP")) },
        scheduler: { "random": {}, "seer.rhai": {} })"#;
    let seer = r#"foresee(); histogram("miss"); track("workunit", "foreseen", 0.0);
        fn on_send(task) { task.workunit.foreseen = task.worker.true_finish(task); }
        fn on_result(task) { record("miss", abs(task.workunit.foreseen - now())); }"#;
    let project = Project::scenario(scenario).file("seer.rhai", seer);
    project.write("owner.rhai", "fn next_state(worker) { give_share(0.2 + 0.8 * random()); idle(1000) }");
    let misses = project.metrics(&[])["custom"]["miss"].take();
    assert!(misses["count"] == 200 && misses["max"].as_f64().unwrap() < 0.01, "{misses}");

    project.write(
        "owner.rhai",
        "fn next_state(worker) { if worker.sent % 2 == 1 { busy(600) } else { idle(600) } }",
    );
    assert_contains(&project.run(&["scenario.ron"]).error(), "cannot be foreseen");
}

#[test]
fn changing_a_trace_after_some_time_changes_no_decision_before_it() {
    const CHANGE: u64 = 6 * 86_400 + 12_345;
    let trace = |is_changed: bool| {
        let node = |node: u64| {
            let periods = (0..64)
                .map(|step| (step * 10_800, step * 10_800 + 900 + (step * step + 5 * node) % 11 * 900));
            // From the change on, all nodes but the first stay off.
            let is_cut = is_changed && node > 0;
            let kept = periods
                .map(|(on, off)| (on, if is_cut { off.min(CHANGE) } else { off }))
                .filter(|(on, off)| on < off);
            let times: Vec<String> = kept.map(|(on, off)| format!("{on} {off}")).collect();
            format!("pc{node} {} {}\n", times.len(), times.join(" "))
        };
        (0..6).map(node).collect::<String>()
    };
    let project = Project::scenario(
        r#"Scenario(duration: "7d 12h", sensor: (retrain: "12h"), oracle: true,
            workers: { "pcs": (availability: "pcs.avt", cores: 2) },
            workloads: { "jobs": (every: "1h", size: "7 TFLOP", estimate_factor: 1) })"#,
    );
    project.write(
        "by_cpu.rhai",
        r#"import "placement" as placement;
        fn plan() {
            let computers = placement::candidates();
            placement::place(computers, computers.map(|w| w.cpu.next(0) - w.cpu.error + w.sensed_cpu(600).len()));
        }"#,
    );
    // The events before the change, and those from then on.
    let events = |policy: &str, is_changed| -> (Vec<String>, Vec<String>) {
        project.write("pcs.avt", trace(is_changed));
        project
            .run(&["scenario.ron", "--set", &format!("scheduler={{{policy}}}"), "--events", "e.csv"])
            .success();
        let log = project.read("e.csv");
        let is_before =
            |line: &String| line.split(',').next().unwrap().parse::<f64>().unwrap() < CHANGE as f64;
        log.lines().skip(1).map(str::to_owned).partition(is_before)
    };
    let methods = ["c45", "naive_bayes", "nearest_neighbour", "frequency", "majority"];
    let predictors =
        methods.map(|method| format!(r#""earliest_finish": {{"method": "{method}", "period": "1h"}}"#));
    for policy in
        predictors.iter().map(String::as_str).chain([r#""pfs": {}"#, r#""rap": {}"#, r#""by_cpu.rhai": {}"#])
    {
        let (original, changed) = (events(policy, false), events(policy, true));
        assert!(original.0.iter().filter(|line| line.contains("sent")).count() > 100, "{policy}");
        assert!(original.0 == changed.0 && original.1 != changed.1, "{policy}");
    }
    // A policy that does see the future is caught.
    assert!(events(r#""oracle": {}"#, false).0 != events(r#""oracle": {}"#, true).0);
}

#[test]
fn a_teaching_lab_keeps_its_hours_and_its_timetable() {
    let project = Project::scenario(
        r#"Scenario(duration: "2w", sensor: (period: "15min"),
            workers: { "room": (count: 200, scripts: { "teaching_lab": { "in_lessons": 0.9, "otherwise": 0.2 } }) },
            workloads: { "none": (size: "1 TFLOP") },
            scheduler: { "census.rhai": {} })"#,
    );
    let census = r#"fn on_end() { for w in workers() { print(w.sensed_states(forever())); } }"#;
    let printed = project.file("census.rhai", census).run(&["scenario.ron"]).exits(0).stderr;
    let workers: Vec<Vec<String>> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let share =
        |sample: usize, state: &str| workers.iter().filter(|it| it[sample] == state).count() as f64 / 200.0;
    let mut lessons = 0;
    for sample in 0..7 * 96 {
        let is_open = sample / 96 < 5 && (30..72).contains(&(sample % 96));
        assert_eq!(share(sample, "off"), if is_open { 0.0 } else { 1.0 }, "sample {sample}");
        if is_open {
            let in_lesson = share(sample, "busy") > 0.5;
            lessons += usize::from(in_lesson);
            for week in [0, 7 * 96] {
                assert!((share(sample + week, "busy") - if in_lesson { 0.9 } else { 0.2 }).abs() < 0.12);
            }
        }
    }
    assert!(lessons % 8 == 0 && (1..25).contains(&(lessons / 8)), "{lessons}");
}

/// Runs a study's variants, and checks that each met every application and that the bounds are bounds.
fn study(file: &str, settings: &[&str], applications: u64) {
    let path = repository(file);
    let args: Vec<&str> = [&path, "--format", "json", "--set", "expect=None"]
        .into_iter()
        .chain(settings.iter().flat_map(|it| ["--set", it]))
        .collect();
    let report = Project::new().run(&args).json();
    let cells = report["cells"].as_array().unwrap();
    let by_load = |cell: &Value, load: u64, figure: &str| {
        cell["metrics"]["custom"]["minutes_by_load"]["applications"][load.to_string()][figure]
            .as_f64()
            .unwrap()
    };
    let [policies @ .., oracle, dedicated] = &cells[..] else { panic!("too few variants") };
    for load in 1..=20 {
        assert!(by_load(dedicated, load, "mean") <= by_load(oracle, load, "mean"));
        for policy in policies {
            assert_eq!(by_load(policy, load, "count"), (applications / 210 * load) as f64);
            // The oracle gives each computer one application, and these may give it several.
            let shares_computers =
                ["pfs", "pfs_last_week", "rap_piled"].iter().any(|it| policy["variant"] == *it);
            if load == 1 || !shares_computers {
                assert!(by_load(oracle, load, "mean") <= by_load(policy, load, "mean") + 1e-6);
            }
        }
    }
}

#[test]
fn a_repeat_of_the_study_has_3150_applications_and_none_beats_the_oracle() {
    study("scripts/pfs/scenario.ron", &["workloads.applications.scripts.trials.repeats=1"], 3150);
}

#[test]
#[ignore = "needs the desktop and Skype traces in ../shared"]
fn the_study_runs_on_real_traces() {
    for trace in ["desktop-207-hosts-events.csv", "skype-superpeers.avt"] {
        let setting =
            format!("workers.recorded.availability={:?}", shared(&format!("data/availability/{trace}")));
        study("scripts/pfs/recorded.ron", &[&setting], 3150);
    }
}
