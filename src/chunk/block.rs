//! A table on loan from the pool: the unit of all sorting, merging and splitting.

use std::ops::{Deref, DerefMut, Range};

use super::schema::Schema;
use super::sort::Sorter;
use super::table::Table;
use super::{Chunk, Layout, thaw};
use crate::kernel::lanes;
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

    /// The same, for rows that follow this block's own in order.
    pub fn push_in_order(&mut self, chunk: &Chunk, rows: Range<usize>) {
        let (first, [_, vals, _]) = (self.len(), self.schema.levels());
        self.push(chunk, rows);
        // A chunk that stores any key or value once stores each so.
        let is_grouped = |entries| chunk.layout == Layout::Indexed || entries < chunk.len() as u32;
        if is_grouped(chunk.keys) && (!self.schema.has_text(vals) || is_grouped(chunk.vals)) {
            self.note_canonical(first);
        }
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
            Pooled::<Sorter>::take().consolidate(self, 0, look_sorted);
        } else if lanes::is_increasing(self.lane(leading), !lane.flip()) {
            (0..schema.lanes.len()).for_each(|lane| lanes::reverse(self.lane_and_heap(lane).0));
        } else if !lanes::is_increasing(self.lane(leading), lane.flip()) {
            self.consolidate_from(0);
        }
    }

    /// Sorts the rows from `first` on, sums those that are equal, and drops zero sums.
    pub fn consolidate_from(&mut self, first: usize) {
        if self.len() > first + 1 {
            Pooled::<Sorter>::take().consolidate(self, first, false);
        }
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
