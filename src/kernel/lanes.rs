//! Whole-column passes over 64-bit cells.

use super::gallop::gallop;
use super::scratch;

/// The least and greatest of some words.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub low: u64,
    pub high: u64,
}

/// How one column contributes to sort words: `((((cell ^ flip) - low) >> drop) & mask) << place`.
#[derive(Clone, Copy, Default)]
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

/// Sets `items[i] = items[kept[i]]`, where `kept` increases.
pub(crate) fn retain<T: Copy>(items: &mut [T], kept: &[u32]) {
    // With few gaps, moving the stretches between them is quicker than moving each item.
    if kept.last().is_some_and(|&last| last as usize - (kept.len() - 1) < kept.len() / 64) {
        let mut start = 0;
        while let Some(&from) = kept.get(start) {
            let end = gallop(start..kept.len(), |index| {
                kept[index] as usize - index == from as usize - start
            });
            items.copy_within(from as usize..from as usize + end - start, start);
            start = end;
        }
    } else {
        for (index, &from) in kept.iter().enumerate() {
            items[index] = items[from as usize];
        }
    }
}

/// The index of the first flag that is `wanted`. Each must be 0 or 1.
#[inline(always)]
pub(crate) fn position_of(wanted: u8, flags: &[u8]) -> Option<usize> {
    let (groups, rest) = flags.as_chunks::<8>();
    for (group, flags) in groups.iter().enumerate() {
        let found = u64::from_le_bytes(*flags) ^ u64::from_le_bytes([wanted ^ 1; 8]);
        if found != 0 {
            return Some(8 * group + found.trailing_zeros() as usize / 8);
        }
    }
    Some(8 * groups.len() + rest.iter().position(|&flag| flag == wanted)?)
}

vectorized! {
    /// The bounds of `cell ^ flip` over some cells, of which there must be at least one.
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

    pub(crate) fn widen_rows(rows: &[u32], words: &mut [u64]) {
        words.iter_mut().zip(rows).for_each(|(word, &row)| *word = row.into());
    }

    /// Adds one column's bits to each word.
    pub(crate) fn add_field(words: &mut [u64], cells: &[u64], field: Field) {
        for (word, &cell) in words.iter_mut().zip(cells) {
            *word |= ((cell ^ field.flip).wrapping_sub(field.low) >> field.drop & field.mask) << field.place;
        }
    }

    /// The inverse of [`add_field`], for a field that dropped no bits.
    pub(crate) fn read_field(words: &[u64], cells: &mut [u64], field: Field) {
        for (cell, &word) in cells.iter_mut().zip(words) {
            *cell = (word >> field.place & field.mask).wrapping_add(field.low) ^ field.flip;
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

    /// Whether each `cell ^ flip` is less than the next.
    pub(crate) fn is_increasing(cells: &[u64], flip: u64) -> bool {
        let signed = |cell: &u64| (cell ^ flip ^ 1 << 63) as i64;
        let mut blocks = cells.chunks(32).zip(cells[1..].chunks(32));
        blocks.all(|(earlier, later)| earlier.iter().zip(later).fold(true, |all, (earlier, later)| all & (signed(earlier) < signed(later))))
    }

    pub(crate) fn reverse(cells: &mut [u64]) {
        cells.reverse();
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
