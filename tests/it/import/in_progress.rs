//! The keys `arrivals` and `in_progress`, on workers that take an hour for a task.

use serde_json::Value;

use crate::common::{Project, assert_contains};

const HOUR: f64 = 3600.0;
const TITLES: &str =
    "workunit,age,batch,batch_finished,state,host,sent_ago,ended_ago,time_left,fraction_done";

fn project(hosts: &str, workload: &str, scheduler: &str) -> Project {
    let scenario = format!(
        r#"Scenario(workers: {{ "lab": (hosts: "hosts.csv") }}, workloads: {{ "app": (size: "3.6 TFLOP", {workload}) }}, scheduler: {{ {scheduler} }})"#
    );
    Project::scenario(&scenario).file("hosts.csv", hosts)
}

fn three_workers(rows: &str, keys: &str) -> Project {
    let project = project("id,cores\na,1\nb,1\nc,1\n", &format!(r#"in_progress: "open.csv", {keys}"#), "");
    project.file("open.csv", format!("{TITLES}\n{rows}\n"))
}

#[track_caller]
fn assert_hours(value: &Value, hours: f64) {
    assert!((value.as_f64().unwrap() / HOUR - hours).abs() < 0.01, "{value} s is not {hours} h");
}

fn finish(metrics: &Value) -> &Value {
    &metrics["workloads"]["app"]["open_batches"]["7"]["finish"]
}

#[test]
fn a_half_met_quorum_waits_only_for_the_rest_of_its_running_task() {
    let rows = "w,5h,7,9,pending,a,4h,3h,,\nw,5h,7,9,in_progress,b,2h,,8h,0.75";
    let metrics = three_workers(rows, "quorum: 2").metrics(&[]);
    assert_hours(finish(&metrics), 0.25);
    assert_hours(&metrics["turnaround"]["mean"], 5.25);
    assert_hours(&metrics["batch_turnaround"]["mean"], 5.25);
    assert_eq!((&metrics["tasks"]["created"], &metrics["tasks"]["valid"]), (&2.into(), &2.into()));
}

#[test]
fn a_workunit_that_was_out_before_time_zero_has_no_known_wait() {
    let metrics = three_workers("v,30h,7,0,in_progress,a,29h,,8h,0.5\nw,2h,7,0,,,,,,", "").metrics(&[]);
    assert_eq!(metrics["wait"]["count"], 1);
    assert_hours(&metrics["wait"]["mean"], 2.0);
}

#[test]
fn a_batch_that_ends_by_failing_says_so() {
    let project = three_workers("w,9h,7,0,error,a,8h,7h,,", "max_errors: 0");
    assert_eq!(project.json(&[])["cells"][0]["forecasts"][0]["failed"], 1.0);
    assert_contains(&project.run(&["scenario.ron"]).success(), "90% bound  failed");
}

#[test]
fn adaptive_replication_goes_on_from_the_streaks_and_the_quorums_of_the_moment() {
    let tasks_sent = |streak: u32, row: &str| {
        let hosts = format!("id,speed,consecutive_valid\na,1e9,{streak}\nb,1e9,{streak}\n");
        let keys = r#"in_progress: "open.csv", scripts: { "adaptive_replication": {} }"#;
        let project = project(&hosts, keys, "");
        project.write("open.csv", format!("workunit,age,quorum,state,host,sent_ago\nw,1h,{row}\n"));
        project.metrics(&["--set", r#"workers.lab.reported=["consecutive_valid"]"#])["tasks"]["sent"]
            .as_u64()
            .unwrap()
    };
    assert_eq!([0, 1_000_000].map(|streak| tasks_sent(streak, "1,,,")), [2, 1]);
    assert_eq!(tasks_sent(0, "1,in_progress,a,1min"), 1);
    assert_eq!(tasks_sent(1_000_000, "2,in_progress,a,1min"), 2);
}

#[test]
fn a_task_on_a_worker_that_has_gone_is_replaced_at_its_own_deadline() {
    let project = three_workers("w,5h,7,0,in_progress,a,2h,,3h,", r#"deadline: "100h""#);
    let metrics = project.file("hosts.csv", "id,cores,chance_gone\na,1,1\nb,1,0\n").metrics(&[]);
    assert_hours(finish(&metrics), 4.0);
    assert_eq!(metrics["tasks"]["timed_out"], 1);
    // Without a deadline of its own it has the workload's, counted from its sending.
    let project = three_workers("w,5h,7,0,in_progress,a,2h,,,", r#"deadline: "8h""#);
    assert_hours(
        finish(&project.file("hosts.csv", "id,cores,chance_gone\na,1,1\nb,1,0\n").metrics(&[])),
        7.0,
    );
}

#[test]
fn earlier_failures_count_against_the_limits_and_a_tie_needs_a_third_answer() {
    let failures = "w,9h,7,0,error,a,8h,7h,,\nw,9h,7,0,timed_out,b,6h,1h,,";
    assert_hours(finish(&three_workers(failures, "max_total: 3").metrics(&[])), 1.0);
    assert_eq!(three_workers(failures, "max_total: 2").metrics(&[])["workunits"]["failed"], 1);
    let tie =
        three_workers("w,9h,7,0,pending,a,8h,7h,,\nw,9h,7,0,mismatched,b,6h,1h,,", "quorum: 2").metrics(&[]);
    assert_hours(finish(&tie), 1.0);
    assert_eq!((&tie["tasks"]["valid"], &tie["tasks"]["invalid"]), (&2.into(), &1.into()));
}

#[test]
fn an_overdue_task_is_replaced_but_may_still_answer_first() {
    let metrics = three_workers("w,9h,7,0,overdue,a,8h,1h,,0.5", r#"deadline: "7h""#).metrics(&[]);
    assert_hours(finish(&metrics), 0.5);
    assert_eq!(metrics["tasks"]["sent"], 2);
}

#[test]
fn rules_that_finish_a_workunit_at_once_skip_the_rest_of_its_history() {
    let rows = "v,5h,7,0,pending,a,4h,3h,,\nv,5h,7,0,in_progress,b,2h,,8h,\nw,1h,7,0,,,,,,";
    let metrics = three_workers(rows, "quorum: 1").metrics(&[]);
    assert_hours(finish(&metrics), 1.0);
    assert_eq!((&metrics["workunits"]["done"], &metrics["tasks"]["sent"]), (&2.into(), &2.into()));
}

#[test]
fn scripts_see_the_true_ages_the_size_of_the_batch_and_the_workers_record() {
    let script = r#"counter("checked");
        fn on_send(task) {
            assert(task.sent_at == -hours(2) && task.workunit.created == -hours(5) && task.deadline == hours(9));
            let batch = task.workunit.batch;
            assert(batch.created == -hours(5) && batch.chains == 10 && batch.done == 9);
            assert(task.worker.valid == 12 && task.worker.errors == 3);
            count("checked");
        }"#;
    let project = project(
        "id,cores,past_valid,past_errors\n1,1,12,3\n",
        r#"in_progress: "open.csv", deadline: "9h""#,
        r#""check.rhai": {}"#,
    );
    let project = project
        .file("check.rhai", script)
        .file("open.csv", format!("{TITLES}\nw,5h,7,9,in_progress,1,2h,,,\n"));
    assert_eq!(project.metrics(&[])["custom"]["checked"], 1.0);
}

#[test]
fn the_bound_is_the_run_that_one_more_is_at_most_a_tenth_likely_to_pass() {
    let project = three_workers("w,1h,7,0,,,,,,", "");
    let varied = ["--set", r#"workloads.app.size=Exponential(mean: "1 TFLOP")"#, "--replications", "19"];
    let table = project.run(&[&["scenario.ron", "--format", "csv"], &varied[..]].concat()).success();
    let mut finishes = super::Dump::parse(&table, ',').numbers("workloads.app.open_batches.7.finish");
    finishes.sort_by(f64::total_cmp);
    let forecast = &project.json(&varied)["cells"][0]["forecasts"][0];
    assert_eq!([&forecast["median"], &forecast["bound"]], [finishes[9], finishes[17]]);
    // A run that ends before the batch does counts as later than any other.
    let short = format!("duration={}s", finishes[12].ceil());
    let forecast = &project.json(&[&varied[..], &["--set", &short]].concat())["cells"][0]["forecasts"][0];
    assert!(forecast["median"] == finishes[9] && forecast["bound"].is_null());
}

#[test]
fn arrivals_come_in_their_numbers_with_their_own_sizes_and_settings() {
    let table = "arrival,count,batch,relative_size,quorum\n10h,1,y,3,2\n0s,2,x,,\n0s,1,x,2,\n20h,3,,,\n";
    let project =
        project("id,cores\na,1\nb,1\nc,1\n", r#"arrivals: "arrivals.csv""#, "").file("arrivals.csv", table);
    let metrics = project.metrics(&[]);
    assert_eq!(
        [&metrics["workunits"]["done"], &metrics["tasks"]["sent"], &metrics["batches"]["done"]],
        [7, 8, 2]
    );
    assert_hours(&metrics["batch_turnaround"]["mean"], 2.5);
    assert_hours(&metrics["makespan"], 21.0);
    assert_eq!(project.metrics(&["--set", "arrivals_until=15h"])["workunits"]["created"], 4);
    assert_contains(
        &project.run(&["scenario.ron", "--set", "workloads.app.initial=1"]).error(),
        "conflicts with `arrivals`",
    );
}

#[test]
fn a_table_that_contradicts_itself_or_the_scenario_is_refused() {
    for (rows, message) in [
        ("w,1h,7,0,in_progress,z,1h,,,", "the host `z` is none of the workers"),
        ("w,1h,7,0,in_progress,a,2h,,,", "`sent_ago` must be no more than `age`"),
        ("w,3h,7,0,error,a,1h,2h,,", "`ended_ago` must be no more than `sent_ago`"),
        ("w,1h,7,0,running,a,1h,,,", "`state` must be one of `in_progress`"),
        ("w,1h,7,0,,,,,,\nw,2h,7,0,,,,,,", "open.csv:3: an earlier row says something else of `w`"),
    ] {
        assert_contains(&three_workers(rows, "").run(&["scenario.ron"]).error(), message);
    }
    let misspelt = three_workers("", "").file("open.csv", "workunit,age,dedline\nw,1h,2h\n");
    assert_contains(&misspelt.run(&["scenario.ron"]).error(), "did you mean `deadline`");
    let stateless = three_workers("", "").file("open.csv", "workunit,age,host,sent_ago\nw,1h,a,1h\n");
    assert_contains(&stateless.run(&["scenario.ron"]).error(), "`state`");
}
