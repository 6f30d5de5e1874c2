//! Switching and throttling workers, what they draw and cost, and signals.

use super::numbers::share;
use crate::model::{Bill, MAX_WATTS, PowerUse, Signal};
use crate::quantity::Dimension;
use crate::script::host::{Host, duration, not_a};
use crate::script::table::Table;
use crate::script::values::fault::Fault;
use crate::script::values::vocabulary::Vocabulary;
use crate::script::values::{RunRef, Symbol, WorkerRef};

pub fn declare(t: &mut Table) {
    control(t);
    bills(t);
    signals(t);
}

fn control(t: &mut Table) {
    let switch_on = |h: &mut Host, w: WorkerRef, boot: f64| {
        let boot =
            duration(boot).ok().filter(|_| boot.is_finite()).ok_or_else(|| not_a("boot time", boot))?;
        h.act("switch_on").map(|world| world.switch_on(w.into(), boot))
    };
    t.method(
        "switch_on()",
        "Undoes `switch_off`. It does not end a period that a trace or a `next_state` gave.",
        move |h: &mut Host, w: WorkerRef| switch_on(h, w, 0.0),
    )
    .acts();
    t.method("switch_on(boot_seconds)", "The same, but it is `\"busy\"` for so long first.", switch_on)
        .acts();
    t.method(
        "switch_off()",
        "Keeps it off. Its tasks wait, as of their last checkpoints.",
        |h: &mut Host, w: WorkerRef| h.act("switch_off").map(|world| world.switch_off(w.into())),
    )
    .acts();
    t.getter("switched_on", "False from `switch_off` until `switch_on`.", |h: &mut Host, w: WorkerRef| {
        Ok(h.world.workers.control(w.into()).is_switched_on())
    });
    t.getter(
        "booting",
        "Whether it is switched on, and its boot time is not over.",
        |h: &mut Host, w: WorkerRef| Ok(h.world.workers.control(w.into()).is_booting(h.world.now())),
    );
    t.getter(
        "throttle",
        "The part of its speed that scripts let it give: at first 1.",
        |h: &mut Host, w: WorkerRef| Ok(f64::from(h.world.workers.control(w.into()).throttle)),
    );
    t.setter(
        "throttle",
        "Sets it from now on. It multiplies the shares of other layers.",
        |h: &mut Host, w: WorkerRef, part: f64| {
            let part = share("throttle", part)?;
            h.act("throttle").map(|world| world.throttle(w.into(), part as f32))
        },
    )
    .acts();
}

fn bills(t: &mut Table) {
    t.getter("power", "The watts that it draws now.", |h: &mut Host, w: WorkerRef| {
        Ok(h.world.watts(w.into()))
    })
    .unit(Dimension::Power);
    t.method(
        "set_power(key, watts)",
        "Changes one entry of its group's `power`, for this worker from now on.",
        set_power,
    )
    .acts();
    t.getter("price", "What an hour of it costs now.", |h: &mut Host, w: WorkerRef| {
        let price = &h.world.spec.workers[h.worker(w).group as usize].costs.price;
        Ok(price.as_ref().map_or(0.0, |price| price.value_at(h.world.now())))
    });
    t.getter("has_bills", "Whether any group has `power` or a `price`.", |h: &mut Host, _: RunRef| {
        Ok(h.world.spec.workers.iter().any(|group| group.costs.has_power() || group.costs.price.is_some()))
    });
    type Part = fn(Bill) -> Option<f64>;
    for (name, doc, part) in [
        ("energy", "The joules used since the warm-up.", (|bill| bill.energy) as Part),
        ("carbon", "The kilograms of carbon emitted since then.", |bill| bill.carbon),
        ("cost", "The cost since then.", |bill| bill.cost),
    ] {
        t.getter(name, doc, move |h: &mut Host, _: RunRef| {
            let world = h.running(name)?;
            let total = part((0..world.spec.workers.len()).map(|group| world.bill(group)).sum());
            total.ok_or_else(|| {
                Fault::new(format!("the scenario has no {name}"))
                    .hint("give a group `power`, `carbon` or a `price`")
            })
        });
    }
}

fn set_power(h: &mut Host, worker: WorkerRef, key: Symbol, watts: f64) -> Result<(), Fault> {
    let (spec, key) = (&h.world.spec, h.symbols.text(key));
    let group = &spec.workers[h.worker(worker).group as usize];
    let keys =
        || PowerUse::NAMES.into_iter().chain(spec.resources.iter().map(|resource| resource.name.as_str()));
    let unknown = || Fault::new(format!("`{key}` is no key of `power`")).suggest(key, keys());
    let entry = keys().position(|known| known == key).ok_or_else(unknown)?;
    if !group.costs.has_power() {
        return Err(Fault::new(format!("the group `{}` has no `power` to change", group.name)));
    } else if !(0.0..=MAX_WATTS).contains(&watts) {
        return Err(not_a("power", watts));
    }
    h.act("set_power").map(|world| world.set_power(worker.into(), entry, watts))
}

fn signals(t: &mut Table) {
    t.function("signals()", "The names of the signals.", |h: &mut Host| Ok(h.names.signals.clone()))
        .gives(Vocabulary::Signal);
    t.function(
        "signal(signal)",
        "Its value now, in base units: for carbon, kilograms a kWh.",
        |h: &mut Host, name: Symbol| Ok(signal(h, name)?.value_at(h.world.now())),
    );
    t.function(
        "signal(signal, time)",
        "Its value at a time. Schedulers see the future only of a signal that repeats, unless they are an `oracle`.",
        |h: &mut Host, name: Symbol, seconds: f64| {
            let time = duration(seconds).ok().filter(|_| seconds.is_finite()).ok_or_else(|| not_a("time", seconds))?;
            let signal = signal(h, name)?;
            if time > h.world.now() && !signal.repeats() && !h.sees_truth {
                let message = format!("a scheduler cannot know the future of `{}`", h.symbols.text(name));
                return Err(Fault::new(message).hint("forecast it from its past, or set `oracle: true` in the scenario"));
            }
            Ok(signal.value_at(time))
        },
    );
    t.function(
        "next_step(signal, after)",
        "The first later time at which it takes its next value, or infinity.",
        |h: &mut Host, name: Symbol, after: f64| {
            let after = duration(after).map_err(|_| not_a("time", after))?;
            Ok(signal(h, name)?.next_step(after).seconds())
        },
    );
}

fn signal(h: &Host, name: Symbol) -> Result<&Signal, Fault> {
    Ok(&h.world.spec.signals[h.find("signal", &h.names.signals, name)?])
}
