//! Finds the connected components of a graph, and keeps them current as edges change.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Instant;

use clap::{ArgAction, Parser};
use colmerge::prelude::*;
use differential_dataflow::VecCollection;
use differential_dataflow::input::InputSession;
use timely::dataflow::operators::{Exchange, Inspect, Probe};
use timely::worker::Worker;

mod edges;

use edges::Edge;

/// Finds connected components, ignoring direction, and then times changes to single edges.
#[derive(Parser)]
#[command(disable_help_flag = true)]
struct Options {
    /// An edge list: two node numbers on each line [default: a generated graph].
    file: Option<PathBuf>,
    /// Nodes of the generated graph, which has as many edges.
    #[arg(long, default_value = "100000", conflicts_with = "file")]
    nodes: NonZeroU32,
    /// Edges to remove and then put back.
    #[arg(long, default_value_t = 3)]
    changes: usize,
    /// Worker threads in each process.
    #[arg(short = 'w', long, default_value = "1")]
    workers: NonZeroUsize,
    /// Processes in all.
    #[arg(short = 'n', long, default_value = "1")]
    processes: NonZeroUsize,
    /// Which process this is, from 0. Process 0 prints the results.
    #[arg(short = 'p', long, default_value_t = 0)]
    process: usize,
    /// A file of each process's `host:port` [default: localhost:2101 and up].
    #[arg(short = 'h', long)]
    hostfile: Option<String>,
    /// Print help.
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

/// Each component's least node, and how many nodes it has.
fn components(edges: VecCollection<'_, u64, Edge>) -> VecCollection<'_, u64, (u64, isize)> {
    let edges = edges.columnar().flat_map(|(&from, &to)| [(from, to), (to, from)]);
    let nodes = edges.clone().map(|(&node, _)| (node, node));
    let labels = nodes.clone().iterate(|scope, labels| {
        labels
            .join_map(edges.enter(scope), |_, &label, &next| (next, label))
            .concat(nodes.enter(scope))
            .reduce(|_, labels, least| least.push((*labels[0].0, 1)))
    });
    labels.map(|(_, &label)| label).count().rows()
}

fn work(worker: &mut Worker, edges: &[Edge], changes: usize) {
    // How many components there are of each size, which only the first worker learns.
    let sizes = Rc::new(RefCell::new(BTreeMap::<isize, isize>::new()));
    let (seen, mut input) = (Rc::clone(&sizes), InputSession::new());
    let probe = worker.dataflow(|scope| {
        let updates = components(input.to_collection(scope)).inner.exchange(|_| 0);
        let note = move |((_, size), _, diff): &(_, _, _)| {
            *seen.borrow_mut().entry(*size).or_default() += diff
        };
        updates.inspect(note).probe().0
    });

    let (index, peers) = (worker.index(), worker.peers());
    let mut apply = |what: String, edges: &[Edge], diff| {
        let start = Instant::now();
        edges.iter().skip(index).step_by(peers).for_each(|&edge| input.update(edge, diff));
        input.advance_to(input.time() + 1);
        input.flush();
        worker.step_or_park_while(None, || probe.less_than(input.time()));
        let mut sizes = sizes.borrow_mut();
        sizes.retain(|_, count| *count != 0);
        let (count, largest) = (sizes.values().sum::<isize>(), sizes.keys().last().unwrap_or(&0));
        if index == 0 {
            let summary = format!("{count} components, the largest of {largest} nodes");
            // Other processes need this one to go on, even if nobody is reading.
            let _ = writeln!(std::io::stdout(), "{what}: {summary} ({:.1?})", start.elapsed());
        }
    };
    apply(format!("loaded {} edges", edges.len()), edges, 1);
    let mut rng = fastrand::Rng::with_seed(1);
    for edge in (0..changes).map(|_| edges[rng.usize(..edges.len())]) {
        apply(format!("removed {edge:?}"), &[edge], -1);
        apply(format!("restored {edge:?}"), &[edge], 1);
    }
}

fn run(options: Options) -> Result<(), String> {
    if options.process >= options.processes.get() {
        return Err(format!("-p must be less than -n, which is {}", options.processes));
    }
    let edges = match &options.file {
        Some(path) => (std::fs::read_to_string(path).map_err(|error| error.to_string()))
            .and_then(|text| edges::parse(&text))
            .map_err(|cause| format!("cannot read {}: {cause}", path.display()))?,
        None => {
            let (mut rng, nodes) = (fastrand::Rng::with_seed(0), u64::from(options.nodes.get()));
            (0..nodes).map(|_| (rng.u64(..nodes), rng.u64(..nodes))).collect()
        }
    };
    let Options { workers, processes, process, hostfile, changes, .. } = options;
    if let Some(path) = &hostfile {
        std::fs::metadata(path).map_err(|error| format!("cannot read {path}: {error}"))?;
    }
    let flags = [format!("-w{workers}"), format!("-n{processes}"), format!("-p{process}")];
    let flags = flags.into_iter().chain(hostfile.map(|path| format!("--hostfile={path}")));
    let workers = timely::execute_from_args(flags, move |worker| work(worker, &edges, changes))?;
    workers.join().into_iter().collect()
}

fn main() -> ExitCode {
    let Err(message) = run(Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("components: {message}");
    ExitCode::FAILURE
}
