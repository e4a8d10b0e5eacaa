//! Ticks of a batcher that holds updates in the future.

use colmerge::ColumnData;
use differential_dataflow::batcher::{Batcher, Extract};
use fastrand::Rng;
use timely::progress::frontier::AntichainRef;

use crate::harness::{Contestant, Report, timed};
use crate::inputs::{self, Update, consolidated};
use crate::peers::{self, System, each_system};

/// What is inserted before the first tick, and at each one.
struct Workload<'a, K, V> {
    parked: &'a [Update<K, V>],
    tick: &'a dyn Fn(u64) -> Vec<Update<K, V>>,
    /// The updates that a tick makes due.
    due: &'a dyn Fn(u64) -> Vec<Update<K, V>>,
}

fn ticks<'a, S: System<K, V>, K: ColumnData, V: ColumnData>(
    workload: &'a Workload<'a, K, V>,
) -> Contestant<'a> {
    let mut state = None;
    Contestant::new(S::NAME, S::ROLE, move |turn| {
        let (batcher, now) = state.get_or_insert_with(|| {
            let mut batcher = S::batcher();
            batcher.insert(&mut workload.parked.to_vec());
            batcher.extract(AntichainRef::new(&[0]));
            (batcher, 0)
        });
        // As many ticks as fit in a while, so that a rare, costly one is part of the mean.
        let (mut count, mut total) = (0, 0.0);
        while total < 100_000.0 && count < 10_000 {
            let mut updates = (workload.tick)(*now);
            let (batch, micros) = timed(1000, || {
                batcher.insert(&mut updates);
                batcher.extract(AntichainRef::new(&[*now + 1])).0
            });
            assert!(
                !turn.check
                    || peers::read::<S, K, V>(batch.as_ref()) == consolidated((workload.due)(*now))
            );
            (count, total, *now) = (count + 1, total + micros, *now + 1);
        }
        total / f64::from(count)
    })
}

pub fn run(report: &mut Report) {
    report.section("µs a tick");
    for parked in [1_000, 10_000, 100_000, 1_000_000, 10_000_000] {
        let label = format!("one update, {parked} parked");
        if report.wants(&label) {
            let future = |rng: &mut Rng, _, len| {
                ((rng.u64(..len), rng.u64(..len)), (1 << 40) + rng.u64(..len), 1)
            };
            let tick = |now| vec![((now, now), now, 1)];
            let workload =
                Workload { parked: &inputs::make(0, parked, future), tick: &tick, due: &tick };
            report.row(&label, each_system!(ticks(&workload)));
        }
    }

    report.section("µs a tick");
    for (per_tick, width) in [(100, 10), (100, 1_000), (100, 10_000), (1_000, 1_000), (10_000, 100)]
    {
        let label = format!("sliding window, {per_tick} a tick for {width} ticks");
        if !report.wants(&label) {
            continue;
        }
        // The records that leave at time `leaving`, as updates at `time`.
        let records = |leaving: u64, time, diff| {
            inputs::make(leaving as usize, per_tick, |rng: &mut Rng, _, _| {
                ((rng.u64(..1 << 20), rng.u64(..1 << 20)), time, diff)
            })
        };
        let parked: Vec<_> = (0..width).flat_map(|time| records(time, time, -1)).collect();
        let tick =
            |now| [records(now + width, now, 1), records(now + width, now + width, -1)].concat();
        let due = |now| [records(now + width, now, 1), records(now, now, -1)].concat();
        let workload = Workload { parked: &parked, tick: &tick, due: &due };
        report.row(&label, each_system!(ticks(&workload)));
    }
}
