//! Moving a task's inputs and outputs as it goes through its life. Without a network, each of these does nothing.

use super::parcels::Way;
use super::transfers::Purpose;
use super::{Provenance, SiteId};
use crate::model::engine::Event;
use crate::model::workers::hand_in;
use crate::model::{Decided, Happening, Outcome, Policy, Task, TaskId, WorkerId, WorkunitId, World};

impl World {
    pub fn draw_bytes(&mut self, workload: usize, is_output: bool) -> f64 {
        let spec = &self.spec.workloads[workload];
        self.network.as_mut().map_or(0.0, |network| network.draw_bytes(workload, spec, is_output))
    }

    pub(in crate::model) fn assign_files(&mut self, id: WorkunitId, origin: Provenance) {
        if let Some(network) = &mut self.network {
            let workload = self.workunits[id].workload;
            network.assign_files(id, workload, &self.spec.workloads[workload], origin);
        }
    }

    pub(in crate::model) fn queue_inputs(&mut self, id: TaskId, worker: WorkerId) {
        if let Some(network) = &mut self.network {
            let task = &mut self.tasks[id];
            task.lacks_input = network.queue_inputs(id, task.workunit, worker);
        }
    }

    /// Makes a task that has not started wait for further bytes from a site.
    pub fn add_input(&mut self, id: TaskId, worker: WorkerId, bytes: f64, from: SiteId) {
        if let Some(network) = &mut self.network {
            self.tasks[id].lacks_input |= network.queue_bytes(id, worker, Way::Down, bytes, from, false);
            self.give_turn(worker);
        }
    }

    /// Whether a task that has just ended must upload something before it can be reported.
    pub(in crate::model) fn queue_outputs(&mut self, id: TaskId, worker: WorkerId) -> bool {
        let Some(network) = &mut self.network else { return false };
        let Task { outcome, workunit, .. } = self.tasks[id];
        let uploads = matches!(outcome, Outcome::Correct(_) | Outcome::Wrong(_))
            && network.queue_outputs(id, workunit, worker);
        if uploads {
            self.tasks[id].is_uploading = true;
            self.meters.upload_began(self.workunits[workunit].workload, self.events.now());
        }
        uploads
    }

    fn end_upload(&mut self, id: TaskId) {
        let task = &mut self.tasks[id];
        if std::mem::take(&mut task.is_uploading) {
            self.meters.upload_ended(self.workunits[task.workunit].workload, self.events.now());
        }
    }

    pub(in crate::model) fn drop_transfers(&mut self, id: TaskId, worker: WorkerId) {
        if let Some(network) = &mut self.network {
            network.drop_parcels(self.events.now(), id, worker);
            self.end_upload(id);
        }
    }

    pub(in crate::model) fn pause_transfers(&mut self, worker: WorkerId) {
        if let Some(network) = &mut self.network {
            network.pause(self.events.now(), worker);
        }
    }

    /// Keeps an idle worker's downloads going.
    #[inline(always)]
    pub(in crate::model) fn download(&mut self, worker: WorkerId) -> Decided<()> {
        while let Some(network) = &mut self.network
            && !network.queues.is_empty(worker, Way::Down)
            && let Some(task) = network.advance_queue(self.events.now(), worker, Way::Down)?
        {
            self.tasks[task].lacks_input = false;
            self.note_task(Happening::TaskDownloaded, task);
        }
        Ok(())
    }

    /// Recomputes the rates and schedules the network's next event, once all of an instant's changes are
    /// made. Returns true if it scheduled an event for the present instant.
    pub(in crate::model) fn update_network(&mut self) -> bool {
        let Some(network) = &mut self.network else { return false };
        if !std::mem::take(&mut network.has_changed) {
            return false;
        }
        let alarm = network.new_alarm(self.events.now());
        alarm.inspect(|&at| self.events.schedule(at, Event::Network)) == Some(self.now())
    }

    pub(in crate::model) fn is_data_moving(&self) -> bool {
        self.watchdog.has_tasks_on_workers() && self.network.as_ref().is_some_and(|network| network.moving)
    }

    /// A link that is down, and that a transfer waits for.
    pub(in crate::model) fn broken_link(&self) -> Option<&str> {
        let network = self.network.as_ref()?;
        let channel = network.transfers.sharing.blocked().next()?;
        network.spec.links.get_index(channel / 2).map(|(name, _)| name.as_str())
    }
}

/// Keeps an idle worker's uploads going, and calls `hand_in` for each task whose last upload has finished.
#[inline(always)]
pub(in crate::model) fn upload(policy: &mut impl Policy, worker: WorkerId) -> Decided<()> {
    let now = policy.world().now();
    while let Some(network) = &mut policy.world_mut().network
        && !network.queues.is_empty(worker, Way::Up)
        && let Some(task) = network.advance_queue(now, worker, Way::Up)?
    {
        policy.world_mut().end_upload(task);
        policy.world_mut().note_task(Happening::TaskUploaded, task);
        hand_in(policy, task, worker)?;
    }
    Ok(())
}

/// Handles the network's event: links follow their traces, and transfers connect or end.
pub(in crate::model) fn handle_network(policy: &mut impl Policy) -> Decided<()> {
    let now = policy.world().now();
    if let Some(network) = &mut policy.world_mut().network {
        network.alarms.pop();
        network.has_changed = true;
        network.close_steady_stretch(now);
        network.follow_traces(now);
    }
    while let world = policy.world_mut()
        && let Some(network) = &mut world.network
        && let Some(purpose) = network.transfers.pop_ended(now)
    {
        match purpose {
            Purpose::Store(file, site) => {
                network.end_fetch(now, file, site).into_iter().for_each(|worker| world.give_turn(worker));
            }
            Purpose::Worker(worker, way) => {
                network.end_parcel(now, worker, way);
                world.give_turn(worker);
                if way == Way::Up {
                    upload(policy, worker)?;
                }
            }
        }
    }
    Ok(())
}
