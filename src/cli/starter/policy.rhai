//! Sends no more work to a worker whose failures outnumber its answers by too many.

// The scenario may set this, and so may `--set` and a sweep.
const PATIENCE = param("patience", 3);

// Called when a worker asks for work. `simdsl check scenario.ron` finds mistakes before a run.
fn admit(worker) {
    worker.errors + worker.timeouts - worker.returned < PATIENCE
}
