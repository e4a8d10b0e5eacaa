//! Counts the words of a text, then retracts every second line and shows what changed.
//!
//! It streams the text and keeps only totals and leaders, so `--memory` bounds the whole program.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use bytesize::ByteSize;
use clap::Parser;
use colmerge::prelude::*;

/// The opening of "A Tale of Two Cities", by Charles Dickens.
const SAMPLE: &str = "\
it was the best of times
it was the worst of times
it was the age of wisdom
it was the age of foolishness
it was the epoch of belief
it was the epoch of incredulity
it was the season of light
it was the season of darkness
it was the spring of hope
it was the winter of despair
";

/// Counts words, then retracts every second line and shows what changed.
#[derive(Parser)]
struct Options {
    /// A UTF-8 text, split on ASCII whitespace [default: a built-in sample].
    file: Option<PathBuf>,
    /// Keep at most this much of the counts in memory, such as 128MiB, and the rest in files.
    #[arg(long)]
    memory: Option<ByteSize>,
    /// Where those files go.
    #[arg(long, default_value = ".", requires = "memory")]
    spill_dir: PathBuf,
}

/// What happened to the counts at one time.
#[derive(Default)]
struct Summary {
    words: isize,
    distinct: isize,
    changed: usize,
    /// The ten largest changes: their size, the word, and its counts before and after.
    leaders: BTreeSet<(Reverse<usize>, String, [isize; 2])>,
    /// The word being read. The updates of its old and new count arrive together.
    word: String,
    counts: [isize; 2],
}

impl Summary {
    fn note(&mut self, word: &str, count: isize, diff: isize) {
        if word != self.word {
            self.end_word();
            word.clone_into(&mut self.word);
        }
        self.counts[usize::from(diff > 0)] = count;
        self.words += count * diff;
        self.distinct += diff;
    }

    fn end_word(&mut self) {
        let counts @ [before, after] = std::mem::take(&mut self.counts);
        if before != after {
            self.changed += 1;
            self.leaders.insert((Reverse(before.abs_diff(after)), self.word.clone(), counts));
        }
        if self.leaders.len() > 10 {
            self.leaders.pop_last();
        }
    }
}

/// The summaries of counting the whole text, and of retracting its even-numbered lines.
struct Report([Summary; 2]);

fn count_words(text: impl BufRead + Send + Sync + 'static) -> io::Result<Report> {
    timely::execute_directly(move |worker| {
        let summaries = Rc::new(RefCell::new(<[Summary; 2]>::default()));
        let seen = Rc::clone(&summaries);
        let mut input = worker.dataflow::<u64, _, _>(|scope| {
            let (input, lines) = scope.new_column_collection::<String, isize>();
            lines
                .flat_map_into(|line, words: &mut Writer<String>| {
                    line.to_str().split_ascii_whitespace().for_each(|word| words.push(word));
                })
                .count_total()
                .inspect(move |((word, count), &time, &diff)| {
                    seen.borrow_mut()[time as usize].note(word.to_str(), count, diff)
                });
            input
        });

        let mut is_even = false;
        for (text, number) in text.lines().zip(1u64..) {
            let text = text.map_err(|error| io::Error::other(format!("line {number}: {error}")))?;
            for line in text.trim_start_matches('\u{feff}').split('\r') {
                input.insert(line);
                if is_even {
                    input.update_at(line, 1, -1);
                }
                is_even = !is_even;
            }
            // Lets the dataflow take each column as it fills, so that none queue up.
            worker.step();
        }
        input.close();
        while worker.step() {}
        summaries.borrow_mut().iter_mut().for_each(Summary::end_word);
        Ok(Report(summaries.take()))
    })
}

impl fmt::Display for Report {
    fn fmt(&self, output: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [load, change] = &self.0;
        writeln!(output, "{} words, {} distinct", load.words, load.distinct)?;
        for (_, word, [_, count]) in &load.leaders {
            writeln!(output, "{count:>9}  {word}")?;
        }
        let (words, distinct) = (load.words + change.words, load.distinct + change.distinct);
        let totals =
            format!("{words} words, {distinct} distinct; {} counts changed", change.changed);
        writeln!(output, "\nWithout every second line: {totals}")?;
        for (_, word, [before, after]) in &change.leaders {
            writeln!(output, "{before:>9} -> {after:<9} {word}")?;
        }
        Ok(())
    }
}

fn run(options: Options) -> Result<String, String> {
    let set_budget = |memory: ByteSize| {
        colmerge::context::set_process_budget(memory.0 as usize, &options.spill_dir)
    };
    let budget = options.memory.map(set_budget).transpose().map_err(|error| error.to_string())?;
    let report = match &options.file {
        Some(path) => (File::open(path).and_then(|file| count_words(BufReader::new(file))))
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        None => count_words(SAMPLE.as_bytes()).expect("the sample is text"),
    };
    let usage = budget.map(|budget| budget.usage()).map(|usage| {
        format!(
            "\nAt most {} in memory; {} written to files\n",
            ByteSize(usage.peak as u64),
            ByteSize(usage.written)
        )
    });
    Ok(format!("{report}{}", usage.unwrap_or_default()))
}

fn main() -> ExitCode {
    let print = |report: String| {
        io::stdout().write_all(report.as_bytes()).map_err(|error| format!("cannot write: {error}"))
    };
    let Err(message) = run(Options::parse()).and_then(print) else { return ExitCode::SUCCESS };
    eprintln!("wordcount: {message}");
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wordcount(arguments: &[&str]) -> Result<String, String> {
        run(Options::parse_from(["wordcount"].iter().chain(arguments)))
    }

    #[test]
    fn the_sample_is_counted_before_and_after() {
        let output = wordcount(&[]).unwrap();
        assert!(output.starts_with("60 words, 20 distinct\n       10  it\n"), "{output}");
        assert!(
            output
                .contains("30 words, 14 distinct; 14 counts changed\n       10 -> 5         it\n"),
            "{output}"
        );
    }

    #[test]
    fn line_endings_and_a_byte_order_mark_change_nothing() {
        for text in
            [SAMPLE.replace('\n', "\r\n"), SAMPLE.replace('\n', "\r"), format!("\u{feff}{SAMPLE}")]
        {
            assert_eq!(Ok(count_words(io::Cursor::new(text)).unwrap().to_string()), wordcount(&[]));
        }
    }

    #[test]
    fn a_missing_or_undecodable_file_is_named() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, b"caf\xe9").unwrap();
        let path = file.path().to_str().unwrap();
        let error = wordcount(&[path]).unwrap_err();
        assert!(
            error.contains("line 1") && error.contains("UTF-8") && error.contains(path),
            "{error}"
        );
        assert!(wordcount(&["no/such.txt"]).unwrap_err().starts_with("cannot read no/such.txt"));
    }
}
