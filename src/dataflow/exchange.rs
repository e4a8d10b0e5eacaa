//! Sends each update to the worker that stock DD would.

use std::marker::PhantomData;

use columnar::Index;
use timely::communication::Push;
use timely::dataflow::channels::Message;
use timely::dataflow::channels::pact::DistributorPact;
use timely::dataflow::channels::pushers::exchange::Distributor;
use timely::progress::Stamp;

use super::ColumnKey;
use super::containers::gather;
use crate::column::Column;
use crate::order::ColumnData;

/// The contract that partitions `Column<((K, V), T, R)>` by the hash of the owned key.
///
/// Give it to DD's `arrange_core`, or to an operator of your own.
pub fn exchange_by_key<K>() -> DistributorPact<fn(usize) -> ByKey<K>> {
    DistributorPact(|_| ByKey(PhantomData))
}

/// The distributor of [`exchange_by_key`]. It splits each column at once, and holds no buffers.
pub struct ByKey<K>(PhantomData<K>);

impl<K: ColumnKey, V: ColumnData, T: ColumnData, R: ColumnData> Distributor<Column<((K, V), T, R)>>
    for ByKey<K>
{
    fn partition<S: Clone, P: Push<Message<S, Column<((K, V), T, R)>>>>(
        &mut self,
        updates: &mut Column<((K, V), T, R)>,
        stamp: &Stamp<S>,
        workers: &mut [P],
    ) {
        let Some(first) = updates.iter().next() else { return };
        // A `Ref` may hash differently from its value, so one owned key is overwritten with each.
        let mut owned = K::into_owned(first.0.0);
        let (count, share) = (workers.len() as u64, updates.len() / workers.len());
        let mut rows: Vec<Vec<usize>> =
            (0..count).map(|_| Vec::with_capacity(share + share / 8)).collect();
        for (row, key) in updates.borrow().0.0.into_index_iter().enumerate() {
            owned.copy_from(key);
            let hash: u64 = owned.hashed().into();
            let worker = if count.is_power_of_two() { hash & (count - 1) } else { hash % count };
            rows[worker as usize].push(row);
        }
        for (rows, worker) in rows.iter().zip(workers).filter(|(rows, _)| !rows.is_empty()) {
            Message::push_at(&mut gather(updates, rows), stamp.clone(), worker);
        }
        *updates = Column::default();
    }

    fn flush<S: Clone, P: Push<Message<S, Column<((K, V), T, R)>>>>(
        &mut self,
        _: &Stamp<S>,
        _: &mut [P],
    ) {
    }
}
