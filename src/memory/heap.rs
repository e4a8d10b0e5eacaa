//! Shared words on the heap, whose allocations are recycled.

use std::cell::RefCell;
use std::rc::Rc;

/// The allocator recycles smaller buffers as well as we could.
const SPARE_WORDS_MIN: usize = 2 << 10;
/// A merge frees a chunk about as often as it makes one, so a few spares are enough.
const SPARES_MAX: usize = 4;
const SPARE_WORDS_MAX: usize = 48 << 10;

thread_local! {
    static SPARES: RefCell<Vec<Rc<[u64]>>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn spare_bytes() -> usize {
    SPARES.with_borrow(|spares| spares.iter().map(|spare| size_of_val(&**spare)).sum())
}

pub(super) fn release_spares() {
    SPARES.take();
}

#[derive(Clone, Default)]
pub(super) struct HeapWords(Rc<[u64]>);

impl HeapWords {
    pub fn exact(words: &[u64]) -> Self {
        Self(words.into())
    }

    /// A copy of `words`, perhaps followed by up to a sixteenth more.
    pub fn recycled(words: &[u64]) -> Self {
        let fits = words.len()..=words.len() + words.len() / 16;
        let reuse = |spares: &mut Vec<Rc<[u64]>>| {
            let mut spare = spares.remove(spares.iter().position(|s| fits.contains(&s.len()))?);
            Rc::get_mut(&mut spare)?[..words.len()].copy_from_slice(words);
            Some(spare)
        };
        let reused = (words.len() >= SPARE_WORDS_MIN).then(|| SPARES.with_borrow_mut(reuse));
        reused.flatten().map_or_else(|| Self::exact(words), Self)
    }

    #[inline(always)]
    pub fn get(&self) -> &[u64] {
        &self.0
    }

    /// The size of an allocation of so many words, reference counts included.
    pub fn bytes_for(words: usize) -> usize {
        8 * words + 2 * size_of::<usize>()
    }
}

impl Drop for HeapWords {
    #[inline]
    fn drop(&mut self) {
        let worth_keeping = (SPARE_WORDS_MIN..=SPARE_WORDS_MAX).contains(&self.0.len());
        if worth_keeping && Rc::strong_count(&self.0) == 1 {
            // The list may be gone already if the thread is ending.
            let _ = SPARES.try_with(|spares| {
                let mut spares = spares.borrow_mut();
                if spares.len() == SPARES_MAX {
                    spares.remove(0);
                }
                spares.push(Rc::clone(&self.0));
            });
        }
    }
}
