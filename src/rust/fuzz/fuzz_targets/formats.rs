//! For any input, format detection and parsing must not panic or return columns of unequal length.

#![no_main]

use methprism_core::Job;
use methprism_core::formats::{self, FORMATS, Options, library, manifest, sample_sheet};
use methprism_core::genome::ProbeId;
use methprism_core::io::{RowFilter, Source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [selector, text @ ..] = bytes else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let (source, job) = (Source::for_text_file(file.path()), Job::default());
    let filter = (selector & 0x80 != 0).then(|| RowFilter {
        ids: [ProbeId(b"cg01")].into_iter().collect(),
        intervals: Some(std::iter::empty().collect()),
    });
    let format = FORMATS.get(usize::from(selector & 0x7f)).map(|format| format.name);
    let options = Options { format, filter, ..Options::default() };
    let dataset = formats::read_methylation(&source, &options, &job).ok().flatten();
    for part in dataset.into_iter().flat_map(|dataset| dataset.parts) {
        let width = part.samples.len() << usize::from(part.has_reads);
        for row_count in [part.rows.ids.iter().len(), part.rows.starts.len()] {
            assert!(row_count == 0 || row_count * width == part.rows.values.len());
        }
    }
    drop(formats::read_regions(&source, &job));
    drop(library::read_library(&source, &job));
    drop(manifest::read_manifest(&source, &job));
    drop(sample_sheet::read_sheet(&source));
});
