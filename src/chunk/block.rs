//! A table on loan from the pool: the unit of all sorting, merging and splitting.

use std::ops::{Deref, DerefMut, Range};

use super::schema::Schema;
use super::sort::{Sorted, Sorter};
use super::table::Table;
use super::{Chunk, thaw};
use crate::kernel::{lanes, scratch};
use crate::memory::Pooled;

pub(crate) struct Block(Pooled<Table>);

impl Block {
    /// An empty block.
    pub fn new(schema: &'static Schema) -> Self {
        let mut table = Pooled::<Table>::take();
        table.reset(schema);
        Self(table)
    }

    /// Appends rows of a chunk.
    pub fn push(&mut self, chunk: &Chunk, rows: Range<usize>) {
        thaw::thaw(chunk, rows, self);
    }

    /// Consolidates rows that came from outside, and so are often in order already.
    pub fn consolidate(&mut self) {
        let (schema, leading) = (self.schema, self.schema.sort_lane(0));
        if self.len() < 2 || schema.first_diff == 0 {
            return self.consolidate_from(0);
        }
        let lane = &schema.lanes[leading];
        // Integers that tie are quicker to build words for than to compare.
        let is_sorted = match lane.is_int() {
            true => lanes::is_increasing(self.lane(leading), lane.flip()),
            false => (1..self.len()).all(|row| self.compare_rows(0, row - 1, row).is_lt()),
        };
        if lane.is_int() && lanes::is_increasing(self.lane(leading), !lane.flip()) {
            (0..schema.lanes.len()).for_each(|lane| lanes::reverse(self.lane_and_heap(lane).0));
        } else if !is_sorted {
            self.consolidate_from(0);
        }
    }

    /// Sorts the rows from `first` on, sums those that are equal, and drops zero sums.
    pub fn consolidate_from(&mut self, first: usize) {
        let (schema, table) = (self.schema, &mut *self.0);
        if table.len() <= first + 1 {
            return;
        }
        let mut sorter = Pooled::<Sorter>::take();
        sorter.sort(table, first);
        let Sorter { sorted: Sorted { order, words, fields }, spare, places, .. } = &mut *sorter;
        if lanes::position_of(1, &order.tied).is_some() {
            let ties = lanes::select(&order.tied, places);
            let kept = &mut order.tied[..];
            kept.fill(1);
            (schema.sum)(table, &order.rows, ties, kept);
            let kept = lanes::select(kept, places);
            lanes::retain(&mut order.rows, kept);
            order.rows.truncate(kept.len());
            if !fields.is_empty() {
                lanes::retain(words, kept);
            }
        }

        let rows = &order.rows[..];
        if !lanes::is_sequence(rows, first as u32) {
            let (spare, mut fields) = (scratch(spare, rows.len()), fields.iter().peekable());
            for lane in (0..schema.first_diff)
                .map(|position| schema.sort_lane(position))
                .chain(schema.first_diff..schema.lanes.len())
            {
                let cells = table.lane_and_heap(lane).0;
                match fields.next_if(|(unpacked, _)| *unpacked == lane) {
                    Some((_, field)) if field.mask == 0 => {}
                    Some((_, field)) => {
                        lanes::read_field(&words[..rows.len()], &mut cells[first..], *field)
                    }
                    None if lanes::is_constant(&cells[first..]) => {}
                    None => {
                        lanes::gather(cells, rows, spare);
                        cells[first..][..rows.len()].copy_from_slice(spare);
                    }
                }
            }
        }
        table.truncate(first + rows.len());
    }
}

impl Deref for Block {
    type Target = Table;

    #[inline(always)]
    fn deref(&self) -> &Table {
        &self.0
    }
}

impl DerefMut for Block {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Table {
        &mut self.0
    }
}
