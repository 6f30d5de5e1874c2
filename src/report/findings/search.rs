//! What a search found: the best settings, a trade-off, or a fit with its predictions.

use indexmap::IndexSet;

use super::{best, caveats, cells, figure, lines, unit};
use crate::experiment::{
    Avoided, Best, Cell, ConditionChance, Fit, NEARLY, Parameter, Results, Search, shell_line,
};
use crate::report::format::{NO_DATA, Scale, counted};
use crate::report::table::Table;

/// A path with at least this share of the variance is said to matter, and one with less than the second hardly to.
const EFFECTS: (f64, f64) = (0.1, 0.02);
/// How many kinds of unusable trials are described.
const MAX_AVOIDED: usize = 5;

pub fn render(results: &Results) -> String {
    let Some((search, best)) = results.search.as_ref().zip(results.best.as_ref()) else {
        return String::new();
    };
    let mut parts = vec![lines([heading(results, search)])];
    match &search.fit {
        _ if results.cells.is_empty() => {}
        Some(fit) => parts.extend(fitted(results, search, best, fit)),
        None if best.second.is_some() => parts.extend([trade_off(results, best), effects(search, best)]),
        None => parts.extend([winner(results, best), effects(search, best), arguments_of_winner(results)]),
    }
    parts.push(lines(search.avoided.iter().take(MAX_AVOIDED).flat_map(|it| avoided(search, it))));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

pub fn heading(results: &Results, search: &Search) -> String {
    let fresh: usize = results.cells.iter().map(|cell| cell.runs.len()).sum();
    let (budget, tried) = (counted(search.budget, "run"), search.trial_runs);
    match results.not_run {
        0 => format!(
            "A search of {budget}, seed {}: {tried} tried settings, and {fresh} checked the answer on fresh seeds",
            results.seed
        ),
        _ => format!(
            "A search of {budget}, seed {}, stopped after {}: its best so far is not confirmed",
            results.seed,
            tried + fresh
        ),
    }
}

fn winner(results: &Results, best: &Best) -> String {
    let (cell, ruled_out) = (&results.cells[0], ruled_out(results));
    let mut sentences = vec![format!(
        "{}{}{}.",
        best::question(best),
        if ruled_out.is_some() { ", of the settings that can be ranked" } else { "" },
        cell.variant.iter().map(|name| format!(": variant {name}")).collect::<String>()
    )];
    sentences.extend(best::confirmation(results, best));
    sentences.extend(ruled_out);
    sentences.extend(caveats::winner_had_less(results, best));
    sentences.extend(cell.conditions.iter().map(|condition| condition_sentence(cell, condition)));
    let trials = results.search.iter().flat_map(|search| &search.trials);
    if !trials.clone().any(|trial| trial.allowed) {
        sentences.push(
            "No trial met all the conditions, so these settings are only the nearest to doing so.".to_owned(),
        );
    }
    lines(sentences)
}

fn ruled_out(results: &Results) -> Option<String> {
    let search = results.search.as_ref()?;
    Some(format!(
        "Some settings did better, but cannot be ranked, since they leave out or hold back more work, or let it pile up. \
         The best of them: {}. If `max_unsent` or a script holds work back, a condition on `throughput` says how much is enough.",
        settings(search, &search.trials.get(search.ruled_out?)?.settings)
    ))
}

fn settings(search: &Search, values: &[String]) -> String {
    let pairs =
        search.parameters.iter().zip(values).map(|(parameter, value)| format!("{}={value}", parameter.path));
    Vec::from_iter(pairs).join(", ")
}

fn whole_percent(share: f64) -> String {
    match share {
        ..0.005 => "<1%".to_owned(),
        0.995.. => ">99%".to_owned(),
        _ => format!("{:.0}%", 100.0 * share),
    }
}

fn condition_sentence(cell: &Cell, condition: &ConditionChance) -> String {
    let ConditionChance { condition, means, chance, runs_held, .. } = condition;
    let means: Vec<String> = means.keys().map(|name| format!("{name} = {}", figure(cell, name))).collect();
    let chance = chance.map(|chance| format!(" is {} likely to hold on average, and", whole_percent(chance)));
    let (chance, runs) = (chance.unwrap_or_default(), cell.runs.len());
    format!("{condition}{chance} held in {runs_held} of {runs} single runs  [{}]", means.join(", "))
}

fn range(values: &[String], is_ordered: bool) -> String {
    match values {
        [low, high] if is_ordered && low == high => low.clone(),
        [low, high] if is_ordered => format!("{low} to {high}"),
        _ => values.join(" or "),
    }
}

fn paths(search: &Search, wanted: impl Fn(&Parameter) -> bool) -> Option<String> {
    let paths: Vec<&str> =
        search.parameters.iter().filter(|it| wanted(it)).map(|it| it.path.as_str()).collect();
    (!paths.is_empty()).then(|| paths.join(", "))
}

/// Which paths matter, and how flat the optimum is along each.
fn effects(search: &Search, best: &Best) -> String {
    let mut table = Table::new([0, 1, 2]);
    let title = if best.second.is_some() { format!("For {} alone", best.metric) } else { "Path".to_owned() };
    let on_conditions = if best.conditions.is_empty() { "" } else { "on conditions" };
    table.row([&title, "best", &format!("within {:.0}% of it", 100.0 * NEARLY), "effect", on_conditions]);
    for parameter in &search.parameters {
        let [effect, on_conditions] = [parameter.effect, parameter.effect_on_conditions]
            .map(|it| it.map(whole_percent).unwrap_or_default());
        let (value, range) =
            (parameter.value.clone().unwrap_or_default(), range(&parameter.range, parameter.ordered));
        table.row([format!("  {}", parameter.path), value, range, effect, on_conditions]);
    }
    let effect = |it: &Parameter| it.effect.into_iter().chain(it.effect_on_conditions).fold(0.0, f64::max);
    // A path may leave the goal alone and still decide whether the work gets done.
    let is_free = |it: &Parameter| effect(it) < EFFECTS.1 && it.curve.iter().all(|point| point.allowed);
    let matters_little = |path: &String| search.parameters.iter().any(|it| it.path == *path && is_free(it));
    let sentences = [
        paths(search, |it| effect(it) >= EFFECTS.0).map(|paths| format!("What matters most: {paths}.")),
        paths(search, is_free)
            .map(|paths| format!("What hardly matters, as far as these runs can tell: {paths}.")),
        search
            .parameters
            .iter()
            .all(is_free)
            .then(|| "So the settings shown are no better than any others.".to_owned()),
        paths(search, |it| effect(it) < EFFECTS.0 && it.curve.iter().any(|point| !point.allowed)).map(
            |paths| {
                format!("What matters since some of its values fail a condition or leave work out: {paths}.")
            },
        ),
        paths(search, |it| best.edges.contains(&it.path) && !matters_little(&it.path))
            .map(|paths| format!("On the edge of the range, so a better value may lie beyond it: {paths}.")),
    ];
    table.render() + &lines(sentences.into_iter().flatten())
}

fn arguments(cell: &Cell, settings: impl Iterator<Item = String>) -> String {
    let mut words: Vec<String> = settings.flat_map(|setting| ["--set".to_owned(), setting]).collect();
    words.extend(cell.variant.iter().flat_map(|_| ["--cell".to_owned(), cell.number.to_string()]));
    // The quoting library would put quotes round every `=`, which a shell needs only before a command.
    let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "=._-+/".contains(c));
    Vec::from_iter(words.into_iter().map(|word| if is_plain(&word) { word } else { shell_line(&[word]) }))
        .join(" ")
}

