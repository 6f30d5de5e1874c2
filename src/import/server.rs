//! The project's settings as the parameters of `boinc_server`, and those of them that it does not have.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::applications::Application;
use super::history::History;
use crate::diagnostic::Problem;
use crate::trace::project::Config;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Switch,
    Whole,
    Number,
}

/// The options of `config.xml` that are parameters of the same name.
const MODELLED: [(&str, Kind); 24] = [
    ("daily_result_quota", Kind::Whole),
    ("max_wus_to_send", Kind::Whole),
    ("max_wus_in_progress", Kind::Whole),
    ("max_wus_in_progress_gpu", Kind::Whole),
    ("max_ncpus", Kind::Whole),
    ("gpu_multiplier", Kind::Whole),
    ("min_sendwork_interval", Kind::Number),
    ("next_rpc_delay", Kind::Number),
    ("report_grace_period", Kind::Number),
    ("delete_delay_hours", Kind::Number),
    ("ignore_delay_bound", Kind::Switch),
    ("send_result_abort", Kind::Switch),
    ("resend_lost_results", Kind::Switch),
    ("one_result_per_user_per_wu", Kind::Switch),
    ("one_result_per_host_per_wu", Kind::Switch),
    ("homogeneous_redundancy", Kind::Whole),
    ("hr_class_static", Kind::Switch),
    ("reliable_on_priority", Kind::Whole),
    ("reliable_priority_on_over", Kind::Whole),
    ("reliable_priority_on_over_except_error", Kind::Whole),
    ("reliable_max_avg_turnaround", Kind::Number),
    ("reliable_reduced_delay_bound", Kind::Number),
    ("shmem_work_items", Kind::Whole),
    ("rte_no_stats", Kind::Switch),
];
/// What `make_project` writes, where that is not what an absent option means.
const NEW_PROJECT: [(&str, &str); 4] = [
    ("daily_result_quota", "500"),
    ("max_wus_to_send", "50"),
    ("min_sendwork_interval", "6"),
    ("send_result_abort", "1"),
];
/// An option whose name holds one of these is about paths, logs, accounts or the web site, and changes no schedule.
#[rustfmt::skip]
const PLUMBING: [&str; 27] = [
    "db_", "_dir", "_url", "debug", "_key", "certificates", "long_name", "httpd_user", "show_results", "cache_md5_info",
    "account", "forum", "profile", "team", "captcha", "akismet", "passwd", "email", "consent", "terms", "login", "fuh_",
    "_log", "credit_by_app", "user_country", "default_disk", "dont_store_success_stderr",
];
const FEEDER_ORDERS: [&str; 5] =
    ["priority_order_create_time", "priority_order", "priority_asc", "random_order", "by_batch"];
/// The feeder's options that change nothing here.
const FEEDER_PLUMBING: [&str; 5] = ["d", "debug_level", "mod", "wmod", "batch_accel"];

/// The limits that can cut a reply short, for each CPU or GPU. Zero is none.
pub struct Limits {
    in_progress: [u32; 2],
    per_request: u32,
    max_cpus: u32,
    cache: u32,
    pub daily_quota: u32,
}

/// The tasks that a host had just after a reply.
pub struct Supply {
    pub held: u32,
    pub in_reply: u32,
    pub in_last_day: u32,
}

impl Limits {
    /// Whether the host could have had another task.
    pub fn allow_more(&self, is_gpu: bool, slots: u32, supply: Supply) -> bool {
        let is_below =
            |count: u32, limit: u32| limit == 0 || count < limit.saturating_mul(slots.min(self.max_cpus));
        is_below(supply.held, self.in_progress[usize::from(is_gpu)])
            && is_below(supply.in_reply, self.per_request)
            // Half of the cache may be further replicas of what it has just been sent.
            && supply.in_reply < self.cache / 2
            // Its failures may have lowered its quota.
            && supply.in_last_day < self.daily_quota.saturating_mul(slots) / 2
    }
}

pub struct Server {
    /// The parameters of `boinc_server`, with their values as RON.
    pub parameters: IndexMap<&'static str, String>,
    pub limits: Limits,
    pub min_sendwork_interval: f64,
    /// Whether homogeneous redundancy is on.
    pub has_classes: bool,
    /// Whether the feeder shares its cache by the applications' weights.
    pub has_weights: bool,
    pub accelerates_batches: bool,
    unmodelled: IndexSet<String>,
}

