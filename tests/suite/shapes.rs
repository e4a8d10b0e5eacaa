//! Inputs large enough for the sort's sampling and its later rounds, in many arrangements.

use colmerge::{ColumnData, Desc, context};
use differential_dataflow::trace::{Cursor, Navigable};
use fastrand::Rng;

use crate::model::{self, Both, Update, consolidated};

/// A number whose bits are spread in one of the ways that words treat differently.
fn number(rng: &mut Rng, style: u64) -> u64 {
    match style % 7 {
        0 => rng.u64(..3),
        1 => rng.u64(..5000),
        2 => Rng::with_seed(rng.u64(..700)).u64(..),
        3 => rng.u64(..) >> rng.u32(..64),
        4 if rng.u8(..50) == 0 => rng.u64(..),
        4 => rng.u64(..2000).wrapping_sub(1000),
        5 => rng.u64(..4) << 62 | rng.u64(..40),
        _ => 1 << 63,
    }
}

/// Likewise a string. Zeros are common, as they look like padding.
fn text(rng: &mut Rng, style: u64) -> Vec<u8> {
    let part = |id: u64, longest: usize| {
        let mut rng = Rng::with_seed(id);
        Vec::from_iter((0..rng.usize(..=longest)).map(|_| b"\0\0ab\xff"[rng.usize(..5)]))
    };
    match style % 6 {
        0 => part(rng.u64(..30), 2),
        1 => part(rng.u64(..3000), 14),
        2 => (0..rng.u64(..6)).flat_map(|depth| part(4 * depth + rng.u64(..3), 24)).collect(),
        3 => [vec![7; 70], number(rng, style / 6).to_be_bytes().to_vec()].concat(),
        4 => [part(rng.u64(..4), 200).repeat(5), part(rng.u64(..200), 6)].concat(),
        _ => Vec::new(),
    }
}

fn arrange<K: Ord, V: Ord>(rng: &mut Rng, updates: &mut [Update<K, V, u64, i64>]) {
    match rng.u8(..6) {
        0 => updates.sort(),
        1 => updates.sort_by(|left, right| right.cmp(left)),
        2 => updates.sort_by(|left, right| left.0.0.cmp(&right.0.0)),
        3 => updates.chunks_mut(rng.usize(50..2000)).for_each(<[_]>::sort),
        _ => return,
    }
    let len = updates.len();
    (0..rng.usize(..3) * len / 100).for_each(|_| updates.swap(rng.usize(..len), rng.usize(..len)));
}

/// `data` makes a record, given the styles of its fields.
fn check<K: ColumnData, V: ColumnData>(data: impl Fn(&mut Rng, [u64; 3]) -> (K, V)) {
    for seed in 0..crate::properties::seeds() {
        println!("seed {seed}");
        let rng = &mut Rng::with_seed(seed);
        context::set_target_bytes(1 << rng.u32(14..22));
        let (styles, times) = ([(); 3].map(|()| rng.u64(..)), 1 << rng.u32(..12) >> rng.u32(..6));
        let update = |_| (data(rng, styles), rng.u64(..=times), rng.i64(-2..3) << (seed % 2 * 9));
        let mut updates = Vec::from_iter((0..300 << (seed % 5)).map(update));
        arrange(rng, &mut updates);

        let (expected, mut batchers) = (consolidated(updates.clone()), Both::new());
        batchers.insert(updates.clone());
        assert!(batchers.extract(&[]).batch == expected);

        let Some(batch) = model::batch(updates) else { continue };
        let mut sought = Vec::from_iter((0..rng.usize(..400)).map(|_| data(rng, styles).0));
        sought.sort();
        let (columns, mut cursor) = (K::as_columns(&sought), batch.cursor());
        for (index, key) in sought.iter().enumerate() {
            cursor
                .seek_key(&batch, columnar::Index::get(&columnar::Borrow::borrow(&columns), index));
            let next = expected.get(expected.partition_point(|update| update.0.0 < *key));
            assert_eq!(
                cursor.get_key(&batch).map(K::into_owned).as_ref(),
                next.map(|update| &update.0.0)
            );
        }
    }
}

#[test]
fn wide_integers() {
    check(|rng, [a, b, c]| (number(rng, a), (number(rng, b) as i64, number(rng, c) as u8)));
}

#[test]
fn signed_and_descending_keys() {
    check(|rng, [a, b, _]| (Desc(number(rng, a) as i16), number(rng, b)));
    check(|rng, [a, b, c]| ((number(rng, a) as isize, number(rng, b) as i32), number(rng, c)));
    check(|rng, [a, b, _]| (Desc(number(rng, a) as isize), Desc(text(rng, b))));
}

#[test]
fn strings() {
    check(|rng, [a, ..]| (text(rng, a), ()));
    check(|rng, [a, b, c]| ((text(rng, a), number(rng, b)), text(rng, c)));
    check(|rng, [a, b, c]| (number(rng, a), (text(rng, b), text(rng, c))));
}
