//! Reads a batch by key and value. A key or value that spans chunks is seen once.

use std::marker::PhantomData;

use columnar::Ref;
use differential_dataflow::columnar::layout::Coltainer;
use differential_dataflow::trace::{Cursor, Navigable};
use timely::progress::frontier::AntichainRef;

use super::ValBatch;
use super::batch::{Continues, Part};
use crate::chunk::{FIRST_LANE, UPDATES_OF_VAL, VALS_OF_KEY};
use crate::kernel::gallop::gallop;
use crate::order::view::View;
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

/// DD's `Cursor` over a [`ValBatch`].
pub struct ValCursor<K, V, T, R> {
    at: Position,
    types: PhantomData<(K, V, T, R)>,
}

/// Where a key and a value first appear: a part of the batch, and an entry of its chunk.
#[derive(Default)]
struct Position {
    /// One past the last part when there are no more keys.
    key_part: usize,
    key: usize,
    val_part: usize,
    val: usize,
    /// The end of the key's values in `val_part`, which `val` reaches when there are no more.
    val_end: usize,
}

impl Position {
    #[inline(always)]
    fn rewind_vals(&mut self, parts: &[Part]) {
        let vals =
            parts.get(self.key_part).map(|part| part.chunk.view().span(VALS_OF_KEY, self.key));
        let vals = vals.unwrap_or_default();
        (self.val_part, self.val, self.val_end) = (self.key_part, vals.start, vals.end);
    }

    /// Moves from the end of a part's keys to the next new key.
    #[cold]
    fn next_part_of_keys(&mut self, parts: &[Part]) {
        loop {
            self.key_part += 1;
            let Some(part) = parts.get(self.key_part) else { return };
            self.key = usize::from(part.continues >= Continues::Key);
            if self.key < part.chunk.keys as usize {
                return;
            }
        }
    }

