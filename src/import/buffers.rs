//! How much work each host keeps in stock.
//!
//! What a host holds after a request shows its buffer only if nothing else cut the reply short: not an empty queue, a
//! limit of the server's or the deadline. Any other request shows only that the buffer is at least so large.

use super::history::{DAY, History};
use super::pooling::quantile;
use super::run_times::RunTimes;
use super::server::{Limits, Supply};
use crate::trace::project::{Fate, Task, UnixTime};

/// BOINC's defaults for `work_buf_min_days` and `work_buf_additional_days`.
pub const DEFAULT_DAYS: [f64; 2] = [0.1, 0.5];
/// Tasks that were sent to a host within this many seconds are one reply.
const REPLY_SECONDS: u32 = 5;
const STEP_SECONDS: u32 = 60;
const LEAST_REQUESTS: usize = 3;
/// A stock is known to no better than this factor.
const NOISE: f64 = 1.3;
/// Hosts that show nothing get the median of the others, if those are at least this share of all.
const LEAST_SHARE_MEASURED: f64 = 0.25;

/// How many tasks that a CPU could take, and that a GPU could, were unsent in each minute.
pub struct Backlog {
    from: UnixTime,
    unsent: Vec<[i32; 2]>,
    /// How many of the minutes before each had any.
    minutes_with_work: Vec<[u32; 2]>,
}

impl Backlog {
    pub fn of(history: &History, run_times: &RunTimes) -> Backlog {
        let step = |time: UnixTime| (time.saturating_sub(history.from) / STEP_SECONDS) as usize;
        let mut unsent = vec![[0; 2]; step(history.end) + 2];
        for task in &history.tables.tasks {
            let left = match task.fate {
                Fate::Unneeded => history.courses[task.workunit as usize].finished,
                _ if task.sent == 0 => history.end + STEP_SECONDS,
                _ => task.sent,
            };
            // A task counts only in the minutes that it spent whole in the queue.
            let (first, last) = (step(task.created) + 1, step(left));
            for kind in
                (0..2).filter(|&kind| first < last && run_times.sizes[history.app(task)].speedups[kind] > 0.0)
            {
                unsent[first][kind] += 1;
                unsent[last][kind] -= 1;
            }
        }
        let mut minutes_with_work = vec![[0; 2]; unsent.len()];
        for at in 1..unsent.len() {
            minutes_with_work[at] =
                [0, 1].map(|kind| minutes_with_work[at - 1][kind] + u32::from(unsent[at - 1][kind] > 0));
            unsent[at] = [0, 1].map(|kind| unsent[at][kind] + unsent[at - 1][kind]);
        }
        Backlog { from: history.from, unsent, minutes_with_work }
    }

    /// For how many of the seconds between two times there was work to be had.
    pub fn time_with_work(&self, since: f64, until: f64, is_gpu: bool) -> f64 {
        let before = |time: f64| {
            let step = ((time - f64::from(self.from)) / f64::from(STEP_SECONDS)) as usize;
            f64::from(self.minutes_with_work[step.min(self.unsent.len() - 1)][usize::from(is_gpu)])
        };
        (before(until) - before(since)).max(0.0) * f64::from(STEP_SECONDS)
    }

    pub fn at(&self, time: UnixTime, is_gpu: bool) -> u32 {
        let step = (time.saturating_sub(self.from) / STEP_SECONDS) as usize;
        self.unsent.get(step).map_or(0, |counts| counts[usize::from(is_gpu)] as u32)
    }
}

/// What one processor's requests show of its whole buffer, in days.
#[derive(Clone, Copy, Default)]
pub struct Stock {
    measured: Option<f64>,
    at_least: f64,
}

