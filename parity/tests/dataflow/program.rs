//! Programs as data, built once from stock DD's operators and once from ours.

use colmerge::prelude::*;
use colmerge::{ColumnTime, Ref};
use differential_dataflow::AsCollection;
use differential_dataflow::operators::{CountTotal, Iterate, ThresholdTotal};
use timely::dataflow::operators::vec::Filter;
use timely::order::Product;

use crate::run::{Key, Pairs, Trial};

type Columns<'scope, T, K> = ColumnCollection<'scope, T, (K, u32)>;

/// A step from pairs to pairs. Those with two inputs take the program's second.
#[derive(Clone, Debug)]
pub enum Step {
    Map,
    MapInto,
    FlatMap,
    FlatMapInto,
    Filter,
    Inspect,
    Concat,
    Negate,
    Consolidate,
    Join,
    JoinMap,
    JoinInto,
    Semijoin,
    Antijoin,
    Reduce,
    Threshold,
    Distinct,
    Count,
    CountTotal,
    DistinctTotal,
    Iterate(Vec<Step>),
}

use Step::*;

pub const STEPS: [Step; 20] = [
    Map,
    MapInto,
    FlatMap,
    FlatMapInto,
    Filter,
    Inspect,
    Concat,
    Negate,
    Consolidate,
    Join,
    JoinMap,
    JoinInto,
    Semijoin,
    Antijoin,
    Reduce,
    Threshold,
    Distinct,
    Count,
    CountTotal,
    DistinctTotal,
];

pub fn random(rng: &mut fastrand::Rng, depth: u32) -> Vec<Step> {
    let step = |rng: &mut fastrand::Rng| match depth > 0 && rng.u8(..4) == 0 {
        true => Iterate(random(rng, depth - 1)),
        false => STEPS[rng.usize(..STEPS.len())].clone(),
    };
    (0..rng.usize(1..4)).map(|_| step(rng)).collect()
}

pub fn compare<K: Key>(trial: Trial, steps: Vec<Step>) -> usize {
    println!("{trial:?}: {steps:?}");
    trial.compare::<K, _>(move |[pairs, other]| {
        let ours = columnar(&steps, pairs.clone().columnar(), other.clone().columnar());
        [stock(&steps, pairs, other), ours.rows()]
    })
}

fn moved<K: Key>(key: &K, by: u32) -> K {
    K::from_id((key.id() * 3 + by) % 41)
}

fn moved_ref<K: Key>(key: Ref<'_, K>, by: u32) -> K {
    moved(&K::into_owned(key), by)
}

fn least_and_most(vals: &[(&u32, isize)], output: &mut Vec<(u32, isize)>) {
    output.extend([(*vals[0].0, 1), (vals[vals.len() - 1].0 + 1, vals[0].1.signum())]);
}

fn stock<'s, T: Depth, K: Key>(
    steps: &[Step],
    pairs: Pairs<'s, T, K>,
    other: Pairs<'s, T, K>,
) -> Pairs<'s, T, K> {
    steps.iter().fold(pairs, |pairs, step| {
        let other = other.clone();
        match step {
            Map => pairs.map(|(key, val)| (moved(&key, val), val)),
            MapInto => pairs.map(|(key, val)| (key, val / 2)),
            FlatMap | FlatMapInto => {
                pairs.flat_map(|(key, val)| (0..(val + 1) % 3).map(move |val| (key.clone(), val)))
            }
            Filter => pairs.filter(|(key, val)| (key.id() + val) % 3 > 0),
            Inspect => pairs,
            Concat => pairs.concat(other),
            Negate => pairs.negate(),
            Consolidate => pairs.consolidate(),
            Join => pairs.join(other).map(|(key, (left, right))| (key, (2 * left + right) % 5)),
            JoinMap => pairs.join_map(other, |key, left, right| (moved(key, *right), *left)),
            JoinInto => pairs
                .join(other)
                .filter(|(_, (left, right))| left != right)
                .map(|(key, vals)| (key, vals.1)),
            Semijoin => pairs.semijoin(other.map(|(key, _)| key)),
            Antijoin => pairs.antijoin(other.map(|(key, _)| key).distinct()),
            Reduce => pairs.reduce(|_, vals, output| least_and_most(vals, output)),
            Threshold => pairs.threshold(|(_, val), count| (count + *val as isize) % 3),
            Distinct => pairs.distinct(),
            Count => pairs.map(|(key, _)| key).count().map(|(key, count)| (key, count as u32 % 7)),
            CountTotal | DistinctTotal | Iterate(_) => T::stock(step, pairs, other),
        }
    })
}

