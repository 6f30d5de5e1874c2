//! The percentiles of histograms, named as `p95` and `p99_9` are.

/// Every histogram has these, and any others that the scenario names.
const USUAL: [&str; 3] = ["p50", "p90", "p99"];

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Percentile {
    /// Above 0 and below 100.
    pub percent: f64,
}

impl Percentile {
    pub fn named(figure: &str) -> Option<Percentile> {
        let digits = figure.strip_prefix('p')?;
        let is_plain =
            digits.split('_').all(|part| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit()));
        let percent: f64 = digits.replace('_', ".").parse().ok().filter(|_| is_plain)?;
        (percent > 0.0 && percent < 100.0).then_some(Percentile { percent })
    }

    /// The usual names and those that follow a dot in any of these texts, from the lowest to the highest.
    pub(in crate::experiment) fn names_in<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
        let words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)));
        let ends = words.flat_map(|word| word.split('.').skip(1));
        let mut named: Vec<_> =
            ends.chain(USUAL).filter_map(|it| Some((Percentile::named(it)?.percent, it))).collect();
        named.sort_by(|one, other| one.partial_cmp(other).expect("each is a number"));
        named.dedup();
        named.into_iter().map(|(_, name)| name.to_owned()).collect()
    }

    /// Shifted in decimal, since 99.9 / 100 is not the float nearest to 0.999.
    pub fn share(self) -> f64 {
        format!("{}e-2", self.percent).parse().expect("it is a number")
    }

    /// The share of the work whose absence could not move it much: a tenth of what lies above it, or `most`.
    pub(in crate::experiment) fn tolerance(self, most: f64) -> f64 {
        ((100.0 - self.percent) / 1000.0).min(most)
    }
}
