//! How a host or a batch with few results borrows from the rest (empirical Bayes).

/// An estimate from one member's own data.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub value: f64,
    /// The inverse of its sampling variance. It is zero for a member with no data.
    pub precision: f64,
}

/// What all the members together say of any one of them.
#[derive(Clone, Copy)]
pub struct Pool {
    pub mean: f64,
    /// The variance between the members' true values.
    pub variance: f64,
}

impl Pool {
    /// The variance is what is left of the estimates' spread once chance is taken off, by the method of DerSimonian
    /// and Laird.
    pub fn of(estimates: impl Iterator<Item = Estimate>) -> Pool {
        let estimates = Vec::from_iter(estimates.filter(|it| it.precision > 0.0));
        let sum = |term: &dyn Fn(&Estimate) -> f64| estimates.iter().map(term).sum::<f64>();
        let total = sum(&|it| it.precision);
        let mean = ratio(sum(&|it| it.precision * it.value), total).unwrap_or(0.0);
        let excess = sum(&|it| it.precision * (it.value - mean).powi(2)) - (estimates.len() as f64 - 1.0);
        let scale = total - ratio(sum(&|it| it.precision.powi(2)), total).unwrap_or(0.0);
        Pool { mean, variance: if estimates.len() > 1 { (excess / scale).max(0.0) } else { 0.0 } }
    }

    /// Lies nearer to the member's own estimate the more data it has, and the more the members differ.
    pub fn shrink(self, own: Estimate) -> f64 {
        let weight = self.variance * own.precision;
        if weight > 0.0 { self.mean + (own.value - self.mean) * weight / (1.0 + weight) } else { self.mean }
    }
}

/// Each member's rate, from how many of its trials were hits.
pub fn rates(counts: &[(u32, u32)]) -> Vec<f64> {
    let total = |part: fn(&(u32, u32)) -> u32| counts.iter().map(|it| f64::from(part(it))).sum();
    let usual = ratio(total(|it| it.0), total(|it| it.1)).unwrap_or(0.0);
    let estimate = |&(hits, trials): &(u32, u32)| Estimate {
        value: ratio(hits.into(), trials.into()).unwrap_or(usual),
        precision: f64::from(trials) / (usual * (1.0 - usual)).max(f64::EPSILON),
    };
    let pool = Pool::of(counts.iter().map(estimate));
    counts.iter().map(|counts| pool.shrink(estimate(counts))).collect()
}

/// The sums from which a mean and a variance follow.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub count: f64,
    pub sum: f64,
    pub squares: f64,
}

impl Sums {
    pub fn add(&mut self, value: f64) {
        (self.count, self.sum, self.squares) =
            (self.count + 1.0, self.sum + value, self.squares + value * value);
    }

    pub fn mean(&self) -> Option<f64> {
        ratio(self.sum, self.count)
    }

    /// Gives a function from a member's sums to its estimate, with the variance within members that all show together.
    pub fn estimator<'a>(members: impl Iterator<Item = &'a Sums>) -> impl Fn(&Sums) -> Estimate + 'static {
        let (spread, freedom) =
            members.filter(|it| it.count > 0.0).fold((0.0, 0.0), |(spread, freedom), it| {
                (spread + it.squares - it.sum * it.sum / it.count, freedom + it.count - 1.0)
            });
        let variance = ratio(spread, freedom).map_or(f64::INFINITY, |it| it.max(1e-9));
        move |own| Estimate { value: own.mean().unwrap_or(0.0), precision: own.count / variance }
    }
}

pub fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// The value with this share of the others below it.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    let rank = ((share * values.len() as f64).ceil() as usize).min(values.len()).checked_sub(1)?;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_that_differ_only_by_chance_all_get_the_common_rate() {
        assert!(rates(&[(9, 100), (11, 100), (0, 0), (1, 10)]).iter().all(|rate| (rate - 0.1).abs() < 1e-12));
    }

    #[test]
    fn a_member_keeps_its_own_rate_as_far_as_its_data_go() {
        let rates = rates(&[(500, 1000), (10, 1000), (20, 1000), (1, 1), (0, 0)]);
        assert!((rates[0] - 0.5).abs() < 0.005 && (rates[1] - 0.01).abs() < 0.005);
        assert!((0.3..0.6).contains(&rates[3]));
        assert!((rates[4] - 531.0 / 3001.0).abs() < 1e-12);
    }
}
