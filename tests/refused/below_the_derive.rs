#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[colmerge::data]
struct Point(i32, i32);

fn main() {}
