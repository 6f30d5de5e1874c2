//! Batches: chains that were submitted together, and are wanted together.

use super::out_of_numbers;
use crate::kernel::Time;
use crate::model::engine::Step;
use crate::model::{Decided, Failure, Id, Notice, Status, WorkunitId, World};

pub type BatchId = Id<Batch>;

/// The percentages of a batch whose times are reported.
pub const BATCH_MILESTONES: [u32; 4] = [50, 90, 99, 100];

#[derive(Debug)]
pub struct Batch {
    pub workload: usize,
    pub created: Time,
    /// If it was open at time zero: how long before that it was created, and its place in its workload's list.
    pub age: Time,
    pub(in crate::model) listed: Option<u32>,
    /// The latest link of each chain. A finished one may have been freed already.
    pub members: Vec<WorkunitId>,
    /// It is done once this many chains are, and the rest are then surplus.
    pub needed: u32,
    pub done: u32,
    pub failed: u32,
    /// Whether it is done, or has no chain left.
    pub over: bool,
    aborted: bool,
    milestones_passed: usize,
    /// How many of its workunits have not been freed. It is freed with the last of them.
    kept: u32,
    /// How many of a listed batch's places are filled. The others are waiting for their workunits to be restored.
    filled: u32,
}

impl World {
    pub(in crate::model) fn create_batch(
        &mut self,
        workload: usize,
        members: Vec<WorkunitId>,
    ) -> Decided<BatchId> {
        let count = members.len();
        let id = self.open_batch(workload, members)?;
        for member in 0..count {
            self.join_batch(self.batches[id].members[member], id, member as u32);
        }
        Ok(id)
    }

    /// Makes the batches of a workload's `in_progress`, for its workunits to rejoin.
    pub(super) fn reopen_batches(&mut self, workload: usize) -> Decided<Vec<BatchId>> {
        let Some(work) = self.spec.workloads[workload].in_progress.clone() else { return Ok(Vec::new()) };
        let mut open = vec![(0, Time::ZERO); work.batches.len()];
        for (batch, age) in work.workunits.iter().filter_map(|it| Some((it.batch? as usize, it.age))) {
            open[batch] = (open[batch].0 + 1, open[batch].1.max(age));
        }
        let forgotten = WorkunitId::from_bits(u64::MAX);
        let reopen = |(index, (count, age)): (usize, (u32, Time))| {
            let finished = work.batches[index].finished;
            let id = self.open_batch(workload, vec![forgotten; (finished + count) as usize])?;
            let batch = &mut self.batches[id];
            (batch.age, batch.listed, batch.done, batch.filled) =
                (age, Some(index as u32), finished, finished);
            // The places still to be filled keep the batch from being freed.
            batch.kept = count;
            // Nobody knows when the earlier milestones were passed.
            let passed =
                |&&percent: &&u32| u64::from(finished) * 100 >= u64::from(batch.needed) * u64::from(percent);
            batch.milestones_passed = BATCH_MILESTONES.iter().take_while(passed).count();
            Ok(id)
        };
        open.into_iter().enumerate().map(reopen).collect()
    }

    pub(super) fn rejoin_batch(&mut self, workunit: WorkunitId, id: BatchId) {
        self.join_batch(workunit, id, self.batches[id].filled);
        self.batches[id].filled += 1;
        self.batches[id].kept -= 1;
    }

    fn open_batch(&mut self, workload: usize, members: Vec<WorkunitId>) -> Decided<BatchId> {
        let (created, needed) = (self.now(), members.len() as u32);
        let batch = Batch {
            workload,
            created,
            age: Time::ZERO,
            listed: None,
            filled: 0,
            members,
            needed,
            done: 0,
            failed: 0,
            over: !self.accepts_arrivals(),
            aborted: false,
            milestones_passed: 0,
            kept: 0,
        };
        let id = self.batches.insert(batch).ok_or_else(|| out_of_numbers("batches"))?;
        if self.accepts_arrivals() {
            self.meters.batch_created(&self.batches[id]);
        }
        Ok(id)
    }

    /// Changes how many chains are needed, to at least one and at most all.
    pub fn need(&mut self, id: BatchId, count: u32) {
        let batch = &mut self.batches[id];
        batch.needed = count.clamp(1, batch.members.len() as u32);
        self.review_batch(id);
    }

    /// Fails every chain of it that is still going, and stops their tasks.
    pub fn abort_batch(&mut self, id: BatchId) {
        self.batches[id].aborted = true;
        for member in self.open_members(id).collect::<Vec<_>>() {
            self.fail(member, Failure::Script);
            self.workunits[member].tasks.clone().into_iter().for_each(|task| self.abort(task));
        }
    }

    pub fn open_members(&self, id: BatchId) -> impl Iterator<Item = WorkunitId> {
        let open = |member: &WorkunitId| {
            self.workunits.get(*member).is_some_and(|workunit| workunit.status == Status::Open)
        };
        self.batches[id].members.iter().copied().filter(open)
    }

    pub(in crate::model) fn join_batch(&mut self, workunit: WorkunitId, id: BatchId, member: u32) {
        self.workunits[workunit].batch = Some((id, member));
        let batch = &mut self.batches[id];
        batch.members[member as usize] = workunit;
        batch.kept += 1;
        if batch.aborted {
            self.agenda.push(Step::Fail(workunit, Failure::Script));
        } else if batch.over {
            self.agenda.push(Step::Fail(workunit, Failure::Surplus));
        }
    }

    pub(in crate::model) fn leave_batch(&mut self, id: BatchId) {
        self.batches[id].kept -= 1;
        if self.batches[id].kept == 0 {
            self.batches.remove(id);
        }
    }

    pub(in crate::model) fn count_in_batch(&mut self, id: BatchId, done: bool) {
        let batch = &mut self.batches[id];
        if !batch.over {
            *if done { &mut batch.done } else { &mut batch.failed } += 1;
            self.review_batch(id);
            self.agenda.notify(Notice::Batch(id));
        }
    }

    fn review_batch(&mut self, id: BatchId) {
        let now = self.now();
        let batch = &mut self.batches[id];
        if batch.over {
            return;
        }
        // Failed chains are not waited for, so the last milestone is the batch's end.
        let attainable = batch.needed.min(batch.members.len() as u32 - batch.failed);
        let passed =
            |percent: &u32| u64::from(batch.done) * 100 >= u64::from(attainable) * u64::from(*percent);
        while BATCH_MILESTONES.get(batch.milestones_passed).is_some_and(passed) {
            self.meters.milestone_reached(batch, batch.milestones_passed, now);
            batch.milestones_passed += 1;
        }
        let complete = batch.done >= batch.needed;
        batch.over = complete || (batch.done + batch.failed) as usize == batch.members.len();
        if batch.over {
            self.meters.batch_ended(batch, now);
        }
        if batch.over && !complete {
            self.meters.batch_failed(batch);
        }
        if complete {
            for member in self.open_members(id).collect::<Vec<_>>() {
                self.fail(member, Failure::Surplus);
            }
        }
    }
}
