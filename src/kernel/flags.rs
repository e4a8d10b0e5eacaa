//! Passes over flags: one byte for each row, which is 0 or 1.

use fearless_simd::prelude::*;
use fearless_simd::{mask64x4, u64x4};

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

/// The first eight flags as the bits of a byte.
#[inline(always)]
fn bits(flags: &[u8; 8]) -> u64 {
    u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56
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

vectorized! {
    /// Sets the flag of each cell that differs from the one before.
    pub(crate) fn mark_changes(cells: &[u64], flags: &mut [u8]) {
        for ((flag, later), earlier) in flags[1..].iter_mut().zip(&cells[1..]).zip(cells) {
            *flag |= u8::from(earlier != later);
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
            // Eight indices are stored, and the real ones counted.
            let bits = bits(flags);
            let indices = BIT_POSITIONS[bits as usize].map(|bit| 8 * group as u32 + u32::from(bit));
            into[count..count + 8].copy_from_slice(&indices);
            count += bits.count_ones() as usize;
        }
        &into[..count]
    }

    /// Flags each word that equals the one before from bit `shift` up. Returns whether any does.
    pub(crate) fn mark_ties(words: &[u64], shift: u32, tied: &mut [u8]) -> bool {
        let mut any = 0;
        tied[0] = 0;
        for ((tied, later), earlier) in tied[1..].iter_mut().zip(&words[1..]).zip(words) {
            *tied = u8::from((earlier ^ later) >> shift == 0);
            any |= *tied;
        }
        any != 0
    }

    /// Clears the flag of each word that differs from the one before from bit `shift` up.
    pub(crate) fn keep_ties(words: &[u64], shift: u32, tied: &mut [u8]) {
        for ((tied, later), earlier) in tied[1..].iter_mut().zip(&words[1..]).zip(words) {
            *tied &= u8::from((earlier ^ later) >> shift == 0);
        }
    }

    /// Moves the flagged cells to the front, and returns how many they are.
    pub(crate) fn retain[simd](cells: &mut [u64], kept: &[u8]) -> usize {
        let (groups, rest) = kept.as_chunks();
        let mut count = 0;
        for (group, kept) in groups.iter().enumerate() {
            let (source, kept) = (&cells[8 * group..][..8], bits(kept));
            let halves = [u64x4::from_slice(simd, &source[..4]), u64x4::from_slice(simd, &source[4..])];
            for (half, kept) in halves.into_iter().zip([kept & 15, kept >> 4]) {
                half.compress(mask64x4::from_bitmask(simd, kept)).store_slice(&mut cells[count..count + 4]);
                count += kept.count_ones() as usize;
            }
        }
        for (index, &kept) in (8 * groups.len()..).zip(rest) {
            cells[count] = cells[index];
            count += usize::from(kept);
        }
        count
    }
}
