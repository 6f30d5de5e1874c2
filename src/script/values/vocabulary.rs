//! The kinds of name that scripts exchange with the model as strings.

/// A set of names, such as those of the worker groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vocabulary {
    WorkerState,
    TaskState,
    Failure,
    Group,
    Workload,
    Class,
    Site,
    Link,
    Metric,
    Trait,
    External,
    Resource,
    JobTrait,
    Signal,
}

impl Vocabulary {
    /// What a host function's string parameter names, which is known from what the parameter is called.
    pub fn of_parameter(name: &str) -> Option<Vocabulary> {
        Some(match name {
            "statuses" => Vocabulary::WorkerState,
            "group" | "groups" => Vocabulary::Group,
            "workload" => Vocabulary::Workload,
            "site" | "from" | "to" => Vocabulary::Site,
            "link" => Vocabulary::Link,
            "metric" => Vocabulary::Metric,
            "job_trait" => Vocabulary::JobTrait,
            "resource" => Vocabulary::Resource,
            "signal" => Vocabulary::Signal,
            "function" => Vocabulary::External,
            _ => return None,
        })
    }

    /// What messages call one of its names.
    pub fn noun(self) -> &'static str {
        match self {
            Vocabulary::WorkerState => "worker state",
            Vocabulary::TaskState => "task state",
            Vocabulary::Failure => "cause of failure",
            Vocabulary::Group => "worker group",
            Vocabulary::Workload => "workload",
            Vocabulary::Class => "class",
            Vocabulary::Site => "site",
            Vocabulary::Link => "link",
            Vocabulary::Metric => "metric",
            Vocabulary::Trait => "trait",
            Vocabulary::Resource => "resource",
            Vocabulary::JobTrait => "trait of workunits",
            Vocabulary::Signal => "signal",
            Vocabulary::External => "external function",
        }
    }

    /// The host function that lists its names, if a scenario decides them.
    pub fn listing(self) -> Option<&'static str> {
        match self {
            Vocabulary::Group => Some("groups"),
            Vocabulary::Workload => Some("workloads"),
            Vocabulary::Class => Some("classes"),
            Vocabulary::Site => Some("sites"),
            Vocabulary::Link => Some("links"),
            Vocabulary::JobTrait => Some("job_traits"),
            Vocabulary::Resource => Some("resources"),
            Vocabulary::Signal => Some("signals"),
            _ => None,
        }
    }
}

/// What a host function does with names, beyond what the names of its parameters say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// Its result is such a name, or a list of them.
    Gives(Vocabulary),
    /// Its last argument must be such a name.
    Takes(Vocabulary),
    /// Its last argument names a class, which may be new.
    MakesClass,
    /// It adds a part to the name of a class.
    SplitsClass,
    /// It tells whether the scenario has the trait that its last argument names.
    TestsScenarioForTrait,
    /// It tells whether one worker has that trait.
    TestsWorkerForTrait,
    /// Its result is the value of that trait.
    ReadsTrait,
    /// It tells whether a task is in the state of this name.
    TestsTaskState(&'static str),
    /// Its result, or the value that it sets, is a quantity of this kind.
    Measures(Scale),
    /// Its result is an amount of the resource that its last argument names.
    MeasuresResource,
}

/// A kind of quantity of which a scenario says roughly how large it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scale {
    Speed,
    /// The size of a task.
    Size,
    Time,
}
