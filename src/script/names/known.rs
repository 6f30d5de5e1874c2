//! The names that exist in one scenario.

use indexmap::IndexSet;

use super::evidence::{Domain, Evidence};
use crate::model::{Activity, Column, DEFAULT_CLASS, Failure, GroupSpec, TaskState, TraitSpec};
use crate::script::host::Host;
use crate::script::values::vocabulary::Vocabulary;

pub(super) struct Known<'a> {
    pub host: &'a Host,
    /// Of every script, since one may make the classes that another uses.
    pub evidence: &'a [Evidence],
}

impl Known<'_> {
    /// The names in a domain, or `None` if they cannot be known before the run.
    pub fn names<'a>(&'a self, domain: &'a Domain) -> Option<IndexSet<&'a str>> {
        let (host, spec) = (self.host, &self.host.world.spec);
        let network = spec.network.iter();
        let vocabulary = match domain {
            Domain::Names(vocabulary) => vocabulary,
            Domain::StateIn(_) => &Vocabulary::TaskState,
            Domain::Timers(names) => return Some(names.iter().map(|name| name.as_str()).collect()),
            Domain::TraitTexts(name) => {
                let texts: IndexSet<_> =
                    spec.workers.iter().flat_map(|group| trait_texts(group, name)).collect();
                // Reading a trait that is missing or is a number has an error of its own.
                return (!texts.is_empty()).then_some(texts);
            }
        };
        Some(match vocabulary {
            Vocabulary::WorkerState => Activity::ALL.map(Activity::name).into(),
            Vocabulary::TaskState => TaskState::ALL.map(TaskState::name).into(),
            Vocabulary::Failure => Failure::ALL.map(Failure::name).into(),
            _ if !host.has_scenario() => return None,
            Vocabulary::Group => spec.workers.iter().map(|group| group.name.as_str()).collect(),
            Vocabulary::Workload => spec.workloads.iter().map(|workload| workload.name.as_str()).collect(),
            Vocabulary::Site => network.flat_map(|network| &network.sites).map(String::as_str).collect(),
            Vocabulary::Link => {
                network.flat_map(|network| network.links.keys()).map(String::as_str).collect()
            }
            Vocabulary::Metric => host.metrics.values.keys().map(String::as_str).collect(),
            Vocabulary::Resource => spec.resources.iter().map(|resource| resource.name.as_str()).collect(),
            Vocabulary::JobTrait => {
                spec.workloads.iter().flat_map(|workload| workload.trait_names()).collect()
            }
            Vocabulary::Signal => spec.signals.keys().map(String::as_str).collect(),
            Vocabulary::External => host.externals.names().collect(),
            Vocabulary::Trait => spec.workers.iter().flat_map(GroupSpec::trait_names).collect(),
            Vocabulary::Class if self.evidence.iter().any(|script| script.makes_any_class) => return None,
            Vocabulary::Class => {
                let given = host.names.classes.iter().map(|&class| host.symbols.text(class));
                let made = self.evidence.iter().flat_map(|script| &script.made_classes);
                given.chain(made.map(|class| class.as_str())).collect()
            }
        })
    }

    /// Whether a string is acceptable in its domain. Besides `names`, this allows the empty string, the default class,
    /// subclasses that scripts may make, and classes or trait values that the scenario mentions but no worker has.
    pub fn admits(&self, domain: &Domain, names: &IndexSet<&str>, text: &str) -> bool {
        let is_class = *domain == Domain::Names(Vocabulary::Class);
        let is_listed = |text: &str| {
            let may_be_unused = is_class || matches!(domain, Domain::TraitTexts(_));
            let mut groups = self.host.world.spec.workers.iter();
            names.contains(text) || may_be_unused && groups.any(|group| group.names_unused_text(text))
        };
        let is_split = || {
            self.evidence.iter().any(|script| script.splits_classes)
                && text.match_indices('/').any(|(end, _)| is_listed(&text[..end]))
        };
        // The empty string means "none" throughout the API.
        text.is_empty() || is_listed(text) || is_class && (text == DEFAULT_CLASS || is_split())
    }
}

fn trait_texts<'a>(group: &'a GroupSpec, name: &str) -> Vec<&'a str> {
    let column = group.table.as_ref().and_then(|table| table.columns.get(name)).map(|column| &**column);
    match (group.traits.get(name), column) {
        (Some(TraitSpec::Text(weighted)), _) => weighted.iter().map(|(text, _)| text.as_str()).collect(),
        (None, Some(Column::Texts(texts, _))) => texts.iter().map(String::as_str).collect(),
        _ => Vec::new(),
    }
}
