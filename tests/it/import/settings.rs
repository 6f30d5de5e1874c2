//! The project's settings, names and files become the study's, and nothing personal does.

use std::fs;

use super::{Dump, START, sample, sample_table};
use crate::common::assert_contains;
use crate::traces::gzip;

fn config(options: &str, daemons: &str) -> String {
    format!(
        "<boinc><config><daily_result_quota>80</daily_result_quota>{options}</config><daemons>{daemons}</daemons></boinc>"
    )
}

#[test]
fn each_option_is_a_parameter_or_is_listed() {
    let options = "<resend_lost_results/><ignore_delay_bound>0</ignore_delay_bound><grace_period_hours>2</grace_period_hours>
        <reliable_on_priority> 5 </reliable_on_priority><homogeneous_redundancy>1</homogeneous_redundancy>
        <!-- <max_ncpus>4</max_ncpus> --><locality_scheduling/><workload_sim>0</workload_sim><brand_new>7</brand_new>
        <upload_dir>/srv/upload</upload_dir><batch_accel/><shmem_work_items>0</shmem_work_items>";
    let daemons = "<daemon><cmd>bin/feeder -d 3 --random_order_db --allapps --purge_stale 9</cmd></daemon>
        <daemon><cmd>feeder --by_batch</cmd><disabled>1</disabled></daemon>
        <daemon><cmd>validator --app dock --check_punitive --sleep_interval 900</cmd></daemon>";
    let apps = sample_table("app")
        .with_column("weight", "2.5")
        .with_column("beta", "1")
        .with_column("target_nresults", "2");
    let project = sample().file("dumps/config.xml", config(options, daemons)).with_table("app", &apps);
    let printed = project.run(&["import", "boinc", "dumps", "study"]).success();
    assert_contains(
        &printed,
        "not modelled: `locality_scheduling`, `brand_new`, `beta` of `dock`, `beta` of `fold`, the feeder's `--purge_stale`, a daemon's `--sleep_interval`\n",
    );
    let scenario = project.read("study/scenario.ron");
    for line in [
        r#""daily_result_quota": 80,"#,
        r#""resend_lost_results": true,"#,
        r#""ignore_delay_bound": false,"#,
        r#""report_grace_period": 7200,"#,
        r#""reliable_on_priority": 5,"#,
        r#""homogeneous_redundancy": 1,"#,
        r#""feeder_order": "random_order","#,
        r#""check_punitive": true,"#,
        r#""weights": [2.5, 2.5],"#,
        r#""batch_acceleration": {},"#,
        "`locality_scheduling`",
    ] {
        assert_contains(&scenario, line);
    }
    assert!(!scenario.contains("max_ncpus"));
    assert_eq!(scenario.matches("adaptive_replication").count(), 1);
    assert!(project.study(&["--replications", "1"])["metrics"]["workunits"]["done"].as_f64() > Some(100.0));

    let error = sample().file("dumps/config.xml", config("<max_ncpus>many</max_ncpus>", "")).refusal(&[]);
    assert_contains(&error, "`max_ncpus` must be a whole number");
}

