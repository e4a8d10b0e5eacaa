//! Looks up ascending keys in a list of batches.

use columnar::Ref;
use differential_dataflow::lattice::Lattice;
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

    /// Passes the keys before `key`, or all of them.
    #[inline]
    pub fn skip_to(&mut self, key: Option<Ref<'a, Tr::Key>>) {
        match key {
            Some(key) => self
                .cursors
                .iter_mut()
                .zip(self.batches)
                .for_each(|(cursor, batch)| cursor.seek_key(batch, key)),
            None => self.batches = &[],
        }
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

/// The meet and the join of the times of some batches, which are equal if there is only one time.
pub(super) fn time_bounds<Tr: ColumnTrace>(batches: &[Tr::Batch]) -> Option<[Tr::Time; 2]> {
    let mut bounds: Option<[Tr::Time; 2]> = None;
    for batch in batches {
        Tr::for_each_time(batch, |time| match &mut bounds {
            Some([meet, join]) => {
                meet.meet_assign(&time);
                join.join_assign(&time);
            }
            None => bounds = Some([time.clone(), time]),
        });
    }
    bounds
}
