//! One compacting arrangement: feeding it, scanning it, and seeking in it.

use std::rc::Rc;
use std::sync::Arc;

use colmerge::ColumnData;
use differential_dataflow::batcher::{Batcher, Extract};
use differential_dataflow::trace::implementations::BatchContainer;
use differential_dataflow::trace::{Cursor, Description, Navigable, Span, Trace, TraceReader};
use fastrand::Rng;
use timely::dataflow::operators::generic::OperatorInfo;
use timely::progress::Antichain;

use crate::harness::{Contestant, Report, timed};
use crate::inputs::{self, Update, consolidated, insert, random_id};
use crate::peers::{self, System, each_system};

/// A batcher and a spine, driven as DD's `arrange` operator drives them.
pub struct Arrangement<S: System<K, V>, K: ColumnData, V: ColumnData> {
    pub batcher: S::Batcher,
    spine: S::Spine,
    now: u64,
}

impl<S: System<K, V>, K: ColumnData, V: ColumnData> Arrangement<S, K, V> {
    pub fn new() -> Self {
        let spine = S::Spine::new(OperatorInfo::new(0, 0, Rc::new([])), None, None);
        Self { batcher: S::batcher(), spine, now: 0 }
    }

    /// Inserts updates, and then advances by one tick.
    pub fn tick(&mut self, updates: &mut Vec<Update<K, V>>) {
        self.batcher.insert(updates);
        let [lower, upper, since] = [self.now, self.now + 1, 0].map(Antichain::from_elem);
        let batch = self.batcher.extract(upper.borrow()).0.map(Rc::new);
        self.spine.insert(Span::new(Description::new(lower, upper.clone(), since), batch));
        self.spine.set_logical_compaction(upper.borrow());
        self.spine.set_physical_compaction(upper.borrow());
        self.now += 1;
    }

    /// Merges the spine down to one batch.
    pub fn compact(&mut self) {
        self.spine.set_exert_logic(Arc::new(|_| Some(1 << 20)));
        while self.batches().len() > 1 {
            self.spine.exert();
        }
    }

    fn batches(&self) -> Vec<Rc<S::Batch>> {
        let mut batches = Vec::new();
        self.spine.map_spans(|span| batches.extend(span.inner.clone()));
        batches
    }

    /// Panics unless the trace adds up to what `updates` do.
    pub fn check(&self, updates: &[Update<K, V>]) {
        let totals = |updates: Vec<Update<K, V>>| {
            consolidated(updates.into_iter().map(|(data, _, diff)| (data, 0, diff)).collect())
        };
        let held =
            self.batches().iter().flat_map(|batch| peers::read::<S, K, V>(Some(batch))).collect();
        let due = updates.iter().filter(|update| update.1 < self.now).cloned().collect();
        assert!(totals(held) == totals(due), "{} is wrong", S::NAME);
    }
}

/// Insertions, of which every third is retracted a while later, `per_tick` at each time.
fn history<K: ColumnData>(len: usize, per_tick: usize, key: fn(u64) -> K) -> Vec<Update<K, u64>> {
    let (mut rng, mut updates) = (Rng::with_seed(0), Vec::<Update<K, u64>>::with_capacity(len));
    for index in 0..len {
        let time = (index / per_tick) as u64;
        updates.push(match index % 4 {
            3 => (updates[index / 8 * 4].0.clone(), time, -1),
            _ => ((key(rng.u64(..len as u64 / 2)), rng.u64(..len as u64)), time, 1),
        });
    }
    updates
}

fn feed<S: System<K, V>, K: ColumnData, V: ColumnData>(
    updates: &[Update<K, V>],
    worst_only: bool,
) -> Contestant<'_> {
    Contestant::new(S::NAME, S::ROLE, move |turn| {
        let mut ticks: Vec<_> =
            updates.chunk_by(|earlier, later| earlier.1 == later.1).map(<[_]>::to_vec).collect();
        let mut arrangement = Arrangement::<S, K, V>::new();
        let cost = match worst_only {
            true => ticks
                .iter_mut()
                .map(|tick| timed(1000, || arrangement.tick(tick)).1)
                .fold(0.0, f64::max),
            false => {
                timed(updates.len(), || ticks.iter_mut().for_each(|tick| arrangement.tick(tick))).1
            }
        };
        if turn.check {
            arrangement.check(updates);
        }
        cost
    })
}

