//! Measures a batch as the paper does, leaving out the analyses that it did not wait for.
//!
//! `included_hours` holds the times of the first to finish, as many as the share `included`.
//! `hours_to_10` and the like trace the CDF of all of them.

const INCLUDED = param("included", 1.0);
const PERCENTS = [10, 20, 30, 40, 50, 60, 70, 80, 90, 95];
const NAMES = PERCENTS.map(|percent| `hours_to_${percent}`);

histogram("included_hours");
for name in NAMES { counter(name); }

track("batch", "seen", 0);

fn on_batch(batch) {
    let age = (now() - batch.created) / hours(1);
    while batch.seen < batch.done {
        batch.seen += 1;
        if batch.seen <= (INCLUDED * batch.chains).round() { record("included_hours", age); }
        for index in 0..PERCENTS.len() {
            if batch.seen == PERCENTS[index] * batch.chains / 100 { count(NAMES[index], age); }
        }
    }
}
