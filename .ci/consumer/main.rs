//! A user's program: it has no `columnar` or `serde` dependency of its own.

use colmerge::prelude::*;
use differential_dataflow::input::Input;
use timely::dataflow::operators::Capture;
use timely::dataflow::operators::capture::Extract;

#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Visit {
    page: String,
    user: Option<u32>,
}

fn main() {
    let visit = Visit { page: "home".into(), user: None };
    let visits = [visit.clone(), visit.clone()];
    let counts = timely::example(|scope| {
        scope.new_collection_from(visits).1.columnar().count_total().rows().inner.capture()
    });
    assert_eq!(counts.extract()[0].1, [((visit, 2), 0, 1)]);
}
