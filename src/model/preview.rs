//! Fetching ahead what the next few events will need. It changes nothing but speed.
//!
//! A run waits mostly for memory. An event leads to a worker, that to a task, and that to a workunit,
//! its other tasks and their workers. Each step is taken for many events together, so that the
//! waits overlap.

use super::event::Event;
use super::unsent::Spot;
use super::*;
use crate::kernel::{LOOK_AHEAD, prefetch, seldom};

/// How many tasks at the head of a long lane are fetched at once.
const LANE_HEAD: usize = 16;
const LONG_QUEUE: usize = 1000;
/// Fewer workers than this stay near enough to the processor.
const MANY_WORKERS: usize = 20_000;
const MOST_SIBLINGS: usize = 4;
const MOST_QUEUED: usize = 8;

/// A short list that is filled without branching on what has only just been fetched. Once it is
/// full, new items take the places of old ones.
struct Picked<T, const N: usize = LOOK_AHEAD>([T; N], usize);

impl<T: Copy, const N: usize> Picked<T, N> {
    #[inline(always)]
    fn new(filler: T) -> Self {
        Picked([filler; N], 0)
    }

    #[inline(always)]
    fn push_if(&mut self, is_picked: bool, item: T) {
        self.0[self.1 % N] = item;
        self.1 += usize::from(is_picked);
    }

    #[inline(always)]
    fn items(&self) -> &[T] {
        &self.0[..self.1.min(N)]
    }
}

#[inline(never)]
pub(super) fn preview_events(run: &impl Policy) {
    let mut workers: Picked<_> = Picked::new(WorkerId(0));
    for event in run.events.upcoming() {
        match event {
            Event::Worker(id) => workers.push_if(true, id),
            Event::Deadline(task) => run.tasks.preview(task),
            _ => {}
        }
    }
    workers.items().iter().for_each(|&id| prefetch(&run.workers[id]));
    if seldom(run.network.is_some()) {
        run.network.iter().for_each(|network| network.preview_ports(workers.items()));
    }

    let (mut ending, mut stocked): (Picked<_>, Picked<_>) =
        (Picked::new(TaskId::NONE), Picked::new(WorkerId(0)));
    for &id in workers.items() {
        run.preview_worker(id);
        let (worker, (_, task)) = (&run.workers[id], run.workers[id].running.first());
        ending.push_if((task != TaskId::NONE) & (worker.alarm < worker.next_change), task);
        stocked
            .push_if(worker.queued.first().is_some() | ((task != TaskId::NONE) & run.checkpoints_matter), id);
    }
    if !stocked.items().is_empty() {
        preview_stocks(run, stocked.items());
    }
    preview_workunits(run, ending.items());
    preview_verdicts(run, ending.items());
}

/// A worker with a buffer looks through it at most of its events, and one that is interrupted at its tasks.
#[inline(never)]
fn preview_stocks(run: &impl Policy, workers: &[WorkerId]) {
    workers.iter().for_each(|&id| run.workers[id].queued.preview());
    let mut tasks: Picked<_, { 4 * LOOK_AHEAD }> = Picked::new(TaskId::NONE);
    for worker in workers.iter().map(|&id| &run.workers[id]) {
        let (_, running) = worker.running.first();
        if running != TaskId::NONE {
            tasks.push_if(true, running);
        }
        worker.queued.iter().take(MOST_QUEUED).for_each(|&task| tasks.push_if(true, task));
    }
    preview_workunits(run, tasks.items());
}

/// A workunit's other tasks matter only once one has answered, and so do their workers.
#[inline(always)]
fn preview_verdicts(run: &impl Policy, ending: &[TaskId]) {
    let mut answered: Picked<_> = Picked::new(WorkunitId::NONE);
    for workunit in ending.iter().map(|&task| run.tasks[task].workunit) {
        answered.push_if(run.workunits[workunit].returned > 0, workunit);
    }
    let siblings =
        || answered.items().iter().flat_map(|&id| run.workunits[id].tasks.iter().take(MOST_SIBLINGS));
    siblings().for_each(|&sibling| run.tasks.preview(sibling));
    if run.workers.len() < MANY_WORKERS {
        return;
    }
    let mut judged: Picked<_> = Picked::new(WorkerId(0));
    siblings().for_each(|&sibling| {
        let Task { state, worker, .. } = run.tasks[sibling];
        judged.push_if(state == TaskState::Pending, worker.unwrap_or(WorkerId(0)));
    });
    judged.items().iter().for_each(|&worker| prefetch(&run.workers[worker].group));
}

/// Now and then as a task is sent, fetches those that wait behind it. A short lane is in the cache already.
#[inline(always)]
pub(super) fn preview_lane(run: &impl Policy, sent: TaskId) {
    if seldom(run.unsent.len() > LONG_QUEUE) && run.gauges.tasks.sent().is_multiple_of(LANE_HEAD as u32 / 2) {
        preview_head(run, sent);
    }
}

#[inline(never)]
fn preview_head(run: &impl Policy, sent: TaskId) {
    let mut tasks: Picked<_, LANE_HEAD> = Picked::new(sent);
    let lane = run.unsent.lane(Spot::of(&run.workunits[run.tasks[sent].workunit], sent).lane);
    lane.iter().take(LANE_HEAD).for_each(|(_, task)| tasks.push_if(true, task));
    preview_workunits(run, tasks.items());
}

#[inline(always)]
fn preview_workunits(run: &impl Policy, tasks: &[TaskId]) {
    tasks.iter().for_each(|&task| run.tasks.preview(task));
    for workunit in tasks.iter().map(|&task| run.tasks[task].workunit) {
        run.workunits.preview(workunit);
        run.preview_workunit(workunit);
        run.network.iter().for_each(|network| prefetch(network.needs(workunit)));
    }
}
