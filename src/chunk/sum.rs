//! Sums the diffs of equal rows, with the diff type's own addition.

use super::table::Table;
use crate::order::ColumnDiff;

/// `ties` are the places in `rows` that equal the place before. Leaves each group's sum in its last
/// row, and clears `kept` at all its places but that one, and there too if the sum is zero.
pub(super) fn sum<R: ColumnDiff>(table: &mut Table, rows: &[u32], ties: &[u32], kept: &mut [u8]) {
    let lane = table.schema.first_diff;
    // Storing a diff that has lists or strings takes new space, so those are stored once a group.
    let mut carried: Option<R> = None;
    for (index, &place) in ties.iter().enumerate() {
        let [earlier, later] = [place as usize - 1, place as usize];
        let mut total = carried.take().unwrap_or_else(|| table.get(lane, rows[earlier] as usize));
        total.plus_equals(&table.get(lane, rows[later] as usize));
        (kept[earlier], kept[later]) = (0, u8::from(!total.is_zero()));
        if const { R::SHAPE.survey().variable } && ties.get(index + 1) == Some(&(place + 1)) {
            carried = Some(total);
        } else {
            table.set(lane, rows[later] as usize, &total);
        }
    }
}
