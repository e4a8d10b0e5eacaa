//! The input handle, at sizes that fill several columns.

use std::cell::Cell;
use std::rc::Rc;

use colmerge::prelude::*;

#[test]
fn updates_made_before_the_dataflow_is_built_all_arrive() {
    let count = timely::execute_directly(|worker| {
        let (mut input, count) = (ColumnSession::<u64, u64>::new(), Rc::new(Cell::new(0)));
        (0..200_000).for_each(|record| input.insert(record));
        input.advance_to(1);
        input.flush();
        let seen = Rc::clone(&count);
        let probe = worker.dataflow(|scope| {
            let records = input.to_collection(scope);
            (0..200_000).for_each(|record| input.insert(record));
            records.inspect(move |_| seen.set(seen.get() + 1)).probe().0
        });
        worker.step();
        input.insert(0);
        worker.step();
        assert!(count.get() > 300_000, "full columns are sent with no flush");
        input.close();
        worker.step_while(|| !probe.done());
        count.get()
    });
    assert_eq!(count, 400_001);
}
