//! When hosts compute for the project, and which of them have left it.
//!
//! The server sees a host only when it calls. But a host that holds tasks computes whenever it can, so the run times
//! that it reports, over the time for which it held them, are the share of time in which it was available. And it calls
//! when a task ends, so a silence longer than a task is an absence.

use super::history::{DAY, HOUR};
use super::pooling::{Estimate, Pool, ratio};
use crate::trace::project::{Host, Task, UnixTime};

/// BOINC's client forgets its past with this time constant.
const MEMORY: f64 = 10.0 * DAY;
/// It keeps a result back for up to an hour, unless the deadline is within a day.
const MEAN_REPORT_DELAY: f64 = 0.5 * HOUR;
/// It waits a little longer between calls than the server asks.
const QUIET_MARGIN: f64 = 1.1;
/// However often it has found no work, it asks again within this long.
const MAX_BACK_OFF: f64 = 1.5 * DAY;
/// Shorter absences act as a loss of speed, and longer ones as leaving.
const ABSENCES: (f64, f64) = (0.5 * HOUR, 7.0 * DAY);
/// Everyone's absences count for between so many of a host's own.
const BORROWED_SPELLS: (f64, f64) = (2.0, 50.0);
const SHARES: (f64, f64) = (0.01, 0.99);
/// A processor that reports more than this many times the computing that it has room for runs more tasks at once.
const OVERFULL: f64 = 1.15;
/// A silence is out of the ordinary if one so long has less than this chance.
const UNLIKELY_SILENCE: f64 = 0.02;
const ROUNDS: usize = 20;

/// Lengths of time, of which the long ones matter most.
#[derive(Clone, Copy, Default)]
struct Spells {
    total: f64,
    squares: f64,
}

impl Spells {
    fn add(&mut self, seconds: f64) {
        let seconds = seconds.clamp(0.0, ABSENCES.1);
        (self.total, self.squares) = (self.total + seconds, self.squares + seconds * seconds);
    }

    /// With one more, which has this chance of being one. It has lasted so long, and its rest is exponential.
    fn with_lasting(self, so_far: f64, usual: f64, chance: f64) -> Spells {
        let (whole, chance) = ((so_far + usual).min(ABSENCES.1), if so_far > 0.0 { chance } else { 0.0 });
        Spells {
            total: self.total + chance * whole,
            squares: self.squares + chance * (whole * whole + usual * usual),
        }
    }

    /// The mean of exponential spells that would keep a task waiting as long as these did.
    fn mean(self) -> Option<f64> {
        ratio(self.squares, 2.0 * self.total)
    }

    /// How many spells they come to, if none is taken to be shorter than usual.
    fn count(self, usual: f64) -> f64 {
        self.total / self.mean().unwrap_or(usual).max(usual)
    }

    /// Its mean with that of everyone mixed in, and the number of spells on which that rests.
    fn borrowing(self, usual: UsualSpell) -> (f64, f64) {
        let count = self.count(usual.mean);
        let total = count * self.mean().unwrap_or(0.0) + usual.weight * usual.mean;
        ((total / (count + usual.weight)).max(ABSENCES.0), count + usual.weight)
    }
}

#[derive(Clone, Copy)]
struct UsualSpell {
    mean: f64,
    /// The number of a host's own spells that this is worth, which is higher the more alike the hosts are.
    weight: f64,
}

impl UsualSpell {
    fn of(each: impl Iterator<Item = Spells> + Clone, least: f64) -> UsualSpell {
        let all = Spells {
            total: each.clone().map(|it| it.total).sum(),
            squares: each.clone().map(|it| it.squares).sum(),
        };
        let mean = all.mean().unwrap_or(0.0).max(least);
        // A mean that leans on the long spells has twice the variance of a plain one.
        let relative = |it: Spells| Estimate {
            value: it.mean().unwrap_or(0.0) / mean,
            precision: it.total / mean / 2.0,
        };
        let weight =
            Pool::of(each.map(relative)).variance.recip().clamp(BORROWED_SPELLS.0, BORROWED_SPELLS.1);
        UsualSpell { mean, weight }
    }
}

/// What one processor's tasks show.
#[derive(Clone, Default)]
pub struct Sightings {
    /// How many tasks it runs at once.
    pub slots: u32,
    /// Its computing, and the time for which it had work. Both are for each slot.
    computing: f64,
    stocked: f64,
    absences: Spells,
    /// For each gap in which it held no task, for how long there was work to be had.
    pauses: Spells,
    /// For how much of the time since it was last heard from it should have been, if it held no task.
    last_pause: f64,
    reports: f64,
    /// When the study starts or the host joins, and when the host was last heard from.
    first: f64,
    last: f64,
    /// If it still holds tasks, how long it would take to report one.
    time_to_report: Option<f64>,
    /// The share of time in which its client has been able to compute, by its own account.
    uptime: Option<f64>,
}

