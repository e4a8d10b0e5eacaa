//! Builds a chain from sorted pieces, keeping its chunks from being needlessly small.

use super::block::Block;
use super::freeze::freeze;
use super::schema::Schema;
use super::{Chunk, Layout, block_bytes};
use crate::memory::Pooled;

pub(crate) struct Writer {
    schema: &'static Schema,
    layout: Layout,
    /// Rows that follow the chain, and are not yet enough for a chunk.
    pending: Option<Pooled<Block>>,
    chain: Vec<Chunk>,
}

/// Whether a chunk is better copied in with its neighbours than kept as it is.
pub(super) fn is_small(chunk: &Chunk) -> bool {
    chunk.weight() < block_bytes() / 4
}

impl Writer {
    pub fn new(schema: &'static Schema, layout: Layout) -> Self {
        Self { schema, layout, pending: None, chain: Vec::new() }
    }

    /// The block to append rows to, after which [`Self::settle`] is due.
    pub fn block(&mut self) -> &mut Block {
        self.pending.get_or_insert_with(|| Block::take(self.schema))
    }

    /// Whether a chunk would go in uncopied: it does unless it is small or cursors cannot read it.
    pub fn shares(&self, chunk: &Chunk) -> bool {
        !is_small(chunk) && (chunk.layout, self.layout) != (Layout::Packed, Layout::Indexed)
    }

    pub fn push(&mut self, chunk: Chunk) {
        if self.shares(&chunk) {
            self.flush();
            self.chain.push(chunk);
        } else {
            self.block().push_sorted(&chunk, 0..chunk.len());
            self.settle();
        }
    }

    /// Appends some rows of another block.
    pub fn push_rows(&mut self, from: &Block, rows: &[u32]) {
        if rows.is_empty() {
            return;
        }
        let block = self.block();
        let first = block.table.len();
        block.table.extend_from(&from.table, rows);
        block.order_from(first);
        self.settle();
    }

    /// Freezes the pending rows if there are enough.
    pub fn settle(&mut self) {
        if self.pending.as_ref().is_none_or(|block| block.table.weight() < block_bytes() * 3 / 4) {
            return;
        }
        let before = self.chain.len();
        self.flush();
        // Most of the rows were summed away, so let the rest wait for more.
        if self.chain.len() > before
            && let Some(chunk) = self.chain.pop_if(|chunk| is_small(chunk))
        {
            self.block().push_sorted(&chunk, 0..chunk.len());
        }
    }

    /// Freezes the pending rows, and gives their block back to the pool.
    pub fn flush(&mut self) {
        if let Some(block) = self.pending.take() {
            freeze(&block.table, &block.order, self.layout, &mut self.chain);
        }
    }

    /// Takes the chain so far, leaving the writer empty.
    pub fn finish(&mut self) -> Vec<Chunk> {
        self.flush();
        std::mem::take(&mut self.chain)
    }
}
