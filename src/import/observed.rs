//! What the project measured, as the scenario's `observed`.

use super::applications::Application;
use super::history::History;
use super::pooling::quantile;
use super::writing::{quote, rough_duration};
use crate::trace::project::{Fate, Workunit};

/// A percentile of fewer turnarounds than this says next to nothing.
const LEAST_TURNAROUNDS: usize = 10;

/// Each line is one entry, for the workunits that were created within the study.
pub fn lines(history: &History, applications: &[&Application]) -> Vec<String> {
    let mut lines =
        turnarounds(history, |_| true, "", &[("mean", None), ("p50", Some(0.5)), ("p90", Some(0.9))]);
    let tasks = history
        .tables
        .tasks
        .iter()
        .filter(|task| task.sent > 0 && history.workunit(task).created >= history.from);
    let mut counts = [("sent", 0), ("valid", 0), ("invalid", 0), ("error", 0), ("timed_out", 0)];
    for task in tasks {
        counts[0].1 += 1;
        // The study's hosts fail with an error where a volunteer aborted, and lose a task where one detached.
        match task.fate {
            Fate::Valid => counts[1].1 += 1,
            Fate::Invalid => counts[2].1 += 1,
            Fate::Error | Fate::Overdue | Fate::VolunteerAbort => counts[3].1 += 1,
            Fate::NoReply | Fate::Detached => counts[4].1 += 1,
            _ => {}
        }
    }
    lines.extend(counts.map(|(name, count): (_, u64)| format!("\"tasks.{name}\": {count},")));
    for application in applications.iter().filter(|_| applications.len() > 1) {
        let prefix = format!("workloads.{}.", application.name);
        lines.extend(turnarounds(history, |it| application.owns(history, it), &prefix, &[("mean", None)]));
    }
    lines
}

/// Each figure is the mean, or the percentile of a share.
fn turnarounds(
    history: &History,
    is_counted: impl Fn(&Workunit) -> bool,
    prefix: &str,
    figures: &[(&str, Option<f64>)],
) -> Vec<String> {
    let done = history
        .workunits_since(history.from)
        .filter(|(workunit, course)| course.is_done && is_counted(workunit));
    let times = Vec::from_iter(done.map(|(_, course)| course.finished.saturating_sub(course.created)));
    let seconds = || times.iter().copied().map(f64::from);
    let line = |&(name, share): &(&str, Option<f64>)| {
        let value = share
            .map_or(Some(seconds().sum::<f64>() / times.len() as f64), |share| quantile(seconds(), share))?;
        Some(format!("{}: \"{}\",", quote(&format!("{prefix}turnaround.{name}")), rough_duration(value)))
    };
    figures.iter().filter(|_| times.len() >= LEAST_TURNAROUNDS).filter_map(line).collect()
}
