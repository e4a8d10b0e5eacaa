//! Whole-column passes over strings, each of which is a cell that locates it in a heap of bytes.
//!
//! Each reads a fixed number of bytes of every string, past its end if need be, in a loop that does
//! nothing else. A second loop, which vectors can do, then takes the lengths into account.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::bytes::shared_prefix;

/// A string's cell has its place in the heap above this many bits of length.
const LENGTH_BITS: u32 = 30;

/// The cell of the string at `span` of a table's heap.
#[inline(always)]
pub(crate) fn string_cell(span: Range<usize>) -> u64 {
    let len = span.end - span.start;
    check_limits(span.start, len);
    (span.start as u64) << LENGTH_BITS | len as u64
}

#[inline(always)]
fn check_limits(start: usize, len: usize) {
    assert!(len >> LENGTH_BITS == 0, "colmerge: a string, row or list must be under 1 GiB");
    assert!(start >> (64 - LENGTH_BITS) == 0, "colmerge: over 16 GiB of strings to sort at once");
}

/// Appends a string to a heap, and returns its cell.
#[inline(always)]
pub(crate) fn push_string(heap: &mut Vec<u8>, bytes: &[u8]) -> u64 {
    let cell = string_cell(heap.len()..heap.len() + bytes.len());
    super::bytes::append(heap, bytes);
    cell
}

/// The inverse of [`string_cell`].
#[inline(always)]
pub(crate) fn string_span(cell: u64) -> Range<usize> {
    let start = (cell >> LENGTH_BITS) as usize;
    start..start + length(cell) as usize
}

#[inline(always)]
fn length(cell: u64) -> u64 {
    cell & ((1 << LENGTH_BITS) - 1)
}

/// The `N` bytes of the heap from `offset` into a string on. Near the heap's end, they are a copy in
/// `padded`.
#[inline(always)]
pub(super) fn bytes_at<'a, const N: usize>(
    heap: &'a [u8],
    cell: u64,
    offset: usize,
    padded: &'a mut [u8; N],
) -> &'a [u8; N] {
    #[cold]
    fn pad(heap: &[u8], start: usize, padded: &mut [u8]) {
        let rest = heap.get(start..).unwrap_or_default();
        padded[..rest.len()].copy_from_slice(rest);
    }
    // No string is longer than a `u32` can say, and showing so spares a check for overflow.
    let start = (cell >> LENGTH_BITS) as usize + offset as u32 as usize;
    heap.get(start..start + N).and_then(<[u8]>::first_chunk).unwrap_or_else(|| {
        pad(heap, start, padded);
        padded
    })
}

/// How many bytes of two strings [`compare`] looks at.
const COMPARED: usize = 32;

/// Flags for pairs of strings.
pub(crate) struct Outcomes<'a> {
    pub differ: &'a mut [u8],
    /// The first is the greater.
    pub descend: &'a mut [u8],
}

#[inline(always)]
fn copy_each<const N: usize>(heap: &[u8], cells: &[u64], into: &mut [u8]) {
    let (mut at, mut padded) = (0, [0; N]);
    for &cell in cells {
        into[at..at + N].copy_from_slice(bytes_at(heap, cell, 0, &mut padded));
        at += length(cell) as usize;
    }
}

/// How far past the last string [`concatenate`] may write.
pub(crate) const SLACK: usize = 128;

