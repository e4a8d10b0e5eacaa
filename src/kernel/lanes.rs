//! Whole-column passes over 64-bit cells.

/// The least and greatest of some words.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) struct Bounds {
    pub low: u64,
    pub high: u64,
}

impl Bounds {
    pub fn of(word: u64) -> Self {
        Self { low: word, high: word }
    }

    /// The bits that tell words within these bounds apart.
    pub fn bits(self) -> u32 {
        super::bit_width(self.high - self.low)
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// Whether all cells are equal. Returns early, since a column that varies usually does so at once.
#[inline]
pub(crate) fn is_constant(cells: &[u64]) -> bool {
    cells.len() <= 1 || (cells.first() == cells.last() && cells[1..] == cells[..cells.len() - 1])
}

/// The bounds of `cell ^ flip` over some cells, of which there must be at least one.
#[inline]
pub(crate) fn bounds(cells: &[u64], flip: u64) -> Bounds {
    match cells.len() {
        ..=super::FEW => cells[1..].iter().fold(Bounds::of(cells[0] ^ flip), |bounds, cell| {
            bounds.union(Bounds::of(cell ^ flip))
        }),
        _ => bounds_of_many(cells, flip),
    }
}

/// Sets `into[i] = cells[rows[i]]`.
pub(crate) fn gather(cells: &[u64], rows: &[u32], into: &mut [u64]) {
    gather_by(cells, rows, |row| row as usize, into);
}

#[inline(always)]
pub(super) fn gather_by<T: Copy>(
    cells: &[u64],
    items: &[T],
    row: impl Fn(T) -> usize,
    into: &mut [u64],
) {
    // The compiler does not unroll a loop that has a bounds check.
    let (groups, rest) = items.as_chunks::<4>();
    let (slots, rest_slots) = into[..items.len()].as_chunks_mut::<4>();
    for (slots, items) in slots.iter_mut().zip(groups) {
        *slots = [
            cells[row(items[0])],
            cells[row(items[1])],
            cells[row(items[2])],
            cells[row(items[3])],
        ];
    }
    for (slot, &item) in rest_slots.iter_mut().zip(rest) {
        *slot = cells[row(item)];
    }
}

vectorized! {
    fn bounds_of_many(cells: &[u64], flip: u64) -> Bounds {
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

    /// Whether each `cell ^ flip` is less than the next.
    pub(crate) fn is_increasing(cells: &[u64], flip: u64) -> bool {
        let signed = |cell: &u64| (cell ^ flip ^ 1 << 63) as i64;
        let mut blocks = cells.chunks(32).zip(cells[1..].chunks(32));
        blocks.all(|(earlier, later)| earlier.iter().zip(later).fold(true, |all, (earlier, later)| all & (signed(earlier) < signed(later))))
    }

    pub(crate) fn reverse(cells: &mut [u64]) {
        cells.reverse();
    }

    /// The index of the first sort word that is greater than the next.
    pub(crate) fn first_descent(words: &[u64]) -> Option<usize> {
        // Sort words leave the top bit clear, so the sign of a difference orders them.
        let rise = |(earlier, later): (&u64, &u64)| later.wrapping_sub(*earlier) as i64;
        let mut start = 0;
        while let Some(block) = words[start..].first_chunk::<33>()
            && block.iter().zip(&block[1..]).fold(0, |any, pair| any | rise(pair)) >= 0
        {
            start += 32;
        }
        Some(start + words[start..].iter().zip(words.get(start + 1..)?).position(|pair| rise(pair) < 0)?)
    }
}