impl Sightings {
    fn silence(&self, end: UnixTime) -> f64 {
        (f64::from(end) - self.last).max(0.0)
    }

    /// The part of its last silence that the computing of a task does not explain.
    fn overdue(&self, end: UnixTime) -> f64 {
        self.time_to_report.map_or(0.0, |time| (self.silence(end) - time).max(0.0))
    }

    /// `seconds` gives the time that a task is expected to take, and `time_with_work` for how long between two times the
    /// server had work for it. After a call, the server has it keep quiet for `quiet` seconds.
    pub fn of(
        host: &Host,
        tasks: &[&Task],
        slots: u32,
        [first, last, end]: [UnixTime; 3],
        quiet: f64,
        seconds: impl Fn(&Task) -> f64,
        time_with_work: impl Fn(f64, f64) -> f64,
    ) -> Sightings {
        let delay = |task: &Task, time: UnixTime| match f64::from(task.deadline) - f64::from(time) > DAY {
            true => MEAN_REPORT_DELAY,
            false => 0.0,
        };
        let mut calls = Vec::from_iter(tasks.iter().flat_map(|task| [task.sent, task.received]));
        calls.sort_unstable();
        // A report that came as soon as the host might call again was ready, on average, half-way since the last call.
        let kept_quiet = |time: UnixTime| {
            let before = calls[..calls.partition_point(|&call| call < time)].last();
            before
                .map(|&call| f64::from(time - call))
                .filter(|&gap| gap <= quiet * QUIET_MARGIN)
                .unwrap_or(0.0)
                / 2.0
        };
        // Each is a time, a change in the cores that are wanted, and the silence that would be no absence.
        let (mut events, mut computing) = (Vec::new(), 0.0);
        for task in tasks.iter().filter(|task| task.received > 0) {
            let (sent, received) = (f64::from(task.sent), f64::from(task.received));
            let (elapsed, threads) = (f64::from(task.elapsed), f64::from(task.threads));
            let expected = if elapsed > 0.0 { elapsed } else { seconds(task) / 2.0 };
            // A host with an idle core calls as soon as it may, so the hour for which a report can wait is not taken off.
            let ended = (received - kept_quiet(task.received)).max(sent + elapsed).min(received);
            let silence = expected + delay(task, task.received);
            events.extend([(sent, threads, None), (ended, -threads, Some(silence))]);
            computing += elapsed.min(ended - sent) * threads;
        }
        events.sort_by(|one, other| one.0.total_cmp(&other.0));
        let usual = ratio(computing, events.len() as f64 / 2.0).unwrap_or(0.0);
        let held = tasks.iter().filter(|task| task.received == 0 && task.deadline > last);
        // A call that brings no work shows only in the host's own row.
        let overdue = if host.last_call > 0 { f64::from(end - last) - MAX_BACK_OFF } else { 0.0 };
        let mut seen = Sightings {
            last_pause: time_with_work(last.into(), end.into()).max(overdue),
            slots,
            reports: events.len() as f64 / 2.0,
            first: first.into(),
            last: last.into(),
            time_to_report: held.map(|task| seconds(task) + delay(task, last)).reduce(f64::min),
            uptime: uptime(host),
            ..Sightings::default()
        };
        let (mut wanted, mut time, mut stocks) = (0.0, None, Vec::new());
        for instant in events.chunk_by(|one, next| one.0 == next.0) {
            let gap = instant[0].0 - time.replace(instant[0].0).unwrap_or(instant[0].0);
            if wanted > 0.0 {
                stocks.push((wanted, gap));
                seen.absences.add(
                    gap - instant.iter().filter_map(|event| event.2).reduce(f64::max).unwrap_or(usual / 2.0),
                );
            } else {
                seen.pauses.add(time_with_work(instant[0].0 - gap, instant[0].0));
            }
            wanted += instant.iter().map(|event| event.1).sum::<f64>();
        }
        let room = |slots: u32| {
            stocks.iter().map(|&(wanted, gap)| f64::min(wanted, slots.into()) * gap).sum::<f64>()
        };
        if let Some(load) = ratio(computing, room(slots)).filter(|&load| load > OVERFULL) {
            seen.slots = (f64::from(slots) * load / OVERFULL).ceil() as u32;
        }
        (seen.computing, seen.stocked) =
            (computing / f64::from(seen.slots), room(seen.slots) / f64::from(seen.slots));
        seen
    }
}

