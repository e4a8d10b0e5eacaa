//! Finds where the keys and the values of a sorted table start.

use std::ops::Range;

use super::neighbours::Checker;
use super::table::Table;
use crate::kernel::bytes::shared_prefix;
use crate::kernel::{flags, scratch};

/// Whether a sample suggests that a quarter of the rows repeat the first `lanes` of the row before.
/// Fewer are not worth looking for, except where cursors must see each once.
pub(super) fn often_repeats(table: &Table, lanes: usize, rows: &Range<usize>) -> bool {
    const SAMPLES: usize = 32;
    // An odd step does not fall into line with groups of an even size.
    let samples = (rows.start + 1..rows.end).step_by((rows.len() / SAMPLES) | 1);
    let repeats =
        |&row: &usize| (0..lanes).all(|lane| table.compare_lane(lane, row - 1, row).is_eq());
    4 * samples.clone().filter(repeats).count() >= samples.len()
}

/// The buffers for comparing strings where their cells do not tell.
#[derive(Default)]
pub(super) struct Marker {
    checker: Checker,
    tied: Vec<u8>,
}

impl Marker {
    pub fn heap_bytes(&self) -> usize {
        self.checker.heap_bytes() + self.tied.capacity()
    }

    /// Flags each row that differs in `lanes` from the row before. Returns whether any is unflagged.
    pub fn mark_starts(
        &mut self,
        table: &Table,
        lanes: Range<usize>,
        rows: &Range<usize>,
        starts: &mut [u8],
    ) -> bool {
        let schema = table.schema;
        let cells_tell = schema.is_by_key() && rows.end <= table.canonical_rows;
        starts[0] = 1;
        for lane in lanes.clone() {
            let cells = &table.lane(lane)[rows.clone()];
            if cells_tell || schema.lanes[lane].is_int() {
                flags::mark_changes(cells, starts);
            } else {
                let tied = scratch(&mut self.tied, starts.len());
                tied.iter_mut().zip(&*starts).for_each(|(tied, start)| *tied = start ^ 1);
                // In the lane that rows are in order of, all share what the first and last do.
                let [first, last] =
                    [cells[0], cells[cells.len() - 1]].map(|cell| table.string(cell));
                let offset =
                    if lane == schema.sort_lane(0) { shared_prefix(first, last) } else { 0 };
                self.checker.check(table, lane, offset, rows.clone(), tied);
                starts
                    .iter_mut()
                    .zip(&self.checker.changes)
                    .for_each(|(start, change)| *start |= change);
            }
            if flags::position_of(0, starts).is_none() {
                break;
            }
        }
        debug_assert!((1..starts.len()).all(|row| {
            let (earlier, later) = (rows.start + row - 1, rows.start + row);
            let is_repeat =
                (0..lanes.end).all(|lane| table.compare_lane(lane, earlier, later).is_eq());
            starts[row] == u8::from(!is_repeat)
        }));
        flags::position_of(0, starts).is_some()
    }
}
