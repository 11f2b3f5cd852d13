//! modkit's bedMethyl, which has a row for each modification and motif.

use super::site::*;

define_record!(PileupRecord {
    coverage, percent, methylated, unmethylated, other;
    code: Option<Modification> = parse_code,
    is_reverse: bool = |field| field == b"-"
});

#[derive(Clone, Copy)]
enum Modification {
    Methyl,
    /// The sum of all modifications of a cytosine.
    Any,
    Hydroxymethyl,
}

/// Parses the modification code in `field`, or returns `None` for an unsupported code or a non-CpG
/// motif. With multiple motifs, `field` is "code,motif,offset", as in "m,CG,0".
fn parse_code(field: &[u8]) -> Option<Modification> {
    let mut parts = field.split(|&byte| byte == b',');
    let code = parts.next()?;
    if let (Some(motif), Some(offset)) = (parts.next(), parts.next()) {
        let offset = str::from_utf8(offset).ok()?.parse().unwrap_or(0);
        motif.get(offset..).filter(|bases| bases.starts_with(b"CG"))?;
    }
    match code {
        b"m" | b"5mC" => Some(Modification::Methyl),
        b"C" => Some(Modification::Any),
        b"h" | b"5hmC" => Some(Modification::Hydroxymethyl),
        _ => None,
    }
}

fn encode_tag(code: Modification, is_reverse: bool) -> f64 {
    f64::from(2 * code as u8 + u8::from(is_reverse))
}

/// Sums one site's `rows` into `output`, counting each strand's coverage once. 5hmC counts are
/// added to the 5mC counts, which share their coverage, because arrays do not distinguish the two.
fn combine_rows(rows: &[f64], output: &mut [f64]) -> bool {
    let mut has_reads = false;
    for is_reverse in [false, true] {
        let find = |code| {
            rows.as_chunks()
                .0
                .iter()
                .find(|[.., tag]: &&[f64; 3]| *tag == encode_tag(code, is_reverse))
        };
        let methyl = find(Modification::Methyl);
        if let Some([methylated, coverage, _]) = methyl.or(find(Modification::Any)) {
            output[0] += methylated
                + methyl.and(find(Modification::Hydroxymethyl)).map_or(0.0, |row| row[0]);
            (output[1], has_reads) = (output[1] + coverage, true);
        }
    }
    has_reads
}

pub fn matches_format(table: &Table) -> bool {
    is_bed_methyl(table, &[18]) && fits_preview_rows(build_plan(table))
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let plan = plan_sites(
        table,
        Locator::for_bed(table, Some(5)),
        [9, 10, 11, 12, 13, 3, 5],
        |record: PileupRecord| {
            let reads = Reads { methylated: record.methylated, coverage: record.coverage };
            let adds_up = record.methylated + record.unmethylated + record.other == record.coverage;
            match (
                reads.into_call(adds_up && reads.agrees_with_percent(record.percent)),
                record.code,
            ) {
                (Call::Reads(reads), Some(code)) => {
                    Call::Tagged(reads, encode_tag(code, record.is_reverse))
                }
                (call, _) => call.omit_unless(false),
            }
        },
    )?;
    Ok(Plan { combine: Some(combine_rows), ..plan })
}
