//! Compares rows with the rows before them, a lane at a time and with no branch on the outcome.

use std::cmp::Ordering;

use super::cell::rank_of;
use super::table::{Table, string_span};
use crate::kernel::bytes::compare_spans;
use crate::kernel::field::Field;
use crate::kernel::{flags, vectorized};

/// Some places in a list of sort words, none of them the first.
#[derive(Clone, Copy)]
pub(super) struct Pairs<'a> {
    pub words: &'a [u64],
    pub rows: Field,
    pub places: &'a [u32],
}

impl Pairs<'_> {
    /// The rows before and at a place.
    #[inline(always)]
    fn at(&self, place: u32) -> [usize; 2] {
        let place = place as usize;
        [self.rows.row(self.words[place - 1]), self.rows.row(self.words[place])]
    }

    #[inline(always)]
    fn compare(&self, outcomes: &mut Outcomes<'_>, order: impl Fn([usize; 2]) -> Ordering) {
        for ((&place, equal), descends) in
            self.places.iter().zip(&mut *outcomes.equal).zip(&mut *outcomes.descends)
        {
            let order = order(self.at(place));
            (*equal, *descends) = (order.is_eq().into(), order.is_gt().into());
        }
    }
}

/// Two flags for each pair.
pub(super) struct Outcomes<'a> {
    pub equal: &'a mut [u8],
    pub descends: &'a mut [u8],
}

vectorized! {
    /// Compares each pair in one lane, of which strings are known to agree for `offset` bytes.
    pub(super) fn compare[simd](table: &Table, lane: usize, offset: usize, pairs: Pairs<'_>, outcomes: &mut Outcomes<'_>) {
        let (cells, heap, kind) = (table.lane(lane), &table.heap[..], &table.schema.lanes[lane]);
        if kind.is_int() {
            let flip = kind.flip();
            pairs.compare(outcomes, |[earlier, later]| (cells[earlier] ^ flip).cmp(&(cells[later] ^ flip)));
        } else if rank_of(kind).is_some() || kind.descending {
            pairs.compare(outcomes, |[earlier, later]| table.compare_lane(lane, earlier, later));
        } else {
            pairs.compare(outcomes, #[inline(always)] |[earlier, later]| {
                compare_spans(simd, heap, [string_span(cells[earlier]), string_span(cells[later])], offset)
            });
        }
    }

    /// Sets the flag of each of `cells`, which are of one lane, that differs from the one before.
    pub(super) fn mark_changes[simd](table: &Table, lane: usize, first: usize, changes: &mut [u8]) {
        let (cells, kind) = (&table.lane(lane)[first..][..changes.len()], &table.schema.lanes[lane]);
        if kind.is_int() {
            flags::mark_changes(cells, changes);
        } else if rank_of(kind).is_some() {
            for (change, row) in changes[1..].iter_mut().zip(first..) {
                *change |= u8::from(table.compare_lane(lane, row, row + 1).is_ne());
            }
        } else {
            let heap = &table.heap[..];
            for (change, pair) in changes[1..].iter_mut().zip(cells.windows(2)) {
                let spans = [string_span(pair[0]), string_span(pair[1])];
                *change |= u8::from(compare_spans(simd, heap, spans, 0).is_ne());
            }
        }
    }

    /// Gives the rows of each pair, which are equal in a lane, one cell there. No later step then
    /// needs to compare their strings.
    pub(super) fn share(cells: &mut [u64], pairs: Pairs<'_>) {
        for &place in pairs.places {
            let [earlier, later] = pairs.at(place);
            cells[later] = cells[earlier];
        }
    }
}
