//! Counts page views in a sliding window.
//!
//! Each view is inserted now and retracted in the future. The retractions wait in the batcher at no
//! cost, so a tick takes about as long in a wide window as in a narrow one.

use std::cell::Cell;
use std::io::Write;
use std::num::{NonZeroU32, NonZeroU64};
use std::rc::Rc;
use std::time::Instant;

use clap::Parser;
use colmerge::prelude::*;

/// Counts generated page views in a sliding window, and times its ticks.
#[derive(Parser)]
struct Options {
    /// Ticks that a view stays in the window.
    #[arg(long, default_value = "1000")]
    width: NonZeroU32,
    /// Views in each tick.
    #[arg(long, default_value_t = 1000)]
    rate: u64,
    /// Pages to choose from.
    #[arg(long, default_value = "10000")]
    pages: NonZeroU64,
}

fn main() -> std::io::Result<()> {
    let Options { width, rate, pages } = Options::parse();
    let width = NonZeroU64::from(width);
    timely::execute_directly(move |worker| {
        let in_window = Rc::new(Cell::new(0));
        let total = Rc::clone(&in_window);
        let (mut input, probe) = worker.dataflow::<u64, _, _>(|scope| {
            let (input, views) = scope.new_column_collection::<u64, isize>();
            let counts = views.count_total();
            (
                input,
                counts
                    .inspect(move |((_, count), _, diff)| total.set(total.get() + count * diff))
                    .probe()
                    .0,
            )
        });

        let (mut rng, stretch) = (fastrand::Rng::with_seed(0), width.get().div_ceil(2));
        for _ in 0..6 {
            let start = Instant::now();
            for _ in 0..stretch {
                let now = *input.time();
                for page in (0..rate).map(|_| rng.u64(..pages.get())) {
                    input.insert(page);
                    input.update_at(page, now + width.get(), -1);
                }
                input.advance_to(now + 1);
                input.flush();
                worker.step_while(|| probe.less_than(input.time()));
            }
            let each = start.elapsed().div_f64(stretch as f64);
            let (tick, views) = (input.time(), in_window.get());
            writeln!(
                std::io::stdout(),
                "tick {tick:>6}: {views:>9} views in the window, {each:.0?} a tick"
            )?;
        }
        Ok(())
    })
}
