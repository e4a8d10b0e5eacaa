//! Our batcher, sealed into DD's default batches.

use std::marker::PhantomData;

use differential_dataflow::batcher::merge::Sealer;
use differential_dataflow::batcher::{Batcher, Extract};
use differential_dataflow::logging::Logger;
use differential_dataflow::trace::implementations as dd;
use timely::progress::frontier::AntichainRef;

use super::{ColumnChunk, ValBatcher};
use crate::chunk::{Layout, Updates, verify_owned};
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

/// Sorts in columns, and gives its updates to `S`, one of DD's builders, as owned rows.
///
/// Use it through [`StockValBatcher`] or [`StockKeyBatcher`].
pub struct StockBatcher<K, V, T, R, S>(ValBatcher<K, V, T, R>, PhantomData<S>);

/// A batcher for DD's default `ValSpine`, on which every stock operator works.
///
/// ```
/// use differential_dataflow::input::Input;
/// use differential_dataflow::trace::implementations::ValSpine;
///
/// timely::example(|scope| {
///     let (_, pairs) = scope.new_collection_from([(1u64, "one".to_string())]);
///     let index = pairs.clone().arrange::<_, ValSpine<_, _, _, _>>(colmerge::StockValBatcher::new);
///     pairs.join_core(index, |key, _, name| Some((*key, name.len())));
/// });
/// ```
pub type StockValBatcher<K, V, T, R> = StockBatcher<K, V, T, R, dd::ValBuilder<K, V, T, R>>;

/// A batcher for DD's default `KeySpine`.
pub type StockKeyBatcher<K, T, R> = StockBatcher<K, (), T, R, dd::KeyBuilder<K, T, R>>;

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff, S> StockBatcher<K, V, T, R, S> {
    /// See [`ValBatcher::new`].
    pub fn new(logger: Option<Logger>, operator_id: usize) -> Self {
        Self(ValBatcher::new(logger, operator_id), PhantomData)
    }
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff, S, C> Batcher<C>
    for StockBatcher<K, V, T, R, S>
where
    S: Sealer<Vec<((K, V), T, R)>>,
    C: Updates<((K, V), T, R), Time = T>,
{
    fn insert(&mut self, updates: &mut C) {
        self.0.insert(updates);
    }
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff, S: Sealer<Vec<((K, V), T, R)>>>
    Extract for StockBatcher<K, V, T, R, S>
{
    type Time = T;
    type Output = S::Output;

    fn extract(&mut self, upper: AntichainRef<'_, T>) -> (Option<S::Output>, AntichainRef<'_, T>) {
        let chain = self.0.extract_chain(upper, Layout::Packed).into_iter();
        let mut rows: Vec<Vec<_>> =
            chain.map(|chunk| ColumnChunk::new(chunk).updates().collect()).collect();
        verify_owned(rows.iter().flatten().map(|update: &((K, V), T, R)| &update.0));
        (S::seal(&mut rows), self.0.frontier.borrow())
    }
}
