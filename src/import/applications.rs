//! Each application as a workload: the settings that most of its workunits have, and how the others differ.

use std::collections::HashSet;

use indexmap::IndexMap;
use statrs::distribution::{ContinuousCDF, Normal};

use super::history::{Course, History};
use super::pooling::Sums;
use super::run_times::{RunTimes, Sizes};
use super::writing::{amount, duration, number};
use crate::trace::project::Workunit;

/// The columns in which a table says how workunits differ from their workload's keys.
pub const VARIATION_TITLES: [&str; 9] = [
    "relative_size",
    "relative_estimate",
    "deadline",
    "priority",
    "quorum",
    "replicas",
    "max_errors",
    "max_successes",
    "max_total",
];
/// Sizes that are not log-normal are written as the means of this many equal slices.
const SLICES: usize = 40;
/// Sizes are called log-normal if their distribution is nowhere further from that than this, besides chance.
const MAX_GAP_FROM_LOG_NORMAL: f64 = 0.04;

/// The values of the keys that [`VARIATION_TITLES`] names from `deadline` on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Keys(pub [i64; 7]);

impl Keys {
    pub const DEADLINE: usize = 0;
    pub const QUORUM: usize = 2;
    pub const REPLICAS: usize = 3;

    /// The settings with which a workunit was created.
    fn of(history: &History, workunit: &Workunit, replicas: u16) -> Keys {
        let it = history.settings(workunit);
        let quorum = it.min_quorum.min(replicas);
        let counts =
            [quorum, replicas, it.max_errors, it.max_successes.max(quorum), it.max_total.max(replicas)];
        let [quorum, replicas, errors, successes, total] = counts.map(i64::from);
        Keys([it.delay_bound.into(), workunit.priority.into(), quorum, replicas, errors, successes, total])
    }

    fn text(self, at: usize) -> String {
        if at == Keys::DEADLINE { duration(self.0[at] as f64) } else { self.0[at].to_string() }
    }
}

pub struct Application {
    /// Its index among the project's applications.
    pub index: usize,
    /// The name of its workload, and one that is safe as the name of a file.
    pub name: String,
    pub file_stem: String,
    pub usual: Keys,
    /// The estimate that most of its workunits have, or else the mean.
    pub estimate: f64,
}

/// One for each application that has workunits.
pub fn describe(history: &History, run_times: &RunTimes, notes: &mut Vec<String>) -> Vec<Application> {
    let mut seen = vec![(IndexMap::<Keys, u32>::new(), Vec::new()); history.tables.apps.len()];
    for (workunit, course) in history.workunits_since(0) {
        let (keys, estimates) = &mut seen[history.settings(workunit).app as usize];
        let (replicas, weight) = match course.replicas {
            0 => (history.settings(workunit).target_nresults, 0),
            known => (known, 1),
        };
        *keys.entry(Keys::of(history, workunit, replicas)).or_default() += weight;
        estimates.push(workunit.estimate);
    }
    let (mut applications, mut names, mut stems) = (Vec::new(), HashSet::new(), HashSet::new());
    for (index, (keys, mut estimates)) in seen.into_iter().enumerate() {
        let Some((&usual, _)) = keys.iter().rev().max_by_key(|(_, count)| **count) else { continue };
        let middle = estimates.len() / 2;
        let median = *estimates.select_nth_unstable_by(middle, f32::total_cmp).1;
        let estimate = match estimates.iter().filter(|&&it| it == median).count() > middle {
            true => f64::from(median),
            false => estimates.iter().copied().map(f64::from).sum::<f64>() / estimates.len() as f64,
        };
        let own = &history.tables.apps[index].name;
        let name = unique(own.replace(|c: char| c == '.' || c == '=' || c.is_control(), "_"), &mut names);
        if name != *own {
            let (own, name) = (own.escape_debug(), name.escape_debug());
            notes.push(format!(
                "the application `{own}` is the workload `{name}`, so that `--set` can name it"
            ));
        }
        if run_times.sizes[index].ratios.is_empty() {
            notes.push(format!(
                "no result of `{}` has come back, so its sizes are its estimates",
                name.escape_debug()
            ));
        }
        let stem = name
            .chars()
            .take(60)
            .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' });
        applications.push(Application {
            index,
            file_stem: unique(stem.collect(), &mut stems),
            name,
            usual,
            estimate,
        });
    }
    applications
}

