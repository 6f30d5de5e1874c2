//! Every stdlib script and scenario key at one size and at ten times it, along each axis that applies.
//!
//! `SCALING=fcfs,cache cargo bench -- scaling` runs only those subjects.

mod scenario;
mod subjects;

use std::error::Error;
use std::time::Duration;
use std::{env, fs};

use cpu_time::ThreadTime;
use simdsl::internals::model::Simulation;
use simdsl::internals::scenario::{Document, Files};
use simdsl::internals::script::{Options, Scripts};

use self::scenario::{Axis, scenario};
use self::subjects::Subject;
use crate::harness::{Bench, Target, shared, show, side_by_side, simdsl, tasks_sent};

const MOST_GROWTH: f64 = 15.0;
/// A large run is given up at this many times the cost of the small one.
const HOPELESS: u32 = 60;
/// The small size is halved until it costs no more than this, which keeps the large one short.
const SMALL_ENOUGH: Duration = Duration::from_millis(25);

pub fn run(bench: &Bench) {
    let only = env::var("SCALING").ok();
    let is_wanted = |name: &str| only.as_ref().is_none_or(|only| only.split(',').any(|it| it == name));
    let (mut rows, mut failures, subjects) = (Vec::new(), Vec::new(), subjects::all());
    for subject in subjects.iter().filter(|subject| is_wanted(&subject.name)) {
        for axis in Axis::ALL.into_iter().filter(|axis| axis.applies_to(subject)) {
            let name = format!("{}, by {axis:?}", subject.name).to_lowercase();
            match measure(bench, subject, axis) {
                Ok((growth, microseconds)) => rows.push((growth, microseconds, name)),
                Err(problem) => failures.push(format!("{name}: {problem}")),
            }
        }
    }
    rows.sort_by(|one, other| other.0.total_cmp(&one.0));
    for (growth, microseconds, name) in &rows {
        let stopped = if *growth >= f64::from(HOPELESS) { " or more" } else { "" };
        let what = format!("{name} ({microseconds:.1} µs a task)");
        show(&what, *growth, &format!("×{stopped}"), Target::AtMost(MOST_GROWTH));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// How many times as much the large run costs, and what a task of the small one does.
fn measure(bench: &Bench, subject: &Subject, axis: Axis) -> Result<(f64, f64), Box<dyn Error>> {
    let cost = |size, factor, limit| {
        simulate(&bench.file("scaling.ron", scenario(bench, subject, axis, size, factor)), limit)
    };
    let mut size = 8;
    while size > 1 && cost(size, 1, SMALL_ENOUGH)?.0 >= SMALL_ENOUGH {
        size /= 2;
    }
    let (mut small, mut large, mut tasks) = (Duration::MAX, Duration::MAX, 0);
    // Noise only adds, so a row near the target is tried again.
    for _ in 0..3 {
        let (time, sent) = cost(size, 1, Duration::MAX)?;
        (small, tasks) = (small.min(time), sent);
        large = large.min(cost(size, 10, small * HOPELESS)?.0);
        if !(0.8..2.0).contains(&(large.div_duration_f64(small) / MOST_GROWTH)) {
            break;
        }
    }
    if tasks == 0 {
        return Err("it sends nothing".into());
    }
    Ok((large.div_duration_f64(small).min(HOPELESS.into()), small.as_secs_f64() * 1e6 / f64::from(tasks)))
}

/// The CPU time of a run, without reading and loading, and the tasks that it sent. It stops at the `limit`.
fn simulate(path: &str, limit: Duration) -> Result<(Duration, u32), Box<dyn Error>> {
    let scenario = Document::read(path)?.resolve(&Files::default())?;
    let options = Options { seed: scenario.seed, oracle: scenario.oracle, ..Options::default() };
    let mut scripts = Scripts::load(&scenario.model, &scenario.scripts, options)?;
    let start = ThreadTime::now();
    let mut simulation = Simulation::start(&scenario.model, scenario.seed, &mut scripts, &mut ())?;
    for instant in 0_u64.. {
        // Reading the clock takes as long as a few instants.
        let is_late = (instant < 64 || instant % 64 == 0) && start.elapsed() > limit;
        if is_late || !simulation.step(&mut scripts, &mut ())? {
            break;
        }
    }
    Ok((start.elapsed(), scripts.cx.host.world.gauges().tasks.sent()))
}

/// The shared pairs of scenarios that once had a cliff, each run by the program.
pub fn cases(_: &Bench) {
    let run = |path: &str| simdsl(&[path, "--threads", "1"]);
    let reference = shared("reference/scenario.ron");
    let usual = side_by_side(5, [run(&reference)])[0].cpu / tasks_sent(&reference);
    let mut folders: Vec<_> =
        fs::read_dir(shared("cases/scaling")).unwrap().map(|it| it.unwrap().path()).collect();
    folders.sort();
    for folder in folders {
        let name = folder.file_name().unwrap().display().to_string();
        let paths = ["small.ron", "large.ron"].map(|file| folder.join(file).display().to_string());
        let [small, large] = side_by_side(3, paths.each_ref().map(|path| run(path)));
        show(
            &format!("{name}, at ten times the size"),
            large.cpu / small.cpu,
            "×",
            Target::AtMost(MOST_GROWTH),
        );
        let target = if ["conservative", "shared_uplink"].contains(&&*name) {
            Target::None
        } else {
            Target::AtMost(5.0)
        };
        show(&format!("{name}, a task"), large.cpu / tasks_sent(&paths[1]) / usual, "× reference", target);
    }
}
