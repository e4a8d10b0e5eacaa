//! Sorts words by as many of their leading bits as it takes to tell most of them apart.

use super::merge::merge;
use super::{bit_width, lanes, scratch};

/// Up to this many words, counting digits costs more than it saves.
pub(crate) const COMPARISON_SORT_MAX: usize = 96;

/// Wider digits save passes, but scatter to more cache lines than the first-level cache has.
const DIGIT_BITS_MAX: u32 = 11;
const BUCKETS_MAX: usize = 1 << DIGIT_BITS_MAX;
const PASSES_MAX: usize = 5;

/// Digits are added until a word expects to tie with fewer than this many others. Below it, the
/// ties cost less to resolve than one more pass over everything.
const TOLERATED_TIES: f64 = 0.4;

/// Comparing more strays than one for so many words in order costs more than counting digits.
const STRAY_SHARE: usize = 12;

type Counts = [u32; BUCKETS_MAX];

/// The buffers of a radix sort.
#[derive(Default)]
pub struct Radix {
    spare: Vec<u64>,
    counts: Vec<u32>,
}

/// The `bits` bits of a word that start at bit `shift`.
#[derive(Clone, Copy, Default)]
struct Digit {
    shift: u32,
    bits: u32,
}

impl Digit {
    #[inline(always)]
    fn of(self, word: u64) -> usize {
        // The second mask changes nothing, and spares a bounds check.
        (word >> self.shift) as usize & ((1 << self.bits) - 1) & (BUCKETS_MAX - 1)
    }
}

impl Radix {
    pub(crate) fn heap_bytes(&self) -> usize {
        8 * self.spare.capacity() + 4 * self.counts.capacity()
    }

    /// Sorts `words[..len]`, but for any large crowd that shares its leading bits. That is left to
    /// `crowded`, with its position, as the caller may have better words for it.
    ///
    /// The words must be distinct, and those that are equal from bit `lowest` up may end in any
    /// order. `len` must not be zero.
    pub fn sort(
        &mut self,
        words: &mut Vec<u64>,
        len: usize,
        lowest: u32,
        mut crowded: impl FnMut(usize, &mut [u64]),
    ) {
        let sorted_to = self.sort_leading(words, len, lowest);
        let (words, mut done) = (&mut words[..len], if sorted_to > lowest { 0 } else { len });
        while let Some(descent) = lanes::first_descent(&words[done..]) {
            let at = done + descent;
            let is_tied = |word: &&u64| (*word ^ words[at]) >> sorted_to == 0;
            let start = at - words[..at].iter().rev().take_while(is_tied).count();
            done = at + words[at..].iter().take_while(is_tied).count();
            match &mut words[start..done] {
                few if few.len() <= COMPARISON_SORT_MAX => few.sort_unstable(),
                crowd => crowded(start, crowd),
            }
        }
    }

    /// Orders the words by `word >> shift`, for a returned `shift` of at least `lowest`.
    fn sort_leading(&mut self, words: &mut Vec<u64>, len: usize, lowest: u32) -> u32 {
        let unsorted = &mut words[..len];
        let Some(descent) = lanes::first_descent(unsorted) else { return lowest };
        let (left, right) = unsorted.split_at(descent + 1);
        if lanes::first_descent(right).is_none() {
            merge(left, right, scratch(&mut self.spare, len));
            std::mem::swap(words, &mut self.spare);
        } else if len <= COMPARISON_SORT_MAX {
            unsorted.sort_unstable();
        } else if lanes::is_increasing(unsorted, u64::MAX) {
            lanes::reverse(unsorted);
        } else if let Some(in_order) = set_aside_strays(unsorted, scratch(&mut self.spare, len)) {
            let (in_order, strays) = unsorted.split_at_mut(in_order);
            strays.sort_unstable();
            merge(in_order, strays, &mut self.spare[..len]);
            std::mem::swap(words, &mut self.spare);
        } else {
            return self.sort_digits(words, len, lowest);
        }
        lowest
    }

