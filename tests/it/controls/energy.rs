//! Energy, carbon, cost and signals.

use super::{HOUR, assert_metrics, assert_refusals, assert_within, get, with_script};
use crate::common::{Project, assert_contains, metrics};

/// It computes on one core of two for the first six hours of a day.
const DAY: &str = r#"Scenario(duration: "1d",
    signals: { "grid": (daily: ["100 g/kWh", "500 g/kWh"]), "tariff": (steps: { "0h": 0.1, "3h": 0.3 }) },
    workers: { "pc": (count: 1, cores: 2, resources: { "gpu": 2, "memory": "8 GB" },
        power: { "off": "2 W", "on": "100 W", "core": "20 W", "gpu": "200 W", "memory": "5 W" },
        price: 0.5, energy_price: Signal("tariff"), carbon: Signal("grid")) },
    workloads: { "job": (initial: 1, size: "21.6 TFLOP", needs: { "gpu": 0.5, "memory": "4 GB" }) })"#;
const KWH: f64 = 3.6e6;

#[test]
fn a_day_adds_up_by_hand() {
    // 240 W for six hours, and then 100 W.
    let cost = 24.0 * 0.5 + 0.24 * (3.0 * 0.1 + 3.0 * 0.3) + 0.1 * 18.0 * 0.3;
    let carbon = 0.24 * 6.0 * 0.1 + 0.1 * (6.0 * 0.1 + 12.0 * 0.5);
    let run = metrics(DAY);
    assert_metrics(
        &run,
        &[("energy", 3.24 * KWH), ("carbon", carbon), ("cost", cost), ("workers.pc.cost", cost)],
    );

    let project = Project::scenario(DAY);
    assert_metrics(&project.metrics(&["--set", "warmup=12h"]), &[("energy", 1.2 * KWH), ("carbon", 0.6)]);
    // One that is no member draws nothing, not even the power of being off.
    let member = project.metrics(&["--set", "workers.pc.joins=1h", "--set", "workers.pc.lifespan=10h"]);
    assert_metrics(&member, &[("energy", 1.84 * KWH)]);
}

#[test]
fn every_output_has_them_and_only_where_they_are_used() {
    let project = Project::scenario(DAY);
    let text = project.run(&["scenario.ron", "--report", "r.html"]).success();
    ["3.24 kWh", "804 g", "12.8"].iter().for_each(|part| assert_contains(&text, part));
    assert_contains(&project.read("r.html"), "3.24 kWh");
    let sweep = project.run(&["scenario.ron", "--set", r#"sweep={"workers.pc.count": [1, 2]}"#]).success();
    ["energy", "carbon", "cost"].iter().for_each(|part| assert_contains(&sweep, part));
    let plain = metrics(
        r#"Scenario(workers: { "pc": (count: 1) }, workloads: { "job": (initial: 1, size: "1 TFLOP") })"#,
    );
    assert!(plain["energy"].is_null() && plain["cost"].is_null());
}

#[test]
fn a_throttled_worker_draws_what_its_script_sets() {
    let scenario = r#"Scenario(workers: { "pc": (count: 1, power: { "on": "10 W", "core": "80 W" }, scripts: { "s.rhai": {} }) },
        workloads: { "job": (initial: 1, size: "7.2 TFLOP") })"#;
    let script = r#"counter("so_far");
        fn on_start() { set_timer("slow", hours(1)); }
        fn on_timer(name) {
            count("so_far", run.energy);
            for worker in workers() { worker.throttle = 0.5; worker.set_power("core", quantity("20 W")); }
        }"#;
    let expected =
        [("makespan", 3.0 * HOUR), ("energy", (90.0 + 2.0 * 20.0) * HOUR), ("custom.so_far", 90.0 * HOUR)];
    assert_metrics(&with_script(scenario, script), &expected);
}

#[test]
fn a_signal_multiplies_the_rate_of_arrivals() {
    let project = Project::scenario(
        r#"Scenario(duration: "14d", signals: { "load": (daily: [0, 3], weekly: [1, 1, 1, 1, 1, 0.5, 0]) },
            workers: { "pc": (count: 9) },
            workloads: { "job": (every: Exponential(mean: "1min"), rate_factor: Signal("load"), size: "1 GFLOP") })"#,
    );
    assert_within(&project.metrics(&[]), "workunits.created", 2.0 * 5.5 * 12.0 * 180.0, 0.02);
    assert_eq!(get(&project.metrics(&["--set", "duration=12h"]), "workunits.created"), 0.0);
}

