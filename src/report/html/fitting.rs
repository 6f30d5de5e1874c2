//! Making texts short enough for a chart.

use std::collections::HashSet;

/// Cuts the middle from a long text, since names tend to differ at their ends, and replaces the
/// characters that XML cannot hold.
pub fn fit(text: &str, columns: usize) -> String {
    let forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let mut chars: Vec<char> = text.chars().map(|c| if forbidden(c) { '\u{fffd}' } else { c }).collect();
    if chars.len() > columns {
        chars.splice(columns / 2..=chars.len() - (columns - columns / 2), ['…']);
    }
    chars.into_iter().collect()
}

/// Fits several names so that different ones still differ. If cutting their middles will not do, it leaves out the
/// words that they all have, and as a last resort it numbers them.
pub fn fit_apart(names: &[&str], columns: usize) -> Vec<String> {
    let distinct = HashSet::<_>::from_iter(names).len();
    let attempt = |texts: Vec<String>| {
        let fitted = Vec::from_iter(texts.iter().map(|text| fit(text, columns)));
        (HashSet::<_>::from_iter(&fitted).len() == distinct).then_some(fitted)
    };
    let is_common = |word: &str| names.iter().all(|name| words(name).any(|other| other == word));
    let own_words = |name: &&str| {
        // The word after one that differs is often its unit.
        let before = [""].into_iter().chain(words(name));
        let is_needed =
            |(word, before): (&str, &str)| !is_common(word) || !(before.is_empty() || is_common(before));
        let mut parts =
            Vec::from_iter(words(name).zip(before).map(|it| if is_needed(it) { it.0 } else { "…" }));
        parts.dedup_by(|next, last| *next == "…" && *last == "…");
        parts.concat()
    };
    let numbered =
        |(number, name): (usize, &&str)| format!("{number}: {}", fit(name, columns.saturating_sub(4).max(1)));
    attempt(names.iter().map(ToString::to_string).collect())
        .or_else(|| attempt(names.iter().map(own_words).collect()))
        .unwrap_or_else(|| (1..).zip(names).map(numbered).collect())
}

/// A title on one line, or on two if it has a subject after a colon and is too long.
pub fn title_lines(title: &str, columns: usize) -> Vec<String> {
    match title.split_once(": ").filter(|_| title.chars().count() > columns) {
        Some((what, subject)) => vec![fit(&format!("{what}:"), columns), fit(subject, columns)],
        None => vec![fit(title, columns)],
    }
}

/// Each with the sign that ends it.
fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split_inclusive(|c: char| !c.is_alphanumeric() && c != '.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_in_the_middle_and_fit_for_xml() {
        assert_eq!(fit("deadline = 12h", 9), "dead… 12h");
        assert_eq!(fit("a\u{1}b", 9), "a\u{fffd}b");
    }

    #[test]
    fn names_that_differ_only_in_the_middle_stay_apart() {
        let sizes = ["LogNormal(median: 1.5 GB, sigma: 0.4)", "LogNormal(median: 2.5 GB, sigma: 0.4)"];
        assert_eq!(fit_apart(&sizes, 12), ["…1.5 GB,…", "…2.5 GB,…"]);
        assert_eq!(fit_apart(&["aaaaaaXaaaaaa", "aaaaaaYaaaaaa"], 9), ["1: aa…aa", "2: aa…aa"]);
        assert_eq!(fit_apart(&["first policy", "second policy"], 9), ["firs…licy", "seco…licy"]);
    }
}
