//! Runs two forms of one computation on a seeded history, and compares what they give.

use std::fmt::Debug;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use colmerge::{ColumnKey, context};
use differential_dataflow::consolidation::consolidate_updates;
use differential_dataflow::input::InputSession;
use differential_dataflow::{ExchangeData, VecCollection};
use timely::dataflow::ProbeHandle;
use timely::worker::Worker;

pub trait Key: ColumnKey + ExchangeData + Hash {
    fn from_id(id: u32) -> Self;
    fn id(&self) -> u32;
}

impl Key for u32 {
    fn from_id(id: u32) -> Self {
        id
    }

    fn id(&self) -> u32 {
        *self
    }
}

impl Key for String {
    fn from_id(id: u32) -> Self {
        format!("{}{id}", "key/".repeat(id as usize % 4))
    }

    fn id(&self) -> u32 {
        self.trim_start_matches("key/").parse().unwrap()
    }
}

pub type Pairs<'scope, T, K> = VecCollection<'scope, T, (K, u32)>;

/// How to run: everything but the number of workers follows from the seed.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub seed: u64,
    pub workers: usize,
}

impl Trial {
    /// The same seeds on 1, 2 and 3 workers.
    pub fn several() -> impl Iterator<Item = Self> {
        (0..6).map(|seed| Self { seed, workers: 1 + seed as usize % 3 })
    }

    /// Sets a target, sometimes a tiny one, and sometimes a budget.
    fn configure(self) {
        let mut rng = fastrand::Rng::with_seed(!self.seed);
        context::set_target_bytes([1, 1 << 10, 8 << 10, 2 << 20][rng.usize(..4)]);
        if let Some(&bytes) = [0, 20_000].get(rng.usize(..6)) {
            context::set_worker_budget(bytes, env!("CARGO_TARGET_TMPDIR")).unwrap();
        }
    }

    /// Gives this worker's share of insertions, retractions and future updates to two inputs.
    fn feed<K: Key>(
        self,
        worker: &mut Worker,
        mut inputs: [InputSession<u64, (K, u32), isize>; 2],
        probe: &ProbeHandle<u64>,
    ) {
        let mut rng = fastrand::Rng::with_seed(self.seed);
        let (keys, mut live) = ([8, 40, 300][rng.usize(..3)], [Vec::new(), Vec::new()]);
        for now in 0..6 {
            for (input, live) in inputs.iter_mut().zip(&mut live) {
                for _ in 0..rng.u32(..=keys) + if now == 0 { keys } else { 0 } {
                    let (record, diff) = match rng.u8(..3) {
                        0 if !live.is_empty() => (live.swap_remove(rng.usize(..live.len())), -1),
                        _ => ((rng.u32(..keys), rng.u32(..4)), 1),
                    };
                    live.extend((diff > 0).then_some(record));
                    let time = now + if rng.u8(..8) == 0 { rng.u64(..4) } else { 0 };
                    if rng.usize(..worker.peers()) == worker.index() {
                        input.update_at((K::from_id(record.0), record.1), time, diff);
                    }
                }
                input.advance_to(now + 1);
                input.flush();
            }
            // Some times are retired alone, and some together.
            if rng.u8(..3) > 0 {
                worker.step_or_park_while(None, || probe.less_equal(&now));
            }
        }
    }

    /// Asserts that `build`'s two collections have the same updates, and returns how many.
    pub fn compare<K: Key, D: ExchangeData + Debug>(
        self,
        build: impl for<'scope> Fn([Pairs<'scope, u64, K>; 2]) -> [VecCollection<'scope, u64, D>; 2]
        + Send
        + Sync
        + 'static,
    ) -> usize {
        let outputs = Arc::new([Mutex::new(Vec::new()), Mutex::new(Vec::new())]);
        let shared = Arc::clone(&outputs);
        let workers = timely::execute(timely::Config::process(self.workers), move |worker| {
            self.configure();
            let (mut inputs, probe) =
                ([InputSession::new(), InputSession::new()], ProbeHandle::new());
            worker.dataflow(|scope| {
                let collections = build(inputs.each_mut().map(|input| input.to_collection(scope)));
                for (side, collection) in collections.into_iter().enumerate() {
                    let outputs = Arc::clone(&shared);
                    collection
                        .inspect(move |update| outputs[side].lock().unwrap().push(update.clone()))
                        .probe_with(&probe);
                }
            });
            self.feed(worker, inputs, &probe);
        });
        workers.unwrap().join().into_iter().for_each(Result::unwrap);
        let [stock, ours] = outputs.each_ref().map(|updates| {
            let mut updates = updates.lock().unwrap().clone();
            consolidate_updates(&mut updates);
            updates
        });
        assert_eq!(ours, stock, "{self:?}");
        ours.len()
    }
}
