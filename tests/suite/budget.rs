//! Arrangements under a memory budget.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::Mutex;
use std::sync::mpsc::channel;

use colmerge::{BatchMerger, Budget, KeyBatcher, ValBatch, context};
use differential_dataflow::batcher::{Batcher, Extract};
use differential_dataflow::trace::implementations::spine_fueled::Merger;
use differential_dataflow::trace::{Cursor, Navigable};
use timely::order::Product;
use timely::progress::frontier::AntichainRef;

use crate::cost::scrambled;
use crate::model::{self, read};
use crate::properties::check;

const MIB: usize = 1 << 20;

type Batch = ValBatch<u64, (), u64, i64>;

fn set_budget(bytes: usize) -> Budget {
    context::set_worker_budget(bytes, env!("CARGO_TARGET_TMPDIR")).unwrap()
}

fn load(keys: impl IntoIterator<Item = u64>) -> Batch {
    let mut batcher = KeyBatcher::new(None, 0);
    keys.into_iter().for_each(|key| batcher.insert(&mut vec![((key, ()), 0, 1)]));
    batcher.extract(AntichainRef::new(&[])).0.unwrap()
}

fn merge(left: &Batch, right: &Batch) -> Option<Batch> {
    let mut merger = BatchMerger::new(left, right, AntichainRef::new(&[0]));
    merger.work(left, right, &mut { isize::MAX });
    merger.done()
}

fn check_properties() {
    check::<u64, i64, u64, i64>();
    check::<Vec<u8>, (Box<str>, String), Product<u64, u64>, i64>();
}

#[test]
fn the_properties_hold_with_a_budget_of_zero() {
    let budget = set_budget(0);
    check_properties();
    let usage = budget.usage();
    assert!(usage.written > 10 * MIB as u64);
    assert_eq!((usage.resident, usage.spilled, usage.files, usage.failed_writes), (0, 0, 0, 0));
}

#[test]
fn the_properties_hold_when_writes_fail_at_random() {
    let (budget, rng) = (set_budget(0), Mutex::new(fastrand::Rng::with_seed(0)));
    budget.before_each_write(move |_| match rng.lock().unwrap().bool() {
        true => Err(io::ErrorKind::StorageFull.into()),
        false => Ok(()),
    });
    check_properties();
    assert!(budget.usage().failed_writes > 1000 && budget.usage().written > 0);
    assert_eq!(budget.take_error().unwrap().kind(), io::ErrorKind::StorageFull);
}

#[test]
fn an_unusable_directory_is_an_error_at_once() {
    let error = context::set_worker_budget(0, "no/such/directory").unwrap_err();
    assert!(error.to_string().contains("no/such/directory"), "{error}");
}

#[test]
fn a_large_load_keeps_to_the_budget_and_gives_it_back() {
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let budget = context::set_worker_budget(4 * MIB, &directory).unwrap();
    let mut batch = None;
    let heap = allocation_counter::measure(|| {
        let halves =
            [0, 1].map(|half| load((0..2_000_000).map(|index| scrambled(2 * index + half))));
        batch = merge(&halves[0], &halves[1]);
    });
    assert!(heap.bytes_max < 14 * MIB as u64, "{heap:?}");
    let usage = budget.usage();
    assert!(usage.peak <= 4 * MIB && usage.spilled > 28_000_000 && usage.files < 4, "{usage:?}");
    assert_eq!(directory.path().read_dir().unwrap().count(), 0, "spill files have no names");

    let keys = model::sorted(&Vec::from_iter((0..4_000_000).map(scrambled)));
    assert!(read(batch.as_ref()).iter().map(|update| update.0.0).eq(keys));
    drop(batch);
    let usage = budget.usage();
    assert_eq!((usage.resident, usage.spilled, usage.files), (0, 0, 0));
}

/// The bytes of this test's spill files that are in its resident set.
#[cfg(target_os = "linux")]
fn mapped_bytes(directory: &std::path::Path) -> usize {
    let maps = std::fs::read_to_string("/proc/self/smaps").unwrap();
    let mappings = maps.split(directory.to_str().unwrap()).skip(1);
    let resident =
        mappings.map(|rest| rest.split("Rss:").nth(1).unwrap().split_whitespace().next());
    resident.map(|kibibytes| 1024 * kibibytes.unwrap().parse::<usize>().unwrap()).sum()
}

#[test]
#[cfg(target_os = "linux")]
fn a_lookup_in_every_spilled_chunk_does_not_fill_memory() {
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let budget = context::set_worker_budget(32 * MIB, &directory).unwrap();
    let batch = load((0..12_000_000).map(|index| index << 32));
    let (mut cursor, mut most) = (batch.cursor(), 0);
    for (step, key) in (0..12_000_000).step_by(5_000).map(|index: u64| index << 32).enumerate() {
        cursor.seek_key(&batch, &key);
        assert_eq!(cursor.get_key(&batch), Some(&key));
        if step % 50 == 0 {
            most = most.max(mapped_bytes(directory.path()));
        }
    }
    assert!(most > 0 && most + budget.usage().resident <= 32 * MIB, "{most}");
}

#[test]
fn small_churn_never_spills_beside_a_large_batch() {
    let budget = set_budget(MIB);
    let _large = load((0..1_000_000).map(scrambled));
    let (written, mut live) = (budget.usage().written, load(0..100));
    for tick in 0..5_000 {
        let change = model::batch(vec![((tick, ()), 0, -1), ((tick + 100, ()), 0, 1)]).unwrap();
        live = merge(&live, &change).unwrap();
    }
    assert_eq!(read(Some(&live)).len(), 100);
    assert!(written > 0 && budget.usage().written == written);
}

/// A spilled batch of even keys, whose file has been overwritten in the middle.
fn damaged() -> Batch {
    let (sender, files) = channel::<File>();
    set_budget(0).before_each_write(move |file| {
        // Nobody listens once the batch is made.
        let _ = sender.send(file.try_clone()?);
        Ok(())
    });
    let batch =
        model::batch((0..1_000_000).map(|index| ((2 * index, ()), 0, 1)).collect()).unwrap();
    let mut file = files.recv().unwrap();
    file.seek(io::SeekFrom::Start(3 * MIB as u64)).unwrap();
    file.write_all(&vec![0xAA; 2 * MIB]).unwrap();
    batch
}

#[test]
#[should_panic(expected = "read back wrong")]
fn a_chunk_that_reads_back_wrong_is_never_served() {
    read(Some(&damaged()));
}

#[test]
fn seeks_and_merges_skip_the_chunks_that_they_do_not_need() {
    // Touching a damaged chunk would panic.
    let batch = merge(&damaged(), &load([1_999_997])).unwrap();
    let mut cursor = batch.cursor();
    cursor.seek_key(&batch, &1_999_997);
    assert_eq!(cursor.get_key(&batch), Some(&1_999_997));
}
