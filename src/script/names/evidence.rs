//! What is known of a value, and the record of how a script uses names and traits.

use std::collections::HashSet;

use indexmap::IndexSet;
use rhai::ImmutableString;

use super::arguments::TaskHook;
use crate::quantity::Dimension;
use crate::script::code::Location;
use crate::script::values::Type;
use crate::script::values::vocabulary::{Naming, Scale, Vocabulary};

/// A value with more alternatives than this is data rather than a choice of names, and is not followed.
const MAX_ALTERNATIVES: usize = 1000;

/// A string that is fixed before the run: a literal, a constant or a parameter.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Written {
    pub text: ImmutableString,
    /// The literal, or the use of the constant.
    pub location: Location,
}

/// Where the model takes a string from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Domain {
    Names(Vocabulary),
    /// The values of this trait.
    TraitTexts(ImmutableString),
    /// The state of the task that this hook was given.
    StateIn(TaskHook),
    /// The timers that the script sets.
    Timers(Vec<ImmutableString>),
}

/// What a quantity that the model gives is a measure of.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Measure {
    Of(Scale),
    Resource(ImmutableString),
}

/// What an expression is known to be.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) enum Fact {
    /// It has no value, or none that matters.
    #[default]
    Nothing,
    /// One of these strings.
    Written(Vec<Written>),
    /// A string from one of these domains.
    Drawn(Vec<Domain>),
    /// A number that is fixed before the run, with its dimension unless it is a plain number.
    Number(Option<Dimension>),
    /// The value of one of these traits.
    TraitNumber(Vec<ImmutableString>),
    /// The task that this hook was given.
    TaskOf(TaskHook),
    /// A quantity that the model gives.
    Measured(Measure),
    /// What is left of the ratio of two counts that were divided as integers at this place.
    Quotient(Location),
    List(Box<Fact>),
    /// A map with these keys.
    Keys(Vec<Written>),
    Unknown,
}

impl Fact {
    pub fn list(element: Fact) -> Fact {
        if matches!(element, Fact::List(_)) { Fact::Unknown } else { Fact::List(Box::new(element)) }
    }

    pub fn element(self) -> Fact {
        if let Fact::List(element) = self { *element } else { Fact::Unknown }
    }

    /// What is known of a value that may be either.
    pub fn join(self, other: Fact) -> Fact {
        fn union<T: PartialEq>(mut all: Vec<T>, more: Vec<T>, wrap: fn(Vec<T>) -> Fact) -> Fact {
            for item in more {
                if !all.contains(&item) {
                    all.push(item);
                }
            }
            if all.len() > MAX_ALTERNATIVES { Fact::Unknown } else { wrap(all) }
        }
        match (self, other) {
            (Fact::Nothing, only) | (only, Fact::Nothing) => only,
            (Fact::Written(a), Fact::Written(b)) => union(a, b, Fact::Written),
            (Fact::Drawn(a), Fact::Drawn(b)) => union(a, b, Fact::Drawn),
            (Fact::TraitNumber(a), Fact::TraitNumber(b)) => union(a, b, Fact::TraitNumber),
            (Fact::List(a), Fact::List(b)) => Fact::list(a.join(*b)),
            (a, b) if a == b => a,
            _ => Fact::Unknown,
        }
    }

    /// The fixed strings that it is, or that it is a list of.
    fn strings(&self) -> &[Written] {
        match self {
            Fact::Written(strings) => strings,
            Fact::List(element) => element.strings(),
            _ => &[],
        }
    }
}

/// All that one script does with names and traits.
#[derive(Default)]
pub(super) struct Evidence {
    /// Whether the hook being walked may read only `reported` traits.
    pub is_closed: bool,
    /// Whether the code being walked is inside `try`, where a call is allowed to fail.
    pub is_trying: bool,
    /// The strings of one comparison or argument, with the domains that they should be in.
    pub uses: IndexSet<(Vec<Written>, Vec<Domain>)>,
    /// The traits that it tests for, in the scenario or in a worker.
    pub tested_traits: HashSet<ImmutableString>,
    /// Strings whose absence the script allows for, or to which it gives a meaning of its own.
    pub optional: HashSet<ImmutableString>,
    /// The traits that it asks single workers whether they have.
    pub probed_traits: IndexSet<Written>,
    /// The traits that it uses in hooks that see only the `reported` ones.
    pub closed_traits: IndexSet<Written>,
    /// Each comparison of a trait with a fixed number of this dimension.
    pub trait_comparisons: IndexSet<(ImmutableString, Option<Dimension>, Location)>,
    /// Each number without a unit that a quantity is compared with or set to.
    pub bare_numbers: Vec<(Measure, f64, Location)>,
    /// The divisions of integers whose result is then taken for a fraction.
    pub lost_fractions: IndexSet<Location>,
    /// Whether it reads traits whose names are known only in the run.
    pub reads_any_trait: bool,
    pub made_classes: Vec<ImmutableString>,
    /// Whether it makes classes whose names are known only in the run.
    pub makes_any_class: bool,
    pub splits_classes: bool,
}

