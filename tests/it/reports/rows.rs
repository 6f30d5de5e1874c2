//! `--tasks` and `--workunits`.

use super::{Row, table};
use crate::common::{Project, assert_contains, assert_near};

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

const BOTH: [&str; 4] = ["--tasks", "tasks.csv", "--workunits", "workunits.csv"];

#[test]
fn the_rows_of_a_small_run_are_plain_arithmetic() {
    let project = Project::scenario(
        r#"Scenario(
            duration: "150m",
            workers: { "@a, \"b\"": (count: 1, speed: "1 GFLOPS") },
            workloads: { "jobs": (initial: 4, size: "3.6 TFLOP", deadline: "1d") },
        )"#,
    );
    project.json(&BOTH);
    assert_eq!(
        project.read("tasks.csv").replace(r#""'@a, ""b""""#, "LAB"),
        "cell,variant,replication,task,workunit,workload,worker,group,state,canonical,cores,created,sent,due,started,stopped,ended,computing,measured
0,,0,0,0,jobs,0,LAB,valid,true,1,0.0,0.0,86400.0,0.0,3600.0,3600.0,3600.0,true
0,,0,1,1,jobs,0,LAB,valid,true,1,0.0,3600.0,90000.0,3600.0,7200.0,7200.0,3600.0,true
0,,0,2,2,jobs,0,LAB,in_progress,false,1,0.0,7200.0,93600.0,7200.0,,,1800.0,true
0,,0,3,3,jobs,,,unsent,false,1,0.0,,,,,,0.0,true
"
    );
    assert_eq!(
        project.read("workunits.csv"),
        "cell,variant,replication,workunit,workload,batch,chain,link,state,cause,wrong,size,cores,tasks,worker,created,started,finished,turnaround,measured
0,,0,0,jobs,,0,0,done,,false,3600000000000.0,1,1,0,0.0,0.0,3600.0,3600.0,true
0,,0,1,jobs,,1,0,done,,false,3600000000000.0,1,1,0,0.0,3600.0,7200.0,7200.0,true
0,,0,2,jobs,,2,0,unfinished,,false,3600000000000.0,1,1,,0.0,7200.0,,,true
0,,0,3,jobs,,3,0,unfinished,,false,3600000000000.0,1,1,,0.0,,,,true
"
    );
    assert_contains(
        &project.run(&["scenario.ron", "--tasks", "t.csv", "--out", "runs"]).error(),
        "cannot be used",
    );
}

#[test]
fn the_rows_of_each_run_add_up_to_its_metrics_and_change_none() {
    let project = Project::scenario(
        r#"Scenario(
            replications: 2, duration: "3d", warmup: "5h",
            workers: { "lab": (count: 12, scripts: { "mixed.rhai": {} }) },
            workloads: {
                "jobs": (every: "10m", size: Exponential(mean: "3 TFLOP"), quorum: 2, deadline: "2h", max_errors: 0),
                "long": (every: "3h", size: "20 TFLOP", scripts: { "links.rhai": {} }),
            },
            variants: { "plain": {}, "deferred": { "duration": None, "warmup": None, "workloads": { "long": (initial: 600, size: "1 TFLOP") } } },
        )"#,
    )
    .file("mixed.rhai", "fn outcome(worker, task) { if chance(0.1) { crash(0.5) } else if chance(0.1) { wrong(1.0) } else { correct(0.0) } }")
    .file("links.rhai", "fn on_done(workunit) { if workunit.link < 2 { workunit.follow(); } }");
    let metrics = project.run(&[&["scenario.ron", "--format", "csv"][..], &BOTH].concat()).success();
    assert_eq!(metrics, project.run(&["scenario.ron", "--format", "csv"]).success());
    let [tasks, workunits] = ["tasks.csv", "workunits.csv"].map(|name| project.read(name));
    project.json(&[&BOTH[..], &["--threads", "1"]].concat());
    assert!(tasks == project.read("tasks.csv"));

    let (tasks, workunits) = (table(&tasks), table(&workunits));
    for run in table(&metrics) {
        let of_run = |row: &&Row| ["cell", "variant", "replication"].iter().all(|key| row[*key] == run[*key]);
        let is_measured = |row: &&Row| of_run(row) && row["measured"] == "true";
        let [tasks, measured] =
            [&tasks, &workunits].map(|all| Vec::from_iter(all.iter().filter(is_measured)));
        let count =
            |rows: &[&Row], column: &str, value| rows.iter().filter(|it| it[column] == value).count() as f64;
        for state in ["unsent", "cancelled", "valid", "invalid", "error", "timed_out", "aborted", "pending"] {
            assert_eq!(count(&tasks, "state", state), number(&run, &format!("tasks.{state}")), "{state}");
        }
        assert_eq!(count(&measured, "state", "failed"), number(&run, "workunits.failed"));
        assert_eq!(count(&measured, "cause", "max_errors"), number(&run, "workunits.failed"));
        assert_eq!(count(&measured, "wrong", "true"), number(&run, "workunits.wrong"));
        assert_eq!(count(&measured, "workload", "long"), number(&run, "workloads.long.workunits.created"));

        let cpu = run.keys().filter(|name| name.starts_with("cpu.")).map(|name| number(&run, name)).sum();
        assert_near(&tasks.iter().map(|task| number(task, "computing")).sum::<f64>().into(), cpu, 1e-9);
        let done = measured.iter().filter(|it| it["state"] == "done").map(|it| number(it, "turnaround"));
        let mean = done.sum::<f64>() / number(&run, "workunits.done");
        assert_near(&mean.into(), number(&run, "turnaround.mean"), 1e-9);

        let all = Vec::from_iter(workunits.iter().filter(of_run));
        for last in all.iter().filter(|it| it["link"] == "2") {
            assert_eq!(
                (count(&all, "chain", &last["chain"]), &*all[number(last, "chain") as usize]["link"]),
                (3.0, "0")
            );
        }
    }
    assert!(
        workunits.iter().any(|it| it["link"] == "2") && workunits.iter().any(|it| it["state"] == "failed")
    );
}
