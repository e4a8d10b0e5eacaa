//! The orders that people would otherwise write an `Ord` by hand for.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use columnar::{Columnar, ContainerOf, Push, Ref};
use serde::{Deserialize, Serialize};

use super::record::{PushRecord, Record, push_owned};
use super::shape::Shape;
use super::view::View;
use super::{ColumnData, Sink, Source};

/// Sorts a value in descending order, like [`std::cmp::Reverse`]. Its `Ref` is a [`DescRef`].
///
/// ```
/// use colmerge::Desc;
/// assert!(Desc(2) < Desc(1));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Desc<T>(pub T);

impl<T: Ord> Ord for Desc<T> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

impl<T: Ord> PartialOrd for Desc<T> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The `Ref` of a [`Desc`], which holds the `Ref` of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DescRef<R>(pub R);

impl<R: Ord> Ord for DescRef<R> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        Desc(&self.0).cmp(&Desc(&other.0))
    }
}

impl<R: Ord> PartialOrd for DescRef<R> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: ColumnData> Record for Desc<T> {
    type Fields = T;
    type Ref<'a> = DescRef<Ref<'a, T>>;

    fn push_fields(&self, container: &mut ContainerOf<T>) {
        push_owned(container, &self.0);
    }

    fn from_fields(fields: T) -> Self {
        Desc(fields)
    }

    fn copy_fields(&mut self, fields: Ref<'_, T>) {
        self.0.copy_from(fields);
    }

    fn wrap<'a>(fields: Ref<'a, T>) -> Self::Ref<'a> {
        DescRef(fields)
    }

    fn unwrap<'a>(item: Self::Ref<'a>) -> Ref<'a, T> {
        item.0
    }
}

impl<T: ColumnData<Container: Push<R>>, R> PushRecord<Desc<T>> for DescRef<R> {
    fn push_to(self, container: &mut ContainerOf<T>) {
        container.push(self.0);
    }
}

impl<T: ColumnData> Columnar for Desc<T> {
    crate::__record_columnar!();
}

impl<T: ColumnData> ColumnData for Desc<T> {
    const SHAPE: Shape = Shape::Reversed(&T::SHAPE);

    #[inline(always)]
    fn write(&self, sink: &mut impl Sink) {
        sink.reversed(|sink| self.0.write(sink));
    }

    #[inline(always)]
    fn write_ref(item: Ref<'_, Self>, sink: &mut impl Sink) {
        sink.reversed(|sink| T::write_ref(item.0, sink));
    }

    #[inline(always)]
    fn read(source: &mut impl Source) -> Self {
        Desc(source.reversed(|source| T::read(source)))
    }

    #[inline(always)]
    fn view(view: View<'_>, lane: usize, index: usize) -> Ref<'_, Self> {
        DescRef(T::view(view, lane, index))
    }

    crate::__record_columns!();
}

macro_rules! float {
    ($name:ident, $float:ident, $int:ty) => {
        #[doc = concat!("An `", stringify!($float), "` in the order of [`", stringify!($float), "::total_cmp`].")]
        ///
        /// Values are equal only if their bits are: `-0.0` is less than `0.0`, and a NaN equals
        /// itself. The type is its own `Ref`.
        #[derive(Clone, Copy, Default, Serialize, Deserialize)]
        pub struct $name(pub $float);

        impl $name {
            /// Turns a float's bits to an integer in the same order, and that integer back.
            #[inline]
            fn reorder(bits: $int) -> $int {
                if bits < 0 { bits ^ <$int>::MAX } else { bits }
            }

            #[inline]
            pub(crate) fn rank(self) -> isize {
                Self::reorder(self.0.to_bits().cast_signed()) as isize
            }
        }

        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                self.0.total_cmp(&other.0)
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.cmp(other).is_eq()
            }
        }

        impl Eq for $name {}

        impl Hash for $name {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.0.to_bits().hash(state);
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, formatter)
            }
        }

        impl From<$float> for $name {
            fn from(value: $float) -> Self {
                Self(value)
            }
        }

        impl From<$name> for $float {
            fn from(value: $name) -> Self {
                value.0
            }
        }

        impl Record for $name {
            // Unlike that of an `i64`, the `Ref` of an `isize` can be made from a float.
            type Fields = isize;
            type Ref<'a> = Self;

            #[inline]
            fn push_fields(&self, container: &mut ContainerOf<isize>) {
                container.push(self.rank());
            }

            #[inline]
            fn from_fields(rank: isize) -> Self {
                Self($float::from_bits(Self::reorder(rank as $int).cast_unsigned()))
            }

            fn is_valid(rank: Ref<'_, isize>) -> bool {
                <$int>::try_from(rank).is_ok()
            }

            #[inline]
            fn wrap<'a>(rank: Ref<'a, isize>) -> Self::Ref<'a> {
                Self::from_fields(rank)
            }

            #[inline]
            fn unwrap<'a>(item: Self::Ref<'a>) -> Ref<'a, isize> {
                item.rank()
            }
        }

        impl Columnar for $name {
            crate::__record_columnar!();
        }

        impl ColumnData for $name {
            const SHAPE: Shape = isize::SHAPE;

            #[inline(always)]
            fn write(&self, sink: &mut impl Sink) {
                self.rank().write(sink);
            }

            crate::__record_data!();
        }
    };
}

float!(F32, f32, i32);
float!(F64, f64, i64);
