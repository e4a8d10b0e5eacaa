//! The sorting step on its own, for DD's `MergeBatcher`.

use std::collections::VecDeque;
use std::marker::PhantomData;

use timely::Accountable;
use timely::container::{ContainerBuilder, PushInto};

use crate::chunk::{Block, Chunk, Footprint, Layout, Schema, Stage, Updates};
use crate::order::{ColumnData, ColumnDiff};

/// Sorted, consolidated `((K, V), T, R)` updates in one immutable buffer, which clones share.
pub struct ColumnChunk<K, V, T, R> {
    pub(super) chunk: Chunk,
    types: PhantomData<(K, V, T, R)>,
}

impl<K, V, T, R> ColumnChunk<K, V, T, R> {
    pub(super) fn new(chunk: Chunk) -> Self {
        Self { chunk, types: PhantomData }
    }

    /// The updates and heap memory of this chunk.
    pub fn footprint(&self) -> Footprint {
        self.chunk.footprint()
    }

    /// Whether two chunks are the same buffer, as when one was passed on uncopied.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.chunk.view().0, other.chunk.view().0)
    }
}

impl<K: ColumnData, V: ColumnData, T: ColumnData, R: ColumnDiff> ColumnChunk<K, V, T, R> {
    /// The updates in order, as owned values.
    pub fn updates(&self) -> impl ExactSizeIterator<Item = ((K, V), T, R)> + use<K, V, T, R> {
        let mut block = Block::new(Schema::by_key::<K, V, T, R>());
        block.push(&self.chunk, 0..self.chunk.len());
        (0..self.chunk.len()).map(move |row| block.get(0, row))
    }
}

impl<K, V, T, R> Default for ColumnChunk<K, V, T, R> {
    fn default() -> Self {
        Self::new(Chunk::default())
    }
}

impl<K, V, T, R> Clone for ColumnChunk<K, V, T, R> {
    fn clone(&self) -> Self {
        Self::new(self.chunk.clone())
    }
}

impl<K, V, T, R> Accountable for ColumnChunk<K, V, T, R> {
    fn record_count(&self) -> i64 {
        self.chunk.len() as i64
    }
}

/// Sorts and consolidates `Vec`s and [`Column`](crate::Column)s into [`ColumnChunk`]s.
///
/// It gathers small inputs and splits large ones. Chunks may overlap each other.
pub struct ColumnChunker<K, V, T, R> {
    stage: Stage,
    ready: VecDeque<Chunk>,
    lent: ColumnChunk<K, V, T, R>,
}

impl<K: ColumnData, V: ColumnData, T: ColumnData, R: ColumnDiff> Default
    for ColumnChunker<K, V, T, R>
{
    fn default() -> Self {
        let stage = Stage::new(Schema::by_key::<K, V, T, R>());
        Self { stage, ready: VecDeque::new(), lent: ColumnChunk::default() }
    }
}

impl<K, V, T, R, C: Updates<((K, V), T, R)>> PushInto<&mut C> for ColumnChunker<K, V, T, R> {
    fn push_into(&mut self, updates: &mut C) {
        self.stage.insert(updates, |stage| self.ready.extend(stage.sort(Layout::Packed, 0)));
    }
}

impl<K: ColumnData, V: ColumnData, T: ColumnData, R: ColumnDiff> ContainerBuilder
    for ColumnChunker<K, V, T, R>
{
    type Container = ColumnChunk<K, V, T, R>;

    fn extract(&mut self) -> Option<&mut Self::Container> {
        self.lent = ColumnChunk::new(self.ready.pop_front()?);
        Some(&mut self.lent)
    }

    fn finish(&mut self) -> Option<&mut Self::Container> {
        self.ready.extend(self.stage.sort(Layout::Packed, 0));
        self.extract()
    }
}
