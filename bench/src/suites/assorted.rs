//! Other widths, distributions, sizes and container lengths, through every interface.

use colmerge::prelude::*;
use colmerge::{ColumnData, ColumnKey, Desc, F64};
use differential_dataflow::AsCollection;
use fastrand::Rng;
use timely::dataflow::operators::Input;

use super::batch::Workload;
use crate::harness::{Contestant, Report, Role, timed};
use crate::inputs::{self, Maker, churn, insert, random_id, skewed, url, word};

/// Times a whole dataflow, from `Vec`s at its input to a batch in its trace.
fn through_columnar<K: ColumnKey, V: ColumnData>(workload: &Workload<K, V>) -> Contestant<'_> {
    Contestant::new(".columnar()", Role::Extra, |turn| {
        let allocator = timely::communication::Allocator::Thread(Default::default());
        let mut worker = timely::worker::Worker::new(Default::default(), allocator, None);
        let (mut input, trace) = worker.dataflow::<u64, _, _>(|scope| {
            let (input, updates) = scope.new_input::<Vec<inputs::Update<K, V>>>();
            (input, updates.as_collection().columnar().arrange_by_key().trace)
        });
        let mut containers = workload.containers(turn.number, <[_]>::to_vec);
        let ((), cost) = timed(containers.iter().map(Vec::len).sum(), || {
            containers.iter_mut().for_each(|container| input.send_batch(container));
            drop(input);
            while worker.step() {}
        });
        assert!(!turn.check || colmerge::footprint(&trace).records == workload.expected.len());
        cost
    })
}

fn row<K: ColumnKey, V: ColumnData>(
    report: &mut Report,
    name: &str,
    len: usize,
    container: usize,
    maker: impl Maker<K, V>,
) {
    let label = format!("{name}, {len} in containers of {container}");
    if report.wants(&label) {
        let workload =
            Workload::new(inputs::rotation(len, |seed| inputs::make(seed, len, &maker)), container);
        let mut contestants = workload.contestants();
        contestants.insert(2, through_columnar(&workload));
        report.row(&label, contestants);
    }
}

pub fn run(report: &mut Report) {
    report.section("ns an update");
    report.chart_as("batching assorted inputs");
    row(report, "repeated UUIDs", 300_000, 7, |rng: &mut Rng, _, len| {
        insert(Rng::with_seed(rng.u64(..len / 8)).u128(..), rng.u32(..))
    });
    row(report, "a tiny domain", 1_500_000, 100_000, |rng: &mut Rng, _, _| {
        churn(&mut rng.fork(), (rng.u8(..20), rng.i16(-50..50)), 3)
    });
    row(report, "eight sorted streams", 700_000, 300, |rng: &mut Rng, index, _| {
        insert((index % 8) << 40 | index, rng.u16(..))
    });
    row(report, "paths as lists", 60_000, 2_000, |rng: &mut Rng, _, _| {
        insert(Vec::from_iter((0..rng.usize(1..7)).map(|_| skewed(rng, 300) as u32)), ())
    });
    row(report, "long lists as values", 10_000, 1_024, |rng: &mut Rng, _, _| {
        insert(rng.u32(..3000), Vec::from_iter((0..rng.usize(..100)).map(|_| rng.u64(..100))))
    });
    row(report, "long documents", 40_000, 50, |rng: &mut Rng, _, len| {
        insert(
            word(skewed(rng, len)) + "@example.org",
            (0..10).map(|_| random_id(rng.u64(..))).collect::<String>(),
        )
    });
    row(report, "file paths", 200_000, 500, |rng: &mut Rng, _, _| {
        let folders = (0..rng.usize(2..8)).scan(1, |id, _| {
            *id = *id * 31 + skewed(rng, 12);
            Some(format!("/{}_dir", word(*id)))
        });
        insert(String::from_iter(folders), rng.u64(..1000))
    });
    row(report, "ascending names", 3_000, 1_000, |_: &mut Rng, index, _| {
        insert(format!("order-{index:09}"), index)
    });
    row(report, "keys of every magnitude", 90_000, 333, |rng: &mut Rng, _, _| {
        churn(&mut rng.fork(), (rng.u64(..) >> rng.u32(..64), rng.u64(..100)), 9)
    });
    row(report, "one record repeated", 300_000, 1_024, |_: &mut Rng, _, _| insert(7u64, 7u64));
    row(report, "a handful", 12, 12, |rng: &mut Rng, _, _| {
        churn(&mut rng.fork(), (rng.u64(..1_000_000), rng.u64(..1_000_000)), 2)
    });
    row(report, "wide records", 5_000, 1, |rng: &mut Rng, _, len| {
        let (score, link) = (Desc(F64(rng.f64())), rng.bool().then(|| url(rng.u64(..len))));
        insert(
            (rng.u8(..3), score),
            (rng.i64(..), link, rng.char('a'..='z'), rng.u32(..), rng.u16(..)),
        )
    });
}
