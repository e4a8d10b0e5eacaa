//! Byte strings, compared and copied a word at a time.

use std::cmp::Ordering;
use std::ops::Range;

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

/// Sets the flag of each string of `heap` that differs from the one before.
#[inline]
pub(crate) fn mark_changes(
    heap: &[u8],
    spans: impl Iterator<Item = Range<usize>> + Clone,
    flags: &mut [u8],
) {
    // Branching on the length pays only if it nearly always goes one way.
    let are_long = spans.clone().take(16).all(|span| span.len() >= 8);
    let (mut earlier, mut earlier_ends) = (0..0, [0; 2]);
    for (span, flag) in spans.zip(flags) {
        let len = span.end - span.start;
        let ends = match heap[span.clone()].first_chunk().zip(heap[span.clone()].last_chunk()) {
            Some((head, tail)) if are_long => {
                [u64::from_be_bytes(*head), u64::from_be_bytes(*tail)]
            }
            _ => {
                let load = |start: usize| leading_word(&heap[start..]) & KEPT[len.min(8)];
                [load(span.start), load(span.start + len.saturating_sub(8))]
            }
        };
        let gap =
            (len ^ earlier.len()) as u64 | ends[0] ^ earlier_ends[0] | ends[1] ^ earlier_ends[1];
        // Equal strings mostly share their span, so this is rare. It is one branch in place of three.
        let is_doubtful = gap | u64::from(len <= 16) | u64::from(span.start == earlier.start) == 0;
        *flag |= u8::from(if is_doubtful { heap[span.clone()] != heap[earlier] } else { gap != 0 });
        (earlier, earlier_ends) = (span, ends);
    }
}

/// Whether strings of `heap` that agree with `first` before `offset` are all equal to it.
#[inline(always)]
pub(crate) fn all_equal(
    heap: &[u8],
    first: Range<usize>,
    mut others: impl Iterator<Item = Range<usize>>,
    offset: usize,
) -> bool {
    let len = first.end - first.start;
    if len <= offset + 8 {
        let word = window(heap, first, offset);
        return others
            .all(|span| (span.end - span.start == len) & (window(heap, span, offset) == word));
    }
    others.all(|span| span == first || heap[span] == heap[first.clone()])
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
            (0..rng.usize(..20)).map(|_| if rng.u8(..8) == 0 { 255 } else { 0 }).collect()
        };
        for _ in 0..20_000 {
            let (left, right) = (string(), string());
            assert_eq!(compare(&left, &right), left.cmp(&right));
            let shared = left.iter().zip(&right).take_while(|(left, right)| left == right).count();
            assert_eq!(shared_prefix(&left, &right), shared);
        }
    }
}
