//! A Gaussian process that stands in for one figure of the simulation.
//!
//! A trial's figure is modelled as the sum of four parts, whose sizes are all learnt from the trials:
//!
//! - the true mean, a smooth function of the settings with a Matérn 5/2 kernel;
//! - the luck of its seed, which moves all the trials on that seed alike;
//! - a part of that luck which only trials with similar settings share;
//! - noise of its own, which is greater for trials that are far from what is looked for.
//!
//! Each ordered dimension is first bent by a Kumaraswamy distribution function, so that an effect may be steep at
//! one end of a range and flat at the other.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::space::{Point, Space};
use crate::experiment::statistics::moments;

/// The variance of the constant in the true mean. Figures are scaled to a variance of one.
const CONSTANT: f64 = 1.0;
/// Keeps the covariance matrix well conditioned if the simulation has no noise.
const JITTER: f64 = 1e-6;
/// The noise of a remote trial has at most this share of its remoteness for a variance. Without a limit, bad trials
/// could be written off as noise, and the settings there be taken for good.
const MAX_REMOTE_NOISE: f64 = 0.02;
/// Positions keep this far from 0 and 1, where a bend has an infinite slope.
const INSET: f64 = 0.005;
/// A bend keeps this share of the straight line, so that it can squeeze no part of a range to a point.
const UNBENT: f64 = 0.4;
/// The shape is tuned again once the trials have grown by this factor.
const RETUNE: f64 = 1.2;
/// How many steps of gradient ascent the first tuning takes, and each later one.
const STEPS: (usize, usize) = (40, 12);
/// The shape is tuned on at most this many trials, since each step costs their cube.
const MAX_TUNED: usize = 170;

// Indices into the logarithms of a `Shape`. The first five are variances.
const SIGNAL: usize = 0;
const LUCK: usize = 1;
const LOCAL_LUCK: usize = 2;
const NOISE: usize = 3;
const REMOTE_NOISE: usize = 4;
const VARIANCES: usize = 5;
/// Each dimension has a length scale and the two exponents of its bend.
const PER_DIMENSION: usize = 3;
/// The mean and the standard deviation of the normal prior of each logarithm.
const VARIANCE_PRIORS: [(f64, f64); VARIANCES] =
    [(0.0, 1.5), (-3.5, 2.5), (-4.5, 2.5), (-3.5, 3.0), (-5.5, 2.0)];
const DIMENSION_PRIORS: [(f64, f64); PER_DIMENSION] = [(0.3, 1.1), (0.0, 0.6), (0.0, 0.6)];

pub struct Datum<'a> {
    pub point: &'a [f64],
    pub seed: usize,
    pub value: f64,
    /// The square of its distance from what is looked for, on the scale of `value`. The noise may grow with it.
    pub remoteness: f64,
}

/// The hyperparameters, which are kept from one round to the next.
#[derive(Clone)]
pub struct Shape {
    logarithms: Vec<f64>,
    is_ordered: Vec<bool>,
    /// How many trials there were when it was last tuned.
    tuned_at: usize,
}

fn prior(index: usize) -> (f64, f64) {
    index
        .checked_sub(VARIANCES)
        .map_or_else(|| VARIANCE_PRIORS[index], |it| DIMENSION_PRIORS[it % PER_DIMENSION])
}

fn bend(position: f64, [first, second]: [f64; 2]) -> f64 {
    let bent = 1.0 - (1.0 - (INSET + (1.0 - 2.0 * INSET) * position).powf(first.exp())).powf(second.exp());
    UNBENT * position + (1.0 - UNBENT) * bent
}

/// The Matérn 5/2 correlation at a squared distance, and its derivative by that square.
fn matern(square: f64) -> (f64, f64) {
    let distance = (5.0 * square).sqrt();
    let decay = (-distance).exp();
    ((1.0 + distance + distance * distance / 3.0) * decay, -5.0 / 6.0 * (1.0 + distance) * decay)
}

