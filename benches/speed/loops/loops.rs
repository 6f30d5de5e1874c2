//! The loops of `loops.rhai` in plain Rust.

use std::hint::black_box;

fn main() {
    let check = match std::env::args().nth(1).as_deref() {
        Some("annealing") => annealing(black_box(1000), black_box(32), black_box(5_000_000)),
        Some("backfill") => backfill(black_box(12_000), 256),
        Some("ranks") => ranks(black_box(20_000), 400),
        Some("regression") => regression(2000, black_box(16), 1000),
        _ => panic!("name a loop: annealing, backfill, ranks or regression"),
    };
    println!("{check}");
}

fn annealing(tasks: usize, workers: usize, steps: usize) -> f64 {
    let sizes: Vec<f64> = (0..tasks).map(|task| (task * 37 % 101 + 1) as f64).collect();
    let (mut places, mut loads, mut draw) = (vec![0; tasks], vec![0.0; workers], 1);
    loads[0] = sizes.iter().sum();
    for step in 0..steps {
        draw = draw * 48271 % 2147483647;
        let (task, to) = (draw % tasks, draw / tasks % workers);
        let harm = loads[to] + sizes[task] - loads[places[task]];
        if harm < 50.5 - 50.0 * step as f64 / steps as f64 {
            loads[places[task]] -= sizes[task];
            loads[to] += sizes[task];
            places[task] = to;
        }
    }
    loads.iter().map(|load| load * load).sum()
}

fn backfill(jobs: usize, cores: usize) -> f64 {
    let (mut free, mut waited) = (Vec::new(), 0);
    for job in 0..jobs {
        let (width, hours) = (job * 53 % 97 + 1, job * 29 % 11 + 1);
        let (mut start, mut hour) = (0, 0);
        while hour < start + hours {
            if hour == free.len() {
                free.push(cores);
            }
            if free[hour] < width {
                start = hour + 1;
            }
            hour += 1;
        }
        free[start..start + hours].iter_mut().for_each(|cores| *cores -= width);
        waited += start;
    }
    waited as f64
}

struct Job {
    cost: f64,
    children: Vec<usize>,
    rank: f64,
}

fn ranks(size: usize, rounds: usize) -> f64 {
    let job = |job: usize| {
        let children = (1..=job % 5 + 1).map(|k| job + (job * k * 31) % 200 + 1);
        Job { cost: (job % 17 + 1) as f64, children: children.filter(|&it| it < size).collect(), rank: 0.0 }
    };
    let (mut jobs, mut total): (Vec<Job>, f64) = ((0..size).map(job).collect(), 0.0);
    for round in 0..rounds {
        jobs[round * 41 % size].cost += 5.0;
        for job in (0..size).rev() {
            let longest = jobs[job].children.iter().map(|&child| jobs[child].rank).fold(0.0, f64::max);
            jobs[job].rank = jobs[job].cost + longest;
        }
        total += jobs[0].rank;
    }
    total
}

fn regression(workers: usize, features: usize, epochs: usize) -> f64 {
    let value = |worker, feature| ((worker + 1) * (feature + 3) * 7919 % 1009) as f64 / 1009.0 - 0.5;
    let records: Vec<Vec<f64>> =
        (0..workers).map(|worker| (0..features).map(|feature| value(worker, feature)).collect()).collect();
    let mut weights = vec![0.0; features];
    for record in (0..epochs).flat_map(|_| &records) {
        let sum: f64 = weights.iter().zip(record).map(|(weight, value)| weight * value).sum();
        let failed = if record[0] + record[1] > 0.1 { 1.0 } else { 0.0 };
        let error = failed - 1.0 / (1.0 + (-sum).exp());
        weights.iter_mut().zip(record).for_each(|(weight, value)| *weight += 0.01 * error * value);
    }
    weights[0]
}
