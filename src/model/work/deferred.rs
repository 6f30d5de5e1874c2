//! A long run of like workunits at time zero is counted and numbered at once, but each is made only as the queue
//! comes near it. Nothing can tell the difference, since whatever looks further into the queue has them all made first.

use crate::kernel::Time;
use crate::model::network::Provenance;
use crate::model::{Policy, Task, TaskState, Workunit, World};

/// So many of them are always in the queue.
const AHEAD: u32 = 256;

/// The workunits of a workload that have yet to be made. Each has one task.
#[derive(Clone, Copy, Default)]
pub(super) struct Deferred {
    left: u32,
    /// The numbers of the next workunit and of its task.
    workunit: u32,
    task: u32,
}

/// Brings in a workload's `initial` workunits in this way, if it can be done. That needs every worker that asks to
/// take the first of them, and no script to hear of one before it is sent.
pub(super) fn defer_initial(policy: &mut impl Policy, workload: usize) -> bool {
    let is_unwatched = policy.takes_first_task() && !policy.heard().created;
    let world = policy.world_mut();
    let (spec, settings) = (&world.spec.workloads[workload], world.arrivals[workload].settings);
    let are_alike =
        spec.cores.is_none() && spec.jobs.is_none() && spec.batch.is_none() && spec.every.is_none();
    let is_single = settings.replicas.max(settings.quorum) == 1 && settings.max_total > 0;
    let is_plain_run = world.spec.cache.is_none() && world.spec.duration.is_none() && !world.keeps_journal();
    let left = spec.initial;
    if !(is_unwatched && are_alike && is_single && is_plain_run && left > AHEAD) {
        return false;
    }
    let Some((workunit, task)) = world.workunits.reserve_numbers(left).zip(world.tasks.reserve_numbers(left))
    else {
        return false;
    };
    let any = Workunit::new(workload, settings, Time::ZERO, world.spec.warmup == Time::ZERO);
    for _ in 0..left {
        world.meters.chain_created(workload, Time::ZERO);
        world.meters.workunit_created(&any);
        world.meters.task_changed(&any, None, TaskState::Unsent, world.events.now());
    }
    world.checkpoints.matter |= settings.loses_work();
    world.arrivals[workload].deferred = Deferred { left, workunit, task };
    (0..AHEAD).for_each(|_| world.make_deferred(workload));
    true
}

impl World {
    pub(in crate::model) fn has_deferred(&self, workload: usize) -> bool {
        self.arrivals[workload].deferred.left > 0
    }

    /// Call before looking past the head of the queue.
    pub(in crate::model) fn make_all_deferred(&mut self) {
        for workload in 0..self.arrivals.len() {
            while self.has_deferred(workload) {
                self.make_deferred(workload);
            }
        }
    }

    /// Call as a task leaves the queue, if its workload [has any](World::has_deferred).
    pub(in crate::model) fn make_deferred(&mut self, workload: usize) {
        let arrivals = &mut self.arrivals[workload];
        let Deferred { left, workunit, task } = arrivals.deferred;
        arrivals.deferred = Deferred { left: left - 1, workunit: workunit + 1, task: task + 1 };
        let (settings, ordinal) = arrivals.draw_next(&self.spec.workloads[workload]);
        let made = Workunit::new(workload, settings, Time::ZERO, self.spec.warmup == Time::ZERO);
        let id = self.workunits.insert_as(workunit, Workunit { ordinal, outstanding: 1, ..made });
        self.assign_files(id, Provenance::Arrival(None));
        let task = self.tasks.insert_as(task, Task::new(id, false));
        self.workunits[id].tasks.push(task);
        self.enqueue_unannounced(task);
    }
}
