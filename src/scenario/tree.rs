//! RON values that know where they were written, and how to read them as plain types.

use std::fmt;
use std::ops::{Deref, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Problem, Span, composed};
use crate::kernel::Time;
use crate::quantity::{self, Dimension};

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub value: Value,
    pub span: Span,
}

/// Children are shared, so that an override copies only the tables on its path.
#[derive(Clone, Debug)]
pub(super) enum Value {
    /// This is `None`, which is the same as leaving the key out.
    Absent,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(Text),
    /// An identifier on its own.
    Word,
    List(Arc<[Node]>),
    /// This is written `Name(a, b)` or `(a, b)`.
    Tuple(Option<Span>, Arc<[Node]>),
    /// This is written `Name(key: a)`, `(key: a)` or `{ "key": a }`. Repeated keys are kept.
    Table(Option<Span>, Arc<Vec<Entry>>),
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key: Text,
    pub key_span: Span,
    pub node: Node,
}

/// A string or key. It reads as its composed Unicode form, so that names which look alike are equal.
#[derive(Clone, Debug)]
pub(super) struct Text {
    composed: Arc<str>,
    /// File systems tell the forms apart, so a path is used as it was written.
    original: Arc<str>,
}

impl Text {
    pub fn original(&self) -> &str {
        &self.original
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Text { composed: composed(text.to_owned()).into(), original: text.into() }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.composed
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

/// Above this, a float no longer tells neighbouring whole numbers apart.
const LARGEST_EXACT_FLOAT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

impl Node {
    pub fn is_absent(&self) -> bool {
        matches!(self.value, Value::Absent)
    }

    /// The value of a key, if this is a table that gives it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Table(_, entries) = &self.value else { return None };
        find(entries, key)
    }

    /// As RON on one line. Its span would not show what overrides have changed within it.
    pub fn ron(&self) -> String {
        let all = |items: &[Node]| Vec::from_iter(items.iter().map(Node::ron)).join(", ");
        let pairs = |entries: &[Entry], key: fn(&str) -> String| {
            Vec::from_iter(entries.iter().map(|it| format!("{}: {}", key(&it.key), it.node.ron()))).join(", ")
        };
        match &self.value {
            Value::Absent => "None".to_owned(),
            Value::Bool(value) => value.to_string(),
            Value::Int(value) => value.to_string(),
            Value::Float(value) => format!("{value:?}"),
            Value::Text(text) => format!("{:?}", text.original()),
            Value::Word => self.span.text().to_owned(),
            Value::List(items) => format!("[{}]", all(items)),
            Value::Tuple(name, items) => format!("{}({})", name.as_ref().map_or("", Span::text), all(items)),
            Value::Table(Some(name), entries) => {
                format!("{}({})", name.text(), pairs(entries, str::to_owned))
            }
            Value::Table(None, entries) => format!("{{{}}}", pairs(entries, |key| format!("{key:?}"))),
        }
    }

    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(message).at(self.span.clone())
    }

    pub fn expected(&self, wanted: &str) -> Problem {
        let found = match &self.value {
            Value::Text(_) => "a string".into(),
            Value::List(_) => "a list".into(),
            Value::Tuple(Some(name), _) | Value::Table(Some(name), _) => format!("`{}(...)`", name.text()),
            Value::Tuple(None, _) => "values without keys".into(),
            Value::Table(None, _) => "keys and values".into(),
            _ => format!("`{}`", self.span.text()),
        };
        self.problem(format!("expected {wanted}, found {found}"))
    }

    pub fn boolean(&self) -> Result<bool, Problem> {
        match self.value {
            Value::Bool(value) => Ok(value),
            _ => Err(self.expected("`true` or `false`")),
        }
    }

    pub fn number(&self) -> Result<f64, Problem> {
        match &self.value {
            Value::Int(value) => Ok(*value as f64),
            Value::Float(value) if value.is_finite() => Ok(*value),
            Value::Float(_) => Err(self.expected("a finite number")),
            Value::Text(text) if text.parse::<f64>().is_ok() => {
                Err(self.expected("a number").hint("remove the quotes"))
            }
            _ => Err(self.expected("a number")),
        }
    }

    /// A whole number, which may be written like `1e6`.
    pub fn whole<T>(&self, allowed: RangeInclusive<T>) -> Result<T, Problem>
    where
        T: Copy + Into<i128> + TryFrom<i128>,
    {
        let (least, most) = ((*allowed.start()).into(), (*allowed.end()).into());
        let value = match (&self.value, self.number()?) {
            (Value::Int(value), _) => *value,
            (_, value) if value.fract() != 0.0 => return Err(self.expected("a whole number")),
            (_, value) if value.abs() > LARGEST_EXACT_FLOAT && (least..=most).contains(&(value as i128)) => {
                return Err(self.expected("a whole number").hint("write out a number this large in digits"));
            }
            (_, value) => value as i128,
        };
        match T::try_from(value) {
            _ if value < least => Err(self.expected(&format!("at least {least}"))),
            Ok(whole) if value <= most => Ok(whole),
            _ => Err(self.problem(format!("`{}` is over the limit of {most}", self.span.text()))),
        }
    }

