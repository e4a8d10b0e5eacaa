//! Writes a sorted table as chunks, one column at a time.

use std::ops::Range;
use std::rc::Rc;

use super::block::Block;
use super::output::Output;
use super::starts::{Marker, often_repeats};
use super::table::Table;
use super::{Chunk, FIRST_LANE, Layout, UPDATES_OF_VAL, VALS_OF_KEY, block_bytes};
use crate::kernel::lanes::{self, Bounds};
use crate::kernel::{flags, scratch};
use crate::memory::{Buffer, Placement, Pooled, Reusable, context};
use crate::order::shape::Kind;
use crate::order::view::View;

/// Appends a table's rows to a chain that is, or joins, about `whole` bytes.
pub(super) fn freeze(table: &Table, layout: Layout, whole: usize, chain: &mut Vec<Chunk>) {
    if table.len() == 0 {
        return;
    }
    context::count_rows(table.len());
    let form = Form { layout, placement: Placement::PartOf(whole.max(table.weight())) };
    let mut freezer = Pooled::<Freezer>::take();
    if table.weight() <= block_bytes() {
        chain.reserve_exact(usize::from(chain.is_empty()));
        return freezer.freeze_within_target(table, 0..table.len(), form, chain);
    }
    // Rounds to the nearest count, so that a block a little too full makes no sliver.
    let pieces =
        ((table.live_weight() + block_bytes() / 2) / block_bytes().max(1)).clamp(1, table.len());
    let rows = table.len().div_ceil(pieces);
    chain.reserve_exact(if chain.is_empty() { pieces } else { 0 });
    for start in (0..table.len()).step_by(rows) {
        freezer.freeze_within_target(table, start..table.len().min(start + rows), form, chain);
    }
}

#[derive(Clone, Copy)]
struct Form {
    layout: Layout,
    placement: Placement,
}

#[derive(Default)]
struct Freezer {
    output: Output,
    marker: Marker,
    /// For each row, 1 if it starts a key, and 1 if it starts a value.
    new_key: Vec<u8>,
    new_val: Vec<u8>,
    /// The first row of each key and of each value, and the first value of each key.
    key_rows: Vec<u32>,
    val_rows: Vec<u32>,
    key_vals: Vec<u32>,
    /// One lane's cells, without the repeats.
    distinct: Vec<u64>,
}

impl Reusable for Freezer {
    fn heap_bytes(&self) -> usize {
        let rows = self.key_rows.capacity() + self.val_rows.capacity() + self.key_vals.capacity();
        let flags = self.new_key.capacity() + self.new_val.capacity();
        self.output.heap_bytes()
            + self.marker.heap_bytes()
            + 8 * self.distinct.capacity()
            + 4 * rows
            + flags
    }
}

impl Freezer {
    /// Halves the rows until they fit, since only freezing tells how large uneven records are.
    fn freeze_within_target(
        &mut self,
        table: &Table,
        rows: Range<usize>,
        form: Form,
        chain: &mut Vec<Chunk>,
    ) {
        let limit = if rows.len() > 1 { context::target_bytes() } else { usize::MAX };
        let Some(mut chunk) = self.freeze(table, rows.clone(), form, limit) else {
            let middle = rows.start.midpoint(rows.end);
            self.freeze_within_target(table, rows.start..middle, form, chain);
            return self.freeze_within_target(table, middle..rows.end, form, chain);
        };
        // Bounds of huge rows would keep in memory much of what spilling is to take out.
        if chunk.buffer.is_spilled() && rows.len() > 2 {
            let mut ends = Block::new(table.schema);
            ends.extend_from(table, &[rows.start as u32, rows.end as u32 - 1]);
            let form = Form { placement: Placement::Resident, ..form };
            chunk.bounds = self.freeze(&ends, 0..2, form, chunk.bytes() / 16).map(Rc::new);
        }
        chain.push(chunk);
    }

