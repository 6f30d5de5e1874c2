//! `--profile`: the calls and the time of each hook.

use std::time::Duration;

use super::format::{NO_DATA, printable};
use super::table::Table;
use crate::experiment::HookCosts;

/// A hook is pointed out if a call's cost changes by this factor, and its calls take long enough to be timed well.
const TELLING_CHANGE: f64 = 3.0;
const TELLING_TIME: Duration = Duration::from_millis(50);

pub fn render(profile: &HookCosts) -> String {
    let (mut table, mut notes) = (Table::new([0, 6]), String::new());
    table.row(["hook", "calls", "total ms", "ns a call", "at first", "at last", "ran"]);
    for (name, usage) in profile.hooks() {
        let [each, at_first, at_last] =
            [usage.time, usage.at_first, usage.at_last].map(|time| match usage.calls {
                0 => NO_DATA.to_owned(),
                calls => format!("{:.0}", time.as_secs_f64() * 1e9 / calls as f64),
            });
        let ran = match (usage.calls, usage.interpreted) {
            (0, _) => "never",
            (_, 0) => "lowered",
            (calls, interpreted) if calls == interpreted => "interpreted",
            _ => "partly interpreted",
        };
        let (name, total) = (printable(&name), format!("{:.1}", usage.time.as_secs_f64() * 1e3));
        table.row([&name, &usage.calls.to_string(), &total, &each, &at_first, &at_last, ran]);

        // A cost may also peak in the middle of a run, which only its mean shows.
        let is_dearest_at_first = usage.at_first > usage.at_last.max(usage.time);
        let (factor, verb) = match is_dearest_at_first {
            true => (usage.at_first.div_duration_f64(usage.at_last), "falls"),
            false => (usage.at_last.max(usage.time).div_duration_f64(usage.at_first), "grows"),
        };
        if factor >= TELLING_CHANGE && usage.time >= TELLING_TIME {
            notes += &format!(
                "The cost of a call of `{name}` {verb} {factor:.0}-fold during a run. \
                 Look for a loop over a list that changes in length, such as the queue.\n"
            );
        }
    }
    table.render() + &notes
}
