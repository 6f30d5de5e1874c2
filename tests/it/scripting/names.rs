//! Names that do not exist, numbers without their unit and text in another Unicode form never pass in silence.

use crate::common::{Project, assert_contains};

const SCENARIO: &str = r#"Scenario(
    network: (sites: ["home", "away"], links: { "wan": (between: ["home", "away"], bandwidth: "1 MB/s") }),
    workers: {
        "volunteers": (
            count: 10, site: "away", class: { "linux": 1, "windows": 1, "retired": 0 },
            traits: { "os": "bsd", "memory": "4 GB", "rank": 3, "secret": 1 }, reported: ["os", "memory", "rank"],
            resources: { "disk": "9 GB", "gpu": 2 },
        ),
    },
    workloads: { "app": (initial: 10, size: "1 TFLOP") },
    scheduler: { "mine.rhai": {} },
)"#;

fn project(script: &str) -> Project {
    Project::scenario(SCENARIO).file("mine.rhai", script).file("lib.rhai", r#"export const LAB = "lba";"#)
}

#[track_caller]
fn refused(project: &Project) -> String {
    project.run(&["check", "scenario.ron"]).error()
}

#[track_caller]
fn accepted(project: &Project) {
    project.run(&["check", "scenario.ron"]).success();
}

#[test]
fn a_misspelt_state_class_and_group_are_all_refused_with_the_nearest_name() {
    let project = project(
        r#"counter("good");
        fn on_result(task) { if task.state == "success" { count("good"); } }
        fn admit(worker) { worker.class != "Linux" && worker.group != "volunters" }"#,
    );
    for error in [refused(&project), project.run(&["scenario.ron"]).error()] {
        for part in [
            "unknown task state `success`",
            "`timed_out`",
            "unknown class `Linux`",
            "did you mean `linux`?",
            "unknown worker group `volunters`",
            "did you mean `volunteers`?",
        ] {
            assert_contains(&error, part);
        }
    }
    let alone = project.run(&["check", "mine.rhai"]).error();
    assert!(alone.contains("`success`") && !alone.contains("unknown class"), "{alone}");
}

#[test]
fn a_name_is_followed_to_wherever_it_is_compared_or_passed() {
    for (script, message) in [
        (r#"fn admit(w) { "idel" == w.state }"#, "unknown worker state `idel`"),
        (
            r#"fn admit(w) { switch w.class { "linux" => true, "mac" | "x" => false, _ => true } }"#,
            "class `mac`",
        ),
        (r#"fn admit(w) { w.site in ["home", "awya"] }"#, "unknown site `awya`"),
        (r#"const BAD = ["mac"]; fn admit(w) { !BAD.contains(w.class) }"#, "unknown class `mac`"),
        (r#"const SPEEDS = #{ linus: 2 }; fn admit(w) { w.class in SPEEDS }"#, "unknown class `linus`"),
        (r#"fn accept(w, task) { let kind = task.workload; kind == `ap` }"#, "unknown workload `ap`"),
        (r#"fn same(a, b) { a == b } fn admit(w) { same("p", "q") || same(w.group, "lab") }"#, "group `lab`"),
        (
            r#"fn of(w) { return w.group; } fn admit(w) { if w.id < 0 { return true; } of(w) == "lab" }"#,
            "`lab`",
        ),
        (r#"fn admit(w) { ["lab"].some(|name| w.group == name) }"#, "unknown worker group `lab`"),
        (r#"fn on_start() { for name in workloads() { if name == "ap" { print(1); } } }"#, "workload `ap`"),
        (r#"import "lib.rhai" as lib; fn admit(w) { w.group == lib::LAB }"#, "unknown worker group `lba`"),
        (r#"fn on_end() { if now() < 0 { workers("lab"); } }"#, "unknown worker group `lab`"),
        (r#"fn admit(w) { w.history("ap").valid == 0 }"#, "unknown workload `ap`"),
        (r#"fn admit(w) { latency("home", "far") > 0 }"#, "unknown site `far`"),
        (r#"fn on_create(w) { w.class = "mac"; }"#, "unknown class `mac`"),
        (r#"fn on_send(t) { if t.workunit.failure == "errors" { print(1); } }"#, "cause of failure `errors`"),
        (r#"counter("good"); fn on_end() { count("godo"); }"#, "unknown metric `godo`"),
        (r#"fn admit(w) { w.number("disk") > 0 }"#, "unknown trait `disk`"),
        (r#"fn admit(w) { w.has("memroy") }"#, "did you mean `memory`?"),
        (r#"fn admit(w) { w.text("os") == "BSD" }"#, "no worker's trait `os` is `BSD`"),
        (r#"fn admit(w) { w.text("os") in ["BSD", "mac"] }"#, "did you mean `bsd`?"),
        (r#"fn admit(w) { w.number("secret") > 0 }"#, "list it in the group's `reported`"),
        (r#"fn admit(w) { try { return w.group == "lab"; } catch { } true }"#, "unknown worker group `lab`"),
    ] {
        assert_contains(&refused(&project(script)), message);
    }
}

#[test]
fn a_misspelt_parameter_is_shown_in_the_scenario() {
    let project = project(r#"const ONLY = param("only", ["linux"]); fn admit(w) { w.class in ONLY }"#);
    accepted(&project);
    project.write("scenario.ron", SCENARIO.replace(r#"rhai": {}"#, r#"rhai": { "only": ["windwos"] }"#));
    let error = refused(&project);
    assert_contains(&error, "did you mean `windows`?");
    assert_contains(&error, "scenario.ron:11");
}

#[test]
fn a_script_that_allows_for_a_missing_name_is_accepted() {
    for script in [
        r#"fn admit(w) { w.class in ["", "default", "retired", "linux"] }"#,
        r#"fn admit(w) { !("pool" in groups()) || workers("pool").is_empty() }"#,
        r#"const POOL = param("pool", false); fn admit(w) { let group = w.group; !POOL || group == "pool" }"#,
        r#"const POOL = false; fn admit(w) { w.group == if POOL { "pool" } else { "volunteers" } }"#,
        r#"fn admit(w) { ["all", "volunteers"].some(|name| name == "all" || w.group == name) }"#,
        r#"fn admit(w) { !w.has("disk") || w.number("disk") > 0 }"#,
        r#"fn admit(w) { !w.has("disk") || w.text("disk_kind") == "ssd" }"#,
        r#"fn admit(w) { w.text("os") in ["bsd", "BSD"] && w.text("os") !in ["linux", "mac"] }"#,
        r#"fn admit(w) { try { w.history("other"); } catch { } true }"#,
        r#"fn admit(w) { has_trait("memory2") && w.has("memory2") }"#,
        r#"fn admit(w) { w.class.contains("lin") || w.group in "volunteers,lab" }"#,
        r#"fn admit(w) { let class = w.class; class.make_upper(); class == "LINUX" }"#,
        r#"fn admit(w) { let last = "none"; if w.group != last { last = w.group; } true }"#,
        r#"fn admit(w) { for name in ["a"] { print(name); } for name in ["linux"] { if w.class == name { return true; } } false }"#,
        r#"track("workunit", "state", "new"); fn on_create(w) { if w.state == "new" && #{ group: "x" }.group == "y" { } }"#,
        r#"fn on_start() { for w in workers() { w.class = "fast"; } } fn admit(w) { w.class == "fast" }"#,
        r#"fn on_start() { for w in workers() { w.class = `c${w.id}`; } } fn admit(w) { w.class == "c1" }"#,
        r#"fn on_start() { for w in workers() { w.split_class(w.text("os")); } } fn admit(w) { w.class == "linux/bsd" }"#,
        r#"fn depth(w, n) { if n == 0 { w.class } else { depth(w, n - 1) } } fn admit(w) { depth(w, 3) == "linux" }"#,
    ] {
        accepted(&project(script));
    }
}

#[test]
fn a_name_need_exist_in_only_one_of_the_cells_that_use_it() {
    let scenario = r#"Scenario(
        workers: { "volunteers": (count: 2) },
        workloads: { "app": (initial: 2, size: "1 TFLOP") },
        scheduler: { "mine.rhai": {} },
        variants: { "plain": {}, "pooled": { "workers.pool": (count: 1) SCHEDULER } },
    )"#;
    let project = Project::scenario(&scenario.replace("SCHEDULER", ""))
        .file("mine.rhai", r#"fn admit(worker) { worker.group != "pool" }"#);
    accepted(&project);
    project.run(&["scenario.ron", "--cell", "0"]).success();

    project.write("scenario.ron", scenario.replace("SCHEDULER", r#", "scheduler": {}"#));
    assert_contains(&refused(&project), "unknown worker group `pool`");
    assert_contains(&project.run(&["scenario.ron", "--cell", "0"]).error(), "unknown worker group `pool`");
}

fn with_hosts(table: &str, script: &str) -> Project {
    let scenario = r#"Scenario(
        workers: { "lab": (count: 2, hosts: "hosts.csv", reported: ["disk"]) },
        workloads: { "app": (initial: 2, size: "1 TFLOP") },
        scheduler: { "mine.rhai": {} },
    )"#;
    Project::scenario(scenario).file("hosts.csv", table).file("mine.rhai", script)
}

#[test]
fn names_from_a_table_of_hosts_exist_even_in_rows_that_are_not_used() {
    let table = "id,class,disk\n1,old,ssd\n2,old,ssd\n3,new,tape\n";
    accepted(&with_hosts(table, r#"fn admit(w) { w.class != "new" && w.text("disk") != "tape" }"#));
    assert_contains(
        &refused(&with_hosts(table, r#"fn admit(w) { w.class != "odl" }"#)),
        "did you mean `old`?",
    );
}

#[test]
fn a_trait_is_compared_only_with_a_number_of_its_own_dimension() {
    for script in [
        r#"fn admit(w) { w.number("memory") >= 8 }"#,
        r#"const LEAST = param("least", 8.0); fn admit(w) { let has = w.number("memory"); LEAST < has }"#,
        r#"fn admit(w) { w.number("memory") >= 2 * hours(4) }"#,
    ] {
        assert_contains(
            &refused(&project(script)),
            "the trait `memory` is an amount of data, but it is compared",
        );
    }
    let error = refused(&project(r#"fn admit(w) { w.number("rank") > quantity("2 GB") }"#));
    assert_contains(&error, "the trait `rank` is a plain number, but it is compared with an amount of data");
    accepted(&project(
        r#"const LEAST = param("least", quantity("1 GB"));
        fn admit(w) {
            let memory = w.number("memory");
            memory > 0 && memory >= 2 * LEAST && memory / 1e9 > 3 && w.number("rank") > LEAST / LEAST
        }"#,
    ));
    let script = r#"fn admit(w) { w.number("disk") > 8 }"#;
    assert_contains(&refused(&with_hosts("id,disk\n1,4 GB\n2,0\n", script)), "is an amount of data");
    accepted(&with_hosts("id,disk\n1,4\n2,16\n", script));
}

#[test]
fn a_trait_has_one_dimension_in_all_groups_and_all_rows() {
    let mixed = SCENARIO
        .replace("workers: {", r#"workers: { "big": (count: 1, site: "home", traits: { "memory": 16 }),"#);
    assert_contains(
        &refused(&project("").file("scenario.ron", mixed)),
        "the trait `memory` is a plain number in `big`, but an amount of data in `volunteers`",
    );
    let error = refused(&with_hosts("id,disk\n1,4 GB\n2,16\n", ""));
    assert_contains(&error, "`disk` is a plain number here, but an amount of data on line 2");
}

#[test]
fn memory_bound_needs_a_list_in_the_units_of_the_trait() {
    let scenario = r#"Scenario(
        workers: {
            "small": (count: 10, traits: { "memory": "4 GB" }, reported: ["memory"]),
            "big": (count: 1, traits: { "memory": "16 GB" }, reported: ["memory"]),
        },
        workloads: { "bag": (initial: 110, size: "3.6 TFLOP") },
        scheduler: { "memory_bound": { NEEDS } },
    )"#;
    let with = |needs| Project::scenario(&scenario.replace("NEEDS", needs));
    assert_eq!(with(r#""needs": ["8 GB"]"#).metrics(&[])["makespan"], 110.0 * 3600.0);
    assert_contains(&refused(&with(r#""needs": [8]"#)), "in units of one kind");
    assert_contains(&refused(&with(r#""needs": ["8 GFLOPS"]"#)), "in units of one kind");
    assert_contains(&refused(&with("")), "one entry for each workload");
}

#[test]
fn text_is_equal_in_either_unicode_form() {
    let forms = ["caf\u{e9}", "cafe\u{301}"];
    for (given, used) in [(forms[0], forms[1]), (forms[1], forms[0]), (r"cafe\u{301}", r"cafe\u0301")] {
        let scenario = format!(
            r#"Scenario(
                workers: {{ "{given}": (count: 4, class: "{given}"), "other": (count: 1) }},
                workloads: {{ "{given}": (initial: 10, size: "3.6 TFLOP") }},
                scheduler: {{ "{0}.rhai": {{ "name": "{given}" }} }},
            )"#,
            forms[1]
        );
        let literal = used.replace(r"\u0301", "\u{301}");
        for test in [
            format!(r#"worker.class != "{used}""#),
            format!(r#"switch worker.group {{ "{used}" => false, _ => true }}"#),
            format!("worker.class != `{literal}`"),
            "worker.class != NAME && worker.history(NAME).sent >= 0".to_owned(),
        ] {
            // File names keep the form that they are written in.
            let script = format!(
                r#"import "{}_2.rhai" as lib; const NAME = param("name", ""); fn admit(worker) {{ {test} }}"#,
                forms[1]
            );
            let project = Project::scenario(&scenario)
                .file(&format!("{}.rhai", forms[1]), script)
                .file(&format!("{}_2.rhai", forms[1]), "");
            let set = format!("workloads.{literal}.initial=5");
            assert_eq!(project.metrics(&["--set", &set])["makespan"], 5.0 * 3600.0, "{test}");
        }
    }
}

#[test]
fn a_test_that_can_never_come_out_otherwise_is_refused() {
    for (script, message) in [
        (
            r#"track("worker", "bad", 0); fn on_result(t) { if t.state == "invalid" { t.worker.bad += 1; } }"#,
            "the task of `on_result` is never `invalid`",
        ),
        (r#"fn on_result(t) { if t.valid { print(1); } }"#, "the task of `on_result` is never `valid`"),
        (
            r#"fn failed(t) { t.state in ["error", "timed_out"] } fn on_verdict(t) { if failed(t) { print(1); } }"#,
            "the task of `on_verdict` is never `timed_out`",
        ),
        (
            r#"fn on_start() { set_timer("ban", 1); } fn on_timer(n) { if n == "bann" { print(1); } }"#,
            "sets no timer called `bann`",
        ),
        ("fn admit(w) { w.speed > 2 }", r#"quantity("2 GFLOPS")"#),
        (r#"const LEAST = param("least", 0.5); fn admit(w) { LEAST <= w.speed }"#, "stands for 0.5 FLOPS"),
        (
            r#"fn on_result(t) { if t.state == "valid" { print(1); } else if t.state == "error" { print(2); } }"#,
            "the task of `on_result` is never `valid`",
        ),
        (
            r#"fn on_verdict(t) { if t.state in ["invalid", "error"] { print(1); } }"#,
            "the task of `on_verdict` is never `error`",
        ),
        ("fn admit(w) { w.sent == 0 || w.errors / w.sent < 0.1 }", "divides two integers"),
        (
            r#"track("worker", "bad", 0); const LEAST = param("least", 0.9);
            fn good(w) { let bad = w.bad / (w.sent + 1); 1 - bad } fn admit(w) { good(w) >= LEAST }"#,
            "divides two integers",
        ),
        ("fn admit(w) { random() < w.valid / (w.sent + 1) }", "divides two integers"),
        ("fn admit(w) { (w.errors / (w.sent + 1)).to_float() * 100 < 10 }", "divides two integers"),
        ("fn on_send(t) { t.deadline = 2; }", "`hours(2)`"),
        ("fn on_result(t) { if now() - t.sent_at > 3 { print(1); } }", "stands for 3 seconds"),
        ("fn on_create(w) { w.size = 500; }", "stands for 500 FLOP"),
        ("fn accept(w, t) { t.estimate < 100 }", r#"quantity("100 GFLOP")"#),
        (r#"fn admit(w) { w.free("disk") >= 8 }"#, "stands for 8 bytes of `disk`"),
    ] {
        assert_contains(&refused(&project(script)), message);
    }
}

#[test]
fn a_test_that_may_come_out_either_way_or_is_only_cautious_is_accepted() {
    for script in [
        r#"fn on_result(t) { if t.state == "pending" || t.state == "valid" { print(1); } }"#,
        r#"fn note(t) { if t.state == "invalid" { print(1); } } fn on_result(t) { note(t); } fn on_verdict(t) { note(t); }"#,
        r#"fn on_result(t) { for other in t.workunit.tasks { if other.state == "invalid" { print(1); } } }"#,
        r#"fn on_result(t) { t = t.workunit.tasks[0]; if t.valid { print(1); } }"#,
        r#"fn on_result(t) { if t.id == 3 { t.reject(); } if t.state == "invalid" { print(1); } }"#,
        r#"const BAN = param("ban", false); fn on_start() { if BAN { set_timer("ban", 1); } }
        fn on_timer(n) { if n == "ban" { print(1); } }"#,
        r#"fn on_start() { set_timer("t" + 1, 1); } fn on_timer(n) { if n == "t1" { print(1); } }"#,
        r#"fn on_start() { "t".set_timer(1); } fn on_timer(n) { if n == "t" { print(1); } }"#,
        "fn admit(w) { w.speed > 5e8 && w.speed > 0 && w.speed >= 1 && w.speed > 1e-9 && w.speed / 1e9 < 2 }",
        "fn admit(w) { w.errors.to_float() / (w.sent + 1) < 0.1 || w.sent / w.cores < 3 || w.sent / 2 < 2.5 }",
        "fn on_send(t) { t.deadline = if now() > seconds(3) || now() > 600 { 7200 } else { hours(1) }; }",
        r#"fn admit(w) { w.free("gpu") >= 2 || w.free("disk") >= 8e9 || w.profile.free(now(), 0) > 2 }"#,
    ] {
        accepted(&project(script));
    }
}

#[test]
fn a_trait_that_is_nearly_one_which_the_stdlib_asks_for_is_refused_unless_a_script_reads_it() {
    let project = |traits: &str, variant: &str| {
        Project::scenario(&format!(
            r#"Scenario(workers: {{ "v": (count: 2, traits: {{ "error_rate": 0.1, {traits} }}, scripts: {{ "worker_rates": {{}} }}) }},
                workloads: {{ "w": (initial: 5, size: "1 TFLOP", deadline: "1d") }}, variants: {{ "a": {{}}, "b": {{ {variant} }} }})"#
        ))
        .file("cost.rhai", r#"fn delay(worker, task) { worker.number("cost_rate") }"#)
    };
    let error = refused(&project(r#""loss_rate": 0.3"#, ""));
    assert_contains(&error, "no script reads the trait `loss_rate` of `v`");
    assert_contains(&error, "did you mean `lost_rate`?");
    let listed = Project::scenario(
        r#"Scenario(workers: { "v": (hosts: "hosts.csv", scripts: { "worker_rates": {} }) },
            workloads: { "w": (initial: 5, size: "1 TFLOP", deadline: "1d") })"#,
    );
    let listed = listed.file("hosts.csv", "speed (GFLOPS),cores,error_rate,loss_rate\n1,1,0.1,0.3\n");
    assert_contains(&refused(&listed), "did you mean `lost_rate`?");
    accepted(&project(r#""lost_rate": 0.3, "cost_rate": 2, "colour": "red""#, ""));
    accepted(&project(r#""cost_rate": 2"#, r#""workers.v.scripts": { "cost.rhai": {} }"#));
}
