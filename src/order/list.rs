//! Lists, which sort as the order-preserving encoding of their items.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::Range;

use columnar::bytes::indexed;
use columnar::{Borrow, BorrowedOf, ContainerOf, Index, Len, Push, Ref};
use differential_dataflow::dynamic::pointstamp::PointStamp;
use timely::progress::Timestamp;

use super::check::{self, Checked};
use super::encoding::{Decoder, Encoder, read_lane};
use super::leading::Leading;
use super::shape::{Kind, Shape};
use super::view::View;
use super::{ColumnData, ColumnSink, Sink, Source};

/// The steps on a lane of lists that need the type of their items.
pub struct ListOps {
    /// Decodes lists into one serialized container of items, noting each list's length.
    pub(crate) freeze: fn(lists: &[&[u8]], lengths: &mut [u64]) -> Vec<u64>,
    /// Appends the encoding of a frozen list.
    pub(crate) thaw: fn(View<'_>, lane: usize, index: usize, into: &mut Vec<u8>),
    /// Numbers lists in their order, if their encodings do not compare as they do.
    pub(crate) rank: Option<Rank>,
    pub(crate) unproven: bool,
    /// The fingerprint of the items' shape.
    pub(crate) fingerprint: u32,
}

pub(crate) type Rank = fn(lists: &[&[u8]], ranks: &mut [u64]);

/// How a list's items are written as bytes.
pub(crate) trait Codec {
    type Item: ColumnData;
    /// Whether the bytes compare as the items do.
    const ORDERED: bool;
    /// The bytes of an item, if each is written as its [`Leading`] word.
    const WIDTH: Option<usize>;
    const UNPROVEN: bool;
    const FINGERPRINT: u32;
    fn encode(item: Ref<'_, Self::Item>, encoder: &mut Encoder);
    fn decode(decoder: &mut Decoder) -> Self::Item;
}

/// Items written lane by lane.
pub(crate) struct Plain<T>(PhantomData<T>);

impl<T: ColumnData> Codec for Plain<T> {
    type Item = T;
    const ORDERED: bool = !T::SHAPE.survey().compared;
    const WIDTH: Option<usize> = Leading::<T>::WHOLE_WIDTH;
    const UNPROVEN: bool = T::SHAPE.survey().unproven;
    const FINGERPRINT: u32 = T::SHAPE.fingerprint();

    fn encode(item: Ref<'_, T>, encoder: &mut Encoder) {
        T::write_ref(item, encoder);
    }

    #[inline(always)]
    fn decode(decoder: &mut Decoder) -> T {
        T::read(decoder)
    }
}

pub(crate) const fn shape<C: Codec>() -> Shape {
    let ops = const {
        &ListOps {
            freeze: freeze::<C>,
            thaw: thaw::<C>,
            rank: if C::ORDERED { None } else { Some(rank::<C>) },
            unproven: C::UNPROVEN,
            fingerprint: C::FINGERPRINT,
        }
    };
    Shape::lane(Kind::List(ops), false)
}

fn freeze<C: Codec>(lists: &[&[u8]], lengths: &mut [u64]) -> Vec<u64> {
    let (mut items, mut decoded) = (ContainerOf::<C::Item>::default(), Vec::new());
    for (list, length) in lists.iter().zip(lengths) {
        decoded.clear();
        read_lane(list, C::WIDTH, C::decode, &mut decoded);
        Push::extend(&mut items, &decoded);
        *length = decoded.len() as u64;
    }
    serialize::<C::Item>(&items)
}

pub(crate) fn serialize<T: ColumnData>(items: &ContainerOf<T>) -> Vec<u64> {
    let mut words = Vec::with_capacity(indexed::length_in_words(&items.borrow()));
    indexed::encode(&mut words, &items.borrow());
    words
}

fn thaw<C: Codec>(view: View<'_>, lane: usize, index: usize, into: &mut Vec<u8>) {
    let items = view.list::<C::Item>(lane, index);
    match C::WIDTH {
        Some(width) => Encoder(into).words(words::<C::Item>(items), width),
        None => Encoder(into).items(items.into_iter(), C::encode),
    }
}

/// The [`Leading`] word of each item of a list.
#[inline(always)]
pub(super) fn words<T: ColumnData>(items: Ref<'_, Vec<T>>) -> impl ExactSizeIterator<Item = u64> {
    (0..items.len()).map(move |index| Leading::<T>::of(items.get(index)))
}

fn rank<C: Codec>(lists: &[&[u8]], ranks: &mut [u64]) {
    let decoded = lists.iter().map(|list| {
        let mut items = Vec::new();
        read_lane(list, C::WIDTH, C::decode, &mut items);
        items
    });
    let mut lists: Vec<_> = decoded.zip(ranks).collect();
    lists.sort_by(|left, right| left.0.cmp(&right.0));
    for (rank, equal) in (0..).zip(lists.chunk_by_mut(|left, right| left.0 == right.0)) {
        equal.iter_mut().for_each(|list| *list.1 = rank);
    }
}

/// A type that is a list of `T`, given how to get from it, its `Ref` and its columns to those of
/// one, and back, and whether it allows a list.
macro_rules! list {
    ([$($generics:tt)*] $type:ty, $from_vec:expr, |$item:ident| $unwrap:expr, |$list:ident| $wrap:expr, $allows:expr) => {
        impl<$($generics)*> ColumnData for $type {
            const SHAPE: Shape = T::LIST_SHAPE;

            #[inline(always)]
            fn write(&self, sink: &mut impl Sink) {
                T::write_list(self, sink);
            }

            #[inline(always)]
            fn write_ref($item: Ref<'_, Self>, sink: &mut impl Sink) {
                T::write_list_ref($unwrap, sink);
            }

            fn read(source: &mut impl Source) -> Self {
                let $list = T::read_list(source);
                $from_vec($list)
            }

            #[inline(always)]
            fn view(view: View<'_>, lane: usize, index: usize) -> Ref<'_, Self> {
                let $list = T::view_list(view, lane, index);
                $wrap
            }

            #[inline]
            fn write_columns($item: BorrowedOf<'_, Self>, rows: Range<usize>, sink: &mut impl ColumnSink) {
                T::write_list_columns($unwrap, rows, sink);
            }

            fn check($item: BorrowedOf<'_, Self>) -> Checked {
                let lists = $unwrap;
                let len = check::bounds(lists.bounds, T::check(lists.values)?)?;
                let is_allowed: fn(Ref<'_, Vec<T>>) -> bool = $allows;
                let are_allowed = (0..len).all(|index| is_allowed(lists.get(index)));
                check::require(are_allowed, "a list is not one that its type allows").map(|()| len)
            }

            #[inline(always)]
            fn compare<'a>(left: Ref<'a, Self>, right: Ref<'a, Self>) -> Ordering {
                let [left, right] = [left, right].map(|$item| $unwrap);
                T::compare_list(left, right)
            }
        }
    };
}

list!([T: ColumnData] Vec<T>, std::convert::identity, |item| item, |list| list, |_| true);
list!(
    [T: ColumnData, const N: usize] [T; N],
    |list| Self::try_from(list).expect("a stored array keeps its length"),
    |item| item,
    |list| list,
    |list| list.len() == N
);
list!(
    [T: ColumnData + Timestamp, const N: usize] PointStamp<T, N>,
    |list: Vec<T>| Self::new(list.into()),
    |item| item.vector,
    |list| Ref::<PointStamp<T, N>> { vector: list },
    |list| list.is_empty() || T::into_owned(list.get(list.len() - 1)) != T::minimum()
);
