//! Reads an edge list: two node numbers at the start of each line.

pub type Edge = (u64, u64);

/// What a spreadsheet writes in place of a number. These are not comments.
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!"];

/// Fields may be parted by tabs, semicolons, commas or spaces, and those after the second are
/// ignored. So are blank lines, comments that start with `#` or `%`, and one header.
pub fn parse(text: &str) -> Result<Vec<Edge>, String> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if text.starts_with("%%MatrixMarket") {
        return Err(
            "line 1: a MatrixMarket file's size line would be read as an edge; remove both".into(),
        );
    }
    let (mut edges, mut may_be_header) = (Vec::new(), true);
    for (line, number) in text.split(['\n', '\r']).zip(1..) {
        let is_comment = !SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error));
        let content =
            line.split(|mark| is_comment && "#%".contains(mark)).next().unwrap_or_default();
        // Only the first of these counts, so that `1,234<tab>5` is refused and not read as 1 to 234.
        let fields: Vec<_> =
            match ['\t', ';', ','].into_iter().find(|&mark| content.trim().contains(mark)) {
                Some(mark) => content.trim().split(mark).collect(),
                None => content.split_whitespace().collect(),
            };
        // A lone quote stays, so that `"1,234"` is refused too.
        let mut fields = fields.iter().map(|field| field.trim()).map(|field| {
            field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field)
        });
        if fields.clone().all(str::is_empty) {
            continue;
        }
        let is_text = fields.clone().take(2).all(|field| field.starts_with(char::is_alphabetic));
        if std::mem::take(&mut may_be_header) && is_text {
            continue;
        }
        let mut node = || fields.next()?.parse().ok();
        let edge = node().zip(node());
        edges.push(edge.ok_or_else(|| {
            format!("line {number}: expected two whole numbers, found {:?}", format!("{line:.60}"))
        })?);
    }
    if edges.is_empty() { Err("found no edges".into()) } else { Ok(edges) }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn every_way_of_saving_gives_the_same_edges() {
        for text in [
            "1 2\n3 4",
            "# Nodes: 4\r\n1\t2\r\n\r\n3\t4\r\n",
            "\u{feff}source,target,weight\n\"1\", \"2\",0.5\n,,\n3,4,1 # last\n",
            "% graph\rfrom;to\r  1;2\r3;4",
            "\t1   2\n3 4\t\n",
        ] {
            assert_eq!(parse(text), Ok(vec![(1, 2), (3, 4)]), "{text:?}");
        }
    }

    #[test]
    fn a_bad_line_is_named() {
        for (text, line) in [
            ("1 2\r\n3 x", 2),
            ("1,234\t5", 1),
            ("a b\nc d", 2),
            ("-1 2", 1),
            ("%%MatrixMarket matrix\n9 9 1\n1 2", 1),
            ("1,2\n3,\"1,234\"", 2),
            ("1,2\n#N/A,4", 2),
            ("1 2\n\n7", 3),
            ("x 1\n1 2", 1),
        ] {
            assert!(parse(text).unwrap_err().starts_with(&format!("line {line}:")), "{text:?}");
        }
        assert_eq!(parse("# nothing\n"), Err("found no edges".into()));
    }
}
