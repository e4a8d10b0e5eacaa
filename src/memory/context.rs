//! Settings of the calling thread's worker. Set them inside `timely::execute`.

use std::cell::Cell;

/// The default of [`target_bytes`]: 2 MiB.
pub const DEFAULT_TARGET_BYTES: usize = 2 << 20;

thread_local! {
    static TARGET_BYTES: Cell<usize> = const { Cell::new(DEFAULT_TARGET_BYTES) };
}

/// The size that this worker's [`Column`](crate::Column)s are built to, that its batchers sort at
/// a time, and that a chunk exceeds only when it holds a single record.
#[inline]
pub fn target_bytes() -> usize {
    TARGET_BYTES.get()
}

/// Sets [`target_bytes`] for this worker. Any size gives the same answers.
pub fn set_target_bytes(bytes: usize) {
    TARGET_BYTES.set(bytes);
}

/// The heap bytes that this worker keeps for reuse, on behalf of all its arrangements.
pub fn pooled_bytes() -> usize {
    super::pool::bytes() + super::buffer::spare_bytes()
}

/// Frees the memory that [`pooled_bytes`] counts. It is allocated again when next needed.
pub fn release_pool() {
    super::pool::release();
    super::buffer::release_spares();
}
