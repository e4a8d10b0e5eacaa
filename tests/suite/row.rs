//! Rows against the lists of datums that they pack.

use colmerge::{Datum, Row, RowPacker, RowRef};

use crate::random::Gen;

#[test]
fn comparing_bytes_is_comparing_datums() {
    for mut g in (0..60).map(Gen::new) {
        let lists: Vec<Vec<Datum>> = (0..60).map(|_| g.list(3)).collect();
        let rows: Vec<_> = lists.iter().cloned().map(Row::pack).collect();
        for (list, row) in lists.iter().zip(&rows) {
            assert_eq!(row.iter().collect::<Vec<_>>(), *list);
            for (other_list, other_row) in lists.iter().zip(&rows) {
                assert_eq!(
                    row.as_ref().as_bytes().cmp(other_row.as_ref().as_bytes()),
                    list.cmp(other_list)
                );
            }
        }
    }
}

#[test]
fn only_the_bytes_that_packing_writes_are_a_row() {
    let (mut g, mut refused) = (Gen::new(4), 0);
    for _ in 0..20_000 {
        let mut bytes = g.any::<Row>().as_ref().as_bytes().to_vec();
        bytes.insert(g.rng.usize(..=bytes.len()), g.rng.u8(..));
        bytes.truncate(bytes.len() - g.rng.usize(..2));
        match RowRef::from_bytes(&bytes) {
            Ok(row) => assert_eq!(Row::pack(row).as_ref().as_bytes(), bytes),
            Err(_) => refused += 1,
        }
    }
    assert!((1_000..19_000).contains(&refused));
}

#[test]
fn serde_round_trips_a_row_and_refuses_damage() {
    let row = Row::pack([Datum::from(-300), Datum::from("a\0b"), Datum::Date(19_000)]);
    let mut bytes = bincode::serialize(&row).unwrap();
    assert_eq!(bincode::deserialize::<Row>(&bytes).unwrap(), row);
    bytes[8] = 0xFF;
    let error = bincode::deserialize::<Row>(&bytes).unwrap_err();
    assert_eq!(error.to_string(), "a row has a malformed datum at byte 0");
}

#[test]
fn a_packer_reuses_its_buffer() {
    let mut packer = RowPacker::default();
    packer.push(i64::MAX).push("the longest of these");
    let heap = allocation_counter::measure(|| {
        for id in 0..1000 {
            assert_eq!(packer.clear().push(id).push("short").as_ref().iter().count(), 2);
        }
    });
    assert_eq!(heap.count_total, 0);
}
