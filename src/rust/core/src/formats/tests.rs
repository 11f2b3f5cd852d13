use super::{
    Dataset, FORMATS, Options, library, manifest, read_methylation, read_regions, sample_sheet,
};
use crate::testing::{TemporaryFile, build_seeded_config};
use crate::{Error, Job, Result};
use proptest::prelude::*;

fn read_text(text: &str, format: Option<&str>) -> Result<Dataset> {
    let (file, options) =
        (TemporaryFile::new(text.as_bytes()), Options { format, ..Options::default() });
    Ok(read_methylation(&file.as_source(), &options, &Job::default())?.unwrap())
}

/// Valid file contents, with a space as the field delimiter and a slash as the line separator.
const EXAMPLES: [&str; 9] = [
    "ID a b/cg01 0.1 0.2/cg02 0.3 NA",
    "sample cg01 cg02 cg03/a 0.1 0.2 0.3/b 0.4 0.5 0.6",
    "sample cpg beta/a cg01 0.1/b cg01 0.2",
    "chr start end a_meth a_depth b_meth b_depth/chr1 0 90 1 2 3 4/chr1 90 180 0 2 3 3",
    "chr1 10 10 50 1 1/chr1 20 20 25 1 3",
    "chr1 10 + 1 1 CG CGA/chr1 11 - 1 3 CG CGT",
    "!Sample_title x y/ID_REF a b/cg01 0.1 0.2/!series_matrix_table_end",
    "cpg splits A B C D/cg01 NA 0.1 0.9 NA NA/cg02 A NA NA 0.2 0.8",
    "chr1 9 10 m 4 + 9 10 0 4 25 1 3 0 0 0 0 0/chr1 10 11 m 4 - 10 11 0 4 50 2 2 0 0 0 0 0",
];

const TOKENS: [&str; 14] =
    [" ", "/", "\"", ",", ";", "#", "[", "0", "-1", "1e99", "0,5", "NA", "chr1", "cg03"];

fn expand_example(text: &str) -> String {
    text.replace(' ', "\t").replace('/', "\n")
}

#[test]
fn every_example_is_detected() {
    for example in EXAMPLES {
        assert!(read_text(&expand_example(example), None).is_ok(), "{example}");
    }
}

proptest! {
    #![proptest_config(build_seeded_config(500))]

    #[test]
    fn a_corrupt_file_is_read_or_rejected_by_every_reader(
        example in prop::sample::select(&EXAMPLES),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..12usize, prop::sample::select(&TOKENS)), 0..4),
        format in prop::option::of(0..FORMATS.len()),
    ) {
        let mut text = example.to_string();
        for (index, length, token) in edits {
            let start = index.index(text.len());
            text.replace_range(start..text.len().min(start + length), token);
        }
        let (file, job) = (TemporaryFile::new(expand_example(&text).as_bytes()), Job::default());
        let errors = [
            read_text(&expand_example(&text), format.map(|index| FORMATS[index].name)).err(),
            library::read_library(&file.as_source(), &job).err(),
            manifest::read_manifest(&file.as_source(), &job).err(),
            sample_sheet::read_sheet(&file.as_source()).err(),
            read_regions(&file.as_source(), &job).err(),
        ];
        let is_parse_error = |error: &Error| matches!(error, Error::Parse { .. });
        prop_assert!(errors.iter().flatten().all(is_parse_error));
    }

    #[test]
    fn a_cytosine_report_sums_each_cpgs_strands_in_any_order(
        records in prop::collection::vec((1..20u32, any::<bool>(), 0..30u32, 0..30u32), 1..40),
    ) {
        let (mut text, mut expected) = (String::new(), std::collections::BTreeMap::<u32, [f64; 2]>::new());
        for (index, is_reverse, methylated, unmethylated) in records {
            let (position, strand) = if is_reverse { (2 * index + 1, '-') } else { (2 * index, '+') };
            text += &format!("chr1\t{position}\t{strand}\t{methylated}\t{unmethylated}\tCG\tCGA\n");
            let sums = expected.entry(2 * index).or_default();
            *sums = [sums[0] + f64::from(methylated), sums[1] + f64::from(methylated + unmethylated)];
        }
        let rows = read_text(&text, None).unwrap().parts.remove(0).rows;
        prop_assert!(rows.starts.iter().map(|start| start.unwrap().get()).eq(expected.keys().copied()));
        prop_assert_eq!(rows.values, Vec::from_iter(expected.into_values().flatten()));
    }
}
