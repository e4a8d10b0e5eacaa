//! TPC-H query 3, without its final sort: the revenue of unshipped orders in one market segment.

use std::collections::{HashMap, HashSet};

use colmerge::prelude::*;
use differential_dataflow::trace::implementations::{ValBuilder, ValSpine};
use tpchgen::generators::{CustomerGenerator, LineItemGenerator, OrderGenerator};

use super::{Dataflow, Flavour, Program, Rounds, digest};

const SCALE: f64 = 0.3;
const SEGMENT: &str = "BUILDING";
/// 1995-03-15, in days since 1970.
const DATE: i32 = 9204;

/// An order's key, date and priority.
type Group = (i64, i32, i32);

/// The columns that the query reads. Orders and their items arrive in ten rounds.
pub struct Query3 {
    /// Key and segment.
    customers: Rounds<(i64, String)>,
    /// Customer, and the order.
    orders: Rounds<(i64, Group)>,
    /// Order, price, discount and shipping date.
    items: Rounds<(i64, i64, i64, i32)>,
}

fn rounds<D: Clone>(records: impl Iterator<Item = D>, count: usize) -> Rounds<D> {
    let updates: Vec<_> = records.map(|record| (record, 1)).collect();
    updates.chunks(updates.len().div_ceil(count)).map(<[_]>::to_vec).collect()
}

impl Query3 {
    pub fn new() -> Self {
        let customers = CustomerGenerator::new(SCALE, 1, 1)
            .into_iter()
            .map(|c| (c.c_custkey, c.c_mktsegment.to_owned()));
        let orders = (OrderGenerator::new(SCALE, 1, 1).into_iter()).map(|o| {
            (o.o_custkey, (o.o_orderkey, o.o_orderdate.to_unix_epoch(), o.o_shippriority))
        });
        let items = LineItemGenerator::new(SCALE, 1, 1).into_iter().map(|l| {
            (
                l.l_orderkey,
                l.l_extendedprice.into_inner(),
                l.l_discount.into_inner(),
                l.l_shipdate.to_unix_epoch(),
            )
        });
        Self {
            customers: rounds(customers, 1),
            orders: rounds(orders, 10),
            items: rounds(items, 10),
        }
    }
}

fn total(revenues: &[(&i64, isize)], output: &mut Vec<(i64, isize)>) {
    output.push((revenues.iter().map(|&(revenue, count)| revenue * count as i64).sum(), 1));
}

impl Program for Query3 {
    fn build(&self, flavour: Flavour, dataflow: &mut Dataflow<'_>) {
        let customers = dataflow.input(&self.customers);
        let (orders, items) = (dataflow.input(&self.orders), dataflow.input(&self.items));
        // Every flavour selects before it does anything else.
        let customers =
            customers.flat_map(|(key, segment)| (segment == SEGMENT).then_some((key, ())));
        let orders = orders.filter(|(_, (_, date, _))| *date < DATE);
        let items = items.flat_map(|(order, price, discount, date)| {
            (date > DATE).then_some((order, price * (100 - discount)))
        });
        dataflow.output(match flavour {
            Flavour::Columnar => (orders.columnar())
                .join_map(customers.columnar(), |_, (&order, &date, &priority), ()| (order, (date, priority)))
                .join_map(items.columnar(), |&order, (&date, &priority), &revenue| ((order, date, priority), revenue))
                .reduce(|_, revenues, output| total(revenues, output))
                .rows(),
            _ => on_stock!(flavour, {
                let customers = customers.arrange::<_, Keys<_, _, _>>(KeysBatcher::new);
                let items = items.arrange::<_, Vals<_, _, _, _>>(ValsBatcher::new);
                (orders.arrange::<_, Vals<_, _, _, _>>(ValsBatcher::new))
                    .join_core(customers, |_, &(order, date, priority), ()| Some((order, (date, priority))))
                    .arrange::<_, Vals<_, _, _, _>>(ValsBatcher::new)
                    .join_core(items, |&order, &(date, priority), &revenue| Some(((order, date, priority), revenue)))
                    .arrange::<_, Vals<_, _, _, _>>(ValsBatcher::new)
                    .reduce_abelian::<_, ValBuilder<Group, i64, _, isize>, ValSpine<Group, i64, _, isize>, _, _>(
                        "Revenue",
                        |_, revenues, output| total(revenues, output),
                        super::pack,
                    )
                    .as_collection(|&group, &revenue| (group, revenue))
            }),
        });
    }

    fn model(&self) -> u64 {
        let customers =
            self.customers.iter().flatten().filter(|((_, segment), _)| segment == SEGMENT);
        let customers: HashSet<_> = customers.map(|((key, _), _)| key).collect();
        let orders = self
            .orders
            .iter()
            .flatten()
            .filter(|((customer, group), _)| group.1 < DATE && customers.contains(customer));
        let orders: HashMap<_, _> = orders.map(|&((_, group), _)| (group.0, group)).collect();
        let mut revenues = HashMap::<Group, i64>::new();
        for &((order, price, discount, date), _) in self.items.iter().flatten() {
            if let Some(&group) = orders.get(&order).filter(|_| date > DATE) {
                *revenues.entry(group).or_default() += price * (100 - discount);
            }
        }
        digest(revenues.into_iter().map(|entry| (entry, 1)))
    }
}
