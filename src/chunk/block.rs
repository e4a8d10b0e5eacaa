//! A table and the order of its rows: the unit of all sorting, merging and splitting.

use std::ops::Range;

use super::schema::Schema;
use super::sort::Sorter;
use super::table::Table;
use super::{Chunk, thaw};
use crate::kernel::lanes;
use crate::memory::{Pooled, Reusable};

#[derive(Default)]
pub(crate) struct Block {
    pub table: Table,
    /// The rows that are sorted and consolidated so far.
    pub order: Vec<u32>,
}

impl Reusable for Block {
    fn heap_bytes(&self) -> usize {
        self.table.heap_bytes() + 4 * self.order.capacity()
    }
}

impl Block {
    /// An empty block from the pool.
    pub fn take(schema: &'static Schema) -> Pooled<Self> {
        let mut block = Pooled::<Self>::take();
        block.table.reset(schema);
        block.order.clear();
        block
    }

    /// Appends rows of a chunk that come after all those in the order.
    pub fn push_sorted(&mut self, chunk: &Chunk, rows: Range<usize>) {
        let first = self.table.len();
        self.push_unsorted(chunk, rows);
        self.order_from(first);
    }

    /// Appends rows of a chunk to the table, for [`Self::consolidate_from`] to order.
    pub fn push_unsorted(&mut self, chunk: &Chunk, rows: Range<usize>) {
        thaw::thaw(chunk, rows, &mut self.table);
    }

    /// Adds the table's rows from `first` on to the order as they stand.
    pub fn order_from(&mut self, first: usize) {
        self.order.extend(first as u32..self.table.len() as u32);
    }

    /// Adds the table's rows from `first` on to the order: sorted, summed, and without zeros.
    ///
    /// `nonzero` promises that no diff is zero before summing.
    pub fn consolidate_from(&mut self, first: usize, nonzero: bool) {
        let sorted = self.order.len();
        self.order_from(first);
        let Self { table, order } = self;
        let (schema, added) = (table.schema, &mut order[sorted..]);
        let any_tied = added.len() > 1 && Pooled::<Sorter>::take().sort(table, added, true);
        let is_constant = |lane| lanes::is_constant(&table.lane(lane)[first..]);
        let kept = if any_tied {
            (schema.sum)(table, added)
        } else if nonzero || added.is_empty() {
            added.len()
        } else if (schema.first_diff..schema.lanes.len()).all(is_constant) {
            // The same diff throughout is zero for every row or for none.
            (schema.sum)(table, &mut added[..1]) * added.len()
        } else {
            (schema.sum)(table, added)
        };
        order.truncate(sorted + kept);
    }
}