fn unique(mut name: String, taken: &mut HashSet<String>) -> String {
    while name.is_empty() || !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

impl Application {
    pub fn owns(&self, history: &History, workunit: &Workunit) -> bool {
        history.settings(workunit).app as usize == self.index
    }

    pub fn keys_of(&self, history: &History, workunit: &Workunit, course: &Course) -> Keys {
        let replicas =
            if course.replicas == 0 { self.usual.0[Keys::REPLICAS] as u16 } else { course.replicas };
        Keys::of(history, workunit, replicas)
    }

    /// The cells under [`VARIATION_TITLES`], which are empty where the workload's keys hold.
    pub fn variation(&self, keys: Keys, estimate: f64, batch_factor: f64) -> impl Iterator<Item = String> {
        let relative = estimate / self.estimate;
        let factors = [relative * batch_factor, relative].map(|it| Some(number(it)).filter(|it| it != "1"));
        let own = (0..keys.0.len()).map(move |at| (keys.0[at] != self.usual.0[at]).then(|| keys.text(at)));
        factors.into_iter().chain(own).map(Option::unwrap_or_default)
    }

    /// The lines of its workload that say how large its workunits are, and how they are replicated.
    pub fn lines(&self, sizes: &Sizes) -> Vec<String> {
        let per_core = self.estimate / f64::from(sizes.threads);
        let key = |at: usize| format!("{}: {},", VARIATION_TITLES[2 + at], self.usual.0[at]);
        let mut lines = vec![
            format!("size: {},", size_law(sizes, per_core)),
            format!("estimate: \"{}\", // rsc_fpops_est", amount(per_core, "FLOP")),
            format!("deadline: \"{}\", // delay_bound", self.usual.text(Keys::DEADLINE)),
            format!("{} {} // min_quorum, target_nresults", key(Keys::QUORUM), key(Keys::REPLICAS)),
            [4, 5, 6].map(key).join(" "),
        ];
        lines.extend((self.usual.0[1] != 0).then(|| key(1)));
        lines.extend(
            (sizes.threads > 1)
                .then(|| format!("cores: {}, // The sizes above are for each.", sizes.threads)),
        );
        lines.extend((sizes.speedups[0] == 0.0).then(|| r#"needs: { "gpu": 1 },"#.to_owned()));
        lines
    }
}

/// A distribution with the mean and the shape of the sizes.
fn size_law(Sizes { ratios, mean_ratio, .. }: &Sizes, estimate: f64) -> String {
    let size = |ratio: f64| format!("\"{}\"", amount(ratio * estimate, "FLOP"));
    let mut logs = Sums::default();
    ratios.iter().for_each(|&ratio| logs.add(f64::from(ratio).ln()));
    let centre = logs.mean().unwrap_or(0.0);
    let sigma = (logs.squares / logs.count - centre * centre).sqrt();
    let Some(normal) = Normal::new(centre, sigma).ok().filter(|_| sigma >= 0.005) else {
        return size(*mean_ratio);
    };
    let gap = (1..SLICES).map(|slice| {
        let ratio = ratios[slice * ratios.len() / SLICES];
        (normal.cdf(f64::from(ratio).ln()) - slice as f64 / SLICES as f64).abs()
    });
    if ratios.len() < SLICES || gap.fold(0.0, f64::max) < MAX_GAP_FROM_LOG_NORMAL + logs.count.sqrt().recip()
    {
        return format!(
            "LogNormal(median: {}, sigma: {sigma:.2})",
            size(mean_ratio / (sigma * sigma / 2.0).exp())
        );
    }
    let means = Vec::from_iter((0..SLICES).map(|slice| {
        let slice = &ratios[slice * ratios.len() / SLICES..(slice + 1) * ratios.len() / SLICES];
        size(slice.iter().copied().map(f64::from).sum::<f64>() / slice.len() as f64)
    }));
    format!(
        "Empirical([\n{}])",
        String::from_iter(means.chunks(5).map(|line| format!("    {},\n", line.join(", "))))
    )
}
