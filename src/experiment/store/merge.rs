//! The results of a folder that has every run.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

use super::resume::Keeper;
use super::{REPEAT, Store, Unusable};
use crate::diagnostic::{Problem, Problems};
use crate::experiment::plan::{Purpose, RunId};
use crate::experiment::threads::Threads;
use crate::experiment::{Options, Results, inputs};

const MAX_FILES_NAMED: usize = 5;

impl Store {
    /// No shard can know which cells `best` will have to confirm. So the first merge does those runs and
    /// stores them, which is the only time that the results need the scenario.
    pub fn merge(&self, options: &Options) -> Result<Results, Problems> {
        let plan = self.plan();
        let threads = Threads::new(options.threads, plan.runs())?;
        let (keeper, experiment) = (Keeper::new(self), OnceLock::new());
        let unusable = Mutex::new(BTreeMap::new());
        let (results, fault) = self.gather(&threads, &|request| {
            if options.is_stopped() {
                return None;
            }
            match self.load(&request.id) {
                Ok(outcome) => Some(outcome),
                Err(Unusable::Missing | Unusable::Damaged(_)) if request.purpose == Purpose::Confirm => {
                    // Runs of this version are never pooled with those of another.
                    if !plan.is_current() {
                        return None;
                    }
                    let prepared = experiment.get_or_init(|| self.experiment(options));
                    keeper.outcome(request, prepared.as_ref().ok()?, &())
                }
                Err(cause) => {
                    unusable.lock().expect("no run panics").insert(request.id.clone(), cause);
                    None
                }
            }
        });
        let mut unusable = unusable.into_inner().expect("no run panics");
        if results.not_run == 0 {
            // Any run that is missing was skipped after repeated failures, so the results do not need it.
            unusable.clear();
        }
        let mut problems = self.refusal(unusable);
        problems.extend(keeper.fault.into_inner().or(fault));
        if let Some(Err(causes)) = experiment.into_inner() {
            let hint =
                "`best` is still to be confirmed on fresh seeds, which takes the original files and version";
            problems.extend(causes.iter().map(|cause| cause.clone().hint(hint)));
        }
        if results.not_run == 0 {
            self.sweep_drafts();
        }
        problems.or_ok(results)
    }

    /// A warning for each input that is still where it was, and is no longer the same.
    pub fn changed_inputs(&self) -> Vec<String> {
        let changed = self
            .scenario()
            .into_iter()
            .flat_map(|scenario| self.manifest.inputs(&scenario))
            .filter(|(path, input)| inputs::differs(path, &input.sha256));
        let warning =
            |name| format!("`{name}` has changed since these runs, whose results are of the old one");
        changed.map(|(_, input)| warning(&input.name)).collect()
    }

    fn refusal(&self, unusable: BTreeMap<RunId, Unusable>) -> Problems {
        let (mut missing, mut problems) = (Vec::new(), Vec::new());
        for (id, cause) in unusable {
            match cause {
                Unusable::Missing => missing.push(id),
                Unusable::Damaged(problem) => problems.push(problem.hint(REPEAT)),
                Unusable::Refused(problem) => problems.push(problem),
            }
        }
        let (folder, runs) = (self.folder.display(), self.plan().runs());
        if problems.len() > MAX_FILES_NAMED {
            let message = format!("{} files in `{folder}` cannot be used", problems.len());
            problems.truncate(MAX_FILES_NAMED);
            problems.push(Problem::new(message));
        }
        if let Some(first) = missing.first() {
            let (count, cell) = (missing.len(), self.plan().empty_cell(first.cell).title());
            let message = match self.plan().goes_in_rounds() {
                true => format!(
                    "`{folder}` is unfinished: it is missing {count} runs of a round, and any later rounds"
                ),
                false => format!(
                    "`{folder}` is missing {count} of {runs} runs, starting with replication {} of {cell}",
                    first.replication
                ),
            };
            problems.push(Problem::new(message).hint(REPEAT));
        }
        problems.into()
    }
}
