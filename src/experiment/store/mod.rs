//! A folder that keeps an experiment's finished runs.
//!
//! The manifest holds the [`Plan`], so the folder gives its results without the scenario, and in a later
//! version that measures other things. Every file names the experiment that it belongs to.

mod file;

mod location;
mod manifest;
mod merge;
mod record;
mod resume;
mod shard;

use std::fs;
use std::path::{Path, PathBuf};

use self::manifest::Manifest;
use self::record::Record;
pub use self::shard::Shard;
use super::gather::{Outcome, Source, gather};
use super::plan::{Plan, RunId};
use super::search::{self, Answer};
use super::threads::Threads;
use super::{Experiment, Options, Results, Study, VERSION, inputs};
use crate::diagnostic::{Problem, Problems};
use crate::output_file::{self, unwritable};

const MANIFEST: &str = "experiment.json.gz";
const RUNS: &str = "runs";
/// What a search found. With it, a later version can report the folder although it would search in another way.
const ANSWER: &str = "search.json.gz";

pub struct Store {
    folder: PathBuf,
    manifest: Manifest,
    /// Where the user says that the scenario is.
    scenario: Option<PathBuf>,
}

/// Why a stored file cannot be used.
enum Unusable {
    Missing,
    /// The file is damaged, so its run may be done again.
    Damaged(Problem),
    /// The file cannot be read or belongs to another experiment. It may be of value, so it is never replaced.
    Refused(Problem),
}

impl Store {
    /// Starts a folder for the experiment, or takes up one that was started for the same, perhaps with fewer
    /// replications.
    pub fn start(folder: &Path, experiment: &Experiment) -> Result<Store, Problem> {
        fs::create_dir_all(folder.join(RUNS)).map_err(|error| unwritable(folder, &error))?;
        let (manifest, path) = (Manifest::of(experiment, folder), folder.join(MANIFEST));
        match read_manifest(&path) {
            Ok(stored) => {
                stored.check_same(&manifest, folder).map_err(|it| it.hint("give `--out` a new folder"))?;
                if stored.asks_otherwise(&manifest) {
                    file::write(&path, &manifest)?;
                }
            }
            // Shards that start together all write the same manifest. If two different experiments start together,
            // the loser's runs are refused later, since each names its experiment.
            Err(Unusable::Missing | Unusable::Damaged(_)) => file::write(&path, &manifest)?,
            Err(Unusable::Refused(problem)) => return Err(problem),
        }
        Ok(Store {
            folder: folder.to_owned(),
            manifest,
            scenario: Some(experiment.grid.study.path().to_owned()),
        })
    }

    pub fn open(folder: &Path, scenario: Option<PathBuf>) -> Result<Store, Problem> {
        match read_manifest(&folder.join(MANIFEST)) {
            Ok(manifest) => Ok(Store { folder: folder.to_owned(), manifest, scenario }),
            Err(Unusable::Missing) => {
                Err(Problem::new(format!("`{}` holds no experiment", folder.display()))
                    .hint(format!("name a folder that `--out` made, which has `{MANIFEST}` in it")))
            }
            Err(Unusable::Damaged(problem)) => Err(problem.hint(REPEAT)),
            Err(Unusable::Refused(problem)) => Err(problem),
        }
    }

    /// The experiment that made the folder, if its files and this version are the same still.
    pub fn experiment(&self, options: &Options) -> Result<Experiment, Problems> {
        self.manifest.prepare(&self.folder, self.scenario.as_deref(), options)
    }

    /// The scenario file as it was read.
    pub fn text(&self) -> &str {
        &self.plan().text
    }

    pub fn cells(&self) -> usize {
        self.plan().search.as_ref().map_or(self.plan().cells.len(), |search| search.cells)
    }

    /// Whether the histograms of every cell are kept.
    pub fn is_all_detailed(&self) -> bool {
        (0..self.plan().cells.len()).all(|cell| self.plan().is_detailed(cell))
    }