vectorized! {
    /// The lengths of the shortest and the longest string, and their total.
    pub(crate) fn lengths(cells: &[u64]) -> Lengths {
        let (mut shortest, mut longest, mut total) = (u32::MAX, 0, 0);
        for &cell in cells {
            (shortest, longest) = (shortest.min(length(cell) as u32), longest.max(length(cell) as u32));
            total += length(cell);
        }
        Lengths { shortest: shortest as usize, longest: longest as usize, total: total as usize }
    }

    /// Copies strings end to end.
    pub(crate) fn concatenate(heap: &[u8], cells: &[u64], longest: usize, into: &mut [u8]) {
        match longest {
            ..=16 => copy_each::<16>(heap, cells, into),
            17..=32 => copy_each::<32>(heap, cells, into),
            33..=64 => copy_each::<64>(heap, cells, into),
            65..=SLACK => copy_each::<SLACK>(heap, cells, into),
            _ => {
                let mut at = 0;
                for string in cells.iter().map(|&cell| &heap[string_span(cell)]) {
                    into[at..][..string.len()].copy_from_slice(string);
                    at += string.len();
                }
            }
        }
    }

    /// Reads eight bytes of each string from `offset` on, as a big-endian word padded with zeros.
    /// Returns the bits that vary among those.
    pub(crate) fn windows(heap: &[u8], cells: &[u64], offset: usize, into: &mut [u64]) -> u64 {
        let mut padded = [0; 8];
        for (window, &cell) in into.iter_mut().zip(cells) {
            *window = u64::from_be_bytes(*bytes_at(heap, cell, offset, &mut padded));
        }
        let (mut any, mut all) = (0, u64::MAX);
        for (window, &cell) in into.iter_mut().zip(cells) {
            let kept = (length(cell) as i32 - offset as i32).clamp(0, 8) as u64;
            // One shift would be by 64 for a whole window.
            *window &= !(u64::MAX >> (4 * kept) >> (4 * kept));
            (any, all) = (any | *window, all & *window);
        }
        any ^ all
    }

    /// Compares pairs of strings that agree for `offset` bytes when padded with zeros.
    pub(crate) fn compare[simd](heap: &[u8], sides: [&[u64]; 2], offset: usize, outcomes: Outcomes<'_>) {
        const BLOCK: usize = 64;
        let flags = outcomes.differ.chunks_mut(BLOCK).zip(outcomes.descend.chunks_mut(BLOCK));
        // A bit for each byte.
        let (mut equal, mut at_most) = ([0u32; BLOCK], [0u32; BLOCK]);
        let mut padded = [0; COMPARED];
        for ((left, right), (differ, descend)) in sides[0].chunks(BLOCK).zip(sides[1].chunks(BLOCK)).zip(flags) {
            let count = left.len();
            let (right, differ, descend) = (&right[..count], &mut differ[..count], &mut descend[..count]);
            for pair in 0..count {
                let left = u8x32::from_slice(simd, bytes_at(heap, left[pair], offset, &mut padded));
                let right = u8x32::from_slice(simd, bytes_at(heap, right[pair], offset, &mut padded));
                (equal[pair], at_most[pair]) = (left.simd_eq(right).to_bitmask() as u32, left.simd_le(right).to_bitmask() as u32);
            }
            let mut any_open = false;
            for pair in 0..count {
                let lengths = [length(left[pair]) as i32, length(right[pair]) as i32];
                let common = (lengths[0].min(lengths[1]) - offset as i32).max(0) as u32;
                let unequal = !equal[pair] & !u32::MAX.unbounded_shl(common);
                let first_unequal = unequal & unequal.wrapping_neg();
                let is_open = (unequal == 0) & (common > COMPARED as u32);
                differ[pair] = u8::from((unequal != 0) | (lengths[0] != lengths[1]));
                descend[pair] = u8::from((first_unequal & !at_most[pair] != 0) | (unequal == 0) & (lengths[0] > lengths[1]));
                any_open |= is_open;
            }
            for pair in (0..count).take_while(|_| any_open).filter(|&pair| equal[pair] == u32::MAX && left[pair] != right[pair]) {
                let order = heap[string_span(left[pair])].cmp(&heap[string_span(right[pair])]);
                (differ[pair], descend[pair]) = (order.is_ne().into(), order.is_gt().into());
            }
        }
    }

    /// Copies the strings that lie end to end in `bytes` from `start` on, and turns where each
    /// ends there into its cell.
    pub(crate) fn append_strings(heap: &mut Vec<u8>, bytes: &[u8], start: usize, ends: &mut [u64]) {
        let (whole, shift) = (start..ends[ends.len() - 1] as usize, heap.len().wrapping_sub(start));
        let (mut earlier, mut lengths) = (start as u64, 0);
        for end in ends {
            let (start, len) = (earlier.wrapping_add(shift as u64), *end - earlier);
            lengths |= len;
            earlier = std::mem::replace(end, start << LENGTH_BITS | len);
        }
        heap.extend_from_slice(&bytes[whole]);
        check_limits(heap.len(), lengths as usize);
    }
}

