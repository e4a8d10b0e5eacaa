//! Reports a batcher's memory to DD's log, as changes that sum to zero once it is gone.

use differential_dataflow::logging::{BatcherEvent, Logger};

use crate::chunk::Footprint;

pub(super) struct Accounting(Option<Box<Log>>);

struct Log {
    logger: Logger,
    operator: usize,
    reported: Footprint,
}

impl Accounting {
    pub fn new(logger: Option<Logger>, operator: usize) -> Self {
        Self(
            logger.map(|logger| Box::new(Log { logger, operator, reported: Footprint::default() })),
        )
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn report(&mut self, now: Footprint) {
        let Some(log) = self.0.as_mut().filter(|log| log.reported != now) else { return };
        let before = std::mem::replace(&mut log.reported, now);
        let change = |now: usize, before: usize| now as isize - before as isize;
        log.logger.log(BatcherEvent {
            operator: log.operator,
            records_diff: change(now.records, before.records),
            size_diff: change(now.size, before.size),
            capacity_diff: change(now.capacity, before.capacity),
            allocations_diff: change(now.allocations, before.allocations),
        });
    }
}

impl Drop for Accounting {
    fn drop(&mut self) {
        self.report(Footprint::default());
    }
}
