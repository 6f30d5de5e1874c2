//! Tables of a workload's own workunits: how many arrive when, and which are in progress at time zero.

use indexmap::{IndexMap, IndexSet};

use crate::diagnostic::Problem;
use crate::kernel::Time;
use crate::model::{
    Delivery, MAX_OPEN_WORKUNITS, MAX_TASKS_PER_WORKUNIT, OpenBatch, OpenWork, OpenWorkunit, PastState,
    SentTask, Variation,
};
use crate::trace::recognise::{Evidence, Opening};
use crate::trace::table::vocabulary::{
    AGE, ARRIVAL, BATCH, BATCH_FINISHED, COUNT, DEADLINE, ENDED_AGO, FRACTION_DONE, HOST, MAX_ERRORS,
    MAX_SUCCESSES, MAX_TOTAL, PRIORITY, QUORUM, RELATIVE_ESTIMATE, RELATIVE_SIZE, REPLICAS, RUN_TIME,
    SENT_AGO, SIZE, STATE, TIME_LEFT, Term, WORKUNIT,
};
use crate::trace::table::{Field, Row, Table};
use crate::trace::text::date::origin;
use crate::trace::text::file::{TraceFile, quoted};
use crate::trace::text::names;

#[rustfmt::skip]
pub const ARRIVAL_TERMS: &[&Term] = &[
    ARRIVAL, COUNT, BATCH,
    RELATIVE_SIZE, RELATIVE_ESTIMATE, DEADLINE, PRIORITY, QUORUM, REPLICAS, MAX_ERRORS, MAX_SUCCESSES, MAX_TOTAL,
];
#[rustfmt::skip]
pub const OPEN_WORK_TERMS: &[&Term] = &[
    WORKUNIT, AGE, BATCH, BATCH_FINISHED, STATE, HOST, SENT_AGO, ENDED_AGO, TIME_LEFT, FRACTION_DONE,
    RELATIVE_SIZE, RELATIVE_ESTIMATE, DEADLINE, PRIORITY, QUORUM, REPLICAS, MAX_ERRORS, MAX_SUCCESSES, MAX_TOTAL,
];

/// In order of time, and then of batch.
pub type Timetable = Vec<Delivery>;
/// Each worker has the name by which it is matched with a table of hosts.
pub type ListedWork = OpenWork<String>;

pub fn arrivals_evidence(opening: &Opening) -> Evidence {
    let has_sizes = opening.has(SIZE) || opening.has(RUN_TIME);
    Evidence::of(opening.has_title("arrival") && opening.has(COUNT) && !has_sizes, opening.has_header())
}

pub fn open_work_evidence(opening: &Opening) -> Evidence {
    Evidence::of(opening.has(WORKUNIT) && opening.has(AGE), opening.has_header())
}

pub fn parse_arrivals(file: &TraceFile) -> Result<Timetable, Problem> {
    let table = open(file, ARRIVAL_TERMS)?;
    let (arrival, count, batch) = (table.require(ARRIVAL)?, table.require(COUNT)?, table.find(BATCH)?);
    let (variations, mut batches, mut deliveries) = (Variations::find(&table)?, IndexSet::new(), Vec::new());
    table.each_row(|row| {
        let seconds = row.duration(arrival)?;
        if origin(seconds) > 0.0 {
            return Err(row.refusal(arrival, "counted from the start of the run"));
        }
        deliveries.push(Delivery {
            time: Time::from_seconds(seconds),
            count: row.whole(count, 1, MAX_OPEN_WORKUNITS)?,
            batch: row.filled(batch).map(|field| batches.insert_full(row.cell(field).to_owned()).0 as u32),
            variation: variations.read(row)?,
        });
        Ok(())
    })?;
    if deliveries.is_empty() {
        return Err(file.problem("lists no arrival"));
    }
    deliveries.sort_by_key(|delivery| (delivery.time, delivery.batch));
    Ok(deliveries)
}

pub fn parse_open_work(file: &TraceFile) -> Result<ListedWork, Problem> {
    let table = open(file, OPEN_WORK_TERMS)?;
    let (name, age, variations) = (table.require(WORKUNIT)?, table.require(AGE)?, Variations::find(&table)?);
    let (batch, finished) = (table.find(BATCH)?, table.find(BATCH_FINISHED)?);
    let has_tasks = table.find(STATE)?.or(table.find(HOST)?).or(table.find(SENT_AGO)?).is_some();
    let task_columns = has_tasks.then(|| TaskColumns::find(&table)).transpose()?;
    let (mut batches, mut workunits, mut tasks) = (IndexMap::new(), IndexMap::new(), Vec::new());
    table.each_row(|row| {
        let finished = row.filled(finished).map_or(Ok(0), |field| row.whole(field, 0, MAX_OPEN_WORKUNITS))?;
        let batch = row.filled(batch).map(|field| intern(&mut batches, row, field, finished)).transpose()?;
        let age = Time::from_seconds(row.duration(age)?);
        let workunit = OpenWorkunit { age, batch, variation: variations.read(row)? };
        let workunit = intern(&mut workunits, row, name, workunit)?;
        if let Some(columns) = &task_columns {
            tasks.extend(columns.read(row, workunit, age)?);
        }
        Ok(())
    })?;
    if workunits.is_empty() {
        return Err(file.problem("lists no workunit"));
    }
    let batches = batches.into_iter().map(|(name, finished)| OpenBatch { name, finished }).collect();
    Ok(OpenWork { batches, workunits: workunits.into_values().collect(), tasks })
}

