//! The hooks of a run, filed under the scheduler, the workload or the group that they are attached to.

use crate::script::hooks::call::Hook;
use crate::script::hooks::catalogue::{HOOKS, HookId};
use crate::script::lower::Inputs;

/// A hook of one attachment.
pub struct Bound {
    pub hook: Hook,
    pub attachment: usize,
    pub streams: Streams,
    /// What it depends on, if the check could tell.
    pub inputs: Option<Inputs>,
}

/// Locates a hook's random streams in `Host::streams`. It has either one for all workers, or one for each.
#[derive(Clone, Copy, Default)]
pub struct Streams {
    /// The index that worker 0's stream would have. It may have wrapped around, since a group's first worker
    /// need not be worker 0.
    pub origin: usize,
    pub stride: usize,
}

impl Streams {
    pub fn of(self, worker: u32) -> usize {
        self.origin.wrapping_add(worker as usize * self.stride)
    }
}

/// The hooks attached to one owner, by [`HookId`], in the scenario's order.
#[derive(Default)]
pub struct Owned(pub [Vec<Bound>; HOOKS.len()]);

impl Owned {
    pub fn of(&self, hook_id: HookId) -> &[Bound] {
        &self.0[hook_id as usize]
    }
}

#[derive(Default)]
pub struct Owners {
    pub scheduler: Owned,
    pub workloads: Vec<Owned>,
    pub groups: Vec<Owned>,
}

impl Owners {
    pub fn all(&self) -> impl Iterator<Item = &Owned> {
        std::iter::once(&self.scheduler).chain(&self.workloads).chain(&self.groups)
    }

    /// The `validate` hooks that apply to a workload. Once the scripts are loaded, there is exactly one.
    pub fn validators(&self, workload: usize) -> impl Iterator<Item = &Bound> {
        self.workloads[workload].of(HookId::Validate).iter().chain(self.scheduler.of(HookId::Validate))
    }
}
