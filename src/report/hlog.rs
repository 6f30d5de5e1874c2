//! Histograms in HdrHistogram's interval log format, which its tools in any language read.

use std::io::{self, Write};
use std::time::Duration;

use hdrhistogram::serialization::V2DeflateSerializer;
use hdrhistogram::serialization::interval_log::{IntervalLogWriterBuilder, Tag};

use crate::experiment::Results;

/// One interval for each histogram of each detailed cell, pooled over the cell's runs.
pub fn write(results: &Results, mut out: impl Write) -> io::Result<()> {
    let mut serializer = V2DeflateSerializer::new();
    let mut log = IntervalLogWriterBuilder::new()
        .add_comment("[Histogram log format version 1.3]")
        .add_comment(&format!("simdsl {}, seed {}", results.version, results.seed))
        .add_comment("Values are in millionths (microseconds, for times), and each maximum in whole units.")
        .with_max_value_divisor(1e6)
        .begin_log_with(&mut out, &mut serializer)?;
    for cell in &results.cells {
        let Some(detail) = &cell.detail else { continue };
        let mut prefix = String::new();
        if results.cells.len() > 1 {
            prefix = format!("cell{}.", cell.number);
            log.write_comment(&format!("cell{}: {}", cell.number, cell.label().escape_debug()))?;
        }
        let simulated = Duration::from_secs_f64(cell.metrics.get("end").unwrap_or(0.0));
        for (name, samples) in &detail.histograms {
            let Some(histogram) = samples.histogram() else { continue };
            let tag = format!("{prefix}{}", tag_text(name));
            log.write_histogram(&histogram, Duration::ZERO, simulated, Tag::new(&tag))
                .map_err(io::Error::other)?;
        }
    }
    out.flush()
}

/// Percent-encodes what a tag may not hold, so that different names keep different tags.
fn tag_text(name: &str) -> String {
    let encode = |c: char| match c {
        '\0'..=' ' | ',' | '%' => format!("%{:02X}", u32::from(c)),
        _ => c.to_string(),
    };
    name.chars().map(encode).collect()
}
