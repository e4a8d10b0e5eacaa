//! A branch-free merge of two sorted lists of distinct words.

use std::hint::select_unpredictable;

use super::gallop::bisect;

/// Fills `into`, which is as long as `left` and `right` together, with their words in order.
pub(crate) fn merge(left: &[u64], right: &[u64], into: &mut [u64]) {
    // Each step waits for the load that the step before chose. Independent streams, one for each
    // quarter of the output, hide that latency.
    const STREAMS: usize = 4;
    let share = into.len() / STREAMS;
    let mut taken_left: [usize; STREAMS] =
        std::array::from_fn(|stream| left_share(left, right, stream * share));

    let mut step = |taken_left: &mut usize, position: usize| {
        let from_left = left.get(*taken_left).copied().unwrap_or(u64::MAX);
        let from_right = right.get(position - *taken_left).copied().unwrap_or(u64::MAX);
        // Replaces `if from_left < from_right { take left } else { take right }`.
        let is_left = from_left < from_right;
        into[position] = select_unpredictable(is_left, from_left, from_right);
        *taken_left += usize::from(is_left);
    };
    for offset in 0..share {
        for (stream, taken_left) in taken_left.iter_mut().enumerate() {
            step(taken_left, stream * share + offset);
        }
    }
    for position in STREAMS * share..left.len() + right.len() {
        step(&mut taken_left[STREAMS - 1], position);
    }
}

/// How many of the `count` least words come from `left`.
fn left_share(left: &[u64], right: &[u64], count: usize) -> usize {
    let possible = count.saturating_sub(right.len())..count.min(left.len());
    bisect(possible, |taken| left[taken] < right[count - taken - 1])
}

#[cfg(test)]
mod tests {
    #[test]
    fn merging_matches_sorting() {
        let mut rng = fastrand::Rng::with_seed(2);
        for len in 0..200 {
            let all: Vec<u64> = (u64::MAX - len..=u64::MAX).collect();
            let bias = rng.u8(..);
            let (left, right): (Vec<u64>, Vec<u64>) = all.iter().partition(|_| rng.u8(..) < bias);
            let mut merged = vec![0; all.len()];
            super::merge(&left, &right, &mut merged);
            assert_eq!(merged, all);
        }
    }
}
