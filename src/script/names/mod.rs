//! Checks the names that scripts use against those that exist, and the units of the traits that they compare.
//!
//! A misspelt name is never equal to anything, so without this check it would change the results and raise no error.

mod arguments;
mod bare_numbers;
mod evidence;
mod flow;
mod known;
mod unread;

use indexmap::{IndexMap, IndexSet};

use self::arguments::{TaskHook, first_argument};
use self::evidence::{Domain, Evidence, Written};
use self::flow::Flow;
use self::known::Known;
use crate::diagnostic::{Problem, Problems, Span, nearest};
use crate::quantity::Dimension;
use crate::script::code::Location;
use crate::script::hooks::catalogue::HOOKS;
use crate::script::host::{Host, externals};
use crate::script::interpreter::engine;
use crate::script::load::Script;
use crate::script::lower::Reach;
use crate::script::source::syntax;
use crate::script::table::closed;
use crate::script::values::vocabulary::Vocabulary;

/// With more names than this, a message does not list them.
const MAX_LISTED: usize = 20;

/// The verdict on each name that scripts use, over the cells of an experiment.
///
/// A script may serve several variants, so a name is refused only if it is missing in every cell that uses it.
#[derive(Default)]
pub struct NameCheck {
    /// Each use of a name, keyed by its file, its position and the name. The problem becomes `None` once the
    /// name is found in any cell.
    uses: IndexMap<(String, usize, String), Option<Problem>>,
}

impl NameCheck {
    /// Checks the scripts of one cell. The error holds what is wrong whatever the other cells are like.
    pub(super) fn of_cell(scripts: &[(&Script, &Reach)], host: &Host) -> Result<NameCheck, Problems> {
        let evidence: Vec<_> = scripts.iter().map(|(script, reach)| gather(script, reach)).collect();
        let known = Known { host, evidence: &evidence };
        let (mut check, mut problems) = (NameCheck::default(), Problems::new());
        let mut files = scripts.iter().flat_map(|(script, _)| &script.files);
        let may_reject = files.any(|file| syntax::mentions(&file.ast, "reject"));
        for (name, problem) in unread::traits(scripts, &evidence, host) {
            check.note((String::new(), 0, name), problem);
        }
        for (&(script, _), evidence) in scripts.iter().zip(&evidence) {
            let judge = Judge { script, evidence, known: &known, may_reject };
            for (measure, number, location) in &evidence.bare_numbers {
                let span = judge.span(*location);
                let key = (span.source().name().to_owned(), span.range().start, number.to_string());
                let problem = bare_numbers::problem(measure, *number, &host.world.spec);
                check.note(key, problem.map(|problem| problem.at(span)));
            }
            for (written, problem) in judge.names().into_iter().chain(judge.probed_traits()) {
                let span = judge.span(written.location);
                let problem = problem.map(|problem| judge.placed(problem, written));
                check.note(
                    (span.source().name().to_owned(), span.range().start, written.text.to_string()),
                    problem,
                );
            }
            judge
                .unreported_traits()
                .chain(judge.mismatched_units())
                .chain(judge.lost_fractions())
                .for_each(|problem| problems.push(problem));
        }
        problems.or_ok(check)
    }

    /// Adds what another cell has shown.
    pub fn merge(&mut self, other: NameCheck) {
        other.uses.into_iter().for_each(|(key, problem)| self.note(key, problem));
    }

    /// Marks as valid the uses that `other` found to be valid. Unlike [`NameCheck::merge`], it ignores the
    /// problems that `other` found.
    pub fn excuse(&mut self, other: NameCheck) {
        self.uses.extend(other.uses.into_iter().filter(|(_, problem)| problem.is_none()));
    }

    fn note(&mut self, key: (String, usize, String), problem: Option<Problem>) {
        if problem.is_none() || !self.uses.contains_key(&key) {
            self.uses.insert(key, problem);
        }
    }

    /// A problem for each name that no cell has.
    pub fn problems(&self) -> Problems {
        let mut problems = Problems::new();
        for problem in self.uses.values().flatten() {
            if !problems.contains(problem) {
                problems.push(problem.clone());
            }
        }
        problems
    }
}

