//! `simdsl check`.

use std::path::{Path, PathBuf};

use super::{ExitStatus, console, has_extension};
use crate::diagnostic::{Problem, Problems};
use crate::experiment::{Experiment, Options};
use crate::report::format::{counted, printable};
use crate::script::{self, HookReport};

pub fn check(files: &[PathBuf], options: &Options, prints_ir: bool) -> Result<ExitStatus, Problems> {
    if !options.overrides.is_empty() && files.iter().all(|file| has_extension(file, "rhai")) {
        let problem = Problem::new("`--set` changes a scenario, and these are only scripts");
        return Err(problem.hint("check a scenario that attaches them").into());
    }
    if prints_ir && !files.iter().all(|file| has_extension(file, "rhai")) {
        return Err(Problem::new("`--ir` takes scripts alone").hint("name a `.rhai` file").into());
    }
    Ok(files
        .iter()
        .map(|file| ExitStatus::of(check_one(file, options, prints_ir)))
        .max()
        .unwrap_or(ExitStatus::Success))
}

fn check_one(file: &Path, options: &Options, prints_ir: bool) -> Result<ExitStatus, Problems> {
    let (findings, hooks) = if has_extension(file, "rhai") {
        (String::new(), script::check_file(file)?)
    } else {
        let experiment = Experiment::prepare(file, options.clone())?;
        let (cells, runs) = (counted(experiment.cells(), "cell"), counted(experiment.runs(), "run"));
        let size = match experiment.rounds() {
            1 => format!("{cells}, {runs}, "),
            rounds if experiment.is_search() => format!("a search of {runs} in {rounds} rounds, "),
            _ => format!("{cells}, at least {runs}, "),
        };
        (size, experiment.hooks().to_vec())
    };
    let interpreted: Vec<String> = hooks.iter().filter_map(why_interpreted).collect();
    let lowered = format!("{} of {} lowered", hooks.len() - interpreted.len(), counted(hooks.len(), "hook"));
    let lowered = if hooks.is_empty() { "no hooks" } else { &lowered };
    let summary = format!("{}: ok ({findings}{lowered})", file.display());
    let ir = hooks.iter().filter_map(|hook| hook.ir.as_deref()).filter(|_| prints_ir).flat_map(str::lines);
    let lines = [&summary].into_iter().chain(&interpreted).map(String::as_str).chain(ir);
    console::print(&lines.map(|line| printable(line) + "\n").collect::<String>())?;
    Ok(ExitStatus::Success)
}

fn why_interpreted(report: &HookReport) -> Option<String> {
    let cause = report.not_lowered.as_ref()?;
    let place = cause.span().map_or(report.script.clone(), ToString::to_string);
    Some(format!("  {place}: {cause}"))
}
