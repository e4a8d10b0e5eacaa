//! Catches users' code that orders a type differently from its `Ord`.

use std::ops::Range;

use columnar::Ref;

use super::{Chunk, FIRST_LANE, RowAt, VALS_OF_KEY};
use crate::order::ColumnData;
use crate::order::view::View;

/// Making an owned value can allocate, so a release build checks only about this many a chunk.
const SAMPLES: usize = if cfg!(debug_assertions) { usize::MAX } else { 64 };

/// Panics if the keys of a batch's chunk, or the values of a key, are not in their type's order.
pub(super) fn verify<K: ColumnData, V: ColumnData>(view: View<'_>, keys: usize) {
    check::<K>(sample(0..keys, SAMPLES).map(|key| K::view(view, FIRST_LANE, key)));
    for key in sample(0..keys, SAMPLES) {
        let vals = sample(view.span(VALS_OF_KEY, key), SAMPLES.div_ceil(keys));
        check::<V>(vals.map(|val| V::view(view, FIRST_LANE + K::LANES, val)));
    }
}

/// Does the same where the chunks of a batch meet.
pub(crate) fn verify_chain<K: ColumnData, V: ColumnData>(chain: &[Chunk]) {
    fn entry<K: ColumnData, V: ColumnData>(RowAt(chunk, row): RowAt<'_>) -> Ref<'_, (K, V)> {
        let (view, [key, val, _]) = (chunk.view(), chunk.entries(row));
        (K::view(view, FIRST_LANE, key), V::view(view, FIRST_LANE + K::LANES, val))
    }
    if const { <(K, V)>::SHAPE.survey().unproven } {
        for (earlier, later) in chain.iter().zip(chain.iter().skip(1)) {
            let entries = [earlier.last(), later.first()].map(entry::<K, V>);
            check::<(K, V)>(entries.into_iter().take(1 + usize::from(entries[0] != entries[1])));
        }
    }
}

/// Does the same for owned records that are next to each other in our order.
pub(crate) fn verify_owned<'a, T: ColumnData>(items: impl Iterator<Item = &'a T>) {
    if const { T::SHAPE.survey().unproven } {
        items.reduce(|earlier, later| {
            assert_ordered(earlier <= later, earlier, later);
            later
        });
    }
}

/// About `count` evenly spaced indices, with both ends, where outliers of a wrong order gather.
fn sample(range: Range<usize>, count: usize) -> impl Iterator<Item = usize> {
    (range.start..range.end - 1).step_by(range.len().div_ceil(count)).chain([range.end - 1])
}

fn check<'a, T: ColumnData>(items: impl Iterator<Item = Ref<'a, T>>) {
    if const { T::SHAPE.survey().unproven } {
        items.map(|item| (item, T::into_owned(item))).reduce(|earlier, later| {
            assert_ordered(earlier.0 < later.0 && earlier.1 < later.1, &earlier.1, &later.1);
            later
        });
    }
}

fn assert_ordered<T: ColumnData>(is_ordered: bool, earlier: &T, later: &T) {
    assert!(
        is_ordered,
        "colmerge: `{}` is stored in an order that its `Ord` and its `Ref`'s do not both agree \
         with ({earlier:?} before {later:?}). A `#[colmerge(as = ..)]` conversion must preserve \
         order, and so must the `Ref` of a `by_comparison!` type.",
        std::any::type_name::<T>(),
    );
}
