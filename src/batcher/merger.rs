//! The merging, splitting and sealing steps on their own, for DD's `MergeBatcher`.

use std::marker::PhantomData;

use differential_dataflow::batcher::merge::{Extractor, Merger, Sealer};
use timely::progress::Antichain;
use timely::progress::frontier::AntichainRef;

use super::ColumnChunk;
use super::split::{Kept, split};
use crate::chunk::{self, Chunk, Layout, Merge, Schema, Writer};
use crate::order::{ColumnData, ColumnDiff, ColumnTime};
use crate::trace::{ValBatch, ValBuilder};

/// DD's `Merger` and `Extractor` for chains of [`ColumnChunk`]s.
///
/// [`ValBatcher`](crate::ValBatcher) is quicker, as it merges many chains at once. This is for
/// batchers of your own. Buffers are recycled through the worker's pool, so `stash` is not used.
///
/// ```
/// use colmerge::{ColumnChunker, ColumnMerger, ValBuilder};
/// use differential_dataflow::batcher::merge::MergeBatcher;
///
/// type Batcher<K, V, T, R> =
///     MergeBatcher<ColumnChunker<K, V, T, R>, ColumnMerger<K, V, T, R>, ValBuilder<K, V, T, R>>;
/// let batcher = Batcher::<u64, String, u64, isize>::new(None, 0);
/// ```
pub struct ColumnMerger<K, V, T, R>(PhantomData<(K, V, T, R)>);

impl<K, V, T, R> Default for ColumnMerger<K, V, T, R> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

fn untyped<K, V, T, R>(chain: Vec<ColumnChunk<K, V, T, R>>) -> Vec<Chunk> {
    chain.into_iter().map(|typed| typed.chunk).filter(|chunk| chunk.len() > 0).collect()
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> Merger
    for ColumnMerger<K, V, T, R>
{
    type Chunk = ColumnChunk<K, V, T, R>;

    fn merge(
        &mut self,
        left: Vec<Self::Chunk>,
        right: Vec<Self::Chunk>,
        output: &mut Vec<Self::Chunk>,
        _stash: &mut Vec<Self::Chunk>,
    ) {
        let merge = Merge::new(Schema::by_key::<K, V, T, R>(), [untyped(left), untyped(right)]);
        output.extend(merge.finish(Layout::Packed).into_iter().map(ColumnChunk::new));
    }

    fn len(chunk: &Self::Chunk) -> usize {
        chunk.chunk.len()
    }

    fn allocation(chunk: &Self::Chunk) -> (usize, usize, usize) {
        let footprint = chunk.footprint();
        (footprint.size, footprint.capacity, footprint.allocations)
    }
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> Extractor
    for ColumnMerger<K, V, T, R>
{
    type Time = T;

    fn extract(
        &mut self,
        merged: Vec<Self::Chunk>,
        upper: AntichainRef<T>,
        frontier: &mut Antichain<T>,
        readied: &mut Vec<Self::Chunk>,
        kept: &mut Vec<Self::Chunk>,
        _stash: &mut Vec<Self::Chunk>,
    ) {
        let schema = Schema::by_key::<K, V, T, R>();
        let merged = untyped(merged);
        let mut future = Writer::new(schema, Layout::Packed, chunk::bytes(&merged));
        let ready = split(merged, upper, schema, Layout::Packed, |chunk, kept| match kept {
            Kept::All => future.push(chunk.clone()),
            Kept::Some(block, rows) => future.push_rows(block, rows),
        });
        readied.extend(ready.into_iter().map(ColumnChunk::new));
        for chunk in future.finish() {
            for row in chunk.rows_with_distinct_times(schema) {
                frontier.insert(chunk.time(schema, row));
            }
            kept.push(ColumnChunk::new(chunk));
        }
    }
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff, C> Sealer<ColumnChunk<K, V, T, R>>
    for ValBuilder<K, V, T, R, C>
{
    type Output = ValBatch<K, V, T, R>;

    fn seal(chain: &mut Vec<ColumnChunk<K, V, T, R>>) -> Option<Self::Output> {
        let merge = Merge::new(Schema::by_key::<K, V, T, R>(), [untyped(std::mem::take(chain))]);
        ValBatch::new(merge.finish(Layout::Indexed))
    }
}
