//! Copies a range of a chunk's rows back into a table, one column at a time.

use std::ops::Range;

use super::cell::Cell;
use super::schema::Schema;
use super::table::Table;
use super::{Chunk, FIRST_LANE, UPDATES_OF_VAL, VALS_OF_KEY, block_bytes};
use crate::kernel::lanes::{self, Bounds};
use crate::kernel::strings::{append_strings, push_string, string_cell};
use crate::kernel::{FEW, flags, scratch};
use crate::memory::{Pooled, Reusable, context};
use crate::order::shape::{Kind, Lane};
use crate::order::view::View;

#[inline(always)]
pub(super) fn sign_extend(cell: u64, width: u8) -> u64 {
    let unused = 64 - 8 * u32::from(width);
    ((cell << unused) as i64 >> unused) as u64
}

/// The buffers for repeating a key or value that several rows share.
#[derive(Default)]
struct Expansion {
    /// For each row, 1 if it starts another entry, and the entry that it belongs to.
    starts: Vec<u8>,
    owners: Vec<u32>,
    cells: Vec<u64>,
}

impl Reusable for Expansion {
    fn heap_bytes(&self) -> usize {
        self.starts.capacity() + 4 * self.owners.capacity() + 8 * self.cells.capacity()
    }
}

pub(super) fn thaw(chunk: &Chunk, rows: Range<usize>, table: &mut Table) {
    context::count_rows(rows.len());
    if rows.len() <= FEW {
        return thaw_few(chunk, rows, table);
    }
    let (schema, view, first) = (table.schema, chunk.view(), table.len());
    table.add_bounded_rows(rows.len(), 2 * block_bytes() / schema.row_bytes());
    let (lower, upper) = (chunk.entries(rows.start), chunk.entries(rows.end - 1));

    for (level, lanes) in schema.levels().into_iter().enumerate() {
        let entries = lower[level]..upper[level] + 1;
        let is_shared = entries.len() < rows.len() && !lanes.is_empty();
        let mut expansion = is_shared.then(Pooled::<Expansion>::take);
        if let Some(expansion) = &mut expansion {
            let Expansion { starts, owners, cells } = &mut **expansion;
            let firsts = scratch(cells, entries.len() - 1);
            let has_vals_between = level == 0 && chunk.keys != chunk.vals;
            let column = if has_vals_between { VALS_OF_KEY } else { UPDATES_OF_VAL };
            view.header(column).unpack(view.buffer(), entries.start + 1, firsts);
            if has_vals_between && chunk.vals as usize != chunk.len() {
                let (updates, buffer) = (*view.header(UPDATES_OF_VAL), view.buffer());
                firsts
                    .iter_mut()
                    .for_each(|first| *first = updates.offset(buffer, *first as usize) as u64);
            }
            let starts = scratch(starts, rows.len().next_multiple_of(8));
            starts.fill(0);
            firsts.iter().for_each(|&row| starts[row as usize - rows.start] = 1);
            flags::count_up(starts, scratch(owners, starts.len()));
        }
        for lane in lanes {
            let kind = Chunk::stored_kind(chunk.layout, schema, lane);
            let stored = Lane { kind, ..schema.lanes[lane] };
            let (cells, heap) = table.lane_and_heap(lane);
            let mut read = |into: &mut [u64]| {
                read_column(view, FIRST_LANE + lane, stored, entries.start, into, heap);
            };
            match expansion.as_deref_mut() {
                None => read(&mut cells[first..]),
                Some(Expansion { owners, cells: distinct, .. }) => {
                    read(scratch(distinct, entries.len()));
                    lanes::gather(distinct, &owners[..rows.len()], &mut cells[first..]);
                }
            }
            table.extend_bounds(lane, first, || bounds(chunk, schema, lane, entries.clone()));
        }
    }
}

/// Copies a cell at a time, which for a few rows is quicker than starting on each column.
fn thaw_few(chunk: &Chunk, rows: Range<usize>, table: &mut Table) {
    let (schema, first) = (table.schema, table.len());
    table.add_rows(rows.len(), block_bytes() / schema.row_bytes());
    let mut earlier = [usize::MAX; 3];
    for (row, place) in rows.zip(first..) {
        let entries = chunk.entries(row);
        for lane in 0..schema.lanes.len() {
            let (level, (cells, heap)) = (schema.level_of(lane), table.lane_and_heap(lane));
            cells[place] = match chunk.cell(schema, lane, entries[level]) {
                Cell::Int(cell) => cell,
                Cell::Bytes(_) if entries[level] == earlier[level] => cells[place - 1],
                Cell::Bytes(bytes) => push_string(heap, &bytes),
            };
        }
        earlier = entries;
    }
}

/// The [`Table::bounds`] of some entries of a lane, if they are quicker to find here than there.
fn bounds(chunk: &Chunk, schema: &Schema, lane: usize, entries: Range<usize>) -> Option<Bounds> {
    let (view, sign) = (chunk.view(), schema.lanes[lane].sign());
    let header = view.header(FIRST_LANE + lane);
    let ascends = match Chunk::stored_kind(chunk.layout, schema, lane) {
        Kind::Int => true,
        Kind::Native(_) => sign == 0,
        Kind::Bytes | Kind::List(_) => false,
    };
    let residues = ascends.then(|| header.residue_bounds(view.buffer(), entries))??;
    Some(Bounds {
        low: (header.base ^ sign) + residues.low,
        high: (header.base ^ sign) + residues.high,
    })
}

fn read_column(
    view: View<'_>,
    column: usize,
    lane: Lane,
    start: usize,
    into: &mut [u64],
    heap: &mut Vec<u8>,
) {
    match lane.kind {
        Kind::Int | Kind::Native(_) => {
            view.header(column).unpack(view.buffer(), start, into);
            if let (Kind::Native(width @ ..8), true) = (lane.kind, lane.signed) {
                into.iter_mut().for_each(|cell| *cell = sign_extend(*cell, width));
            }
        }
        Kind::Bytes => {
            view.header(column).unpack(view.buffer(), start + 1, into);
            append_strings(heap, view.buffer(), view.offset(column, start), into);
        }
        Kind::List(list) => {
            for (cell, index) in into.iter_mut().zip(start..) {
                let to = heap.len();
                (list.thaw)(view, column, index, heap);
                *cell = string_cell(to..heap.len());
            }
        }
    }
}