fn columnar<'s, T: Depth, K: Key>(
    steps: &[Step],
    pairs: Columns<'s, T, K>,
    other: Columns<'s, T, K>,
) -> Columns<'s, T, K> {
    steps.iter().fold(pairs, |pairs, step| {
        let other = other.clone();
        match step {
            Map => pairs.map(|(key, &val)| (moved_ref(key, val), val)),
            MapInto => {
                pairs.map_into(|(key, val), out: &mut Writer<(K, u32)>| out.push((key, val / 2)))
            }
            FlatMap => pairs.flat_map(|(key, val)| {
                Vec::from_iter((0..(val + 1) % 3).map(|val| (K::into_owned(key), val)))
            }),
            FlatMapInto => pairs.flat_map_into(|(key, val), out: &mut Writer<(K, u32)>| {
                (0..(val + 1) % 3).for_each(|val| out.push((key, val)))
            }),
            Filter => pairs.filter(|(key, val)| (K::into_owned(key).id() + val) % 3 > 0),
            Inspect => pairs.inspect(|(_, _, diff)| assert!(*diff > isize::MIN)),
            Concat => pairs.concat(other),
            Negate => pairs.negate(),
            Consolidate => pairs.consolidate(),
            Join => pairs
                .join(other)
                .map(|(key, (left, right))| (K::into_owned(key), (2 * left + right) % 5)),
            JoinMap => pairs.join_map(other, |key, &left, &right| (moved_ref(key, right), left)),
            JoinInto => pairs.join_into(other, |key, left, right, out: &mut Writer<(K, u32)>| {
                if left != right {
                    out.push((key, right));
                }
            }),
            Semijoin => pairs.semijoin(keys(other)),
            Antijoin => pairs.antijoin(keys(other).distinct()),
            Reduce => pairs.reduce(|_, vals, output| least_and_most(vals, output)),
            Threshold => pairs.threshold(|(_, val), count| (count + *val as isize) % 3),
            Distinct => pairs.distinct(),
            Count => small_counts(keys(pairs).count()),
            CountTotal | DistinctTotal | Iterate(_) => T::columnar(step, pairs, other),
        }
    })
}

fn keys<T: ColumnTime, K: Key>(pairs: Columns<'_, T, K>) -> ColumnCollection<'_, T, K> {
    pairs.map(|(key, _)| K::into_owned(key))
}

fn small_counts<T: ColumnTime, K: Key>(
    counts: ColumnCollection<'_, T, (K, isize)>,
) -> Columns<'_, T, K> {
    counts.map(|(key, count)| (K::into_owned(key), count as u32 % 7))
}

/// Ends a loop after a few rounds, whatever its body does.
fn early_rounds<T: ColumnTime, K: Key>(
    pairs: Pairs<'_, Product<T, u64>, K>,
) -> Pairs<'_, Product<T, u64>, K> {
    pairs.inner.filter(|(_, time, _)| time.inner < 3).as_collection()
}

/// The steps that only some scopes allow. The others pass them over.
trait Depth: ColumnTime {
    fn stock<'s, K: Key>(
        _: &Step,
        pairs: Pairs<'s, Self, K>,
        _: Pairs<'s, Self, K>,
    ) -> Pairs<'s, Self, K> {
        pairs
    }

    fn columnar<'s, K: Key>(
        _: &Step,
        pairs: Columns<'s, Self, K>,
        _: Columns<'s, Self, K>,
    ) -> Columns<'s, Self, K> {
        pairs
    }
}

macro_rules! depth {
    ($time:ty, |$pairs:ident| $($step:pat => $stock:expr, $columnar:expr;)*) => {
        impl Depth for $time {
            fn stock<'s, K: Key>(step: &Step, $pairs: Pairs<'s, Self, K>, other: Pairs<'s, Self, K>) -> Pairs<'s, Self, K> {
                match step {
                    $($step => $stock,)*
                    Iterate(body) => $pairs.iterate(|scope, pairs| {
                        early_rounds(stock(body, pairs, other.enter(scope)).distinct())
                    }),
                    _ => $pairs,
                }
            }

            fn columnar<'s, K: Key>(step: &Step, $pairs: Columns<'s, Self, K>, other: Columns<'s, Self, K>) -> Columns<'s, Self, K> {
                match step {
                    $($step => $columnar,)*
                    Iterate(body) => $pairs.iterate(|scope, pairs| {
                        early_rounds(columnar(body, pairs, other.enter(scope)).distinct().rows()).columnar()
                    }),
                    _ => $pairs,
                }
            }
        }
    };
}

depth! { u64, |pairs|
    CountTotal => pairs.map(|(key, _)| key).count_total().map(|(key, count)| (key, count as u32 % 7)),
        small_counts(keys(pairs).count_total());
    DistinctTotal => pairs.distinct_total(), pairs.distinct_total();
}
depth! { Product<u64, u64>, |pairs| }
impl Depth for Product<Product<u64, u64>, u64> {}
