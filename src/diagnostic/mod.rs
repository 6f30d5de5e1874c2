//! Problems with a user's input, and the places in their files that they point at.

mod source;
mod synonyms;

use std::path::Path;
use std::{fmt, io};

use miette::{LabeledSpan, Severity, SourceCode};

pub use self::source::{Source, Span, Undecodable, composed, decode, with_plain_line_ends};
pub use self::synonyms::intended;

const MAX_RENDERED_PROBLEMS: usize = 50;

/// One error or warning: what is wrong, where, and what to do about it.
// It is boxed so that a `Result` on a hot path stays small.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    severity: Severity,
    message: String,
    span: Option<Span>,
    label: Option<String>,
    hint: Option<String>,
}

impl Problem {
    #[doc(hidden)]
    pub fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { severity: Severity::Error, message, span: None, label: None, hint: None }))
    }

    #[doc(hidden)]
    pub fn warning(message: impl Into<String>) -> Self {
        let mut problem = Self::new(message);
        problem.0.severity = Severity::Warning;
        problem
    }

    /// A file that could not be opened, read or decoded.
    #[doc(hidden)]
    pub fn unreadable(path: &Path, error: &io::Error) -> Self {
        let because = |cause: &str| Self::new(format!("cannot read `{}`: {cause}", path.display()));
        match error.kind() {
            io::ErrorKind::NotFound => because("no such file"),
            io::ErrorKind::InvalidData => because("it is not UTF-8 text").hint("save it as UTF-8"),
            _ => because(&error.to_string().to_lowercase()),
        }
    }

    #[doc(hidden)]
    pub fn at(mut self, span: Span) -> Self {
        self.0.span = Some(span);
        self
    }

    /// Points at `span` unless the problem already has a place of its own.
    #[doc(hidden)]
    pub fn or_at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    /// A few words beside the underline.
    #[doc(hidden)]
    pub fn label(mut self, text: impl Into<String>) -> Self {
        self.0.label = Some(text.into());
        self
    }

    /// Adds a line of advice.
    #[doc(hidden)]
    pub fn hint(mut self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.0.hint = Some(match self.0.hint.take() {
            Some(earlier) => format!("{earlier}\n{text}"),
            None => text,
        });
        self
    }

    /// Hints at the candidate that `name` probably stands for, or else lists them all.
    #[doc(hidden)]
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        let candidates: Vec<&str> = candidates.into_iter().collect();
        match intended(name, &candidates) {
            Some(near) => self.hint(format!("did you mean `{near}`?")),
            None if candidates.is_empty() => self,
            None => self.hint(format!("expected one of `{}`", candidates.join("`, `"))),
        }
    }

    /// What is wrong, without its place or advice.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    #[doc(hidden)]
    pub fn span(&self) -> Option<&Span> {
        self.0.span.as_ref()
    }

    /// Whether it is only a warning, which does not stop a run.
    pub fn is_warning(&self) -> bool {
        self.0.severity == Severity::Warning
    }

    /// The message, the underlined source and the hint, at a fixed width.
    #[cfg(feature = "cli")]
    pub fn render(&self, colour: bool) -> String {
        use miette::{GraphicalReportHandler, GraphicalTheme};

        const RENDER_WIDTH: usize = 100;
        let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        // Paths and commands in a message must survive being copied, so lines are never broken.
        let handler =
            GraphicalReportHandler::new_themed(theme).with_width(RENDER_WIDTH).with_wrap_lines(false);
        let mut shown = self.clone();
        if let Some(span) = shown.0.span.take_if(|span| !span.is_quotable()) {
            shown.0.message = format!("{span}: {self}");
        }
        let mut text = String::new();
        match handler.render_report(&mut text, &shown) {
            Ok(()) => text,
            Err(fmt::Error) => format!("{self}\n"),
        }
    }

    /// The file and line, the message and the hint. Quoting the source and colours need the feature `cli`.
    #[cfg(not(feature = "cli"))]
    pub fn render(&self, _colour: bool) -> String {
        let location = self.span().map_or(String::new(), |span| format!("{span}: "));
        let label = self.0.label.as_ref().map_or(String::new(), |label| format!(" ({label})"));
        let hints = self.0.hint.iter().flat_map(|hint| hint.lines()).map(|line| format!("  {line}\n"));
        format!("{location}{self}{label}\n{}", hints.collect::<String>())
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Problem {}

impl miette::Diagnostic for Problem {
    fn severity(&self) -> Option<Severity> {
        Some(self.0.severity)
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(self.0.hint.as_ref()?))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.span()?.source().code())
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = LabeledSpan::new_primary_with_span(self.0.label.clone(), self.span()?.range());
        Some(Box::new(std::iter::once(label)))
    }
}

