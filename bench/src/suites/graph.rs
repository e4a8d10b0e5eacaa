//! Graph statistics by columnar operators, to compare with those published for a data set.

use std::sync::{Arc, Mutex};

use colmerge::ColumnTime;
use colmerge::prelude::*;

type Edge = (u32, u32);
type Edges<'scope, T> = ColumnCollection<'scope, T, Edge>;

#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub largest_weak: usize,
    pub largest_strong: usize,
    pub triangles: usize,
}

fn reversed<T: ColumnTime>(edges: Edges<'_, T>) -> Edges<'_, T> {
    edges.map(|(&from, &to)| (to, from))
}

/// Labels each node that has an edge into it with the least such node that reaches it.
fn propagate<T: ColumnTime>(edges: Edges<'_, T>) -> Edges<'_, T> {
    let nodes = edges.clone().map(|(_, &node)| (node, node));
    nodes.clone().iterate(|scope, labels| {
        (labels.join_map(edges.enter(scope), |_, &label, &next| (next, label)))
            .concat(nodes.enter(scope))
            .reduce(|_, labels, least| least.push((*labels[0].0, 1)))
    })
}

/// The edges whose ends have the same label, reversed.
fn trim<'scope, T: ColumnTime>(
    cycles: Edges<'scope, T>,
    edges: Edges<'scope, T>,
) -> Edges<'scope, T> {
    let labels = propagate(cycles).arrange_by_key();
    let halves = edges.join_map(labels.clone(), |&from, &to, &label| (to, (from, label)));
    halves.join_into(labels, |to, (from, label), other, kept: &mut Writer<Edge>| {
        if label == other {
            kept.push((to, from));
        }
    })
}

/// Computes the figures on two workers.
pub fn figures(edges: Vec<Edge>) -> Figures {
    let figures = Arc::new(Mutex::new(Figures::default()));
    let shared = Arc::clone(&figures);
    let workers = timely::execute(timely::Config::process(2), move |worker| {
        let mut input = worker.dataflow::<u64, _, _>(|scope| {
            let (input, edges) = scope.new_column_collection::<Edge, isize>();
            // Each count is made at one time only, so none is ever retracted.
            let largest = |counts: ColumnCollection<_, (u32, isize)>,
                           field: fn(&mut Figures) -> &mut usize| {
                let figures = Arc::clone(&shared);
                counts.inspect(move |((_, count), _, _)| {
                    let mut figures = figures.lock().expect("no worker panics");
                    *field(&mut figures) = (count as usize).max(*field(&mut figures));
                });
            };
            let both_ways = edges.clone().concat(reversed(edges.clone()));
            largest(propagate(both_ways.clone()).map(|(_, &label)| label).count(), |all| {
                &mut all.largest_weak
            });

            let cycles = edges.clone().iterate(|scope, cycles| {
                let edges = edges.enter(scope);
                trim(trim(cycles, edges.clone()), reversed(edges)).consolidate()
            });
            largest(propagate(cycles).map(|(_, &label)| label).count(), |all| {
                &mut all.largest_strong
            });

            let upward = both_ways.filter(|(from, to)| from < to).distinct();
            let wedges = reversed(upward.clone())
                .join_map(upward.clone(), |_, &low, &high| ((low, high), ()));
            largest(wedges.semijoin(upward).map(|_| 0).count(), |all| &mut all.triangles);
            input
        });
        edges
            .iter()
            .skip(worker.index())
            .step_by(worker.peers())
            .for_each(|edge| input.insert(edge));
    });
    workers
        .expect("timely starts")
        .join()
        .into_iter()
        .for_each(|result| result.expect("a worker ends well"));
    *figures.lock().expect("no worker panics")
}
