//! Makes a batch from updates in any order.

use std::marker::PhantomData;

use columnar::Ref;
use differential_dataflow::trace::Builder;

use super::ValBatch;
use crate::chunk::{Layout, Runs, Updates};
use crate::column::Column;
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

/// DD's `Builder` of a [`ValBatch`], from [`Column`]s or, given as `C`, from `Vec`s.
///
/// The batch is sorted and consolidated whatever is pushed. Sorted input is noticed, and cheap.
pub struct ValBuilder<K, V, T, R, C = Column<((K, V), T, R)>> {
    runs: Runs,
    types: PhantomData<(K, V, T, R, C)>,
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> ValBuilder<K, V, T, R> {
    /// The last argument of `reduce_abelian`, which puts one key's updates in the builder's input.
    pub fn pack(input: &mut Column<((K, V), T, R)>, key: Ref<'_, K>, updates: &mut Vec<(V, T, R)>) {
        input.clear();
        for (val, time, diff) in updates.drain(..) {
            input.push(((key, &val), &time, &diff));
        }
    }

    #[inline]
    pub(crate) fn push_update(&mut self, key: Ref<'_, K>, val: &V, time: &T, diff: &R) {
        self.runs.insert_one(|sink| {
            K::write_ref(key, sink);
            val.write(sink);
            time.write(sink);
            diff.write(sink);
        });
    }
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff, C> Default
    for ValBuilder<K, V, T, R, C>
{
    fn default() -> Self {
        Self { runs: Runs::new(ValBatch::<K, V, T, R>::SCHEMA), types: PhantomData }
    }
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff, C: Updates<((K, V), T, R)>> Builder
    for ValBuilder<K, V, T, R, C>
{
    type Input = C;
    type Time = T;
    type Output = ValBatch<K, V, T, R>;

    #[inline]
    fn push(&mut self, updates: &mut C) {
        self.runs.insert(updates);
    }

    fn done(mut self) -> Option<Self::Output> {
        ValBatch::new(self.runs.finish(Layout::Indexed))
    }
}
