//! What the hooks that match tasks with workers depend on, as far as the check could tell. From this the model
//! knows which of their answers it may keep.

use super::scripts::Scripts;
use crate::model::{Kind, Selection, TaskId, WorkerId};
use crate::script::hooks::catalogue::HookId;
use crate::script::host::tracked::{Field, OwnerKey};
use crate::script::interpreter::engine;
use crate::script::lower::Inputs;
use crate::script::table::{Constancy, Table};
use crate::script::values::{Native, TaskRef, Type, Value, WorkunitRef};

/// Something that a hook reads of its task.
#[derive(Clone, Copy, PartialEq)]
enum Fact {
    /// An entry of the table, with the word of its second argument if it has one.
    Entry(usize, Option<u64>),
    Tracked(Field),
}

/// What some hooks depend on together. A hook that does more than can be described so has no such summary.
#[derive(Default)]
struct Summary {
    facts: Vec<Fact>,
    /// Whether they read more of the task than the facts.
    reads_other_facts: bool,
    reads_worker: bool,
    /// Whether they read state of the run or a batch.
    reads_shared_state: bool,
    /// Whether they read something that changes without notice, such as the time.
    reads_changing: bool,
    writes_state: bool,
    passes_over: bool,
    columns: Vec<usize>,
}

#[derive(Default)]
pub struct Dependence {
    pub selection: Selection,
    /// Whether `accept` gives one answer for all tasks of a workload, class and priority.
    pub is_accept_uniform: bool,
    /// The facts that `accept` reads, and those that it or `score` does.
    facts: [Vec<Fact>; 2],
    /// The tracked state that any of the hooks reads or writes.
    columns: Vec<usize>,
}

fn holds(ty: Type, handle: Type) -> bool {
    ty == handle || ty.parts().into_iter().any(|part| holds(part, handle))
}

impl Scripts {
    /// Call once all the scripts are attached.
    pub(super) fn find_dependence(&self) -> Dependence {
        use HookId::{Accept, Admit, Allowance, Score};
        let table = engine::table();
        let [accept, score, both, gates] =
            [&[Accept][..], &[Score], &[Accept, Score], &[Admit, Allowance, Accept]]
                .map(|hooks| self.summary(&table, hooks));
        let (Some(accept), Some(score), Some(both)) = (accept, score, both) else {
            return Dependence::default();
        };

        let is_shared_by_tier = |fact: &Fact| match *fact {
            Fact::Entry(entry, _) => ["workload", "class", "priority"].contains(&table.entries()[entry].name),
            Fact::Tracked(_) => false,
        };
        let is_accept_uniform =
            !accept.writes_state && !accept.reads_other_facts && accept.facts.iter().all(is_shared_by_tier);
        let scores_tasks_alone = self.defined[Score as usize]
            && !(score.reads_worker || score.reads_shared_state || score.reads_changing || both.writes_state)
            && (is_accept_uniform || !accept.passes_over);
        let is_steady = gates.as_ref().is_some_and(|gates| !gates.reads_changing && !gates.reads_other_facts)
            && !score.writes_state
            && [HookId::Request, HookId::OnRequest, HookId::OnReply]
                .iter()
                .all(|&id| !self.defined[id as usize]);
        Dependence {
            selection: Selection { scores_tasks_alone, has_kinds: !both.reads_other_facts, is_steady },
            is_accept_uniform,
            columns: gates.into_iter().flat_map(|gates| gates.columns).chain(both.columns).collect(),
            facts: [accept.facts, both.facts],
        }
    }

    fn summary(&self, table: &Table, hooks: &[HookId]) -> Option<Summary> {
        let mut summary = Summary::default();
        for bound in hooks.iter().flat_map(|&id| self.owners.scheduler.of(id)) {
            self.add_inputs(&mut summary, table, bound.inputs.as_ref()?)?;
        }
        Some(summary)
    }

