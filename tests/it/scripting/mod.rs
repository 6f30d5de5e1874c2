//! Scripts: what they may say, how they are checked, and their limits.

mod draws;
mod hostile_scripts;
mod long_lists;
mod lowering;
mod names;
mod requirements;
mod timers;
mod whole_policies;

use crate::common::{Output, Project};

/// Four workers and the scheduler `policy.rhai`. A workunit of `jobs` takes 10 s, and `keys` are that workload's.
fn under(policy: &str, keys: &str) -> Project {
    Project::scenario(&format!(
        r#"Scenario(workers: {{ "a": (count: 1), "b": (count: 3) }}, scheduler: {{ "policy.rhai": {{}} }},
            workloads: {{ "jobs": (size: "10 GFLOP", {keys}) }})"#
    ))
    .file("policy.rhai", policy)
}

/// The output of a project whose hooks are all lowered, which must be the same when they are interpreted.
#[track_caller]
fn both_ways(project: &Project) -> Output {
    let check = project.run(&["check", "scenario.ron"]).exits(0);
    assert!(!(check.stdout + &check.stderr).contains("interpreted"));
    let lowered = project.run(&["scenario.ron", "--format", "json"]);
    let mut interpreted = project.run(&["scenario.ron", "--format", "json", "--interpret"]);
    // The report of a failed run gives the command that repeats it.
    interpreted.stdout = interpreted.stdout.replace(" --interpret", "");
    assert_eq!(lowered, interpreted);
    lowered
}

#[track_caller]
fn metrics_both_ways(project: &Project) -> serde_json::Value {
    both_ways(project).json()["cells"][0]["metrics"].take()
}
