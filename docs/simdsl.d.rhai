// What simdsl's scripts can call, for editors that use the Rhai language server.
// Generated from src/script/api. Rewrite it with `UPDATE_DOCS=1 cargo test --lib reference`.

module static;

/// The run as a whole.
const run: Run;

/// At the top level, the scenario's value for a parameter, or else the default.
fn param(name: String, fallback: ?) -> ?;

/// At the top level, gives a value to a parameter of the files that are imported after this one.
fn fix_param(name: String, value: ?) -> ();

/// At the top level, adds a property to the run, or to each worker, record, workunit, chain or batch.
fn track(owner: String, name: String, initial: ?) -> ();

/// An empty map whose keys are integers, workers, tasks, workunits or batches.
fn dictionary() -> Dictionary;

/// The sum of its numbers.
fn sum(list: Array) -> ?;

/// Its least element.
fn min(list: Array) -> ?;

/// Its greatest element.
fn max(list: Array) -> ?;

/// One of its elements, at random.
fn sample(list: Array) -> ?;

/// So many of its elements in a random order, none twice.
fn sample(list: Array, count: int) -> Array;

/// Puts it in a random order, and returns it too.
fn shuffle(list: Array) -> Array;

/// Its number, from 0 through the groups in order.
fn get id(worker: Worker) -> int;

/// FLOPS a core.
fn get speed(worker: Worker) -> float;

/// How many it has. A task takes its workunit's `cores`.
fn get cores(worker: Worker) -> int;

/// Cores with no task running or queued.
fn get free_cores(worker: Worker) -> int;

/// Cores with no task running, whatever is queued.
fn get unused_cores(worker: Worker) -> int;

/// The name of its group.
fn get group(worker: Worker) -> String;

/// The name of its class.
fn get class(worker: Worker) -> String;

/// `"idle"` (able to compute), `"busy"` (with its owner) or `"off"`.
fn get state(worker: Worker) -> String;

/// Seconds that it has been idle so far.
fn get uptime(worker: Worker) -> float;

/// The tasks that it has, running and then queued.
fn get tasks(worker: Worker) -> Array;

/// The tasks on its cores, oldest first.
fn get running_tasks(worker: Worker) -> Array;

/// The tasks that it has not started, in the order that they came.
fn get queue(worker: Worker) -> Array;

/// The queue with the earliest `due` first.
fn get queue_by_due(worker: Worker) -> Array;

/// The running tasks likewise.
fn get running_by_due(worker: Worker) -> Array;

/// The queue with the least expected time left first.
fn get queue_by_time_left(worker: Worker) -> Array;

/// The running tasks likewise.
fn get running_by_time_left(worker: Worker) -> Array;

/// Tasks sent to it.
fn get sent(worker: Worker) -> int;

/// Tasks sent to it.
fn get sent(record: Record) -> int;

/// Tasks neither reported nor timed out.
fn get in_progress(worker: Worker) -> int;

/// Tasks neither reported nor timed out.
fn get in_progress(record: Record) -> int;

/// Answers that are valid, invalid or not yet judged.
fn get returned(worker: Worker) -> int;

/// Answers that are valid, invalid or not yet judged.
fn get returned(record: Record) -> int;

/// Answers judged valid.
fn get valid(worker: Worker) -> int;

/// Answers judged valid.
fn get valid(record: Record) -> int;

/// Answers judged invalid.
fn get invalid(worker: Worker) -> int;

/// Answers judged invalid.
fn get invalid(record: Record) -> int;

/// Tasks that reported an error.
fn get errors(worker: Worker) -> int;

/// Tasks that reported an error.
fn get errors(record: Record) -> int;

/// Tasks past their deadline. A late report takes one off.
fn get timeouts(worker: Worker) -> int;

/// Tasks past their deadline. A late report takes one off.
fn get timeouts(record: Record) -> int;

/// The same counts for one workload.
fn history(worker: Worker, workload: String) -> Record;

/// What the workload's estimates are multiplied by in the worker's expected times, backlog and requests: at first 1.
fn get time_factor(record: Record) -> float;

/// Sets it, for every script.
fn set time_factor(record: Record, value: float) -> ();

/// Makes it ask for work as soon as it is idle, or has `plan` called.
fn wake(worker: Worker) -> ();

/// Every worker.
fn workers() -> Array;

/// The workers of a group.
fn workers(group: String) -> Array;

/// The worker with this `id`.
fn worker(id: int) -> Worker;

/// The same as `sample(workers(), count)`.
fn sample_workers(count: int) -> Array;

/// The same for a group.
fn sample_workers(group: String, count: int) -> Array;

/// Idle workers that wait for work, for a free core or a buffer, longest idle first. With `plan`, only those that it pushes to.
fn idle_workers() -> Array;

/// The first `limit` of them.
fn idle_workers(limit: int) -> Array;

/// Whether it has a value for this trait.
fn has(worker: Worker, name: String) -> bool;

/// A trait that is a number. Schedulers may read only the `reported` ones.
fn number(worker: Worker, name: String) -> float;

/// A trait that is text.
fn text(worker: Worker, name: String) -> String;

