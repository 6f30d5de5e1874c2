//! Explaining why a run ended with work that could never finish, so that the user can find the setting to blame.

use std::collections::{BTreeMap, BTreeSet};

use crate::kernel::Time;
use crate::model::dispatch::{Abilities, Requirements};
use crate::model::{Obstacle, Settings, Task, TaskState, Whereabouts, Worker, WorkerId, Workunit, World};

/// The workers of each owner that has several, apart from the first, whose number the owner bears.
type FurtherWorkers = BTreeMap<u32, Vec<WorkerId>>;

impl World {
    /// Why the work that is left in a run without a duration makes no progress.
    pub(super) fn why_stuck(&self) -> String {
        let tasks = || self.open_workunits().flat_map(|workunit| self.tasks_of(workunit));
        let count = |test: fn(&Task) -> bool| tasks().filter(|task| test(task)).count();
        let causes = [
            (count(|task| task.state == TaskState::Unsent), "unsent tasks that no worker takes or may take"),
            (count(Task::is_missing), "lost tasks with no `deadline` to replace them"),
            (
                count(|task| task.whereabouts != Whereabouts::Nowhere),
                "tasks on workers that do not come back, or not for long enough to finish them",
            ),
            (
                self.open_workunits()
                    .filter(|workunit| workunit.outstanding + workunit.waiting_for == 0)
                    .count(),
                "workunits that `validate` left undecided with no task outstanding",
            ),
        ];
        let causes =
            causes.iter().filter(|(count, _)| *count > 0).map(|(count, cause)| format!("{cause}: {count}"));
        let link =
            self.broken_link().map(|link| format!("transfers wait for the link `{link}`, which is down"));
        let is_off = |&id: &u32| !self.workers.control(WorkerId(id)).is_switched_on();
        let off = (0..self.workers.len() as u32).filter(is_off).count();
        let off =
            (off > 0).then(|| format!("workers that a script has switched off and not on again: {off}"));
        link.into_iter().chain(causes).chain(off).chain(self.why_stranded()).collect::<Vec<_>>().join("; ")
    }

    /// Why some work could not finish even if the run went on past its `duration`.
    pub(super) fn why_hopeless(&self) -> Option<String> {
        let waits_in_vain = |workunit: &&Workunit| {
            let mut awaited = self
                .tasks_of(workunit)
                .filter(|task| task.state.is_outstanding() || task.whereabouts != Whereabouts::Nowhere);
            workunit.outstanding > 0 && awaited.all(Task::is_missing)
        };
        let count = self.open_workunits().filter(waits_in_vain).count();
        let lost = (count > 0)
            .then(|| format!("workunits whose lost tasks have no `deadline` to replace them: {count}"));
        lost.into_iter().chain(self.why_stranded()).reduce(|first, second| format!("{first}; {second}"))
    }

    /// Describes the open workunits that no worker is left to take, if there are any.
    fn why_stranded(&self) -> Option<String> {
        let mut waiting = self.open_workunits().filter(|workunit| self.only_waits(workunit)).peekable();
        waiting.peek()?;
        let mut members: BTreeMap<Abilities, usize> = BTreeMap::new();
        let mut further = FurtherWorkers::new();
        for (id, _) in (0..).zip(self.workers.iter()).filter(|(_, worker)| self.is_staying(worker)) {
            let owner = self.workers.owner(WorkerId(id));
            if owner != id {
                further.entry(owner).or_default().push(WorkerId(id));
            }
            *members.entry(self.abilities(WorkerId(id))).or_default() += 1;
        }

        let most_of_one_owner = 1 + further.values().map(Vec::len).max().unwrap_or(0);
        let mut fit_workers = BTreeMap::new();
        let mut stranded: BTreeMap<Requirements, (usize, &Workunit)> = BTreeMap::new();
        for workunit in waiting {
            let required = Requirements::of(workunit);
            let fit = *fit_workers.entry(required).or_insert_with(|| {
                let fit =
                    members.iter().filter(|(abilities, _)| abilities.lack(&self.workers, required).is_none());
                fit.map(|(_, count)| count).sum()
            });
            if fit <= workunit.tasks.len() * most_of_one_owner && self.used_up(workunit, &further) == fit {
                stranded.entry(required).or_insert((0, workunit)).0 += 1;
            }
        }
        let Some((required, &(count, example))) = stranded.iter().max_by_key(|(_, (count, _))| *count) else {
            return self.why_all_starve();
        };
        let others = stranded.values().map(|(count, _)| count).sum::<usize>() - count;
        let others = if others > 0 { format!(", and {others} for similar reasons") } else { String::new() };
        Some(format!(
            "{}: {count}{others}",
            self.describe(example, fit_workers[required], !further.is_empty())
        ))
    }

