//! Sums the diffs of equal rows, with the diff type's own addition.

use super::table::Table;
use crate::kernel::flags;
use crate::order::ColumnDiff;

/// Groups of this many rows on average are summed each in a loop. Where smaller ones end cannot be
/// predicted, so those are summed a pair at a time.
const LONG_GROUP: usize = 12;

/// Takes flags of the rows from `first` on that equal the row before. Leaves each group's sum in its
/// last row, and the flags as those of the rows to keep: each last row whose sum is not zero.
pub(super) fn sum<R: ColumnDiff>(
    table: &mut Table,
    first: usize,
    flags: &mut [u8],
    places: &mut Vec<u32>,
) {
    let (lane, len) = (table.schema.first_diff, flags.len());
    table.forget_bounds(lane..lane + R::LANES);
    // Storing a diff that has lists or strings takes new space, so those are stored once a group.
    if const { R::SHAPE.survey().variable } || (len - flags::count(flags)) * LONG_GROUP <= len {
        let mut start = 0;
        while start < len {
            let end = flags::run_end(flags, start + 1);
            flags[start..end].fill(0);
            flags[end - 1] = 1;
            if end - start > 1 {
                let mut total: R = table.get(lane, first + start);
                (first + start + 1..first + end)
                    .for_each(|row| total.plus_equals(&table.get(lane, row)));
                flags[end - 1] = u8::from(!total.is_zero());
                table.set(lane, first + end - 1, &total);
            }
            start = end;
        }
        return;
    }
    let ties = flags::select(flags, places);
    flags.fill(1);
    for &place in ties {
        let [earlier, later] = [place as usize - 1, place as usize];
        let mut total: R = table.get(lane, first + earlier);
        total.plus_equals(&table.get(lane, first + later));
        (flags[earlier], flags[later]) = (0, u8::from(!total.is_zero()));
        table.set(lane, first + later, &total);
    }
}
