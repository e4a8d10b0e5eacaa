//! Every supported type through the property suite.
//!
//! Each line costs seconds to compile, so a line's key and value cover several types at once. A
//! type is the first or only field of something, as there its order decides the most.

use std::net::Ipv4Addr;
use std::num::Wrapping;
use std::panic::catch_unwind;
use std::sync::Arc;
use std::time::Duration;

use colmerge::{ColumnData, Desc, F32, F64, Row};
use differential_dataflow::batcher::{Batcher, Extract};
use differential_dataflow::difference::Present;
use differential_dataflow::dynamic::pointstamp::PointStamp;
use timely::order::Product;
use timely::progress::frontier::AntichainRef;

use crate::model;
use crate::properties::check;
use crate::random::{Gen, Random, random};

type Pair = Product<u64, u64>;

/// Holds one of four types, so that each leads the order among its own values.
type OneOf<A, B, C, D> = Result<Result<A, B>, Result<C, D>>;

macro_rules! suites {
    ($($name:ident: $key:ty, $val:ty, $time:ty, $diff:ty;)*) => {$(
        #[test]
        fn $name() {
            check::<$key, $val, $time, $diff>();
        }
    )*};
}

suites! {
    words: u64, i64, u64, i64;
    words_partially_ordered: u32, i8, Pair, i64;
    nothing: (), (), Product<Pair, u64>, Present;
    small_integers: OneOf<u8, u16, i16, i32>, OneOf<bool, char, usize, isize>, u64, (isize, i128);
    wide_integers: OneOf<u128, i128, Duration, Wrapping<i16>>, OneOf<F32, F64, Pair, Present>, u64, i64;
    strings: String, (), u64, i64;
    bytes_and_strings: Vec<u8>, (Box<str>, String), Pair, i64;
    options: (Option<i32>, bool, Option<String>), Option<Option<u64>>, u64, i64;
    lists: Vec<i16>, Vec<(Option<String>, Vec<u8>)>, PointStamp<u64>, Vec<i32>;
    arrays: [u8; 9], OneOf<[i64; 2], Vec<()>, Vec<Vec<F64>>, PointStamp<u64>>, u64, i64;
    integer_lists: Vec<Desc<i8>>, (Vec<u64>, Vec<Vec<Desc<u16>>>), u64, i64;
    descending: OneOf<Desc<String>, Desc<i32>, Desc<Vec<u16>>, Desc<Option<Desc<u64>>>>, Vec<Desc<(String, Vec<i8>)>>, u64, i64;
    rows: Row, Row, u64, i64;
    structs: Order<String, 2>, (Unit, Meters, Wide), u64, i64;
    enums: Shape<Level>, (Coded, Vec<Shape<u8>>), Pair, i64;
    foreign_fields: Host, Option<Host>, u64, i64;
    own_containers: Version, Option<Vec<Desc<Version>>>, u64, i64;
}

#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Order<T, const N: usize>
where
    T: Clone,
{
    priority: Desc<u8>,
    #[cfg(not(test))]
    never: f64,
    customer: Option<T>,
    length: Meters,
    r#type: [bool; N],
}

#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Unit;

#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Meters(pub F64, i16);

/// More fields than `columnar` allows a tuple.
#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Wide(bool, bool, bool, bool, bool, bool, bool, bool, bool, bool, u8, String);

#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shape<T> {
    Point,
    Circle(i32),
    Label { text: String, level: T },
    Empty {},
}

/// `Ord` follows the discriminants, not the order written.
#[colmerge::data]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    High = 10,
    Higher,
    Low = -3,
}

#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
enum Coded {
    Text(String) = 200,
    Number(u8) = 1,
}

#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Host {
    #[colmerge(as = u32)]
    address: Ipv4Addr,
    #[colmerge(as = String, into = |name| name.to_string())]
    name: Arc<str>,
    #[colmerge(as = Desc<u8>, into = |rank| Desc(rank.0), from = |rank| std::cmp::Reverse(rank.0))]
    rank: std::cmp::Reverse<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, columnar::Columnar)]
#[columnar(derive(PartialEq, Eq, PartialOrd, Ord))]
struct Version {
    major: i32,
    label: String,
}

impl ColumnData for Version {
    colmerge::by_comparison!();
}

random! {
    [] Order<String, 2>, |g| Order { priority: g.any(), customer: g.any(), length: g.any(), r#type: g.any() };
    [] Unit, |_| Unit;
    [] Meters, |g| Meters(g.any(), g.any());
    [] Wide, |g| Wide(g.any(), true, true, true, true, true, true, g.any(), g.any(), false, g.any(), g.any());
    [T: Random] Shape<T>, |g| match g.rng.u8(..6) {
        0 => Shape::Point,
        1 => Shape::Empty {},
        2 | 3 => Shape::Circle(g.any()),
        _ => Shape::Label { text: g.any(), level: g.any() },
    };
    [] Level, |g| [Level::High, Level::Higher, Level::Low][g.rng.usize(..3)];
    [] Coded, |g| if g.any() { Coded::Text(g.any()) } else { Coded::Number(g.any()) };
    [] Host, |g| Host { address: g.any::<u32>().into(), name: g.any::<String>().into(), rank: std::cmp::Reverse(g.any()) };
    [] Version, |g| Version { major: g.any(), label: g.any() };
}

#[test]
fn a_derived_ref_has_the_fields_and_variants_of_its_type() {
    let shape = Shape::Label { text: "north".into(), level: Meters(F64(1.5), 7) };
    let column: colmerge::Column<_> = [shape.clone()].into_iter().collect();
    let borrowed = column.iter().next().unwrap();
    assert!(matches!(borrowed, ShapeRef::Label { text: b"north", level: MetersRef(F64(1.5), 7) }));
    assert_eq!(format!("{borrowed:?}"), format!("{shape:?}"));
}

#[test]
fn a_conversion_that_changes_order_stops_the_worker() {
    #[colmerge::data]
    #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Unsigned(
        #[colmerge(as = u32, into = |id| id.cast_unsigned(), from = u32::cast_signed)] i32,
    );

    let updates = || Vec::from_iter((-1..1000).map(|id| ((Unsigned(id), ()), 0u64, 1i64)));
    let stock = || {
        let mut batcher = colmerge::StockKeyBatcher::new(None, 0);
        batcher.insert(&mut updates());
        batcher.extract(AntichainRef::new(&[]));
    };
    let in_one_chunk = || drop(model::batch(updates()));
    let across_chunks = || {
        colmerge::context::set_target_bytes(1);
        in_one_chunk();
    };
    for panic in [catch_unwind(stock), catch_unwind(in_one_chunk), catch_unwind(across_chunks)] {
        assert!(
            panic.unwrap_err().downcast_ref::<String>().unwrap().contains("must preserve order")
        );
    }
}

#[test]
#[should_panic(expected = "so must the `Ref` of a `by_comparison!` type")]
fn a_ref_that_disagrees_with_a_hand_written_order_stops_the_worker() {
    #[derive(Clone, Debug, PartialEq, Eq, columnar::Columnar)]
    #[columnar(derive(PartialEq, Eq, PartialOrd, Ord))]
    struct Backwards {
        value: u32,
    }
    impl Ord for Backwards {
        fn cmp(&self, other: &Self) -> std::cmp::Ordering {
            other.value.cmp(&self.value)
        }
    }
    impl PartialOrd for Backwards {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }
    impl ColumnData for Backwards {
        colmerge::by_comparison!();
    }

    model::batch([1, 2].map(|value| (((), Backwards { value }), 0u64, 1i64)).into());
}
