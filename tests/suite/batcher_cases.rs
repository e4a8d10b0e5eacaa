//! Inputs that have broken other batchers, each alone and padded to reach the fast paths.

use std::panic::{AssertUnwindSafe, catch_unwind};

use colmerge::columnar::{Borrow, Index};
use colmerge::{ColumnData, ColumnMerger, Columnar, context};
use differential_dataflow::batcher::merge::Extractor;
use differential_dataflow::difference::{IsZero, Semigroup};
use differential_dataflow::trace::{Cursor, Navigable};
use timely::order::Product;
use timely::progress::Antichain;

use crate::model::{self, Both, Update, chain, consolidated, flatten, merged, read};

const PADDINGS: [u64; 3] = [0, 5_000, 100_000];

fn keyed<K, T, R>(updates: impl IntoIterator<Item = (K, T, R)>) -> Vec<Update<K, (), T, R>> {
    updates.into_iter().map(|(key, time, diff)| ((key, ()), time, diff)).collect()
}

#[test]
fn zeros_vanish_from_sorted_input() {
    for padding in PADDINGS {
        let zeros = |time| (10..10 + padding).map(move |key| (key, time, 0));
        let mut batchers = Both::<u64, (), u64, i64>::new();
        batchers.insert(keyed([(1, 0, 0)].into_iter().chain(zeros(0))));
        let extracted = batchers.extract(&[1]);
        assert_eq!((extracted.batch, extracted.frontier), (vec![], vec![]));

        batchers.insert(keyed([(1, 1, 1), (2, 1, 0), (3, 9, 0)].into_iter().chain(zeros(9))));
        let extracted = batchers.extract(&[2]);
        assert_eq!((extracted.batch, extracted.frontier), (keyed([(1, 1, 1)]), vec![]));
    }
}

#[test]
fn the_frontier_moves_past_updates_that_cancel() {
    let mut batchers = Both::<u64, (), u64, i64>::new();
    batchers.insert(keyed((0..10_000).map(|key| (key, 100, 1)).chain([(7, 50, 1)])));
    assert_eq!(batchers.extract(&[1]).frontier, [50]);
    batchers.insert(keyed([(7, 50, -1)]));
    assert_eq!(batchers.extract(&[2]).frontier, [100]);

    for padding in PADDINGS {
        let [origin, first, second] =
            [(0u64, 0u64), (0, 5), (5, 0)].map(|(a, b)| Product::new(a, b));
        let at = |time, diff: i64| keyed((0..=padding).map(|key| (key, time, diff)));
        let mut batchers = Both::new();
        batchers.insert([at(first, 1), at(second, 1)].concat());
        assert_eq!(batchers.extract(&[origin]).frontier, [first, second]);
        batchers.insert(at(first, -1));
        assert_eq!(batchers.extract(&[origin]).frontier, [second]);
    }
}

#[test]
fn chains_that_meet_at_one_update_sum_it() {
    for (padding, diff) in PADDINGS.into_iter().flat_map(|padding| [(padding, 2), (padding, -1)]) {
        let low = keyed((0..=padding).map(|key| (key, 0u64, 1i64)));
        let high = keyed((padding..=2 * padding).map(|key| (key, 0, diff)));
        let expected = consolidated([&low[..], &high[..]].concat());
        assert_eq!(expected.len() as u64, 2 * padding + u64::from(diff == 2));
        assert_eq!(flatten(&merged(chain(low.clone()), chain(high.clone()))), expected);
        assert_eq!(flatten(&merged(chain(high), chain(low))), expected);
    }
}

/// The ready and kept chains' updates. Reading them checks that no chunk exceeds the target.
fn split<K: ColumnData>(
    updates: Vec<Update<K, (), u64, i64>>,
) -> [Vec<Update<K, (), u64, i64>>; 2] {
    let (upper, mut ready, mut kept) = (Antichain::from_elem(1), Vec::new(), Vec::new());
    let (frontier, stash) = (&mut Antichain::new(), &mut Vec::new());
    ColumnMerger::default().extract(
        chain(updates),
        upper.borrow(),
        frontier,
        &mut ready,
        &mut kept,
        stash,
    );
    [flatten(&ready), flatten(&kept)]
}

