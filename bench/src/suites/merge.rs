//! One `Merger::merge` of two sorted chains.

use colmerge::ColumnData;
use differential_dataflow::batcher::merge::{Merger, Sealer};
use fastrand::Rng;
use timely::container::{ContainerBuilder, PushInto};

use super::batch::plain_copy;
use crate::harness::{Contestant, Report, Role, timed};
use crate::inputs::{self, Update, churn, consolidated};
use crate::peers::columnation::{self, StackMerger, Stackable};
use crate::peers::{self, System, each_system};

type Sides<K, V> = [Vec<Update<K, V>>; 2];

struct Workload<K, V> {
    inputs: Vec<Sides<K, V>>,
    expected: Vec<Update<K, V>>,
}

impl<K, V> Workload<K, V> {
    /// Times a merge of the chains that `chain` makes.
    fn merge<M: Merger>(
        &self,
        turn: usize,
        chain: impl Fn(&[Update<K, V>]) -> Vec<M::Chunk>,
    ) -> (Vec<M::Chunk>, f64) {
        let [left, right] = &self.inputs[turn % self.inputs.len()];
        let (updates, left, right) = (left.len() + right.len(), chain(left), chain(right));
        let (mut merger, mut stash) = (M::default(), Vec::new());
        timed(updates, || {
            let mut output = Vec::with_capacity(left.len() + right.len());
            merger.merge(left, right, &mut output, &mut stash);
            output
        })
    }
}

fn contestant<S: System<K, V>, K: ColumnData, V: ColumnData>(
    workload: &Workload<K, V>,
) -> Contestant<'_> {
    // The input is sorted, so the chunker's output is a chain. Merging that with nothing gives it
    // the shape that the contestant's own merges do.
    let chain = |updates: &[Update<K, V>]| {
        let (mut chunker, mut settled) = (S::Chunker::default(), Vec::new());
        chunker.push_into(&mut updates.to_vec());
        let chunks = std::iter::from_fn(|| chunker.finish().map(std::mem::take)).collect();
        S::Merger::default().merge(chunks, Vec::new(), &mut settled, &mut Vec::new());
        settled
    };
    Contestant::new(S::NAME, S::ROLE, move |turn| {
        let (mut merged, cost) = workload.merge::<S::Merger>(turn.number, chain);
        if turn.check {
            let batch = S::Sealer::seal(&mut merged);
            assert!(
                peers::read::<S, K, V>(batch.as_ref()) == workload.expected,
                "{} is wrong",
                S::NAME
            );
        }
        cost
    })
}

/// `data` makes a record from its key and another number in the same range.
fn sides<K: ColumnData, V: ColumnData>(
    regime: &str,
    seed: usize,
    len: usize,
    data: fn(u64, u64) -> (K, V),
) -> Sides<K, V> {
    let side = |seed, len, keys: std::ops::Range<u64>, times| {
        consolidated(inputs::make(seed, len, |rng: &mut Rng, _, _| {
            let data = data(rng.u64(keys.clone()), rng.u64(keys.clone()));
            churn(rng, data, times)
        }))
    };
    let (left, right, n) = (2 * seed, 2 * seed + 1, len as u64);
    match regime {
        "mixed" => [side(left, len, 0..2 * n, 4), side(right, len, 0..2 * n, 4)],
        "collisions" => [side(left, len, 0..n / 4, 2), side(right, len, 0..n / 4, 2)],
        "disjoint" => [side(left, len, 0..n, 4), side(right, len, n..2 * n, 4)],
        "runs" => {
            let all = side(left, 2 * len, 0..2 * n, 4);
            [0, 1].map(|first| all.chunks(1000).skip(first).step_by(2).flatten().cloned().collect())
        }
        _ => {
            let (left, mut rng) = (side(left, len, 0..2 * n, 2), Rng::with_seed(seed as u64));
            let negated = left
                .iter()
                .filter(|_| rng.bool())
                .map(|(data, time, diff)| (data.clone(), *time, -diff));
            let right = consolidated(negated.chain(side(right, len / 2, 0..2 * n, 2)).collect());
            [left, right]
        }
    }
}

fn run<K: ColumnData + Stackable, V: ColumnData + Stackable>(
    report: &mut Report,
    topic: &'static str,
    sizes: &[usize],
    data: fn(u64, u64) -> (K, V),
) {
    // Disjoint chains merge in next to no time, which would swamp a mean over the rest.
    for regimes in [&["mixed", "collisions", "cancelling"][..], &["runs"], &["disjoint"]] {
        report.throughput_section();
        if regimes.len() > 1 {
            report.chart_as(topic);
        }
        for (regime, &len) in
            regimes.iter().flat_map(|regime| sizes.iter().map(move |len| (regime, len)))
        {
            let label = format!("{regime}, {}", inputs::size_label(len));
            if !report.wants(&label) {
                continue;
            }
            let inputs = inputs::rotation(2 * len, |seed| sides(regime, seed, len, data));
            let workload = &Workload { expected: consolidated(inputs[0].concat()), inputs };
            let mut contestants = each_system!(contestant(workload));
            contestants.push(Contestant::new(columnation::NAME, Role::Peer, |turn| {
                let chain =
                    |updates: &[_]| columnation::chain(&columnation::twins::<K, V>(updates));
                let (merged, cost) = workload.merge::<StackMerger<_>>(turn.number, chain);
                let updates = merged.iter().flat_map(|chunk| chunk.iter());
                assert!(!turn.check || updates.eq(&columnation::twins(&workload.expected)));
                cost
            }));
            contestants
                .push(plain_copy(|turn| workload.inputs[turn % workload.inputs.len()].concat()));
            report.row(&label, contestants);
        }
    }
}

pub fn integers(report: &mut Report) {
    run(report, "one merge of integers", &[1 << 10, 16 << 10, 256 << 10, 4 << 20], |key, val| {
        (key, val)
    });
}

pub fn rows(report: &mut Report) {
    run(report, "one merge of rows", &[1 << 10, 16 << 10, 256 << 10], |key, _| {
        (inputs::row(key), ())
    });
}
