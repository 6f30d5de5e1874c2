//! Getters that only read a field. One declaration gives both the Rust closure and the loads of machine code.

use std::convert::identity;

use crate::kernel::Time;
use crate::model::{Activity, ListLayout, Task, TaskState, Worker, Workunit, WorkunitId};
use crate::script::code::shortcut::Hop;
use crate::script::host::Host;
use crate::script::values::fault::Fault;
use crate::script::values::{Symbol, TaskRef, WorkerRef, WorkunitRef};

pub trait Reader<T, R>: Fn(&Host, T) -> Result<R, Fault> + Copy + 'static {}
impl<T, R, F: Fn(&Host, T) -> Result<R, Fault> + Copy + 'static> Reader<T, R> for F {}

pub struct Load<F> {
    pub hops: Vec<Hop>,
    pub read: F,
}

/// A field of a worker, a task or a workunit, as in `field!(Workunit.settings.size)`.
macro_rules! field {
    ($owner:ident $(.$path:ident)+) => {
        $crate::script::table::loads::field_at(std::mem::offset_of!($owner, $($path).+), |it: &$owner| it$(.$path)+)
    };
}
pub(crate) use field;

/// From an index to its name in one of the lists of [`Names`](crate::script::host::Names).
macro_rules! name {
    ($list:ident) => {
        $crate::script::table::loads::name_at(std::mem::offset_of!(Host, names.$list), |host| {
            &host.names.$list
        })
    };
}
pub(crate) use name;

pub fn field_at<T: Owner, V: Stored>(
    offset: usize,
    get: impl Fn(&T) -> V + Copy + 'static,
) -> Load<impl Reader<T::Handle, V::Seen>> {
    let hop = Hop { list: T::LIST, offset, bytes: size_of::<V>(), is_time: V::IS_TIME };
    Load { hops: vec![hop], read: move |host: &Host, handle| Ok(get(T::find(host, handle)?).seen()) }
}

pub fn name_at(
    offset: usize,
    names: impl Fn(&Host) -> &Vec<Symbol> + Copy + 'static,
) -> Load<impl Reader<i64, Symbol>> {
    let hop =
        Hop { list: ListLayout::of::<Symbol>(offset), offset: 0, bytes: size_of::<Symbol>(), is_time: false };
    Load { hops: vec![hop], read: move |host: &Host, index: i64| Ok(names(host)[index as usize]) }
}

/// A worker's handle is its number.
pub fn worker_id() -> Load<impl Reader<WorkerRef, i64>> {
    Load { hops: Vec::new(), read: |_: &Host, worker: WorkerRef| Ok(worker.0.cast_signed()) }
}

impl<F> Load<F> {
    pub fn then<A, B, C>(mut self, next: Load<impl Reader<B, C>>) -> Load<impl Reader<A, C>>
    where
        F: Reader<A, B>,
    {
        self.hops.extend(next.hops);
        let (first, second) = (self.read, next.read);
        Load { hops: self.hops, read: move |host: &Host, handle| second(host, first(host, handle)?) }
    }
}

/// What a handle stands for.
pub trait Owner: 'static {
    type Handle;
    const LIST: ListLayout;

    fn find(host: &Host, handle: Self::Handle) -> Result<&Self, Fault>;
}

impl Owner for Worker {
    type Handle = WorkerRef;
    const LIST: ListLayout = Host::WORKERS;

    fn find(host: &Host, worker: WorkerRef) -> Result<&Worker, Fault> {
        Ok(host.worker(worker))
    }
}

impl Owner for Task {
    type Handle = TaskRef;
    const LIST: ListLayout = Host::TASKS;

    fn find(host: &Host, task: TaskRef) -> Result<&Task, Fault> {
        host.task(task)
    }
}

impl Owner for Workunit {
    type Handle = WorkunitRef;
    const LIST: ListLayout = Host::WORKUNITS;

    fn find(host: &Host, workunit: WorkunitRef) -> Result<&Workunit, Fault> {
        host.workunit(workunit)
    }
}

/// A type whose bytes, filled out with zeros, are the word that scripts see. A `Time` is the one exception.
pub trait Stored {
    type Seen;
    const IS_TIME: bool = false;

    fn seen(self) -> Self::Seen;
}

macro_rules! stored {
    ($($stored:ty => $seen:ty: $convert:expr,)*) => {$(
        impl Stored for $stored {
            type Seen = $seen;

            fn seen(self) -> $seen {
                $convert(self)
            }
        }
    )*};
}

stored! {
    bool => bool: identity,
    f64 => f64: identity,
    u16 => i64: i64::from,
    u32 => i64: i64::from,
    usize => i64: |index| index as i64,
    Activity => i64: |activity| activity as i64,
    TaskState => i64: |state| state as i64,
    WorkunitId => WorkunitRef: WorkunitRef::from,
}

impl Stored for Time {
    type Seen = f64;
    const IS_TIME: bool = true;

    fn seen(self) -> f64 {
        self.seconds()
    }
}
