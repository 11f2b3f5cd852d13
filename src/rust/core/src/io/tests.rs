use super::decimal::parse_prefix;
use super::dialect::{Splitter, detect_delimiter};
use super::*;
use crate::genome::Chromosome;
use crate::testing::{TemporaryFile, build_seeded_config};
use crate::{Error, Job, ParseError, Result};
use proptest::prelude::*;
use std::fmt::Write;

fn split(text: &str, delimiter: u8) -> Result<Vec<String>, ParseError> {
    let (mut splitter, mut lines) = (Splitter::new(delimiter), text.split('\n').map(str::as_bytes));
    Ok(splitter
        .split_record(lines.next().unwrap(), &mut lines)?
        .into_iter()
        .map(decode_lossy)
        .collect())
}

#[test]
fn fields_are_unquoted_and_trimmed() {
    assert_eq!(split("\"a,\"\"b\", c ,, \"d\"", b',').unwrap(), ["a,\"b", "c", "", "d"]);
    assert_eq!(split(" \"B cell\"  1\t2 ", b' ').unwrap(), ["B cell", "1", "2"]);
    assert_eq!(split(",,,", b',').unwrap(), [""; 4]);
    assert!(split("", b',').unwrap().is_empty());
}

#[test]
fn only_a_quote_that_starts_a_field_spans_lines() {
    assert_eq!(split("a,5'10\"\nb,c", b',').unwrap(), ["a", "5'10\""]);
    assert_eq!(split("\"one\n\n\"\"two\"\"\",c\nd", b',').unwrap(), ["one\n\n\"two\"", "c"]);
    assert_eq!(split("a,\"b\nc", b','), Err(ParseError::UnclosedQuote));
}

#[test]
fn the_delimiter_is_not_taken_from_annotation_or_decimals() {
    for (line, expected) in [
        ("cg1\t0.5\t1;2;3", b'\t'),
        ("cg1;0,53;0,2", b';'),
        ("cg1,0.5,A;B", b','),
        ("cg1 0,53 0,2 0,7", b' '),
        ("chr1\t5\t1 2 3 4 5 6 7 8 9", b' '),
    ] {
        assert_eq!(detect_delimiter(&[line.as_bytes()], b"\t;, "), expected, "{line}");
    }
}

#[test]
fn an_ambiguous_thousands_separator_is_rejected() {
    let parse = |text: &str, has_commas| parse_number(text.as_bytes(), has_commas);
    assert_eq!([parse("0,531", false), parse("1,002", false)], [Ok(0.531), Ok(1.002)]);
    assert_eq!([parse("2,861", false), parse("2.861", true)], [Err(NumberError::Ambiguous); 2]);
    assert_eq!(parse("0.5x", false), Err(NumberError::Text));
    assert_eq!([parse("2,861", true), parse("2.861", false)], [Ok(2.861); 2]);
    assert!(
        ["", "NA", "NaN", "null"].iter().all(|token| parse(token, false).is_ok_and(f64::is_nan))
    );
}

/// The first field and the last numeric value of each record.
type Records = Vec<(String, f64)>;

impl Sink for Records {
    fn append(&mut self, next: Self) {
        self.extend(next);
    }
}

fn read_sites(text: &str, filter: Option<&RowFilter>) -> Result<Records> {
    let file = TemporaryFile::new(text.as_bytes());
    let request = ReadRequest {
        dialect: Dialect { delimiter: b',', has_decimal_commas: false },
        skip_count: 1,
        names: vec!["chr", "pos", "value"],
        number_columns: vec![1, 2],
        filter: filter.map(|filter| (filter, Key::Site { chromosome: 0, start: 1 })),
        ..ReadRequest::default()
    };
    let visit = |record: &Record, records: &mut Records| {
        records.push((decode_lossy(record.fields[0]), record.numbers[2]));
        Ok(())
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| Ok(read_records(&file.as_source(), &request, &Job::default(), visit)?.0))
}

fn build_filter(starts: &[u32]) -> RowFilter<'static> {
    let intervals = starts.iter().map(|&start| (Chromosome::new(b"1"), [start, start + 3000]));
    RowFilter { ids: Default::default(), intervals: Some(intervals.collect()) }
}

/// The row count of the test file, large enough to span several blocks.
const ROW_COUNT: u32 = 80_000;

fn format_sites(ending: &str) -> String {
    (0..ROW_COUNT).fold(format!("chr,pos,value{ending}"), |mut text, pos| {
        write!(text, "chr{},{pos},{pos}.5{ending}", pos % 2).unwrap();
        text
    })
}

#[test]
fn a_quoted_line_break_never_ends_a_block() {
    let records =
        read_sites(&format_sites("\n").replace("\nchr1,", "\n\"a\nb\nc\","), None).unwrap();
    let expected = (0..ROW_COUNT)
        .map(|pos| (["chr0", "a\nb\nc"][pos as usize % 2].into(), f64::from(pos) + 0.5));
    assert!(records.into_iter().eq(expected));
}

proptest! {
    #![proptest_config(build_seeded_config(2000))]

    #[test]
    fn the_fast_path_parses_as_the_standard_library(
        text in r"-?(0|[0-9]{1,18})(\.[0-9]{0,18})?(e-?[0-9])?",
        padding in "[,\t\n][0-9,]{0,20}",
    ) {
        let expected = Some((text.parse().unwrap(), text.len()));
        prop_assert_eq!(parse_prefix((text.clone() + &padding).as_bytes()), expected);
    }
}

proptest! {
    #![proptest_config(build_seeded_config(6))]

    #[test]
    fn the_filter_keeps_the_lines_within_its_intervals(
        starts in prop::collection::vec(0..ROW_COUNT, 0..40),
        ending in prop::sample::select(vec!["\n", "\r\n", "\r"]),
    ) {
        let records = read_sites(&format_sites(ending), Some(&build_filter(&starts))).unwrap();
        let is_within = |pos: u32| starts.iter().any(|&start| (start..=start + 3000).contains(&pos));
        let expected = (0..ROW_COUNT).filter(|&pos| pos < 3 || pos % 2 == 1 && is_within(pos));
        let expected = expected.map(|pos| (format!("chr{}", pos % 2), f64::from(pos) + 0.5));
        prop_assert!(records.into_iter().eq(expected));
    }

    #[test]
    fn a_short_line_is_reported_although_it_is_filtered_out(pos in 3..ROW_COUNT) {
        let text = format_sites("\r\n").replace(&format!(",{pos},"), ",");
        let content = format!("chr{},{pos}.5", pos % 2);
        let cause = ParseError::FieldCount { expected: 3, actual: 2, content };
        prop_assert_eq!(read_sites(&text, Some(&build_filter(&[]))), Err(Error::at_line(cause, pos as usize + 1)));
    }
}
