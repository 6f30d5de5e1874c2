//! Which moment of each data file is time zero of the run. All files with dates share one.

use super::{availability, hosts, jobs, series};
use crate::diagnostic::{Problem, Problems};
use crate::kernel::Time;
use crate::scenario::context::Context;
use crate::scenario::section::{Section, named};
use crate::scenario::tree::Node;
use crate::trace::{format_date, parse_date};

/// The hint for a file whose dates do not meet those of the others.
pub const UNRELATED: &str = "files with dates share one clock; if this one is from another time, write \
                             `(file: ..., own_clock: true)`";

/// What a file records. Without a `start` or a `from`, the first of these that has dates sets time zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileSubject {
    Jobs { is_cluster_log: bool },
    Availability,
    Hosts,
    Signal,
}

/// The times of one file, on that file's own clock.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    file: &'a Node,
    subject: FileSubject,
    first: Time,
    last: Time,
    pub is_dated: bool,
    pub from: Option<Time>,
    has_own_clock: bool,
}

impl<'a> Extent<'a> {
    /// Reads the options `from` and `own_clock` of a file that runs from `first` to `last`.
    pub fn read(
        file: &'a Node,
        subject: FileSubject,
        (first, last): (Time, Time),
        options: &mut Section,
    ) -> Self {
        let is_dated = crate::trace::origin(first.seconds()) > 0.0;
        let has_own_clock = options.optional("own_clock", Node::boolean) == Some(true);
        let extent = Self { file, subject, first, last, is_dated, from: None, has_own_clock };
        Self { from: options.optional("from", |node| extent.moment(node)), ..extent }
    }

    /// The start of a file with dates, and zero for any other.
    pub fn origin(&self) -> Time {
        if self.is_dated { self.first } else { Time::ZERO }
    }

