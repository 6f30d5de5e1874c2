//! A small BOINC project whose truth is known: simulated, and then written out as the tables that its server would have.

use std::collections::BTreeMap;
use std::fs;

use rand::RngExt;
use rand_distr::LogNormal;
use serde::Deserialize;
use simdsl::internals::Seed;

use super::START;
use crate::harness::{Bench, report, simdsl};

/// A batch arrives this often, with 10 workunits for every 3 hosts.
const BATCH_EVERY: u64 = 8 * 3600;

#[derive(Clone, Copy)]
pub struct Project {
    pub hosts: usize,
    pub batches: usize,
    pub hours: u64,
    /// The FLOP of a workunit's estimate, and of its mean size.
    pub estimate: f64,
    pub deadline_hours: u64,
    pub quorum: u32,
    pub replicas: u32,
    /// `work_buf_min_days` and `work_buf_additional_days` of every host.
    pub buffer: [f64; 2],
    /// Options of `config.xml`, besides those of a new project.
    pub options: &'static [(&'static str, u64)],
}

#[derive(Deserialize)]
struct Event {
    time: f64,
    event: String,
    worker: Option<usize>,
    workunit: Option<usize>,
    task: Option<usize>,
}

/// A row of the table `result`. Ids count from 1, and 0 is none.
#[derive(Default)]
struct Task {
    workunit: usize,
    host: usize,
    created: u64,
    sent: u64,
    received: u64,
    has_started: bool,
    share_computed: f64,
    /// `outcome`, `validate_state` and `exit_status`.
    codes: [u32; 3],
}

impl Task {
    fn hear(&mut self, event: &Event) {
        let time = START + event.time as u64;
        match event.event.as_str() {
            "created" => (self.workunit, self.created) = (event.workunit.unwrap() + 1, time),
            "sent" => (self.host, self.sent) = (event.worker.unwrap() + 1, time),
            "started" => self.has_started = true,
            "answered" => (self.received, self.share_computed, self.codes) = (time, 1.0, [1, 0, 0]),
            "valid" => self.codes = [1, 1, 0],
            "invalid" => self.codes = [1, 2, 0],
            "error" if self.has_started => {
                (self.received, self.share_computed, self.codes) = (time, 0.5, [3, 2, 1])
            }
            "error" => (self.received, self.codes) = (time, [3, 2, 200]),
            "aborted" if self.received > 0 => self.codes = [1, 5, 0],
            "aborted" => (self.received, self.codes) = (time, [3, 2, 202]),
            "timed_out" => self.codes = [4, 0, 0],
            "cancelled" => self.codes = [5, 0, 0],
            _ => {}
        }
    }
}

impl Project {
    /// Writes its tables in `folder`. Gives the seconds from the start to the end of each batch, which are infinite if it
    /// did not end.
    pub fn record(&self, bench: &Bench, seed: u64, folder: &str) -> Vec<f64> {
        let mut random = Seed::new(seed).named("project").stream();
        let [speed, size] = [(3e9, 0.4), (self.estimate * 0.956, 0.3)]
            .map(|(median, sigma): (f64, f64)| LogNormal::new(median.ln(), sigma).unwrap());
        let hosts =
            Vec::from_iter((0..self.hosts).map(|host| (random.sample(speed), [1, 2, 2, 4][host % 4])));
        let sizes = Vec::from_iter((0..self.batches * self.batch_size()).map(|_| random.sample(size)));

        let (mut tasks, mut canonical) = (BTreeMap::<usize, Task>::new(), vec![0; sizes.len()]);
        let (mut ends, mut last_calls) = (vec![f64::INFINITY; sizes.len()], vec![0; hosts.len()]);
        for event in self.simulate(bench, seed, &hosts, &sizes) {
            if let ("workunit_done" | "workunit_failed", Some(workunit)) = (&*event.event, event.workunit) {
                ends[workunit] = event.time;
                canonical[workunit] =
                    event.task.filter(|_| event.event == "workunit_done").map_or(0, |it| it + 1);
            }
            if let ("sent" | "no_work" | "refused" | "answered" | "error", Some(host)) =
                (&*event.event, event.worker)
            {
                last_calls[host] = START + event.time as u64;
            }
            event.task.iter().for_each(|task| tasks.entry(task + 1).or_default().hear(&event));
        }

        fs::create_dir_all(folder).unwrap();
        let write = |name: &str, titles: &str, rows: &mut dyn Iterator<Item = String>| {
            let text = format!("{titles}\n{}\n", Vec::from_iter(rows).join("\n"));
            fs::write(format!("{folder}/{name}.tsv"), text.replace(' ', "\t")).unwrap();
        };
        let Project { estimate, quorum, replicas, .. } = *self;
        let deadline = 3600 * self.deadline_hours;
        let grace = self.options().find(|it| it.0 == "report_grace_period").map_or(0, |it| it.1);
        write("app", "id name", &mut ["1 app".to_owned()].into_iter());
        let host =
            |at: usize| format!("{} {START} {} {:.0} {}", at + 1, last_calls[at], hosts[at].0, hosts[at].1);
        write("host", "id create_time rpc_time p_fpops p_ncpus", &mut (0..hosts.len()).map(host));
        let workunit = |at: usize| {
            let (id, batch, created) = (at + 1, at / self.batch_size() + 1, START + self.arrival(at));
            let errors = u8::from(ends[at].is_finite() && canonical[at] == 0);
            format!(
                "{id} {created} 1 {batch} {estimate} {deadline} {quorum} {replicas} 3 10 6 {} {errors}",
                canonical[at]
            )
        };
        let titles = "id create_time appid batch rsc_fpops_est delay_bound min_quorum target_nresults max_error_results \
                      max_total_results max_success_results canonical_resultid error_mask";
        write("workunit", titles, &mut (0..sizes.len()).map(workunit));
        let result = |(id, task): (&usize, &Task)| {
            let Task { workunit, host, created, sent, received, codes: [outcome, verdict, exit], .. } = *task;
            let seconds = task.share_computed * sizes[workunit - 1] / hosts[host.max(1) - 1].0;
            let due = if sent > 0 { sent + deadline + grace } else { 0 };
            format!(
                "{id} {workunit} {host} {created} {sent} {due} {received} {outcome} {verdict} {exit} {seconds:.0}"
            )
        };
        let titles = "id workunitid hostid create_time sent_time report_deadline received_time outcome validate_state \
                      exit_status cpu_time";
        write("result", titles, &mut tasks.iter().map(result));
        let options =
            String::from_iter(self.options().map(|(name, value)| format!("<{name}>{value}</{name}>")));
        let switches = "<send_result_abort/><one_result_per_user_per_wu/>";
        fs::write(
            format!("{folder}/config.xml"),
            format!("<boinc><config>{switches}{options}</config></boinc>"),
        )
        .unwrap();
        ends.chunks(self.batch_size()).map(|batch| batch.iter().copied().fold(0.0, f64::max)).collect()
    }

