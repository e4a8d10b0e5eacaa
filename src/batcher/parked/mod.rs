//! Updates in the future, kept in order of time so that a tick touches only those that are due.

use std::ops::Range;

use timely::progress::Antichain;
use timely::progress::frontier::AntichainRef;

mod run;

use run::Run;

use crate::chunk::{Chunk, Footprint, Layout, Merge, Runs, Schema};
use crate::order::ColumnTime;

/// Rows taken from each run when their first updates may cancel. More make a large cancellation
/// take fewer rounds, and a small one cost more.
const RECONCILED_ROWS: usize = 256;

pub(super) struct Parked<T> {
    schema: &'static Schema,
    /// Each is consolidated, and more than twice the size of the next when that is added.
    runs: Vec<Run<T>>,
}

impl<T: ColumnTime> Parked<T> {
    pub fn new(schema: &'static Schema) -> Self {
        Self { schema, runs: Vec::new() }
    }

    pub fn footprint(&self) -> Footprint {
        self.runs.iter().map(Run::footprint).sum::<Footprint>() + Footprint::of_vec(&self.runs)
    }

    /// Adds a chain that is in order of time.
    pub fn park(&mut self, chain: Vec<Chunk>) {
        let mut rows: usize = chain.iter().map(Chunk::len).sum();
        if rows == 0 {
            return;
        }
        let mut chains = vec![chain];
        while let Some(run) = self.runs.pop_if(|run| run.rows() <= 2 * rows) {
            rows += run.rows();
            chains.push(run.into_chain());
        }
        let chain = match chains.len() {
            1 => chains.swap_remove(0),
            _ => Merge::new(self.schema, chains).finish(Layout::Packed),
        };
        if !chain.is_empty() {
            self.runs.push(Run::new(self.schema, chain));
        }
    }

    /// Removes the updates whose times `upper` has passed.
    pub fn release(
        &mut self,
        upper: AntichainRef<'_, T>,
        mut visit: impl FnMut(&Chunk, Range<usize>),
    ) {
        self.runs.iter_mut().for_each(|run| run.release(upper, &mut visit));
        self.tidy();
    }

    /// Drops empty runs, and rebuilds those that pin far more memory than they have updates.
    fn tidy(&mut self) {
        self.runs.retain(|run| run.rows() > 0);
        self.runs.iter_mut().for_each(Run::compact_if_sparse);
        if self.runs.is_empty() {
            self.runs = Vec::new();
        }
    }

    /// Sets `frontier` to the minimal times at which the updates do not all cancel.
    pub fn minimal_times(&mut self, frontier: &mut Antichain<T>) {
        loop {
            frontier.clear();
            self.runs.iter().for_each(|run| run.add_minimal_times(frontier));
            let mut reconciled = Runs::new(self.schema);
            let doubtful =
                frontier.iter().filter(|time| self.take_if_doubtful(time, &mut reconciled));
            if doubtful.count() == 0 {
                return;
            }
            self.tidy();
            self.park(reconciled.finish(Layout::Packed));
        }
    }

    /// Looks for an update at a minimal time that is in one run only, and so cannot cancel. The
    /// least one will do. If several runs have it, takes their first rows to be summed.
    fn take_if_doubtful(&mut self, time: &T, reconciled: &mut Runs) -> bool {
        let schema = self.schema;
        let (mut least, mut is_shared) = (None, false);
        for row in self.runs.iter().filter_map(|run| Some(run.first_row(run.stretch_at(time)?))) {
            match least.map(|least| row.compare(least, schema, schema.first_diff)) {
                None | Some(std::cmp::Ordering::Less) => (least, is_shared) = (Some(row), false),
                Some(ordering) => is_shared |= ordering.is_eq(),
            }
        }
        if is_shared {
            for run in &mut self.runs {
                if let Some(stretch) = run.stretch_at(time) {
                    run.take(stretch, RECONCILED_ROWS, |chunk, rows| {
                        reconciled.insert_range(chunk, rows)
                    });
                }
            }
        }
        is_shared
    }
}