    /// Whether the workunit can go on only if a worker takes one of its unsent tasks.
    fn only_waits(&self, workunit: &Workunit) -> bool {
        self.tasks_of(workunit).any(|task| task.state == TaskState::Unsent)
            && self.tasks_of(workunit).all(|task| task.whereabouts == Whereabouts::Nowhere)
    }

    /// Whether the worker is part of the project, or will be.
    fn is_staying(&self, worker: &Worker) -> bool {
        worker.leaves > self.now().max(worker.joins)
    }

    /// How many of the workers that could run the workunit are ruled out by its earlier tasks.
    fn used_up(&self, workunit: &Workunit, further: &FurtherWorkers) -> usize {
        let owners = self.tasks_of(workunit).filter_map(|task| Some(self.workers.owner(task.worker?)));
        let workers_of = |owner| further.get(&owner).into_iter().flatten().copied().chain([WorkerId(owner)]);
        let used: BTreeSet<_> = owners.flat_map(workers_of).collect();
        let staying = used.into_iter().filter(|&id| self.is_staying(&self.workers[id]));
        staying.filter(|&id| self.obstacle_to(workunit, id) == Some(Obstacle::AlreadyHad)).count()
    }

    /// `fit` is how many workers could run such a workunit.
    fn describe(&self, example: &Workunit, fit: usize, are_owners_shared: bool) -> String {
        let Settings { class, cores, quorum, .. } = example.settings;
        let name = &self.spec.workloads[example.workload].name;
        let class = class.map(|class| format!(" of class `{}`", self.workers.class_name(class)));
        let cores = (cores > 1).then(|| format!(" with {cores} cores"));
        let workers = format!("workers{}{}", class.unwrap_or_default(), cores.unwrap_or_default());
        let has_needs = self.spec.workloads[example.workload].needs.iter().any(|&need| need > 0);
        let workers = if has_needs { workers + " with its `needs`" } else { workers };
        if fit == 0 {
            format!("workunits of `{name}` with no {workers} left to run them")
        } else if fit < quorum as usize {
            format!("workunits of `{name}` with a quorum of {quorum}, where the {workers} number only {fit}")
        } else if are_owners_shared {
            format!("workunits of `{name}` that need another `owner` than those of all {fit} {workers}")
        } else {
            format!("workunits of `{name}` that need another answer after all {fit} {workers} have had them")
        }
    }

    /// A refusal may yet be lifted, so this is said only once nothing has finished for half the run, and
    /// only if no script has asked for a worker to be woken.
    fn why_all_starve(&self) -> Option<String> {
        let last_finish = self.meters.last_finish();
        let is_quiet = self.now() - last_finish > last_finish && !self.watchdog.has_tasks_on_workers();
        let mut staying = self.workers.iter().filter(|worker| self.is_staying(worker));
        (is_quiet && staying.all(|worker| worker.starving && worker.wake_at == Time::NEVER))
            .then(|| "the scheduler refuses every worker, or every task that it could have".to_owned())
    }
}
