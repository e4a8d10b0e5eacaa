//! Sorts words: by merging where they come in runs, and otherwise by a radix pass into buckets
//! that [networks](super::network) finish.

use super::field::{MARK, WORD_BITS};
use super::gallop::gallop;
use super::network::{BLOCK, merge_pairs, sort_block, sort_blocks};
use super::{bit_width, lanes, scratch};

/// Up to this many words, or this many runs, merging costs less than a radix pass.
const MERGED_WORDS_MAX: usize = 256;
const MERGED_RUNS_MAX: usize = 32;

/// A bucket is to hold about two to this power words. Smaller ones fill blocks better, but cost
/// more to count and scatter.
const BUCKET_BITS: u32 = 3;
const DIGIT_BITS_MAX: u32 = 13;
const BUCKETS_MAX: usize = 1 << DIGIT_BITS_MAX;

/// Setting aside more strays than one for so many words in order costs more than sorting all.
const STRAY_SHARE: usize = 12;

/// The buffers of a sort of words.
///
/// The words must have the [`Self::MARK`]. Those that are equal from bit `lowest` up may end in any order.
#[derive(Default)]
pub struct WordSorter {
    spare: Vec<u64>,
    passes: Passes,
}

#[derive(Default)]
struct Passes {
    counts: Vec<u32>,
    /// Where each run that is being merged ends.
    ends: Vec<usize>,
}

/// Which of two buffers holds a result.
#[derive(PartialEq)]
enum Place {
    Words,
    Spare,
}

impl WordSorter {
    /// The bit that every word has set. None has a higher one.
    pub const MARK: u64 = MARK;

    pub(crate) fn heap_bytes(&self) -> usize {
        8 * (self.spare.capacity() + self.passes.ends.capacity())
            + 4 * self.passes.counts.capacity()
    }

    /// A buffer that is free between sorts.
    pub(crate) fn spare(&mut self, len: usize) -> &mut [u64] {
        scratch(&mut self.spare, len)
    }

    /// Sorts `words[..len]`.
    pub fn sort(&mut self, words: &mut Vec<u64>, len: usize, lowest: u32) {
        let (unsorted, passes) = (&mut words[..len], &mut self.passes);
        if len <= BLOCK {
            return sort_blocks(unsorted);
        }
        let spare = scratch(&mut self.spare, len);
        let place = if passes.find_runs(unsorted) {
            passes.merge_runs(unsorted, spare)
        } else if len > MERGED_WORDS_MAX
            && let Some(kept) = set_aside_strays(unsorted, spare)
        {
            let (strays, strays_spare) = (&mut unsorted[kept..], &mut spare[kept..]);
            if passes.sort(strays, strays_spare, 0) == Place::Spare {
                strays.copy_from_slice(strays_spare);
            }
            passes.ends.splice(.., [kept, len]);
            passes.merge_runs(unsorted, spare)
        } else {
            passes.sort(unsorted, spare, lowest)
        };
        if place == Place::Spare {
            std::mem::swap(words, &mut self.spare);
        }
    }

    /// Sorts `words[..len]`, which are in order already by their bits from `shift` up.
    pub(crate) fn sort_buckets(
        &mut self,
        words: &mut Vec<u64>,
        len: usize,
        shift: u32,
        lowest: u32,
    ) {
        self.passes.sort_buckets(&mut words[..len], scratch(&mut self.spare, len), shift, lowest);
        std::mem::swap(words, &mut self.spare);
    }
}

impl Passes {
    /// Notes the sorted runs of the words, if they are few and long.
    fn find_runs(&mut self, words: &[u64]) -> bool {
        self.ends.clear();
        let mut start = 0;
        while let Some(descent) = lanes::first_descent(&words[start..]) {
            start += descent + 1;
            self.ends.push(start);
            if self.ends.len() >= MERGED_RUNS_MAX.min(3 + start / BLOCK) {
                return false;
            }
        }
        self.ends.push(words.len());
        true
    }

    fn merge_runs(&mut self, words: &mut [u64], spare: &mut [u64]) -> Place {
        let (mut from, mut into) = ((words, Place::Words), (spare, Place::Spare));
        while self.ends.len() > 1 {
            merge_pairs(from.0, &mut self.ends, into.0);
            std::mem::swap(&mut from, &mut into);
        }
        from.1
    }

