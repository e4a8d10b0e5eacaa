//! Operators that need no arrangement.

use columnar::{Borrow, ContainerOf, Index, Len, Push, Ref};
use differential_dataflow::difference::Abelian;
use differential_dataflow::operators::iterate::Variable;
use timely::dataflow::Scope;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::{Operator, probe};
use timely::dataflow::scope::Iterative;
use timely::order::Product;
use timely::progress::timestamp::Refines;

use super::containers::gather;
use super::{ColumnCollection, build};
use crate::column::{Column, ColumnBuilder};
use crate::order::record::push_owned;
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

/// Takes an operator's output records in borrowed form, so that making one allocates nothing.
///
/// The closure's parameter is the place to name the type: `|line, out: &mut Writer<String>| ..`.
pub struct Writer<'a, D: ColumnData>(&'a mut ContainerOf<D>);

impl<D: ColumnData> Writer<'_, D> {
    /// Adds a record, as anything that [`Column::push`] takes.
    #[inline(always)]
    pub fn push<I>(&mut self, record: I)
    where
        ContainerOf<D>: Push<I>,
    {
        self.0.push(record);
    }

    #[inline(always)]
    pub(super) fn push_owned(&mut self, record: &D) {
        push_owned(self.0, record);
    }

    #[inline(always)]
    pub(super) fn push_ref(&mut self, record: Ref<'_, D>) {
        self.0.push(record);
    }
}

impl<K: ColumnData, V: ColumnData> Writer<'_, (K, V)> {
    #[inline(always)]
    pub(super) fn push_keyed(&mut self, key: Ref<'_, K>, val: &V) {
        self.0.0.push(key);
        push_owned(&mut self.0.1, val);
    }
}

impl<D: ColumnData, T: ColumnTime, R: ColumnDiff> ColumnBuilder<(D, T, R)> {
    /// Adds an update for each record that `write` pushes.
    #[inline(always)]
    pub(super) fn write_updates(&mut self, time: &T, diff: &R, write: impl FnOnce(&mut Writer<D>)) {
        self.push_with(|(data, times, diffs)| {
            let before = data.len();
            write(&mut Writer(data));
            for _ in before..data.len() {
                push_owned(times, time);
                push_owned(diffs, diff);
            }
        });
    }
}

