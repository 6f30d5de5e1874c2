//! Predictions of whether a worker will be idle, busy or off, from the day of the week and the time of day.

use super::bayes::NaiveBayes;
use super::c45::Tree;
use super::cases::Weights;
use super::week::{WEEKDAYS, Week};
use crate::kernel::Time;
use crate::model::{Activity, History, WorkerId};

/// A day to learn from, and a day to be tested on.
const MIN_DAYS: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    C45,
    NaiveBayes,
    NearestNeighbour,
    Frequency,
    Majority,
}

impl Method {
    pub const ALL: [(Method, &str); 5] = [
        (Method::C45, "c45"),
        (Method::NaiveBayes, "naive_bayes"),
        (Method::NearestNeighbour, "nearest_neighbour"),
        (Method::Frequency, "frequency"),
        (Method::Majority, "majority"),
    ];

    /// Its answer for every slot of the week.
    fn learn(self, week: &Week) -> Vec<Slot> {
        let every =
            |odds: &dyn Fn(usize) -> Weights| (0..week.slots.len()).map(odds).map(Slot::from).collect();
        match self {
            Method::C45 => {
                let tree = Tree::learn(&week.attributes(), &week.rows());
                every(&|slot| tree.classify(&week.values(slot)))
            }
            Method::NaiveBayes => {
                let bayes = NaiveBayes::learn(&week.attributes(), &week.rows());
                every(&|slot| bayes.classify(week.values(slot)))
            }
            Method::NearestNeighbour => every(&|slot| week.nearest(slot)),
            Method::Frequency => every(&|slot| week.frequency(slot)),
            Method::Majority => {
                let all = week.slots.iter().copied().sum();
                every(&|_| all)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot {
    /// The likeliest one.
    pub status: Activity,
    pub idle_chance: f32,
}

impl From<Weights> for Slot {
    fn from(odds: Weights) -> Slot {
        let idle_chance = (odds.0[Activity::Idle as usize] / odds.total()) as f32;
        Slot { status: Activity::ALL[odds.likeliest()], idle_chance }
    }
}

/// A status that is taken as certain.
impl From<Activity> for Slot {
    fn from(status: Activity) -> Slot {
        Slot { status, idle_chance: f32::from(status == Activity::Idle) }
    }
}

/// One method, trained on one worker.
pub struct Predictor {
    week: Vec<Slot>,
    /// The share of the latest samples that it got right when trained without them.
    pub accuracy: f64,
}

impl Predictor {
    /// `period` divides a day, and is a multiple of the sensor's. `None` with less than two days of history.
    pub fn train(method: Method, history: History, period: Time) -> Option<Predictor> {
        let (samples, samples_a_day) = (history.samples(), Time::DAY.micros() / history.period.micros());
        let days = (samples.end - samples.start) / samples_a_day;
        if days < MIN_DAYS {
            return None;
        }
        // Whole days, and a whole week if there is enough, so that no hour or weekday is favoured.
        let cut = samples.end - (days / 2).min(WEEKDAYS as u64) * samples_a_day;
        let earlier = Week::of(history, samples.start..cut, period);
        let latest = Week::of(history, cut..samples.end, period);
        let answers = method.learn(&earlier).into_iter().zip(&latest.slots);
        let right: f64 = answers.map(|(slot, seen)| seen.0[slot.status as usize]).sum();
        Some(Predictor {
            week: method.learn(&earlier.with(&latest)),
            accuracy: right / (samples.end - cut) as f64,
        })
    }

    /// The slots from this one on, counted from time zero.
    pub fn slots(&self, first: u64) -> impl Iterator<Item = Slot> {
        self.week[first as usize % self.week.len()..].iter().chain(self.week.iter().cycle()).copied()
    }
}

/// The status array of Salinas, García Garino and Zunino, with its header.
#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    pub worker: WorkerId,
    pub made: Time,
    /// Slots are counted from time zero, and the first is the one that `made` falls in.
    pub period: Time,
    pub method: String,
    pub accuracy: f64,
    pub slots: Vec<Slot>,
}

impl Forecast {
    /// When a slot begins.
    pub fn time_of(&self, slot: usize) -> Time {
        let number = self.made.micros() / self.period.micros() + slot as u64;
        Time::from_micros(number.saturating_mul(self.period.micros()))
    }

    /// The share of the samples taken since it was made that it got right, if there are any.
    pub fn score(&self, history: History) -> Option<f64> {
        let (mut right, mut all) = (0, 0);
        for (index, slot) in self.slots.iter().enumerate() {
            let samples = history.between(self.time_of(index).max(self.made), self.time_of(index + 1));
            for (run, reading) in history.runs(samples) {
                all += run.end - run.start;
                right += if reading.activity == slot.status { run.end - run.start } else { 0 };
            }
        }
        (all > 0).then(|| right as f64 / all as f64)
    }
}
