//! Counts the words of a text, then retracts every second line and shows what changed.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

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
}

type Counts = BTreeMap<String, isize>;

/// The count of each word in the whole text, and then in its odd-numbered lines.
fn count_words(text: String) -> [Counts; 2] {
    timely::execute_directly(move |worker| {
        let changes = Rc::new(RefCell::new(Vec::new()));
        let seen = Rc::clone(&changes);
        let (mut input, probe) = worker.dataflow::<u64, _, _>(|scope| {
            let (input, lines) = scope.new_column_collection::<String, isize>();
            let (probe, _) = lines
                .flat_map_into(|line, words: &mut Writer<String>| {
                    line.to_str().split_ascii_whitespace().for_each(|word| words.push(word));
                })
                .count_total()
                .inspect(move |((word, count), _, diff)| {
                    seen.borrow_mut().push((word.to_str().to_owned(), count * diff))
                })
                .probe();
            (input, probe)
        });

        let mut counts = Counts::new();
        let mut settle = |input: &mut ColumnSession<u64, String>| {
            input.advance_to(input.time() + 1);
            input.flush();
            worker.step_while(|| probe.less_than(input.time()));
            for (word, change) in changes.take() {
                *counts.entry(word).or_default() += change;
            }
            counts.retain(|_, count| *count != 0);
            counts.clone()
        };
        text.lines().for_each(|line| input.insert(line));
        let before = settle(&mut input);
        text.lines().skip(1).step_by(2).for_each(|line| input.remove(line));
        [before, settle(&mut input)]
    })
}

fn report([before, after]: &[Counts; 2], output: &mut impl Write) -> io::Result<()> {
    let totals = |counts: &Counts| {
        format!("{} words, {} distinct", counts.values().sum::<isize>(), counts.len())
    };
    let mut words: Vec<_> = before
        .iter()
        .map(|(word, &count)| (word, count, after.get(word).map_or(0, |count| *count)))
        .collect();

    writeln!(output, "{}", totals(before))?;
    words.sort_by_key(|&(_, count, _)| Reverse(count));
    for (word, count, _) in words.iter().take(10) {
        writeln!(output, "{count:>9}  {word}")?;
    }

    words.retain(|(_, before, after)| before != after);
    writeln!(
        output,
        "\nWithout every second line: {}; {} counts changed",
        totals(after),
        words.len()
    )?;
    words.sort_by_key(|&(_, before, after)| after - before);
    for (word, before, after) in words.iter().take(10) {
        writeln!(output, "{before:>9} -> {after:<9} {word}")?;
    }
    Ok(())
}

fn run(options: Options) -> Result<(), String> {
    let text = match &options.file {
        Some(path) => std::fs::read_to_string(path)
            .map_err(|error| format!("cannot read {}: {error}", path.display()))?,
        None => SAMPLE.into(),
    };
    let counts =
        count_words(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"));
    report(&counts, &mut io::stdout()).map_err(|error| format!("cannot write: {error}"))
}

fn main() -> ExitCode {
    let Err(message) = run(Options::parse()) else { return ExitCode::SUCCESS };
    eprintln!("wordcount: {message}");
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_is_counted_before_and_after() {
        let mut output = Vec::new();
        report(&count_words(SAMPLE.into()), &mut output).unwrap();
        let output = String::from_utf8(output).unwrap();
        assert!(output.starts_with("60 words, 20 distinct\n       10  it\n"), "{output}");
        assert!(
            output
                .contains("30 words, 14 distinct; 14 counts changed\n       10 -> 5         it\n"),
            "{output}"
        );
    }

    #[test]
    fn a_missing_or_undecodable_file_is_named() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, b"caf\xe9").unwrap();
        let error = run(Options { file: Some(file.path().into()) }).unwrap_err();
        assert!(
            error.contains("UTF-8") && error.contains(file.path().to_str().unwrap()),
            "{error}"
        );
        assert!(
            run(Options { file: Some("no/such.txt".into()) })
                .unwrap_err()
                .starts_with("cannot read no/such.txt")
        );
    }
}