impl Stock {
    /// The tasks are in order of sending. `core_seconds` gives a task's expected computing, and `on_frac` what the client
    /// takes for its availability at some time.
    pub fn of(
        tasks: &[&Task],
        slots: u32,
        (backlog, limits): (&Backlog, &Limits),
        core_seconds: impl Fn(&Task) -> f64,
        on_frac: impl Fn(UnixTime) -> f64,
    ) -> Stock {
        // A task that was never reported may have been lost, so the stock is in doubt until its deadline.
        let mut ends = Vec::from_iter(
            tasks.iter().filter(|it| it.received > 0).map(|it| (it.received, core_seconds(it))),
        );
        ends.sort_by_key(|end| end.0);
        let (mut ends, mut count, mut held) = (ends.into_iter().peekable(), 0_u32, 0.0);
        let (mut all, mut unhindered) = (Vec::new(), Vec::new());
        let (mut with_work_left, mut unsure_until) = (0, 0);
        let last_reported = tasks.iter().rposition(|task| task.received > 0).map_or(0, |at| at + 1);
        // A client's first request is for a single task.
        for (number, reply) in
            tasks[..last_reported].chunk_by(|one, next| next.sent - one.sent <= REPLY_SECONDS).enumerate()
        {
            let last = reply[reply.len() - 1];
            for task in reply.iter().filter(|task| task.received > 0) {
                (count, held) = (count + 1, held + core_seconds(task));
            }
            while let Some((_, seconds)) = ends.next_if(|end| end.0 <= last.sent) {
                (count, held) = (count - 1, held - seconds);
            }
            let (each, running) =
                (core_seconds(last), f64::from(count.saturating_sub(reply.len() as u32).min(slots)));
            let less = |tasks: f64| (held - each * tasks).max(0.0) / f64::from(slots) / on_frac(last.sent);
            // The running tasks are half done and the last one sent overshoots by half, or at most wholly.
            let stock = less((running + 1.0) / 2.0);
            all.push(less(f64::from(slots) + 1.0) / DAY);
            let unreported = reply.iter().filter(|task| task.received == 0);
            unsure_until = unreported.map(|task| task.deadline).fold(unsure_until, u32::max);
            if number > 0 && last.sent > unsure_until && backlog.at(last.sent, last.is_on_gpu) > count + slots
            {
                let sent_by = |time: UnixTime| tasks.partition_point(|task| task.sent <= time) as u32;
                let in_last_day = sent_by(last.sent) - sent_by(last.sent.saturating_sub(DAY as u32));
                let supply = Supply { held: count, in_reply: reply.len() as u32, in_last_day };
                let is_unhindered = limits.allow_more(last.is_on_gpu, slots, supply)
                    && stock + each < f64::from(last.deadline.saturating_sub(last.sent)) / 2.0;
                unhindered.extend(is_unhindered.then_some(stock / DAY));
                with_work_left += 1;
            }
        }
        // If most requests met a limit, the others are only those at which the stock happened to be small.
        let is_measured = unhindered.len() >= LEAST_REQUESTS && 2 * unhindered.len() > with_work_left;
        let measured = quantile(unhindered, 0.5).filter(|_| is_measured);
        Stock { measured, at_least: quantile(all, 0.9).unwrap_or(0.0) }
    }
}

/// The whole buffer that most hosts have, in days.
#[derive(Clone, Copy)]
pub enum UsualBuffer {
    Measured(f64),
    /// Many hosts have held more than the default, but too few were seen to stop by themselves.
    AtLeast(f64),
    Unknown,
}

impl UsualBuffer {
    pub fn days(self) -> f64 {
        match self {
            UsualBuffer::Measured(days) | UsualBuffer::AtLeast(days) => days,
            UsualBuffer::Unknown => DEFAULT_DAYS.iter().sum(),
        }
    }
}

/// The usual buffer, and the days of each host that is seen to differ.
pub fn estimate(stocks: &[Stock]) -> (UsualBuffer, Vec<Option<f64>>) {
    let default = UsualBuffer::Unknown.days();
    let differs = |one: f64, other: f64| one > NOISE * other || other > NOISE * one;
    // A host that has held more than it was measured at was held back then by something unseen.
    let measured = |stock: &Stock| {
        stock.measured.filter(|&days| stock.at_least <= (NOISE * NOISE * days).max(DEFAULT_DAYS[0]))
    };
    let measured_or_large =
        |stock: &Stock| measured(stock).or(Some(stock.at_least).filter(|&days| days > NOISE * default));
    let median = |shown: &dyn Fn(&Stock) -> Option<f64>| {
        let known = Vec::from_iter(stocks.iter().filter_map(shown));
        let is_enough = known.len() as f64 >= LEAST_SHARE_MEASURED * stocks.len() as f64;
        quantile(known, 0.5).filter(|_| is_enough)
    };
    let usual = match (median(&measured), median(&measured_or_large)) {
        (Some(days), _) => UsualBuffer::Measured(if differs(days, default) { days } else { default }),
        (None, Some(days)) if days > NOISE * default => UsualBuffer::AtLeast(days),
        _ => UsualBuffer::Unknown,
    };
    let own = |stock: &Stock| measured(stock).unwrap_or(stock.at_least.max(usual.days()));
    let own = stocks.iter().map(|stock| Some(own(stock)).filter(|&days| differs(days, usual.days())));
    (usual, own.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_that_show_nothing_borrow_a_large_buffer_only_if_many_have_held_one() {
        let among_eight = |large: usize| {
            let at_least = |host| if host < large { 2.0 } else { 0.1 };
            estimate(&Vec::from_iter((0..8).map(|host| Stock { measured: None, at_least: at_least(host) })))
        };
        let ((few, own_of_few), (many, own_of_many)) = (among_eight(1), among_eight(3));
        assert_eq!((few.days(), own_of_few[0], own_of_few[7]), (0.6, Some(2.0), None));
        assert_eq!((many.days(), own_of_many), (2.0, vec![None; 8]));
    }
}
