//! Our sort beside the sorts that we could depend on instead, on the words that it is given.

use colmerge::__private::WordSorter;
use voracious_radix_sort::Voracious;

use crate::harness::{Contestant, Report, Role, timed};
use crate::inputs::{self, count_label, skewed};

pub fn run(report: &mut Report) {
    report.section("ns a word");
    let shapes: [(&str, fn(&mut fastrand::Rng) -> u64); 3] = [
        ("45 random bits", |rng| rng.u64(..)),
        ("20 random bits", |rng| rng.u64(..) << 44),
        ("skewed", |rng| skewed(rng, 1 << 20) << 44 | rng.u64(..1 << 44)),
    ];
    for ((name, bits), len) in
        shapes.into_iter().flat_map(|shape| [512, 16 << 10, 64 << 10].map(|len| (shape, len)))
    {
        // The row number is in the low bits.
        let inputs: &Vec<Vec<u64>> = &inputs::rotation(len, |seed| {
            let mut rng = fastrand::Rng::with_seed(seed as u64);
            (0..len as u64).map(|row| WordSorter::MARK | bits(&mut rng) >> 19 << 16 | row).collect()
        });
        let contestant = |name, role, mut sort: Box<dyn FnMut(&mut Vec<u64>)>| {
            Contestant::new(name, role, move |turn| {
                let mut words = inputs[turn.number % inputs.len()].clone();
                let cost = timed(len, || sort(&mut words)).1;
                assert!(!turn.check || words[..len].is_sorted_by(|earlier, later| earlier < later));
                cost
            })
        };
        let mut sorter = WordSorter::default();
        let ours = move |words: &mut Vec<u64>| sorter.sort(words, len, 0);
        report.row(
            &format!("{name}, {}", count_label(len)),
            vec![
                contestant("colmerge", Role::Ours, Box::new(ours)),
                contestant("sort_unstable", Role::Peer, Box::new(|words| words.sort_unstable())),
                contestant("radsort", Role::Peer, Box::new(|words| radsort::sort(words))),
                contestant("voracious", Role::Peer, Box::new(|words| words.voracious().sort())),
            ],
        );
    }
}
