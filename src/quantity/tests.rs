use std::f64::consts::PI;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::*;

const DRAWS: usize = 40_000;

#[test]
fn quantities_come_in_base_units() {
    let cases = [
        ("9s", 9.0, Dimension::Time),
        ("4min", 240.0, Dimension::Time),
        ("1.5h", 5400.0, Dimension::Time),
        (" 2 days ", 172_800.0, Dimension::Time),
        ("1h 30min", 5400.0, Dimension::Time),
        ("1d12h", 129_600.0, Dimension::Time),
        ("250ms", 0.25, Dimension::Time),
        ("24 TFLOP", 24e12, Dimension::Work),
        ("2EFLOP", 2e18, Dimension::Work),
        ("3e9 FLOP", 3e9, Dimension::Work),
        ("2 GFLOPS", 2e9, Dimension::Speed),
        ("2.5 MFLOP/s", 2.5e6, Dimension::Speed),
        ("5 MB", 5e6, Dimension::Data),
        ("4 GiB", 4_294_967_296.0, Dimension::Data),
        ("12.5 MB/s", 12.5e6, Dimension::Bandwidth),
        ("100 Mbit/s", 12.5e6, Dimension::Bandwidth),
        ("1 Gbps", 125e6, Dimension::Bandwidth),
    ];
    for (text, value, dimension) in cases {
        assert_eq!(parse(text), Ok(Quantity { value, dimension }), "{text}");
    }
}

#[test]
fn doubtful_quantities_are_refused() {
    let cases = [
        ("1M", "ambiguous"),
        ("5 KB", "ambiguous"),
        ("10 Mb/s", "ambiguous"),
        ("2 GFLOPs", "unknown unit"),
        ("2 mFLOPS", "unknown unit"),
        ("48", "needs a unit"),
        ("1h 30", "needs a unit"),
        ("1,5h", "not a number"),
        ("1 000 s", "not a number"),
        ("", "not a number"),
        ("infh", "not a number"),
        ("-1h", "negative"),
        ("1h-30min", "negative"),
        ("1h 2h", "more than one"),
        ("1h-2h", "negative"),
        ("1h 2 GFLOP", "more than one"),
        ("1e308 d", "too large"),
    ];
    for (text, fault) in cases {
        let problem = parse(text).unwrap_err();
        assert!(problem.message().contains(fault), "{text}: {problem}");
    }
}

/// Each distribution with its first three raw moments, from the textbook formulas.
fn moments() -> Vec<(Distribution, [f64; 3])> {
    let log_normal = |k: f64| 2f64.powf(k) * (k * k * 0.16 / 2.0).exp();
    let pareto = |k: f64| 9.0 * 2f64.powf(k) / (9.0 - k);
    // Moments of a standard normal about -1, above -1: Φ(1) = 0.841345 and φ(1) = 0.241971.
    let hazard = 0.241_970_724_519 / 0.841_344_746_069;
    let cases = [
        (Distribution::fixed(3.0), [3.0, 9.0, 27.0]),
        (Distribution::uniform(1.0, 5.0), [3.0, 31.0 / 3.0, 39.0]),
        (Distribution::exponential(2.0), [2.0, 8.0, 48.0]),
        (Distribution::normal(1.0, 1.0), [1.0 + hazard, 2.0 + hazard, 4.0 + 3.0 * hazard]),
        (Distribution::log_normal(2.0, 0.4), [1.0, 2.0, 3.0].map(log_normal)),
        (Distribution::weibull(0.5, 3.0), [6.0, 216.0, 19_440.0]),
        (Distribution::weibull(2.0, 1.0), [PI.sqrt() / 2.0, 1.0, 0.75 * PI.sqrt()]),
        (Distribution::gamma(0.5, 4.0), [2.0, 12.0, 120.0]),
        (Distribution::beta(2.0, 3.0), [0.4, 0.2, 4.0 / 35.0]),
        (Distribution::scaled_beta(2.0, 3.0, 10.0), [4.0, 20.0, 800.0 / 7.0]),
        (Distribution::pareto(9.0, 2.0), [1.0, 2.0, 3.0].map(pareto)),
        (Distribution::hyperexponential(&[(3.0, 1.0), (1.0, 5.0)]), [2.0, 14.0, 192.0]),
        (Distribution::choice(&[(3.0, 1.0), (0.0, -7.0), (1.0, 5.0)]), [2.0, 7.0, 32.0]),
        (Distribution::empirical(&[0.0, 1.0, 1.0, 6.0]), [2.0, 9.5, 54.5]),
    ];
    cases.into_iter().map(|(distribution, moments)| (distribution.unwrap().positive(), moments)).collect()
}

