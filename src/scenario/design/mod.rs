//! The experiment around a scenario: what to vary, how often to run it, and what to ask of the results.

mod observed;
mod range;
pub(super) mod replications;
pub(super) mod search;
mod sweep;

pub use self::observed::{Observed, ObservedValue};
pub use self::replications::Precision;
pub use self::search::{Search, Values};
pub use self::sweep::Axis;
use super::Override;
use super::data::file::Folder;
use super::section::{Section, all_named, named, note};
use super::tree::{Node, Value};
use crate::diagnostic::{Problem, Problems, Span};

pub(super) const KEYS: &[&str] =
    &["replications", "variants", "sweep", "expect", "best", "search", "observed", "title", "show"];
/// The keys that can change without changing the course of any run.
pub const REPORTING_KEYS: &[&str] = &["replications", "title", "show"];
pub(super) const BEST_KEYS: &[&str] = &["minimise", "maximise", "subject_to"];
/// The most runs in one experiment.
pub const MAX_RUNS: usize = 1_000_000;
/// Observed figures are compared with the spread between runs, so they need several by default.
const REPLICATIONS_FOR_OBSERVED: usize = 20;

/// A cell is one variant with one point of each axis, applied in that order.
#[derive(Clone, Debug)]
pub struct Design {
    /// The number of runs of each cell, which is at least one. A precision or a search may add more.
    pub replications: usize,
    pub precision: Option<replications::WrittenPrecision>,
    /// The list is empty if the scenario has no variants.
    pub variants: Vec<Variant>,
    pub sweep: Vec<Axis>,
    pub expect: Vec<Expression>,
    pub best: Option<Best>,
    pub search: Option<Search>,
    pub observed: Vec<Observed>,
    pub title: Option<String>,
    /// The names of the metrics that reports lead with.
    pub show: Vec<Expression>,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub overrides: Vec<Override>,
}

/// An expression in Rhai over the metrics, which has not been checked yet. The span includes the quotes.
#[derive(Clone, Debug)]
pub struct Expression {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Best {
    /// One or two.
    pub goals: Vec<(Goal, Expression)>,
    pub subject_to: Vec<Expression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Minimise,
    Maximise,
}

/// `users` are the overrides that were applied to `root`, and `pins` those that set a searched path instead.
pub(super) fn read(
    root: &Node,
    users: &[Override],
    pins: &[Override],
    folder: Folder,
) -> Result<Design, Problems> {
    let get = |key| root.get(key);
    let mut all_problems = Problems::new();
    let problems = &mut all_problems;
    let by_default = if get("observed").is_some() { REPLICATIONS_FOR_OBSERVED } else { 1 };
    let replications = get("replications").and_then(|node| replications::read(node, problems));
    let (replications, precision) = replications.unwrap_or((by_default, None));
    let variants = get("variants").map(|node| variants(node, problems)).unwrap_or_default();
    let mut design = Design {
        replications,
        precision,
        sweep: get("sweep").map(|node| sweep::read(node, folder, &variants, problems)).unwrap_or_default(),
        variants,
        title: get("title").and_then(|node| note(node.text(), problems)).map(str::to_owned),
        show: get("show").and_then(|node| note(one_or_several(node), problems)).unwrap_or_default(),
        expect: get("expect").and_then(|node| note(expressions(node), problems)).unwrap_or_default(),
        best: get("best").and_then(|node| best(node, problems)),
        search: get("search").and_then(|node| search::read(node, pins, problems)),
        observed: get("observed").map(|node| observed::read(node, folder, problems)).unwrap_or_default(),
    };
    design.check_search(root, problems);
    design.check_order(problems);
    for user in users {
        design.give_way_to(user, problems);
    }
    if design.sizes().fold(0, usize::saturating_add).saturating_mul(design.replications) > MAX_RUNS {
        let problem = Problem::new(format!("this experiment is over the limit of {MAX_RUNS} runs"))
            .hint("the runs are the replications, times the variants, times the values of each swept path");
        let cause = get("sweep").or(get("variants")).unwrap_or(root);
        problems.push(problem.at(cause.span.clone()));
    }
    all_problems.or_ok(design)
}

impl Design {
    /// How many cells each variant has. A scenario without variants counts as one.
    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        let size = |variant| self.axes(variant).map(|axis| axis.points.len()).fold(1, usize::saturating_mul);
        (0..self.variants.len().max(1)).map(size)
    }

