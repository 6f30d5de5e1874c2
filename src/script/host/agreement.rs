//! Counting the answers that match one, without comparing it with each of many.

use crate::model::{Outcome, Status, TaskId, TaskState, WorkunitId, World};

/// With no more tasks than this, comparing is quicker than sorting.
const FEW_TASKS: usize = 8;

/// The answers of the workunit that was last asked about, in order.
#[derive(Default)]
pub struct SortedAnswers {
    /// The workunit, whether it was open, and the run's counts of answers, one of which moves whenever its answers do.
    as_of: Option<(WorkunitId, bool, [u32; 4])>,
    offsets: Vec<f64>,
}

/// `None` for an answer that matches no other.
fn offset(world: &World, task: TaskId) -> Option<f64> {
    let (Outcome::Correct(offset) | Outcome::Wrong(offset)) = world.tasks[task].outcome else { return None };
    offset.is_finite().then_some(offset)
}

impl SortedAnswers {
    /// How many of its workunit's answers match that of a task.
    pub fn agreeing(&mut self, world: &World, task: TaskId) -> usize {
        let id = world.tasks[task].workunit;
        let (workunit, tolerance) = (&world.workunits[id], world.workunits[id].settings.tolerance);
        let Some(own) =
            offset(world, task).filter(|_| workunit.tasks.len() > FEW_TASKS && tolerance.is_finite())
        else {
            return world.answers(id).filter(|&other| world.agree(task, other)).count();
        };
        let states = [TaskState::Pending, TaskState::Valid, TaskState::Invalid, TaskState::Aborted];
        let now =
            Some((id, workunit.status == Status::Open, states.map(|state| world.gauges().tasks[state])));
        if std::mem::replace(&mut self.as_of, now) != now {
            self.offsets.clear();
            self.offsets.extend(world.answers(id).filter_map(|answer| offset(world, answer)));
            self.offsets.sort_by(f64::total_cmp);
        }
        self.offsets.partition_point(|other| other - own <= tolerance)
            - self.offsets.partition_point(|other| own - other > tolerance)
    }
}
