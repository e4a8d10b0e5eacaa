//! The containers that updates arrive in.

use columnar::{Index, Len};

use super::Stage;
use crate::column::Column;
use crate::order::{ColumnData, ColumnTime};

/// A container of `((key, val), time, diff)` updates: a `Vec` or a [`Column`].
pub trait Updates<U>: Default + 'static {
    #[doc(hidden)]
    type Time;
    /// Copies updates from `start` on until the stage is full. Returns how many.
    #[doc(hidden)]
    fn copy_to(&self, start: usize, stage: &mut Stage) -> usize;
    /// The join of `time` and every update's.
    #[doc(hidden)]
    fn join_times(&self, time: Self::Time) -> Self::Time;
    #[doc(hidden)]
    fn count(&self) -> usize;
    #[doc(hidden)]
    fn clear(&mut self);
}

impl<D: ColumnData, T: ColumnTime, R: ColumnData> Updates<(D, T, R)> for Vec<(D, T, R)> {
    type Time = T;

    fn copy_to(&self, start: usize, stage: &mut Stage) -> usize {
        stage.extend::<(D, T, R), _>(self[start..].iter(), |update, sink| update.write(sink))
    }

    fn join_times(&self, time: T) -> T {
        self.iter().fold(time, |join, update| join.join(&update.1))
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn clear(&mut self) {
        Vec::clear(self);
    }
}

impl<D: ColumnData, T: ColumnTime, R: ColumnData> Updates<(D, T, R)> for Column<(D, T, R)> {
    type Time = T;

    fn copy_to(&self, start: usize, stage: &mut Stage) -> usize {
        let updates = self.borrow();
        stage.extend::<(D, T, R), _>(start..updates.len(), |row, sink| {
            <(D, T, R)>::write_ref(updates.get(row), sink);
        })
    }

    fn join_times(&self, time: T) -> T {
        self.borrow().1.into_index_iter().fold(time, |join, time| join.join(&T::into_owned(time)))
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn clear(&mut self) {
        Column::clear(self);
    }
}
