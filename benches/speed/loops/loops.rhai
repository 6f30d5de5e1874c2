//! Loops that the compiler was not tuned to. `loops.rs` and `loops.lua` do the same sums.

const LOOP = param("loop", "annealing");

counter("check");

fn on_start() {
    let check = switch LOOP {
        "annealing" => annealing(1000, 32, 5_000_000),
        "backfill" => backfill(12_000, 256),
        "ranks" => ranks(20_000, 400),
        "regression" => regression(2000, 16, 1000),
        _ => throw `no loop is called ${LOOP}`,
    };
    count("check", check);
}

fn next_draw(draw) {
    draw * 48271 % 2147483647
}

// Evens out the workers' loads by moving tasks at random, with less and less tolerance for a move that hurts.
fn annealing(tasks, workers, steps) {
    let sizes = [];
    let places = [];
    let loads = [];
    loads.pad(workers, 0.0);
    for task in 0..tasks {
        sizes.push((task * 37 % 101 + 1).to_float());
        places.push(0);
        loads[0] += sizes[task];
    }
    let draw = 1;
    for step in 0..steps {
        draw = next_draw(draw);
        let task = draw % tasks;
        let to = draw / tasks % workers;
        let harm = loads[to] + sizes[task] - loads[places[task]];
        if harm < 50.5 - 50.0 * step.to_float() / steps.to_float() {
            loads[places[task]] -= sizes[task];
            loads[to] += sizes[task];
            places[task] = to;
        }
    }
    loads.reduce(|sum, load| sum + load * load, 0.0)
}

// Promises each job the first run of hours in which enough cores are free.
fn backfill(jobs, cores) {
    let free = [];
    let waited = 0;
    for job in 0..jobs {
        let width = job * 53 % 97 + 1;
        let hours = job * 29 % 11 + 1;
        let start = 0;
        let hour = 0;
        while hour < start + hours {
            if hour == free.len() { free.push(cores); }
            if free[hour] < width { start = hour + 1; }
            hour += 1;
        }
        for hour in start..start + hours { free[hour] -= width; }
        waited += start;
    }
    waited.to_float()
}

// Finds a workflow's critical path again each time that its estimates change.
fn ranks(size, rounds) {
    let jobs = [];
    for job in 0..size {
        let children = [];
        for k in 1..=job % 5 + 1 {
            let child = job + (job * k * 31) % 200 + 1;
            if child < size { children.push(child); }
        }
        jobs.push(#{ cost: (job % 17 + 1).to_float(), children: children, rank: 0.0 });
    }
    let total = 0.0;
    for round in 0..rounds {
        jobs[round * 41 % size].cost += 5.0;
        for job in range(size - 1, -1, -1) {
            let longest = 0.0;
            for child in jobs[job].children { longest = max(longest, jobs[child].rank); }
            jobs[job].rank = jobs[job].cost + longest;
        }
        total += jobs[0].rank;
    }
    total
}

// Learns which workers fail, by logistic regression on their records.
fn regression(workers, features, epochs) {
    let records = [];
    for worker in 0..workers {
        let record = [];
        for feature in 0..features { record.push(((worker + 1) * (feature + 3) * 7919 % 1009).to_float() / 1009.0 - 0.5); }
        records.push(record);
    }
    let weights = [];
    weights.pad(features, 0.0);
    for epoch in 0..epochs {
        for record in records {
            let sum = 0.0;
            for feature in 0..features { sum += weights[feature] * record[feature]; }
            let failed = if record[0] + record[1] > 0.1 { 1.0 } else { 0.0 };
            let error = failed - 1.0 / (1.0 + exp(-sum));
            for feature in 0..features { weights[feature] += 0.01 * error * record[feature]; }
        }
    }
    weights[0]
}
