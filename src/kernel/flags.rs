//! Passes over flags: one byte for each row, which is 0 or 1.

use fearless_simd::prelude::*;
use fearless_simd::{mask64x4, u8x32, u64x4};

use super::scratch;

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

/// The bits of each byte as flags.
const FLAGS_OF_BITS: [[u8; 8]; 256] = {
    let (mut flags, mut index) = ([[0; 8]; 256], 0);
    while index < 8 * 256 {
        flags[index / 8][index % 8] = ((index / 8) >> (index % 8)) as u8 & 1;
        index += 1;
    }
    flags
};

/// Tests each cell but the first against the one before, and combines the outcome with its flag.
#[inline(always)]
fn compare_neighbours<S: Simd>(
    simd: S,
    cells: &[u64],
    flags: &mut [u8],
    test: impl Fn(u64x4<S>, u64x4<S>) -> mask64x4<S>,
    combine: impl Fn(u64, u64) -> u64,
) {
    let (groups, rest) = flags[1..cells.len()].as_chunks_mut::<8>();
    let pairs = cells.as_chunks::<8>().0.iter().zip(cells[1..].as_chunks::<8>().0);
    for (flags, (earlier, later)) in groups.iter_mut().zip(pairs) {
        let low =
            test(u64x4::from_slice(simd, &earlier[..4]), u64x4::from_slice(simd, &later[..4]));
        let high =
            test(u64x4::from_slice(simd, &earlier[4..]), u64x4::from_slice(simd, &later[4..]));
        let outcomes = FLAGS_OF_BITS[(low.to_bitmask() + 16 * high.to_bitmask()) as usize % 256];
        *flags = combine(u64::from_ne_bytes(*flags), u64::from_ne_bytes(outcomes)).to_ne_bytes();
    }
    for (flag, pair) in rest.iter_mut().zip(cells[8 * groups.len()..].windows(2)) {
        let outcome =
            test(u64x4::splat(simd, pair[0]), u64x4::splat(simd, pair[1])).to_bitmask() & 1;
        *flag = combine((*flag).into(), outcome) as u8;
    }
}

/// The index of the first flag that is `wanted`.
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

/// Where the set flags from `start` on end.
#[inline(always)]
pub(crate) fn run_end(flags: &[u8], start: usize) -> usize {
    position_of(0, &flags[start..]).map_or(flags.len(), |more| start + more)
}

vectorized! {
    /// Sets the flag of each cell that differs from the one before.
    pub(crate) fn mark_changes[simd](cells: &[u64], flags: &mut [u8]) {
        compare_neighbours(simd, cells, flags, #[inline(always)] |earlier, later| !earlier.simd_eq(later), |old, new| old | new);
    }

    /// Clears the flag of each cell that equals the one before.
    pub(crate) fn keep_changes[simd](cells: &[u64], flags: &mut [u8]) {
        compare_neighbours(simd, cells, flags, #[inline(always)] |earlier, later| !earlier.simd_eq(later), |old, new| old & new);
    }

    /// Clears the flag of each `cell ^ flip` that is not less than the one before.
    pub(crate) fn keep_descents[simd](cells: &[u64], flip: u64, flags: &mut [u8]) {
        compare_neighbours(simd, cells, flags, #[inline(always)] |earlier, later| (earlier ^ flip).simd_gt(later ^ flip), |old, new| old & new);
    }

    /// Clears the flag of each word that differs from the one before from bit `shift` up.
    pub(crate) fn keep_ties[simd](words: &[u64], shift: u32, flags: &mut [u8]) {
        let (mask, zero) = (u64::MAX << shift, u64x4::splat(simd, 0));
        compare_neighbours(simd, words, flags, #[inline(always)] |earlier, later| ((earlier ^ later) & mask).simd_eq(zero), |old, new| old & new);
    }

    pub(crate) fn count(flags: &[u8]) -> usize {
        flags.chunks(128).map(|flags| usize::from(flags.iter().sum::<u8>())).sum()
    }

    /// For each flag, how many are set up to and including it. Their number must be a multiple of 8.
    pub(crate) fn count_up(flags: &[u8], counts: &mut [u32]) {
        let mut before = 0;
        for (counts, flags) in counts.as_chunks_mut::<8>().0.iter_mut().zip(flags.as_chunks().0) {
            // Multiplying adds each byte to all those above it.
            let sums = u64::from_le_bytes(*flags).wrapping_mul(0x0101_0101_0101_0101).to_le_bytes();
            for (count, sum) in counts.iter_mut().zip(sums) {
                *count = before + u32::from(sum);
            }
            before += u32::from(sums[7]);
        }
    }

    /// The indices of the flags that are 1.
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

    /// Moves the flagged cells to the front.
    pub(crate) fn retain[simd](cells: &mut [u64], kept: &[u8]) {
        let (blocks, rest) = kept.as_chunks::<32>();
        let mut count = 0;
        for (block, kept) in blocks.iter().enumerate() {
            let kept = u8x32::from_slice(simd, kept).simd_eq(1).to_bitmask() as u32;
            if kept == 0 {
                continue;
            }
            let cells = &mut cells[count..32 * block + 32];
            let (gap, mut taken) = (cells.len() - 32, 0);
            for start in (0..32).step_by(4) {
                let (mut four, bits) = (u64x4::from_slice(simd, &cells[gap + start..][..4]), kept >> start & 15);
                if kept != u32::MAX {
                    four = four.compress(mask64x4::from_bitmask(simd, bits.into()));
                }
                four.store_slice(&mut cells[taken..taken + 4]);
                taken += bits.count_ones() as usize;
            }
            count += taken;
        }
        for (index, &kept) in (32 * blocks.len()..).zip(rest) {
            cells[count] = cells[index];
            count += usize::from(kept);
        }
    }

    /// Gives each flagged cell the value of the one before.
    pub(crate) fn repeat(cells: &mut [u64], flags: &[u8]) {
        let mut current = cells[0];
        for (cell, &flag) in cells.iter_mut().zip(flags) {
            current = std::hint::select_unpredictable(flag == 1, current, *cell);
            *cell = current;
        }
    }
}
