use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

use crate::kernel::Time;

/// Non-negative values in an HDR histogram of three significant digits, counted in millionths.
///
/// The histogram rounds even its extremes and mean, so exact ones are kept beside it. Every figure
/// is in whole units (seconds, for times), and `None` without data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Samples {
    /// Made on first use, since many are never used.
    #[serde(with = "buckets")]
    histogram: Option<Histogram<u64>>,
    min: u64,
    max: u64,
    sum: u128,
    /// Squares are summed about the first value, which keeps a small spread from cancelling out.
    origin: f64,
    squares: f64,
}

impl Samples {
    #[inline]
    pub fn record(&mut self, value: Time) {
        let value = value.micros();
        let histogram = self.histogram.get_or_insert_with(|| {
            (self.min, self.origin) = (value, value as f64);
            empty_histogram()
        });
        histogram.record(value).expect("the histogram grows to hold any time");
        self.min = self.min.min(value);
        self.max = self.max.max(value);
        self.sum += u128::from(value);
        self.squares += (value as f64 - self.origin).powi(2);
    }

    pub fn merge(&mut self, other: &Samples) {
        let Some(theirs) = &other.histogram else { return };
        let Some(ours) = &mut self.histogram else { return *self = other.clone() };
        ours.add(theirs).expect("the histogram grows to hold any time");
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.sum += other.sum;
        self.squares +=
            other.squares_about_mean() + theirs.len() as f64 * other.mean_from(self.origin).powi(2);
    }

    /// In millionths: microseconds, for times.
    pub fn histogram(&self) -> Option<&Histogram<u64>> {
        self.histogram.as_ref()
    }

    pub fn count(&self) -> u64 {
        self.histogram().map_or(0, Histogram::len)
    }

    pub fn min(&self) -> Option<f64> {
        self.histogram().map(|_| self.min as f64 / 1e6)
    }

    pub fn max(&self) -> Option<f64> {
        self.histogram().map(|_| self.max as f64 / 1e6)
    }

    pub fn mean(&self) -> Option<f64> {
        self.histogram().map(|_| self.mean_from(0.0) / 1e6)
    }

    /// Of the values themselves, dividing by their count.
    pub fn stddev(&self) -> Option<f64> {
        self.histogram().map(|all| (self.squares_about_mean() / all.len() as f64).sqrt() / 1e6)
    }

    /// The least value with at least this share of the values at or below it, to within 0.05%.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let histogram = self.histogram()?;
        let bucket = histogram.value_at_quantile(share);
        let extreme = [self.max, self.min].into_iter().find(|&extreme| histogram.equivalent(extreme, bucket));
        Some(extreme.unwrap_or_else(|| histogram.median_equivalent(bucket)) as f64 / 1e6)
    }

    fn mean_from(&self, origin: f64) -> f64 {
        self.sum as f64 / self.count() as f64 - origin
    }

    fn squares_about_mean(&self) -> f64 {
        (self.squares - self.count() as f64 * self.mean_from(self.origin).powi(2)).max(0.0)
    }
}

fn empty_histogram() -> Histogram<u64> {
    Histogram::new(3).expect("three digits are allowed")
}

/// Stores a histogram as each bucket's highest value and its count.
mod buckets {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Histogram, empty_histogram};

    pub fn serialize<S: Serializer>(
        histogram: &Option<Histogram<u64>>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let buckets = histogram.iter().flat_map(Histogram::iter_recorded);
        serializer.collect_seq(buckets.map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value())))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Histogram<u64>>, D::Error> {
        let mut histogram = None;
        for (value, count) in Vec::<(u64, u64)>::deserialize(deserializer)? {
            histogram.get_or_insert_with(empty_histogram).record_n(value, count).map_err(D::Error::custom)?;
        }
        Ok(histogram)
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
}
