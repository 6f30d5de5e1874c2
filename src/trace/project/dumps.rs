//! A folder with dumps of a project's tables, the archives of `db_purge`, or both.

use std::fs;
use std::path::{Path, PathBuf};

use super::UnixTime;
use super::tables::{Loader, Record, RecordProblem, TableName};
use crate::diagnostic::Problem;
use crate::trace::FileOptions;
use crate::trace::table::{Field, Row, Table};
use crate::trace::text::file::{TraceFile, files_at};
use crate::trace::text::xml::{self, RecordFault, XmlRecord};

/// What may follow a table's name in the name of its dump, before any `.gz`. The first come first, since a project's
/// export `host.gz` has less in it than a dump.
const ENDINGS: [&str; 6] = [".tsv", ".csv", ".txt", ".tab", ".xml", ""];
/// For workunits and for results: how the name of an archive starts, and the element of each record.
const ARCHIVES: [(TableName, &str, &str); 2] = [
    (TableName::Workunit, "wu_archive", "workunit_archive"),
    (TableName::Result, "result_archive", "result_archive"),
];

pub(super) struct Dumps {
    folder: PathBuf,
    /// For each of [`TableName::ALL`].
    tables: Vec<Option<PathBuf>>,
    /// For each of [`ARCHIVES`], from the oldest to the newest.
    archives: [Vec<PathBuf>; 2],
}

impl Dumps {
    pub fn find(folder: &Path, from: Option<UnixTime>) -> Result<Dumps, Problem> {
        let entries =
            fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> = entries.map_err(|error| match folder.is_file() {
            true => Problem::new(format!("`{}` is a file", folder.display()))
                .hint("name the folder that holds it"),
            false => Problem::unreadable(folder, &error),
        })?;
        files.retain(|path| !path.is_dir());
        files.sort();
        let dump = |table: TableName| {
            let names =
                ENDINGS.iter().flat_map(|end| ["", ".gz"].map(|gz| format!("{}{end}{gz}", table.name())));
            names.filter_map(|name| files.iter().find(|path| file_name(path) == name)).next().cloned()
        };
        let tables = TableName::ALL.map(dump).into();
        if folder.join("archives").is_dir() {
            files.extend(files_at(&folder.join("archives"))?);
        }
        let archives = ARCHIVES.map(|(_, start, _)| {
            let mut paths =
                Vec::from_iter(files.iter().filter(|it| file_name(it).starts_with(start)).cloned());
            paths.sort_by_key(|path| opened(path));
            // An archive is closed as the next one is opened.
            let is_early =
                |next: &&PathBuf| opened(next).zip(from).is_some_and(|(opened, from)| opened < from);
            paths.split_off(paths.iter().skip(1).take_while(is_early).count())
        });
        Ok(Dumps { folder: folder.into(), tables, archives })
    }

    pub fn has_tables(&self) -> bool {
        self.tables.iter().any(Option::is_some)
    }

    fn archives_of(&self, table: TableName) -> Option<(&[PathBuf], &'static str)> {
        let at = ARCHIVES.iter().position(|archive| archive.0 == table)?;
        Some((&self.archives[at][..], ARCHIVES[at].2)).filter(|(paths, _)| !paths.is_empty())
    }

    /// Archives may stand in for both `workunit` and `result`, but not for one beside a dump of the other.
    pub fn require_tables(&self) -> Result<(), Problem> {
        let is_archived = ARCHIVES
            .iter()
            .all(|&(table, ..)| self.tables[table as usize].is_none() && self.archives_of(table).is_some());
        let is_missing = |&table: &TableName| {
            table.is_required()
                && self.tables[table as usize].is_none()
                && !(is_archived && self.archives_of(table).is_some())
        };
        match TableName::ALL.into_iter().find(is_missing).map(TableName::name) {
            Some(name) => {
                Err(Problem::new(format!("`{}` has no dump of the table `{name}`", self.folder.display()))
                    .hint(format!(
                        "make one with `mysql --batch DATABASE -e 'select * from {name}' > {name}.tsv`"
                    )))
            }
            None => Ok(()),
        }
    }

