//! What cells are ranked by: one metric, or a formula over several.

use std::ops::RangeInclusive;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::Better;
use super::left_out::Rule;
use super::unsettled::{settling_range, unsettled_share};
use super::volume::counts_unlike_units;
use crate::diagnostic::Problem;
use crate::experiment::expectations::{Evaluator, Expression};
use crate::experiment::{Cell, Metrics, Unit};

/// The share by which a metric is raised to see which way it moves a formula.
const NUDGE: f64 = 1e-4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Objective {
    /// A formula's text is the name of a further metric, which each run gets.
    pub metric: String,
    pub maximise: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    formula: Option<Expression>,
}

impl Objective {
    pub fn new(text: &str, maximise: bool, known: &IndexSet<&str>) -> Result<Objective, Problem> {
        // A name may hold spaces and signs, so it is looked up before it is parsed.
        if known.contains(text) {
            return Ok(Objective::of(text, maximise));
        }
        let formula = Expression::formula(text, known)?;
        Ok(match formula.lone_metric() {
            Some(name) => Objective::of(name, maximise),
            None => Objective { metric: text.to_owned(), maximise, formula: Some(formula) },
        })
    }

    pub fn of(metric: &str, maximise: bool) -> Objective {
        Objective { metric: metric.to_owned(), maximise, formula: None }
    }

    pub(in crate::experiment) fn scorer(&self) -> Scorer<'_> {
        Scorer {
            name: &self.metric,
            better: if self.maximise { Better::Higher } else { Better::Lower },
            formula: self.formula.as_ref().map(|formula| (&formula.metrics, formula.compile())),
        }
    }
}

/// An objective that is ready to be evaluated, on one thread.
pub(in crate::experiment) struct Scorer<'a> {
    pub name: &'a str,
    pub better: Better,
    /// With the metrics that it reads.
    formula: Option<(&'a IndexSet<String>, Evaluator)>,
}

impl Scorer<'_> {
    pub fn value(&self, metric: impl Fn(&str) -> Option<f64>) -> Option<f64> {
        match &self.formula {
            Some((_, formula)) => formula.number(metric),
            None => metric(self.name),
        }
    }

    /// Lower is better. A formula must have been added to the metrics.
    pub fn cost(&self, metrics: &Metrics) -> Option<f64> {
        metrics.get(self.name).map(|value| self.better.cost(value))
    }

    /// Gives every run that lacks it the value of a formula, as a metric of its own.
    pub fn add_figure(&self, cells: &mut [Cell]) {
        for cell in cells.iter_mut().filter(|_| self.formula.is_some()) {
            if cell.metrics.unit(self.name).is_none() {
                cell.metrics = cell.metrics.widened(self.name, self.unit(&cell.metrics));
            }
            for run in cell.runs.iter_mut().filter(|run| run.metrics.unit(self.name).is_none()) {
                let read = |name: &str| run.metrics.get(name);
                run.metrics =
                    cell.metrics.filled(|name| if name == self.name { self.value(read) } else { read(name) });
            }
        }
    }

    /// A formula has the unit of its metrics if they share one and it grows in proportion to them.
    pub fn unit(&self, metrics: &Metrics) -> Unit {
        let Some((names, _)) = &self.formula else { return metrics.unit(self.name).unwrap_or(Unit::Number) };
        let units: IndexSet<Option<Unit>> = names.iter().map(|name| metrics.unit(name)).collect();
        let at = |scale: f64| self.value(|name| Some(scale * (2 + names.get_index_of(name)?) as f64));
        let is_proportional =
            at(1.0).zip(at(4.0)).is_some_and(|(one, four)| (four - 4.0 * one).abs() <= 1e-9 * one.abs());
        match units[0] {
            // A count is whole in each run, which a formula need not be.
            Some(unit) if units.len() == 1 && is_proportional && unit != Unit::Count => unit,
            _ => Unit::Number,
        }
    }

    /// Each metric that moves the objective near these figures, and which way it is better.
    pub fn terms(&self, metrics: &Metrics) -> Vec<(&str, Better)> {
        let Some((names, _)) = &self.formula else { return vec![(self.name, self.better)] };
        let direction = |term: &str| {
            let raise = |value: f64| value + NUDGE * value.abs().max(NUDGE);
            let raised =
                self.value(|name| metrics.get(name).map(|it| if name == term { raise(it) } else { it }))?;
            let change = self.better.cost(raised - self.value(|name| metrics.get(name))?);
            (change != 0.0).then_some(if change > 0.0 { Better::Lower } else { Better::Higher })
        };
        names.iter().filter_map(|name| Some((name.as_str(), direction(name)?))).collect()
    }

    /// The rule on left-out work for each of its terms.
    pub fn rules(&self, metrics: &Metrics) -> Vec<Rule> {
        self.terms(metrics)
            .into_iter()
            .filter_map(|(name, better)| Rule::new(name, metrics, better))
            .collect()
    }

    /// Whether the sizes of their units of work could explain the order of two cells.
    pub fn counts_unlike_units(&self, cells: [&Cell; 2]) -> bool {
        self.terms(&cells[0].metrics).into_iter().any(|(name, _)| counts_unlike_units(name, cells))
    }

    /// The greatest share of unsettled computing behind any of its terms.
    pub fn unsettled_share(&self, metrics: &Metrics) -> Option<f64> {
        self.terms(metrics)
            .into_iter()
            .filter_map(|(name, _)| unsettled_share(name, metrics))
            .reduce(f64::max)
    }

    /// The values that it could come to once all the computing so far has settled.
    fn settling_range(&self, metrics: &Metrics) -> Option<RangeInclusive<f64>> {
        let terms = self.terms(metrics);
        let at_end = |end: Better| {
            self.value(|name| {
                match (terms.iter().find(|term| term.0 == name), settling_range(name, metrics)) {
                    (Some(&(_, better)), Some(range)) => {
                        Some(if better == end { *range.start() } else { *range.end() })
                    }
                    _ => metrics.get(name),
                }
            })
        };
        // The mean of a formula over the runs need not be the formula of the means.
        let shift = metrics.get(self.name)? - self.value(|name| metrics.get(name))?;
        let (one, other) = (at_end(Better::Lower)? + shift, at_end(Better::Higher)? + shift);
        Some(one.min(other)..=one.max(other))
    }

    /// Whether either cell could still end up with the lower figure, once its computing has settled.
    pub fn could_overturn(&self, cells: [&Cell; 2]) -> bool {
        let [Some(one), Some(other)] = cells.map(|cell| self.settling_range(&cell.metrics)) else {
            return false;
        };
        one.start() < other.end() && other.start() < one.end()
    }
}
