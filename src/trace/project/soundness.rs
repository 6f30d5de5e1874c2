//! Whether a project's tables belong together, and are whole.
//!
//! A dump that is cut short between two rows looks like a whole one, so it can be told only from the other tables.
//! Those were dumped one after another while the server ran, so the newest rows of one may be missing from the next.

use super::tables::{Loader, Missing};
use super::{NO_HOST, Tables, UnixTime};
use crate::diagnostic::Problem;
use crate::trace::text::notes::oddities;

/// The dumps of one project are taken to have been made within this many seconds.
const DUMPING_TIME: u32 = 3600;
/// One row in this many may have been purged between two dumps.
const ROWS_FOR_A_PURGED_ONE: usize = 10_000;
const DUMP_AGAIN: &str = "dump all the tables again, whole and one straight after another";

impl Tables {
    /// The last moment that any row records.
    pub fn latest(&self) -> UnixTime {
        let tasks = self.tasks.iter().map(|task| task.created.max(task.sent).max(task.received));
        let workunits = self.workunits.iter().map(|workunit| workunit.created);
        tasks.chain(workunits).chain(self.hosts.iter().map(|host| host.last_call)).max().unwrap_or(0)
    }
}

pub(super) fn check(mut loader: Loader, is_live: bool) -> Result<(Tables, Vec<String>), Problem> {
    loader.settle();
    let Loader { tables, missing, mut notes, .. } = loader;
    let recent = tables.latest().saturating_sub(DUMPING_TIME);
    // The database is read as of one moment, and may well be ahead of its archives.
    if !is_live {
        check_workunits(&tables, &missing, recent)?;
        check_results(&tables, &missing, recent)?;
        check_hosts(&tables, &missing, recent)?;
    }
    if tables.tasks.iter().all(|task| !task.fate.is_answer() || task.elapsed <= 0.0) {
        return Err(Problem::new(
            "no result has been computed yet, so nothing shows how long the work takes",
        )
        .hint("if `db_purge` has removed them, put its archives in a folder named `archives`"));
    }
    notes.extend(oddities([(missing.workunits.len(), "results whose workunits were not dumped, left out")]));
    Ok((tables, notes))
}

fn check_workunits(tables: &Tables, missing: &Missing, recent: UnixTime) -> Result<(), Problem> {
    let last = tables.workunits.last().map_or(0, |workunit| workunit.id);
    let may_be_new = |&&(id, created): &&(u64, UnixTime)| id > last && created > recent && last > 0;
    let orphans =
        Vec::from_iter(missing.workunits.iter().filter(|orphan| !may_be_new(orphan)).map(|it| it.0));
    if orphans.len() <= tables.tasks.len() / ROWS_FOR_A_PURGED_ONE {
        return Ok(());
    }
    let cause = match orphans.iter().all(|&id| id > last) {
        true => format!("the table `workunit` ends at {last}, so it seems to be cut short"),
        false => "the table `workunit` was filtered, or purged after the results were dumped".into(),
    };
    let message =
        format!("{} results are without their workunits, such as workunit {}", orphans.len(), orphans[0]);
    Err(Problem::new(message).hint(cause).hint(DUMP_AGAIN))
}

fn check_results(tables: &Tables, missing: &Missing, recent: UnixTime) -> Result<(), Problem> {
    let mut counts = vec![(0_u16, false); tables.workunits.len()];
    for task in &tables.tasks {
        let (count, is_reported) = &mut counts[task.workunit as usize];
        (*count, *is_reported) = (count.saturating_add(1), *is_reported || task.received != 0);
    }
    // The server keeps as many results as an open workunit's target, so one that has fewer has lost some.
    let lacking = tables.workunits.iter().zip(counts).filter(|(workunit, (count, is_reported))| {
        let target = tables.settings[workunit.settings as usize].target_nresults;
        match workunit.has_canonical {
            true => !is_reported && *count == 0,
            false => *count < target && !workunit.has_error && workunit.created <= recent,
        }
    });
    let lacking = Vec::from_iter(lacking.map(|(workunit, _)| workunit.id));
    let message = if missing.last_canonical > missing.last_result {
        let Missing { last_result, last_canonical, .. } = missing;
        format!("it ends at result {last_result}, but a workunit names result {last_canonical}")
    } else if lacking.len() > tables.workunits.len() / ROWS_FOR_A_PURGED_ONE {
        format!("{} workunits lack their results, such as workunit {}", lacking.len(), lacking[0])
    } else {
        return Ok(());
    };
    Err(Problem::new(format!("the table `result` is cut short: {message}")).hint(DUMP_AGAIN))
}

/// Volunteers may delete their hosts, so only those beyond the table's last are a sign of damage.
fn check_hosts(tables: &Tables, missing: &Missing, recent: UnixTime) -> Result<(), Problem> {
    let last = tables.hosts[..missing.listed_hosts].iter().map(|host| host.id).max().unwrap_or(0);
    let sent = tables.tasks.iter().filter(|task| task.host != NO_HOST && task.sent <= recent);
    let beyond = sent.map(|task| tables.hosts[task.host as usize].id).filter(|&id| id > last).max();
    match beyond.filter(|_| !missing.is_host_export) {
        Some(id) => Err(Problem::new(format!(
            "the table `host` is cut short: it ends at host {last}, but results were sent to host {id}"
        ))
        .hint(DUMP_AGAIN)),
        None => Ok(()),
    }
}
