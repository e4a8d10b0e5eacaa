//! Builds a chain from sorted pieces, keeping its chunks from being needlessly small.

use super::block::Block;
use super::freeze::freeze;
use super::schema::Schema;
use super::{Chunk, Layout, block_bytes};

pub(crate) struct Writer {
    schema: &'static Schema,
    layout: Layout,
    /// About the bytes of the finished chain, by which a budget places its chunks.
    whole: usize,
    /// Rows that follow the chain, and are not yet enough for a chunk.
    pending: Option<Block>,
    chain: Vec<Chunk>,
}

/// Whether a chunk is better copied in with its neighbours than kept as it is, in a chain of about
/// `whole` bytes. A small chain may have small chunks, as it will have few.
pub(super) fn is_small(chunk: &Chunk, whole: usize) -> bool {
    chunk.weight() < block_bytes() / if 4 * chunk.bytes() < whole { 4 } else { 32 }
}

impl Writer {
    pub fn new(schema: &'static Schema, layout: Layout, whole: usize) -> Self {
        Self { schema, layout, whole, pending: None, chain: Vec::new() }
    }

    /// The block to append rows to. Once they are in order, [`Self::settle`] is due.
    pub fn block(&mut self) -> &mut Block {
        self.pending.get_or_insert_with(|| Block::new(self.schema))
    }

    /// Whether a chunk would go in uncopied: it does unless it is small or cursors cannot read it.
    pub fn shares(&self, chunk: &Chunk) -> bool {
        !is_small(chunk, self.whole)
            && (chunk.layout, self.layout) != (Layout::Packed, Layout::Indexed)
    }

    pub fn push(&mut self, chunk: Chunk) {
        if self.shares(&chunk) {
            self.flush();
            self.chain.push(chunk);
        } else {
            self.block().push_in_order(&chunk, 0..chunk.len());
            self.settle();
        }
    }

    /// Appends some rows of another block.
    pub fn push_rows(&mut self, from: &Block, rows: &[u32]) {
        self.block().extend_from(from, rows);
        self.settle();
    }

    /// Freezes the pending rows if there are enough.
    pub fn settle(&mut self) {
        let enough = block_bytes() / 2;
        let Some(block) = self.pending.as_mut().filter(|block| block.weight() >= enough) else {
            return;
        };
        if block.live_weight() >= enough / 2 {
            return self.flush();
        }
        // Most of the strings belong to rows that were summed away. Let the rest wait for more.
        let mut compact = Block::new(self.schema);
        compact.extend_from(block, &Vec::from_iter(0..block.len() as u32));
        *block = compact;
    }

    /// Freezes the pending rows, and gives their block back to the pool.
    pub fn flush(&mut self) {
        if let Some(block) = self.pending.take() {
            freeze(&block, self.layout, self.whole, &mut self.chain);
        }
    }

    /// Takes the chain so far, leaving the writer empty.
    pub fn finish(&mut self) -> Vec<Chunk> {
        self.flush();
        std::mem::take(&mut self.chain)
    }
}
