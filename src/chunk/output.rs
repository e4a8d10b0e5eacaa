//! Writes the buffer that a [`View`](crate::order::view::View) reads.

use bytemuck::cast_slice_mut;

use super::table::Table;
use crate::kernel::lanes::{self, Bounds};
use crate::kernel::packed::{Packed, narrow};
use crate::kernel::strings::{self, Lengths, string_span};
use crate::kernel::{FEW, scratch};
use crate::order::list::ListOps;

/// Unused words before a buffer. Without them it would be copied to 16 bytes further into a page,
/// which on AMD's processors makes `memcpy` many times slower.
const LEAD: usize = 8;

#[derive(Default)]
pub(super) struct Output {
    buffer: Words,
    /// The offsets about to be written.
    offsets: Vec<u64>,
}

/// A list of words that keeps those past its end, so that growing it again writes nothing.
#[derive(Default)]
struct Words {
    words: Vec<u64>,
    len: usize,
}

impl Words {
    /// Extends the list by whole words, and returns the position of the first.
    #[inline]
    fn allocate(&mut self, bytes: usize) -> usize {
        let start = self.len;
        self.len += bytes.div_ceil(8);
        scratch(&mut self.words, LEAD + self.len + strings::SLACK / 8);
        start
    }

    /// The words from `start` on, and some slack after them.
    #[inline(always)]
    fn tail(&mut self, start: usize) -> &mut [u64] {
        &mut self.words[LEAD + start..]
    }

    #[inline]
    fn set_header(&mut self, column: usize, header: Packed) {
        self.tail(0).as_chunks_mut::<{ Packed::WORDS }>().0[column] = bytemuck::must_cast(header);
    }

    /// Writes each `value - base` in `width` bytes.
    #[inline(always)]
    fn write(&mut self, column: usize, values: &[u64], base: u64, stride: u64, width: usize) {
        let start = self.allocate(values.len() * width);
        if width == 8 && values.len() <= FEW {
            let words = self.tail(start).iter_mut();
            words.zip(values).for_each(|(word, value)| *word = value.wrapping_sub(base));
        } else if width > 0 {
            narrow(values, base, width, self.tail(start));
        }
        self.set_header(column, Packed::new(base, stride, 8 * start, width));
    }
}

impl Output {
    pub fn heap_bytes(&self) -> usize {
        8 * (self.buffer.words.capacity() + self.offsets.capacity())
    }

    /// Begins a buffer, all of whose columns must then be written.
    pub fn start(&mut self, columns: usize) {
        self.buffer.len = 0;
        self.buffer.allocate(columns * size_of::<Packed>());
    }

    pub fn finish(&mut self) -> &[u64] {
        // Lets a reader load eight bytes from anywhere in a column.
        self.buffer.allocate(8);
        &self.buffer.words[LEAD..][..self.buffer.len]
    }

    /// Writes where each group starts and the last ends. `None` means groups of one.
    #[inline]
    pub fn write_starts(&mut self, column: usize, starts: Option<&[u32]>, end: usize) {
        let Some(starts) = starts else { return self.buffer.write(column, &[], 0, 1, 0) };
        let excess = scratch(&mut self.offsets, starts.len() + 1);
        for ((excess, &start), index) in excess.iter_mut().zip(starts).zip(0..) {
            *excess = u64::from(start) - index;
        }
        excess[starts.len()] = (end - starts.len()) as u64;
        self.buffer.write(column, excess, 0, 1, Packed::width_for(excess[starts.len()]));
    }

    /// Writes offsets that start at `base` and step by `lengths`, of which `least` is the least.
    #[inline]
    fn write_offsets(
        &mut self,
        column: usize,
        base: usize,
        least: u64,
        lengths: impl ExactSizeIterator<Item = u64>,
    ) {
        let offsets = scratch(&mut self.offsets, lengths.len() + 1);
        let (base, mut offset) = (base as u64, base as u64);
        offsets[0] = base;
        for (slot, length) in offsets[1..].iter_mut().zip(lengths) {
            offset += length - least;
            *slot = offset;
        }
        self.buffer.write(column, offsets, base, least, Packed::width_for(offset - base));
    }

    /// Writes integers as narrowly as the bounds of `cell ^ sign` allow.
    #[inline]
    pub fn write_ints(&mut self, column: usize, cells: &[u64], bounds: Bounds, sign: u64) {
        debug_assert_eq!(bounds.union(lanes::bounds(cells, sign)), bounds);
        self.buffer.write(
            column,
            cells,
            bounds.low ^ sign,
            0,
            Packed::width_for(bounds.high - bounds.low),
        );
    }

    /// Writes integers so that they can be borrowed: each at `width` bytes, or one if all are equal.
    #[inline]
    pub fn write_native(&mut self, column: usize, cells: &[u64], width: usize) {
        if !lanes::is_constant(cells) {
            return self.buffer.write(column, cells, 0, 0, width);
        }
        let start = self.buffer.len;
        self.buffer.write(column, &cells[..1], 0, 0, width);
        self.buffer.set_header(column, Packed::new(cells[0], 0, 8 * start, 0));
    }

    /// Writes strings and returns their total length, unless that exceeds `limit`.
    pub fn write_strings(
        &mut self,
        column: usize,
        table: &Table,
        cells: &[u64],
        limit: usize,
    ) -> Option<usize> {
        let Lengths { shortest, longest, total } = strings::lengths(cells);
        if total > limit {
            return None;
        }
        let start = self.buffer.allocate(total);
        strings::concatenate(&table.heap, cells, longest, cast_slice_mut(self.buffer.tail(start)));
        let lengths = cells.iter().map(|&cell| string_span(cell).len() as u64);
        self.write_offsets(
            column,
            8 * start,
            shortest as u64,
            lengths.take(if shortest == longest { 0 } else { cells.len() }),
        );
        Some(total)
    }

    /// Writes lists as a container of their items, and returns the total length of their encodings.
    pub fn write_lists(
        &mut self,
        column: usize,
        table: &Table,
        cells: &[u64],
        list: &ListOps,
    ) -> usize {
        let lists: Vec<_> = cells.iter().map(|&cell| table.string(cell)).collect();
        let mut lengths = vec![0; cells.len()];
        let items = (list.freeze)(&lists, &mut lengths);
        let start = self.buffer.allocate(size_of_val(&items[..]));
        self.buffer.tail(start)[..items.len()].copy_from_slice(&items);
        self.write_offsets(column, start, lanes::bounds(&lengths, 0).low, lengths.into_iter());
        lists.iter().map(|list| list.len()).sum()
    }
}
