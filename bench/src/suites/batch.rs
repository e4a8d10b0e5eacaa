//! Insert everything, then extract once.

use colmerge::{Column, ColumnData, Row};
use differential_dataflow::batcher::{Batcher, Extract};
use fastrand::Rng;
use timely::progress::frontier::AntichainRef;

use crate::harness::{Contestant, Report, Role, timed};
use crate::inputs::{
    self, Maker, Update, churn, consolidated, count_label, insert, random_id, skewed, url, word,
};
use crate::peers::{self, Colmerge, System, columnation, each_system};

/// The length of the containers that DD's input sessions send.
pub const CONTAINER_UPDATES: usize = 1024;

/// Inputs of the same size to take turns with, and the model's output for the first.
pub struct Workload<K, V> {
    inputs: Vec<Vec<Update<K, V>>>,
    pub expected: Vec<Update<K, V>>,
    container_updates: usize,
}

impl<K: ColumnData, V: ColumnData> Workload<K, V> {
    pub fn new(inputs: Vec<Vec<Update<K, V>>>, container_updates: usize) -> Self {
        Self { expected: consolidated(inputs[0].clone()), inputs, container_updates }
    }

    fn input(&self, turn: usize) -> &[Update<K, V>] {
        &self.inputs[turn % self.inputs.len()]
    }

    pub fn containers<C>(&self, turn: usize, container: impl Fn(&[Update<K, V>]) -> C) -> Vec<C> {
        self.input(turn).chunks(self.container_updates).map(container).collect()
    }

    /// Times a batcher on containers of any type.
    fn contestant<S, C>(
        &self,
        name: &'static str,
        role: Role,
        container: fn(&[Update<K, V>]) -> C,
    ) -> Contestant<'_>
    where
        S: System<K, V, Batcher: Batcher<C>>,
        C: 'static,
    {
        Contestant::new(name, role, move |turn| {
            let mut containers = self.containers(turn.number, container);
            let (batch, cost) = timed(self.input(turn.number).len(), || {
                let mut batcher = S::batcher();
                containers.iter_mut().for_each(|container| batcher.insert(container));
                batcher.extract(AntichainRef::new(&[u64::MAX])).0
            });
            assert!(
                !turn.check || peers::read::<S, K, V>(batch.as_ref()) == self.expected,
                "{name} is wrong"
            );
            cost
        })
    }

    pub fn contestants(&self) -> Vec<Contestant<'_>> {
        fn from_vecs<S: System<K, V>, K: ColumnData, V: ColumnData>(
            workload: &Workload<K, V>,
        ) -> Contestant<'_> {
            workload.contestant::<S, _>(S::NAME, S::ROLE, <[_]>::to_vec)
        }
        let mut contestants = each_system!(from_vecs(self));
        let column = |updates: &[_]| updates.iter().cloned().collect::<Column<_>>();
        contestants.insert(1, self.contestant::<Colmerge, _>("from Column", Role::Extra, column));
        contestants.push(Contestant::new("one sort", Role::Extra, |turn| {
            let mut updates = self.input(turn.number).to_vec();
            timed(updates.len(), || updates.sort_unstable()).1
        }));
        contestants.push(plain_copy(|turn| self.input(turn).to_vec()));
        contestants
    }
}

/// Times a copy of the columns of some updates.
pub fn plain_copy<'a, K: ColumnData, V: ColumnData>(
    updates: impl Fn(usize) -> Vec<Update<K, V>> + 'a,
) -> Contestant<'a> {
    Contestant::new("plain copy", Role::Limit, move |turn| {
        let column: Column<_> = updates(turn.number).into_iter().collect();
        let mut copy = column.clone();
        timed(column.len(), || copy.clone_from(&column)).1
    })
}

fn sizes<K: ColumnData, V: ColumnData>(
    report: &mut Report,
    name: &str,
    sizes: &[usize],
    maker: impl Maker<K, V>,
) {
    for &len in sizes {
        let label = format!("{name}, {}", count_label(len));
        if report.wants(&label) {
            let inputs = inputs::rotation(len, |seed| inputs::make(seed, len, &maker));
            report.row(&label, Workload::new(inputs, CONTAINER_UPDATES).contestants());
        }
    }
}