#[test]
fn dumps_without_a_config_take_the_one_above_them_or_else_warn() {
    let project = sample();
    fs::remove_file(project.path("dumps/config.xml")).unwrap();
    let output = project.run(&["import", "boinc", "dumps", "first"]).exits(0);
    assert_contains(&output.stderr, "there is no `config.xml`");
    project.write("config.xml", config("", ""));
    assert_contains(&project.import(&[])["scenario.ron"], r#""daily_result_quota": 80"#);
}

#[test]
fn shared_settings_are_keys_and_the_others_are_columns() {
    let project = sample().with_table("workunit", &sample_table("workunit").with_column("priority", "0"));
    let project = project.edit("workunit", |row| {
        if row.get("batch") == 2.0 {
            row.set("delay_bound", 7200);
            row.set("priority", 3);
        }
        true
    });
    let study = project.import(&[]);
    assert_contains(&study["scenario.ron"], r#"deadline: "3d","#);
    assert_contains(&study["scenario.ron"], "their own `deadline`, `priority` in the table");
    let arrivals = Dump::parse(&study["arrivals_dock.csv"], ',');
    assert_eq!(arrivals.column("arrival"), ["0s", "2d", "4d", "6d", "8d"]);
    assert_eq!(arrivals.column("count"), ["150"; 5]);
    assert_eq!(arrivals.column("deadline"), ["", "2h", "", "", ""]);
    assert_eq!(arrivals.column("priority"), ["", "3", "", "", ""]);
}

#[test]
fn a_target_that_the_server_raised_is_no_setting() {
    let raised = sample().edit("workunit", |row| {
        row.set(
            "target_nresults",
            row.get("target_nresults") + f64::from(row.get("canonical_resultid") > 0.0),
        );
        true
    });
    assert_eq!(raised.import(&[]), sample().import(&[]));
}

#[test]
fn any_name_of_an_application_stays_text() {
    let names = ["=SUM(A1) \"x\\\" ), /* é", "../up.v2"];
    let project = sample().edit("app", |row| {
        row.set("name", names[row.get("id") as usize - 1]);
        true
    });
    let study = project.import(&[]);
    assert!(
        study
            .keys()
            .all(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(&byte)))
    );
    assert!(study.iter().all(|(name, text)| name == "scenario.ron" || !text.contains("SUM")));
    let cell = project.study(&["--replications", "1"]);
    let workloads = Vec::from_iter(cell["metrics"]["workloads"].as_object().unwrap().keys());
    assert_eq!(workloads, ["_SUM(A1) \"x\\\" ), /* é", "__/up_v2"]);
}

#[test]
fn nothing_personal_is_written_or_printed() {
    let mut hosts = sample_table("host").edit(|row| {
        row.set("userid", 7_654_000.0 + (row.get("id") / 2.0).ceil());
        true
    });
    for title in
        ["domain_name", "last_ip_addr", "external_ip_addr", "host_cpid", "os_name", "p_vendor", "venue"]
    {
        hosts = hosts.with_column(title, "secret");
    }
    let options = "<db_passwd>secret</db_passwd><db_user>secret</db_user><host>secret</host><odd_option>secret</odd_option>
        <homogeneous_redundancy>2</homogeneous_redundancy>";
    let project = sample().with_table("host", &hosts).file("dumps/config.xml", config(options, ""));
    let output = project.run(&["import", "boinc", "dumps", "first"]).exits(0);
    let study = project.import(&["--at", "2026-03-06"]);
    for text in study.values().chain([&output.stdout, &output.stderr]) {
        assert!(!text.contains("secret") && !text.contains("7654"), "{text}");
    }
    assert_eq!(Dump::parse(&study["past_hosts.csv"], ',').column("owner")[..4], ["1", "1", "2", "2"]);
    for broken in
        ["<db_passwd>se<cret</db_passwd>", "<db_passwd>se</cret>", "<db_passwd>se<!cret</db_passwd>"]
    {
        assert!(!sample().file("dumps/config.xml", config(broken, "")).refusal(&[]).contains("cret"));
    }
}

#[test]
fn archives_and_dumps_give_the_same_study_however_the_rows_are_shared_between_them() {
    let whole = sample().import(&[]);
    for (archived, dumped) in [(300.0, 301.0), (300.0, 100.0), (f64::MAX, f64::MAX)] {
        let project = sample();
        for (table, id, archive, element) in [
            ("workunit", "id", "wu_archive", "workunit_archive"),
            ("result", "workunitid", "result_archive", "result_archive"),
        ] {
            let old = sample_table(table).edit(|row| row.get(id) <= archived).archive(element);
            project
                .write(&format!("dumps/archives/2026_03_05/{archive}_{START}.xml.gz"), gzip(old.as_bytes()));
            let path = format!("dumps/{table}.tsv");
            match sample_table(table).edit(|row| row.get(id) >= dumped) {
                rest if rest.rows.is_empty() => fs::remove_file(project.path(&path)).unwrap(),
                rest => project.write(&path, rest.text()),
            }
        }
        assert_eq!(project.import(&[]), whole);
    }
}

#[test]
fn dumps_give_the_same_study_however_they_are_saved() {
    let (whole, project) = (sample().import(&[]), sample());
    let mut results = sample_table("result").with_column("stderr_out", "\"a\r\\n~");
    results.rows.reverse();
    // A client's output may be in any encoding.
    let bytes = Vec::from_iter(results.text().bytes().map(|byte| if byte == b'~' { 0xe9 } else { byte }));
    fs::remove_file(project.path("dumps/result.tsv")).unwrap();
    project.write("dumps/result.tsv.gz", gzip(&bytes));
    fs::remove_file(project.path("dumps/host.tsv")).unwrap();
    let hosts = sample_table("host").text().replace('\t', ";").replace('.', ",").replace('\n', "\r\n");
    project.write("dumps/Host.csv", format!("\u{feff}Our hosts\r\n{hosts}"));
    assert_eq!(project.import(&[]), whole);
}
