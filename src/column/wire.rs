//! A column as bytes between processes, in native byte order. They are valid for one run only.
//!
//! ```text
//! | u64 length of the whole | u32 shape of the type | u32 CRC-32 of the body | body |
//! ```
//!
//! The body is `columnar`'s indexed encoding.

use std::{fmt, io};

use bytemuck::{Pod, Zeroable};
use columnar::bytes::indexed;
use columnar::bytes::stash::Stash;
use columnar::{AsBytes, Borrow, ContainerOf};
use timely::bytes::arc::Bytes;
use timely::dataflow::channels::ContainerBytes;

use super::Column;
use crate::order::ColumnData;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    length: u64,
    shape: u32,
    checksum: u32,
}

const HEADER_BYTES: usize = size_of::<Header>();

/// Why some bytes are not those of a [`Column`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecodeError {
    /// There are more or fewer bytes than were written.
    Length {
        /// What the header says, or its own length if that is cut short.
        expected: u64,
        /// The bytes given.
        found: usize,
    },
    /// They were written from a type with other fields.
    Type,
    /// They have changed since they were written.
    Checksum,
    /// They are as written, but do not make up records. The text says what is wrong.
    Structure(String),
}

impl<T: ColumnData> Column<T> {
    /// Checks what `ContainerBytes::into_bytes` wrote, and reads it in place, or from a copy if it
    /// is not aligned to words. The exchange between processes does this to every message.
    pub fn decode(mut bytes: Bytes) -> Result<Self, DecodeError> {
        let found = bytes.len();
        let header = bytes.get(..HEADER_BYTES).map(bytemuck::pod_read_unaligned::<Header>);
        let header = header.ok_or(DecodeError::Length { expected: HEADER_BYTES as u64, found })?;
        if header.length != found as u64 {
            return Err(DecodeError::Length { expected: header.length, found });
        }
        if header.shape != const { T::SHAPE.fingerprint() } {
            return Err(DecodeError::Type);
        }
        bytes.extract_to(HEADER_BYTES);
        if header.checksum != crc32fast::hash(&bytes) {
            return Err(DecodeError::Checksum);
        }
        let column = Self(Stash::try_from_bytes(bytes).map_err(DecodeError::Structure)?);
        if !column.has_whole_slices() {
            return Err(DecodeError::Structure("a count is cut short".into()));
        }
        T::check(column.borrow()).map_err(|fault| DecodeError::Structure(fault.into()))?;
        Ok(column)
    }

    /// Whether no slice is shorter than in an empty column, which `columnar` assumes in borrowing.
    fn has_whole_slices(&self) -> bool {
        let words = match &self.0 {
            Stash::Typed(_) => return true,
            Stash::Bytes(bytes) => bytemuck::cast_slice(bytes),
            Stash::Align(words) => &words[..],
        };
        let empty = ContainerOf::<T>::default();
        indexed::decode(words)
            .zip(empty.borrow().as_bytes())
            .all(|(slice, (_, least))| slice.len() >= least.len())
    }
}

impl<T: ColumnData> ContainerBytes for Column<T> {
    /// # Panics
    ///
    /// If [`Column::decode`] fails, as timely has no way to return an error.
    fn from_bytes(bytes: Bytes) -> Self {
        Self::decode(bytes).unwrap_or_else(|cause| {
            panic!("colmerge: received a bad `{}`: {cause}", std::any::type_name::<Self>())
        })
    }

    #[inline]
    fn length_in_bytes(&self) -> usize {
        HEADER_BYTES + self.0.length_in_bytes()
    }

    fn into_bytes<W: io::Write>(&self, writer: &mut W) {
        let mut write = || {
            let mut checksum = Checksum::default();
            indexed::write(&mut checksum, &self.borrow())?;
            let (length, shape) = (self.length_in_bytes() as u64, const { T::SHAPE.fingerprint() });
            writer.write_all(bytemuck::bytes_of(&Header {
                length,
                shape,
                checksum: checksum.0.finalize(),
            }))?;
            indexed::write(writer, &self.borrow())
        };
        write().expect("timely sizes the buffer by `length_in_bytes`");
    }
}

#[derive(Default)]
struct Checksum(crc32fast::Hasher);

impl io::Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length { expected, found } => {
                write!(formatter, "expected {expected} bytes, found {found}")
            }
            Self::Type => formatter.write_str("the bytes are those of another type"),
            Self::Checksum => formatter.write_str("the bytes do not match their checksum"),
            Self::Structure(fault) => write!(formatter, "the columns are malformed: {fault}"),
        }
    }
}

impl std::error::Error for DecodeError {}
