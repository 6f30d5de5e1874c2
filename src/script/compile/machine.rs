//! Making, running and freeing machine code. This is the crate's only `unsafe`.
//!
//! # Why no script can make it read or write out of bounds
//!
//! The argument does not rest on the type check. A word of the wrong type could give a wrong answer or a panic, but
//! **no word that a script computes is ever used as an address.** Machine code makes these accesses and no others:
//!
//! - **Fields of the [`Cx`],** at offsets from `offset_of!`. It has the only reference to that for the whole call, and
//!   keeps nothing read from it across a call but the fuel, plain words and the address of the slots.
//! - **Its bindings.** The [`Key`](super::link::Key) covers every index into them, so a routine that shares the code
//!   has a table of the same form. A [`Compiled`] owns the table, and the closures and callees that it points to. Each
//!   closure is passed only to the entry point made for its type, whose address is in the key too.
//! - **Slots.** [`Compiled::run`] checks that all of them exist. They move only while a script is lowered.
//! - **What `memory.rs` reaches from those.** It tests a value's tag before following its pointer, and an index against
//!   the length before using it. It starts each access from the root or a pin, and makes no call on the way, so an
//!   array that grows, shrinks or is freed leaves no stale pointer. It writes only through lists and maps whose count of
//!   references is 1, overwrites only what needs no destructor, and never lowers a count to 0.
//! - **Pins** (`pins.rs`), which are such walks kept for one loop. That loop has no shortcut that changes a length or a
//!   count of references, and every call in it is followed by walking again. A failed walk leaves a length of 0.
//!
//! It cannot trap, since divisors are tested and conversions saturate. It cannot overflow the stack, since routines are
//! never recursive and have a limited size. Nothing unwinds through it, since helpers catch panics.
//!
//! `Value` and `Type` have fixed layouts. A `Vec` is documented to be a pointer, a capacity and a length in some order.
//! That order, and the layout of an `Rc`, are found by looking at samples, and are taken not to depend on the type
//! of element. If they look otherwise, nothing is compiled.

use std::collections::HashMap;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::{LazyLock, Mutex, PoisonError};

use cranelift_codegen::Context;
use cranelift_codegen::ir::Function;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::Module;

use super::link::{ENTRY, Links};
use super::{cache, emit};
use crate::script::code::ir::Routine;
use crate::script::code::{Cx, Failed};
use crate::script::values::{Entries, Value};

/// Where the standard library keeps what machine code reads, in bytes.
#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    /// Within a `Vec`.
    pub pointer: usize,
    pub length: usize,
    pub capacity: usize,
    /// From where an `Rc` points.
    pub references: usize,
    pub contents: usize,
}

impl Layout {
    fn find() -> Option<Layout> {
        let layout = Layout::of(Value::default(), Vec::<Value>::new())?;
        (Layout::of(0_u64, Entries::default())? == layout).then_some(layout)
    }

    fn of<Element, Contents>(element: Element, contents: Contents) -> Option<Layout> {
        let mut list = Vec::with_capacity(2);
        list.push(element);
        let shared = Rc::new(contents);
        let _others = [shared.clone(), shared.clone()];
        if size_of_val(&list) != size_of::<[usize; 3]>() || size_of_val(&shared) != size_of::<usize>() {
            return None;
        }
        // SAFETY: The sizes match, and pointers and lengths have no padding.
        let (fields, start): ([usize; 3], *const [usize; 2]) =
            unsafe { (std::mem::transmute_copy(&list), std::mem::transmute_copy(&shared)) };
        let contents = Rc::as_ptr(&shared).addr().wrapping_sub(start.addr());
        // SAFETY: The pointer is to the `Rc`'s own allocation, where two words come before the contents.
        let counts = (contents == size_of::<[usize; 2]>()).then(|| unsafe { start.read() })?;
        let offset =
            |words: &[usize], word| Some(words.iter().position(|&it| it == word)? * size_of::<usize>());
        Some(Layout {
            pointer: offset(&fields, list.as_ptr().addr())?,
            length: offset(&fields, list.len())?,
            capacity: offset(&fields, list.capacity())?,
            references: offset(&counts, Rc::strong_count(&shared))?,
            contents,
        })
    }
}

/// What all machine code is made for.
pub struct Machine {
    pub isa: OwnedTargetIsa,
    pub layout: Layout,
    /// See [`emit::detour`].
    detour: Executable,
}

impl Machine {
    pub fn detour_address(&self) -> u64 {
        self.detour.entry as u64
    }
}

