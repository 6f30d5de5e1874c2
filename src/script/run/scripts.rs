//! A scenario's scripts, loaded and checked, with each hook filed under what it is attached to.

use std::path::Path;
use std::rc::Rc;

use indexmap::IndexMap;

use super::owners::{Bound, Owned, Owners, Streams};
use super::rehearsal::Rehearsal;
use super::reuse::Loaded;
use super::selection::Dependence;
use crate::diagnostic::{Problem, Problems, Source};
use crate::kernel::Seed;
use crate::model::{CustomMetric, Spec};
use crate::script::code::Cx;
use crate::script::hooks::catalogue::{HOOKS, Home, HookId};
use crate::script::hooks::usage::Usage;
use crate::script::host::requirements::Shortfall;
use crate::script::host::timers::Listener;
use crate::script::host::{Host, Stage};
use crate::script::load::{Options, Script};
use crate::script::lower::{self, Reach};
use crate::script::names::NameCheck;
use crate::script::source::attachment::{Attachment, Origin, Role};
use crate::script::source::{stdlib, syntax};

const DEFAULT_VALIDATOR: &str = "majority";

/// Whether a hook runs as machine code.
#[derive(Clone, Debug)]
pub struct HookReport {
    pub script: String,
    pub hook: &'static str,
    /// A warning at the line that keeps it in the interpreter.
    pub not_lowered: Option<Problem>,
    /// What it was lowered to, if the script was checked alone.
    pub ir: Option<String>,
}

pub struct Scripts {
    pub cx: Cx,
    pub owners: Owners,
    /// For each group, whether `plan` sends it its work.
    pub pushed: Vec<bool>,
    /// For each group, where the streams of each of its workers begin.
    pub group_streams: Vec<Streams>,
    /// For each hook, whether any script defines it.
    pub defined: [bool; HOOKS.len()],
    pub dependence: Dependence,
    /// The rehearsal to play as the run starts, if a script has called `foresee`.
    pub rehearsal: Option<Rehearsal>,
    /// What they were loaded from, for [`Scripts::reload`].
    pub(super) loaded_from: (Vec<Attachment>, Options),
    /// Whether a top level has made a random draw.
    pub(super) has_drawn_at_load: bool,
    /// Their state before any run, if they can be used for another.
    pub(super) loaded: Option<Loaded>,
    pub(super) scripts: Vec<Rc<Script>>,
    /// For each script.
    reaches: Vec<Reach>,
    unread_rates: Vec<Shortfall>,
    pub(super) reports: Vec<HookReport>,
}

impl Scripts {
    pub fn load(spec: &Spec, attachments: &[Attachment], options: Options) -> Result<Scripts, Problems> {
        let scripts = Scripts::attach_all(spec, attachments, options)?;
        let loaded: Vec<_> = scripts.scripts.iter().flat_map(|script| &script.files).collect();
        Problems::from(scripts.cx.host.requirements.impossible(&loaded)).or_ok(scripts)
    }

    /// Unlike [`Scripts::load`], this does not check that the scripts' requirements can be met, since a
    /// script that is not in `attachments` might meet them.
    pub fn attach_all(
        spec: &Spec,
        attachments: &[Attachment],
        options: Options,
    ) -> Result<Scripts, Problems> {
        let mut scripts = Scripts::new(spec);
        scripts.cx.host.externals = options.externals.clone();
        let mut problems = Problems::new();
        for attachment in attachments {
            if let Err(found) = scripts.attach(attachment, &options) {
                found.iter().for_each(|problem| problems.push(problem.clone()));
            }
        }
        for workload in 0..spec.workloads.len() {
            if scripts.owners.validators(workload).next().is_none() {
                let source = stdlib::get(DEFAULT_VALIDATOR)?.source();
                let role = Role::Workload(workload);
                scripts
                    .attach(&bare_attachment(DEFAULT_VALIDATOR, Origin::Stdlib, role, &source), &options)?;
            }
        }
        scripts.make_streams(spec, options.seed);
        scripts.dependence = scripts.find_dependence();
        scripts.unread_rates = scripts.find_unread_rates(spec);
        scripts.loaded_from = (attachments.to_vec(), options.clone());
        scripts.rehearsal =
            scripts.cx.host.forecasts.wants_future.then(|| Rehearsal::new(attachments, options));
        scripts
            .never_called()
            .chain(scripts.rival_validators(attachments))
            .for_each(|problem| problems.push(problem));
        problems.or_ok(scripts)
    }

