//! A workload's `arrivals` and `in_progress`.

use std::collections::HashMap;
use std::sync::Arc;

use super::file;
use crate::diagnostic::Problems;
use crate::model::{GroupSpec, OpenWork, SentTask, WorkerId};
use crate::scenario::context::Context;
use crate::scenario::section::Section;
use crate::scenario::tree::Node;
use crate::trace::{ListedWork, Timetable, matching};

/// These say when workunits arrive, as `arrivals` does.
const RIVALS: [&str; 8] = ["initial", "every", "count", "max_unsent", "batch", "trace", "workflow", "etc"];

pub fn arrivals(workload: &mut Section, context: &Context) -> Option<Arc<Timetable>> {
    workload.get("arrivals")?;
    for key in RIVALS {
        if workload.get(key).is_some() {
            let hint = "the table says which workunits arrive, so remove one of them";
            workload.refuse(key, format!("`{key}` conflicts with `arrivals`"), hint);
        }
    }
    workload.optional("arrivals", |node| file::read::<Timetable>(node, context).map(|file| file.contents))
}

/// Reads the table, and finds each of its hosts among the workers.
pub fn in_progress(
    node: &Node,
    workload: usize,
    groups: &[GroupSpec],
    context: &Context,
) -> Result<Arc<OpenWork>, Problems> {
    let listed = file::read::<ListedWork>(node, context)?.contents;
    // A name that two groups have is of no use, and stands here for no worker.
    let (mut workers, mut first) = (HashMap::new(), 0);
    for group in groups {
        let names = group.table.as_ref().and_then(|table| table.columns.get("id"));
        for (row, names) in (0..group.count).filter_map(|row| Some((row, names?))) {
            let number = names.number(row as usize).map(|number| number.to_string());
            let name = matching(number.as_deref().or(names.text(row as usize)).unwrap_or_default());
            workers.entry(name).and_modify(|it| *it = None).or_insert(Some((WorkerId(first + row), group)));
        }
        first += group.count;
    }
    let find = |task: &SentTask<String>| {
        let refuse = |predicate: &str, hint: &str| {
            Err(node.problem(format!("the host `{}` {predicate}", task.worker.escape_debug())).hint(hint))
        };
        let SentTask { workunit, sent_ago, state, ended_ago, time_left, fraction_done, .. } = *task;
        match workers.get(&task.worker) {
            Some(&Some((worker, group))) if group.can_run(workload) => {
                Ok(SentTask { workunit, worker, sent_ago, state, ended_ago, time_left, fraction_done })
            }
            Some(Some(_)) => {
                refuse("has had a task of this workload", "add the workload to its group's `runs`")
            }
            Some(None) => refuse("is in several groups", "give each host an `id` of its own"),
            None => refuse("is none of the workers", "a host is named by the `id` in its group's `hosts`"),
        }
    };
    let tasks =
        listed.tasks.iter().filter(|_| context.are_groups_sound).map(find).collect::<Result<_, _>>()?;
    Ok(Arc::new(OpenWork { batches: listed.batches.clone(), workunits: listed.workunits.clone(), tasks }))
}
