//! The container on dataflow edges.

use std::fmt;

use columnar::bytes::stash::Stash;
use columnar::{BorrowedOf, Clear, Columnar, Container, ContainerOf, Index, Len, Push, Ref};
use timely::Accountable;
use timely::bytes::arc::Bytes;
use timely::container::{DrainContainer, PushInto};

mod builder;
mod wire;

pub use builder::ColumnBuilder;
pub use wire::DecodeError;

/// Records of type `T`, stored by column: in typed vectors, or as bytes that are read in place.
///
/// ```
/// use colmerge::Column;
///
/// let mut words = Column::<(String, u32)>::default();
/// words.push(("borrowed", 1));
/// words.push(&("owned".to_string(), 2));
/// assert!(words.iter().eq([(&b"borrowed"[..], &1), (&b"owned"[..], &2)]));
/// ```
pub struct Column<T: Columnar>(Stash<ContainerOf<T>, Bytes>);

/// The records of a [`Column`], in order.
pub type Iter<'a, T> = columnar::common::IterOwn<BorrowedOf<'a, T>>;

impl<T: Columnar> Column<T> {
    /// The columns. This decodes a header when they are bytes, so keep it out of loops.
    #[inline(always)]
    pub fn borrow(&self) -> BorrowedOf<'_, T> {
        self.0.borrow()
    }

    /// The number of records.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no records.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The records, borrowed.
    #[inline]
    pub fn iter(&self) -> Iter<'_, T> {
        self.borrow().into_index_iter()
    }

    /// Appends a `&T`, a `Ref<T>`, or any mix of the two for the parts of a tuple.
    #[inline]
    pub fn push<I>(&mut self, item: I)
    where
        ContainerOf<T>: Push<I>,
    {
        self.0.make_typed().push(item);
    }

    /// Removes all records, keeping the typed vectors' memory.
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The column of `columnar`'s typed container.
    pub fn from_columns(columns: ContainerOf<T>) -> Self {
        Self(Stash::Typed(columns))
    }

    /// The typed container, which is first copied out of the bytes if need be.
    pub fn into_columns(mut self) -> ContainerOf<T> {
        std::mem::take(self.0.make_typed())
    }
}

impl<T: Columnar> Default for Column<T> {
    fn default() -> Self {
        Self(Stash::default())
    }
}

impl<T: Columnar> Clone for Column<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        match (&mut self.0, &source.0) {
            (Stash::Typed(columns), Stash::Typed(_)) => {
                columns.clear();
                columns.extend_from_self(source.borrow(), 0..source.len());
            }
            _ => *self = source.clone(),
        }
    }
}

impl<T: Columnar + fmt::Debug> fmt::Debug for Column<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.iter().map(T::into_owned)).finish()
    }
}

impl<T: Columnar> FromIterator<T> for Column<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::from_columns(T::into_columns(items))
    }
}

impl<T: Columnar<Container: Push<I>>, I> PushInto<I> for Column<T> {
    #[inline]
    fn push_into(&mut self, item: I) {
        self.push(item);
    }
}

impl<T: Columnar> Accountable for Column<T> {
    #[inline]
    fn record_count(&self) -> i64 {
        self.len() as i64
    }
}

impl<T: Columnar> DrainContainer for Column<T> {
    type Item<'a> = Ref<'a, T>;
    type DrainIter<'a> = Iter<'a, T>;

    /// The records stay, as the references point into them; timely allows that.
    fn drain(&mut self) -> Self::DrainIter<'_> {
        self.iter()
    }
}