/// A client's `on_frac` starts at 1 and moves slowly, so that of a young host has that start taken out again. One that
/// is lower than its age allows comes from a client that ran for other projects before.
fn uptime(host: &Host) -> Option<f64> {
    let remembered = remembered(f64::from(host.last_call) - f64::from(host.created));
    let settled =
        |share: f64| if share > remembered { (share - remembered) / (1.0 - remembered) } else { share };
    Some(settled(host.on_frac?) * settled(host.active_frac.unwrap_or(1.0)))
}

fn remembered(age: f64) -> f64 {
    (-age.max(0.0) / MEMORY).exp()
}

#[derive(Clone, Copy)]
pub struct Presence {
    /// The share of time in which it computes for the project, when it has work.
    pub available: f64,
    /// The mean length of its absences, in seconds.
    pub absence: f64,
    /// The chances that, at the end of the study, it has left for good, and that if not it is on.
    pub gone: f64,
    pub on: f64,
    /// Whether it has most likely left, or else has been away for longer than the model would have it.
    pub has_fallen_silent: bool,
}

impl Presence {
    /// What the client takes for its availability at this time.
    pub fn on_frac(&self, host: &Host, time: UnixTime) -> f64 {
        let was_new = host
            .on_frac
            .is_none_or(|it| it > remembered(f64::from(host.last_call) - f64::from(host.created)));
        let start = if was_new { remembered(f64::from(time) - f64::from(host.created)) } else { 0.0 };
        start + (1.0 - start) * self.available
    }
}

/// What one processor's last silence suggests.
struct Silence {
    /// The chance of so long a one if it has not left, and the chance that it has.
    chance: f64,
    gone: f64,
}

impl Silence {
    /// Whether a replay has the host leave, in which case it is no absence as well.
    fn is_departure(&self) -> bool {
        self.gone > 0.5 || self.chance < UNLIKELY_SILENCE
    }
}

/// Also gives the seconds for which all have been seen together.
fn weigh_silences(
    all: &[Sightings],
    end: UnixTime,
    usual_share: f64,
    absences: UsualSpell,
) -> (Vec<Silence>, f64) {
    let pauses = UsualSpell::of(all.iter().map(|it| it.pauses), absences.mean);
    // For each: the chance of so long a silence, which has a long tail since the mean silence is itself in doubt. And
    // what the rate of leaving is multiplied by to give the odds that it has left.
    let evidence = Vec::from_iter(all.iter().map(|it| {
        let (length, (mean, count)) = match it.time_to_report {
            Some(_) => (it.overdue(end), it.absences.borrowing(absences)),
            None => (it.last_pause, it.pauses.borrowing(pauses)),
        };
        let time_to_leave_unseen = match it.time_to_report {
            Some(_) => it.silence(end).min(mean / (1.0 - usual_share)),
            None => it.silence(end) * mean / length.max(mean),
        };
        let chance = (1.0 + length / (count * mean)).powf(-count).max(f64::EPSILON);
        (chance, time_to_leave_unseen / chance)
    }));
    let at_rate = |rate: f64| {
        evidence.iter().map(move |&(chance, it)| Silence { chance, gone: rate * it / (1.0 + rate * it) })
    };
    let exposure = all.iter().map(|it| (it.last - it.first).max(0.0)).sum::<f64>().max(absences.mean);
    // Half a departure is added, since to have seen none does not show that there are none.
    let next_rate = |rate, _| {
        let stayed = all.iter().zip(at_rate(rate)).map(|(it, last)| (1.0 - last.gone) * it.silence(end));
        (0.5 + at_rate(rate).map(|it| it.gone).sum::<f64>()) / (exposure + stayed.sum::<f64>())
    };
    (at_rate((0..ROUNDS).fold(0.0, next_rate)).collect(), exposure)
}