    pub fn text(&self) -> Result<&str, Problem> {
        self.string().map(Deref::deref)
    }

    pub fn string(&self) -> Result<&Text, Problem> {
        match &self.value {
            Value::Text(text) => Ok(text),
            Value::Word => Err(self.expected("a string").hint(format!("write \"{}\"", self.span.text()))),
            _ => Err(self.expected("a string")),
        }
    }

    pub fn list(&self) -> Result<&[Node], Problem> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ => Err(self.expected("a list").hint("a list is written in square brackets")),
        }
    }

    /// Reads a quantity, and gives it in the base unit of its dimension.
    pub fn quantity(&self, dimension: Dimension) -> Result<f64, Problem> {
        match &self.value {
            Value::Text(text) => {
                quantity::parse_as(text, dimension).map_err(|error| error.at(self.span.clone()))
            }
            // Its span may be that of the table of designs from which it came.
            Value::Int(_) | Value::Float(_) => {
                Err(self.problem(format!("`{}` needs a unit", self.amount(None)?)).hint(dimension.advice()))
            }
            _ => Err(self.expected(&dimension.to_string()).hint(dimension.advice())),
        }
    }

    /// A quantity of this dimension, or without one a plain number.
    pub fn amount(&self, dimension: Option<Dimension>) -> Result<f64, Problem> {
        dimension.map_or_else(|| self.number(), |dimension| self.quantity(dimension))
    }

    /// The dimension of a quantity, or `None` for what is no text.
    pub fn dimension(&self) -> Result<Option<Dimension>, Problem> {
        let Value::Text(text) = &self.value else { return Ok(None) };
        quantity::parse(text).map(|found| Some(found.dimension)).map_err(|error| error.at(self.span.clone()))
    }

    /// The name in `Kind("name")`, if this is of that kind.
    pub fn reference(&self, kind: &str) -> Result<Option<&str>, Problem> {
        match &self.value {
            Value::Tuple(Some(name), items) if name.text() == kind => match &items[..] {
                [only] => only.text().map(Some),
                _ => Err(self.problem(format!("`{kind}` takes one name"))),
            },
            _ => Ok(None),
        }
    }

    pub fn positive_quantity(&self, key: &str, dimension: Dimension) -> Result<f64, Problem> {
        match self.quantity(dimension)? {
            0.0 => Err(self.problem(format!("`{key}` must be above zero"))),
            value => Ok(value),
        }
    }

    pub fn time(&self) -> Result<Time, Problem> {
        match Time::from_seconds(self.quantity(Dimension::Time)?) {
            Time::NEVER => Err(self.problem("this is longer than the clock's limit of 146,000 years")),
            time => Ok(time),
        }
    }

    /// Reads a time above zero, for a key that has a default.
    pub fn period(&self) -> Result<Time, Problem> {
        match self.time()? {
            Time::ZERO => Err(self.problem("this duration must be at least a microsecond")),
            time => Ok(time),
        }
    }

    /// Reads a time above zero, for a key that sets a limit, which leaving the key out would lift.
    pub fn positive_time(&self) -> Result<Time, Problem> {
        self.time()?;
        self.period().map_err(|zero| zero.hint("for no limit, leave the key out or write `None`"))
    }

    /// Gives [`Time::NEVER`] if the value is `word`, and otherwise reads it with `read`.
    pub fn never_or(&self, word: &str, read: fn(&Node) -> Result<Time, Problem>) -> Result<Time, Problem> {
        if self.text().is_ok_and(|text| text == word) { Ok(Time::NEVER) } else { read(self) }
    }
}

pub(super) const BACKSLASH_HINT: &str = "a backslash starts an escape: write paths with `/`, or double it";

pub(super) fn file_path(text: &Text, span: &Span, directory: &Path) -> Result<PathBuf, Problem> {
    if text.is_empty() {
        return Err(Problem::new("this path is empty").at(span.clone()));
    }
    // `"data\new.avt"` is valid RON, with a line break in it.
    if text.contains(char::is_control) {
        return Err(Problem::new("this path holds a control character")
            .at(span.clone())
            .hint(BACKSLASH_HINT));
    }
    Ok(directory.join(text.original()))
}

pub(super) fn find<'a>(entries: &'a [Entry], key: &str) -> Option<&'a Node> {
    entries.iter().find(|entry| &*entry.key == key).map(|entry| &entry.node).filter(|node| !node.is_absent())
}
