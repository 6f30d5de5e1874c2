//! Fetching ahead what the next few events will need. It changes nothing but speed.
//!
//! A run waits mostly for memory. An event leads to a worker, that to a task, and that to a workunit,
//! its other tasks and their workers. Each step is taken for many events together, so that the
//! waits overlap.

use super::event::Event;
use super::*;
use crate::kernel::LOOK_AHEAD;

const CACHE_LINE: usize = 64;
/// How many tasks at the head of a long lane are fetched at once.
const LANE_HEAD: usize = 16;
const LONG_QUEUE: usize = 1000;
const MOST_SIBLINGS: usize = 4;

/// Starts bringing a value into the cache, without waiting for it.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let first = std::ptr::from_ref(value).cast::<u8>();
    let size = size_of::<T>();
    (0..size)
        .step_by(CACHE_LINE)
        .for_each(|at| branches::prefetch_read_data::<u8, 0>(first.wrapping_add(at)));
    // A small value seldom straddles two lines.
    if size > CACHE_LINE / 2 && align_of::<T>() < CACHE_LINE {
        branches::prefetch_read_data::<u8, 0>(first.wrapping_add(size - 1));
    }
}

/// A short list that is filled without branching on what has only just been fetched.
struct Picked<T>([T; LOOK_AHEAD], usize);

impl<T: Copy> Picked<T> {
    fn new(filler: T) -> Self {
        Picked([filler; LOOK_AHEAD], 0)
    }

    #[inline(always)]
    fn push_if(&mut self, is_picked: bool, item: T) {
        self.0[self.1 % LOOK_AHEAD] = item;
        self.1 += usize::from(is_picked);
    }

    fn items(&self) -> impl Iterator<Item = T> {
        self.0[..self.1.min(LOOK_AHEAD)].iter().copied()
    }
}

#[inline(never)]
pub(super) fn preview_events(run: &impl Policy) {
    let mut workers = Picked::new(WorkerId(0));
    for event in run.events.upcoming() {
        let id = if let Event::Worker(id) = event { Some(id) } else { None };
        workers.push_if(id.is_some(), id.unwrap_or(WorkerId(0)));
    }
    workers.items().for_each(|id| prefetch(&run.workers[id]));
    let mut tasks = Picked::new(TaskId::NONE);
    for id in workers.items() {
        run.preview_worker(id);
        let (worker, (_, task)) = (&run.workers[id], run.workers[id].running.first());
        tasks.push_if((task != TaskId::NONE) & (worker.alarm < worker.next_change), task);
    }
    preview_workunits(run, &tasks);

    // Other tasks matter only once one has answered, and their workers only to a verdict.
    let mut answered = Picked::new(WorkunitId::NONE);
    for workunit in tasks.items().map(|task| run.tasks[task].workunit) {
        answered.push_if(run.workunits[workunit].returned > 0, workunit);
    }
    let siblings = |workunit: WorkunitId| run.workunits[workunit].tasks.iter().take(MOST_SIBLINGS);
    answered.items().flat_map(siblings).for_each(|&sibling| run.tasks.preview(sibling));
    let mut judged = Picked::new(WorkerId(0));
    answered.items().flat_map(siblings).for_each(|&sibling| {
        let Task { state, worker, .. } = run.tasks[sibling];
        judged.push_if(state == TaskState::Pending, worker.unwrap_or(WorkerId(0)));
    });
    judged.items().for_each(|worker| prefetch(&run.workers[worker].group));
}

/// Now and then as a task is sent, fetches those that wait behind it. A short lane is in the cache already.
#[inline(always)]
pub(super) fn preview_lane(run: &impl Policy, sent: TaskId) {
    if run.unsent.len() > LONG_QUEUE && run.gauges.tasks.sent().is_multiple_of(LANE_HEAD as u32 / 2) {
        preview_head(run, sent);
    }
}

#[inline(never)]
fn preview_head(run: &impl Policy, sent: TaskId) {
    let mut tasks = Picked::new(sent);
    let lane = run.unsent.lane(&run.workunits[run.tasks[sent].workunit]);
    lane.after(None).take(LANE_HEAD).for_each(|(_, task)| tasks.push_if(true, task));
    preview_workunits(run, &tasks);
}

#[inline(always)]
fn preview_workunits(run: &impl Policy, tasks: &Picked<TaskId>) {
    tasks.items().for_each(|task| run.tasks.preview(task));
    for workunit in tasks.items().map(|task| run.tasks[task].workunit) {
        run.workunits.preview(workunit);
        run.preview_workunit(workunit);
    }
}
