//! Types that are stored as some other supported type: users' structs and enums, and wrappers.

use columnar::{Columnar, ContainerOf, Push, Ref};

use super::ColumnData;

/// A type that converts to and from `Fields`.
pub trait Record: Sized + 'static {
    /// What is stored.
    type Fields: ColumnData;
    /// The type's `columnar::Ref`.
    type Ref<'a>: Copy + Ord + PushRecord<Self>;

    /// Appends this value's fields to their container.
    fn push_fields(&self, container: &mut ContainerOf<Self::Fields>);
    /// The value that has these fields.
    fn from_fields(fields: Self::Fields) -> Self;
    /// The value that a reference stands for.
    #[inline]
    fn owned(item: Self::Ref<'_>) -> Self {
        Self::from_fields(Columnar::into_owned(Self::unwrap(item)))
    }
    /// Overwrites this value, reusing what it has allocated where it can.
    #[inline]
    fn copy_fields(&mut self, fields: Ref<'_, Self::Fields>) {
        *self = Self::from_fields(Columnar::into_owned(fields));
    }
    /// Whether these are the fields of some value.
    #[inline]
    fn is_valid(_fields: Ref<'_, Self::Fields>) -> bool {
        true
    }
    /// The reference that has these fields.
    fn wrap<'a>(fields: Ref<'a, Self::Fields>) -> Self::Ref<'a>;
    /// The inverse of `wrap`.
    fn unwrap<'a>(item: Self::Ref<'a>) -> Ref<'a, Self::Fields>;
}

/// Appends an owned value's columns. Generic callers need this to pick the right `Push`.
#[inline(always)]
pub fn push_owned<T: Columnar>(container: &mut ContainerOf<T>, item: &T) {
    container.push(item);
}

/// Makes a field of an unsupported type one clear error.
pub fn assert_supported<T: Supported>() {}

#[diagnostic::on_unimplemented(
    message = "colmerge cannot store a field of type `{Self}`",
    label = "unsupported type",
    note = "if the type is yours, write `#[colmerge::data]` above its `#[derive(..)]`",
    note = "if not, write `#[colmerge(as = u32)]` on the field, with a type that it converts to in order",
    note = "for a float, use `colmerge::F64` or `colmerge::F32`"
)]
pub trait Supported {}

#[diagnostic::do_not_recommend]
impl<T: ColumnData> Supported for T {}

/// How many of an enum's discriminants are less than the one at `index`.
pub const fn rank_among(discriminants: &[i128], index: usize) -> usize {
    let (mut rank, mut rest) = (0, discriminants);
    while let [other, later @ ..] = rest {
        rank += (*other < discriminants[index]) as usize;
        rest = later;
    }
    rank
}

/// A form of `T` that its container accepts: owned, borrowed, or read from another container.
pub trait PushRecord<T: Record> {
    /// Appends the fields to their container.
    fn push_to(self, container: &mut ContainerOf<T::Fields>);
}

impl<T: Record> PushRecord<T> for T {
    #[inline(always)]
    fn push_to(self, container: &mut ContainerOf<T::Fields>) {
        self.push_fields(container);
    }
}

impl<T: Record> PushRecord<T> for &T {
    #[inline(always)]
    fn push_to(self, container: &mut ContainerOf<T::Fields>) {
        self.push_fields(container);
    }
}

/// The items of a [`Record`]'s `Columnar` impl, which the orphan rule keeps from being a blanket.
#[doc(hidden)]
#[macro_export]
macro_rules! __record_columnar {
    () => {
        type Container = $crate::__private::Records<Self>;

        #[inline]
        fn into_owned(item: $crate::Ref<'_, Self>) -> Self {
            <Self as $crate::__private::Record>::owned(item)
        }

        #[inline]
        fn copy_from(&mut self, item: $crate::Ref<'_, Self>) {
            use $crate::__private::Record;
            Record::copy_fields(self, <Self as Record>::unwrap(item));
        }
    };
}

