//! Records whose schema is known only at run time.

use std::fmt;

use columnar::{Columnar, ContainerOf, Ref, Slice};
use serde::{Deserialize, Serialize, Serializer};
use serde_bytes::ByteBuf;

mod datum;

pub use datum::Datum;

use crate::order::record::{Record, push_owned};
use crate::order::shape::Shape;
use crate::order::{ColumnData, Sink};

/// A list of [`Datum`]s, packed so that comparing its bytes is comparing them in turn.
///
/// Its container is one byte buffer and offsets, and its `Ref` is a [`RowRef`].
///
/// ```
/// use colmerge::{Datum, Row};
///
/// let row = Row::pack([Datum::from(7), Datum::from("seven"), Datum::Null]);
/// assert_eq!(row.iter().nth(1), Some(Datum::from("seven")));
/// assert!(row < Row::pack([Datum::from(10)]));
/// assert_eq!(format!("{row:?}"), r#"Row[Int64(7), String("seven"), Null]"#);
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "ByteBuf")]
pub struct Row(Vec<u8>);

/// A borrowed [`Row`].
pub struct RowRef<'a>(&'a [u8]);

/// The [`Datum`]s of a row, in order.
#[derive(Clone)]
pub struct Datums<'a>(&'a [u8]);

/// Builds one row after another in the same buffer.
///
/// ```
/// use colmerge::{Column, Row, RowPacker};
///
/// let (mut packer, mut rows) = (RowPacker::default(), Column::<Row>::default());
/// for id in 0..3 {
///     rows.push(packer.clear().push(id).push("name").as_ref());
/// }
/// assert_eq!(rows.iter().last(), Some(packer.as_ref()));
/// ```
#[derive(Clone, Debug, Default)]
pub struct RowPacker(Row);

/// Some bytes are not those of a [`Row`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowError {
    /// Where the datum that cannot be read starts.
    pub position: usize,
}

impl Row {
    /// The row of these datums. To make many, a [`RowPacker`] allocates less.
    pub fn pack<'a>(datums: impl IntoIterator<Item: Into<Datum<'a>>>) -> Self {
        let mut packer = RowPacker::default();
        packer.extend(datums);
        packer.finish()
    }

    /// Borrows the row.
    #[inline]
    #[allow(clippy::should_implement_trait, reason = "`AsRef` can return only a plain reference")]
    pub fn as_ref(&self) -> RowRef<'_> {
        RowRef(&self.0)
    }

    /// The datums.
    pub fn iter(&self) -> Datums<'_> {
        self.as_ref().iter()
    }
}

impl<'a> RowRef<'a> {
    /// Checks that `bytes` came from [`Self::as_bytes`], and borrows them.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, RowError> {
        let mut rest = bytes;
        while !rest.is_empty() {
            let position = bytes.len() - rest.len();
            Datum::decode(&mut rest).ok_or(RowError { position })?;
        }
        Ok(Self(bytes))
    }

    /// The packed bytes. Their format may change between releases, so do not store them.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The datums.
    pub fn iter(self) -> Datums<'a> {
        Datums(self.0)
    }

    /// Copies the row.
    pub fn to_row(self) -> Row {
        Row(self.0.to_vec())
    }
}

impl RowPacker {
    /// Starts a new row.
    pub fn clear(&mut self) -> &mut Self {
        self.0.0.clear();
        self
    }

    /// Appends a datum.
    #[inline]
    pub fn push<'a>(&mut self, datum: impl Into<Datum<'a>>) -> &mut Self {
        datum.into().encode(&mut self.0.0);
        self
    }

    /// Borrows the row so far.
    #[allow(clippy::should_implement_trait, reason = "`AsRef` can return only a plain reference")]
    pub fn as_ref(&self) -> RowRef<'_> {
        self.0.as_ref()
    }

    /// Copies out the row so far, and starts a new one.
    pub fn finish(&mut self) -> Row {
        let row = self.as_ref().to_row();
        self.clear();
        row
    }
}

impl<'a, D: Into<Datum<'a>>> Extend<D> for RowPacker {
    fn extend<I: IntoIterator<Item = D>>(&mut self, datums: I) {
        for datum in datums {
            self.push(datum);
        }
    }
}

impl<'a> Iterator for Datums<'a> {
    type Item = Datum<'a>;

    #[inline]
    fn next(&mut self) -> Option<Datum<'a>> {
        (!self.0.is_empty()).then(|| Datum::decode(&mut self.0).expect("a row holds whole datums"))
    }
}

impl<'a> IntoIterator for RowRef<'a> {
    type Item = Datum<'a>;
    type IntoIter = Datums<'a>;

    fn into_iter(self) -> Datums<'a> {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a Row {
    type Item = Datum<'a>;
    type IntoIter = Datums<'a>;

    fn into_iter(self) -> Datums<'a> {
        self.iter()
    }
}

impl fmt::Debug for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Row")?;
        formatter.debug_list().entries(self).finish()
    }
}

impl fmt::Display for RowError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a row has a malformed datum at byte {}", self.position)
    }
}

impl std::error::Error for RowError {}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl TryFrom<ByteBuf> for Row {
    type Error = RowError;

    fn try_from(bytes: ByteBuf) -> Result<Self, RowError> {
        RowRef::from_bytes(&bytes)?;
        Ok(Self(bytes.into_vec()))
    }
}

impl Record for Row {
    type Fields = Vec<u8>;
    type Ref<'a> = RowRef<'a>;

    #[inline]
    fn push_fields(&self, container: &mut ContainerOf<Vec<u8>>) {
        push_owned(container, &self.0);
    }

    fn from_fields(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    #[inline]
    fn copy_fields(&mut self, bytes: Ref<'_, Vec<u8>>) {
        bytes.as_slice().clone_into(&mut self.0);
    }

    fn is_valid(bytes: Ref<'_, Vec<u8>>) -> bool {
        RowRef::from_bytes(bytes.as_slice()).is_ok()
    }

    #[inline]
    fn owned(item: RowRef<'_>) -> Self {
        item.to_row()
    }

    #[inline(always)]
    fn wrap<'a>(bytes: Ref<'a, Vec<u8>>) -> Self::Ref<'a> {
        RowRef(bytes.as_slice())
    }

    #[inline(always)]
    fn unwrap<'a>(item: Self::Ref<'a>) -> Ref<'a, Vec<u8>> {
        Slice { lower: 0, upper: item.0.len(), slice: item.0 }
    }
}

impl Columnar for Row {
    crate::__record_columnar!();
}

impl ColumnData for Row {
    const SHAPE: Shape = Vec::<u8>::SHAPE;

    #[inline(always)]
    fn write(&self, sink: &mut impl Sink) {
        self.0.write(sink);
    }

    crate::__record_data!();
}

crate::__record_ref!([<'a>] RowRef<'a>, Row, []);
