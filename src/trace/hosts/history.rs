//! BOINC's results, from a dump of the `result` table or from the archives of `db_purge`, as each host's
//! rates of failure.

use indexmap::IndexMap;

use crate::diagnostic::Problem;
use crate::trace::project::{Fate, MAX_OUTCOME, MAX_VALIDATE_STATE};
use crate::trace::recognise::{Evidence, Opening};
use crate::trace::table::Table;
use crate::trace::table::vocabulary::{EXIT_STATUS, HOST_NUMBER, OUTCOME, Term, VALIDATE_STATE};
use crate::trace::text::file::TraceFile;
use crate::trace::text::notes::oddities;
use crate::trace::text::xml::{self, RecordFault};

pub const TERMS: &[&Term] = &[HOST_NUMBER, OUTCOME, VALIDATE_STATE, EXIT_STATUS];
/// The traits that a history gives each worker, in the order of [`Fates::rates`].
pub const RATES: [&str; 4] = ["error_rate", "timeout_rate", "lost_rate", "valid_rate"];
/// The greatest host number, outcome and state of validation.
const MAX_CODES: [u32; 3] = [u32::MAX, MAX_OUTCOME, MAX_VALIDATE_STATE];
const ARCHIVE_ELEMENTS: &[&str] = &["archive", "result_archive"];
/// A host with less than this share of the mean number of results has too few to give it rates of its own.
const FEW: f64 = 0.1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResultHistory {
    /// The hosts are in order of their numbers, and each has at least one result whose fate is known.
    pub hosts: IndexMap<u32, Fates>,
    pub total: Fates,
    pub rows: usize,
    /// The results that are left out: those unsent, in progress, not needed and aborted.
    left_out: [usize; 4],
    lacks_exit_status: bool,
}

/// How many of the results that were sent to a host met each fate.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fates {
    pub valid: f64,
    pub invalid: f64,
    /// These were returned successfully, but were found neither valid nor invalid.
    pub unjudged: f64,
    pub errors: f64,
    pub timeouts: f64,
}

impl Fates {
    pub fn sent(&self) -> f64 {
        self.valid + self.invalid + self.unjudged + self.errors + self.timeouts
    }

    /// Adds this share of the other's counts to these.
    pub fn plus(&self, other: &Fates, share: f64) -> Fates {
        Fates {
            valid: self.valid + share * other.valid,
            invalid: self.invalid + share * other.invalid,
            unjudged: self.unjudged + share * other.unjudged,
            errors: self.errors + share * other.errors,
            timeouts: self.timeouts + share * other.timeouts,
        }
    }

    /// Gives the values of [`RATES`]. A host that has had no result judged takes its `valid_rate` from `everyone`.
    pub fn rates(&self, everyone: &Fates) -> [f64; 4] {
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let valid = |fates: &Fates| share(fates.valid, fates.valid + fates.invalid);
        [
            share(self.errors, self.sent()).unwrap_or(0.0),
            share(self.timeouts, self.timeouts + self.errors).unwrap_or(0.0),
            share(self.timeouts, self.sent()).unwrap_or(0.0),
            valid(self).or(valid(everyone)).unwrap_or(1.0),
        ]
    }
}

impl ResultHistory {
    pub fn are_few(&self, fates: &Fates) -> bool {
        fates.sent() < FEW * self.total.sent() / self.hosts.len() as f64
    }

    /// Whether a host tried the project and left. It then never answered its last tasks, whereas a host that is
    /// merely slow, or that has few results in an excerpt, did.
    pub fn has_left(&self, fates: &Fates) -> bool {
        self.are_few(fates) && fates.timeouts > 0.0
    }

    pub fn notes(&self) -> Vec<String> {
        let [unsent, open, unneeded, aborted] = self.left_out;
        let never_judged = self.hosts.values().filter(|fates| fates.valid + fates.invalid == 0.0).count();
        let doubtful = if self.lacks_exit_status { self.total.errors as usize } else { 0 };
        oddities([
            (unsent, "results never sent, left out"),
            (open, "results still in progress, left out"),
            (unneeded, "results not needed or not sendable, left out"),
            (aborted, "results aborted by the server, by the volunteer or at their deadline, left out"),
            (doubtful, "errors that may be aborts, since there is no `exit_status` to tell them by"),
            (self.total.unjudged as usize, "successes not judged, left out of `valid_rate`"),
            (never_judged, "hosts with no judged result, given the `valid_rate` of all results together"),
        ])
    }