/// In `on_start`, moves it to a class, which may be new.
fn set class(worker: Worker, value: String) -> ();

/// In `on_start`, moves it to a part of its class: from `"lab"` to `"lab/linux"`.
fn split_class(worker: Worker, part: String) -> ();

/// The part of its speed that it gives now, while idle.
fn get share(worker: Worker) -> float;

/// When it joined the project; infinite until it has.
fn get joined(worker: Worker) -> float;

/// Whether it has joined the project and not left.
fn get member(worker: Worker) -> bool;

/// The number of the first worker that has the same owner.
fn get owner(worker: Worker) -> int;

/// Whether all its tasks run at once.
fn get time_shared(worker: Worker) -> bool;

/// The credit granted to it.
fn get credit(worker: Worker) -> float;

/// Replies in a row that brought nothing, since a task last came or ended.
fn get empty_replies(worker: Worker) -> int;

/// The tasks that it has finished and kept back.
fn get unreported(worker: Worker) -> Array;

/// The core-seconds that its tasks are expected to need still.
fn get backlog(worker: Worker) -> float;

/// Whether its group runs that workload, and it has the resources for it.
fn runs(worker: Worker, workload: String) -> bool;

/// The seconds of computing that the task's estimate comes to on it.
fn expected_time(worker: Worker, task: Task) -> float;

/// The same for its true size.
fn true_time(worker: Worker, task: Task) -> float;

/// Wakes it after a delay. This cancels any earlier `wake_in` for it.
fn wake_in(worker: Worker, seconds: float) -> ();

/// Whether it has ever run.
fn get started(task: Task) -> bool;

/// When it first ran; infinite until it has.
fn get started_at(task: Task) -> float;

/// The seconds of computing that it has had and kept.
fn get progress(task: Task) -> float;

/// The share of its work that it has done and kept, as a client would report it.
fn get fraction_done(task: Task) -> float;

/// Returns it to the server's queue with its last checkpoint. False if it is a spare, is no longer awaited, or is not queued or running.
fn migrate(task: Task) -> bool;

/// Moves it to that worker in the same way, even if it is a spare. False too if that worker may not have it.
fn migrate(task: Task, worker: Worker) -> bool;

/// Puts it back at the head of its worker's queue, as of its last checkpoint.
fn preempt(task: Task) -> ();

/// Ends it now with an error, if a worker holds it.
fn crash(task: Task) -> ();

/// Returns it to the server's queue, if it is in progress and has not started.
fn recall(task: Task) -> bool;

/// Adds to the credit of its worker.
fn grant(task: Task, credit: float) -> ();

/// Puts a number in the messages between it and the server, where any script may read it until it is replaced.
fn tell(worker: Worker, name: String, value: float) -> ();

/// The last number of that name, or `fallback` if no script has told one.
fn told(worker: Worker, name: String, fallback: float) -> float;

/// Whether it is in progress, though its worker no longer has it.
fn get lost(task: Task) -> bool;

/// Gives a lost task to its worker again, to start afresh, with so many seconds from now. `on_send` is not called.
fn resend(task: Task, deadline: float) -> ();

/// The slots of the server's `cache`, or 0 if it has none.
fn cache_slots() -> int;

/// In `on_start`, replaces the `cache`. The list has one number for all workloads together, or one for each.
fn set_cache(slots: Array) -> ();

/// In `allowance`, has this request take the tasks of each priority from that far through the cache and round, not oldest first.
fn scan_from(share: float) -> ();

/// How its tasks would run on so many cores, in the order that they came, by their estimates and progress. `limits` has the most that run at once for each workload, or is empty.
fn outlook(worker: Worker, cores: int, limits: Array) -> Outlook;

/// The same for the tasks that need a resource, on all that it has of that.
fn outlook(worker: Worker, resource: String, limits: Array) -> Outlook;

/// The seconds of computing until something is unused.
fn get saturated(outlook: Outlook) -> float;

/// The seconds of computing until the last task starts.
fn get last_start(outlook: Outlook) -> float;

/// The core-seconds, or those of the resource, that are left unused in so many seconds of computing.
fn unused(outlook: Outlook, seconds: float) -> float;

/// How many tasks end less than `margin` before they are due, if the worker computes for that share of the time.
fn late(outlook: Outlook, available: float, margin: float) -> int;

/// The seconds of computing for which those tasks alone would leave nothing unused.
fn late_time(outlook: Outlook, available: float, margin: float) -> float;

/// The names of the resources.
fn resources() -> Array;

/// How much of it the worker has. Data is in bytes.
fn capacity(worker: Worker, resource: String) -> float;

/// How much no task holds or is queued to start with.
fn free(worker: Worker, resource: String) -> float;

/// How much no running task holds, whatever is queued.
fn unused(worker: Worker, resource: String) -> float;

/// The seconds for which its tasks are expected to keep all of that resource in use.
fn resource_backlog(worker: Worker, resource: String) -> float;

/// How much each of its tasks holds.
fn needs(workunit: Workunit, resource: String) -> float;

