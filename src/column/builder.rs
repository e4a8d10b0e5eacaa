//! Cuts a stream of records into columns of about the target size.

use std::collections::VecDeque;

use columnar::bytes::indexed;
use columnar::{Borrow, Columnar, Container, ContainerOf, Push};
use timely::container::{ContainerBuilder, LengthPreservingContainerBuilder, PushInto};

use super::Column;
use crate::memory::context;

/// Timely's builder of [`Column`]s.
///
/// It ships a column once that would serialize to 90% of the worker's
/// [`target_bytes`](crate::context::target_bytes), as that stood when the builder was made.
pub struct ColumnBuilder<T: Columnar> {
    current: ContainerOf<T>,
    full_bytes: usize,
    ready: VecDeque<Column<T>>,
    /// The column last given out.
    lent: Column<T>,
}

impl<T: Columnar> Default for ColumnBuilder<T> {
    fn default() -> Self {
        let target = context::target_bytes();
        Self {
            current: Default::default(),
            full_bytes: target - target / 10,
            ready: VecDeque::new(),
            lent: Column::default(),
        }
    }
}

impl<T: Columnar> ColumnBuilder<T> {
    /// Adds the records that `push` appends to the typed columns.
    #[inline(always)]
    pub(crate) fn push_with(&mut self, push: impl FnOnce(&mut ContainerOf<T>)) {
        push(&mut self.current);
        if indexed::length_in_bytes(&self.current.borrow()) >= self.full_bytes {
            self.ship_full();
        }
    }

    #[inline(always)]
    pub(crate) fn has_full_column(&self) -> bool {
        !self.ready.is_empty()
    }

    #[cold]
    fn ship_full(&mut self) {
        // More is likely to follow, so the next column starts at full size.
        let next = Container::with_capacity_for(std::iter::once(self.current.borrow()));
        self.ready.push_back(Column::from_columns(std::mem::replace(&mut self.current, next)));
    }
}

impl<T: Columnar<Container: Push<I>>, I> PushInto<I> for ColumnBuilder<T> {
    #[inline]
    fn push_into(&mut self, item: I) {
        self.push_with(|columns| columns.push(item));
    }
}

impl<T: Columnar> ContainerBuilder for ColumnBuilder<T> {
    type Container = Column<T>;

    #[inline]
    fn extract(&mut self) -> Option<&mut Column<T>> {
        self.lent = self.ready.pop_front()?;
        Some(&mut self.lent)
    }

    /// Keeps no memory, as the stream may now be idle for good.
    fn finish(&mut self) -> Option<&mut Column<T>> {
        let rest = Column::from_columns(std::mem::take(&mut self.current));
        self.ready.extend((!rest.is_empty()).then_some(rest));
        self.lent = Column::default();
        self.extract()
    }
}

impl<T: Columnar> LengthPreservingContainerBuilder for ColumnBuilder<T> {}
