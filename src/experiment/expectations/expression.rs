//! Rhai expressions over metrics, for `expect` and for the goals and conditions of `best`.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rhai::{AST, ASTNode, Dynamic, Engine, EvalAltResult, Expr, OptimizationLevel, Position, Scope, Stmt};
use serde::{Deserialize, Serialize};

use super::reference::Reference;
use crate::diagnostic::{Problem, nearest};
use crate::experiment::Expectation;
use crate::quantity;

const KEYWORDS: [&str; 5] = ["true", "false", "if", "else", "in"];
const REFUSED: [&str; 3] = ["eval", "exit", "sleep"];
const MAX_NESTING: usize = 64;
const MAX_LENGTH: usize = 1000;
const MAX_OPERATIONS: u64 = 1_000_000;
/// A limit on a share may leave a little room for rounding.
const MOST_SHARE: f64 = 1.01;

/// An expression in which each metric has become a variable, so that a name may hold any
/// character and a misspelt one is found without evaluating anything.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Expression {
    pub text: String,
    pub metrics: IndexSet<String>,
    /// Those of them that name a cell, such as `variants.picky.waste`.
    pub(super) references: IndexMap<String, Reference>,
    code: String,
}

impl Expression {
    /// One that is true or false. Without `known`, any name passes for a metric.
    pub fn condition(text: &str, known: Option<&IndexSet<&str>>) -> Result<Expression, Problem> {
        let condition = Expression::translate(text, known)?;
        condition.rehearse(Evaluator::truth, "write a comparison, such as `waste < 0.1`")?;
        Ok(condition)
    }

    /// One that gives a number.
    pub fn formula(text: &str, known: &IndexSet<&str>) -> Result<Expression, Problem> {
        let hint = "write a metric, or a number made from metrics, such as `makespan + 3600 * waste`";
        let formula = Expression::translate(text, Some(known))?.of_one_cell()?;
        formula.rehearse(Evaluator::float, hint)?;
        if formula.metrics.is_empty() {
            return Err(Problem::new(format!("`{text}` reads no metric")).hint(hint));
        }
        Ok(formula)
    }

    /// Refuses one that names a cell, which only `expect` may.
    pub fn of_one_cell(self) -> Result<Expression, Problem> {
        match self.references.first() {
            Some((name, _)) => {
                Err(Problem::new(format!("`best` cannot read `{name}`, which is of another cell"))
                    .hint("it judges each cell by that cell's own metrics; `expect` can compare cells"))
            }
            None => Ok(self),
        }
    }

    /// A metric's own name, without that of its cell.
    pub(super) fn metric<'a>(&'a self, name: &'a str) -> &'a str {
        self.references.get(name).map_or(name, |reference| &reference.metric)
    }

    /// Refuses a comparison of a share with a number over 1, which was meant as a percentage and always has the
    /// same answer.
    pub fn check_shares(&self, is_share: impl Fn(&str) -> bool) -> Result<(), Problem> {
        let share = |expr: &Expr| {
            let Expr::Variable(found, ..) = expr else { return None };
            let mut metrics = self.metrics.iter().enumerate();
            metrics
                .find(|&(index, name)| variable(index) == found.1 && is_share(self.metric(name)))
                .map(|it| it.1)
        };
        let percentage =
            |expr: &Expr| expr.get_literal_value(None)?.as_float().ok().filter(|&it| it > MOST_SHARE);
        let mut mistake = None;
        self.evaluator()?.ast.walk(&mut |path| {
            if let Some(ASTNode::Expr(Expr::FnCall(call, _)) | ASTNode::Stmt(Stmt::FnCall(call, _))) =
                path.last()
                && let ("<" | "<=" | ">" | ">=" | "==" | "!=", [left, right]) =
                    (call.name.as_str(), &call.args[..])
            {
                mistake = share(left).zip(percentage(right)).or(share(right).zip(percentage(left)));
            }
            mistake.is_none()
        });
        mistake.map_or(Ok(()), |(name, number)| {
            Err(Problem::new(format!("`{name}` is a share from 0 to 1, and is compared with {number}"))
                .hint(format!("write {number}% as `{number} / 100`")))
        })
    }

    /// The metric, if the expression is nothing more than its name.
    pub fn lone_metric(&self) -> Option<&str> {
        self.metrics.first().filter(|_| self.code.trim() == variable(0)).map(String::as_str)
    }