    pub fn axes(&self, variant: usize) -> impl Iterator<Item = &Axis> {
        self.sweep.iter().filter(move |axis| axis.applies_to(variant))
    }

    /// A setting of this axis, as it is applied to the scenario.
    pub fn applied(&self, axis: &Axis, setting: &Override) -> Override {
        let own = axis.variant.and_then(|index| setting.in_variant(&self.variants[index].name));
        own.unwrap_or_else(|| setting.clone())
    }

    /// All that is written in it that may name a metric.
    pub fn texts_with_metrics(&self) -> impl Iterator<Item = &str> {
        let of_best =
            self.best.iter().flat_map(|best| best.goals.iter().map(|it| &it.1).chain(&best.subject_to));
        let precise = self.precision.iter().filter_map(|(_, metric)| metric.as_ref());
        let observed = self.observed.iter().map(|it| &it.metric);
        self.show.iter().chain(&self.expect).chain(of_best).chain(precise).chain(observed).map(|it| &*it.text)
    }

    /// Whether a search would fit the first variant to `observed`, rather than look for the `best`.
    pub fn is_fit(&self) -> bool {
        self.search.is_some() && self.best.is_none()
    }

    fn searched(&self) -> impl Iterator<Item = &Override> {
        let paths = self.search.iter().flat_map(|search| &search.paths).map(search::SearchedPath::example);
        paths.chain(self.search.iter().flat_map(|search| &search.pinned))
    }

    /// Refuses a search that has nothing to aim at, and the keys that cannot stand beside one.
    fn check_search(&self, root: &Node, problems: &mut Problems) {
        let Some(search) = self.search.as_ref().filter(|search| !search.paths.is_empty()) else { return };
        if root.get("best").is_none() && root.get("observed").is_none() {
            let problem = Problem::new("this search has nothing to look for").at(search.span.clone());
            problems.push(problem.hint("add `best` to tune the settings, or `observed` to fit them"));
        }
        if let Some(sweep) = root.get("sweep").filter(|_| !self.sweep.is_empty()) {
            let hint = "list the values in the search's `over`, or write them as `variants`";
            problems.push(sweep.problem("a scenario cannot have both a `sweep` and a `search`").hint(hint));
        }
        if let Some(node) = root.get("replications").filter(|_| self.precision.is_some()) {
            let problem =
                node.problem("a search has a fixed budget, so `replications` cannot be a precision");
            problems.push(problem.hint("give the least number of runs that are to check its answer"));
        }
    }

    /// Refuses a setting that a later one would undo, or that would change the design itself.
    fn check_order(&self, problems: &mut Problems) {
        let shared = self.sweep.iter().filter(|axis| axis.variant.is_none());
        let varied: Vec<&Override> = shared.flat_map(Axis::paths).chain(self.searched()).collect();
        let last = if self.search.is_some() { "search's" } else { "sweep's" };
        let mut check = |settings: &[&Override], then: &[&Override]| {
            for (index, setting) in settings.iter().enumerate() {
                let refuse = |fault| {
                    Problem::new(format!("`{}` {fault}", setting.path())).at(setting.path_span.clone())
                };
                if setting.steps().next().is_some_and(|key| KEYS.contains(&key)) {
                    problems
                        .push(refuse("cannot differ between cells".into()).hint("set it at the top level"));
                } else if let Some(later) =
                    settings[index + 1..].iter().chain(then).find(|later| later.covers(setting))
                {
                    let problem =
                        refuse(format!("would be undone by the later setting of `{}`", later.path()));
                    problems.push(
                        problem.hint(format!("a variant's paths are set in order, and then the {last}")),
                    );
                }
            }
        };
        for (index, variant) in self.variants.iter().enumerate() {
            let then = if self.is_prediction(index) { &[] } else { &varied[..] };
            check(&variant.overrides.iter().collect::<Vec<_>>(), then);
            // A variant's own sweep replaces what the variant sets, as any sweep replaces what the scenario sets.
            if self.sweep.iter().any(|axis| axis.variant == Some(index)) {
                let applied = |axis| Axis::paths(axis).iter().map(move |path| self.applied(axis, path));
                check(&Vec::from_iter(&Vec::from_iter(self.axes(index).flat_map(applied))), &[]);
            }
        }
        check(&varied, &[]);
    }

