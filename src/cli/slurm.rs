//! `simdsl slurm`: a job array of shards for each round of runs, and a merge that waits for the last.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use super::args::{Format, Output, Replications, Slurm};
use super::console;
use super::outputs::Outputs;
use crate::diagnostic::{Problem, Problems};
use crate::experiment::{Experiment, Store, operand, shell_line};
use crate::output_file::unwritable;
use crate::report::format::counted;

/// Slurm sets it to the processors that a job was given on its node.
const THREADS: &str = r#"--threads "${SLURM_CPUS_ON_NODE:-1}""#;
/// The short options of `sbatch` that take no value, so that another may follow them.
const SHORT_FLAGS: &str = "hHOsvVW";

pub fn submit(mut args: Slurm) -> Result<(), Problems> {
    refuse_own_options(&args.sbatch)?;
    let options = Replications::apply(args.replications.as_ref(), args.choices.options());
    let experiment = Experiment::prepare(&args.scenario, options.clone())?;
    // From here on the folder refuses other inputs, so an edit cannot reach jobs that wait in the queue.
    let store = Store::start(&args.out, &experiment)?;
    let default = args.out.join("results").with_extension(extension(args.output.format));
    let results = args.output.output.get_or_insert(default).clone();
    Outputs::claim(&args.output, Some(&store), &mut Vec::new())?;
    let logs = args.out.join("logs");
    fs::create_dir_all(&logs).map_err(|error| unwritable(&logs, &error))?;

    let (start, out) = (start_of_script()?, word(&args.out)?);
    let rounds = experiment.rounds();
    let in_a_round =
        if experiment.is_search() { experiment.runs().div_ceil(rounds) } else { experiment.runs() };
    let shards = args.shards.get().min(in_a_round);
    word(&args.scenario)?;
    let run = shell_line(&options.arguments(&args.scenario));
    let shard = format!(r#"{start} {run} --out {out} --shard "$SLURM_ARRAY_TASK_ID/{shards}" {THREADS}"#);
    let mut merge = format!("merge {out} {}", output_options(&args.output)?);
    // The folder keeps the way to a scenario only as far as that tells nothing of the user's home.
    if args.scenario.is_absolute() || args.scenario.starts_with("..") {
        merge += &format!(" --scenario {}", word(&args.scenario)?);
    }

    let limit = args.at_once.map(|most| format!("%{most}")).unwrap_or_default();
    let new_array = || -> Result<Command, Problem> {
        let mut array = sbatch(&shard, "shard-%A_%a", &logs)?;
        array.arg(format!("--array=0-{}{limit}", shards - 1)).args(&args.sbatch);
        Ok(array)
    };
    let by_hand = match rounds {
        1 => format!("when the shards end, run\nsimdsl {merge}"),
        _ => "when they end, submit the same command again".to_owned(),
    };
    let Queued { id: first, cluster } = queue(&mut new_array()?)?
        .ok_or_else(|| no_job_id().hint(format!("the shards may be queued all the same; {by_hand}")))?;
    let place = cluster.as_ref().map(|cluster| format!(" on cluster {cluster}")).unwrap_or_default();
    let queue_after = |earlier: u64, mut job: Command| {
        // With `afterok`, a killed shard would leave the merge pending for ever. This way it says what is missing.
        job.arg(format!("--dependency=afterany:{earlier}"));
        // Given several clusters, Slurm chooses anew for each job, and a job's number means something on one only.
        job.args(cluster.as_ref().map(|cluster| format!("--clusters={cluster}")));
        let queued = queue(&mut job).and_then(|job| job.ok_or_else(no_job_id));
        queued
            .map(|job| job.id)
            .map_err(|it| it.hint(format!("the shards are queued as job {earlier}{place}; {by_hand}")))
    };
    let last_array = (1..rounds).try_fold(first, |earlier, _| queue_after(earlier, new_array()?))?;
    let mut merge_job = sbatch(&format!("{start} {merge} {THREADS}"), "merge-%j", &logs)?;
    merge_job.args(&args.sbatch);
    let merge_job = queue_after(last_array, merge_job)?;

    let (runs, shards) = (counted(experiment.runs(), "run"), counted(shards, "shard"));
    let arrays = match rounds {
        1 => format!("job {first}: {runs} in {shards}"),
        _ => format!("jobs {first} to {last_array}: {rounds} rounds of {shards}, one after another"),
    };
    Ok(console::print(&format!(
        "Submitted {arrays}{place}, with logs in {}\nSubmitted job {merge_job}: the merge, which writes {}\n",
        logs.display(),
        results.display()
    ))?)
}

/// `sbatch` takes any unambiguous start of a long option, and several short ones after one dash.
fn refuse_own_options(options: &[OsString]) -> Result<(), Problem> {
    for option in options.iter().map(|option| option.to_string_lossy()) {
        let short =
            option.strip_prefix('-').and_then(|letters| letters.chars().find(|c| !SHORT_FLAGS.contains(*c)));
        let hint = if short == Some('a') || option.starts_with("--ar") || option.starts_with("--wr") {
            "simdsl sets the array and its command; see `--shards` and `--at-once`"
        } else if short == Some('Q') || option.starts_with("--qu") {
            "it hides the number of the array, which the merge needs in order to wait for it"
        } else {
            continue;
        };
        return Err(Problem::new(format!("`{option}` cannot be passed to `sbatch`")).hint(hint));
    }
    Ok(())
}

fn extension(format: Format) -> &'static str {
    match format {
        Format::Text => "txt",
        Format::Json => "json",
        Format::Csv => "csv",
    }
}

