//! What each worker of a small run was doing, and when.

use std::collections::BTreeMap;

use super::axis::Axis;
use super::chart::{Chart, Colour, GREY, Mark, PALE, WIDTH, state_key};
use super::{Labels, Recorder, Section, titled};
use crate::experiment::{Cell, Results};
use crate::kernel::Time;
use crate::model::{Activity, Entry, Happening, TaskState};
use crate::report::text::was_sent;

/// The share of a row that is drawn on.
const FILL: f64 = 0.8;
const ABSENCES: [(Activity, &str, Colour); 2] =
    [(Activity::Off, "worker off", PALE), (Activity::Busy, "busy with its owner", GREY)];

pub fn section(results: &Results, recorded: &[(&Cell, &Recorder)]) -> Section {
    let labels = Labels::new(results);
    let small = recorded.iter().filter(|(_, recorder)| !recorder.workers().is_empty());
    let mut note =
        "A bar is a task on a core, coloured by its last state. It makes no progress where grey covers it."
            .to_owned();
    if small.clone().any(|(_, recorder)| recorder.journal().1 < recorder.end()) {
        note += " Only the start of the run is shown, since the whole has too many tasks to draw.";
    }
    let charts = small.map(|(cell, recorder)| chart(&labels.cell(cell), recorder)).collect();
    Section { title: "Workers", note, charts }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Stretch<T> {
    of: T,
    start: Time,
    end: Time,
}

/// One worker's history. Whatever is not over yet lasts until [`Time::NEVER`].
#[derive(Clone, Debug, Default)]
struct Row {
    /// Tasks by number. Those that run at the same time have different lanes.
    lanes: Vec<Vec<Stretch<u32>>>,
    activities: Vec<Stretch<Activity>>,
}

impl Row {
    fn follow(&mut self, entry: &Entry) {
        let (start, end) = (entry.time, Time::NEVER);
        match (entry.what, entry.task) {
            (Happening::Worker(activity), _) => {
                self.activities.last_mut().into_iter().for_each(|last| last.end = start);
                self.activities.push(Stretch { of: activity, start, end });
            }
            (Happening::TaskStarted, Some(task)) => {
                let bar = Stretch { of: task, start, end };
                match self.lanes.iter_mut().find(|lane| lane.last().is_some_and(|last| last.end <= start)) {
                    Some(lane) => lane.push(bar),
                    None => self.lanes.push(vec![bar]),
                }
            }
            (Happening::TaskStopped, Some(task)) => {
                let latest = self.lanes.iter_mut().filter_map(|lane| lane.last_mut());
                // A preempted task may have an earlier bar in another lane.
                latest.filter(|bar| bar.of == task && bar.end == Time::NEVER).for_each(|bar| bar.end = start);
            }
            _ => {}
        }
    }
}

fn chart(label: &str, recorder: &Recorder) -> Chart {
    let (workers, (journal, until)) = (recorder.workers(), recorder.journal());
    let (mut rows, mut states) = (vec![Row::default(); workers.len()], BTreeMap::new());
    for entry in journal {
        entry.worker.into_iter().for_each(|worker| rows[worker as usize].follow(entry));
        if let (Happening::Task(state), Some(task)) = (entry.what, entry.task) {
            states.insert(task, state);
        }
    }

    let y = Axis::names("", workers, workers.len()).reversed();
    let mut chart = Chart::new(titled("Timeline", label), Axis::clock(until), y);
    chart.size = (2 * WIDTH, Chart::height_for(workers.len()));
    // Sets one task off from the next, without hiding a short one.
    let gap = |start: f64, end: f64| ((end - start) / 8.0).min(until.seconds() / 700.0);
    for (number, row) in rows.iter().enumerate() {
        let top = number as f64 - FILL / 2.0;
        let height = FILL / row.lanes.len() as f64;
        for (lane, bar) in
            row.lanes.iter().enumerate().flat_map(|(at, bars)| bars.iter().map(move |bar| (at, bar)))
        {
            let (start, end, top) =
                (bar.start.seconds(), bar.end.min(until).seconds(), top + lane as f64 * height);
            let colour = state_key(states.get(&bar.of).copied().unwrap_or(TaskState::InProgress)).1;
            chart.marks.push(Mark::Block([(start, top), (end - gap(start, end), top + height)], colour));
        }
        for stretch in &row.activities {
            let corners = [(stretch.start.seconds(), top), (stretch.end.min(until).seconds(), top + FILL)];
            let absence = ABSENCES.iter().find(|absence| absence.0 == stretch.of);
            chart.marks.extend(absence.map(|&(_, _, colour)| Mark::Block(corners, colour)));
        }
    }
    let sent = TaskState::ALL.into_iter().filter(was_sent);
    let keys = sent.map(state_key).chain(ABSENCES.map(|(_, name, colour)| (name.to_owned(), colour)));
    let is_used =
        |colour| chart.marks.iter().any(|mark| matches!(mark, Mark::Block(_, used) if *used == colour));
    chart.legend = keys.filter(|key| is_used(key.1)).collect();
    chart
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_that_overlap_take_different_lanes_and_a_resumed_one_gets_a_new_bar() {
        use Happening::{TaskStarted, TaskStopped};
        let mut row = Row::default();
        for (at, what, task) in [
            (0, TaskStarted, 7),
            (1, TaskStarted, 8),
            (2, TaskStopped, 7),
            (2, TaskStarted, 9),
            (3, TaskStopped, 8),
            (4, TaskStopped, 9),
            (4, TaskStarted, 8),
            (5, TaskStopped, 8),
        ] {
            let (time, task) = (Time::from_micros(at), Some(task));
            row.follow(&Entry {
                time,
                what,
                worker: Some(0),
                workunit: None,
                task,
                cores: 1,
                workload: None,
                by: None,
            });
        }
        let bar =
            |of, start, end| Stretch { of, start: Time::from_micros(start), end: Time::from_micros(end) };
        assert_eq!(row.lanes, [vec![bar(7, 0, 2), bar(9, 2, 4), bar(8, 4, 5)], vec![bar(8, 1, 3)]]);
    }
}