/// Reads the updates of `keys`, which are sorted, or of every key.
fn lookup<'a, S: System<K, V>, K: ColumnData, V: ColumnData>(
    updates: &'a [Update<K, V>],
    keys: Option<&'a [Vec<K>]>,
) -> Contestant<'a> {
    let mut batcher = S::batcher();
    batcher.insert(&mut updates.to_vec());
    let batch = batcher.extract(Antichain::new().borrow()).0.expect("there are updates");
    let sum_of_key = |cursor: &mut S::Cursor, batch: &S::Batch, sum: &mut i64| {
        while let Some(val) = cursor.get_val(batch) {
            std::hint::black_box(val);
            cursor.map_times(batch, |_, diff| *sum += S::Cursor::owned_diff(diff));
            cursor.step_val(batch);
        }
    };
    Contestant::new(S::NAME, S::ROLE, move |turn| {
        let keys = keys.map(|keys| &keys[turn.number % keys.len()]);
        let mut sought = <S::Cursor as Cursor>::KeyContainer::with_capacity(0);
        keys.into_iter().flatten().for_each(|key| sought.push_own(key));
        let (mut cursor, mut sum) = (batch.cursor(), 0);
        let ((), cost) = timed(keys.map_or(updates.len(), Vec::len), || {
            for key in (0..sought.len()).map(|index| sought.index(index)) {
                cursor.seek_key(&batch, key);
                if cursor.get_key(&batch) == Some(key) {
                    sum_of_key(&mut cursor, &batch, &mut sum);
                }
            }
            while keys.is_none() && std::hint::black_box(cursor.get_key(&batch)).is_some() {
                sum_of_key(&mut cursor, &batch, &mut sum);
                cursor.step_key(&batch);
            }
        });
        let is_sought = |update: &&Update<K, V>| {
            keys.is_none_or(|keys| keys.binary_search(&update.0.0).is_ok())
        };
        assert!(
            !turn.check || sum == updates.iter().filter(is_sought).map(|update| update.2).sum()
        );
        cost
    })
}

fn feeds<K: ColumnData>(
    report: &mut Report,
    name: &str,
    key: fn(u64) -> K,
    shapes: [(usize, usize); 2],
) {
    for (per_tick, len) in shapes {
        let label = format!("{name}, {per_tick} a tick");
        if report.wants(&label) {
            let updates = history(len, per_tick, key);
            report.row(&label, each_system!(feed(&updates, false)));
        }
    }
}

fn lookups<K: ColumnData>(report: &mut Report, name: &str, key: fn(u64) -> K) {
    const LEN: u64 = 1 << 20;
    for (what, seeks) in
        [("scan", None), ("dense seeks", Some(LEN / 4)), ("sparse seeks", Some(LEN / 1024))]
    {
        let label = format!("{name}, {what}");
        if !report.wants(&label) {
            continue;
        }
        let updates = inputs::make(0, LEN as usize, |rng: &mut Rng, _, len| {
            insert(key(rng.u64(..len / 2)), rng.u64(..len))
        });
        let keys = seeks.map(|seeks| {
            inputs::rotation(seeks as usize, |seed| {
                let mut rng = Rng::with_seed(1 + seed as u64);
                let keys: std::collections::BTreeSet<_> =
                    (0..seeks).map(|_| key(rng.u64(..LEN / 2))).collect();
                keys.into_iter().collect()
            })
        });
        report.row(&label, each_system!(lookup(&updates, keys.as_deref())));
    }
}

pub fn run(report: &mut Report) {
    for (topic, shapes) in [
        ("feeding a trace, large ticks", [(1_000, 1_000_000), (100_000, 2_000_000)]),
        ("feeding a trace, tiny ticks", [(1, 100_000), (10, 200_000)]),
    ] {
        report.section("ns an update");
        report.chart_as(topic);
        feeds(report, "integers", |key| key, shapes);
        feeds(report, "strings", random_id, shapes);
    }
    report.section("ns an update scanned or a key sought");
    report.chart_as("scans and seeks");
    lookups(report, "integers", |key| key);
    lookups(report, "strings", random_id);

    report.section("µs of the worst tick");
    let label = "worst of 5,000 ticks of 1,000 integers";
    if report.wants(label) {
        let updates = history(5_000_000, 1_000, |key| key);
        report.row(label, each_system!(feed(&updates, true)));
    }
}
