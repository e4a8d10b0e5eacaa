//! The containers that updates arrive in.

use columnar::bytes::indexed;
use columnar::{Index, Len};

use super::{Stage, stage_bytes};
use crate::column::Column;
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

/// A container of `((key, val), time, diff)` updates: a `Vec` or a [`Column`].
pub trait Updates<U>: Default + 'static {
    #[doc(hidden)]
    type Time: ColumnTime;
    /// Copies updates from `start` on until the stage is full, and joins their times into `join`.
    /// Returns how many.
    #[doc(hidden)]
    fn copy_to(&self, start: usize, stage: &mut Stage, join: &mut Self::Time) -> usize;
    #[doc(hidden)]
    fn count(&self) -> usize;
    #[doc(hidden)]
    fn clear(&mut self);
}

impl<D: ColumnData, T: ColumnTime, R: ColumnDiff> Updates<(D, T, R)> for Vec<(D, T, R)> {
    type Time = T;

    fn copy_to(&self, start: usize, stage: &mut Stage, join: &mut T) -> usize {
        // A local can stay in a register.
        let mut latest = join.clone();
        let copied = stage.block().extend::<(D, T, R), _>(
            self[start..].iter(),
            stage_bytes(),
            |update, sink| {
                update.write(sink);
                latest.join_assign(&update.1);
                !update.2.is_zero()
            },
        );
        *join = latest;
        copied
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn clear(&mut self) {
        Vec::clear(self);
    }
}

impl<D: ColumnData, T: ColumnTime, R: ColumnDiff> Updates<(D, T, R)> for Column<(D, T, R)> {
    type Time = T;

    fn copy_to(&self, start: usize, stage: &mut Stage, join: &mut T) -> usize {
        let (updates, table) = (self.borrow(), stage.block());
        let text = if const { <(D, T, R)>::SHAPE.survey().variable } {
            indexed::length_in_bytes(&updates)
        } else {
            0
        };
        let room = table.room(stage_bytes(), table.schema.row_bytes().max(text / updates.len()));
        let rows = start..updates.len().min(start + room);
        let is_zero = |row| R::into_owned(updates.2.get(row)).is_zero();
        let copied = if rows.clone().fold(false, |any, row| any | is_zero(row)) {
            table.extend::<(D, T, R), _>(rows, stage_bytes(), |row, sink| {
                <(D, T, R)>::write_ref(updates.get(row), sink);
                !is_zero(row)
            })
        } else {
            table.extend_columns::<(D, T, R)>(updates, rows.clone(), room);
            rows.len()
        };
        let times = (start..start + copied).map(|row| T::into_owned(updates.1.get(row)));
        *join = times.fold(join.clone(), |join, time| join.join(&time));
        copied
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn clear(&mut self) {
        Column::clear(self);
    }
}
