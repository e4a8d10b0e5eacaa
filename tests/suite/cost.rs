//! Work and memory, counted and never timed.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use allocation_counter::measure;
use colmerge::{BatchMerger, Column, ColumnData, KeyBatcher, ValBatcher, ValBuilder, context};
use differential_dataflow::batcher::{Batcher, Extract};
use differential_dataflow::logging::{DifferentialEvent, DifferentialEventBuilder};
use differential_dataflow::trace::Builder;
use differential_dataflow::trace::implementations::spine_fueled::Merger;
use timely::logging_core::Logger;
use timely::order::Product;
use timely::progress::frontier::AntichainRef;

use crate::model::{self, Update, chain, extract, merged, read};
use crate::properties::SmallTime;

const MIB: i64 = 1 << 20;

type Keys<T = u64> = KeyBatcher<u64, T, i64>;

/// A one-to-one scrambling, so that distinct numbers give distinct keys in no order.
pub fn scrambled(index: u64) -> u64 {
    index.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

fn work(run: impl FnOnce()) -> u64 {
    let before = context::rows_processed();
    run();
    context::rows_processed() - before
}

fn feed<U>(
    batcher: &mut impl Batcher<Vec<U>>,
    mut updates: impl Iterator<Item = U>,
    container: usize,
) {
    let mut buffer = Vec::new();
    while {
        buffer.extend(updates.by_ref().take(container));
        !buffer.is_empty()
    } {
        batcher.insert(&mut buffer);
    }
}

/// The work of sorting some updates, and the batch that they make.
fn load<K: ColumnData, V: ColumnData>(
    updates: impl Iterator<Item = Update<K, V, u64, i64>>,
    container: usize,
) -> (u64, Vec<Update<K, V, u64, i64>>) {
    let (mut batcher, mut batch) = (ValBatcher::new(None, 0), Vec::new());
    let work = work(|| {
        feed(&mut batcher, updates, container);
        batch = extract(&mut batcher, &[]).batch;
    });
    (work, batch)
}

#[test]
fn memory_follows_the_consolidated_size() {
    let mut batcher = Keys::new(None, 0);
    let heap = measure(|| {
        let update = |index, diff| ((scrambled(index), ()), 5, diff);
        feed(&mut batcher, (0..4_000_000).map(|index| update(index, 1)), 1024);
        let doomed = (0..4_000_000).filter(|index| index % 1000 > 0);
        feed(&mut batcher, doomed.map(|index| update(index, -1)), 1024);
        assert_eq!(extract(&mut batcher, &[1]).frontier, [5]);
    });
    assert!(heap.bytes_current < 8 * MIB, "{heap:?}");
    assert_eq!(extract(&mut batcher, &[6]).batch.len(), 4_000);
}

#[test]
fn a_load_peaks_at_its_held_size() {
    let (mut batcher, mut held) = (Keys::new(None, 0), 0);
    let heap = measure(|| {
        feed(&mut batcher, (0..10_000_000).map(|index| ((scrambled(index), ()), 0, 1)), 1024);
        held = batcher.extract(AntichainRef::new(&[1])).0.unwrap().footprint().capacity as u64;
    });
    assert!(held < 81_000_000 && heap.bytes_max < held + held / 5, "{held}, {heap:?}");
}

#[test]
fn containers_of_one_record_cost_linear_work() {
    let [half, whole] = [500_000, 1_000_000].map(|len| {
        let (work, batch) = load((0..len).map(|index| ((scrambled(index), ()), 0, 1)), 1);
        assert!(batch.is_sorted() && batch.len() as u64 == len);
        work
    });
    assert!(half >= 500_000 && 2 * whole <= 5 * half, "{half}, {whole}");
}

#[test]
fn one_key_costs_no_more_than_many() {
    let load = |update: fn(u64) -> Update<u64, u64, u64, i64>| {
        load((0..1_000_000).map(scrambled).map(update), 1024)
    };
    let distinct = load(|key| ((key, 0), 0, 1)).0;
    let (times, vals) = (load(|time| ((0, 0), time, 1)), load(|val| ((0, val), 0, 1)));
    let copies = load(|_| ((0, 0), 0, 1));
    assert!(times.0.max(vals.0).max(copies.0) <= 2 * distinct);
    assert_eq!((times.1.len(), vals.1.len()), (1_000_000, 1_000_000));
    assert_eq!(copies.1, [((0, 0), 0, 1_000_000)]);
}

#[test]
fn a_long_prefix_that_is_not_text_costs_what_text_does() {
    let counters = || (0..100_000u64).map(|index| format!("{:06}", index * 7919 % 100_000));
    let bytes = |counter: &str| [&[0xFF; 64], counter.as_bytes()].concat();
    let (binary, batch) = load(counters().map(|counter| ((bytes(&counter), ()), 0, 1)), 1024);
    let text = load(counters().map(|counter| (("z".repeat(64) + &counter, ()), 0, 1)), 1024).0;
    let in_order = (0..100_000).map(|counter| bytes(&format!("{counter:06}")));
    assert!(batch.into_iter().map(|update| update.0.0).eq(in_order));
    assert!(binary <= text, "{binary}, {text}");
}

#[test]
fn a_builder_called_for_each_key_does_constant_work_and_no_allocation() {
    let [few, many] = [50_000, 100_000].map(|keys: u64| {
        let mut builder = ValBuilder::<u64, u64, u64, i64>::default();
        let (mut input, mut updates, mut batch) = (Column::default(), Vec::new(), None);
        let work = work(|| {
            let heap = measure(|| {
                for key in 0..keys {
                    // As from `reduce`: in order of value, but not of time.
                    updates.extend([(1, 7, 1), (1, 3, -1), (2, 3, 1)]);
                    ValBuilder::<u64, u64, u64, i64>::pack(&mut input, &key, &mut updates);
                    builder.push(&mut input);
                }
                batch = builder.done();
            });
            assert!(heap.count_total < 300, "{heap:?}");
        });
        let updates = read(batch.as_ref());
        assert!(updates.is_sorted() && updates.len() as u64 == 3 * keys);
        work
    });
    assert!(2 * many <= 5 * few, "{few}, {many}");
}

/// The work of 10,000 ticks that each insert one update for now and one for the far future.
fn ticks<T: SmallTime>(parked: u64, time: impl Fn(u64, u64) -> T) -> u64 {
    let mut batcher = Keys::<T>::new(None, 0);
    let future = |index| ((scrambled(index), ()), time((1 << 40) + index / 10, index % 10), 1);
    feed(&mut batcher, (0..parked).map(future), 1024);
    extract(&mut batcher, &[time(0, 0)]);
    work(|| {
        for now in 0..10_000 {
            batcher.insert(&mut vec![((now, ()), time(now, 0), 1), future(parked + now)]);
            let extracted = extract(&mut batcher, &[time(now + 1, 0)]);
            assert_eq!((extracted.batch.len(), extracted.frontier), (1, vec![time(1 << 40, 0)]));
        }
    })
}

#[test]
fn parked_updates_cost_a_tick_nothing() {
    let [few, many] = [1_000, 1_000_000].map(|parked| ticks(parked, |outer, _| outer));
    assert!(many <= 2 * few, "{few}, {many}");
    let [few, many] = [1_000, 1_000_000].map(|parked| ticks(parked, Product::new));
    assert!(many <= 2 * few, "{few}, {many}");
}

#[test]
fn logged_memory_matches_the_heap_and_returns_to_zero() {
    for is_dropped in [false, true] {
        let sums = Rc::new(Cell::new([0; 4]));
        let seen = Rc::clone(&sums);
        let note = move |_: &Duration, events: &mut Option<Vec<(Duration, DifferentialEvent)>>| {
            for (_, event) in events.iter().flatten() {
                let DifferentialEvent::Batcher(event) = event else { continue };
                let changes = [
                    event.records_diff,
                    event.size_diff,
                    event.capacity_diff,
                    event.allocations_diff,
                ];
                seen.set(std::array::from_fn(|index| seen.get()[index] + changes[index] as i64));
            }
        };
        let logger = Logger::<DifferentialEventBuilder>::new(Instant::now(), Duration::ZERO, note);
        let mut batcher = Keys::new(Some(logger.clone().into()), 7);
        context::release_pool();
        let heap = measure(|| {
            feed(&mut batcher, (0..1_000_000).map(|index| ((scrambled(index), ()), 1, 1)), 1024);
            context::release_pool();
        });
        logger.flush();
        let [records, size, capacity, allocations] = sums.get();
        assert!(records == 1_000_000 && (8_000_000..=capacity).contains(&size));
        // The rest is the logger's own buffer.
        assert!(
            (capacity..capacity + 20_000).contains(&heap.bytes_current),
            "{capacity}, {heap:?}"
        );
        assert!(
            (allocations..allocations + 5).contains(&heap.count_current),
            "{allocations}, {heap:?}"
        );

        match is_dropped {
            true => drop(batcher),
            false => assert_eq!(extract(&mut batcher, &[2]).batch.len(), 1_000_000),
        }
        logger.flush();
        assert_eq!(sums.get(), [0; 4]);
    }
}

#[test]
fn an_idle_arrangement_holds_under_a_kilobyte() {
    let mut all = Vec::with_capacity(1000);
    let heap = measure(|| {
        for _ in 0..1000 {
            let mut batcher = Box::new(ValBatcher::<u64, u64, u64, i64>::new(None, 0));
            feed(
                &mut *batcher,
                (0..10).map(|index| ((scrambled(index), scrambled(!index)), 0, 1)),
                10,
            );
            all.push((batcher.extract(AntichainRef::new(&[1])).0, batcher));
        }
        context::release_pool();
    });
    assert!(heap.bytes_current < 1000 * 1000, "{heap:?}");
}

#[test]
fn disjoint_chains_copy_at_most_two_chunks() {
    let side =
        |keys: std::ops::Range<u64>| chain(keys.map(|key| ((key, ()), 0u64, 1i64)).collect());
    let inputs = [side(0..500_000), side(500_000..1_000_000)];
    let output = merged(inputs[1].clone(), inputs[0].clone());
    let copied =
        output.iter().filter(|chunk| !inputs.iter().flatten().any(|input| input.ptr_eq(chunk)));
    assert!(output.len() > 20 && copied.count() <= 2);
}

#[test]
fn a_batch_merge_shares_the_chunks_that_it_does_not_change() {
    let large = model::batch((0..1_000_000).map(|key| ((key, ()), 0u64, 1i64)).collect()).unwrap();
    let small = model::batch(vec![((500_000u64, ()), 1, 1)]).unwrap();
    let mut batch = None;
    let heap = measure(|| {
        let mut merger = BatchMerger::new(&large, &small, AntichainRef::new(&[2]));
        merger.work(&large, &small, &mut { isize::MAX });
        batch = merger.done();
        context::release_pool();
    });
    assert!(heap.bytes_current < MIB, "{heap:?}");
    let expected = (0..1_000_000).map(|key| ((key, ()), 2, 1 + i64::from(key == 500_000)));
    assert!(read(batch.as_ref()).into_iter().eq(expected));
}

#[test]
fn a_batch_merge_keeps_to_its_fuel_inside_one_key() {
    let shapes: [fn(u64) -> Update<u64, u64, u64, i64>; 2] =
        [|val| ((0, val), 0, 1), |time| ((0, 0), time, 1)];
    for update in shapes {
        let [left, right] = [0, 1].map(|side| {
            model::batch((0..300_000).map(|index| update(2 * index + side)).collect()).unwrap()
        });
        let (mut merger, mut fuel) = (BatchMerger::new(&left, &right, AntichainRef::new(&[0])), 0);
        while fuel <= 0 {
            fuel = 1000;
            assert!(work(|| merger.work(&left, &right, &mut fuel)) < 100_000);
        }
        assert_eq!(read(merger.done().as_ref()).len(), 600_000);
    }
}

#[test]
fn a_string_of_zeros_among_short_ones_costs_no_pass_for_each_word() {
    let keys = (0..30_000).map(|index| vec![7; index % 3]).chain([vec![0; 1 << 20]]);
    let (work, batch) = load(keys.map(|key| ((key, ()), 0, 1)), 1024);
    assert!(batch.len() == 4 && batch.is_sorted() && work < 300_000, "{work}");
}

#[test]
fn splitting_the_values_of_a_long_key_does_not_copy_it_for_each() {
    let mut batcher = ValBatcher::<String, u64, u64, i64>::new(None, 0);
    let update = |index| (("k".repeat(10_000), scrambled(index)), 5 * (index % 2), 1);
    feed(&mut batcher, (0..20_000).map(update), 100);
    let heap = measure(|| {
        assert_eq!(batcher.extract(AntichainRef::new(&[1])).0.unwrap().footprint().records, 10_000);
    });
    assert!(heap.bytes_max < 8 * MIB as u64, "{heap:?}");
}
