//! Holds each workunit back for as long as the server's daemons take to pass it on.
//!
//! Without this, the worker that reports a link would get the next one in the same request.

const LAG = param("lag", minutes(2));

fn accept(worker, task) {
    now() - task.workunit.created >= LAG
}