    fn sort_digits(&mut self, words: &mut Vec<u64>, len: usize, lowest: u32) -> u32 {
        // One pass if that can give each word several buckets, and otherwise two of half the width.
        let wanted = bit_width(len as u64 - 1) + 2;
        let digit_bits =
            if wanted <= DIGIT_BITS_MAX { wanted } else { (wanted / 2 + 2).min(DIGIT_BITS_MAX) };
        let counts = scratch(&mut self.counts, PASSES_MAX * BUCKETS_MAX).as_chunks_mut().0;
        let mut digits = [Digit::default(); PASSES_MAX];
        let (mut passes, mut shift, mut ties) = (0, u64::BITS, len as f64);

        while shift > lowest && passes < PASSES_MAX && ties > TOLERATED_TIES {
            let bits = digit_bits.min(shift - lowest);
            shift -= bits;
            digits[passes] = Digit { shift, bits };
            let tie_chance = count(&words[..len], digits[passes], &mut counts[passes]);
            ties *= tie_chance;
            passes += usize::from(tie_chance < 1.0);
            // Outliers have stretched the range. Splitting them off lets the caller rebuild the
            // words of the rest from bits that matter.
            if passes == 1 && tie_chance > 0.4 && shift > lowest + 2 * digit_bits {
                break;
            }
        }
        for pass in (0..passes).rev() {
            scatter(&words[..len], digits[pass], &mut counts[pass], scratch(&mut self.spare, len));
            std::mem::swap(words, &mut self.spare);
        }
        if shift > lowest {
            // Most ties are of two or three words, and this orders those with no branch.
            for first in [0, 1, 0] {
                lanes::order_pairs(&mut words[first..len]);
            }
        }
        shift
    }
}

/// If all but a few words are in order, moves those to the end and returns how many are not moved.
/// Otherwise it soon gives up, having perhaps permuted the words.
fn set_aside_strays(words: &mut [u64], spare: &mut [u64]) -> Option<usize> {
    let (mut kept, mut strays) = (0, 0);
    while kept + strays < words.len() && strays <= 8 + kept / STRAY_SHARE {
        let rest = &words[kept + strays..];
        // Either of two words out of order may be the stray, so both go.
        if kept > 0 && rest[0] < words[kept - 1] {
            (spare[strays], spare[strays + 1]) = (words[kept - 1], rest[0]);
            (kept, strays) = (kept - 1, strays + 2);
        } else {
            let run = lanes::first_descent(rest).map_or(rest.len(), |descent| descent + 1);
            words.copy_within(kept + strays..kept + strays + run, kept);
            kept += run;
        }
    }
    words[kept..kept + strays].copy_from_slice(&spare[..strays]);
    (kept + strays == words.len()).then_some(kept)
}

vectorized! {
    /// Sets each count to where its digit's words start. Returns the chance that two words tie,
    /// which is 1 only if all do.
    fn count(words: &[u64], digit: Digit, counts: &mut Counts) -> f64 {
        counts[..1 << digit.bits].fill(0);
        for &word in words {
            counts[digit.of(word)] += 1;
        }
        let counts = &mut counts[..1 << digit.bits];
        let pairs: u64 = counts.iter().map(|&count| u64::from(count) * u64::from(count)).sum();
        let mut start = 0;
        for count in counts {
            start += std::mem::replace(count, start);
        }
        let len = words.len() as u64;
        (pairs - len) as f64 / (len * (len - 1)) as f64
    }

    fn scatter(words: &[u64], digit: Digit, starts: &mut Counts, into: &mut [u64]) {
        let mut place = |word| {
            let next = &mut starts[digit.of(word)];
            let position = *next;
            *next = position + 1;
            into[position as usize] = word;
        };
        // The compiler does not unroll a loop that has a bounds check.
        let (groups, rest) = words.as_chunks::<4>();
        groups.iter().for_each(|group| group.iter().copied().for_each(&mut place));
        rest.iter().copied().for_each(place);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_permuted_into_order_of_their_leading_bits() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut radix = super::Radix::default();
        for _ in 0..300 {
            let (len, lowest, skew) = (rng.usize(1..3000), rng.u32(12..64), rng.u32(1..40));
            let mut words: Vec<u64> = (0..len as u64)
                .map(|index| rng.u64(..) >> rng.u32(..skew) >> lowest << lowest | index)
                .collect();
            if rng.bool() {
                words.sort_unstable();
                (0..rng.usize(..60)).for_each(|_| words.swap(rng.usize(..len), rng.usize(..len)));
            }
            let mut expected = words.clone();
            let shift = radix.sort_leading(&mut words, len, lowest);
            assert!((lowest..64).contains(&shift));
            assert!(words[..len].is_sorted_by_key(|word| word >> shift));
            expected.sort_unstable();
            words[..len].sort_unstable();
            assert_eq!(words[..len], expected);
        }
    }
}
