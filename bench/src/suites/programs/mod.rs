//! Whole programs, from `Vec` input to `Vec` output, on stock DD and through `.columnar()`.

use std::cell::Cell;
use std::hash::Hash;
use std::net::TcpListener;
use std::rc::Rc;
use std::sync::{Arc, Barrier};

use differential_dataflow::input::InputSession;
use differential_dataflow::{Data, Hashable, VecCollection};
use timely::dataflow::{ProbeHandle, Scope};
use timely::worker::Worker;
use timely::{CommunicationConfig, Config};

use crate::harness::{Contestant, Report, Role, timed};

/// Evaluates `$body` with `Vals`, `ValsBatcher`, `Keys` and `KeysBatcher` naming a stock flavour's.
macro_rules! on_stock {
    ($flavour:expr, $body:expr) => {
        if $flavour == Flavour::Default {
            #[allow(unused_imports, reason = "not every program needs all four")]
            use differential_dataflow::trace::implementations::{
                KeyBatcher as KeysBatcher, KeySpine as Keys, ValBatcher as ValsBatcher,
                ValSpine as Vals,
            };
            $body
        } else {
            #[allow(unused_imports, reason = "not every program needs all four")]
            use super::chunk_vec::{Keys, KeysBatcher, Vals, ValsBatcher};
            $body
        }
    };
}

mod graphs;
mod text;
mod tpch;

mod chunk_vec {
    pub use differential_dataflow::trace::chunk::vec::{
        ChunkBatcher as ValsBatcher, ChunkSpine as Vals,
    };
    pub type Keys<K, T, R> = Vals<K, (), T, R>;
    pub type KeysBatcher<K, T, R> = ValsBatcher<K, (), T, R>;
}

#[derive(Clone, Copy, PartialEq)]
enum Flavour {
    Columnar,
    Default,
    ChunkVec,
}

/// The changes to one input in each round.
type Rounds<D> = Vec<Vec<(D, isize)>>;

trait Program: Send + Sync + 'static {
    fn build(&self, flavour: Flavour, dataflow: &mut Dataflow<'_>);
    /// The [`digest`] of the output after the last round, by plain code.
    fn model(&self) -> u64;
}

/// A number that is the same for collections with the same contents.
fn digest<D: Hash>(updates: impl IntoIterator<Item = (D, isize)>) -> u64 {
    updates
        .into_iter()
        .fold(0, |sum, (data, diff)| sum.wrapping_add(data.hashed().wrapping_mul(diff as u64)))
}

/// Sends an input's next round. Returns false when there is none.
type Feeder = Box<dyn FnMut() -> bool>;

struct Dataflow<'scope> {
    scope: Scope<'scope, u64>,
    feeders: Vec<Feeder>,
    probe: ProbeHandle<u64>,
    digest: Rc<Cell<u64>>,
}

impl<'scope> Dataflow<'scope> {
    fn input<D: Data>(&mut self, rounds: &Rounds<D>) -> VecCollection<'scope, u64, D> {
        let share = |round: &Vec<_>| {
            round.iter().skip(self.scope.index()).step_by(self.scope.peers()).cloned().collect()
        };
        let mut rounds = rounds.iter().map(share).collect::<Rounds<D>>().into_iter();
        let mut session = InputSession::new();
        let collection = session.to_collection(self.scope);
        self.feeders.push(Box::new(move || {
            let round = rounds.next();
            let any = round.is_some();
            round.into_iter().flatten().for_each(|(data, diff)| session.update(data, diff));
            session.advance_to(session.time() + 1);
            session.flush();
            any
        }));
        collection
    }

    fn output<D: Data + Hash>(&mut self, collection: VecCollection<'scope, u64, D>) {
        let sum = Rc::clone(&self.digest);
        let note = move |(data, _, diff): &(D, u64, isize)| {
            sum.set(sum.get().wrapping_add(digest([(data, *diff)])))
        };
        collection.inspect(note).probe_with(&self.probe);
    }
}

