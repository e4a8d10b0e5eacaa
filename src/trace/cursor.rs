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
use crate::order::leading::Leading;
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
    /// At most the key's [`Leading`] word, so that a seek that need not move reads no chunk.
    floor: u64,
    /// `None` stands for the key's first, so that a seek that finds another key never looks it up.
    vals: Option<Vals>,
}

#[derive(Clone, Copy, Default)]
struct Vals {
    part: usize,
    val: usize,
    /// The end of the key's values in `part`, which `val` reaches when there are no more.
    end: usize,
}

impl Position {
    #[inline(always)]
    fn vals(&self, parts: &[Part]) -> Vals {
        match self.vals {
            Some(vals) => vals,
            None => self.first_vals(parts),
        }
    }

    #[inline(always)]
    fn first_vals(&self, parts: &[Part]) -> Vals {
        let Some(Part { chunk, .. }) = parts.get(self.key_part) else { return Vals::default() };
        let is_single = chunk.keys == chunk.vals;
        let span = if is_single {
            self.key..self.key + 1
        } else {
            chunk.view().span(VALS_OF_KEY, self.key)
        };
        Vals { part: self.key_part, val: span.start, end: span.end }
    }

    /// Moves to the first key from here on whose leading word is at least `word`.
    #[inline]
    fn seek_word<K: ColumnData>(&mut self, parts: &[Part], word: u64) {
        if parts.get(self.key_part).is_some_and(|part| part.last_word < word) {
            self.key_part =
                gallop(self.key_part + 1..parts.len(), |part| parts[part].last_word < word);
            self.key = 0;
        }
        self.floor = u64::MAX;
        if let Some(Part { chunk, last_word, .. }) = parts.get(self.key_part) {
            let keys = self.key..chunk.keys as usize;
            (self.key, self.floor) =
                Leading::<K>::search(chunk.view(), FIRST_LANE, keys, *last_word, word);
        }
    }

    #[inline]
    fn seek_by_comparing<K: ColumnData>(&mut self, parts: &[Part], key: Ref<'_, K>) {
        let Some(current) = parts.get(self.key_part) else { return };
        if !is_less::<K>(current.chunk.view(), FIRST_LANE, self.key, key) {
            return;
        }
        let ends_before = |part: &Part| {
            let last = part.chunk.last().0;
            is_less::<K>(last.view(), FIRST_LANE, last.keys as usize - 1, key)
        };
        self.key += 1;
        if ends_before(current) {
            self.key_part =
                gallop(self.key_part + 1..parts.len(), |part| ends_before(&parts[part]));
            self.key = 0;
        }
        if let Some(Part { chunk, .. }) = parts.get(self.key_part) {
            let view = chunk.view();
            self.key = gallop(
                self.key..chunk.keys as usize,
                #[inline(always)]
                |index| is_less::<K>(view, FIRST_LANE, index, key),
            );
        }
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
}

impl Vals {
    /// If the key's values in this part have run out, moves to its next new value in a later one.
    #[inline(always)]
    fn follow(&mut self, parts: &[Part]) {
        while self.val == self.end
            && let Some([current, next, ..]) = parts.get(self.part..)
            && self.val == current.chunk.vals as usize
            && next.continues >= Continues::Key
        {
            self.part += 1;
            self.val = usize::from(next.continues == Continues::KeyAndVal);
            self.end = next.chunk.view().offset(VALS_OF_KEY, 1);
        }
    }
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> Navigable
    for ValBatch<K, V, T, R>
{
    type Cursor = ValCursor<K, V, T, R>;

    fn cursor(&self) -> Self::Cursor {
        ValCursor { at: Position::default(), types: PhantomData }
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

    #[inline]
    fn map_all_times(batch: &ValBatch<K, V, T, R>, vals: Vals, mut logic: impl FnMut(&T, &R)) {
        let Vals { mut part, mut val, .. } = vals;
        loop {
            let chunk = &batch.parts[part].chunk;
            let (view, is_single) = (chunk.view(), chunk.vals as usize == chunk.len());
            for row in if is_single { val..val + 1 } else { view.span(UPDATES_OF_VAL, val) } {
                let (mut time, diff) = <(T, R)>::read(&mut view.source(Self::TIME_LANE, row));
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
    fn val_valid(&self, batch: &Self::Storage) -> bool {
        self.at.vals.map_or(self.key_valid(batch), |vals| vals.val < vals.end)
    }

    #[inline(always)]
    fn key<'a>(&self, batch: &'a Self::Storage) -> Ref<'a, K> {
        self.get_key(batch).expect("the cursor has a current key")
    }

    #[inline(always)]
    fn val<'a>(&self, batch: &'a Self::Storage) -> Ref<'a, V> {
        self.get_val(batch).expect("the cursor has a current value")
    }

    #[inline(always)]
    fn get_key<'a>(&self, batch: &'a Self::Storage) -> Option<Ref<'a, K>> {
        Some(K::view(batch.parts.get(self.at.key_part)?.chunk.view(), FIRST_LANE, self.at.key))
    }