fn gather(script: &Script, reach: &Reach) -> Evidence {
    let (mut evidence, table) = (Evidence::default(), engine::table());
    for hook in HOOKS.iter().filter(|hook| hook.home.admits(script.role)) {
        if let Some(function) = script.files[script.root()].function(hook.name, hook.params.len()) {
            evidence.is_closed = !script.sees_truth(hook);
            Flow::new(script, &table, reach, &mut evidence).function(
                script.root(),
                function,
                vec![first_argument(script, hook, function)],
            );
        }
    }
    evidence
}

/// A string that is in none of its domains.
struct Unknown {
    problem: Problem,
    is_near_miss: bool,
}

/// Weighs the evidence about one script against its scenario.
struct Judge<'a> {
    script: &'a Script,
    evidence: &'a Evidence,
    known: &'a Known<'a>,
    /// Whether a script may make an answer invalid before every `on_result` has heard of it.
    may_reject: bool,
}

impl<'a> Judge<'a> {
    fn span(&self, location: Location) -> Span {
        let file = &self.script.files[location.file];
        file.span(location.position).unwrap_or_else(|| file.source.span_at(1, 1))
    }

    /// Points at the scenario's parameter if the string comes from one, and otherwise at the script.
    fn placed(&self, problem: Problem, written: &Written) -> Problem {
        let span = self.span(written.location);
        let is_constant = !span.text().starts_with(['"', '`']);
        match self.script.params.iter().find(|param| is_constant && param.value.holds_text(&written.text)) {
            Some(param) => problem.at(param.span.clone()).label(format!("used at {span}")),
            None => problem.at(span),
        }
    }

    fn is_optional(&self, written: &Written) -> bool {
        self.evidence.optional.contains(&written.text)
    }

    fn names(&self) -> Vec<(&'a Written, Option<Problem>)> {
        let traits = [Domain::Names(Vocabulary::Trait)];
        // If the script tests for a trait that the scenario lacks, that test may guard its reads of other
        // traits. Their names are then not checked here, and reading a missing one fails at run time instead.
        let is_guarded = self.evidence.tested_traits.iter().any(|name| self.unknown(name, &traits).is_some());
        let mut verdicts = Vec::new();
        for (strings, domains) in self.evidence.uses.iter().filter(|it| !(is_guarded && it.1 == traits)) {
            let required = strings.iter().filter(|written| !self.is_optional(written));
            let found: Vec<_> =
                required.map(|written| (written, self.unknown(&written.text, domains))).collect();
            // A list of a trait's values, such as the vendors of x86 processors, need not suit this scenario.
            let is_survey = strings.len() > 1 && matches!(domains[0], Domain::TraitTexts(_));
            let has_match = found.iter().any(|(_, unknown)| unknown.is_none());
            verdicts.extend(found.into_iter().map(|(written, unknown)| {
                let unknown = unknown.filter(|unknown| !is_survey || unknown.is_near_miss && !has_match);
                (
                    written,
                    unknown.map(|unknown| unknown.problem).or_else(|| self.unseen_state(written, domains)),
                )
            }));
        }
        verdicts
    }

    /// An `on_result` that tests for `pending` knows that answers are judged later, and may list the verdicts to be safe.
    fn unseen_state(&self, written: &Written, domains: &[Domain]) -> Option<Problem> {
        let &[Domain::StateIn(hook)] = domains else { return None };
        let uses = self.evidence.uses.iter().filter(|(_, others)| others.contains(&domains[0]));
        let tests_pending = || uses.flat_map(|(strings, _)| strings).any(|it| it.text == "pending");
        let is_excused = hook == TaskHook::OnResult
            && (self.may_reject && written.text == "invalid"
                || TaskHook::OnVerdict.sees(&written.text) && tests_pending());
        if written.text.is_empty() || hook.sees(&written.text) || is_excused {
            return None;
        }
        let states: Vec<_> = hook.states().iter().map(|state| state.name()).collect();
        let message = format!("the task of `{}` is never `{}`", hook.name(), written.text);
        Some(
            Problem::new(message)
                .hint(format!("its state is one of `{}`", states.join("`, `")))
                .hint(hook.advice()),
        )
    }

