//! Turns the leading bits that vary among some rows into words that sort as the rows do.
//!
//! ```text
//! 63                                                            0
//! | lane a - its least | lane b - its least | 0..0 | row number |
//! ```
//!
//! A lane that is constant among the rows takes no bits, and the last lane may be cut short. A lane
//! of strings is read as zero-padded windows of eight bytes, and then as their lengths.

use std::ops::Range;

use super::cell::rank_of;
use super::table::{Table, string_span};
use crate::kernel::bytes::{shared_prefix, window};
use crate::kernel::lanes::{self, Field};
use crate::kernel::radix::COMPARISON_SORT_MAX;
use crate::kernel::{bit_width, scratch};
use crate::memory::context;

/// Text has fewer values than its varying bits suggest, so it is given this many to spare.
const AMPLE_BITS: u32 = 8;

/// How far some rows are known to be equal: so many lanes, and so many bytes of the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Depth {
    pub lanes: usize,
    pub bytes: usize,
}

impl Depth {
    pub fn whole(lanes: usize) -> Self {
        Self { lanes, bytes: 0 }
    }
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

/// Which rows words are built for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// All that are being sorted, as they stand in the table.
    Table,
    /// One group that earlier words did not tell apart.
    Group,
    /// Several such groups, which the leading bits of the words keep apart.
    Groups,
}

/// The rows to build words for.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub table: &'a Table,
    pub numbers: &'a [u32],
    /// For [`Source::Groups`], 0 where each starts.
    pub tied: &'a [u8],
    pub source: Source,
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

/// Fills `words`, one for each row. Returns `None` if the rows of each group are all equal.
///
/// For [`Source::Table`], adds to `fields` each lane that can be read back from the words.
pub(super) fn build(
    rows: Rows<'_>,
    depth: Depth,
    words: &mut [u64],
    [gathered, derived]: &mut [Vec<u64>; 2],
    fields: &mut Vec<(usize, Field)>,
) -> Option<Coverage> {
    let Rows { table, numbers, tied, source } = rows;
    let (schema, floor) = (table.schema, bit_width(table.len() as u64));
    let mut lowest = u64::BITS;
    if source == Source::Groups {
        lowest -= bit_width(tied.iter().filter(|&&tied| tied == 0).count() as u64);
        let mut group = 0;
        for ((word, &row), &tied) in words.iter_mut().zip(numbers).zip(tied) {
            group += u64::from(tied == 0);
            *word = group << lowest | u64::from(row);
        }
    } else {
        lanes::widen_rows(numbers, words);
    }
    let mut words = Words { words, lowest, floor, depth, shared: None };

    while words.depth.lanes < schema.first_diff {
        let index = schema.sort_lane(words.depth.lanes);
        let lane = &schema.lanes[index];
        let cells = if source == Source::Table {
            &table.lane(index)[numbers[0] as usize..][..numbers.len()]
        } else {
            let cells = scratch(gathered, numbers.len());
            lanes::gather(table.lane(index), numbers, cells);
            cells
        };
        let is_whole = if lane.is_int() {
            let field = words.add_ints(cells, lane.flip());
            fields.extend(field.filter(|_| source == Source::Table).map(|field| (index, field)));
            field.is_some()
        } else if let Some(rank) = rank_of(lane) {
            let ranks = scratch(derived, cells.len());
            rank(&cells.iter().map(|&cell| table.string(cell)).collect::<Vec<_>>(), ranks);
            words.add_ints(ranks, lane.flip()).is_some()
        } else {
            words.add_strings(&table.heap, cells, lane.flip(), scratch(derived, cells.len()))
        };
        if !is_whole {
            break;
        }
        words.depth = Depth::whole(words.depth.lanes + 1);
    }
    let tied = (words.depth.lanes < schema.first_diff).then_some(words.depth);
    let shared = words.shared?;
    Some(Coverage { lowest: words.lowest, shared, tied })
}

impl Words<'_> {
    /// Adds the `bits` bits from bit `start` up of each `(value ^ flip) - low`. Returns their field
    /// if all of them fitted.
    fn add_bits(
        &mut self,
        values: &[u64],
        flip: u64,
        low: u64,
        start: u32,
        bits: u32,
    ) -> Option<Field> {
        let (taken, mut field) = (bits.min(self.lowest - self.floor), Field::default());
        if taken > 0 {
            self.shared.get_or_insert(self.depth);
            self.lowest -= taken;
            field = Field {
                flip,
                low,
                drop: start + bits - taken,
                mask: (1 << taken) - 1,
                place: self.lowest,
            };
            lanes::add_field(self.words, values, field);
        }
        (taken == bits).then_some(field)
    }

    fn add_ints(&mut self, values: &[u64], flip: u64) -> Option<Field> {
        if lanes::is_constant(values) {
            return Some(Field::default());
        }
        let bounds = lanes::bounds(values, flip);
        self.add_bits(values, flip, bounds.low, 0, bit_width(bounds.high - bounds.low))
    }

    /// Returns whether the strings fitted whole.
    fn add_strings(&mut self, heap: &[u8], cells: &[u64], flip: u64, values: &mut [u64]) -> bool {
        let (longest, top) = (longest(cells), self.lowest);
        loop {
            self.depth.bytes += shared_length(heap, cells, self.depth.bytes);
            if self.depth.bytes >= longest {
                break;
            }
            // Another window costs a pass, which is wasted once there are bits enough to part the rows.
            if self.lowest == self.floor
                || top - self.lowest >= bit_width(cells.len() as u64) + AMPLE_BITS
            {
                return false;
            }
            context::count_rows(cells.len());
            let mut varying = 0;
            let first = window(heap, string_span(cells[0]), self.depth.bytes);
            for (value, &cell) in values.iter_mut().zip(cells) {
                *value = window(heap, string_span(cell), self.depth.bytes);
                varying |= *value ^ first;
            }
            if varying | first == 0 {
                // Most may have ended, so a long run of zeros must not cost a pass for each window.
                self.depth.bytes = first_nonzero(heap, cells, self.depth.bytes..longest);
                continue;
            }
            while varying != 0 {
                // Text varies in few bits of each byte. Leaving out the others costs a pass for
                // each byte, and saves radix passes, of which a few rows make none.
                let end = bit_width(varying);
                let floor = if cells.len() > COMPARISON_SORT_MAX { (end - 1) / 8 * 8 } else { 0 };
                let start = floor + (varying >> floor).trailing_zeros();
                if self.add_bits(values, flip, 0, start, end - start).is_none() {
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
        !any_padded || self.add_ints(values, flip).is_some()
    }
}

/// The least position in `range` at which one of these strings has a byte other than zero.
fn first_nonzero(heap: &[u8], cells: &[u64], range: Range<usize>) -> usize {
    cells.iter().fold(range.end, |least, &cell| {
        let mut bytes = heap[string_span(cell)].iter().take(least).skip(range.start);
        bytes.position(|&byte| byte != 0).map_or(least, |zeros| range.start + zeros)
    })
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

vectorized! {
    fn longest(cells: &[u64]) -> usize {
        cells.iter().fold(0, |longest, &cell| longest.max(string_span(cell).len() as u32)) as usize
    }
}
