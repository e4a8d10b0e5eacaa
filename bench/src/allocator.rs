//! The chosen allocator, with a byte count that is kept only while memory is being measured.
//!
//! Counting all the time, as ready-made wrappers do, would slow the peers that allocate most.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};

#[cfg(feature = "mimalloc")]
use mimalloc::MiMalloc as Inner;
#[cfg(not(feature = "mimalloc"))]
use std::alloc::System as Inner;

pub const NAME: &str = if cfg!(feature = "mimalloc") { "mimalloc" } else { "system allocator" };

static COUNTING: AtomicBool = AtomicBool::new(false);
static LIVE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[inline(always)]
fn count(change: isize) {
    if COUNTING.load(Relaxed) {
        PEAK.fetch_max(LIVE.fetch_add(change, Relaxed) + change, Relaxed);
    }
}

// SAFETY: every call is passed on unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { Inner.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { Inner.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { Inner.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        unsafe { Inner.realloc(pointer, layout, size) }
    }
}

/// Counts heap bytes from its creation until it is dropped. colmerge's pool starts empty.
pub struct Meter(());

impl Meter {
    pub fn start() -> Self {
        colmerge::context::release_pool();
        LIVE.store(0, Relaxed);
        PEAK.store(0, Relaxed);
        COUNTING.store(true, Relaxed);
        Self(())
    }

    pub fn live(&self) -> f64 {
        LIVE.load(Relaxed) as f64
    }

    pub fn peak(&self) -> f64 {
        PEAK.load(Relaxed) as f64
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        COUNTING.store(false, Relaxed);
    }
}
