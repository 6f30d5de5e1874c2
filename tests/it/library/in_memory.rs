//! Scenarios and scripts that are given as text.

use simdsl::{Options, Study};

use super::{json, scenario, scheduled_by};
use crate::common::{Project, assert_contains};

const ONE_WORKER: &str = "fn admit(worker) { worker.id == 0 }";

fn hours(study: Study) -> f64 {
    simdsl::run(study, Options::default()).unwrap().cells[0].metrics.get("makespan").unwrap() / 3600.0
}

fn error(study: Study) -> String {
    simdsl::run(study, Options::default()).unwrap_err().to_string()
}

#[test]
fn a_study_in_memory_gives_the_same_json_as_its_files() {
    let scenario = scenario(r#"scheduler: { "./mine/policy.rhai": {} }, replications: 2"#);
    let scripts = [
        (
            "mine/policy.rhai",
            "\u{feff}// A lone carriage return ends a comment.\r\
            import \"lib/a.rhai\" as a; import \"threshold\" as t; fn admit(worker) { worker.id < a::MOST }",
        ),
        ("mine/lib/a.rhai", r#"import "b.rhai" as b; export const MOST = b::ONE;"#),
        ("mine/lib/b.rhai", "export const ONE = 1;"),
    ];
    let (mut project, mut study) = (Project::scenario(&scenario), Study::from_text(&scenario));
    for (name, text) in scripts {
        (project, study) = (project.file(name, text), study.script(name, text));
    }
    let on_disk = simdsl::run(project.path("scenario.ron"), Options::default()).unwrap();
    assert_eq!(json(&simdsl::run(&study, Options::default()).unwrap()), json(&on_disk));
    assert_eq!(hours(study), 10.0);
}

#[test]
fn a_script_that_is_imported_under_two_spellings_is_loaded_once() {
    let policy = r#"import "a.rhai" as a; import "./lib/../a.rhai" as b; fn admit(worker) { b::YES }"#;
    let study = scheduled_by(policy, "").script("./a.rhai", "export const YES = true;");
    let results = simdsl::run(study, Options::default()).unwrap();
    let names = results.inputs.iter().map(|input| input.name.as_str());
    assert_eq!(names.take(3).collect::<Vec<_>>(), ["scenario.ron", "a.rhai", "policy.rhai"]);
}

#[test]
fn imports_may_not_form_a_cycle_or_leave_the_folder() {
    let cycle =
        scheduled_by(r#"import "a.rhai" as a;"#, "").script("a.rhai", r#"import "policy.rhai" as p;"#);
    assert_contains(&error(cycle), "`policy.rhai` imports itself");
    for (attached, import) in [("p.rhai", "../a.rhai"), ("p.rhai", "/a.rhai"), ("mine/p.rhai", "../a.rhai")] {
        let study = Study::from_text(scenario(&format!("scheduler: {{ {attached:?}: {{}} }}")))
            .script(attached, format!("import {import:?} as a;"));
        let study =
            ["a.rhai", "../a.rhai", "/a.rhai"].into_iter().fold(study, |it, name| it.script(name, ""));
        assert_contains(&error(study), "is outside the script's folder");
    }
}

#[test]
fn a_mistyped_name_is_an_error_even_if_there_is_such_a_file() {
    let project = Project::scenario(&scenario(r#"scheduler: { "policy.rhai": {} }"#))
        .file("policy.rhai", "fn admit(worker) { true }");
    let study = Study::from(project.path("scenario.ron"));
    assert_eq!([study.clone(), study.clone().script("policy.rhai", ONE_WORKER)].map(hours), [5.0, 10.0]);

    let error = error(study.script("polcy.rhai", ONE_WORKER));
    assert_contains(&error, "the study has no script called `policy.rhai`");
    assert_contains(&error, "did you mean `polcy.rhai`?");
}

#[test]
fn traces_are_read_from_the_given_folder() {
    let project = Project::new().file("data/hosts.csv", "speed\n1 GFLOPS\n");
    let text = scenario(r#"scheduler: { "policy.rhai": {} }"#)
        .replace(r#"count: 2, speed: "1 GFLOPS""#, r#"hosts: "hosts.csv""#);
    assert_eq!(
        hours(Study::from_text_in(project.path("data"), text).script("policy.rhai", ONE_WORKER)),
        10.0
    );
}

#[test]
fn errors_quote_the_text_and_say_how_to_repeat_the_run() {
    assert_contains(&error(Study::from_text(scenario("sead: 3"))), "[scenario.ron:4:13]");

    let error = error(scheduled_by("fn admit(worker) {\n throw \"no\" }", "replications: 2, seed: 5"));
    assert_contains(&error, "[policy.rhai:2:2]");
    assert_contains(&error, "the options cell=0, seed=5, replications=1");
}
