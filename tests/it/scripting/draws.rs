//! Finding workers, and the distributions of scripts' random draws.

use super::{both_ways, metrics_both_ways, under};
use crate::common::{assert_contains, assert_near};

#[test]
fn a_worker_is_found_by_its_id() {
    let policy = "fn on_start() { assert(workers().all(|it| worker(it.id) == it)); worker(4); }";
    assert_contains(&both_ways(&under(policy, "initial: 1")).error(), "there is no worker 4");
    let error = both_ways(&under("fn on_start() { worker(-1); }", "initial: 1")).error();
    assert_contains(&error, "there is no worker -1");
}

#[test]
fn every_order_of_a_sample_or_a_shuffle_is_equally_likely() {
    for (draw, orders) in [
        ("sample_workers(2)", 12),
        (r#"sample_workers("b", 9)"#, 6),
        ("sample(workers(), 3)", 24),
        ("[workers().sample()]", 4),
        ("shuffle(workers())", 24),
    ] {
        let policy = format!(
            r#"histogram("times");
            fn on_start() {{
                let times = dictionary();
                for i in 0..400 * {orders} {{
                    let order = {draw}.reduce(|digits, worker| 10 * digits + worker.id, 0);
                    times[order] = (times.get(order) ?? 0) + 1;
                }}
                for count in times.values() {{ record("times", count); }}
            }}"#
        );
        let times = &metrics_both_ways(&under(&policy, "initial: 1"))["custom"]["times"];
        assert_eq!(times["count"], orders, "{draw}");
        // The standard deviation is under 5%.
        assert_near(&times["min"], 400.0, 0.2);
        assert_near(&times["max"], 400.0, 0.2);
    }
}

#[test]
fn sampling_workers_costs_no_operation_for_those_that_are_not_drawn() {
    let policy = "fn on_send(task) { sample_workers(2); sample_workers(`b`, 2); for i in 0..1 { } }";
    let run = |policy: &str| {
        under(policy, "initial: 1").run(&[
            "scenario.ron",
            "--set",
            "workers.b.count=90",
            "--set",
            "budget=80",
        ])
    };
    run(policy).exits(0);
    run(&policy.replace("sample_workers(2)", "sample(workers(), 2)")).exits(0);
    assert_contains(
        &run(&policy.replace("sample_workers(2)", "workers().map(|it| it.id)")).error(),
        "budget",
    );
}

#[test]
fn a_poisson_count_has_its_mean_as_its_variance() {
    for mean in [0.5, 40.0] {
        let policy = format!(
            r#"histogram("n"); fn on_start() {{ for i in 0..20000 {{ record("n", poisson({mean})); }} }}"#
        );
        let counts = &metrics_both_ways(&under(&policy, "initial: 1"))["custom"]["n"];
        assert_near(&counts["mean"], mean, 0.04);
        assert_near(&counts["stddev"], f64::sqrt(mean), 0.03);
    }
}