    /// Hosts are on for 8 hours and off for 4 on average, and one in eight is faulty.
    fn simulate(&self, bench: &Bench, seed: u64, hosts: &[(f64, u32)], sizes: &[f64]) -> Vec<Event> {
        let Project { hours, estimate, deadline_hours, quorum, replicas, buffer: [least, more], .. } = *self;
        let host = |(at, (speed, cores)): (usize, &(f64, u32))| {
            format!("{speed:.0},{cores},{}\n", if at % 8 == 0 { "0.15,0.85" } else { "0.02,0.995" })
        };
        let rows = String::from_iter(hosts.iter().enumerate().map(host));
        bench.file("hosts.csv", format!("speed,cores,error_rate,valid_rate\n{rows}"));
        let workunit = |(at, size)| format!("{},{size:.0},{estimate}\n", self.arrival(at));
        let rows = String::from_iter(sizes.iter().enumerate().map(workunit));
        bench.file("workunits.csv", format!("arrival,size,estimate\n{rows}"));
        let options = String::from_iter(self.options().map(|(name, value)| format!("{name:?}: {value}, ")));
        let scenario = format!(
            r#"Scenario(seed: {seed}, duration: "{hours}h",
            workers: {{ "hosts": (hosts: "hosts.csv", scripts: {{
                "boinc_client": {{ "work_buf_min_days": {least:?}, "work_buf_additional_days": {more:?} }},
                "on_off": {{ "on": Exponential(mean: "8h"), "off": Exponential(mean: "4h") }},
                "worker_rates": {{ "crash_point": Uniform(min: 0, max: 1) }} }}) }},
            workloads: {{ "app": (trace: "workunits.csv", checkpoint: "10min", deadline: "{deadline_hours}h",
                quorum: {quorum}, replicas: {replicas}, max_errors: 3, max_total: 10, max_successes: 6) }},
            scheduler: {{ "boinc_server": {{ {options}"send_result_abort": true, "one_result_per_user_per_wu": true }} }})"#
        );
        let events = bench.path("events.csv");
        report(simdsl(&[&bench.file("project.ron", scenario), "--events", &events]));
        csv::Reader::from_path(events).unwrap().into_deserialize().map(Result::unwrap).collect()
    }

    fn options(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let new = [("daily_result_quota", 500), ("max_wus_to_send", 50), ("min_sendwork_interval", 6)];
        BTreeMap::from_iter(new.iter().chain(self.options).copied()).into_iter()
    }

    fn batch_size(&self) -> usize {
        self.hosts * 10 / 3
    }

    fn arrival(&self, workunit: usize) -> u64 {
        (workunit / self.batch_size()) as u64 * BATCH_EVERY
    }
}