    /// Checks the names that the hooks use, and the units of the traits that they compare.
    pub fn check_names(&self) -> Result<NameCheck, Problems> {
        let scripts: Vec<_> = self.scripts.iter().map(Rc::as_ref).zip(&self.reaches).collect();
        NameCheck::of_cell(&scripts, &self.cx.host)
    }

    /// Starts the same scripts afresh.
    pub fn reload(&mut self) -> Result<(), Problem> {
        let (attachments, options) = std::mem::take(&mut self.loaded_from);
        *self = Scripts::attach_all(&self.cx.host.world.spec, &attachments, options)
            .map_err(|all| all[0].clone())?;
        Ok(())
    }

    pub fn hooks(&self) -> Vec<HookReport> {
        self.reports.clone()
    }

    /// What each hook has cost so far, by the names of its script and itself, if that is profiled.
    pub fn usage(&self) -> impl Iterator<Item = (String, Usage)> {
        let hooks = self.owners.all().flat_map(|owned| owned.0.iter().flatten()).map(|bound| &bound.hook);
        hooks.filter_map(|hook| Some((format!("{}.{}", hook.script().name, hook.spec.name), hook.usage()?)))
    }

    /// The metrics that the scripts have declared.
    pub fn metrics(&self) -> &IndexMap<String, CustomMetric> {
        &self.cx.host.metrics.values
    }

    /// What the scripts needed and the run has lacked.
    pub fn shortfalls(&self) -> Vec<Shortfall> {
        self.cx.host.shortfalls().into_iter().chain(self.unread_rates.clone()).collect()
    }

    /// A group's rates of failure act only through a script, so without one its workers would be perfect unnoticed.
    fn find_unread_rates(&self, spec: &Spec) -> Vec<Shortfall> {
        const RATES: [&str; 5] =
            ["error_rate", "lost_rate", "valid_rate", "timeout_rate", "unsuccessful_rate"];
        let unread = spec.workers.iter().enumerate().filter(|(_, group)| group.count > 0).filter_map(
            |(index, group)| {
                let scripts = self
                    .scripts
                    .iter()
                    .filter(|it| !matches!(it.role, Role::Workers(other) if other != index));
                let sources: Vec<&Source> = scripts.flat_map(|script| script.sources()).collect();
                let rates = || group.trait_names().filter(|name| RATES.contains(name));
                let is_read =
                    rates().any(|rate| sources.iter().any(|it| it.text().contains(&format!("\"{rate}\""))));
                rates().next().filter(|_| !is_read).map(|rate| Shortfall {
                    script: rate.to_owned(),
                    need: format!("`worker_rates` among the scripts of `{}` to have any effect", group.name),
                })
            },
        );
        unread.collect()
    }