/// `None` if Cranelift cannot compile for this processor, or the system forbids executable memory.
static MACHINE: LazyLock<Option<Machine>> = LazyLock::new(|| {
    let mut flags = settings::builder();
    for (name, value) in [
        // Its optimiser gains nothing on this code, and moves arithmetic into inner loops.
        ("opt_level", "none"),
        ("enable_verifier", if cfg!(test) { "true" } else { "false" }),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
    let layout = Layout::find().filter(|_| isa.pointer_type() == I64)?;
    Some(Machine { detour: Executable::new(&isa, emit::detour(isa.frontend_config()))?, isa, layout })
});

/// The machine code of one routine. The lock is only there to let threads share it.
pub struct Executable {
    module: Mutex<ManuallyDrop<JITModule>>,
    entry: usize,
}

impl Executable {
    fn new(isa: &OwnedTargetIsa, function: Function) -> Option<Executable> {
        let builder = JITBuilder::with_isa(isa.clone(), cranelift_module::default_libcall_names());
        let mut executable =
            Executable { module: Mutex::new(ManuallyDrop::new(JITModule::new(builder))), entry: 0 };
        let module = executable.module.get_mut().ok()?;
        let mut context = Context::for_function(function);
        let id = module.declare_anonymous_function(&context.func.signature).ok()?;
        let defined = module.define_function(id, &mut context);
        debug_assert!(!matches!(defined, Err(cranelift_module::ModuleError::Compilation(_))), "{defined:?}");
        defined.ok()?;
        // This is where a system that forbids executable memory says so.
        module.finalize_definitions().ok()?;
        executable.entry = module.get_finalized_function(id).expose_provenance();
        Some(executable)
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        let module = self.module.get_mut().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: The module is not used again. Its code runs only through a `Compiled`, which keeps this alive.
        unsafe { ManuallyDrop::take(module).free_memory() }
    }
}

/// A routine's machine code, bound to one run's settings, closures and slots.
pub struct Compiled {
    bindings: Vec<u64>,
    /// How many slots there must be, for its callees too.
    slots: usize,
    _kept_alive: (cache::Shared, Rc<Routine>, Vec<Rc<Compiled>>),
}

impl Compiled {
    /// `None` if machine code cannot be made or run here.
    pub fn new(routine: &Rc<Routine>) -> Option<Compiled> {
        Compiled::with(routine, &mut HashMap::new())
    }

    fn with(routine: &Rc<Routine>, known: &mut HashMap<*const Routine, Rc<Compiled>>) -> Option<Compiled> {
        let (machine, mut links) = (MACHINE.as_ref()?, Links::of(routine));
        let shared = cache::entry(std::mem::take(&mut links.key));
        links.bindings[ENTRY] = shared
            .get_or_init(|| Executable::new(&machine.isa, emit::routine(routine, &links, machine)))
            .as_ref()?
            .entry as u64;
        let (mut bindings, mut slots, mut callees) = (links.bindings, links.slots, Vec::new());
        for (place, callee) in links.callees {
            if !known.contains_key(&Rc::as_ptr(callee)) {
                let compiled = Rc::new(Compiled::with(callee, known)?);
                known.insert(Rc::as_ptr(callee), compiled);
            }
            let callee = callees.push_mut(known[&Rc::as_ptr(callee)].clone());
            (bindings[place], slots) =
                (callee.bindings.as_ptr().expose_provenance() as u64, slots.max(callee.slots));
        }
        Some(Compiled { bindings, slots, _kept_alive: (shared, routine.clone(), callees) })
    }

    /// Its arguments must be in [`Cx::operands`].
    #[inline]
    pub fn run(&self, cx: &mut Cx) -> Result<u64, Failed> {
        type Entry = unsafe extern "C" fn(&mut Cx, *const u64) -> u64;
        assert!(self.slots <= cx.slots.count(), "code runs in the context that it was lowered in");
        let entry = std::ptr::with_exposed_provenance::<()>(self.bindings[ENTRY] as usize);
        // SAFETY: The code was compiled with this signature, and the head of this file covers what it does.
        let word = unsafe { std::mem::transmute::<*const (), Entry>(entry)(cx, self.bindings.as_ptr()) };
        if cx.failure.is_none() { Ok(word) } else { Err(Failed) }
    }

    #[cfg(test)]
    pub fn shares_code_with(&self, other: &Compiled) -> bool {
        self.bindings[ENTRY] == other.bindings[ENTRY]
    }
}
