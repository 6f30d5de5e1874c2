//! One run as it is stored. A field that is added needs a default.

use indexmap::IndexMap;
use miette::Diagnostic;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Problem;
use crate::experiment::gather::Outcome;
use crate::experiment::plan::{Plan, RunId};
use crate::experiment::{Detail, FailedRun, Run, Study};
use crate::model::Symptoms;
use crate::script::Shortfall;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub version: String,
    /// The manifest's id.
    pub experiment: String,
    #[serde(rename = "job")]
    pub id: RunId,
    seed: u64,
    outcome: StoredOutcome,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredOutcome {
    Finished {
        metrics: IndexMap<String, Option<f64>>,
        stuck: Option<String>,
        #[serde(default)]
        shortfalls: Vec<Shortfall>,
        #[serde(default)]
        symptoms: Symptoms,
        #[serde(default)]
        instants: u64,
        detail: Option<Box<Detail>>,
    },
    Failed {
        command: String,
        errors: Vec<StoredError>,
    },
}

#[derive(Serialize, Deserialize)]
struct StoredError {
    message: String,
    hints: Vec<String>,
}

impl Record {
    pub fn new(version: &str, experiment: &str, id: RunId, outcome: &Outcome, study: &Study) -> Record {
        let (seed, outcome) = match outcome {
            Ok((run, detail)) => {
                let metrics = run.metrics.iter().map(|(name, _, value)| (name.to_owned(), value)).collect();
                let detail = detail.clone().map(Box::new);
                (
                    run.seed,
                    StoredOutcome::Finished {
                        metrics,
                        stuck: run.stuck.clone(),
                        shortfalls: run.shortfalls.clone(),
                        symptoms: run.symptoms.clone(),
                        instants: run.instants,
                        detail,
                    },
                )
            }
            Err(FailedRun { seed, command, problems, .. }) => {
                let errors = problems.iter().map(|problem| StoredError::new(problem, study)).collect();
                (*seed, StoredOutcome::Failed { command: study.without_folder(command), errors })
            }
        };
        Record { version: version.to_owned(), experiment: experiment.to_owned(), id, seed, outcome }
    }

    /// Fails with the name of a metric that the plan has and the record lacks.
    pub fn outcome(self, plan: &Plan) -> Result<Outcome, String> {
        let Record { id: RunId { cell, replication, .. }, seed, .. } = self;
        Ok(match self.outcome {
            StoredOutcome::Finished { metrics, stuck, shortfalls, symptoms, instants, detail } => {
                let names = plan.metrics(cell);
                let value = |(name, ..): (&str, _, _)| {
                    metrics.get(name).copied().ok_or_else(|| format!("it lacks `{name}`"))
                };
                let metrics = names.with_values(names.iter().map(value).collect::<Result<Vec<_>, _>>()?);
                Ok((
                    Run {
                        replication,
                        seed,
                        metrics,
                        stuck,
                        shortfalls,
                        settings: Vec::new(),
                        symptoms,
                        instants,
                        ledger: None,
                    },
                    detail.map(|detail| *detail),
                ))
            }
            StoredOutcome::Failed { command, errors } => {
                let problems = errors.into_iter().map(StoredError::problem).collect();
                Err(FailedRun { cell, seed, command, problems })
            }
        })
    }
}

impl StoredError {
    fn new(problem: &Problem, study: &Study) -> StoredError {
        let place = problem.span().map(|span| format!("at {span}"));
        let hints = place.into_iter().chain(problem.help().map(|help| help.to_string()));
        let hints = hints.map(|hint| study.without_folder(&hint)).collect();
        StoredError { message: study.without_folder(problem.message()), hints }
    }

    fn problem(self) -> Problem {
        self.hints.into_iter().fold(Problem::new(self.message), Problem::hint)
    }
}