    /// Whether this variant is applied on top of the fitted settings, so that it may change them too.
    pub fn is_prediction(&self, variant: usize) -> bool {
        self.is_fit() && variant > 0
    }

    /// Makes an override from the command line hold in every cell, or says why it cannot.
    fn give_way_to(&mut self, user: &Override, problems: &mut Problems) {
        let overlaps = |other: &Override| user.overlaps(other);
        let clash = |with: String| {
            Problem::new(format!("`{}` clashes with {with}", user.path())).at(user.path_span.clone())
        };
        let mut refuse_varied = |key: &str, path: &str| {
            let hint = format!("pin `{path}` to one value, or drop the {key} with `--set {key}=None`");
            problems.push(clash(format!("the {key} over `{path}`")).hint(hint));
        };
        let mut is_pinned = false;
        for axis in self.sweep.iter().filter(|axis| axis.variant.is_some()) {
            let undoing = axis.paths().iter().filter(|path| overlaps(&self.applied(axis, path)));
            undoing.for_each(|path| refuse_varied("sweep", path.path()));
        }
        for axis in &mut self.sweep {
            match axis.paths().iter().position(overlaps) {
                Some(index) if user.is_of_same_path(&axis.paths()[index]) => {
                    axis.pin(index, user);
                    is_pinned = true;
                }
                Some(index) => refuse_varied("sweep", axis.paths()[index].path()),
                None => {}
            }
        }
        self.searched().filter(|it| overlaps(it)).for_each(|it| refuse_varied("search", it.path()));
        for Variant { name, overrides } in self.variants.iter().filter(|_| !is_pinned) {
            if let Some(setting) = overrides.iter().find(|setting| overlaps(setting)) {
                let path = if user.covers(setting) { setting.path() } else { user.path() };
                let hint =
                    format!("set `variants.{name}.{path}`, or drop the variants with `--set variants=None`");
                problems.push(clash(format!("variant `{name}`, which sets `{}`", setting.path())).hint(hint));
            }
        }
    }
}

fn variants(node: &Node, problems: &mut Problems) -> Vec<Variant> {
    let entries = named(node, r#"{ "plain": {}, "patient": { "workloads.jobs.deadline": "2d" } }"#, problems);
    let variants = entries.into_iter().map(|variant| {
        let settings = all_named(&variant.node, r#"{ "workloads.jobs.deadline": "2d" }"#, problems);
        let overrides = settings.into_iter().map(|setting| Override::new(setting, &setting.node)).collect();
        Variant { name: variant.key.to_string(), overrides }
    });
    variants.collect()
}

fn expression(node: &Node) -> Result<Expression, Problem> {
    Ok(Expression { text: node.text()?.into(), span: node.span.clone() })
}

fn expressions(node: &Node) -> Result<Vec<Expression>, Problem> {
    node.list()?.iter().map(expression).collect()
}

fn one_or_several(node: &Node) -> Result<Vec<Expression>, Problem> {
    match node.value {
        Value::List(_) => expressions(node),
        _ => expression(node).map(|only| vec![only]),
    }
}

fn best(node: &Node, problems: &mut Problems) -> Option<Best> {
    let mut best = Section::open(node, &node.span, BEST_KEYS, problems)?;
    let subject_to = best.optional("subject_to", expressions).unwrap_or_default();
    let (mut goals, mut is_read) = (Vec::new(), true);
    for (goal, key) in [(Goal::Minimise, "minimise"), (Goal::Maximise, "maximise")] {
        let written = best.optional(key, one_or_several);
        is_read &= written.is_some() || !best.mentions(key);
        goals.extend(written.into_iter().flatten().map(|expression| (goal, expression)));
    }
    let fault = match &goals[..] {
        _ if !is_read => return None,
        [(_, one), (_, other)] if one.text == other.text => "the two goals of `best` are the same",
        [_] | [_, _] => return Some(Best { goals, subject_to }),
        _ => "`best` needs one or two goals, in `minimise` and `maximise`",
    };
    best.refuse(
        "maximise",
        fault,
        r#"write it like `(minimise: "turnaround.p99", subject_to: ["waste < 0.1"])`"#,
    );
    None
}
