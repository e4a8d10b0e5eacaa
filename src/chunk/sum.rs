//! Sums the diffs of equal rows, with the diff type's own addition.

use super::table::Table;
use crate::order::ColumnDiff;

/// `ties` are the rows, counted from `first`, that equal the row before. Leaves each group's sum in
/// its last row, and clears `kept` for all its rows but that one, and that too if the sum is zero.
pub(super) fn sum<R: ColumnDiff>(table: &mut Table, first: usize, ties: &[u32], kept: &mut [u8]) {
    let lane = table.schema.first_diff;
    table.forget_bounds(lane..lane + R::LANES);
    // Storing a diff that has lists or strings takes new space, so those are stored once a group.
    let mut carried: Option<R> = None;
    for (index, &place) in ties.iter().enumerate() {
        let [earlier, later] = [place as usize - 1, place as usize];
        let mut total = carried.take().unwrap_or_else(|| table.get(lane, first + earlier));
        total.plus_equals(&table.get(lane, first + later));
        (kept[earlier], kept[later]) = (0, u8::from(!total.is_zero()));
        if const { R::SHAPE.survey().variable } && ties.get(index + 1) == Some(&(place + 1)) {
            carried = Some(total);
        } else {
            table.set(lane, first + later, &total);
        }
    }
}
