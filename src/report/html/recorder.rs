//! Watches a run for the charts over time, in bounded memory however long it lasts.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::chart::PALETTE;
use super::gantt::Gantt;
use super::spread;
use crate::experiment::{Monitor, RunInfo};
use crate::kernel::Time;
use crate::model::{Entry, Gauges, Happening, Observer, Spec};

/// A run has between half this many samples and this many, evenly spaced, and one at its end.
const MAX_SAMPLES: usize = 400;
/// The most workers, and the most entries about them, that a timeline shows.
const TIMELINE_WORKERS: usize = 40;
const TIMELINE_ENTRIES: usize = 6000;

/// Records the first run of as many cells as a chart has colours, spread over the experiment.
#[derive(Debug)]
pub struct Recordings {
    scenario: String,
    cells: Vec<usize>,
    by_cell: Mutex<BTreeMap<usize, Recorder>>,
}

impl Recordings {
    /// `scenario` is the file's text.
    pub fn new(scenario: &str, cells: usize) -> Recordings {
        Recordings {
            scenario: scenario.to_owned(),
            cells: spread(&Vec::from_iter(0..cells), PALETTE.len()),
            by_cell: Mutex::default(),
        }
    }

    /// The chosen cells whose first run it has not seen.
    pub fn unrecorded(&self) -> Vec<usize> {
        let by_cell = self.by_cell.lock().expect("no run panics");
        self.cells.iter().copied().filter(|cell| !by_cell.contains_key(cell)).collect()
    }

    /// The scenario's text, and the recordings by cell.
    pub(super) fn into_parts(self) -> (String, BTreeMap<usize, Recorder>) {
        (self.scenario, self.by_cell.into_inner().expect("no run panics"))
    }
}

impl Monitor for Recordings {
    type Observer = Option<Recorder>;

    fn start(&self, run: &RunInfo) -> Option<Recorder> {
        (run.replication == 0 && self.cells.contains(&run.cell)).then(|| Recorder::new(&run.scenario.model))
    }

    fn finish(&self, run: &RunInfo, recorder: Option<Recorder>) {
        if let Some(recorder) = recorder {
            self.by_cell.lock().expect("no run panics").insert(run.cell, recorder);
        }
    }
}

#[derive(Clone, Debug)]
pub struct Recorder {
    samples: Samples,
    /// At time zero and the end of each day, or of several days in a very long run.
    days: Samples,
    /// The latest sample, which is that of the end once the run is over.
    last: Gauges,
    /// Each worker's number and group, for a run small enough to have a timeline.
    workers: Vec<String>,
    journal: Vec<Entry>,
    /// When the journal filled up.
    full_at: Option<Time>,
    gantt: Option<Gantt>,
}

impl Recorder {
    fn new(spec: &Spec) -> Recorder {
        let groups = spec.workers.iter().flat_map(|group| (0..group.count).map(|_| &group.name));
        let names = groups.enumerate().map(|(number, group)| format!("{group} {number}"));
        let mut workers: Vec<String> = names.take(TIMELINE_WORKERS + 1).collect();
        let gantt = Gantt::new(spec);
        // A lone cluster's timeline would only repeat its Gantt chart.
        if workers.len() > TIMELINE_WORKERS || (gantt.is_some() && workers.len() == 1) {
            workers.clear();
        }
        Recorder {
            samples: Samples { taken: Vec::new(), step: Time::TICK },
            days: Samples { taken: Vec::new(), step: Time::DAY },
            last: Gauges::default(),
            workers,
            journal: Vec::new(),
            full_at: None,
            gantt,
        }
    }

    pub(super) fn samples(&self) -> Vec<Gauges> {
        let earlier = self.samples.taken.iter().filter(|sample| sample.time < self.last.time);
        earlier.copied().chain([self.last]).collect()
    }

    pub(super) fn days(&self) -> &[Gauges] {
        &self.days.taken
    }

    pub(super) fn end(&self) -> Time {
        self.last.time
    }

    /// The entries about workers, and the time up to which they are complete.
    pub(super) fn journal(&self) -> (&[Entry], Time) {
        (&self.journal, self.full_at.unwrap_or(self.end()))
    }

    pub(super) fn gantt(&self) -> Option<&Gantt> {
        self.gantt.as_ref()
    }

    /// Empty for a run too large for a timeline.
    pub(super) fn workers(&self) -> &[String] {
        &self.workers
    }
}

impl Observer for Recorder {
    fn wants_journal(&self) -> bool {
        !self.workers.is_empty() || self.gantt.is_some()
    }

    fn entry(&mut self, entry: &Entry) {
        use Happening::{Task, TaskStarted, TaskStopped, Worker};
        self.gantt.iter_mut().for_each(|gantt| gantt.follow(entry));
        let is_shown = matches!(entry.what, Task(_) | TaskStarted | TaskStopped | Worker(_));
        if !(is_shown && !self.workers.is_empty() && entry.worker.is_some()) {
            return;
        }
        if self.journal.len() < TIMELINE_ENTRIES {
            self.journal.push(entry.clone());
        } else {
            self.full_at.get_or_insert(entry.time);
        }
    }

    fn sample(&mut self, gauges: &Gauges) -> Time {
        self.last = *gauges;
        self.samples.offer(gauges).min(self.days.offer(gauges))
    }
}

/// Evenly spaced from time zero.
#[derive(Clone, Debug)]
struct Samples {
    taken: Vec<Gauges>,
    step: Time,
}

impl Samples {
    /// Takes the gauges if they are due, and says when the next are. The length of the run is unknown, so each time
    /// the samples fill up, every other one is dropped and the step doubles.
    fn offer(&mut self, gauges: &Gauges) -> Time {
        if gauges.time == self.due() {
            if self.taken.len() == MAX_SAMPLES {
                self.taken = self.taken.iter().step_by(2).copied().collect();
                self.step += self.step;
            }
            self.taken.push(*gauges);
        }
        self.due()
    }

    fn due(&self) -> Time {
        self.taken.last().map_or(Time::ZERO, |last| last.time + self.step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_stay_bounded_and_evenly_spaced_for_a_run_of_any_length() {
        for seconds in [0.5, 3600.0, 1e10] {
            let (mut recorder, end) = (Recorder::new(&Spec::default()), Time::from_seconds(seconds));
            let mut time = Time::ZERO;
            while time < end {
                time = recorder.sample(&Gauges { time, ..Gauges::default() });
            }
            let samples = &recorder.samples.taken;
            assert!((MAX_SAMPLES / 2..=MAX_SAMPLES).contains(&samples.len()));
            assert_eq!(samples[0].time, Time::ZERO);
            assert!(samples.windows(2).all(|pair| pair[1].time - pair[0].time == recorder.samples.step));
        }
    }
}
