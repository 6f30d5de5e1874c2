//! Expressions over metrics, and checking the scenario's `expect` in each cell or between cells.

mod expression;
mod reference;

use std::collections::HashSet;

pub(super) use self::expression::{Evaluator, Expression, Gauge, check_metric};
use self::reference::Reference;
use super::{Cell, Expectation, Metrics};
use crate::diagnostic::Problem;

impl Expression {
    pub fn compares_cells(&self) -> bool {
        !self.references.is_empty()
    }

    /// Each case in which it is to be checked, as the index of a cell for each of its metrics. Of `cells` it reads
    /// only the names.
    pub fn cases(&self, cells: &[Cell]) -> Result<Vec<Vec<usize>>, Problem> {
        let targets = |name| match self.references.get(name) {
            Some(reference) => reference.targets(cells),
            None => Ok((0..cells.len()).map(Some).collect()),
        };
        let targets: Vec<_> = self.metrics.iter().map(targets).collect::<Result<_, _>>()?;
        let seen_from = |from: usize, other: usize| -> Option<Vec<usize>> {
            let named = |name| self.references.get(name).is_some_and(Reference::names_variant);
            let targets = self.metrics.iter().zip(&targets);
            targets.map(|(name, it)| it[from].or(it[other].filter(|_| named(name)))).collect()
        };
        let mut cases = Vec::new();
        for (from, cell) in cells.iter().enumerate() {
            // A variant that has a sweep of its own is met at each value of that.
            let is_beside = |&other: &usize| cells[other].shared_settings().eq(cell.shared_settings());
            match seen_from(from, from) {
                Some(case) => cases.push(case),
                None => cases.extend((0..cells.len()).filter(is_beside).filter_map(|it| seen_from(from, it))),
            }
        }
        let mut seen = HashSet::new();
        cases.retain(|case| !self.compares_cells() || seen.insert(case.clone()));
        if cases.is_empty() {
            return Err(Problem::new("this does not say which cells to compare")
                .hint(r#"give the value of each path that they do not share, as in `variants.picky.at["deadline=6h"].waste`"#));
        }
        Ok(cases)
    }

    /// The metric that says least about its cell. That cell tells one case from another, so it holds the result.
    fn freest_metric(&self) -> Option<usize> {
        let reference = |&index: &usize| self.references.get(&self.metrics[index]);
        (0..self.metrics.len()).min_by_key(|index| reference(index).map(Reference::names_variant))
    }
}

/// Gives each cell its expectations. Their cases were found to exist before the first run.
pub(super) fn check(expect: &[Expression], cells: &mut [Cell]) {
    for expression in expect {
        let evaluator = expression.compile();
        for (from, case) in expression.cases(cells).into_iter().flatten().enumerate() {
            let holder = expression.freest_metric().map_or(from, |metric| case[metric]);
            let expectation = check_case(expression, &evaluator, &case, cells);
            cells[holder].expectations.push(expectation);
        }
    }
}

fn check_case(expression: &Expression, evaluator: &Evaluator, case: &[usize], cells: &[Cell]) -> Expectation {
    let place =
        |name: &str| case[expression.metrics.get_index_of(name).expect("only its own metrics are read")];
    let check = |figures: &dyn Fn(&Cell) -> Option<&Metrics>| {
        evaluator.check(|name| figures(&cells[place(name)])?.get(expression.metric(name)))
    };
    // Runs of different cells are taken together if they have the same seed.
    let runs = case.first().map_or(&[][..], |&first| &cells[first].runs);
    let is_broken = |replication: &usize| {
        !check(&|cell| {
            let index = cell.runs.binary_search_by_key(replication, |run| run.replication).ok()?;
            Some(&cell.runs[index].metrics)
        })
        .passed
    };
    let read_from =
        expression.references.iter().map(|(name, it)| (name.clone(), (place(name), it.metric.clone())));
    Expectation {
        runs_broken: runs.iter().map(|run| run.replication).filter(is_broken).count(),
        read_from: read_from.collect(),
        ..check(&|cell| Some(&cell.metrics))
    }
}
