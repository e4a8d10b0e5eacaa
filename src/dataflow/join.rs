//! DD's join, writing straight into columns, with a shortcut for new input that has only one time.

use std::cell::RefCell;
use std::rc::Rc;

use columnar::Ref;
use differential_dataflow::consolidation::consolidate_updates;
use differential_dataflow::difference::Multiply;
use differential_dataflow::lattice::Lattice;
use differential_dataflow::operators::arrange::Arranged;
use differential_dataflow::operators::cursor::join::CursorTactic;
use differential_dataflow::operators::join::{Fresh, JoinTactic, join_with_tactic};
use timely::container::ContainerBuilder;

use super::lookup::{Batches, time_bounds};
use super::{ColumnCollection, ColumnTrace, Writer};
use crate::column::{Column, ColumnBuilder};
use crate::order::{ColumnData, ColumnDiff};

type Product<Left, Right> =
    <<Left as ColumnTrace>::Diff as Multiply<<Right as ColumnTrace>::Diff>>::Output;

pub(super) fn join<'scope, Left, Right, D: ColumnData>(
    left: Arranged<'scope, Left>,
    right: Arranged<'scope, Right>,
    logic: impl FnMut(Ref<'_, Left::Key>, Ref<'_, Left::Val>, Ref<'_, Right::Val>, &mut Writer<D>)
    + 'static,
) -> ColumnCollection<'scope, Left::Time, D, Product<Left, Right>>
where
    Left: ColumnTrace<Diff: Multiply<Right::Diff, Output: ColumnDiff>>,
    Right: ColumnTrace<Time = Left::Time, Key = Left::Key>,
{
    let logic = Rc::new(RefCell::new(logic));
    let shared = Rc::clone(&logic);
    let mut general = CursorTactic::<Left::Batch, Right::Batch, _, ColumnBuilder<_>>::new(
        move |key: Ref<'_, Left::Key>,
              left: Ref<'_, Left::Val>,
              right: Ref<'_, Right::Val>,
              time: Left::Time,
              left_diff: &Left::Diff,
              right_diff: &Right::Diff,
              output: &mut ColumnBuilder<(D, Left::Time, Product<Left, Right>)>| {
            let diff = left_diff.clone().multiply(right_diff);
            output.write_updates(&time, &diff, |writer| {
                shared.borrow_mut()(key, left, right, writer)
            });
        },
    );
    // Every new update meets all of the other side's history, so there are no times to replay.
    let prepare = move |left: Vec<Left::Batch>, right: Vec<Right::Batch>, fresh, meet| {
        if left.is_empty() || right.is_empty() {
            return Box::new(std::iter::empty()) as Box<dyn Iterator<Item = _>>;
        }
        let is_left = matches!(fresh, Fresh::Input0);
        let bounds =
            if is_left { time_bounds::<Left>(&left) } else { time_bounds::<Right>(&right) };
        let Some([now, _]) = bounds.filter(|[meet, join]| meet == join) else {
            return general.prep(left, right, fresh, meet);
        };
        let (mut left, mut right) = (Batches::<Left>::new(left), Batches::<Right>::new(right));
        let (logic, mut output) = (Rc::clone(&logic), ColumnBuilder::default());
        Box::new(std::iter::from_fn(move || {
            let (mut left, mut right, mut logic) =
                (left.lookup(), right.lookup(), logic.borrow_mut());
            let (mut lefts, mut rights) = (Vec::new(), Vec::new());
            while !output.has_full_column() {
                let Some(key) = (if is_left { left.next_key() } else { right.next_key() }) else {
                    return output.finish().map(std::mem::take);
                };
                left.visit(key, |val, time, diff| lefts.push((val, time.join(&now), diff)));
                right.visit(key, |val, time, diff| rights.push((val, time.join(&now), diff)));
                if !lefts.is_empty() && !rights.is_empty() {
                    if is_left {
                        sum_repeats(&mut rights)
                    } else {
                        sum_repeats(&mut lefts)
                    }
                    for (left, left_time, left_diff) in &lefts {
                        for (right, right_time, right_diff) in &rights {
                            let time = if is_left { right_time } else { left_time };
                            let diff = left_diff.clone().multiply(right_diff);
                            output.write_updates(time, &diff, |writer| {
                                logic(key, *left, *right, writer)
                            });
                        }
                    }
                } else if is_left {
                    left.skip_to(right.next_key());
                } else {
                    right.skip_to(left.next_key());
                }
                lefts.clear();
                rights.clear();
            }
            output.extract().map(std::mem::take)
        }))
    };
    ColumnCollection::new(join_with_tactic(left, right, "Join", Tactic(prepare)))
}

/// Keeps updates that have cancelled since they were stored from being joined.
#[inline]
fn sum_repeats<V: Ord, T: Ord, R: ColumnDiff>(updates: &mut Vec<(V, T, R)>) {
    if !updates.is_sorted_by(|earlier, later| earlier.0 < later.0) {
        consolidate_updates(updates);
    }
}

struct Tactic<F>(F);

impl<T, Left, Right, U: columnar::Columnar, F> JoinTactic<T, Left, Right, Column<U>> for Tactic<F>
where
    F: FnMut(Vec<Left>, Vec<Right>, Fresh, T) -> Box<dyn Iterator<Item = Column<U>>>,
{
    fn prep(
        &mut self,
        left: Vec<Left>,
        right: Vec<Right>,
        fresh: Fresh,
        meet: T,
    ) -> Box<dyn Iterator<Item = Column<U>>> {
        self.0(left, right, fresh, meet)
    }
}
