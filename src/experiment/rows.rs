//! Results as columns: the settings of the runs, and a row for each of their tasks or workunits.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::{Cell, Results, Run, Setting};
use crate::model::{Failure, Ledger, Status, TaskRow, TaskState, WorkunitRow};

/// Columns of one length, with the names and order that `--tasks` or `--workunits` gives them.
///
/// ```
/// use simdsl::{Column, Options};
///
/// let options = Options::default().set("workloads.search.count", 100).replications(2).keep_workunits(true);
/// let rows = simdsl::run("scripts/quickstart/scenario.ron", options)?.workunits();
///
/// let Column::Number(turnarounds) = &rows.columns["turnaround"] else { panic!() };
/// assert_eq!(turnarounds.iter().filter(|seconds| !seconds.is_nan()).count(), 200);
/// # Ok::<(), simdsl::Problems>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rows {
    /// By name.
    pub columns: IndexMap<&'static str, Column>,
}

/// One value for each row.
#[derive(Clone, Debug)]
pub enum Column {
    /// A count, or the number of something.
    Whole(Vec<Option<u32>>),
    /// Times are in seconds. NaN stands for no data.
    Number(Vec<f64>),
    /// True or false.
    Flag(Vec<bool>),
    /// One of a few names.
    Label {
        /// Each once. Some may be in no row.
        names: Vec<String>,
        /// Indices into `names`.
        codes: Vec<Option<u32>>,
    },
}

impl Rows {
    /// How many rows there are.
    pub fn len(&self) -> usize {
        match self.columns.get("cell") {
            Some(Column::Whole(cells)) => cells.len(),
            _ => 0,
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Results {
    /// The tasks of every run of every cell. There are no rows without [`Options::keep_tasks`](super::Options).
    pub fn tasks(&self) -> Rows {
        Subject::Tasks.rows(&self.runs())
    }

    /// The same for workunits, with [`Options::keep_workunits`](super::Options).
    pub fn workunits(&self) -> Rows {
        Subject::Workunits.rows(&self.runs())
    }

    /// The value of each path that is swept, searched or set by a variant, for each of these cells or runs of cells.
    /// If all the values of a path are quantities, they become numbers in base units, and `None` no value.
    pub fn setting_columns<'a>(
        &'a self,
        rows: impl Iterator<Item = (&'a Cell, Option<&'a Run>)> + Clone,
    ) -> IndexMap<&'a str, Vec<Option<Value>>> {
        let settings = |(cell, run): (&'a Cell, Option<&'a Run>)| {
            cell.settings
                .iter()
                .chain(run.into_iter().flat_map(|run| &run.settings))
                .chain(&cell.variant_settings)
        };
        let mut paths = self.swept_paths();
        paths.extend(rows.clone().flat_map(settings).map(|setting| setting.path.as_str()));
        let column = |path: &'a str| {
            let column = rows.clone().map(|row| settings(row).find(|setting| setting.path == path));
            // The first format kept the units.
            let has_numbers = self.format > 1
                && column.clone().flatten().all(|it| it.number().is_some() || it.value == "None");
            let value = |setting: &Setting| match setting.value {
                Value::String(_) if has_numbers => setting.number().map(plain_number),
                _ => Some(setting.value.clone()),
            };
            (path, column.clone().map(|setting| value(setting?)).collect())
        };
        paths.into_iter().map(column).collect()
    }

    fn runs(&self) -> Vec<(&Cell, &Run)> {
        self.cells.iter().flat_map(|cell| cell.runs.iter().map(move |run| (cell, run))).collect()
    }
}

fn plain_number(number: f64) -> Value {
    let whole = number as i64;
    if whole as f64 == number { whole.into() } else { number.into() }
}

/// What the rows are of.
#[derive(Clone, Copy)]
pub enum Subject {
    Tasks,
    Workunits,
}

impl Subject {
    pub fn rows(self, runs: &[(&Cell, &Run)]) -> Rows {
        match self {
            Subject::Tasks => tasks(Builder::new(runs, "task", |ledger| &ledger.tasks)),
            Subject::Workunits => workunits(Builder::new(runs, "workunit", |ledger| &ledger.workunits)),
        }
    }
}

fn tasks(rows: Builder<TaskRow>) -> Rows {
    rows.whole("workunit", |task| Some(task.workunit))
        .label("workload", |cell| cell.workloads.clone(), |task| Some(task.workload))
        .whole("worker", |task| Some(task.worker?.0))
        .label("group", |cell| cell.groups.clone(), |task| Some(task.worker?.1))
        .label("state", |_| words(TaskState::ALL.map(TaskState::name)), |task| Some(task.state as u32))
        .flag("canonical", |task| task.is_canonical)
        .whole("cores", |task| Some(task.cores))
        .number("created", |task| task.created)
        .number("sent", |task| task.sent)
        .number("due", |task| task.due)
        .number("started", |task| task.started)
        .number("stopped", |task| task.stopped)
        .number("ended", |task| task.ended)
        .number("computing", |task| task.computing)
        .flag("measured", |task| task.is_measured)
        .rows
}