    /// Every file read, imports too.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.scripts.iter().flat_map(|script| script.sources())
    }

    fn new(spec: &Spec) -> Scripts {
        // A script that is checked alone has no scenario, but needs an owner.
        let owned = |count: usize| (0..count.max(1)).map(|_| Owned::default()).collect();
        Scripts {
            cx: Cx::new(Host::new(spec)),
            owners: Owners {
                workloads: owned(spec.workloads.len()),
                groups: owned(spec.workers.len()),
                ..Owners::default()
            },
            pushed: vec![false; spec.workers.len()],
            group_streams: Vec::new(),
            defined: [false; HOOKS.len()],
            dependence: Dependence::default(),
            rehearsal: None,
            loaded_from: Default::default(),
            has_drawn_at_load: false,
            loaded: None,
            scripts: Vec::new(),
            reaches: Vec::new(),
            unread_rates: Vec::new(),
            reports: Vec::new(),
        }
    }

    fn attach(&mut self, attachment: &Attachment, options: &Options) -> Result<(), Problems> {
        let seed = script_seed(&self.cx.host.world.spec, options.seed, attachment.role, &attachment.name);
        let host = &mut self.cx.host;
        (host.stage, host.stream, host.streams[0]) = (Stage::Loading, 0, seed.stream());
        host.pushed_groups.clear();
        host.timers.listeners.push(Listener::default());
        let script = Script::load(attachment, &mut self.cx, options)?;
        self.has_drawn_at_load |= self.cx.host.streams[0] != seed.stream();
        self.scripts.push(script.clone());

        let mut problems = Problems::new();
        let admitted = HookId::ALL.iter().filter(|id| id.spec().home.admits(attachment.role));
        let (ids, hooks): (Vec<HookId>, Vec<_>) =
            admitted.filter_map(|id| Some((id, script.hook(id.spec())?))).unzip();
        let (lowerings, reach) = lower::check(&script, &hooks, &mut self.cx)?;
        self.reaches.push(reach);
        let has_plan = ids.contains(&HookId::Plan);
        if !has_plan && !syntax::calls(&script.files[script.root()].ast, "push_to", 1).is_empty() {
            let message = format!("`{}` calls `push_to`, but has no `plan` for it to limit", script.name);
            problems.push(Problem::new(message).at(attachment.span.clone()));
        }
        for ((hook_id, mut hook), lowering) in ids.into_iter().zip(hooks).zip(lowerings) {
            let name = hook.spec.name;
            let not_lowered = lowering.as_ref().err().cloned();
            let ir =
                lowering.as_ref().ok().filter(|_| options.keeps_ir).map(|(it, _)| it.routine.to_string());
            self.reports.push(HookReport { script: script.name.clone(), hook: name, not_lowered, ir });
            let (lowered, inputs) = lowering.ok().unzip();
            if let Some(lowered) = lowered.filter(|_| !options.interpret) {
                hook.install(lowered);
            }

            let host = &mut self.cx.host;
            if matches!(hook_id, HookId::OnTimer | HookId::OnTimerWithPayload) {
                let listener = &mut host.timers.listeners[script.id];
                listener.takes_name_alone |= hook_id == HookId::OnTimer;
                (listener.payload_column, listener.may_submit) =
                    (script.payload_column, might_submit(&script));
            } else if hook_id == HookId::Plan {
                for (group, pushed) in self.pushed.iter_mut().enumerate() {
                    *pushed |= host.pushed_groups.is_empty() || host.pushed_groups.contains(&group);
                }
            }

            let owner = match attachment.role {
                Role::Scheduler => &mut self.owners.scheduler,
                Role::Workload(index) => &mut self.owners.workloads[index],
                Role::Workers(index) => &mut self.owners.groups[index],
            };
            if let Some(rival) = owner.of(hook_id).first().filter(|_| hook.spec.is_exclusive) {
                let message =
                    format!("`{}` and `{}` both define `{name}`", rival.hook.script().name, script.name);
                problems.push(
                    Problem::new(message).at(attachment.span.clone()).hint("only one script may decide this"),
                );
            }
            owner.0[hook_id as usize].push(Bound {
                hook,
                attachment: script.id,
                streams: Streams::default(),
                inputs: inputs.flatten(),
            });
            self.defined[hook_id as usize] = true;
        }
        problems.or_ok(())
    }

    /// Gives each hook a random stream, and each worker one for each of its group's worker hooks. A worker's streams
    /// are adjacent, so that they can be prefetched together.
    pub(super) fn make_streams(&mut self, spec: &Spec, seed: u64) {
        let (streams, mut first_worker) = (&mut self.cx.host.streams, 0);
        let seed_of = |bound: &Bound| {
            script_seed(spec, seed, bound.hook.script().role, &bound.hook.script().name)
                .named(bound.hook.spec.name)
        };
        let Owners { scheduler, workloads, groups } = &mut self.owners;
        let all = std::iter::once(scheduler).chain(workloads).chain(groups);
        for bound in all.flat_map(|owned| owned.0.iter_mut().flatten()) {
            bound.streams = Streams { origin: streams.len(), stride: 0 };
            // The two forms of `on_timer` share a name, and must not make the same draws.
            let has_payload = std::ptr::eq(bound.hook.spec, HookId::OnTimerWithPayload.spec());
            streams.push(seed_of(bound).numbered(has_payload.into()).stream());
        }
        self.group_streams.clear();
        for (owned, group) in self.owners.groups.iter_mut().zip(&spec.workers) {
            let own = owned.0.iter_mut().flatten();
            let mut hooks: Vec<_> = own.filter(|bound| bound.hook.spec.home == Home::Workers).collect();
            let (origin, stride) = (streams.len().wrapping_sub(first_worker * hooks.len()), hooks.len());
            for (place, bound) in hooks.iter_mut().enumerate() {
                bound.streams = Streams { origin: origin.wrapping_add(place), stride };
            }
            streams.reserve(group.count as usize * stride);
            let seeds: Vec<_> = hooks.iter().map(|bound| seed_of(bound)).collect();
            for member in 0..group.count.into() {
                streams.extend(seeds.iter().map(|seed| seed.numbered(member).stream()));
            }
            self.group_streams.push(Streams { origin, stride });
            first_worker += group.count as usize;
        }
    }

    /// A problem for each workload that has a validator of its own beside the scheduler's. Letting either win
    /// would leave the other with no effect on that workload.
    fn rival_validators(&self, attachments: &[Attachment]) -> impl Iterator<Item = Problem> {
        let workloads = self.cx.host.world.spec.workloads.iter().zip(&self.owners.workloads);
        workloads.filter_map(|(workload, owned)| {
            let general = self.owners.scheduler.of(HookId::Validate).first()?.hook.script();
            let own = owned.of(HookId::Validate).first()?.hook.script();
            let attachment = attachments.iter().find(|it| it.role == own.role && it.name == own.name)?;
            let message = format!(
                "`{}` and the scheduler's `{}` both define `validate` for `{}`",
                own.name, general.name, workload.name
            );
            Some(Problem::new(message).at(attachment.span.clone()).hint("only one script may decide this").hint(
                "to judge a workload differently, import its validator into the scheduler's script and test `workunit.workload`",
            ))
        })
    }

    /// A problem for each hook that is never called because `plan` pushes the work. Such a policy would seem
    /// to have no effect.
    fn never_called(&self) -> impl Iterator<Item = Problem> {
        let groups = self
            .owners
            .groups
            .iter()
            .zip(&self.pushed)
            .filter(|(_, pushed)| **pushed)
            .map(|(owned, _)| owned);
        let all_pushed = self.defined[HookId::Plan as usize] && self.pushed.iter().all(|&pushed| pushed);
        let owners = groups.chain(all_pushed.then_some(&self.owners.scheduler));
        let pulling = HookId::ALL.iter().filter(|id| id.spec().is_pull_only);
        owners.flat_map(move |owned| pulling.clone().flat_map(|&id| owned.of(id))).map(|bound| {
            let message = format!(
                "`{}` would never be called: these workers get their work from `plan`",
                bound.hook.spec.name
            );
            Problem::new(message)
                .at(bound.hook.span().clone())
                .hint("make the decision in `plan`, or leave some groups to pull with `push_to`")
        })
    }
}

