//! Which entries are quantities, so that the check can tell when a bare number was meant in a larger unit.

use crate::script::table::{Form, Table};
use crate::script::values::Type;
use crate::script::values::vocabulary::{Naming, Scale};

const TIMES: &[&str] = &[
    "uptime",
    "backlog",
    "joined",
    "sent_at",
    "started_at",
    "due",
    "deadline",
    "progress",
    "cpu_time",
    "created",
    "chain_created",
    "time_limit",
    "requested",
];

pub fn declare(t: &mut Table) {
    let [speed, size, time] = [Scale::Speed, Scale::Size, Scale::Time].map(Naming::Measures);
    for (form, names, naming) in [
        (Form::Get, &["speed"][..], speed),
        (Form::Get, &["size", "estimate", "work"], size),
        (Form::Set, &["size", "estimate"], size),
        (Form::Get, TIMES, time),
        (Form::Call, &["now", "expected_time", "true_time", "planned_time"], time),
        (Form::Set, &["deadline", "time_limit", "requested"], time),
        (Form::Call, &["capacity", "free", "unused", "needs"], Naming::MeasuresResource),
    ] {
        // A batch has a size too, which is a count, and a profile's `free` is in cores.
        let entries = t.entries_mut().filter(|entry| entry.form == form && names.contains(&entry.name));
        entries.filter(|entry| entry.returns != Type::Int).for_each(|entry| entry.naming = Some(naming));
    }
}
