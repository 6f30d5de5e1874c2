//! Where an experiment's scenario and scripts come from: files, or text in memory.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Problems, Source};
use crate::scenario::Document;
use crate::script::{Attachment, Origin, ScriptTexts};

/// What errors and [`Results::inputs`](super::Results) call a scenario that was given as text.
const NAME_IN_MEMORY: &str = "scenario.ron";

/// A scenario with its scripts. The path of a scenario file converts into one.
///
/// ```
/// use simdsl::{Options, Study};
///
/// let scenario = r#"Scenario(
///     workers: { "lab": (count: 4, speed: "1 GFLOPS") },
///     workloads: { "search": (initial: 8, size: "3.6 TFLOP") },
///     scheduler: { "first_two.rhai": {} },
/// )"#;
/// let policy = r#"
///     import "limits.rhai" as limits;
///     fn admit(worker) { worker.id < limits::MOST }
/// "#;
/// let study = Study::from_text(scenario)
///     .script("first_two.rhai", policy)
///     .script("limits.rhai", "export const MOST = 2;");
/// let results = simdsl::run(study, Options::default())?;
///
/// assert_eq!(results.cells[0].metrics.get("makespan"), Some(4.0 * 3600.0));
/// # Ok::<(), simdsl::Problems>(())
/// ```
#[derive(Clone, Debug)]
pub struct Study {
    /// The scenario file, or where it would be.
    path: PathBuf,
    text: Option<String>,
    /// `None` if the scripts are files.
    scripts: Option<ScriptTexts>,
    /// Whether a script that is not among `scripts` is a file.
    has_files_too: bool,
}

impl Study {
    /// A scenario in RON. The scripts that it attaches come from the stdlib and from [`Study::script`].
    /// Its traces are files, relative to the working folder.
    pub fn from_text(scenario: impl Into<String>) -> Study {
        Study::from_text_in("", scenario)
    }

    /// Like [`Study::from_text`], with the scenario's traces relative to `folder`.
    pub fn from_text_in(folder: impl AsRef<Path>, scenario: impl Into<String>) -> Study {
        let path = folder.as_ref().join(NAME_IN_MEMORY);
        Study {
            path,
            text: Some(scenario.into()),
            scripts: Some(ScriptTexts::default()),
            has_files_too: false,
        }
    }

    /// Adds a script, or replaces one of the same name. `name` is its path from the scenario, such as
    /// `policy.rhai` or `lib/rates.rhai`. A study with any script in memory reads none from disk,
    /// but see [`Study::with_script_files`].
    #[must_use]
    pub fn script(mut self, name: impl AsRef<Path>, text: impl Into<String>) -> Study {
        self.scripts.get_or_insert_default().insert(name.as_ref(), text.into());
        self
    }

    /// Lets the scenario attach scripts from disk too. One in memory comes first, and still imports no file.
    #[must_use]
    pub fn with_script_files(self) -> Study {
        Study { has_files_too: true, ..self }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// A text that may be published, with the files that it names relative to the scenario if that was given by
    /// its full path.
    pub(super) fn without_folder(&self, text: &str) -> String {
        match self.folder().parent().filter(|_| self.path.is_absolute()) {
            Some(_) => text.replace(&*self.folder().join("").to_string_lossy(), ""),
            None => text.to_owned(),
        }
    }

    /// Whether the program could run it too.
    pub(super) fn is_on_disk(&self) -> bool {
        self.scripts.is_none()
    }

    pub(super) fn document(&self) -> Result<Document, Problems> {
        match &self.text {
            Some(text) => Document::new(Source::from_text(NAME_IN_MEMORY, text), self.folder()),
            None => Document::read(&self.path),
        }
    }

    /// Points an attachment at the script in memory, if that is where the study has its scripts.
    pub(super) fn locate(&self, attachment: &mut Attachment) {
        if let (Some(texts), Origin::File(path)) = (&self.scripts, &attachment.origin) {
            let path = path.strip_prefix(self.folder()).unwrap_or(path);
            if !self.has_files_too || texts.has(path) {
                attachment.origin = Origin::Memory(path.to_owned(), texts.clone());
            }
        }
    }
}

impl<P: AsRef<Path>> From<P> for Study {
    fn from(scenario: P) -> Study {
        Study { path: scenario.as_ref().to_owned(), text: None, scripts: None, has_files_too: false }
    }
}

impl From<&Study> for Study {
    fn from(study: &Study) -> Study {
        study.clone()
    }
}
