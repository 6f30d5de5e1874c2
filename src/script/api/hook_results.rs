//! What hooks return, beyond plain values.

use super::numbers::share;
use super::tasks::answered;
use crate::model::{Activity, Amount, Outcome, Request, Verdict};
use crate::script::host::{Host, Stage, amount, duration, not_a};
use crate::script::table::{Permit, Table};
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::Vocabulary;
use crate::script::values::{PeriodWord, RequestWord, Symbol, TaskRef, VerdictWord};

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

    t.function(
        "abandon(share)",
        "An abort by the volunteer after this share of the run time. It is no error.",
        |_: &mut Host, done: f64| share("share of the run time", done).map(Outcome::Abandoned),
    );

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
    )
    .only(Permit::Hooks(&["next_state"]))
    .gives(Vocabulary::WorkerState);

    t.function(
        "give_share(share)",
        "In `next_state`, limits the worker to this part of its speed for the period.",
        |h: &mut Host, part: f64| {
            let Stage::Layer(..) = h.stage else {
                return Err(Fault::new("`give_share` belongs in `next_state`"));
            };
            h.share = share("share", part)? as f32;
            Ok(())
        },
    )
    .only(Permit::Hooks(&["next_state"]));

    t.function(
        "pass_over()",
        "In `accept`, makes a refusal hold for the later tasks of the same workload, class and priority.",
        |h: &mut Host| {
            h.running("pass_over")?;
            h.refuses_similar = true;
            Ok(())
        },
    )
    .only(Permit::Hooks(&["accept"]));

    let ask = |amount, workload| RequestWord::from(Request::new(amount, workload));
    let in_seconds = |seconds: f64| duration(seconds).map(|_| Amount::Seconds(seconds.ceil() as u32));
    t.function(
        "ask(count, workload)",
        "A request for tasks of one workload.",
        move |h: &mut Host, count: i64, workload: Symbol| {
            Ok(ask(Amount::Tasks(amount(count)?), Some(h.workload(workload)?)))
        },
    );
    t.function(
        "ask_seconds(seconds)",
        "A request for this many estimated core-seconds, and at least for the free cores.",
        move |_: &mut Host, seconds: f64| Ok(ask(in_seconds(seconds)?, None)),
    );
    t.function(
        "ask_seconds(seconds, workload)",
        "The same, of one workload.",
        move |h: &mut Host, seconds: f64, workload: Symbol| {
            Ok(ask(in_seconds(seconds)?, Some(h.workload(workload)?)))
        },
    );
    t.function(
        "ask_nothing()",
        "A call that asks for no task. Unlike a request for 0, it carries the reports, and `on_request` hears of it.",
        |_: &mut Host| Ok(RequestWord::from(Request::REPORT)),
    );
}
