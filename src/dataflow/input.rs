//! An input handle that writes borrowed records straight into columns.

use std::cell::Cell;
use std::rc::Rc;

use columnar::{ContainerOf, Push};
use timely::container::{ContainerBuilder, NoopBuilder};
use timely::dataflow::Scope;
use timely::dataflow::operators::core::input::Handle;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::order::TotalOrder;

use super::ColumnCollection;
use crate::column::{Column, ColumnBuilder};
use crate::order::record::push_owned;
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

/// Adds `new_column_collection` to a scope.
pub trait ColumnInput<'scope, T: ColumnTime> {
    /// A handle, and the collection that it changes.
    fn new_column_collection<D: ColumnData, R: ColumnDiff>(
        &self,
    ) -> (ColumnSession<T, D, R>, ColumnCollection<'scope, T, D, R>);
}

impl<'scope, T: ColumnTime + TotalOrder> ColumnInput<'scope, T> for Scope<'scope, T> {
    fn new_column_collection<D: ColumnData, R: ColumnDiff>(
        &self,
    ) -> (ColumnSession<T, D, R>, ColumnCollection<'scope, T, D, R>) {
        let mut session = ColumnSession::new();
        let collection = session.to_collection(*self);
        (session, collection)
    }
}

/// DD's `InputSession` for a [`ColumnCollection`].
///
/// A record is anything that [`Column::push`] takes, so `insert("word")` allocates nothing. Updates
/// are buffered until [`flush`](Self::flush) or until the session is dropped, and while the dataflow
/// runs they are also sent a column at a time.
///
/// As with any timely input, do not flush until the collection's operators are attached: those
/// attached later miss the updates, and wait for them for ever.
pub struct ColumnSession<T: ColumnTime, D: ColumnData, R: ColumnDiff = isize> {
    time: T,
    builder: ColumnBuilder<(D, T, R)>,
    handle: Handle<T, NoopBuilder<Column<(D, T, R)>>>,
    /// Whether the latest dataflow has started, and so has all its operators. `None` before any.
    is_running: Option<Rc<Cell<bool>>>,
}

impl<T: ColumnTime, D: ColumnData> ColumnSession<T, D> {
    /// Adds one copy of a record at the current time.
    #[inline]
    pub fn insert<I>(&mut self, record: I)
    where
        ContainerOf<D>: Push<I>,
    {
        self.update(record, 1);
    }

    /// Removes one copy of a record at the current time.
    #[inline]
    pub fn remove<I>(&mut self, record: I)
    where
        ContainerOf<D>: Push<I>,
    {
        self.update(record, -1);
    }
}

impl<T: ColumnTime, D: ColumnData, R: ColumnDiff> ColumnSession<T, D, R> {
    /// A session that is not yet part of a dataflow.
    pub fn new() -> Self {
        Self {
            time: T::minimum(),
            builder: ColumnBuilder::default(),
            handle: Handle::new_with_builder(),
            is_running: None,
        }
    }

    /// The collection that this session changes from now on, in `scope`.
    pub fn to_collection<'scope>(
        &mut self,
        scope: Scope<'scope, T>,
    ) -> ColumnCollection<'scope, T, D, R>
    where
        T: TotalOrder,
    {
        let is_running = Rc::clone(self.is_running.insert(Rc::default()));
        // Timely runs every operator once as its dataflow starts.
        OperatorBuilder::new("InputStarted".into(), scope).build(|_| move |_| is_running.set(true));
        ColumnCollection::new(self.handle.to_stream(scope))
    }

    /// Changes a record's count at the current time.
    #[inline]
    pub fn update<I>(&mut self, record: I, diff: R)
    where
        ContainerOf<D>: Push<I>,
    {
        self.update_at(record, self.time.clone(), diff);
    }

    /// Changes a record's count at the current time or a later one.
    ///
    /// # Panics
    ///
    /// If `time` is in the past.
    #[inline]
    pub fn update_at<I>(&mut self, record: I, time: T, diff: R)
    where
        ContainerOf<D>: Push<I>,
    {
        self.assert_not_past(&time);
        self.builder.push_with(|(data, times, diffs)| {
            data.push(record);
            push_owned(times, &time);
            push_owned(diffs, &diff);
        });
        if self.builder.has_full_column() && self.is_running.as_deref().is_some_and(Cell::get) {
            while let Some(updates) = self.builder.extract() {
                self.handle.send_batch(updates);
            }
        }
    }

    /// Moves the current time forward. The dataflow learns of it at the next flush.
    ///
    /// # Panics
    ///
    /// If `time` is in the past.
    pub fn advance_to(&mut self, time: T) {
        self.assert_not_past(&time);
        self.time = time;
    }

    #[inline]
    fn assert_not_past(&self, time: &T) {
        assert!(
            self.time.less_equal(time),
            "time {time:?} is past: the input is at {:?}",
            self.time
        );
    }

    /// Sends the buffered updates and the current time, or keeps them if there is no collection yet.
    pub fn flush(&mut self) {
        if self.is_running.is_none() {
            return;
        }
        while let Some(updates) = self.builder.finish() {
            self.handle.send_batch(updates);
        }
        self.handle.advance_to(self.time.clone());
    }

    /// The current time.
    pub fn time(&self) -> &T {
        &self.time
    }

    /// Flushes and ends the input, as dropping it does.
    pub fn close(self) {}
}

impl<T: ColumnTime, D: ColumnData, R: ColumnDiff> Default for ColumnSession<T, D, R> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: ColumnTime, D: ColumnData, R: ColumnDiff> Drop for ColumnSession<T, D, R> {
    fn drop(&mut self) {
        self.flush();
    }
}
