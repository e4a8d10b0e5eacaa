//! Integers, and the types that are integers underneath.

use std::cmp::Ordering;
use std::num::Wrapping;
use std::ops::Range;
use std::time::Duration;

use columnar::{BorrowedOf, Len, Ref, Slice};
use differential_dataflow::difference::Present;

use super::check::{self, Checked, require};
use super::shape::{Kind, Shape};
use super::view::View;
use super::{ColumnData, ColumnSink, Sink, Source};
use crate::kernel;

/// A type of one lane, whose `Ref` is `&Self`.
macro_rules! borrowed {
    ($type:ty, $int:ty, $to_int:expr, $from_int:expr $(, $extra:item)*) => {
        impl ColumnData for $type {
            const SHAPE: Shape = Shape::lane(Kind::Native(size_of::<$int>() as u8), <$int>::MIN != 0);

            #[inline(always)]
            fn write(&self, sink: &mut impl Sink) {
                sink.int($to_int(*self) as u64, size_of::<$int>(), <$int>::MIN != 0);
            }

            #[inline(always)]
            fn write_ref(item: Ref<'_, Self>, sink: &mut impl Sink) {
                item.write(sink);
            }

            #[inline(always)]
            fn read(source: &mut impl Source) -> Self {
                $from_int(source.int(size_of::<$int>(), <$int>::MIN != 0) as $int)
            }

            #[inline(always)]
            fn view(view: View<'_>, lane: usize, index: usize) -> Ref<'_, Self> {
                view.native(lane, index)
            }

            #[inline]
            fn write_columns(ints: BorrowedOf<'_, Self>, rows: Range<usize>, sink: &mut impl ColumnSink) {
                sink.ints(ints[rows].iter().map(|&int| $to_int(int) as u64));
            }

            $($extra)*
        }
    };
}

macro_rules! native {
    ($($int:ty $({ $($extra:item)* })?),*) => {$(
        borrowed!($int, $int, std::convert::identity, std::convert::identity $($(, $extra)*)?);
        borrowed!(Wrapping<$int>, $int, |wrapping: Wrapping<$int>| wrapping.0, Wrapping);
    )*};
}

native!(i8, i16, i32, i64, u16, u32, u64, u8 {
    const LIST_SHAPE: Shape = Shape::lane(Kind::Bytes, false);

    #[inline(always)]
    fn write_list(items: &[u8], sink: &mut impl Sink) {
        sink.bytes(items);
    }

    #[inline(always)]
    fn write_list_ref(items: Ref<'_, Vec<u8>>, sink: &mut impl Sink) {
        sink.bytes(items.as_slice());
    }

    fn write_list_columns(lists: BorrowedOf<'_, Vec<u8>>, rows: Range<usize>, sink: &mut impl ColumnSink) {
        sink.strings(lists.bounds, lists.values, rows);
    }

    fn read_list(source: &mut impl Source) -> Vec<u8> {
        source.bytes().into_owned()
    }

    #[inline(always)]
    fn view_list(view: View<'_>, lane: usize, index: usize) -> Ref<'_, Vec<u8>> {
        let slice = view.bytes(lane, index);
        Slice { lower: 0, upper: slice.len(), slice }
    }

    #[inline(always)]
    fn compare_list<'a>(left: Ref<'a, Vec<u8>>, right: Ref<'a, Vec<u8>>) -> Ordering {
        kernel::bytes::compare(left.as_slice(), right.as_slice())
    }
});

/// A type whose `Ref` is `Self`, made of the listed integers.
macro_rules! copied {
    ($type:ty, |$value:pat_param| [$($part:ident: $int:ty = $split:expr),*], $join:expr $(, |$columns:ident| $check:expr)?) => {
        #[allow(unused_variables, clippy::let_unit_value, reason = "a type of no parts touches no lane")]
        impl ColumnData for $type {
            const SHAPE: Shape = Shape::Fields(&[$(Shape::lane(Kind::Int, <$int>::MIN != 0)),*]);

            #[inline(always)]
            fn write(&self, sink: &mut impl Sink) {
                let $value = *self;
                $(sink.int($split as $int as u64, size_of::<$int>(), <$int>::MIN != 0);)*
            }

            #[inline(always)]
            fn write_ref(item: Ref<'_, Self>, sink: &mut impl Sink) {
                item.write(sink);
            }

            #[inline(always)]
            fn read(source: &mut impl Source) -> Self {
                $(let $part = source.int(size_of::<$int>(), <$int>::MIN != 0) as $int;)*
                $join
            }

            #[inline(always)]
            fn view(view: View<'_>, lane: usize, index: usize) -> Ref<'_, Self> {
                Self::read(&mut view.source(lane, index))
            }

            $(fn check($columns: BorrowedOf<'_, Self>) -> Checked {
                $check
            })?
        }
    };
}

/// Units take no bytes, so nothing else bounds how many a message can claim.
fn check_units(count: usize) -> Checked {
    require(count <= u32::MAX as usize, "there are too many records").map(|()| count)
}

copied!((), |_| [], (), |units| check_units(units.len()));
copied!(Present, |_| [], Present, |units| check_units(units.len()));
copied!(bool, |value| [bit: u8 = value], bit != 0, |bits| check::bits(bits));
copied!(
    char,
    |value| [code: u32 = value],
    char::from_u32(code).expect("a stored char is valid"),
    |chars| {
        let are_valid = chars.values.iter().all(|&code| char::from_u32(code).is_some());
        require(are_valid, "a code is not that of a char").map(|()| chars.len())
    }
);
copied!(usize, |value| [word: u64 = value], word as usize);
copied!(isize, |value| [word: i64 = value], word as isize);
copied!(u128, |value| [high: u64 = value >> 64, low: u64 = value], (high as u128) << 64 | low as u128);
copied!(i128, |value| [high: i64 = value >> 64, low: u64 = value], (high as i128) << 64 | low as i128);
copied!(
    Duration,
    |value| [seconds: u64 = value.as_secs(), nanos: u32 = value.subsec_nanos()],
    Duration::new(seconds, nanos),
    |parts| {
        require(parts.nanoseconds.iter().all(|&nanos| nanos < 1_000_000_000), "a duration is malformed")?;
        check::same_length(&[parts.seconds.len(), parts.nanoseconds.len()])
    }
);
