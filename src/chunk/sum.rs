//! Sums the diffs of equal rows, with the diff type's own addition.

use super::sort::TIED;
use super::table::Table;
use crate::order::ColumnDiff;

/// Reduces each tied group of `order` to one row that holds its sum, or to none if that is zero.
///
/// Returns how many rows are left at the front of `order`.
pub(super) fn sum<R: ColumnDiff>(table: &mut Table, order: &mut [u32]) -> usize {
    let lane = table.schema.first_diff;
    let Some(&first) = order.first() else { return 0 };
    let mut total: R = table.get(lane, first as usize);
    let (mut row, mut kept) = (first, 0);
    // Every step stores its row and counts it only if it stays, so ties cause no branch.
    let mut close = |order: &mut [u32], table: &mut Table, row: u32, total: &R, is_last: bool| {
        if const { !R::SHAPE.survey().variable } || is_last {
            table.set(lane, row as usize, total);
        }
        order[kept] = row;
        kept += usize::from(is_last & !total.is_zero());
    };
    for index in 1..order.len() {
        let is_tied = order[index] & TIED != 0;
        close(order, table, row, &total, !is_tied);
        row = order[index] & !TIED;
        let mut diff: R = table.get(lane, row as usize);
        if is_tied {
            diff.plus_equals(&total);
        }
        total = diff;
    }
    close(order, table, row, &total, true);
    kept
}
