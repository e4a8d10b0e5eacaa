//! A program with three types of arrangement in columns, for timing a user's build.

use colmerge::prelude::*;
use differential_dataflow::input::Input;

fn main() {
    timely::example(|scope| {
        let names = scope.new_collection_from([(1u64, "one".to_string())]).1;
        let edges = scope.new_collection_from([(1u64, 2u32)]).1;
        let joined =
            names.columnar().join_map(edges.columnar(), |_, name, _| name.to_str().to_owned());
        joined.count().rows().inspect(|update| println!("{update:?}"));
    });
}
