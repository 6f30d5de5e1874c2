//! A project's `config.xml`. It holds the database's password, so no message here quotes any of its text.

use std::io::Read;
use std::path::Path;

use indexmap::IndexMap;
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::diagnostic::Problem;
use crate::trace::FileOptions;
use crate::trace::text::file::TraceFile;
use crate::trace::text::stream::TextStream;
use crate::trace::text::xml::entity;

#[derive(Default)]
pub struct Config {
    /// The elements of `<config>`. One with no content, such as `<ended/>`, has an empty text.
    pub options: IndexMap<String, String>,
    /// The words of each command under `<daemons>` and `<tasks>` that is not disabled.
    pub commands: Vec<Vec<String>>,
    /// Whether a `config_aux.xml` beside it limits the tasks in progress.
    pub has_further_limits: bool,
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Config, Problem> {
        let text = text_of(path)?;
        let mut reader = Reader::from_str(&text);
        (reader.config_mut().allow_dangling_amp, reader.config_mut().expand_empty_elements) = (true, true);
        let (mut config, mut has_options) = (Config::default(), false);
        let (mut open, mut content, mut command, mut is_disabled) = (Vec::new(), String::new(), None, false);
        loop {
            let event = reader.read_event();
            let refusal = |cause: &str| {
                let read = &text.as_bytes()[..reader.buffer_position() as usize];
                let line = 1 + read.trim_ascii_end().iter().filter(|&&byte| byte == b'\n').count();
                Problem::new(format!("{}:{line}: {cause}", path.display()))
            };
            match event.map_err(|_| refusal("this is not well-formed XML"))? {
                Event::Start(start) => {
                    open.push(start.name().0.to_owned());
                    content.clear();
                }
                Event::Text(text) => content.push_str(&text),
                Event::CData(text) => content.push_str(&text),
                Event::GeneralRef(name) => {
                    content.push_str(&entity(&name).unwrap_or_else(|_| format!("&{};", &*name)))
                }
                Event::End(_) => {
                    let (name, text) = (open.pop().unwrap_or_default(), content.trim());
                    match (open.last().map_or("", String::as_str), name.as_str()) {
                        ("config", _) => drop(config.options.insert(name, text.to_owned())),
                        (_, "config") => has_options = true,
                        ("daemon" | "task", "cmd") => {
                            command = Some(text.split_whitespace().map(String::from).collect())
                        }
                        ("daemon" | "task", "disabled") => is_disabled = text != "0",
                        (_, "daemon" | "task") => {
                            let is_enabled = !std::mem::take(&mut is_disabled);
                            config.commands.extend(command.take().filter(|_| is_enabled));
                        }
                        _ => {}
                    }
                    content.clear();
                }
                Event::Eof if !open.is_empty() => {
                    return Err(refusal("the file ends inside an element, so it is cut short"));
                }
                Event::Eof if !has_options => return Err(refusal("there is no element `<config>`")),
                Event::Eof => break,
                _ => {}
            }
        }
        let further = path.with_file_name("config_aux.xml");
        config.has_further_limits = further.exists() && text_of(&further)?.contains("<max_jobs_in_progress>");
        Ok(config)
    }
}

fn text_of(path: &Path) -> Result<String, Problem> {
    let (file, mut text) = (TraceFile::open(path, &FileOptions::default())?, String::new());
    TextStream::new(&file)?.read_to_string(&mut text).map_err(|error| file.unreadable(&error))?;
    Ok(text)
}
