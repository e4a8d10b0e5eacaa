//! Products and sums of other types.
//!
//! A sum is a tag and then the lanes of every variant. Those of the variants that a value is not
//! hold zeros, which take no space where a chunk has nothing else in them.

use std::cmp::Ordering;
use std::ops::Range;

use columnar::{BorrowedOf, Ref};
use timely::order::Product;

use super::check::{self, Checked};
use super::shape::Shape;
use super::view::View;
use super::{ColumnData, ColumnSink, Sink, Source};

macro_rules! product {
    ($type:ty, $($name:ident $field:tt),+ => $build:ident $build_ref:ident) => {
        impl<$($name: ColumnData),+> ColumnData for $type {
            const SHAPE: Shape = Shape::Fields(&[$($name::SHAPE),+]);

            #[inline(always)]
            fn write(&self, sink: &mut impl Sink) {
                $(self.$field.write(sink);)+
            }

            #[inline(always)]
            fn write_ref(item: Ref<'_, Self>, sink: &mut impl Sink) {
                $($name::write_ref(item.$field, sink);)+
            }

            #[inline(always)]
            fn read(source: &mut impl Source) -> Self {
                $build!($($name::read(source)),+)
            }

            #[inline(always)]
            fn view(view: View<'_>, mut lane: usize, index: usize) -> Ref<'_, Self> {
                $build_ref!($({
                    lane += $name::LANES;
                    $name::view(view, lane - $name::LANES, index)
                }),+)
            }

            #[inline]
            fn write_columns(columns: BorrowedOf<'_, Self>, rows: Range<usize>, sink: &mut impl ColumnSink) {
                $($name::write_columns(columns.$field, rows.clone(), sink);)+
            }

            fn check(columns: BorrowedOf<'_, Self>) -> Checked {
                check::same_length(&[$($name::check(columns.$field)?),+])
            }

            #[inline(always)]
            fn compare<'a>(left: Ref<'a, Self>, right: Ref<'a, Self>) -> Ordering {
                Ordering::Equal$(.then_with(|| $name::compare(left.$field, right.$field)))+
            }
        }
    };
}

macro_rules! tuple {
    ($($field:expr),+) => { ($($field,)+) };
}

macro_rules! tuples {
    ([$($name:ident $field:tt)*]) => {};
    ([$($name:ident $field:tt)*] $next:ident $next_field:tt $($rest:tt)*) => {
        product!(($($name,)* $next,), $($name $field,)* $next $next_field => tuple tuple);
        tuples!([$($name $field)* $next $next_field] $($rest)*);
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);

macro_rules! time {
    ($outer:expr, $inner:expr) => {
        Product::new($outer, $inner)
    };
}

macro_rules! time_ref {
    ($outer:expr, $inner:expr) => {
        Ref::<Product<A, B>> { outer: $outer, inner: $inner }
    };
}

product!(Product<A, B>, A outer, B inner => time time_ref);

/// Writes a value that may be missing, with no tag.
#[inline(always)]
fn write_variant<T, S: Sink>(
    item: Option<T>,
    lanes: usize,
    sink: &mut S,
    write: impl FnOnce(T, &mut S),
) {
    match item {
        Some(item) => write(item, sink),
        None => sink.absent(lanes),
    }
}

#[inline(always)]
fn read_variant<T: ColumnData>(present: bool, source: &mut impl Source) -> Option<T> {
    if !present {
        source.absent(T::LANES);
    }
    present.then(|| T::read(source))
}

/// Writes the lanes of an `Option` whose content, if any, `write` writes.
#[inline(always)]
pub fn write_option<T, S: Sink>(
    item: Option<T>,
    lanes: usize,
    sink: &mut S,
    write: impl FnOnce(T, &mut S),
) {
    item.is_some().write(sink);
    write_variant(item, lanes, sink, write);
}

impl<T: ColumnData> ColumnData for Option<T> {
    const SHAPE: Shape = Shape::Fields(&[bool::SHAPE, T::SHAPE]);

    #[inline(always)]
    fn write(&self, sink: &mut impl Sink) {
        write_option(self.as_ref(), T::LANES, sink, |item, sink| item.write(sink));
    }

    #[inline(always)]
    fn write_ref(item: Ref<'_, Self>, sink: &mut impl Sink) {
        write_option(item, T::LANES, sink, |item, sink| T::write_ref(item, sink));
    }

    #[inline(always)]
    fn read(source: &mut impl Source) -> Self {
        read_variant(bool::read(source), source)
    }

    #[inline(always)]
    fn view(view: View<'_>, lane: usize, index: usize) -> Ref<'_, Self> {
        bool::view(view, lane, index).then(|| T::view(view, lane + 1, index))
    }

    fn check(columns: BorrowedOf<'_, Self>) -> Checked {
        check::tags(columns.indexes, T::check(columns.somes)?)
    }
}

impl<T: ColumnData, E: ColumnData> ColumnData for Result<T, E> {
    const SHAPE: Shape = Shape::Fields(&[bool::SHAPE, T::SHAPE, E::SHAPE]);

    #[inline(always)]
    fn write(&self, sink: &mut impl Sink) {
        self.is_err().write(sink);
        write_variant(self.as_ref().ok(), T::LANES, sink, |ok, sink| ok.write(sink));
        write_variant(self.as_ref().err(), E::LANES, sink, |err, sink| err.write(sink));
    }

    #[inline(always)]
    fn write_ref(item: Ref<'_, Self>, sink: &mut impl Sink) {
        item.is_err().write(sink);
        write_variant(item.ok(), T::LANES, sink, |ok, sink| T::write_ref(ok, sink));
        write_variant(item.err(), E::LANES, sink, |err, sink| E::write_ref(err, sink));
    }

    #[inline(always)]
    fn read(source: &mut impl Source) -> Self {
        let is_err = bool::read(source);
        let (ok, err) = (read_variant(!is_err, source), read_variant(is_err, source));
        ok.ok_or_else(|| err.expect("one variant is present"))
    }

    #[inline(always)]
    fn view(view: View<'_>, lane: usize, index: usize) -> Ref<'_, Self> {
        match bool::view(view, lane, index) {
            false => Ok(T::view(view, lane + 1, index)),
            true => Err(E::view(view, lane + 1 + T::LANES, index)),
        }
    }

    fn check(columns: BorrowedOf<'_, Self>) -> Checked {
        let (oks, errs) = (T::check(columns.oks)?, E::check(columns.errs)?);
        let len = check::tags(columns.indexes, oks)?;
        check::require(len == oks + errs, check::UNMATCHED).map(|()| len)
    }
}
