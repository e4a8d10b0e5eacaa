//! Columns between workers and between processes.

use std::cell::RefCell;
use std::net::TcpListener;
use std::process::Command;
use std::rc::Rc;

use colmerge::prelude::*;
use colmerge::{Column, exchange_by_key};
use differential_dataflow::Hashable;
use timely::dataflow::operators::Operator;
use timely::{CommunicationConfig, Config};

use crate::run::{Key, Trial};

#[test]
fn a_container_that_cancels_lets_time_advance() {
    let workers = timely::execute(Config::process(2), |worker| {
        let (mut input, probe) = worker.dataflow::<u64, _, _>(|scope| {
            let (input, words) = scope.new_column_collection::<String, isize>();
            (
                input,
                words
                    .consolidate()
                    .inspect(|update| panic!("{update:?} should have cancelled"))
                    .probe()
                    .0,
            )
        });
        input.insert("gone");
        input.remove("gone");
        input.advance_to(1);
        input.flush();
        worker.step_or_park_while(None, || probe.less_than(&1));
    });
    workers.unwrap().join().into_iter().for_each(Result::unwrap);
}

/// Gives each pair another key, and checks that it arrives where stock DD would send it.
fn rekeyed(
    pairs: ColumnCollection<'_, u64, (String, u32)>,
) -> ColumnCollection<'_, u64, (String, u32)> {
    let (index, peers) = (pairs.scope().index() as u64, pairs.scope().peers() as u64);
    let stream = pairs.map(|(key, &val)| (format!("{}!", key.to_str()), val)).inner.inner;
    let exchanged = stream.unary(exchange_by_key::<String>(), "Exchange", |_, _| {
        |input, output| {
            input.for_each(|time, updates: &mut Column<_>| {
                output.session(&time).give_container(updates)
            })
        }
    });
    ColumnCollection::new(exchanged).inspect(move |((key, _), _, _)| {
        assert_eq!(key.to_str().to_owned().hashed() % peers, index)
    })
}

#[test]
fn every_row_survives_four_exchanges() {
    for trial in Trial::several() {
        let updates = trial.compare::<String, _>(|[pairs, _]| {
            let ours = rekeyed(rekeyed(rekeyed(rekeyed(pairs.clone().columnar()))));
            [pairs.map(|(key, val)| (key + "!!!!", val)), ours.rows()]
        });
        assert!(updates > 0);
    }
}

/// It has no serde impls.
#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Visit {
    page: String,
    user: Option<u32>,
}

/// Counts visits under a budget of zero for the process, and prints how many distinct ones it saw.
fn count_visits(process: usize, addresses: Vec<String>) {
    let budget = colmerge::context::set_process_budget(0, env!("CARGO_TARGET_TMPDIR")).unwrap();
    let communication = CommunicationConfig::Cluster {
        threads: 2,
        process,
        addresses,
        report: false,
        zerocopy: false,
    };
    let workers = timely::execute(Config { communication, worker: Default::default() }, |worker| {
        let counts = Rc::new(RefCell::new(Vec::new()));
        let seen = Rc::clone(&counts);
        let mut input = worker.dataflow::<u64, _, _>(|scope| {
            let (input, visits) = scope.new_column_collection::<Visit, isize>();
            visits.count().inspect(move |((_, count), _, _)| seen.borrow_mut().push(count));
            input
        });
        (0..50_000).for_each(|id| {
            input.insert(Visit { page: Key::from_id(id), user: id.checked_sub(100) })
        });
        input.close();
        while worker.step_or_park(None) {}
        counts.take()
    });
    let counts: Vec<_> = workers.unwrap().join().into_iter().flat_map(Result::unwrap).collect();
    assert!(counts.iter().all(|&count| count == 4) && budget.usage().written > 0);
    println!("distinct<{}>", counts.len());
}

#[test]
fn two_processes_count_together() {
    const ROLE: &str = "COLMERGE_TEST_PROCESS";
    if let Ok(role) = std::env::var(ROLE) {
        let mut words = role.split(' ').map(String::from);
        return count_visits(words.next().unwrap().parse().unwrap(), words.collect());
    }
    let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let addresses = listeners.map(|listener| listener.local_addr().unwrap().to_string()).join(" ");
    let children = [0, 1].map(|process| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["--nocapture", "two_processes_count_together"])
            .env(ROLE, format!("{process} {addresses}"));
        std::thread::spawn(move || command.output().unwrap())
    });
    let distinct = children.map(|child| {
        let output = child.join().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout)
            .unwrap()
            .split(['<', '>'])
            .nth(1)
            .unwrap()
            .parse::<usize>()
            .unwrap()
    });
    assert!(
        distinct[0] > 0 && distinct[1] > 0 && distinct[0] + distinct[1] == 50_000,
        "{distinct:?}"
    );
}
