//! Finds a row's place in a chunk, by the most significant lane alone as far as that tells.

use std::ops::Range;

use super::cell::Cell;
use super::schema::Schema;
use super::{Chunk, RowAt, UPDATES_OF_VAL, VALS_OF_KEY};
use crate::kernel::gallop::gallop;

/// A row to search for.
pub(super) struct Bound<'a> {
    row: RowAt<'a>,
    schema: &'a Schema,
    /// How many of the most significant lanes count, and the row's cell in the first of those.
    lanes: usize,
    leading: Option<Cell<'a>>,
}

impl<'a> Bound<'a> {
    pub fn new(row: RowAt<'a>, schema: &'a Schema, lanes: usize) -> Self {
        let (RowAt(chunk, index), lane) = (row, schema.sort_lane(0));
        let leading = (lanes > 0)
            .then(|| chunk.cell(schema, lane, chunk.entries(index)[schema.level_of(lane)]));
        Self { row, schema, lanes, leading }
    }

    pub fn is_above(&self, row: RowAt<'_>) -> bool {
        row.compare(self.row, self.schema, self.lanes).is_lt()
    }

    /// The first of some rows of a chunk that is not below this one, or their end.
    pub fn place_in(&self, chunk: &Chunk, rows: Range<usize>) -> usize {
        let Some(leading) = self.leading.as_ref().filter(|_| !rows.is_empty()) else {
            return rows.start;
        };
        let (schema, lane) = (self.schema, self.schema.sort_lane(0));
        let level = schema.level_of(lane);
        let order = |entry| chunk.cell(schema, lane, entry).compare(leading, &schema.lanes[lane]);
        let end = [chunk.keys, chunk.vals, chunk.rows][level] as usize;
        let not_less = gallop(chunk.entries(rows.start)[level]..end, |entry| order(entry).is_lt());
        let greater = gallop(not_less..end, |entry| order(entry).is_eq());
        let [start, end] = [not_less, greater]
            .map(|entry| chunk.first_row(level, entry).clamp(rows.start, rows.end));
        gallop(start..end, |row| self.is_above(RowAt(chunk, row)))
    }
}

impl Chunk {
    /// The first row of an entry at a level, or the end of the rows for the end of the entries.
    fn first_row(&self, level: usize, entry: usize) -> usize {
        [VALS_OF_KEY, UPDATES_OF_VAL][level..]
            .iter()
            .fold(entry, |entry, &column| self.view().offset(column, entry))
    }
}
