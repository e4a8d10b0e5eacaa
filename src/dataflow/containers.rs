//! What DD's generic `Collection` asks of a container. Each rewrites one column and moves the rest.

use columnar::{Borrow, ContainerOf, Index, Len};
use differential_dataflow::collection::containers::{Enter, Leave, Negate, ResultsIn};
use differential_dataflow::difference::Abelian;
use timely::progress::PathSummary;
use timely::progress::timestamp::Refines;

use crate::column::Column;
use crate::order::record::push_owned;
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

fn mapped<A: ColumnData, B: ColumnData>(
    column: &ContainerOf<A>,
    logic: impl FnMut(A) -> B,
) -> ContainerOf<B> {
    B::into_columns(column.borrow().into_index_iter().map(A::into_owned).map(logic))
}

/// The listed updates, gathered one column after another.
pub(super) fn gather<D: ColumnData, T: ColumnData, R: ColumnData>(
    updates: &Column<(D, T, R)>,
    rows: &[usize],
) -> Column<(D, T, R)> {
    let (data, times, diffs) = updates.borrow();
    Column::from_columns((
        gather_one::<D>(data, rows),
        gather_one::<T>(times, rows),
        gather_one::<R>(diffs, rows),
    ))
}

pub(super) fn gather_one<D: ColumnData>(
    column: columnar::BorrowedOf<'_, D>,
    rows: &[usize],
) -> ContainerOf<D> {
    let mut gathered = ContainerOf::<D>::default();
    columnar::Push::extend(&mut gathered, rows.iter().map(|&row| column.get(row)));
    gathered
}

impl<D: ColumnData, T: ColumnTime, R: ColumnDiff + Abelian> Negate for Column<(D, T, R)> {
    fn negate(self) -> Self {
        let (data, times, diffs) = self.into_columns();
        let negated = mapped(&diffs, |mut diff: R| {
            diff.negate();
            diff
        });
        Column::from_columns((data, times, negated))
    }
}

impl<D: ColumnData, T: ColumnTime, Inner: ColumnTime + Refines<T>, R: ColumnDiff> Enter<T, Inner>
    for Column<(D, T, R)>
{
    type InnerContainer = Column<(D, Inner, R)>;

    fn enter(self) -> Self::InnerContainer {
        let (data, times, diffs) = self.into_columns();
        Column::from_columns((data, mapped::<T, _>(&times, Inner::to_inner), diffs))
    }
}

impl<D: ColumnData, T: ColumnTime + Refines<Outer>, Outer: ColumnTime, R: ColumnDiff>
    Leave<T, Outer> for Column<(D, T, R)>
{
    type OuterContainer = Column<(D, Outer, R)>;

    fn leave(self) -> Self::OuterContainer {
        let (data, times, diffs) = self.into_columns();
        Column::from_columns((data, mapped(&times, T::to_outer), diffs))
    }
}

impl<D: ColumnData, T: ColumnTime, R: ColumnDiff> ResultsIn<T::Summary> for Column<(D, T, R)> {
    fn results_in(self, step: &T::Summary) -> Self {
        let (data, times, diffs) = self.into_columns();
        let results =
            || times.borrow().into_index_iter().map(|time| step.results_in(&T::into_owned(time)));
        let mut stepped = ContainerOf::<T>::default();
        results().flatten().for_each(|time| push_owned(&mut stepped, &time));
        if stepped.len() == times.len() {
            return Column::from_columns((data, stepped, diffs));
        }
        // A time that would overflow has no result, and its update is dropped.
        let rows: Vec<_> =
            results().enumerate().filter_map(|(row, time)| time.map(|_| row)).collect();
        Column::from_columns((
            gather_one::<D>(data.borrow(), &rows),
            stepped,
            gather_one::<R>(diffs.borrow(), &rows),
        ))
    }
}
