//! Looks up ascending keys in a list of batches.

use columnar::Ref;
use differential_dataflow::trace::{Cursor, Navigable};

use super::ColumnTrace;
use crate::order::ColumnData;

/// Batches, and a cursor into each.
pub(super) struct Batches<Tr: ColumnTrace>(Vec<Tr::Cursor>, Vec<Tr::Batch>);

impl<Tr: ColumnTrace> Batches<Tr> {
    pub fn new(batches: Vec<Tr::Batch>) -> Self {
        Self(batches.iter().map(Navigable::cursor).collect(), batches)
    }

    /// Goes on from where the last lookup stopped.
    pub fn lookup(&mut self) -> Lookup<'_, Tr> {
        Lookup { cursors: &mut self.0, batches: &self.1 }
    }
}

/// Unlike DD's `CursorList`, this does not keep its cursors merged as it seeks.
pub(super) struct Lookup<'a, Tr: ColumnTrace> {
    cursors: &'a mut [Tr::Cursor],
    batches: &'a [Tr::Batch],
}

impl<'a, Tr: ColumnTrace> Lookup<'a, Tr> {
    /// The least key that no visit has passed.
    #[inline]
    pub fn next_key(&self) -> Option<Ref<'a, Tr::Key>> {
        let keys = self
            .cursors
            .iter()
            .zip(self.batches)
            .filter_map(|(cursor, batch)| cursor.get_key(batch));
        keys.min_by(|left, right| Tr::Key::compare(*left, *right))
    }

    /// Shows `logic` each update of `key`, batch after batch, and moves past the key.
    #[inline]
    pub fn visit(
        &mut self,
        key: Ref<'a, Tr::Key>,
        mut logic: impl FnMut(Ref<'a, Tr::Val>, Tr::Time, Tr::Diff),
    ) {
        for (cursor, batch) in self.cursors.iter_mut().zip(self.batches) {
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
