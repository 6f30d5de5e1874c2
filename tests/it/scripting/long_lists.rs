//! What the model keeps for speed must be what working it out anew would give.

use serde_json::Value;

use crate::common::{Project, assert_contains};

/// Long queues on the server at first, then a long waiting list, with mixed widths, replicas, errors and interruptions.
fn scenario(workers: &str, cache: &str) -> String {
    format!(
        r#"Scenario(duration: "3d", {cache}
            workers: {{ "all": ({workers}, speed: LogNormal(median: "1 GFLOPS", sigma: 0.4),
                traits: {{ "level": Uniform(min: 0, max: 4) }}, reported: ["level"],
                scripts: {{ "on_off": {{}}, "failure_rates": {{ "error": 0.1 }} }}) }},
            workloads: {{
                "a": (initial: 700, every: Exponential(mean: "5min"), cores: Empirical([1, 1, 3]), deadline: "1d",
                    size: LogNormal(median: "3 TFLOP", sigma: 0.5), estimate_factor: 1, checkpoint: "10min",
                    traits: {{ "level": Empirical([0, 1, 3]) }}),
                "b": (every: "9h", batch: 60, quorum: 2, size: "2 TFLOP", overhead: "1min", deadline: "9h",
                    traits: {{ "level": 2 }}),
            }},
            scheduler: {{ "policy.rhai": {{}} }})"#
    )
}

const CROWD: &str = "count: 90, cores: Empirical([1, 2, 4])";

fn metrics(scenario: &str, script: &str, more: &[&str]) -> Value {
    let project = Project::scenario(scenario).file("policy.rhai", script);
    let output = project.run(&[&["scenario.ron", "--format", "json"], more].concat()).exits(0);
    output.json()["cells"][0]["metrics"].clone()
}

/// `ANY` stands where a random draw makes a hook one whose answers cannot be kept.
const POLICIES: [&str; 9] = [
    "fn score(worker, task) { ANY task.estimate }",
    r#"fn accept(worker, task) { ANY worker.number("level") >= task.workunit.number("level") }"#,
    r#"fn accept(worker, task) { ANY task.workload == "b" || worker.valid % 3 != 1 }
       fn score(worker, task) { -task.estimate }"#,
    r#"track("workunit", "rank", 0.0);
       fn score(worker, task) { ANY task.workunit.rank + task.workunit.deadline }
       fn on_result(task) { for other in unsent(5) { other.workunit.rank -= 1.0; } }
       fn on_send(task) { for other in unsent(9) { if other.id % 4 == 0 { other.workunit.deadline += hours(1); } } }"#,
    r#"track("run", "used", [0, 0, 0, 0]);
       fn level(task) { task.workunit.number("level").to_int() }
       fn score(worker, task) { ANY -run.used[level(task)] * worker.speed }
       fn on_send(task) { run.used[level(task)] += 1; }"#,
    r#"track("worker", "asked", 0);
       fn accept(worker, task) { ANY worker.asked += 1; worker.asked % 7 == 0 }"#,
    r#"track("worker", "open", false); track("run", "refused", false); track("workunit", "hard", false);
       fn on_start() { set_timer("turn", hours(1)); }
       fn on_timer(name) { for worker in sample(workers(), 9) { worker.open = !worker.open; } set_timer(name, hours(1)); }
       fn on_create(workunit) { workunit.hard = workunit.id % 3 > 0; }
       fn accept(worker, task) { ANY if worker.open || !task.workunit.hard { true } else { run.refused = true; false } }"#,
    r#"track("run", "least", 0.0);
       fn on_result(task) { if task.id % 50 == 0 { run.least = 4.0 * random(); } }
       fn accept(worker, task) { ANY if worker.number("level") > run.least { true } else { pass_over(); false } }"#,
    "fn accept(worker, task) { ANY worker.id % 5 == 0 || now() % hours(2) < hours(1) }",
];

#[test]
fn keeping_scores_and_refusals_changes_no_result() {
    for (policy, cache) in POLICIES.iter().flat_map(|policy| [(policy, ""), (policy, "cache: 100,")]) {
        let [kept, plain] =
            ["", "random();"].map(|any| metrics(&scenario(CROWD, cache), &policy.replace("ANY", any), &[]));
        assert!(kept["tasks"]["sent"].as_u64().unwrap() > 1000, "{policy}");
        assert!(kept == plain, "{cache} {policy}");
    }
}

