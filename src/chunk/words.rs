//! Turns the leading bits that vary among some rows into words that sort as the rows do.
//!
//! ```text
//! 63                                                            0
//! | lane a - its least | lane b - its least | 0..0 | row number |
//! ```
//!
//! A lane that is constant among the rows takes no bits, and the last lane may be cut short. A lane
//! of strings is read as zero-padded windows of eight bytes, and then as their lengths.

use super::cell::rank_of;
use super::table::{Table, string_span};
use crate::kernel::bytes::{shared_prefix, window};
use crate::kernel::lanes::{self, Field};
use crate::kernel::radix::COMPARISON_SORT_MAX;
use crate::kernel::{bit_width, scratch};

/// How far some rows are known to be equal: so many lanes, and so many bytes of the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Depth {
    pub lanes: usize,
    bytes: usize,
}

/// What some words say about their rows.
pub(super) struct Coverage {
    /// The lowest bit that any lane set.
    pub lowest: u32,
    /// How far all the rows are equal.
    pub shared: Depth,
    /// How far rows with equal words are, or `None` if they are wholly equal.
    pub tied: Option<Depth>,
}

/// The rows to build words for.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub table: &'a Table,
    pub numbers: &'a [u32],
    /// Whether the numbers count up by one, so that cells need no gathering.
    pub consecutive: bool,
}

/// Words being filled from the top.
struct Words<'a> {
    words: &'a mut [u64],
    /// The lowest bit set so far, and the lowest that may be.
    lowest: u32,
    floor: u32,
    depth: Depth,
    /// The depth at which the first bit was added.
    shared: Option<Depth>,
}

/// Fills `words`, one for each row. Returns `None` if the rows are all equal.
pub(super) fn build(
    rows: Rows<'_>,
    depth: Depth,
    words: &mut [u64],
    [gathered, derived]: &mut [Vec<u64>; 2],
) -> Option<Coverage> {
    let Rows { table, numbers, .. } = rows;
    let (schema, floor) = (table.schema, bit_width(table.len() as u64));
    words.iter_mut().zip(numbers).for_each(|(word, &row)| *word = row.into());
    let mut words = Words { words, lowest: u64::BITS, floor, depth, shared: None };

    while words.depth.lanes < schema.first_diff {
        let index = schema.sort_lane(words.depth.lanes);
        let lane = &schema.lanes[index];
        let cells = if rows.consecutive {
            &table.lane(index)[numbers[0] as usize..][..numbers.len()]
        } else {
            let cells = scratch(gathered, numbers.len());
            lanes::gather(table.lane(index), numbers, cells);
            cells
        };
        let is_whole = if lane.is_int() {
            words.add_ints(cells, lane.flip())
        } else if let Some(rank) = rank_of(lane) {
            let ranks = scratch(derived, cells.len());
            rank(&cells.iter().map(|&cell| table.string(cell)).collect::<Vec<_>>(), ranks);
            words.add_ints(ranks, lane.flip())
        } else {
            words.add_strings(&table.heap, cells, lane.flip(), scratch(derived, cells.len()))
        };
        if !is_whole {
            break;
        }
        words.depth = Depth { lanes: words.depth.lanes + 1, bytes: 0 };
    }
    let tied = (words.depth.lanes < schema.first_diff).then_some(words.depth);
    Some(Coverage { lowest: words.lowest, shared: words.shared?, tied })
}

// Each method returns whether all that it was given fitted.
impl Words<'_> {
    /// Adds the `bits` bits from bit `start` up of each `(value ^ flip) - low`.
    fn add_bits(&mut self, values: &[u64], flip: u64, low: u64, start: u32, bits: u32) -> bool {
        let taken = bits.min(self.lowest - self.floor);
        if taken > 0 {
            self.shared.get_or_insert(self.depth);
            self.lowest -= taken;
            let (drop, mask) = (start + bits - taken, (1 << taken) - 1);
            lanes::add_field(
                self.words,
                values,
                Field { flip, low, drop, mask, place: self.lowest },
            );
        }
        taken == bits
    }

    fn add_ints(&mut self, values: &[u64], flip: u64) -> bool {
        let bounds = lanes::bounds(values, flip);
        self.add_bits(values, flip, bounds.low, 0, bit_width(bounds.high - bounds.low))
    }

    fn add_strings(&mut self, heap: &[u8], cells: &[u64], flip: u64, values: &mut [u64]) -> bool {
        let longest = cells.iter().map(|&cell| string_span(cell).len()).max().unwrap_or(0);
        loop {
            self.depth.bytes += shared_length(heap, cells, self.depth.bytes);
            if self.depth.bytes >= longest {
                break;
            }
            if self.lowest == self.floor {
                return false;
            }
            let mut varying = 0;
            let first = window(heap, string_span(cells[0]), self.depth.bytes);
            for (value, &cell) in values.iter_mut().zip(cells) {
                *value = window(heap, string_span(cell), self.depth.bytes);
                varying |= *value ^ first;
            }
            while varying != 0 {
                // Text varies in few bits of each byte. Leaving out the others costs a pass for
                // each byte, and saves radix passes, of which a few rows make none.
                let end = bit_width(varying);
                let floor = if cells.len() > COMPARISON_SORT_MAX { (end - 1) / 8 * 8 } else { 0 };
                let start = floor + (varying >> floor).trailing_zeros();
                if !self.add_bits(values, flip, 0, start, end - start) {
                    return false;
                }
                varying &= (1 << start) - 1;
            }
            self.depth.bytes += 8;
        }
        // Strings that are equal when padded differ at most in their trailing zeros.
        let mut any_padded = false;
        for (value, &cell) in values.iter_mut().zip(cells) {
            let span = string_span(cell);
            *value = span.len() as u64;
            any_padded |= heap[span].last() == Some(&0);
        }
        !any_padded || self.add_ints(values, flip)
    }
}

/// How many bytes from `offset` on are the same in all these strings.
fn shared_length(heap: &[u8], cells: &[u64], offset: usize) -> usize {
    let rest = |cell| heap[string_span(cell)].get(offset..).unwrap_or_default();
    let mut common = rest(cells[0]);
    for &cell in &cells[1..] {
        // One window skips a short prefix for less than this pass would cost.
        if common.len() < 8 {
            return 0;
        }
        if !rest(cell).starts_with(common) {
            common = &common[..shared_prefix(common, rest(cell))];
        }
    }
    common.len()
}
