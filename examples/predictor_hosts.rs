//! Generates a table of hosts in the form of SimBA's traces, which the benchmarks read:
//!
//! ```sh
//! cargo run --example predictor_hosts | gzip -n9 > traces/generated-threshold-mfold.csv.gz
//! ```

use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};
use simdsl::internals::{Seed, Stream};

const HOSTS: u64 = 7800;
const HOURS: f64 = 340.0;
/// The share of the hosts that are there from the start. The rest join evenly over the run.
const FOUNDERS: f64 = 0.8;
const MEAN_LIFESPAN_HOURS: f64 = 90.0 * 24.0;
/// The share of unsuccessful tasks that time out.
const TIMEOUT: f64 = 0.88;

/// Most hosts are sound, and have rates that are exponential about a mean. A bad host's is uniform.
fn rate(random: &mut Stream, sound_mean: f64, bad_share: f64) -> f64 {
    let (sound, bad) = (sound_mean * random.sample::<f64, _>(Exp1), random.random::<f64>());
    if random.random::<f64>() < bad_share { bad } else { sound.min(1.0) }
}

fn host(random: &mut Stream) -> String {
    let speed = 1.5 * (0.4 * random.sample::<f64, _>(StandardNormal)).exp();
    let platform = match random.random::<f64>() {
        ..0.53 => "windows,intel",
        ..0.85 => "windows,amd",
        ..0.91 => "linux,intel",
        ..0.96 => "linux,amd",
        _ => "darwin,powerpc",
    };
    let joins = ((random.random::<f64>() - FOUNDERS) / (1.0 - FOUNDERS)).max(0.0) * HOURS;
    let leaves = joins + 1.0 + MEAN_LIFESPAN_HOURS * random.sample::<f64, _>(Exp1);
    let leaves = if leaves < HOURS { format!("{leaves:.0}h") } else { String::new() };
    let (unsuccessful, valid) = (rate(random, 0.0635, 0.208), 1.0 - rate(random, 0.0208, 0.0605));
    format!("{speed:.2},{platform},{joins:.0}h,{leaves},{unsuccessful:.3},{TIMEOUT:.3},{valid:.3}\n")
}

fn table() -> String {
    let seed = Seed::new(2006).named("threshold-mfold");
    let rows = (0..HOSTS).map(|number| host(&mut seed.numbered(number).stream()));
    let header = "speed_gflops,os,vendor,joins,leaves,unsuccessful_rate,timeout_rate,valid_rate\n";
    std::iter::once(header.to_owned()).chain(rows).collect()
}

fn main() {
    print!("{}", table());
}

#[test]
fn the_shipped_table_is_what_this_generates() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/traces/generated-threshold-mfold.csv.gz");
    let shipped = std::io::read_to_string(flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap()));
    assert!(shipped.unwrap() == table());
}
