//! A table on loan from the pool: the unit of all sorting, merging and splitting.

use std::ops::{Deref, DerefMut, Range};

use super::schema::Schema;
use super::sort::Sorter;
use super::table::Table;
use super::{Chunk, thaw};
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

    /// Sorts the rows from `first` on, sums those that are equal, and drops zeros.
    ///
    /// `nonzero` promises that no diff is zero before summing.
    pub fn consolidate_from(&mut self, first: usize, nonzero: bool) {
        let (schema, table) = (self.schema, &mut *self.0);
        if table.len() <= first + 1 {
            let kept =
                if table.len() > first { (schema.sum)(table, &mut [first as u32]) } else { 0 };
            return table.truncate(first + kept);
        }
        let mut sorter = Pooled::<Sorter>::take();
        let any_tied = sorter.sort(table, first);
        let (order, spare) = sorter.order_and_spare();
        let is_constant = |lane| lanes::is_constant(&table.lane(lane)[first..]);
        let kept = if any_tied {
            (schema.sum)(table, order)
        } else if nonzero {
            order.len()
        } else if (schema.first_diff..schema.lanes.len()).all(is_constant) {
            // The same diff throughout is zero for every row or for none.
            (schema.sum)(table, &mut order[..1]) * order.len()
        } else {
            (schema.sum)(table, order)
        };
        table.permute_from(first, &order[..kept], spare);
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
