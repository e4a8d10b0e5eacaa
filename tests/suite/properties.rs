//! One model-based suite, run for every type and with chunks small enough to be crossed often.

use colmerge::columnar::{Borrow, Index};
use colmerge::{
    BatchMerger, Column, ColumnChunker, ColumnData, ColumnDiff, ColumnMerger, ColumnTime, ValBatch,
};
use differential_dataflow::batcher::merge::Extractor;
use differential_dataflow::difference::{Abelian, Present};
use differential_dataflow::dynamic::pointstamp::PointStamp;
use differential_dataflow::trace::implementations::spine_fueled::{Merger, SpineBatch};
use differential_dataflow::trace::{Cursor, Navigable};
use timely::bytes::arc::BytesMut;
use timely::container::{ContainerBuilder, PushInto};
use timely::dataflow::channels::ContainerBytes;
use timely::order::Product;
use timely::progress::Antichain;

use crate::model::{self, Both, Update, consolidated, flatten, minimal_times, read, sorted};
use crate::random::{Gen, Random};

/// A time near the start of its lattice, so that times are often comparable and often equal.
pub trait SmallTime: ColumnTime {
    fn small(g: &mut Gen) -> Self;
}

impl SmallTime for u64 {
    fn small(g: &mut Gen) -> Self {
        g.rng.u64(..6) << if g.rng.u8(..8) == 0 { 10 } else { 0 }
    }
}

impl<A: SmallTime, B: SmallTime> SmallTime for Product<A, B> {
    fn small(g: &mut Gen) -> Self {
        Product::new(A::small(g), B::small(g))
    }
}

impl SmallTime for PointStamp<u64> {
    fn small(g: &mut Gen) -> Self {
        PointStamp::new((0..g.rng.usize(..4)).map(|_| g.rng.u64(..3)).collect())
    }
}

pub trait SmallDiff: ColumnDiff {
    fn small(g: &mut Gen) -> Self;
    /// The diff that cancels this one, if there is one.
    fn opposite(&self) -> Self;
}

fn negated<R: Abelian>(mut diff: R) -> R {
    diff.negate();
    diff
}

macro_rules! small_diff {
    ($($type:ty, |$g:pat_param| $small:expr, $opposite:expr;)*) => {$(
        impl SmallDiff for $type {
            fn small($g: &mut Gen) -> Self {
                $small
            }

            fn opposite(&self) -> Self {
                $opposite(self.clone())
            }
        }
    )*};
}

small_diff! {
    i64, |g| g.rng.i64(-2..=2), negated;
    (isize, i128), |g| (g.rng.isize(-1..=1), g.rng.i128(-1..=1) << 70), negated;
    Vec<i32>, |g| vec![g.rng.i32(-1..=1), g.rng.i32(-1..=1)], negated;
    Present, |_| Present, std::convert::identity;
}

struct Suite<K, V, T, R> {
    g: Gen,
    most: usize,
    /// Every update made so far, for later ones to repeat or retract.
    earlier: Vec<Update<K, V, T, R>>,
}

