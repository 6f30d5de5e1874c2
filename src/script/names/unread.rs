//! Traits that a scenario misspells. A script that allows for a missing trait would pass over them in silence.

use super::evidence::Evidence;
use crate::diagnostic::{Problem, nearest};
use crate::script::host::Host;
use crate::script::load::Script;
use crate::script::lower::Reach;

/// Most columns of a table are there for other purposes, so one is taken for a slip only within so many letters.
const MOST_SLIPS: usize = 2;

/// Each trait or column of hosts that some script may read, with no problem. One that none mentions has a
/// problem if its name is nearly that of a trait which a script asks for and its group lacks.
pub(super) fn traits(
    scripts: &[(&Script, &Reach)],
    evidence: &[Evidence],
    host: &Host,
) -> Vec<(String, Option<Problem>)> {
    let is_mentioned = |name: &str| {
        evidence.iter().any(|it| it.reads_any_trait)
            || scripts.iter().any(|(script, _)| {
                script.params.iter().any(|param| param.value.holds_text(name))
                    || script.files.iter().flat_map(|file| &file.literals).any(|it| it.text == name)
            })
    };
    // A user's own script is told of its near misses where it asks for them.
    let probed = scripts.iter().zip(evidence).flat_map(|((script, _), evidence)| {
        let in_stdlib = evidence.probed_traits.iter().filter(|it| script.files[it.location.file].is_stdlib);
        in_stdlib.map(|it| (it, &script.files[it.location.file]))
    });
    let probed: Vec<_> = probed.collect();
    let mut verdicts = Vec::new();
    for group in &host.world.spec.workers {
        for name in group.trait_names() {
            let lacking = probed.iter().filter(|(it, _)| group.trait_names().all(|own| own != it.text));
            let near = nearest(name, lacking.clone().map(|(it, _)| it.text.as_str()));
            let near = near.filter(|near| {
                group.traits.contains_key(name) || strsim::osa_distance(name, near) <= MOST_SLIPS
            });
            if is_mentioned(name) {
                verdicts.push((name.to_owned(), None));
            } else if let Some((written, file)) =
                lacking.clone().find(|(it, _)| Some(it.text.as_str()) == near)
            {
                let span = file.span(written.location.position).unwrap_or_else(|| file.source.span_at(1, 1));
                let problem = Problem::new(format!("no script reads the trait `{name}` of `{}`", group.name))
                    .at(span)
                    .hint(format!("did you mean `{}`? If not, remove or rename it", written.text));
                verdicts.push((name.to_owned(), Some(problem)));
            }
        }
    }
    verdicts
}
