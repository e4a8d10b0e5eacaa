//! Into arrangements.

use columnar::Len;
use columnar::primitive::Empties;
use differential_dataflow::hashable::Hashable;
use differential_dataflow::operators::arrange::arrangement::arrange_core;
use differential_dataflow::operators::arrange::{Arranged, TraceAgent};

use super::flatten::keys;
use super::{ColumnCollection, ColumnTrace, exchange_by_key};
use crate::batcher::ValBatcher;
use crate::column::Column;
use crate::order::{ColumnData, ColumnDiff, ColumnTime};
use crate::trace::ValSpine;

/// A type that can be a key of a [`ColumnCollection`]: one that can also be hashed to a worker.
#[diagnostic::on_unimplemented(note = "a key must be `ColumnData`, and derive `Hash`")]
pub trait ColumnKey: ColumnData + Hashable {}
impl<K: ColumnData + Hashable> ColumnKey for K {}

/// An arrangement in a [`ValSpine`].
pub type ColumnArranged<'scope, K, V, T, R = isize> =
    Arranged<'scope, TraceAgent<ValSpine<K, V, T, R>>>;

/// The other side of a join: a [`ColumnCollection`] of pairs, or an arrangement of one.
#[diagnostic::on_unimplemented(
    note = "this takes a `ColumnCollection` of pairs, or an arrangement, by value: call `.columnar()` or `.clone()`",
    note = "the key must derive `Hash`"
)]
pub trait IntoArranged<'scope, T: ColumnTime, K, V, R> {
    /// The arrangement's trace.
    type Trace: ColumnTrace<Time = T, Key = K, Val = V, Diff = R>;
    /// Arranges by key, unless that is done already.
    fn into_arranged(self) -> Arranged<'scope, Self::Trace>;
}

/// The other side of a semijoin: a [`ColumnCollection`] of keys, or an arrangement of one.
#[diagnostic::on_unimplemented(
    note = "this takes a `ColumnCollection`, or an arrangement by self, by value: call `.columnar()` or `.clone()`",
    note = "the records must derive `Hash`"
)]
pub trait IntoArrangedKeys<'scope, T: ColumnTime, K, R> {
    /// The arrangement's trace.
    type Trace: ColumnTrace<Time = T, Key = K, Val = (), Diff = R>;
    /// Arranges by self, unless that is done already.
    fn into_arranged_keys(self) -> Arranged<'scope, Self::Trace>;
}

impl<'scope, T: ColumnTime, K: ColumnKey, V: ColumnData, R: ColumnDiff>
    IntoArranged<'scope, T, K, V, R> for ColumnCollection<'scope, T, (K, V), R>
{
    type Trace = TraceAgent<ValSpine<K, V, T, R>>;

    fn into_arranged(self) -> Arranged<'scope, Self::Trace> {
        self.arrange_by_key()
    }
}

impl<'scope, Tr: ColumnTrace> IntoArranged<'scope, Tr::Time, Tr::Key, Tr::Val, Tr::Diff>
    for Arranged<'scope, Tr>
{
    type Trace = Tr;

    fn into_arranged(self) -> Self {
        self
    }
}

impl<'scope, T: ColumnTime, K: ColumnKey, R: ColumnDiff> IntoArrangedKeys<'scope, T, K, R>
    for ColumnCollection<'scope, T, K, R>
{
    type Trace = TraceAgent<ValSpine<K, (), T, R>>;

    fn into_arranged_keys(self) -> Arranged<'scope, Self::Trace> {
        self.arrange_by_self()
    }
}

impl<'scope, Tr: ColumnTrace<Val = ()>> IntoArrangedKeys<'scope, Tr::Time, Tr::Key, Tr::Diff>
    for Arranged<'scope, Tr>
{
    type Trace = Tr;

    fn into_arranged_keys(self) -> Self {
        self
    }
}

impl<'scope, T: ColumnTime, K: ColumnKey, V: ColumnData, R: ColumnDiff>
    ColumnCollection<'scope, T, (K, V), R>
{
    /// Indexes the pairs by key, for several operators to share.
    pub fn arrange_by_key(self) -> ColumnArranged<'scope, K, V, T, R> {
        self.arrange_by_key_named("ArrangeByKey")
    }

    /// [`Self::arrange_by_key`], with a name for the operator.
    pub fn arrange_by_key_named(self, name: &str) -> ColumnArranged<'scope, K, V, T, R> {
        arrange_core(self.inner.inner, exchange_by_key::<K>(), name, ValBatcher::<K, V, T, R>::new)
    }
}

impl<'scope, T: ColumnTime, K: ColumnKey, R: ColumnDiff> ColumnCollection<'scope, T, K, R> {
    /// Indexes the records, for several operators to share.
    pub fn arrange_by_self(self) -> ColumnArranged<'scope, K, (), T, R> {
        self.arrange_by_self_named("ArrangeBySelf")
    }

    /// [`Self::arrange_by_self`], with a name for the operator.
    pub fn arrange_by_self_named(self, name: &str) -> ColumnArranged<'scope, K, (), T, R> {
        let with_units = self.map_columns::<(K, ())>("WithUnits", |updates| {
            let (keys, times, diffs) = updates.into_columns();
            let units = Empties { count: keys.len() as u64, empty: () };
            Column::from_columns(((keys, units), times, diffs))
        });
        with_units.arrange_by_key_named(name)
    }

    /// Sums the updates of each record and time, and drops those that cancel.
    pub fn consolidate(self) -> Self {
        keys(self.arrange_by_self_named("Consolidate"))
    }
}