    fn add_inputs(&self, summary: &mut Summary, table: &Table, inputs: &Inputs) -> Option<()> {
        let is_work = |ty: &Type| matches!(ty, Type::Task | Type::Workunit);
        summary.writes_state |= inputs.writes_state;
        for &(index, argument) in &inputs.calls {
            let entry = &table.entries()[index];
            let is_changing = entry.constancy? == Constancy::Changing;
            summary.reads_changing |= is_changing;
            summary.reads_worker |= entry.params.contains(&Type::Worker);
            summary.passes_over |= entry.name == "pass_over";
            match (&entry.params[..], argument) {
                _ if !entry.params.iter().any(is_work) || entry.returns == Type::Workunit => {}
                ([_], _) | ([_, Type::Text], Some(_)) if !is_changing => {
                    summary.facts.push(Fact::Entry(index, argument))
                }
                _ => summary.reads_other_facts = true,
            }
        }
        for &number in &inputs.columns {
            let column = self.cx.host.state.column(number);
            // Through a stored handle, a hook could read or recognise other work than its own.
            if [Type::Task, Type::Workunit].into_iter().any(|handle| holds(column.ty(), handle)) {
                return None;
            }
            summary.reads_changing |= holds(column.ty(), Type::Worker) || holds(column.ty(), Type::Record);
            summary.columns.push(number);
            match column.owner {
                Type::Workunit if column.ty().is_word() => summary.facts.push(Fact::Tracked(column.field)),
                Type::Workunit => summary.reads_other_facts = true,
                Type::Worker | Type::Record => summary.reads_worker = true,
                _ => summary.reads_shared_state = true,
            }
        }
        Some(())
    }

    /// A `score` that cannot tell tasks apart, or never did, has done nothing. Call as the run ends.
    pub(super) fn note_idle_scores(&mut self) {
        const TIED: &str = "tasks that its `score` tells apart (a workload's estimates are all equal unless it has an `estimate_factor`)";
        const BLIND: &str = "a `score` that reads the task (it ranks tasks for the worker that asks; `admit` and `plan` choose among workers)";
        for bound in self.owners.scheduler.of(HookId::Score) {
            let mut reads = Summary::default();
            let is_known =
                bound.inputs.as_ref().and_then(|it| self.add_inputs(&mut reads, &engine::table(), it));
            let tells_tasks_apart = !reads.facts.is_empty() || reads.reads_other_facts || reads.writes_state;
            let host = &mut self.cx.host;
            let need = match is_known {
                Some(()) if reads.reads_worker && !tells_tasks_apart => BLIND,
                _ if host.world.has_only_tied_scores() => TIED,
                _ => continue,
            };
            host.requirements.note_unmet(bound.attachment, host.symbols.intern(need));
        }
    }

    /// See [`Policy::kind`](crate::model::Policy::kind).
    pub(super) fn kind_of(&mut self, task: TaskId, for_score: bool) -> Kind {
        let (host, table, mut kind) = (&mut self.cx.host, engine::table(), Kind::new());
        let workunit = host.world.tasks[task].workunit;
        host.sees_truth = true;
        for &fact in &self.dependence.facts[usize::from(for_score)] {
            match fact {
                Fact::Tracked(field) => {
                    kind.push(
                        host.state.word(field, OwnerKey { index: workunit.slot(), handle: workunit.bits() }),
                    );
                }
                Fact::Entry(index, argument) => {
                    let entry = &table.entries()[index];
                    let receiver = match entry.params[0] {
                        Type::Task => TaskRef::from(task).into_value(),
                        _ => WorkunitRef::from(workunit).into_value(),
                    };
                    let mut args = [receiver, Value::Word(&Type::Text, argument.unwrap_or(0))];
                    // No number, name or handle has the word that stands for a fact that the task lacks.
                    kind.push(
                        entry.call(host, &mut args[..entry.params.len()]).map_or(u64::MAX, Value::into_word),
                    );
                }
            }
        }
        kind
    }

    /// See [`Policy::note_changes`](crate::model::Policy::note_changes).
    pub(super) fn pass_on_changes(&mut self) -> bool {
        let host = &mut self.cx.host;
        if self.dependence.columns.is_empty() {
            return false;
        }
        // What the check found no longer holds once state has changed its type.
        if host.state.has_widened() {
            self.dependence = Dependence::default();
            host.world.forget_answers();
            return true;
        }
        let Some(changes) = host.state.watch(&self.dependence.columns) else {
            host.world.forget_answers();
            return true;
        };
        let has_changed = changes.len() > 0;
        for (owner, handle) in changes {
            match owner {
                Type::Workunit => host.world.reconsider_workunit(WorkunitRef(handle).into()),
                Type::Worker => host.world.reconsider_worker(WorkerId(handle as u32)),
                Type::Record => {
                    host.world.reconsider_worker(host.world.workers.record_of_index(handle as usize).0)
                }
                _ => host.world.reconsider_all_workers(),
            }
        }
        has_changed
    }
}
