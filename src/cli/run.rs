//! `simdsl SCENARIO.ron` and `simdsl merge`.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use super::args::{Merge, Replications, Run};
use super::outputs::{Outputs, claim};
use super::progress::Indicator;
use super::{ExitStatus, console, interrupt};
use crate::diagnostic::{Problem, Problems};
use crate::experiment::{Experiment, FailedRun, Monitor, Options, Results, Shard, Store, Subject};
use crate::output_file::Destination;
use crate::report::events::EventLog;
use crate::report::format::counted;
use crate::report::html::Recordings;
use crate::report::profile;
use crate::report::rows::RowFiles;

pub fn run(scenario: &Path, options: Options, args: &Run) -> Result<ExitStatus, Problems> {
    let mut options = Replications::apply(args.replications.as_ref(), options);
    options.profile = args.profile;
    (options.keep_tasks, options.keep_workunits) = (args.tasks.is_some(), args.workunits.is_some());
    options.threads = args.threads.map(NonZeroUsize::get);
    if args.output.histograms.is_some() && args.out.is_none() {
        options.detailed_cells = usize::MAX;
    }
    let experiment = Experiment::prepare(scenario, options.clone())?;
    interrupt::watch(Arc::clone(&options.stop))?;
    let store = args.out.as_deref().map(|folder| Store::start(folder, &experiment)).transpose()?;
    let show_profile = || args.profile.then(|| console::note(&profile::render(experiment.profile())));
    if let (Some(store), Some(shard)) = (&store, args.shard) {
        let done =
            do_shard(&experiment, store, shard, Indicator::new).map(|sentence| console::note(&sentence));
        show_profile();
        return done.map(|()| ExitStatus::Success);
    }

    let mut taken = experiment.data_paths();
    let outputs = Outputs::claim(&args.output, store.as_ref(), &mut taken)?;
    let events = args.events.as_deref().map(|path| claim(path, &mut taken)).transpose()?;
    let mut event_file = events.as_ref().map(Destination::open).transpose()?;
    let log = event_file.as_mut().map(|file| EventLog::new(&experiment, file)).transpose()?;
    let (mut row_places, mut row_files) = (Vec::new(), Vec::new());
    for (subject, path) in [(Subject::Tasks, &args.tasks), (Subject::Workunits, &args.workunits)] {
        let Some(path) = path else { continue };
        let place = claim(path, &mut taken)?;
        row_files.push((subject, place.open()?));
        row_places.push(place);
    }
    let rows = RowFiles::new(row_files);
    let mut recordings =
        args.output.report.as_ref().map(|_| Recordings::new(experiment.text(), experiment.cells()));

    let (results, fault) = {
        let progress = Indicator::new(store.as_ref().map_or(experiment.runs(), |it| it.absent(Shard::WHOLE)));
        let monitor = (&(&progress, &rows), &(&recordings, &log));
        match &store {
            Some(store) => store.run(&experiment, &monitor),
            None => (experiment.run(&monitor), None),
        }
    };

    show_profile();
    let mut problems = Problems::from_iter(fault);
    if results.not_run == 0 {
        let logged = log.map_or(Ok(()), EventLog::close);
        let finished = events.zip(event_file).map(|(events, file)| events.finish(logged.map(|()| file)));
        problems.extend(finished.and_then(Result::err));
        problems
            .extend(row_places.iter().zip(rows.close()).filter_map(|(place, file)| place.finish(file).err()));
        if let Some(store) = &store {
            recordings = recordings.map(|seen| completed(seen, store, &results, Ok(&experiment), warn));
        }
    } else if problems.is_empty() && store.is_some() {
        problems.push(interrupted_with_store());
        // A search has its best so far to show.
        if results.search.is_none() {
            return Err(problems);
        }
    } else if problems.is_empty() {
        let tried = results.search.as_ref().map_or(0, |search| search.trial_runs);
        let finished = tried + results.cells.iter().map(|cell| cell.runs.len()).sum::<usize>();
        let planned = experiment.runs().max(results.cells.len() * results.replications);
        let mut problem =
            Problem::new(format!("interrupted after {finished} of {}", counted(planned, "run")));
        if experiment.runs() > 1 {
            problem = problem
                .hint("with `--out DIR`, finished runs are kept and the same command goes on from them");
        }
        problems.push(problem);
        if finished == 0 && results.failures.is_empty() {
            return Err(problems);
        }
    }
    outputs.write(&results, recordings, problems)
}

/// Gives a line that says what was done. `progress` is told how many runs there are to do.
pub(super) fn do_shard<M: Monitor>(
    experiment: &Experiment,
    store: &Store,
    shard: Shard,
    progress: impl FnOnce(usize) -> M,
) -> Result<String, Problems> {
    let absent = store.absent(shard);
    let kept = store.run_shard(experiment, shard, &progress(absent));
    let mut problems = FailedRun::problems(&kept.failures);
    problems.extend(kept.fault.or_else(|| (kept.not_run > 0).then(interrupted_with_store)));
    problems.or_ok(())?;
    let (runs, threads) = (counted(kept.finished, "run"), counted(experiment.threads(), "thread"));
    Ok(match (experiment.rounds(), kept.awaits_others) {
        (1, _) => format!("Shard {shard} has its {runs}, {absent} of them new, on {threads}.\n"),
        (_, true) => {
            format!("Shard {shard} did {runs} on {threads}; repeat it once the other shards have ended.\n")
        }
        (_, false) => format!("Shard {shard} did {runs} on {threads}, and the experiment is complete.\n"),
    })
}

pub fn merge(args: &Merge) -> Result<ExitStatus, Problems> {
    let options = Options { threads: args.threads.map(NonZeroUsize::get), ..Options::default() };
    let store = Store::open(&args.folder, args.scenario.clone())?;
    interrupt::watch(Arc::clone(&options.stop))?;
    let outputs = Outputs::claim(&args.output, Some(&store), &mut Vec::new())?;
    let results = store.merge(&options)?;
    if results.not_run > 0 {
        return Err(interrupted_with_store().into());
    }
    console::warn(&store.changed_inputs());
    let recordings = args.output.report.as_ref().map(|_| {
        let unseen = Recordings::new(store.text(), store.cells());
        completed(unseen, &store, &results, store.experiment(&options).as_ref(), warn)
    });
    outputs.write(&results, recordings, Problems::new())
}

/// Events are not stored, so the runs that a page draws over time are done again.
pub(super) fn completed(
    recordings: Recordings,
    store: &Store,
    results: &Results,
    experiment: Result<&Experiment, &Problems>,
    warn: impl FnOnce(Problem),
) -> Recordings {
    let cells = recordings.unrecorded();
    let replayed = experiment
        .map_err(Problems::clone)
        .and_then(|experiment| Ok(experiment.replay(results, &cells, &recordings)?));
    let Err(causes) = replayed else { return recordings };
    let cause = causes.first().map_or("", Problem::message);
    let warning = Problem::warning(format!("the page has no charts over time: {cause}"))
        .hint("they come from repeating some runs, which takes the original files, version and platform");
    warn(warning);
    Recordings::new(store.text(), store.cells())
}

fn warn(warning: Problem) {
    console::report(&warning.into());
}

fn interrupted_with_store() -> Problem {
    Problem::new("interrupted").hint("every run that finished is stored; repeat the command to go on")
}
