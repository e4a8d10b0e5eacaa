//! A column as bytes between processes: `columnar`'s indexed encoding, in native byte order.

use columnar::Columnar;
use columnar::bytes::stash::Stash;
use timely::bytes::arc::Bytes;
use timely::dataflow::channels::ContainerBytes;

use super::Column;

impl<T: Columnar> ContainerBytes for Column<T> {
    /// Reads the bytes in place, or from a copy if they are not aligned to words.
    fn from_bytes(bytes: Bytes) -> Self {
        Self(Stash::try_from_bytes(bytes).unwrap_or_else(|cause| {
            panic!("colmerge: received a malformed `{}`: {cause}", std::any::type_name::<Self>())
        }))
    }

    #[inline]
    fn length_in_bytes(&self) -> usize {
        self.0.length_in_bytes()
    }

    fn into_bytes<W: std::io::Write>(&self, writer: &mut W) {
        self.0.write_bytes(writer).expect("timely sizes the buffer by `length_in_bytes`");
    }
}
