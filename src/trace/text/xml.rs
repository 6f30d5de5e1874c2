//! Files of XML that list records with simple elements, as BOINC's server writes them.

use std::io::{BufRead, Read};

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, Event};
use quick_xml::{Error, Reader};

use super::file::{TraceFile, quoted};
use super::stream::TextStream;
use crate::diagnostic::{Problem, composed};

/// The limit on a tag, and on the text of an element.
const MAX_TOKEN_BYTES: u64 = 10_000_000;
const MAX_DEPTH: usize = 100;
pub const CUT_SHORT: &str = "the file ends inside an element, so it is cut short";

/// The encoding that a file which starts with these bytes names in its XML declaration.
pub(super) fn declared_encoding(start: &[u8]) -> Option<String> {
    let Event::Decl(declaration) =
        Reader::from_reader(start.starts_with(b"<?xml").then_some(start)?).read_event().ok()?
    else {
        return None;
    };
    Some(declaration.encoding()?.ok()?.into_owned())
}

/// Whether the file starts as XML in which one of these elements soon appears.
pub fn has_element(file: &TraceFile, names: &[&str]) -> bool {
    file.head.trim_start().starts_with('<')
        && names.iter().any(|name| file.head.contains(&format!("<{name}>")))
}

/// The elements of one record that a reader asked for, in the order in which it named them.
pub struct XmlRecord<'a> {
    names: &'a [&'a str],
    texts: Vec<String>,
    /// Where each element starts in the file, for the line of an error.
    offsets: Vec<u64>,
}

/// What is wrong with a record, and the index of the element at fault if there is one.
pub struct RecordFault(pub String, pub Option<usize>);

impl XmlRecord<'_> {
    /// The text is empty if the record lacks the element.
    pub fn text(&self, at: usize) -> &str {
        self.texts[at].trim_ascii()
    }

    /// The number is NaN if the record lacks the element, or has no finite number there.
    pub fn number(&self, at: usize) -> Result<f64, RecordFault> {
        match self.text(at) {
            "" => Ok(f64::NAN),
            text => match text.parse::<f64>() {
                Ok(number) => Ok(if number.is_finite() { number } else { f64::NAN }),
                Err(_) => Err(self.refusal(at, "a number")),
            },
        }
    }

    pub fn refusal(&self, at: usize, expected: &str) -> RecordFault {
        match self.text(at) {
            "" => RecordFault(format!("this record has no `{}`", self.names[at]), None),
            text => RecordFault(
                format!("`{}` must be {expected}, not {}", self.names[at], quoted(text)),
                Some(at),
            ),
        }
    }
}

/// Visits each element called `tag`, with those of its children that have these `names`.
pub fn each_record(
    file: &TraceFile,
    tag: &str,
    names: &[&str],
    mut visit: impl FnMut(&XmlRecord) -> Result<(), RecordFault>,
) -> Result<(), Problem> {
    let mut reader = Reader::from_reader(TextStream::new(file)?.take(0));
    // Projects have published processor names with a bare `&`.
    reader.config_mut().allow_dangling_amp = true;
    let mut record =
        XmlRecord { names, texts: vec![String::new(); names.len()], offsets: vec![0; names.len()] };
    // `inside` is the depth within the record that is open, and `wanted` its element that is being read.
    let (mut depth, mut inside, mut wanted, mut buffer) = (0, None, None::<usize>, Vec::new());
    loop {
        buffer.clear();
        reader.get_mut().set_limit(MAX_TOKEN_BYTES);
        let event = reader.read_event_into(&mut buffer);
        let mut offset = reader.buffer_position();
        let mut append = |text: &str| wanted.into_iter().for_each(|at| record.texts[at].push_str(text));
        let step = match event {
            _ if reader.get_ref().limit() == 0 => {
                Err(format!("an element is over {MAX_TOKEN_BYTES} bytes long"))
            }
            Ok(Event::Start(_)) if depth == MAX_DEPTH => {
                Err(format!("elements are nested over {MAX_DEPTH} deep"))
            }
            Ok(Event::Start(start)) => {
                let name = start.name().0;
                if inside == Some(depth) {
                    wanted = names.iter().position(|&known| known == name);
                    if let Some(at) = wanted {
                        record.texts[at].clear();
                        record.offsets[at] = offset;
                    }
                } else if inside.is_none() && name == tag {
                    inside = Some(depth + 1);
                }
                depth += 1;
                Ok(())
            }
            Ok(Event::End(_)) => {
                // A character code may have added an accent to the letter before it.
                wanted
                    .into_iter()
                    .for_each(|at| record.texts[at] = composed(std::mem::take(&mut record.texts[at])));
                let ends_record = inside.take_if(|inside| *inside == depth).is_some();
                (depth, wanted) = (depth.saturating_sub(1), None);
                let visited = if ends_record { visit(&record) } else { Ok(()) };
                if ends_record {
                    record.texts.iter_mut().for_each(String::clear);
                }
                visited.map_err(|RecordFault(cause, element)| {
                    offset = element.map_or(offset, |at| record.offsets[at]);
                    cause
                })
            }
            Ok(Event::Text(text)) => {
                append(&text);
                Ok(())
            }
            Ok(Event::CData(text)) => {
                append(&text);
                Ok(())
            }
            Ok(Event::GeneralRef(name)) if wanted.is_some() => entity(&name).map(|text| append(&text)),
            Ok(Event::Eof) if depth > 0 => Err(CUT_SHORT.into()),
            Ok(Event::Eof) => return Ok(()),
            Ok(_) => Ok(()),
            Err(Error::Io(error)) => return Err(file.unreadable(&error)),
            Err(error) => {
                Err(format!("this is not whole, well-formed XML: {}", error.to_string().escape_debug()))
            }
        };
        step.map_err(|cause| file.problem_at(line_at(file, offset), cause))?;
    }
}

/// Reads the file again, so that a sound file is spared the counting of its lines.
fn line_at(file: &TraceFile, offset: u64) -> usize {
    TextStream::new(file)
        .map_or(1, |text| text.take(offset).split(b'\n').map_while(Result::ok).count().max(1))
}

/// Only XML's own entities are known, so nothing that a file declares is ever loaded or expanded.
pub fn entity(name: &BytesRef) -> Result<String, String> {
    let character = name.resolve_char_ref().ok().flatten().map(String::from);
    character
        .or_else(|| resolve_predefined_entity(name).map(String::from))
        .ok_or_else(|| format!("the entity {} is not one of XML's own, and no other is read", quoted(name)))
}
