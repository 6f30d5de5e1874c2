//! `--out`, `--shard` and `merge`.

use std::fs::{self, File};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::common::{Project, assert_contains, names_in, repository};

/// Twelve runs, with every kind of input and of result. Each run prints `ran`.
pub const SCENARIO: &str = r#"Scenario(
    replications: 3,
    workers: { "lab": (hosts: "hosts.csv", scripts: { "failure_rates": { "error": 0.1 } }) },
    workloads: { "jobs": (initial: 20, size: Uniform(min: "3600 GFLOP", max: "10800 GFLOP"), deadline: "1d") },
    scheduler: { "watch.rhai": {} },
    variants: { "once": {}, "twice": { "workloads.jobs.quorum": 2 } },
    sweep: { "workloads.jobs.initial": [20, 30] },
    best: (minimise: "turnaround.mean", subject_to: ["waste < 0.9"]),
    expect: ["workunits.wrong == 0"],
)"#;
pub const SCRIPT: &str = r#"
    const BREAKS = param("breaks", false);
    histogram("sent_at");
    series("results");
    fn on_send(task) { record("sent_at", now()); }
    fn on_result(task) { record("results", now() / 7.0); }
    fn on_end() {
        if BREAKS && now() > 30000.0 { throw "too late"; }
        print("ran");
    }
"#;
pub const HOSTS: &str = "speed_gflops\n1\n2\n3\n1.5\n";

pub fn lab() -> Project {
    Project::scenario(SCENARIO).file("watch.rhai", SCRIPT).file("hosts.csv", HOSTS)
}

fn run_shards(project: &Project, shards: &[&str], args: &[&str]) {
    for shard in shards {
        let args = [&["scenario.ron", "--out", "out", "--shard", shard], args].concat();
        assert_eq!(project.run(&args).success(), "");
    }
}

/// With every run but those that confirm `best`.
fn sharded() -> Project {
    let project = lab();
    run_shards(&project, &["0/1"], &[]);
    project
}

fn edit(project: &Project, name: &str, change: impl FnOnce(&mut Value)) {
    let path = project.path(name);
    let mut stored = serde_json::from_reader(GzDecoder::new(File::open(&path).unwrap())).unwrap();
    change(&mut stored);
    serde_json::to_writer(GzEncoder::new(File::create(path).unwrap(), Compression::fast()), &stored).unwrap();
}

fn runs_done(stderr: &str) -> usize {
    stderr.lines().filter(|line| line.ends_with("ran")).count()
}

#[test]
fn a_merge_gives_the_bytes_of_one_process() {
    // Several cells with `best`; one cell, whose text has a histogram; one run; more shards than runs.
    for args in [&["--seed", "7"][..], &["--cell", "3"], &["--cell", "1", "--replications", "1"]] {
        let project = lab();
        run_shards(&project, &["4/5", "1/5", "0/5", "3/5", "2/5"], args);
        for format in ["text", "json", "csv"] {
            let outputs = ["--format", format, "--histograms", "all.hlog"];
            let alone = project.run(&[&["scenario.ron"], args, &outputs].concat()).success();
            let histograms = project.read("all.hlog");
            assert_eq!(project.run(&[&["merge", "out"][..], &outputs].concat()).success(), alone);
            assert_eq!(project.read("all.hlog"), histograms);
        }
    }
}

#[test]
fn shards_share_out_the_runs_and_the_first_merge_confirms_the_best() {
    let project = lab();
    let shard = |shard| project.run(&["scenario.ron", "--out", "out", "--shard", shard]).exits(0).stderr;
    assert_eq!(
        ["0/5", "1/5", "2/5", "3/5", "4/5", "0/5"].map(|it| runs_done(&shard(it))),
        [3, 3, 2, 2, 2, 0]
    );
    let merged = project.run(&["merge", "out"]).exits(0);
    assert_eq!(runs_done(&merged.stderr), 6, "the winner and the runner-up, three times each");
    assert_contains(&merged.stdout, "fresh seeds");

    let elsewhere = Project::new();
    fs::rename(project.path("out"), elsewhere.path("moved")).unwrap();
    drop(project);
    let alone = elsewhere.run(&["merge", "moved", "--report", "page.html"]).exits(0);
    assert_eq!(alone.stdout, merged.stdout);
    assert_contains(&alone.stderr, "the page has no charts over time");
    assert_contains(&elsewhere.read("page.html"), "sent_at");
}

