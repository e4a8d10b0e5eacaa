//! Sorted, consolidated runs of updates, for the batcher and the trace alike.
//!
//! Updates are worked on in a [`Block`] and at rest in a [`Chunk`]. A *chain* is a list of chunks
//! whose updates strictly increase from the first to the last.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;

mod block;
mod cell;
mod freeze;
mod input;
mod merge;
mod neighbours;
mod output;
mod runs;
mod schema;
mod search;
mod sort;
mod stage;
mod starts;
mod sum;
mod table;
mod thaw;
mod transfer;
mod verify;
mod writer;

pub(crate) use block::Block;
use cell::Cell;
pub use input::Updates;
pub(crate) use merge::{Merge, Piece};
pub(crate) use runs::Runs;
pub(crate) use schema::Schema;
pub(crate) use stage::Stage;
pub(crate) use verify::{verify_chain, verify_owned};
pub(crate) use writer::Writer;

use crate::kernel::gallop::bisect;
pub(crate) use crate::memory::Footprint;
use crate::memory::{Buffer, context};
use crate::order::ColumnData;
use crate::order::shape::Kind;
use crate::order::view::View;

/// The column of each key's first value.
pub(crate) const VALS_OF_KEY: usize = 0;
/// The column of each value's first update.
pub(crate) const UPDATES_OF_VAL: usize = 1;
/// The column of the first lane.
pub(crate) const FIRST_LANE: usize = 2;

/// The weight of the updates that a batcher sorts at a time.
#[inline]
fn stage_bytes() -> usize {
    // Keeps a row's index small enough to leave most of its sort word to the lanes.
    context::target_bytes().min(1 << 30)
}

/// The weight of one chunk, and of one step of a merge. Smaller than a stage, so that a step stays
/// in cache and a merge frees its inputs early.
pub(crate) fn block_bytes() -> usize {
    stage_bytes() / 4
}

/// How a chunk stores keys and values.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub(crate) enum Layout {
    /// As small as possible: integers are narrowed, and only strings are worth storing once.
    #[default]
    Packed,
    /// For cursors: each key once, each of its values once, and in a form that can be borrowed.
    Indexed,
}

/// Sorted, consolidated updates in one frozen buffer.
///
/// ```text
/// keys     k0        k1            one entry of each key lane for each
///          |         |             VALS_OF_KEY
/// vals     v0   v1   v2            one entry of each value lane for each
///          |    |    |             UPDATES_OF_VAL
/// updates  u0   u1   u2   u3       one entry of each time and diff lane for each
/// ```
///
/// [`View`] says how a column is stored. An *update* is also called a *row*.
#[derive(Clone, Default)]
pub(crate) struct Chunk {
    buffer: Buffer,
    /// The entries at each level.
    pub keys: u32,
    pub vals: u32,
    rows: u32,
    pub layout: Layout,
    /// The mean weight of a row in a table.
    row_weight: u32,
    /// The words of the buffer in use.
    words: u32,
    /// The first and last rows of a spilled chunk, which stay in memory.
    bounds: Option<Rc<Chunk>>,
}

/// The bytes of some chunks, wherever they are.
pub(crate) fn bytes(chunks: &[Chunk]) -> usize {
    chunks.iter().map(Chunk::bytes).sum()
}

/// Whether one chain ends strictly before another begins. Neither may be empty.
pub(crate) fn precedes(earlier: &[Chunk], later: &[Chunk], schema: &Schema) -> bool {
    earlier[earlier.len() - 1].last().precedes(later[0].first(), schema)
}

/// One update of a chunk.
#[derive(Clone, Copy)]
pub(crate) struct RowAt<'a>(pub &'a Chunk, pub usize);

