//! Merges two batches a little at a time, advancing their times by a frontier.

use std::marker::PhantomData;

use differential_dataflow::trace::implementations::spine_fueled::{Merger, SpineBatch};
use timely::progress::frontier::AntichainRef;

use super::ValBatch;
use crate::chunk::{Block, Chunk, Layout, Merge, Piece, Schema, Writer, block_bytes, precedes};
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> SpineBatch
    for ValBatch<K, V, T, R>
{
    type Time = T;
    type Merger = BatchMerger<K, V, T, R>;

    fn len(&self) -> usize {
        self.len
    }
}

/// A merge of two [`ValBatch`]es in progress.
///
/// Fuel is saved up until it pays for a whole chunk, so the merge never runs ahead of its fuel.
pub struct BatchMerger<K, V, T, R> {
    // Boxed, as a spine has room for one of these at every level.
    progress: Box<Progress<T>>,
    types: PhantomData<(K, V, R)>,
}

struct Progress<T> {
    schema: &'static Schema,
    frontier: Vec<T>,
    merge: Merge,
    /// Whether the merge is of the two batches, and not yet of the chains that they gave.
    is_advancing: bool,
    writer: Writer,
    /// The output so far. Advancing can reorder the times of a value whose updates span several
    /// steps, which then starts another chain; those are merged in a second pass.
    chains: Vec<Vec<Chunk>>,
    /// Whether a chunk was shared whose times are still to be advanced.
    any_stale: bool,
    saved_fuel: isize,
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> Merger<ValBatch<K, V, T, R>>
    for BatchMerger<K, V, T, R>
{
    fn new(
        left: &ValBatch<K, V, T, R>,
        right: &ValBatch<K, V, T, R>,
        frontier: AntichainRef<T>,
    ) -> Self {
        let schema = ValBatch::<K, V, T, R>::SCHEMA;
        let chain = |batch: &ValBatch<K, V, T, R>| {
            batch.parts.iter().map(|part| part.chunk.clone()).collect()
        };
        let merge = Merge::new(schema, [chain(left), chain(right)]).grouped_by_val();
        let progress = Progress {
            schema,
            frontier: frontier.to_vec(),
            writer: merge.writer(Layout::Indexed),
            merge,
            is_advancing: true,

            chains: Vec::new(),
            any_stale: false,
            saved_fuel: 0,
        };
        Self { progress: Box::new(progress), types: PhantomData }
    }

    fn work(&mut self, _: &ValBatch<K, V, T, R>, _: &ValBatch<K, V, T, R>, fuel: &mut isize) {
        self.progress.work(fuel);
    }

    fn done(self) -> Option<ValBatch<K, V, T, R>> {
        let Progress { mut chains, frontier, any_stale, merge, .. } = *self.progress;
        assert_eq!(merge.rows(), 0, "a merge is done only once it leaves fuel unspent");
        let mut batch = ValBatch::new(chains.pop()?)?;
        if any_stale {
            batch.since = frontier.into();
        }
        Some(batch)
    }
}

impl<T: ColumnTime> Progress<T> {
    /// Leaves `fuel` positive exactly when the merge is done, as the spine expects.
    fn work(&mut self, fuel: &mut isize) {
        self.saved_fuel = self.saved_fuel.saturating_add(std::mem::take(fuel));
        let step_rows = (block_bytes() / self.schema.row_bytes()).max(1);
        loop {
            let rows = self.merge.rows();
            if rows > 0 && self.saved_fuel >= rows.min(step_rows) as isize {
                self.step();
                self.saved_fuel -= (rows - self.merge.rows()) as isize;
                continue;
            }
            // Flushing now means that a waiting merge holds no scratch space.
            self.collect();
            if rows > 0 {
                return;
            }
            if self.chains.len() <= 1 {
                *fuel = self.saved_fuel.max(1);
                return;
            }
            self.merge = Merge::new(self.schema, std::mem::take(&mut self.chains));
            self.is_advancing = false;
        }
    }

    fn step(&mut self) {
        let was_mid_group = self.merge.is_mid_group();
        let (first, sorted) = match self.merge.step(block_bytes(), self.writer.block()) {
            Piece::Rows { first, sorted } => (first, sorted),
            Piece::Chunk(chunk) if self.can_share(&chunk) => return self.writer.push(chunk),
            Piece::Chunk(chunk) => {
                let block = self.writer.block();
                let first = block.len();
                block.push(&chunk, 0..chunk.len());
                (first, true)
            }
        };
        let block = self.writer.block();
        let advanced =
            self.is_advancing && advance(block, first, AntichainRef::new(&self.frontier));
        if advanced || !sorted {
            block.consolidate_from(first, true);
        }
        match was_mid_group || self.merge.is_mid_group() {
            true => self.collect(),
            false => self.writer.settle(),
        }
    }

    /// Whether a chunk that overlaps nothing else can go into the output as it is.
    fn can_share(&mut self, chunk: &Chunk) -> bool {
        if !self.is_advancing {
            return true;
        }
        // With one update to a value nothing can be summed, so advancing can be left to cursors.
        if chunk.vals as usize == chunk.len() && self.writer.shares(chunk) {
            self.any_stale = true;
            return true;
        }
        let frontier = AntichainRef::new(&self.frontier);
        let mut rows = chunk.rows_with_distinct_times(self.schema);
        rows.all(|row| frontier.less_equal(&chunk.time::<T>(self.schema, row)))
    }

    /// Moves what the writer has to the chains.
    fn collect(&mut self) {
        let chunks = self.writer.finish();
        if chunks.is_empty() {
            return;
        }
        match self.chains.last_mut().filter(|chain| precedes(chain, &chunks, self.schema)) {
            Some(chain) => chain.extend(chunks),
            None => self.chains.push(chunks),
        }
    }
}

/// Advances the times of a block's rows from `first` on. Returns whether any changed.
fn advance<T: ColumnTime>(block: &mut Block, first: usize, frontier: AntichainRef<T>) -> bool {
    let (table, mut changed) = (&mut **block, false);
    let lane = table.schema.first_time;
    for row in first..table.len() {
        let time: T = table.get(lane, row);
        let mut advanced = time.clone();
        advanced.advance_by(frontier);
        if const { !T::SHAPE.survey().variable } || advanced != time {
            table.set(lane, row, &advanced);
        }
        changed |= advanced != time;
    }
    changed
}
