//! Byte strings, compared and copied a word at a time.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

/// The first eight bytes as a big-endian word, padded with zeros.
#[inline(always)]
pub(crate) fn leading_word(bytes: &[u8]) -> u64 {
    if let Some(word) = bytes.first_chunk() {
        return u64::from_be_bytes(*word);
    }
    // Overlapping loads cover any shorter length without a loop.
    let len = bytes.len();
    if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let (head, tail) = (u32::from_be_bytes(*head), u32::from_be_bytes(*tail));
        return u64::from(head) << 32 | u64::from(tail) << (64 - 8 * len);
    }
    let byte = |index: usize| u64::from(bytes[index]) << (56 - 8 * index);
    if len == 0 { 0 } else { byte(0) | byte(len / 2) | byte(len - 1) }
}

/// The mask of a word's first bytes. Loading past a string's end and masking is quicker than
/// branching on its length.
const KEPT: [u64; 9] = {
    let (mut kept, mut len) = ([0; 9], 1);
    while len <= 8 {
        kept[len] = u64::MAX << (64 - 8 * len);
        len += 1;
    }
    kept
};

/// The [`leading_word`] of the string at `span` of `heap`, without its first `offset` bytes.
#[inline(always)]
pub(crate) fn window(heap: &[u8], span: Range<usize>, offset: usize) -> u64 {
    let start = span.end.min(span.start + offset);
    leading_word(&heap[start..]) & KEPT[(span.end - start).min(8)]
}

/// Orders two strings of `heap` that agree before `offset`. Unless they agree in 32 more bytes, it
/// takes no branch on their contents.
#[inline(always)]
pub(crate) fn compare_spans<S: Simd>(
    simd: S,
    heap: &[u8],
    [left, right]: [Range<usize>; 2],
    offset: usize,
) -> Ordering {
    let lengths = (left.end - left.start, right.end - right.start);
    // Rows that share a string, however long, compare at once.
    let common = select_unpredictable(left.start == right.start, 0, lengths.0.min(lengths.1));
    let mut equal = offset.min(common);
    while let Some(left) = heap.get(left.start + equal..left.start + equal + 32)
        && let Some(right) = heap.get(right.start + equal..right.start + equal + 32)
    {
        let matches = u8x32::from_slice(simd, left).simd_eq(u8x32::from_slice(simd, right));
        let matched = (matches.to_bitmask() as u32).trailing_ones() as usize;
        equal += matched;
        // One test in place of `matched < 32 || equal >= common`.
        if (matched & 32).min(common.saturating_sub(equal)) == 0 {
            let bytes = (left[matched % 32].into(), right[matched % 32].into());
            let deciding = select_unpredictable(equal < common, bytes, lengths);
            return deciding.0.cmp(&deciding.1);
        }
    }
    heap[left].cmp(&heap[right])
}

/// Orders two strings, with no call to `memcmp` when their first words decide.
#[inline(always)]
pub(crate) fn compare(left: &[u8], right: &[u8]) -> Ordering {
    leading_word(left).cmp(&leading_word(right)).then_with(|| match left.len().min(right.len()) {
        0..=8 => left.len().cmp(&right.len()),
        _ => left[8..].cmp(&right[8..]),
    })
}

/// The length of the longest prefix that two strings share.
#[inline]
pub(crate) fn shared_prefix(left: &[u8], right: &[u8]) -> usize {
    let len = left.len().min(right.len());
    let (left, right) = (&left[..len], &right[..len]);
    let mut shared = 0;
    while shared < len {
        let differing = leading_word(&left[shared..]) ^ leading_word(&right[shared..]);
        if differing != 0 {
            return shared + differing.leading_zeros() as usize / 8;
        }
        shared += 8;
    }
    len
}

/// Copies `from[..len]` to `into[..len]`, and may overwrite what follows in `into`.
#[inline(always)]
pub(crate) fn copy_with_slack(from: &[u8], into: &mut [u8], len: usize) {
    // One fixed-size move is several times quicker than a call that branches on the length.
    match (from.first_chunk::<32>(), into.first_chunk_mut::<32>()) {
        (Some(from), Some(into)) if len <= 32 => *into = *from,
        _ => into[..len].copy_from_slice(&from[..len]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn word_wise_comparison_matches_byte_wise() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut string = || -> Vec<u8> {
            (0..rng.usize(..80)).map(|_| if rng.u8(..40) == 0 { 255 } else { 0 }).collect()
        };
        for _ in 0..20_000 {
            let (left, right) = (string(), string());
            assert_eq!(compare(&left, &right), left.cmp(&right));
            let shared = left.iter().zip(&right).take_while(|(left, right)| left == right).count();
            assert_eq!(shared_prefix(&left, &right), shared);
            let heap = [&left[..], &right, &string()].concat();
            let spans = [0..left.len(), left.len()..left.len() + right.len()];
            let order = fearless_simd::dispatch!(fearless_simd::Level::new(), simd => compare_spans(simd, &heap, spans, shared / 2));
            assert_eq!(order, left.cmp(&right));
        }
    }
}