/// Gives each processor's presence, and the mean time for which one that does the project's work stays with it.
pub fn estimate(all: &[Sightings], end: UnixTime) -> (Vec<Presence>, f64) {
    let sum = |term: &dyn Fn(&Sightings) -> f64| all.iter().map(term).sum::<f64>();
    let usual_share =
        ratio(sum(&|it| it.computing), sum(&|it| it.stocked)).unwrap_or(1.0).clamp(SHARES.0, SHARES.1);
    let (silence, unexplained) = (|it: &Sightings| it.silence(end), |it: &Sightings| it.overdue(end));

    // The silence of a host that has not left is an absence that still lasts. The long ones are the likeliest to, so
    // without them a short record shows only short absences, beside which many hosts seem to have left.
    let mut absences = UsualSpell::of(all.iter().map(|it| it.absences), ABSENCES.0);
    let (mut silences, mut exposure) = weigh_silences(all, end, usual_share, absences);
    for _ in 0..ROUNDS {
        let with_last = all.iter().zip(&silences).map(|(it, last)| {
            let is_away = if last.is_departure() { 0.0 } else { 1.0 - last.gone };
            it.absences.with_lasting(unexplained(it), absences.mean, is_away)
        });
        absences = UsualSpell::of(with_last, ABSENCES.0);
        (silences, exposure) = weigh_silences(all, end, usual_share, absences);
    }
    let (gone, usual_absence) = (Vec::from_iter(silences.iter().map(|it| it.gone)), absences.mean);
    // Many hosts leave before they have done much, so for a forecast each counts by its rate of work.
    let pace = |it: &Sightings| it.reports / (it.last - it.first).max(usual_absence);
    let lost_pace = all.iter().zip(&gone).map(|(it, gone)| gone * pace(it)).sum::<f64>();
    let lifespan =
        ratio(sum(&|it| it.reports), lost_pace + 0.5 * sum(&pace) / all.len() as f64).unwrap_or(exposure);

    // A record starts while its host is on, so it shows too little absence unless the last one is counted whole.
    let whole = |it: &Sightings| if unexplained(it) > 0.0 { unexplained(it) + usual_absence } else { 0.0 };
    let lasting = Vec::from_iter(all.iter().zip(&gone).map(|(it, gone)| (1.0 - gone) * whole(it)));
    let shares = shares(all, &lasting, usual_share, usual_absence);
    let presences = (0..all.len()).map(|at| {
        let (it, available) = (&all[at], shares[at]);
        let (mean, count) = it.absences.borrowing(absences);
        let absence = mean + ((1.0 - gone[at]) * unexplained(it)).min(ABSENCES.1) / count;
        let unconditional = available + (1.0 - available) * (-silence(it) / (available * absence)).exp();
        // A host that is overdue with a report is on only if it has just come back.
        let overdue =
            it.time_to_report.filter(|_| unexplained(it) > 0.0).map(|time| time / (time + 2.0 * absence));
        Presence {
            available,
            absence,
            gone: gone[at],
            has_fallen_silent: silences[at].is_departure(),
            on: overdue.map_or(unconditional, |it| it.min(unconditional)),
        }
    });
    (presences.collect(), lifespan)
}

/// A host is expected to be as available as its client says, less the part that clients in general give to other
/// projects. Its own results then correct that.
fn shares(all: &[Sightings], lasting: &[f64], usual_share: f64, usual_absence: f64) -> Vec<f64> {
    let stocked = |at: usize| all[at].stocked + lasting[at];
    let sum = |term: &dyn Fn(usize) -> Option<f64>| (0..all.len()).filter_map(term).sum::<f64>();
    let age = |at: usize| (all[at].last - all[at].first).max(0.0);
    let usual_uptime = ratio(
        sum(&|at| Some(all[at].uptime? * age(at))),
        sum(&|at| all[at].uptime.map(|_| age(at) + lasting[at])),
    );
    let uptime = |at: usize| {
        let usual = usual_uptime.unwrap_or(1.0);
        all[at].uptime.map_or(usual, |own| {
            (own * age(at) + usual * usual_absence) / (age(at) + lasting[at] + usual_absence)
        })
    };
    let given =
        ratio(sum(&|at| Some(all[at].computing)), sum(&|at| Some(stocked(at) * uptime(at)))).unwrap_or(1.0);
    // This is the variance of the share of time for which an alternating process is on, times the time observed.
    let typical = usual_share.clamp(0.2, 0.8);
    let noise = 2.0 * typical * typical * (1.0 - typical) * usual_absence;
    let surprise = |at: usize| Estimate {
        value: ratio(all[at].computing, stocked(at)).map_or(0.0, |own| own - given * uptime(at)),
        precision: stocked(at) / noise,
    };
    let pool = Pool::of((0..all.len()).map(surprise));
    (0..all.len())
        .map(|at| (given * uptime(at) + pool.shrink(surprise(at))).clamp(SHARES.0, SHARES.1))
        .collect()
}
