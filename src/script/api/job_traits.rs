//! Facts about a workunit, from its file, its workload's `traits` or a script.

use indexmap::IndexSet;

use crate::model::{TraitValue, WorkloadSpec};
use crate::script::host::job_traits::GivenTrait;
use crate::script::host::{Host, not_a};
use crate::script::table::Table;
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::Vocabulary;
use crate::script::values::{Symbol, WorkunitRef};

pub fn declare(t: &mut Table) {
    t.function("job_traits()", "The names of the traits that any workload has.", |h: &mut Host| {
        let names: IndexSet<_> = h.world.spec.workloads.iter().flat_map(WorkloadSpec::trait_names).collect();
        Ok(names.into_iter().map(|name| h.symbols.intern(name)).collect::<Vec<_>>())
    })
    .gives(Vocabulary::JobTrait);
    t.method(
        "has(name)",
        "Whether it has a value for this trait.",
        |h: &mut Host, w: WorkunitRef, name: Symbol| Ok(find(h, w, name)?.is_some()),
    );
    t.method(
        "number(job_trait)",
        "A trait that is a number.",
        |h: &mut Host, w: WorkunitRef, name: Symbol| match value(h, w, name)? {
            GivenTrait::Number(number) => Ok(number),
            GivenTrait::Text(_) => Err(Fault::new(format!("the trait `{}` is text", h.symbols.text(name)))
                .hint("read it with `workunit.text(name)`")),
        },
    );
    t.method(
        "text(job_trait)",
        "Any trait as text, so that a log's user 7 is `\"7\"`.",
        |h: &mut Host, w: WorkunitRef, name: Symbol| match value(h, w, name)? {
            GivenTrait::Number(number) => Ok(h.symbols.intern(&number.to_string())),
            GivenTrait::Text(text) => Ok(text),
        },
    );
    t.method(
        "set_trait(job_trait, value)",
        "Changes a trait that some workload has, for every script and for the later links of its chain.",
        |h: &mut Host, w: WorkunitRef, name: Symbol, number: f64| match number.is_nan() {
            true => Err(not_a("trait", number)),
            false => set(h, w, name, GivenTrait::Number(number)),
        },
    )
    .acts();
    t.method(
        "set_trait(job_trait, value)",
        "The same with text.",
        |h: &mut Host, w: WorkunitRef, name: Symbol, text: Symbol| set(h, w, name, GivenTrait::Text(text)),
    )
    .acts();
}

fn find(h: &mut Host, workunit: WorkunitRef, name: Symbol) -> Result<Option<GivenTrait>, Fault> {
    h.workunit(workunit)?;
    Ok(h.job_traits.get(workunit.into(), name).or_else(|| {
        Some(match h.world.trait_of(&h.world.workunits[workunit.into()], h.symbols.text(name))? {
            TraitValue::Number(number) => GivenTrait::Number(number),
            TraitValue::Text(text) => GivenTrait::Text(h.symbols.intern(text)),
        })
    }))
}

fn value(h: &mut Host, workunit: WorkunitRef, name: Symbol) -> Result<GivenTrait, Fault> {
    find(h, workunit, name)?.ok_or_else(|| {
        Fault::new(format!("the trait `{}` has no value for this workunit", h.symbols.text(name)))
            .hint("test `workunit.has(name)`")
    })
}

fn set(h: &mut Host, workunit: WorkunitRef, name: Symbol, value: GivenTrait) -> Result<(), Fault> {
    h.workunit(workunit)?;
    h.act("set_trait")?.reconsider_workunit(workunit.into());
    h.job_traits.set(workunit.into(), name, value);
    Ok(())
}
