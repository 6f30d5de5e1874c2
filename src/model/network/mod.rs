//! Where data lies, and how it moves. A scenario without a network has none of this state.

mod cap_groups;
mod files;
mod max_min;
mod parcels;
mod ports;
mod route_flows;
mod routes;
mod spec;
mod star;
mod task_data;
mod transfers;
mod workunit_files;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

pub use spec::{Access, DataSpec, FileId, FileSpec, LinkSpec, MAX_SITES, NetworkSpec, SiteId};
pub(super) use task_data::{handle_network, upload};
pub(super) use workunit_files::Provenance;
pub use workunit_files::WorkunitFiles;

use super::{Histogram, Spec};
use crate::kernel::{Seed, Time};
use files::Catalogue;
use parcels::Queues;
use ports::Port;
use transfers::Transfers;
use workunit_files::Demands;

/// What moved after the warm-up.
#[derive(Clone, Debug, Default)]
pub struct NetworkTally {
    /// The bytes of the transfers that ended.
    pub bytes: f64,
    /// From the start of each to its end, pauses included.
    pub transfer_time: Histogram,
    /// In the order of [`NetworkSpec::links`].
    pub links: Vec<LinkTally>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct LinkTally {
    /// In both directions, whether or not the transfers ended.
    pub bytes: f64,
    /// The bytes that its busier direction carried, as a share of what it could have carried at full capacity.
    pub utilisation: Option<f64>,
}

pub struct Network {
    pub spec: Arc<NetworkSpec>,
    /// Where tasks' own inputs come from, and where their outputs go.
    pub server: SiteId,
    transfers: Transfers,
    catalogue: Catalogue,
    demands: Demands,
    /// One for each worker.
    ports: Vec<Port>,
    /// For each worker, the files on its own disk, if it has a line.
    disks: Vec<Vec<FileId>>,
    queues: Queues,
    /// The next change of each traced link: its time, the link, and its place in the trace.
    changes: BinaryHeap<Reverse<(Time, usize, usize)>>,
    /// For each link, the bandwidth that the scenario gives it, and the factor by which scripts have scaled that.
    levels: Vec<(f64, f64)>,
    /// The times of its events in the event queue, the soonest last. An event that comes too early does nothing.
    alarms: Vec<Time>,
    /// Whether the time of its next event may have changed.
    has_changed: bool,
    /// Whether a transfer is under way that can end.
    moving: bool,
    warmup: Time,
    /// When a steady stretch is yet to end, and once it has, the figures of the links until then.
    steady_until: Time,
    steady_links: Vec<LinkTally>,
    tally: NetworkTally,
}

impl Network {
    /// The network as it is at time zero, before it has workers.
    pub(super) fn new(model: &Spec, seed: Seed) -> Option<Box<Network>> {
        let spec = model.network.clone()?;
        let workers = model.workers.iter().map(|group| group.count as usize).sum();
        let mut network = Network {
            disks: vec![Vec::new(); workers],
            queues: Queues::new(workers),
            server: spec.server,
            transfers: Transfers::new(&spec, model.warmup),
            catalogue: Catalogue::new(&spec, &model.workloads),
            demands: Demands::new(&model.workloads, seed.named("workloads")),
            ports: model
                .workers
                .iter()
                .flat_map(|group| Port::of_group(group, seed.named("workers")))
                .collect(),
            changes: (0..spec.links.len()).map(|link| Reverse((Time::ZERO, link, 0))).collect(),
            levels: vec![(0.0, 1.0); spec.links.len()],
            alarms: Vec::new(),
            has_changed: true,
            moving: false,
            warmup: model.warmup,
            steady_until: model.steady_until(),
            steady_links: Vec::new(),
            tally: NetworkTally::default(),
            spec,
        };
        network.follow_traces(Time::ZERO);
        Some(Box::new(network))
    }

    pub fn latency(&mut self, from: SiteId, to: SiteId) -> Time {
        let route = self.route(from, to);
        self.transfers.latency(route)
    }

    /// The bytes a second that a transfer would get now if it were the only one. It is infinite within a site.
    pub fn bandwidth(&mut self, from: SiteId, to: SiteId) -> f64 {
        let route = self.route(from, to);
        self.transfers.bandwidth(route)
    }

    /// Sets a link's bandwidth to `factor` times what the scenario gives it. A factor of zero takes the link down.
    pub fn scale_link(&mut self, now: Time, link: usize, factor: f64) {
        self.levels[link].1 = factor;
        self.apply_level(now, link);
    }

    fn route(&mut self, from: SiteId, to: SiteId) -> usize {
        self.transfers.route(&self.spec, from, to)
    }

    fn next_change(&self) -> Time {
        self.changes.peek().map_or(Time::NEVER, |&Reverse((at, ..))| at)
    }

    fn follow_traces(&mut self, now: Time) {
        while self.next_change() <= now
            && let Some(Reverse((_, link, step))) = self.changes.pop()
        {
            let trace = &self.spec.links[link].bandwidth;
            self.levels[link].0 = trace[step].1;
            self.changes.extend(trace.get(step + 1).map(|&(next, _)| Reverse((next, link, step + 1))));
            self.apply_level(now, link);
        }
    }

    fn apply_level(&mut self, now: Time, link: usize) {
        let (bandwidth, factor) = self.levels[link];
        for channel in [2 * link, 2 * link + 1] {
            self.transfers.sharing.set_capacity(now, channel, (bandwidth * factor).min(f64::MAX));
        }
        self.has_changed = true;
    }

    /// Returns the time at which to schedule a new network event, or `None` if no event is needed before
    /// those that are already scheduled.
    fn new_alarm(&mut self, now: Time) -> Option<Time> {
        let next = self.transfers.next_event(now);
        self.moving = next != Time::NEVER;
        let next = next.min(self.next_change()).min(self.steady_until);
        let needed = next < self.alarms.last().copied().unwrap_or(Time::NEVER);
        needed.then_some(next).inspect(|&at| self.alarms.push(at))
    }

    fn count_transfer(&mut self, now: Time, began: Time, bytes: f64) {
        if began >= self.warmup {
            self.tally.bytes += bytes;
            self.tally.transfer_time.record(now - began);
        }
    }

    fn link_tallies(&mut self, now: Time) -> Vec<LinkTally> {
        let links = (0..self.spec.links.len()).map(|link| {
            let [(out, offered), (back, _)] =
                [2 * link, 2 * link + 1].map(|channel| self.transfers.sharing.usage(now, channel));
            LinkTally {
                bytes: out + back,
                utilisation: (offered > 0.0).then(|| (out.max(back) / offered).min(1.0)),
            }
        });
        links.collect()
    }

    fn close_steady_stretch(&mut self, now: Time) {
        if now >= self.steady_until {
            (self.steady_links, self.steady_until) = (self.link_tallies(now), Time::NEVER);
        }
    }

    /// If the run `is_steady`, its drain does not count in the utilisation of links.
    pub(super) fn into_tally(mut self, end: Time, is_steady: bool) -> NetworkTally {
        let mut links = self.link_tallies(end);
        for (link, steady) in links.iter_mut().zip(&self.steady_links).filter(|_| is_steady) {
            link.utilisation = steady.utilisation;
        }
        NetworkTally { links, ..self.tally }
    }
}
