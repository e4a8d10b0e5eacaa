//! Compares rows with the rows before them, a lane at a time and with no branch on the outcome.

use std::ops::Range;

use super::cell::rank_of;
use super::table::{Table, string_span};
use crate::kernel::bytes::{compare_spans, spans_are_equal};
use crate::kernel::{flags, scratch, vectorized};

/// The buffers for checking ties.
#[derive(Default)]
pub(super) struct Checker {
    /// Flags the rows that the last check found out of order.
    pub descents: Vec<u8>,
    /// Flags those that it found to differ.
    pub changes: Vec<u8>,
    pub places: Vec<u32>,
}

impl Checker {
    pub fn heap_bytes(&self) -> usize {
        self.descents.capacity() + self.changes.capacity() + 4 * self.places.capacity()
    }

    /// Compares the `tied` ones of some rows in one lane. `offset` is given if words have shown
    /// their strings to agree so far, in which case they are likely to be equal.
    pub fn check(
        &mut self,
        table: &Table,
        lane: usize,
        offset: Option<usize>,
        rows: Range<usize>,
        tied: &[u8],
    ) {
        let (kind, cells) = (&table.schema.lanes[lane], &table.lane(lane)[rows.clone()]);
        let (changes, descents) =
            (scratch(&mut self.changes, rows.len()), scratch(&mut self.descents, rows.len()));
        changes.copy_from_slice(tied);
        flags::keep_changes(cells, changes);
        if kind.is_int() {
            descents.copy_from_slice(changes);
            return flags::keep_descents(cells, kind.flip(), descents);
        }
        descents.fill(0);
        if rank_of(kind).is_some() || kind.descending {
            for &place in flags::select(changes, &mut self.places) {
                let (place, row) = (place as usize, rows.start + place as usize);
                let order = table.compare_lane(lane, row - 1, row);
                (changes[place], descents[place]) = (order.is_ne().into(), order.is_gt().into());
            }
            return;
        }
        if let Some(offset) = offset {
            clear_equal(
                &table.heap,
                cells,
                flags::select(changes, &mut self.places),
                offset,
                changes,
            );
        }
        let places = flags::select(changes, &mut self.places);
        compare(&table.heap, cells, places, offset.unwrap_or(0), changes, descents);
    }
}

/// Sets the flag of each of some rows that differs in a lane from the row before.
pub(super) fn mark_changes(table: &Table, lane: usize, rows: Range<usize>, changes: &mut [u8]) {
    let (cells, kind) = (&table.lane(lane)[rows.clone()], &table.schema.lanes[lane]);
    if kind.is_int() {
        flags::mark_changes(cells, changes);
    } else if rank_of(kind).is_some() {
        for (change, row) in changes[1..].iter_mut().zip(rows) {
            *change |= u8::from(table.compare_lane(lane, row, row + 1).is_ne());
        }
    } else {
        mark_unequal(&table.heap, cells, changes);
    }
}

#[inline(always)]
fn spans_at(cells: &[u64], place: usize) -> [Range<usize>; 2] {
    [string_span(cells[place - 1]), string_span(cells[place])]
}

vectorized! {
    fn mark_unequal[simd](heap: &[u8], cells: &[u64], changes: &mut [u8]) {
        let mut earlier = string_span(cells[0]);
        for (change, &cell) in changes[1..].iter_mut().zip(&cells[1..]) {
            *change |= u8::from(!spans_are_equal(simd, heap, [earlier, string_span(cell)], 0));
            earlier = string_span(cell);
        }
    }

    fn clear_equal[simd](heap: &[u8], cells: &[u64], places: &[u32], offset: usize, changes: &mut [u8]) {
        let changes = &mut changes[..cells.len()];
        for &place in places {
            changes[place as usize] = u8::from(!spans_are_equal(simd, heap, spans_at(cells, place as usize), offset));
        }
    }

    fn compare[simd](heap: &[u8], cells: &[u64], places: &[u32], offset: usize, changes: &mut [u8], descents: &mut [u8]) {
        let (changes, descents) = (&mut changes[..cells.len()], &mut descents[..cells.len()]);
        for &place in places {
            let order = compare_spans(simd, heap, spans_at(cells, place as usize), offset);
            (changes[place as usize], descents[place as usize]) = (order.is_ne().into(), order.is_gt().into());
        }
    }
}
