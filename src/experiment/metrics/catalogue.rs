//! Every built-in metric. One entry here gives it its place in JSON, CSV, snapshots, `expect`, `best` and
//! `docs/reference/metrics.md`. The tables are laid out by hand, with two lines an entry.

use super::Level::{Batches, Chains, Workunits};
use super::Over::{Completion, Finished, Period, Scenario, SettledWork, Work};
use super::Unit::{Bytes, CoreSeconds, Count, Flops, Joules, Kilograms, Number, PerSecond, Seconds, Share};
use super::declaration::{Declaration, Entry, FLOOR, count, declare, histogram, shown_as, turnaround, value};
use crate::kernel::Time;
use crate::model::{
    BatchTally, Bill, Cpu, CpuUse, GroupTally, LinkTally, NetworkTally, Tally, TaskCounts, TaskState,
    WorkloadTally,
};

/// Of the whole run, each workload and each group.
#[rustfmt::skip]
pub static TASKS: &[Entry<TaskCounts>] = &[
    count("tasks.created", Work, "All tasks. Their states at the end sum to this",
        TaskCounts::created),
    count("tasks.sent", Work, "Those that reached a worker",
        TaskCounts::sent),
    count("tasks.unsent", Work, "Those in the server's queue",
        |tasks| tasks[TaskState::Unsent]),
    count("tasks.cancelled", Work, "Those that were no longer needed, and never sent",
        |tasks| tasks[TaskState::Cancelled]),
    count("tasks.valid", Work, "Answers that match the canonical one",
        |tasks| tasks[TaskState::Valid]),
    count("tasks.invalid", Work, "Answers that do not",
        |tasks| tasks[TaskState::Invalid]),
    count("tasks.error", Work, "Tasks that reported an error",
        |tasks| tasks[TaskState::Error]),
    count("tasks.timed_out", Work, "Tasks past their deadline, and not reported since. `missed_deadlines` counts the late ones too",
        |tasks| tasks[TaskState::TimedOut]),
    count("tasks.aborted", Work, "Tasks stopped by a script or a volunteer, or answered for a workunit that failed",
        |tasks| tasks[TaskState::Aborted]),
    count("tasks.pending", Work, "Answers that have not been judged",
        |tasks| tasks[TaskState::Pending]),
    count("tasks.in_progress", Work, "Tasks that were sent, and are neither reported nor timed out",
        |tasks| tasks[TaskState::InProgress]),
];

/// Of the whole run, each workload and each group.
#[rustfmt::skip]
pub static CPU: &[Entry<Cpu>] = &[
    value("cpu.useful", CoreSeconds, SettledWork, "Computing of the valid answers in hand when their workunit was decided, less overhead",
        |cpu| Some(cpu.seconds(CpuUse::Useful))),
    value("cpu.overhead", CoreSeconds, SettledWork, "The `overhead` of those answers",
        |cpu| Some(cpu.seconds(CpuUse::Overhead))),
    value("cpu.redundant", CoreSeconds, SettledWork, "Computing of valid answers that came later",
        |cpu| Some(cpu.seconds(CpuUse::Redundant))),
    value("cpu.invalid", CoreSeconds, SettledWork, "Computing of invalid answers",
        |cpu| Some(cpu.seconds(CpuUse::Invalid))),
    value("cpu.error", CoreSeconds, SettledWork, "Computing that ended in an error, reported or not",
        |cpu| Some(cpu.seconds(CpuUse::Error))),
    value("cpu.lost", CoreSeconds, SettledWork, "Computing that will never be reported, whether or not its deadline has passed",
        |cpu| Some(cpu.seconds(CpuUse::Lost))),
    value("cpu.aborted", CoreSeconds, SettledWork, "Computing of aborted tasks",
        |cpu| Some(cpu.seconds(CpuUse::Aborted))),
    value("cpu.redone", CoreSeconds, Work, "Computing that interruptions undid",
        |cpu| Some(cpu.seconds(CpuUse::Redone))),
    value("cpu.checkpoints", CoreSeconds, Work, "Time spent writing checkpoints and restarting from them",
        |cpu| Some(cpu.seconds(CpuUse::Checkpoints))),
    value("cpu.unsettled", CoreSeconds, Work, "Computing of tasks that are still running, or whose answers have not been judged",
        |cpu| Some(cpu.seconds(CpuUse::Unsettled))),
    value("waste", Share, SettledWork, "The share of the settled computing that is not `useful`",
        Cpu::waste),
    value("unsettled", Share, Work, "The share of all computing that is not settled",
        Cpu::unsettled),
];

