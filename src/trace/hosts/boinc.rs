//! A BOINC project's hosts, from its export `stats/host.gz` or from a dump of its `host` table.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{HostFile, Hosts, table};
use crate::diagnostic::Problem;
use crate::model::{Column, HostTable, MAX_CORES};
use crate::quantity::Dimension;
use crate::trace::recognise::{Evidence, Opening};
use crate::trace::table::Table;
use crate::trace::text::file::TraceFile;
use crate::trace::text::notes::oddities;
use crate::trace::text::texts::Texts;
use crate::trace::text::xml;

/// These elements of an export are kept, each as the column that is named beside it.
const NUMBERS: [(&str, &str); 15] = [
    ("id", "id"),
    ("p_fpops", "speed"),
    ("ncpus", "cores"),
    ("create_time", "joins"),
    ("rpc_time", "leaves"),
    ("p_iops", "p_iops"),
    ("p_membw", "p_membw"),
    ("m_nbytes", "m_nbytes"),
    ("d_free", "d_free"),
    ("n_bwup", "n_bwup"),
    ("n_bwdown", "n_bwdown"),
    ("timezone", "timezone"),
    ("total_credit", "total_credit"),
    ("expavg_credit", "expavg_credit"),
    ("avg_turnaround", "avg_turnaround"),
];
const TEXTS: [&str; 3] = ["os_name", "p_vendor", "p_model"];
const SYSTEMS: [(&str, &str); 5] = [
    ("Windows", "windows"),
    ("Linux", "linux"),
    ("Darwin", "mac"),
    ("Android", "android"),
    ("FreeBSD", "freebsd"),
];
const VENDORS: [(&str, &str); 6] = [
    ("Intel", "intel"),
    ("AMD", "amd"),
    ("ARM", "arm"),
    ("Apple", "arm"),
    ("Power", "powerpc"),
    ("Macintosh", "powerpc"),
];
/// No real core is near either bound, but broken benchmarks do report such speeds.
pub const BELIEVABLE_SPEEDS: RangeInclusive<f64> = 1e5..=1e14;

pub fn export_evidence(opening: &Opening) -> Evidence {
    Evidence::of(
        xml::has_element(opening.file, &["hosts", "p_fpops"]),
        xml::has_element(opening.file, &["host"]),
    )
}

/// Only the database has both of these titles: an export says `ncpus`.
pub fn table_evidence(opening: &Opening) -> Evidence {
    Evidence::of(opening.has_title("p_fpops") && opening.has_title("p_ncpus"), false)
}

pub fn parse_export(file: &TraceFile) -> Result<HostFile, Problem> {
    let names: Vec<&str> = NUMBERS.iter().map(|&(element, _)| element).chain(TEXTS).collect();
    let (mut numbers, mut texts) = (NUMBERS.map(|_| Vec::new()), TEXTS.map(|_| Texts::default()));
    xml::each_record(file, "host", &names, |host| {
        if host.number(0)?.is_nan() {
            return Err(host.refusal(0, "a number"));
        }
        for (at, column) in numbers.iter_mut().enumerate() {
            column.push(host.number(at)?);
        }
        (NUMBERS.len()..).zip(&mut texts).for_each(|(at, column)| column.push(host.text(at)));
        Ok(())
    })?;
    let rows = numbers[0].len();
    let numbers = NUMBERS.iter().map(|&(_, name)| name).zip(numbers.map(Column::Numbers));
    let columns = numbers.chain(TEXTS.into_iter().zip(texts.map(Texts::finish)));
    let columns = columns.map(|(name, column)| (name.to_owned(), Arc::new(column))).collect();
    let mut hosts = Hosts {
        table: HostTable { rows, columns, ..HostTable::default() },
        key: Some("id".into()),
        ..Hosts::default()
    };
    hosts.sort().map_err(|(id, _)| file.problem(format!("has two hosts with the `id` {id}")))?;
    hosts.notes.push("an export lists only hosts that earned credit, so those that never returned a valid result are missing".into());
    settle(hosts, file)
}