fn arguments_of(cell: &Cell) -> String {
    arguments(cell, cell.settings.iter().map(ToString::to_string))
}

fn arguments_of_winner(results: &Results) -> String {
    lines([arguments_of(&results.cells[0])])
}

fn trade_off(results: &Results, best: &Best) -> String {
    let mut table = Table::new([0, 3 + best.conditions.len()]);
    let goals = results.goals();
    table.row(
        ["Point"].into_iter().chain(goals.iter().copied()).chain(best.conditions.iter().map(String::as_str)),
    );
    let scales = goals.iter().map(|goal| {
        Scale::covering(unit(results, goal), results.cells.iter().filter_map(|cell| cell.metrics.get(goal)))
    });
    let scales: Vec<Scale> = scales.collect();
    for (index, cell) in results.cells.iter().enumerate() {
        let figures = goals
            .iter()
            .zip(&scales)
            .map(|(goal, scale)| scale.estimate(cell.metrics.get(goal), cell.ci95.get(goal)));
        let chance = |it: &ConditionChance| {
            it.chance.map_or(format!("{} of {}", it.runs_held, cell.runs.len()), |it| {
                whole_percent(it) + " likely"
            })
        };
        let remark = match index {
            _ if best.front.contains(&index) || results.not_run > 0 => String::new(),
            _ if best.unranked.contains(&index) => "left-out work may flatter it".to_owned(),
            _ if cell.runs.len() < results.replications => "not confirmed: a run failed".to_owned(),
            _ if let Some(goal) = goals.iter().find(|goal| cell.metrics.get(goal).is_none()) => {
                format!("not confirmed: some runs have no {goal}")
            }
            _ if let Some(unmet) = best::unmet(results, &cell.conditions) => {
                format!("not confirmed: {unmet}")
            }
            _ => "not confirmed: another point beats it on both goals".to_owned(),
        };
        let row =
            [format!("  {}", index + 1)].into_iter().chain(figures).chain(cell.conditions.iter().map(chance));
        table.row(row.chain([remark]));
    }
    let settings = results
        .cells
        .iter()
        .enumerate()
        .map(|(index, cell)| format!("{}: {}", index + 1, arguments_of(cell)));
    format!("{}{}\n{}", lines([best::question(best) + "."]), table.render(), lines(settings))
}