/// A shape's variances and length scales, out of their logarithms.
struct Kernel {
    variances: [f64; VARIANCES],
    /// For each dimension, one over its length scale, and the logarithms of its bend if it is ordered.
    dimensions: Vec<(f64, Option<[f64; 2]>)>,
}

impl Kernel {
    fn of(shape: &Shape) -> Kernel {
        let (dimensions, _) = shape.logarithms[VARIANCES..].as_chunks::<PER_DIMENSION>();
        let dimension = |(&[length, first, second], &is_ordered): (&[f64; 3], &bool)| {
            ((-length).exp(), is_ordered.then_some([first, second]))
        };
        Kernel {
            variances: std::array::from_fn(|index| shape.logarithms[index].exp()),
            dimensions: dimensions.iter().zip(&shape.is_ordered).map(dimension).collect(),
        }
    }

    fn bent(&self, point: &[f64]) -> Point {
        let bent = |(&position, (_, exponents)): (&f64, &(f64, Option<_>))| {
            exponents.map_or(position, |it| bend(position, it))
        };
        point.iter().zip(&self.dimensions).map(bent).collect()
    }

    /// How far apart two bent points are in each dimension, in length scales.
    fn gaps<'a>(&'a self, one: &'a [f64], other: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        one.iter().zip(other).zip(&self.dimensions).map(|((one, other), (rate, exponents))| match exponents {
            Some(_) => rate * (one - other),
            None => rate * f64::from(one != other),
        })
    }

    fn correlation(&self, one: &[f64], other: &[f64]) -> (f64, f64) {
        matern(self.gaps(one, other).map(|gap| gap * gap).sum())
    }

    /// The prior covariance of the true mean at two bent points.
    fn covariance(&self, one: &[f64], other: &[f64]) -> f64 {
        CONSTANT + self.variances[SIGNAL] * self.correlation(one, other).0
    }

    /// The Cholesky factor of the trials' covariance matrix.
    fn factor(&self, data: &[Datum], bent: &[Point]) -> Cholesky<f64, Dyn> {
        let variances = &self.variances;
        let covariance = DMatrix::from_fn(data.len(), data.len(), |row, column| {
            // The factorisation reads only the lower triangle.
            if row < column {
                return 0.0;
            }
            let correlation = self.correlation(&bent[row], &bent[column]).0;
            let luck = variances[LUCK] + variances[LOCAL_LUCK] * correlation;
            let noise = JITTER + variances[NOISE] + variances[REMOTE_NOISE] * data[row].remoteness;
            CONSTANT
                + variances[SIGNAL] * correlation
                + luck * f64::from(data[row].seed == data[column].seed)
                + noise * f64::from(row == column)
        });
        Cholesky::new_with_substitute(covariance, JITTER)
            .expect("a positive substitute always gives a factor")
    }

    /// The gradient of the log marginal likelihood by the shape's logarithms.
    fn gradient(&self, data: &[Datum]) -> Vec<f64> {
        let bent: Vec<Point> = data.iter().map(|datum| self.bent(datum.point)).collect();
        let inverse = self.factor(data, &bent).inverse();
        let weights = DVector::from_fn(data.len(), |row, _| {
            inverse.column(row).iter().zip(data).map(|(entry, datum)| entry * datum.value).sum::<f64>()
        });
        let (variances, dimensions) = (&self.variances, self.dimensions.len());
        let mut gradient = vec![0.0; VARIANCES + PER_DIMENSION * dimensions];
        let mut by_position = vec![vec![0.0; dimensions]; data.len()];
        for column in 0..data.len() {
            for row in column..data.len() {
                let mut weight = weights[row] * weights[column] - inverse[(row, column)];
                if row == column {
                    weight /= 2.0;
                    gradient[NOISE] += weight * variances[NOISE];
                    gradient[REMOTE_NOISE] += weight * variances[REMOTE_NOISE] * data[row].remoteness;
                }
                let shared = f64::from(data[row].seed == data[column].seed);
                let (correlation, slope) = self.correlation(&bent[row], &bent[column]);
                gradient[SIGNAL] += weight * variances[SIGNAL] * correlation;
                gradient[LUCK] += weight * variances[LUCK] * shared;
                gradient[LOCAL_LUCK] += weight * variances[LOCAL_LUCK] * shared * correlation;
                let by_gap = 2.0 * weight * slope * (variances[SIGNAL] + variances[LOCAL_LUCK] * shared);
                for (dimension, gap) in self.gaps(&bent[row], &bent[column]).enumerate() {
                    gradient[VARIANCES + PER_DIMENSION * dimension] -= by_gap * gap * gap;
                    by_position[row][dimension] += by_gap * gap;
                    by_position[column][dimension] -= by_gap * gap;
                }
            }
        }
        const NUDGE: f64 = 1e-6;
        for (dimension, &(rate, exponents)) in self.dimensions.iter().enumerate() {
            let Some([first, second]) = exponents else { continue };
            for (offset, nudged) in [(1, [first + NUDGE, second]), (2, [first, second + NUDGE])] {
                let change = |index: usize| {
                    (bend(data[index].point[dimension], nudged) - bent[index][dimension]) / NUDGE
                };
                gradient[VARIANCES + PER_DIMENSION * dimension + offset] =
                    (0..data.len()).map(|index| rate * by_position[index][dimension] * change(index)).sum();
            }
        }
        gradient
    }
}

