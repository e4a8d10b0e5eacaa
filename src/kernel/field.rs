//! Moves bits between columns of cells and the words that sort them.

use super::bit_width;

/// The bits of a word that fields can use.
pub(crate) const WORD_BITS: u32 = 61;

/// The bit above those, which every word has set.
pub(crate) const MARK: u64 = 1 << WORD_BITS;

/// One column's part of a word: `((((cell ^ flip) - low) >> drop) & mask) << place`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Field {
    pub flip: u64,
    pub low: u64,
    pub drop: u32,
    pub mask: u64,
    pub place: u32,
}

impl Field {
    /// The field of the indices of `count` words.
    pub fn of_indices(count: usize, place: u32) -> Self {
        Self {
            mask: (1 << bit_width(count.saturating_sub(1) as u64)) - 1,
            place,
            ..Self::default()
        }
    }

    /// The bit above the field.
    pub fn end(self) -> u32 {
        self.place + bit_width(self.mask)
    }
}

/// The columns that one pass of [`start`] can take.
pub(crate) const FUSED_MAX: usize = 4;

/// Starts each word as its own index, from bit `place` up, with some columns' fields. None of those
/// may drop bits.
#[inline(always)]
fn start_with<const N: usize>(words: &mut [u64], place: u32, columns: &[(&[u64], Field)]) {
    let columns: [_; N] =
        std::array::from_fn(|index| (&columns[index].0[..words.len()], columns[index].1));
    // Every field fits, so subtracting all their lows at once borrows nothing in the end.
    let mut next =
        columns.iter().fold(MARK, |word, (_, field)| word.wrapping_sub(field.low << field.place));
    for index in 0..words.len() {
        words[index] = columns.iter().fold(next, |word, (cells, field)| {
            word.wrapping_add((cells[index] ^ field.flip) << field.place)
        });
        next = next.wrapping_add(1 << place);
    }
}

vectorized! {
    /// See [`start_with`].
    pub(crate) fn start(words: &mut [u64], place: u32, columns: &[(&[u64], Field)]) {
        match columns.len() {
            0 => start_with::<0>(words, place, columns),
            1 => start_with::<1>(words, place, columns),
            2 => start_with::<2>(words, place, columns),
            3 => start_with::<3>(words, place, columns),
            _ => start_with::<FUSED_MAX>(words, place, columns),
        }
    }

    /// Whether the words are still in the order of their indices.
    pub(crate) fn is_unmoved(words: &[u64], indices: Field) -> bool {
        words.chunks(64).zip((0u64..).step_by(64)).all(|(block, first)| {
            let gap = |index: usize| (block[index] >> indices.place & indices.mask) ^ (first + index as u64);
            (0..block.len()).fold(0, |any, index| any | gap(index)) == 0
        })
    }

    /// Adds one column's bits to each word.
    pub(crate) fn add(words: &mut [u64], cells: &[u64], field: Field) {
        for (word, &cell) in words.iter_mut().zip(cells) {
            *word |= ((cell ^ field.flip).wrapping_sub(field.low) >> field.drop & field.mask) << field.place;
        }
    }

    /// Like [`add`], with a cell outside the field's range taken for the nearest inside.
    pub(crate) fn add_clamped(words: &mut [u64], cells: &[u64], field: Field) {
        for (word, &cell) in words.iter_mut().zip(cells) {
            *word |= (cell ^ field.flip).saturating_sub(field.low).min(field.mask) << field.place;
        }
    }

    /// The inverse of [`add`], for a field that dropped no bits.
    pub(crate) fn read(words: &[u64], cells: &mut [u64], field: Field) {
        for (cell, &word) in cells.iter_mut().zip(words) {
            *cell = (word >> field.place & field.mask).wrapping_add(field.low) ^ field.flip;
        }
    }

    /// Copies out the cell at each word's index.
    pub(crate) fn gather(cells: &[u64], words: &[u64], indices: Field, into: &mut [u64]) {
        super::lanes::gather_by(cells, words, |word| (word >> indices.place & indices.mask) as usize, into);
    }

    /// Adds to each word those bits of its cell that are in `chosen`, side by side from `place` up.
    pub(crate) fn add_chosen(words: &mut [u64], cells: &[u64], chosen: u64, flip: u64, place: u32) {
        // A bit must fall by the number of unchosen bits below it. Step `n` moves those whose fall
        // has `2^n` in it.
        let (mut moves, mut rest) = ([0u64; 6], chosen);
        while rest != 0 {
            let mut run = rest & !rest.wrapping_add(rest & rest.wrapping_neg());
            let fall = run.trailing_zeros() - (chosen ^ rest).count_ones();
            rest ^= run;
            for (step, moved) in moves.iter_mut().enumerate() {
                *moved |= run * u64::from(fall >> step & 1);
                run >>= fall & 1 << step;
            }
        }
        for (word, &cell) in words.iter_mut().zip(cells) {
            let mut bits = (cell ^ flip) & chosen;
            for (step, moved) in moves.iter().enumerate() {
                bits = bits & !moved | (bits & moved) >> (1 << step);
            }
            *word |= bits << place;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn chosen_bits_keep_their_order() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let (cell, chosen) = (
                rng.u64(..),
                (rng.u64(..) & rng.u64(..) | rng.u64(..) << rng.u32(..64)) << rng.u32(..64),
            );
            let bits = (0..64).rev().filter(|bit| chosen >> bit & 1 == 1);
            let mut word = [0];
            super::add_chosen(&mut word, &[cell], chosen, 0, 0);
            assert_eq!(word[0], bits.fold(0, |bits, bit| bits << 1 | cell >> bit & 1));
        }
    }
}
