//! Sorting and merging by bitonic networks, four words to a vector and with no branch on a word.
//!
//! Words are compared as floats, as most processors have a minimum of those and not of 64-bit
//! integers. Each has the [`MARK`], which makes it a normal float in the integers' order.

use fearless_simd::prelude::*;
use fearless_simd::{f64x4, u64x2, u64x4};

use super::field::MARK;

/// The words that one network sorts: as many as half of AVX2's registers hold.
pub(super) const BLOCK: usize = 32;

/// The words that one step of a merge yields. With fewer it waits to learn where the next starts.
const STEP: usize = 16;

/// Below and above every word.
const LEAST: u64 = 0;
const GREATEST: u64 = 2 * MARK;

#[inline(always)]
fn load<S: Simd>(simd: S, words: &[u64]) -> f64x4<S> {
    u64x4::from_slice(simd, &words[..4]).bitcast()
}

/// Stores a vector's halves at `first` and `second`, which is quicker than shuffling across them.
#[inline(always)]
fn store_halves<S: Simd>(vector: f64x4<S>, into: &mut [u64], [first, second]: [usize; 2]) {
    let (low, high) = vector.split();
    low.bitcast::<u64x2<S>>().store_slice(&mut into[first..first + 2]);
    high.bitcast::<u64x2<S>>().store_slice(&mut into[second..second + 2]);
}

/// A shuffle of two vectors, whose lanes are numbered from 0 to 7.
#[inline(always)]
fn pick<S: Simd, const A: usize, const B: usize, const C: usize, const D: usize>(
    [left, right]: [f64x4<S>; 2],
) -> f64x4<S> {
    let ([a, b, c, d], [e, f, g, h]) = (left.into(), right.into());
    let lanes = [a, b, c, d, e, f, g, h];
    [lanes[A], lanes[B], lanes[C], lanes[D]].simd_into(left.simd)
}

/// Transposes each half of two vectors.
#[inline(always)]
fn transpose<S: Simd>(pair: [f64x4<S>; 2]) -> [f64x4<S>; 2] {
    [pick::<S, 0, 4, 2, 6>(pair), pick::<S, 1, 5, 3, 7>(pair)]
}

/// The lesser and the greater of each lane.
#[inline(always)]
fn order<S: Simd>([left, right]: [f64x4<S>; 2]) -> [f64x4<S>; 2] {
    [left.min(right), left.max(right)]
}

/// A loop written out, as vectors that a variable indexes would not stay in registers.
macro_rules! unrolled {
    ($index:ident in $($value:literal),* => $body:expr) => {
        $({
            let $index: usize = $value;
            $body
        })*
    };
}

/// Orders the listed pairs of vectors in turn.
macro_rules! order_pairs {
    ($vectors:ident: $($low:literal $high:literal),*) => {
        $([$vectors[$low], $vectors[$high]] = order([$vectors[$low], $vectors[$high]]);)*
    };
}

/// Sorts each lane of eight vectors into a run, joins those into two runs, and those into one.
#[inline(always)]
pub(super) fn sort_block<S: Simd>(simd: S, words: &[u64; BLOCK], into: &mut [u64; BLOCK]) {
    let mut rows = [load(simd, words); 8];
    unrolled!(row in 1, 2, 3, 4, 5, 6, 7 => rows[row] = load(simd, &words[4 * row..]));
    order_pairs!(rows: 0 2, 1 3, 4 6, 5 7, 0 4, 1 5, 2 6, 3 7, 0 1, 2 3, 4 5, 6 7, 2 4, 3 5, 1 4, 3 6, 1 2, 3 4, 5 6);
    unrolled!(top in 0, 1, 2, 3 => {
        let bottom = 7 - top;
        let pair = order([rows[top], pick::<S, 1, 0, 3, 2>([rows[bottom]; 2])]);
        [rows[top], rows[bottom]] = [pick::<S, 0, 5, 2, 7>(pair), pick::<S, 1, 4, 3, 6>(pair)];
    });
    order_pairs!(rows: 0 4, 1 5, 2 6, 3 7, 0 2, 1 3, 4 6, 5 7, 0 1, 2 3, 4 5, 6 7);
    unrolled!(top in 0, 1, 2, 3 => {
        let bottom = 7 - top;
        let pair = order([rows[top], rows[bottom].reverse()]);
        [rows[top], rows[bottom]] =
            transpose(order([pick::<S, 0, 3, 6, 5>(pair), pick::<S, 1, 2, 7, 4>(pair)]));
    });
    order_pairs!(rows: 0 4, 1 5, 2 6, 3 7, 0 2, 1 3, 4 6, 5 7, 0 1, 2 3, 4 5, 6 7);
    unrolled!(row in 0, 2, 4, 6 => {
        let [even, odd] = transpose([rows[row], rows[row + 1]]);
        store_halves(even, into, [row, row + 16]);
        store_halves(odd, into, [row + 8, row + 24]);
    });
}