/// The least position in `range` at which one of these strings has a byte other than zero.
pub(crate) fn first_nonzero(heap: &[u8], cells: &[u64], range: Range<usize>) -> usize {
    cells.iter().fold(range.end, |least, &cell| {
        let mut bytes = heap[string_span(cell)].iter().take(least).skip(range.start);
        bytes.position(|&byte| byte != 0).map_or(least, |zeros| range.start + zeros)
    })
}

/// How many bytes from `offset` on are the same in all these strings, but for perhaps the last few.
pub(crate) fn shared_length(
    heap: &[u8],
    cells: impl Iterator<Item = u64> + Clone,
    offset: usize,
) -> usize {
    let Some(first) = cells.clone().next() else { return 0 };
    // The stretch compared doubles, so that one short string cannot waste a long look at the rest.
    let (mut shared, mut stretch) = (0, 256);
    loop {
        let rest = |cell| heap[string_span(cell)].get(offset + shared..).unwrap_or_default();
        let mut common = &rest(first)[..stretch.min(rest(first).len())];
        for cell in cells.clone().filter(|&cell| cell != first) {
            // One window skips a short prefix for less than this pass would cost.
            if common.len() < 8 {
                return shared;
            }
            if !rest(cell).starts_with(common) {
                common = &common[..shared_prefix(common, rest(cell))];
            }
        }
        shared += common.len();
        if common.len() < stretch {
            return shared;
        }
        stretch *= 2;
    }
}

/// What [`lengths`] finds.
#[derive(Clone, Copy)]
pub(crate) struct Lengths {
    pub shortest: usize,
    pub longest: usize,
    pub total: usize,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_over_columns_match_those_over_slices() {
        let mut rng = fastrand::Rng::with_seed(5);
        for longest in (0..200).flat_map(|longest| [longest; 3]) {
            let (mut heap, offset) = (Vec::new(), rng.usize(..=longest));
            let cells = Vec::from_iter((0..rng.usize(2..150)).map(|_| {
                let start = heap.len();
                heap.extend((0..rng.usize(..=longest)).map(|index| {
                    if index >= offset && rng.u8(..40) == 0 { rng.u8(..) } else { 0 }
                }));
                string_cell(start..heap.len())
            }));
            let strings = Vec::from_iter(cells.iter().map(|&cell| &heap[string_span(cell)]));

            let mut copy = vec![0; heap.len() + SLACK];
            concatenate(&heap, &cells, lengths(&cells).longest, &mut copy);
            assert_eq!(copy[..lengths(&cells).total], heap);

            let mut words = vec![0; cells.len()];
            windows(&heap, &cells, offset, &mut words);
            let window = |string: &&[u8]| {
                crate::kernel::bytes::leading_word(string.get(offset..).unwrap_or_default())
            };
            assert_eq!(words, Vec::from_iter(strings.iter().map(window)));

            let [mut differ, mut descend] = [(); 2].map(|()| vec![0; cells.len() - 1]);
            compare(
                &heap,
                [&cells[..cells.len() - 1], &cells[1..]],
                offset,
                Outcomes { differ: &mut differ, descend: &mut descend },
            );
            for (index, pair) in strings.windows(2).enumerate() {
                assert_eq!(
                    (differ[index] == 1, descend[index] == 1),
                    (pair[0] != pair[1], pair[0] > pair[1])
                );
            }
        }
    }
}