/// The items of `ColumnData`, but for `SHAPE` and `write`, of a [`Record`] that sorts as its fields.
#[doc(hidden)]
#[macro_export]
macro_rules! __record_data {
    () => {
        #[inline(always)]
        fn write_ref(item: $crate::Ref<'_, Self>, sink: &mut impl $crate::__private::Sink) {
            use $crate::__private::Record;
            let fields = <Self as Record>::unwrap(item);
            <<Self as Record>::Fields as $crate::ColumnData>::write_ref(fields, sink);
        }

        #[inline(always)]
        fn read(source: &mut impl $crate::__private::Source) -> Self {
            $crate::__private::Record::from_fields($crate::ColumnData::read(source))
        }

        #[inline(always)]
        fn view(
            view: $crate::__private::View<'_>,
            lane: usize,
            index: usize,
        ) -> $crate::Ref<'_, Self> {
            use $crate::__private::Record;
            let fields = <<Self as Record>::Fields as $crate::ColumnData>::view(view, lane, index);
            <Self as Record>::wrap(fields)
        }

        $crate::__record_columns!();
    };
}

/// The items of `ColumnData` that take the columns of a [`Record`].
#[doc(hidden)]
#[macro_export]
macro_rules! __record_columns {
    () => {
        #[inline]
        fn write_columns(
            columns: $crate::columnar::BorrowedOf<'_, Self>,
            rows: ::core::ops::Range<usize>,
            sink: &mut impl $crate::__private::ColumnSink,
        ) {
            $crate::__private::write_records(columns, rows, sink);
        }

        fn check(columns: $crate::columnar::BorrowedOf<'_, Self>) -> $crate::__private::Checked {
            $crate::__private::check_records(columns)
        }
    };
}

/// The impls of a [`Record`]'s `Ref`, each of which defers to the `Ref` of the fields.
#[doc(hidden)]
#[macro_export]
macro_rules! __record_ref {
    ([$($params:tt)*] $borrowed:ty, $own:ty, [$($bounds:tt)*]) => {
        impl $($params)* ::core::marker::Copy for $borrowed $($bounds)* {}

        impl $($params)* ::core::clone::Clone for $borrowed $($bounds)* {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl $($params)* ::core::cmp::Ord for $borrowed $($bounds)* {
            #[inline]
            fn cmp(&self, other: &Self) -> ::core::cmp::Ordering {
                $crate::__private::compare_refs::<$own>(*self, *other)
            }
        }

        impl $($params)* ::core::cmp::PartialOrd for $borrowed $($bounds)* {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> ::core::option::Option<::core::cmp::Ordering> {
                ::core::option::Option::Some(::core::cmp::Ord::cmp(self, other))
            }
        }

        impl $($params)* ::core::cmp::Eq for $borrowed $($bounds)* {}

        impl $($params)* ::core::cmp::PartialEq for $borrowed $($bounds)* {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                ::core::cmp::Ord::cmp(self, other).is_eq()
            }
        }

        impl $($params)* ::core::fmt::Debug for $borrowed $($bounds)* {
            fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Debug::fmt(&<$own as $crate::Columnar>::into_owned(*self), formatter)
            }
        }

        impl $($params)* $crate::__private::PushRecord<$own> for $borrowed $($bounds)* {
            #[inline(always)]
            fn push_to(
                self,
                container: &mut $crate::columnar::ContainerOf<<$own as $crate::__private::Record>::Fields>,
            ) {
                $crate::__private::push_ref::<$own>(container, self);
            }
        }
    };
}

/// Orders two references by their fields.
#[inline(always)]
pub fn compare_refs<'a, T: Record>(left: T::Ref<'a>, right: T::Ref<'a>) -> std::cmp::Ordering {
    T::Fields::compare(T::unwrap(left), T::unwrap(right))
}

/// Appends a reference's fields to their container.
#[inline(always)]
pub fn push_ref<T: Record>(container: &mut ContainerOf<T::Fields>, item: T::Ref<'_>) {
    container.push(T::unwrap(item));
}
