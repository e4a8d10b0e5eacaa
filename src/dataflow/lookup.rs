//! Looks up ascending keys in a list of batches.

use columnar::Ref;
use differential_dataflow::trace::{Cursor, Navigable};

use super::ColumnTrace;
use crate::order::ColumnData;

/// A cursor into each batch. Unlike DD's `CursorList`, it does not keep them merged as it seeks.
pub(super) struct Lookup<'a, Tr: ColumnTrace>(Vec<(Tr::Cursor, &'a Tr::Batch)>);

impl<'a, Tr: ColumnTrace> Lookup<'a, Tr> {
    pub fn new(batches: &'a [Tr::Batch]) -> Self {
        Self(batches.iter().map(|batch| (batch.cursor(), batch)).collect())
    }

    /// The least key that no visit has passed.
    #[inline]
    pub fn next_key(&self) -> Option<Ref<'a, Tr::Key>> {
        let keys = self.0.iter().filter_map(|(cursor, batch)| cursor.get_key(batch));
        keys.min_by(|left, right| Tr::Key::compare(*left, *right))
    }

    /// Shows `logic` each update of `key`, batch after batch, and moves past the key.
    #[inline]
    pub fn visit(
        &mut self,
        key: Ref<'a, Tr::Key>,
        mut logic: impl FnMut(Ref<'a, Tr::Val>, Tr::Time, Tr::Diff),
    ) {
        for (cursor, batch) in &mut self.0 {
            let order = |cursor: &Tr::Cursor| {
                cursor.get_key(batch).map(|found| Tr::Key::compare(found, key))
            };
            let mut ordering = order(cursor);
            if ordering.is_some_and(|ordering| ordering.is_lt()) {
                cursor.seek_key(batch, key);
                ordering = order(cursor);
            }
            if ordering.is_some_and(|ordering| ordering.is_eq()) {
                while let Some(val) = cursor.get_val(batch) {
                    cursor.map_times(batch, |time, diff| {
                        logic(val, Tr::Cursor::owned_time(time), Tr::Cursor::owned_diff(diff));
                    });
                    cursor.step_val(batch);
                }
                cursor.step_key(batch);
            }
        }
    }
}