    /// Adds up the results of several files.
    pub(in crate::trace) fn join(
        parts: impl Iterator<Item = Result<Self, Problem>>,
    ) -> Result<Self, Problem> {
        let mut whole = Self::default();
        for part in parts {
            let part = part?;
            for (host, fates) in &part.hosts {
                let sum = whole.hosts.entry(*host).or_default();
                *sum = sum.plus(fates, 1.0);
            }
            whole.total = whole.total.plus(&part.total, 1.0);
            whole.rows += part.rows;
            whole.left_out.iter_mut().zip(part.left_out).for_each(|(sum, count)| *sum += count);
            whole.lacks_exit_status |= part.lacks_exit_status;
        }
        Ok(whole.sorted())
    }

    /// Counts one result.
    fn add(&mut self, [host, outcome, validation]: [u32; 3], exit_status: f64) -> Result<(), &'static str> {
        self.rows += 1;
        let fate = Fate::of(outcome, validation, exit_status);
        let left_out = match fate {
            Fate::Outstanding | Fate::Unneeded if host == 0 => Some(0),
            Fate::Outstanding => Some(1),
            Fate::Unneeded => Some(2),
            _ if host == 0 => return Err("this result has an outcome, but no host"),
            Fate::Overdue | Fate::ServerAbort | Fate::VolunteerAbort => Some(3),
            _ => None,
        };
        if let Some(reason) = left_out {
            self.left_out[reason] += 1;
            return Ok(());
        }
        for fates in [self.hosts.entry(host).or_default(), &mut self.total] {
            *match fate {
                Fate::Valid => &mut fates.valid,
                Fate::Invalid => &mut fates.invalid,
                Fate::Error => &mut fates.errors,
                Fate::NoReply | Fate::Detached | Fate::TooLate => &mut fates.timeouts,
                _ => &mut fates.unjudged,
            } += 1.0;
        }
        Ok(())
    }

    fn sorted(mut self) -> Self {
        self.hosts.sort_keys();
        self
    }
}

pub fn evidence(opening: &Opening) -> Evidence {
    let columns = [OUTCOME, VALIDATE_STATE].map(|term| opening.has(term));
    Evidence::of(columns == [true; 2], opening.has_header())
}

pub fn archive_evidence(opening: &Opening) -> Evidence {
    Evidence::of(xml::has_element(opening.file, ARCHIVE_ELEMENTS), false)
}

pub fn parse(file: &TraceFile) -> Result<ResultHistory, Problem> {
    let table = Table::open_dump(file)?;
    let (host, outcome, validation) =
        (table.require(HOST_NUMBER)?, table.require(OUTCOME)?, table.require(VALIDATE_STATE)?);
    let status = table.find(EXIT_STATUS)?;
    let mut history = ResultHistory { lacks_exit_status: status.is_none(), ..ResultHistory::default() };
    table.each_row(|row| {
        let host = row.filled(Some(host)).map_or(Ok(0), |host| row.whole(host, 0, MAX_CODES[0]))?;
        let codes = [host, row.whole(outcome, 0, MAX_CODES[1])?, row.whole(validation, 0, MAX_CODES[2])?];
        let status = row
            .filled(status)
            .map_or(Ok(0.0), |field| row.number(field, "a whole number", |it| it.fract() == 0.0))?;
        history.add(codes, status).map_err(|cause| row.problem(cause))
    })?;
    Ok(history.sorted())
}

pub fn parse_archive(file: &TraceFile) -> Result<ResultHistory, Problem> {
    if xml::has_element(file, &["workunit_archive"]) {
        let problem = file.problem("is an archive of workunits, which says nothing of hosts");
        return Err(problem.hint("name the `result_archive` beside it, or the folder that holds both"));
    }
    // Any file in a folder comes here, and one with no elements would add nothing and go unnoticed.
    if !xml::has_element(file, ARCHIVE_ELEMENTS) {
        return Err(file.problem("is not an archive of results"));
    }
    let (mut history, names) =
        (ResultHistory::default(), Vec::from_iter(TERMS.iter().map(|term| term.names[0])));
    xml::each_record(file, "result_archive", &names, |result| {
        let code = |at: usize| {
            let code = result.text(at).parse().ok().filter(|&code| code <= MAX_CODES[at]);
            code.ok_or_else(|| result.refusal(at, &format!("a whole number from 0 to {}", MAX_CODES[at])))
        };
        history
            .add([code(0)?, code(1)?, code(2)?], result.number(3)?)
            .map_err(|cause| RecordFault(cause.into(), Some(0)))
    })
    .map_err(|problem| match problem.message().ends_with(xml::CUT_SHORT) {
        true => {
            problem.hint("if `db_purge` is still writing this archive, read a copy of the folder without it")
        }
        false => problem,
    })?;
    Ok(history.sorted())
}
