//! Many chains beside the reference project, and workflows of growing size.

use serde_json::json;

use crate::harness::{Bench, Target, shared, show, side_by_side, simdsl, tasks_sent};

/// The reference project's steady workers at one speed, so that every chain has ten main links.
pub const CHAINS: &str = r#"Scenario(
    workers: {
        "steady": (
            count: 7800, speed: "2 GFLOPS", retry: "1h",
            scripts: { "on_off": {}, "failure_rates": { "lost": 0.02, "error": 0.02 } },
        ),
    },
    workloads: {
        "analyses": (initial: 100_000, batch: 100_000, size: "78 TFLOP", scripts: { "fixed_length": {} }),
    },
    expect: ["chains.done == 100000", "workunits.done == 1200000"],
)"#;

pub fn run(bench: &Bench) {
    let scenarios = [shared("reference/scenario.ron"), bench.file("chains.ron", CHAINS)];
    let costs = side_by_side(5, scenarios.each_ref().map(|path| simdsl(&[path, "--threads", "1"])));
    let [reference, chains] = [0, 1].map(|which| costs[which].cpu * 1e6 / tasks_sent(&scenarios[which]));
    show("the reference project, a task", reference, "µs", Target::None);
    show("100,000 chains of 12 links, a task", chains, "µs", Target::None);
    show("100,000 chains of 12 links, a task", chains / reference, "× ref.", Target::AtMost(2.0));

    let sizes = [25_000, 100_000, 400_000];
    let costs = side_by_side(3, sizes.map(|tasks| simdsl(&[&workflow(bench, tasks), "--threads", "1"])));
    let each = [0, 1, 2].map(|which| costs[which].cpu * 1e6 / sizes[which] as f64);
    for (tasks, cost) in sizes.iter().zip(each) {
        show(&format!("a workflow of {tasks} tasks, a task"), cost, "µs", Target::None);
    }
    // Quadratic growth would give 16.
    show("a task of the largest, over one of the smallest", each[2] / each[0], "×", Target::AtMost(2.0));
}

/// Writes a scenario with layers of 500 tasks, each waiting for three of the layer before.
fn workflow(bench: &Bench, tasks: usize) -> String {
    bench.file(&format!("{tasks}.json"), layered_workflow(tasks));
    let scenario = format!(
        r#"Scenario(
            workers: {{ "lab": (count: 200) }},
            workloads: {{ "flow": (workflow: "{tasks}.json") }},
            scheduler: {{ "critical_path": {{}} }},
            expect: ["workunits.done == {tasks}"],
        )"#
    );
    bench.file(&format!("{tasks}.ron"), scenario)
}

/// A WfFormat file whose tasks each wait for three of the layer before.
pub fn layered_workflow(tasks: usize) -> String {
    const WIDTH: usize = 500;
    let id = |task: usize| format!("task{task}");
    let specified = (0..tasks).map(|task| {
        let parents = (task / WIDTH)
            .checked_sub(1)
            .into_iter()
            .flat_map(|layer| [1, 7, 31].map(|stride| id(layer * WIDTH + (task * stride + stride) % WIDTH)));
        json!({ "id": id(task), "parents": Vec::from_iter(parents) })
    });
    let runs = (0..tasks).map(|task| json!({ "id": id(task), "runtimeInSeconds": 1 + task * 37 % 100 }));
    let file = json!({ "workflow": {
        "specification": { "tasks": Vec::from_iter(specified) },
        "execution": { "tasks": Vec::from_iter(runs) },
    } });
    file.to_string()
}
