//! Simulates a small BOINC project, and writes its tables as `mysql --batch` would print them:
//!
//! ```sh
//! cargo run --example boinc_dump traces/generated-boinc
//! ```

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::{env, fs};

use simdsl::{Options, Study};

/// Midnight on Monday 2 March 2026.
const START: f64 = 1_772_409_600.0;
/// The hosts that are there from the start joined this long before it.
const HOSTS_AGE: f64 = 200.0 * 86_400.0;
/// A card's peak speed is this many times what it reaches.
const PEAK_FACTOR: f64 = 10.0;

/// The application `dock` has batches for CPUs, and `fold` a stream for GPUs. A card and its computer are two workers,
/// and the first cards belong to the first computers.
const SCENARIO: &str = r#"Scenario(
    duration: "8d 6h",
    workers: {
        "computers": (
            count: 40, speed: LogNormal(median: "3 GFLOPS", sigma: 0.3),
            cores: Choice([(weight: 2, value: 2), (weight: 1, value: 4)]),
            lifespan: Exponential(mean: "60d"), runs: ["dock"],
            traits: { "error_rate": Beta(alpha: 0.5, beta: 12), "valid_rate": 0.99 },
            scripts: { "boinc_client": { "on_frac": 0.7 }, "on_off": { "on": Exponential(mean: "14h"), "off": Exponential(mean: "6h") }, "worker_rates": {} },
        ),
        "cards": (
            count: 4, speed: LogNormal(median: "200 GFLOPS", sigma: 0.3), resources: { "gpu": 1 }, runs: ["fold"],
            scripts: { "boinc_client": { "on_frac": 0.7 }, "on_off": { "on": Exponential(mean: "14h"), "off": Exponential(mean: "6h") } },
        ),
    },
    workloads: {
        "dock": (
            initial: 150, every: "2d", batch: 150, size: LogNormal(median: "60 TFLOP", sigma: 0.3), estimate: "60 TFLOP",
            deadline: "3d", quorum: 2, max_errors: 3, max_total: 10, max_successes: 6,
        ),
        "fold": (
            every: "2h", size: LogNormal(median: "2 PFLOP", sigma: 0.2), estimate: "2 PFLOP", needs: { "gpu": 1 },
            deadline: "2d", max_errors: 3, max_total: 10, max_successes: 6,
        ),
    },
    scheduler: {
        "boinc_server": { "max_wus_to_send": 50, "max_wus_in_progress": 3, "send_result_abort": true, "one_result_per_user_per_wu": true },
        "recorder.rhai": {},
    },
)"#;

const CONFIG: &str = "<boinc>
    <config>
        <long_name>A generated project</long_name>
        <daily_result_quota>500</daily_result_quota>
        <max_wus_to_send>50</max_wus_to_send>
        <max_wus_in_progress>3</max_wus_in_progress>
        <send_result_abort>1</send_result_abort>
        <one_result_per_user_per_wu>1</one_result_per_user_per_wu>
        <feeder_query_size>400</feeder_query_size>
    </config>
</boinc>
";

/// Passes on each row whenever it may have changed.
const RECORDER: &str = r#"
const STATES = ["unsent", "cancelled", "in_progress", "pending", "valid", "invalid", "error", "timed_out", "aborted"];
track("worker", "sent_tasks", []);

// A workunit gets its tasks, and a failed task its replacement, only after the hook has returned.
fn on_create(workunit) { set_timer("note", 0.0, workunit); }
fn on_timer(name, workunit) { if workunit.exists { note(workunit); } }
fn on_send(task) {
    let worker = task.worker;
    worker.sent_tasks.push(task);
    note(task.workunit);
}
fn on_result(task) {
    note(task.workunit);
    set_timer("note", 0.0, task.workunit);
}
fn on_verdict(task) { note(task.workunit); }
fn on_done(workunit) { note(workunit); }
fn on_failed(workunit) { note(workunit); }

fn on_request(worker) {
    external("host", [1.0 * worker.id, now(), worker.speed, 1.0 * worker.cores, worker.uptime / max(now(), 1.0)]);
    // No hook hears that the server has aborted a task.
    for task in worker.sent_tasks { if task.exists && task.state == "aborted" { note(task.workunit); } }
}

fn note(workunit) {
    let app = if workunit.workload == "dock" { 1.0 } else { 2.0 };
    let batch = if workunit.in_batch { workunit.batch.id + 1.0 } else { 0.0 };
    let canonical = if workunit.open || workunit.failure != "" { 0.0 } else { workunit.canonical.id + 1.0 };
    let failed = if workunit.failure == "" { 0.0 } else { 2.0 };
    external("workunit", [workunit.id + 1.0, workunit.created, app, batch, workunit.estimate, workunit.deadline, 1.0 * workunit.quorum, canonical, failed]);
    for task in workunit.tasks {
        let state = STATES.index_of(task.state);
        let row = [task.id + 1.0, workunit.id + 1.0, now(), 1.0 * state];
        if state > 1 { row += [1.0 * task.worker.id, task.sent_at, task.due, if state > 2 && state < 6 { task.cpu_time } else { task.progress }]; }
        external("result", row);
    }
}
"#;
const COMPUTERS: f64 = 40.0;
/// For each of the recorder's states: `server_state`, `outcome`, `validate_state` and `exit_status`.
const CODES: [&str; 9] = [
    "2\t0\t0\t0",
    "5\t5\t0\t0",
    "4\t0\t0\t0",
    "5\t1\t0\t0",
    "5\t1\t1\t0",
    "5\t1\t2\t0",
    "5\t3\t2\t1",
    "5\t4\t0\t0",
    "5\t3\t2\t202",
];

