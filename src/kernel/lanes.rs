//! Whole-column passes over 64-bit cells.

use super::scratch;

/// The least and greatest of some words.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub low: u64,
    pub high: u64,
}

/// How one column contributes to sort words: `((((cell ^ flip) - low) >> drop) & mask) << place`.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub flip: u64,
    pub low: u64,
    pub drop: u32,
    pub mask: u64,
    pub place: u32,
}

/// Whether all cells are equal. Returns early, since a column that varies usually does so at once.
#[inline]
pub(crate) fn is_constant(cells: &[u64]) -> bool {
    cells.len() <= 1 || (cells.first() == cells.last() && cells[1..] == cells[..cells.len() - 1])
}

/// The positions of the bits of each byte, lowest first.
const BIT_POSITIONS: [[u8; 8]; 256] = {
    let (mut positions, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut rest, mut found) = (byte, 0);
        while rest != 0 {
            positions[byte][found] = rest.trailing_zeros() as u8;
            (rest, found) = (rest & (rest - 1), found + 1);
        }
        byte += 1;
    }
    positions
};

/// Sets `into[i] = cells[rows[i]]`.
pub(crate) fn gather(cells: &[u64], rows: &[u32], into: &mut [u64]) {
    // The compiler does not unroll a loop that has a bounds check.
    let (groups, rest) = rows.as_chunks::<4>();
    let (slots, rest_slots) = into[..rows.len()].as_chunks_mut::<4>();
    for (slots, rows) in slots.iter_mut().zip(groups) {
        *slots = rows.map(|row| cells[row as usize]);
    }
    for (slot, &row) in rest_slots.iter_mut().zip(rest) {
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
            *word |= ((cell ^ field.flip).wrapping_sub(field.low) >> field.drop & field.mask) << field.place;
        }
    }

    /// Sets the flag of each cell that differs from the one before.
    pub(crate) fn mark_changes(cells: &[u64], flags: &mut [u8]) {
        for ((flag, later), earlier) in flags[1..].iter_mut().zip(&cells[1..]).zip(cells) {
            *flag |= u8::from(earlier != later);
        }
    }

    /// The indices of the flags that are 1. The others must be 0.
    pub(crate) fn select<'a>(flags: &[u8], into: &'a mut Vec<u32>) -> &'a [u32] {
        let into = scratch(into, flags.len() + 8);
        let (groups, rest) = flags.as_chunks::<8>();
        let mut last = [0; 8];
        last[..rest.len()].copy_from_slice(rest);
        let mut count = 0;
        for (group, flags) in groups.iter().chain([&last]).enumerate() {
            // Collects the low bit of each byte. Then eight indices are stored, and the real ones counted.
            let bits = u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            let indices = BIT_POSITIONS[bits as usize].map(|bit| 8 * group as u32 + u32::from(bit));
            into[count..count + 8].copy_from_slice(&indices);
            count += bits.count_ones() as usize;
        }
        &into[..count]
    }

    /// Whether the rows count up by one from `first`.
    pub(crate) fn is_sequence(rows: &[u32], first: u32) -> bool {
        rows.last().is_none_or(|&last| last as usize + 1 == first as usize + rows.len())
            && rows.iter().zip(0..rows.len() as u32).fold(0, |any, (row, index)| any | row ^ (first + index)) == 0
    }

    /// Puts each pair of neighbours in order, starting with the first two words.
    pub(crate) fn order_pairs(words: &mut [u64]) {
        for [earlier, later] in words.as_chunks_mut().0 {
            (*earlier, *later) = ((*earlier).min(*later), (*earlier).max(*later));
        }
    }

    /// The index of the first word that is greater than the next.
    pub(crate) fn first_descent(words: &[u64]) -> Option<usize> {
        let descends = |(earlier, later): (&u64, &u64)| earlier > later;
        let mut start = 0;
        while let Some(block) = words[start..].first_chunk::<17>()
            && !block.iter().zip(&block[1..]).fold(false, |any, pair| any | descends(pair))
        {
            start += 16;
        }
        Some(start + words[start..].iter().zip(words.get(start + 1..)?).position(descends)?)
    }

}
