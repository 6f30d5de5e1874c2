//! Imperative, with matrices: sends the task that can finish soonest, again and again.

track("worker", "free_at", 0);

fn plan() {
    let tasks = unsent();
    let machines = workers();
    let ready = [];
    for machine in machines { ready.push(max(machine.free_at, now())); }
    let cost = [];
    for task in tasks {
        let row = [];
        for machine in machines { row.push(machine.expected_time(task)); }
        cost.push(row);
    }
    while tasks.len() > 0 {
        let best = ();
        let machine = 0;
        let soonest = forever();
        for t in 0..tasks.len() {
            for m in 0..machines.len() {
                let finish = ready[m] + cost[t][m];
                if finish < soonest { soonest = finish; best = t; machine = m; }
            }
        }
        cost.remove(best);
        send(tasks.remove(best), machines[machine]);
        ready[machine] = soonest;
        machines[machine].free_at = soonest;
    }
}