impl<'scope, T: ColumnTime, D: ColumnData, R: ColumnDiff> ColumnCollection<'scope, T, D, R> {
    /// An operator that makes one column of updates from each.
    pub(super) fn map_columns<D2: ColumnData>(
        self,
        name: &str,
        mut logic: impl FnMut(Column<(D, T, R)>) -> Column<(D2, T, R)> + 'static,
    ) -> ColumnCollection<'scope, T, D2, R> {
        ColumnCollection::new(self.inner.inner.unary(Pipeline, name, |_, _| {
            move |input, output| {
                input.for_each(|time, updates| {
                    output.session(&time).give_container(&mut logic(std::mem::take(updates)));
                });
            }
        }))
    }

    /// Replaces each record with what `logic` returns for it.
    pub fn map<D2: ColumnData>(
        self,
        mut logic: impl FnMut(Ref<'_, D>) -> D2 + 'static,
    ) -> ColumnCollection<'scope, T, D2, R> {
        self.map_into(move |record, output| output.push_owned(&logic(record)))
    }

    /// Replaces each record with the one that `logic` pushes for it.
    ///
    /// # Panics
    ///
    /// If `logic` pushes none or several, which is what [`Self::flat_map_into`] is for.
    pub fn map_into<D2: ColumnData>(
        self,
        mut logic: impl FnMut(Ref<'_, D>, &mut Writer<D2>) + 'static,
    ) -> ColumnCollection<'scope, T, D2, R> {
        self.map_columns("Map", move |updates| {
            let (data, times, diffs) = updates.into_columns();
            let mut mapped = ContainerOf::<D2>::default();
            for (row, record) in data.borrow().into_index_iter().enumerate() {
                logic(record, &mut Writer(&mut mapped));
                assert!(
                    mapped.len() == row + 1,
                    "`map_into` must push one record each time: use `flat_map_into`"
                );
            }
            Column::from_columns((mapped, times, diffs))
        })
    }

    /// Replaces each record with all that `logic` returns for it.
    pub fn flat_map<I: IntoIterator<Item: ColumnData>>(
        self,
        mut logic: impl FnMut(Ref<'_, D>) -> I + 'static,
    ) -> ColumnCollection<'scope, T, I::Item, R> {
        self.flat_map_into(move |record, output| {
            logic(record).into_iter().for_each(|item| output.push_owned(&item))
        })
    }

    /// Replaces each record with all that `logic` pushes for it.
    pub fn flat_map_into<D2: ColumnData>(
        self,
        mut logic: impl FnMut(Ref<'_, D>, &mut Writer<D2>) + 'static,
    ) -> ColumnCollection<'scope, T, D2, R> {
        build(self.inner.inner, "FlatMap", move |updates, output| {
            for (record, time, diff) in updates.iter() {
                output.write_updates(&T::into_owned(time), &R::into_owned(diff), |writer| {
                    logic(record, writer)
                });
            }
        })
    }

    /// Keeps the records for which `logic` is true.
    pub fn filter(self, mut logic: impl FnMut(Ref<'_, D>) -> bool + 'static) -> Self {
        self.map_columns("Filter", move |updates| {
            let (mut rows, mut kept) = (vec![0; updates.len()], 0);
            for (row, record) in updates.borrow().0.into_index_iter().enumerate() {
                // Stores every row and counts those that stay, in place of a branch.
                rows[kept] = row;
                kept += usize::from(logic(record));
            }
            if kept == rows.len() { updates } else { gather(&updates, &rows[..kept]) }
        })
    }

    /// Shows `logic` each update: its record, time and diff.
    pub fn inspect(self, mut logic: impl FnMut((Ref<'_, D>, &T, &R)) + 'static) -> Self {
        self.map_columns("Inspect", move |updates| {
            for (record, time, diff) in updates.iter() {
                logic((record, &T::into_owned(time), &R::into_owned(diff)));
            }
            updates
        })
    }

    /// The records of both collections.
    pub fn concat(self, other: Self) -> Self {
        Self { inner: self.inner.concat(other.inner) }
    }

    /// The collection with every count negated.
    pub fn negate(self) -> Self
    where
        R: Abelian,
    {
        Self { inner: self.inner.negate() }
    }

    /// Brings the collection into a nested scope.
    pub fn enter<'inner, Inner: ColumnTime + Refines<T>>(
        self,
        child: Scope<'inner, Inner>,
    ) -> ColumnCollection<'inner, Inner, D, R> {
        ColumnCollection { inner: self.inner.enter(child) }
    }

    /// Brings the collection out to the scope around its own.
    pub fn leave<'outer, Outer: ColumnTime>(
        self,
        outer: Scope<'outer, Outer>,
    ) -> ColumnCollection<'outer, Outer, D, R>
    where
        T: Refines<Outer>,
    {
        ColumnCollection { inner: self.inner.leave(outer) }
    }

    /// Applies `logic` until the collection stops changing.
    ///
    /// As in DD, every path through `logic` must consolidate, which any reduction does.
    pub fn iterate<F>(self, logic: F) -> Self
    where
        R: Abelian,
        F: for<'inner> FnOnce(
            Iterative<'inner, T, u64>,
            ColumnCollection<'inner, Product<T, u64>, D, R>,
        ) -> ColumnCollection<'inner, Product<T, u64>, D, R>,
    {
        let outer = self.scope();
        outer.scoped("Iterate", |child| {
            let step = Product::new(Default::default(), 1);
            let (variable, inner) = Variable::new_from(self.enter(child).inner, step);
            let result = logic(child, ColumnCollection { inner });
            variable.set(result.inner.clone());
            result.leave(outer)
        })
    }

    /// A handle that tells which times are complete here, and the collection.
    pub fn probe(self) -> (probe::Handle<T>, Self) {
        let (handle, inner) = self.inner.probe();
        (handle, Self { inner })
    }

    /// Makes an existing handle wait for this collection too.
    pub fn probe_with(self, handle: &probe::Handle<T>) -> Self {
        Self { inner: self.inner.probe_with(handle) }
    }

    /// The scope that the collection is in.
    pub fn scope(&self) -> Scope<'scope, T> {
        self.inner.scope()
    }
}
