//! colmerge's benchmarks. See `docs/performance.md` for the method.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

mod allocator;
mod harness;
mod inputs;
mod peers;
mod suites;

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    BatchInt,
    BatchText,
    BatchRow,
    MergeInt,
    MergeRow,
    Real,
    Trace,
    Window,
    Memory,
    Programs,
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
}

fn main() -> ExitCode {
    let options = Options::parse();
    for suite in &options.suites {
        let name = suite.to_possible_value().expect("no suite is hidden");
        let mut report = harness::Report::new(name.get_name(), &options);
        match suite {
            Suite::BatchInt => suites::batch::integers(&mut report),
            Suite::BatchText => suites::batch::text(&mut report),
            Suite::BatchRow => suites::batch::rows(&mut report),
            Suite::MergeInt => suites::merge::integers(&mut report),
            Suite::MergeRow => suites::merge::rows(&mut report),
            Suite::Trace => suites::trace::run(&mut report),
            Suite::Window => suites::window::run(&mut report),
            Suite::Memory => suites::memory::run(&mut report),
            Suite::Programs => suites::programs::run(&mut report),
            Suite::Real => {
                let folder = options.data.as_ref().expect("clap requires it");
                if let Err(error) = suites::real::run(&mut report, folder) {
                    eprintln!("error: {error}");
                    return ExitCode::FAILURE;
                }
            }
        }
        println!("{report}");
    }
    ExitCode::SUCCESS
}