#[test]
fn deferral_moves_work_to_the_clean_half_of_the_day() {
    let project = Project::scenario(
        r#"Scenario(warmup: "1d", arrivals_until: "11d", signals: { "carbon": (daily: ["100 g/kWh", "500 g/kWh"]) },
            workers: { "pc": (count: 100, power: { "core": "1 kW" }, carbon: Signal("carbon")) },
            workloads: { "job": (every: "10min", size: "36 GFLOP") }, scheduler: { "carbon_deferral": { "max_delay": "1d" } })"#,
    );
    // Half of the jobs arrive in the dirty half, and wait for half of it on average.
    let run = project.metrics(&[]);
    assert_within(&run, "wait.mean", 3.0 * HOUR, 0.02);
    assert_within(&run, "carbon", 0.1 * get(&run, "energy") / KWH, 1e-6);
    let hurried = project.metrics(&["--set", "scheduler.carbon_deferral.max_delay=4h"]);
    assert!((3.75 * HOUR..=4.0 * HOUR).contains(&get(&hurried, "wait.max")));
    // A third of the dirty half's jobs can still wait for the morning.
    assert_within(&hurried, "carbon", (0.1 + 0.4 / 3.0) * get(&hurried, "energy") / KWH, 0.03);
}

#[test]
fn a_scheduler_sees_the_future_only_of_a_signal_that_repeats() {
    let scenario = DAY.replace("workloads:", r#"scheduler: { "s.rhai": {} }, workloads:"#);
    let script =
        |name| format!(r#"counter("seen"); fn on_start() {{ count("seen", signal("{name}", hours(13))); }}"#);
    assert_metrics(&with_script(&scenario, &script("grid")), &[("custom.seen", 0.5)]);
    for (name, message) in
        [("tariff", "cannot know the future of `tariff`"), ("gird", "unknown signal `gird`")]
    {
        assert_contains(
            &Project::scenario(&scenario).file("s.rhai", script(name)).run(&["scenario.ron"]).error(),
            message,
        );
    }
}

/// Three hours of data, and a worker that draws a kilowatt.
fn with_carbon_file(settings: &[&str]) -> crate::common::Output {
    let scenario = r#"Scenario(signals: { "grid": (file: "grid.csv") },
        workers: { "pc": (count: 1, power: { "on": "1 kW" }, carbon: Signal("grid")) },
        workloads: { "job": (initial: 1, size: "7.2 TFLOP") })"#;
    let file = "Time;Carbon intensity (g/kWh)\r\n2024-05-01 00:00;100,5\r\n2024-05-01 01:00;200\r\n2024-05-01 02:00;400\r\n";
    let args =
        ["scenario.ron", "--format", "json"].into_iter().chain(settings.iter().flat_map(|it| ["--set", it]));
    Project::scenario(scenario).file("grid.csv", file).run(&args.collect::<Vec<_>>())
}

#[test]
fn a_signal_from_a_file_keeps_to_the_scenario_s_clock() {
    for (settings, carbon) in [
        (&[][..], 0.3005),
        (&["duration=3h"], 0.7005),
        (&["start=2024-05-01 00:30"], 0.45025),
        (&["signals.grid.repeat=2h", "duration=5h"], 0.7015),
    ] {
        assert_metrics(&with_carbon_file(settings).json()["cells"][0]["metrics"], &[("carbon", carbon)]);
    }
}

#[test]
fn a_signal_that_does_not_cover_the_run_is_refused() {
    for (setting, message) in [
        ("duration=4h", "the signal `grid` ends at 3h, before `duration`"),
        ("workloads.job.initial=2", "the signal `grid` ends at 3h, but the run went on until 4h"),
        ("start=2024-04-30 23:00", "this signal has no value at time zero"),
        ("signals.grid.repeat=1d", "`repeat` is longer than the 3h"),
    ] {
        assert_contains(&with_carbon_file(&[setting]).error(), message);
    }
}

#[test]
fn mistakes_are_refused() {
    assert_refusals(
        DAY,
        &[
            ("workers.pc.price=-1", "`price` cannot be negative"),
            (r#"signals.tariff.steps={"0h": 1, "1h": -2}"#, "the signal `tariff` falls to -2"),
            (r#"signals.tariff.steps={"1h": 1}"#, "the first step must be at time zero"),
            ("signals.tariff.repeat=3h", "`repeat` must be longer"),
            ("signals.grid.weekly=[1, 2]", "seven plain numbers"),
            ("signals.grid.daily=[]", "at least one value"),
            ("signals.grid.daily=[400]", "`carbon` must be a carbon intensity"),
            ("workers.pc.carbon=400", "`400` needs a unit"),
            ("workers.pc.price=tariff", "write `Signal(\"tariff\")`"),
            ("workers.pc.power.gpus=1W", "did you mean `gpu`?"),
            ("workers.pc.power=None", "`carbon` needs the group's `power`"),
            (r#"workers.other=(count: 1, power: {"on": "9 W"})"#, "`other` has `power` but no `carbon`"),
        ],
    );
}

/// What it costs to use a kilowatt-hour in the hour from `arrival`, under this tariff.
fn cost_at(arrival: &str, tariff: &str, file: &str) -> f64 {
    let scenario = format!(
        r#"Scenario(signals: {{ "tariff": {tariff} }}, workloads: {{ "jobs": (trace: "jobs.csv") }},
            workers: {{ "pc": (count: 1, power: {{ "core": "1 kW" }}, energy_price: Signal("tariff")) }})"#
    );
    let project = Project::scenario(&scenario).file("jobs.csv", format!("arrival,run_time\n{arrival},1h\n"));
    get(&project.file("tariff.csv", file).metrics(&[]), "cost")
}

#[test]
fn daily_and_weekly_signals_follow_the_dates_of_a_log() {
    let (daily, weekly) = ("(daily: [1, 2, 3, 4])", "(weekly: [1, 2, 3, 4, 5, 6, 7])");
    // The third of January 2024 was a Wednesday.
    for (arrival, tariff, cost) in [
        ("2024-01-03 12:00", daily, 3.0),
        ("2024-01-03 23:30", daily, 2.5),
        ("2024-01-03 12:00", weekly, 3.0),
        ("2024-01-07 23:45", weekly, 2.5),
        ("36h", daily, 3.0),
    ] {
        assert!((cost_at(arrival, tariff, "") - cost).abs() < 1e-9, "{arrival} {tariff}");
    }
}

#[test]
fn a_title_says_for_how_much_energy_a_price_or_a_mass_of_carbon_is() {
    for (title, cost) in [
        ("price (EUR/MWh)", 0.1),
        ("Price [$/kWh]", 100.0),
        ("price (GBP per MWh)", 0.1),
        ("price (EUR/MWh excl. VAT)", 0.1),
        ("price (EUR)", 100.0),
    ] {
        let found = cost_at("0", r#"(file: "tariff.csv")"#, &format!("time,{title}\n0,100\n1d,5\n"));
        assert!((found - cost).abs() < 1e-9, "{title}: {found}");
    }
    let scenario = DAY.replace(r#"(daily: ["100 g/kWh", "500 g/kWh"])"#, r#"(file: "grid.csv")"#);
    for title in ["CARBON (G/KWH)", "carbon_intensity (gCO₂eq/kWh)", "carbon (kg CO2 per MWh)"] {
        let project = Project::scenario(&scenario).file("grid.csv", format!("time,{title}\n0,500\n1d,5\n"));
        assert_metrics(&project.metrics(&[]), &[("carbon", 1.62)]);
    }
    for title in ["carbon (g/MJ)", "price ($/min)", "price (EUR per GJ)"] {
        let project = Project::scenario(&scenario).file("grid.csv", format!("time,{title}\n0,500\n1d,5\n"));
        assert_contains(&project.run(&["scenario.ron"]).error(), "unknown unit in the title");
    }
}

#[test]
fn no_group_s_electricity_is_free_by_oversight() {
    let other = r#"workers: { "old": (count: 1, power: { "on": "1 kW" }, carbon: "0 g/kWh"),"#;
    let project = Project::scenario(&DAY.replace("workers: {", other));
    assert_contains(&project.run(&["scenario.ron"]).error(), "`old` has `power` but no `energy_price`");
    assert_metrics(&project.metrics(&["--set", "workers.old.price=1"]), &[("workers.old.cost", 24.0)]);
}

#[test]
fn idle_workers_are_not_billed_while_a_run_waits_for_tasks_that_are_no_longer_needed() {
    // The work is done after an hour. The slow worker computes its needless copy for ten, and the lost one times out after a week.
    let run = crate::common::metrics(
        r#"Scenario(workers: {
                "quick": (count: 1, price: 1, power: { "on": "0 W" }), "slow": (count: 1, speed: "0.1 GFLOPS", price: 1, power: { "core": "1 W" }),
                "losing": (count: 1, price: 1, power: { "on": "0 W" }, scripts: { "failure_rates": { "lost": 1 } }),
            },
            workloads: { "a": (initial: 1, replicas: 3, size: "3.6 TFLOP", deadline: "7d") })"#,
    );
    assert_metrics(&run, &[("end", 168.0 * HOUR), ("cost", 12.0), ("energy", 10.0 * HOUR)]);
}

#[test]
fn the_wait_between_two_submissions_of_a_script_is_billed() {
    let run = super::with_script(
        r#"Scenario(workers: { "w": (count: 2, price: 1) }, workloads: { "a": (initial: 1, size: "3.6 TFLOP") }, scheduler: { "s.rhai": {} })"#,
        r#"fn on_start() { set_timer("again", hours(5)); } fn on_timer(name) { submit("a"); }"#,
    );
    assert_metrics(&run, &[("cost", 12.0)]);
}

#[test]
fn scripts_that_distort_a_bill_say_so() {
    let warnings = |workload: &str, scheduler: &str| {
        let scenario = format!(
            r#"Scenario(duration: "3d", signals: {{ "carbon": (daily: ["450 g/kWh", "300 g/kWh", "100 g/kWh", "500 g/kWh"]) }},
                workers: {{ "w": (count: 4, power: {{ "on": "90 W" }}, carbon: Signal("carbon")) }}, scheduler: {{ {scheduler} }},
                workloads: {{ "a": (every: "1h", size: "1 TFLOP", scripts: {{ {workload} }}) }})"#
        );
        crate::common::Project::scenario(&scenario).json(&[])["warnings"].to_string()
    };
    let sleep = r#""sleep_when_idle": {}"#;
    assert_eq!(warnings("", sleep), "[]");
    assert!(warnings("", &format!(r#"{sleep}, "carbon_deferral": {{}}"#)).contains("is started and kept on"));
    assert!(warnings(r#""spot_checks": {}"#, "").contains("leave its checks out"));
}

#[test]
fn no_group_computes_on_no_power_by_omission() {
    super::assert_refusals(
        r#"Scenario(workers: { "own": (count: 1, power: { "on": "90 W" }), "rented": (count: 0, price: 1) },
            workloads: { "a": (initial: 2, size: "1 TFLOP") })"#,
        &[("workers.rented.count=1", "`rented` has no `power`")],
    );
}