/// The same for any task of a workload.
fn workload_needs(workload: String, resource: String) -> float;

/// How many tasks of it the worker's free cores and resources are enough for.
fn room(worker: Worker, workunit: Workunit) -> int;

/// Whether that is at least one.
fn has_room(worker: Worker, workunit: Workunit) -> bool;

/// The cores to plan for a task of it: its own, or the worker's cores over the tasks that its resources allow at once.
fn width(worker: Worker, workunit: Workunit) -> int;

/// Whether it is queued on a worker whose running tasks hold a resource that it needs.
fn get lacks_resources(task: Task) -> bool;

/// Undoes `switch_off`. It does not end a period that a trace or a `next_state` gave.
fn switch_on(worker: Worker) -> ();

/// The same, but it is `"busy"` for so long first.
fn switch_on(worker: Worker, boot_seconds: float) -> ();

/// Keeps it off. Its tasks wait, as of their last checkpoints.
fn switch_off(worker: Worker) -> ();

/// False from `switch_off` until `switch_on`.
fn get switched_on(worker: Worker) -> bool;

/// Whether it is switched on, and its boot time is not over.
fn get booting(worker: Worker) -> bool;

/// The part of its speed that scripts let it give: at first 1.
fn get throttle(worker: Worker) -> float;

/// Sets it from now on. It multiplies the shares of other layers.
fn set throttle(worker: Worker, value: float) -> ();

/// The watts that it draws now.
fn get power(worker: Worker) -> float;

/// Changes one entry of its group's `power`, for this worker from now on.
fn set_power(worker: Worker, key: String, watts: float) -> ();

/// What an hour of it costs now.
fn get price(worker: Worker) -> float;

/// Whether any group has `power` or a `price`.
fn get has_bills(run: Run) -> bool;

/// The joules used since the warm-up.
fn get energy(run: Run) -> float;

/// The kilograms of carbon emitted since then.
fn get carbon(run: Run) -> float;

/// The cost since then.
fn get cost(run: Run) -> float;

/// The names of the signals.
fn signals() -> Array;

/// Its value now, in base units: for carbon, kilograms a kWh.
fn signal(signal: String) -> float;

/// Its value at a time. Schedulers see the future only of a signal that repeats, unless they are an `oracle`.
fn signal(signal: String, time: float) -> float;

/// The first later time at which it takes its next value, or infinity.
fn next_step(signal: String, after: float) -> float;

/// Its number, from 0 in order of creation.
fn get id(task: Task) -> int;

/// False once its workunit is forgotten.
fn get exists(task: Task) -> bool;

/// The workunit that it is a copy of.
fn get workunit(task: Task) -> Workunit;

/// The name of its workload.
fn get workload(task: Task) -> String;

/// Its estimated size in FLOP.
fn get estimate(task: Task) -> float;

/// Its true size in FLOP.
fn get size(task: Task) -> float;

/// Its state, by the name that reports give it, such as `"timed_out"`. An answer is `"pending"` until it is judged.
fn get state(task: Task) -> String;

/// The worker that it was sent to.
fn get worker(task: Task) -> Worker;

/// When it was sent. It is negative if that was before time zero.
fn get sent_at(task: Task) -> float;

/// When it times out; infinite without a deadline.
fn get due(task: Task) -> float;

/// The seconds from its sending until then.
fn get deadline(task: Task) -> float;

/// Sets it for this task alone, as in `on_send`. It does nothing to a task that is no longer in progress.
fn set deadline(task: Task, value: float) -> ();

/// Whether it has a core now.
fn get running(task: Task) -> bool;

/// The seconds of computing that its answer took.
fn get cpu_time(task: Task) -> float;

/// The FLOP that its answer covers: less than the size if it met its time limit.
fn get work(task: Task) -> float;

/// Whether it came from `send_spare`.
fn get spare(task: Task) -> bool;

/// Its workunit's overhead, or 0 if that is waived.
fn get overhead(task: Task) -> float;

/// Excuses it from the overhead, if it has not started. A recall undoes this.
fn waive_overhead(task: Task) -> ();

/// Judges a pending answer invalid by itself. Its workunit replaces it.
fn reject(task: Task) -> ();

/// Sets a pending answer aside unjudged, and so makes it `"aborted"`. An open workunit replaces it.
fn dismiss(task: Task) -> ();

/// Whether it was judged valid.
fn get valid(task: Task) -> bool;

/// Whether there was another answer when it was judged.
fn get compared(task: Task) -> bool;

/// Whether its answer is really right.
fn get correct(task: Task) -> bool;

/// Whether two answers to one workunit are within its tolerance.
fn agrees(task: Task, other: Task) -> bool;

/// How far apart they are; infinite if either matches no other.
fn distance(task: Task, other: Task) -> float;

/// Cancels it, or stops it at once. An open workunit replaces it.
fn abort(task: Task) -> ();

/// The server's queue: higher priority first, then older first.
fn unsent() -> Array;

/// The first `limit` of them.
fn unsent(limit: int) -> Array;

/// The tasks on the cores of all workers, oldest first.
fn running_tasks() -> Array;