    fn translate(text: &str, known: Option<&IndexSet<&str>>) -> Result<Expression, Problem> {
        let (mut code, mut metrics, mut rest) = (String::new(), IndexSet::new(), text);
        let mut references = IndexMap::new();
        while let Some(first) = rest.chars().next() {
            let word = leading_word(rest);
            let mut length = word.len().max(first.len_utf8());
            if matches!(first, '"' | '\'' | '`') {
                // Rhai would compare it with a number without complaint.
                return Err(Problem::new("a metric cannot be compared with text")
                    .hint("write a time as `hours(5)`, or in seconds"));
            } else if first.is_ascii_digit() {
                length = number_length(rest);
                let is_end =
                    |text: &str| text.trim_start().chars().next().is_none_or(|c| "&|)<>=".contains(c));
                if rest[length..].strip_prefix('%').is_some_and(is_end) {
                    return Err(Problem::new("an expression has no percentages").hint("write 20% as `0.2`"));
                }
                code += &rest[..length];
                // Between integers, `1 / 10` would be zero.
                if rest[..length].bytes().all(|byte| byte.is_ascii_digit() || byte == b'_') {
                    code += ".0";
                }
            } else if word == "pow" && is_call(&rest[length..]) {
                return Err(Problem::new("unknown function `pow`").hint("a power is written `x ** y`"));
            } else if REFUSED.contains(&word) {
                return Err(Problem::new(format!("`{word}` is not available in an expression")));
            } else if word.is_empty() || KEYWORDS.contains(&word) || is_call(&rest[length..]) {
                code += &rest[..length];
            } else {
                let (parts, after) = leading_metric(rest);
                length = rest.len() - after.len();
                let reference = Reference::read(&parts)?;
                let name = if reference.is_some() { rest[..length].to_owned() } else { parts.join(".") };
                references.extend(reference.map(|reference| (name.clone(), reference)));
                code += &variable(metrics.insert_full(name).0);
            }
            rest = &rest[length..];
        }
        let expression = Expression { text: text.to_owned(), metrics, references, code };
        if let Some(known) = known {
            expression.metrics.iter().try_for_each(|name| check_metric(expression.metric(name), known))?;
        }
        Ok(expression)
    }

    /// Finds syntax errors, unknown functions and a wrong type by trying made-up values.
    fn rehearse<T>(
        &self,
        evaluate: fn(&Evaluator, Reader) -> Result<T, Box<EvalAltResult>>,
        hint: &str,
    ) -> Result<(), Problem> {
        let evaluator = self.evaluator()?;
        match evaluate(&evaluator, &|_| Some(1.0)) {
            Err(error) if !matches!(error.unwrap_inner(), EvalAltResult::ErrorArithmetic(..)) => {
                Err(self.problem(&evaluator.describe(*error)).hint(hint))
            }
            _ => Ok(()),
        }
    }

    fn problem(&self, cause: &str) -> Problem {
        Problem::new(format!("cannot evaluate `{}`: {cause}", self.text))
    }

    fn evaluator(&self) -> Result<Evaluator, Problem> {
        let engine = engine();
        let ast =
            engine.compile_expression(&self.code).map_err(|it| self.problem(&lowercase(it.err_type())))?;
        Ok(Evaluator { expression: self.clone(), engine, ast })
    }

    /// An evaluator is kept apart from its expression, since Rhai's engine cannot be shared between threads.
    pub fn compile(&self) -> Evaluator {
        self.evaluator().expect("the expression compiled when it was made")
    }

    pub fn gauge(&self) -> Gauge {
        let (mut evaluator, comparisons) = (self.compile(), Rc::<RefCell<Vec<_>>>::default());
        let operators: [(&str, Compare); 6] = [
            ("<", f64::lt),
            ("<=", f64::le),
            (">", f64::gt),
            (">=", f64::ge),
            ("==", f64::eq),
            ("!=", f64::ne),
        ];
        for (name, compare) in operators {
            let comparisons = Rc::clone(&comparisons);
            evaluator.engine.register_fn(name, move |left: f64, right: f64| {
                let holds = compare(&left, &right);
                comparisons.borrow_mut().push((holds, (left - right).abs()));
                holds
            });
        }
        Gauge { evaluator, comparisons }
    }
}

impl From<Expression> for String {
    fn from(expression: Expression) -> String {
        expression.text
    }
}

impl TryFrom<String> for Expression {
    type Error = Problem;

    fn try_from(text: String) -> Result<Expression, Problem> {
        let expression = Expression::translate(&text, None)?;
        expression.evaluator().map(|_| expression)
    }
}

type Compare = fn(&f64, &f64) -> bool;

/// Gives the value of a metric by its name.
type Reader<'a> = &'a dyn Fn(&str) -> Option<f64>;

/// Measures how narrowly a condition holds or fails, by watching the comparisons that it makes.
pub struct Gauge {
    evaluator: Evaluator,
    /// Whether each comparison held, and how far apart its two sides were.
    comparisons: Rc<RefCell<Vec<(bool, f64)>>>,
}

impl Gauge {
    /// The least gap in a comparison that came out as the whole did, negative if the condition fails. It is
    /// zero only for a condition that holds with no room to spare, such as `tasks.error == 0`.
    pub fn margin(&self, metric: impl Fn(&str) -> Option<f64>) -> Option<f64> {
        let holds = self.evaluator.truth(&metric);
        let (comparisons, holds) = (self.comparisons.take(), holds.ok()?);
        let has_deciding = comparisons.iter().any(|&(held, _)| held == holds);
        let deciding = comparisons.into_iter().filter(|&(held, _)| held == holds || !has_deciding);
        let gap = deciding.map(|(_, gap)| gap).filter(|gap| gap.is_normal()).reduce(f64::min);
        Some(if holds { gap.unwrap_or(0.0) } else { -gap.unwrap_or(f64::MIN_POSITIVE) })
    }
}

