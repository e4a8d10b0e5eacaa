//! What the right answers are, by `BTreeMap`, and how to read ours back.

use std::collections::BTreeMap;

use colmerge::{
    ColumnChunk, ColumnChunker, ColumnData, ColumnDiff, ColumnMerger, ColumnTime, ValBatch,
    ValBatcher, ValBuilder,
};
use differential_dataflow::batcher::merge::{MergeBatcher, Merger};
use differential_dataflow::batcher::{Batcher, Extract};
use differential_dataflow::trace::{Builder, Cursor, Navigable};
use timely::container::{ContainerBuilder, PushInto};
use timely::progress::frontier::{Antichain, AntichainRef};

pub type Update<K, V, T, R> = ((K, V), T, R);

/// Our chunker and merger inside DD's own batcher.
pub type LadderBatcher<K, V, T, R> =
    MergeBatcher<ColumnChunker<K, V, T, R>, ColumnMerger<K, V, T, R>, ValBuilder<K, V, T, R>>;

pub fn consolidated<D: Ord, T: Ord, R: ColumnDiff>(
    updates: impl IntoIterator<Item = (D, T, R)>,
) -> Vec<(D, T, R)> {
    let mut sums = BTreeMap::<_, R>::new();
    for (data, time, diff) in updates {
        sums.entry((data, time)).and_modify(|sum| sum.plus_equals(&diff)).or_insert(diff);
    }
    let nonzero = sums.into_iter().filter(|(_, sum)| !sum.is_zero());
    nonzero.map(|((data, time), sum)| (data, time, sum)).collect()
}

pub fn minimal_times<D, T: ColumnTime, R>(updates: &[(D, T, R)]) -> Vec<T> {
    sorted(&updates.iter().map(|update| update.1.clone()).collect::<Antichain<_>>())
}

pub fn sorted<T: Ord + Clone>(items: &[T]) -> Vec<T> {
    let mut items = items.to_vec();
    items.sort();
    items
}

/// A batch's updates as its cursor gives them, checking that it shows no key or value twice.
pub fn read<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff>(
    batch: Option<&ValBatch<K, V, T, R>>,
) -> Vec<Update<K, V, T, R>> {
    let Some(batch) = batch else { return Vec::new() };
    let (mut cursor, mut updates) = (batch.cursor(), Vec::new());
    let mut last_key = None;
    while let Some(key) = cursor.get_key(batch) {
        assert!(last_key.replace(key) < Some(key));
        let mut last_val = None;
        while let Some(val) = cursor.get_val(batch) {
            assert!(last_val.replace(val) < Some(val));
            let data = (K::into_owned(key), V::into_owned(val));
            cursor.map_times(batch, |time, diff| {
                updates.push((data.clone(), time.clone(), diff.clone()))
            });
            cursor.step_val(batch);
        }
        cursor.step_key(batch);
    }
    assert!(!updates.is_empty(), "a batch is never empty");
    updates
}

pub fn batch<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff>(
    mut updates: Vec<Update<K, V, T, R>>,
) -> Option<ValBatch<K, V, T, R>> {
    let mut builder = ValBuilder::<K, V, T, R, Vec<_>>::default();
    builder.push(&mut updates);
    builder.done()
}

/// One chain of these updates, made by the chunker and the merger.
pub fn chain<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff>(
    mut updates: Vec<Update<K, V, T, R>>,
) -> Vec<ColumnChunk<K, V, T, R>> {
    let mut chunker = ColumnChunker::default();
    chunker.push_into(&mut updates);
    std::iter::from_fn(|| chunker.finish().map(std::mem::take))
        .fold(Vec::new(), |chain, chunk| merged(chain, vec![chunk]))
}

pub fn merged<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff>(
    left: Vec<ColumnChunk<K, V, T, R>>,
    right: Vec<ColumnChunk<K, V, T, R>>,
) -> Vec<ColumnChunk<K, V, T, R>> {
    let mut output = Vec::new();
    ColumnMerger::default().merge(left, right, &mut output, &mut Vec::new());
    output
}

/// A chain's updates, checking that each chunk keeps to the target with capacity close to size.
pub fn flatten<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff>(
    chain: &[ColumnChunk<K, V, T, R>],
) -> Vec<Update<K, V, T, R>> {
    for chunk in chain {
        let (size, capacity, allocations) = ColumnMerger::allocation(chunk);
        let (records, spilled) = (ColumnMerger::len(chunk), chunk.footprint().spilled);
        let bytes = if spilled > 0 { spilled } else { size };
        assert!(records == 1 || (records > 1 && bytes <= colmerge::context::target_bytes()));
        assert!(size <= capacity && capacity <= size + size / 16 + 32 && allocations > 0);
    }
    chain.iter().flat_map(ColumnChunk::updates).collect()
}

/// What an extract gave.
#[derive(Debug, PartialEq)]
pub struct Extracted<K, V, T, R> {
    pub batch: Vec<Update<K, V, T, R>>,
    pub frontier: Vec<T>,
}

pub fn extract<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff>(
    batcher: &mut impl Extract<Time = T, Output = ValBatch<K, V, T, R>>,
    upper: &[T],
) -> Extracted<K, V, T, R> {
    let (batch, frontier) = batcher.extract(AntichainRef::new(upper));
    Extracted { batch: read(batch.as_ref()), frontier: sorted(&frontier) }
}

/// Both batchers, given the same input and made to agree.
pub struct Both<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff>(
    ValBatcher<K, V, T, R>,
    LadderBatcher<K, V, T, R>,
);

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> Both<K, V, T, R> {
    pub fn new() -> Self {
        Self(ValBatcher::new(None, 0), LadderBatcher::new(None, 0))
    }

    pub fn insert<C: colmerge::Updates<Update<K, V, T, R>, Time = T> + Clone>(
        &mut self,
        mut updates: C,
    ) {
        self.0.insert(&mut updates.clone());
        self.1.insert(&mut updates);
    }

    pub fn extract(&mut self, upper: &[T]) -> Extracted<K, V, T, R> {
        let ours = extract(&mut self.0, upper);
        assert!(ours == extract(&mut self.1, upper), "the two batchers differ");
        ours
    }
}