fn fitted(results: &Results, search: &Search, best: &Best, fit: &Fit) -> [String; 3] {
    let mut table = Table::new([0, 1, 2, 3]);
    table.row(["Fitted path", "best", "90% range"]);
    for Parameter { path, value, range: values, ordered, settled, .. } in &search.parameters {
        let remark = if *settled == Some(false) { "not settled" } else { "" };
        table.row([
            &format!("  {path}"),
            value.as_deref().unwrap_or(NO_DATA),
            &range(values, *ordered),
            remark,
        ]);
    }
    let mut sentences = Vec::new();
    if !fit.fits {
        sentences.push(format!(
            "No settings in these ranges fit all the figures. Those that fit best miss {}.",
            fit.disagreeing.join(", ")
        ));
        let edges = paths(search, |it| best.edges.contains(&it.path));
        sentences
            .extend(edges.map(|paths| format!("On the edge of the range, so a wider one may fit: {paths}.")));
    }
    let unsettled = paths(search, |it| it.settled == Some(false));
    sentences.extend(unsettled.map(|paths| format!("The observed figures do not settle {paths}.")));
    sentences.extend(
        fit.linked.iter().map(|(one, other)| format!("{one} and {other} can make up for each other.")),
    );
    let settings = best.settings.iter().map(|(path, value)| format!("{path}={value}"));
    [table.render() + &lines(sentences), predictions(results), lines([arguments(&Cell::default(), settings)])]
}

/// The leading and the observed metrics of each variant after the first.
fn predictions(results: &Results) -> String {
    let predicted = results.cells.iter().skip(1).filter(|_| results.not_run == 0);
    let leading = cells::columns(results).into_iter().map(|(name, _)| name);
    let metrics: IndexSet<&str> =
        leading.chain(results.cells[0].observed.iter().map(|it| it.metric.as_str())).collect();
    let table = |cell: &Cell| {
        let mut table = Table::new([0]);
        table.row([&format!("Predicted for {}", cell.label()), "mean", "90% interval"]);
        for metric in &metrics {
            let Some((mean, half_width)) =
                cell.metrics.get(metric).zip(cell.ci90.as_ref().and_then(|it| it.get(metric)))
            else {
                continue;
            };
            let scale = Scale::fitting(unit(results, metric), mean);
            let is_signed = cell.runs.iter().any(|run| run.metrics.get(metric) < Some(0.0));
            let low = if is_signed { mean - half_width } else { (mean - half_width).max(0.0) };
            let interval =
                format!("{} to {}", scale.digits(Some(low), None), scale.value(Some(mean + half_width)));
            table.row([format!("  {metric}"), scale.value(Some(mean)), interval]);
        }
        table.render()
    };
    Vec::from_iter(predicted.map(table)).join("\n")
}

fn avoided(search: &Search, avoided: &Avoided) -> [String; 2] {
    let Avoided { cause, trials, region, example, seed } = avoided;
    let is_ordered = |path: &str| search.parameters.iter().any(|it| it.path == path && it.ordered);
    let bounds = region.iter().map(|(path, values)| format!("{path} is {}", range(values, is_ordered(path))));
    let place = match Vec::from_iter(bounds).join(" and ") {
        bounds if bounds.is_empty() || *trials == 1 => String::new(),
        bounds => format!(", where {bounds}"),
    };
    [
        format!(
            "Avoided: {trials} of {} were not usable{place}. In the first, {cause}.",
            counted(search.trials.len(), "trial")
        ),
        format!("  It had the seed {seed} and {}.", settings(search, example)),
    ]
}
