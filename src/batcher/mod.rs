//! Takes updates in any order, and gives back those that a frontier has passed as a batch.

use std::marker::PhantomData;

use differential_dataflow::batcher::{Batcher, Extract};
use differential_dataflow::logging::Logger;
use timely::progress::Antichain;
use timely::progress::frontier::AntichainRef;

mod accounting;
mod chunker;
mod merger;
mod parked;
mod split;
mod stock;

use accounting::Accounting;
pub use chunker::{ColumnChunk, ColumnChunker};
pub use merger::ColumnMerger;
use parked::Parked;
use split::{Kept, split};
pub use stock::{StockBatcher, StockKeyBatcher, StockValBatcher};

use crate::chunk::{Chunk, Footprint, Layout, Runs, Schema, Updates};
use crate::order::{ColumnData, ColumnDiff, ColumnTime};
use crate::trace::ValBatch;

/// DD's `Batcher` for `Vec`s and [`Column`](crate::Column)s of `((K, V), T, R)`.
///
/// ```
/// use differential_dataflow::input::Input;
///
/// timely::example(|scope| {
///     let (_, pairs) = scope.new_collection_from([(1u64, "one".to_string())]);
///     pairs.arrange::<_, colmerge::ValSpine<_, _, _, _>>(colmerge::ValBatcher::new);
/// });
/// ```
pub struct ValBatcher<K, V, T, R> {
    /// Updates that no extract has looked at.
    fresh: Runs,
    /// The join of their times. A frontier that has passed it has passed them all.
    fresh_join: T,
    /// Updates that an extract found to be in the future.
    parked: Parked<T>,
    frontier: Antichain<T>,
    accounting: Accounting,
    types: PhantomData<(K, V, R)>,
}

/// A [`ValBatcher`] with no values.
pub type KeyBatcher<K, T, R> = ValBatcher<K, (), T, R>;

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> ValBatcher<K, V, T, R> {
    /// An empty batcher, which reports its memory to `logger` as that of operator `operator_id`.
    pub fn new(logger: Option<Logger>, operator_id: usize) -> Self {
        Self {
            fresh: Runs::new(Schema::by_key::<K, V, T, R>()),
            fresh_join: T::minimum(),
            parked: Parked::new(Schema::by_time::<K, V, T, R>()),
            frontier: Antichain::new(),
            accounting: Accounting::new(logger, operator_id),
            types: PhantomData,
        }
    }

    /// The updates and heap memory held. Updates that will cancel count until they have met.
    pub fn footprint(&self) -> Footprint {
        self.fresh.footprint() + self.parked.footprint()
    }

    /// Takes the updates whose times `upper` has passed, and sets the frontier of the rest.
    fn extract_chain(&mut self, upper: AntichainRef<'_, T>, layout: Layout) -> Vec<Chunk> {
        let schema = Schema::by_key::<K, V, T, R>();
        self.parked.release(upper, |chunk, rows| self.fresh.insert_range(chunk, rows));

        let mut ready = self.fresh.finish(layout);
        if upper.less_equal(&std::mem::replace(&mut self.fresh_join, T::minimum())) {
            let mut future = Runs::new(Schema::by_time::<K, V, T, R>());
            ready = split(ready, upper, schema, layout, |chunk, kept| match kept {
                Kept::All => future.insert_range(chunk, 0..chunk.len()),
                Kept::Some(block, rows) => future.insert_rows(block, rows),
            });
            self.parked.park(future.finish(Layout::Packed));
        }
        self.parked.minimal_times(&mut self.frontier);
        self.report();
        ready
    }

    fn report(&mut self) {
        if self.accounting.is_on() {
            self.accounting.report(self.footprint());
        }
    }
}

impl<
    K: ColumnData,
    V: ColumnData,
    T: ColumnTime,
    R: ColumnDiff,
    C: Updates<((K, V), T, R), Time = T>,
> Batcher<C> for ValBatcher<K, V, T, R>
{
    fn insert(&mut self, updates: &mut C) {
        self.fresh_join.join_assign(&self.fresh.insert(updates));
        self.report();
    }
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> Extract
    for ValBatcher<K, V, T, R>
{
    type Time = T;
    type Output = ValBatch<K, V, T, R>;

    fn extract(
        &mut self,
        upper: AntichainRef<'_, T>,
    ) -> (Option<Self::Output>, AntichainRef<'_, T>) {
        (ValBatch::new(self.extract_chain(upper, Layout::Indexed)), self.frontier.borrow())
    }
}
