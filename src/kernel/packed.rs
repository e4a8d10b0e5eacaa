//! Integer columns stored in as few bytes as their values need.

use std::ops::{BitXor, Range};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use super::bit_width;
use super::interpolate::interpolate;
use super::lanes::Bounds;

/// Locates a column in a buffer, and says how to read it:
///
/// ```text
/// value[i] = base + i * stride + residue[i]      (wrapping)
/// ```
///
/// Residues take 0, 1, 2, 4 or 8 bytes each, so a constant column or evenly spaced offsets take
/// no space. The buffer extends at least eight bytes past every column.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Packed {
    pub base: u64,
    pub stride: u64,
    /// The bits of an eight-byte load that belong to the residue.
    mask: u64,
    /// The byte position of the residues, above eight bits of width.
    place: u64,
}

impl Packed {
    pub const WORDS: usize = size_of::<Self>() / 8;

    pub fn new(base: u64, stride: u64, position: usize, width: usize) -> Self {
        let mask = u64::MAX.checked_shr(64 - 8 * width as u32).unwrap_or(0);
        Self { base, stride, mask, place: (position as u64) << 8 | width as u64 }
    }

    /// The bytes needed by residues up to `largest`.
    pub fn width_for(largest: u64) -> usize {
        match bit_width(largest).div_ceil(8) as usize {
            0 => 0,
            bytes => bytes.next_power_of_two(),
        }
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.place as u8 as usize
    }

    /// The byte position of a residue.
    #[inline(always)]
    pub fn position(&self, index: usize) -> usize {
        // No column is longer than a `u32` can say, and showing so spares checks for overflow.
        (self.place >> 8) as usize + index as u32 as usize * self.width()
    }

    /// Reads a value of a column with no stride.
    #[inline(always)]
    pub fn value(&self, buffer: &[u8], index: usize) -> u64 {
        let position = self.position(index);
        let loaded = u64::from_ne_bytes(buffer[position..position + 8].try_into().unwrap());
        let residue = match cfg!(target_endian = "little") {
            true => loaded & self.mask,
            false => loaded.checked_shr(self.mask.leading_zeros()).unwrap_or(0),
        };
        self.base.wrapping_add(residue)
    }

    /// Reads a value of a column of offsets.
    #[inline(always)]
    pub fn offset(&self, buffer: &[u8], index: usize) -> usize {
        self.value(buffer, index) as usize + index * self.stride as usize
    }

    /// The bounds of the residues in `range`, if they are narrow and so quick to scan.
    #[inline]
    pub fn residue_bounds(&self, buffer: &[u8], range: Range<usize>) -> Option<Bounds> {
        narrow_bounds(&buffer[self.position(range.start)..self.position(range.end)], self.width())
    }

    /// Finds the first of some sorted values that is within `gap` of the last. Returns its index and
    /// its distance from the last.
    ///
    /// `flip` is what to exclusive-or a residue with, at the top of a word, to make them ascend.
    pub fn search(&self, buffer: &[u64], range: Range<usize>, flip: u64, gap: u64) -> (usize, u64) {
        #[inline(always)]
        fn among<R>(
            header: &Packed,
            buffer: &[u64],
            range: Range<usize>,
            flip: u64,
            gap: u64,
            cast: impl Fn(u64) -> R,
        ) -> (usize, u64)
        where
            R: Pod + Ord + BitXor<Output = R> + Into<u64>,
        {
            let residues = &bytemuck::must_cast_slice::<u64, R>(buffer)
                [header.position(0) / size_of::<R>()..][range.clone()];
            let flip = cast(flip >> (64 - 8 * size_of::<R>()));
            let last: u64 = (residues[residues.len() - 1] ^ flip).into();
            let found = interpolate(residues, flip, cast(last.saturating_sub(gap)));
            (range.start + found, last - (residues[found] ^ flip).into())
        }
        match self.width() {
            0 => (range.start, 0),
            1 => among(self, buffer, range, flip, gap, |word| word as u8),
            2 => among(self, buffer, range, flip, gap, |word| word as u16),
            4 => among(self, buffer, range, flip, gap, |word| word as u32),
            _ => among(self, buffer, range, flip, gap, |word| word),
        }
    }

    /// Reads consecutive values, beginning with the one at `start`.
    #[inline]
    pub fn unpack(&self, buffer: &[u8], start: usize, into: &mut [u64]) {
        let residues = &buffer[self.position(start)..self.position(start + into.len())];
        widen(residues, self.width(), self.base, into);
        if self.stride != 0 {
            add_line(into, start as u64 * self.stride, self.stride);
        }
    }
}

vectorized! {
    /// Writes each `value - base` in `width` bytes.
    pub(crate) fn narrow(values: &[u64], base: u64, width: usize, into: &mut [u64]) {
        #[inline(always)]
        fn each<R: Pod>(values: &[u64], base: u64, into: &mut [u64], cast: impl Fn(u64) -> R) {
            for (residue, value) in cast_slice_mut(into).iter_mut().zip(values) {
                *residue = cast(value.wrapping_sub(base));
            }
        }
        match width {
            0 => {}
            1 => each(values, base, into, |residue| residue as u8),
            2 => each(values, base, into, |residue| residue as u16),
            4 => each(values, base, into, |residue| residue as u32),
            _ => each(values, base, into, |residue| residue),
        }
    }

    fn narrow_bounds(residues: &[u8], width: usize) -> Option<Bounds> {
        #[inline(always)]
        fn each<R: Pod + Ord + Into<u64>>(residues: &[u8]) -> Option<Bounds> {
            let residues = cast_slice::<u8, R>(residues);
            let (mut low, mut high) = (residues[0], residues[0]);
            for &residue in residues {
                (low, high) = (low.min(residue), high.max(residue));
            }
            Some(Bounds { low: low.into(), high: high.into() })
        }
        match width {
            0 => Some(Bounds { low: 0, high: 0 }),
            1 => each::<u8>(residues),
            2 => each::<u16>(residues),
            4 => each::<u32>(residues),
            _ => None,
        }
    }

    fn add_line(values: &mut [u64], start: u64, stride: u64) {
        let mut line = start;
        for value in values {
            *value += line;
            line += stride;
        }
    }

    fn widen(residues: &[u8], width: usize, base: u64, into: &mut [u64]) {
        #[inline(always)]
        fn each<R: Pod + Into<u64>>(residues: &[u8], base: u64, into: &mut [u64]) {
            for (value, &residue) in into.iter_mut().zip(cast_slice::<u8, R>(residues)) {
                *value = base.wrapping_add(residue.into());
            }
        }
        match width {
            0 => into.fill(base),
            1 => each::<u8>(residues, base, into),
            2 => each::<u16>(residues, base, into),
            4 => each::<u32>(residues, base, into),
            _ => each::<u64>(residues, base, into),
        }
    }
}
