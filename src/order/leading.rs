//! A type's most significant lane as an unsigned word, where that lane is of integers.

use std::marker::PhantomData;
use std::ops::Range;

use columnar::Ref;

use super::encoding::Encoder;
use super::shape::{Kind, Lane, Shape};
use super::view::View;
use super::{ColumnData, Sink};

pub(crate) struct Leading<T>(PhantomData<T>);

impl<T: ColumnData> Leading<T> {
    const LANE: Lane = {
        let mut lanes = [Lane::new(Kind::Bytes, false)];
        T::SHAPE.flatten(false, &mut lanes, &mut Shape::Fields(&[]).survey());
        lanes[0]
    };

    pub const IS_INT: bool = Self::LANE.is_int();

    /// The bytes of the word, if that is all of a value and cursors borrow it.
    pub const WHOLE_WIDTH: Option<usize> = match Self::LANE.kind {
        Kind::Native(width) if T::LANES == 1 => Some(width as usize),
        _ => None,
    };

    #[inline(always)]
    fn word(cell: u64) -> u64 {
        // A batch stores a borrowed integer without the bits above its width.
        let unused = match Self::LANE.kind {
            Kind::Native(width) => 64 - 8 * u32::from(width),
            _ => 0,
        };
        (cell << unused ^ Self::LANE.flip()) >> unused
    }

    #[inline(always)]
    fn written(write: impl FnOnce(&mut FirstCell)) -> u64 {
        let mut first = FirstCell(None);
        write(&mut first);
        Self::word(first.0.unwrap_or(0))
    }

    #[inline(always)]
    pub fn of(item: Ref<'_, T>) -> u64 {
        Self::written(|sink| T::write_ref(item, sink))
    }

    #[inline(always)]
    pub fn of_owned(item: &T) -> u64 {
        Self::written(|sink| item.write(sink))
    }

    /// The word at `index` of a batch's lanes, of which this type's start at `lane`.
    #[inline(always)]
    pub fn at(view: View<'_>, lane: usize, index: usize) -> u64 {
        Self::word(view.int(lane, index))
    }

    /// The first index in `range` whose word is at least `word`, and its word. `last` is the last's.
    #[inline(always)]
    pub fn search(
        view: View<'_>,
        lane: usize,
        range: Range<usize>,
        last: u64,
        word: u64,
    ) -> (usize, u64) {
        // Other integers are stored less their least, and so have no sign.
        let sign = if matches!(Self::LANE.kind, Kind::Native(_)) { 0 } else { Self::LANE.sign() };
        let (index, gap) =
            view.header(lane).search(view.0, range, Self::LANE.flip() ^ sign, last - word);
        (index, last - gap)
    }
}

struct FirstCell(Option<u64>);

impl Sink for FirstCell {
    #[inline(always)]
    fn int(&mut self, cell: u64, _width: usize, _signed: bool) {
        self.0.get_or_insert(cell);
    }

    fn bytes(&mut self, _bytes: &[u8]) {}

    fn list<I: Iterator>(&mut self, _items: I, _write: impl Fn(I::Item, &mut Encoder)) {}

    fn absent(&mut self, _lanes: usize) {}

    #[inline(always)]
    fn reversed(&mut self, write: impl FnOnce(&mut Self)) {
        write(self);
    }
}