pub fn parse_table(file: &TraceFile) -> Result<HostFile, Problem> {
    let dump = Table::open_dump(file)?;
    let (mut hosts, lines) = table::read(&dump, true)?;
    table::sort(&mut hosts, file, &lines)?;
    // The server no longer keeps a rate there. Batch acceleration uses the column to mark hosts that answer quickly.
    if !dump.is_settled("error_rate")
        && let Some(flags) = hosts.table.columns.shift_remove("error_rate")
    {
        hosts.table.columns.insert("low_turnaround".into(), flags);
    }
    settle(hosts, file)
}

/// Leaves out the hosts that cannot be simulated, and adds the columns that stdlib's scripts read.
fn settle(mut hosts: Hosts, file: &TraceFile) -> Result<HostFile, Problem> {
    let table = &mut hosts.table;
    let [speeds, cores, joins, leaves, users] =
        ["speed", "cores", "joins", "leaves", "userid"].map(|name| table.numbers(name));
    let (mut kept, [mut merged, mut no_hardware, mut no_dates, mut lifeless]) = (Vec::new(), [0; 4]);
    for row in 0..table.rows {
        let holds =
            |column: Option<&[f64]>, is_sound: fn(&f64) -> bool| column.is_none_or(|it| is_sound(&it[row]));
        if !holds(users, |&user| user != 0.0) {
            merged += 1;
        } else if !holds(speeds, |it| BELIEVABLE_SPEEDS.contains(it))
            || !holds(cores, |it| (1.0..=MAX_CORES.into()).contains(it))
        {
            no_hardware += 1;
        } else if !holds(joins, |&time| time > 0.0) || !holds(leaves, |time| !time.is_nan()) {
            no_dates += 1;
        } else {
            lifeless +=
                usize::from(joins.zip(leaves).is_some_and(|(joins, leaves)| leaves[row] <= joins[row]));
            kept.push(row);
        }
    }
    if kept.is_empty() {
        return Err(file.problem("has no host with a speed, CPUs and times of contact"));
    }
    if let Some((joins, leaves)) = joins.zip(leaves) {
        table.set("leaves", joins.iter().zip(leaves).map(|(joins, leaves)| leaves.max(*joins)).collect());
    }
    table.keep(&kept);
    hosts.notes.extend(oddities([
        (merged, "hosts that were merged into others (`userid` 0), left out"),
        (no_hardware, "hosts with no believable speed or number of CPUs, left out"),
        (no_dates, "hosts with no time of creation or of last contact, left out"),
        (lifeless, "hosts with no contact after their creation, which never work"),
    ]));
    hosts.note_outliers(|name| ["speed", "cores", "m_nbytes"].contains(&name));
    for (name, column) in derived(&hosts.table) {
        if !hosts.table.columns.contains_key(name) {
            hosts.table.columns.insert(name.into(), column);
            hosts.table.dimensions.extend((name == "memory").then(|| (name.into(), Some(Dimension::Data))));
            hosts.derived.push(name);
        }
    }
    Ok(HostFile::Boinc(hosts))
}

fn derived(table: &HostTable) -> Vec<(&'static str, Arc<Column>)> {
    let mut columns =
        Vec::from_iter(table.columns.get("m_nbytes").map(|bytes| ("memory", Arc::clone(bytes))));
    if let Some((systems, vendors)) = table.columns.get("os_name").zip(table.columns.get("p_vendor")) {
        let [mut os, mut vendor, mut class] = [(); 3].map(|()| Texts::default());
        for row in 0..table.rows {
            let pair = platform(systems.text(row), vendors.text(row));
            os.push(pair[0]);
            vendor.push(pair[1]);
            class.push(&pair.join("-"));
        }
        columns.extend(
            [("os", os), ("vendor", vendor), ("class", class)]
                .map(|(name, it)| (name, Arc::new(it.finish()))),
        );
    }
    columns
}

/// The traits `os` and `vendor` of a host with this `os_name` and `p_vendor`.
pub fn platform(system: Option<&str>, vendor: Option<&str>) -> [&'static str; 2] {
    [family(system, &SYSTEMS), family(vendor, &VENDORS)]
}

fn family(name: Option<&str>, families: &[(&str, &'static str)]) -> &'static str {
    let found = families.iter().find(|(mark, _)| name.is_some_and(|name| name.contains(mark)));
    found.map_or("other", |&(_, family)| family)
}
