//! Object style: a record for each worker, read through methods, with strings for its states.

const RULES = #{ strikes: 2, pause: hours(3) };

track("worker", "standing", #{ state: "new", strikes: 0, ends: () });

fn is_barred() { this.state == "barred" && now() < this.ends }

fn admit(worker) { !worker.standing.is_barred() }

fn on_result(task) {
    let standing = task.worker.standing;
    switch task.state {
        "error" | "timed_out" => standing.strikes += 1,
        _ => standing = #{ state: "good", strikes: 0, ends: () },
    }
    if standing.strikes >= RULES.strikes {
        standing.state = "barred";
        standing.ends = now() + RULES.pause;
        wake_in(task.worker, RULES.pause);
        print(`worker ${task.worker.id} is barred until ${standing.ends / hours(1)}`);
    }
    task.worker.standing = standing;
}