impl Server {
    pub fn of(
        config: Option<&Config>,
        history: &History,
        applications: &[Application],
        notes: &mut Vec<String>,
        warnings: &mut Vec<String>,
    ) -> Result<Server, Problem> {
        let new = Config {
            options: NEW_PROJECT.map(|(name, value)| (name.into(), value.into())).into(),
            ..Config::default()
        };
        if config.is_none() {
            warnings.push(
                "there is no `config.xml` beside the dumps, so the server has the settings of a new project"
                    .into(),
            );
        }
        let config = config.unwrap_or(&new);
        let mut values = IndexMap::new();
        for (name, kind) in MODELLED {
            values.extend(value(config, name, kind)?.map(|value| (name, value)));
        }
        if let Some(hours) = value(config, "grace_period_hours", Kind::Number)? {
            values.insert("report_grace_period", hours * 3600.0);
        }
        if values.get("daily_result_quota").is_none_or(|&quota| quota == 0.0) {
            values.shift_remove("daily_result_quota");
            notes.push(
                "`config.xml` sets no `daily_result_quota`, so the study has that of a new project".into(),
            );
        }
        // The feeder takes a cache of no slots for one of the usual size.
        values.retain(|&name, slots| name != "shmem_work_items" || *slots > 0.0);
        let is_set = |text: &str| text.parse::<f64>() != Ok(0.0);
        let is_modelled = |name: &str| {
            ["host", "grace_period_hours", "batch_accel"].contains(&name)
                || MODELLED.iter().any(|it| it.0 == name)
        };
        let others = config.options.iter().filter(|(name, text)| {
            is_set(text) && !is_modelled(name) && !PLUMBING.iter().any(|part| name.contains(part))
        });
        let mut unmodelled =
            IndexSet::from_iter(others.map(|(name, _)| format!("`{}`", name.escape_debug())));
        unmodelled.extend(
            config.has_further_limits.then(|| "`max_jobs_in_progress` in `config_aux.xml`".to_owned()),
        );
        of_applications(history, applications, &mut values, &mut unmodelled);

        let whole = |name: &str, absent: u32| values.get(name).map_or(absent, |&value| value as u32);
        let text = |(&name, &value): (&&'static str, &f64)| match MODELLED.contains(&(name, Kind::Switch)) {
            true => (name, (value != 0.0).to_string()),
            false => (name, value.to_string()),
        };
        let mut server = Server {
            parameters: values.iter().map(text).collect(),
            limits: Limits {
                in_progress: [whole("max_wus_in_progress", 0), whole("max_wus_in_progress_gpu", 0)],
                per_request: whole("max_wus_to_send", 10),
                max_cpus: whole("max_ncpus", 64),
                cache: whole("shmem_work_items", 100),
                daily_quota: whole("daily_result_quota", 500),
            },
            min_sendwork_interval: values.get("min_sendwork_interval").copied().unwrap_or(0.0),
            has_classes: whole("homogeneous_redundancy", 0) > 0,
            has_weights: false,
            accelerates_batches: value(config, "batch_accel", Kind::Switch)?.is_some_and(|it| it != 0.0),
            unmodelled,
        };
        config.commands.iter().for_each(|words| server.read_command(words));
        Ok(server)
    }

    fn read_command(&mut self, words: &[String]) {
        let is_feeder = words.first().is_some_and(|program| Path::new(program).ends_with("feeder"));
        for option in
            words.iter().filter(|word| word.starts_with('-')).map(|word| word.trim_start_matches('-'))
        {
            match if option == "random_order_db" { "random_order" } else { option } {
                "check_punitive" => drop(self.parameters.insert("check_punitive", "true".into())),
                "sleep_interval" => drop(self.unmodelled.insert("a daemon's `--sleep_interval`".into())),
                _ if !is_feeder || FEEDER_PLUMBING.contains(&option) => {}
                "allapps" => self.has_weights = true,
                order if FEEDER_ORDERS.contains(&order) => {
                    drop(self.parameters.insert("feeder_order", format!("{order:?}")))
                }
                _ => drop(self.unmodelled.insert(format!("the feeder's `--{}`", option.escape_debug()))),
            }
        }
    }

    pub fn unmodelled_sentence(&self) -> Option<String> {
        let names = Vec::from_iter(self.unmodelled.iter().map(String::as_str));
        (!names.is_empty()).then(|| format!("these settings are not modelled: {}", names.join(", ")))
    }
}

/// Adds what the table `app` and the workunits set.
fn of_applications(
    history: &History,
    applications: &[Application],
    values: &mut IndexMap<&'static str, f64>,
    unmodelled: &mut IndexSet<String>,
) {
    let common = values.get("homogeneous_redundancy").map_or(0, |&it| it as u32);
    let own =
        |it: &Application| Some(history.tables.apps[it.index].homogeneous_redundancy).filter(|&it| it > 0);
    let types = IndexSet::<u32>::from_iter(applications.iter().map(|it| own(it).unwrap_or(common)));
    if types.len() == 1 && (1..=2).contains(&types[0]) {
        values.insert("homogeneous_redundancy", types[0].into());
    } else if types.iter().any(|&it| it > 0) {
        values.shift_remove("homogeneous_redundancy");
        unmodelled.insert(
            "a `homogeneous_redundancy` that differs between applications, or is the project's own".into(),
        );
    }
    for application in applications {
        let (name, switches) =
            (application.name.escape_debug(), &history.tables.apps[application.index].switches);
        unmodelled.extend(switches.iter().map(|switch| format!("`{switch}` of `{name}`")));
    }
    // The server sends no host a task that is too large for it, so this matters once it is larger than some host's memory.
    let working = history.answers().filter_map(|task| history.tables.hosts[task.host as usize].memory);
    let least = working.fold(f64::INFINITY, f64::min);
    if history.tables.workunits.iter().any(|it| f64::from(history.settings(it).megabytes) * 1e6 > least) {
        unmodelled.insert("`rsc_memory_bound`".into());
    }
}

/// An option's value, in which a switch is 0 or 1.
fn value(config: &Config, name: &str, kind: Kind) -> Result<Option<f64>, Problem> {
    let Some(text) = config.options.get(name) else { return Ok(None) };
    let is_sound = |value: &f64| {
        (0.0..=i32::MAX.into()).contains(value) && (kind == Kind::Number || value.fract() == 0.0)
    };
    match (text.as_str(), kind) {
        ("", Kind::Switch) => Ok(Some(1.0)),
        ("", _) => Ok(None),
        _ => text.parse().ok().filter(is_sound).map(Some).ok_or_else(|| {
            let expected = ["0 or 1", "a whole number from 0", "a number from 0"][kind as usize];
            Problem::new(format!("in `config.xml`, `{name}` must be {expected}"))
        }),
    }
}
