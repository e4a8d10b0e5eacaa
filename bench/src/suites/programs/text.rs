//! Programs keyed by strings.

use std::collections::HashMap;

use colmerge::prelude::*;
use differential_dataflow::operators::CountTotal;
use fastrand::Rng;

use super::{Dataflow, Flavour, Program, Rounds, digest};
use crate::inputs::{random_id, skewed, word};

/// Loads two million words, and then retracts half the lines in ten rounds.
pub struct WordCount(Rounds<String>);

impl WordCount {
    pub fn new() -> Self {
        let mut rng = Rng::with_seed(0);
        let mut line =
            || (0..10).map(|_| word(skewed(&mut rng, 200_000))).collect::<Vec<_>>().join(" ");
        let load: Vec<_> = (0..200_000).map(|_| (line(), 1)).collect();
        let retractions = load[..100_000]
            .chunks(10_000)
            .map(|lines| lines.iter().map(|(line, _)| (line.clone(), -1)).collect());
        Self([load.clone()].into_iter().chain(retractions).collect())
    }
}

impl Program for WordCount {
    fn build(&self, flavour: Flavour, dataflow: &mut Dataflow<'_>) {
        let lines = dataflow.input(&self.0);
        dataflow.output(match flavour {
            Flavour::Columnar => (lines.columnar())
                .flat_map_into(|line, words: &mut Writer<String>| {
                    line.to_str().split_ascii_whitespace().for_each(|word| words.push(word));
                })
                .count_total()
                .rows(),
            _ => on_stock!(flavour, {
                (lines.flat_map(|line| {
                    line.split_ascii_whitespace()
                        .map(|word| (word.to_owned(), ()))
                        .collect::<Vec<_>>()
                }))
                .arrange::<_, Keys<_, _, _>>(KeysBatcher::new)
                .count_total()
            }),
        });
    }

    fn model(&self) -> u64 {
        let mut counts = HashMap::<&str, isize>::new();
        for (line, diff) in self.0.iter().flatten() {
            line.split(' ').for_each(|word| *counts.entry(word).or_default() += diff);
        }
        digest(counts.into_iter().filter(|(_, count)| *count != 0).map(|entry| (entry, 1)))
    }
}

/// Joins a million orders, in five rounds, to their customers' regions.
pub struct Join {
    regions: Rounds<(String, u32)>,
    orders: Rounds<(String, u64)>,
}

impl Join {
    pub fn new() -> Self {
        const CUSTOMERS: u64 = 200_000;
        let mut rng = Rng::with_seed(0);
        let regions = vec![(0..CUSTOMERS).map(|id| ((random_id(id), rng.u32(..50)), 1)).collect()];
        let mut round = || {
            (0..200_000)
                .map(|_| ((random_id(rng.u64(..CUSTOMERS)), rng.u64(..100_000)), 1))
                .collect()
        };
        Self { regions, orders: (0..5).map(|_| round()).collect() }
    }
}

impl Program for Join {
    fn build(&self, flavour: Flavour, dataflow: &mut Dataflow<'_>) {
        let (regions, orders) = (dataflow.input(&self.regions), dataflow.input(&self.orders));
        dataflow.output(match flavour {
            Flavour::Columnar => orders
                .columnar()
                .join_map(regions.columnar(), |_, &amount, &region| (region, amount))
                .rows(),
            _ => on_stock!(flavour, {
                let regions = regions.arrange::<_, Vals<_, _, _, _>>(ValsBatcher::new);
                let orders = orders.arrange::<_, Vals<_, _, _, _>>(ValsBatcher::new);
                orders.join_core(regions, |_, &amount, &region| Some((region, amount)))
            }),
        });
    }

    fn model(&self) -> u64 {
        let regions: HashMap<_, _> =
            self.regions[0].iter().map(|((id, region), _)| (id, *region)).collect();
        digest(
            self.orders
                .iter()
                .flatten()
                .map(|((id, amount), diff)| ((regions[id], *amount), *diff)),
        )
    }
}
