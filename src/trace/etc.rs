//! Matrices of expected times to compute: the seconds that each task takes on each machine.

use std::path::Path;

use super::file::{TraceFile, quoted};
use crate::diagnostic::Problem;
use crate::kernel::Time;
use crate::model::{Job, JobList, NOMINAL_SPEED, Timing};

/// The numbers of a file, which may not say how many make a row.
#[derive(Clone, Debug, PartialEq)]
pub struct EtcMatrix {
    name: String,
    pub machines: Option<usize>,
    pub seconds: Vec<f64>,
}

pub fn read_etc(path: &Path) -> Result<EtcMatrix, Problem> {
    parse(&TraceFile::read(path)?)
}

/// A row for each task, or one number a line. A first line may give the numbers of tasks and machines.
pub(super) fn parse(file: &TraceFile) -> Result<EtcMatrix, Problem> {
    let rows = (1..).zip(file.text.lines()).map(|(line, text)| (line, cells(text)));
    let mut rows: Vec<(usize, Vec<&str>)> = rows.filter(|(_, cells)| !cells.is_empty()).collect();
    let stated = stated_shape(&rows);
    if stated.is_some() {
        rows.remove(0);
    }
    let Some((first_line, width)) = rows.first().map(|(line, cells)| (*line, cells.len())) else {
        return Err(file.problem("holds no run times"));
    };
    let mut seconds = Vec::new();
    for (line, cells) in &rows {
        if cells.len() != width {
            let cause = format!(
                "the matrix is ragged: this row has {} numbers, and line {first_line} has {width}",
                cells.len()
            );
            return Err(file.problem_at(*line, cause));
        }
        for cell in cells {
            let time =
                cell.parse().ok().filter(|&time: &f64| time > 0.0 && Time::from_seconds(time) != Time::NEVER);
            seconds.push(time.ok_or_else(|| {
                file.problem_at(*line, format!("a run time must be seconds above zero, not {}", quoted(cell)))
            })?);
        }
    }
    if let Some((tasks, machines)) =
        stated.filter(|&(tasks, machines)| tasks.checked_mul(machines) != Some(seconds.len()))
    {
        let found = seconds.len();
        return Err(file
            .problem(format!("is ragged: it should have {tasks} × {machines} run times, but has {found}")));
    }
    let machines = stated.map(|(_, machines)| machines).or((width > 1).then_some(width));
    Ok(EtcMatrix { name: file.name().to_owned(), machines, seconds })
}

fn cells(line: &str) -> Vec<&str> {
    let line = line.split('#').next().unwrap_or_default().trim();
    match [';', ','].into_iter().find(|&separator| line.contains(separator)) {
        Some(separator) => {
            line.trim_end_matches(separator).split_terminator(separator).map(str::trim).collect()
        }
        None => line.split_whitespace().collect(),
    }
}

/// A first line that could be a row of the matrix is one. No run time is zero, so `512 16 0` never is.
fn stated_shape(rows: &[(usize, Vec<&str>)]) -> Option<(usize, usize)> {
    let next_width = rows.get(1).map(|(_, cells)| cells.len());
    match rows.first()?.1[..] {
        [tasks, machines, "0"] => tasks.parse().ok().zip(machines.parse().ok()),
        [tasks, machines] => {
            let shape = tasks.parse().ok().zip(machines.parse().ok());
            shape.filter(|&(_, machines)| {
                next_width != Some(2) && [Some(1), Some(machines)].contains(&next_width)
            })
        }
        _ => None,
    }
}

impl EtcMatrix {
    /// A job for each row, all there at time zero. The columns are the run's workers, in order.
    pub fn jobs(&self, workers: usize) -> Result<JobList, Problem> {
        let (name, numbers) = (&self.name, self.seconds.len());
        if let Some(machines) = self.machines.filter(|&machines| machines != workers) {
            return Err(Problem::new(format!(
                "`{name}` has {machines} machines, but there are {workers} workers"
            ))
            .hint("each column is one worker, through the groups in order"));
        } else if !numbers.is_multiple_of(workers) {
            return Err(Problem::new(format!(
                "`{name}` is ragged: its {numbers} run times do not make rows for {workers} workers"
            )));
        }
        let size = NOMINAL_SPEED;
        let job = Job { arrival: Time::ZERO, size, estimate: size, cores: 1, requested: Time::NEVER };
        Ok(JobList {
            jobs: vec![job; numbers / workers],
            timing: Timing::Matrix(self.seconds.clone()),
            ..JobList::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<JobList, Problem> {
        parse(&TraceFile::new("m", text))?.jobs(3)
    }

    #[test]
    fn every_layout_gives_the_same_matrix() {
        for text in [
            "2 3 0\n1\n2\n3.5\n4\n5\n6\n",
            "1\r\n2\r\n3.5\r\n\r\n4\r\n5\r\n6",
            "# seconds\n2 3\n1 2\t3.5\n4 5 6\n",
            "1, 2, 3.5\n,,\n4,5,6,\n",
            "1;2;3.5\n4;5;6\n",
        ] {
            let list = read(text).unwrap();
            assert_eq!(
                (list.jobs.len(), list.timing),
                (2, Timing::Matrix(vec![1.0, 2.0, 3.5, 4.0, 5.0, 6.0]))
            );
        }
    }

    #[test]
    fn errors_name_the_file_and_the_cause() {
        for (text, message) in [
            ("1 2 3\n\n4 5\n", "m:3: the matrix is ragged: this row has 2 numbers, and line 1 has 3"),
            ("2 3 0\n1\n2\n3\n", "`m` is ragged: it should have 2 × 3 run times, but has 3"),
            ("1\n2\n3\n4\n", "`m` is ragged: its 4 run times do not make rows for 3 workers"),
            ("1 2\n3 4\n5 6\n", "`m` has 2 machines, but there are 3 workers"),
            ("1,,3\n", "m:1: a run time must be seconds above zero, not ``"),
            ("1;2,5;3\n", "m:1: a run time must be seconds above zero, not `2,5`"),
            ("1 2 3\n4 NaN 6\n", "m:2: a run time must be seconds above zero, not `NaN`"),
            ("\n", "`m` holds no run times"),
        ] {
            assert_eq!(read(text).unwrap_err().message(), message);
        }
    }
}