    pub fn read_table(&self, name: TableName, loader: &mut Loader) -> Result<(), Problem> {
        let Some(path) = &self.tables[name as usize] else { return Ok(()) };
        let (file, (columns, required)) = (open(path, name)?, name.columns());
        if name == TableName::Host && xml::has_element(&file, &["hosts", "host"]) {
            loader.missing.is_host_export = true;
            let elements =
                Vec::from_iter(columns.iter().map(|&it| if it == "p_ncpus" { "ncpus" } else { it }));
            return read_xml(&file, name, "host", &elements, loader);
        }
        // `mysql` prints nothing at all for a table with no rows, as one is whose rows have all been purged.
        if file.head.trim().is_empty() && (!name.is_required() || self.archives_of(name).is_some()) {
            return Ok(());
        }
        let table = Table::open_dump_with(&file, columns)?;
        let fields = columns.iter().map(|title| table.with_title(title)).collect::<Result<Vec<_>, _>>()?;
        if let Some(at) = fields[..required].iter().position(Option::is_none) {
            return Err(table.header_problem(format!("no column is named `{}`", columns[at])).hint(format!(
                "dump the table with `mysql --batch DATABASE -e 'select * from {}'`",
                name.name()
            )));
        }
        table.each_row(|row| {
            loader
                .add(name, &DumpedRecord(row, &fields))
                .map_err(|RecordProblem(cause, _)| row.problem(cause))
        })?;
        Ok(())
    }

    /// In the folder of a live project, `db_purge` may still be writing the newest.
    pub fn read_archives(&self, table: TableName, loader: &mut Loader, is_live: bool) -> Result<(), Problem> {
        let Some((paths, element)) = self.archives_of(table) else { return Ok(()) };
        loader.is_archive = true;
        for path in paths {
            let read =
                open(path, table).and_then(|file| match xml::has_element(&file, &["archive", element]) {
                    true => read_xml(&file, table, element, table.columns().0, loader),
                    false => {
                        Err(file.problem("is not an archive in XML").hint("unpack it, unless it is gzipped"))
                    }
                });
            match read {
                Err(_) if is_live && Some(path) == paths.last() => {
                    loader.notes.push(format!(
                        "the newest archive of `{}` is not whole, and was read as far as it goes",
                        table.name()
                    ));
                }
                read => read?,
            }
        }
        loader.is_archive = false;
        Ok(())
    }
}

/// Clients send any bytes as their output and their names, so a table that holds those is read in an encoding in which
/// all bytes are text. Only its numbers and a few words of ASCII are used.
fn open(path: &Path, table: TableName) -> Result<TraceFile, Problem> {
    let encoding = (table != TableName::App).then(|| "latin1".to_owned());
    TraceFile::open(path, &FileOptions { encoding, ..FileOptions::default() })
}

fn read_xml(
    file: &TraceFile,
    table: TableName,
    tag: &str,
    names: &[&str],
    loader: &mut Loader,
) -> Result<(), Problem> {
    xml::each_record(file, tag, names, |record| {
        let element = |at| Some(at).filter(|&at| !record.text(at).is_empty());
        loader.add(table, record).map_err(|RecordProblem(cause, at)| RecordFault(cause, element(at)))
    })
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// When an archive was opened, by a name like `wu_archive_1700000000.xml.gz`.
fn opened(path: &Path) -> Option<UnixTime> {
    file_name(path).split(['_', '.']).find_map(|part| part.parse().ok())
}

struct DumpedRecord<'a>(&'a Row<'a>, &'a [Option<Field>]);

impl Record for DumpedRecord<'_> {
    fn text(&self, at: usize) -> &str {
        self.1[at].map_or("", |field| self.0.cell(field))
    }

    fn number(&self, at: usize) -> Option<f64> {
        self.0.bare_number(self.1[at]?)
    }
}

impl Record for XmlRecord<'_> {
    fn text(&self, at: usize) -> &str {
        XmlRecord::text(self, at)
    }
}
