//! `--report`, as far as it can be checked without a browser.

use crate::common::{Project, assert_contains};

/// Markup, and a character that XML cannot hold.
pub const HOSTILE: &str = "</text></svg><img><script>function hit(){}</script>\"&\u{ffff}";

const OWN_METRICS: &str = r#"
    const NAME = param("name", "late");
    series(NAME);
    histogram(NAME + " h");
    fn on_done(workunit) { record(NAME, now()); record(NAME + " h", now()); }
"#;

/// Two variants at two sweep points, with [`HOSTILE`] wherever a user can name something.
pub fn hostile_project() -> Project {
    let scenario = r#"Scenario(
        duration: "2d", replications: 3,
        workers: { "NAME": (count: 4, speed: "1 GFLOPS", scripts: {
            "on_off": { "on": Exponential(mean: "5h"), "off": Exponential(mean: "2h") },
            "failure_rates": { "error": 0.1 },
        }) },
        workloads: { "jobs": (every: "1h", size: "5 TFLOP", scripts: { "own.rhai": { "name": "NAME" } }) },
        variants: { "plain": {}, "NAME": { "workloads.jobs.replicas": 2 } },
        sweep: { "workloads.jobs.deadline": ["6h", "12h"] },
    )"#;
    Project::scenario(&scenario.replace("NAME", &HOSTILE.escape_default().to_string()))
        .file("own.rhai", OWN_METRICS)
}

fn tiny(extra: &str) -> Project {
    Project::scenario(&format!(
        r#"Scenario(
            workers: {{ "lab": (count: 2, speed: "1 GFLOPS") }},
            workloads: {{ "jobs": (initial: 6, size: Exponential(mean: "3.6 TFLOP")) }},
            {extra}
        )"#
    ))
}

pub fn page(project: &Project, args: &[&str]) -> String {
    project.run(&[&["scenario.ron", "--report", "report.html"], args].concat()).success();
    project.read("report.html")
}

