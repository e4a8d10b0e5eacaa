//! Settings of the calling thread's worker. Set them inside `timely::execute`.

use std::cell::{Cell, RefCell};
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::sync::OnceLock;

use super::Budget;
use super::spill::Store;

/// The default of [`target_bytes`]: 2 MiB.
pub const DEFAULT_TARGET_BYTES: usize = 2 << 20;

thread_local! {
    static TARGET_BYTES: Cell<usize> = const { Cell::new(DEFAULT_TARGET_BYTES) };
    static ROWS_PROCESSED: Cell<u64> = const { Cell::new(0) };
    static STORE: RefCell<Option<Rc<Store>>> = const { RefCell::new(None) };
}

static PROCESS_BUDGET: OnceLock<Budget> = OnceLock::new();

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
    super::pool::bytes() + super::heap::spare_bytes()
}

/// Frees the memory that [`pooled_bytes`] counts. It is allocated again when next needed.
pub fn release_pool() {
    super::pool::release();
    super::heap::release_spares();
}

/// A measure of this worker's work that needs no clock: each update counts once for each time that
/// it has been sorted, scanned, or copied into or out of a chunk.
pub fn rows_processed() -> u64 {
    ROWS_PROCESSED.get()
}

#[inline]
pub(crate) fn count_rows(rows: usize) {
    ROWS_PROCESSED.set(ROWS_PROCESSED.get() + rows as u64);
}

/// Keeps the chunks that this worker makes from now on within `bytes` of heap, and the rest in
/// files in `directory`. It replaces any earlier budget of the worker or of its process.
///
/// It applies to the calling thread alone, so call it inside `timely::execute`.
///
/// # Errors
///
/// If a file cannot be made, written and mapped in `directory`.
pub fn set_worker_budget(bytes: usize, directory: impl AsRef<Path>) -> io::Result<Budget> {
    let budget = usable_budget(bytes, directory.as_ref())?;
    STORE.set(Some(Store::new(budget.clone())));
    Ok(budget)
}

/// Like [`set_worker_budget`], with one budget that all this process's workers share. Call it
/// once, before `timely::execute`.
///
/// # Errors
///
/// If `directory` is unusable, or the process has a budget already.
pub fn set_process_budget(bytes: usize, directory: impl AsRef<Path>) -> io::Result<Budget> {
    let budget = usable_budget(bytes, directory.as_ref())?;
    PROCESS_BUDGET.set(budget.clone()).map_err(|_| {
        let advice = "the process has a budget already: set it once, before starting workers";
        io::Error::new(io::ErrorKind::AlreadyExists, advice)
    })?;
    Ok(budget)
}

fn usable_budget(bytes: usize, directory: &Path) -> io::Result<Budget> {
    // The trial has a budget of its own, so that it shows in no counter.
    Store::new(Budget::new(0, directory)?).write(&[0])?;
    Budget::new(bytes, directory)
}

/// This worker's spill files, if it has a budget.
#[inline]
pub(super) fn store() -> Option<Rc<Store>> {
    STORE.with_borrow_mut(|store| {
        if store.is_none() {
            *store = Some(Store::new(PROCESS_BUDGET.get()?.clone()));
        }
        store.clone()
    })
}
