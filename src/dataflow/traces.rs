//! The traces that our operators can read: ours, and DD's wrappers of them.

use columnar::Ref;
use differential_dataflow::columnar::layout::Coltainer;
use differential_dataflow::operators::arrange::TraceAgent;
use differential_dataflow::trace::wrappers::enter::TraceEnter;
use differential_dataflow::trace::wrappers::frontier::TraceFrontier;
use differential_dataflow::trace::{BatchCursor, Cursor, Navigable, TraceReader};
use timely::progress::timestamp::Refines;

use crate::order::{ColumnData, ColumnDiff, ColumnTime};
use crate::trace::ValSpine;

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
