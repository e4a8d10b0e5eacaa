//! colmerge's benchmarks. See `docs/performance.md` for the method.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

mod allocator;
mod chart;
mod harness;
mod inputs;
mod peers;
mod suites;

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    BatchInt,
    BatchText,
    BatchRow,
    Assorted,
    MergeInt,
    MergeRow,
    Real,
    Trace,
    Window,
    Memory,
    Programs,
    Sort,
    Spill,
}

/// Runs colmerge beside its peers, checks every answer, and prints one table for each suite.
#[derive(Parser)]
struct Options {
    /// The suites to run.
    #[arg(required = true)]
    suites: Vec<Suite>,
    /// Run only the rows whose label contains this text.
    #[arg(long, default_value = "")]
    rows: String,
    /// Run only the contestant with this name, as when profiling.
    #[arg(long)]
    only: Option<String>,
    /// Seconds to spend repeating each row, beyond its first three rounds.
    #[arg(long, default_value_t = 0.5)]
    seconds: f64,
    /// The folder of the files that `real` reads.
    #[arg(long, required_if_eq("suites", "real"))]
    data: Option<PathBuf>,
    /// Where `spill` keeps its files, which take up to 10 GiB. It should not be a tmpfs.
    #[arg(long, default_value = "target")]
    spill_dir: PathBuf,
    /// Draw every row's ratio in this SVG file.
    #[arg(long)]
    chart: Option<PathBuf>,
}

fn main() -> ExitCode {
    let Err(error) = run(&Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    let mut ratios = Vec::new();
    for suite in &options.suites {
        let name = suite.to_possible_value().expect("no suite is hidden");
        let mut report = harness::Report::new(name.get_name(), options);
        match suite {
            Suite::BatchInt => suites::batch::integers(&mut report),
            Suite::BatchText => suites::batch::text(&mut report),
            Suite::BatchRow => suites::batch::rows(&mut report),
            Suite::Assorted => suites::assorted::run(&mut report),
            Suite::MergeInt => suites::merge::integers(&mut report),
            Suite::MergeRow => suites::merge::rows(&mut report),
            Suite::Trace => suites::trace::run(&mut report),
            Suite::Window => suites::window::run(&mut report),
            Suite::Memory => suites::memory::run(&mut report),
            Suite::Programs => suites::programs::run(&mut report),
            Suite::Sort => suites::sort::run(&mut report),
            Suite::Spill => suites::spill::run(&mut report, &options.spill_dir),
            Suite::Real => {
                suites::real::run(&mut report, options.data.as_ref().expect("clap requires it"))?
            }
        }
        println!("{report}");
        ratios.extend(report.ratios());
    }
    options.chart.as_ref().map_or(Ok(()), |path| chart::draw(path, &ratios))
}
