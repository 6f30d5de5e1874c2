//! Using loaded scripts for another run of the same scenario, which saves parsing and lowering them again.

use super::rehearsal::Rehearsal;
use super::scripts::Scripts;
use crate::model::{Spec, World};
use crate::script::host::metrics::Metrics;
use crate::script::host::requirements::ScriptNeeds;
use crate::script::host::timers::Listener;
use crate::script::host::tracked::State;
use crate::script::host::{Host, Names};
use crate::script::source::syntax;
use crate::script::values::{Symbols, Type};

/// What the top levels left behind, all of which a run may change.
#[derive(Clone)]
pub struct Loaded {
    symbols: Symbols,
    names: Names,
    state: State,
    metrics: Metrics,
    listeners: Vec<Listener>,
    requirements: ScriptNeeds,
}

impl Scripts {
    /// Call before the first run. It keeps nothing if loading again could give something else, or would be seen.
    pub fn prepare_for_reuse(&mut self) {
        let (host, mut files) = (&self.cx.host, self.scripts.iter().flat_map(|script| &script.files));
        let is_seen = |name: &str| matches!(name, "print" | "debug" | "external");
        // Only the interpreter can hold a closure, whose captured variables would carry over from run to run.
        let is_typed = self.reports.iter().all(|hook| hook.not_lowered.is_none())
            && self
                .scripts
                .iter()
                .all(|it| host.state.columns(it.id).all(|(_, column)| column.ty() != Type::Unknown));
        let is_repeatable = is_typed
            && !(self.has_drawn_at_load || self.loaded_from.1.profile)
            && host.forecasts.forecasters.is_empty()
            && !files.any(|file| syntax::any_call(&file.ast, |call| is_seen(&call.name)));
        self.loaded = is_repeatable.then(|| Loaded {
            symbols: host.symbols.clone(),
            names: host.names.clone(),
            state: host.state.clone(),
            metrics: host.metrics.clone(),
            listeners: host.timers.listeners.clone(),
            requirements: host.requirements.clone(),
        });
    }

    /// Drops all that a run has left in them. `None` if they cannot be used again.
    pub fn cleared(mut self) -> Option<Scripts> {
        let Loaded { symbols, names, state, metrics, listeners, requirements } = self.loaded.clone()?;
        let used = std::mem::take(&mut self.cx.host);
        self.cx.host = Host {
            symbols,
            names,
            state,
            metrics,
            requirements,
            externals: used.externals,
            ..Host::default()
        };
        (self.cx.host.timers.listeners, self.cx.host.forecasts.wants_future) =
            (listeners, used.forecasts.wants_future);
        self.cx.growth = 0;
        Some(self)
    }

    /// Makes [cleared](Scripts::cleared) scripts what loading them with this seed would.
    pub fn reseed(&mut self, spec: &Spec, seed: u64) {
        self.cx.host.world = World::empty(spec);
        self.loaded_from.1.seed = seed;
        self.make_streams(spec, seed);
        let (attachments, options) = &self.loaded_from;
        self.rehearsal =
            self.cx.host.forecasts.wants_future.then(|| Rehearsal::new(attachments, options.clone()));
    }
}
