//! One worker's spill files: written with plain writes, so that a full disk is an error and not a
//! signal, and read in place through mappings.
//!
//! The files have no names, so nothing else can open them and they end with the process.

#![allow(unsafe_code, reason = "reading a mapping, and releasing its pages")]

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::rc::{Rc, Weak};
use std::sync::atomic::Ordering::Relaxed;

use memmap2::{MmapOptions, MmapRaw};
use range_alloc::RangeAllocator;

use super::budget::Budget;

/// Chunks start at multiples of this, so that writing one never reads another's page.
const PAGE_BYTES: usize = 4 << 10;
/// Files are sparse, and each is at least as large as the others together, so they are few.
const FILE_BYTES_MIN: usize = 64 << 20;
/// A merge reads a chunk of each of its chains in turn. Releasing pages more often than this would
/// have it map them again at every step.
const MAPPED_BYTES_MIN: usize = 8 << 20;

pub(super) struct Store {
    pub budget: Budget,
    /// A file closes when its last chunk is dropped.
    files: RefCell<Vec<Weak<SpillFile>>>,
    /// Counts from 1 the times that every mapped page has been released.
    epoch: Cell<u64>,
    /// The bytes of the chunks read in this epoch.
    mapped: Cell<usize>,
}

struct SpillFile {
    store: Rc<Store>,
    file: File,
    map: MmapRaw,
    space: RefCell<RangeAllocator<usize>>,
}

/// The words of one chunk in a file. Their space is reused once this is dropped.
pub(crate) struct Extent {
    file: Rc<SpillFile>,
    space: Range<usize>,
    words: usize,
    checksum: u32,
    /// The epoch of the latest read, or 0 before the first.
    read_in: Cell<u64>,
}

impl Store {
    pub fn new(budget: Budget) -> Rc<Self> {
        budget.0.workers.fetch_add(1, Relaxed);
        Rc::new(Self {
            budget,
            files: RefCell::default(),
            epoch: Cell::new(1),
            mapped: Cell::new(0),
        })
    }

    pub fn write(self: &Rc<Self>, words: &[u64]) -> io::Result<Extent> {
        let ledger = &self.budget.0;
        let write = || {
            let bytes = bytemuck::cast_slice(words);
            let (file, space) = self.allocate(bytes.len().next_multiple_of(PAGE_BYTES))?;
            let checksum = crc32fast::hash(bytes);
            ledger.spilled.fetch_add(bytes.len(), Relaxed);
            let extent =
                Extent { file, space, words: words.len(), checksum, read_in: Cell::new(0) };
            let mut file = &extent.file.file;
            ledger.before_write.get().map_or(Ok(()), |hook| hook(file))?;
            file.seek(SeekFrom::Start(extent.space.start as u64))?;
            file.write_all(bytes)?;
            ledger.written.fetch_add(bytes.len() as u64, Relaxed);
            Ok(extent)
        };
        write().map_err(|error: io::Error| {
            let directory = ledger.directory.display();
            io::Error::new(error.kind(), format!("cannot spill to {directory}: {error}"))
        })
    }

    fn allocate(self: &Rc<Self>, bytes: usize) -> io::Result<(Rc<SpillFile>, Range<usize>)> {
        let (mut files, mut total) = (self.files.borrow_mut(), 0);
        files.retain(|file| file.strong_count() > 0);
        for file in files.iter().filter_map(Weak::upgrade) {
            let space = file.space.borrow_mut().allocate_range(bytes);
            match space {
                Ok(space) => return Ok((file, space)),
                Err(_) => total += file.map.len(),
            }
        }
        let (file, len) = (
            tempfile::tempfile_in(&self.budget.0.directory)?,
            total.max(bytes).max(FILE_BYTES_MIN),
        );
        file.set_len(len as u64)?;
        let map = MmapOptions::new().len(len).map_raw_read_only(&file)?;
        let mut space = RangeAllocator::new(0..len);
        let first = space.allocate_range(bytes).expect("the file is long enough");
        self.budget.0.files.fetch_add(1, Relaxed);
        let file =
            Rc::new(SpillFile { store: Rc::clone(self), file, map, space: RefCell::new(space) });
        files.push(Rc::downgrade(&file));
        Ok((file, first))
    }

    /// Notes a chunk about to be read. If too many have been, first releases the pages of all.
    fn make_room(&self, bytes: usize) {
        let ledger = &self.budget.0;
        let share = ledger.limit / 2 / ledger.workers.load(Relaxed);
        if self.mapped.get() + bytes > share.max(MAPPED_BYTES_MIN) {
            // Whole files, because a fault also maps pages on either side of the one that was read.
            #[cfg(unix)]
            for file in self.files.borrow().iter().filter_map(Weak::upgrade) {
                // SAFETY: the mapping is shared and read-only, so its pages hold nothing that the
                // file does not, and a borrowed chunk reads the same afterwards. A refusal only
                // leaves the pages for the system to reclaim.
                let _ = unsafe { file.map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
            }
            self.epoch.set(self.epoch.get() + 1);
            self.mapped.set(0);
        }
        self.mapped.set(self.mapped.get() + bytes);
    }
}

impl Extent {
    #[inline(never)]
    pub fn words(&self) -> &[u64] {
        // SAFETY: the range is inside the mapping, which `self` keeps alive, and starts on a page.
        // It was written before `write` returned `self`, and is not allocated again, so not
        // written, until `self` is dropped. The file has no name for others to write it by.
        let words = unsafe {
            std::slice::from_raw_parts(
                self.file.map.as_ptr().add(self.space.start).cast(),
                self.words,
            )
        };
        if self.read_in.get() != self.file.store.epoch.get() {
            self.open(words);
        }
        words
    }

    #[cold]
    fn open(&self, words: &[u64]) {
        let store = &self.file.store;
        store.make_room(self.space.len());
        assert!(
            self.read_in.get() != 0
                || crc32fast::hash(bytemuck::cast_slice(words)) == self.checksum,
            "colmerge: a chunk spilled to {} read back wrong, so its updates are lost",
            store.budget.0.directory.display()
        );
        self.read_in.set(store.epoch.get());
    }
}

impl Drop for Extent {
    fn drop(&mut self) {
        self.file.store.budget.0.spilled.fetch_sub(8 * self.words, Relaxed);
        self.file.space.borrow_mut().free_range(self.space.clone());
    }
}

impl Drop for SpillFile {
    fn drop(&mut self) {
        self.store.budget.0.files.fetch_sub(1, Relaxed);
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.budget.0.workers.fetch_sub(1, Relaxed);
    }
}