/// Nothing else reads these tables, so a column with an unknown title would be a setting that is silently lost.
fn open<'a>(file: &'a TraceFile, terms: &[&Term]) -> Result<Table<'a>, Problem> {
    let table = Table::open(file)?;
    let known = terms.iter().map(|term| table.find(term)).collect::<Result<Vec<_>, _>>()?;
    let unknown = table.fields().filter(|field| !known.iter().any(|&known| field.is(known)));
    if let Some(title) = unknown.map(|field| &table.title(field).text).find(|title| !title.is_empty()) {
        let problem = table.header_problem(format!("no column of this table is named {}", quoted(title)));
        return Err(problem.suggest(title, terms.iter().map(|term| term.names[0])));
    }
    Ok(table)
}

/// Numbers what a column names. Every row that names it must say the same of it.
fn intern<T: PartialEq>(
    known: &mut IndexMap<String, T>,
    row: &Row,
    name: Field,
    facts: T,
) -> Result<u32, Problem> {
    let name = row.text(name)?;
    match known.get_full(name) {
        Some((index, _, earlier)) if *earlier == facts => Ok(index as u32),
        Some(_) => Err(row.problem(format!("an earlier row says something else of {}", quoted(name)))),
        None => Ok(known.insert_full(name.to_owned(), facts).0 as u32),
    }
}

struct Variations {
    factors: [Option<Field>; 2],
    deadline: Option<Field>,
    priority: Option<Field>,
    counts: [Option<Field>; 5],
}

impl Variations {
    fn find(table: &Table) -> Result<Self, Problem> {
        let find = |term| table.find(term);
        Ok(Self {
            factors: [find(RELATIVE_SIZE)?, find(RELATIVE_ESTIMATE)?],
            deadline: find(DEADLINE)?,
            priority: find(PRIORITY)?,
            counts: [
                find(QUORUM)?,
                find(REPLICAS)?,
                find(MAX_ERRORS)?,
                find(MAX_SUCCESSES)?,
                find(MAX_TOTAL)?,
            ],
        })
    }

    fn read(&self, row: &Row) -> Result<Variation, Problem> {
        let factor = |field| {
            row.filled(field).map_or(Ok(1.0), |field| row.number(field, "a number above zero", |it| it > 0.0))
        };
        let count = |at: usize, least| {
            let read = |field| Ok(row.whole(field, least, MAX_TASKS_PER_WORKUNIT)? as u16);
            row.filled(self.counts[at]).map(read).transpose()
        };
        let deadline = |field| match Time::from_seconds(row.duration(field)?) {
            Time::ZERO => Err(row.refusal(field, "above zero")),
            time => Ok(time),
        };
        Ok(Variation {
            relative_size: factor(self.factors[0])?,
            relative_estimate: factor(self.factors[1])?,
            deadline: row.filled(self.deadline).map(deadline).transpose()?,
            priority: row.filled(self.priority).map(|it| row.number(it, "a number", |_| true)).transpose()?,
            quorum: count(0, 1)?,
            replicas: count(1, 1)?,
            max_errors: count(2, 0)?,
            max_successes: count(3, 1)?,
            max_total: count(4, 1)?,
        })
    }
}

struct TaskColumns {
    state: Field,
    host: Field,
    sent_ago: Field,
    ended_ago: Option<Field>,
    time_left: Option<Field>,
    fraction_done: Option<Field>,
}

impl TaskColumns {
    fn find(table: &Table) -> Result<Self, Problem> {
        Ok(Self {
            state: table.require(STATE)?,
            host: table.require(HOST)?,
            sent_ago: table.require(SENT_AGO)?,
            ended_ago: table.find(ENDED_AGO)?,
            time_left: table.find(TIME_LEFT)?,
            fraction_done: table.find(FRACTION_DONE)?,
        })
    }

    /// Gives `None` for a row that only names its workunit.
    fn read(&self, row: &Row, workunit: u32, age: Time) -> Result<Option<SentTask<String>>, Problem> {
        if row.is_missing(self.state) && row.is_missing(self.host) {
            return Ok(None);
        }
        let named = PastState::NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(row.cell(self.state)));
        let &(_, state) = named.ok_or_else(|| {
            row.refusal(self.state, format_args!("one of `{}`", PastState::NAMES.map(|it| it.0).join("`, `")))
        })?;
        let ago = |field, most: Time, than: &str| match Time::from_seconds(row.duration(field)?) {
            time if time <= most => Ok(time),
            _ => Err(row.refusal(field, format_args!("no more than `{than}`"))),
        };
        let sent_ago = ago(self.sent_ago, age, "age")?;
        let is_held = matches!(state, PastState::InProgress | PastState::Overdue);
        let fraction = |field| row.number(field, "from 0 to 1", |it| (0.0..=1.0).contains(&it));
        Ok(Some(SentTask {
            workunit,
            worker: names::matching(row.text(self.host)?),
            sent_ago,
            state,
            ended_ago: row.filled(self.ended_ago).map_or(Ok(sent_ago), |it| ago(it, sent_ago, "sent_ago"))?,
            time_left: row
                .filled(self.time_left)
                .map(|it| row.duration(it).map(Time::from_seconds))
                .transpose()?,
            fraction_done: row.filled(self.fraction_done).filter(|_| is_held).map_or(Ok(0.0), fraction)?,
        }))
    }
}