#[test]
fn a_merge_and_a_resumed_sweep_draw_the_page_of_one_process() {
    for args in [&["scenario.ron"][..], &["scenario.ron", "--cell", "3", "--seed", "7"]] {
        let project = lab();
        project.run(&[args, &["--report", "alone.html"]].concat()).success();
        assert_contains(&project.read("alone.html"), "Queue length");
        run_shards(&project, &["0/2"], &args[1..]);
        project.run(&[args, &["--out", "out", "--report", "resumed.html"]].concat()).success();
        project.run(&["merge", "out", "--report", "merged.html"]).success();
        for page in ["resumed.html", "merged.html"] {
            assert!(project.read(page) == project.read("alone.html"), "{page} differs with {args:?}");
        }
    }
}

#[test]
fn a_run_that_goes_otherwise_when_repeated_is_not_drawn() {
    let project = sharded();
    edit(&project, "out/runs/2-0.json.gz", |run| {
        run["contents"]["outcome"]["finished"]["metrics"]["end"] = json!(1.0);
    });
    let merged = project.run(&["merge", "out", "--report", "page.html"]).exits(0);
    assert_contains(&merged.stderr, "the first run of cell 2");
    assert!(!project.read("page.html").contains("Queue length"));
}

#[test]
fn a_shard_profiles_its_own_runs() {
    let shard = lab().run(&["scenario.ron", "--out", "out", "--shard", "0/4", "--profile"]).exits(0);
    let row = shard.stderr.lines().find(|line| line.starts_with("watch.on_end")).unwrap();
    assert_eq!(row.split_whitespace().nth(1), Some("3"));
}

#[test]
fn shards_and_the_merge_may_start_in_different_folders() {
    let project = lab().file("below/empty", "");
    run_shards(&project, &["0/2"], &[]);
    let below = |args: &[&str]| project.command(args).current_dir(project.path("below")).output().unwrap();
    assert!(below(&["../scenario.ron", "--out", "../out", "--shard", "1/2"]).status.success());
    assert_eq!(below(&["merge", "../out"]).stdout, project.run(&["scenario.ron"]).success().as_bytes());
}

#[test]
fn a_file_given_by_its_whole_path_is_the_same_however_the_scenario_is_typed() {
    let project = lab();
    let hosts = format!("workers.lab.hosts={:?}", project.path("hosts.csv"));
    run_shards(&project, &["0/2"], &["--set", &hosts]);
    let scenario = project.path("scenario.ron");
    let args = [scenario.to_str().unwrap(), "--out", "out", "--shard", "1/2", "--set", &hosts];
    project.run(&args).success();
    assert_contains(&project.run(&["merge", "out"]).success(), "4 cells, 3 runs each");
}

#[test]
fn a_second_start_does_only_what_is_missing_or_damaged() {
    let project = lab();
    let args = ["scenario.ron", "--out", "out", "--format", "json"];
    let first = project.run(&args).exits(0);
    assert_eq!(
        (runs_done(&first.stderr), &first.stdout),
        (18, &project.run(&["scenario.ron", "--format", "json"]).stdout)
    );
    assert_eq!(runs_done(&project.run(&args).exits(0).stderr), 0);

    fs::remove_file(project.path("out/runs/1-2.json.gz")).unwrap();
    project.write("out/runs/3-0.json.gz", "");
    project.write("out/runs/.simdsl-killed", "half");
    let resumed = project.run(&[&args[..], &["--interpret", "--threads", "1"]].concat()).exits(0);
    assert_eq!((runs_done(&resumed.stderr), resumed.stdout), (2, first.stdout));
    assert_eq!(names_in(project.path("out/runs")).len(), 18);
}

