//! Bytes that pass as a column can be read, copied and sorted.

#![no_main]

use std::time::Duration;

use colmerge::{Column, ColumnData, Columnar, Desc, F32, KeyBuilder, Row};
use differential_dataflow::dynamic::pointstamp::PointStamp;
use differential_dataflow::trace::Builder;
use timely::bytes::arc::BytesMut;
use timely::dataflow::channels::ContainerBytes;

#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Login,
    View(u8),
}

/// Lays out `columnar`'s slices from pieces that each start with their length. Left to itself, the
/// fuzzer would rarely get past the table of offsets.
fn framed(mut input: &[u8], slices: usize) -> Vec<u8> {
    let mut body = vec![0; 8 * (slices + 1)];
    body[..8].copy_from_slice(&(8 * (slices + 1)).to_ne_bytes());
    for slice in 1..=slices {
        let len = input.split_off_first().map_or(0, |&len| input.len().min(len.into()));
        body.extend_from_slice(input.split_off(..len).unwrap());
        let end = body.len();
        body[8 * slice..][..8].copy_from_slice(&end.to_ne_bytes());
        body.resize(end.next_multiple_of(8), 0);
    }
    body
}

fn encoded<T: ColumnData>(column: &Column<T>) -> Vec<u8> {
    let mut bytes = Vec::new();
    column.into_bytes(&mut bytes);
    bytes
}

fn check<T: ColumnData>(input: &[u8]) {
    let empty = encoded(&Column::<T>::default());
    let slices = usize::from(empty[16]) / 8 - 1;
    for body in [input.to_vec(), framed(input, slices)] {
        // A right header lets the damage reach the checks of structure.
        let (length, checksum) = (16 + body.len(), crc32fast::hash(&body));
        let bytes = [&length.to_ne_bytes(), &empty[8..12], &checksum.to_ne_bytes(), &body[..]];
        let Ok(column) = Column::<T>::decode(BytesMut::from(bytes.concat()).freeze()) else {
            continue;
        };
        let records: Vec<T> = column.iter().map(Columnar::into_owned).collect();
        let copy = Column::<T>::from_columns(column.into_columns());
        assert!(copy.iter().map(T::into_owned).eq(records.iter().cloned()));
        // Each value has one form, so making the columns again gives the same bytes.
        assert_eq!(encoded(&copy), encoded(&records.iter().cloned().collect::<Column<T>>()));
        let mut builder = KeyBuilder::<T, u64, i64>::default();
        builder.push(&mut records.iter().map(|key| ((key.clone(), ()), 0, 1)).collect());
        assert_eq!(builder.done().is_none(), records.is_empty());
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let checks = [
        check::<(u8, u128, i16)>,
        check::<String>,
        check::<(bool, char)>,
        check::<(Duration, F32, usize)>,
        check::<Option<Box<str>>>,
        check::<Result<u8, ()>>,
        check::<Vec<Option<u8>>>,
        check::<([u16; 2], ())>,
        check::<PointStamp<u64>>,
        check::<Desc<Row>>,
        check::<Event>,
    ];
    if let Some((choice, input)) = input.split_first() {
        checks[usize::from(*choice) % checks.len()](input);
    }
});
