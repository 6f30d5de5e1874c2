use super::handles;
use crate::model::{BatchId, MAX_OPEN_WORKUNITS};
use crate::script::host::requirements::Feature;
use crate::script::host::{Host, not_a};
use crate::script::table::Table;
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::Vocabulary;
use crate::script::values::{BatchRef, Symbol, WorkunitRef};

pub fn declare(t: &mut Table) {
    t.function(
        "submit_batch(workload, count)",
        "Makes a batch of workunits, each as `submit` would.",
        |h: &mut Host, name: Symbol, count: i64| {
            let (workload, count) = (h.workload(name)?, up_to(MAX_OPEN_WORKUNITS, count)?);
            h.requirements.supply(Feature::Batch, workload);
            h.act("submit_batch")?.submit_batch(workload, count).map(BatchRef::from)
        },
    )
    .acts();
    t.getter("in_batch", "Whether it belongs to a batch.", |h: &mut Host, w: WorkunitRef| {
        Ok(h.workunit(w)?.batch.is_some())
    });
    t.getter("batch", "The batch that it belongs to.", |h: &mut Host, w: WorkunitRef| {
        let (batch, _) = h.workunit(w)?.batch.ok_or_else(|| {
            Fault::new("the workunit belongs to no batch")
                .hint("give its workload a `batch`, or test `workunit.in_batch`")
        })?;
        Ok(BatchRef::from(batch))
    });
    t.getter("id", "Its number, from 0 in order of creation.", |_: &mut Host, b: BatchRef| {
        Ok(i64::from(BatchId::from(b).number()))
    });
    t.getter("exists", "False once its last workunit is forgotten.", |h: &mut Host, b: BatchRef| {
        Ok(h.world.batches.get(b.into()).is_some())
    });
    t.getter("workload", "The name of its workload.", |h: &mut Host, b: BatchRef| {
        Ok(h.names.workloads[h.batch(b)?.workload])
    })
    .gives(Vocabulary::Workload);
    t.getter("created", "When it was created.", |h: &mut Host, b: BatchRef| {
        h.batch(b).map(|batch| batch.created.seconds() - batch.age.seconds())
    });
    t.getter(
        "chains",
        "How many chains it has. A lone workunit is a chain of one.",
        |h: &mut Host, b: BatchRef| Ok(h.batch(b)?.members.len() as i64),
    );
    t.getter("done", "How many are done.", |h: &mut Host, b: BatchRef| Ok(i64::from(h.batch(b)?.done)));
    t.getter("failed", "How many have failed.", |h: &mut Host, b: BatchRef| {
        Ok(i64::from(h.batch(b)?.failed))
    });
    t.getter("open", "Whether it still waits for a chain.", |h: &mut Host, b: BatchRef| {
        Ok(!h.batch(b)?.over)
    });
    t.getter(
        "needed",
        "How many chains must be done for it to be; at first all.",
        |h: &mut Host, b: BatchRef| Ok(i64::from(h.batch(b)?.needed)),
    );
    t.setter(
        "needed",
        "Once that many are done, the rest are dropped as surplus.",
        |h: &mut Host, b: BatchRef, count: i64| {
            let count = up_to(h.batch(b)?.members.len() as u32, count)?;
            h.act("needed").map(|world| world.need(b.into(), count))
        },
    )
    .acts();
    t.method(
        "abort()",
        "Fails all of its open workunits, and stops their tasks.",
        |h: &mut Host, b: BatchRef| {
            h.batch(b)?;
            h.act("abort").map(|world| world.abort_batch(b.into()))
        },
    )
    .acts();
    t.getter("workunits", "Its open workunits. This looks at every chain.", |h: &mut Host, b: BatchRef| {
        h.batch(b)?;
        Ok(handles::<_, WorkunitRef>(h.world.open_members(b.into())))
    });
}

fn up_to(most: u32, count: i64) -> Result<u32, Fault> {
    let allowed = u32::try_from(count).ok().filter(|count| (1..=most).contains(count));
    allowed.ok_or_else(|| {
        not_a("number of workunits", count as f64).hint(format!("it must be from 1 to {most}"))
    })
}