/// Whether `send` would allow it.
fn can_send(task: Task, worker: Worker) -> bool;

/// Puts an unsent task in a worker's queue.
fn send(task: Task, worker: Worker) -> ();

/// Its number, from 0 in order of creation.
fn get id(workunit: Workunit) -> int;

/// False once it is finished and its last task has ended.
fn get exists(workunit: Workunit) -> bool;

/// The name of its workload.
fn get workload(workunit: Workunit) -> String;

/// When it was created.
fn get created(workunit: Workunit) -> float;

/// Its place in its chain, from 0.
fn get link(workunit: Workunit) -> int;

/// Whether it is neither done nor failed.
fn get open(workunit: Workunit) -> bool;

/// All of its tasks, oldest first.
fn get tasks(workunit: Workunit) -> Array;

/// Its tasks that have answered, oldest first.
fn get results(workunit: Workunit) -> Array;

/// How many have answered.
fn get returned(workunit: Workunit) -> int;

/// How many are unsent or in progress.
fn get outstanding(workunit: Workunit) -> int;

/// How many answers match this one, itself included.
fn agreeing(workunit: Workunit, task: Task) -> int;

/// The task whose answer was accepted.
fn get canonical(workunit: Workunit) -> Task;

/// Why it failed, such as `"max_errors"`, or `""`.
fn get failure(workunit: Workunit) -> String;

/// When the first link of its chain was created.
fn get chain_created(workunit: Workunit) -> float;

/// Whether it continues from the result of an earlier link of its chain.
fn get resumes(workunit: Workunit) -> bool;

/// The worker that gave that answer.
fn get origin(workunit: Workunit) -> Worker;

/// Its name in the file that it comes from, or `""`.
fn get name(workunit: Workunit) -> String;

/// How many of its parents are not done.
fn get waiting_for(workunit: Workunit) -> int;

/// The workunits that wait for it.
fn get children(workunit: Workunit) -> Array;

/// Makes a new workunit wait for the parent's chain, and fail if that does.
fn after(workunit: Workunit, parent: Workunit) -> ();

/// In `on_done` or `on_failed`, makes the same link of its chain again.
fn retry(workunit: Workunit) -> Workunit;

/// Whether `send_spare` would allow it.
fn can_spare(workunit: Workunit, worker: Worker) -> bool;

/// Sends an extra copy. Its answer counts, but the workunit does not wait for it, and does not replace it if it fails.
fn send_spare(workunit: Workunit, worker: Worker) -> Task;

/// Makes a workunit, whose settings can be changed at once.
fn submit(workload: String) -> Workunit;

/// A further draw of that workload's `size`.
fn draw_size(workload: String) -> float;

/// In `on_done` or `on_failed`, makes the next link of its chain, with the same settings.
fn follow(workunit: Workunit) -> Workunit;

/// Adds copies, if it is open.
fn add_tasks(workunit: Workunit, count: int) -> ();

/// Has `validate` called for it after this hook, if it is then open and has an answer.
fn revalidate(workunit: Workunit) -> ();

/// Makes it fail, if it is open. Tasks already sent run on.
fn abort(workunit: Workunit) -> ();

/// Sets it. Tasks that have already used the old value are not affected.
fn set size(workunit: Workunit, value: float) -> ();

/// Its true size in FLOP, on each of its cores.
fn get size(workunit: Workunit) -> float;

/// Sets it. Tasks that have already used the old value are not affected.
fn set estimate(workunit: Workunit, value: float) -> ();

/// The size that schedulers see. Setting `size` leaves it as it is.
fn get estimate(workunit: Workunit) -> float;

/// Sets it. Tasks that have already used the old value are not affected.
fn set tolerance(workunit: Workunit, value: float) -> ();

/// Answers this close to each other match.
fn get tolerance(workunit: Workunit) -> float;

/// Sets it. Tasks that have already used the old value are not affected.
fn set deadline(workunit: Workunit, value: float) -> ();

/// The seconds that each task has from its sending, or infinity.
fn get deadline(workunit: Workunit) -> float;

/// Sets it. Tasks that have already used the old value are not affected.
fn set time_limit(workunit: Workunit, value: float) -> ();

/// After computing this long, a task answers for the work that it has done.
fn get time_limit(workunit: Workunit) -> float;

/// Sets it. Tasks that have already used the old value are not affected.
fn set requested(workunit: Workunit, value: float) -> ();

/// After computing this long, a task is killed and the workunit fails.
fn get requested(workunit: Workunit) -> float;

/// Sets it. Tasks that have already used the old value are not affected.
fn set overhead(workunit: Workunit, value: float) -> ();

/// Seconds added to each task's run time.
fn get overhead(workunit: Workunit) -> float;

/// Sets it. Tasks that have already used the old value are not affected.
fn set checkpoint(workunit: Workunit, value: float) -> ();

/// The seconds of computing between checkpoints. With 0 an interruption loses nothing, and with `forever()` everything.
fn get checkpoint(workunit: Workunit) -> float;

/// The seconds that each checkpoint takes.
fn get checkpoint_cost(workunit: Workunit) -> float;

