//! Counts of memory use.

use std::ops::{Add, Sub};

/// Memory use, in the terms of DD's batcher events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// Updates held.
    pub records: usize,
    /// Heap bytes in use.
    pub size: usize,
    /// Heap bytes allocated.
    pub capacity: usize,
    /// Heap allocations.
    pub allocations: usize,
    /// Bytes in spill files.
    pub spilled: usize,
}

impl Footprint {
    /// The memory of a vector itself, without what its items point to.
    pub(crate) fn of_vec<T>(items: &Vec<T>) -> Self {
        let (size, capacity) = (size_of_val(&items[..]), items.capacity() * size_of::<T>());
        Self { size, capacity, allocations: usize::from(capacity > 0), ..Self::default() }
    }

    /// The bytes in use, wherever they are.
    pub(crate) fn stored(self) -> usize {
        self.size + self.spilled
    }

    fn combine(self, other: Self, operation: impl Fn(usize, usize) -> usize) -> Self {
        Self {
            records: operation(self.records, other.records),
            size: operation(self.size, other.size),
            capacity: operation(self.capacity, other.capacity),
            allocations: operation(self.allocations, other.allocations),
            spilled: operation(self.spilled, other.spilled),
        }
    }
}

impl Add for Footprint {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, Add::add)
    }
}

impl Sub for Footprint {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, Sub::sub)
    }
}

impl std::iter::Sum for Footprint {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}