#[test]
fn failed_runs_merge_as_failures() {
    let project = lab();
    let breaks = ["--set", "scheduler.watch.breaks=true"];
    let alone = project.run(&[&["scenario.ron", "--format", "json"][..], &breaks].concat()).exits(2);
    let failures =
        serde_json::from_str::<Value>(&alone.stdout).unwrap()["failures"].as_array().unwrap().len();
    assert!((1..12).contains(&failures));
    project.run(&[&["scenario.ron", "--out", "out", "--shard", "0/1"][..], &breaks].concat()).error();
    let merged = project.run(&["merge", "out", "--format", "json"]).exits(2);
    assert_eq!(merged.stdout, alone.stdout);
    assert_contains(&merged.stderr, "at watch.rhai:8");
}

#[test]
fn a_plan_that_contradicts_itself_is_damaged() {
    let project = lab();
    run_shards(&project, &["0/1"], &[]);
    let name = "out/experiment.json.gz";
    let whole = fs::read(project.path(name)).unwrap();
    for (place, value) in [
        ("replications", json!(0)),
        ("replications", json!(u64::MAX)),
        ("points", json!(0)),
        ("cells", json!([])),
        ("cells/0/layout", json!(7)),
        ("cells/0/settings", json!([])),
    ] {
        project.write(name, &whole);
        edit(&project, name, |stored| {
            *stored.pointer_mut(&format!("/contents/plan/{place}")).unwrap() = value
        });
        assert_contains(&project.run(&["merge", "out"]).error(), "its plan contradicts itself");
    }
}

#[test]
fn a_merge_refuses_missing_and_damaged_runs() {
    let project = lab();
    assert_contains(&project.run(&["merge", "out"]).error(), "`out` holds no experiment");
    run_shards(&project, &["0/3", "2/3"], &[]);
    let refused = project.run(&["merge", "out"]).exits(2);
    assert_contains(&refused.stderr, "missing 4 of 12 runs, starting with replication 1 of cell 0");
    assert_eq!(refused.stdout, "");

    run_shards(&project, &["1/3"], &[]);
    for name in ["out/runs/2-1.json.gz", "out/experiment.json.gz"] {
        let whole = fs::read(project.path(name)).unwrap();
        let mut flipped = whole.clone();
        flipped[whole.len() / 2] ^= 1;
        for damaged in [&[][..], &whole[..whole.len() - 1], &flipped, &[&whole[..], b"more"].concat()] {
            project.write(name, damaged);
            assert_contains(&project.run(&["merge", "out"]).error(), &format!("`{name}` is damaged"));
        }
        project.write(name, whole);
    }
    fs::copy(project.path("out/runs/2-0.json.gz"), project.path("out/runs/2-1.json.gz")).unwrap();
    assert_contains(&project.run(&["merge", "out"]).error(), "holds another run than its name says");
}

#[test]
fn results_of_other_inputs_are_refused() {
    let changes = [
        ("scenario.ron", SCENARIO.replace("1d", "2d")),
        ("watch.rhai", SCRIPT.replace("7.0", "8.0")),
        ("hosts.csv", HOSTS.replace("1.5", "2.5")),
    ];
    for (name, text) in changes {
        let project = sharded();
        project.write(name, text);
        let expected = format!("`out` holds results made with another `{name}`");
        assert_contains(&project.run(&["scenario.ron", "--out", "out"]).error(), &expected);
        // Confirming `best` on the new file would mix the two.
        assert_contains(&project.run(&["merge", "out"]).error(), &expected);

        project.run(&["scenario.ron", "--out", "new"]).success();
        fs::copy(project.path("out/runs/0-0.json.gz"), project.path("new/runs/0-0.json.gz")).unwrap();
        for args in [&["merge", "new"][..], &["scenario.ron", "--out", "new"]] {
            assert_contains(&project.run(args).error(), "`new/runs/0-0.json.gz` is from another scenario");
        }
    }
}

