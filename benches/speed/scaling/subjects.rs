//! What is scaled: each script of the tests' catalogue, and each key that can bear on the cost of a run.

use simdsl::internals::script::stdlib;

/// A name, and the keys that it sets at the top level, in each group and in the workload. The catalogue asks for some
/// by name. `{site}` and the like are filled in for each size.
#[rustfmt::skip]
const KEYS: &[(&str, [&str; 3])] = &[
    ("nothing", ["", "", ""]),
    ("warmup", [r#"warmup: "1h"; arrivals_until: "1d""#, "", ""]),
    ("cache", ["cache: 100", "", ""]),
    ("network", ["network: {network}", "site: {site}", r#"input: "5 MB"; output: "1 MB"; files: ["table"]"#]),
    ("line", ["network: {network}", r#"site: {site}; line: LogNormal(median: "1 MB/s", sigma: 1)"#, r#"input: "50 MB""#]),
    ("signals", [SIGNALS, "", ""]),
    ("sensor", [r#"sensor: (period: "1h", history: "4d", retrain: "1d")"#, "", ""]),
    ("truth", ["oracle: true", "", ""]),
    ("class", ["", r#"class: { "x": 1, "y": 2, "z": 4 }"#, ""]),
    ("retry", ["", r#"retry: Uniform(min: "1min", max: "20min")"#, ""]),
    ("availability", ["", r#"availability: "{group}-periods.csv""#, ""]),
    ("hosts", ["", r#"hosts: "{group}-hosts.csv"; speed: None"#, ""]),
    ("joins", ["", r#"joins: Uniform(min: "0s", max: "9h"); lifespan: Exponential(mean: "2d")"#, r#"deadline: "8h""#]),
    ("runs", ["", r#"runs: { "main": 2, "side": 1 }"#, ""]),
    ("resources", ["", r#"resources: { "ram": Uniform(min: 1, max: {ram}) }"#, r#"needs: { "ram": 2 }"#]),
    ("time_shared", ["", "time_shared: true", ""]),
    ("owner", ["", "workers_per_owner: 5", "quorum: 2"]),
    ("power", [SIGNALS, r#"power: { "on": "90 W", "core": "20 W" }; price: 0.1; energy_price: 0.2; carbon: "400 g/kWh""#, ""]),
    ("rate_factor", [SIGNALS, "", r#"rate_factor: Signal("tariff")"#]),
    ("max_unsent", ["", "", "max_unsent: 500"]),
    ("replicas", ["", "", "quorum: 2; replicas: 3"]),
    ("priority", ["", "", "priority: 1.5"]),
    ("widths", ["", "cores: Empirical([2, 4, 8])", "cores: Empirical([1, 1, 2, 6])"]),
    ("wide", ["", "cores: 6", "cores: 3"]),
    ("requested", ["", "", r#"requested: "2h"; overhead: "1min""#]),
    ("checkpoints", ["", "keep_in_memory: true", r#"checkpoint: "20min"; checkpoint_cost: "20s"; restart_cost: "30s""#]),
    ("limits", ["", "", "max_errors: 1; max_successes: 99; max_total: 200"]),
    ("haste", ["", "", r#"deadline: "9h""#]),
    ("trace", ["", "", r#"trace: "jobs.csv""#]),
    ("arrivals_table", ["", "", r#"arrivals: "arrivals.csv"; size: "300 GFLOP""#]),
    ("in_progress", ["", r#"hosts: "{group}-hosts.csv"; speed: None"#, r#"in_progress: "open.csv"; size: "4 TFLOP""#]),
    ("workflow", ["", "", r#"workflow: "workflow.json""#]),
    ("etc", ["", "", r#"etc: "times.etc""#]),
];

const SIGNALS: &str =
    r#"signals: { "carbon": (steps: { "0h": 1, "20min": 3 }, repeat: "3h"), "tariff": (daily: [1, 1.5]) }"#;

/// The keys that every scenario has or that an axis sets, and those that only name, judge or repeat a run.
const OTHER_KEYS: &str = "workers workloads scheduler scripts count speed cores traits reported size estimate \
    estimate_factor initial every batch duration start seed budget slowdown_bound history title show";

#[derive(Default)]
pub struct Subject {
    pub name: String,
    /// The features and scripts that it needs, itself included.
    pub company: Vec<&'static str>,
    /// At the top level, in each group and in the workload: keys with their values, and attached scripts.
    pub keys: [Vec<(&'static str, &'static str)>; 3],
    pub scripts: [Vec<String>; 3],
}

impl Subject {
    pub fn has(&self, company: &str) -> bool {
        self.company.contains(&company)
    }

    /// Whether it is a script that judges answers.
    pub fn judges(&self) -> bool {
        stdlib::get(&self.name).is_ok_and(|script| script.text.contains("fn validate("))
    }

    fn new(name: &'static str) -> Subject {
        let mut subject = Subject { name: name.to_owned(), ..Subject::default() };
        subject.add(name, true);
        subject
    }

    fn add(&mut self, name: &'static str, with_company: bool) {
        self.company.push(name);
        if let Some([_, owner, _, company, params]) = catalogue().find(|line| line[0] == name) {
            company.split_whitespace().filter(|_| with_company).for_each(|other| self.add(other, false));
            let usual = params.split_terminator(';').filter_map(|param| {
                let (name, usual) = param.split_once('>')?.0.split_once(':')?;
                (!usual.trim().is_empty()).then(|| format!("{:?}: {usual}", name.trim()))
            });
            let owner = ["scheduler", "workers", "workload"].iter().position(|it| *it == owner).unwrap();
            self.scripts[owner].push(format!("{name:?}: {{ {} }}", Vec::from_iter(usual).join(", ")));
        } else if let Some((_, keys)) = KEYS.iter().find(|row| row.0 == name) {
            for (set, keys) in self.keys.iter_mut().zip(keys) {
                set.extend(keys.split_terminator("; ").map(|key| key.split_once(": ").unwrap()));
            }
        } else if name == "chains" {
            self.add("fixed_length", false);
        } else if name == "parents" {
            self.add("workflow", false);
        }
    }
}

fn catalogue() -> impl Iterator<Item = [&'static str; 5]> {
    let lines = include_str!("../../../tests/it/stdlib/mixes/catalogue.txt").lines();
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| Vec::from_iter(line.split('|').map(str::trim)).try_into().unwrap())
}

pub fn all() -> Vec<Subject> {
    let manual = include_str!("../../../docs/scenarios.md").split("\n## Scripts").next().unwrap();
    for key in manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()) {
        let is_set =
            KEYS.iter().any(|row| row.0 == key || row.1.iter().any(|it| it.contains(&format!("{key}: "))));
        assert!(is_set || OTHER_KEYS.split(' ').any(|it| it == key), "no subject sets the key `{key}`");
    }
    KEYS.iter().map(|row| row.0).chain(catalogue().map(|line| line[0])).map(Subject::new).collect()
}
