//! Workunits that depend on each other: links of a chain, and children of parents.

use crate::diagnostic::Problem;
use crate::model::engine::Step;
use crate::model::network::Provenance;
use crate::model::{ChainState, Decided, Failure, Notice, Policy, Status, Workunit, WorkunitId, World};

impl World {
    /// Makes the next link of a chain, or with `again` the same link once more. It takes over the
    /// settings, the place in a batch and the children of the one that has just finished.
    pub fn follow(&mut self, previous: WorkunitId, again: bool) -> Decided<WorkunitId> {
        let Workunit {
            workload, settings, link, chain_created, chain_age, chain, job, ordinal, batch, ..
        } = self.workunits[previous];
        if chain != ChainState::Deciding {
            let number = previous.number();
            return Err(Problem::new(match chain {
                ChainState::Followed => format!("workunit {number} already has a next link"),
                _ => format!("workunit {number} can be followed only from its `on_done` or `on_failed`"),
            }));
        }
        if self.workunits[previous].waiting_for > 0 {
            let message = format!("workunit {} cannot go on: a parent of it is not done", previous.number());
            return Err(Problem::new(message).hint("test `workunit.waiting_for == 0` first"));
        }
        let origin = match self.workunits[previous].status {
            Status::Done(canonical) if !again => self.tasks[canonical].worker,
            _ => self.workunits[previous].origin,
        };
        // A retry discards the link's own answer.
        let before = &self.workunits[previous];
        let follows_wrong = if again { before.follows_wrong } else { self.is_chain_wrong(before) };
        self.count_submission()?;
        let id = self.create_workunit(workload, settings)?;
        self.assign_files(id, Provenance::Follows(previous));
        self.workunits[previous].chain = ChainState::Followed;
        let children = std::mem::take(&mut self.workunits[previous].children);
        let next = &mut self.workunits[id];
        (next.link, next.chain_created, next.origin) = (link + u32::from(!again), chain_created, origin);
        next.chain_age = chain_age;
        (next.job, next.ordinal, next.children, next.follows_wrong) = (job, ordinal, children, follows_wrong);
        if let Some((batch, member)) = batch {
            self.join_batch(id, batch, member);
        }
        Ok(id)
    }

    /// Keeps a workunit that has no tasks yet from getting any until the parent's chain is done.
    pub fn add_parent(&mut self, child: WorkunitId, parent: WorkunitId) -> Decided<()> {
        let (number, of_parent) = (child.number(), parent.number());
        if !self.workunits[child].tasks.is_empty() {
            return Err(Problem::new(format!(
                "workunit {number} already has tasks, so it cannot wait for a parent"
            ))
            .hint("give it its parents in the hook that makes it"));
        }
        if let Some(path) = self.line_of_descent(child, parent) {
            let path: Vec<String> = path.iter().map(|id| id.number().to_string()).collect();
            return Err(Problem::new(format!(
                "workunits wait for each other in a cycle: {} → {number}",
                path.join(" → ")
            )));
        }
        match (self.workunits[parent].chain, self.workunits[parent].status) {
            (ChainState::Followed, _) => {
                return Err(Problem::new(format!(
                    "workunit {of_parent} has a next link; make that the parent"
                )));
            }
            (ChainState::Ended, Status::Done(_)) => {}
            (ChainState::Ended, _) => {
                self.workunits[child].waiting_for += 1;
                self.agenda.push(Step::Fail(child, Failure::Parent));
            }
            _ => self.link_parent(child, parent),
        }
        Ok(())
    }

    pub(in crate::model) fn link_parent(&mut self, child: WorkunitId, parent: WorkunitId) {
        self.workunits[parent].children.push(child);
        self.workunits[child].waiting_for += 1;
    }

    /// The workunits from one down to a descendant of it, if it is one.
    fn line_of_descent(&self, ancestor: WorkunitId, descendant: WorkunitId) -> Option<Vec<WorkunitId>> {
        let mut reached = indexmap::IndexMap::from([(ancestor.bits(), 0)]);
        let mut next = 0;
        while let Some(id) = reached.get_index(next).map(|(bits, _)| WorkunitId::from_bits(*bits)) {
            if id == descendant {
                let places = std::iter::successors(Some(next), |&place| (place > 0).then(|| reached[place]));
                let mut path: Vec<_> = places
                    .filter_map(|place| reached.get_index(place))
                    .map(|(bits, _)| WorkunitId::from_bits(*bits))
                    .collect();
                path.reverse();
                return Some(path);
            }
            for child in self.workunits.get(id).into_iter().flat_map(|workunit| &workunit.children) {
                reached.entry(child.bits()).or_insert(next);
            }
            next += 1;
        }
        None
    }

    fn end_chain(&mut self, id: WorkunitId) {
        let workunit = &self.workunits[id];
        self.meters.chain_ended(workunit, self.is_chain_wrong(workunit), self.events.now());
        let workunit = &mut self.workunits[id];
        workunit.chain = ChainState::Ended;
        let (done, batch) = (matches!(workunit.status, Status::Done(_)), workunit.batch);
        let children = std::mem::take(&mut workunit.children);
        for child in children {
            // A child with a failed parent is gone before its other parents end.
            if self.workunits.get(child).is_some() && done {
                self.workunits[child].waiting_for -= 1;
                self.agenda.push(Step::TopUp(child));
            } else if self.workunits.get(child).is_some() {
                self.agenda.push(Step::Fail(child, Failure::Parent));
            }
        }
        if let Some((batch, _)) = batch {
            self.count_in_batch(batch, done);
        }
    }
}

/// Lets scripts follow a finished workunit, and ends its chain if none does.
pub(in crate::model) fn conclude(policy: &mut impl Policy, id: WorkunitId) -> Decided<()> {
    let workunit = &mut policy.world_mut().workunits[id];
    if workunit.status != Status::Failed(Failure::Surplus) {
        workunit.chain = ChainState::Deciding;
        let is_done = matches!(workunit.status, Status::Done(_));
        policy.hear(if is_done { Notice::Done(id) } else { Notice::Failed(id) })?;
    }
    let world = policy.world_mut();
    if world.workunits[id].chain != ChainState::Followed {
        world.end_chain(id);
    }
    Ok(())
}
