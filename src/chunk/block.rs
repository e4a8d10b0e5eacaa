//! A table on loan from the pool: the unit of all sorting, merging and splitting.

use std::ops::{Deref, DerefMut, Range};

use super::schema::Schema;
use super::sort::Sorter;
use super::table::Table;
use super::{Chunk, thaw};
use crate::kernel::{field, flags, lanes};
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
        let (schema, leading, len) = (self.schema, self.schema.sort_lane(0), self.len());
        if len < 2 || schema.first_diff == 0 {
            return self.consolidate_from(0);
        }
        let lane = &schema.lanes[leading];
        if !lane.is_int() {
            let mut sample = (1..len).step_by(len.div_ceil(16));
            let look_sorted = sample.all(|row| {
                self.compare_lane(leading, row - 1, row).is_le()
                    && self.compare_lane(leading, row / 2, row).is_le()
            });
            self.sort_and_sum(0, look_sorted);
        } else if lanes::is_increasing(self.lane(leading), !lane.flip()) {
            (0..schema.lanes.len()).for_each(|lane| lanes::reverse(self.lane_and_heap(lane).0));
        } else if !lanes::is_increasing(self.lane(leading), lane.flip()) {
            self.consolidate_from(0);
        }
    }

    /// Sorts the rows from `first` on, sums those that are equal, and drops zero sums.
    pub fn consolidate_from(&mut self, first: usize) {
        if self.len() > first + 1 {
            self.sort_and_sum(first, false);
        }
    }

    fn sort_and_sum(&mut self, first: usize, look_sorted: bool) {
        let (schema, table) = (self.schema, &mut *self.0);
        let mut sorter = Pooled::<Sorter>::take();
        sorter.sort(table, first, look_sorted);
        let Sorter { order, rows, builder, word_sorter, places, .. } = &mut *sorter;
        let mut len = table.len() - first;
        let mut permute = |table: &mut Table, lanes: Range<usize>, words: &[u64]| {
            if field::is_unmoved(words, *rows) {
                return;
            }
            for lane in lanes {
                match builder.fields.get(lane).copied().flatten() {
                    Some(field) if field.mask == 0 => {}
                    Some(field) => {
                        field::read(words, &mut table.lane_and_heap(lane).0[first..], field)
                    }
                    None if table.is_constant(lane) => {}
                    None => {
                        let (cells, spare) =
                            (table.lane_and_heap(lane).0, word_sorter.spare(words.len()));
                        field::gather(cells, words, *rows, spare);
                        cells[first..][..words.len()].copy_from_slice(spare);
                    }
                }
            }
        };

        let mut unmoved = 0..schema.lanes.len();
        if flags::position_of(1, &order.tied[..len]).is_some() {
            let diffs = schema.first_diff..std::mem::replace(&mut unmoved.end, schema.first_diff);
            permute(table, diffs.clone(), &order.words[..len]);
            let ties = flags::select(&order.tied[..len], places);
            let kept = &mut order.tied[..len];
            kept.fill(1);
            (schema.sum)(table, first, ties, kept);
            for lane in diffs {
                flags::retain(&mut table.lane_and_heap(lane).0[first..], kept);
            }
            len = flags::retain(&mut order.words, kept);
        }
        permute(table, unmoved, &order.words[..len]);
        table.truncate(first + len);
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
