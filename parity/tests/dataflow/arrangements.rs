//! Our arrangements under DD's own operators, and shared among ours.

use std::cell::RefCell;
use std::rc::Rc;

use colmerge::prelude::*;
use colmerge::{Desc, StockKeyBatcher, StockValBatcher, ValBatcher, ValBuilder, ValSpine};
use differential_dataflow::consolidation::consolidate_updates;
use differential_dataflow::input::Input;
use differential_dataflow::operators::{CountTotal, Iterate};
use differential_dataflow::trace::{TraceReader, implementations as dd};
use timely::progress::frontier::AntichainRef;

use crate::run::Trial;

/// Asserts that two collections agree, and are not empty, in each of several trials.
macro_rules! agree {
    ($key:ty, |$pairs:ident, $other:pat_param| $stock:expr, $ours:expr) => {
        for trial in Trial::several() {
            let updates = trial.compare::<$key, _>(|inputs| {
                let [$pairs, $other] = inputs.clone();
                let stock = $stock;
                let [$pairs, $other] = inputs;
                [stock, $ours]
            });
            assert!(updates > 0);
        }
    };
}

#[test]
fn join_core_and_as_collection() {
    agree!(String, |pairs, other| pairs.join(other), {
        let pairs = pairs.arrange::<_, ValSpine<_, _, _, _>>(ValBatcher::new);
        let other = other.arrange::<_, ValSpine<_, _, _, _>>(ValBatcher::new);
        pairs.join_core(other, |key, &left, &right| Some((key.to_str().to_owned(), (left, right))))
    });
    agree!(u32, |pairs, _| pairs, {
        pairs
            .arrange::<_, ValSpine<_, _, _, _>>(ValBatcher::new)
            .as_collection(|&key, &val| (key, val))
    });
}

#[test]
fn reduce_abelian() {
    agree!(u32, |pairs, _| pairs.reduce(|_, vals, least| least.push((*vals[0].0, 1))), {
        type Builder = ValBuilder<u32, u32, u64, isize>;
        (pairs.arrange::<_, ValSpine<_, _, _, _>>(ValBatcher::new))
            .reduce_abelian::<_, Builder, ValSpine<u32, u32, u64, isize>, _, _>(
                "Least",
                |_, vals, least| least.push((*vals[0].0, 1)),
                Builder::pack,
            )
            .as_collection(|&key, &val| (key, val))
    });
}

#[test]
fn an_entered_arrangement() {
    agree!(
        u32,
        |roots, edges| roots.distinct().iterate(|scope, reached| {
            let next =
                reached.clone().join_map(edges.distinct().enter(scope), |key, &label, step| {
                    ((key + step) % 50, label)
                });
            next.concat(reached).distinct()
        }),
        {
            let edges = edges.distinct().arrange::<_, ValSpine<_, _, _, _>>(ValBatcher::new);
            let reached = roots.columnar().distinct().iterate(|scope, reached| {
                let next = reached
                    .clone()
                    .join_map(edges.enter(scope), |key, &label, step| ((key + step) % 50, label));
                next.concat(reached).distinct()
            });
            reached.rows()
        }
    );
}

#[test]
fn a_descending_value_comes_first_in_a_reduction() {
    agree!(
        u32,
        |pairs, _| pairs
            .map(|(key, val)| (key, Desc(val)))
            .reduce(|_, vals, first| first.push((vals[0].0.0, 1))),
        (pairs.columnar().map(|(&key, &val)| (key, Desc(val))))
            .reduce(|_, vals, first| first.push((*vals[0].0.0, 1)))
            .rows()
    );
}

#[test]
fn arrangements_of_vecs_and_of_columns_are_partitioned_alike() {
    agree!(String, |pairs, other| pairs.join(other), {
        let from_vecs = pairs.arrange::<_, ValSpine<_, _, _, _>>(ValBatcher::new);
        from_vecs.join(other.columnar().arrange_by_key()).rows()
    });
}

#[test]
fn the_batcher_alone_feeds_stock_traces() {
    agree!(String, |pairs, other| pairs.join(other), {
        let other = other.arrange::<_, dd::ValSpine<_, _, _, _>>(StockValBatcher::new);
        pairs.join_core(other, |key, &left, &right| Some((key.clone(), (left, right))))
    });
    agree!(String, |pairs, _| pairs.map(|(key, _)| key).count_total(), {
        pairs
            .map(|(key, _)| (key, ()))
            .arrange::<_, dd::KeySpine<_, _, _>>(StockKeyBatcher::new)
            .count_total()
    });
}

#[test]
fn an_imported_trace_gives_its_history_and_then_its_changes() {
    let outputs = timely::execute_directly(|worker| {
        let (mut input, mut trace, probe) = worker.dataflow::<u64, _, _>(|scope| {
            let (input, words) = scope.new_collection::<String, isize>();
            let index = words.columnar().arrange_by_self();
            (input, index.trace.clone(), index.as_columns().probe().0)
        });
        for (now, word) in (0..).zip(["a", "b", "a", "c"]) {
            input.insert(word.into());
            input.advance_to(now + 1);
            input.flush();
            worker.step_while(|| probe.less_than(input.time()));
        }
        assert_eq!(colmerge::footprint(&trace).records, 4);
        trace.set_logical_compaction(AntichainRef::new(&[3]));

        let outputs = [(); 4].map(|()| Rc::new(RefCell::new(Vec::new())));
        worker.dataflow(|scope| {
            let (plain, advanced) = (trace.import(scope), trace.import_frontier(scope, "Import").0);
            let counts = [
                plain.clone().count(),
                advanced.clone().count(),
                advanced.clone().count_total(),
                plain.join_map(advanced, |word, (), ()| word.to_str().to_owned()).count(),
            ];
            for (counts, output) in counts.into_iter().zip(outputs.clone()) {
                counts.rows().inspect(move |(data, time, diff)| {
                    output.borrow_mut().push((data.clone(), *time.max(&3), *diff))
                });
            }
        });
        input.remove("a".into());
        drop((input, trace));
        while worker.step() {}
        outputs.map(|output| output.take())
    });
    for (mut output, twice) in outputs.into_iter().zip([2, 2, 2, 4]) {
        consolidate_updates(&mut output);
        let expected = [
            ("a", 1, 4, 1),
            ("a", twice, 3, 1),
            ("a", twice, 4, -1),
            ("b", 1, 3, 1),
            ("c", 1, 3, 1),
        ];
        assert_eq!(
            output,
            expected.map(|(word, count, time, diff)| ((word.to_owned(), count), time, diff))
        );
    }
}
