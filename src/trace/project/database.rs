//! Reading a project's live database through the `mysql` client.
//!
//! The client gets the login on its standard input, so the password is in no command line, environment or file. It
//! runs only `select`, in one read-only transaction, and is never asked for a column that names a person or a computer.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use super::Config;
use super::tables::{Loader, Record, RecordProblem, TableName};
use crate::diagnostic::Problem;

const CLIENT: &str = "mysql";
const CONNECT_SECONDS: u32 = 20;

pub(super) struct Login<'a> {
    database: &'a str,
    host: Option<&'a str>,
    user: Option<&'a str>,
    password: Option<&'a str>,
}

impl<'a> Login<'a> {
    /// A project's replica is there to take such reading off its main database, so it is preferred.
    pub fn of(config: &'a Config, path: &Path) -> Result<Self, Problem> {
        let option = |name: &str| {
            let names = [format!("replica_{name}"), name.to_owned()];
            names
                .iter()
                .filter_map(|name| config.options.get(name))
                .map(String::as_str)
                .find(|it| !it.is_empty())
        };
        let database = option("db_name").ok_or_else(|| {
            Problem::new(format!(
                "`{}` has no `db_name`, and there is no dump of a table beside it",
                path.display()
            ))
        })?;
        Ok(Login {
            database,
            host: option("db_host"),
            user: option("db_user"),
            password: option("db_passwd"),
        })
    }

    /// Reads every table, and calls `after` as each ends.
    pub fn read(
        &self,
        loader: &mut Loader,
        mut after: impl FnMut(TableName, &mut Loader) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let mut present = Vec::new();
        let listing =
            "select table_name, column_name from information_schema.columns where table_schema = database()";
        self.query(listing, |cells| {
            present.push(cells.join("."));
            Ok(())
        })?;
        // While an archive is read, the server must wait for this client to take the next rows.
        let mut statements = "set session net_write_timeout = 86400; \
                              set session transaction isolation level repeatable read; \
                              start transaction with consistent snapshot, read only;"
            .to_owned();
        for table in TableName::ALL {
            statements += &self.select(table, &present)?;
        }
        let mut ended = 0;
        let mut end_before = |number: usize, loader: &mut Loader| {
            let tables = &TableName::ALL[std::mem::replace(&mut ended, number)..number];
            tables.iter().try_for_each(|&table| after(table, loader))
        };
        self.query(&statements, |cells| {
            let table = TableName::ALL.into_iter().find(|table| table.name() == cells[0]);
            let table = table.filter(|table| cells.len() == 1 + table.columns().0.len());
            let table = table.ok_or_else(|| self.problem("`mysql` printed something that is not a row"))?;
            end_before(table as usize, loader)?;
            loader.add(table, &&cells[1..]).map_err(|RecordProblem(cause, _)| {
                self.problem(&format!("in row {} of `{}`, {cause}", cells[1], table.name()))
            })
        })?;
        end_before(TableName::ALL.len(), loader)
    }

    /// Each row starts with the name of its table. A column that an older server lacks comes as an empty one.
    fn select(&self, table: TableName, present: &[String]) -> Result<String, Problem> {
        let (name, (columns, required)) = (table.name(), table.columns());
        let has = |column: &str| present.contains(&format!("{name}.{column}"));
        match columns[..required].iter().find(|column| !has(column)) {
            Some(_) if !table.is_required() => Ok(String::new()),
            Some(_) if !has("id") => {
                Err(self.problem(&format!("it has no table `{name}` that this user may read")))
            }
            Some(column) => Err(self.problem(&format!("its table `{name}` has no column `{column}`"))),
            None => {
                let columns = Vec::from_iter(columns.iter().map(|&it| if has(it) { it } else { "''" }));
                Ok(format!("select '{name}', {} from `{name}`;", columns.join(", ")))
            }
        }
    }

    /// The client's file of options. As in BOINC, a host may be followed by `:` and a port.
    fn options(&self) -> String {
        let (host, port) = match self.host.and_then(|host| host.rsplit_once(':')) {
            Some((host, port)) => (Some(host), Some(port)),
            None => (self.host, None),
        };
        let options = [
            ("database", Some(self.database)),
            ("host", host),
            ("port", port),
            ("user", self.user),
            ("password", self.password),
        ];
        let line = |(name, value): (&str, Option<&str>)| {
            let value = value?.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
            Some(format!("{name}=\"{value}\"\n"))
        };
        "[client]\n".to_owned() + &String::from_iter(options.into_iter().filter_map(line))
    }

    fn query(
        &self,
        statements: &str,
        mut visit: impl FnMut(&[&str]) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let mut client = Command::new(CLIENT)
            .args([
                "--defaults-file=/dev/stdin",
                "--batch",
                "--quick",
                "--skip-column-names",
                "--skip-reconnect",
            ])
            .args(["--default-character-set=utf8mb4", &format!("--connect-timeout={CONNECT_SECONDS}")])
            .args(["--execute", statements])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| {
                self.problem(&format!("`{CLIENT}` could not be started: {}", error.kind()))
                    .hint("install the database's client, or import from dumps")
            })?;
        let pipes = client.stdin.take().zip(client.stdout.take()).zip(client.stderr.take());
        let ((mut input, output), mut errors) = pipes.expect("all three are piped");
        // A client that ends without reading this says why itself.
        let _ = input.write_all(self.options().as_bytes());
        drop(input);
        let complaints = thread::spawn(move || {
            let mut text = Vec::new();
            errors.read_to_end(&mut text).map(|_| text)
        });
        let broken = |error: io::Error| self.problem(&error.to_string());
        // Once its output is closed, a client that has more to print ends.
        let read = BufReader::with_capacity(1 << 16, output).split(b'\n').try_for_each(|line| {
            visit(&Vec::from_iter(String::from_utf8_lossy(&line.map_err(broken)?).split('\t')))
        });
        let status = client.wait().map_err(broken)?;
        let complaints = complaints.join().expect("reading does not panic").map_err(broken)?;
        // A client that fails may print the statement first. Its complaint is the last line.
        match String::from_utf8_lossy(&complaints).lines().rfind(|line| !line.trim().is_empty()) {
            Some(complaint) if !status.success() && (read.is_ok() || complaint.starts_with("ERROR")) => Err(self
                .problem(complaint)
                .hint("the login is `db_host`, `db_user` and `db_passwd` of `config.xml`, or their `replica_` forms")),
            None if !status.success() => read.and(Err(self.problem(&format!("`{CLIENT}` ended with {status}")))),
            _ => read,
        }
    }

    /// The password may be the same as the name of the user or the database, which messages hold.
    fn problem(&self, cause: &str) -> Problem {
        let hide = |text: &str| self.password.map_or(text.to_owned(), |password| text.replace(password, "…"));
        Problem::new(format!(
            "cannot read the database `{}`: {}",
            hide(self.database).escape_debug(),
            hide(cause)
        ))
    }
}

impl Record for &[&str] {
    fn text(&self, at: usize) -> &str {
        self[at]
    }
}
