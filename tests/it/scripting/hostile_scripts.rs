//! A careless or hostile script ends the run with a message, and never with an abort.

use crate::common::{Project, assert_contains};

/// The budget is small only so that a build with no optimisation reaches it quickly.
const SCENARIO: &str = r#"Scenario(
    budget: 300,
    workers: { "all": (count: 2) },
    workloads: { "work": (initial: 500, size: "1 TFLOP") },
    scheduler: { "study/policy.rhai": {} },
)"#;

fn project(script: &str) -> Project {
    Project::scenario(SCENARIO).file("study/policy.rhai", script)
}

/// Each script must fail with the message, both lowered and interpreted.
#[track_caller]
fn refused(message: &str, scripts: &[&str]) {
    for script in scripts {
        for mode in [&[][..], &["--interpret"]] {
            let output = project(script).run(&[&["scenario.ron"], mode].concat());
            assert!(output.status == 2 && output.stderr.contains(message), "{script} {mode:?}\n{output:?}");
        }
    }
}

#[test]
fn recursion_ends() {
    refused(
        "calls are nested over the limit of 64",
        &[
            "fn plan() { plan(); }",
            "fn ping(n) { pong(n) } fn pong(n) { ping(n + 1) } fn plan() { ping(0); }",
            "fn dive(n) { [n].map(|m| dive(m)) } fn plan() { dive(0); }",
        ],
    );
}

#[test]
fn a_huge_string_or_array_is_refused() {
    refused(
        "a value is too large",
        &[
            r#"fn plan() { let s = "x"; loop { s += s; } }"#,
            r#"fn plan() { let s = "x"; loop { s = `${s}${s}`; } }"#,
            r#"fn plan() { let s = ""; s.pad(1000000, "x"); let t = s; s.replace("x", t); }"#,
            "fn plan() { let row = []; row.pad(2000000, 0); let d = dictionary(); loop { d[d.len()] = row; } }",
            "fn plan() { let a = []; a.pad(9223372036854775807, 0); }",
            "fn plan() { let row = []; row.pad(1000000, 0); let a = row; a.map(|x| row); }",
            "fn plan() { let row = []; row.pad(100000, 0); let grid = []; grid.pad(100000, row); }",
            "fn plan() { let row = []; row.pad(2000000, 0); let grid = []; loop { grid.push(row); } }",
        ],
    );
}

#[test]
fn a_value_cannot_nest_without_end() {
    refused(
        "a value is nested over the limit of 64",
        &[
            "fn plan() { let a = []; loop { a = [a]; } }",
            "fn plan() { let m = #{}; loop { try { m = #{ inner: take(m) }; } catch { } } }",
            "fn plan() { let d = dictionary(); loop { let outer = dictionary(); outer[0] = d; d = outer; } }",
            "fn plan() { let f = || 1; loop { let g = f; f = || g.call(); } }",
            "fn plan() { unsent().reduce(|all, task| [[[all]]]); }",
            r#"fn plan() { let f = Fn("plan"); loop { f = Fn("plan").curry(take(f)); } }"#,
            "fn wrap() { loop { this = [this]; } } fn plan() { let a = 1; a.wrap(); }",
            r#"fn plan() { [1].for_each(|| { loop { this = Fn("plan").curry(take(this)); } }); }"#,
        ],
    );
}

#[test]
fn an_endless_loop_ends_in_the_hooks_with_the_larger_budget_too() {
    refused(
        "past its budget of 300000 operations",
        &[
            "fn plan() { loop { } }",
            "fn plan() { while !unsent().is_empty() { } }",
            "fn plan() { unsent().map(|a| unsent().map(|b| unsent().some(|c| false))); }",
            r#"fn on_start() { set_timer("t", 1); } fn on_timer(name) { let n = 0; while n >= 0 { n += 1; } }"#,
            r#"fn on_start() { loop { submit("work"); for i in 0..100 { } } }"#,
        ],
    );
}

#[test]
#[ignore = "slow: each script takes its seconds"]
fn an_endless_loop_of_slow_operations_ends() {
    let script = "fn plan() { let a = []; a.pad(100000, 1); loop { let b = a; b.reverse(); } }";
    for mode in [&[][..], &["--interpret"]] {
        let output = project(script).run(&[&["scenario.ron", "--set", "budget=None"], mode].concat());
        assert_contains(&output.error(), "past its budget of 4 seconds");
    }
}

#[test]
#[ignore = "slow: it learns for longer than a stuck call is allowed"]
fn a_call_that_learns_about_many_workers_is_not_stuck() {
    let workers = if cfg!(debug_assertions) { 150 } else { 4000 };
    let scenario = format!(
        r#"Scenario(
            duration: "21d",
            sensor: (period: "1min"),
            workers: {{ "all": (count: {workers}, scripts: {{ "on_off": {{}} }}) }},
            workloads: {{ "work": (initial: 1, size: "1 TFLOP") }},
            scheduler: {{ "policy.rhai": {{}} }},
        )"#
    );
    let script = r#"counter("asked");
        fn on_end() {
            for worker in workers() { worker.predict("c45", 600, 60); count("asked"); }
        }"#;
    let metrics = Project::scenario(&scenario).file("policy.rhai", script).metrics(&["--interpret"]);
    assert_eq!(metrics["custom"]["asked"], f64::from(workers));
}

#[test]
#[ignore = "slow: runs up to the model's limits, and takes over a gigabyte"]
fn work_and_timers_cannot_be_made_for_ever() {
    for (script, message) in [
        (r#"fn on_create(workunit) { submit("work"); }"#, "while 4000020 workunits are in flight"),
        (
            r#"fn on_start() { set_timer("t", 0); } fn on_timer(t) { set_timer(t, 0); }"#,
            "without time passing",
        ),
    ] {
        assert_contains(&project(script).run(&["scenario.ron"]).error(), message);
    }
}

#[test]
fn an_import_cannot_leave_the_script_s_folder() {
    let project = project("").file("secret.rhai", "export const KEY = 1;");
    let absolute = project.path("secret.rhai").display().to_string();
    for name in ["../secret.rhai", &absolute] {
        project.write("study/policy.rhai", format!("import {name:?} as secret; fn plan() {{ }}"));
        assert_contains(&project.run(&["scenario.ron"]).error(), "is outside");
    }
}

#[test]
fn regular_outages_do_not_keep_a_hopeless_run_going() {
    let script = r#"fn admit(worker) { false }
        fn on_start() { set_timer("outage", 3); }
        fn on_timer(name) {
            if now() > days(200) { throw "the run went on"; }
            outage(2);
            set_timer(name, 8);
        }"#;
    let output = project(script).run(&["scenario.ron"]);
    assert_contains(&output.stderr, "unsent tasks that no worker takes or may take: 500");
}
