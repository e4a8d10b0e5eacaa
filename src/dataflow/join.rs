//! DD's join, writing straight into columns.

use columnar::Ref;
use differential_dataflow::columnar::layout::Coltainer;
use differential_dataflow::difference::Multiply;
use differential_dataflow::operators::arrange::Arranged;
use differential_dataflow::operators::join::join_traces;

use super::{ColumnCollection, ColumnTrace, Writer};
use crate::column::ColumnBuilder;
use crate::order::{ColumnData, ColumnDiff};

type Product<Left, Right> =
    <<Left as ColumnTrace>::Diff as Multiply<<Right as ColumnTrace>::Diff>>::Output;

pub(super) fn join<'scope, Left, Right, D: ColumnData>(
    left: Arranged<'scope, Left>,
    right: Arranged<'scope, Right>,
    mut logic: impl FnMut(Ref<'_, Left::Key>, Ref<'_, Left::Val>, Ref<'_, Right::Val>, &mut Writer<D>)
    + 'static,
) -> ColumnCollection<'scope, Left::Time, D, Product<Left, Right>>
where
    Left: ColumnTrace<Diff: Multiply<Right::Diff, Output: ColumnDiff>>,
    Right: ColumnTrace<Time = Left::Time, Key = Left::Key>,
{
    ColumnCollection::new(join_traces::<_, _, Coltainer<Left::Key>, _, ColumnBuilder<_>>(
        left,
        right,
        "Join",
        move |key, left, right, time, left_diff, right_diff, output| {
            let diff = left_diff.clone().multiply(right_diff);
            output.write_updates(&time, &diff, |writer| logic(key, left, right, writer));
        },
    ))
}
