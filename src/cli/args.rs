//! What can be typed. The comments here are the text of `--help`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum, ValueHint};

use crate::experiment::Options;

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
    /// Taken only to be refused, since after a mistyped command the fault lies in the first word.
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
    /// Runs of each cell, in place of the scenario's number
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub replications: Option<NonZeroUsize>,
    /// Runs at once [default: one a core]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub threads: Option<NonZeroUsize>,
    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text, help_heading = "Output")]
    pub format: Format,
    /// Also write a page of charts
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    pub report: Option<PathBuf>,
    /// Also write every event of a single run
    #[arg(long, value_name = "FILE.csv", help_heading = "Output")]
    pub events: Option<PathBuf>,
    /// Also write the histograms as an HdrHistogram log
    #[arg(long, value_name = "FILE.hlog", help_heading = "Output")]
    pub histograms: Option<PathBuf>,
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
    },
    /// Compare scenarios with the snapshots beside them
    Test {
        /// A scenario, or a folder to search
        #[arg(default_value = ".", value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Write the snapshots that are missing or differ
        #[arg(long)]
        update: bool,
        /// Take the snapshots with a field changed, now and from now on, as to shorten a long study
        #[arg(long = "set", value_name = "PATH=VALUE", requires = "update")]
        overrides: Vec<String>,
    },
    /// Start a study with a scenario and a policy to edit
    New {
        /// The folder to put them in
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        folder: PathBuf,
    },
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
    /// Print a script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

fn at_least_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number, at least 1")
}
