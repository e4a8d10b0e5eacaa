//! Frozen buffers: immutable, shared words, on the heap or in a spill file.

use std::rc::Rc;

use super::budget::Charge;
use super::heap::HeapWords;
use super::spill::Extent;
use super::{Footprint, context};

/// Where a new buffer may go.
#[derive(Clone, Copy)]
pub(crate) enum Placement {
    /// On the heap, whatever the budget.
    Resident,
    /// Where the budget, if there is one, puts a part of a batch or batcher of this many bytes.
    PartOf(usize),
}

/// Words that never change. There may be a few more than it was given.
#[derive(Clone)]
pub(crate) struct Buffer(Storage);

#[derive(Clone)]
enum Storage {
    Heap { words: HeapWords, _charge: Option<Rc<Charge>> },
    Spilled(Rc<Extent>),
}

impl Default for Buffer {
    fn default() -> Self {
        Self(Storage::Heap { words: HeapWords::default(), _charge: None })
    }
}

impl Buffer {
    pub fn freeze(words: &[u64], placement: Placement) -> Self {
        let Some(store) = context::store() else {
            return Self(Storage::Heap { words: HeapWords::recycled(words), _charge: None });
        };
        let (budget, bytes) = (&store.budget, HeapWords::bytes_for(words.len()));
        let charge = match placement {
            Placement::Resident => budget.charge(bytes),
            Placement::PartOf(whole) => {
                match budget.admit(bytes, whole).ok_or_else(|| store.write(words)) {
                    Ok(charge) => charge,
                    Err(Ok(extent)) => return Self(Storage::Spilled(Rc::new(extent))),
                    Err(Err(error)) => {
                        budget.report_failure(error);
                        budget.charge(bytes)
                    }
                }
            }
        };
        Self(Storage::Heap { words: HeapWords::exact(words), _charge: Some(Rc::new(charge)) })
    }

    #[inline(always)]
    pub fn words(&self) -> &[u64] {
        match &self.0 {
            Storage::Heap { words, .. } => words.get(),
            Storage::Spilled(extent) => extent.words(),
        }
    }

    pub fn is_spilled(&self) -> bool {
        matches!(self.0, Storage::Spilled(_))
    }

    /// The memory of a buffer that was given so many bytes.
    pub fn footprint(&self, bytes: usize) -> Footprint {
        let (size, capacity, spilled) = match &self.0 {
            Storage::Heap { words, .. } => (bytes, HeapWords::bytes_for(words.get().len()), 0),
            Storage::Spilled(_) => {
                (size_of::<Extent>(), HeapWords::bytes_for(0) + size_of::<Extent>(), bytes)
            }
        };
        Footprint { records: 0, size, capacity, allocations: 1, spilled }
    }
}
