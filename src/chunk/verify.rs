//! Catches users' code that orders a type differently from its `Ord`.

use super::{FIRST_LANE, VALS_OF_KEY};
use crate::order::ColumnData;
use crate::order::view::View;

/// Making an owned value can allocate, so a release build checks only about this many a chunk.
const SAMPLES: usize = if cfg!(debug_assertions) { usize::MAX } else { 64 };

/// Panics if the keys of a batch's chunk, or the values of a key, are not in their type's order.
pub(super) fn verify<K: ColumnData, V: ColumnData>(view: View<'_>, keys: usize) {
    let step = keys.div_ceil(SAMPLES);
    check::<K>(view, FIRST_LANE, (0..keys).step_by(step));
    for key in (0..keys).step_by(step) {
        let vals = view.span(VALS_OF_KEY, key);
        let step = vals.len().div_ceil(SAMPLES.div_ceil(keys));
        check::<V>(view, FIRST_LANE + K::LANES, vals.step_by(step));
    }
}

fn check<T: ColumnData>(view: View<'_>, lane: usize, indices: impl Iterator<Item = usize>) {
    if const { !T::SHAPE.survey().unproven } {
        return;
    }
    let items = indices.map(|index| T::view(view, lane, index));
    items.map(|item| (item, T::into_owned(item))).reduce(|earlier, later| {
        assert!(
            earlier.0 < later.0 && earlier.1 < later.1,
            "colmerge: `{}` is stored in an order that its `Ord` and its `Ref`'s do not both agree \
             with ({:?} before {:?}). A `#[colmerge(as = ..)]` conversion must preserve order, and so \
             must the `Ref` of a `by_comparison!` type.",
            std::any::type_name::<T>(),
            earlier.1,
            later.1,
        );
        later
    });
}