/// The seconds that a task takes to resume.
fn get restart_cost(workunit: Workunit) -> float;

/// Sets it. Tasks that have already used the old value are not affected.
fn set cores(workunit: Workunit, value: int) -> ();

/// The cores that each task takes.
fn get cores(workunit: Workunit) -> int;

/// Sets it. Tasks that have already used the old value are not affected.
fn set quorum(workunit: Workunit, value: int) -> ();

/// How many answers its validator should wait for. It gets at least as many tasks.
fn get quorum(workunit: Workunit) -> int;

/// Sets it. Tasks that have already used the old value are not affected.
fn set replicas(workunit: Workunit, value: int) -> ();

/// How many tasks it keeps. Lowering it removes none.
fn get replicas(workunit: Workunit) -> int;

/// Sets it. Tasks that have already used the old value are not affected.
fn set max_errors(workunit: Workunit, value: int) -> ();

/// It fails with more errors than this.
fn get max_errors(workunit: Workunit) -> int;

/// Sets it. Tasks that have already used the old value are not affected.
fn set max_successes(workunit: Workunit, value: int) -> ();

/// It fails with more answers than this and no verdict.
fn get max_successes(workunit: Workunit) -> int;

/// Sets it. Tasks that have already used the old value are not affected.
fn set max_total(workunit: Workunit, value: int) -> ();

/// It fails when it needs more tasks than this.
fn get max_total(workunit: Workunit) -> int;

/// Sets it. Tasks that have already used the old value are not affected.
fn set awaits_late_answers(workunit: Workunit, value: bool) -> ();

/// If set, passing `max_errors` or `max_total` fails it only once the tasks on workers can no longer make a quorum.
fn get awaits_late_answers(workunit: Workunit) -> bool;

/// Whether it has passed one of them, and so gets no more tasks.
fn get out_of_tasks(workunit: Workunit) -> bool;

/// Sets it. Tasks that have already used the old value are not affected.
fn set kept_apart(workunit: Workunit, value: String) -> ();

/// Who gets at most one of its tasks: `"owners"`, `"workers"` or `"nothing"`. The default, `"replicas"`, is owners if it is replicated.
fn get kept_apart(workunit: Workunit) -> String;

/// Sets it. Tasks that have already used the old value are not affected.
fn set priority(workunit: Workunit, value: float) -> ();

/// Higher is sent first.
fn get priority(workunit: Workunit) -> float;

/// Sets it. Tasks that have already used the old value are not affected.
fn set class(workunit: Workunit, value: String) -> ();

/// The only class of worker that gets its tasks, or `""` for any.
fn get class(workunit: Workunit) -> String;

/// The names of the traits that any workload has.
fn job_traits() -> Array;

/// Whether it has a value for this trait.
fn has(workunit: Workunit, name: String) -> bool;

/// A trait that is a number.
fn number(workunit: Workunit, job_trait: String) -> float;

/// Any trait as text, so that a log's user 7 is `"7"`.
fn text(workunit: Workunit, job_trait: String) -> String;

/// Changes a trait that some workload has, for every script and for the later links of its chain.
fn set_trait(workunit: Workunit, job_trait: String, value: float) -> ();

/// The same with text.
fn set_trait(workunit: Workunit, job_trait: String, value: String) -> ();

/// Makes a batch of workunits, each as `submit` would.
fn submit_batch(workload: String, count: int) -> Batch;

/// Whether it belongs to a batch.
fn get in_batch(workunit: Workunit) -> bool;

/// The batch that it belongs to.
fn get batch(workunit: Workunit) -> Batch;

/// Its number, from 0 in order of creation.
fn get id(batch: Batch) -> int;

/// False once its last workunit is forgotten.
fn get exists(batch: Batch) -> bool;

/// The name of its workload.
fn get workload(batch: Batch) -> String;

/// When it was created.
fn get created(batch: Batch) -> float;

/// How many chains it has. A lone workunit is a chain of one.
fn get chains(batch: Batch) -> int;

/// How many are done.
fn get done(batch: Batch) -> int;

/// How many have failed.
fn get failed(batch: Batch) -> int;

/// Whether it still waits for a chain.
fn get open(batch: Batch) -> bool;

/// How many chains must be done for it to be; at first all.
fn get needed(batch: Batch) -> int;

/// Once that many are done, the rest are dropped as surplus.
fn set needed(batch: Batch, value: int) -> ();

/// Fails all of its open workunits, and stops their tasks.
fn abort(batch: Batch) -> ();

/// Its open workunits. This looks at every chain.
fn get workunits(batch: Batch) -> Array;

/// The unsent tasks that it may be sent, in the queue's order.
fn waiting(worker: Worker) -> Array;

/// The first `limit` of them.
fn waiting(worker: Worker, limit: int) -> Array;

/// The first of them that takes at most so many cores and would end by then if it started now, in a list that may be empty.
fn first_waiting(worker: Worker, cores: int, end: float) -> Array;

/// The seconds to allow for it: its requested time, or without one its expected time.
fn planned_time(worker: Worker, workunit: Workunit) -> float;

