//! Whole-column passes over 64-bit cells.

/// The least and greatest of some words.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub low: u64,
    pub high: u64,
}

/// How one column contributes to sort words: `(((cell ^ flip) - low) >> drop) << place`.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub flip: u64,
    pub low: u64,
    pub drop: u32,
    pub place: u32,
}

/// Whether all cells are equal. Returns early, since a column that varies usually does so at once.
pub(crate) fn is_constant(cells: &[u64]) -> bool {
    cells.first() == cells.last() && cells.get(1..).is_none_or(|rest| rest == &cells[..rest.len()])
}

/// Sets `into[i] = cells[rows[i]]`.
pub(crate) fn gather(cells: &[u64], rows: &[u32], into: &mut [u64]) {
    for (slot, &row) in into.iter_mut().zip(rows) {
        *slot = cells[row as usize];
    }
}

vectorized! {
    /// The bounds of `cell ^ flip` over some cells.
    pub(crate) fn bounds(cells: &[u64], flip: u64) -> Bounds {
        // AVX2 compares only signed words.
        const SIGN: u64 = 1 << 63;
        let (mut low, mut high) = (i64::MAX, i64::MIN);
        for &cell in cells {
            let value = (cell ^ flip ^ SIGN) as i64;
            low = low.min(value);
            high = high.max(value);
        }
        Bounds { low: low as u64 ^ SIGN, high: high as u64 ^ SIGN }
    }

    /// Adds one column's bits to each word.
    pub(crate) fn add_field(words: &mut [u64], cells: &[u64], field: Field) {
        for (word, &cell) in words.iter_mut().zip(cells) {
            *word |= ((cell ^ field.flip).wrapping_sub(field.low) >> field.drop) << field.place;
        }
    }

    /// How many words are less than the one before, counted only until there are more than `most`.
    pub(crate) fn descents(words: &[u64], most: usize) -> usize {
        let mut count = 0;
        for (earlier, later) in words.chunks(64).zip(words[1..].chunks(64)) {
            count += earlier.iter().zip(later).filter(|(earlier, later)| earlier > later).count();
            if count > most {
                break;
            }
        }
        count
    }
}
