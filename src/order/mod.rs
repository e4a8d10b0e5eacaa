//! Flattens each family of types to *lanes*: columns of integers and of byte strings.
//!
//! Comparing two values' lanes in turn is comparing the values. Everything above this module
//! sorts, merges and stores lanes, and so is written once for all types.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::Debug;
use std::ops::Range;

use columnar::{BorrowedOf, Columnar, Container, Len, Ref};
use differential_dataflow::difference::Semigroup;
use differential_dataflow::lattice::Lattice;
use timely::progress::Timestamp;

pub(crate) mod check;
pub(crate) mod compared;
pub(crate) mod compound;
pub(crate) mod encoding;
mod integers;
pub(crate) mod leading;
pub(crate) mod list;
pub(crate) mod record;
pub(crate) mod records;
pub(crate) mod shape;
mod text;
pub(crate) mod view;
mod wrappers;

use check::Checked;
use encoding::{Decoder, Encoder};
use leading::Leading;
use shape::Shape;
pub use text::AsStr;
use view::View;
pub use wrappers::{Desc, DescRef, F32, F64};

/// A type that colmerge can sort and store: a key, a value, a time or a diff.
///
/// It is implemented for the standard types. Give it to your own struct or enum with
/// [`#[colmerge::data]`](crate::data), or to a type that has its own `columnar` container with
/// [`by_comparison!`](crate::by_comparison).
#[diagnostic::on_unimplemented(
    message = "colmerge cannot store `{Self}` in columns",
    label = "not `ColumnData`",
    note = "for a reference, return an owned value (`Type::into_owned(item)`), or use an `_into` method",
    note = "for your own struct or enum, write `#[colmerge::data]` above its `#[derive(..)]`",
    note = "for a foreign type, make it a field of your own and write `#[colmerge(as = ..)]` on that",
    note = "for a float, use `colmerge::F64` or `colmerge::F32`"
)]
pub trait ColumnData:
    Columnar<Container: for<'a> Container<Ref<'a>: Ord>> + Ord + Clone + Debug
{
    #[doc(hidden)]
    const SHAPE: Shape;

    #[doc(hidden)]
    const LANES: usize = Self::SHAPE.lanes();

    /// Gives each lane its cell.
    #[doc(hidden)]
    fn write(&self, sink: &mut impl Sink);

    #[doc(hidden)]
    fn write_ref(item: Ref<'_, Self>, sink: &mut impl Sink);

    /// Gives each lane the cells of some records, of which there must be at least one.
    #[doc(hidden)]
    #[inline]
    fn write_columns(
        columns: BorrowedOf<'_, Self>,
        rows: Range<usize>,
        sink: &mut impl ColumnSink,
    ) {
        sink.each::<Self>(columns, rows);
    }

    /// The inverse of `write`.
    #[doc(hidden)]
    fn read(source: &mut impl Source) -> Self;

    /// Borrows the value at `index` of a batch's lanes, of which this type's start at `lane`.
    #[doc(hidden)]
    fn view(view: View<'_>, lane: usize, index: usize) -> Ref<'_, Self>;

    /// The `Ord` of references, which some types can do quicker.
    #[doc(hidden)]
    #[inline(always)]
    fn compare<'a>(left: Ref<'a, Self>, right: Ref<'a, Self>) -> Ordering {
        left.cmp(&right)
    }

    /// Checks columns that were decoded from bytes.
    #[doc(hidden)]
    fn check(columns: BorrowedOf<'_, Self>) -> Checked {
        Ok(columns.len())
    }

    // The rest is the same for lists of this type. It is here so that `u8` can override it, as
    // with `Hash::hash_slice`.

    #[doc(hidden)]
    const LIST_SHAPE: Shape = list::shape::<list::Plain<Self>>();

    #[doc(hidden)]
    fn write_list(items: &[Self], sink: &mut impl Sink) {
        match Leading::<Self>::WHOLE_WIDTH {
            Some(width) => sink.word_list(items.iter().map(Leading::of_owned), width),
            None => sink.list(items.iter(), |item, encoder| item.write(encoder)),
        }
    }

    #[doc(hidden)]
    fn write_list_ref(items: Ref<'_, Vec<Self>>, sink: &mut impl Sink) {
        match Leading::<Self>::WHOLE_WIDTH {
            Some(width) => sink.word_list(list::words::<Self>(items), width),
            None => sink.list(items.into_iter(), |item, encoder| Self::write_ref(item, encoder)),
        }
    }

    #[doc(hidden)]
    fn write_list_columns(
        lists: BorrowedOf<'_, Vec<Self>>,
        rows: Range<usize>,
        sink: &mut impl ColumnSink,
    ) {
        sink.each::<Vec<Self>>(lists, rows);
    }

    #[doc(hidden)]
    fn read_list(source: &mut impl Source) -> Vec<Self> {
        source.list(Leading::<Self>::WHOLE_WIDTH, |decoder| Self::read(decoder))
    }

    #[doc(hidden)]
    fn view_list(view: View<'_>, lane: usize, index: usize) -> Ref<'_, Vec<Self>> {
        view.list::<Self>(lane, index)
    }

    #[doc(hidden)]
    #[inline(always)]
    fn compare_list<'a>(left: Ref<'a, Vec<Self>>, right: Ref<'a, Vec<Self>>) -> Ordering {
        left.cmp(&right)
    }
}

/// A timestamp that colmerge can store, totally ordered or not.
pub trait ColumnTime: ColumnData + Timestamp + Lattice {}
impl<T: ColumnData + Timestamp + Lattice> ColumnTime for T {}

/// A difference that colmerge can store. It is always summed by its own [`Semigroup`].
pub trait ColumnDiff: ColumnData + Semigroup {}
impl<R: ColumnData + Semigroup> ColumnDiff for R {}

/// Takes one value's cells, a lane at a time.
pub trait Sink {
    /// An integer of `width` bytes, extended to a word.
    fn int(&mut self, cell: u64, width: usize, signed: bool);
    /// A byte string.
    fn bytes(&mut self, bytes: &[u8]);
    /// A list, each item of which `write` encodes.
    fn list<I: Iterator>(&mut self, items: I, write: impl Fn(I::Item, &mut Encoder));
    /// A list of items that are each an unsigned word of `width` bytes.
    #[inline(always)]
    fn word_list(&mut self, words: impl ExactSizeIterator<Item = u64>, width: usize) {
        self.list(words, |word, encoder| encoder.int(word, width, false));
    }
    /// The lanes of a variant that the value is not.
    fn absent(&mut self, lanes: usize);
    /// Lanes in descending order.
    fn reversed(&mut self, write: impl FnOnce(&mut Self));
}

/// Takes the cells of many values, a lane at a time.
pub trait ColumnSink {
    /// A lane of integers.
    fn ints(&mut self, cells: impl ExactSizeIterator<Item = u64>);
    /// A lane of those of the strings that `ends` cuts from `bytes`.
    fn strings(&mut self, ends: &[u64], bytes: &[u8], rows: Range<usize>);
    /// All the lanes of a type, one value after another.
    fn each<T: ColumnData>(&mut self, columns: BorrowedOf<'_, T>, rows: Range<usize>);
}

/// Gives back what a [`Sink`] took.
pub trait Source {
    /// See [`Sink::int`].
    fn int(&mut self, width: usize, signed: bool) -> u64;
    /// See [`Sink::bytes`].
    fn bytes(&mut self) -> Cow<'_, [u8]>;
    /// See [`Sink::list`], or given a `width`, [`Sink::word_list`].
    fn list<T>(&mut self, width: Option<usize>, read: impl Fn(&mut Decoder) -> T) -> Vec<T> {
        let mut items = Vec::new();
        encoding::read_lane(&self.bytes(), width, read, &mut items);
        items
    }
    /// See [`Sink::absent`].
    fn absent(&mut self, lanes: usize);
    /// See [`Sink::reversed`].
    #[inline(always)]
    fn reversed<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        read(self)
    }
}