impl Chunk {
    /// The number of updates.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.rows as usize
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        View(self.buffer.words())
    }

    /// About what the chunk would weigh in a table.
    pub fn weight(&self) -> usize {
        self.len() * self.row_weight as usize
    }

    pub fn footprint(&self) -> Footprint {
        if self.rows == 0 {
            return Footprint::default();
        }
        let bounds =
            self.bounds.as_ref().map_or_else(Footprint::default, |bounds| bounds.footprint());
        Footprint { records: self.len(), ..self.buffer.footprint(self.bytes()) + bounds }
    }

    fn bytes(&self) -> usize {
        8 * self.words as usize
    }

    /// A row, read from the bounds if it is one of them.
    #[inline(always)]
    pub fn row(&self, row: usize) -> RowAt<'_> {
        match &self.bounds {
            Some(bounds) if row == 0 || row + 1 == self.len() => RowAt(bounds, row.min(1)),
            _ => RowAt(self, row),
        }
    }

    #[inline(always)]
    pub fn first(&self) -> RowAt<'_> {
        self.row(0)
    }

    #[inline(always)]
    pub fn last(&self) -> RowAt<'_> {
        self.row(self.len() - 1)
    }

    #[inline(always)]
    pub fn time<T: ColumnData>(&self, schema: &Schema, row: usize) -> T {
        T::read(&mut self.view().source(FIRST_LANE + schema.first_time, row))
    }

    /// The rows to read to see every time: just one where the time takes no space.
    #[inline]
    pub fn rows_with_distinct_times(&self, schema: &Schema) -> Range<usize> {
        let is_constant = (schema.first_time..schema.first_diff).all(|lane| {
            schema.lanes[lane].is_int() && self.view().header(FIRST_LANE + lane).width() == 0
        });
        let rows = if is_constant { 1 } else { self.len() };
        context::count_rows(rows);
        0..rows
    }

    /// The entry at each level that a row belongs to.
    #[inline(always)]
    fn entries(&self, row: usize) -> [usize; 3] {
        if self.keys == self.rows { [row; 3] } else { self.find_entries(row) }
    }

    fn find_entries(&self, row: usize) -> [usize; 3] {
        let view = self.view();
        let parent = |column, parents: u32, children: u32, child: usize| {
            // Each parent has a child, which bounds how far from `child` the one sought can be.
            let spare = (children - parents) as usize;
            let possible = child.saturating_sub(spare) + 1..(child + 1).min(parents as usize);
            let (header, buffer) = (*view.header(column), view.buffer());
            bisect(possible, |next| header.offset(buffer, next) <= child) - 1
        };
        let val = parent(UPDATES_OF_VAL, self.vals, self.rows, row);
        [parent(VALS_OF_KEY, self.keys, self.vals, val), val, row]
    }

    /// How a lane is stored here, which for a time or diff, or when packed, is as plainly as can be.
    #[inline]
    fn stored_kind(layout: Layout, schema: &Schema, lane: usize) -> Kind {
        match schema.lanes[lane].kind {
            kind if layout == Layout::Indexed && lane < schema.first_time => kind,
            Kind::Int | Kind::Native(_) => Kind::Int,
            Kind::Bytes | Kind::List(_) => Kind::Bytes,
        }
    }

    #[inline(always)]
    fn cell(&self, schema: &Schema, lane: usize, index: usize) -> Cell<'_> {
        let (view, column) = (self.view(), FIRST_LANE + lane);
        match Self::stored_kind(self.layout, schema, lane) {
            Kind::Native(width) if schema.lanes[lane].signed => {
                Cell::Int(thaw::sign_extend(view.int(column, index), width))
            }
            Kind::Int | Kind::Native(_) => Cell::Int(view.int(column, index)),
            Kind::Bytes => Cell::Bytes(Cow::Borrowed(view.bytes(column, index))),
            Kind::List(list) => {
                let mut bytes = Vec::new();
                (list.thaw)(view, column, index, &mut bytes);
                Cell::Bytes(Cow::Owned(bytes))
            }
        }
    }
}

impl RowAt<'_> {
    /// The first of the `lanes` most significant lanes in which two rows differ, and their order.
    pub fn first_difference(
        self,
        other: Self,
        schema: &Schema,
        lanes: usize,
    ) -> Option<(usize, Ordering)> {
        let (left, right) = (self.0.entries(self.1), other.0.entries(other.1));
        (0..lanes).find_map(|position| {
            let lane = schema.sort_lane(position);
            let level = schema.level_of(lane);
            let (left, right) =
                (self.0.cell(schema, lane, left[level]), other.0.cell(schema, lane, right[level]));
            let ordering = left.compare(&right, &schema.lanes[lane]);
            ordering.is_ne().then_some((position, ordering))
        })
    }

    /// Orders two rows by their `lanes` most significant lanes.
    #[inline]
    pub fn compare(self, other: Self, schema: &Schema, lanes: usize) -> Ordering {
        self.first_difference(other, schema, lanes).map_or(Ordering::Equal, |(_, order)| order)
    }

    /// Whether this row comes strictly before another.
    #[inline]
    pub fn precedes(self, other: Self, schema: &Schema) -> bool {
        self.compare(other, schema, schema.first_diff).is_lt()
    }
}
