//! How the text report looks.

use insta::assert_snapshot;

use crate::cli::{SMALL, small_with};
use crate::common::{Project, repository};

const MIXED: &str = r#"Scenario(
    duration: "2d",
    oracle: true,
    workers: {
        "lab": (count: 4, cores: 2, speed: "2 GFLOPS"),
        "東京 homes": (count: 8, speed: "1 GFLOPS", scripts: { "failure_rates": { "wrong": 0.2, "error": 0.1 } }),
    },
    workloads: {
        "short": (every: Exponential(mean: "10min"), size: "1 TFLOP"),
        "long": (every: "2h", size: "20 TFLOP", quorum: 2, scripts: { "watch.rhai": {} }),
    },
    expect: ["workunits.failed == 0"],
)"#;

const WATCH: &str = r#"
    counter("follow_ups");
    series("backlog");
    histogram("age in hours");

    fn on_done(workunit) {
        record("backlog", run.open_workunits);
        record("age in hours", (now() - workunit.created) / 3600.0);
        if workunit.link == 0 {
            workunit.follow();
            count("follow_ups");
        }
    }
"#;

fn report(scenario: &str, args: &[&str]) -> String {
    Project::scenario(scenario).file("watch.rhai", WATCH).run(&[&["scenario.ron"], args].concat()).success()
}

#[test]
fn the_quickstart() {
    assert_snapshot!(Project::new().run(&[&repository("scripts/quickstart/scenario.ron")]).success());
}

#[test]
fn a_run_that_finishes() {
    assert_snapshot!(report(SMALL, &[]));
}

#[test]
fn a_run_in_which_nothing_finishes() {
    assert_snapshot!(report(&small_with(r#"duration: "10min""#), &[]));
}

#[test]
fn workloads_groups_chains_and_a_script_s_metrics() {
    assert_snapshot!(report(MIXED, &[]));
}

#[test]
fn workers_that_come_go_and_starve_with_credit_and_work_redone() {
    assert_snapshot!(report(
        r#"Scenario(
            duration: "5d",
            workers: { "home": (count: 20, joins: Uniform(min: "0s", max: "6d"), lifespan: Exponential(mean: "5d"),
                scripts: { "on_off": {}, "failure_rates": { "error": 0.1 } }) },
            workloads: { "job": (every: "1h", size: "10 TFLOP", deadline: "1d", checkpoint: "1h", scripts: { "credit": {} }) },
            scheduler: { "threshold": { "availability": 0.8 } },
        )"#,
        &[]
    ));
}

#[test]
fn replications() {
    assert_snapshot!(report(MIXED, &["--replications", "5"]));
}
