//! Running a mix, and reading from its events what went wrong.

use std::collections::{BTreeMap, BTreeSet};

use simdsl::internals::model::{self, Activity, Entry, Happening, Observer, Tally, TaskState};
use simdsl::internals::scenario::{Document, Files};
use simdsl::internals::script::{Options, Scripts, stdlib};

use super::mix::{Mix, PARENTS};
use crate::common::Project;

pub struct Outcome {
    pub tally: Tally,
    entries: Vec<Entry>,
    /// The cores of each worker.
    cores: Vec<u32>,
    /// Whether a script said that it lacked something.
    pub warned: bool,
    /// Whether a worker may be sent several tasks of one workunit.
    may_repeat: bool,
}

struct Journal(Vec<Entry>);

impl Observer for Journal {
    fn wants_journal(&self) -> bool {
        true
    }

    fn entry(&mut self, entry: &Entry) {
        self.0.push(entry.clone());
    }
}

/// `None` if the scripts refuse the mix, and an error if one fails in a way that it did not intend.
pub fn run(mix: &Mix) -> Result<Option<Outcome>, String> {
    let project = Project::scenario(&mix.scenario()).file("parents.rhai", PARENTS);
    let scenario = Document::read(project.path("scenario.ron")).unwrap().resolve(&Files::default());
    let scenario = scenario.unwrap_or_else(|problems| panic!("{problems}"));
    let options = Options { seed: scenario.seed, oracle: scenario.oracle, ..Options::default() };
    let Ok(mut scripts) = Scripts::load(&scenario.model, &scenario.scripts, options) else { return Ok(None) };
    let mut journal = Journal(Vec::new());
    let tally = match model::simulate(&scenario.model, scenario.seed, &mut scripts, &mut journal) {
        Ok(tally) => tally,
        Err(problem) if is_thrown(problem.message()) => return Ok(None),
        Err(problem) => return Err(format!("the run failed:\n{}", problem.render(false))),
    };
    let groups = tally.groups.iter();
    let cores =
        groups.flat_map(|group| vec![group.cores as u32 / group.workers; group.workers as usize]).collect();
    let may_repeat = mix.scenario().contains(r#""one_result_per_host_per_wu": false"#);
    Ok(Some(Outcome {
        tally,
        entries: journal.0,
        cores,
        may_repeat,
        warned: !scripts.shortfalls().is_empty(),
    }))
}

/// Whether a stdlib script throws a message that begins like this one.
fn is_thrown(message: &str) -> bool {
    let opening: String = message.chars().take(16).collect();
    let lines = stdlib::list().iter().flat_map(|script| script.text.lines());
    lines.filter_map(|line| line.split_once("throw ")).any(|(_, thrown)| thrown[1..].starts_with(&opening))
}

impl Outcome {
    /// In hours, and infinite if some work is unfinished.
    pub fn makespan(&self) -> f64 {
        let first = self
            .entries
            .iter()
            .find(|entry| entry.what == Happening::WorkunitCreated && entry.workload == Some(0));
        let start = first.map_or(0.0, |entry| entry.time.seconds());
        self.tally.makespan.map_or(f64::INFINITY, |end| (end.seconds() - start) / 3600.0)
    }

    pub fn differs_from(&self, other: &Outcome) -> bool {
        self.entries != other.entries || format!("{:?}", self.tally) != format!("{:?}", other.tally)
    }

    pub fn check_invariants(&self) -> Result<(), String> {
        let (mut running, mut answers) = (vec![0; self.cores.len()], BTreeSet::new());
        let (mut states, mut finished) = (BTreeMap::new(), BTreeSet::new());
        for entry in &self.entries {
            let worker = entry.worker.unwrap_or(0) as usize;
            let holds = match entry.what {
                Happening::TaskStarted => {
                    running[worker] += entry.cores;
                    running[worker] <= self.cores[worker]
                }
                Happening::TaskStopped => {
                    running[worker] -= entry.cores;
                    true
                }
                Happening::WorkunitDone | Happening::WorkunitFailed(_) => finished.insert(entry.workunit),
                Happening::Task(state) => {
                    states.insert(entry.task, state);
                    match state {
                        TaskState::Pending => {
                            answers.insert((entry.worker, entry.workunit)) || self.may_repeat
                        }
                        TaskState::InProgress => !finished.contains(&entry.workunit),
                        _ => true,
                    }
                }
                _ => true,
            };
            if !holds {
                return Err(format!("this cannot happen: {entry:?}"));
            }
        }
        for state in TaskState::ALL {
            let tallied: u32 = self.tally.workloads.iter().map(|workload| workload.tasks[state]).sum();
            if states.values().filter(|&&latest| latest == state).count() != tallied as usize {
                return Err(format!("the events and the tally differ on the tasks that are {state:?}"));
            }
        }
        Ok(())
    }

    /// The time that workers spent with room for a task of `width` cores beside an unsent task that they
    /// could have had, as a share of the time that they spent computing.
    pub fn idle_share(&self, width: u32) -> f64 {
        let (mut unused, mut available) = (self.cores.clone(), vec![false; self.cores.len()]);
        let (mut unsent, mut had) = (BTreeMap::new(), BTreeSet::new());
        let (mut idle, mut computing, mut last) = (0.0, 0.0, 0.0);
        for entry in &self.entries {
            let passed = entry.time.seconds() - std::mem::replace(&mut last, entry.time.seconds());
            for worker in (0..unused.len()).filter(|&worker| passed > 0.0 && available[worker]) {
                computing += passed * f64::from(self.cores[worker] - unused[worker]);
                if unused[worker] >= width
                    && unsent.values().any(|&workunit| !had.contains(&(worker, workunit)))
                {
                    idle += passed * f64::from(unused[worker]);
                }
            }
            let worker = entry.worker.unwrap_or(0) as usize;
            match entry.what {
                Happening::Worker(activity) => available[worker] = activity == Activity::Idle,
                Happening::TaskStarted => unused[worker] -= entry.cores,
                Happening::TaskStopped => unused[worker] += entry.cores,
                Happening::Task(TaskState::Unsent) => drop(unsent.insert(entry.task, entry.workunit)),
                Happening::Task(state) => {
                    unsent.remove(&entry.task);
                    if state == TaskState::InProgress {
                        had.insert((worker, entry.workunit));
                    }
                }
                _ => {}
            }
        }
        idle / computing
    }
}
