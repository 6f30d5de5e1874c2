//! Reading ahead what the next few events will need. It changes nothing but speed.
//!
//! A large run waits mostly for memory. Reads that do not depend on each other overlap, so each
//! pass here takes one step along the pointers for all of the events at once.

use std::hint::black_box;

use smallvec::SmallVec;

use super::event::Event;
use super::*;

const AT_ONCE: usize = 32;
/// With fewer workers, a run stays close enough to the processor that reading ahead costs more than it saves.
pub(super) const WORTH_PREVIEWING: usize = 20_000;

impl World {
    #[inline(never)]
    pub(super) fn preview(&self, policy: &impl Policy) {
        let (mut workers, mut tasks) =
            (SmallVec::<[WorkerId; AT_ONCE]>::new(), SmallVec::<[TaskId; AT_ONCE]>::new());
        let mut read = 0;
        for event in self.events.upcoming().take(AT_ONCE) {
            if let Event::Worker(id) = event {
                let worker = &self.workers[id];
                read ^= worker.alarm.micros() ^ worker.speed.to_bits() ^ worker.activity as u64;
                read ^= (worker.records.len() ^ worker.running.len() ^ worker.finished.len()) as u64;
                workers.push(id);
            }
        }
        for id in workers {
            let (worker, (group, member)) = (&self.workers[id], self.membership(id));
            read ^= self.groups[group].layers.preview(member) ^ policy.preview(group, id);
            if let Some(&(_, task)) = worker.running.last().filter(|_| worker.alarm < worker.next_change) {
                tasks.push(task);
            }
        }
        for &task in &tasks {
            let task = &self.tasks[task];
            read ^= task.state as u64 ^ task.workunit.bits() ^ task.run_time.micros();
        }
        let workunits = || tasks.iter().map(|&task| &self.workunits[self.tasks[task].workunit]);
        for workunit in workunits() {
            read ^= u64::from(workunit.outstanding ^ workunit.settings.quorum) ^ workunit.created.micros();
            read ^= workunit.tasks.len() as u64 ^ u64::from(workunit.status == Status::Open);
        }
        for &sibling in workunits().flat_map(|workunit| workunit.tasks.iter().take(4)) {
            read ^= self.tasks[sibling].state as u64;
        }
        black_box(read);
    }
}
