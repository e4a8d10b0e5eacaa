//! The container, its builder and its bytes.

use colmerge::{Column, ColumnBuilder, ColumnData, DecodeError, F32, F64, Row, context};
use differential_dataflow::dynamic::pointstamp::PointStamp;
use timely::Accountable;
use timely::bytes::arc::{Bytes, BytesMut};
use timely::container::{ContainerBuilder, PushInto};
use timely::dataflow::channels::ContainerBytes;

use crate::random::{Gen, Random};

type Mixed = ((String, Option<Vec<u16>>), Result<Row, char>, (bool, u64));

fn encoded<T: ColumnData>(column: &Column<T>) -> Vec<u8> {
    let mut bytes = Vec::new();
    column.into_bytes(&mut bytes);
    assert_eq!(bytes.len(), column.length_in_bytes());
    bytes
}

fn at_offset(bytes: &[u8], offset: usize) -> Bytes {
    let mut buffer = BytesMut::from([&[0; 8][..offset], bytes].concat());
    buffer.extract_to(offset);
    buffer.freeze()
}

fn owned<T: ColumnData>(column: &Column<T>) -> Vec<T> {
    column.iter().map(T::into_owned).collect()
}

fn sample<T: ColumnData + Random>(len: usize) -> Column<T> {
    let mut g = Gen::new(3);
    (0..len).map(|_| g.any()).collect()
}

#[test]
fn bytes_at_any_offset_give_the_same_records() {
    for len in [0, 1, 3_000] {
        let column = sample::<((u8, u128), u64, i64)>(len);
        let bytes = encoded(&column);
        for offset in 0..8 {
            let mut decoded =
                Column::<((u8, u128), u64, i64)>::from_bytes(at_offset(&bytes, offset));
            assert_eq!(decoded.record_count(), len as i64);
            assert_eq!(owned(&decoded.clone()), owned(&column));
            assert_eq!(encoded(&decoded), bytes);
            decoded.push(&((1, 2), 3, 4));
            assert_eq!(owned(&decoded), [owned(&column), vec![((1, 2), 3, 4)]].concat());
        }
    }
}

#[test]
fn a_builder_ships_at_nine_tenths_of_the_target() {
    const TARGET: usize = 64 << 10;
    context::set_target_bytes(TARGET);
    let (mut builder, mut shipped) = (ColumnBuilder::<(u64, String)>::default(), Vec::new());
    let records: Vec<_> =
        (0..50_000).map(|index| (index, "x".repeat(index as usize % 40))).collect();
    for record in &records {
        builder.push_into(record);
        shipped.extend(builder.extract().map(std::mem::take));
    }
    assert!(shipped.len() > 20);
    assert!(
        shipped.iter().all(|column| (TARGET * 9 / 10..TARGET).contains(&column.length_in_bytes()))
    );
    shipped.extend(std::iter::from_fn(|| builder.finish().map(std::mem::take)));
    assert_eq!(shipped.iter().flat_map(owned).collect::<Vec<_>>(), records);
}

#[test]
fn truncated_or_flipped_bytes_are_an_error() {
    let bytes = encoded(&sample::<Mixed>(12));
    let decode = |bytes: &[u8]| Column::<Mixed>::decode(at_offset(bytes, 0));
    assert_eq!(owned(&decode(&bytes).unwrap()), owned(&sample::<Mixed>(12)));
    for len in 0..bytes.len() {
        assert!(matches!(decode(&bytes[..len]), Err(DecodeError::Length { .. })), "{len}");
    }
    for bit in 0..8 * bytes.len() {
        let mut flipped = bytes.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(decode(&flipped).is_err(), "{bit}");
    }
}

#[test]
fn the_bytes_of_another_type_are_an_error() {
    let error = Column::<i64>::decode(at_offset(&encoded(&sample::<u64>(5)), 0)).unwrap_err();
    assert_eq!(error, DecodeError::Type);
    let lists = Column::<Vec<i64>>::decode(at_offset(&encoded(&sample::<Vec<u64>>(5)), 0));
    assert_eq!(lists.unwrap_err(), DecodeError::Type);
    let floats = encoded(&Column::from_iter([F64(0.1)]));
    assert!(Column::<F32>::decode(at_offset(&floats, 0)).is_err());
}

/// What decoding says of typed columns that were put together wrongly, under a right checksum.
fn verdict<T: ColumnData>(records: &[T], damage: impl FnOnce(&mut T::Container)) -> String {
    let mut columns = T::as_columns(records);
    damage(&mut columns);
    let bytes = encoded(&Column::<T>::from_columns(columns));
    Column::<T>::decode(at_offset(&bytes, 0)).map(drop).unwrap_err().to_string()
}

#[test]
fn inconsistent_columns_are_an_error() {
    let text = ["one".to_string(), "twö".into()];
    assert!(verdict(&[(1u8, 2u8)], |columns| columns.1.clear()).contains("lengths"));
    assert!(verdict(&text, |strings| strings.bounds[1] = u64::MAX).contains("bounds"));
    assert!(verdict(&text, |strings| strings.bounds[0] = 6).contains("UTF-8"));
    assert!(verdict(&[vec![1u32], vec![2]], |lists| lists.bounds[0] = 3).contains("bounds"));
    assert!(verdict(&[[1u32, 2]], |lists| lists.values.clear()).contains("bounds"));
    assert!(verdict(&[Some(1u8), None], |options| options.somes.clear()).contains("variants"));
    assert!(verdict(&['a'], |chars| chars.values[0] = 0xD800).contains("char"));
    let stamp = PointStamp::<u64>::new(vec![1, 1].into());
    assert!(verdict(&[stamp], |stamps| stamps.vector.values[1] = 0).contains("allows"));
}

#[test]
fn a_missing_count_is_an_error() {
    let body: Vec<u8> = [32u64; 4].into_iter().flat_map(u64::to_ne_bytes).collect();
    let shape = &encoded(&Column::<(bool, char)>::default())[8..12];
    let bytes =
        [&48u64.to_ne_bytes(), shape, &crc32fast::hash(&body).to_ne_bytes(), &body].concat();
    let error = Column::<(bool, char)>::decode(at_offset(&bytes, 0)).unwrap_err();
    assert!(error.to_string().contains("cut short"), "{error}");
}

#[test]
#[should_panic(expected = "checksum")]
fn damaged_bytes_from_another_process_stop_the_worker() {
    let mut bytes = encoded(&sample::<u64>(5));
    bytes[40] ^= 1;
    Column::<u64>::from_bytes(at_offset(&bytes, 0));
}
