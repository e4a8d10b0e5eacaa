//! Strings, which sort as their UTF-8 bytes do.

use std::cmp::Ordering;
use std::ops::Range;

use columnar::{BorrowedOf, Ref};

use super::check::{self, Checked};
use super::shape::{Kind, Shape};
use super::view::View;
use super::{ColumnData, ColumnSink, Sink, Source};
use crate::kernel;

/// Reads a borrowed `String`, which `columnar` gives as bytes, as text.
pub trait AsStr {
    /// These bytes as text.
    ///
    /// # Panics
    ///
    /// If they are not UTF-8, which the bytes of a `String` always are.
    fn to_str(&self) -> &str;
}

impl AsStr for [u8] {
    #[inline]
    fn to_str(&self) -> &str {
        str::from_utf8(self).expect("a string column holds UTF-8")
    }
}

macro_rules! text {
    ($($type:ty),*) => {$(
        impl ColumnData for $type {
            const SHAPE: Shape = Shape::lane(Kind::Bytes, false);

            #[inline(always)]
            fn write(&self, sink: &mut impl Sink) {
                sink.bytes(self.as_bytes());
            }

            #[inline(always)]
            fn write_ref(item: Ref<'_, Self>, sink: &mut impl Sink) {
                sink.bytes(item);
            }

            fn read(source: &mut impl Source) -> Self {
                source.bytes().to_str().into()
            }

            #[inline(always)]
            fn view(view: View<'_>, lane: usize, index: usize) -> Ref<'_, Self> {
                view.bytes(lane, index)
            }

            #[inline]
            fn write_columns(strings: BorrowedOf<'_, Self>, rows: Range<usize>, sink: &mut impl ColumnSink) {
                sink.strings(strings.bounds, strings.values, rows);
            }

            fn check(strings: BorrowedOf<'_, Self>) -> Checked {
                check::text(strings.bounds, strings.values)
            }

            #[inline(always)]
            fn compare<'a>(left: Ref<'a, Self>, right: Ref<'a, Self>) -> Ordering {
                kernel::bytes::compare(left, right)
            }
        }
    )*};
}

text!(String, Box<str>);