impl Shape {
    pub fn new(space: &Space) -> Shape {
        let count = VARIANCES + PER_DIMENSION * space.dimensions.len();
        Shape {
            logarithms: (0..count).map(|index| prior(index).0).collect(),
            is_ordered: space.dimensions.iter().map(|dimension| dimension.is_ordered).collect(),
            tuned_at: 0,
        }
    }

    /// Climbs the posterior by resilient propagation, which uses only the sign of each slope and so needs no
    /// line search.
    fn tune(&mut self, data: &[Datum]) {
        const REACH: f64 = 4.0;
        let (steps, first_step) = if self.tuned_at == 0 { (STEPS.0, 0.3) } else { (STEPS.1, 0.15) };
        self.tuned_at = data.len();
        // Runs of neighbours are left out, so that the trials which share a seed stay together.
        let is_kept = |index: usize| (index / 4 * MAX_TUNED) % data.len() < MAX_TUNED;
        let kept = data.iter().enumerate().filter(|&(index, _)| is_kept(index));
        let data: Vec<Datum> = kept.map(|(_, datum)| Datum { ..*datum }).collect();
        let mut moves = vec![(first_step, 0.0); self.logarithms.len()];
        for _ in 0..steps {
            let gradient = Kernel::of(self).gradient(&data);
            for (index, (logarithm, (step, last_slope))) in
                self.logarithms.iter_mut().zip(&mut moves).enumerate()
            {
                let (mean, deviation) = prior(index);
                let slope = gradient[index] - (*logarithm - mean) / deviation.powi(2);
                if slope * *last_slope < 0.0 {
                    (*step, *last_slope) = (*step / 2.0, 0.0);
                } else if slope.is_normal() {
                    (*step, *last_slope) = (f64::min(*step * 1.2, 1.0), slope);
                    *logarithm = (*logarithm + step.copysign(slope))
                        .clamp(mean - REACH * deviation, mean + REACH * deviation);
                }
            }
            self.logarithms[REMOTE_NOISE] = self.logarithms[REMOTE_NOISE].min(MAX_REMOTE_NOISE.ln());
        }
    }
}

pub struct Surrogate {
    kernel: Kernel,
    bent: Vec<Point>,
    factor: Cholesky<f64, Dyn>,
    weights: DVector<f64>,
    /// The mean and the standard deviation of the figures.
    centre: f64,
    spread: f64,
}