/// Its free cores and resources from now on, if each task that it holds takes its planned time.
fn get profile(worker: Worker) -> Profile;

/// The fewest cores that are free in that stretch; with 0 seconds, at `start`.
fn free(profile: Profile, start: float, seconds: float) -> int;

/// The first time from then on at which so many cores stay free for so long, or infinity.
fn earliest(profile: Profile, cores: int, from: float, seconds: float) -> float;

/// The same for a workunit's cores and resources.
fn earliest(profile: Profile, workunit: Workunit, from: float, seconds: float) -> float;

/// Whether those are free all through that stretch.
fn fits(profile: Profile, workunit: Workunit, start: float, seconds: float) -> bool;

/// The first later time at which what is free changes, or infinity.
fn next_change(profile: Profile, after: float) -> float;

/// A copy with these cores taken, which may go below zero.
fn minus(profile: Profile, cores: int, start: float, seconds: float) -> Profile;

/// A copy with these cores given back.
fn plus(profile: Profile, cores: int, start: float, seconds: float) -> Profile;

/// A copy with a workunit's cores and resources taken.
fn minus(profile: Profile, workunit: Workunit, start: float, seconds: float) -> Profile;

/// A copy with them given back.
fn plus(profile: Profile, workunit: Workunit, start: float, seconds: float) -> Profile;

/// Whether the scenario has a `sensor`.
fn get has_sensor(run: Run) -> bool;

/// The seconds between samples.
fn get sensor_period(run: Run) -> float;

/// Its samples from the last so many seconds, oldest first.
fn sensed_states(worker: Worker, seconds: float) -> Array;

/// The part of its speed that it gave at each of them: 0 while busy or off.
fn sensed_cpu(worker: Worker, seconds: float) -> Array;

/// The last sample at or before a time, or `""` if that is not kept or the time is yet to come.
fn state_at(worker: Worker, time: float) -> String;

/// At the top level, prepares `true_finish`. It needs `oracle: true`.
fn foresee() -> ();

/// When the task would end if it had a core from now on and lost no work; infinite if not within the run.
fn true_finish(worker: Worker, task: Task) -> float;

/// This script's forecaster of that name, made on first use.
fn forecaster(name: String) -> Forecaster;

/// One of a family, such as one for each worker. The one above is number 0.
fn forecaster(name: String, number: int) -> Forecaster;

/// Fed by the sensor with the part of its speed that the worker gave: 0 while busy or off.
fn get cpu(worker: Worker) -> Forecaster;

/// Gives it the next value.
fn observe(forecaster: Forecaster, value: float) -> ();

/// The winning method's forecast of the next value, or `fallback` before the first.
fn next(forecaster: Forecaster, fallback: float) -> float;

/// The same from one method, such as `"median_5"`.
fn next(forecaster: Forecaster, fallback: float, method: String) -> float;

/// The winning method's mean absolute error so far; 0 before the second value.
fn get error(forecaster: Forecaster) -> float;

/// The same for one method.
fn error_of(forecaster: Forecaster, method: String) -> float;

/// The method with the least error so far.
fn get method(forecaster: Forecaster) -> String;

/// How many values it has had.
fn get observations(forecaster: Forecaster) -> int;

/// Its status for `horizon` seconds, in slots of `period` starting with the present one.
fn predict(worker: Worker, method: String, horizon: float, period: float) -> Forecast;

/// A forecast of your own, of slots starting with the present one. Its accuracy is 0 until you give one.
fn expect(worker: Worker, method: String, statuses: Array, period: float) -> Forecast;

/// A copy that claims this accuracy.
fn with_accuracy(forecast: Forecast, share: float) -> Forecast;

/// The likeliest status in each slot.
fn get statuses(forecast: Forecast) -> Array;

/// The chance of being idle in each slot.
fn get idle_chances(forecast: Forecast) -> Array;

/// The worker that it is about.
fn get worker(forecast: Forecast) -> Worker;

/// When it was made.
fn get made(forecast: Forecast) -> float;

/// When its first slot begins.
fn get start(forecast: Forecast) -> float;

/// When its last slot ends.
fn get end(forecast: Forecast) -> float;

/// The seconds in a slot.
fn get period(forecast: Forecast) -> float;

/// The share of recent samples that its method got right when trained without them.
fn get accuracy(forecast: Forecast) -> float;

/// The method that made it. With under two days of history that is `"present"`, which holds the present state.
fn get method(forecast: Forecast) -> String;

/// The share of the samples taken since it was made that it got right, or `fallback` if none is kept.
fn score(forecast: Forecast, fallback: float) -> float;

/// The names of the sites. Without a network there is one, `""`.
fn sites() -> Array;

/// The names of the links.
fn links() -> Array;

/// The name of its site.
fn get site(worker: Worker) -> String;

/// Bytes a second of its own line; infinite if it has none.
fn get line(worker: Worker) -> float;

/// The site that inputs come from and outputs go to.
fn get server(run: Run) -> String;

/// Changes it, for transfers that are not yet queued.
fn move_server(site: String) -> ();

