//! Out of arrangements, back into collections.

use std::collections::VecDeque;

use columnar::Ref;
use differential_dataflow::operators::arrange::Arranged;
use differential_dataflow::trace::{Cursor, Navigable};

use super::unfold::unfold;
use super::{ColumnCollection, ColumnTrace, Writer};
use crate::order::ColumnData;

/// Writes a record for each update of an arrangement.
fn flatten<'scope, Tr: ColumnTrace, D: ColumnData>(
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
