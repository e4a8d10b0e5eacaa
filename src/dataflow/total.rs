//! The operator behind `count_total` and `distinct_total`.
//!
//! DD's own need keys that are plain references, which those in columns are not.

use columnar::Ref;
use differential_dataflow::consolidation::consolidate;
use differential_dataflow::difference::{IsZero, Semigroup};
use differential_dataflow::operators::arrange::Arranged;
use timely::order::TotalOrder;
use timely::progress::{Antichain, Timestamp};

use super::lookup::Batches;
use super::unfold::unfold;
use super::{ColumnCollection, ColumnTrace};
use crate::column::ColumnBuilder;
use crate::order::ColumnData;

/// Shows `logic` each change of a key's count, in order of time: the count before and the count
/// after, each `None` for zero.
pub(super) fn changes<'scope, Tr: ColumnTrace<Time: TotalOrder>, D: ColumnData>(
    arranged: Arranged<'scope, Tr>,
    name: &str,
    mut logic: impl FnMut(
        Ref<'_, Tr::Key>,
        &Tr::Time,
        [Option<&Tr::Diff>; 2],
        &mut ColumnBuilder<(D, Tr::Time, isize)>,
    ) + 'static,
) -> ColumnCollection<'scope, Tr::Time, D> {
    let Arranged { stream, mut trace } = arranged;
    // The end of the batches that have been counted.
    let mut counted = Antichain::from_elem(Tr::Time::minimum());
    let prepare = move |batches: Vec<Tr::Batch>, upper: Option<&Antichain<Tr::Time>>| {
        let work = (!batches.is_empty()).then(|| {
            let history = trace.batches_through(counted.borrow()).expect("compaction is held back");
            [batches, history].map(Batches::<Tr>::new)
        });
        upper.into_iter().for_each(|upper| counted.clone_from(upper));
        trace.advance_upper(&mut counted);
        trace.set_logical_compaction(counted.borrow());
        trace.set_physical_compaction(counted.borrow());
        work
    };
    let mut updates = Vec::new();
    unfold(stream, name, prepare, move |[new, old], output| {
        let (mut new, mut old) = (new.lookup(), old.lookup());
        while let Some(key) = new.next_key() {
            if output.has_full_column() {
                return true;
            }
            let mut count = None;
            old.visit(key, |_, _, diff| count = sum(diff, count.as_ref()));
            new.visit(key, |_, time, diff| updates.push((time, diff)));
            consolidate(&mut updates);
            for (time, diff) in updates.drain(..) {
                let next = sum(diff, count.as_ref());
                logic(key, &time, [count.as_ref(), next.as_ref()], output);
                count = next;
            }
        }
        false
    })
}

#[inline]
fn sum<R: Semigroup>(mut diff: R, count: Option<&R>) -> Option<R> {
    if let Some(count) = count {
        diff.plus_equals(count);
    }
    (!IsZero::is_zero(&diff)).then_some(diff)
}