/// The seconds before a transfer between two sites flows.
fn latency(from: String, to: String) -> float;

/// The bytes a second that a lone transfer would get now; infinite within a site.
fn bandwidth(from: String, to: String) -> float;

/// Sets a link to this multiple of the bandwidth that the scenario gives it. At 0 it is down.
fn scale_link(link: String, factor: float) -> ();

/// In bytes.
fn file_size(file: String) -> float;

/// The sites that have it now.
fn file_sites(file: String) -> Array;

/// Whether a copy that is fetched stays for later tasks.
fn file_kept(file: String) -> bool;

/// The site that it would come from by default.
fn nearest_copy(file: String, site: String) -> String;

/// The bytes of a file that have yet to reach its site, or with a line its own disk.
fn lacks(worker: Worker, file: String) -> float;

/// Starts a copy to a site, unless one is there or on its way.
fn stage(file: String, site: String) -> ();

/// In the instant that it is sent, chooses the site that one of its files comes from.
fn fetch(task: Task, file: String, site: String) -> ();

/// Makes a sent task wait for further bytes from a site before it starts.
fn receive(task: Task, bytes: float, site: String) -> ();

/// Whether its worker has all that it needs to start it.
fn get has_inputs(task: Task) -> bool;

/// Whether one of its inputs is being downloaded, which a `recall` would cancel.
fn get downloading(task: Task) -> bool;

/// The bytes that each task downloads from the server.
fn get input(workunit: Workunit) -> float;

/// Sets it. Tasks that have already used the old value are not affected.
fn set input(workunit: Workunit, value: float) -> ();

/// The bytes that each answer uploads to it.
fn get output(workunit: Workunit) -> float;

/// Sets it. Tasks that have already used the old value are not affected.
fn set output(workunit: Workunit, value: float) -> ();

/// A further draw of that workload's `input`, or 0 if it has none.
fn draw_input(workload: String) -> float;

/// The same for its `output`.
fn draw_output(workload: String) -> float;

/// The files that its tasks need at hand to start.
fn get reads(workunit: Workunit) -> Array;

/// Adds one.
fn read(workunit: Workunit, file: String) -> ();

/// The files that its answers make.
fn get writes(workunit: Workunit) -> Array;

/// Adds one.
fn write(workunit: Workunit, file: String) -> ();

/// As for a task, before the workunit has any.
fn expected_time(worker: Worker, workunit: Workunit) -> float;

/// Whether a task of the workunit could be sent to it.
fn can_run(worker: Worker, workunit: Workunit) -> bool;

/// Whether two workunits have the same workload, class, cores and data, and the same expected time on every worker.
fn resembles(workunit: Workunit, other: Workunit) -> bool;

/// Accepts this answer. Those that match it are valid.
fn canonical(task: Task) -> Verdict;

/// Asks for more tasks.
fn more(count: int) -> Verdict;

/// Waits for the next answer.
fn undecided() -> Verdict;

/// Makes the workunit fail.
fn give_up() -> Verdict;

/// A right answer that rounding has moved from the exact one.
fn correct(offset: float) -> Outcome;

/// A wrong answer this far from the exact one. Equal offsets match.
fn wrong(offset: float) -> Outcome;

/// An error after this share of the run time.
fn crash(share: float) -> Outcome;

/// An abort by the volunteer after this share of the run time. It is no error.
fn abandon(share: float) -> Outcome;

/// A period in which the worker can compute.
fn idle(seconds: float) -> Period;

/// A period in which its owner uses it.
fn busy(seconds: float) -> Period;

/// A period in which it is off.
fn off(seconds: float) -> Period;

/// In `next_state`, the state that this script gave last, or `""` at the start.
fn last_state() -> String;

/// In `next_state`, limits the worker to this part of its speed for the period.
fn give_share(share: float) -> ();

/// In `accept`, makes a refusal hold for the later tasks of the same workload, class and priority.
fn pass_over() -> ();

/// A request for tasks of one workload.
fn ask(count: int, workload: String) -> Request;

/// A request for this many estimated core-seconds, and at least for the free cores.
fn ask_seconds(seconds: float) -> Request;

/// The same, of one workload.
fn ask_seconds(seconds: float, workload: String) -> Request;

/// A call that asks for no task. Unlike a request for 0, it carries the reports, and `on_request` hears of it.
fn ask_nothing() -> Request;

/// Seconds since the start of the run.
fn now() -> float;

/// The seconds from Monday midnight to time zero: 0, unless data files give the run a date or a later start.
fn get week_offset(run: Run) -> float;

/// Ends the run with an error at this line unless it is true.
fn assert(condition: bool) -> ();

/// The same, with a string or another value to show.
fn assert(condition: bool, message: ?) -> ();

/// The names of the workloads.
fn workloads() -> Array;

/// At the top level, limits `plan` to these groups; the others pull.
fn push_to(groups: Array) -> ();

/// Takes the server down: it hears no report or request, and `plan` is not called.
fn outage(seconds: float) -> ();

/// Calls a function of the [program that embeds simdsl](../library.md#functions-for-scripts).
fn external(function: String, arguments: Array) -> float;

