//! The `.avt` format: a node a line, with its name, its number of on periods, and their starts and
//! ends in seconds.

use std::collections::HashMap;
use std::path::Path;

use super::file::{TraceFile, quoted};
use crate::diagnostic::Problem;
use crate::kernel::Time;
use crate::model::AvailabilityTrace;

const LAYOUT: &str = "a line holds a name, the number of on periods, then the start and end of each in seconds, \
                      separated by spaces; `#` starts a comment line";
/// A trace in which nothing happens for ten years counts from 1970, not from its own start.
const LATEST_FIRST_START: f64 = 10.0 * 365.0 * 86_400.0;

pub fn read_availability(path: impl AsRef<Path>) -> Result<AvailabilityTrace, Problem> {
    parse(&TraceFile::read(path.as_ref())?)
}

fn parse(file: &TraceFile) -> Result<AvailabilityTrace, Problem> {
    let mut nodes = Vec::new();
    let mut first_lines = HashMap::new();
    for (line, text) in (1..).zip(file.text.lines()) {
        let mut fields = text.split_whitespace();
        let Some(name) = fields.next().filter(|name| !name.starts_with('#')) else { continue };
        nodes.push(periods(fields).map_err(|cause| file.problem_at(line, cause).hint(LAYOUT))?);
        if let Some(first) = first_lines.insert(name, line) {
            let cause = format!("node {} is already on line {first}", quoted(name));
            return Err(file.problem_at(line, cause).hint("put all of a node's periods on one line"));
        }
    }
    let all = || nodes.iter().flatten();
    let (Some(first), Some(end)) = (all().map(|on| on.0).min(), all().map(|on| on.1).max()) else {
        return Err(file.problem("has no on periods").hint(LAYOUT));
    };
    if first.seconds() > LATEST_FIRST_START {
        return Err(file
            .problem(format!("has no node on until second {}", first.seconds()))
            .hint("times count from the start of the run; if these are Unix times, subtract the first"));
    }
    Ok(AvailabilityTrace { nodes: nodes.into_iter().map(joined).collect(), end })
}

fn periods<'a>(mut fields: impl Iterator<Item = &'a str>) -> Result<Vec<(Time, Time)>, String> {
    let count = fields.next().ok_or("the number of on periods is missing")?;
    let count: u32 = count.parse().map_err(|_| format!("{} is not a number of on periods", quoted(count)))?;
    let times = fields.map(time).collect::<Result<Vec<Time>, String>>()?;
    let needed = 2 * u64::from(count);
    if times.len() as u64 != needed {
        return Err(format!("a count of {count} needs {needed} times, but there are {}", times.len()));
    }
    if let Some(pair) = times.windows(2).find(|pair| pair[1] < pair[0]) {
        return Err(format!("time goes backwards, from {} to {}", pair[0].seconds(), pair[1].seconds()));
    }
    Ok(times.chunks(2).map(|pair| (pair[0], pair[1])).collect())
}

fn time(field: &str) -> Result<Time, String> {
    let seconds = field.parse().ok().filter(|&seconds| seconds >= 0.0);
    let time = seconds.map(Time::from_seconds).filter(|&time| time < Time::NEVER);
    time.ok_or_else(|| format!("{} is not a time in seconds from zero", quoted(field)))
}

/// The same on time, without changes of state that last no time.
fn joined(mut periods: Vec<(Time, Time)>) -> Vec<(Time, Time)> {
    periods.retain(|(start, end)| start < end);
    periods.dedup_by(|next, earlier| {
        let touches = earlier.1 == next.0;
        if touches {
            earlier.1 = next.1;
        }
        touches
    });
    periods
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<AvailabilityTrace, Problem> {
        parse(&TraceFile::new("t.avt", text))
    }

    #[test]
    fn a_node_that_is_never_on_keeps_its_place() {
        let trace = read("# lab\r\na\t3\t 0 5 5 7.5 9 9\r\n\r\nb 0\r\nc 1 2 3").unwrap();
        let on = |start, end| vec![(Time::from_seconds(start), Time::from_seconds(end))];
        assert_eq!(trace.nodes, [on(0.0, 7.5), vec![], on(2.0, 3.0)]);
        assert_eq!(trace.end, Time::from_seconds(9.0));
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        for (text, message) in [
            ("\na 2 0 5 7", "t.avt:2: a count of 2 needs 4 times, but there are 3"),
            ("a 2 0 5 4 9", "t.avt:1: time goes backwards, from 5 to 4"),
            ("a 1 -1 5", "t.avt:1: `-1` is not a time in seconds from zero"),
            ("a 1 0 inf", "t.avt:1: `inf` is not a time in seconds from zero"),
            ("a 1 0 NaN", "t.avt:1: `NaN` is not a time in seconds from zero"),
            ("a x", "t.avt:1: `x` is not a number of on periods"),
            ("a", "t.avt:1: the number of on periods is missing"),
            ("a 1 0 1\na 1 2 3", "t.avt:2: node `a` is already on line 1"),
            ("", "`t.avt` has no on periods"),
            ("a 1 1126000000 1126000500", "`t.avt` has no node on until second 1126000000"),
        ] {
            assert_eq!(read(text).unwrap_err().message(), message);
        }
    }
}
