//! Checks the rows that words left tied, and sets aside those that need sorting again.
//!
//! Strings found equal are given one cell on the way, which makes the table canonical.

use std::ops::Range;

use super::words::{Coverage, Depth, Reach};
use super::{Sorter, Task};
use crate::chunk::neighbours::Checker;
use crate::chunk::table::Table;
use crate::kernel::{flags, scratch};

/// A group of so many tied rows is worth a look of its own.
const CROWD: usize = 64;

/// Once one row in so many is out of order, sorting all groups again beats finding those rows.
const DISORDER_SHARE: usize = 12;

/// About this many rows are then sorted together. They stay in the first-level cache, and leave
/// their words more bits.
const TOGETHER_ROWS: usize = 2048;

impl Sorter {
    /// Gives one cell to the strings that the words of some rows, now in their order, show equal.
    pub(super) fn share_whole_strings(&mut self, table: &mut Table, rows: Range<usize>) {
        for &(position, lowest) in &self.builder.whole_strings {
            if let Some(lane) = lane_to_share(table, position, &rows) {
                let tied = scratch(&mut self.checker.changes, rows.len());
                tied.fill(1);
                flags::keep_ties(&self.words[..rows.len()], lowest, tied);
                flags::repeat(&mut table.lane_and_heap(lane).0[rows.clone()], tied);
            }
        }
    }

    /// Sees to what the words of some rows, which are now in their order, left out.
    pub(super) fn settle(&mut self, table: &mut Table, rows: Range<usize>, coverage: &Coverage) {
        self.share_whole_strings(table, rows.clone());
        if let Some(Reach { lowest, depth }) = coverage.cut.filter(|_| self.any_tied(&rows)) {
            let lane = table.schema.sort_lane(depth.lanes);
            self.set_aside_crowds(table, rows.clone(), depth);
            self.checker.check(table, lane, depth.bytes, rows.clone(), &self.tied[rows.clone()]);
            self.untie(table, rows.clone(), depth);
            if coverage.whole.lowest < lowest {
                flags::keep_ties(
                    &self.words[..rows.len()],
                    coverage.whole.lowest,
                    &mut self.tied[rows.clone()],
                );
            }
        }
        self.break_ties(table, rows, coverage.whole.depth.lanes);
    }

    /// Sets aside each large group that two of its rows show to be unequal in the lane at `depth`.
    /// It is very likely out of order, so checking every row would be wasted.
    fn set_aside_crowds(&mut self, table: &Table, rows: Range<usize>, depth: Depth) {
        let (lane, mut end) = (table.schema.sort_lane(depth.lanes), rows.start);
        while end + CROWD < rows.end {
            if flags::position_of(0, &self.tied[end + 1..end + CROWD]).is_some() {
                end += CROWD;
                continue;
            }
            let group = group_at(&self.tied[..rows.end], end + 1);
            end = group.end;
            if table.compare_lane(lane, group.start, group.start + group.len() / 2).is_ne() {
                self.tied[group.clone()].fill(0);
                self.tasks.push(Task { rows: group, depth, is_one_group: true });
            }
        }
    }

    /// Orders those of some rows that are tied, and so equal in their `equal_lanes` leading lanes.
    pub(super) fn break_ties(&mut self, table: &mut Table, rows: Range<usize>, equal_lanes: usize) {
        for position in equal_lanes..table.schema.first_diff {
            let (lane, depth) = (table.schema.sort_lane(position), Depth::whole(position));
            if !self.any_tied(&rows) {
                return;
            }
            if table.is_constant(lane, rows.clone()) {
                continue;
            }
            self.checker.check(table, lane, 0, rows.clone(), &self.tied[rows.clone()]);
            if flags::count(&self.checker.descents[..rows.len()]) * DISORDER_SHARE > rows.len() {
                return self.sort_together(rows, depth);
            }
            self.untie(table, rows.clone(), depth);
        }
    }

    /// Applies the last check, of the lane at `depth`: sets aside each group that was out of order,
    /// and unties the other rows that differed.
    fn untie(&mut self, table: &mut Table, rows: Range<usize>, depth: Depth) {
        let (tied, Checker { descents, changes, .. }) =
            (&mut self.tied[rows.clone()], &mut self.checker);
        let mut end = 0;
        while let Some(skipped) = flags::position_of(1, &descents[end..rows.len()]) {
            let group = group_at(tied, end + skipped);
            end = group.end;
            changes[group.clone()].fill(1);
            let rows = rows.start + group.start..rows.start + group.end;
            self.tasks.push(Task { rows, depth, is_one_group: true });
        }
        tied.iter_mut().zip(changes).for_each(|(tied, changed)| *tied &= !*changed);

        self.share_tied_strings(table, rows, depth.lanes);
    }

    /// Gives tied rows one cell in the lane at `position`.
    pub(super) fn share_tied_strings(
        &self,
        table: &mut Table,
        rows: Range<usize>,
        position: usize,
    ) {
        if self.any_tied(&rows)
            && let Some(lane) = lane_to_share(table, position, &rows)
        {
            flags::repeat(&mut table.lane_and_heap(lane).0[rows.clone()], &self.tied[rows]);
        }
    }

    fn sort_together(&mut self, mut rows: Range<usize>, depth: Depth) {
        while !rows.is_empty() {
            let least = rows.end.min(rows.start + TOGETHER_ROWS);
            let end = flags::run_end(&self.tied[..rows.end], least);
            // These come off the stack before the groups set aside among them, whose rows are
            // untied and so stay where they are.
            self.tasks.push(Task { rows: rows.start..end, depth, is_one_group: false });
            rows.start = end;
        }
    }
}

/// The group of tied rows that `row` is in.
fn group_at(tied: &[u8], row: usize) -> Range<usize> {
    let start = tied[..=row].iter().rposition(|&tied| tied == 0).unwrap_or(0);
    start..flags::run_end(tied, row + 1)
}

/// The lane at `position`, if it is of strings that these rows could repeat and yet not be summed.
pub(super) fn lane_to_share(table: &Table, position: usize, rows: &Range<usize>) -> Option<usize> {
    let (schema, lane) = (table.schema, table.schema.sort_lane(position));
    let mut later_lanes = (position + 1..schema.first_diff).map(|later| schema.sort_lane(later));
    (!schema.lanes[lane].is_int() && !later_lanes.all(|lane| table.is_constant(lane, rows.clone())))
        .then_some(lane)
}
