//! How typed values are written to a table's cells, and read back.

use std::borrow::Cow;
use std::ops::Range;

use columnar::BorrowedOf;

use crate::kernel::strings::{append_strings, push_string, string_cell, string_span};
use crate::order::encoding::Encoder;
use crate::order::{ColumnData, ColumnSink, Sink, Source};

/// Writes one row's cells.
pub(crate) struct RowSink<'a> {
    pub(super) cells: &'a mut [u64],
    pub(super) at: usize,
    pub(super) stride: usize,
    pub(super) heap: &'a mut Vec<u8>,
}

impl RowSink<'_> {
    #[inline(always)]
    fn cell(&mut self, cell: u64) {
        self.cells[self.at] = cell;
        self.at += self.stride;
    }
}

impl Sink for RowSink<'_> {
    #[inline(always)]
    fn int(&mut self, cell: u64, _width: usize, _signed: bool) {
        self.cell(cell);
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) {
        let cell = push_string(self.heap, bytes);
        self.cell(cell);
    }

    #[inline]
    fn list<I: Iterator>(&mut self, items: I, write: impl Fn(I::Item, &mut Encoder)) {
        let start = self.heap.len();
        Encoder(self.heap).items(items, write);
        self.cell(string_cell(start..self.heap.len()));
    }

    #[inline(always)]
    fn word_list(&mut self, words: impl ExactSizeIterator<Item = u64>, width: usize) {
        let start = self.heap.len();
        Encoder(self.heap).words(words, width);
        self.cell(string_cell(start..self.heap.len()));
    }

    #[inline(always)]
    fn absent(&mut self, lanes: usize) {
        (0..lanes).for_each(|_| self.cell(0));
    }

    #[inline(always)]
    fn reversed(&mut self, write: impl FnOnce(&mut Self)) {
        write(self);
    }
}

impl ColumnSink for RowSink<'_> {
    #[inline(always)]
    fn ints(&mut self, cells: impl ExactSizeIterator<Item = u64>) {
        self.cells[self.at..][..cells.len()]
            .iter_mut()
            .zip(cells)
            .for_each(|(slot, cell)| *slot = cell);
        self.at += self.stride;
    }

    fn strings(&mut self, ends: &[u64], bytes: &[u8], rows: Range<usize>) {
        let from = rows.start.checked_sub(1).map_or(0, |before| ends[before] as usize);
        let cells = &mut self.cells[self.at..][..rows.len()];
        cells.copy_from_slice(&ends[rows]);
        append_strings(self.heap, bytes, from, cells);
        self.at += self.stride;
    }

    #[inline(always)]
    fn each<T: ColumnData>(&mut self, columns: BorrowedOf<'_, T>, rows: Range<usize>) {
        let first = self.at;
        for (offset, row) in rows.enumerate() {
            self.at = first + offset;
            T::write_ref(columnar::Index::get(&columns, row), self);
        }
        self.at = first + T::LANES * self.stride;
    }
}

/// Reads one row's cells.
pub(super) struct RowSource<'a> {
    pub(super) cells: &'a [u64],
    pub(super) at: usize,
    pub(super) stride: usize,
    pub(super) heap: &'a [u8],
}

impl Source for RowSource<'_> {
    #[inline(always)]
    fn int(&mut self, _width: usize, _signed: bool) -> u64 {
        let cell = self.cells[self.at];
        self.at += self.stride;
        cell
    }

    #[inline(always)]
    fn bytes(&mut self) -> Cow<'_, [u8]> {
        let cell = self.int(8, false);
        Cow::Borrowed(&self.heap[string_span(cell)])
    }

    #[inline(always)]
    fn absent(&mut self, lanes: usize) {
        self.at += lanes * self.stride;
    }
}