    /// If the key's values in this part have run out, moves to its next new value in a later one.
    #[inline(always)]
    fn follow_vals(&mut self, parts: &[Part]) {
        while self.val == self.val_end
            && let Some([current, next, ..]) = parts.get(self.val_part..)
            && next.continues >= Continues::Key
            && self.val == current.chunk.vals as usize
        {
            self.val_part += 1;
            self.val = usize::from(next.continues == Continues::KeyAndVal);
            self.val_end = next.chunk.view().offset(VALS_OF_KEY, 1);
        }
    }
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> Navigable
    for ValBatch<K, V, T, R>
{
    type Cursor = ValCursor<K, V, T, R>;

    fn cursor(&self) -> Self::Cursor {
        let mut at = Position::default();
        at.rewind_vals(&self.parts);
        ValCursor { at, types: PhantomData }
    }
}

/// Whether the entry at `index` of the lanes from `lane` on is less than `bound`.
#[inline(always)]
fn is_less<D: ColumnData>(view: View<'_>, lane: usize, index: usize, bound: Ref<'_, D>) -> bool {
    D::compare(D::reborrow(D::view(view, lane, index)), D::reborrow(bound)).is_lt()
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> ValCursor<K, V, T, R> {
    const VAL_LANE: usize = FIRST_LANE + K::LANES;
    const TIME_LANE: usize = Self::VAL_LANE + V::LANES;
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> Cursor for ValCursor<K, V, T, R> {
    type Storage = ValBatch<K, V, T, R>;
    type Key<'a> = Ref<'a, K>;
    type Val<'a> = Ref<'a, V>;
    type ValOwn = V;
    type Time = T;
    type TimeGat<'a> = &'a T;
    type Diff = R;
    type DiffGat<'a> = &'a R;
    type KeyContainer = Coltainer<K>;
    type ValContainer = Coltainer<V>;
    type TimeContainer = Vec<T>;
    type DiffContainer = Vec<R>;

    #[inline(always)]
    fn key_valid(&self, batch: &Self::Storage) -> bool {
        self.at.key_part < batch.parts.len()
    }

    #[inline(always)]
    fn val_valid(&self, _batch: &Self::Storage) -> bool {
        self.at.val < self.at.val_end
    }

    #[inline(always)]
    fn key<'a>(&self, batch: &'a Self::Storage) -> Ref<'a, K> {
        K::view(batch.parts[self.at.key_part].chunk.view(), FIRST_LANE, self.at.key)
    }

    #[inline(always)]
    fn val<'a>(&self, batch: &'a Self::Storage) -> Ref<'a, V> {
        assert!(self.val_valid(batch), "the cursor has no current value");
        V::view(batch.parts[self.at.val_part].chunk.view(), Self::VAL_LANE, self.at.val)
    }

    #[inline(always)]
    fn get_key<'a>(&self, batch: &'a Self::Storage) -> Option<Ref<'a, K>> {
        self.key_valid(batch).then(|| self.key(batch))
    }

    #[inline(always)]
    fn get_val<'a>(&self, batch: &'a Self::Storage) -> Option<Ref<'a, V>> {
        self.val_valid(batch).then(|| self.val(batch))
    }

    #[inline]
    fn map_times<L: FnMut(&T, &R)>(&mut self, batch: &Self::Storage, mut logic: L) {
        if !self.val_valid(batch) {
            return;
        }
        let (mut part, mut val) = (self.at.val_part, self.at.val);
        loop {
            let chunk = &batch.parts[part].chunk;
            let is_single = chunk.vals as usize == chunk.len();
            let rows =
                if is_single { val..val + 1 } else { chunk.view().span(UPDATES_OF_VAL, val) };
            for row in rows {
                let (mut time, diff) =
                    <(T, R)>::read(&mut chunk.view().source(Self::TIME_LANE, row));
                time.advance_by(AntichainRef::new(&batch.since));
                logic(&time, &diff);
            }
            let continues = |next: &Part| next.continues == Continues::KeyAndVal;
            if val + 1 < chunk.vals as usize || !batch.parts.get(part + 1).is_some_and(continues) {
                return;
            }
            (part, val) = (part + 1, 0);
        }
    }

    #[inline]
    fn step_key(&mut self, batch: &Self::Storage) {
        let Some(part) = batch.parts.get(self.at.key_part) else { return };
        self.at.key += 1;
        if self.at.key == part.chunk.keys as usize {
            self.at.next_part_of_keys(&batch.parts);
        }
        self.at.rewind_vals(&batch.parts);
    }

    #[inline]
    fn seek_key(&mut self, batch: &Self::Storage, key: Ref<'_, K>) {
        let (parts, at) = (&batch.parts, &mut self.at);
        let Some(current) = parts.get(at.key_part) else { return };
        if is_less::<K>(current.chunk.view(), FIRST_LANE, at.key, key) {
            let part = gallop(at.key_part..parts.len(), |part| {
                let chunk = parts[part].chunk.last().0;
                is_less::<K>(chunk.view(), FIRST_LANE, chunk.keys as usize - 1, key)
            });
            if let Some(Part { chunk, .. }) = parts.get(part) {
                let start = if part == at.key_part { at.key + 1 } else { 0 };
                let is_before = |index| is_less::<K>(chunk.view(), FIRST_LANE, index, key);
                at.key = gallop(start..chunk.keys as usize, is_before);
            }
            at.key_part = part;
        }
        at.rewind_vals(parts);
    }

    #[inline(always)]
    fn step_val(&mut self, batch: &Self::Storage) {
        self.at.val += usize::from(self.val_valid(batch));
        self.at.follow_vals(&batch.parts);
    }

    fn seek_val(&mut self, batch: &Self::Storage, val: Ref<'_, V>) {
        let at = &mut self.at;
        while at.val < at.val_end {
            let view = batch.parts[at.val_part].chunk.view();
            at.val =
                gallop(at.val..at.val_end, |index| is_less::<V>(view, Self::VAL_LANE, index, val));
            if at.val < at.val_end {
                return;
            }
            at.follow_vals(&batch.parts);
        }
    }

    fn rewind_keys(&mut self, batch: &Self::Storage) {
        *self = batch.cursor();
    }

    #[inline(always)]
    fn rewind_vals(&mut self, batch: &Self::Storage) {
        self.at.rewind_vals(&batch.parts);
    }
}
