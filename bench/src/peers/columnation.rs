//! A row-major chunker and merger on `columnation`, like the one the prior art was timed against.
//!
//! Its batch is just the chain: unlike the other contestants, it is not made to build an index.

use std::cmp::Ordering;
use std::marker::PhantomData;

use columnation::{ColumnStack, Columnation, Region, StableRegion};
use differential_dataflow::batcher::merge::{MergeLadder, Merger};
use differential_dataflow::consolidation::consolidate_updates;

use crate::inputs::Update;

pub const NAME: &str = "columnation";

/// The updates sorted at a time, and in a chunk: 64 KiB at 32 bytes each.
const CHUNK_UPDATES: usize = 2048;

/// A key that has a twin, in the same order, that `columnation` can store.
pub trait Stackable {
    type Twin: Columnation + Ord + Clone + 'static;
    fn twin(&self) -> Self::Twin;
}

impl Stackable for u64 {
    type Twin = u64;

    fn twin(&self) -> u64 {
        *self
    }
}

impl Stackable for () {
    type Twin = ();

    fn twin(&self) {}
}

impl Stackable for colmerge::Row {
    type Twin = StackRow;

    fn twin(&self) -> StackRow {
        StackRow(self.as_ref().as_bytes().to_vec())
    }
}

pub type Twin<K, V> = Update<<K as Stackable>::Twin, <V as Stackable>::Twin>;

pub fn twins<K: Stackable, V: Stackable>(updates: &[Update<K, V>]) -> Vec<Twin<K, V>> {
    updates
        .iter()
        .map(|((key, val), time, diff)| ((key.twin(), val.twin()), *time, *diff))
        .collect()
}

/// The bytes of a `Row`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct StackRow(Vec<u8>);

#[derive(Default)]
pub struct RowRegion(StableRegion<u8>);

impl Columnation for StackRow {
    type InnerRegion = RowRegion;
}

impl Region for RowRegion {
    type Item = StackRow;

    #[inline(always)]
    unsafe fn copy(&mut self, row: &StackRow) -> StackRow {
        let bytes = self.0.copy_slice(&row.0);
        // SAFETY: the caller of `Region::copy` neither drops nor changes the result.
        StackRow(unsafe { Vec::from_raw_parts(bytes.as_mut_ptr(), bytes.len(), bytes.len()) })
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn reserve_items<'a, I: Iterator<Item = &'a StackRow> + Clone>(&mut self, rows: I) {
        self.0.reserve(rows.map(|row| row.0.len()).sum());
    }

    fn reserve_regions<'a, I: Iterator<Item = &'a Self> + Clone>(&mut self, regions: I) {
        self.0.reserve(regions.map(|region| region.0.len()).sum());
    }

    fn heap_size(&self, callback: impl FnMut(usize, usize)) {
        self.0.heap_size(callback);
    }
}

type Stack<D> = ColumnStack<(D, u64, i64)>;

/// A chain of sorted, consolidated updates.
pub fn chain<D: Columnation>(updates: &[(D, u64, i64)]) -> Vec<Stack<D>> {
    let stack = |updates: &[_]| {
        let mut stack = Stack::default();
        stack.reserve_items(updates.iter());
        stack.extend(updates);
        stack
    };
    updates.chunks(CHUNK_UPDATES).map(stack).collect()
}

/// Sorts and consolidates containers into one chain.
pub fn batch<D: Columnation + Ord + 'static>(
    containers: &mut [Vec<(D, u64, i64)>],
) -> Vec<Stack<D>> {
    let mut ladder = MergeLadder::<StackMerger<D>>::new(None, 0);
    for container in containers {
        consolidate_updates(container);
        ladder.insert_chain(chain(container));
        container.clear();
    }
    ladder.merge_all()
}

pub struct StackMerger<D>(PhantomData<D>);

impl<D> Default for StackMerger<D> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<D: Columnation + Ord> Merger for StackMerger<D> {
    type Chunk = Stack<D>;

    fn merge(
        &mut self,
        left: Vec<Stack<D>>,
        right: Vec<Stack<D>>,
        output: &mut Vec<Stack<D>>,
        stash: &mut Vec<Stack<D>>,
    ) {
        let (mut lefts, mut rights) = (left.into_iter(), right.into_iter());
        let (mut left, mut right) =
            (lefts.next().unwrap_or_default(), rights.next().unwrap_or_default());
        let (mut left_at, mut right_at) = (0, 0);
        let mut result = Stack::default();
        while left_at < left.len() && right_at < right.len() {
            if result.is_empty() {
                result = stash.pop().unwrap_or_else(|| {
                    let mut fresh = Stack::default();
                    fresh.reserve_items(left.iter().chain(right.iter()).take(CHUNK_UPDATES));
                    fresh
                });
            }
            while let (Some(a), Some(b), ..CHUNK_UPDATES) =
                (left.get(left_at), right.get(right_at), result.len())
            {
                match (&a.0, a.1).cmp(&(&b.0, b.1)) {
                    Ordering::Less => {
                        result.copy(a);
                        left_at += 1;
                    }
                    Ordering::Greater => {
                        result.copy(b);
                        right_at += 1;
                    }
                    Ordering::Equal => {
                        if a.2 + b.2 != 0 {
                            result.copy_destructured(&a.0, &a.1, &(a.2 + b.2));
                        }
                        (left_at, right_at) = (left_at + 1, right_at + 1);
                    }
                }
            }
            if result.len() == CHUNK_UPDATES {
                output.push(std::mem::take(&mut result));
            }
            for (chunk, at, rest) in
                [(&mut left, &mut left_at, &mut lefts), (&mut right, &mut right_at, &mut rights)]
            {
                if *at == chunk.len() {
                    let mut used = std::mem::replace(chunk, rest.next().unwrap_or_default());
                    used.clear();
                    stash.extend((stash.len() < 2).then_some(used));
                    *at = 0;
                }
            }
        }
        result.extend(left[left_at..].iter().chain(&right[right_at..]));
        output.extend((!result.is_empty()).then_some(result));
        output.extend(lefts.chain(rights));
    }

    fn len(chunk: &Stack<D>) -> usize {
        chunk.len()
    }
}
