#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Point(i32, i32);

fn arrange<K: colmerge::ColumnData>() {}

fn main() {
    arrange::<Point>();
}
