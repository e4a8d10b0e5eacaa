//! Gathers sorted rows of a table into chunks, one column at a time.

use bytemuck::{cast_slice, cast_slice_mut};

use super::table::{Table, string_span};
use super::{Chunk, FIRST_LANE, Layout, UPDATES_OF_VAL, VALS_OF_KEY, block_bytes};
use crate::kernel::bytes::copy_with_slack;
use crate::kernel::packed::{Packed, narrow};
use crate::kernel::{lanes, scratch};
use crate::memory::{Buffer, Pooled, Reusable, context};
use crate::order::list::ListOps;
use crate::order::shape::{Kind, Lane};

/// Appends the rows of `table` listed in `order` to a chain.
pub(super) fn freeze(table: &Table, order: &[u32], layout: Layout, chain: &mut Vec<Chunk>) {
    if order.is_empty() {
        return;
    }
    let weight = table.weight().div_ceil(table.len()) * order.len();
    // Rounds to the nearest count, so that a block a little too full makes no sliver.
    let pieces = ((weight + block_bytes() / 2) / block_bytes().max(1)).max(1);
    let mut freezer = Pooled::<Freezer>::take();
    for piece in order.chunks(order.len().div_ceil(pieces)) {
        freezer.freeze_within_target(table, piece, layout, chain);
    }
}

/// What a row has that the row before does not.
const NEW_VAL: u8 = 1;
const NEW_KEY: u8 = 3;

#[derive(Default)]
struct Freezer {
    output: Output,
    /// For each row, and then for each value: whether it starts a key or a value.
    novelty: Vec<u8>,
    /// The first row of each value, and of each key.
    val_rows: Vec<u32>,
    key_rows: Vec<u32>,
}

/// The buffer being written.
#[derive(Default)]
struct Output {
    words: Vec<u64>,
    len: usize,
    /// The column about to be written.
    cells: Vec<u64>,
}

impl Reusable for Freezer {
    fn heap_bytes(&self) -> usize {
        8 * (self.output.words.capacity() + self.output.cells.capacity())
            + 4 * (self.val_rows.capacity() + self.key_rows.capacity())
            + self.novelty.capacity()
    }
}

impl Freezer {
    /// Halves the rows until they fit, since only freezing tells how large uneven records are.
    fn freeze_within_target(
        &mut self,
        table: &Table,
        order: &[u32],
        layout: Layout,
        chain: &mut Vec<Chunk>,
    ) {
        let Some(chunk) = self.freeze(table, order, layout) else {
            let (front, back) = order.split_at(order.len() / 2);
            self.freeze_within_target(table, front, layout, chain);
            return self.freeze_within_target(table, back, layout, chain);
        };
        if let (Layout::Indexed, Some(verify)) = (layout, table.schema.verify) {
            verify(chunk.view(), chunk.keys as usize);
        }
        chain.push(chunk);
    }

    /// Returns `None` if there are several rows and they exceed the target.
    fn freeze(&mut self, table: &Table, order: &[u32], layout: Layout) -> Option<Chunk> {
        let schema = table.schema;
        let limit = if order.len() > 1 { context::target_bytes() } else { usize::MAX };
        let Self { output, novelty, val_rows, key_rows } = self;
        output.len = 0;
        output.allocate(size_of::<Packed>() * (FIRST_LANE + schema.lanes.len()));

        let novelty = scratch(novelty, order.len());
        mark_novelty(table, order, layout, novelty);
        let val_rows = output.write_groups(UPDATES_OF_VAL, order, novelty, NEW_VAL, val_rows);
        let novelty = &mut novelty[..val_rows.len()];
        let key_rows = output.write_groups(VALS_OF_KEY, val_rows, novelty, NEW_KEY, key_rows);

        let mut weight = order.len() * schema.row_bytes();
        for (lanes, rows) in schema.levels().into_iter().zip([key_rows, val_rows, order]) {
            for lane in lanes {
                let (column, cells) = (FIRST_LANE + lane, table.lane(lane));
                match Chunk::stored_kind(layout, schema, lane) {
                    Kind::Int => output.write_ints(column, cells, rows, &schema.lanes[lane], None),
                    Kind::Native(width) => {
                        output.write_ints(column, cells, rows, &schema.lanes[lane], Some(width));
                    }
                    Kind::Bytes => {
                        weight += output.write_strings(column, table, cells, rows, limit)?
                    }
                    Kind::List(list) => {
                        weight += output.write_lists(column, table, cells, rows, list)
                    }
                }
            }
        }
        // Lets a reader load eight bytes from anywhere in a column.
        output.allocate(8);
        (8 * output.len <= limit).then(|| Chunk {
            buffer: Buffer::freeze(&output.words[..output.len]),
            keys: key_rows.len() as u32,
            vals: val_rows.len() as u32,
            rows: order.len() as u32,
            layout,
            row_weight: weight.div_ceil(order.len()).try_into().unwrap_or(u32::MAX),
            words: output.len,
        })
    }
}

