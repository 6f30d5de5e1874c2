//! A small random scenario, with the scripts that are attached to it.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rand::RngExt;
use simdsl::internals::Stream;

use super::catalogue::{self, Script};

/// A scenario has each of these by chance.
const FEATURES: [&str; 13] = [
    "cores", "wide", "widths", "replicas", "classes", "chains", "cache", "joiners", "leavers", "batch",
    "arrivals", "network", "parents",
];

/// Makes every third of the first workunits wait for the one before it.
pub const PARENTS: &str = r#"track("run", "earlier", []);
    fn on_create(workunit) {
        if now() > 0.0 { return; }
        if run.earlier.len() % 3 == 2 { workunit.after(run.earlier[-1]); }
        run.earlier.push(workunit);
    }"#;

#[derive(Clone)]
pub struct Mix {
    pub seed: u32,
    features: BTreeSet<&'static str>,
    /// The parameters of each script.
    scripts: IndexMap<&'static str, IndexMap<&'static str, &'static str>>,
}

impl Mix {
    pub fn random(draws: &mut Stream) -> Mix {
        let mut mix =
            Mix { seed: draws.random_range(0..1000), features: BTreeSet::new(), scripts: IndexMap::new() };
        FEATURES.into_iter().filter(|_| draws.random_bool(0.25)).for_each(|feature| mix.add(feature));
        mix
    }

    /// Adds a feature, or a script with its usual parameters.
    pub fn add(&mut self, name: &'static str) {
        match (catalogue::find(name), name) {
            (Some(script), _) => {
                let params = script.params.iter().filter(|param| !param.usual.is_empty());
                self.scripts.entry(name).or_insert(params.map(|param| (param.name, param.usual)).collect());
                return;
            }
            (_, "wide") => self.add("cores"),
            (_, "widths") => self.add("wide"),
            (_, "classes") => self.add("same_class"),
            (_, "chains") => self.add("fixed_length"),
            _ => {}
        }
        self.features.insert(name);
    }

    /// Adds the features that a script needs, but not the scripts.
    pub fn prepare_for(&mut self, script: &Script) {
        script.company.iter().filter(|name| catalogue::find(name).is_none()).for_each(|name| self.add(name));
    }

    pub fn set(&mut self, script: &str, param: &'static str, value: &'static str) {
        self.scripts[script].insert(param, value);
    }

    pub fn has(&self, feature: &str) -> bool {
        self.features.contains(feature)
    }

    /// The cores of the widest task.
    pub fn width(&self) -> u32 {
        if self.has("wide") { 3 } else { 1 }
    }

    /// One line that tells a mix from the others.
    pub fn summary(&self) -> String {
        format!("seed {}, {:?}, {:?}", self.seed, self.features, self.scripts.keys())
    }

