//! Insert-then-extract on public data sets, whose known counts are checked too.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::Path;

use colmerge::{ColumnData, Datum, Row};
use csv::StringRecord;
use differential_dataflow::batcher::{Batcher, Extract};
use timely::progress::frontier::AntichainRef;

use super::batch::{CONTAINER_UPDATES, Workload};
use super::graph;
use crate::harness::Report;
use crate::inputs::{Update, insert};
use crate::peers::{self, Colmerge, System};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[colmerge::data]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    airline: String,
    airline_id: Option<u32>,
    source: String,
    source_id: Option<u32>,
    destination: String,
    destination_id: Option<u32>,
    codeshare: bool,
    stops: u8,
    equipment: String,
}

impl Route {
    fn parse(record: &StringRecord) -> Result<Self> {
        let text =
            |field: usize| record.get(field).ok_or("a route has nine fields").map(String::from);
        let id = |field| -> Result<_> {
            Ok(Some(text(field)?).filter(|id| id != r"\N").map(|id| id.parse()).transpose()?)
        };
        Ok(Self {
            airline: text(0)?,
            airline_id: id(1)?,
            source: text(2)?,
            source_id: id(3)?,
            destination: text(4)?,
            destination_id: id(5)?,
            codeshare: text(6)? == "Y",
            stops: text(7)?.parse()?,
            equipment: text(8)?,
        })
    }

    fn row(&self) -> Row {
        Row::pack([
            Datum::from(self.airline.as_str()),
            self.airline_id.into(),
            self.source.as_str().into(),
            self.source_id.into(),
            self.destination.as_str().into(),
            self.destination_id.into(),
            self.codeshare.into(),
            u32::from(self.stops).into(),
            self.equipment.as_str().into(),
        ])
    }
}

fn text(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()).into())
}

fn records<T>(
    path: &Path,
    delimiter: u8,
    parse: impl Fn(&StringRecord) -> Result<T>,
) -> Result<Vec<T>> {
    let text: String = text(path)?
        .lines()
        .filter(|line| !line.starts_with('#'))
        .flat_map(|line| [line, "\n"])
        .collect();
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let parsed: Result<_> = reader.into_records().map(|record| parse(&record?)).collect();
    parsed.map_err(|error| format!("{}: {error}", path.display()).into())
}

/// Adds a row, and returns the updates as colmerge arranged them.
fn arrange<K: ColumnData, V: ColumnData>(
    report: &mut Report,
    label: &str,
    mut updates: Vec<Update<K, V>>,
) -> Vec<Update<K, V>> {
    let label = format!("{label}, {}", updates.len());
    report.row(&label, Workload::new(vec![updates.clone()], CONTAINER_UPDATES).contestants());
    let mut batcher = <Colmerge as System<K, V>>::batcher();
    batcher.insert(&mut updates);
    peers::read::<Colmerge, K, V>(batcher.extract(AntichainRef::new(&[])).0.as_ref())
}

fn expect<const N: usize>(what: &str, found: [usize; N], known: [usize; N]) -> Result<()> {
    eprintln!("real: {what}: {found:?}");
    (found == known).then_some(()).ok_or_else(|| format!("{what} should be {known:?}").into())
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> usize {
    items.collect::<BTreeSet<_>>().len()
}

fn check_routes(form: &str, routes: Vec<Update<Row, ()>>) -> Result<()> {
    let field = |index| {
        routes.iter().filter_map(move |((row, ()), _, count)| {
            Some((row.iter().nth(index)?, *count as usize))
        })
    };
    let found = [
        field(0).map(|(_, count)| count).sum(),
        field(1).filter(|(id, _)| *id == Datum::Null).map(|(_, count)| count).sum(),
        distinct(field(2).chain(field(4)).map(|(airport, _)| airport)),
        distinct(field(0).map(|(airline, _)| airline)),
    ];
    expect(
        &format!("routes, null airline ids, airports and airlines, from {form}"),
        found,
        [67_663, 479, 3_425, 568],
    )
}

pub fn run(report: &mut Report, folder: &Path) -> Result<()> {
    report.section("ns an update");
    report.chart_as("batching real files");

    let votes = records(&folder.join("wiki-Vote.txt"), b'\t', |record| {
        let (source, target): (u32, u32) = record.deserialize(None)?;
        Ok(insert(source, target))
    })?;
    let votes = arrange(report, "wiki-Vote edges", votes);
    let nodes = distinct(votes.iter().flat_map(|(edge, ..)| [edge.0, edge.1]));
    expect("wiki-Vote's nodes and edges", [nodes, votes.len()], [7_115, 103_689])?;

    let figures = graph::figures(votes.iter().map(|(edge, ..)| *edge).collect());
    let figures = [figures.largest_weak, figures.largest_strong, figures.triangles];
    expect(
        "wiki-Vote's largest weak and strong components, and triangles",
        figures,
        [7_066, 1_300, 608_389],
    )?;

    let novel = text(&folder.join("moby-dick.txt"))?;
    let words = novel.split_ascii_whitespace().map(|word| insert(word.to_string(), ())).collect();
    let words = arrange(report, "Moby Dick words", words);
    let total = words.iter().map(|word| word.2 as usize).sum();
    expect("Moby Dick's words and distinct words", [total, words.len()], [215_140, 33_783])?;

    let edges = records(&folder.join("polonius-clap-cfg_edge.facts"), b'\t', |record| {
        let (source, target): (String, String) = record.deserialize(None)?;
        Ok(insert(source, target))
    })?;
    let edges = arrange(report, "Polonius edges", edges);
    let points = distinct(edges.iter().flat_map(|(edge, ..)| [&edge.0, &edge.1]));
    expect("Polonius's edges and points", [edges.len(), points], [48_801, 45_912])?;

    let routes = records(&folder.join("openflights-routes.dat"), b',', Route::parse)?;
    let rows = routes.iter().map(|route| insert(route.row(), ())).collect();
    check_routes("rows", arrange(report, "routes as Rows", rows))?;
    let routes = arrange(
        report,
        "routes as structs",
        routes.into_iter().map(|route| insert(route, ())).collect(),
    );
    check_routes(
        "structs",
        routes
            .iter()
            .map(|((route, ()), time, count)| ((route.row(), ()), *time, *count))
            .collect(),
    )
}
