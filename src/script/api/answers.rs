//! What hooks return, beyond plain values.

use super::numbers::share;
use super::tasks::answered;
use crate::model::{Activity, Outcome, Verdict};
use crate::script::code::Fault;
use crate::script::host::{Host, Stage, amount, duration, not_a};
use crate::script::table::Table;
use crate::script::value::{PeriodWord, RequestWord, Symbol, TaskRef, VerdictWord};

pub fn declare(t: &mut Table) {
    t.function(
        "canonical(task)",
        "Accepts this answer. Those that match it are valid.",
        |h: &mut Host, task: TaskRef| {
            answered(h, task).map(|_| VerdictWord::from(Verdict::Canonical(task.into())))
        },
    );
    t.function("more(count)", "Asks for more tasks.", |_: &mut Host, count: i64| {
        Ok(VerdictWord::from(Verdict::More(amount(count)?)))
    });
    t.function("undecided()", "Waits for the next answer.", |_: &mut Host| {
        Ok(VerdictWord::from(Verdict::Undecided))
    });
    t.function("give_up()", "Makes the workunit fail.", |_: &mut Host| {
        Ok(VerdictWord::from(Verdict::GiveUp))
    });

    t.function(
        "correct(offset)",
        "A right answer that rounding has moved from the exact one.",
        |_: &mut Host, offset: f64| {
            if offset.is_finite() { Ok(Outcome::Correct(offset)) } else { Err(not_a("offset", offset)) }
        },
    );
    t.function(
        "wrong(offset)",
        "A wrong answer this far from the exact one. Equal offsets match.",
        |_: &mut Host, offset: f64| {
            if offset.is_finite() && offset != 0.0 {
                Ok(Outcome::Wrong(offset))
            } else {
                Err(not_a("offset for a wrong answer", offset))
            }
        },
    );
    t.function("crash(share)", "An error after this share of the run time.", |_: &mut Host, done: f64| {
        share("share of the run time", done).map(Outcome::Error)
    });

    for (call, doc, state) in [
        ("idle(seconds)", "A period in which the worker can compute.", Activity::Idle),
        ("busy(seconds)", "A period in which its owner uses it.", Activity::Busy),
        ("off(seconds)", "A period in which it is off.", Activity::Off),
    ] {
        t.function(call, doc, move |_: &mut Host, seconds: f64| {
            Ok(PeriodWord::new(state, duration(seconds)?))
        });
    }
    t.function(
        "last_state()",
        "In `next_state`, the state that this script gave last, or `\"\"` at the start.",
        |h: &mut Host| {
            let Stage::Layer(worker, layer) = h.stage else {
                return Err(Fault::new("`last_state` belongs in `next_state`"));
            };
            Ok(h.world
                .layer_state(worker, layer)
                .map_or(h.names.none, |state| h.names.activities[state as usize]))
        },
    );

    t.function(
        "ask(count, workload)",
        "A request for tasks of one workload.",
        |h: &mut Host, count: i64, workload: Symbol| {
            Ok(RequestWord::new(amount(count)?, h.workload(workload)?))
        },
    );
}
