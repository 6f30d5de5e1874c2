//! What scripts say that they need, and what was missing.
//!
//! A need that the scenario rules out is an error before the run. One that only the run can show to be
//! missing is kept as a [`Shortfall`], from which the experiment makes a warning.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::{Host, Stage};
use crate::diagnostic::{Problem, Span};
use crate::model::{Spec, WorkloadSpec};
use crate::script::source::attachment::Role;
use crate::script::source::file::ScriptFile;
use crate::script::source::syntax;
use crate::script::values::Symbol;
use crate::script::values::fault::Fault;

/// The most shortfalls that are kept for one script. Without a limit, a script whose message includes a
/// changing number could fill memory or the report.
const MAX_SHORTFALLS_PER_SCRIPT: usize = 5;

/// Something that a script needed and that its run lacked.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shortfall {
    /// The script's name, or that of a trait which no script reads.
    pub script: String,
    /// What it needed, in its own words, such as "a batch".
    pub need: String,
}

/// Something that a workload gets either from the scenario or from a script during the run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feature {
    Batch,
    Deadline,
}

impl Feature {
    fn words(self) -> &'static str {
        match self {
            Feature::Batch => "a batch",
            Feature::Deadline => "a deadline",
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Feature::Batch => "give the workload a `batch`, or have a script call `submit_batch`",
            Feature::Deadline => "give the workload a `deadline`, or have a script set `workunit.deadline`",
        }
    }

    fn is_in(self, workload: &WorkloadSpec) -> bool {
        match self {
            Feature::Batch => workload.has_batches(),
            Feature::Deadline => workload.deadline.is_some(),
        }
    }

    fn may_come_from(self, file: &ScriptFile) -> bool {
        match self {
            Feature::Batch => syntax::mentions(&file.ast, "submit_batch"),
            Feature::Deadline => syntax::assigns(&file.ast, "deadline"),
        }
    }
}

/// One attachment of a script, with what it has asked for.
#[derive(Clone)]
struct Requirer {
    name: String,
    role: Role,
    span: Span,
    features: Vec<Feature>,
    unmet: IndexSet<Symbol>,
}

#[derive(Clone, Default)]
pub struct ScriptNeeds {
    /// By the number of the attachment.
    requirers: Vec<Requirer>,
    /// For each workload, whether it has had each [`Feature`] so far.
    present: Vec<[bool; 2]>,
}

impl ScriptNeeds {
    pub fn new(spec: &Spec) -> ScriptNeeds {
        let given = |workload| [Feature::Batch, Feature::Deadline].map(|feature| feature.is_in(workload));
        ScriptNeeds { requirers: Vec::new(), present: spec.workloads.iter().map(given).collect() }
    }

    /// Makes room for the next attachment.
    pub fn attach(&mut self, name: &str, role: Role, span: &Span) {
        let (name, span) = (name.to_owned(), span.clone());
        self.requirers.push(Requirer { name, role, span, features: Vec::new(), unmet: IndexSet::new() });
    }

    pub fn role(&self, attachment: usize) -> Role {
        self.requirers[attachment].role
    }

    /// Keeps what an attachment lacked, for a warning.
    pub fn note_unmet(&mut self, attachment: usize, need: Symbol) {
        let unmet = &mut self.requirers[attachment].unmet;
        if unmet.len() < MAX_SHORTFALLS_PER_SCRIPT {
            unmet.insert(need);
        }
    }

    /// Notes that a script has given a workload the feature.
    pub fn supply(&mut self, feature: Feature, workload: usize) {
        self.present[workload][feature as usize] = true;
    }

    /// A workload's script needs a feature in that workload, and any other script needs it in some workload.
    fn missing_features(&self, requirer: &Requirer) -> impl Iterator<Item = Feature> {
        let workloads = match requirer.role {
            Role::Workload(index) => self.present.get(index..=index).unwrap_or_default(),
            _ => &self.present[..],
        };
        let is_missing = move |feature: &Feature| !workloads.iter().any(|has| has[*feature as usize]);
        requirer.features.iter().copied().filter(is_missing)
    }

    /// A problem for each feature that neither the scenario nor any of its scripts can supply.
    pub fn impossible(&self, files: &[&ScriptFile]) -> Vec<Problem> {
        let mut problems = Vec::new();
        for requirer in &self.requirers {
            for feature in self.missing_features(requirer) {
                if !files.iter().any(|file| feature.may_come_from(file)) {
                    problems.push(requirer.refusal(feature.words()).hint(feature.advice()));
                }
            }
        }
        problems
    }
}

impl Requirer {
    fn refusal(&self, need: &str) -> Problem {
        Problem::new(format!("`{}` needs {need}", self.name)).at(self.span.clone())
    }
}

impl Host {
    /// Refuses the scenario if the script is loading, and otherwise keeps the need for a warning.
    pub fn lack(&mut self, need: Symbol) -> Result<(), Fault> {
        let requirer = &self.requirements.requirers[self.attachment];
        if self.stage == Stage::Loading {
            return if self.has_scenario() { Err(requirer.refusal(self.symbols.text(need))) } else { Ok(()) };
        }
        self.requirements.note_unmet(self.attachment, need);
        Ok(())
    }

    pub fn require_feature(&mut self, feature: Feature) {
        let features = &mut self.requirements.requirers[self.attachment].features;
        if !features.contains(&feature) {
            features.push(feature);
        }
    }

    /// What the scripts have lacked in the run, each once.
    pub fn shortfalls(&self) -> Vec<Shortfall> {
        let mut shortfalls = IndexSet::new();
        for requirer in &self.requirements.requirers {
            let features = self.requirements.missing_features(requirer).map(|feature| feature.words());
            for need in requirer.unmet.iter().map(|&need| self.symbols.text(need)).chain(features) {
                shortfalls.insert(Shortfall { script: requirer.name.clone(), need: need.to_owned() });
            }
        }
        shortfalls.into_iter().collect()
    }
}
