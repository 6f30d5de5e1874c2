//! A worker's own transfers. It downloads one thing at a time and uploads one, so its line is only a
//! cap on a flow, and never a link that flows share.

use std::collections::VecDeque;

use super::transfers::{Purpose, TransferId};
use super::{FileId, Needs, Network, SiteId};
use crate::kernel::{Seed, Time};
use crate::model::{Decided, GroupSpec, TaskId, WorkerId, WorkunitId};

pub(super) const DOWN: usize = 0;
pub(super) const UP: usize = 1;

#[derive(Clone, Copy)]
struct Parcel {
    task: TaskId,
    bytes: f64,
    file: Option<FileId>,
    /// The other end. For a file, by default the nearest site that has it.
    peer: Option<SiteId>,
}

/// How far the first parcel of a queue has got.
#[derive(Clone, Copy, Default)]
enum Head {
    #[default]
    Unstarted,
    /// Since this time.
    Moving(TransferId, Time),
    /// With the bytes that are left.
    Paused(f64, Time),
    /// Its site is fetching the file.
    Waiting,
    Arrived,
}

#[derive(Default)]
struct Queue {
    parcels: VecDeque<Parcel>,
    head: Head,
}

pub(super) struct Port {
    site: SiteId,
    /// Infinite for a worker that uses its site's storage.
    line: f64,
    /// The files on the own disk of a worker with a line.
    disk: Vec<FileId>,
    queues: [Queue; 2],
}

impl Port {
    pub fn of_group(group: &GroupSpec, seed: Seed) -> impl Iterator<Item = Port> {
        let seed = seed.named(&group.name).named("line");
        (0..group.count.into()).map(move |number| {
            let drawn = group.access.line.as_ref().map(|law| law.draw(&mut seed.numbered(number).stream()));
            let line = drawn.map_or(f64::INFINITY, |line| line.clamp(f64::MIN_POSITIVE, f64::MAX));
            Port { site: group.access.site, line, disk: Vec::new(), queues: Default::default() }
        })
    }

    fn has_line(&self) -> bool {
        self.line.is_finite()
    }
}

impl Network {
    pub fn line(&self, worker: WorkerId) -> f64 {
        self.ports[worker.0 as usize].line
    }

    /// Whether a worker can read a file without a transfer.
    pub fn is_at_hand(&self, file: FileId, worker: WorkerId) -> bool {
        let port = &self.ports[worker.0 as usize];
        if port.has_line() { port.disk.contains(&file) } else { self.file(file).at.contains(&port.site) }
    }

    /// Whether bytes of a task's input are moving that would be lost if it left its worker.
    pub fn is_downloading(&self, task: TaskId, worker: WorkerId) -> bool {
        let queue = &self.ports[worker.0 as usize].queues[DOWN];
        matches!(queue.head, Head::Moving(..)) && queue.parcels[0].task == task
    }

    /// Has a task get a file from this site, unless it has begun to.
    pub fn choose_source(&mut self, task: TaskId, worker: WorkerId, file: FileId, site: SiteId) {
        let Queue { parcels, head } = &mut self.ports[worker.0 as usize].queues[DOWN];
        let mut unstarted = parcels.iter_mut().skip(usize::from(!matches!(head, Head::Unstarted))).rev();
        if let Some(parcel) = unstarted.find(|parcel| parcel.task == task && parcel.file == Some(file)) {
            parcel.peer = Some(site);
        }
    }

    /// Queues what a task lacks, and says whether there is anything.
    pub(super) fn queue_inputs(&mut self, task: TaskId, workunit: WorkunitId, worker: WorkerId) -> bool {
        let mut lacking = false;
        for index in 0..self.needs(workunit).reads.len() {
            let file = self.needs(workunit).reads[index];
            if !self.is_at_hand(file, worker) {
                lacking = true;
                let parcel = Parcel { task, bytes: self.file(file).size, file: Some(file), peer: None };
                self.ports[worker.0 as usize].queues[DOWN].parcels.push_back(parcel);
            }
        }
        self.queue_bytes(task, worker, DOWN, self.needs(workunit).input, self.server) || lacking
    }

    /// Queues what a task has made, and says whether there is anything. A worker without a line leaves
    /// its files at its own site.
    pub(super) fn queue_outputs(&mut self, task: TaskId, workunit: WorkunitId, worker: WorkerId) -> bool {
        let Needs { output, ref writes, .. } = *self.needs(workunit);
        let mut sending = false;
        for index in 0..writes.len() {
            let file = self.needs(workunit).writes[index];
            let parcel =
                Parcel { task, bytes: self.file(file).size, file: Some(file), peer: Some(self.server) };
            let port = &mut self.ports[worker.0 as usize];
            if port.has_line() {
                sending = true;
                port.disk.push(file);
                port.queues[UP].parcels.push_back(parcel);
            } else {
                let site = port.site;
                self.store(file, site);
            }
        }
        self.queue_bytes(task, worker, UP, output, self.server) || sending
    }

