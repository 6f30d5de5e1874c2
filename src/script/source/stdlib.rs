//! The policy library, embedded from `stdlib/<subject>/<name>.rhai`.

use std::sync::LazyLock;

use include_dir::{Dir, File, include_dir};

use crate::diagnostic::{Problem, Source};

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/stdlib");

#[derive(Clone, Copy, Debug)]
pub struct Script {
    pub subject: &'static str,
    pub name: &'static str,
    pub text: &'static str,
}

impl Script {
    fn embedded(file: &'static File) -> Option<Script> {
        let path = file.path();
        Some(Script {
            subject: path.parent()?.to_str()?,
            name: path.file_name()?.to_str()?.strip_suffix(".rhai")?,
            text: file.contents_utf8()?,
        })
    }

    /// The first paragraph of the opening `//!` comment, on one line.
    pub fn summary(&self) -> String {
        let comment = self.text.lines().map_while(|line| line.strip_prefix("//!")).map(str::trim);
        comment.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// Whether it is only for other scripts to import.
    pub fn is_module(&self) -> bool {
        self.text.starts_with("//! A module")
    }

    pub fn source(&self) -> Source {
        Source::new(format!("stdlib/{}/{}.rhai", self.subject, self.name), self.text)
    }
}

/// Every script, by subject and then by name.
pub fn list() -> &'static [Script] {
    static SCRIPTS: LazyLock<Vec<Script>> = LazyLock::new(|| {
        let mut scripts: Vec<_> = FOLDER.dirs().flat_map(Dir::files).filter_map(Script::embedded).collect();
        scripts.sort_by_key(|script| (script.subject, script.name));
        scripts
    });
    &SCRIPTS
}

pub fn get(name: &str) -> Result<Script, Problem> {
    let scripts = list();
    scripts.iter().find(|script| script.name == name).copied().ok_or_else(|| {
        Problem::new(format!("there is no stdlib script `{name}`"))
            .suggest(name, scripts.iter().map(|script| script.name))
            .hint("the name of a file of your own ends in `.rhai`")
    })
}
