//! Searches sorted integers by their values.

use std::ops::BitXor;

use super::bit_width;
use super::gallop::{bisect, gallop};

/// This many integers are compared all at once.
const WINDOW: usize = 16;

/// How many of some integers, which ascend as `integer ^ flip`, are below `target` that way. The
/// last must not be.
///
/// Where they are about evenly spread it lands in a few probes, with no branch that could be
/// guessed wrong. Elsewhere those probes are all that it costs beyond a [`gallop`].
#[inline(always)]
pub(super) fn interpolate<N>(integers: &[N], flip: N, target: N) -> usize
where
    N: Copy + Ord + BitXor<Output = N> + Into<u64>,
{
    let (before, len) = (|index: usize| integers[index] ^ flip < target, integers.len());
    if len <= WINDOW {
        return bisect(0..len, before);
    } else if !before(WINDOW - 1) {
        return count(integers, flip, target);
    }

    // Indices for each unit of a value, in fixed point. Values are cut to 30 bits to make room.
    let value = |index: usize| (integers[index] ^ flip).into();
    let (span, mut guess) = (value(len - 1) - value(0), 0);
    let cut = bit_width(span).saturating_sub(30);
    let slope = ((len as u64) << 30) / (span >> cut);
    for _ in 0..2 {
        let gap = (target.into() >> cut).wrapping_sub(value(guess) >> cut);
        let moved = guess as i64 + (gap.wrapping_mul(slope) as i64 >> 30);
        guess = moved.max(WINDOW as i64 / 2).min((len - WINDOW / 2) as i64) as usize;
    }
    let start = guess - WINDOW / 2;
    match count(&integers[start..], flip, target) {
        0 => start - gallop(0..start, |back| !before(start - 1 - back)),
        WINDOW => gallop(start + WINDOW..len, before),
        count => start + count,
    }
}

/// How many of the first [`WINDOW`] integers are below `target`.
#[inline(always)]
fn count<N: Copy + Ord + BitXor<Output = N>>(integers: &[N], flip: N, target: N) -> usize {
    // Every fourth first, as not all processors can compare wide integers in vectors.
    let below = |index: usize| usize::from(integers[..WINDOW][index] ^ flip < target);
    let start = 4 * (below(3) + below(7) + below(11));
    start + below(start) + below(start + 1) + below(start + 2) + below(start + 3)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_integer_is_found_however_they_are_spread() {
        let mut rng = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let (narrowing, skew, flip) = (rng.u32(..60), rng.u32(1..5).pow(3), rng.u64(..));
            let value = |_| rng.u64(..) >> narrowing >> rng.u32(..skew);
            let mut values = Vec::from_iter((0..500).map(value));
            values.truncate(rng.usize(1..500));
            values.sort_unstable();
            let integers = Vec::from_iter(values.iter().map(|value| value ^ flip));
            for target in values.iter().flat_map(|&value| [value, value.saturating_sub(1)]) {
                let expected = values.partition_point(|&value| value < target);
                assert_eq!(super::interpolate(&integers, flip, target), expected);
            }
        }
    }
}
