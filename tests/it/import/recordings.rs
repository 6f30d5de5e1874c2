//! Imports and forecasts against five recordings of a real BOINC server. With `--nocapture`, these print the figures of
//! `docs/validation.md`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;

use flate2::read::GzDecoder;

use super::{Dump, mean};
use crate::common::{Project, shared};

const HOUR: f64 = 3600.0;
const RECORDINGS: [&str; 5] = ["a", "a2", "a3", "b", "b2"];
const LENGTH: f64 = 78.0 * HOUR;

/// The tables of a recording, with the `config.xml` of the first one that had its settings.
fn dumps(recording: &str) -> Project {
    let project = Project::new();
    for name in ["app.tsv", "host.tsv", "workunit.tsv.gz", "result.tsv.gz"] {
        project.write(
            &format!("dumps/{name}"),
            fs::read(shared(&format!("data/boinc_project/{recording}/{name}"))).unwrap(),
        );
    }
    project.file(
        "dumps/config.xml",
        fs::read(shared(&format!("data/boinc_project/{}/config.xml", &recording[..1]))).unwrap(),
    )
}

/// For each batch, when each workunit was created and had its second valid result. That is infinite if it never did.
fn batches(recording: &str) -> BTreeMap<String, Vec<(f64, f64)>> {
    let [workunits, results] = ["workunit", "result"].map(|name| {
        let (file, mut text) =
            (shared(&format!("data/boinc_project/{recording}/{name}.tsv.gz")), String::new());
        GzDecoder::new(File::open(file).unwrap()).read_to_string(&mut text).unwrap();
        Dump::parse(&text, '\t')
    });
    let (mut valid, mut batches) = (BTreeMap::<u64, Vec<f64>>::new(), BTreeMap::<_, Vec<_>>::new());
    results.edit(|row| {
        if row.get("validate_state") == 1.0 {
            valid.entry(row.get("workunitid") as u64).or_default().push(row.get("received_time"));
        }
        true
    });
    workunits.edit(|row| {
        let mut times = valid.remove(&(row.get("id") as u64)).unwrap_or_default();
        times.sort_by(f64::total_cmp);
        let done = times.get(1).copied().unwrap_or(f64::INFINITY);
        batches.entry(row.get("batch").to_string()).or_default().push((row.get("create_time"), done));
        true
    });
    batches
}

/// The mean, the median and the 90th percentile.
fn turnarounds(recording: &str) -> [f64; 3] {
    let times = batches(recording).into_values().flatten().map(|(created, done)| done - created);
    let mut times = Vec::from_iter(times.filter(|time| time.is_finite()));
    times.sort_by(f64::total_cmp);
    [mean(&times), times[times.len() / 2], times[times.len() * 9 / 10]]
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn an_import_gives_its_own_recording_and_predicts_the_other_within_15_percent() {
    for source in RECORDINGS {
        let project = dumps(source);
        project.import(&[]);
        for (target, deadline, limit) in [("a", "24h", 0), ("b", "10h", 2)] {
            let deadline = format!("workloads.sleeper.deadline={deadline}");
            let limit = format!("scheduler.boinc_server.max_wus_in_progress={limit}");
            let cell = project.study(&["--set", &deadline, "--set", &limit]);
            let simulated =
                ["mean", "p50", "p90"].map(|name| cell["metrics"]["turnaround"][name].as_f64().unwrap());
            let errors = Vec::from_iter(
                simulated.iter().zip(turnarounds(target)).map(|(ours, real)| 100.0 * (ours / real - 1.0)),
            );
            println!("{source} to {target}: {:.1?} h, off by {errors:+.0?}%", simulated.map(|it| it / HOUR));
            assert!(errors.iter().all(|error| error.abs() <= 15.0));
        }
    }
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn a_recording_with_its_archives_and_its_export_has_the_figures_of_its_tables() {
    let project = Project::new();
    project.run(&["import", "boinc", &shared("data/boinc_project/a"), "study"]).success();
    let cell = project.study(&["--replications", "1"]);
    let observed = Vec::from_iter(
        cell["observed"].as_array().unwrap().iter().map(|it| it["observed"].as_f64().unwrap()),
    );
    assert!(observed.iter().zip(turnarounds("a")).all(|(ours, real)| (ours / real - 1.0).abs() < 0.002));
    assert_eq!(observed[3..], [1411.0, 1092.0, 18.0, 77.0 + 55.0, 119.0]);
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn a_forecast_from_the_final_dumps_is_that_from_the_dumps_of_its_moment() {
    for recording in ["a", "b"] {
        // The tables of that time were read over a minute, so the moment is a little before.
        let moment = (batches(recording)["1"][0].0 + 35.9 * HOUR).to_string();
        let [early, late] = [format!("{recording}/at_36h"), recording.to_owned()]
            .map(|it| dumps(&it).import(&["--at", &moment]));
        assert_eq!(early, late);
    }
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn bounds_hold_about_nine_times_in_ten_and_medians_beat_the_rate_so_far() {
    let (mut bounds, mut errors) = (Vec::new(), Vec::new());
    for recording in RECORDINGS {
        let (project, batches) = (dumps(recording), batches(recording));
        let (start, earlier) = (batches["1"][0].0, (bounds.len(), errors.len()));
        for moment in [12.0, 22.0, 32.5, 42.0, 52.0].map(|hours| start + hours * HOUR) {
            project.import(&["--at", &moment.to_string()]);
            for forecast in project.study(&["--replications", "19"])["forecasts"].as_array().unwrap() {
                let workunits = &batches[forecast["batch"].as_str().unwrap()];
                let real = workunits.iter().map(|it| it.1).fold(0.0, f64::max) - moment;
                let [median, bound] = ["median", "bound"].map(|name| forecast[name].as_f64().unwrap());
                // Of a batch that was unfinished as the recording ended, only an earlier bound can be judged.
                bounds.extend((real.is_finite() || moment + bound < start + LENGTH).then_some(real <= bound));
                let done = workunits.iter().filter(|it| it.1 <= moment).count() as f64;
                let extrapolated = (moment - workunits[0].0) * (workunits.len() as f64 - done) / done;
                let is_comparable = real.is_finite() && done > 0.0;
                errors.extend(
                    is_comparable.then(|| [median - real, extrapolated - real].map(|error| error / HOUR)),
                );
            }
        }
        summarise(recording, &bounds[earlier.0..], &errors[earlier.1..]);
    }
    let (held, [ours, theirs]) = summarise("all", &bounds, &errors);
    assert!((0.8..=0.97).contains(&held) && ours < theirs);
}

/// Gives the share of the bounds that held, and the mean absolute errors of the medians and of extrapolating.
fn summarise(name: &str, bounds: &[bool], errors: &[[f64; 2]]) -> (f64, [f64; 2]) {
    let held = bounds.iter().filter(|&&holds| holds).count();
    let means = [0, 1].map(|at| mean(&Vec::from_iter(errors.iter().map(|it| it[at].abs()))));
    let count = |is_it: fn(&&[f64; 2]) -> bool| errors.iter().filter(is_it).count();
    let (nearer, late) = (count(|it| it[0].abs() < it[1].abs()), count(|it| it[0] > 0.0));
    println!(
        "{name}: {held} of {} bounds held; errors {means:.1?} h; of {} medians {nearer} were nearer, and {late} too late",
        bounds.len(),
        errors.len()
    );
    (held as f64 / bounds.len() as f64, means)
}
