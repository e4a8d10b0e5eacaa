//! The call sites of joins and reductions, which are the same for collections and arrangements.

use columnar::Ref;
use differential_dataflow::difference::{Abelian, Multiply};
use differential_dataflow::operators::arrange::Arranged;
use timely::order::TotalOrder;

use super::flatten::{keys, pairs};
use super::{
    ColumnCollection, ColumnTrace, IntoArranged, IntoArrangedKeys, Writer, join, reduce, total,
};
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

/// Joins and reductions by key, for a [`ColumnCollection`] of pairs and for an arrangement of one.
pub trait PairOperators<'scope, T: ColumnTime, K: ColumnData, V: ColumnData, R: ColumnDiff>:
    IntoArranged<'scope, T, K, V, R> + Sized
{
    /// A record `(key, (val, other_val))` for each two pairs with the same key.
    fn join<V2: ColumnData, R2: ColumnDiff>(
        self,
        other: impl IntoArranged<'scope, T, K, V2, R2>,
    ) -> ColumnCollection<'scope, T, (K, (V, V2)), R::Output>
    where
        R: Multiply<R2, Output: ColumnDiff>,
    {
        self.join_into(other, |key, left, right, output| {
            output.push_ref((K::reborrow(key), (V::reborrow(left), V2::reborrow(right))));
        })
    }

    /// The record that `logic` returns for each two pairs with the same key.
    fn join_map<V2: ColumnData, R2: ColumnDiff, D: ColumnData>(
        self,
        other: impl IntoArranged<'scope, T, K, V2, R2>,
        mut logic: impl FnMut(Ref<'_, K>, Ref<'_, V>, Ref<'_, V2>) -> D + 'static,
    ) -> ColumnCollection<'scope, T, D, R::Output>
    where
        R: Multiply<R2, Output: ColumnDiff>,
    {
        self.join_into(other, move |key, left, right, output| {
            output.push_owned(&logic(key, left, right))
        })
    }

    /// The records, if any, that `logic` pushes for each two pairs with the same key.
    fn join_into<V2: ColumnData, R2: ColumnDiff, D: ColumnData>(
        self,
        other: impl IntoArranged<'scope, T, K, V2, R2>,
        logic: impl FnMut(Ref<'_, K>, Ref<'_, V>, Ref<'_, V2>, &mut Writer<D>) + 'static,
    ) -> ColumnCollection<'scope, T, D, R::Output>
    where
        R: Multiply<R2, Output: ColumnDiff>,
    {
        join::join(self.into_arranged(), other.into_arranged(), logic)
    }

    /// The pairs whose key is in `other`, as many times as it is there.
    fn semijoin<R2: ColumnDiff>(
        self,
        other: impl IntoArrangedKeys<'scope, T, K, R2>,
    ) -> ColumnCollection<'scope, T, (K, V), R::Output>
    where
        R: Multiply<R2, Output: ColumnDiff>,
    {
        join::join(self.into_arranged(), other.into_arranged_keys(), |key, val, (), output| {
            output.push_ref((K::reborrow(key), V::reborrow(val)));
        })
    }

    /// The pairs less their [`semijoin`](Self::semijoin): those whose key is not in `other`, if
    /// that has no key twice.
    fn antijoin<R2: ColumnDiff>(
        self,
        other: impl IntoArrangedKeys<'scope, T, K, R2>,
    ) -> ColumnCollection<'scope, T, (K, V), R>
    where
        R: Multiply<R2, Output = R> + Abelian,
    {
        let arranged = self.into_arranged();
        pairs(arranged.clone()).concat(arranged.semijoin(other).negate())
    }

    /// For each key, the values that `logic` makes from its values, which are sorted and never none.
    fn reduce<V2: ColumnData, R2: ColumnDiff + Abelian>(
        self,
        logic: impl FnMut(Ref<'_, K>, &[(Ref<'_, V>, R)], &mut Vec<(V2, R2)>) + 'static,
    ) -> ColumnCollection<'scope, T, (K, V2), R2> {
        pairs(reduce::reduce(self.into_arranged(), "Reduce", logic))
    }
}

impl<'scope, T: ColumnTime, K: ColumnData, V: ColumnData, R: ColumnDiff, C>
    PairOperators<'scope, T, K, V, R> for C
where
    C: IntoArranged<'scope, T, K, V, R>,
{
}

/// Reductions of whole records, for a [`ColumnCollection`] and for an arrangement of one by self.
pub trait KeyOperators<'scope, T: ColumnTime, K: ColumnData, R: ColumnDiff>:
    IntoArrangedKeys<'scope, T, K, R> + Sized
{
    /// Each record, with the count that `logic` makes from its count, which is never zero.
    fn threshold<R2: ColumnDiff + Abelian>(
        self,
        mut logic: impl FnMut(Ref<'_, K>, &R) -> R2 + 'static,
    ) -> ColumnCollection<'scope, T, K, R2> {
        keys(reduce::reduce(self.into_arranged_keys(), "Threshold", move |key, input, output| {
            output.push(((), logic(key, &input[0].1)));
        }))
    }

    /// Each record whose count is not zero, once.
    fn distinct(self) -> ColumnCollection<'scope, T, K> {
        self.threshold(|_, _| 1)
    }

    /// Each record whose count is not zero, paired with that count.
    fn count(self) -> ColumnCollection<'scope, T, (K, R)> {
        pairs(reduce::reduce(self.into_arranged_keys(), "Count", |_, input, output| {
            output.push((input[0].1.clone(), 1));
        }))
    }

    /// [`distinct`](Self::distinct) for totally ordered times, which keeps no trace of its output.
    fn distinct_total(self) -> ColumnCollection<'scope, T, K>
    where
        T: TotalOrder,
    {
        total::changes(
            self.into_arranged_keys(),
            "DistinctTotal",
            |key, time, [old, new], output| {
                if old.is_some() != new.is_some() {
                    output.write_updates(time, &if new.is_some() { 1 } else { -1 }, |writer| {
                        writer.push_ref(key)
                    });
                }
            },
        )
    }

    /// [`count`](Self::count) for totally ordered times, which keeps no trace of its output.
    fn count_total(self) -> ColumnCollection<'scope, T, (K, R)>
    where
        T: TotalOrder,
    {
        total::changes(self.into_arranged_keys(), "CountTotal", |key, time, counts, output| {
            for (count, diff) in counts.into_iter().zip([-1, 1]) {
                if let Some(count) = count {
                    output.write_updates(time, &diff, |writer| writer.push_keyed(key, count));
                }
            }
        })
    }
}

impl<'scope, T: ColumnTime, K: ColumnData, R: ColumnDiff, C> KeyOperators<'scope, T, K, R> for C where
    C: IntoArrangedKeys<'scope, T, K, R>
{
}

/// Adds `as_columns` to an arrangement.
pub trait AsColumns<'scope, Tr: ColumnTrace> {
    /// The arrangement's `(key, value)` pairs, as a collection.
    #[allow(clippy::wrong_self_convention, reason = "named after DD's `as_collection`")]
    fn as_columns(self) -> ColumnCollection<'scope, Tr::Time, (Tr::Key, Tr::Val), Tr::Diff>;
}

impl<'scope, Tr: ColumnTrace> AsColumns<'scope, Tr> for Arranged<'scope, Tr> {
    fn as_columns(self) -> ColumnCollection<'scope, Tr::Time, (Tr::Key, Tr::Val), Tr::Diff> {
        pairs(self)
    }
}
