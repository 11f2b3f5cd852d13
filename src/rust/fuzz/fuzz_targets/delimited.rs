//! For any input, the fast paths of `read_records` must yield the same records as the CSV library.

#![no_main]

use methprism_core::Job;
use methprism_core::io::{self, Dialect, ReadRequest, Record, Sink, Source};

#[derive(Default)]
struct Records(Vec<Vec<String>>);

impl Sink for Records {
    fn append(&mut self, next: Self) {
        self.0.extend(next.0);
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [options, text @ ..] = bytes else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let source = Source::for_text_file(file.path());
    let delimiter = b"\t;, "[usize::from(options % 4)];
    let request = ReadRequest {
        dialect: Dialect { delimiter, has_decimal_commas: options & 4 != 0 },
        names: vec![""; 3],
        number_columns: (0..3).filter(|column| options >> (3 + column) & 1 == 1).collect(),
        ..ReadRequest::default()
    };
    let visit = |record: &Record, records: &mut Records| {
        for &column in &request.number_columns {
            let expected = io::parse_number(record.fields[column], options & 4 != 0).unwrap();
            let actual = record.numbers[column];
            assert!(actual == expected || (actual.is_nan() && expected.is_nan()));
        }
        // `read_head` omits rows that hold only delimiters and quotes.
        if record.fields.concat().iter().any(|byte| !b" \t,;\"".contains(byte)) {
            records.0.push(record.fields.iter().copied().map(io::decode_lossy).collect());
        }
        Ok(())
    };
    // Skip inputs with 0xef: the CSV library strips a byte-order mark from the start of each
    // record.
    if let Ok((records, _)) = io::read_records(&source, &request, &Job::default(), visit)
        && let Ok(head) = source.read_head(&[delimiter], true)
        && head.delimiter == delimiter
        && !text.contains(&0xef)
    {
        assert_eq!(records.0, Vec::from_iter(head.rows.into_iter().map(|row| row.cells)));
    }
});
