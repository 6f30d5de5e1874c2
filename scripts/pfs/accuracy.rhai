//! How many of a computer's samples from 08:00 to 15:00 each method foretells at 08:00, beside the accuracy
//! in its header, which counts nights and weekends too.

const METHODS = ["c45", "naive_bayes", "nearest_neighbour", "frequency", "majority"];

track("run", "forecasts", []);

fn declare() {
    curve("accuracy", "method", METHODS);
    curve("header_accuracy", "method", METHODS);
}

fn predict_day() {
    for worker in workers() {
        for method in METHODS { run.forecasts.push(worker.predict(method, hours(7), minutes(10))); }
    }
    set_timer("score", hours(7));
}

fn score_day() {
    for forecast in run.forecasts {
        record("accuracy", forecast.method, forecast.score(0.0));
        record("header_accuracy", forecast.method, forecast.accuracy);
    }
    run.forecasts.clear();
}
