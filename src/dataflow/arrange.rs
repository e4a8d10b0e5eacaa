//! Into arrangements and out of them.

use std::collections::VecDeque;

use columnar::primitive::Empties;
use columnar::{Len, Ref};
use differential_dataflow::columnar::layout::Coltainer;
use differential_dataflow::hashable::Hashable;
use differential_dataflow::operators::arrange::arrangement::arrange_core;
use differential_dataflow::operators::arrange::{Arranged, TraceAgent};
use differential_dataflow::trace::wrappers::enter::TraceEnter;
use differential_dataflow::trace::wrappers::frontier::TraceFrontier;
use differential_dataflow::trace::{BatchCursor, Cursor, Navigable, TraceReader};
use timely::progress::timestamp::Refines;

use super::unfold::unfold;
use super::{ColumnCollection, Writer, exchange_by_key};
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

/// A handle to one of colmerge's traces, perhaps entered or imported.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a trace of colmerge's",
    note = "arrange with `.columnar().arrange_by_key()`, or into a `colmerge::ValSpine`"
)]
pub trait ColumnTrace:
    TraceReader<Time: ColumnTime, Batch: Navigable<Cursor = <Self as ColumnTrace>::Cursor>>
    + Clone
    + 'static
{
    /// The key type.
    type Key: ColumnData;
    /// The value type.
    type Val: ColumnData;
    /// The diff type.
    type Diff: ColumnDiff;
    /// The cursor of a batch.
    type Cursor: for<'a> Cursor<
            Storage = Self::Batch,
            KeyContainer = Coltainer<Self::Key>,
            Key<'a> = Ref<'a, Self::Key>,
            Val<'a> = Ref<'a, Self::Val>,
            ValOwn = Self::Val,
            Time = Self::Time,
            Diff = Self::Diff,
        >;

    /// Shows `visit` every time that an update of `batch` has.
    #[doc(hidden)]
    fn for_each_time(batch: &Self::Batch, visit: impl FnMut(Self::Time));
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> ColumnTrace
    for TraceAgent<ValSpine<K, V, T, R>>
{
    type Key = K;
    type Val = V;
    type Diff = R;
    type Cursor = BatchCursor<Self>;

    fn for_each_time(batch: &Self::Batch, visit: impl FnMut(T)) {
        batch.for_each_time(visit);
    }
}

impl<Tr: ColumnTrace, Inner: ColumnTime + Refines<Tr::Time>> ColumnTrace for TraceEnter<Tr, Inner> {
    type Key = Tr::Key;
    type Val = Tr::Val;
    type Diff = Tr::Diff;
    type Cursor = BatchCursor<Self>;

    fn for_each_time(batch: &Self::Batch, mut visit: impl FnMut(Inner)) {
        Tr::for_each_time(batch.inner(), |time| visit(Inner::to_inner(time)));
    }
}

impl<Tr: ColumnTrace> ColumnTrace for TraceFrontier<Tr> {
    type Key = Tr::Key;
    type Val = Tr::Val;
    type Diff = Tr::Diff;
    type Cursor = BatchCursor<Self>;

    fn for_each_time(batch: &Self::Batch, mut visit: impl FnMut(Tr::Time)) {
        Tr::for_each_time(batch.inner(), |mut time| {
            if batch.advance_time(&mut time) {
                visit(time);
            }
        });
    }
}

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

/// Writes a record for each update of an arrangement.
pub(super) fn flatten<'scope, Tr: ColumnTrace, D: ColumnData>(
    arranged: Arranged<'scope, Tr>,
    mut write: impl for<'a> FnMut(Ref<'a, Tr::Key>, Ref<'a, Tr::Val>, &mut Writer<D>) + 'static,
) -> ColumnCollection<'scope, Tr::Time, D, Tr::Diff> {
    let prepare = |batches: Vec<Tr::Batch>, _: Option<&_>| {
        (!batches.is_empty())
            .then(|| VecDeque::from_iter(batches.into_iter().map(|batch| (batch.cursor(), batch))))
    };
    unfold(arranged.stream, "AsColumns", prepare, move |batches, output| {
        while let Some((cursor, batch)) = batches.front_mut() {
            while let Some(key) = cursor.get_key(batch) {
                while let Some(val) = cursor.get_val(batch) {
                    if output.has_full_column() {
                        return true;
                    }
                    cursor.map_times(batch, |time, diff| {
                        let (time, diff) =
                            (Tr::Cursor::owned_time(time), Tr::Cursor::owned_diff(diff));
                        output.write_updates(&time, &diff, |writer| write(key, val, writer));
                    });
                    cursor.step_val(batch);
                }
                cursor.step_key(batch);
            }
            batches.pop_front();
        }
        false
    })
}

/// The `(key, value)` pairs of an arrangement.
pub(super) fn pairs<Tr: ColumnTrace>(
    arranged: Arranged<'_, Tr>,
) -> ColumnCollection<'_, Tr::Time, (Tr::Key, Tr::Val), Tr::Diff> {
    flatten(arranged, |key, val, output| output.push_ref((key, val)))
}

/// The keys of an arrangement.
pub(super) fn keys<Tr: ColumnTrace>(
    arranged: Arranged<'_, Tr>,
) -> ColumnCollection<'_, Tr::Time, Tr::Key, Tr::Diff> {
    flatten(arranged, |key, _, output| output.push_ref(key))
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
