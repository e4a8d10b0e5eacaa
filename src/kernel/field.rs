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
    /// The field that numbers `count` rows from `first` on.
    pub fn of_rows(first: usize, count: usize, place: u32) -> Self {
        let mask = (1 << bit_width(count.saturating_sub(1) as u64)) - 1;
        Self { low: first as u64, mask, place, ..Self::default() }
    }

    /// The bit above the field.
    pub fn end(self) -> u32 {
        self.place + bit_width(self.mask)
    }

    /// Reads a field that numbers rows.
    #[inline(always)]
    pub fn row(self, word: u64) -> usize {
        ((word >> self.place & self.mask) + self.low) as usize
    }
}

vectorized! {
    /// Starts each word as its own index, from bit `place` up.
    pub(crate) fn number(words: &mut [u64], place: u32) {
        let mut next = MARK;
        for word in words {
            *word = next;
            next += 1 << place;
        }
    }

    /// Whether the words are still in the order that [`number`] gave them.
    pub(crate) fn is_unmoved(words: &[u64], rows: Field) -> bool {
        words.chunks(64).zip((0u64..).step_by(64)).all(|(block, first)| {
            let gap = |index: usize| (block[index] >> rows.place & rows.mask) ^ (first + index as u64);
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

    /// Copies out the cell of each word's row.
    pub(crate) fn gather(cells: &[u64], words: &[u64], rows: Field, into: &mut [u64]) {
        let cells = &cells[rows.low as usize..];
        super::lanes::gather_by(cells, words, |word| (word >> rows.place & rows.mask) as usize, into);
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
