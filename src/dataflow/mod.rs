//! Collections that stay in columns between operators.
//!
//! DD's own `Collection`, drivers and time logic do the work. This layer reads and writes columns.

use differential_dataflow::{AsCollection, Collection, VecCollection};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::Stream;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Operator;
use timely::progress::Timestamp;

mod arrange;
mod containers;
mod exchange;
mod flatten;
mod input;
mod join;
mod keyed;
mod linear;
mod lookup;
mod reduce;
mod total;
mod traces;
mod unfold;

pub use arrange::{ColumnArranged, ColumnKey, IntoArranged, IntoArrangedKeys};
pub use exchange::{ByKey, exchange_by_key};
pub use input::{ColumnInput, ColumnSession};
pub use keyed::{AsColumns, KeyOperators, PairOperators};
pub use linear::Writer;
pub use traces::ColumnTrace;

use crate::column::{Column, ColumnBuilder};
use crate::order::record::push_owned;
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

/// A collection of records `D` whose updates travel in [`Column`]s.
///
/// It has the methods of DD's `VecCollection`; joins and reductions are in [`PairOperators`] and
/// [`KeyOperators`]. Closures are given a [`Ref`](crate::Ref) of each
/// record, and return owned values or push borrowed ones to a [`Writer`].
///
/// ```
/// use colmerge::prelude::*;
/// use differential_dataflow::input::Input;
///
/// timely::example(|scope| {
///     let words = scope.new_collection_from(["to", "be", "to"].map(String::from)).1;
///     let counts = words.columnar().count().rows();
///     let expected = [("be".to_string(), 1), ("to".to_string(), 2)];
///     counts.assert_eq(scope.new_collection_from(expected).1);
/// });
/// ```
#[derive(Clone)]
pub struct ColumnCollection<'scope, T: ColumnTime, D: ColumnData, R: ColumnDiff = isize> {
    /// DD's collection, and through that timely's stream.
    pub inner: Collection<'scope, T, Column<(D, T, R)>>,
}

/// Adds `.columnar()` to DD's `VecCollection`.
pub trait ToColumnar<'scope, T, D, R> {
    /// The same collection, in columns.
    fn columnar(self) -> ColumnCollection<'scope, T, D, R>
    where
        T: ColumnTime,
        D: ColumnData,
        R: ColumnDiff;
}

// The bounds are the method's, so that a type that lacks one gets that trait's advice.
impl<'scope, T: Timestamp, D: 'static, R: 'static> ToColumnar<'scope, T, D, R>
    for VecCollection<'scope, T, D, R>
{
    fn columnar(self) -> ColumnCollection<'scope, T, D, R>
    where
        T: ColumnTime,
        D: ColumnData,
        R: ColumnDiff,
    {
        build(self.inner, "Columnar", |updates, output| {
            updates
                .iter()
                .for_each(|update| output.push_with(|columns| push_owned(columns, update)));
        })
    }
}

impl<'scope, T: ColumnTime, D: ColumnData, R: ColumnDiff> ColumnCollection<'scope, T, D, R> {
    /// The collection whose updates are those of a stream.
    pub fn new(stream: Stream<'scope, T, Column<(D, T, R)>>) -> Self {
        Self { inner: stream.as_collection() }
    }

    /// The same collection, as DD's `VecCollection` of owned records.
    pub fn rows(self) -> VecCollection<'scope, T, D, R> {
        let rows = self.inner.inner.unary::<CapacityContainerBuilder<_>, _, _, _>(
            Pipeline,
            "Rows",
            |_, _| {
                |input, output| {
                    input.for_each(|time, updates| {
                        let owned =
                            updates.iter().map(<(D, T, R) as columnar::Columnar>::into_owned);
                        output.session(&time).give_iterator(owned);
                    });
                }
            },
        );
        rows.as_collection()
    }
}

/// An operator that writes updates for each container. Containers of one stamp share columns.
fn build<'scope, C: timely::Container, T: ColumnTime, D: ColumnData, R: ColumnDiff>(
    stream: Stream<'scope, T, C>,
    name: &str,
    mut logic: impl FnMut(&C, &mut ColumnBuilder<(D, T, R)>) + 'static,
) -> ColumnCollection<'scope, T, D, R> {
    ColumnCollection::new(stream.unary::<ColumnBuilder<_>, _, _, _>(Pipeline, name, |_, _| {
        move |input, output| {
            input.for_each_stamp(|time, containers| {
                let mut session = output.session_with_builder(&time);
                for container in containers {
                    logic(&std::mem::take(container), session.builder());
                    session.extract_and_send();
                }
            });
        }
    }))
}
