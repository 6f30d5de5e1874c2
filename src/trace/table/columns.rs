//! Which column has which meaning, by the vocabulary or by the user's `columns`.

use super::Table;
use super::header::first_rows;
use super::title::{ColumnUnit, Measure, Title, key, snake_case};
use super::vocabulary::{self, Term};
use crate::diagnostic::Problem;
use crate::quantity::{self, Dimension};
use crate::trace::text::date;
use crate::trace::text::file::quoted;

/// A column of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    pub(super) at: usize,
    /// The unit of its bare numbers, from its title or from the user.
    pub unit: Option<ColumnUnit>,
}

impl Field {
    pub fn is(self, other: Option<Field>) -> bool {
        other.is_some_and(|other| other.at == self.at)
    }
}

/// A meaning for which a table has no column, though it has columns that nothing reads and that might hold it.
#[derive(Clone, Debug, PartialEq)]
pub struct UnreadColumns {
    pub meaning: &'static str,
    /// There is at least one.
    titles: Vec<String>,
}

impl UnreadColumns {
    /// Leaves out the columns that are read as these traits, and gives `None` if that is all of them.
    pub fn without(&self, traits: &[&str]) -> Option<Self> {
        let unread = self.titles.iter().filter(|title| !traits.contains(&&*snake_case(title)));
        Some(Self { meaning: self.meaning, titles: unread.cloned().collect() })
            .filter(|it| !it.titles.is_empty())
    }

    pub fn describe(&self) -> String {
        let titles: Vec<String> = self.titles.iter().map(|title| quoted(title)).collect();
        format!(
            "no column is named `{}`, and nothing reads the numbers in {}",
            self.meaning,
            titles.join(", ")
        )
    }

    /// Shows the key that would give a column the meaning. It picks none of several, since people copy examples.
    pub fn example(&self) -> String {
        let title = if let [only] = &self.titles[..] { only } else { "its title" };
        format!("columns: {{ {:?}: {title:?} }}", self.meaning)
    }
}

