//! The fallback for a type that brings its own `columnar` container.
//!
//! A value is a list of one item, whose bytes are a serialized container holding just it. Sorting
//! decodes the values and asks their `Ord`.

use std::marker::PhantomData;

use columnar::bytes::indexed::DecodedStore;
use columnar::{Borrow, BorrowedOf, ContainerOf, FromBytes, Index, Push, Ref};

use super::encoding::{Decoder, Encoder};
use super::list::{self, Codec};
use super::shape::Shape;
use super::view::View;
use super::{ColumnData, Sink, Source};

/// Implements [`ColumnData`] for a type that implements `columnar::Columnar` itself.
///
/// The type is sorted by its own `Ord`, which is several times slower than the path that
/// [`#[colmerge::data]`](crate::data) gives. Cursors compare the type's `Ref`, so the `Ord` of
/// that must agree; a batch in which colmerge finds that it does not stops the worker.
///
/// ```
/// #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, columnar::Columnar)]
/// #[columnar(derive(PartialEq, Eq, PartialOrd, Ord))]
/// struct Version {
///     major: u32,
///     label: String,
/// }
///
/// impl colmerge::ColumnData for Version {
///     colmerge::by_comparison!();
/// }
/// ```
#[macro_export]
macro_rules! by_comparison {
    () => {
        const SHAPE: $crate::__private::Shape = $crate::__private::Compared::<Self>::SHAPE;

        fn write(&self, sink: &mut impl $crate::__private::Sink) {
            $crate::__private::Compared::<Self>::write(self, sink)
        }

        fn write_ref(item: $crate::Ref<'_, Self>, sink: &mut impl $crate::__private::Sink) {
            $crate::__private::Compared::<Self>::write_ref(item, sink)
        }

        fn read(source: &mut impl $crate::__private::Source) -> Self {
            $crate::__private::Compared::<Self>::read(source)
        }

        fn view(
            view: $crate::__private::View<'_>,
            lane: usize,
            index: usize,
        ) -> $crate::Ref<'_, Self> {
            $crate::__private::Compared::<Self>::view(view, lane, index)
        }
    };
}

/// What [`by_comparison!`](crate::by_comparison) expands to calls of.
pub struct Compared<T>(PhantomData<T>);

#[allow(missing_docs, reason = "each is the `ColumnData` item of the same name")]
impl<T: ColumnData> Compared<T> {
    pub const SHAPE: Shape = list::shape::<Self>();

    pub fn write(item: &T, sink: &mut impl Sink) {
        Self::write_ref(T::as_columns([item]).borrow().get(0), sink);
    }

    pub fn write_ref(item: Ref<'_, T>, sink: &mut impl Sink) {
        sink.list(std::iter::once(item), Self::encode);
    }

    pub fn read(source: &mut impl Source) -> T {
        source.list(None, Self::decode).pop().expect("a compared value is a list of one")
    }

    pub fn view(view: View<'_>, lane: usize, index: usize) -> Ref<'_, T> {
        view.list::<T>(lane, index).get(0)
    }
}

impl<T: ColumnData> Codec for Compared<T> {
    type Item = T;
    const ORDERED: bool = false;
    const WIDTH: Option<usize> = None;
    const UNPROVEN: bool = true;
    const FINGERPRINT: u32 = 1;

    fn encode(item: Ref<'_, T>, encoder: &mut Encoder) {
        let mut container = ContainerOf::<T>::default();
        container.push(item);
        encoder.bytes(bytemuck::cast_slice(&list::serialize::<T>(&container)));
    }

    fn decode(decoder: &mut Decoder) -> T {
        let words: Vec<u64> = bytemuck::pod_collect_to_vec(&decoder.bytes());
        T::into_owned(BorrowedOf::<T>::from_store(&DecodedStore::new(&words), &mut 0).get(0))
    }
}