/// This very program, in this folder, so that paths mean what they did when they were typed.
fn start_of_script() -> Result<String, Problem> {
    let place = |what, found: io::Result<PathBuf>| {
        word(&found.map_err(|error| Problem::new(format!("cannot find {what}: {error}")))?)
    };
    let folder = place("the working folder", env::current_dir())?;
    let program = match super::LAUNCHER.get() {
        Some(words) => shell_line(words),
        None => place("this program", env::current_exe())?,
    };
    Ok(format!("cd {folder} && exec {program}"))
}

fn output_options(args: &Output) -> Result<String, Problem> {
    let format = clap::ValueEnum::to_possible_value(&args.format).expect("no format is hidden");
    let mut options = format!("--format {}", format.get_name());
    for (flag, path) in [("output", &args.output), ("report", &args.report), ("histograms", &args.histograms)]
    {
        if let Some(path) = path {
            options += &format!(" --{flag} {}", word(path)?);
        }
    }
    Ok(options)
}

fn word(path: &Path) -> Result<String, Problem> {
    let path = operand(path);
    let text =
        path.to_str().ok_or_else(|| Problem::new(format!("the path `{}` is not UTF-8", path.display())))?;
    Ok(shell_line(&[text]))
}

fn sbatch(script: &str, log: &str, logs: &Path) -> Result<Command, Problem> {
    let folder = path::absolute(logs).map_err(|error| unwritable(logs, &error))?.display().to_string();
    // Slurm reads `%` in this path as a pattern, unless there is a `\`, which turns all patterns off.
    let log = match folder.contains('\\') {
        true => format!("{}/all.log", folder.replace('\\', r"\\")),
        false => format!("{}/{log}.log", folder.replace('%', "%%")),
    };
    let mut command = Command::new("sbatch");
    command.args([
        "--parsable",
        "--job-name=simdsl",
        "--wrap",
        script,
        "--output",
        &log,
        "--open-mode=append",
    ]);
    command.env_remove("SBATCH_ARRAY_INX");
    Ok(command)
}

struct Queued {
    id: u64,
    /// `sbatch` names it only if it was given `--clusters`.
    cluster: Option<String>,
}

fn no_job_id() -> Problem {
    Problem::new("`sbatch` printed no job id")
}

/// `None` if `sbatch` succeeded but did not say as which job.
fn queue(sbatch: &mut Command) -> Result<Option<Queued>, Problem> {
    let output = sbatch.output().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Problem::new("cannot find `sbatch`")
            .hint("submit from a machine with Slurm, or run the shards yourself with `--shard`"),
        _ => Problem::new(format!("cannot run `sbatch`: {}", error.to_string().to_lowercase())),
    })?;
    let complaints = String::from_utf8_lossy(&output.stderr);
    console::note(&complaints);
    if !output.status.success() {
        let problem = Problem::new("`sbatch` refused the job");
        return Err(match complaints.contains("Invalid job array specification") {
            true => problem.hint(
                "lower `--shards` to the cluster's `MaxArraySize`, which `scontrol show config` prints",
            ),
            false => problem,
        });
    }
    // The last line is the id, then perhaps `;` and the cluster. Sites may print notices before it.
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut parts = printed.lines().next_back().unwrap_or_default().trim().split(';');
    let id = parts.next().and_then(|id| id.parse().ok());
    Ok(id.map(|id| Queued { id, cluster: parts.next().map(String::from) }))
}