pub fn check_metric(name: &str, known: &IndexSet<&str>) -> Result<(), Problem> {
    if known.contains(name) {
        return Ok(());
    }
    let problem = Problem::new(format!("unknown metric `{name}`"));
    let is_percentile = |part: &str| part.strip_prefix('p').is_some_and(|it| it.parse::<u64>().is_ok());
    if let Some((family, _)) = name.rsplit_once(".p")
        && name[family.len() + 1..].split('.').next().is_some_and(is_percentile)
        && known.contains(&*format!("{family}.p50"))
    {
        return Err(
            problem.hint("a percentile is above 0 and below 100, and is written like `p95` or `p99_9`")
        );
    }
    let prefix = format!("{name}.");
    let first_part = known.iter().find(|known| known.starts_with(&prefix)).copied();
    Err(match first_part.or_else(|| nearest(name, known.iter().copied())) {
        Some(near) => problem.hint(format!("did you mean `{near}`?")),
        None => problem.hint("`--format json` shows every metric; a script's own start with `custom.`"),
    })
}

pub struct Evaluator {
    expression: Expression,
    engine: Engine,
    ast: AST,
}

impl Evaluator {
    pub fn check(&self, metric: impl Fn(&str) -> Option<f64>) -> Expectation {
        let value = self.truth(&metric).map_err(|error| self.describe(*error));
        Expectation {
            expression: self.expression.text.clone(),
            passed: value == Ok(true),
            observed: self.expression.metrics.iter().map(|name| (name.clone(), metric(name))).collect(),
            read_from: IndexMap::new(),
            error: value.err(),
            runs_broken: 0,
        }
    }

    /// `None` if a metric has no data, or the result is not a finite number.
    pub fn number(&self, metric: impl Fn(&str) -> Option<f64>) -> Option<f64> {
        self.float(&metric).ok().filter(|number| number.is_finite())
    }

    fn truth(&self, metric: Reader) -> Result<bool, Box<EvalAltResult>> {
        self.value(metric)?.as_bool().map_err(|_| "it is neither true nor false".into())
    }

    fn float(&self, metric: Reader) -> Result<f64, Box<EvalAltResult>> {
        self.value(metric)?.as_float().map_err(|_| "it is not a number".into())
    }

    fn value(&self, metric: Reader) -> Result<Dynamic, Box<EvalAltResult>> {
        let mut scope = Scope::new();
        // A metric without data stays undefined, so that reading it is an error.
        for (index, name) in self.expression.metrics.iter().enumerate() {
            if let Some(value) = metric(name) {
                scope.push_constant(variable(index), value);
            }
        }
        self.engine.eval_ast_with_scope(&mut scope, &self.ast)
    }

    fn describe(&self, mut error: EvalAltResult) -> String {
        let mut metrics = self.expression.metrics.iter().enumerate();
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

/// The parts of the name `a.b["c d"].e`, and the text after it.
fn leading_metric(text: &str) -> (Vec<&str>, &str) {
    let mut parts = vec![leading_word(text)];
    let mut rest = &text[parts[0].len()..];
    loop {
        let dotted = rest.strip_prefix('.').map(|next| next.split_at(leading_word(next).len()));
        let dotted = dotted.filter(|(part, after)| !part.is_empty() && !is_call(after));
        let Some((part, after)) = dotted.or_else(|| rest.strip_prefix("[\"")?.split_once("\"]")) else {
            return (parts, rest);
        };
        parts.push(part);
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
        let condition = Expression::condition(text, Some(&known))?;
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
    fn a_margin_is_the_room_that_the_deciding_comparison_has() {
        for (text, margin) in [
            ("waste < 0.25", Some(0.2)),
            ("0.25 < waste", Some(-0.2)),
            ("!(waste > 0.25)", Some(0.2)),
            ("waste < 0.25 && waste > 0.01", Some(0.04)),
            ("waste < 0.06 && waste > 0.25", Some(-0.2)),
            ("waste > 0.06 || waste < 0.25", Some(0.2)),
            ("tasks.error == 0", Some(0.0)),
            ("tasks.error == 0 && waste < 0.25", Some(0.2)),
            ("makespan < 1", None),
        ] {
            let gauge = Expression::condition(text, None).unwrap().gauge();
            let found = gauge.margin(|name| METRICS.iter().find(|metric| metric.0 == name)?.1);
            assert_eq!(found.map(|it| (it * 1e9).round() / 1e9), margin, "{text}");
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
            ("waste < 20%", "no percentages"),
            ("waste < 5h", "cannot evaluate"),
            (r#"turnaround.p99 != "5h""#, "cannot be compared with text"),
        ] {
            let problem = check(text).unwrap_err();
            assert!(problem.message().contains(message), "{text}: {problem}");
        }
    }
}