/// Several problems, reported together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Problems(Vec<Problem>);

impl Problems {
    #[doc(hidden)]
    pub fn new() -> Self {
        Self::default()
    }

    #[doc(hidden)]
    pub fn push(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    /// Whether any problem is more than a warning.
    pub fn has_errors(&self) -> bool {
        self.iter().any(|problem| !problem.is_warning())
    }

    /// Gives `value`, unless there are errors.
    #[doc(hidden)]
    pub fn or_ok<T>(self, value: T) -> Result<T, Self> {
        if self.has_errors() { Err(self) } else { Ok(value) }
    }

    /// Each distinct problem as [`Problem::render`] shows it, with a blank line between them.
    pub fn render(&self, colour: bool) -> String {
        let mut shown: Vec<&Problem> = Vec::new();
        let mut rest = self.iter();
        for problem in rest.by_ref() {
            if !shown.contains(&problem) {
                shown.push(problem);
            }
            if shown.len() == MAX_RENDERED_PROBLEMS {
                break;
            }
        }
        let mut parts: Vec<String> = shown.iter().map(|problem| problem.render(colour)).collect();
        if rest.len() > 0 {
            parts.push(format!("  and {} more\n", rest.len()));
        }
        parts.join("\n")
    }
}

impl std::ops::Deref for Problems {
    type Target = [Problem];

    fn deref(&self) -> &[Problem] {
        &self.0
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl From<Vec<Problem>> for Problems {
    fn from(problems: Vec<Problem>) -> Self {
        Self(problems)
    }
}

impl FromIterator<Problem> for Problems {
    fn from_iter<I: IntoIterator<Item = Problem>>(problems: I) -> Self {
        Self(problems.into_iter().collect())
    }
}

impl Extend<Problem> for Problems {
    fn extend<I: IntoIterator<Item = Problem>>(&mut self, problems: I) {
        self.0.extend(problems);
    }
}

impl IntoIterator for Problems {
    type Item = Problem;
    type IntoIter = std::vec::IntoIter<Problem>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Problems {}

/// The candidate that `name` most probably misspells, if any is close. The first wins a tie.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let tolerance = (name.chars().count() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_very_long_line_is_named_and_not_quoted() {
        let source = Source::new("wide.ron", "x".repeat(100_000));
        let problem = Problem::new("wrong").at(source.span(90_000..90_001));
        assert_eq!(problem.render(false).trim(), "× wide.ron:1: wrong");
    }

    #[test]
    fn warnings_alone_are_not_a_failure() {
        let mut problems = Problems::from(Problem::warning("odd"));
        assert_eq!(problems.render(false).trim(), "⚠ odd");
        assert_eq!(problems.clone().or_ok(1), Ok(1));
        problems.push(Problem::new("wrong"));
        assert!(problems.or_ok(1).is_err());
    }

    #[test]
    fn only_close_names_are_suggested() {
        assert_eq!(nearest("qourum", ["count", "quorum"]), Some("quorum"));
        assert_eq!(nearest("colour", ["count", "quorum"]), None);
    }
}