/// False during an outage.
fn get server_up(run: Run) -> bool;

/// False after `arrivals_until`, when whatever a script submits is discarded.
fn get accepts_work(run: Run) -> bool;

/// The length of the server's queue.
fn get unsent_tasks(run: Run) -> int;

/// Workunits neither done nor failed.
fn get open_workunits(run: Run) -> int;

/// At the top level, declares a sum to report.
fn counter(name: String) -> ();

/// At the top level, declares a value to report over time.
fn series(name: String) -> ();

/// At the top level, declares values to summarise.
fn histogram(name: String) -> ();

/// At the top level, declares values to summarise at each of some points, such as hours.
fn curve(name: String, axis: String, points: Array) -> ();

/// The same for points that have names.
fn curve(name: String, axis: String, points: Array) -> ();

/// Adds one to a counter.
fn count(metric: String) -> ();

/// Adds to a counter.
fn count(metric: String, amount: float) -> ();

/// Adds a value to a series or a histogram.
fn record(metric: String, value: float) -> ();

/// Adds a value to a point of a curve.
fn record(metric: String, point: float, value: float) -> ();

/// The same for a point that has a name.
fn record(metric: String, point: String, value: float) -> ();

/// Calls this script's `on_timer(name)` once, after a delay.
fn set_timer(name: String, seconds: float) -> Timer;

/// The same for `on_timer(name, payload)`, which gets a copy of any value but a closure.
fn set_timer(name: String, seconds: float, payload: ?) -> Timer;

/// Keeps it from going off, if it has not yet. A run does not wait for a cancelled timer.
fn cancel_timer(timer: Timer) -> ();

/// Does nothing, so state that holds a timer can start as `()`.
fn cancel_timer(timer: ()) -> ();

/// Whether it has neither gone off nor been cancelled.
fn get pending(timer: Timer) -> bool;

/// If the condition is false, says that the script needs `need`: as an error at the top level, and as a warning in a hook.
fn require(condition: bool, need: String) -> ();

/// At the top level, says that the script needs a batch.
fn require_batch() -> ();

/// At the top level, says that it needs work with a deadline.
fn require_deadline() -> ();

/// The names of the worker groups.
fn groups() -> Array;

/// The names of the classes that there are so far.
fn classes() -> Array;

/// How many workers the scenario has.
fn worker_count() -> int;

/// How many a group has.
fn worker_count(group: String) -> int;

/// Whether every group has this trait and the script may read it. A group's script asks about its own group.
fn has_trait(name: String) -> bool;

/// The same for one group.
fn has_trait(group: String, name: String) -> bool;

/// Whether the trait can be compared with a quantity such as `"8 GB"`: no group gives it in another dimension, or without a unit.
fn trait_fits(name: String, value: String) -> bool;

/// The same for a plain number. Zero can be compared with any trait.
fn trait_fits(name: String, value: float) -> bool;

/// The same number, marked as a time for `param`.
fn seconds(count: float) -> float;

/// As seconds.
fn minutes(count: float) -> float;

/// As seconds.
fn hours(count: float) -> float;

/// As seconds.
fn days(count: float) -> float;

/// A value with a unit, such as `"3 GFLOPS"`, in seconds, FLOP, FLOPS, bytes or bytes a second.
fn quantity(text: String) -> float;

/// An infinite length of time.
fn forever() -> float;

/// Fails, naming the value, unless it is from 0 to 1.
fn require_share(name: String, value: float) -> ();

/// The value that has this share of the others below it: 0.5 gives the upper median.
fn quantile(values: Array, share: float) -> float;

/// Their indexes, from the highest score to the lowest. Equal scores keep their order.
fn ranked(scores: Array) -> Array;

/// Uniform from 0 up to 1, and the same in every script that reads it.
fn get common_draw(workunit: Workunit) -> float;

/// Uniform from 0 up to 1.
fn random() -> float;

/// One of the integers from 0 up to `count`.
fn random(count: int) -> int;

/// True with this probability.
fn chance(probability: float) -> bool;

/// A count drawn from the Poisson distribution with this mean.
fn poisson(mean: float) -> int;

/// As in a scenario.
fn fixed(value: float) -> Distribution;

/// As in a scenario.
fn exponential(mean: float) -> Distribution;

/// As in a scenario.
fn uniform(min: float, max: float) -> Distribution;

/// As in a scenario.
fn normal(mean: float, stddev: float) -> Distribution;

/// As in a scenario.
fn log_normal(median: float, sigma: float) -> Distribution;

/// As in a scenario.
fn weibull(shape: float, scale: float) -> Distribution;

/// As in a scenario.
fn gamma(shape: float, scale: float) -> Distribution;

/// As in a scenario.
fn beta(alpha: float, beta: float) -> Distribution;

/// As in a scenario.
fn pareto(shape: float, scale: float) -> Distribution;

/// Its mean, which may be infinite.
fn get mean(distribution: Distribution) -> float;

/// A random value.
fn draw(distribution: Distribution) -> float;

/// What is left of a period that is met at a random moment.
fn residual(distribution: Distribution) -> float;