    /// Returns `None` if the rows take more than `limit` bytes.
    fn freeze(
        &mut self,
        table: &Table,
        rows: Range<usize>,
        form: Form,
        limit: usize,
    ) -> Option<Chunk> {
        let (schema, len, layout) = (table.schema, rows.len(), form.layout);
        let Self { output, marker, new_key, new_val, key_rows, val_rows, key_vals, distinct } =
            self;
        output.start(FIRST_LANE + schema.lanes.len());

        // `None` stands for every row.
        let (mut keys, mut vals) = (None, None);
        let (new_key, new_val) = (scratch(new_key, len), scratch(new_val, len));
        let [key_lanes, val_lanes, _] = schema.levels();
        let is_grouped = |lanes: &Range<usize>| {
            let has_text = || schema.has_text(lanes.start..schema.first_time);
            len > 1
                && (layout == Layout::Indexed
                    || (has_text() && often_repeats(table, lanes.end, &rows)))
        };
        if is_grouped(&key_lanes) {
            new_key.fill(0);
            keys = marker
                .mark_starts(table, key_lanes, &rows, new_key)
                .then(|| flags::select(new_key, key_rows));
        }
        if val_lanes.is_empty() {
            vals = keys;
        } else if keys.is_some() && is_grouped(&val_lanes) {
            new_val.copy_from_slice(new_key);
            vals = marker
                .mark_starts(table, val_lanes.clone(), &rows, new_val)
                .then(|| flags::select(new_val, val_rows));
        }
        let first_vals = match vals {
            None => keys,
            Some(_) if val_lanes.is_empty() => None,
            Some(vals) => {
                new_val.iter_mut().zip(vals).for_each(|(flag, &row)| *flag = new_key[row as usize]);
                Some(flags::select(&new_val[..vals.len()], key_vals))
            }
        };
        let count = |firsts: Option<&[u32]>| firsts.map_or(len, <[u32]>::len);
        output.write_starts(VALS_OF_KEY, first_vals, count(vals));
        output.write_starts(UPDATES_OF_VAL, vals, len);

        let mut weight = len * schema.row_bytes();
        for (lanes, firsts) in schema.levels().into_iter().zip([keys, vals, None]) {
            for lane in lanes {
                let (column, mut cells) = (FIRST_LANE + lane, &table.lane(lane)[rows.clone()]);
                if let Some(firsts) = firsts {
                    lanes::gather(cells, firsts, scratch(distinct, firsts.len()));
                    cells = &distinct[..firsts.len()];
                }
                match Chunk::stored_kind(layout, schema, lane) {
                    Kind::Int => output.write_ints(
                        column,
                        cells,
                        bounds(table, lane, cells),
                        schema.lanes[lane].sign(),
                    ),
                    Kind::Native(width) => output.write_native(column, cells, width.into()),
                    Kind::Bytes => weight += output.write_strings(column, table, cells, limit)?,
                    Kind::List(list) => weight += output.write_lists(column, table, cells, list),
                }
            }
        }
        let words = output.finish();
        if let (Layout::Indexed, Some(verify)) = (layout, schema.verify) {
            verify(View(words), count(keys));
        }
        (size_of_val(words) <= limit).then(|| Chunk {
            buffer: Buffer::freeze(words, form.placement),
            keys: count(keys) as u32,
            vals: count(vals) as u32,
            rows: len as u32,
            layout,
            row_weight: weight.div_ceil(len).try_into().unwrap_or(u32::MAX),
            words: words.len().try_into().expect("colmerge: one record must be under 32 GiB"),
            bounds: None,
        })
    }
}

/// The [`Table::bounds`] of some of a sorted table's cells.
fn bounds(table: &Table, lane: usize, cells: &[u64]) -> Bounds {
    let (schema, sign) = (table.schema, table.schema.lanes[lane].sign());
    let ends = [cells[0], cells[cells.len() - 1]].map(|cell| Bounds::of(cell ^ sign));
    let is_leading = lane < schema.first_diff && lane == schema.sort_lane(0);
    match table.known_bounds(lane) {
        _ if is_leading => ends[0].union(ends[1]),
        Some(bounds) if bounds.bits() == 0 => bounds,
        _ if lanes::is_constant(cells) => ends[0],
        bounds => bounds.unwrap_or_else(|| lanes::bounds(cells, sign)),
    }
}
