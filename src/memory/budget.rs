//! A limit on the heap bytes of chunks, and the counters that go with it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{fmt, io};

type WriteHook = Box<dyn Fn(&File) -> io::Result<()> + Send + Sync>;

/// A handle to a memory budget, from [`set_worker_budget`](crate::context::set_worker_budget) or
/// [`set_process_budget`](crate::context::set_process_budget). Dropping it leaves the budget set.
#[derive(Clone)]
pub struct Budget(pub(super) Arc<Ledger>);

/// What the workers under a [`Budget`] are using.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Heap bytes of chunks.
    pub resident: usize,
    /// The most that `resident` has been.
    pub peak: usize,
    /// Bytes of chunks that are in files.
    pub spilled: usize,
    /// Bytes ever written to files.
    pub written: u64,
    /// Open files.
    pub files: usize,
    /// Chunks that stayed in memory, over the budget, because they could not be written.
    pub failed_writes: u64,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub limit: usize,
    pub directory: PathBuf,
    resident: AtomicUsize,
    peak: AtomicUsize,
    pub spilled: AtomicUsize,
    pub written: AtomicU64,
    pub files: AtomicUsize,
    /// The workers that have made chunks under this budget.
    pub workers: AtomicUsize,
    failed_writes: AtomicU64,
    error: Mutex<Option<io::Error>>,
    pub before_write: OnceLock<WriteHook>,
}

/// Heap bytes that count against a budget until this is dropped.
pub(super) struct Charge(Budget, usize);

impl Budget {
    pub(super) fn new(limit: usize, directory: &Path) -> io::Result<Self> {
        // Files are made later, when the working directory may be another.
        let directory = std::path::absolute(directory)?;
        Ok(Self(Arc::new(Ledger { limit, directory, ..Ledger::default() })))
    }

    /// The counters now.
    pub fn usage(&self) -> Usage {
        let ledger = &self.0;
        Usage {
            resident: ledger.resident.load(Relaxed),
            peak: ledger.peak.load(Relaxed),
            spilled: ledger.spilled.load(Relaxed),
            written: ledger.written.load(Relaxed),
            files: ledger.files.load(Relaxed),
            failed_writes: ledger.failed_writes.load(Relaxed),
        }
    }

    /// Why the latest write failed, if one has since this was last called. The first failure is also
    /// printed to standard error.
    pub fn take_error(&self) -> Option<io::Error> {
        self.0.error.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Lets colmerge's tests make writes fail, and damage files.
    #[doc(hidden)]
    pub fn before_each_write(
        &self,
        hook: impl Fn(&File) -> io::Result<()> + Send + Sync + 'static,
    ) {
        self.0.before_write.get_or_init(|| Box::new(hook));
    }

    /// Charges for a chunk of a batch or batcher of `whole` bytes, unless it should go to a file.
    ///
    /// A chunk must leave as much of the budget free as its whole would take, up to half. Large
    /// batches therefore spill first, and never crowd out the small ones that change most.
    pub(super) fn admit(&self, bytes: usize, whole: usize) -> Option<Charge> {
        let ceiling = self.0.limit - whole.min(self.0.limit / 2);
        let fits = |resident: usize| Some(resident + bytes).filter(|&total| total <= ceiling);
        Some(self.charged(self.0.resident.fetch_update(Relaxed, Relaxed, fits).ok()?, bytes))
    }

    /// Charges for bytes that stay in memory whatever the limit.
    pub(super) fn charge(&self, bytes: usize) -> Charge {
        self.charged(self.0.resident.fetch_add(bytes, Relaxed), bytes)
    }

    fn charged(&self, before: usize, bytes: usize) -> Charge {
        self.0.peak.fetch_max(before + bytes, Relaxed);
        Charge(self.clone(), bytes)
    }

    pub(super) fn report_failure(&self, error: io::Error) {
        if self.0.failed_writes.fetch_add(1, Relaxed) == 0 {
            eprintln!(
                "colmerge: {error}; chunks stay in memory, over the budget, while writes fail"
            );
        }
        *self.0.error.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.0.0.resident.fetch_sub(self.1, Relaxed);
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Budget");
        fields.field("limit", &self.0.limit).field("directory", &self.0.directory);
        fields.field("usage", &self.usage()).finish()
    }
}
