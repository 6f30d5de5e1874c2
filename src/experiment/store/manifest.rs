//! Which experiment a folder holds.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::location::Location;
use crate::diagnostic::{Problem, Problems};
use crate::experiment::plan::Plan;
use crate::experiment::{Experiment, Input, Options, inputs};
use crate::scenario::REPORTING_KEYS;

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    /// A hash of all that decides the outcome of each run. It is the same from any working folder.
    pub id: String,
    #[serde(rename = "origin")]
    invocation: Invocation,
    pub plan: Plan,
}

/// What is needed, besides the plan's overrides, to prepare the experiment again.
#[derive(Serialize, Deserialize)]
struct Invocation {
    #[serde(flatten)]
    location: Location,
    seed: Option<u64>,
    #[serde(default)]
    cell: Option<usize>,
    interpret: bool,
}

impl Manifest {
    pub fn of(experiment: &Experiment, folder: &Path) -> Manifest {
        let plan = Plan::of(experiment);
        let Plan { version, inputs, detailed_points, layouts, cells, search, .. } = &plan;
        // A folder can take more replications, and another `title` or `show`. A search's plan includes the first.
        let scenario = (&inputs[0].name, experiment.grid.document.text_of_runs());
        let overrides = of_runs(&plan.overrides);
        let identity = (version, scenario, &inputs[1..], overrides, detailed_points, layouts, cells, search);
        let id = inputs::hash(serde_json::to_vec(&identity).expect("a plan is plain data"));
        let Options { seed, cell, interpret, .. } = experiment.options;
        let location = Location::of(experiment.grid.study.path(), folder);
        Manifest { id, invocation: Invocation { location, seed, cell, interpret }, plan }
    }

    /// The scenario file, if it is still where it was.
    pub fn original(&self, folder: &Path) -> Option<PathBuf> {
        self.invocation.location.original(folder).filter(|path| path.exists())
    }

    /// Each input with its path, for a scenario that is at `scenario`.
    pub fn inputs(&self, scenario: &Path) -> Vec<(PathBuf, &Input)> {
        self.plan.inputs.iter().map(|input| (scenario.with_file_name("").join(&input.name), input)).collect()
    }

    pub fn typed_path(&self) -> &Path {
        self.invocation.location.here()
    }

    pub fn check_same(&self, other: &Manifest, folder: &Path) -> Result<(), Problem> {
        let (stored, given) = (&self.plan, &other.plan);
        let has_fewer = given.replications < stored.replications
            && stored.precision.is_none()
            && given.precision.is_none();
        let cause = if self.id == other.id {
            if !has_fewer {
                return Ok(());
            }
            format!("made with `--replications {}`, and it can only take more", stored.replications)
        } else if stored.version != given.version {
            format!("from simdsl {}, and this is {}", stored.version, given.version)
        } else if stored.inputs[0].name != given.inputs[0].name {
            format!("of another scenario, `{}`", stored.inputs[0].name)
        } else if of_runs(&stored.overrides) != of_runs(&given.overrides) {
            match stored.overrides.as_slice() {
                [] => "made without `--set`".to_owned(),
                sets => format!("made with `--set {}`", sets.join(" --set ")),
            }
        } else if let Some(changed) = stored.inputs.iter().find(|input| !given.inputs.contains(input)) {
            format!("made with another `{}`", changed.name)
        } else if stored.search.is_some() && stored.replications != given.replications {
            format!("of a search with `--replications {}`", stored.replications)
        } else if stored.cells[0].seed != given.cells[0].seed {
            format!("made with the seed {}", stored.cells[0].seed)
        } else {
            "of other cells or metrics".to_owned()
        };
        Err(Problem::new(format!("`{}` holds results {cause}", folder.display())))
    }

    /// Whether the other is to report the same runs in another number or under another scenario text.
    pub fn asks_otherwise(&self, other: &Manifest) -> bool {
        let asked = |Manifest { plan, .. }: &Manifest| {
            (plan.replications, plan.precision.clone(), plan.inputs[0].clone(), plan.overrides.clone())
        };
        asked(self) != asked(other)
    }

    /// The experiment that made the folder: from the scenario that is `given`, or else from the same path here or
    /// from where it was.
    pub fn prepare(
        &self,
        folder: &Path,
        given: Option<&Path>,
        options: &Options,
    ) -> Result<Experiment, Problems> {
        let Invocation { location, seed, cell, interpret } = &self.invocation;
        let options = Options {
            overrides: self.plan.overrides.clone(),
            seed: *seed,
            cell: *cell,
            replications: self.plan.precision.is_none().then_some(self.plan.replications),
            interpret: *interpret,
            ..options.clone()
        };
        let prepare = |path: &Path| -> Result<Experiment, Problems> {
            let experiment = Experiment::prepare(path, options.clone())?;
            self.check_same(&Manifest::of(&experiment, folder), folder)?;
            Ok(experiment)
        };
        let original = self.original(folder).filter(|_| given.is_none());
        prepare(given.unwrap_or(location.here())).or_else(|problems| match original {
            Some(original) => prepare(&original),
            None if given.is_some() || location.here().exists() => Err(problems),
            None => {
                Err(problems.into_iter().map(|it| it.hint("say where it is with `--scenario`")).collect())
            }
        })
    }
}

fn of_runs(overrides: &[String]) -> Vec<&String> {
    let is_reporting =
        |set: &str| set.split(['=', '.']).next().is_some_and(|key| REPORTING_KEYS.contains(&key.trim()));
    overrides.iter().filter(|set| !is_reporting(set)).collect()
}
