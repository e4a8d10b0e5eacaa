//! DD's reduce, with a shortcut for when there is only one time to think about.

use std::cell::RefCell;
use std::rc::Rc;

use columnar::Ref;
use differential_dataflow::consolidation::consolidate;
use differential_dataflow::difference::Abelian;
use differential_dataflow::lattice::Lattice;
use differential_dataflow::operators::arrange::{Arranged, TraceAgent};
use differential_dataflow::operators::cursor::reduce::CursorTactic;
use differential_dataflow::operators::reduce::{ReduceTactic, reduce_with_tactic};
use differential_dataflow::trace::{Builder, Description, Span, TraceReader};
use timely::PartialOrder;
use timely::progress::{Antichain, Timestamp};

use super::lookup::{Batches, time_bounds};
use super::{ColumnArranged, ColumnTrace};
use crate::order::{ColumnData, ColumnDiff};
use crate::trace::{ValBatch, ValBuilder, ValSpine};

type Output<Tr, V, R> = Rc<ValBatch<<Tr as ColumnTrace>::Key, V, <Tr as TraceReader>::Time, R>>;

pub(super) fn reduce<'scope, Tr: ColumnTrace, V: ColumnData, R: ColumnDiff + Abelian>(
    input: Arranged<'scope, Tr>,
    name: &str,
    logic: impl FnMut(Ref<'_, Tr::Key>, &[(Ref<'_, Tr::Val>, Tr::Diff)], &mut Vec<(V, R)>) + 'static,
) -> ColumnArranged<'scope, Tr::Key, V, Tr::Time, R> {
    let logic = Rc::new(RefCell::new(logic));
    let shared = Rc::clone(&logic);
    let general = CursorTactic::<
        Tr::Batch,
        Output<Tr, V, R>,
        ValBuilder<Tr::Key, V, Tr::Time, R>,
        _,
        _,
    >::new(
        move |key: Ref<'_, Tr::Key>,
              input: &[(Ref<'_, Tr::Val>, Tr::Diff)],
              output: &mut Vec<(V, R)>,
              change: &mut Vec<(V, R)>| {
            if !input.is_empty() {
                shared.borrow_mut()(key, input, change);
            }
            change.extend(output.drain(..).map(|(val, diff)| (val, negated(diff))));
        },
        ValBuilder::<Tr::Key, V, Tr::Time, R>::pack,
    );
    let tactic =
        Shortcut::<Tr, _, _> { general, logic, latest: Timestamp::minimum(), is_deferring: false };
    reduce_with_tactic(input, name, tactic)
}

fn negated<R: Abelian>(mut diff: R) -> R {
    diff.negate();
    diff
}

/// When all new updates are at one time that is at or after every earlier one, outputs can change
/// only at that time, and a key's input and output there are plain sums. That is so for a load, for
/// each tick of totally ordered times, and for each round of a first iteration. DD's own tactic
/// takes every other interval.
struct Shortcut<Tr: ColumnTrace, G, L> {
    general: G,
    logic: Rc<RefCell<L>>,
    /// The join of the times of all input so far.
    latest: Tr::Time,
    /// Whether the general tactic has times that it has still to evaluate.
    is_deferring: bool,
}

impl<Tr: ColumnTrace, G, L> Shortcut<Tr, G, L> {
    /// Takes note of new input, and returns whether all of it is at `latest`.
    fn observe(&mut self, batches: &[Tr::Batch]) -> bool {
        let Some([earliest, latest]) = time_bounds::<Tr>(batches) else { return false };
        self.latest.join_assign(&latest);
        self.latest.less_equal(&earliest)
    }
}

impl<Tr: ColumnTrace, V: ColumnData, R: ColumnDiff + Abelian, G, L>
    ReduceTactic<Tr::Time, Tr::Batch, Output<Tr, V, R>> for Shortcut<Tr, G, L>
where
    G: ReduceTactic<Tr::Time, Tr::Batch, Output<Tr, V, R>>,
    L: FnMut(Ref<'_, Tr::Key>, &[(Ref<'_, Tr::Val>, Tr::Diff)], &mut Vec<(V, R)>),
{
    fn retire(
        &mut self,
        old_input: Vec<Tr::Batch>,
        old_output: Vec<Output<Tr, V, R>>,
        new_input: Vec<Tr::Batch>,
        lower: &Antichain<Tr::Time>,
        upper: &Antichain<Tr::Time>,
        held: &Antichain<Tr::Time>,
    ) -> (Option<Span<Tr::Time, Output<Tr, V, R>>>, Antichain<Tr::Time>) {
        // An imported trace can hold times that compaction has moved out of their interval.
        if !self.observe(&new_input) || self.is_deferring || upper.less_equal(&self.latest) {
            let (produced, deferred) =
                self.general.retire(old_input, old_output, new_input, lower, upper, held);
            self.is_deferring = !deferred.is_empty();
            return (produced, deferred);
        }

        let [mut new_input, mut old_input] = [new_input, old_input].map(Batches::<Tr>::new);
        let mut old_output =
            Batches::<TraceAgent<ValSpine<Tr::Key, V, Tr::Time, R>>>::new(old_output);
        let (mut new_input, mut old_input, mut old_output) =
            (new_input.lookup(), old_input.lookup(), old_output.lookup());
        let (mut logic, mut builder) =
            (self.logic.borrow_mut(), ValBuilder::<Tr::Key, V, Tr::Time, R>::default());
        let (mut input, mut change) = (Vec::new(), Vec::new());
        while let Some(key) = new_input.next_key() {
            old_input.visit(key, |val, _, diff| input.push((val, diff)));
            new_input.visit(key, |val, _, diff| input.push((val, diff)));
            consolidate(&mut input);
            if !input.is_empty() {
                logic(key, &input, &mut change);
                input.clear();
            }
            old_output.visit(key, |val, _, diff| change.push((V::into_owned(val), negated(diff))));
            consolidate(&mut change);
            for (val, diff) in change.drain(..) {
                builder.push_update(key, &val, &self.latest, &diff);
            }
        }
        let description = Description::new(
            lower.clone(),
            upper.clone(),
            Antichain::from_elem(Timestamp::minimum()),
        );
        (Some(Span::new(description, builder.done().map(Rc::new))), Antichain::new())
    }
}