pub fn titles(page: &str) -> Vec<&str> {
    page.split("aria-label=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
}

fn sweep(counts: usize, initials: usize) -> String {
    let up_to = |last| (1..=last).collect::<Vec<_>>();
    format!(
        r#"sweep: {{ "workers.lab.count": {:?}, "workloads.jobs.initial": {:?} }},"#,
        up_to(counts),
        up_to(initials)
    )
}

#[test]
fn a_single_run_has_its_charts_and_says_how_it_was_made() {
    let project = tiny("");
    let page = page(&project, &["--seed", "77", "--set", "workers.lab.count=3"]);
    let over_time = ["Queue length", "Open workunits", "Active workers", "Tasks by state", "Timeline"];
    assert_eq!(titles(&page), [&["Turnaround CDF", "Turnaround density"][..], &over_time].concat());
    let hash = project.json(&[])["inputs"][0]["sha256"].take();
    for part in
        [env!("CARGO_PKG_VERSION"), "<dd>77</dd>", "workers.lab.count=3", "3.6 TFLOP", hash.as_str().unwrap()]
    {
        assert_contains(&page, part);
    }
    assert!(!page.replace("http://www.w3.org/2000/svg", "").contains("://"), "the page needs no network");
}

#[test]
fn a_report_changes_no_result_and_is_the_same_at_any_thread_count() {
    let project = hostile_project();
    assert_eq!(project.json(&["--report", "report.html"]), project.json(&[]));
    assert_eq!(page(&project, &["--threads", "1"]), page(&project, &["--threads", "2"]));
}

#[test]
fn only_small_runs_have_a_timeline_and_a_long_one_says_that_it_is_cut() {
    let project = tiny("");
    assert!(!titles(&page(&project, &["--set", "workers.lab.count=41"])).contains(&"Timeline"));
    let cut = "Only the start of the run is shown";
    assert!(!page(&project, &[]).contains(cut));
    assert_contains(&page(&project, &["--set", "workloads.jobs.initial=5000"]), cut);
}

#[test]
fn names_stay_text() {
    let page = page(&hostile_project(), &[]);
    assert!(!page.contains("<img") && !page.contains("</text></svg>"));
    assert_contains(&page, "&lt;img&gt;");
    for kind in ["Series: ", "Histogram: ", "Turnaround CDF: deadline=12h", "99th percentile of turnaround"] {
        assert!(titles(&page).iter().any(|title| title.starts_with(kind)), "{kind}");
    }
}

#[test]
fn a_sweep_is_lines_while_they_can_be_told_apart_and_then_a_heat_map_with_intervals() {
    let lines = page(&tiny(&sweep(2, 9)), &[]);
    assert!(titles(&lines).contains(&"Mean turnaround"));
    assert_contains(&lines, "\ncount=2\n");
    let map = page(&tiny(&sweep(9, 11)), &["--replications", "2"]);
    assert_eq!(
        titles(&map)[..2],
        ["Mean turnaround (h)", "Mean turnaround: half-width of the 95% interval (h)"]
    );
}

#[test]
fn two_swept_paths_of_five_values_give_a_heat_map_of_a_scripts_counter_too() {
    let project =
        tiny(&sweep(5, 5)).file("sends.rhai", r#"counter("sends"); fn on_send(task) { count("sends"); }"#);
    let map = page(&project, &["--set", r#"scheduler={"sends.rhai": {}}"#]);
    assert!(titles(&map).contains(&"Mean turnaround (h)"));
    assert!(titles(&map).iter().any(|title| title.starts_with("Sends")));
}

#[test]
fn a_sweep_draws_each_mean_where_its_value_puts_it() {
    // One worker does the workunits in turn, so the mean turnaround is 3, 1 and 2 hours.
    let project = tiny(r#"sweep: { "workloads.jobs.initial": [5, 1, 3] },"#);
    let page = page(&project, &["--set", "workers.lab.count=1", "--set", "workloads.jobs.size=3.6 TFLOP"]);
    let first_chart = page.split("<figure").nth(1).unwrap();
    let place = |element: &str, key| {
        element.split(key).nth(1).unwrap().split('"').next().unwrap().parse::<i32>().unwrap()
    };
    let label = |text| first_chart.split("<text").find(|it| it.contains(&format!("\n{text}\n"))).unwrap();
    let dots: Vec<_> =
        first_chart.split("<circle").skip(1).map(|dot| (place(dot, "cx=\""), place(dot, "cy=\""))).collect();
    let ticks = [("1", "1.0"), ("3", "2.0"), ("5", "3.0")];
    assert_eq!(dots, ticks.map(|(x, y)| (place(label(x), " x=\""), place(label(y), " y=\""))));
}

#[test]
fn every_variant_is_named_beside_its_interval() {
    let names: Vec<String> = (0..12).map(|number| format!("long policy name {number}")).collect();
    let variants: String = (1..)
        .zip(&names)
        .map(|(count, name)| format!(r#"{name:?}: {{ "workers.lab.count": {count} }},"#))
        .collect();
    let page = page(&tiny(&format!("replications: 2, variants: {{ {variants} }},")), &[]);
    let first_chart = page.split("<figure").nth(1).unwrap();
    names.iter().for_each(|name| assert_contains(first_chart, &format!("\n{name}\n")));
    assert_eq!(first_chart.matches("<circle").count(), 12);
}

#[test]
fn a_sweep_of_thousands_of_cells_gives_a_page_of_modest_size() {
    let page = page(&tiny(&sweep(50, 52)), &["--set", "duration=\"1h\""]);
    assert!(page.len() < 3_000_000 && titles(&page).len() < 40, "{} bytes", page.len());
    assert_contains(&page, "The table has 2000 of the 2600 cells");
}

#[test]
fn a_run_that_finishes_nothing_has_no_turnaround_chart() {
    let page = page(&tiny(r#"duration: "1ms","#), &[]);
    assert_eq!(titles(&page), ["Tasks by state", "Timeline"]);
    assert!(!page.contains("NaN"));
}

#[test]
fn a_failed_run_is_named_and_the_others_are_drawn() {
    let project = tiny(r#"variants: { "sound": {}, "broken": { "scheduler": { "broken.rhai": {} } } },"#)
        .file("broken.rhai", r#"fn admit(worker) { if now() > 0.0 { throw "no more" } true }"#);
    project.run(&["scenario.ron", "--report", "report.html"]).exits(2);
    let page = project.read("report.html");
    assert_contains(&page, "A run failed: ");
    assert!(
        titles(&page).contains(&"Tasks by state: sound")
            && !titles(&page).contains(&"Tasks by state: broken")
    );
}
