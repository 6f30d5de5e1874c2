use std::borrow::Cow;
use std::sync::LazyLock;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

use crate::kernel::{Time, seldom};

/// A histogram of hours takes 200 kB, which thousands of groups or workloads cannot each afford.
const MOST_LISTED: usize = 8192;

/// Knows which values share a bucket.
static EMPTY: LazyLock<Histogram<u64>> =
    LazyLock::new(|| Histogram::new(3).expect("three digits are allowed"));

/// Non-negative values in an HDR histogram of three significant digits, counted in millionths.
///
/// The histogram rounds even its extremes and mean, so exact ones are kept beside it. Every figure
/// is in whole units (seconds, for times), and `None` without data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Samples {
    #[serde(rename = "histogram", with = "buckets")]
    values: Values,
    min: u64,
    max: u64,
    sum: u128,
    /// Squares are summed about the first value, which keeps a small spread from cancelling out.
    origin: f64,
    squares: f64,
}

/// Values are listed, and counted a batch at a time so that the histogram's cache misses overlap.
#[derive(Clone, Debug, Default)]
struct Values {
    listed: Vec<u64>,
    counted: Option<Histogram<u64>>,
}

impl Values {
    #[inline(always)]
    fn push(&mut self, value: u64) {
        self.listed.push(value);
        if seldom(self.listed.len() > MOST_LISTED) {
            self.counted();
        }
    }

    fn add(&mut self, value: u64, count: u64) {
        if count <= MOST_LISTED as u64 && self.counted.is_none() {
            (0..count).for_each(|_| self.push(value));
        } else {
            count_in(self.counted(), value, count);
        }
    }

    /// Counts all that is listed.
    #[inline(never)]
    fn counted(&mut self) -> &mut Histogram<u64> {
        let histogram = self.counted.get_or_insert_with(|| EMPTY.clone());
        self.listed.drain(..).for_each(|value| count_in(histogram, value, 1));
        histogram
    }

    fn histogram(&self) -> Cow<'_, Histogram<u64>> {
        let mut histogram = Cow::Borrowed(self.counted.as_ref().unwrap_or(&EMPTY));
        self.listed.iter().for_each(|&value| count_in(histogram.to_mut(), value, 1));
        histogram
    }
}

#[inline(always)]
fn count_in(histogram: &mut Histogram<u64>, value: u64, count: u64) {
    histogram.record_n(value, count).expect("the histogram grows to hold any value");
}

impl Samples {
    #[inline]
    pub fn record(&mut self, value: Time) {
        let value = value.micros();
        // No time is too large for a signed integer, which converts faster.
        let float = value.cast_signed() as f64;
        if seldom(self.values.listed.is_empty()) && self.count() == 0 {
            (self.min, self.origin) = (value, float);
        }
        self.values.push(value);
        self.min = self.min.min(value);
        self.max = self.max.max(value);
        self.sum += u128::from(value);
        self.squares += (float - self.origin).powi(2);
    }

    /// Makes figures cheaper to read, once no more values are to come.
    pub fn close(&mut self) {
        if self.values.counted.is_some() {
            self.values.counted();
        }
    }

    pub fn merge(&mut self, other: &Samples) {
        if other.count() == 0 {
            return;
        } else if self.count() == 0 {
            return self.clone_from(other);
        }
        other.values.listed.iter().for_each(|&value| self.values.push(value));
        if let Some(theirs) = &other.values.counted {
            self.values.counted().add(theirs).expect("the histogram grows to hold any value");
        }
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.sum += other.sum;
        self.squares +=
            other.squares_about_mean() + other.count() as f64 * other.mean_from(self.origin).powi(2);
    }