impl Table<'_> {
    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.header.titles.iter().enumerate().map(|(at, title)| Field { at, unit: title.unit })
    }

    pub fn title(&self, field: Field) -> &Title {
        &self.header.titles[field.at]
    }

    /// The column with the title that the user wrote, which may add a unit to it or leave one out.
    pub(super) fn titled(&self, written: &str) -> Result<Field, Problem> {
        let wanted = Title::new(written);
        for [theirs, ours] in [[0, 0], [0, 1], [1, 0]] {
            let is_it = |field: &Field| self.title(*field).keys[theirs] == wanted.keys[ours];
            if let Some(field) = self.only(self.fields().filter(is_it), written)? {
                return Ok(Field { unit: wanted.unit.or(field.unit), ..field });
            }
        }
        let titles = self.header.titles.iter().map(|title| &*title.text);
        Err(self.header_problem(format!("no column is named {}", quoted(written))).suggest(written, titles))
    }

    /// The meaning that the user gave this column, and the column with the unit that they gave it.
    pub fn meaning_of(&self, field: Field) -> Option<(&str, Field)> {
        self.named.iter().find_map(|&(name, named)| Some((name, named.filter(|_| field.is(named))?)))
    }

    /// Whether the user said which column has this meaning, or that none has.
    pub fn is_settled(&self, name: &str) -> bool {
        self.named.iter().any(|(named, _)| key(named) == key(name))
    }

    pub fn has(&self, term: &Term) -> bool {
        !matches!(self.find(term), Ok(None))
    }

    /// Whether a column has exactly this title, but for case, spaces and punctuation.
    pub fn has_title(&self, title: &str) -> bool {
        let wanted = key(title);
        self.header.titles.iter().any(|title| title.keys[0] == wanted)
    }

    /// The column with exactly this title, but for case, spaces and punctuation.
    pub fn with_title(&self, title: &str) -> Result<Option<Field>, Problem> {
        let wanted = key(title);
        let found = self.fields().filter(|&field| self.title(field).keys[0] == wanted);
        Ok(self.only(found, title)?.map(|field| Field { unit: None, ..field }))
    }

    /// The column that the user named for this term, or else the one with the first of its names that any has.
    pub fn find(&self, term: &Term) -> Result<Option<Field>, Problem> {
        if let Some(&(name, field)) = self.named.iter().find(|(name, _)| term.is_named(name)) {
            return field.map(|field| self.measured(field, name, term)).transpose();
        }
        for name in term.names {
            let wanted = key(name);
            let free = self.fields().filter(|&field| self.meaning_of(field).is_none());
            let found = free.filter_map(|field| {
                Some(Field { unit: self.title(field).as_name(&wanted, term.measure)?, ..field })
            });
            if let Some(field) = self.only(found, if name.is_empty() { term.names[0] } else { name })? {
                return Ok(Some(field));
            }
        }
        Ok(None)
    }

    pub fn require(&self, term: &Term) -> Result<Field, Problem> {
        self.find(term)?.ok_or_else(|| {
            let (name, others) = (term.names[0], term.names[1..].iter().filter(|name| !name.is_empty()));
            let problem = self.header_problem(format!("no column is named `{name}`"));
            let others: Vec<&str> = others.copied().collect();
            let problem = match others.is_empty() {
                true => problem,
                false => problem.hint(format!("it may also be named `{}`", others.join("`, `"))),
            };
            problem.hint(format!(
                r#"if it has another title, write `(file: ..., columns: {{ "{name}": "its title" }})`"#
            ))
        })
    }

    fn only(&self, mut found: impl Iterator<Item = Field>, name: &str) -> Result<Option<Field>, Problem> {
        match (found.next(), found.next()) {
            (field, None) => Ok(field),
            _ => Err(self.header_problem(format!("two columns are named {}", quoted(name)))),
        }
    }

    /// A column that the user named, with a unit that suits the term.
    fn measured(&self, field: Field, name: &str, term: &Term) -> Result<Field, Problem> {
        let title = self.title(field);
        match (field.unit, term.measure) {
            (Some(unit), Some(measure)) if unit.measure == measure => Ok(field),
            (Some(_), Some(_)) => {
                Err(self
                    .header_problem(format!("the unit of {} is not one for `{name}`", quoted(&title.text))))
            }
            _ => Ok(Field { unit: title.unit_of(term.measure), ..field }),
        }
    }

    /// Whether a default for `term` might stand in for one of the columns other than those in `used`.
    pub fn doubt(&self, term: &Term, used: &[Option<Field>]) -> Option<UnreadColumns> {
        if self.has(term) || self.named.iter().any(|(name, _)| term.is_named(name)) {
            return None;
        }
        let rows = first_rows(self.file, &self.header.layout);
        let could_hold =
            |cell: &&String| match (cell.trim_end_matches(|c: char| !c.is_ascii_digit()), term.measure) {
                (digits, _)
                    if ['.', ','].iter().any(|&mark| super::number::parse(digits, mark).is_some()) =>
                {
                    let stated = quantity::unit_named(cell[digits.len()..].trim());
                    !cell.ends_with('%')
                        && stated.is_none_or(|it| Some(Measure::Of(it.dimension)) == term.measure)
                }
                (_, Some(Measure::Of(Dimension::Time))) => {
                    date::readings(cell) != [None; 2] || date::clock(cell).is_some()
                }
                _ => false,
            };
        let titles = self.fields().filter(|&field| {
            let title = self.title(field);
            let is_read = used.iter().any(|&used| field.is(used)) || self.meaning_of(field).is_some();
            let is_other = vocabulary::is_unrelated(title)
                || title.unit.is_some_and(|it| Some(it.measure) != term.measure);
            let cells = rows
                .iter()
                .filter(|(line, _)| *line > self.header.line)
                .filter_map(|(_, cells)| cells.get(field.at));
            let filled = cells.filter(|cell| !super::row::is_missing(cell));
            !is_read
                && !is_other
                && !title.keys[0].is_empty()
                && 2 * filled.clone().filter(could_hold).count() > filled.count()
        });
        let titles: Vec<String> = titles.map(|field| self.title(field).text.clone()).collect();
        (!titles.is_empty()).then_some(UnreadColumns { meaning: term.names[0], titles })
    }
}
