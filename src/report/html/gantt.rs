//! Which job held which of a cluster's cores, and when.

use std::ops::Range;

use super::axis::Axis;
use super::chart::{Chart, Colour, INK, Mark, PALETTE, WIDTH};
use super::{Labels, Recorder, Section, titled};
use crate::experiment::{Cell, Results};
use crate::kernel::Time;
use crate::model::{Entry, Failure, Happening, Spec};

const MAX_BARS: usize = 1000;
const HEIGHT: u32 = 1100;
const NOTE: &str = "A block is a job, as tall as its cores, and white is idle. The model only counts cores, so each \
                    job is drawn on the lowest free ones, and may be in several pieces.";

/// The first jobs to start on one worker.
#[derive(Clone, Debug)]
pub struct Gantt {
    group: usize,
    worker: u32,
    /// In order of their starts.
    bars: Vec<Bar>,
    /// The start of the first job for which there was no room.
    full_at: Option<Time>,
    /// The oldest task among those for which there was none.
    oldest_unshown: u32,
}

#[derive(Clone, Debug)]
struct Bar {
    task: u32,
    workunit: u32,
    workload: usize,
    /// Until [`Time::NEVER`] while it runs.
    time: Range<Time>,
    cores: Vec<Range<u32>>,
    killed: bool,
}

impl Gantt {
    /// Follows the first worker of the widest group, in a scenario with a batch queue.
    pub fn new(spec: &Spec) -> Option<Gantt> {
        let groups = spec.workers.iter().enumerate().filter(|(_, group)| group.count > 0);
        let (group, _) = groups.rev().max_by_key(|(_, group)| group.most_cores())?;
        let worker = spec.members(group).start;
        spec.has_batch_jobs().then_some(Gantt {
            group,
            worker,
            bars: Vec::new(),
            full_at: None,
            oldest_unshown: u32::MAX,
        })
    }

    pub fn follow(&mut self, entry: &Entry) {
        let here = entry.worker == Some(self.worker);
        let mut latest = self.bars.iter_mut().rev();
        match (entry.what, entry.task, entry.workunit.zip(entry.workload)) {
            (Happening::TaskStarted, Some(task), _) if here && latest.len() == MAX_BARS => {
                self.full_at.get_or_insert(entry.time);
                self.oldest_unshown = self.oldest_unshown.min(task);
            }
            (Happening::TaskStarted, Some(task), Some((workunit, workload))) if here => {
                let (time, cores) = (entry.time..Time::NEVER, self.lowest_free(entry.cores));
                self.bars.push(Bar { task, workunit, workload, time, cores, killed: false });
            }
            (Happening::TaskStopped, Some(task), _) if here => {
                latest.find(|bar| bar.task == task).into_iter().for_each(|bar| bar.time.end = entry.time);
            }
            (Happening::WorkunitFailed(Failure::Killed), _, Some((workunit, _))) => {
                latest.find(|bar| bar.workunit == workunit).into_iter().for_each(|bar| bar.killed = true);
            }
            _ => {}
        }
    }

    fn lowest_free(&self, mut wanted: u32) -> Vec<Range<u32>> {
        let running = self.bars.iter().filter(|bar| bar.time.end == Time::NEVER);
        let mut taken: Vec<Range<u32>> = running.flat_map(|bar| bar.cores.clone()).collect();
        taken.sort_by_key(|cores| cores.start);
        let (mut pieces, mut from) = (Vec::new(), 0);
        for next in taken.into_iter().chain(std::iter::once(u32::MAX..u32::MAX)) {
            let room = wanted.min(next.start - from);
            pieces.extend((room > 0).then_some(from..from + room));
            (wanted, from) = (wanted - room, next.end);
        }
        pieces
    }

    /// A bar's name in the legend, and its colour.
    fn key(&self, index: usize, cell: &Cell) -> (String, Colour) {
        let (bar, later) = (&self.bars[index], &self.bars[index + 1..]);
        if bar.killed {
            ("killed".to_owned(), INK)
        } else if self.bars.iter().any(|other| other.workload != bar.workload) {
            // The last two colours are the ink and a grey.
            (cell.workloads[bar.workload].clone(), PALETTE[bar.workload % (PALETTE.len() - 2)])
        } else if self.oldest_unshown < bar.task
            || later.iter().any(|other| other.task < bar.task && other.time.start > bar.time.start)
        {
            ("started before an older job".to_owned(), PALETTE[4])
        } else {
            ("started in turn".to_owned(), PALETTE[0])
        }
    }

    fn chart(&self, cell: &Cell, label: &str, end: Time) -> Chart {
        let (group, until) = (&cell.groups[self.group], self.full_at.unwrap_or(end));
        let figure = |name| cell.metrics.get(&format!("workers.{group}.{name}")).unwrap_or(1.0);
        let used = self.bars.iter().flat_map(|bar| &bar.cores).map(|cores| f64::from(cores.end));
        let y = Axis::count("cores", used.chain([figure("cores") / figure("count")]));
        let (across, up) = (until.seconds() / 1400.0, y.span.end / 500.0);
        let title = titled(&format!("Jobs on {group} {}", self.worker), label);
        let mut chart = Chart::new(title, Axis::clock(until), y);
        chart.size = (2 * WIDTH, HEIGHT);
        for (index, bar) in self.bars.iter().enumerate() {
            let key = self.key(index, cell);
            // Gaps set one job off from the next, without hiding a small one.
            let trim = |from: f64, to: f64, gap: f64| to - gap.min((to - from) / 4.0);
            let start = bar.time.start.seconds();
            let end = trim(start, bar.time.end.min(until).seconds(), across);
            for (low, high) in bar.cores.iter().map(|cores| (cores.start.into(), cores.end.into())) {
                chart.marks.push(Mark::Block([(start, low), (end, trim(low, high, up))], key.1));
            }
            if !chart.legend.contains(&key) {
                chart.legend.push(key);
            }
        }
        chart
    }
}

pub fn section(results: &Results, recorded: &[(&Cell, &Recorder)]) -> Section {
    let labels = Labels::new(results);
    let (mut note, mut charts) = (NOTE.to_owned(), Vec::new());
    let gantts =
        recorded.iter().filter_map(|&(cell, recorder)| Some((cell, recorder.gantt()?, recorder.end())));
    if gantts.clone().any(|(_, gantt, _)| gantt.full_at.is_some()) {
        note += &format!(" Only the first {MAX_BARS} jobs are shown.");
    }
    charts.extend(gantts.map(|(cell, gantt, end)| gantt.chart(cell, &labels.cell(cell), end)));
    Section { title: "Cluster", note, charts }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_takes_the_lowest_free_cores_in_as_many_pieces_as_it_must() {
        use Happening::{TaskStarted, TaskStopped};
        let mut gantt = Gantt { group: 0, worker: 0, bars: Vec::new(), full_at: None, oldest_unshown: 0 };
        let steps = [(TaskStarted, 0, 2), (TaskStarted, 1, 3), (TaskStopped, 0, 2), (TaskStarted, 2, 4)];
        for (at, (what, task, cores)) in (0..).zip(steps) {
            let (time, task) = (Time::from_micros(at), Some(task));
            let (worker, workload) = (Some(0), Some(0));
            gantt.follow(&Entry { time, what, worker, workunit: task, task, cores, workload, by: None });
        }
        assert_eq!(gantt.bars[0].time.end, Time::from_micros(2));
        assert_eq!(gantt.bars[2].cores, [0..2, 5..7]);
    }
}