    /// The files that no output may replace.
    pub fn paths(&self) -> Vec<PathBuf> {
        let scenarios = self.scenario().into_iter().chain([self.manifest.typed_path().to_owned()]);
        scenarios
            .flat_map(|scenario| self.manifest.inputs(&scenario))
            .map(|(path, _)| path)
            .chain([MANIFEST, ANSWER].map(|name| self.folder.join(name)))
            .collect()
    }

    /// How many of a shard's runs have no file yet.
    pub fn absent(&self, shard: Shard) -> usize {
        match &self.plan().search {
            Some(search) => {
                search.runs.saturating_sub(fs::read_dir(self.folder.join(RUNS)).map_or(0, Iterator::count))
            }
            None => shard.requests(self.plan()).iter().filter(|it| !self.path(&it.id).exists()).count(),
        }
    }

    /// The results, and the reason if a search's answer could not be stored.
    fn gather(&self, threads: &Threads, outcome: Source) -> (Results, Option<Problem>) {
        let (plan, path) = (self.plan(), self.folder.join(ANSWER));
        let is_ours = |(id, answer): &(String, Answer)| *id == self.manifest.id && answer.suits(plan);
        let stored = file::read(&path).ok().filter(is_ours).map(|(_, answer)| answer);
        let mut fault = None;
        let answer = stored.or_else(|| {
            let answer = search::explore(plan, threads, outcome)?;
            if answer.is_final() {
                fault = file::write(&path, &(&self.manifest.id, &answer)).err();
            }
            Some(answer)
        });
        (gather(plan, answer, threads, outcome, &|_, _| {}), fault)
    }

    /// The scenario file, if its place is known.
    fn scenario(&self) -> Option<PathBuf> {
        self.scenario.clone().or_else(|| self.manifest.original(&self.folder))
    }

    fn plan(&self) -> &Plan {
        &self.manifest.plan
    }

    fn path(&self, id: &RunId) -> PathBuf {
        const DIGITS: usize = 16;
        let values = match &id.values[..] {
            [] => String::new(),
            values => format!("-{}", &inputs::hash(values.join("\0"))[..DIGITS]),
        };
        self.folder.join(RUNS).join(format!("{}-{}{values}.json.gz", id.cell, id.replication))
    }

    fn load(&self, id: &RunId) -> Result<Outcome, Unusable> {
        let path = self.path(id);
        let record: Record = file::read(&path)?;
        let (name, version) = (path.display(), &self.plan().version);
        let cause = if record.version != *version {
            format!("was made by simdsl {}, and its folder by {version}", record.version)
        } else if record.experiment != self.manifest.id {
            "is from another scenario, script, trace or setting than its folder".to_owned()
        } else if record.id != *id {
            "holds another run than its name says".to_owned()
        } else {
            return record.outcome(self.plan()).map_err(|cause| file::damaged(&path, &cause));
        };
        Err(Unusable::Refused(Problem::new(format!("`{name}` {cause}")).hint("move it out of the folder")))
    }

    fn save(&self, id: &RunId, outcome: &Outcome, study: &Study) -> Result<(), Problem> {
        let record = Record::new(VERSION, &self.manifest.id, id.clone(), outcome, study);
        let written = file::write(&self.path(id), &record);
        // Another process may have done this run too, and swept away the draft.
        written.or_else(|problem| if matches!(self.load(id), Ok(Ok(_))) { Ok(()) } else { Err(problem) })
    }

    /// A process that is killed outright may leave a draft. Once every run is there, none is needed.
    fn sweep_drafts(&self) {
        output_file::remove_drafts(&self.folder.join(RUNS));
    }
}

fn read_manifest(path: &Path) -> Result<Manifest, Unusable> {
    let manifest: Manifest = file::read(path)?;
    if manifest.plan.is_consistent() {
        Ok(manifest)
    } else {
        Err(file::damaged(path, &"its plan contradicts itself"))
    }
}

const REPEAT: &str = "repeat the command that made the folder; it does only what is missing or damaged";