impl Surrogate {
    /// There must be a datum. `shape` is tuned to the data if they have grown enough.
    pub fn fit(shape: &mut Shape, mut data: Vec<Datum>) -> Surrogate {
        let values: Vec<f64> = data.iter().map(|datum| datum.value).collect();
        let (centre, variance) = moments(&values).expect("there is a datum");
        let spread = if variance > 0.0 { variance.sqrt() } else { 0.0 };
        for datum in &mut data {
            (datum.value, datum.remoteness) = match spread > 0.0 {
                true => ((datum.value - centre) / spread, datum.remoteness / variance),
                false => (0.0, 0.0),
            };
        }
        if spread > 0.0 && data.len() as f64 >= RETUNE * shape.tuned_at as f64 {
            shape.tune(&data);
        }
        let kernel = Kernel::of(shape);
        let bent: Vec<Point> = data.iter().map(|datum| kernel.bent(datum.point)).collect();
        let factor = kernel.factor(&data, &bent);
        let weights = factor.solve(&DVector::from_iterator(data.len(), data.iter().map(|datum| datum.value)));
        Surrogate { kernel, bent, factor, weights, centre, spread }
    }

    /// The estimate of the true mean at a point.
    pub fn mean(&self, point: &[f64]) -> f64 {
        let bent = self.kernel.bent(point);
        let terms = self.bent.iter().zip(self.weights.as_slice());
        self.centre
            + self.spread
                * terms.map(|(other, weight)| weight * self.kernel.covariance(&bent, other)).sum::<f64>()
    }

    /// The standard deviation of a trial near what is looked for, apart from the luck that its seed shares.
    pub fn noise(&self) -> f64 {
        self.spread * (JITTER + self.kernel.variances[NOISE] + self.kernel.variances[LOCAL_LUCK]).sqrt()
    }

    /// How alike the true means at two points are expected to be, from 0 to 1.
    pub fn similarity(&self, one: &[f64], other: &[f64]) -> f64 {
        self.kernel.correlation(&self.kernel.bent(one), &self.kernel.bent(other)).0
    }

    /// How far these settings are from those of each datum, in length scales.
    pub fn distances(&self, point: &[f64]) -> impl Iterator<Item = f64> {
        let bent = self.kernel.bent(point);
        self.bent
            .iter()
            .map(move |other| self.kernel.gaps(&bent, other).map(|gap| gap * gap).sum::<f64>().sqrt())
    }

    /// For each datum, its value less what all the others predict for it.
    pub fn residuals(&self) -> Vec<f64> {
        let inverse = self.factor.inverse();
        self.weights
            .iter()
            .enumerate()
            .map(|(index, weight)| self.spread * weight / inverse[(index, index)])
            .collect()
    }

    pub fn predict(&self, points: &[Point]) -> Prediction<'_> {
        let bent: Vec<Point> = points.iter().map(|point| self.kernel.bent(point)).collect();
        let mut explained = DMatrix::from_fn(self.bent.len(), bent.len(), |row, column| {
            self.kernel.covariance(&self.bent[row], &bent[column])
        });
        let means =
            explained.column_iter().map(|it| self.centre + self.spread * it.dot(&self.weights)).collect();
        self.factor.l_dirty().solve_lower_triangular_mut(&mut explained);
        let prior = CONSTANT + self.kernel.variances[SIGNAL];
        let variances = explained.column_iter().map(|column| prior - column.dot(&column)).collect();
        Prediction { surrogate: self, bent, means, variances, explained, pending: Vec::new() }
    }
}

/// What a surrogate expects of the true mean at some points.
pub struct Prediction<'a> {
    surrogate: &'a Surrogate,
    bent: Vec<Point>,
    pub means: Vec<f64>,
    variances: Vec<f64>,
    /// The dot product of two columns is the covariance of their points that the trials have removed.
    explained: DMatrix<f64>,
    /// The same for each trial that is expected but not yet done, as a further row.
    pending: Vec<Vec<f64>>,
}