#[test]
fn an_extract_ships_its_kept_side_as_it_fills() {
    context::set_target_bytes(16 << 10);
    let mut rng = fastrand::Rng::with_seed(4);
    let updates = keyed((0..20_000).map(|index| (rng.u128(..), u64::from(index % 50 > 0), 1)));
    let (due, future): (Vec<_>, _) =
        consolidated(updates.clone()).into_iter().partition(|update| update.1 == 0);
    assert_eq!(split(updates), [due, future]);
}

#[test]
fn huge_keys_among_small_ones_stay_intact() {
    let updates = keyed((0..10_065u64).map(|index| {
        let mut key = index.wrapping_mul(0x9E37_79B9_7F4A_7C15).to_be_bytes().to_vec();
        match index {
            5_000 => key.resize(9 << 20, 1),
            _ if index % 157 == 0 && index > 0 => key.resize(1 << 20, 2),
            _ => {}
        }
        (key, index % 2, 1)
    }));
    assert_eq!(updates.iter().filter(|update| update.0.0.len() == 1 << 20).count(), 64);
    let (due, future): (Vec<_>, _) =
        consolidated(updates.clone()).into_iter().partition(|update| update.1 == 0);
    let expected = [due, future];
    assert!(split(updates.clone()) == expected);

    let mut batchers = Both::new();
    batchers.insert(updates);
    assert!([1, 2].map(|upper| batchers.extract(&[upper]).batch) == expected);
}

fn assert_ordered_and_found<K: ColumnData>(keys: &[K], pad: impl Fn(u64) -> K) {
    for padding in [0, 5_000] {
        let all = keys.iter().cloned().chain((0..padding).map(&pad));
        let updates = keyed(all.map(|key| (key, 0u64, 1i64)));
        let batch = model::batch(updates.clone()).unwrap();
        assert_eq!(read(Some(&batch)), consolidated(updates));
        for key in keys {
            let mut cursor = batch.cursor();
            cursor.seek_key(&batch, K::as_columns([key]).borrow().get(0));
            assert_eq!(cursor.get_key(&batch).map(Columnar::into_owned).as_ref(), Some(key));
        }
    }
}

#[test]
fn keys_whose_bytes_mislead_are_in_their_own_order() {
    assert_ordered_and_found(&[1, -1, i64::MIN], |index| index as i64 * 2 - 5_000);
    assert_ordered_and_found(&[256u64, 255], |index| 1_000 + index);
    assert_ordered_and_found(&["b", "aa", "a\0", "a", ""].map(String::from), |index| {
        format!("a{index}")
    });
    let pairs = [("a", "bc"), ("ab", "c")].map(|(left, right)| (left.to_owned(), right.to_owned()));
    assert_ordered_and_found(&pairs, |index| ("a".into(), format!("b{index}")));
}

/// A diff that panics on overflow in every build.
#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Checked(i64);

impl IsZero for Checked {
    fn is_zero(&self) -> bool {
        self.0 == 0
    }
}

impl Semigroup for Checked {
    fn plus_equals(&mut self, other: &Self) {
        self.0 = self.0.checked_add(other.0).expect("the diff's own check");
    }
}

#[test]
fn diffs_overflow_as_their_own_type_does() {
    for (padding, is_apart) in PADDINGS.into_iter().flat_map(|n| [(n, false), (n, true)]) {
        let sum = |left, right| {
            let mut batchers = Both::<u64, (), u64, Checked>::new();
            let first = keyed((0..=padding).map(|key| (key, 1, Checked(left))));
            let second = keyed([(0, 1, Checked(right))]);
            if is_apart {
                batchers.insert(first);
                batchers.extract(&[0]);
                batchers.insert(second);
            } else {
                batchers.insert([first, second].concat());
            }
            batchers.extract(&[]).batch[0].2.0
        };
        // A panic unwinds, and leaves the worker's scratch space fit for the next use.
        let panic = catch_unwind(AssertUnwindSafe(|| sum(i64::MAX, 1))).unwrap_err();
        assert_eq!(panic.downcast_ref::<String>().unwrap(), "the diff's own check");
        assert_eq!(sum(1 << 31, 1 << 31), 1 << 32);
    }
}

#[test]
#[should_panic(expected = "a string, row or list must be under 1 GiB")]
fn a_record_past_the_limit_is_refused() {
    model::batch(keyed([(vec![0u8; 1 << 30], 0u64, 1i64)]));
}