/// Of the whole run and each workload.
#[rustfmt::skip]
pub static WORK: &[Entry<WorkloadTally>] = &[
    count("workunits.created", Scenario, "All workunits. Each link of a chain is one",
        |work| work.workunits.created),
    count("workunits.done", Work, "Those with a canonical answer",
        |work| work.workunits.done),
    count("workunits.failed", Work, "Those that were given up",
        |work| work.workunits.failed),
    count("workunits.unfinished", Work, "Those that are still open at the end",
        |work| work.workunits.unfinished()),
    count("workunits.wrong", Work, "Those done with a wrong canonical answer",
        |work| work.workunits.wrong),
    shown_as("Killed at requested time", count("workunits.killed", Work, "Those that failed by passing their requested time",
        |work| work.workunits.killed)),
    count("workunits.surplus", Work, "Those that were stopped because their batch had enough",
        |work| work.workunits.surplus),
    shown_as("Jobs dropped from the log", count("workunits.dropped", Work, "Jobs of a log that could not be replayed. They are not among those created",
        |work| work.workunits.dropped)),
    count("chains.created", Scenario, "All chains. A lone workunit is a chain of one",
        |work| work.chains.created),
    count("chains.done", Work, "Those whose last link is done",
        |work| work.chain_turnaround.count() as u32),
    count("chains.failed", Work, "Those whose last link failed",
        |work| work.chains.failed),
    count("chains.surplus", Work, "Those that were stopped because their batch had enough",
        |work| work.chains.surplus),
    count("chains.unfinished", Work, "Those that are still open at the end",
        |work| work.chains.unfinished_age.count() as u32),
    count("chains.wrong", Work, "Those done in which any link accepted a wrong answer",
        |work| work.chains.wrong),
    count("batches.created", Scenario, "All batches",
        |work| work.batches.created),
    count("batches.done", Work, "Those that ended with all the chains that they need",
        |work| work.batches.ended().count() as u32 - work.batches.failed),
    count("batches.failed", Work, "Those that ended with fewer, since some chain failed",
        |work| work.batches.failed),
    count("batches.unfinished", Work, "Those that have not ended",
        |work| work.batches.unfinished_age.count() as u32),
    value("batches.t50", Seconds, Finished(Batches), "The mean time until half of a batch is done, its failed chains aside. No data unless every batch got there",
        |work| milestone(&work.batches, 0)),
    value("batches.t90", Seconds, Finished(Batches), "The same for 90%",
        |work| milestone(&work.batches, 1)),
    value("batches.t99", Seconds, Completion(Batches), "The same for 99%",
        |work| milestone(&work.batches, 2)),
    value("batches.t100", Seconds, Completion(Batches), "The same for all of it, which is its end",
        |work| milestone(&work.batches, 3)),
    turnaround("batch_turnaround", Completion(Batches), "A batch's creation to its end, done or failed",
        |work| [work.batches.ended(), &work.batches.unfinished_age]),
    count("missed_deadlines", Work, "Tasks that passed their deadline, whether or not they were reported later",
        |work| work.missed_deadlines),
    shown_as("Credit granted", value("credit", Number, Work, "The credit that scripts granted",
        |work| Some(work.credit))),
    value("throughput", PerSecond, Work, "Chains done after the warm-up, whenever they were created, over the [time for which there was work](../model.md#measures)",
        |work| ratio(work.completions.into(), work.working_time.seconds())),
    turnaround("turnaround", Finished(Workunits), "A workunit's creation to its being done",
        |work| [&work.turnaround, &work.unfinished_age]),
    histogram("wait", Seconds, Finished(Workunits), "A workunit's creation to the first start of any of its tasks. It leaves out those sent before time zero",
        |work| &work.wait),
    turnaround("chain_turnaround", Finished(Chains), "The creation of a chain's first workunit to its last being done",
        |work| [&work.chain_turnaround, &work.chains.unfinished_age]),
    histogram("unfinished_age", Seconds, Work, "The age of each unfinished workunit at the end",
        |work| &work.unfinished_age),
    histogram("slowdown", Number, Finished(Workunits), "A workunit's turnaround over its canonical task's run time",
        |work| &work.slowdown),
    histogram("bounded_slowdown", Number, Finished(Workunits), "The same with a run time of at least `slowdown_bound`. It is at least 1",
        |work| &work.bounded_slowdown),
];

/// Of each batch of a workload's `in_progress`.
#[rustfmt::skip]
pub static OPEN_BATCH: &[Entry<Option<(Time, u32)>>] = &[
    value("finish", Seconds, Completion(Batches), "When it was over, done or failed, counted from time zero",
        |end| end.map(|(finish, _)| finish.seconds())),
    value("failed", Count, Work, "Its chains that failed after time zero. No data unless it is over",
        |end| end.map(|(_, failed)| failed.into())),
];