/// Checks a script with no scenario, with its default parameters, in the role that its hooks suggest.
pub fn check_file(path: &Path) -> Result<Vec<HookReport>, Problems> {
    let source = Source::read(path)?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let attachment = |role| bare_attachment(&name, Origin::File(path.to_owned()), role, &source);
    let (spec, options) = (Spec::default(), Options { quiet: true, keeps_ir: true, ..Options::default() });

    let script = Script::load(&attachment(Role::Workload(0)), &mut Scripts::new(&spec).cx, &options)?;
    let defines = |home| HOOKS.iter().any(|spec| spec.home == home && script.hook(spec).is_some());
    let role = match () {
        () if defines(Home::Scheduler) || (defines(Home::Machines) && !defines(Home::Workers)) => {
            Role::Scheduler
        }
        () if defines(Home::Workers) => Role::Workers(0),
        () => Role::Workload(0),
    };
    let mut scripts = Scripts::new(&spec);
    scripts.attach(&attachment(role), &options)?;
    scripts.check_names()?.problems().or_ok(scripts.reports)
}

fn script_seed(spec: &Spec, seed: u64, role: Role, name: &str) -> Seed {
    let root = Seed::new(seed).named("scripts");
    let owner_seed = match role {
        Role::Scheduler => root,
        Role::Workload(index) => {
            root.named("workloads").named(spec.workloads.get(index).map_or("", |w| &w.name))
        }
        Role::Workers(index) => root.named("workers").named(spec.workers.get(index).map_or("", |g| &g.name)),
    };
    owner_seed.named(name)
}

fn bare_attachment(name: &str, origin: Origin, role: Role, source: &Source) -> Attachment {
    Attachment { name: name.to_owned(), origin, role, span: source.span_at(1, 1), params: Vec::new() }
}

/// Whether the script might submit work from a hook that can run while there is no work. A run without a
/// duration waits only for the timers of such scripts. This is only an optimisation: waiting for other
/// scripts' timers would give the same end time.
fn might_submit(script: &Script) -> bool {
    let files: Vec<_> = script.files.iter().map(|file| &file.ast).collect();
    let reached = syntax::names_reached(&files, &["on_timer", "on_request", "plan"]);
    ["submit", "submit_batch", "Fn"].iter().any(|&name| reached.contains(name))
}
