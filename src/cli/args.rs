//! What can be typed. The comments here are the text of `--help`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum, ValueHint};

use crate::experiment::{Options, Shard};

const EXAMPLES: &str = "\
Examples:
  simdsl new study
  simdsl study/scenario.ron --report report.html
  simdsl study/scenario.ron --set workers.steady.count=500 --format csv

The exit status is 0 for success, 1 for a failed expectation or snapshot, and 2 for bad input or a script error.";

/// Simulates volunteer computing and grids, with every policy in a script.
#[derive(Parser)]
#[command(name = "simdsl", version, after_help = EXAMPLES)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The scenario to run
    #[arg(required = true, value_name = "SCENARIO.ron", value_hint = ValueHint::FilePath)]
    pub scenario: Option<PathBuf>,
    /// Further words are accepted here and refused later, so that a mistyped command gets the error about its name.
    #[arg(hide = true)]
    pub stray: Vec<PathBuf>,
    #[command(flatten)]
    pub choices: Choices,
    #[command(flatten)]
    pub run: Run,
}

/// Changes to a scenario.
#[derive(Args, Default)]
#[group(skip)]
pub struct Choices {
    /// Replace the scenario's seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Change a field, as in `workloads.search.deadline=6h`; may be repeated
    #[arg(long = "set", value_name = "PATH=VALUE")]
    overrides: Vec<String>,
    /// Take only this cell of the variants and the sweep, counted from 0
    #[arg(long, value_name = "N")]
    cell: Option<usize>,
    /// Run every hook in Rhai's interpreter: the same results, more slowly
    #[arg(long)]
    interpret: bool,
}

impl Choices {
    pub fn options(self) -> Options {
        let Choices { seed, overrides, cell, interpret } = self;
        Options { seed, overrides, cell, interpret, ..Options::default() }
    }
}

#[derive(Args)]
#[group(skip)]
pub struct Run {
    /// Runs of each cell, or a precision such as 1%, in place of the scenario's
    #[arg(long, value_name = "N", value_parser = count_or_precision)]
    pub replications: Option<Replications>,
    /// Runs at once [default: one a core]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub threads: Option<NonZeroUsize>,
    /// Store each run here as it finishes, and skip those already there
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out: Option<PathBuf>,
    /// Do only share I of N, counted from 0, for `simdsl merge` to report
    #[arg(long, value_name = "I/N", requires = "out", conflicts_with_all = ["output", "report", "histograms"])]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub output: Output,
    /// Also write every event of a single run
    #[arg(long, value_name = "FILE.csv", help_heading = "Output", conflicts_with = "out")]
    pub events: Option<PathBuf>,
    /// Also write a row for each task of every run
    #[arg(long, value_name = "FILE.csv", help_heading = "Output", conflicts_with = "out")]
    pub tasks: Option<PathBuf>,
    /// Also write a row for each workunit of every run
    #[arg(long, value_name = "FILE.csv", help_heading = "Output", conflicts_with = "out")]
    pub workunits: Option<PathBuf>,
    /// Also show each hook's calls and time, and whether it was lowered, on standard error
    #[arg(long, help_heading = "Output")]
    pub profile: bool,
}

#[derive(Args)]
#[group(skip)]
pub struct Output {
    /// The form of the results
    #[arg(long, value_enum, default_value_t = Format::Text, help_heading = "Output")]
    pub format: Format,
    /// Write the results to this file
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub output: Option<PathBuf>,
    /// Also write a page of charts
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    pub report: Option<PathBuf>,
    /// Also write the histograms as an HdrHistogram log
    #[arg(long, value_name = "FILE.hlog", help_heading = "Output")]
    pub histograms: Option<PathBuf>,
}

#[derive(Args)]
pub struct Test {
    /// A scenario, or a folder to search
    #[arg(default_value = ".", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Write the snapshots that are missing or differ
    #[arg(long)]
    pub update: bool,
    /// Take the snapshots with a field changed, now and from now on, as to shorten a long study
    #[arg(long = "set", value_name = "PATH=VALUE", requires = "update")]
    pub overrides: Vec<String>,
    /// Runs at once [default: one a core]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub threads: Option<NonZeroUsize>,
}