    #[inline(always)]
    fn get_val<'a>(&self, batch: &'a Self::Storage) -> Option<Ref<'a, V>> {
        if const { V::LANES == 0 } {
            return if self.val_valid(batch) { Some(V::view(View(&[]), 0, 0)) } else { None };
        }
        let Vals { part, val, end } = self.at.vals(&batch.parts);
        if val < end {
            Some(V::view(batch.parts[part].chunk.view(), Self::VAL_LANE, val))
        } else {
            None
        }
    }

    #[inline(always)]
    fn map_times<L: FnMut(&T, &R)>(&mut self, batch: &Self::Storage, mut logic: L) {
        let vals = *self.at.vals.insert(self.at.vals(&batch.parts));
        if vals.val == vals.end {
            return;
        }
        // Most values have one update, and so need no loop.
        let chunk = &batch.parts[vals.part].chunk;
        if chunk.vals as usize == chunk.len()
            && vals.val + 1 < chunk.len()
            && batch.since.is_empty()
        {
            let (time, diff) = <(T, R)>::read(&mut chunk.view().source(Self::TIME_LANE, vals.val));
            return logic(&time, &diff);
        }
        Self::map_all_times(batch, vals, logic);
    }

    #[inline]
    fn step_key(&mut self, batch: &Self::Storage) {
        let Some(part) = batch.parts.get(self.at.key_part) else { return };
        self.at.key += 1;
        if self.at.key == part.chunk.keys as usize {
            self.at.next_part_of_keys(&batch.parts);
        }
        self.at.vals = Some(self.at.first_vals(&batch.parts));
    }

    #[inline(always)]
    fn seek_key(&mut self, batch: &Self::Storage, key: Ref<'_, K>) {
        self.at.vals = None;
        if !Leading::<K>::IS_INT {
            return self.at.seek_by_comparing::<K>(&batch.parts, key);
        }
        let word = Leading::<K>::of(key);
        if word > self.at.floor {
            self.at.seek_word::<K>(&batch.parts, word);
        }
        if K::LANES > 1 && word >= self.at.floor {
            self.at.seek_by_comparing::<K>(&batch.parts, key);
        }
    }

    #[inline(always)]
    fn step_val(&mut self, batch: &Self::Storage) {
        let vals = self.at.vals.insert(self.at.vals(&batch.parts));
        vals.val += usize::from(vals.val < vals.end);
        vals.follow(&batch.parts);
    }

    fn seek_val(&mut self, batch: &Self::Storage, val: Ref<'_, V>) {
        let vals = self.at.vals.insert(self.at.vals(&batch.parts));
        while vals.val < vals.end {
            let view = batch.parts[vals.part].chunk.view();
            vals.val =
                gallop(vals.val..vals.end, |index| is_less::<V>(view, Self::VAL_LANE, index, val));
            if vals.val < vals.end {
                return;
            }
            vals.follow(&batch.parts);
        }
    }

    fn rewind_keys(&mut self, batch: &Self::Storage) {
        *self = batch.cursor();
    }

    #[inline(always)]
    fn rewind_vals(&mut self, _batch: &Self::Storage) {
        self.at.vals = None;
    }
}
