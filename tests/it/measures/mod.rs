//! Measures, verdicts and warnings say what a reader takes them to say.

mod computing;
mod counting;
mod ending;
mod sizes;
mod stored;
mod verdicts;
mod warnings;
mod windows;

use serde_json::Value;

/// A metric by its dotted name.
#[track_caller]
fn figure(metrics: &Value, name: &str) -> f64 {
    let value = name.split('.').fold(metrics, |value, key| &value[key]);
    value.as_f64().unwrap_or_else(|| panic!("`{name}` is {value}"))
}

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!((value - expected).abs() <= tolerance, "{value} is not within {tolerance} of {expected}");
}
