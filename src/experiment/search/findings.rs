//! What a search tried and learnt, as the reports and the library show it. Part of the stored format.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// What a `search` tried and learnt. Its answer is in [`Best`](crate::experiment::Best).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Search {
    /// The scenario's `runs`.
    pub budget: usize,
    /// How many runs the trials took. The cells have the rest.
    pub trial_runs: usize,
    /// One for each searched path, and a last one called `variant` if the variants were searched too.
    pub parameters: Vec<Parameter>,
    /// The surrogate's estimate of the first goal, or of the misfit, at the best settings after so many runs.
    pub progress: Vec<(usize, f64)>,
    /// The kinds of trials that gave no usable result.
    pub avoided: Vec<Avoided>,
    /// `None` if the search was for the `best` settings.
    pub fit: Option<Fit>,
    /// The share by which the best settings were offered less work than most others, if that could explain their lead.
    #[serde(default)]
    pub offered_less: Option<f64>,
    /// The index of the best trial that met the conditions and was ruled out for the work that it left out or held
    /// back, if it did clearly better than all that were not.
    #[serde(default)]
    pub ruled_out: Option<usize>,
    /// In the order in which they were tried.
    pub trials: Vec<Trial>,
}

/// What a search learnt of one path. With two goals, it is about the first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// As in `workloads.dock.deadline`.
    pub path: String,
    /// The best value, as `--set` takes it. `None` if no trial was usable.
    pub value: Option<String>,
    /// Whether its values have an order, as numbers do.
    pub ordered: bool,
    /// The values that do nearly as well, or that a fit finds plausible: the least and the greatest if they
    /// are ordered, and otherwise all of them.
    pub range: Vec<String>,
    /// The share of the goal's variance over all the ranges in which this path has a part.
    pub effect: Option<f64>,
    /// The greatest such share for any condition.
    pub effect_on_conditions: Option<f64>,
    /// For a fit, whether the observed figures rule out at least half of its range.
    pub settled: Option<bool>,
    /// The goal as this path alone leaves its best value, or for a fit how likely each value is.
    pub curve: Vec<CurvePoint>,
}

/// One point of [`Parameter::curve`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CurvePoint {
    /// The path's value.
    pub setting: String,
    /// How far along its range or list that is, from 0 to 1.
    pub position: f64,
    /// The estimate of the goal, or for a fit the share of the plausible settings that are nearest to this.
    pub value: f64,
    /// The 95% interval of an estimate of the goal.
    pub interval: Option<(f64, f64)>,
    /// Whether the conditions and the rule on left-out work are likely to be met, by runs that finish.
    pub allowed: bool,
}

/// Settings that were tried on one seed, or in a large search on a few.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trial {
    /// How many runs the search had done by its end.
    pub after_runs: usize,
    /// In the order of [`Search::parameters`].
    pub settings: Vec<String>,
    /// The figure of each goal, or for a fit the misfit. Empty if the trial was not usable.
    pub values: Vec<f64>,
    /// Whether it was usable and met the conditions.
    pub allowed: bool,
}

/// Trials that failed, never finished or lacked a figure, all in the same way.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Avoided {
    /// What happened to the first of them.
    pub cause: String,
    /// How many there were.
    pub trials: usize,
    /// The paths on which they keep to a part of what was tried, each with values as in [`Parameter::range`].
    pub region: IndexMap<String, Vec<String>>,
    /// The first one's settings, in the order of [`Search::parameters`].
    pub example: Vec<String>,
    /// The first one's seed.
    pub seed: u64,
}

/// How well the model can be made to agree with what was observed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    /// Whether some settings could have produced all the observed figures together.
    pub fits: bool,
    /// If none could, the figures that are to blame.
    pub disagreeing: Vec<String>,
    /// Pairs of paths of which one can make up for the other.
    pub linked: Vec<(String, String)>,
}