/// Asserts that the first two sample moments are within four standard errors of theory.
fn assert_moments(what: &Distribution, expected: [f64; 2], draw: fn(&Distribution, &mut Pcg64Mcg) -> f64) {
    let mut rng = Pcg64Mcg::seed_from_u64(7);
    let draws: Vec<f64> = (0..DRAWS).map(|_| draw(what, &mut rng)).collect();
    let moment = |power| draws.iter().map(|value| value.powi(power)).sum::<f64>() / DRAWS as f64;
    for (power, expected) in (1..).zip(expected) {
        let found = moment(power);
        let error = ((moment(2 * power) - found * found) / DRAWS as f64).sqrt();
        assert!(
            (found - expected).abs() <= 4.0 * error,
            "{what:?}: moment {power} is {found}, not {expected}"
        );
    }
}

#[test]
fn means_and_draws_match_theory() {
    for (distribution, [first, second, _]) in moments() {
        assert!((distribution.mean() / first - 1.0).abs() < 1e-9, "{distribution:?}");
        assert_moments(&distribution, [first, second], |from, rng| {
            let (value, (least, most)) = (from.draw(rng), from.bounds());
            assert!((least..=most).contains(&value), "{from:?} gave {value}");
            value
        });
    }
}

#[test]
fn residual_lives_match_renewal_theory() {
    for (distribution, [first, second, third]) in moments() {
        assert_moments(
            &distribution,
            [second / (2.0 * first), third / (3.0 * first)],
            Distribution::residual,
        );
    }
}

#[test]
fn a_normal_is_whole_until_it_is_truncated() {
    let normal = Distribution::normal(1.0, 2.0).unwrap();
    assert_moments(&normal, [1.0, 5.0], Distribution::draw);
    assert!(normal.residual(&mut Pcg64Mcg::seed_from_u64(1)).is_nan());
    assert!(!normal.is_positive());
    assert_eq!(normal.clone().positive().positive(), normal.positive());
    assert!(!Distribution::normal(-50.0, 1.0).unwrap().positive().is_positive());
}

#[test]
fn the_heaviest_tail_has_a_finite_residual_life() {
    let (pareto, mut rng) = (Distribution::pareto(1.0001, 1.0).unwrap(), Pcg64Mcg::seed_from_u64(1));
    assert!((0..100).all(|_| pareto.residual(&mut rng).is_finite()));
}

#[test]
fn impossible_parameters_are_refused() {
    let cases = [
        (Distribution::fixed(f64::NAN), "finite"),
        (Distribution::uniform(2.0, 1.0), "above `max`"),
        (Distribution::uniform(f64::MIN, f64::MAX), "too large"),
        (Distribution::exponential(0.0), "`mean` must be above zero"),
        (Distribution::normal(1.0, -1.0), "`stddev` must be zero or more"),
        (Distribution::log_normal(1.0, 40.0), "too large"),
        (Distribution::weibull(0.001, 1.0), "too large"),
        (Distribution::gamma(1.0, f64::INFINITY), "finite"),
        (Distribution::beta(0.0, 1.0), "`alpha` must be above zero"),
        (Distribution::pareto(1.0, 1.0), "above 1"),
        (Distribution::hyperexponential(&[(1.0, 0.0)]), "`mean` must be above zero"),
        (Distribution::choice(&[(-1.0, 1.0)]), "`weight` must be zero or more"),
        (Distribution::choice(&[(0.0, 1.0)]), "nothing to draw"),
        (Distribution::empirical(&[]), "nothing to draw"),
    ];
    for (built, fault) in cases {
        let problem = built.unwrap_err();
        assert!(problem.message().contains(fault), "{problem}");
    }
}