/// Yields the least words of two sorted lists if `FRONT`, and otherwise the greatest. Returns how
/// many of the least are from `left`.
#[inline(always)]
fn step<S: Simd, const FRONT: bool>(
    simd: S,
    left: &[u64; STEP],
    right: &[u64; STEP],
    into: &mut [u64; STEP],
) -> usize {
    let (mut taken, mut from_left) = ([load(simd, left); 4], 0);
    unrolled!(index in 0, 1, 2, 3 => {
        let left = load(simd, &left[4 * index..]);
        let right = load(simd, &right[STEP - 4 - 4 * index..]).reverse();
        taken[index] = if FRONT { left.min(right) } else { left.max(right) };
        from_left += left.simd_lt(right).to_bitmask().count_ones() as usize;
    });
    order_pairs!(taken: 0 2, 1 3, 0 1, 2 3);
    unrolled!(first in 0, 2 => {
        let pair = [taken[first], taken[first + 1]];
        let pair = order([pick::<S, 0, 1, 4, 5>(pair), pick::<S, 2, 3, 6, 7>(pair)]);
        let [low, high] = transpose(order(transpose(pair)));
        store_halves(low, into, [4 * first, 4 * first + 4]);
        store_halves(high, into, [4 * first + 2, 4 * first + 6]);
    });
    from_left
}

/// The first words of a list if `FRONT`, and otherwise the last.
#[inline(always)]
fn end_of<'a, const FRONT: bool>(words: &'a [u64], short: &'a mut [u64; STEP]) -> &'a [u64; STEP] {
    match if FRONT { words.first_chunk() } else { words.last_chunk() } {
        Some(whole) => whole,
        None => {
            pad::<FRONT>(words, short);
            short
        }
    }
}

#[cold]
fn pad<const FRONT: bool>(words: &[u64], into: &mut [u64; STEP]) {
    let (start, padding) = if FRONT { (0, GREATEST) } else { (STEP - words.len(), LEAST) };
    into.fill(padding);
    into[start..][..words.len()].copy_from_slice(words);
}

/// Fills `into`, which is as long as `left` and `right` together and longer than a block.
///
/// It works from both ends at once, so that neither waits on its own last step. Lists of one
/// length then never run short.
#[inline(always)]
pub(super) fn merge<S: Simd>(simd: S, left: &[u64], right: &[u64], into: &mut [u64]) {
    let (len, mut left_start, mut left_end) = (into.len(), 0, left.len());
    let [mut short_left, mut short_right] = [[0; STEP]; 2];
    let mut done = 0;
    while 2 * done < len {
        left_start += step::<S, true>(
            simd,
            end_of::<true>(&left[left_start..], &mut short_left),
            end_of::<true>(&right[done - left_start..], &mut short_right),
            into[done..].first_chunk_mut().expect("half is more than a step"),
        );
        left_end -= STEP
            - step::<S, false>(
                simd,
                end_of::<false>(&left[..left_end], &mut short_left),
                end_of::<false>(&right[..len - done - left_end], &mut short_right),
                into[..len - done].last_chunk_mut().expect("half is more than a step"),
            );
        done += STEP;
    }
}

vectorized! {
    /// Sorts each [`BLOCK`] of words, and those left over.
    pub(super) fn sort_blocks[simd](words: &mut [u64]) {
        let (blocks, rest) = words.as_chunks_mut();
        let mut last = [GREATEST; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        for block in blocks.iter_mut().chain((rest.len() > 1).then_some(&mut last)) {
            sort_block(simd, &{ *block }, block);
        }
        rest.copy_from_slice(&last[..rest.len()]);
    }

    /// Merges the runs of `words` in pairs. `ends` has where each ends, and is left with the new ends.
    pub(super) fn merge_pairs[simd](words: &[u64], ends: &mut Vec<usize>, into: &mut [u64]) {
        let (mut start, pairs) = (0, ends.len().div_ceil(2));
        for pair in 0..pairs {
            let (middle, end) = (ends[2 * pair], ends[(2 * pair + 1).min(ends.len() - 1)]);
            let into = &mut into[start..end];
            if middle == end {
                into.copy_from_slice(&words[start..end]);
            } else if into.len() <= BLOCK {
                into.copy_from_slice(&words[start..end]);
                sort_blocks(into);
            } else {
                merge(simd, &words[start..middle], &words[middle..end], into);
            }
            (ends[pair], start) = (end, end);
        }
        ends.truncate(pairs);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn networks_match_sorting_with_and_without_wide_vectors() {
        let mut rng = fastrand::Rng::with_seed(2);
        for (level, len) in
            (BLOCK + 1..400).flat_map(|len| [(Level::new(), len), (Level::baseline(), len)])
        {
            let mut all: Vec<u64> =
                (0..len).map(|_| MARK | rng.u64(..MARK) >> rng.u32(..61)).collect();
            let (block, mut sorted) = (all.first_chunk_mut().unwrap(), [0; BLOCK]);
            dispatch!(level, simd => sort_block(simd, block, &mut sorted));
            block.sort_unstable();
            assert_eq!(&sorted, block);

            all.sort_unstable();
            let bias = rng.u8(..);
            let (left, right): (Vec<u64>, Vec<u64>) = all.iter().partition(|_| rng.u8(..) < bias);
            let mut merged = vec![0; len];
            dispatch!(level, simd => merge(simd, &left, &right, &mut merged));
            assert_eq!(merged, all);
        }
    }
}
