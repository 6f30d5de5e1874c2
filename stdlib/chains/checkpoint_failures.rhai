//! Makes a link fail to load the checkpoint that another worker wrote.
//!
//! Attach it to workers. The chance is `alike` if the two have the same class and `app_version`, a
//! trait that they need not have, and otherwise `unlike`. The error comes after the share `after` of the
//! link's run time.

const ALIKE = param("alike", 0.02);
const UNLIKE = param("unlike", 1.0);
const AFTER = param("after", 0.01);

require_share("alike", ALIKE);
require_share("unlike", UNLIKE);
require_share("after", AFTER);

track("run", "has_resumed", false);

fn on_end() { require(run.has_resumed, "chains whose links resume from one another, as under `fixed_length`"); }

fn outcome(worker, task) {
    let workunit = task.workunit;
    if workunit.resumes { run.has_resumed = true; }
    if !workunit.resumes || workunit.origin == worker {
        return "correct";
    }
    let writer = workunit.origin;
    let alike = writer.class == worker.class && version(writer) == version(worker);
    if chance(if alike { ALIKE } else { UNLIKE }) { crash(AFTER) } else { "correct" }
}

fn version(worker) {
    if worker.has("app_version") { worker.text("app_version") } else { "" }
}