    /// A date, or a duration from the file's origin.
    pub fn moment(&self, node: &Node) -> Result<Time, Problem> {
        match parse_date(node.text().unwrap_or_default()) {
            Some(_) if !self.is_dated => {
                Err(node.problem("the file has no dates").hint(r#"write the time from its start, like "7d""#))
            }
            Some(date) => Ok(Time::from_seconds(date.max(0.0))),
            None => node.time().map(|time| self.origin() + time).map_err(|_| {
                node.problem("expected a duration or a date")
                    .hint(r#"write it like "7d" or "2020-03-04 08:00""#)
            }),
        }
    }

    /// Says how long the file runs, as in `for 14d` or `from 2020-03-04 00:00:00 UTC to 2020-03-18 00:00:00 UTC`.
    pub fn describe(&self) -> String {
        match self.is_dated {
            true => {
                format!("from {} to {}", format_date(self.first.seconds()), format_date(self.last.seconds()))
            }
            false => format!("for {}", self.last),
        }
    }

    fn is_shared(&self) -> bool {
        self.is_dated && !self.has_own_clock
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    /// The date of time zero, if any file shares one.
    pub date: Option<Time>,
    /// The last date in the files that set time zero, which shows whether another file overlaps a run with no
    /// `duration`. It is `None` if the scenario chose time zero itself.
    pub horizon: Option<Time>,
    /// The first is time zero in tables of jobs without dates, and the second in clusters' logs without dates.
    undated_jobs: [Time; 2],
}

impl Clock {
    /// Looks through all the scenario's files. Their own problems are reported later, where they are used.
    pub(in crate::scenario) fn find(top: &mut Section, context: &mut Context) -> Self {
        let members =
            |key| top.get(key).map(|node| named(node, "", &mut Problems::new())).unwrap_or_default();
        let (groups, workloads) = (members("workers"), members("workloads"));
        let mut extents = Vec::new();
        for group in groups {
            extents
                .extend(group.node.get("availability").and_then(|node| availability::extent(node, context)));
            extents.extend(group.node.get("hosts").and_then(|node| hosts::extent(node, context)));
        }
        let signals = members("signals").into_iter().filter(|signal| signal.node.get("file").is_some());
        extents.extend(signals.filter_map(|signal| series::extent(&signal.node, context)));
        let logs = workloads.iter().map(|workload| jobs::extent(workload.node.get("trace")?, context));
        let logs: Vec<Option<Extent>> = logs.collect();
        extents.extend(logs.iter().flatten());

        let first_arrival = |is_cluster_log| {
            let is_it = |it: &&Extent| {
                it.subject == FileSubject::Jobs { is_cluster_log } && !it.is_dated && it.from.is_none()
            };
            extents
                .iter()
                .filter(is_it)
                .filter(|it| !it.has_own_clock)
                .map(|it| it.first)
                .min()
                .unwrap_or_default()
        };
        // A table's author chose its times, so it is taken for an excerpt only if nothing at all happens for a day.
        let is_alone = logs.iter().all(Option::is_some) && extents.len() == logs.len();
        let tables = Some(first_arrival(false)).filter(|&first| is_alone && first > Time::DAY);
        // Availability that counts from zero may count from the same midnight as a log that starts on its first day.
        let shares_zero = extents.iter().any(|it| it.subject >= FileSubject::Availability && !it.is_dated);
        let cluster_logs = Some(first_arrival(true)).filter(|&first| !shares_zero || first > Time::DAY);
        let mut clock =
            Self { undated_jobs: [tables, cluster_logs].map(Option::unwrap_or_default), ..Self::default() };
        extents.retain(Extent::is_shared);
        let has_timetables = workloads
            .iter()
            .any(|it| ["arrivals", "in_progress"].iter().any(|key| it.node.get(key).is_some()));
        clock.set_date(top, &extents, has_timetables, context);
        clock
    }

    /// Timetables have no dates of their own, but `start` gives them some.
    fn set_date(&mut self, top: &mut Section, dated: &[Extent], has_timetables: bool, context: &mut Context) {
        let date = |node: &Node| {
            let seconds = parse_date(node.text()?).filter(|&seconds| seconds >= 0.0);
            seconds
                .map(Time::from_seconds)
                .ok_or_else(|| node.problem("expected a date").hint(r#"write it like "2020-03-04 08:00""#))
        };
        if top.mentions("start") {
            self.date = top.optional("start", date);
            // A file that could not be read may well have dates.
            if dated.is_empty() && !has_timetables && !context.files.has_failures() {
                top.refuse("start", "no file of this scenario has dates to start at", "remove `start`");
            }
            return;
        }
        let mut windows = dated.iter().filter(|extent| extent.from.is_some());
        let rank = |extent: &Extent| extent.subject.max(FileSubject::Jobs { is_cluster_log: true });
        let leaders = dated.iter().filter(|extent| Some(rank(extent)) == dated.iter().map(rank).min());
        let Some(chosen) = windows.next().or(leaders.clone().min_by_key(|extent| extent.first)) else {
            return;
        };
        let zero = chosen.from.unwrap_or(chosen.first);
        self.date = Some(zero);
        self.horizon = leaders.map(|extent| extent.last).max().filter(|_| chosen.from.is_none());
        context.note(chosen.file, &[format!("time zero is {}", format_date(zero.seconds()))]);
        if let Some(other) = windows.find(|other| other.from != chosen.from) {
            let problem =
                other.file.problem("this file's `from` is another date than that of an earlier file");
            top.problems.push(
                problem.hint("say which date is time zero with the scenario's `start`").hint(UNRELATED),
            );
        }
    }

    /// The moment of this file that is time zero of the run.
    pub fn zero(&self, extent: &Extent) -> Time {
        let own = match extent.subject {
            FileSubject::Jobs { .. } if extent.has_own_clock => extent.first,
            FileSubject::Jobs { is_cluster_log } if !extent.is_dated => {
                self.undated_jobs[usize::from(is_cluster_log)]
            }
            _ => extent.origin(),
        };
        self.date.filter(|_| extent.is_shared()).or(extent.from).unwrap_or(own)
    }

    /// How long after the last Monday midnight the run starts. A log without dates counts from such a midnight.
    pub fn time_of_week(&self) -> Time {
        // Dates count from a Thursday.
        let dated = self.date.map(|date| date + Time::from_whole_seconds(3 * 86_400));
        let since_monday = dated.unwrap_or(self.undated_jobs[0].max(self.undated_jobs[1]));
        Time::from_seconds(since_monday.seconds() % (7.0 * Time::DAY.seconds()))
    }

    /// Tells where the run starts in a file that does not share the scenario's date.
    pub fn note(&self, extent: &Extent) -> Option<String> {
        match self.zero(extent) {
            _ if extent.is_shared() => None,
            zero if extent.is_dated => Some(format!("time zero is {}", format_date(zero.seconds()))),
            zero => (zero > Time::ZERO && extent.from.is_none())
                .then(|| format!("time zero is the first arrival, {zero} into the log")),
        }
    }
}
