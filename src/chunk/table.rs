//! Updates being worked on: one 64-bit cell for each lane of each row.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use columnar::BorrowedOf;

use super::cell::Cell;
use super::schema::Schema;
use super::transfer::{RowSink, RowSource};
use crate::kernel::lanes::{self, Bounds};
use crate::kernel::strings::{self, push_string, string_span};
use crate::memory::Reusable;
use crate::order::ColumnData;

/// Rows of cells, none with a zero diff. Sorting moves the cells, and leaves the bytes of strings where they are.
pub(crate) struct Table {
    pub schema: &'static Schema,
    /// The lanes one after another, `stride` cells apart.
    cells: Vec<u64>,
    stride: usize,
    len: usize,
    /// The bytes of every string.
    pub(super) heap: Vec<u8>,
    /// So many leading rows are *canonical*: in order, with the same cells for their key wherever
    /// neighbours have the same key, and likewise for the value where they have the same of both.
    pub(super) canonical_rows: usize,
    /// Those of [`Table::bounds`] that are known.
    bounds: Vec<std::cell::Cell<Option<Bounds>>>,
}

impl Default for Table {
    fn default() -> Self {
        let schema = Schema::by_key::<(), (), (), ()>();
        Self {
            schema,
            cells: Vec::new(),
            stride: 0,
            len: 0,
            heap: Vec::new(),
            canonical_rows: 0,
            bounds: Vec::new(),
        }
    }
}

impl Reusable for Table {
    fn heap_bytes(&self) -> usize {
        8 * self.cells.capacity() + self.heap.capacity()
    }
}

/// A distance between lanes of about `rows`, at which their cells fall in different cache sets.
fn stride_near(rows: usize) -> usize {
    if rows < 512 { rows } else { (rows - 72) / 512 * 512 + 72 }
}

