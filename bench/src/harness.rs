//! Checks contestants, lets them take turns, and tabulates their medians.

use std::fmt;
use std::time::Instant;

use comfy_table::{CellAlignment, Table, presets};

use crate::{Options, allocator};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The ratio is over this one.
    Ours,
    /// The ratio is that of the best of these.
    Peer,
    /// Shown for comparison.
    Extra,
    /// A plain copy of the bytes, which nothing can beat by much.
    Limit,
}

/// One turn of a contestant.
#[derive(Clone, Copy)]
pub struct Turn {
    /// Which input to use, modulo how many there are.
    pub number: usize,
    /// Whether to compare the output with the model's. The figure of such a turn is not used.
    pub check: bool,
}

pub struct Contestant<'a> {
    name: &'static str,
    role: Role,
    /// Returns a cost: less is better.
    run: Box<dyn FnMut(Turn) -> f64 + 'a>,
}

impl<'a> Contestant<'a> {
    pub fn new(name: &'static str, role: Role, run: impl FnMut(Turn) -> f64 + 'a) -> Self {
        Self { name, role, run: Box::new(run) }
    }
}

/// Runs `work`, and returns its result and the nanoseconds it took for each of `units`.
pub fn timed<T>(units: usize, work: impl FnOnce() -> T) -> (T, f64) {
    // glibc tidies up small freed blocks at the next large request. Those are the set-up's.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(64 << 10)));
    let start = Instant::now();
    let result = std::hint::black_box(work());
    (result, start.elapsed().as_nanos() as f64 / units as f64)
}

struct Row {
    label: String,
    medians: Vec<(&'static str, f64)>,
    ours: Option<f64>,
    ratio: Option<f64>,
    /// Ours over the limit.
    copies: Option<f64>,
}

struct Section {
    /// What the chart calls these rows, if it shows them.
    topic: Option<&'static str>,
    unit: &'static str,
    /// The bytes of a unit, where throughput is to be shown.
    unit_bytes: Option<f64>,
    rows: Vec<Row>,
}

impl Section {
    fn ratios(&self) -> Vec<f64> {
        self.rows.iter().filter_map(|row| row.ratio).collect()
    }
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

pub struct Report<'a> {
    suite: &'a str,
    options: &'a Options,
    sections: Vec<Section>,
}

impl<'a> Report<'a> {
    pub fn new(suite: &'a str, options: &'a Options) -> Self {
        Self { suite, options, sections: Vec::new() }
    }

    /// Starts a table.
    pub fn section(&mut self, unit: &'static str) {
        self.sections.push(Section { topic: None, unit, unit_bytes: None, rows: Vec::new() });
    }

    /// Starts a table of nanoseconds an update that also shows GiB/s, at 32 bytes an update.
    pub fn throughput_section(&mut self) {
        self.sections.push(Section {
            topic: None,
            unit: "ns an update",
            unit_bytes: Some(32.0),
            rows: Vec::new(),
        });
    }

    /// Puts the rows of the current table in the chart, under `topic`.
    pub fn chart_as(&mut self, topic: &'static str) {
        self.sections.last_mut().expect("a suite starts a section first").topic = Some(topic);
    }

    /// The ratios of each charted table.
    pub fn ratios(&self) -> impl Iterator<Item = (&'static str, Vec<f64>)> {
        let charted =
            self.sections.iter().filter_map(|section| Some((section.topic?, section.ratios())));
        charted.filter(|(_, ratios)| !ratios.is_empty())
    }

    /// Whether a row is to be run, so that its input is worth making.
    pub fn wants(&self, label: &str) -> bool {
        label.contains(&self.options.rows)
    }

    /// Adds a row of medians.
    pub fn row(&mut self, label: &str, contestants: Vec<Contestant<'_>>) {
        let (seconds, start) = (self.options.seconds, std::cell::OnceCell::new());
        self.rounds(label, contestants, |round| match round {
            0 => Some(true),
            _ => (start.get_or_init(Instant::now).elapsed().as_secs_f64() < seconds || round <= 3)
                .then_some(false),
        });
    }

