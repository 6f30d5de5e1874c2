//! The bandwidth of a link over time: lines of a time and a bandwidth, such as `90min, 8 Mbit/s`.

use std::path::Path;

use super::file::{TraceFile, quoted};
use crate::diagnostic::Problem;
use crate::kernel::Time;
use crate::quantity::{self, Dimension};

const SHAPE: &str = "write lines like `90min, 8 Mbit/s`; a bare time is in seconds";

/// Bytes a second from each time on. The first is at time zero.
pub fn read_bandwidth(path: &Path) -> Result<Vec<(Time, f64)>, Problem> {
    parse(&TraceFile::read(path)?)
}

pub(super) fn parse(file: &TraceFile) -> Result<Vec<(Time, f64)>, Problem> {
    let mut steps: Vec<(Time, f64)> = Vec::new();
    for (line, text) in (1..).zip(file.text.lines()) {
        let refuse = |cause: String| file.problem_at(line, cause).hint(SHAPE);
        let text = text.split('#').next().unwrap_or_default();
        let cells = text.split([',', ';', '\t']).map(|cell| cell.trim().trim_matches('"'));
        let (time, bandwidth) = match cells.filter(|cell| !cell.is_empty()).collect::<Vec<_>>()[..] {
            [] => continue,
            [heading, _] if steps.is_empty() && heading.starts_with(char::is_alphabetic) => continue,
            [time, bandwidth] => (time, bandwidth),
            _ => return Err(refuse(format!("expected a time and a bandwidth, found {}", quoted(text)))),
        };
        let read = |text, dimension| {
            quantity::parse_as(text, dimension).map_err(|error| refuse(error.message().into()))
        };
        let bare = time.parse().ok().filter(|seconds: &f64| seconds.is_finite() && *seconds >= 0.0);
        let time = Time::from_seconds(bare.map_or_else(|| read(time, Dimension::Time), Ok)?);
        match steps.last() {
            None if time > Time::ZERO => return Err(refuse("the first time must be 0".into())),
            Some(&(last, _)) if time <= last => return Err(refuse("this time is not after the last".into())),
            _ => steps
                .push((time, if bandwidth == "0" { 0.0 } else { read(bandwidth, Dimension::Bandwidth)? })),
        }
    }
    if steps.is_empty() { Err(file.problem("gives no bandwidth").hint(SHAPE)) } else { Ok(steps) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_read_or_refused_at_their_line() {
        let read = |text| parse(&TraceFile::new("b", text));
        let steps = vec![(Time::ZERO, 1e6), (Time::from_seconds(90.0), 0.0)];
        assert_eq!(read("time;bandwidth\r\n0;\"8 Mbit/s\"\r\n1.5min;0 # down\r\n;\r\n"), Ok(steps));
        for (text, message) in [
            ("0, 8", "b:1: `8` needs a unit"),
            ("5, 8 MB/s", "b:1: the first time must be 0"),
            ("0, 8 MB/s\n0, 1 MB/s", "b:2: this time is not after the last"),
            ("0;1,5 MB/s", "b:1: expected a time and a bandwidth, found `0;1,5 MB/s`"),
            ("time,bandwidth", "`b` gives no bandwidth"),
        ] {
            assert_eq!(read(text).unwrap_err().message(), message);
        }
    }
}