    /// Queues bytes that are a task's own, and says whether they have anywhere to go.
    pub(super) fn queue_bytes(
        &mut self,
        task: TaskId,
        worker: WorkerId,
        way: usize,
        bytes: f64,
        peer: SiteId,
    ) -> bool {
        let port = &mut self.ports[worker.0 as usize];
        let moves = bytes > 0.0 && (port.has_line() || port.site != peer);
        if moves {
            // A task's parcels stay together.
            let parcels = &mut port.queues[way].parcels;
            let later = parcels.iter().rev().position(|parcel| parcel.task == task).unwrap_or(0);
            parcels.insert(parcels.len() - later, Parcel { task, bytes, file: None, peer: Some(peer) });
        }
        moves
    }

    /// Gets the first parcel of a queue moving. Returns a task whose last parcel has just been dealt with.
    pub(super) fn advance_queue(
        &mut self,
        now: Time,
        worker: WorkerId,
        way: usize,
    ) -> Decided<Option<TaskId>> {
        loop {
            let port = &self.ports[worker.0 as usize];
            let (Queue { parcels, head }, site, line) = (&port.queues[way], port.site, port.line);
            let Some(&Parcel { task, bytes, file, peer }) = parcels.front() else { return Ok(None) };
            let wanted = file.filter(|_| way == DOWN);
            let (bytes, began) = match (*head, wanted) {
                (Head::Moving(..), _) => return Ok(None),
                (Head::Paused(left, began), _) => (left, began),
                (head, _)
                    if matches!(head, Head::Arrived)
                        || wanted.is_some_and(|file| self.is_at_hand(file, worker)) =>
                {
                    let queue = &mut self.ports[worker.0 as usize].queues[way];
                    queue.parcels.pop_front();
                    queue.head = Head::Unstarted;
                    match queue.parcels.front() {
                        Some(next) if next.task == task => continue,
                        _ => return Ok(Some(task)),
                    }
                }
                (Head::Waiting, _) => return Ok(None),
                (_, Some(file)) if self.file(file).keep && !port.has_line() => {
                    self.ports[worker.0 as usize].queues[way].head = Head::Waiting;
                    return self.stage(now, file, peer, site, Some(worker)).map(|()| None);
                }
                _ => (bytes, now),
            };
            let peer = match (peer, file) {
                (None, Some(file)) => self.nearest_copy(file, site)?,
                (peer, _) => peer.unwrap_or(self.server),
            };
            let route = if way == DOWN { self.route(peer, site) } else { self.route(site, peer) };
            let transfer = self.transfers.start(now, Purpose::Worker(worker, way), route, bytes, line);
            let queue = &mut self.ports[worker.0 as usize].queues[way];
            (queue.head, queue.parcels[0].peer) = (Head::Moving(transfer, began), Some(peer));
            self.stirred = true;
            return Ok(None);
        }
    }

    pub(super) fn end_parcel(&mut self, now: Time, worker: WorkerId, way: usize) {
        let port = &mut self.ports[worker.0 as usize];
        let Parcel { bytes, file, peer, .. } = port.queues[way].parcels[0];
        if let Head::Moving(_, began) = std::mem::replace(&mut port.queues[way].head, Head::Arrived) {
            self.count_transfer(now, began, bytes);
        }
        match file.zip(peer) {
            Some((file, peer)) if way == UP => self.store(file, peer),
            Some((file, _)) if self.file(file).keep => self.ports[worker.0 as usize].disk.push(file),
            _ => {}
        }
    }

    /// Stops a worker's own transfers, which go on later from where they are.
    pub(super) fn pause(&mut self, now: Time, worker: WorkerId) {
        for queue in &mut self.ports[worker.0 as usize].queues {
            if let Head::Moving(transfer, began) = queue.head {
                queue.head = Head::Paused(self.transfers.left(now, transfer), began);
                self.transfers.stop(now, transfer);
                self.stirred = true;
            }
        }
    }

    pub(super) fn drop_parcels(&mut self, now: Time, task: TaskId, worker: WorkerId) {
        for Queue { parcels, head } in &mut self.ports[worker.0 as usize].queues {
            if parcels.front().is_some_and(|first| first.task == task)
                && let Head::Moving(transfer, _) = std::mem::take(head)
            {
                self.transfers.stop(now, transfer);
                self.stirred = true;
            }
            parcels.retain(|parcel| parcel.task != task);
        }
    }

    /// The tasks whose outputs a worker has yet to upload. One may come several times.
    pub fn uploading(&self, worker: WorkerId) -> impl Iterator<Item = TaskId> {
        self.ports[worker.0 as usize].queues[UP].parcels.iter().map(|parcel| parcel.task)
    }
}
