//! A program with three types of arrangement on stock DD, for timing a user's build.

use differential_dataflow::input::Input;

fn main() {
    timely::example(|scope| {
        let names = scope.new_collection_from([(1u64, "one".to_string())]).1;
        let edges = scope.new_collection_from([(1u64, 2u32)]).1;
        let joined = names.join_map(edges, |_, name, _| name.clone());
        joined.count().inspect(|update| println!("{update:?}"));
    });
}
