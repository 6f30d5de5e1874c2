//! All the records of a BOINC project: its `config.xml`, and its tables from dumps, archives or the live database.

mod config;
mod database;
mod dumps;
mod fate;
mod rows;
mod soundness;
mod tables;

use std::path::Path;

pub use self::config::Config;
use self::database::Login;
use self::dumps::Dumps;
pub use self::fate::{Fate, MAX_OUTCOME, MAX_VALIDATE_STATE};
pub use self::rows::{Host, NO_HOST, Task, UnixTime, Workunit, WorkunitSettings};
pub use self::tables::Tables;
use self::tables::{Loader, TableName};
use crate::diagnostic::Problem;

const CONFIG: &str = "config.xml";

pub struct Project {
    /// `None` for dumps that came without one.
    pub config: Option<Config>,
    pub tables: Tables,
    pub is_live: bool,
    /// What was read, and what was odd about it.
    pub notes: Vec<String>,
}

/// Reads a folder of dumps, or else the folder of a project and its database. Archives that were closed before `from`
/// are skipped.
pub fn read(folder: &Path, from: Option<UnixTime>) -> Result<Project, Problem> {
    let (dumps, mut loader) = (Dumps::find(folder, from)?, Loader::default());
    let (own, is_live) = (folder.join(CONFIG), !dumps.has_tables());
    let config = if is_live {
        if !own.exists() {
            return Err(Problem::new(format!("`{}` has no `{CONFIG}`, and no dump of a table", folder.display()))
                .hint("name a project's folder, or one that holds `app.tsv`, `host.tsv`, `workunit.tsv` and `result.tsv`"));
        }
        let config = Config::read(&own)?;
        Login::of(&config, &own)?
            .read(&mut loader, |table, loader| dumps.read_archives(table, loader, true))?;
        Some(config)
    } else {
        dumps.require_tables()?;
        for table in TableName::ALL {
            dumps.read_table(table, &mut loader)?;
            dumps.read_archives(table, &mut loader, false)?;
        }
        // Dumps are often kept in a folder of their own inside the project's.
        let above = folder.join("..").join(CONFIG);
        if !own.exists() && above.exists() {
            loader
                .notes
                .push(format!("the settings are those of the `{CONFIG}` in the folder above the dumps"));
        }
        [own, above].iter().find(|path| path.exists()).map(|path| Config::read(path)).transpose()?
    };
    let (tables, notes) = soundness::check(loader, is_live)?;
    Ok(Project { config, tables, is_live, notes })
}
