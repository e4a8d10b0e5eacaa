//! Merges two batches a little at a time, advancing their times by a frontier.

use std::marker::PhantomData;

use differential_dataflow::trace::implementations::spine_fueled::{Merger, SpineBatch};
use timely::progress::frontier::{Antichain, AntichainRef};

use super::ValBatch;
use crate::chunk::{Block, Chunk, Layout, Merge, Piece, Schema, Writer, block_bytes, precedes};
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

/// The spine panics if a merge needs more fuel than it has updates, and ours may take two passes.
const ROWS_PER_FUEL: isize = 2;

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
    frontier: Antichain<T>,
    merge: Merge,
    /// Whether the merge is of the two batches, and not yet of the chains that they gave.
    is_advancing: bool,
    writer: Writer,
    /// The output so far. Advancing can reorder the times of a value whose updates span several
    /// steps, which then starts another chain; those are merged in a second pass.
    chains: Vec<Vec<Chunk>>,
    /// Whether a chunk was shared whose times are still to be advanced.
    any_stale: bool,
    /// The rows that fuel has paid for, and that are still to be merged.
    paid_rows: isize,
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
            frontier: frontier.to_owned(),
            writer: merge.writer(Layout::Indexed),
            merge,
            is_advancing: true,

            chains: Vec::new(),
            any_stale: false,
            paid_rows: 0,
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
            batch.since = frontier.elements().into();
        }
        Some(batch)
    }
}

impl<T: ColumnTime> Progress<T> {
    /// Leaves `fuel` positive exactly when the merge is done, as the spine expects.
    fn work(&mut self, fuel: &mut isize) {
        self.paid_rows =
            self.paid_rows.saturating_add(std::mem::take(fuel).saturating_mul(ROWS_PER_FUEL));
        let step_rows = (block_bytes() / self.schema.row_bytes()).max(1);
        loop {
            let rows = self.merge.rows();
            if rows > 0 && self.paid_rows >= rows.min(step_rows) as isize {
                self.step();
                self.paid_rows -= (rows - self.merge.rows()) as isize;
                continue;
            }
            // Flushing now means that a waiting merge holds no scratch space.
            self.collect();
            if rows > 0 {
                return;
            }
            if self.chains.len() <= 1 {
                *fuel = (self.paid_rows / ROWS_PER_FUEL).max(1);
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
        let advanced = self.is_advancing && advance(block, first, self.frontier.borrow());
        if advanced || !sorted {
            block.consolidate_from(first);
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
        let frontier = self.frontier.borrow();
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
    // A frontier of one time is usual, and then the loop is simple enough to vectorize.
    match &*frontier {
        [only] => update_times(block, first, |time: &mut T| time.join_assign(only)),
        _ => update_times(block, first, |time: &mut T| time.advance_by(frontier)),
    }
}

#[inline(always)]
fn update_times<T: ColumnTime>(block: &mut Block, first: usize, update: impl Fn(&mut T)) -> bool {
    let (lane, mut changed) = (block.schema.first_time, false);
    block.update_from(lane, first, |time: T| {
        let mut updated = time.clone();
        update(&mut updated);
        changed |= updated != time;
        (const { !T::SHAPE.survey().variable } || updated != time).then_some(updated)
    });
    changed
}
