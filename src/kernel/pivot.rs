//! Sorts strings by where each parts from one of them, the pivot.
//!
//! Words made of the next bytes crawl along a prefix that only some strings share, as paths do.
//! These words skip, for each string, whatever it shares with the pivot.
//!
//! ```text
//! | where it parts, and to which side | the bytes from there | how many those are | index |
//! ```

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::bytes::compare;
use super::field::{self, Field, MARK, WORD_BITS};
use super::scratch;
use super::sort::WordSorter;
use super::strings::{bytes_at, shared_length, string_span};

/// How far a string is compared with the pivot in one round.
const REACH: usize = 32;
const PARTING_BITS: u32 = 7;
const COUNT_BITS: u32 = 3;

/// The buffers of a sort by pivots.
#[derive(Default)]
pub(crate) struct PivotSorter {
    words: Vec<u64>,
    /// Ranges of the order that are still to be sorted, and how many bytes their strings share.
    groups: Vec<(Range<usize>, usize)>,
}

impl PivotSorter {
    pub fn heap_bytes(&self) -> usize {
        8 * self.words.capacity() + self.groups.capacity() * size_of::<(Range<usize>, usize)>()
    }

    /// Fills `order` with the indices of some strings in ascending order, and flags each place whose
    /// string equals the one before. The strings agree for `offset` bytes when padded with zeros.
    pub fn sort(
        &mut self,
        heap: &[u8],
        cells: &[u64],
        offset: usize,
        sorter: &mut WordSorter,
        order: &mut [u64],
        equal: &mut [u8],
    ) {
        equal.fill(0);
        order.iter_mut().zip(0..).for_each(|(slot, index)| *slot = index);
        let offset = cells.iter().fold(offset, |offset, &cell| offset.min(string_span(cell).len()));
        self.groups.clear();
        self.groups.push((0..cells.len(), offset));
        while let Some((group, offset)) = self.groups.pop() {
            let (order, len) = (&mut order[group.clone()], group.len());
            if let [first, second] = order {
                let rest = |index: u64| &heap[string_span(cells[index as usize])][offset..];
                let ordering = compare(rest(*first), rest(*second));
                equal[group.start + 1] = ordering.is_eq().into();
                if ordering.is_gt() {
                    std::mem::swap(first, second);
                }
                continue;
            }
            let indices = Field::of_indices(len, 0);
            let kept = ((WORD_BITS - PARTING_BITS - COUNT_BITS - indices.end()) / 8) as usize;
            let lowest = WORD_BITS - PARTING_BITS - 8 * kept as u32 - COUNT_BITS;
            part(heap, cells, order, offset, kept, scratch(&mut self.words, len));
            sorter.sort(&mut self.words, len, lowest);
            let moved = sorter.spare(len);
            field::gather(order, &self.words[..len], indices, moved);
            order.copy_from_slice(moved);

            let mut start = group.start;
            for tied in
                self.words[..len].chunk_by(|earlier, later| (earlier ^ later) >> lowest == 0)
            {
                let goes_on = (tied[0] >> lowest) as usize % (1 << COUNT_BITS) > kept;
                if tied.len() > 1 && goes_on {
                    let parting = ((tied[0] ^ MARK) >> (WORD_BITS - PARTING_BITS)) as usize;
                    let mut shared = offset + parting.min(2 * REACH - parting) + kept;
                    // A round for every few bytes would be slow to cross a very long prefix.
                    if parting == REACH {
                        let rows = order[start - group.start..][..tied.len()].iter();
                        shared += shared_length(heap, rows.map(|&row| cells[row as usize]), shared);
                    }
                    self.groups.push((start..start + tied.len(), shared));
                } else if tied.len() > 1 {
                    equal[start + 1..start + tied.len()].fill(1);
                }
                start += tied.len();
            }
        }
    }
}

vectorized! {
    /// Makes a word for each string in `order`, with `kept` of its bytes.
    fn part[simd](heap: &[u8], cells: &[u64], order: &[u64], offset: usize, kept: usize, words: &mut [u64]) {
        let (pivot, mut padded) = (cells[order[order.len() / 2] as usize], ([0; REACH], [0; 8]));
        let pivot_rest = string_span(pivot).len() - offset;
        let pivot = u8x32::from_slice(simd, bytes_at(heap, pivot, offset, &mut padded.0));
        // Where the pivot has ended, every string that goes on is the greater.
        let pivot_bytes = !u32::MAX.unbounded_shl(pivot_rest as u32);
        let count_place = WORD_BITS - PARTING_BITS - 8 * kept as u32 - COUNT_BITS;
        for ((word, &row), index) in words.iter_mut().zip(order).zip(0..) {
            let cell = cells[row as usize];
            let rest = string_span(cell).len() - offset;
            let own_bytes = !u32::MAX.unbounded_shl(rest as u32);
            let string = u8x32::from_slice(simd, bytes_at(heap, cell, offset, &mut padded.0));
            let shared = (string.simd_eq(pivot).to_bitmask() as u32 & own_bytes & pivot_bytes).trailing_ones();
            let greater = !(string.simd_le(pivot).to_bitmask() as u32 & pivot_bytes) & own_bytes;
            // Of the greater strings, the one that shares most comes first.
            let parting = u64::from(shared) + (u64::from(greater) >> shared & 1) * 2 * u64::from(REACH as u32 - shared);
            let count = (rest - shared as usize).min(kept + 1);
            let next = u64::from_be_bytes(*bytes_at(heap, cell, offset + shared as usize, &mut padded.1));
            let next = (next & !(u64::MAX >> (8 * count))) >> (64 - 8 * kept);
            *word = MARK | ((parting << (8 * kept) | next) << COUNT_BITS | count as u64) << count_place | index;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::strings::string_cell;

    #[test]
    fn strings_that_branch_anywhere_are_sorted() {
        let (mut rng, mut sorter) = (fastrand::Rng::with_seed(7), PivotSorter::default());
        for _ in 0..300 {
            let (mut heap, mut cells) = (vec![0; 5], vec![string_cell(0..5)]);
            for _ in 0..rng.usize(2..400) {
                let (parent, start) = (string_span(cells[rng.usize(..cells.len())]), heap.len());
                heap.extend_from_within(
                    parent.start..parent.end - (rng.usize(..=parent.len()) >> rng.u32(..8)),
                );
                heap.resize(heap.len().max(start + 5), 0);
                heap.extend(
                    (0..rng.usize(..40) >> rng.u32(..8)).map(|_| [0, 0, 1, 255][rng.usize(..4)]),
                );
                cells.push(string_cell(start..heap.len()));
            }
            let (mut order, mut equal) = (vec![0; cells.len()], vec![0; cells.len()]);
            sorter.sort(&heap, &cells, 5, &mut WordSorter::default(), &mut order, &mut equal);
            let string = |place: usize| &heap[string_span(cells[order[place] as usize])];
            for (place, &equal) in equal.iter().enumerate().skip(1) {
                assert!(string(place - 1) <= string(place));
                assert_eq!(equal == 1, string(place - 1) == string(place));
            }
            order.sort_unstable();
            assert!(order.into_iter().eq(0..cells.len() as u64));
        }
    }
}
