//! Turns batches into columns a few at a time, so that a large batch never becomes a large queue.

use std::collections::VecDeque;

use differential_dataflow::trace::Span;
use timely::dataflow::Stream;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::{CapabilitySet, Operator};
use timely::progress::Antichain;

use super::ColumnCollection;
use crate::column::ColumnBuilder;
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

/// At each activation, `prepare` is given the batches that have arrived, perhaps none, and the end
/// of their times. `advance` writes its work's updates until a column is full, and returns whether
/// there are more.
pub(super) fn unfold<
    'scope,
    T: ColumnTime,
    B: Clone + 'static,
    W: 'static,
    D: ColumnData,
    R: ColumnDiff,
>(
    stream: Stream<'scope, T, Vec<Span<T, B>>>,
    name: &str,
    mut prepare: impl FnMut(Vec<B>, Option<&Antichain<T>>) -> Option<W> + 'static,
    mut advance: impl FnMut(&mut W, &mut ColumnBuilder<(D, T, R)>) -> bool + 'static,
) -> ColumnCollection<'scope, T, D, R> {
    let (scope, mut queue) = (stream.scope(), VecDeque::new());
    ColumnCollection::new(stream.unary_frontier::<ColumnBuilder<_>, _, _, _>(
        Pipeline,
        name,
        |_, info| {
            let activator = scope.activator_for(info.address);
            move |(input, _), output| {
                let (mut capabilities, mut batches, mut last) =
                    (CapabilitySet::new(), Vec::new(), None);
                input.for_each(|stamp, spans| {
                    stamp
                        .retain_stamp(0)
                        .iter()
                        .for_each(|capability| capabilities.insert(capability.clone()));
                    for mut span in spans.drain(..) {
                        batches.extend(span.inner.take());
                        last = Some(span);
                    }
                });
                let work = prepare(batches, last.as_ref().map(Span::upper));
                queue.extend(work.map(|work| (capabilities, work)));

                while let Some((capabilities, work)) = queue.front_mut() {
                    if advance(work, output.session_with_builder(&*capabilities).builder()) {
                        return activator.activate();
                    }
                    queue.pop_front();
                }
            }
        },
    ))
}
