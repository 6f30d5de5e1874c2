//! When an application's workunits were created, in few enough rows for a person to read.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::Findings;
use super::applications::{Application, Keys, VARIATION_TITLES};
use super::history::{DAY, HOUR};
use super::writing::{Sheet, duration};
use crate::trace::project::UnixTime;

/// Workunits that were created within this many seconds share a row, or within this share of the whole study.
const LEAST_STEP: f64 = 60.0;
const STEPS: f64 = 2000.0;
/// A batch is replayed as one if it was created within this long. Others are more like labels on a stream.
const MAX_BATCH_SPREAD: f64 = HOUR;
/// Estimates share a row if they are in the same part of a factor of two.
const ROWS_FOR_A_DOUBLING: f64 = 2.0;
/// A forecast repeats the arrivals of at most this much of the past.
const REPEATED_PAST: f64 = 14.0 * DAY;
const MAX_FORECAST_ROWS: usize = 100_000;

#[derive(Clone)]
struct Row {
    time: f64,
    /// Its batch, and whether that is replayed as one.
    batch: (u32, bool),
    keys: Keys,
    count: u32,
    total_estimate: f64,
}

/// In order of time.
pub struct Arrivals(Vec<Row>);

impl Arrivals {
    pub fn past(findings: &Findings, application: &Application) -> Arrivals {
        let history = &findings.history;
        let own = || history.workunits_since(history.from).filter(|(it, _)| application.owns(history, it));
        let mut spans = HashMap::new();
        for (workunit, _) in own().filter(|(workunit, _)| workunit.batch != 0) {
            let (first, last) = spans.entry(workunit.batch).or_insert((workunit.created, workunit.created));
            (*first, *last) = (workunit.created.min(*first), workunit.created.max(*last));
        }
        let step = (f64::from(history.end - history.from) / STEPS).max(LEAST_STEP) as UnixTime;
        let (mut rows, mut step_start) = (IndexMap::new(), 0);
        for (workunit, course) in own() {
            if workunit.created.abs_diff(step_start) >= step {
                step_start = workunit.created;
            }
            let whole = spans
                .get(&workunit.batch)
                .filter(|(first, last)| f64::from(last - first) <= MAX_BATCH_SPREAD);
            let (time, batch) = (whole.map_or(step_start, |span| span.0), (workunit.batch, whole.is_some()));
            let (keys, estimate) =
                (application.keys_of(history, workunit, course), f64::from(workunit.estimate));
            let magnitude = ((estimate / application.estimate).log2() * ROWS_FOR_A_DOUBLING).round() as i32;
            let empty = Row { time: time.into(), batch, keys, count: 0, total_estimate: 0.0 };
            let row = rows.entry((time, batch, keys, magnitude)).or_insert(empty);
            (row.count, row.total_estimate) = (row.count + 1, row.total_estimate + estimate);
        }
        let mut rows = Vec::from_iter(rows.into_values());
        rows.sort_by(|one, other| one.time.total_cmp(&other.time));
        Arrivals(rows)
    }

    /// The recent arrivals again and again, between these two times. There are none if the application has had only one
    /// burst, or has now paused for over twice as long as ever before.
    pub fn continued(&self, now: f64, until: f64) -> Arrivals {
        let recent = &self.0[self.0.partition_point(|row| row.time < now - REPEATED_PAST)..];
        let gaps = Vec::from_iter(
            recent.windows(2).map(|pair| pair[1].time - pair[0].time).filter(|&gap| gap > 0.0),
        );
        let (span, longest) = (gaps.iter().sum::<f64>(), gaps.iter().copied().fold(0.0, f64::max));
        if span < HOUR || recent.last().is_none_or(|last| now - last.time > 2.0 * longest) {
            return Arrivals(Vec::new());
        }
        // A burst may take several rows, so the pause before the next round is that around a random moment.
        let period = span + gaps.iter().map(|gap| gap * gap).sum::<f64>() / span;
        let round = |number: u32| {
            recent.iter().map(move |row| Row { time: row.time + period * f64::from(number), ..*row })
        };
        let rows =
            (1..).flat_map(round).skip_while(|row| row.time <= now).take_while(|row| row.time <= until);
        Arrivals(rows.take(MAX_FORECAST_ROWS).collect())
    }

    pub fn workunits(&self) -> u64 {
        self.0.iter().map(|row| u64::from(row.count)).sum()
    }

    pub fn has_batches(&self) -> bool {
        self.0.iter().any(|row| row.batch.1)
    }

    /// Its times count from `start`.
    pub fn sheet(&self, findings: &Findings, application: &Application, start: UnixTime) -> Sheet {
        let mut sheet = Sheet::new(["arrival", "count", "batch"].into_iter().chain(VARIATION_TITLES));
        for &Row { time, batch: (batch, is_whole), keys, count, total_estimate } in &self.0 {
            let name = if is_whole { batch.to_string() } else { String::new() };
            let factor = findings.run_times.batch_factor(application.index, batch);
            let own = [duration(time - f64::from(start)), count.to_string(), name];
            sheet.row(own.into_iter().chain(application.variation(
                keys,
                total_estimate / f64::from(count),
                factor,
            )));
        }
        sheet
    }
}