fn workunits(rows: Builder<WorkunitRow>) -> Rows {
    const STATES: [&str; 4] = ["done", "surplus", "failed", "unfinished"];
    let state = |workunit: &WorkunitRow| match workunit.status {
        Status::Done(_) => Some(0),
        Status::Failed(Failure::Surplus) => Some(1),
        Status::Failed(_) => Some(2),
        Status::Open => Some(3),
    };
    let cause = |workunit: &WorkunitRow| match workunit.status {
        Status::Failed(cause) if cause != Failure::Surplus => Some(cause as u32),
        _ => None,
    };
    // Both times are whole microseconds, and so is their difference but for rounding.
    let turnaround = |workunit: &WorkunitRow| match workunit.status {
        Status::Done(_) => ((workunit.finished - workunit.created) * 1e6).round() / 1e6,
        _ => f64::NAN,
    };
    rows.label("workload", |cell| cell.workloads.clone(), |workunit| Some(workunit.workload))
        .whole("batch", |workunit| workunit.batch)
        .whole("chain", |workunit| Some(workunit.chain))
        .whole("link", |workunit| Some(workunit.link))
        .label("state", |_| words(STATES), state)
        .label("cause", |_| words(Failure::ALL.map(Failure::name)), cause)
        .flag("wrong", |workunit| workunit.is_wrong)
        .number("size", |workunit| workunit.size)
        .whole("cores", |workunit| Some(workunit.cores))
        .whole("tasks", |workunit| Some(workunit.tasks))
        .whole("worker", |workunit| workunit.worker)
        .number("created", |workunit| workunit.created)
        .number("started", |workunit| workunit.started)
        .number("finished", |workunit| workunit.finished)
        .number("turnaround", turnaround)
        .flag("measured", |workunit| workunit.is_measured)
        .rows
}

fn words<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(str::to_owned).to_vec()
}

/// Adds a column at a time.
struct Builder<'a, R> {
    runs: Vec<(&'a Cell, &'a [Option<R>])>,
    count: usize,
    rows: Rows,
}

impl<'a, R> Builder<'a, R> {
    /// Starts with the columns that say which run a row is of, and the row's own number under `name`.
    fn new(runs: &[(&'a Cell, &'a Run)], name: &'static str, of: fn(&Ledger) -> &[Option<R>]) -> Self {
        let (mut kept, mut replications, mut cells, mut numbers) = (vec![], vec![], vec![], vec![]);
        for &(cell, run) in runs {
            let rows = run.ledger.as_deref().map_or(&[][..], of);
            numbers.extend((0..).zip(rows).filter(|(_, row)| row.is_some()).map(|(number, _)| Some(number)));
            cells.resize(numbers.len(), Some(cell.number as u32));
            replications.resize(numbers.len(), Some(run.replication as u32));
            kept.push((cell, rows));
        }
        let has_variants = runs.iter().any(|(cell, _)| cell.variant.is_some());
        Builder { runs: kept, count: numbers.len(), rows: Rows::default() }
            .with("cell", Column::Whole(cells))
            .label("variant", |cell| Vec::from_iter(cell.variant.clone()), |_| has_variants.then_some(0))
            .with("replication", Column::Whole(replications))
            .with(name, Column::Whole(numbers))
    }

    fn with(mut self, name: &'static str, column: Column) -> Self {
        self.rows.columns.insert(name, column);
        self
    }

    fn values<T>(&self, read: impl Fn(&R) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.count);
        self.runs.iter().for_each(|(_, rows)| values.extend(rows.iter().flatten().map(&read)));
        values
    }

    fn whole(self, name: &'static str, read: impl Fn(&R) -> Option<u32>) -> Self {
        let values = self.values(read);
        self.with(name, Column::Whole(values))
    }

    fn number(self, name: &'static str, read: impl Fn(&R) -> f64) -> Self {
        let values = self.values(|row| Some(read(row)).filter(|it| it.is_finite()).unwrap_or(f64::NAN));
        self.with(name, Column::Number(values))
    }

    fn flag(self, name: &'static str, read: impl Fn(&R) -> bool) -> Self {
        let values = self.values(read);
        self.with(name, Column::Flag(values))
    }

    /// `read` gives an index into the names of the row's own cell, which another cell may order differently.
    fn label(
        self,
        name: &'static str,
        of_cell: impl Fn(&Cell) -> Vec<String>,
        read: impl Fn(&R) -> Option<u32>,
    ) -> Self {
        let (mut names, mut codes) = (IndexSet::new(), Vec::with_capacity(self.count));
        for (cell, rows) in &self.runs {
            let own: Vec<u32> = of_cell(cell).into_iter().map(|it| names.insert_full(it).0 as u32).collect();
            codes.extend(rows.iter().flatten().map(|row| read(row).map(|index| own[index as usize])));
        }
        self.with(name, Column::Label { names: names.into_iter().collect(), codes })
    }
}