#[test]
fn a_hook_is_asked_a_few_times_for_each_task() {
    let crowd = "count: 400, cores: Empirical([1, 2, 4])";
    for (policy, hook) in [(0, "policy.score"), (1, "policy.accept"), (4, "policy.score")] {
        let project =
            Project::scenario(&scenario(crowd, "")).file("policy.rhai", POLICIES[policy].replace("ANY", ""));
        let output = project.run(&["scenario.ron", "--format", "json", "--profile"]).exits(0);
        let row = output.stderr.lines().find_map(|line| line.trim_start().strip_prefix(hook)).unwrap();
        let calls: f64 = row.split_whitespace().next().unwrap().parse().unwrap();
        let sent = output.json()["cells"][0]["metrics"]["tasks"]["sent"].as_f64().unwrap();
        assert!(calls < 15.0 * sent, "{calls} calls of `{hook}` for {sent} tasks");
    }
}

/// With a limit, a list is always made anew.
const CHECKS: &str = r#"
    const ALL = 1000000;
    counter("long");
    track("run", "earlier", []);
    track("run", "earlier_ids", []);
    fn check(worker) {
        assert(run.earlier.map(|task| task.id) == run.earlier_ids, "a list changed after it was made");
        run.earlier = unsent();
        run.earlier_ids = unsent(ALL).map(|task| task.id);
        if run.earlier.len() > 50 { assert(run.earlier[-7] == unsent(ALL)[-7]); count("long"); }
        assert(idle_workers() == idle_workers(ALL), "idle_workers");
        let waiting = unsent(ALL).filter(|task| can_send(task, worker));
        assert(worker.waiting() == waiting && worker.waiting(2) == waiting.extract(0, 2), "waiting");
        let limit = now() + minutes(40);
        let short = waiting.filter(|task| task.workunit.cores <= 2 && now() + worker.planned_time(task.workunit) <= limit);
        assert(worker.first_waiting(2, limit) == short.extract(0, 1), "first_waiting");

        let running = [];
        for other in workers() { running += other.tasks.filter(|task| task.running); }
        running.sort_by_key(|task| task.id);
        assert(running_tasks() == running && worker.tasks == worker.running_tasks + worker.queue, "running");
        let queue = worker.queue;
        queue.sort_by_key(|task| task.due);
        assert(worker.queue_by_due == queue, "queue_by_due");
        let time_left = worker.queue;
        time_left.sort_by_key(|task| max(worker.expected_time(task) - task.progress, 0.0));
        assert(worker.queue_by_time_left == time_left, "queue_by_time_left");
        let by_due = worker.running_tasks;
        by_due.sort_by_key(|task| task.due);
        assert(worker.running_by_due == by_due, "running_by_due");
        let by_end = worker.running_tasks;
        by_end.sort_by_key(|task| ((worker.expected_time(task) - task.progress) * 1e6).round());
        assert(worker.running_by_time_left == by_end, "running_by_time_left");
        let left = worker.tasks.map(|task| max(worker.expected_time(task) - task.progress, 0.0) * task.workunit.cores);
        // Among many running tasks, each counts in whole microseconds.
        assert(abs(worker.backlog - left.sum()) < if worker.cores > 32 { 1e-6 * worker.cores } else { 1e-6 }, "backlog");
    }
    fn on_result(task) { if task.id % 3 == 0 { check(task.worker); } }
    fn on_send(task) {
        let worker = task.worker;
        let held = worker.tasks;
        if held.is_empty() || task.id % 5 > 0 { return; }
        let other = held[random(held.len())];
        switch random(6) {
            0 => other.preempt(),
            1 => other.deadline = hours(20),
            2 => other.workunit.estimate *= 2.0,
            3 => other.waive_overhead(),
            4 => if other != task && chance(0.3) { other.recall(); },
            _ => for waiting in unsent(1) { waiting.workunit.priority -= 1; },
        }
        check(worker);
    }"#;

#[test]
fn kept_lists_are_those_made_anew() {
    let deep = scenario("count: 3, cores: 70", "")
        .replace(r#""on_off""#, r#""work_buffer": { "additional": "3h" }, "on_off""#);
    for scenario in [scenario(CROWD, ""), scenario(CROWD, "cache: 100,"), deep] {
        assert!(metrics(&scenario, CHECKS, &[])["custom"]["long"].as_f64().unwrap() > 20.0);
    }
}

#[test]
fn many_answers_agree_as_when_each_is_compared() {
    let scenario = r#"Scenario(
        workers: { "all": (count: 60, speed: LogNormal(median: "1 GFLOPS", sigma: 0.4), scripts: { "noise.rhai": {} }) },
        workloads: { "a": (initial: 30, size: "1 TFLOP", quorum: 25, scripts: { "policy.rhai": {} }) })"#;
    let noise = "fn outcome(worker, task) { if chance(0.2) { wrong(1e-3 * random(4000)) } else { correct(0.25 * random(9)) } }";
    let policy = r#"counter("checked");
        fn on_create(workunit) { workunit.tolerance = 0.25 * random(4); }
        fn validate(workunit) {
            for round in 0..2 {
                for task in workunit.results {
                    assert(workunit.agreeing(task) == workunit.results.filter(|other| other.agrees(task)).len());
                    count("checked");
                }
                if workunit.returned > 3 && chance(0.1) { workunit.results[1].reject(); }
            }
            if workunit.returned >= 25 { canonical(workunit.results[0]) } else { undecided() }
        }"#;
    let project = Project::scenario(scenario).file("noise.rhai", noise).file("policy.rhai", policy);
    assert!(project.metrics(&[])["custom"]["checked"].as_f64().unwrap() > 10_000.0);
}