/// The latest row with an id, when the first came, and when one first said that it was reported.
#[derive(Default)]
struct Entry {
    row: Vec<f64>,
    created: f64,
    received: Option<f64>,
}

type Table = Arc<Mutex<BTreeMap<u64, Entry>>>;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args().nth(1).ok_or("name the folder to write in")?);
    let (tables, mut options) = ([(); 3].map(|()| Table::default()), Options::default());
    for (name, table) in ["host", "workunit", "result"].into_iter().zip(tables.clone()) {
        options = options.function(name, move |row| {
            let mut table = table.lock().expect("one run writes it");
            let entry = table.entry(row[0] as u64).or_insert(Entry { created: row[2], ..Entry::default() });
            let is_reported = name == "result" && [3.0, 4.0, 5.0, 6.0, 8.0].contains(&row[3]);
            (entry.row, entry.received) = (row.to_vec(), entry.received.or(is_reported.then_some(row[2])));
            Ok(0.0)
        });
    }
    let results = simdsl::run(Study::from_text(SCENARIO).script("recorder.rhai", RECORDER), options)?;
    print!("{}", simdsl::render_text(&results));
    let [hosts, workunits, tasks] =
        tables.map(|table| std::mem::take(&mut *table.lock().expect("the run is over")));

    fs::create_dir_all(&folder)?;
    let write = |name: &str, titles: &str, rows: Vec<String>| {
        fs::write(folder.join(name), format!("{}\n{}\n", titles.replace(' ', "\t"), rows.join("\n")))
    };
    fs::write(folder.join("config.xml"), CONFIG)?;
    write("app.tsv", "id name", vec!["1\tdock".into(), "2\tfold".into()])?;
    write("app_version.tsv", "id appid plan_class", vec!["1\t1\tsse2".into(), "2\t2\tcuda".into()])?;
    let computers = hosts.iter().filter(|(id, _)| (**id as f64) < COMPUTERS);
    let titles = "id create_time userid rpc_time on_frac active_frac p_ncpus p_fpops p_ngpus p_gpu_fpops";
    write(
        "host.tsv",
        titles,
        computers.map(|(id, it)| host(&it.row, hosts.get(&(id + COMPUTERS as u64)))).collect(),
    )?;
    let titles = "id create_time appid batch rsc_fpops_est delay_bound min_quorum target_nresults max_error_results \
                  max_total_results max_success_results canonical_resultid error_mask";
    write("workunit.tsv", titles, workunits.values().map(|it| workunit(&it.row)).collect())?;
    let titles = "id create_time workunitid server_state outcome validate_state exit_status hostid sent_time \
                  report_deadline received_time cpu_time elapsed_time app_version_id";
    let row = |task: &Entry| result(task, &workunits[&(task.row[1] as u64)].row);
    Ok(write("result.tsv", titles, tasks.values().map(row).collect())?)
}

fn date(time: f64) -> f64 {
    (START + time).floor()
}

fn host(row: &[f64], card: Option<&Entry>) -> String {
    let &[id, last_call, speed, cores, uptime] = row else { unreachable!("the recorder gives five") };
    let (id, created) = (id + 1.0, date(-HOSTS_AGE));
    let last_call = date(card.map_or(last_call, |card| card.row[1].max(last_call)));
    let (cards, peak) = card.map_or((0, 0.0), |card| (1, card.row[2] * PEAK_FACTOR));
    format!("{id}\t{created}\t{id}\t{last_call}\t{uptime:.4}\t1\t{cores}\t{speed:.0}\t{cards}\t{peak:.0}")
}

fn workunit(row: &[f64]) -> String {
    let &[id, created, app, batch, estimate, deadline, quorum, canonical, errors] = row else {
        unreachable!("the recorder gives nine")
    };
    let created = date(created);
    format!(
        "{id}\t{created}\t{app}\t{batch}\t{estimate}\t{deadline}\t{quorum}\t{quorum}\t3\t10\t6\t{canonical}\t{errors}"
    )
}

fn result(Entry { row, created, received }: &Entry, workunit: &[f64]) -> String {
    let sent = match row[4..] {
        [worker, sent, due, seconds] => {
            let cpu_time = if worker < COMPUTERS { seconds } else { seconds / 20.0 };
            let (host, received) = (worker % COMPUTERS + 1.0, received.map_or(0.0, date));
            format!(
                "{host}\t{}\t{}\t{received}\t{cpu_time:.0}\t{seconds:.0}\t{}",
                date(sent),
                date(due),
                workunit[2]
            )
        }
        _ => ["0"; 7].join("\t"),
    };
    format!("{}\t{}\t{}\t{}\t{sent}", row[0], date(*created), row[1], CODES[row[3] as usize])
}