/// Of the whole run only.
#[rustfmt::skip]
pub static RUN: &[Entry<Tally>] = &[
    value("makespan", Seconds, Completion(Chains), "When the last workunit finished. No data if any is unfinished or still to arrive",
        |run| run.makespan.map(Time::seconds)),
    value("utilisation", Share, Work, "Core time spent computing, over that of all members of the project, on or off, in the [time measured](../model.md#measures)",
        |run| ratio(total(run, |group| group.computing), total(run, |group| group.capacity))),
    value("population.joined", Count, Scenario, "Workers that were ever part of the project",
        |run| Some(total(run, |group| group.joined.into()))),
    value("population.left", Count, Scenario, "Those of them that left it",
        |run| Some(total(run, |group| group.left.into()))),
    shown_as("Workers starved", value("population.starved", Count, Work, "Workers that held no task at their last request, and were refused or could have none of the unsent tasks",
        |run| Some(total(run, |group| group.starved.into())))),
    value("end", Seconds, Completion(Chains), "When the run ended",
        |run| Some(run.end.seconds())),
];

/// Of each group.
#[rustfmt::skip]
pub static GROUP: &[Entry<GroupTally>] = &[
    count("count", Scenario, "The group's workers",
        |group| group.workers),
    value("cores", Count, Scenario, "Their cores",
        |group| Some(group.cores as f64)),
    value("speed", Flops, Scenario, "The speed of all those cores together",
        |group| Some(group.speed)),
    count("joined", Scenario, "As `population.joined`",
        |group| group.joined),
    count("left", Scenario, "As `population.left`",
        |group| group.left),
    count("starved", Work, "As `population.starved`",
        |group| group.starved),
    value("utilisation", Share, Work, "As for the whole run",
        |group| ratio(group.computing, group.capacity)),
    value("credit", Number, Work, "The credit that scripts granted to the group",
        |group| Some(group.credit)),
    histogram("task_turnaround", Seconds, Finished(Workunits), "A task's sending to the return of its answer",
        |group| &group.task_turnaround),
];

/// Of the whole run and each group.
#[rustfmt::skip]
pub static BILL: &[Entry<Bill>] = &[
    shown_as("Energy", value("energy", Joules, Period, "What the workers drew, from the end of the warm-up to `duration`, or without one until the work was finished. No data without `power`",
        |bill| bill.energy)),
    shown_as("Carbon", value("carbon", Kilograms, Period, "The carbon dioxide emitted for that energy. No data without `carbon`",
        |bill| bill.carbon)),
    shown_as("Cost", value("cost", Number, Period, "The price of the workers' hours and of their energy over that time. No data without a price",
        |bill| bill.cost)),
];

/// Of a run that has a network.
#[rustfmt::skip]
pub static NETWORK: &[Entry<NetworkTally>] = &[
    shown_as("Data moved", value("network.bytes", Bytes, Work, "The data of the transfers that ended",
        |network| Some(network.bytes))),
    histogram("network.transfer_time", Seconds, Finished(Workunits), "How long each of them took",
        |network| &network.transfer_time),
];

/// Of each link of the network.
#[rustfmt::skip]
pub static LINK: &[Entry<LinkTally>] = &[
    value("bytes", Bytes, Period, "What the link carried, both ways",
        |link| Some(link.bytes)),
    value("utilisation", Share, Work, "The share of its busier direction's capacity that was used",
        |link| link.utilisation),
];

static COUNTER: Declaration = declare("custom.NAME", Number, Work, "A script's counter");
/// A script may well record its values as work finishes.
static RECORDED: Declaration =
    declare("custom.NAME.*", Number, Finished(Chains), "A script's histogram, series or curve");

/// The declaration of the metric with this path, in a new run or a stored one.
pub fn declaration_of(path: &[String]) -> &'static Declaration {
    fn find<T>(table: &'static [Entry<T>], path: &[&str]) -> Option<&'static Declaration> {
        let name = path.join(".");
        let family = name.rsplit_once('.').map(|(family, _figure)| family.trim_end_matches(FLOOR));
        table.iter().map(|entry| &entry.declaration).find(|it| it.name == name || Some(it.name) == family)
    }
    let of_tasks = |path: &[&str]| find(TASKS, path).or_else(|| find(CPU, path));
    let of_work = |path: &[&str]| of_tasks(path).or_else(|| find(WORK, path));
    let found = match &path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["custom", _] => Some(&COUNTER),
        ["workloads", _, "open_batches", _, rest @ ..] => find(OPEN_BATCH, rest),
        ["workloads", _, rest @ ..] => of_work(rest),
        ["workers", _, rest @ ..] => {
            of_tasks(rest).or_else(|| find(GROUP, rest)).or_else(|| find(BILL, rest))
        }
        ["network", "links", _, rest @ ..] => find(LINK, rest),
        path => of_work(path)
            .or_else(|| find(RUN, path))
            .or_else(|| find(BILL, path))
            .or_else(|| find(NETWORK, path)),
    };
    found.unwrap_or(&RECORDED)
}

/// A mean over only the batches that got that far would leave out the slow ones.
fn milestone(batches: &BatchTally, index: usize) -> Option<f64> {
    let times = &batches.milestones[index];
    times.mean().filter(|_| times.count() == u64::from(batches.created))
}

fn total(run: &Tally, of_group: fn(&GroupTally) -> f64) -> f64 {
    run.groups.iter().map(of_group).sum()
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}