#[test]
fn a_kept_profile_counts_the_running_tasks_by_their_planned_times() {
    let script = r#"
        counter("checked");
        fn on_result(task) {
            let worker = task.worker;
            if !worker.queue.is_empty() { return; }
            let busy = worker.running_tasks.filter(|task| worker.planned_time(task.workunit) - task.progress > minutes(20));
            assert(worker.profile.free(now() + minutes(20), 0) == worker.cores - busy.map(|task| task.workunit.cores).sum());
            if worker.running_tasks.len() > 50 { count("checked"); }
            for other in worker.running_tasks.extract(0, 1) { other.workunit.estimate *= 1.1; }
        }"#;
    assert!(
        metrics(&scenario("count: 2, cores: 150", ""), script, &[])["custom"]["checked"].as_f64().unwrap()
            > 100.0
    );
}

#[test]
fn the_budget_is_renewed_while_a_plan_sends_tasks_and_for_a_large_run() {
    let run = |count: u32, script: &str, more: &[&str]| {
        let scenario = format!(
            r#"Scenario(budget: 5000, workers: {{ "all": (count: {count}) }},
                workloads: {{ "a": (initial: 40, size: "1 GFLOP") }}, scheduler: {{ "policy.rhai": {{}} }})"#
        );
        Project::scenario(&scenario).file("policy.rhai", script).run(&[&["scenario.ron"], more].concat())
    };
    let slow =
        "fn on_request(worker) { for task in unsent() { for i in 0..300 { i + i; } send(task, worker); } }";
    let long = "fn on_done(workunit) { for i in 0..6000 { } }";
    let circling =
        "fn on_request(worker) { loop { let task = unsent()[0]; send(task, worker); task.recall(); } }";
    for mode in [&[][..], &["--interpret"]] {
        run(1, slow, mode).exits(0);
        run(400, long, mode).exits(0);
        assert_contains(&run(1, long, mode).stderr, "past its budget of 5000 operations");
        assert_contains(&run(1, circling, mode).stderr, "past its budget of 5000 operations");
    }
}

/// An `on_create` has every workunit made at the start.
#[test]
fn making_initial_workunits_late_changes_no_result() {
    let scenario = r#"Scenario(network: (sites: ["a", "b"], links: { "l": (between: ["a", "b"], bandwidth: "1 MB/s") }),
        workers: { "all": (count: 30, site: "b", scripts: { "on_off": {}, "failure_rates": { "error": 0.1, "lost": 0.05 } }) },
        workloads: {
            "a": (initial: 900, size: Exponential(mean: "1 TFLOP"), input: Uniform(min: "1 MB", max: "9 MB"), deadline: "1d"),
            "b": (initial: 400, size: "2 TFLOP", deadline: "9h"),
        }, scheduler: { "policy.rhai": {} })"#;
    let watching = r#"counter("sum");
        fn on_send(task) { count("sum", task.id * task.worker.id + task.workunit.common_draw + run.unsent_tasks); }"#;
    let looking =
        r#"fn on_result(task) { if task.id == 500 { assert(unsent().len() == run.unsent_tasks); } }"#;
    for script in [watching.to_owned(), format!("{watching} {looking}")] {
        let late = metrics(scenario, &script, &[]);
        assert_eq!(late["workunits"]["done"], 1300);
        assert!(late == metrics(scenario, &format!("{script} fn on_create(workunit) {{ }}"), &[]));
    }
}

/// Scripts that print are loaded anew for each run.
#[test]
fn scripts_that_are_used_again_keep_nothing_of_the_last_run() {
    let script = r#"track("run", "seen", []); track("worker", "luck", 0.0); histogram("luck"); const TOP = DRAW;
        fn on_start() { assert(run.seen.is_empty()); let first = worker(0); first.class = `c${random(9)}`; set_timer("t", days(9)); }
        fn on_timer(name) { }
        fn on_send(task) { run.seen.push(task.id); task.worker.luck += random() + TOP; record("luck", task.worker.luck); }"#;
    for script in ["0.5", "random()"].map(|draw| script.replace("DRAW", draw)) {
        let run = |script: &str| {
            metrics(&scenario("count: 5, cores: 4", ""), script, &["--replications", "3", "--threads", "1"])
        };
        assert!(run(&script) == run(&format!("{script} fn on_end() {{ if false {{ print(1); }} }}")));
    }
}
