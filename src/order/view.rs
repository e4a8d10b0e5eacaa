//! Reads lanes in place from a frozen buffer.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::Pod;
use columnar::bytes::indexed::DecodedStore;
use columnar::{BorrowedOf, Columnar, FromBytes, Ref, Slice};

use super::Source;
use crate::kernel::packed::Packed;

/// A frozen buffer: one `Packed` header for each column, then the columns.
///
/// ```text
/// integers  the header's column holds the values
/// strings   it holds n + 1 byte positions in the buffer
/// lists     it holds n + 1 item counts, plus the word position of the items' container
/// ```
#[derive(Clone, Copy)]
pub struct View<'a>(pub(crate) &'a [u64]);

impl<'a> View<'a> {
    #[inline(always)]
    pub(crate) fn header(self, column: usize) -> &'a Packed {
        bytemuck::must_cast_ref(&self.0.as_chunks::<{ Packed::WORDS }>().0[column])
    }

    #[inline(always)]
    pub(crate) fn buffer(self) -> &'a [u8] {
        bytemuck::must_cast_slice(self.0)
    }

    #[inline(always)]
    pub(crate) fn int(self, lane: usize, index: usize) -> u64 {
        self.header(lane).value(self.buffer(), index)
    }

    /// Borrows from a lane that is stored at the width of `N`, or once if it is constant.
    #[inline(always)]
    pub(crate) fn native<N: Pod>(self, lane: usize, index: usize) -> &'a N {
        &bytemuck::must_cast_slice(self.0)[self.header(lane).position(index) / size_of::<N>()]
    }

    #[inline(always)]
    pub(crate) fn offset(self, column: usize, index: usize) -> usize {
        self.header(column).offset(self.buffer(), index)
    }

    #[inline(always)]
    pub(crate) fn span(self, column: usize, index: usize) -> Range<usize> {
        self.offset(column, index)..self.offset(column, index + 1)
    }

    #[inline(always)]
    pub(crate) fn bytes(self, lane: usize, index: usize) -> &'a [u8] {
        &self.buffer()[self.span(lane, index)]
    }

    #[inline]
    pub(crate) fn list<T: Columnar>(self, lane: usize, index: usize) -> Ref<'a, Vec<T>> {
        let container = self.header(lane).base as usize;
        let store = DecodedStore::new(&self.0[container..]);
        let span = self.span(lane, index);
        Slice {
            lower: span.start - container,
            upper: span.end - container,
            slice: BorrowedOf::<T>::from_store(&store, &mut 0),
        }
    }

    /// The cells at `index` of the packed lanes from `lane` on.
    #[inline(always)]
    pub(crate) fn source(self, lane: usize, index: usize) -> impl Source {
        PackedSource { view: self, lane, index }
    }
}

struct PackedSource<'a> {
    view: View<'a>,
    lane: usize,
    index: usize,
}

impl Source for PackedSource<'_> {
    #[inline(always)]
    fn int(&mut self, _width: usize, _signed: bool) -> u64 {
        self.lane += 1;
        self.view.int(self.lane - 1, self.index)
    }

    #[inline(always)]
    fn bytes(&mut self) -> Cow<'_, [u8]> {
        self.lane += 1;
        Cow::Borrowed(self.view.bytes(self.lane - 1, self.index))
    }

    #[inline(always)]
    fn absent(&mut self, lanes: usize) {
        self.lane += lanes;
    }
}