/// Returns the milliseconds that the rounds took, and this worker's share of the digest.
fn work(
    worker: &mut Worker,
    program: &dyn Program,
    flavour: Flavour,
    start: &Barrier,
) -> (f64, u64) {
    let (mut feeders, probe, digest) = worker.dataflow(|scope| {
        let mut dataflow = Dataflow {
            scope,
            feeders: Vec::new(),
            probe: ProbeHandle::new(),
            digest: Rc::default(),
        };
        program.build(flavour, &mut dataflow);
        (dataflow.feeders, dataflow.probe, dataflow.digest)
    });
    start.wait();
    let ((), millis) = timed(1_000_000, || {
        let mut round = 0;
        while feeders.iter_mut().map(|feeder| usize::from(feeder())).sum::<usize>() > 0 {
            round += 1;
            worker.step_or_park_while(None, || probe.less_than(&round));
        }
    });
    (millis, digest.get())
}

/// How many timely processes, and how many workers in each.
#[derive(Clone, Copy)]
struct Cluster {
    processes: usize,
    threads: usize,
}

/// Runs a program. Timely's processes talk over TCP, though they share this address space.
fn execute(
    program: &Arc<dyn Program>,
    flavour: Flavour,
    Cluster { processes, threads }: Cluster,
) -> (f64, u64) {
    let free_port = |_| TcpListener::bind("127.0.0.1:0").expect("a loopback port is free");
    let listeners: Vec<_> = (0..processes).map(free_port).collect();
    let addresses: Vec<_> =
        listeners.into_iter().map(|port| port.local_addr().expect("bound").to_string()).collect();
    let start = Arc::new(Barrier::new(processes * threads));
    let launch = |process| {
        let (program, start, addresses) =
            (Arc::clone(program), Arc::clone(&start), addresses.clone());
        let config = match (processes, threads) {
            (1, 1) => Config::thread(),
            (1, _) => Config::process(threads),
            _ => Config {
                communication: CommunicationConfig::Cluster {
                    threads,
                    process,
                    addresses,
                    report: false,
                    zerocopy: false,
                },
                worker: Default::default(),
            },
        };
        let handle = std::thread::spawn(move || {
            let workers =
                timely::execute(config, move |worker| work(worker, &*program, flavour, &start));
            workers.expect("timely starts").join()
        });
        // Timely waits a whole second before it retries a process that is not listening yet.
        std::thread::sleep(std::time::Duration::from_millis(20));
        handle
    };
    let handles: Vec<_> = (0..processes).map(launch).collect();
    let results =
        handles.into_iter().flat_map(|handle| handle.join().expect("a process ends well"));
    results
        .map(|result| result.expect("a worker ends well"))
        .fold((0.0, 0), |all, one| (one.0.max(all.0), one.1.wrapping_add(all.1)))
}

type Maker = fn() -> Arc<dyn Program>;

pub fn run(report: &mut Report) {
    let makers: [(&str, Maker); 5] = [
        ("word count", || Arc::new(text::WordCount::new())),
        ("string-keyed join", || Arc::new(text::Join::new())),
        ("connected components", || Arc::new(graphs::Components::new())),
        ("reachability under churn", || Arc::new(graphs::Reachability::new())),
        ("TPC-H Q3", || Arc::new(tpch::Query3::new())),
    ];
    let programs = makers.map(|(name, maker)| (name, std::cell::LazyCell::new(maker)));
    for (name, processes, threads) in [
        ("programs, 1 worker", 1, 1),
        ("programs, 2 workers", 1, 2),
        ("programs, 2 processes", 2, 1),
    ] {
        report.section("ms");
        report.chart_as(name);
        for (program_name, program) in &programs {
            let contestant = |name, role, flavour| {
                Contestant::new(name, role, move |turn| {
                    let (millis, digest) =
                        execute(program, flavour, Cluster { processes, threads });
                    assert!(!turn.check || digest == program.model(), "{name} is wrong");
                    millis
                })
            };
            let contestants = vec![
                contestant("colmerge", Role::Ours, Flavour::Columnar),
                contestant("DD default", Role::Peer, Flavour::Default),
                contestant("DD chunk::vec", Role::Peer, Flavour::ChunkVec),
            ];
            report.row(&name.replace("programs", program_name), contestants);
        }
    }
}

/// Fills the input of a stock builder, as DD's own `reduce` does.
fn pack<K: Clone, V, T, R>(input: &mut Vec<((K, V), T, R)>, key: &K, updates: &mut Vec<(V, T, R)>) {
    input.clear();
    input.extend(updates.drain(..).map(|(val, time, diff)| ((key.clone(), val), time, diff)));
}