    fn sort(&mut self, words: &mut [u64], spare: &mut [u64], lowest: u32) -> Place {
        let (len, top) = (words.len(), varying_width(words));
        if top <= lowest {
            return Place::Words;
        }
        let bits = bit_width(len as u64 - 1)
            .saturating_sub(BUCKET_BITS)
            .min(DIGIT_BITS_MAX)
            .min(top - lowest);
        if len <= MERGED_WORDS_MAX || (top - bits > lowest && is_crowded(words, top - bits)) {
            sort_blocks(words);
            self.ends.clear();
            self.ends.extend((BLOCK..len).step_by(BLOCK).chain([len]));
            return self.merge_runs(words, spare);
        }
        let counts =
            scratch(&mut self.counts, BUCKETS_MAX).first_chunk_mut().expect("it is so long");
        scatter(words, top - bits, bits, counts, spare);
        if top - bits == lowest {
            return Place::Spare;
        }
        self.sort_buckets(spare, words, top - bits, lowest);
        Place::Words
    }

    fn sort_buckets(&mut self, words: &mut [u64], into: &mut [u64], shift: u32, lowest: u32) {
        let mut start = 0;
        while start < words.len() {
            start += sort_small_buckets(&words[start..], shift, &mut into[start..]);
            let is_in_bucket = |index: usize| (words[index] ^ words[start]) >> shift == 0;
            let end = gallop(words.len().min(start + BLOCK)..words.len(), is_in_bucket);
            let (bucket, into) = (&mut words[start..end], &mut into[start..end]);
            if self.sort(bucket, into, lowest) == Place::Words {
                into.copy_from_slice(bucket);
            }
            start = end;
        }
    }
}

/// Whether a sample suggests that a few buckets would get most of the words.
fn is_crowded(words: &[u64], shift: u32) -> bool {
    const SAMPLES: usize = 16;
    let digit = |sample: usize| words[sample * (words.len() / SAMPLES)] >> shift;
    (1..SAMPLES).filter(|&sample| digit(sample - 1) == digit(sample)).count() >= SAMPLES / 4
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
    /// The number of low bits that are not the same in all words.
    fn varying_width(words: &[u64]) -> u32 {
        let mut varying = 0;
        for block in words.chunks(64) {
            varying |= block.iter().fold(0, |varying, word| varying | word ^ words[0]);
            if bit_width(varying) == WORD_BITS {
                break;
            }
        }
        bit_width(varying)
    }

    /// Copies words in order of their `bits` bits from bit `shift` up.
    fn scatter(words: &[u64], shift: u32, bits: u32, counts: &mut [u32; BUCKETS_MAX], into: &mut [u64]) {
        // The second mask changes nothing, and spares a bounds check.
        let mask = ((1 << bits) - 1) & (BUCKETS_MAX - 1);
        let digit = |word: u64| (word >> shift) as usize & mask;
        counts[..=mask].fill(0);
        words.iter().for_each(|&word| counts[digit(word)] += 1);
        let mut start = 0;
        for count in &mut counts[..=mask] {
            start += std::mem::replace(count, start);
        }
        let mut place = |word| {
            let next = &mut counts[digit(word)];
            let position = *next;
            *next = position + 1;
            into[position as usize] = word;
        };
        // The compiler does not unroll a loop that has a bounds check.
        let (groups, rest) = words.as_chunks::<4>();
        groups.iter().for_each(|group| group.iter().copied().for_each(&mut place));
        rest.iter().copied().for_each(place);
    }

    /// Sorts as many whole buckets at a time as a block holds, until one is too large or a block's
    /// worth is left. Returns how many words that was.
    fn sort_small_buckets[simd](words: &[u64], shift: u32, into: &mut [u64]) -> usize {
        let mut start = 0;
        while let Some((block, [next, ..])) = words[start..].split_first_chunk()
            && let Some(sorted) = into[start..].first_chunk_mut()
            && let cut_bucket = next >> shift << shift
            && block[0] < cut_bucket
        {
            sort_block(simd, block, sorted);
            start += block.iter().map(|word| word.wrapping_sub(cut_bucket) >> 63).sum::<u64>() as usize;
        }
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_permuted_into_order_of_their_leading_bits() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut sorter = WordSorter::default();
        for _ in 0..600 {
            let (len, lowest, skew) =
                (rng.usize(..3000) >> rng.u32(..6), rng.u32(12..61), rng.u32(1..40));
            let mut words: Vec<u64> = (0..len as u64)
                .map(|index| MARK | rng.u64(..MARK) >> rng.u32(..skew) >> lowest << lowest | index)
                .collect();
            if len > 0 && rng.bool() {
                words.chunks_mut(1 + (len >> rng.u32(..7))).for_each(<[_]>::sort_unstable);
                (0..rng.usize(..60) >> rng.u32(..6))
                    .for_each(|_| words.swap(rng.usize(..len), rng.usize(..len)));
            }
            let mut expected = words.clone();
            sorter.sort(&mut words, len, lowest);
            assert!(words[..len].is_sorted_by_key(|word| word >> lowest));
            expected.sort_unstable();
            words[..len].sort_unstable();
            assert_eq!(words[..len], expected);
        }
    }
}
