//! Every operator against stock DD's.

use std::time::{Duration, Instant};

use colmerge::prelude::*;

use crate::program::{self, STEPS, Step, compare};
use crate::run::Trial;

fn each_step(trials: usize, program: impl Fn(Step) -> Vec<Step>) {
    for step in STEPS {
        let updates = Trial::several().take(trials).map(|trial| match trial.seed % 2 {
            0 => compare::<u32>(trial, program(step.clone())),
            _ => compare::<String>(trial, program(step.clone())),
        });
        assert!(updates.sum::<usize>() > 20, "{step:?} gave too little to compare");
    }
}

#[test]
fn each_operator_alone() {
    each_step(6, |step| vec![step]);
}

#[test]
fn each_operator_in_a_loop() {
    each_step(6, |step| vec![Step::Iterate(vec![Step::Map, step])]);
}

#[test]
fn each_operator_in_nested_loops() {
    each_step(3, |step| vec![Step::Iterate(vec![Step::Iterate(vec![step]), Step::Map])]);
}

/// Returns the updates compared.
fn random_program(seed: u64) -> usize {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (trial, steps) = (Trial { seed, workers: rng.usize(1..=3) }, program::random(&mut rng, 2));
    if rng.bool() { compare::<u32>(trial, steps) } else { compare::<String>(trial, steps) }
}

#[test]
fn random_programs() {
    assert!((0..40).map(random_program).sum::<usize>() > 1_000);
}

#[test]
#[ignore = "runs for 30 minutes"]
fn soak() {
    let start = Instant::now();
    let seeds = (1_000..).take_while(|_| start.elapsed() < Duration::from_secs(30 * 60));
    let updates: Vec<_> = seeds.map(random_program).collect();
    eprintln!("{} programs agreed on {} updates", updates.len(), updates.iter().sum::<usize>());
}

/// Runs a word count of `ticks` ticks, in each of which 100 lines replace 100 others.
fn churn(ticks: u64) -> allocation_counter::AllocationInfo {
    colmerge::context::release_pool();
    allocation_counter::measure(|| {
        timely::execute_directly(move |worker| {
            let (mut input, probe) = worker.dataflow::<u64, _, _>(|scope| {
                let (input, lines) = scope.new_column_collection::<String, isize>();
                let words = lines.flat_map_into(|line, words: &mut Writer<String>| {
                    line.to_str().split(' ').for_each(|word| words.push(word));
                });
                (input, words.count().probe().0)
            });
            for now in 0..ticks {
                let line = format!("the {now} words of one line among {} more", now % 100);
                for _ in 0..100 {
                    input.insert(&line);
                    input.update_at(&line, now + 50, -1);
                }
                input.advance_to(now + 1);
                input.flush();
                worker.step_while(|| probe.less_than(input.time()));
            }
        });
    })
}

#[test]
fn steady_churn_keeps_a_flat_heap_and_allocates_nothing_per_word() {
    let (short, long) = (churn(500), churn(5_000));
    assert!(long.bytes_max < short.bytes_max + short.bytes_max / 4, "{short:?}, {long:?}");
    // A tick has 1,800 words.
    assert!(long.count_total < 5_000 * 300, "{long:?}");
}
