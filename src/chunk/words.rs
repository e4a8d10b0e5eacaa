//! Turns the leading bits that vary among some rows into words that sort as the rows do.
//!
//! ```text
//! 63                                                        0
//! | lane a - its least | lane b - its least | 0..0 | row number |
//! ```
//!
//! A lane that is constant among the rows takes no bits, and the last lane may be cut short.

use super::cell::rank_of;
use super::table::{Table, string_span};
use crate::kernel::bytes::{leading_word, shared_prefix};
use crate::kernel::lanes::{self, Field};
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

/// Fills `words`, one for each row. Returns `None` if the rows are all equal.
pub(super) fn build(
    rows: Rows<'_>,
    mut depth: Depth,
    words: &mut [u64],
    cells: &mut Vec<u64>,
) -> Option<Coverage> {
    let Rows { table, numbers, .. } = rows;
    let (schema, row_bits) = (table.schema, bit_width(table.len() as u64));
    words.iter_mut().zip(numbers).for_each(|(word, &row)| *word = row.into());

    let (mut lowest, mut shared) = (u64::BITS, None);
    while depth.lanes < schema.first_diff && lowest > row_bits {
        let index = schema.sort_lane(depth.lanes);
        let lane = &schema.lanes[index];
        let mut is_whole = true;
        let values: &[u64] = if lane.is_int() && rows.consecutive {
            &table.lane(index)[numbers[0] as usize..][..numbers.len()]
        } else {
            let cells = scratch(cells, numbers.len());
            lanes::gather(table.lane(index), numbers, cells);
            if let Some(rank) = rank_of(lane) {
                rank(&cells.iter().map(|&cell| table.string(cell)).collect::<Vec<_>>(), cells);
            } else if !lane.is_int() {
                is_whole = distinguish(&table.heap, cells, &mut depth.bytes);
            }
            cells
        };

        let bounds = lanes::bounds(values, lane.flip());
        let needed = bit_width(bounds.high - bounds.low);
        let taken = needed.min(lowest - row_bits);
        if taken > 0 {
            shared.get_or_insert(depth);
            lowest -= taken;
            let (flip, drop) = (lane.flip(), needed - taken);
            lanes::add_field(words, values, Field { flip, low: bounds.low, drop, place: lowest });
        }
        if taken < needed || !is_whole {
            break;
        }
        depth = Depth { lanes: depth.lanes + 1, bytes: 0 };
    }
    let tied = (depth.lanes < schema.first_diff).then_some(depth);
    Some(Coverage { lowest, shared: shared?, tied })
}

/// Replaces the cells of strings with integers in the same order: the next seven bytes after the
/// prefix that all share, then four bits of length.
///
/// Advances `prefix` to the length of that prefix. Returns whether equal integers mean equal strings.
fn distinguish(heap: &[u8], cells: &mut [u64], prefix: &mut usize) -> bool {
    let mut common = &heap[string_span(cells[0])][*prefix..];
    for &cell in &cells[1..] {
        if common.is_empty() {
            break;
        }
        let rest = &heap[string_span(cell)][*prefix..];
        if common.len() <= 16 || !rest.starts_with(common) {
            common = &common[..shared_prefix(common, rest)];
        }
    }
    *prefix += common.len();

    let longest = cells.iter().map(|&cell| string_span(cell).len()).max().unwrap_or(0) - *prefix;
    if longest == 0 {
        cells.fill(0);
        return true;
    }
    let unused_bits = 64 - 8 * longest.min(7);
    for cell in cells {
        let span = string_span(*cell);
        let len = (span.len() - *prefix).min(8);
        // Loading past the string's end and masking is quicker than branching on its length.
        let past_end = u64::MAX.checked_shr(8 * len as u32).unwrap_or(0);
        let bytes = leading_word(&heap[span.start + *prefix..]) & !past_end;
        *cell = bytes >> unused_bits << 4 | len as u64;
    }
    longest <= 7
}
