//! Scratch space that a worker's arrangements borrow in turn, so that an idle one holds none.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use super::context;

/// The pool holds this many targets' worth of bytes: one sort's input, its words, and a merge.
const POOL_TARGETS: usize = 3;

/// Scratch space worth keeping between uses.
pub(crate) trait Reusable: Any + Default {
    fn heap_bytes(&self) -> usize;
}

struct Item {
    /// The value's type, which is slow to ask it for.
    id: TypeId,
    value: Box<dyn Any>,
    bytes: usize,
}

#[derive(Default)]
struct Pool {
    /// Those returned recently tend to come last.
    items: Vec<Item>,
    bytes: usize,
}

thread_local! {
    static POOL: RefCell<Pool> = RefCell::default();
}

pub(super) fn bytes() -> usize {
    POOL.with_borrow(|pool| pool.bytes)
}

pub(super) fn release() {
    POOL.take();
}

/// A value on loan from the pool, in whatever state its last user left it.
pub(crate) struct Pooled<T: Reusable>(Option<Box<T>>);

impl<T: Reusable> Pooled<T> {
    pub fn take() -> Self {
        let reused = POOL.with_borrow_mut(|pool| {
            let index = pool.items.iter().rposition(|item| item.id == TypeId::of::<T>())?;
            let item = pool.items.swap_remove(index);
            pool.bytes -= item.bytes;
            item.value.downcast().ok()
        });
        Self(Some(reused.unwrap_or_default()))
    }
}

impl<T: Reusable> Drop for Pooled<T> {
    fn drop(&mut self) {
        const ITEMS_MAX: usize = 8;
        let Some(item) = self.0.take() else { return };
        let limit = context::target_bytes().max(context::DEFAULT_TARGET_BYTES);
        let (bytes, limit) = (item.heap_bytes(), limit.saturating_mul(POOL_TARGETS));
        if bytes > limit {
            return;
        }
        // The pool may be gone already if the thread is ending.
        let _ = POOL.try_with(|pool| {
            let pool = &mut *pool.borrow_mut();
            while pool.bytes + bytes > limit || pool.items.len() == ITEMS_MAX {
                pool.bytes -= pool.items.remove(0).bytes;
            }
            pool.bytes += bytes;
            pool.items.push(Item { id: TypeId::of::<T>(), value: item, bytes });
        });
    }
}

impl<T: Reusable> Deref for Pooled<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("present until dropped")
    }
}

impl<T: Reusable> DerefMut for Pooled<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("present until dropped")
    }
}
