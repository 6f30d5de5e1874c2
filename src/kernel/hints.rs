//! Hints to the processor and the compiler, which change nothing but speed.

const CACHE_LINE: usize = 64;

/// Lays out the code of a feature that many runs do without so that those need not jump over it.
pub use branches::unlikely as seldom;

/// Starts bringing a value into the cache, without waiting for it.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let first = std::ptr::from_ref(value).cast::<u8>();
    let size = size_of::<T>();
    (0..size)
        .step_by(CACHE_LINE)
        .for_each(|at| branches::prefetch_read_data::<u8, 0>(first.wrapping_add(at)));
    // A small value seldom straddles two lines.
    if size > CACHE_LINE / 2 && align_of::<T>() < CACHE_LINE {
        branches::prefetch_read_data::<u8, 0>(first.wrapping_add(size - 1));
    }
}

/// The same for a few small values, which may straddle two lines.
#[inline(always)]
pub fn prefetch_ends<T>(values: &[T]) {
    values.first().into_iter().chain(values.last()).for_each(prefetch);
}