/// Marks where a key or a value starts. A packed chunk starts one at every row unless it is text.
fn mark_novelty(table: &Table, order: &[u32], layout: Layout, novelty: &mut [u8]) {
    let schema = table.schema;
    let [keys, vals, _] = schema.levels();
    novelty.fill(0);
    novelty[0] = NEW_KEY;
    for (lanes, mark) in [(keys, NEW_KEY), (vals, NEW_VAL)] {
        let has_text =
            !schema.lanes[lanes.start..schema.first_time].iter().all(|lane| lane.is_int());
        if layout == Layout::Packed && !(has_text && schema.is_by_key()) {
            return novelty.iter_mut().for_each(|novelty| *novelty |= mark);
        }
        for lane in lanes {
            if novelty.iter().fold(mark, |all, novelty| all & novelty) == mark {
                break;
            }
            let (cells, pairs) = (table.lane(lane), novelty[1..].iter_mut().zip(order.windows(2)));
            if schema.lanes[lane].is_int() {
                let mut earlier = cells[order[0] as usize];
                for (novelty, pair) in pairs {
                    let later = cells[pair[1] as usize];
                    *novelty |= mark * u8::from(std::mem::replace(&mut earlier, later) != later);
                }
            } else {
                for (novelty, pair) in pairs.filter(|(novelty, _)| **novelty & mark != mark) {
                    let ordering = table.compare_lane(lane, pair[0] as usize, pair[1] as usize);
                    *novelty |= mark * u8::from(ordering.is_ne());
                }
            }
        }
    }
}

impl Output {
    /// Extends the buffer by whole words, and returns the position of the first.
    fn allocate(&mut self, bytes: usize) -> usize {
        let start = self.len;
        self.len += bytes.div_ceil(8);
        scratch(&mut self.words, self.len);
        start
    }

    /// Writes the first `len` cells, less `base`, at `width` bytes each.
    fn write_column(&mut self, column: usize, len: usize, base: u64, stride: u64, width: usize) {
        let start = self.allocate(len * width);
        if width > 0 {
            narrow(&self.cells[..len], base, width, &mut self.words[start..self.len]);
        }
        self.set_header(column, Packed::new(base, stride, 8 * start, width));
    }

    fn set_header(&mut self, column: usize, header: Packed) {
        self.words[column * Packed::WORDS..][..Packed::WORDS]
            .copy_from_slice(cast_slice(&[header]));
    }

    /// Writes offsets that start at `base` and step by each of the `len` cells after the first.
    fn write_offsets(&mut self, column: usize, len: usize, base: u64) {
        let cells = &mut self.cells[..=len];
        let stride = lanes::bounds(&cells[1..], 0).low;
        let mut offset = base;
        cells[0] = base;
        for cell in &mut cells[1..] {
            offset += *cell - stride;
            *cell = offset;
        }
        self.write_column(column, len + 1, base, stride, Packed::width_for(offset - base));
    }

