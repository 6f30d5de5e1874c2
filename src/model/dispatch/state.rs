//! Where each worker stands in getting work, and whose turn it is in this instant.

use super::declines::Declines;
use super::preferences::Preferences;
use super::queue_lists::Order;
use super::server_queue::Takers;
use super::waiting_list::{Ticket, WaitingList, Workloads};
use crate::kernel::{Seed, Stream, Time};
use crate::model::collections::{Item, ShortQueue};
use crate::model::engine::Event;
use crate::model::{GroupSpec, Policy, Snapshot, Spec, Worker, WorkerId, World};
use crate::quantity::Distribution;

/// When a worker will next ask for work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::model) enum Demand {
    /// As soon as it is idle.
    Ready,
    /// At this time, or when it is next idle after it.
    Polling(Time),
    /// It is on the waiting list, and is offered each new task.
    Waiting(Ticket),
    /// It was refused, and asks again when one of its tasks changes state.
    Refused,
    /// When one of its tasks ends. It has all that it asked for.
    Satisfied,
}

/// A worker is on the waiting list exactly while its demand is [`Demand::Waiting`], and among the `turns`
/// exactly while it `has_turn`, apart from during the turn itself.
#[derive(Default)]
pub(in crate::model) struct Dispatch {
    pub(super) waiting: WaitingList,
    pub(super) declines: Declines,
    pub(super) preferences: Preferences,
    /// Whether two tasks that a worker could choose between have ever had different scores, if there has been a choice.
    pub(super) scores_differed: Option<bool>,
    /// The workers to which something has happened in this instant. Each then acts and sets its alarm once.
    pub(super) turns: ShortQueue<WorkerId>,
    groups: Vec<GroupRules>,
    pub(super) is_any_pushed: bool,
    /// Whether a pushed worker has come free or been woken since `plan` was last called.
    pub(super) is_plan_due: bool,
    /// The server is down until this time.
    server_back: Time,
    /// Whether the policy has an `on_request`.
    pub(super) hears_requests: bool,
    /// See [`Policy::has_usual_requests`].
    has_usual_requests: bool,
}

struct GroupRules {
    is_pushed: bool,
    retry: Retry,
}

/// When a group's workers ask again after a reply that fell short, unless a script says.
enum Retry {
    Never,
    After(Time),
    /// With a stream for each worker.
    Drawn(Distribution, Vec<Stream>),
}

impl Retry {
    fn new(spec: &GroupSpec, seed: Seed) -> Retry {
        let Some(delay) = &spec.retry else { return Retry::Never };
        match delay.bounds() {
            (least, most) if least == most => Retry::After(Time::from_seconds(least)),
            _ => {
                let streams = (0..spec.count).map(|member| seed.numbered(member.into()).stream());
                Retry::Drawn(delay.clone(), streams.collect())
            }
        }
    }
}

impl Dispatch {
    pub fn new(spec: &Spec, seed: Seed, policy: &impl Policy) -> Dispatch {
        let groups = spec.workers.iter().enumerate().map(|(index, group)| GroupRules {
            is_pushed: policy.traits(index).pushed,
            retry: Retry::new(group, seed.named(&group.name).named("retry")),
        });
        let groups: Vec<_> = groups.collect();
        Dispatch {
            is_any_pushed: groups.iter().any(|group| group.is_pushed),
            groups,
            hears_requests: policy.heard().request,
            has_usual_requests: policy.has_usual_requests(),
            ..Dispatch::default()
        }
    }

    /// Call once the workers' classes are final, and before any worker is on.
    pub fn open_waiting_list(&mut self, spec: &Spec, classes: usize) {
        self.waiting = WaitingList::new(spec, self.groups.iter().map(|group| group.is_pushed), classes);
    }

    pub fn server_back(&self) -> Time {
        self.server_back
    }

    pub fn request_plan(&mut self) {
        self.is_plan_due = true;
    }

    /// Whether the worker gets its work from `plan`, and so never asks.
    pub fn is_pushed(&self, worker: &Worker) -> bool {
        self.is_any_pushed && self.groups[worker.group as usize].is_pushed
    }

    pub fn give_turn(&mut self, id: WorkerId, worker: &mut Worker) {
        if !std::mem::replace(&mut worker.has_turn, true) {
            self.turns.push_back(id);
            self.declines.reopen(id, worker.demand);
        }
    }

    /// Makes the worker ask for work as soon as it can, or has `plan` called for it.
    pub fn wake(&mut self, id: WorkerId, worker: &mut Worker) {
        match worker.demand {
            Demand::Waiting(_) => worker.reconsider = true,
            _ => worker.demand = Demand::Ready,
        }
        self.give_turn(id, worker);
        self.is_plan_due |= self.is_pushed(worker);
    }

    /// A worker that was refused, or that passed over some tasks, may fare better with its new record.
    pub fn record_changed(&mut self, id: WorkerId, worker: &mut Worker) {
        if matches!(worker.demand, Demand::Refused | Demand::Waiting(_)) && !self.is_pushed(worker) {
            self.wake(id, worker);
        }
    }