pub fn integers(report: &mut Report) {
    const SIZES: &[usize] = &[512, 16 << 10, 256 << 10, 2 << 20];
    let pair = |rng: &mut Rng, range| (rng.u64(..range), rng.u64(..range));
    let with = |rng: &mut Rng, key: u64, len| {
        let val = rng.u64(..len);
        churn(rng, (key, val), 4)
    };
    report.section("ns an update");
    report.chart_as("batching integers");
    sizes(report, "mixed", SIZES, |rng: &mut Rng, _, len| {
        churn(&mut rng.fork(), pair(rng, 2 * len), 4)
    });
    sizes(report, "collisions", SIZES, |rng: &mut Rng, _, len| {
        churn(&mut rng.fork(), pair(rng, len / 4), 2)
    });
    sizes(report, "repeats", SIZES, |rng: &mut Rng, _, len| {
        churn(&mut rng.fork(), (rng.u64(..len / 16), 0u64), 2)
    });
    sizes(report, "disjoint", SIZES, |rng: &mut Rng, index, len| {
        let key = index / 1024 * 1024 + rng.u64(..1024);
        with(rng, key, len)
    });
    sizes(report, "sorted", SIZES, |rng: &mut Rng, index, len| with(rng, index, len));
    sizes(report, "nearly sorted", SIZES, |rng: &mut Rng, index, len| {
        let key = if rng.u8(..100) == 0 { rng.u64(..len) } else { index };
        with(rng, key, len)
    });
    sizes(report, "reversed", SIZES, |rng: &mut Rng, index, len| with(rng, len - index, len));
    sizes(report, "hashes", SIZES, |rng: &mut Rng, _, _| insert(rng.u64(..), rng.u64(..)));
    sizes(report, "skewed", SIZES, |rng: &mut Rng, _, len| {
        insert(skewed(rng, len), rng.u64(..len))
    });
    sizes(report, "epoch times", SIZES, |rng: &mut Rng, index, len| {
        (pair(rng, len), 1_800_000_000_000 + index / 8, 1)
    });
    sizes(report, "signed outliers", SIZES, |rng: &mut Rng, _, len| {
        let key =
            if rng.u16(..1000) == 0 { rng.i64(..) } else { rng.i64(-(len as i64)..len as i64) };
        insert(key, rng.i64(-100..100))
    });
    sizes(report, "u32 pairs", SIZES, |rng: &mut Rng, _, len| {
        insert(rng.u32(..len as u32 / 8), rng.u32(..len as u32 / 8))
    });
    sizes(report, "composite values", SIZES, |rng: &mut Rng, _, len| {
        insert(
            rng.u64(..len / 4),
            (rng.u16(..50), rng.i64(-100_000..100_000), rng.u32(..), rng.bool()),
        )
    });
}

#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Customer {
    region: u16,
    name: String,
    referrer: Option<u64>,
}

#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Login,
    View { page: String, seconds: Option<u32> },
    Purchase(u64),
}

pub fn text(report: &mut Report) {
    const SIZES: &[usize] = &[512, 16 << 10, 128 << 10, 1 << 20];
    let fields = |rng: &mut Rng, len: u64| {
        (rng.u16(..20), word(rng.u64(..len)), rng.bool().then(|| rng.u64(..len)))
    };
    report.section("ns an update");
    report.chart_as("batching text and structs");
    sizes(report, "short words", SIZES, |rng: &mut Rng, _, len| insert(word(rng.u64(..len)), ()));
    sizes(report, "heavy repeats", SIZES, |rng: &mut Rng, _, len| {
        insert(word(skewed(rng, len / 16)), ())
    });
    sizes(report, "random ids", SIZES, |rng: &mut Rng, _, len| {
        insert(random_id(rng.u64(..2 * len)), rng.u64(..len))
    });
    sizes(report, "shared prefixes", SIZES, |rng: &mut Rng, _, len| {
        insert(url(rng.u64(..len)), rng.u64(..len))
    });
    sizes(report, "string values", SIZES, |rng: &mut Rng, _, len| {
        insert(rng.u64(..len / 8), random_id(rng.u64(..)))
    });
    sizes(report, "byte strings", SIZES, |rng: &mut Rng, _, len| {
        insert(rng.u128(..).to_be_bytes().to_vec(), word(rng.u64(..len)).into_bytes())
    });
    sizes(report, "derived struct", SIZES, |rng: &mut Rng, _, len| {
        let (region, name, referrer) = fields(rng, len);
        insert(Customer { region, name, referrer }, ())
    });
    sizes(report, "the same as a tuple", SIZES, |rng: &mut Rng, _, len| {
        insert(fields(rng, len), ())
    });
    sizes(report, "derived enum", SIZES, |rng: &mut Rng, _, len| {
        let event = match rng.u8(..4) {
            0 => Event::Login,
            1 => Event::Purchase(rng.u64(..len)),
            _ => Event::View {
                page: word(skewed(rng, 1000)),
                seconds: rng.bool().then(|| rng.u32(..600)),
            },
        };
        insert(rng.u64(..len / 16), event)
    });
}

pub fn rows(report: &mut Report) {
    const INSERT: u64 = 4096;
    let make = |seed, len, key: fn(&mut Rng, u64, u64) -> u64, times| {
        inputs::make(seed, len, |rng: &mut Rng, index, len| {
            let row = inputs::row(key(rng, index, len));
            churn(rng, (row, ()), times)
        })
    };
    report.throughput_section();
    report.chart_as("batching rows");
    for regime in ["mixed", "collisions", "disjoint", "sorted"] {
        for len in [1 << 10, 16 << 10, 256 << 10] {
            let label = format!("{regime}, {}", inputs::size_label(len));
            if !report.wants(&label) {
                continue;
            }
            let mixed = |seed| make(seed, len, |rng, _, len| rng.u64(..2 * len), 4);
            let inputs = inputs::rotation(len, |seed| match regime {
                "mixed" => mixed(seed),
                "collisions" => make(seed, len, |rng, _, len| rng.u64(..len / 4), 2),
                "disjoint" => {
                    make(seed, len, |rng, index, _| index / INSERT * INSERT + rng.u64(..INSERT), 4)
                }
                _ => consolidated(mixed(seed)),
            });
            let workload = Workload::<Row, ()>::new(inputs, INSERT as usize);
            let mut contestants = workload.contestants();
            contestants.push(Contestant::new(columnation::NAME, Role::Peer, |turn| {
                let mut containers = workload.containers(turn.number, columnation::twins);
                let (chain, cost) = timed(workload.input(turn.number).len(), || {
                    columnation::batch(&mut containers)
                });
                let updates = chain.iter().flat_map(|chunk| chunk.iter());
                assert!(!turn.check || updates.eq(&columnation::twins(&workload.expected)));
                cost
            }));
            report.row(&label, contestants);
        }
    }
}