impl Evidence {
    /// Notes a test for equality.
    pub fn compare(&mut self, left: &Fact, right: &Fact, location: Location) {
        match (left, right) {
            (Fact::Drawn(domains), Fact::Written(strings))
            | (Fact::Written(strings), Fact::Drawn(domains)) => {
                self.uses.insert((strings.clone(), domains.clone()));
            }
            // As in `if name == "all" || worker.group == name`.
            (Fact::Written(left), Fact::Written(right)) => {
                let shared = left.iter().filter(|it| right.iter().any(|other| other.text == it.text));
                self.optional.extend(shared.map(|it| it.text.clone()));
            }
            _ => self.compare_numbers(left, right, location),
        }
    }

    pub fn compare_numbers(&mut self, left: &Fact, right: &Fact, location: Location) {
        if let (Fact::TraitNumber(traits), Fact::Number(dimension))
        | (Fact::Number(dimension), Fact::TraitNumber(traits)) = (left, right)
        {
            self.trait_comparisons.extend(traits.iter().map(|name| (name.clone(), *dimension, location)));
        }
    }

    /// Notes a search for `one` in a list or map. A search in a string says nothing about names.
    pub fn search(&mut self, all: &Fact, one: &Fact, location: Location) {
        let all = match all {
            Fact::List(element) => element,
            Fact::Keys(keys) => &Fact::Written(keys.clone()),
            _ => return,
        };
        let is_fixed = |domain: &Domain| matches!(domain, Domain::Names(it) if it.listing().is_none());
        match (all, one) {
            (Fact::Drawn(domains), _) if domains.iter().all(is_fixed) => self.compare(all, one, location),
            // As in `if "pool" in groups()`.
            (_, Fact::Written(strings)) => self.optional.extend(strings.iter().map(|it| it.text.clone())),
            _ => self.compare(all, one, location),
        }
    }

    /// Notes an argument that must be a name, or a list of names.
    pub fn pass(&mut self, vocabulary: Vocabulary, arg: &Fact) {
        if !self.is_trying {
            self.uses.insert((arg.strings().to_vec(), vec![Domain::Names(vocabulary)]));
        }
    }

    /// Notes a call of a host function whose last argument is `arg`, and gives its result.
    pub fn apply(&mut self, naming: Naming, arg: &Fact, returns: Type, location: Location) -> Fact {
        let texts = || arg.strings().iter().map(|it| it.text.clone());
        if self.is_closed
            && !self.is_trying
            && matches!(naming, Naming::TestsWorkerForTrait | Naming::ReadsTrait)
        {
            self.closed_traits.extend(arg.strings().iter().cloned());
        }
        if matches!(naming, Naming::TestsWorkerForTrait | Naming::TestsScenarioForTrait) {
            self.tested_traits.extend(texts());
        }
        match naming {
            Naming::Gives(Vocabulary::TaskState) if let Fact::TaskOf(hook) = arg => {
                return Fact::Drawn(vec![Domain::StateIn(*hook)]);
            }
            Naming::TestsTaskState(state) => {
                let domain = match arg {
                    Fact::TaskOf(hook) => Domain::StateIn(*hook),
                    _ => Domain::Names(Vocabulary::TaskState),
                };
                self.uses.insert((vec![Written { text: state.into(), location }], vec![domain]));
            }
            Naming::Measures(scale) => return Fact::Measured(Measure::Of(scale)),
            Naming::MeasuresResource => {
                let amounts = texts().map(|name| Fact::Measured(Measure::Resource(name)));
                return amounts.reduce(Fact::join).unwrap_or(Fact::Unknown);
            }
            Naming::Gives(vocabulary) => {
                let name = Fact::Drawn(vec![Domain::Names(vocabulary)]);
                return if returns == Type::Text { name } else { Fact::list(name) };
            }
            Naming::Takes(vocabulary) => self.pass(vocabulary, arg),
            Naming::MakesClass if arg.strings().is_empty() => self.makes_any_class = true,
            Naming::MakesClass => self.made_classes.extend(texts()),
            Naming::SplitsClass => self.splits_classes = true,
            Naming::TestsScenarioForTrait => self.optional.extend(texts()),
            Naming::TestsWorkerForTrait => self.probed_traits.extend(arg.strings().iter().cloned()),
            Naming::ReadsTrait if arg.strings().is_empty() => self.reads_any_trait = true,
            Naming::ReadsTrait => {
                self.pass(Vocabulary::Trait, arg);
                return match returns {
                    Type::Text => Fact::Drawn(texts().map(Domain::TraitTexts).collect()),
                    _ => Fact::TraitNumber(texts().collect()),
                };
            }
        }
        Fact::Unknown
    }
}