    /// A waiting worker that is served goes to the back of the list.
    pub fn task_received(&mut self, id: WorkerId, worker: &mut Worker) {
        self.give_turn(id, worker);
        if matches!(worker.demand, Demand::Waiting(_)) {
            self.wait_if_free(id, worker);
        }
    }

    /// A worker that stops being idle asks again when it is back, unless it is sure to want nothing.
    pub fn worker_interrupted(&mut self, worker: &mut Worker) {
        let stays_satisfied = self.has_usual_requests && !worker.has_room();
        if matches!((worker.demand, stays_satisfied), (Demand::Waiting(_), _) | (Demand::Satisfied, false)) {
            self.set_demand(worker, Demand::Ready);
        }
    }

    pub(super) fn takers(&self) -> Takers {
        if self.waiting.has_pulling() { Takers::Waiting } else { Takers::None }
    }

    /// For any demand but [`Demand::Waiting`].
    #[inline(always)]
    pub(super) fn set_demand(&mut self, worker: &mut Worker, demand: Demand) {
        if let Demand::Waiting(ticket) = std::mem::replace(&mut worker.demand, demand) {
            self.waiting.leave(ticket, worker);
        }
    }

    /// A worker that is on the list already keeps its place. It is offered the workloads that are `wanted`, or
    /// else all that its group runs.
    pub(super) fn wait(&mut self, id: WorkerId, worker: &mut Worker, wanted: Option<Workloads>) {
        let held = if let Demand::Waiting(ticket) = worker.demand { Some(ticket) } else { None };
        worker.demand = Demand::Waiting(self.waiting.join(id, worker, held, wanted));
        if held.is_some_and(|held| worker.demand != Demand::Waiting(held)) {
            self.declines.reopen(id, worker.demand);
        }
    }

    /// Puts a worker with room for a task at the back of the list. Any other is satisfied.
    pub(super) fn wait_if_free(&mut self, id: WorkerId, worker: &mut Worker) {
        self.set_demand(worker, Demand::Satisfied);
        if worker.has_room() {
            self.wait(id, worker, None);
        }
    }

    /// The delay that the group's `retry` gives one of its members, if it has one.
    pub(super) fn draw_retry(&mut self, (group, member): (usize, usize)) -> Option<Time> {
        match &mut self.groups[group].retry {
            Retry::Never => None,
            Retry::After(delay) => Some(*delay),
            Retry::Drawn(delay, streams) => Some(Time::from_seconds(delay.draw(&mut streams[member]))),
        }
    }
}

impl World {
    /// Makes a worker ask for work as soon as it can, or has `plan` called for it.
    pub fn wake(&mut self, id: WorkerId) {
        self.dispatch.wake(id, &mut self.workers[id]);
    }

    /// Wakes a worker after a delay, in place of any wake that was put off before.
    pub fn wake_in(&mut self, id: WorkerId, delay: Time) {
        self.workers[id].wake_at = self.now() + delay.max(Time::TICK);
        self.give_turn(id);
    }

    /// Has the worker act, and set its alarm, before this instant ends.
    pub(in crate::model) fn give_turn(&mut self, id: WorkerId) {
        self.dispatch.give_turn(id, &mut self.workers[id]);
    }

    /// The first workers on the waiting list, longest idle first. If any group is pushed, only those of such groups.
    pub fn idle_workers(&mut self, limit: Option<usize>) -> Snapshot {
        let (is_pushed, waiting) = (self.dispatch.is_any_pushed, &mut self.dispatch.waiting);
        let length = waiting.len(is_pushed);
        let Some(mut listing) = limit.map_or_else(|| waiting.listings.take((), length), |_| None) else {
            return Snapshot::Copied(waiting.first(is_pushed, limit.unwrap_or(length)).collect());
        };
        if listing.is_new() {
            listing.fill(waiting.first(is_pushed, length));
        }
        listing.refresh(|id| match self.workers[WorkerId(id as u32)].demand {
            Demand::Waiting(ticket) if waiting.is_pushed(ticket) == is_pushed => {
                Some(Item::new([ticket.position(), 0, 0], id))
            }
            _ => None,
        });
        Snapshot::of_sorted(&waiting.listings.put((), listing).list)
    }

    /// Whether there have been choices between tasks, and their scores were equal every time.
    pub fn has_only_tied_scores(&self) -> bool {
        self.dispatch.scores_differed == Some(false)
    }

    /// Has a waiting worker offered tasks like those that it has declined.
    pub fn reconsider_worker(&mut self, id: WorkerId) {
        self.dispatch.declines.reopen(id, self.workers[id].demand);
    }

    pub fn reconsider_all_workers(&mut self) {
        self.dispatch.declines.reopen_all();
    }

    /// Drops all that has been kept of the policy's answers.
    pub fn forget_answers(&mut self) {
        self.reconsider_all_workers();
        self.queue.listings.forget(Order::Preferred);
        self.queue.revision += 1;
    }

    /// Takes the server down for a while. It hears no report and no request until then.
    pub fn outage(&mut self, length: Time) {
        self.dispatch.server_back = self.dispatch.server_back.max(self.now() + length);
        self.events.schedule(self.dispatch.server_back, Event::Recovery);
    }

    pub fn is_server_up(&self) -> bool {
        self.dispatch.server_back <= self.now()
    }
}
