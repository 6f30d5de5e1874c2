//! Rhai expressions over metrics, for `expect` and for the conditions of `best`.

use indexmap::IndexSet;
use rhai::{AST, Dynamic, Engine, EvalAltResult, OptimizationLevel, Position, Scope};
use serde::{Deserialize, Serialize};

use super::Expectation;
use crate::diagnostic::{Problem, nearest};
use crate::quantity;

const KEYWORDS: [&str; 5] = ["true", "false", "if", "else", "in"];
const REFUSED: [&str; 3] = ["eval", "exit", "sleep"];
const MAX_NESTING: usize = 64;
const MAX_LENGTH: usize = 1000;
const MAX_OPERATIONS: u64 = 1_000_000;

/// An expression in which each metric has become a variable, so that a name may hold any
/// character and a misspelt one is found without evaluating anything.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Condition {
    pub text: String,
    pub metrics: IndexSet<String>,
    code: String,
}

impl Condition {
    /// Without `known`, any name passes for a metric.
    pub fn new(text: &str, known: Option<&IndexSet<&str>>) -> Result<Condition, Problem> {
        let condition = Condition::translate(text)?;
        if let Some(known) = known {
            condition.metrics.iter().try_for_each(|name| check_metric(name, known))?;
        }
        condition.rehearse()?;
        Ok(condition)
    }

    fn translate(text: &str) -> Result<Condition, Problem> {
        let (mut code, mut metrics, mut rest) = (String::new(), IndexSet::new(), text);
        while let Some(first) = rest.chars().next() {
            let word = leading_word(rest);
            let mut length = word.len().max(first.len_utf8());
            if matches!(first, '"' | '\'' | '`') {
                // Rhai would compare it with a number without complaint.
                return Err(Problem::new("a metric cannot be compared with text")
                    .hint("write a time as `hours(5)`, or in seconds"));
            } else if first.is_ascii_digit() {
                length = number_length(rest);
                code += &rest[..length];
                // Between integers, `1 / 10` would be zero.
                if rest[..length].bytes().all(|byte| byte.is_ascii_digit() || byte == b'_') {
                    code += ".0";
                }
            } else if REFUSED.contains(&word) {
                return Err(Problem::new(format!("`{word}` is not available in a condition")));
            } else if word.is_empty() || KEYWORDS.contains(&word) || is_call(&rest[length..]) {
                code += &rest[..length];
            } else {
                let (name, after) = leading_metric(rest);
                length = rest.len() - after.len();
                code += &variable(metrics.insert_full(name).0);
            }
            rest = &rest[length..];
        }
        Ok(Condition { text: text.to_owned(), metrics, code })
    }

    /// Finds syntax errors, unknown functions and a wrong type by trying made-up values.
    fn rehearse(&self) -> Result<(), Problem> {
        let problem = |cause: String| Problem::new(format!("cannot evaluate `{}`: {cause}", self.text));
        let evaluator = self.evaluator().map_err(problem)?;
        match evaluator.value(|_| Some(1.0)) {
            Err(error) if !matches!(error.unwrap_inner(), EvalAltResult::ErrorArithmetic(..)) => {
                Err(problem(evaluator.describe(*error)).hint("write a comparison, such as `waste < 0.1`"))
            }
            _ => Ok(()),
        }
    }

    fn evaluator(&self) -> Result<Evaluator<'_>, String> {
        let engine = engine();
        let ast = engine.compile_expression(&self.code).map_err(|error| lowercase(error.err_type()))?;
        Ok(Evaluator { condition: self, engine, ast })
    }

    /// Apart from the condition itself, since Rhai's engine cannot be shared between threads.
    pub fn compile(&self) -> Evaluator<'_> {
        self.evaluator().expect("the condition compiled when it was made")
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> String {
        condition.text
    }
}

impl TryFrom<String> for Condition {
    type Error = Problem;

    fn try_from(text: String) -> Result<Condition, Problem> {
        Condition::new(&text, None)
    }
}

pub(super) fn check_metric(name: &str, known: &IndexSet<&str>) -> Result<(), Problem> {
    if known.contains(name) {
        return Ok(());
    }
    let problem = Problem::new(format!("unknown metric `{name}`"));
    let prefix = format!("{name}.");
    let first_part = known.iter().find(|known| known.starts_with(&prefix)).copied();
    Err(match first_part.or_else(|| nearest(name, known.iter().copied())) {
        Some(near) => problem.hint(format!("did you mean `{near}`?")),
        None => problem.hint("`--format json` shows every metric; a script's own start with `custom.`"),
    })
}

pub(super) struct Evaluator<'a> {
    condition: &'a Condition,
    engine: Engine,
    ast: AST,
}

impl Evaluator<'_> {
    pub fn check(&self, metric: impl Fn(&str) -> Option<f64>) -> Expectation {
        let value = self.value(&metric).map_err(|error| self.describe(*error));
        Expectation {
            expression: self.condition.text.clone(),
            passed: value == Ok(true),
            observed: self.condition.metrics.iter().map(|name| (name.clone(), metric(name))).collect(),
            error: value.err(),
        }
    }

    fn value(&self, metric: impl Fn(&str) -> Option<f64>) -> Result<bool, Box<EvalAltResult>> {
        let mut scope = Scope::new();
        // A metric without data stays undefined, so that reading it is an error.
        for (index, name) in self.condition.metrics.iter().enumerate() {
            if let Some(value) = metric(name) {
                scope.push_constant(variable(index), value);
            }
        }
        let value: Dynamic = self.engine.eval_ast_with_scope(&mut scope, &self.ast)?;
        value.as_bool().map_err(|_| "it is neither true nor false".into())
    }

    fn describe(&self, mut error: EvalAltResult) -> String {
        let mut metrics = self.condition.metrics.iter().enumerate();
        match error.clear_position().unwrap_inner() {
            EvalAltResult::ErrorVariableNotFound(missing, _)
                if let Some((_, name)) = metrics.find(|&(index, _)| variable(index) == *missing) =>
            {
                format!("`{name}` has no data")
            }
            EvalAltResult::ErrorRuntime(message, _) => message.to_string(),
            other => lowercase(other),
        }
    }
}