impl Table {
    /// Empties the table, and fits its memory to another type of update.
    pub fn reset(&mut self, schema: &'static Schema) {
        if schema.lanes.len() != self.schema.lanes.len() {
            self.stride = stride_near(self.cells.len() / schema.lanes.len().max(1));
        }
        self.schema = schema;
        (self.len, self.canonical_rows) = (0, 0);
        self.heap.clear();
        self.bounds.clear();
        self.bounds.resize(schema.lanes.len(), None.into());
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The bytes in use.
    #[inline]
    pub fn weight(&self) -> usize {
        self.len * self.schema.row_bytes() + self.heap.len()
    }

    /// The [`Self::weight`] without the strings of rows that are gone.
    pub fn live_weight(&self) -> usize {
        if self.heap.is_empty() {
            return self.weight();
        }
        let lanes = self.schema.lanes.iter().enumerate().filter(|(_, lane)| !lane.is_int());
        let text: usize = lanes.map(|(lane, _)| strings::lengths(self.lane(lane)).total).sum();
        self.len * self.schema.row_bytes() + text.min(self.heap.len())
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn allocations(&self) -> usize {
        usize::from(self.cells.capacity() > 0) + usize::from(self.heap.capacity() > 0)
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> &[u64] {
        &self.cells[lane * self.stride..][..self.len]
    }

    #[inline(always)]
    pub(super) fn lane_and_heap(&mut self, lane: usize) -> (&mut [u64], &mut Vec<u8>) {
        (&mut self.cells[lane * self.stride..][..self.len], &mut self.heap)
    }

    #[inline(always)]
    pub(super) fn string(&self, cell: u64) -> &[u8] {
        &self.heap[string_span(cell)]
    }

    /// Bounds of a lane's cells, as `cell ^ sign`. Rows that are gone may have widened them.
    ///
    /// They are kept, as sorting and freezing both need them and a chunk can give them cheaply.
    #[inline]
    pub(super) fn bounds(&self, lane: usize) -> Bounds {
        let measure = || lanes::bounds(self.lane(lane), self.schema.lanes[lane].sign());
        let bounds = self.bounds[lane].get().unwrap_or_else(measure);
        self.bounds[lane].set(Some(bounds));
        bounds
    }

    /// The [`Self::bounds`], if they take no pass to find.
    #[inline]
    pub(super) fn known_bounds(&self, lane: usize) -> Option<Bounds> {
        self.bounds[lane].get()
    }

    /// Whether some rows all have one cell in a lane.
    #[inline]
    pub(super) fn is_constant(&self, lane: usize, rows: Range<usize>) -> bool {
        self.known_bounds(lane).is_some_and(|bounds| bounds.bits() == 0)
            || lanes::is_constant(&self.lane(lane)[rows])
    }

    /// Is due after changing any cells of these lanes but by moving them.
    #[inline]
    pub(super) fn forget_bounds(&mut self, lanes: Range<usize>) {
        self.bounds[lanes].fill(None.into());
    }

    /// Adds rows whose cells the caller must then set. `limit` is the most rows expected in all.
    #[inline]
    pub(super) fn add_rows(&mut self, rows: usize, limit: usize) {
        self.forget_bounds(0..self.bounds.len());
        self.add_bounded_rows(rows, limit);
    }

    /// Takes note of the [`Self::bounds`], if known, of a lane's rows from `first` on.
    #[inline]
    pub(super) fn extend_bounds(
        &mut self,
        lane: usize,
        first: usize,
        added: impl FnOnce() -> Option<Bounds>,
    ) {
        let bounds = self.bounds[lane].get_mut();
        *bounds = if first == 0 {
            added()
        } else {
            bounds.and_then(|bounds| Some(bounds.union(added()?)))
        };
    }

    /// Like [`Self::add_rows`], for a caller that will then [`Self::extend_bounds`] of every lane.
    #[inline]
    pub(super) fn add_bounded_rows(&mut self, rows: usize, limit: usize) {
        if self.len + rows > self.stride {
            self.grow(self.len + rows, limit);
        }
        self.len += rows;
    }

    #[cold]
    fn grow(&mut self, rows: usize, limit: usize) {
        let rows =
            rows.max((4 * self.stride).min(if rows <= limit { limit } else { rows + rows / 4 }));
        let stride = if rows < 512 { rows } else { stride_near(rows + 511) };
        let mut cells = vec![0; stride * self.schema.lanes.len()];
        for (lane, cells) in cells.chunks_exact_mut(stride).enumerate() {
            cells[..self.len].copy_from_slice(self.lane(lane));
        }
        (self.cells, self.stride) = (cells, stride);
    }

    /// The rows of `weight` that bring the table to `target`, and at least one.
    #[inline]
    pub(super) fn room(&self, target: usize, weight: usize) -> usize {
        target.saturating_sub(self.weight()).div_ceil(weight).max(1)
    }

    /// Appends a row for each item until the table weighs `target`, and keeps it if `write` says
    /// to. Returns how many items it took, at least one.
    #[inline]
    pub fn extend<U: ColumnData, I: ExactSizeIterator>(
        &mut self,
        items: I,
        target: usize,
        mut write: impl FnMut(I::Item, &mut RowSink) -> bool,
    ) -> usize {
        let (mut row, row_bytes) = (self.len, self.schema.row_bytes());
        let room = self.room(target, row_bytes);
        let mut taken = items.len().min(room);
        self.add_rows(taken, row + room);
        let Self { cells, stride, heap, .. } = self;
        let (cells, stride) = (&mut cells[..], *stride);
        for (index, item) in (0..taken).zip(items) {
            row += usize::from(write(item, &mut RowSink { cells, at: row, stride, heap }));
            if const { U::SHAPE.survey().variable } && row * row_bytes + heap.len() >= target {
                taken = index + 1;
                break;
            }
        }
        self.len = row;
        taken
    }

    /// Appends some records of `columnar`'s columns, a lane at a time where their type allows.
    #[inline]
    pub fn extend_columns<U: ColumnData>(
        &mut self,
        columns: BorrowedOf<'_, U>,
        rows: Range<usize>,
        limit: usize,
    ) {
        let first = self.len;
        self.add_rows(rows.len(), first + limit);
        let Self { cells, stride, heap, .. } = self;
        U::write_columns(columns, rows, &mut RowSink { cells, at: first, stride: *stride, heap });
    }

    #[inline]
    pub fn push_row(&mut self, write: impl Fn(&mut RowSink)) {
        self.add_rows(1, super::stage_bytes() / self.schema.row_bytes());
        let Self { cells, stride, heap, len, .. } = self;
        write(&mut RowSink { cells, at: *len - 1, stride: *stride, heap });
    }

    /// Appends some rows of another table of the same lanes.
    pub fn extend_from(&mut self, other: &Table, rows: &[u32]) {
        let first = self.len;
        self.add_rows(rows.len(), other.len);
        for (index, lane) in other.schema.lanes.iter().enumerate() {
            let (cells, heap) = self.lane_and_heap(index);
            lanes::gather(other.lane(index), rows, &mut cells[first..]);
            if !lane.is_int() {
                // Rows that share a string go on sharing it.
                let (mut source, mut copy) = (0, 0);
                for cell in &mut cells[first..] {
                    if std::mem::replace(&mut source, *cell) != *cell {
                        copy = push_string(heap, other.string(*cell));
                    }
                    *cell = copy;
                }
            }
        }
    }

    /// The value whose lanes start at `lane`.
    #[inline(always)]
    pub fn get<T: ColumnData>(&self, lane: usize, row: usize) -> T {
        let Self { cells, stride, heap, .. } = self;
        T::read(&mut RowSource { cells, at: lane * stride + row, stride: *stride, heap })
    }

    /// Overwrites the value whose lanes start at `lane`. [`Self::forget_bounds`] is then due.
    #[inline(always)]
    pub(super) fn set<T: ColumnData>(&mut self, lane: usize, row: usize, value: &T) {
        let Self { cells, stride, heap, .. } = self;
        value.write(&mut RowSink { cells, at: lane * *stride + row, stride: *stride, heap });
    }

    /// Overwrites each value from row `first` on for which `update` returns another.
    #[inline(always)]
    pub fn update_from<T: ColumnData>(
        &mut self,
        lane: usize,
        first: usize,
        mut update: impl FnMut(T) -> Option<T>,
    ) {
        self.forget_bounds(lane..lane + T::LANES);
        let (cells, stride, heap) =
            (&mut self.cells[lane * self.stride..], self.stride, &mut self.heap);
        for at in first..self.len {
            if let Some(value) = update(T::read(&mut RowSource { cells, at, stride, heap })) {
                value.write(&mut RowSink { cells, at, stride, heap });
            }
        }
    }

    /// Takes note that the rows from `first` on are canonical among themselves.
    pub(super) fn note_canonical(&mut self, first: usize) {
        /// More rows than this that go on with the key before are not worth mending one by one.
        const MENDED_MAX: usize = 16;
        self.canonical_rows = self.canonical_rows.min(first);
        if first == 0 {
            self.canonical_rows = self.len;
        } else if self.canonical_rows == first
            && self.schema.is_by_key()
            && self.schema.has_text(0..self.schema.first_time)
        {
            for row in first..first + MENDED_MAX {
                if row == self.len || self.compare_lane(0, row - 1, row).is_ne() {
                    self.canonical_rows = self.len;
                    return;
                }
                self.share_strings(0, row);
            }
        }
    }

    /// Makes a row [canonical](Self::canonical_rows) beside the one before, which it is known to
    /// equal in `equal_lanes`.
    #[inline]
    pub(super) fn share_strings(&mut self, equal_lanes: usize, row: usize) {
        for lane in
            (equal_lanes..self.schema.first_diff).map(|position| self.schema.sort_lane(position))
        {
            if self.compare_lane(lane, row - 1, row).is_ne() {
                return;
            }
            self.cells[lane * self.stride + row] = self.cells[lane * self.stride + row - 1];
        }
    }

    #[inline]
    pub(super) fn swap(&mut self, left: usize, right: usize) {
        for lane in 0..self.schema.lanes.len() {
            self.cells.swap(lane * self.stride + left, lane * self.stride + right);
        }
    }

    /// Orders two rows that are equal in their `equal_lanes` most significant lanes.
    #[inline(always)]
    pub(super) fn compare_rows(&self, equal_lanes: usize, left: usize, right: usize) -> Ordering {
        for position in equal_lanes..self.schema.first_diff {
            let ordering = self.compare_lane(self.schema.sort_lane(position), left, right);
            if ordering.is_ne() {
                return ordering;
            }
        }
        Ordering::Equal
    }

    /// Orders two rows by one lane.
    #[inline(always)]
    pub(super) fn compare_lane(&self, lane: usize, left: usize, right: usize) -> Ordering {
        let (cells, lane) = (self.lane(lane), &self.schema.lanes[lane]);
        let cell = |cell| match lane.is_int() {
            true => Cell::Int(cell),
            false => Cell::Bytes(Cow::Borrowed(self.string(cell))),
        };
        match (cells[left], cells[right]) {
            (left, right) if left == right => Ordering::Equal,
            (left, right) => cell(left).compare(&cell(right), lane),
        }
    }
}
