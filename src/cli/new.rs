//! `simdsl new`.

use std::fs;
use std::path::Path;

use super::console;
use crate::diagnostic::Problem;
use crate::output_file::{Destination, unwritable};

const FILES: [(&str, &str); 2] = [
    ("scenario.ron", include_str!("starter/scenario.ron")),
    ("policy.rhai", include_str!("starter/policy.rhai")),
];

pub fn create(folder: &Path) -> Result<(), Problem> {
    let paths = FILES.map(|(name, _)| folder.join(name));
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(Problem::new(format!("`{}` already exists", taken.display())).hint("name another folder"));
    }
    fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
    for (path, (_, text)) in paths.iter().zip(FILES) {
        Destination::new(path)?.write_text(text)?;
    }
    let [scenario, policy] = paths.each_ref().map(|path| path.to_string_lossy());
    console::print(&format!(
        "Wrote {scenario} and {policy}. Run them with:\n\n  simdsl {}\n",
        shlex::try_quote(&scenario).unwrap_or_default()
    ))
}