impl Prediction<'_> {
    pub fn deviation(&self, index: usize) -> f64 {
        self.surrogate.spread * self.variances[index].max(0.0).sqrt()
    }

    /// The variance of the difference between the true means at two of the points, as the trials done have left it.
    pub fn variance_between(&self, one: usize, other: usize) -> f64 {
        let covariance = self.surrogate.kernel.covariance(&self.bent[one], &self.bent[other])
            - self.explained.column(one).dot(&self.explained.column(other));
        self.surrogate.spread.powi(2)
            * (self.variances[one] + self.variances[other] - 2.0 * covariance).max(0.0)
    }

    /// Narrows the deviations as a trial at this point will, so that the next one of a round goes elsewhere.
    pub fn expect_trial(&mut self, at: usize) {
        let kernel = &self.surrogate.kernel;
        let noise = JITTER + kernel.variances[NOISE] + kernel.variances[LOCAL_LUCK];
        let scale = (self.variances[at].max(0.0) + noise).sqrt();
        let covariance = |index: usize| {
            kernel.covariance(&self.bent[index], &self.bent[at])
                - self.explained.column(index).dot(&self.explained.column(at))
                - self.pending.iter().map(|row| row[index] * row[at]).sum::<f64>()
        };
        let row: Vec<f64> = (0..self.bent.len()).map(|index| covariance(index) / scale).collect();
        self.variances.iter_mut().zip(&row).for_each(|(variance, removed)| *variance -= removed * removed);
        self.pending.push(row);
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::kernel::Seed;

    fn shape() -> Shape {
        let logarithms = (0..VARIANCES + 2 * PER_DIMENSION).map(|index| prior(index).0).collect();
        Shape { logarithms, is_ordered: vec![true, false], tuned_at: 0 }
    }

    fn truth(point: &[f64]) -> f64 {
        (4.0 * point[0]).sin() + point[1]
    }

    /// Four trials share each seed, whose luck is ten times their own noise.
    fn trials(points: &[Point]) -> Vec<Datum<'_>> {
        let mut stream = Seed::new(1).stream();
        let lucks: Vec<f64> = points.iter().map(|_| 0.3 * stream.sample::<f64, _>(StandardNormal)).collect();
        let datum = |index: usize| {
            let (point, noise) = (&points[index], 0.03 * stream.sample::<f64, _>(StandardNormal));
            Datum {
                point,
                seed: index / 4,
                value: truth(point) + lucks[index / 4] + noise,
                remoteness: point[0],
            }
        };
        (0..points.len()).map(datum).collect()
    }

    fn points(count: usize) -> Vec<Point> {
        let mut stream = Seed::new(2).stream();
        (0..count).map(|_| vec![stream.random(), f64::from(stream.random_bool(0.5))]).collect()
    }

    #[test]
    fn the_gradient_is_that_of_the_marginal_likelihood() {
        let points = points(16);
        let data = trials(&points);
        let likelihood = |shape: &Shape| {
            let kernel = Kernel::of(shape);
            let factor = kernel.factor(&data, &Vec::from_iter(points.iter().map(|point| kernel.bent(point))));
            let values = DVector::from_iterator(data.len(), data.iter().map(|datum| datum.value));
            -(factor.solve(&values).dot(&values) + factor.ln_determinant()) / 2.0
        };
        for (index, slope) in Kernel::of(&shape()).gradient(&data).into_iter().enumerate() {
            let mut nudged = shape();
            nudged.logarithms[index] += 1e-6;
            let expected = (likelihood(&nudged) - likelihood(&shape())) / 1e-6;
            assert!(
                (slope - expected).abs() < 1e-3 * (1.0 + expected.abs()),
                "{index}: {slope}, not {expected}"
            );
        }
    }

    #[test]
    fn the_luck_of_a_shared_seed_cancels_out_of_differences() {
        let points = points(40);
        let surrogate = Surrogate::fit(&mut shape(), trials(&points));
        let errors: Vec<f64> = points.iter().map(|point| surrogate.mean(point) - truth(point)).collect();
        assert!(moments(&errors).unwrap().1.sqrt() < 0.03, "{errors:?}");
    }
}