    /// Adds a row of figures that are the same every time, such as byte counts.
    pub fn exact_row(&mut self, label: &str, contestants: Vec<Contestant<'_>>) {
        self.rounds(label, contestants, |round| (round == 0).then_some(false));
    }

    /// `next` says whether there is to be a round, and whether that is a check.
    fn rounds(
        &mut self,
        label: &str,
        mut contestants: Vec<Contestant<'_>>,
        next: impl Fn(usize) -> Option<bool>,
    ) {
        if !self.wants(label) {
            return;
        }
        contestants
            .retain(|entry| self.options.only.as_ref().is_none_or(|only| only == entry.name));
        let mut samples = vec![Vec::new(); contestants.len()];
        for (number, check) in (0..).map_while(|round| Some((round, next(round)?))) {
            // Each round starts with another contestant, so none always inherits the same heap.
            let count = contestants.len();
            for index in (number..number + count).map(|index| index % count) {
                let cost = (contestants[index].run)(Turn { number, check });
                samples[index].extend((!check).then_some(cost));
            }
        }
        let medians: Vec<_> = (contestants.iter().zip(samples))
            .map(|(entry, mut samples)| {
                samples.sort_by(f64::total_cmp);
                (entry.name, samples[samples.len() / 2])
            })
            .collect();
        let best = |role| {
            let entries = contestants.iter().zip(&medians).filter(|(entry, _)| entry.role == role);
            entries.map(|(_, median)| median.1).reduce(f64::min)
        };
        let ours = best(Role::Ours);
        let ratio = best(Role::Peer).zip(ours).map(|(peer, ours)| peer / ours);
        let copies = ours.zip(best(Role::Limit)).map(|(ours, limit)| ours / limit);
        eprintln!(
            "{}: {label}: {}",
            self.suite,
            ratio.map_or("done".into(), |ratio| format!("{ratio:.2}x"))
        );
        let section = self.sections.last_mut().expect("a suite starts a section first");
        section.rows.push(Row { label: label.into(), medians, ours, ratio, copies });
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for section in self.sections.iter().filter(|section| !section.rows.is_empty()) {
            writeln!(
                formatter,
                "### `{}`: {}, {}\n\n{section}",
                self.suite,
                section.unit,
                allocator::NAME
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Section {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = Vec::new();
        for (name, _) in self.rows.iter().flat_map(|row| &row.medians) {
            if !names.contains(name) {
                names.push(*name);
            }
        }
        let throughput = self.unit_bytes.map(|_| "our GiB/s");
        let copies = self.rows.iter().any(|row| row.copies.is_some()).then_some("ours / copy");
        let ratio = (!self.ratios().is_empty()).then_some("ratio");
        let mut table = Table::new();
        table.load_style(presets::ASCII_MARKDOWN);
        table.set_header(
            ["input"].into_iter().chain(names.clone()).chain(throughput).chain(copies).chain(ratio),
        );
        let show =
            |figure: Option<f64>| figure.map_or(String::new(), |figure| format!("{figure:.1}"));
        for row in &self.rows {
            let median =
                |name| row.medians.iter().find(|median| median.0 == name).map(|median| median.1);
            let mut cells = vec![row.label.clone()];
            cells.extend(names.iter().map(|name| show(median(*name))));
            cells.extend(
                self.unit_bytes
                    .map(|bytes| show(row.ours.map(|ns| bytes / ns * 1e9 / 2f64.powi(30)))),
            );
            cells.extend(copies.map(|_| show(row.copies)));
            cells.extend(
                ratio.map(|_| row.ratio.map_or(String::new(), |ratio| format!("{ratio:.2}x"))),
            );
            table.add_row(cells);
        }
        table
            .column_iter_mut()
            .skip(1)
            .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        writeln!(formatter, "{table}")?;

        let ratios = self.ratios();
        if let Some(worst) = ratios.iter().copied().reduce(f64::min) {
            let mean = geometric_mean(&ratios);
            writeln!(
                formatter,
                "\nOver the best peer: geometric mean {mean:.2}x, worst row {worst:.2}x."
            )?;
        }
        Ok(())
    }
}