#[test]
fn other_options_and_versions_are_refused() {
    let project = sharded();
    let resume = |args: &[&str]| project.run(&[&["scenario.ron", "--out", "out"], args].concat()).error();
    assert_contains(&resume(&["--seed", "99"]), "made with the seed");
    assert_contains(&resume(&["--replications", "2"]), "made with `--replications 3`");
    assert_contains(&resume(&["--set", "workloads.jobs.deadline=2d"]), "made without `--set`");
    assert_contains(&resume(&["--cell", "1"]), "of other cells");
    assert_contains(&resume(&["--output", "out/experiment.json.gz"]), "already reads or writes it");

    edit(&project, "out/runs/0-1.json.gz", |run| run["contents"]["version"] = json!("0.0.9"));
    assert_contains(&project.run(&["merge", "out"]).error(), "was made by simdsl 0.0.9");
    edit(&project, "out/experiment.json.gz", |manifest| manifest["format"] = json!(3));
    assert_contains(&project.run(&["merge", "out"]).error(), "has format 3");
    assert_contains(&resume(&[]), "has format 3");
}

#[test]
fn a_merge_says_when_an_input_has_since_changed() {
    let project = lab();
    let before = project.run(&["scenario.ron", "--out", "out"]).success();
    project.write("watch.rhai", format!("\u{feff}{}", SCRIPT.replace('\n', "\r\n")));
    assert!(!project.run(&["merge", "out"]).exits(0).stderr.contains("has changed"));
    project.write("hosts.csv", "speed_gflops\n9\n");
    let after = project.run(&["merge", "out"]).exits(0);
    assert_contains(&after.stderr, "`hosts.csv` has changed since these runs");
    assert_eq!(after.stdout, before);
}

#[test]
fn a_folder_from_a_version_that_measured_less_gives_all_that_it_holds() {
    let project = lab();
    let mut expected = project.json(&["--out", "out"]);
    let later = ["credit", "slowdown", "batches"];
    edit(&project, "out/experiment.json.gz", |manifest| {
        let contents = &mut manifest["contents"];
        (contents["id"], contents["plan"]["version"]) = (json!("old"), json!("0.0.9"));
        let metrics = contents["plan"]["layouts"][0]["metrics"].as_array_mut().unwrap();
        metrics.retain(|metric| !later.iter().any(|name| metric["path"][0] == *name));
    });
    for name in names_in(project.path("out/runs")) {
        edit(&project, &format!("out/runs/{name}"), |run| {
            let contents = &mut run["contents"];
            (contents["experiment"], contents["version"]) = (json!("old"), json!("0.0.9"));
            let metrics = contents["outcome"]["finished"]["metrics"].as_object_mut().unwrap();
            metrics.retain(|name, _| !later.iter().any(|later| name.starts_with(later)));
            metrics.sort_keys();
        });
    }
    expected["version"] = json!("0.0.9");
    for cell in expected["cells"].as_array_mut().unwrap() {
        for (figures, name) in ["metrics", "ci95"].into_iter().flat_map(|it| later.map(|name| (it, name))) {
            cell[figures].as_object_mut().unwrap().remove(name).unwrap();
        }
    }
    assert_eq!(project.run(&["merge", "out", "--format", "json"]).json(), expected);
    project.run(&["merge", "out", "--report", "page.html"]).success();
    assert_contains(&project.run(&["scenario.ron", "--out", "out"]).error(), "from simdsl 0.0.9");
}

/// The folder and its table were written by version 0.1.0, and must never be regenerated.
#[test]
fn the_first_stored_format_still_opens() {
    let (folder, project) = (repository("tests/stored/format-1"), Project::new());
    let table = project.run(&["merge", &folder, "--format", "csv"]).success();
    assert_eq!(table, fs::read_to_string(format!("{folder}/results.csv")).unwrap());
    assert_contains(&project.run(&["merge", &folder, "--report", "page.html"]).success(), "fresh seeds");
}

#[test]
fn a_shard_is_checked_as_it_is_typed() {
    let project = lab();
    let error = |args: &[&str]| project.run(&[&["scenario.ron"], args].concat()).error();
    assert_contains(&error(&["--shard", "0/2"]), "--out");
    assert_contains(&error(&["--out", "out", "--shard", "2/2"]), "shards count from 0");
    assert_contains(&error(&["--out", "out", "--shard", "1"]), "as in `0/8`");
    assert_contains(&error(&["--out", "out", "--shard", "0/2", "--report", "a.html"]), "cannot be used with");
    assert_contains(&error(&["--out", "hosts.csv"]), "a file is in the way");
    assert!(!project.path("out").exists());
}
