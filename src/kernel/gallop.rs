//! Exponential search.

use std::ops::Range;

/// The first index in `range` for which `before` is false, given that it is true on a prefix.
///
/// The cost is logarithmic in the distance travelled, and one probe when that is zero.
#[inline(always)]
pub(crate) fn gallop(range: Range<usize>, mut before: impl FnMut(usize) -> bool) -> usize {
    let Range { mut start, end } = range;
    let mut step = 1;
    while start + step <= end && before(start + step - 1) {
        start += step;
        // Past the first cache lines each probe is a miss, so take fewer.
        step *= if step < 16 { 2 } else { 8 };
    }
    let mut end = end.min(start + step - 1);
    // A guessed branch starts the next miss early, which is worth more than it loses when wrong.
    while end - start > 32 {
        let middle = start + (end - start) / 2;
        if before(middle) {
            start = std::hint::black_box(middle + 1);
        } else {
            end = middle;
        }
    }
    bisect(start..end, before)
}

/// Like [`gallop`], for when the answer is as likely far as near.
#[inline(always)]
pub(crate) fn bisect(range: Range<usize>, mut before: impl FnMut(usize) -> bool) -> usize {
    let (mut start, mut len) = (range.start, range.len());
    if len == 0 {
        return start;
    }
    while len > 1 {
        let half = len / 2;
        // Replaces `if before(..) { start += half }`, which would mispredict half the time.
        start = std::hint::select_unpredictable(before(start + half - 1), start + half, start);
        len -= half;
    }
    start + usize::from(before(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_searches_find_every_boundary() {
        for end in 3..400 {
            for boundary in 3..=end {
                let before = |index| {
                    assert!((3..end).contains(&index));
                    index < boundary
                };
                assert_eq!(gallop(3..end, before), boundary);
                assert_eq!(bisect(3..end, before), boundary);
            }
        }
    }
}
