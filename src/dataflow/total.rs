//! The operator behind `count_total` and `distinct_total`.
//!
//! DD's own need keys that are plain references, which those in columns are not.

use columnar::Ref;
use differential_dataflow::consolidation::consolidate;
use differential_dataflow::difference::{IsZero, Semigroup};
use differential_dataflow::operators::arrange::Arranged;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::{CapabilitySet, Operator};
use timely::order::TotalOrder;
use timely::progress::{Antichain, Timestamp};

use super::lookup::Lookup;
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
    ColumnCollection::new(stream.unary_frontier::<ColumnBuilder<_>, _, _, _>(
        Pipeline,
        name,
        |_, _| {
            move |(input, _), output| {
                let (earlier, mut capabilities, mut batches) =
                    (counted.clone(), CapabilitySet::new(), Vec::new());
                input.for_each(|stamp, spans| {
                    stamp
                        .retain_stamp(0)
                        .iter()
                        .for_each(|capability| capabilities.insert(capability.clone()));
                    for span in spans.drain(..) {
                        counted.clone_from(span.upper());
                        batches.extend(span.inner);
                    }
                });

                if !batches.is_empty() {
                    let history =
                        trace.batches_through(earlier.borrow()).expect("compaction is held back");
                    let (mut new, mut old) =
                        (Lookup::<Tr>::new(&batches), Lookup::<Tr>::new(&history));
                    let (mut session, mut updates) =
                        (output.session_with_builder(&capabilities), Vec::new());
                    while let Some(key) = new.next_key() {
                        let mut count = None;
                        old.visit(key, |_, _, diff| count = sum(diff, count.as_ref()));
                        new.visit(key, |_, time, diff| updates.push((time, diff)));
                        consolidate(&mut updates);
                        for (time, diff) in updates.drain(..) {
                            let next = sum(diff, count.as_ref());
                            logic(key, &time, [count.as_ref(), next.as_ref()], session.builder());
                            count = next;
                        }
                        session.extract_and_send();
                    }
                }

                trace.advance_upper(&mut counted);
                trace.set_logical_compaction(counted.borrow());
                trace.set_physical_compaction(counted.borrow());
            }
        },
    ))
}

#[inline]
fn sum<R: Semigroup>(mut diff: R, count: Option<&R>) -> Option<R> {
    if let Some(count) = count {
        diff.plus_equals(count);
    }
    (!IsZero::is_zero(&diff)).then_some(diff)
}