impl<K, V, T, R> Suite<K, V, T, R>
where
    K: ColumnData + Random,
    V: ColumnData + Random,
    T: SmallTime,
    R: SmallDiff,
{
    fn updates(&mut self) -> Vec<Update<K, V, T, R>> {
        let Self { g, most, earlier } = self;
        let len = g.rng.usize(..=*most) >> g.rng.u32(..3).pow(2);
        let (novel, one_time) = (g.rng.u8(..), g.rng.bool().then(|| T::small(g)));
        let start = earlier.len();
        for _ in 0..len {
            let time = one_time.clone().unwrap_or_else(|| T::small(g));
            let mut update = ((g.any(), g.any()), time, R::small(g));
            if let Some(old) = g.rng.choice(earlier.iter()).filter(|_| g.rng.u8(..) > novel) {
                match g.rng.u8(..4) {
                    0 => update.0.0 = old.0.0.clone(),
                    1 => update.0 = old.0.clone(),
                    _ => update = (old.0.clone(), old.1.clone(), old.2.opposite()),
                }
            }
            earlier.push(update);
        }
        let mut updates = earlier[start..].to_vec();
        match g.rng.u8(..6) {
            0 => updates.sort(),
            1 => updates.sort_by(|left, right| right.cmp(left)),
            _ => {}
        }
        updates
    }

    /// Two sets of updates: interleaved, or in long runs that may share the update where they meet.
    fn two_sides(&mut self) -> [Vec<Update<K, V, T, R>>; 2] {
        let sides = [self.updates(), self.updates()];
        if self.g.rng.bool() {
            return sides;
        }
        let (all, mut sides) = (consolidated(sides.concat()), [Vec::new(), Vec::new()]);
        for (index, run) in all.chunks(self.g.rng.usize(1..=all.len().max(1))).enumerate() {
            sides[index % 2].extend_from_slice(run);
            if self.g.rng.bool() {
                sides[1 - index % 2].extend(run.last().cloned());
            }
        }
        sides
    }

    fn frontier(&mut self) -> Antichain<T> {
        (0..self.g.rng.usize(1..4)).map(|_| T::small(&mut self.g)).collect()
    }

    fn references_order_and_round_trip_as_values_do(&mut self) {
        let keys: Vec<K> = self.g.list(40);
        let columns = K::as_columns(&keys);
        let mut bytes = Vec::new();
        keys.iter().cloned().collect::<Column<K>>().into_bytes(&mut bytes);
        let column = Column::<K>::decode(BytesMut::from(bytes).freeze()).unwrap();
        assert_eq!(column.len(), keys.len());
        for (left, left_ref) in keys.iter().zip(column.iter()) {
            assert_eq!(K::into_owned(left_ref), *left);
            let mut overwritten = keys[0].clone();
            overwritten.copy_from(left_ref);
            assert_eq!(overwritten, *left);
            for (right, right_ref) in keys.iter().zip(columns.borrow().into_index_iter()) {
                let (left_ref, right_ref) = (K::reborrow(left_ref), K::reborrow(right_ref));
                assert_eq!(left_ref.cmp(&right_ref), left.cmp(right));
                assert_eq!(left_ref == right_ref, left == right);
            }
        }
    }

    fn chunker(&mut self) {
        let (mut chunker, mut given, mut taken) =
            (ColumnChunker::default(), Vec::new(), Vec::new());
        for _ in 0..3 {
            let mut updates = self.updates();
            given.extend_from_slice(&updates);
            match self.g.rng.bool() {
                true => chunker.push_into(&mut updates),
                false => chunker.push_into(&mut updates.into_iter().collect::<Column<_>>()),
            }
            taken.extend(std::iter::from_fn(|| chunker.extract().map(std::mem::take)));
        }
        taken.extend(std::iter::from_fn(|| chunker.finish().map(std::mem::take)));
        for chunk in &taken {
            assert!(chunk.updates().eq(consolidated(chunk.updates())));
        }
        assert_eq!(consolidated(flatten(&taken)), consolidated(given));
    }

    fn merge_and_extract(&mut self) {
        let [left, right] = self.two_sides();
        let expected = consolidated([&left[..], &right[..]].concat());
        let merged = model::merged(model::chain(left), model::chain(right));
        assert_eq!(flatten(&merged), expected);

        let (upper, mut frontier) = (self.frontier(), Antichain::new());
        let (mut ready, mut kept) = (Vec::new(), Vec::new());
        let mut merger = ColumnMerger::default();
        merger.extract(
            merged,
            upper.borrow(),
            &mut frontier,
            &mut ready,
            &mut kept,
            &mut Vec::new(),
        );
        let (future, due): (Vec<_>, Vec<_>) =
            expected.into_iter().partition(|u| upper.less_equal(&u.1));
        assert_eq!(flatten(&ready), due);
        assert_eq!(flatten(&kept), future);
        assert_eq!(sorted(&frontier), minimal_times(&future));
    }

    fn batcher(&mut self) {
        let (mut batchers, mut held) = (Both::new(), Vec::<Update<K, V, T, R>>::new());
        for round in 0..8 {
            let mut updates = self.updates();
            if self.g.rng.u8(..3) == 0 {
                // Retracts all of the earliest updates but perhaps one, to move the frontier.
                let earliest = minimal_times(&held);
                let doomed = held.iter().filter(|update| earliest.contains(&update.1));
                updates = doomed
                    .map(|(data, time, diff)| (data.clone(), time.clone(), diff.opposite()))
                    .collect();
                self.g.rng.shuffle(&mut updates);
                updates.truncate(updates.len().saturating_sub(self.g.rng.usize(..2)));
            }
            held.extend_from_slice(&updates);
            match self.g.rng.bool() {
                true => batchers.insert(updates),
                false => batchers.insert(updates.into_iter().collect::<Column<_>>()),
            }
            let upper = match self.g.rng.u8(..4) {
                _ if round == 7 => Antichain::new(),
                0 => continue,
                1 => Antichain::from_elem(T::minimum()),
                _ => self.frontier(),
            };
            let due: Vec<_>;
            (held, due) = consolidated(held).into_iter().partition(|u| upper.less_equal(&u.1));
            let extracted = batchers.extract(&upper);
            assert_eq!(extracted.batch, due);
            assert_eq!(extracted.frontier, minimal_times(&held));
        }
    }

    fn batch_merges(&mut self) {
        let [mut expected, mut next] = self.two_sides();
        let (mut batch, mut since) =
            (model::batch(expected.clone()), Antichain::from_elem(T::minimum()));
        for _ in 0..3 {
            let (Some(left), Some(right)) = (batch, model::batch(next.clone())) else { return };
            if self.g.rng.u8(..4) > 0 {
                since = differential_dataflow::lattice::antichain_join(&since, &self.frontier());
            }
            let mut merger = BatchMerger::new(&left, &right, since.borrow());
            let (mut fuel, mut spent) = (0, 0);
            while fuel <= 0 {
                fuel = self.g.rng.isize(1..self.most as isize);
                spent += fuel as usize;
                merger.work(&left, &right, &mut fuel);
            }
            assert!(spent - fuel as usize <= left.len() + right.len());
            batch = merger.done();

            expected.append(&mut next);
            expected.iter_mut().for_each(|update| update.1.advance_by(since.borrow()));
            expected = consolidated(expected);
            assert_eq!(read(batch.as_ref()), expected);
            assert_eq!(batch.as_ref().map_or(0, SpineBatch::len), expected.len());
            batch.iter().for_each(|batch| self.cursor(batch, &expected));
            next = self.updates();
        }
    }

    /// Moves a cursor at random beside an index into the expected updates.
    fn cursor(&mut self, batch: &ValBatch<K, V, T, R>, updates: &[Update<K, V, T, R>]) {
        let keys: Vec<Vec<_>> = (updates.chunk_by(|left, right| left.0.0 == right.0.0))
            .map(|key| key.chunk_by(|left, right| left.0 == right.0).collect())
            .collect();
        let (mut cursor, mut key, mut val) = (batch.cursor(), 0, 0);
        for _ in 0..120 {
            let vals = keys.get(key).map_or(&[][..], |vals| vals);
            assert_eq!(
                cursor.get_key(batch).map(K::into_owned),
                vals.first().map(|val| val[0].0.0.clone())
            );
            assert_eq!(
                cursor.get_val(batch).map(V::into_owned),
                vals.get(val).map(|val| val[0].0.1.clone())
            );
            let mut expected = vals.get(val).into_iter().copied().flatten();
            cursor.map_times(batch, |time, diff| {
                assert_eq!(
                    expected.next().map(|update| (&update.1, &update.2)),
                    Some((time, diff))
                );
            });
            assert!(expected.next().is_none());

            let g = &mut self.g;
            let near = g.rng.choice(vals).filter(|_| g.rng.bool()).map(|val| &val[0]);
            let target = near.or(g.rng.choice(&self.earlier)).unwrap().0.clone();
            let columns = <(K, V) as colmerge::Columnar>::as_columns([&target]);
            let (key_ref, val_ref) = columns.borrow().get(0);
            match g.rng.u8(..12) {
                0 | 1 => {
                    cursor.step_key(batch);
                    (key, val) = (key + 1, 0);
                }
                2 | 3 => {
                    cursor.seek_key(batch, key_ref);
                    (key, val) = (key.max(keys.partition_point(|key| key[0][0].0.0 < target.0)), 0);
                }
                4..=6 => {
                    cursor.step_val(batch);
                    val += 1;
                }
                7..=9 => {
                    cursor.seek_val(batch, val_ref);
                    val = val.max(vals.partition_point(|val| val[0].0.1 < target.1));
                }
                10 => {
                    cursor.rewind_vals(batch);
                    val = 0;
                }
                _ => {
                    cursor.rewind_keys(batch);
                    (key, val) = (0, 0);
                }
            }
        }
    }
}

/// `COLMERGE_SEEDS` asks for more seeds than usual.
pub fn seeds() -> u64 {
    std::env::var("COLMERGE_SEEDS").map_or(30, |seeds| seeds.parse().expect("a number"))
}

/// Runs every property on one type of update.
pub fn check<K: ColumnData + Random, V: ColumnData + Random, T: SmallTime, R: SmallDiff>() {
    // Each target with the most updates in a container: from a record a chunk to a radix pass.
    const SCALES: [(usize, usize); 5] =
        [(1, 25), (1 << 10, 120), (6 << 10, 400), (64 << 10, 1500), (2 << 20, 1500)];
    for seed in 0..seeds() {
        let (target, most) = SCALES[seed as usize % SCALES.len()];
        println!("seed {seed}");
        colmerge::context::set_target_bytes(target);
        let mut suite = Suite::<K, V, T, R> { g: Gen::new(seed), most, earlier: Vec::new() };
        suite.references_order_and_round_trip_as_values_do();
        suite.chunker();
        suite.merge_and_extract();
        suite.batcher();
        suite.batch_merges();
    }
}
