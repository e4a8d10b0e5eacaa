//! Iterative programs on random graphs.

use std::collections::{HashMap, HashSet};

use colmerge::prelude::*;
use differential_dataflow::operators::Iterate;
use differential_dataflow::trace::implementations::{KeyBuilder, KeySpine, ValBuilder, ValSpine};
use fastrand::Rng;

use super::{Dataflow, Flavour, Program, Rounds, digest};

type Edge = (u32, u32);

fn random_edges(rng: &mut Rng, nodes: u32, count: usize) -> Vec<(Edge, isize)> {
    (0..count).map(|_| ((rng.u32(..nodes), rng.u32(..nodes)), 1)).collect()
}

/// Moves the nodes that `start` reaches into `seen`, and returns those that were not there.
fn explore(start: u32, successors: &HashMap<u32, Vec<u32>>, seen: &mut HashSet<u32>) -> Vec<u32> {
    let (mut found, mut stack) = (Vec::new(), vec![start]);
    while let Some(node) = stack.pop() {
        if seen.insert(node) {
            found.push(node);
            stack.extend(successors.get(&node).into_iter().flatten());
        }
    }
    found
}

fn successors(edges: impl Iterator<Item = Edge>) -> HashMap<u32, Vec<u32>> {
    let mut successors = HashMap::<_, Vec<_>>::new();
    edges.for_each(|(from, to)| successors.entry(from).or_default().push(to));
    successors
}

/// Labels each node with the least that it is connected to.
pub struct Components(Rounds<Edge>);

impl Components {
    pub fn new() -> Self {
        Self(vec![random_edges(&mut Rng::with_seed(0), 100_000, 200_000)])
    }
}

impl Program for Components {
    fn build(&self, flavour: Flavour, dataflow: &mut Dataflow<'_>) {
        let edges = dataflow.input(&self.0);
        dataflow.output(match flavour {
            Flavour::Columnar => {
                let edges = edges.columnar().flat_map(|(&from, &to)| [(from, to), (to, from)]);
                let nodes = edges.clone().map(|(&node, _)| (node, node));
                let edges = edges.arrange_by_key();
                let labels = nodes.clone().iterate(|scope, labels| {
                    (labels.join_map(edges.enter(scope), |_, &label, &next| (next, label)))
                        .concat(nodes.enter(scope))
                        .reduce(|_, labels, least| least.push((*labels[0].0, 1)))
                });
                labels.rows()
            }
            _ => on_stock!(flavour, {
                let edges = edges.flat_map(|(from, to)| [(from, to), (to, from)]);
                let nodes = edges.clone().map(|(node, _)| (node, node));
                let edges = edges.arrange::<_, Vals<_, _, _, _>>(ValsBatcher::new);
                nodes.clone().iterate(|scope, labels| {
                    (labels.arrange::<_, Vals<_, _, _, _>>(ValsBatcher::new))
                        .join_core(edges.enter(scope), |_, &label, &next| Some((next, label)))
                        .concat(nodes.enter(scope))
                        .arrange::<_, Vals<_, _, _, _>>(ValsBatcher::new)
                        .reduce_abelian::<_, ValBuilder<u32, u32, _, isize>, ValSpine<u32, u32, _, isize>, _, _>(
                            "Least",
                            |_, labels, least| least.push((*labels[0].0, 1)),
                            super::pack,
                        )
                        .as_collection(|&node, &label| (node, label))
                })
            }),
        });
    }

    fn model(&self) -> u64 {
        let successors =
            successors(self.0[0].iter().flat_map(|&((from, to), _)| [(from, to), (to, from)]));
        let (mut nodes, mut seen): (Vec<_>, _) =
            (successors.keys().copied().collect(), HashSet::new());
        nodes.sort_unstable();
        let members = |least| {
            explore(least, &successors, &mut seen).into_iter().map(move |node| ((node, least), 1))
        };
        digest(nodes.into_iter().flat_map(members))
    }
}

/// Keeps the nodes that ten roots reach current, as a hundred rounds each replace 500 edges.
pub struct Reachability {
    roots: Rounds<u32>,
    edges: Rounds<Edge>,
    /// The edges after the last round.
    last: Vec<Edge>,
}

impl Reachability {
    pub fn new() -> Self {
        const EDGES: usize = 400_000;
        const CHANGES: usize = 500;
        let all = random_edges(&mut Rng::with_seed(0), 200_000, EDGES + 100 * CHANGES);
        let changes = all.chunks(CHANGES).zip(all[EDGES..].chunks(CHANGES)).map(|(old, new)| {
            old.iter().map(|&(edge, _)| (edge, -1)).chain(new.iter().copied()).collect()
        });
        Self {
            roots: vec![(0..10).map(|root| (root, 1)).collect()],
            edges: [all[..EDGES].to_vec()].into_iter().chain(changes).collect(),
            last: all[all.len() - EDGES..].iter().map(|&(edge, _)| edge).collect(),
        }
    }
}

impl Program for Reachability {
    fn build(&self, flavour: Flavour, dataflow: &mut Dataflow<'_>) {
        let (roots, edges) = (dataflow.input(&self.roots), dataflow.input(&self.edges));
        dataflow.output(match flavour {
            Flavour::Columnar => {
                let (roots, edges) = (roots.columnar(), edges.columnar().arrange_by_key());
                let reached = roots.clone().iterate(|scope, reached| {
                    (reached.arrange_by_self().join_map(edges.enter(scope), |_, (), &next| next))
                        .concat(roots.enter(scope))
                        .distinct()
                });
                reached.rows()
            }
            _ => on_stock!(flavour, {
                let edges = edges.arrange::<_, Vals<_, _, _, _>>(ValsBatcher::new);
                roots.clone().iterate(|scope, reached| {
                    (reached.map(|node| (node, ())).arrange::<_, Keys<_, _, _>>(KeysBatcher::new))
                        .join_core(edges.enter(scope), |_, (), &next| Some(next))
                        .concat(roots.enter(scope))
                        .map(|node| (node, ()))
                        .arrange::<_, Keys<_, _, _>>(KeysBatcher::new)
                        .reduce_abelian::<_, KeyBuilder<u32, _, isize>, KeySpine<u32, _, isize>, _, _>(
                            "Distinct",
                            |_, _, output| output.push(((), 1)),
                            super::pack,
                        )
                        .as_collection(|&node, ()| node)
                })
            }),
        });
    }

    fn model(&self) -> u64 {
        let (successors, mut seen) = (successors(self.last.iter().copied()), HashSet::new());
        digest(
            self.roots[0]
                .iter()
                .flat_map(|&(root, _)| explore(root, &successors, &mut seen))
                .map(|node| (node, 1)),
        )
    }
}