    pub fn scenario(&self) -> String {
        let with = |feature, text: &'static str| if self.has(feature) { text } else { "" };
        let groups = [
            ("fast", 5, "x", 1.5, "near", ""),
            ("slow", 4, "y", 0.7, "far", ""),
            ("pool", 3, "x", 1.0, "far", ""),
            ("guests", 2, "x", 1.0, "near", with("leavers", r#"lifespan: Uniform(min: "1h", max: "4h"),"#)),
        ];
        let groups = groups.map(|(name, count, class, speed, site, lifespan)| {
            let site = if self.has("network") { format!(r#"site: "{site}","#) } else { String::new() };
            let cores = if !self.has("cores") {
                1
            } else if name == "pool" {
                2
            } else {
                6
            };
            format!(
                r#""{name}": (count: {count}, class: "{class}", cores: {cores}, {site} {lifespan} {joins} {gpus}
                    speed: LogNormal(median: "{speed} GFLOPS", sigma: 0.2), scripts: {{ {scripts} }},
                    traits: {{ "os": "linux", "vendor": {{ "intel": 1, "amd": 1 }}, "app_version": "{class}",
                        "memory": "{memory} GB", {rate} "available": 0.7, "absence": "1h" }},
                    reported: ["os", "vendor", "app_version", "memory"]),
                "#,
                rate = if self.scripts.contains_key("worker_rates") { r#""error_rate": 0.1,"# } else { "" },
                gpus = with("gpus", r#"resources: { "gpu": 1 },"#),
                joins = with("joiners", r#"joins: Uniform(min: "0s", max: "1h"),"#),
                scripts = self.attached_to("workers"),
                memory = if name == "slow" { 4 } else { 8 },
            )
        });
        let count = if self.has("cores") && !self.has("wide") { 200 } else { 60 };
        let arrivals = if self.has("vacant") {
            String::new()
        } else if self.has("history") {
            format!(r#"every: "3d", count: {count}, batch: {count},"#)
        } else if self.has("batch") && self.has("arrivals") {
            format!(r#"initial: {half}, batch: {half}, every: "1h", count: {count},"#, half = count / 2)
        } else if self.has("batch") {
            format!("initial: {count}, batch: {count},")
        } else if self.has("arrivals") {
            format!(r#"initial: 6, every: Exponential(mean: "1min"), count: {count},"#)
        } else {
            format!("initial: {count},")
        };
        // A link that is longer than its deadline is dropped every time, so without a limit it could never end.
        let may_be_hopeless =
            ["fixed_length", "abort_overdue"].iter().all(|name| self.scripts.contains_key(name));
        format!(
            r#"Scenario(seed: {seed}, duration: "12d", {cache} {sensor} {oracle} {network} {signals}
                workers: {{ {groups} }},
                workloads: {{
                    "main": ({arrivals} size: LogNormal(median: "4 TFLOP", sigma: 0.25), estimate_factor: 1, overhead: "1min",
                        traits: {{ "user": {{ "a": 1, "b": 2 }}, "team": {{ "a": 1, "b": 1, "c": 1 }} }},
                        cores: {width}, deadline: "{deadline}", {replicas} {limits} {data} {checkpoints} scripts: {{ {parents} {workload} }}),
                    "side": ({side} {needs} size: "2 TFLOP", deadline: "{side_deadline}"),
                }},
                scheduler: {{ {scheduler} }},
            )"#,
            seed = self.seed,
            cache = with("cache", "cache: 8,"),
            sensor = with("sensor", r#"sensor: (period: "1h", history: "4d", retrain: "1d"),"#),
            signals = with(
                "signals",
                r#"signals: { "carbon": (steps: { "0h": 1, "20min": 3 }, repeat: "3h"), "tariff": (daily: [1, 2]) },"#
            ),
            checkpoints =
                with("checkpoints", r#"checkpoint: "20min", checkpoint_cost: "20s", restart_cost: "30s","#),
            oracle = with("truth", "oracle: true,"),
            network = with(
                "network",
                r#"network: (sites: ["server", "near", "far"], files: { "table": (size: "50 MB", at: ["server", "far"]) }, links: {
                    "near": (between: ["server", "near"], bandwidth: "2 MB/s"),
                    "far": (between: ["server", "far"], bandwidth: "1 MB/s", latency: "1s") }),"#
            ),
            groups = groups.concat(),
            width =
                if self.has("widths") { "Empirical([1, 2, 3])".to_owned() } else { self.width().to_string() },
            // A long deadline lets a bad plan run its course, but would hide it behind the wait for lost tasks.
            deadline = if self.has("leavers") { "8h" } else { "2d" },
            replicas = with("replicas", "quorum: 2, replicas: 3,"),
            limits = if self.has("limits") || may_be_hopeless { "max_errors: 0, max_total: 4," } else { "" },
            data = with("network", r#"input: "5 MB", output: "1 MB", files: ["table"],"#),
            parents = with("parents", r#""parents.rhai": {},"#),
            workload = self.attached_to("workload"),
            side = if self.has("vacant") { "" } else { r#"initial: 4, every: "10min", count: 12,"# },
            needs = with("gpus", r#"needs: { "gpu": 1 },"#),
            side_deadline = if self.has("haste") { "50min" } else { "12h" },
            scheduler = self.attached_to("scheduler"),
        )
    }

    fn attached_to(&self, owner: &str) -> String {
        let scripts = self.scripts.iter().filter(|(name, _)| catalogue::find(name).unwrap().owner == owner);
        let attachment = |(name, params): (&&str, &IndexMap<&str, &str>)| {
            let params: Vec<_> = params.iter().map(|(name, value)| format!(r#""{name}": {value}"#)).collect();
            format!(r#""{name}": {{ {} }}"#, params.join(", "))
        };
        scripts.map(attachment).collect::<Vec<_>>().join(", ")
    }
}