fn engine() -> Engine {
    let mut engine = Engine::new();
    engine
        .set_optimization_level(OptimizationLevel::None)
        .set_max_expr_depths(MAX_NESTING, MAX_NESTING)
        .set_max_operations(MAX_OPERATIONS)
        .set_max_array_size(MAX_LENGTH)
        .set_max_map_size(MAX_LENGTH)
        .set_max_string_size(MAX_LENGTH)
        .set_fast_operators(false)
        .on_print(|_| {})
        .on_debug(|_, _, _| {});
    // NaN is unequal to everything, so it could make a condition pass.
    engine.register_fn("/", |dividend: f64, divisor: f64| -> Result<f64, Box<EvalAltResult>> {
        if divisor == 0.0 {
            return Err(EvalAltResult::ErrorArithmetic("division by zero".into(), Position::NONE).into());
        }
        Ok(dividend / divisor)
    });
    for name in ["seconds", "minutes", "hours", "days"] {
        let seconds = quantity::parse(&format!("1 {name}")).expect("each is a unit of time").value;
        engine.register_fn(name, move |count: f64| count * seconds);
    }
    engine
}

fn lowercase(message: impl ToString) -> String {
    let mut message = message.to_string();
    if let Some(first) = message.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    message
}

fn variable(index: usize) -> String {
    format!("metric_{index}")
}

fn leading_word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())]
}

fn is_call(after_name: &str) -> bool {
    after_name.trim_start().starts_with('(')
}

/// Takes in a fraction and an exponent, as in `1.5e-3`.
fn number_length(text: &str) -> usize {
    let mut length = leading_word(text).len();
    while let Some(next) = text[length..].strip_prefix(['.', '-', '+'])
        && next.starts_with(|c: char| c.is_ascii_digit())
        && (text[length..].starts_with('.') || text[..length].ends_with(['e', 'E']))
    {
        length += 1 + leading_word(next).len();
    }
    length
}

/// The dotted name that `a.b["c d"].e` stands for, and the text after it.
fn leading_metric(text: &str) -> (String, &str) {
    let mut name = leading_word(text).to_owned();
    let mut rest = &text[name.len()..];
    loop {
        let dotted = rest.strip_prefix('.').map(|next| next.split_at(leading_word(next).len()));
        let dotted = dotted.filter(|(part, after)| !part.is_empty() && !is_call(after));
        let Some((part, after)) = dotted.or_else(|| rest.strip_prefix("[\"")?.split_once("\"]")) else {
            return (name, rest);
        };
        name = format!("{name}.{part}");
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const METRICS: [(&str, Option<f64>); 5] = [
        ("waste", Some(0.05)),
        ("makespan", None),
        ("tasks.error", Some(0.0)),
        ("turnaround.p99", Some(18_000.0)),
        ("workloads.new v1.2.waste", Some(0.5)),
    ];

    fn check(text: &str) -> Result<Expectation, Problem> {
        let known = METRICS.iter().map(|&(name, _)| name).collect();
        let condition = Condition::new(text, Some(&known))?;
        Ok(condition.compile().check(|name| METRICS.iter().find(|metric| metric.0 == name)?.1))
    }

    #[test]
    fn expressions_read_metrics_as_floats() {
        for (text, passes) in [
            ("turnaround.p99 == hours(5)", true),
            ("turnaround.p99 < minutes(299.5)", false),
            ("waste < 1 / 10", true),
            ("waste > 4e-2 && waste < 1-0.9", true),
            ("(waste - 1).abs() > 0.9 && waste.abs() < 1", true),
            (r#"workloads["new v1.2"].waste == 0.5"#, true),
            ("tasks.error == 0 || makespan < 1", true),
        ] {
            let expectation = check(text).unwrap();
            assert_eq!((expectation.passed, expectation.error), (passes, None), "{text}");
        }
    }

    #[test]
    fn what_has_no_value_never_passes() {
        for (text, error) in [
            ("makespan != 5", "`makespan` has no data"),
            ("!(makespan > 5)", "`makespan` has no data"),
            ("tasks.error / tasks.error != 1", "division by zero"),
        ] {
            let expectation = check(text).unwrap();
            assert_eq!((expectation.passed, expectation.error.as_deref()), (false, Some(error)), "{text}");
        }
    }

    #[test]
    fn mistakes_are_found_without_a_run() {
        for (text, message) in [
            ("true || wast < 1", "unknown metric `wast`"),
            ("turnaround < 1", "unknown metric `turnaround`"),
            ("waste", "neither true nor false"),
            ("", "cannot evaluate"),
            ("waste = 1", "cannot evaluate"),
            ("waste < hour(1)", "function not found: hour"),
            ("sleep(1000) == 1", "`sleep` is not available"),
            ("blob(1e12.to_int()) == 1", "too large"),
            ("waste < 5h", "cannot evaluate"),
            (r#"turnaround.p99 != "5h""#, "cannot be compared with text"),
        ] {
            let problem = check(text).unwrap_err();
            assert!(problem.message().contains(message), "{text}: {problem}");
        }
    }
}
