//! Searching a long queue without asking the policy about every task.
//!
//! If `score` depends only on the task, the queue is kept in that order. Otherwise it is kept by [`Kind`], and only
//! the first task of each kind is asked about. Either way, the search finds the task that asking about all would.

use indexmap::IndexSet;

use super::declines::note_changes;
use super::lanes::{Lane, Rank, Spot, descending};
use super::matching::{Offer, Search};
use super::queue_lists::Order;
use crate::model::collections::{Item, SortedList};
use crate::model::{Acceptance, Decided, Kind, Policy, TaskId, WorkerId, World};

/// Kinds are worth keeping apart if there are no more than this many, or if they have two tasks each on average.
const FEW_KINDS: usize = 8;

#[derive(Default)]
pub(super) struct Preferences {
    kinds: IndexSet<Kind>,
    /// How many searches are to do without the list, since it has been of no use.
    pause: usize,
}

/// The queue by lane and priority, and then by score or kind.
fn preferred(policy: &mut impl Policy) -> Option<SortedList> {
    note_changes(policy);
    let (selection, preferences) = (policy.selection(), &mut policy.world_mut().dispatch.preferences);
    if preferences.pause > 0 || !(selection.scores_tasks_alone || selection.has_kinds) {
        preferences.pause = preferences.pause.saturating_sub(1);
        return None;
    }
    let (mut listing, mut has_failed) = (policy.world_mut().take_listing(Order::Preferred)?, false);
    listing.refresh(|id| {
        let task = TaskId::from_bits(id);
        let Spot { lane, rank } = policy.world().cached_spot(task)?;
        let key = if selection.scores_tasks_alone {
            // The failure is reported only if a plain search comes to this task.
            let score = policy.score(WorkerId(0), task).ok().flatten();
            has_failed |= score.is_none();
            descending(score?)
        } else {
            let kind = policy.kind(task, true);
            policy.world_mut().dispatch.preferences.kinds.insert_full(kind).0 as u64
        };
        Some(Item::new([lane.number(), rank.tier, key], id))
    });
    let world = policy.world_mut();
    let (preferences, length) = (&mut world.dispatch.preferences, listing.list.len());
    if has_failed || preferences.kinds.len() > FEW_KINDS.max(length / 2) {
        *preferences = Preferences { pause: length, ..Preferences::default() };
        world.queue.listings.forget(Order::Preferred);
        return None;
    }
    Some(world.queue.listings.put(Order::Preferred, listing).list.clone())
}

/// Goes on with a search of a lane, from the task at `reached` through the others of its priority. Returns the rank
/// up to which they have all been dealt with.
pub(super) fn search_tier(
    policy: &mut impl Policy,
    search: &mut Search,
    lane: Lane,
    reached: Rank,
) -> Decided<Rank> {
    let queue = &policy.world().queue;
    let is_mostly_on_offer = search.offer == Offer::All || 2 * queue.fresh().len() > queue.cached().len();
    let Some(list) = is_mostly_on_offer.then(|| preferred(policy)).flatten() else { return Ok(reached) };
    let from = |key: u64, id: u64| {
        let items = list.from(Item::new([lane.number(), reached.tier, key], id));
        items.take_while(|item| item.key[..2] == [lane.number(), reached.tier])
    };
    let (worker, offer) = (search.worker, search.offer);
    let open = |world: &World, item: Item| {
        let task = TaskId::from_bits(item.id);
        let rank = reached.of_peer(task);
        let is_on_offer = offer == Offer::All || world.queue.fresh().contains(Spot { lane, rank });
        (is_on_offer && world.obstacle(world.tasks[task].workunit, worker).is_none()).then_some(rank)
    };

    if policy.selection().scores_tasks_alone {
        for item in from(0, 0) {
            if let Some(rank) = open(policy.world(), item)
                && search.consider(policy, rank, rank.task())? != Acceptance::Refuse
            {
                break;
            }
        }
        return Ok(reached.last_of_tier());
    }

    let (mut firsts, mut kind) = (Vec::new(), 0);
    while let Some(Item { key: [.., found], .. }) = from(kind, 0).next() {
        let mut later = from(found, reached.task().bits() + 1).take_while(|item| item.key[2] == found);
        firsts.extend(later.find_map(|item| open(policy.world(), item)));
        kind = found + 1;
    }
    firsts.sort_unstable();
    for rank in firsts {
        if search.ends_at(rank) || search.consider(policy, rank, rank.task())? == Acceptance::RefuseSimilar {
            break;
        }
        // A hook that has changed its own state may answer otherwise for the next task of a kind.
        if note_changes(policy) {
            return Ok(rank);
        }
    }
    Ok(reached.last_of_tier())
}
