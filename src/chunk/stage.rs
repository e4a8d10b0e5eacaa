//! Gathers updates as they arrive, until there are enough to be worth sorting.

use timely::progress::Timestamp;

use super::block::Block;
use super::freeze::freeze;
use super::input::Updates;
use super::schema::Schema;
use super::{Chunk, Footprint, Layout, stage_bytes};
use crate::memory::Reusable;

/// Unsorted updates. It holds no memory while it is empty.
pub struct Stage {
    pub(super) schema: &'static Schema,
    block: Option<Block>,
}

impl Stage {
    pub(crate) fn new(schema: &'static Schema) -> Self {
        Self { schema, block: None }
    }

    #[inline]
    pub(crate) fn block(&mut self) -> &mut Block {
        self.block.get_or_insert_with(|| Block::new(self.schema))
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.block.as_ref().is_some_and(|block| block.weight() >= stage_bytes())
    }

    /// Takes the updates of a container, and calls `empty` each time the stage fills. Returns the
    /// join of their times.
    #[inline]
    pub(crate) fn insert<U, C: Updates<U>>(
        &mut self,
        updates: &mut C,
        mut empty: impl FnMut(&mut Self),
    ) -> C::Time {
        let (mut copied, count, mut join) = (0, updates.count(), Timestamp::minimum());
        while copied < count {
            copied += updates.copy_to(copied, self, &mut join);
            if self.is_full() {
                empty(self);
            }
        }
        updates.clear();
        join
    }

    /// Empties the stage into a chain, which will join `held` bytes of others.
    pub(crate) fn sort(&mut self, layout: Layout, held: usize) -> Vec<Chunk> {
        let mut chain = Vec::new();
        if let Some(mut block) = self.block.take() {
            block.consolidate();
            freeze(&block, layout, held, &mut chain);
        }
        chain
    }

    pub(crate) fn footprint(&self) -> Footprint {
        self.block.as_ref().map_or_else(Footprint::default, |block| Footprint {
            records: block.len(),
            size: block.weight(),
            capacity: block.heap_bytes(),
            allocations: block.allocations(),
            spilled: 0,
        })
    }
}
