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

/// Whether two strings of `heap` that agree before `offset` are equal. It takes no branch on their
/// contents unless their last 32 bytes leave that open.
#[inline(always)]
pub(crate) fn spans_are_equal<S: Simd>(
    simd: S,
    heap: &[u8],
    [left, right]: [Range<usize>; 2],
    offset: usize,
) -> bool {
    let len = left.end - left.start;
    let tail = |end: usize| heap.get(end.wrapping_sub(32)..end);
    if let (Some(left_tail), Some(right_tail)) = (tail(left.end), tail(right.end)) {
        let matches =
            u8x32::from_slice(simd, left_tail).simd_eq(u8x32::from_slice(simd, right_tail));
        let matched = (matches.to_bitmask() as u32).leading_ones() as usize;
        let is_covered = matched + offset >= len;
        if select_unpredictable(is_covered, 0, matched) < 32 {
            return is_covered & (len == right.end - right.start);
        }
    }
    left == right || heap[left] == heap[right]
}

/// Orders two strings of `heap` that agree before `offset`. It takes no branch on their contents
/// unless the next 32 bytes leave that open.
#[inline(always)]
pub(crate) fn compare_spans<S: Simd>(
    simd: S,
    heap: &[u8],
    [left, right]: [Range<usize>; 2],
    offset: usize,
) -> Ordering {
    let lengths = [left.end - left.start, right.end - right.start];
    let offset = offset.min(lengths[0]).min(lengths[1]);
    let head = |start: usize| heap.get(start + offset..start + offset + 32);
    if let (Some(left), Some(right)) = (head(left.start), head(right.start)) {
        let (left, right) = (u8x32::from_slice(simd, left), u8x32::from_slice(simd, right));
        // The lesser string is the first to end or to have a lesser byte. An end counts as just
        // before its position, so what lies beyond it never decides.
        let falls_behind = |not_less: u64, len: usize| {
            (2 * (not_less as u32).trailing_ones() as usize + 1).min(2 * (len - offset))
        };
        let (left, right) = (
            falls_behind(left.simd_ge(right).to_bitmask(), lengths[0]),
            falls_behind(right.simd_ge(left).to_bitmask(), lengths[1]),
        );
        if left.min(right) <= 2 * 32 {
            return left.cmp(&right);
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
            let spans = || [0..left.len(), left.len()..left.len() + right.len()];
            fearless_simd::dispatch!(fearless_simd::Level::new(), simd => {
                assert_eq!(compare_spans(simd, &heap, spans(), shared / 2), left.cmp(&right));
                assert_eq!(spans_are_equal(simd, &heap, spans(), shared / 2), left == right);
            });
        }
    }
}
