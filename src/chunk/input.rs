//! The containers that updates arrive in.

use columnar::{Index, Len};

use super::Stage;
use crate::column::Column;
use crate::order::ColumnData;

/// A container of `((key, val), time, diff)` updates: a `Vec` or a [`Column`].
pub trait Updates<U>: Default + 'static {
    /// Copies updates from `start` on until the stage is full. Returns how many.
    #[doc(hidden)]
    fn copy_to(&self, start: usize, stage: &mut Stage) -> usize;
    #[doc(hidden)]
    fn count(&self) -> usize;
    #[doc(hidden)]
    fn clear(&mut self);
}

impl<U: ColumnData> Updates<U> for Vec<U> {
    fn copy_to(&self, start: usize, stage: &mut Stage) -> usize {
        stage.extend::<U, _>(self[start..].iter(), |update, sink| update.write(sink))
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn clear(&mut self) {
        Vec::clear(self);
    }
}

impl<U: ColumnData> Updates<U> for Column<U> {
    fn copy_to(&self, start: usize, stage: &mut Stage) -> usize {
        let updates = self.borrow();
        stage.extend::<U, _>(start..updates.len(), |row, sink| U::write_ref(updates.get(row), sink))
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn clear(&mut self) {
        Column::clear(self);
    }
}
