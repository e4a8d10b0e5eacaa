//! Compares rows with the rows before them, a lane at a time and with no branch on the outcome.

use std::ops::Range;

use super::cell::rank_of;
use super::table::Table;
use crate::kernel::strings::{self, Outcomes};
use crate::kernel::{flags, lanes, scratch};

/// The buffers for checking ties.
#[derive(Default)]
pub(super) struct Checker {
    /// Flags the rows that the last check found to differ, and those that it found out of order.
    pub changes: Vec<u8>,
    pub descents: Vec<u8>,
    /// Free for other uses between checks.
    pub places: Vec<u32>,
    /// The cells of a block of pairs, and their outcomes.
    picked: Vec<u64>,
    outcomes: Vec<u8>,
}

impl Checker {
    pub fn heap_bytes(&self) -> usize {
        self.changes.capacity()
            + self.descents.capacity()
            + self.outcomes.capacity()
            + 4 * self.places.capacity()
            + 8 * self.picked.capacity()
    }

    /// Compares the `tied` ones of some rows in a lane, whose strings agree for `offset` bytes.
    pub fn check(
        &mut self,
        table: &Table,
        lane: usize,
        offset: usize,
        rows: Range<usize>,
        tied: &[u8],
    ) {
        let (kind, cells, len) =
            (&table.schema.lanes[lane], &table.lane(lane)[rows.clone()], rows.len());
        let (changes, descents) =
            (scratch(&mut self.changes, len), scratch(&mut self.descents, len));
        changes.copy_from_slice(tied);
        flags::keep_changes(cells, changes);
        if kind.is_int() {
            descents.copy_from_slice(changes);
            return flags::keep_descents(cells, kind.flip(), descents);
        }
        descents.fill(0);
        if rank_of(kind).is_some() {
            for &place in flags::select(changes, &mut self.places) {
                let (place, row) = (place as usize, rows.start + place as usize);
                let order = table.compare_lane(lane, row - 1, row);
                (changes[place], descents[place]) = (order.is_ne().into(), order.is_gt().into());
            }
            return;
        }

        let mut sides = [&cells[..len - 1], &cells[1..]];
        if kind.descending {
            sides.reverse();
        }
        // Picking out the pairs that matter costs more than comparing a few that do not.
        if 4 * flags::count(changes) > 3 * len {
            let outcomes = Outcomes { differ: &mut changes[1..], descend: &mut descents[1..] };
            strings::compare(&table.heap, sides, offset, outcomes);
            for ((change, descent), tied) in changes.iter_mut().zip(descents).zip(tied) {
                (*change, *descent) = (*change & tied, *descent & tied);
            }
            return;
        }
        const BLOCK: usize = 256;
        for pairs in flags::select(&changes[1..], &mut self.places).chunks(BLOCK) {
            let count = pairs.len();
            let (left, right) = scratch(&mut self.picked, 2 * count).split_at_mut(count);
            let (differ, descend) = scratch(&mut self.outcomes, 2 * count).split_at_mut(count);
            lanes::gather(sides[0], pairs, left);
            lanes::gather(sides[1], pairs, right);
            strings::compare(&table.heap, [left, right], offset, Outcomes { differ, descend });
            for ((&pair, &differs), &descends) in pairs.iter().zip(&*differ).zip(&*descend) {
                (changes[pair as usize + 1], descents[pair as usize + 1]) = (differs, descends);
            }
        }
    }
}
