//! Heap bytes, by a counting allocator. colmerge's figures include its worker's pool.

use colmerge::ColumnData;
use differential_dataflow::batcher::{Batcher, Extract};
use fastrand::Rng;
use timely::progress::frontier::AntichainRef;

use super::batch::CONTAINER_UPDATES;
use super::trace::Arrangement;
use crate::allocator::Meter;
use crate::harness::{Contestant, Report, Role, timed};
use crate::inputs::{self, Maker, Update, churn, insert, random_id, skewed, url, word};
use crate::peers::{Colmerge, System, each_system};

#[derive(Clone, Copy)]
enum Figure {
    /// In the batcher, before the extract.
    Held,
    /// The most at any moment of inserting and extracting.
    Peak,
    /// In a trace fed in several ticks and then fully merged.
    Trace,
    /// The same, less the pool that all a worker's arrangements share.
    TraceAlone,
}

fn measure<S: System<K, V>, K: ColumnData, V: ColumnData>(
    updates: &[Update<K, V>],
    figure: Figure,
) -> Contestant<'_> {
    const TICKS: usize = 16;
    let (name, role) = match figure {
        Figure::TraceAlone => ("less its pool", Role::Extra),
        _ => (S::NAME, S::ROLE),
    };
    Contestant::new(name, role, move |_| {
        let meter = Meter::start();
        let mut arrangement = Arrangement::<S, K, V>::new();
        let containers = updates.chunks(CONTAINER_UPDATES);
        let per_tick = containers.len() / TICKS;
        for (index, container) in containers.enumerate() {
            arrangement.batcher.insert(&mut container.to_vec());
            if matches!(figure, Figure::Trace | Figure::TraceAlone) && (index + 1) % per_tick == 0 {
                arrangement.tick(&mut Vec::new());
            }
        }
        let held = meter.live();
        (0..TICKS).for_each(|_| arrangement.tick(&mut Vec::new()));
        arrangement.compact();
        let bytes = match figure {
            Figure::Held => held,
            Figure::Peak => meter.peak(),
            Figure::Trace => meter.live(),
            Figure::TraceAlone => meter.live() - colmerge::context::pooled_bytes() as f64,
        };
        drop(meter);
        arrangement.check(updates);
        bytes / updates.len() as f64
    })
}

fn input<K: ColumnData, V: ColumnData>(
    report: &mut Report,
    figure: Figure,
    name: &str,
    maker: impl Maker<K, V>,
) {
    const LEN: usize = 2 << 20;
    if report.wants(name) {
        let mut updates = inputs::make(0, LEN, maker);
        if matches!(figure, Figure::Trace) {
            // An update may not be earlier than the tick that it arrives in.
            updates
                .iter_mut()
                .enumerate()
                .for_each(|(index, update)| update.1 += (16 * index / LEN) as u64);
        }
        let mut contestants = each_system!(measure(&updates, figure));
        if matches!(figure, Figure::Trace) {
            contestants.insert(1, measure::<Colmerge, K, V>(&updates, Figure::TraceAlone));
        }
        report.exact_row(name, contestants);
    }
}

fn idle<S: System<K, V>, K: ColumnData, V: ColumnData>(updates: &[Update<K, V>]) -> Contestant<'_> {
    Contestant::new(S::NAME, S::ROLE, move |_| {
        let meter = Meter::start();
        let arrange = |_| {
            let mut batcher = S::batcher();
            batcher.insert(&mut updates.to_vec());
            (batcher.extract(AntichainRef::new(&[1])).0, batcher)
        };
        let all: Vec<_> = (0..1000).map(arrange).collect();
        meter.live() / all.len() as f64
    })
}

/// Loads distinct `u32` pairs that are made as they are needed, and returns ns and peak bytes for each.
fn load(len: usize, metered: bool) -> f64 {
    let meter = metered.then(Meter::start);
    let (mut batcher, mut rng, mut container) =
        (<Colmerge as System<u32, u32>>::batcher(), Rng::with_seed(0), Vec::new());
    let (batch, nanos) = timed(len, || {
        for start in (0..len as u32).step_by(1000) {
            container.extend(
                (start..start + 1000).map(|index| insert(rng.u32(..len as u32 / 8), index)),
            );
            batcher.insert(&mut container);
        }
        batcher.extract(AntichainRef::new(&[1])).0
    });
    assert_eq!(batch.map(|batch| batch.footprint().records), Some(len));
    meter.map_or(nanos, |meter| meter.peak() / len as f64)
}

pub fn run(report: &mut Report) {
    for (figure, unit) in [
        (Figure::Held, "bytes an update held before the extract"),
        (Figure::Peak, "bytes an update at the peak of a load"),
        (Figure::Trace, "bytes an update in the compacted trace"),
    ] {
        report.section(unit);
        input(report, figure, "u32 edges", |rng: &mut Rng, _, len| {
            insert(rng.u32(..len as u32 / 8), rng.u32(..len as u32 / 8))
        });
        input(report, figure, "u64 mixed", |rng: &mut Rng, _, len| {
            churn(&mut rng.fork(), (rng.u64(..2 * len), rng.u64(..2 * len)), 4)
        });
        input(report, figure, "u64 hashes", |rng: &mut Rng, _, _| insert(rng.u64(..), rng.u64(..)));
        input(report, figure, "u64 skewed", |rng: &mut Rng, _, len| {
            insert(skewed(rng, len), rng.u64(..len))
        });
        input(report, figure, "short words", |rng: &mut Rng, _, len| {
            insert(word(rng.u64(..len)), ())
        });
        input(report, figure, "random ids", |rng: &mut Rng, _, len| {
            insert(random_id(rng.u64(..2 * len)), rng.u64(..len))
        });
        input(report, figure, "repeated URLs", |rng: &mut Rng, _, len| {
            insert(url(rng.u64(..len / 16)), rng.u64(..len))
        });
    }

    report.section("bytes an idle batcher and its batch");
    let updates = inputs::make(0, 10, |rng: &mut Rng, _, _| insert(rng.u64(..), rng.u64(..)));
    report.exact_row("1,000 of ten records", each_system!(idle(&updates)));

    report.section("growth of a load of u32 pairs");
    for len in [1_000_000, 10_000_000, 100_000_000] {
        let figure =
            |name, metered| Contestant::new(name, Role::Extra, move |_| load(len, metered));
        report.row(
            &format!("{len} updates"),
            vec![figure("ns an update", false), figure("peak bytes an update", true)],
        );
    }
}