#[derive(Args)]
pub struct Watch {
    /// The scenario to run
    #[arg(value_name = "SCENARIO.ron", value_hint = ValueHint::FilePath)]
    pub scenario: PathBuf,
    #[command(flatten)]
    pub choices: Choices,
    /// Runs of each cell, or a precision such as 1%, in place of the scenario's
    #[arg(long, value_name = "N", value_parser = count_or_precision)]
    pub replications: Option<Replications>,
    /// Runs at once [default: one a core]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub threads: Option<NonZeroUsize>,
    /// Also write a page of charts each time
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
}

#[derive(Args)]
pub struct Merge {
    /// What `--out` named
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub folder: PathBuf,
    /// Where the scenario is now, if `best` or `--report` needs it and it is not found
    #[arg(long, value_name = "SCENARIO.ron", value_hint = ValueHint::FilePath)]
    pub scenario: Option<PathBuf>,
    /// Threads that read the runs, and do those that `best` and `--report` need [default: one a core]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub threads: Option<NonZeroUsize>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Slurm {
    /// The scenario to run
    #[arg(value_name = "SCENARIO.ron", value_hint = ValueHint::FilePath)]
    pub scenario: PathBuf,
    /// A folder that every node sees, for the runs, logs and results
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out: PathBuf,
    /// Jobs in the array, and never more than there are runs
    #[arg(long, value_name = "N", value_parser = at_least_one, default_value = "32")]
    pub shards: NonZeroUsize,
    /// The most shards to run at one time
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub at_once: Option<NonZeroUsize>,
    /// Runs of each cell, or a precision such as 1%, in place of the scenario's
    #[arg(long, value_name = "N", value_parser = count_or_precision)]
    pub replications: Option<Replications>,
    #[command(flatten)]
    pub choices: Choices,
    #[command(flatten)]
    pub output: Output,
    /// Passed to `sbatch` for both jobs, as in `-- --time=2:00:00 --cpus-per-task=8`
    #[arg(last = true, value_name = "SBATCH_OPTION")]
    pub sbatch: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Csv,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find mistakes in scenarios and scripts without running them
    Check {
        /// Scenarios (.ron) and scripts (.rhai)
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Print what each hook of a script is lowered to
        #[arg(long)]
        ir: bool,
        #[command(flatten)]
        choices: Choices,
    },
    /// Run a scenario again whenever one of its files is saved, and show what moved
    Watch(Watch),
    /// Compare scenarios with the snapshots beside them
    Test(Test),
    /// Start a study with a scenario and a policy to edit
    New {
        /// The folder to put them in
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        folder: PathBuf,
    },
    /// Write a study of a real project from its own records
    #[command(subcommand)]
    Import(super::import::Command),
    /// List the library's scripts, or print one
    Stdlib {
        /// The script to print
        name: Option<String>,
    },
    /// Tell the life of one workunit or worker, and which hook decided what
    #[command(group = ArgGroup::new("subject").required(true))]
    Explain {
        /// The scenario to run
        #[arg(value_name = "SCENARIO.ron")]
        scenario: PathBuf,
        /// Counted from 0, in order of creation
        #[arg(long, value_name = "N", group = "subject")]
        workunit: Option<u32>,
        /// Counted from 0, through the groups in order
        #[arg(long, value_name = "N", group = "subject")]
        worker: Option<u32>,
        #[command(flatten)]
        choices: Choices,
    },
    /// Look into a file of hosts, jobs or availability, or fit distributions to it
    #[command(subcommand)]
    Trace(super::trace::Command),
    /// Report the runs that `--out` stored, as one process would have
    Merge(Merge),
    /// Submit an experiment to Slurm as a job array and a merge
    Slurm(Slurm),
    /// Print a script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

fn at_least_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number, at least 1")
}

#[derive(Clone)]
pub enum Replications {
    Count(NonZeroUsize),
    /// The scenario's reader checks it.
    Precision(String),
}

impl Replications {
    pub fn apply(choice: Option<&Replications>, options: Options) -> Options {
        match choice {
            None => options,
            Some(Replications::Count(count)) => options.replications(count.get()),
            Some(Replications::Precision(share)) => options.set("replications", share),
        }
    }
}

fn count_or_precision(text: &str) -> Result<Replications, &'static str> {
    match text.ends_with('%') {
        true => Ok(Replications::Precision(text.to_owned())),
        false => at_least_one(text).map(Replications::Count),
    }
}
