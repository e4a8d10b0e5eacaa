//! The `columnar` container of a [`Record`].

use std::ops::Range;

use columnar::bytes::indexed::DecodedStore;
use columnar::{
    AsBytes, Borrow, BorrowedOf, Clear, Columnar, Container, ContainerOf, FromBytes, Index, Len,
    Push,
};

use super::check::{Checked, require};
use super::record::{PushRecord, Record};
use super::{ColumnData, ColumnSink};

/// The container of a [`Record`], which is that of its fields.
pub struct Records<T: Record>(ContainerOf<T::Fields>);

/// A borrowed [`Records`].
pub struct BorrowedRecords<'a, T: Record>(BorrowedOf<'a, T::Fields>);

impl<T: Record> Default for Records<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T: Record> Clone for Records<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Record> Len for Records<T> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len()
    }
}

impl<T: Record> Clear for Records<T> {
    fn clear(&mut self) {
        self.0.clear();
    }
}

impl<T: Record, I: PushRecord<T>> Push<I> for Records<T> {
    #[inline(always)]
    fn push(&mut self, item: I) {
        item.push_to(&mut self.0);
    }
}

impl<T: Record> Borrow for Records<T> {
    type Ref<'a> = T::Ref<'a>;
    type Borrowed<'a> = BorrowedRecords<'a, T>;

    #[inline(always)]
    fn borrow(&self) -> Self::Borrowed<'_> {
        BorrowedRecords(self.0.borrow())
    }

    #[inline(always)]
    fn reborrow<'b, 'a: 'b>(items: Self::Borrowed<'a>) -> Self::Borrowed<'b> {
        BorrowedRecords(ContainerOf::<T::Fields>::reborrow(items.0))
    }

    #[inline(always)]
    fn reborrow_ref<'b, 'a: 'b>(item: Self::Ref<'a>) -> Self::Ref<'b> {
        T::wrap(T::Fields::reborrow(T::unwrap(item)))
    }
}

impl<T: Record> Container for Records<T> {
    fn reserve_for<'a, I: Iterator<Item = Self::Borrowed<'a>> + Clone>(&mut self, selves: I) {
        self.0.reserve_for(selves.map(|items| items.0));
    }

    fn extend_from_self(&mut self, other: Self::Borrowed<'_>, range: Range<usize>) {
        self.0.extend_from_self(other.0, range);
    }
}

impl<T: Record> Clone for BorrowedRecords<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Record> Copy for BorrowedRecords<'_, T> {}

impl<T: Record> Len for BorrowedRecords<'_, T> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.0.len()
    }
}

impl<'a, T: Record> Index for BorrowedRecords<'a, T> {
    type Ref = T::Ref<'a>;

    #[inline(always)]
    fn get(&self, index: usize) -> Self::Ref {
        T::wrap(self.0.get(index))
    }
}

impl<'a, T: Record> AsBytes<'a> for BorrowedRecords<'a, T> {
    const SLICE_COUNT: usize = <BorrowedOf<'a, T::Fields> as AsBytes>::SLICE_COUNT;

    #[inline(always)]
    fn get_byte_slice(&self, index: usize) -> (u64, &'a [u8]) {
        self.0.get_byte_slice(index)
    }
}

impl<'a, T: Record> FromBytes<'a> for BorrowedRecords<'a, T> {
    const SLICE_COUNT: usize = <BorrowedOf<'a, T::Fields> as FromBytes>::SLICE_COUNT;

    #[inline(always)]
    fn from_bytes(bytes: &mut impl Iterator<Item = &'a [u8]>) -> Self {
        Self(FromBytes::from_bytes(bytes))
    }

    #[inline(always)]
    fn from_store(store: &DecodedStore<'a>, offset: &mut usize) -> Self {
        Self(FromBytes::from_store(store, offset))
    }

    fn element_sizes(sizes: &mut Vec<usize>) -> Result<(), String> {
        BorrowedOf::<'a, T::Fields>::element_sizes(sizes)
    }

    fn validate(slices: &[(&[u64], u8)]) -> Result<(), String> {
        BorrowedOf::<'a, T::Fields>::validate(slices)
    }
}

/// Writes the lanes of the fields' columns.
#[inline]
pub fn write_records<T: Record>(
    records: BorrowedRecords<'_, T>,
    rows: Range<usize>,
    sink: &mut impl ColumnSink,
) {
    T::Fields::write_columns(records.0, rows, sink);
}

/// Checks the fields' columns, and that each row of them is a value.
pub fn check_records<T: Record>(records: BorrowedRecords<'_, T>) -> Checked {
    let len = T::Fields::check(records.0)?;
    let are_valid = (0..len).all(|index| T::is_valid(records.0.get(index)));
    require(are_valid, "fields are not those of any value of their type").map(|()| len)
}
