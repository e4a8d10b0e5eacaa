//! An arrangement far larger than its memory budget, beside the same with none.

use std::cell::Cell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use colmerge::context;
use colmerge::prelude::*;
use differential_dataflow::trace::TraceReader;
use fastrand::Rng;
use timely::progress::frontier::AntichainRef;

use crate::allocator::Meter;
use crate::harness::{Contestant, Report, Role, timed};

const MIB: usize = 1 << 20;
const BUDGET: usize = 256 * MIB;
/// Pairs of random `u64`s: 4 GiB.
const UPDATES: usize = 256 << 20;
/// The join looks up one key in so many.
const LOOKUP_STEP: usize = 1000;

#[derive(Clone, Copy, Default)]
struct Figures {
    load: f64,
    merge: f64,
    scan: f64,
    join: f64,
    peak_heap: f64,
    peak_resident_set: f64,
}

fn pairs() -> impl Iterator<Item = (u64, u64)> {
    let mut rng = Rng::with_seed(0);
    (0..UPDATES).map(move |_| (rng.u64(..), rng.u64(..)))
}

fn digest(sum: u64, key: u64, val: u64) -> u64 {
    sum.wrapping_add(key.rotate_left(7) ^ val)
}

/// Loads two batches, merges them, scans the result, and joins it with some of its keys.
fn work(worker: &mut timely::worker::Worker) -> Figures {
    let (mut input, mut trace, probe) = worker.dataflow::<u64, _, _>(|scope| {
        let (input, pairs) = scope.new_column_collection::<(u64, u64), isize>();
        let index = pairs.arrange_by_key();
        (input, index.trace, timely::dataflow::operators::Probe::probe(index.stream).0)
    });
    let (mut expected, mut figures) = ([0; 2], Figures::default());
    let tick = |worker: &mut timely::worker::Worker, input: &mut ColumnSession<_, _>| {
        input.advance_to(input.time() + 1);
        input.flush();
        worker.step_while(|| probe.less_than(input.time()));
    };
    ((), figures.load) = timed(1_000_000_000, || {
        for (count, (key, val)) in (1..).zip(pairs()) {
            input.insert((key, val));
            expected[0] = digest(expected[0], key, val);
            if count % (UPDATES / 2) == 0 {
                tick(worker, &mut input);
            } else if count % 4096 == 0 {
                worker.step();
            }
        }
    });
    ((), figures.merge) = timed(1_000_000_000, || {
        trace.set_logical_compaction(AntichainRef::new(&[2]));
        trace.set_physical_compaction(AntichainRef::new(&[2]));
        while trace.batches_through(AntichainRef::new(&[])).is_none_or(|batches| batches.len() > 1)
        {
            tick(worker, &mut input);
        }
    });
    drop(input);

    let mut read = |keys: Option<Vec<u64>>| {
        let sum = Rc::new(Cell::new(0));
        let seen = Rc::clone(&sum);
        let ((), seconds) = timed(1_000_000_000, || {
            let (mut input, probe) = worker.dataflow(|scope| {
                let (index, (input, wanted)) =
                    (trace.import(scope), scope.new_column_collection::<u64, isize>());

                let pairs =
                    if keys.is_some() { index.semijoin(wanted) } else { index.as_columns() };
                let pairs = pairs
                    .inspect(move |((&key, &val), _, _)| seen.set(digest(seen.get(), key, val)));
                (input, pairs.probe().0)
            });
            keys.iter().flatten().for_each(|key| input.insert(key));
            input.close();
            worker.step_while(|| !probe.done());
        });
        (sum.get(), seconds)
    };
    let wanted = pairs()
        .step_by(LOOKUP_STEP)
        .inspect(|&(key, val)| expected[1] = digest(expected[1], key, val));
    let (scan, join) = (read(None), read(Some(wanted.map(|(key, _)| key).collect())));
    assert_eq!([scan.0, join.0], expected);
    Figures { scan: scan.1, join: join.1, ..figures }
}

/// Runs on a thread of its own, which the budget ends with, and samples the resident set meanwhile.
fn measure(directory: Option<&Path>) -> Figures {
    let (is_done, most) = (AtomicBool::new(false), AtomicUsize::new(0));
    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_done.load(Relaxed) {
                most.fetch_max(
                    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem),
                    Relaxed,
                );
                std::thread::sleep(Duration::from_millis(20));
            }
        });
        let figures = threads.spawn(|| {
            let budget = directory.map(|directory| {
                context::set_worker_budget(BUDGET, directory).expect("the directory is usable")
            });
            let (meter, mut config) = (Meter::start(), timely::WorkerConfig::default());
            let merge_at_once: differential_dataflow::trace::ExertionLogic = Arc::new(|batches| {
                (batches
                    .iter()
                    .filter(|(_, _, updates)| *updates > 0)
                    .map(|(_, count, _)| count)
                    .sum::<usize>()
                    > 1)
                .then_some(1 << 20)
            });
            config.set("differential/default_exert_logic".into(), merge_at_once);
            let allocator = timely::communication::Allocator::Thread(Default::default());
            let figures = work(&mut timely::worker::Worker::new(config, allocator, None));
            assert!(budget.is_none_or(|budget| budget.take_error().is_none()));
            Figures { peak_heap: meter.peak() / MIB as f64, ..figures }
        });
        let figures = figures.join();
        is_done.store(true, Relaxed);
        Figures {
            peak_resident_set: (most.load(Relaxed) / MIB) as f64,
            ..figures.expect("the worker ends well")
        }
    })
}

pub fn run(report: &mut Report, directory: &Path) {
    // The budget goes first, as the allocator may keep what the other run frees.
    let (budgeted, unbounded) = (measure(Some(directory)), measure(None));
    report.section("4 GiB of random pairs");
    let rows: [(&str, fn(Figures) -> f64); 6] = [
        ("load, s", |figures| figures.load),
        ("merge, s", |figures| figures.merge),
        ("scan, s", |figures| figures.scan),
        ("join, s", |figures| figures.join),
        ("peak heap, MiB", |figures| figures.peak_heap),
        ("peak resident set, MiB", |figures| figures.peak_resident_set),
    ];
    for (label, figure) in rows {
        let column = |name, figures| Contestant::new(name, Role::Extra, move |_| figure(figures));
        report.exact_row(
            label,
            vec![column("256 MiB budget", budgeted), column("no budget", unbounded)],
        );
    }
}
