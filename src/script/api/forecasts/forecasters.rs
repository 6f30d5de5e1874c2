//! Forecasts of numbers.

use indexmap::IndexMap;

use super::sensor::history;
use crate::forecast::Tournament;
use crate::model::WorkerId;
use crate::script::host::forecasts::{Forecaster, Series};
use crate::script::host::{Host, not_a, stopwatch};
use crate::script::table::Table;
use crate::script::values::fault::Fault;
use crate::script::values::{ForecasterRef, Symbol, WorkerRef};

const MAX_FORECASTERS: usize = 20_000_000;
/// Far enough below the largest float that no sum of errors overflows.
const MAX_VALUE: f64 = 1e200;

pub fn declare(t: &mut Table) {
    t.function(
        "forecaster(name)",
        "This script's forecaster of that name, made on first use.",
        |h: &mut Host, name: Symbol| open(h, Series::Own(name, 0)),
    );
    t.function(
        "forecaster(name, number)",
        "One of a family, such as one for each worker. The one above is number 0.",
        |h: &mut Host, name: Symbol, number: i64| open(h, Series::Own(name, number)),
    );
    t.getter(
        "cpu",
        "Fed by the sensor with the part of its speed that the worker gave: 0 while busy or off.",
        |h: &mut Host, w: WorkerRef| {
            history(&h.world, w.into())?;
            open(h, Series::Cpu(w.0 as u32))
        },
    );
    t.method("observe(value)", "Gives it the next value.", |h: &mut Host, f: ForecasterRef, value: f64| {
        match entry(&mut h.forecasts.forecasters, f) {
            (Series::Cpu(_), _) => Err(Fault::new("only the sensor feeds `worker.cpu`")
                .hint("make one of your own with `forecaster(name, worker.id)`")),
            (_, forecaster) if value.abs() <= MAX_VALUE => {
                forecaster.tournament.observe(value);
                Ok(())
            }
            _ => Err(not_a("value to forecast", value)),
        }
    });
    t.method(
        "next(fallback)",
        "The winning method's forecast of the next value, or `fallback` before the first.",
        |h: &mut Host, f: ForecasterRef, fallback: f64| {
            current(h, f).map(|all| all.forecast(all.winner()).unwrap_or(fallback))
        },
    );
    t.method(
        "next(fallback, method)",
        "The same from one method, such as `\"median_5\"`.",
        |h: &mut Host, f: ForecasterRef, fallback: f64, name: Symbol| {
            let method = method(h, name)?;
            current(h, f).map(|all| all.forecast(method).unwrap_or(fallback))
        },
    );
    t.getter(
        "error",
        "The winning method's mean absolute error so far; 0 before the second value.",
        |h: &mut Host, f: ForecasterRef| current(h, f).map(|all| all.error(all.winner())),
    );
    t.method(
        "error_of(method)",
        "The same for one method.",
        |h: &mut Host, f: ForecasterRef, name: Symbol| {
            let method = method(h, name)?;
            current(h, f).map(|all| all.error(method))
        },
    );
    t.getter("method", "The method with the least error so far.", |h: &mut Host, f: ForecasterRef| {
        let winner = current(h, f)?.winner();
        Ok(h.symbols.intern(Tournament::methods().nth(winner).unwrap_or_default()))
    });
    t.getter("observations", "How many values it has had.", |h: &mut Host, f: ForecasterRef| {
        current(h, f).map(|all| all.observations() as i64)
    });
}

fn open(h: &mut Host, series: Series) -> Result<ForecasterRef, Fault> {
    if h.forecasts.forecasters.len() > MAX_FORECASTERS {
        return Err(Fault::new(format!("there are over {MAX_FORECASTERS} forecasters, which is the limit")));
    }
    let entry = h.forecasts.forecasters.entry((h.attachment, series));
    let index = entry.index();
    entry.or_default();
    Ok(ForecasterRef(index as u64))
}

fn entry(all: &mut IndexMap<(usize, Series), Forecaster>, f: ForecasterRef) -> (Series, &mut Forecaster) {
    let (&(_, series), forecaster) = all.get_index_mut(f.0 as usize).expect("a forecaster is never removed");
    (series, forecaster)
}

/// The forecaster's state, after it has been fed any of the sensor's samples that it has not seen.
fn current(h: &mut Host, f: ForecasterRef) -> Result<&Tournament, Fault> {
    let (series, forecaster) = entry(&mut h.forecasts.forecasters, f);
    if let Series::Cpu(worker) = series {
        let history = history(&h.world, WorkerId(worker))?;
        let kept = history.samples();
        for reading in history.read(forecaster.next_sample.max(kept.start)..kept.end) {
            forecaster.tournament.observe(reading.cpu.into());
        }
        if std::mem::replace(&mut forecaster.next_sample, kept.end) < kept.end {
            stopwatch::note_progress();
        }
    }
    Ok(&forecaster.tournament)
}

fn method(h: &Host, name: Symbol) -> Result<usize, Fault> {
    let name = h.symbols.text(name);
    let unknown =
        || Fault::new(format!("unknown forecasting method `{name}`")).suggest(name, Tournament::methods());
    Tournament::methods().position(|known| known == name).ok_or_else(unknown)
}
