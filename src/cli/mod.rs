//! The `simdsl` program.

mod args;
mod check;
mod console;
pub mod embedded;
mod import;
mod interrupt;
mod new;
mod outputs;
mod progress;
mod run;
mod slurm;
mod snapshot;
mod test;
mod trace;
mod watch;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::{panic, thread};

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use crate::diagnostic::{Problem, Problems, nearest};
use crate::report::explain::{self, Subject};
use crate::report::table::Table;
use crate::script::STACK_BYTES;
use crate::script::stdlib;

/// How a command ended. Where several apply, the greatest is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ExitStatus {
    Success = 0,
    /// An expectation or a snapshot did not hold.
    Mismatch = 1,
    /// Bad input or a script error.
    Error = 2,
}

impl ExitStatus {
    /// Shows the problems of something that could not be done.
    fn of(outcome: Result<ExitStatus, Problems>) -> ExitStatus {
        outcome.unwrap_or_else(|problems| {
            console::report(&problems);
            ExitStatus::Error
        })
    }
}

/// The words that start this program, if it is not the process's own executable.
static LAUNCHER: OnceLock<Vec<String>> = OnceLock::new();

pub fn main() -> ExitCode {
    ExitCode::from(obey(Cli::parse()))
}

/// The program inside another, which the words of `launcher` start. Gives the exit status, or ends the process.
pub fn main_as(launcher: Vec<String>, arguments: Vec<OsString>) -> u8 {
    LAUNCHER.get_or_init(|| launcher);
    obey(Cli::parse_from([OsString::from("simdsl")].into_iter().chain(arguments)))
}

fn obey(cli: Cli) -> u8 {
    // Scripts may recurse deeper than a main thread's stack allows.
    let status = match thread::Builder::new().stack_size(STACK_BYTES).spawn(|| dispatch(cli)) {
        Ok(command) => ExitStatus::of(command.join().unwrap_or_else(|panic| panic::resume_unwind(panic))),
        Err(error) => ExitStatus::of(Err(Problem::new(format!("cannot start a thread: {error}")).into())),
    };
    interrupt::pass_on();
    status as u8
}

fn dispatch(cli: Cli) -> Result<ExitStatus, Problems> {
    let Some(command) = cli.command else {
        let scenario = cli.scenario.expect("a scenario is required where there is no command");
        refuse_other_than_scenario(&scenario)?;
        if let Some(stray) = cli.stray.first() {
            let problem = Problem::new(format!("unexpected argument `{}`", stray.display()));
            return Err(problem.hint("give one scenario, and quote a `--set` value that has spaces").into());
        }
        return run::run(&scenario, cli.choices.options(), &cli.run);
    };
    match command {
        Command::Check { files, ir, choices } => return check::check(&files, &choices.options(), ir),
        Command::Watch(args) => return watch::watch(args),
        Command::Test(args) => return test::test(&args),
        Command::Merge(args) => return run::merge(&args),
        Command::Slurm(args) => slurm::submit(args)?,
        Command::New { folder } => new::create(&folder)?,
        Command::Import(command) => import::run(command)?,
        Command::Stdlib { name } => console::print(&library(name.as_deref())?)?,
        Command::Explain { scenario, workunit, worker, choices } => {
            let subject = workunit.map(Subject::Workunit).or(worker.map(Subject::Worker));
            let explanation =
                explain::explain(&scenario, choices.options(), subject.expect("one is required"))?;
            console::print(&explanation.text)?;
            explanation.failure.map_or(Ok(()), Err)?;
        }
        Command::Trace(command) => trace::run(command)?,
        Command::Completions { shell } => {
            // The generator panics if its writer fails, as a closed pipe does.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "simdsl", &mut script);
            console::write(|out| out.write_all(&script))?;
        }
    }
    Ok(ExitStatus::Success)
}

/// Any word that is not a command is taken for a scenario, so the usual slips need their own messages.
fn refuse_other_than_scenario(path: &Path) -> Result<(), Problem> {
    let (name, cli) = (path.to_string_lossy(), Cli::command());
    let command = nearest(&name, cli.get_subcommands().map(clap::Command::get_name));
    if path.is_dir() {
        let example = path.join("scenario.ron");
        Err(Problem::new(format!("`{name}` is a folder"))
            .hint(format!("name a scenario in it, such as `{}`", example.display())))
    } else if has_extension(path, "rhai") {
        Err(Problem::new(format!("`{name}` is a script, not a scenario"))
            .hint("attach it in a scenario and run that; `simdsl check` takes a script alone"))
    } else if command == Some(&name) && !path.exists() {
        Err(Problem::new(format!("the command `{name}` must come before any option")))
    } else if let Some(command) = command.filter(|_| !path.exists()) {
        Err(Problem::new(format!("no file or command is called `{name}`"))
            .hint(format!("did you mean `simdsl {command}`?")))
    } else {
        Ok(())
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

fn library(name: Option<&str>) -> Result<String, Problem> {
    if let Some(name) = name {
        return Ok(stdlib::get(name)?.text.to_owned());
    }
    let mut table = Table::new([0, 1]);
    for subject in stdlib::list().chunk_by(|one, next| one.subject == next.subject) {
        table.row([subject[0].subject]);
        subject.iter().for_each(|script| table.row([format!("  {}", script.name), script.summary()]));
    }
    Ok(table.render() + "\n`simdsl stdlib NAME` prints one, to read or to save and edit.\n")
}