    /// In millionths: microseconds, for times.
    pub fn histogram(&self) -> Option<Cow<'_, Histogram<u64>>> {
        self.if_any(|| self.values.histogram())
    }

    #[inline]
    pub fn count(&self) -> u64 {
        let counted = self.values.counted.as_ref().map_or(0, Histogram::len);
        counted.saturating_add(self.values.listed.len() as u64)
    }

    pub fn min(&self) -> Option<f64> {
        self.if_any(|| self.min as f64 / 1e6)
    }

    pub fn max(&self) -> Option<f64> {
        self.if_any(|| self.max as f64 / 1e6)
    }

    pub fn mean(&self) -> Option<f64> {
        self.if_any(|| self.mean_from(0.0) / 1e6)
    }

    /// Of the values themselves, dividing by their count.
    pub fn stddev(&self) -> Option<f64> {
        self.if_any(|| (self.squares_about_mean() / self.count() as f64).sqrt() / 1e6)
    }

    /// The least value with at least this share of the values at or below it, to within 0.05%.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let value = self.if_any(|| match &self.values {
            Values { counted: Some(_), .. } => self.values.histogram().value_at_quantile(share),
            Values { listed: list, .. } => {
                let rank = ((share * list.len() as f64).ceil() as usize).clamp(1, list.len());
                *list.clone().select_nth_unstable(rank - 1).1
            }
        })?;
        let extreme = [self.max, self.min].into_iter().find(|&extreme| EMPTY.equivalent(extreme, value));
        Some(extreme.unwrap_or_else(|| EMPTY.median_equivalent(value)) as f64 / 1e6)
    }

    fn if_any<T>(&self, figure: impl FnOnce() -> T) -> Option<T> {
        (self.count() > 0).then(figure)
    }

    fn mean_from(&self, origin: f64) -> f64 {
        self.sum as f64 / self.count() as f64 - origin
    }

    fn squares_about_mean(&self) -> f64 {
        (self.squares - self.count() as f64 * self.mean_from(self.origin).powi(2)).max(0.0)
    }
}

/// Stores values as each bucket's highest value and its count.
mod buckets {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Values;

    pub fn serialize<S: Serializer>(values: &Values, serializer: S) -> Result<S::Ok, S::Error> {
        let histogram = values.histogram();
        let buckets = histogram.iter_recorded();
        serializer.collect_seq(buckets.map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value())))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Values, D::Error> {
        let mut values = Values::default();
        for (value, count) in Vec::<(u64, u64)>::deserialize(deserializer)? {
            values.add(value, count);
        }
        Ok(values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_samples_have_exact_moments_and_close_quantiles() {
        let (mut low, mut high) = (Samples::default(), Samples::default());
        assert_eq!((low.mean(), low.quantile(0.5)), (None, None));
        for seconds in 1..=1000 {
            if seconds <= 300 { &mut low } else { &mut high }.record(Time::from_seconds(seconds.into()));
        }
        high.merge(&low);
        assert_eq!((high.count(), high.min(), high.max()), (1000, Some(1.0), Some(1000.0)));
        assert_eq!(high.mean(), Some(500.5));
        assert!((high.stddev().unwrap() - (999_999.0f64 / 12.0).sqrt()).abs() < 1e-9);
        assert!((high.quantile(0.9).unwrap() / 900.0 - 1.0).abs() < 5e-4);
    }

    #[test]
    fn a_list_has_the_quantiles_of_its_histogram_before_and_after_it_is_stored() {
        for count in [1, 2, 7, 100, MOST_LISTED, MOST_LISTED + 1, MOST_LISTED + 9] {
            let mut listed = Samples::default();
            (0..count as u64)
                .for_each(|index| listed.record(Time::from_micros((index * 7919 % 1009).pow(4))));
            assert_eq!(listed.count(), count as u64);
            let mut counted = listed.clone();
            counted.values.counted();
            let stored: Samples = serde_json::from_value(serde_json::to_value(&listed).unwrap()).unwrap();
            let quantiles =
                |of: &Samples| Vec::from_iter((0..=100).map(|at| of.quantile(f64::from(at) / 100.0)));
            assert_eq!([quantiles(&listed), quantiles(&stored)], [quantiles(&counted), quantiles(&counted)]);
        }
    }

    #[test]
    fn a_stored_bucket_may_hold_the_largest_value() {
        let mut values = Values::default();
        values.add(u64::MAX, u64::MAX);
        assert_eq!(values.histogram().len(), u64::MAX);
    }
}