    /// Writes where each group of `rows` starts, and returns the first row of each.
    ///
    /// A group starts where `novelty` has `mark`. Those entries are moved to its front.
    fn write_groups<'a>(
        &mut self,
        column: usize,
        rows: &'a [u32],
        novelty: &mut [u8],
        mark: u8,
        firsts: &'a mut Vec<u32>,
    ) -> &'a [u32] {
        if novelty.iter().fold(mark, |all, novelty| all & novelty) == mark {
            self.write_column(column, 0, 0, 1, 0);
            return rows;
        }
        let firsts = scratch(firsts, rows.len() + 1);
        let starts = scratch(&mut self.cells, rows.len() + 1);
        let mut groups = 0;
        for (index, &row) in rows.iter().enumerate() {
            // Stores every row and counts only those that start a group, in place of a branch.
            let marks = novelty[index];
            (firsts[groups], starts[groups], novelty[groups]) = (row, index as u64, marks);
            groups += usize::from(marks & mark == mark);
        }
        starts[groups] = rows.len() as u64;
        for group in (1..=groups).rev() {
            starts[group] -= starts[group - 1];
        }
        self.write_offsets(column, groups, 0);
        &firsts[..groups]
    }

    /// Writes integers as narrowly as they allow, or at their `native` width.
    fn write_ints(
        &mut self,
        column: usize,
        cells: &[u64],
        rows: &[u32],
        lane: &Lane,
        native: Option<u8>,
    ) {
        let len = if lanes::is_constant(cells) { 1 } else { rows.len() };
        let values = scratch(&mut self.cells, len);
        lanes::gather(cells, rows, values);
        let first = values[0];
        match native.map(usize::from) {
            Some(width) if lanes::is_constant(values) => {
                // Stored once, so that there is something to borrow.
                let start = self.len;
                self.write_column(column, 1, 0, 0, width);
                self.set_header(column, Packed::new(first, 0, 8 * start, 0));
            }
            Some(width) => self.write_column(column, len, 0, 0, width),
            None if len == 1 => self.write_column(column, len, first, 0, 0),
            None => {
                let sign = u64::from(lane.signed) << 63;
                let bounds = lanes::bounds(values, sign);
                let width = Packed::width_for(bounds.high - bounds.low);
                self.write_column(column, len, bounds.low ^ sign, 0, width);
            }
        }
    }

    /// Writes strings and returns their total length, unless that exceeds `limit`.
    fn write_strings(
        &mut self,
        column: usize,
        table: &Table,
        cells: &[u64],
        rows: &[u32],
        limit: usize,
    ) -> Option<usize> {
        let strings = &mut scratch(&mut self.cells, rows.len() + 1)[1..];
        lanes::gather(cells, rows, strings);
        let total = strings.iter().map(|&cell| string_span(cell).len()).sum();
        if total > limit {
            return None;
        }
        let start = self.allocate(total);
        let mut bytes: &mut [u8] = cast_slice_mut(&mut self.words[start..]);
        for cell in &mut self.cells[1..=rows.len()] {
            let span = string_span(*cell);
            copy_with_slack(&table.heap[span.start..], bytes, span.len());
            bytes = &mut bytes[span.len()..];
            *cell = span.len() as u64;
        }
        self.write_offsets(column, rows.len(), 8 * start as u64);
        Some(total)
    }

    /// Writes lists as a container of their items, and returns the total length of their encodings.
    fn write_lists(
        &mut self,
        column: usize,
        table: &Table,
        cells: &[u64],
        rows: &[u32],
        list: &ListOps,
    ) -> usize {
        let lists: Vec<_> = rows.iter().map(|&row| table.string(cells[row as usize])).collect();
        let items = (list.freeze)(&lists, &mut scratch(&mut self.cells, rows.len() + 1)[1..]);
        let start = self.allocate(size_of_val(&items[..]));
        self.words[start..self.len].copy_from_slice(&items);
        self.write_offsets(column, rows.len(), start as u64);
        lists.iter().map(|list| list.len()).sum()
    }
}
