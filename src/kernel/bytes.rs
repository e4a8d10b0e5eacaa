//! Byte strings, one or two at a time.

use std::cmp::Ordering;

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

/// Appends a string. For a short one, a few overlapping moves are quicker than a call that
/// branches on the length.
#[inline(always)]
pub(crate) fn append(heap: &mut Vec<u8>, bytes: &[u8]) {
    #[inline(always)]
    fn copy<const N: usize>(bytes: &[u8], into: &mut [u8], starts: &[usize]) {
        starts
            .iter()
            .for_each(|&start| into[start..start + N].copy_from_slice(&bytes[start..start + N]));
    }
    let (start, len) = (heap.len(), bytes.len());
    if len > 32 {
        return heap.extend_from_slice(bytes);
    }
    heap.extend_from_slice(&[0; 32]);
    let into = &mut heap[start..start + 32];
    match len {
        16.. => copy::<16>(bytes, into, &[0, len - 16]),
        4.. => copy::<4>(bytes, into, &[0, len / 8 * 4, len - 4 - len / 8 * 4, len - 4]),
        1.. => copy::<1>(bytes, into, &[0, len / 2, len - 1]),
        0 => {}
    }
    heap.truncate(start + len);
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
            let mut heap = left.clone();
            append(&mut heap, &right);
            assert_eq!(heap, [left, right].concat());
        }
    }
}