    fn unknown(&self, text: &str, domains: &[Domain]) -> Option<Unknown> {
        let mut all = IndexSet::new();
        for domain in domains {
            let names = self.known.names(domain).filter(|names| !self.known.admits(domain, names, text))?;
            all.extend(names);
        }
        let problem = Problem::new(match domains.first()? {
            Domain::Names(vocabulary) => format!("unknown {} `{text}`", vocabulary.noun()),
            Domain::TraitTexts(name) => format!("no worker's trait `{name}` is `{text}`"),
            Domain::StateIn(_) => format!("unknown {} `{text}`", Vocabulary::TaskState.noun()),
            Domain::Timers(_) => format!("this script sets no timer called `{text}`"),
        });
        let near = nearest(text, all.iter().copied());
        let problem =
            problem.suggest(text, if all.len() > MAX_LISTED { near.into_iter().collect() } else { all });
        let problem = match domains[0] {
            Domain::Names(vocabulary)
                if let Some(listing) = vocabulary.listing().filter(|_| near.is_none()) =>
            {
                problem.hint(format!("a script that can do without it tests `{text:?} in {listing}()`"))
            }
            Domain::Names(Vocabulary::External) => problem.hint(externals::WHERE_FROM),
            _ => problem,
        };
        Some(Unknown { problem, is_near_miss: near.is_some() })
    }

    /// `worker.has(name)` allows for a missing trait, so it is refused only if it looks like a misspelling.
    /// The stdlib's names are not misspelt, and a user could not change them.
    fn probed_traits(&self) -> impl Iterator<Item = (&'a Written, Option<Problem>)> {
        let traits = self.known.names(&Domain::Names(Vocabulary::Trait)).unwrap_or_default();
        let probed = self.evidence.probed_traits.iter();
        probed.filter(|it| !self.is_optional(it) && !self.script.files[it.location.file].is_stdlib).map(
            move |written| {
                let (text, literals) =
                    (written.text.as_str(), &self.script.files[written.location.file].literals);
                let unmentioned =
                    traits.iter().copied().filter(|name| literals.iter().all(|it| it.text != *name));
                let problem = nearest(text, unmentioned).filter(|_| !traits.contains(text)).map(|near| {
                    Problem::new(format!("unknown trait `{text}`"))
                        .hint(format!("did you mean `{near}`?"))
                        .hint(format!("if not, test `has_trait({text:?})` first"))
                });
                (written, problem)
            },
        )
    }

    fn unreported_traits(&self) -> impl Iterator<Item = Problem> {
        let groups = &self.known.host.world.spec.workers;
        let is_hidden = move |name: &str| {
            groups.iter().any(|group| group.trait_names().any(|known| known == name))
                && !groups.iter().any(|group| group.reported.iter().any(|reported| reported == name))
        };
        let hidden =
            self.evidence.closed_traits.iter().filter(move |it| !self.is_optional(it) && is_hidden(&it.text));
        hidden.map(|written| {
            self.placed(closed(&written.text).hint("list it in the group's `reported`"), written)
        })
    }

    fn lost_fractions(&self) -> impl Iterator<Item = Problem> {
        self.evidence.lost_fractions.iter().map(|&location| {
            Problem::new("this divides two integers, which drops the fraction that the script then uses")
                .at(self.span(location))
                .hint("write it like `errors.to_float() / sent`")
        })
    }

    fn mismatched_units(&self) -> impl Iterator<Item = Problem> {
        self.evidence.trait_comparisons.iter().filter_map(|(name, other, location)| {
            let groups = &self.known.host.world.spec.workers;
            let own =
                groups.iter().filter_map(|group| group.trait_dimension(name)).find(|own| own != other)?;
            let message = format!(
                "the trait `{name}` is {}, but it is compared with {}",
                Dimension::describe(own),
                Dimension::describe(*other)
            );
            let hint = match own {
                Some(own) => format!("write the other side like `quantity(\"8 {}\")`", own.example_unit()),
                None => format!("give the trait a unit: {}", other.map_or("", Dimension::advice)),
            };
            Some(Problem::new(message).at(self.span(*location)).hint(hint))
        })
    }
}
