//! A single-sample table with a header, whose count and fraction columns determine the read counts.

use super::site::*;
use crate::formats::table::{find_id_column, long, select_paired_columns};

pub const ROLES: [&str; 6] =
    ["methylated", "unmethylated", "coverage", "percent", "fraction", "context"];

define_record!(CountsRecord {
    methylated, unmethylated, coverage, percent, fraction; is_cpg: bool = is_cpg_context
});

/// Returns the column index for each of `ROLES`, if the header has exactly one sample's counts.
fn find_columns(table: &Table) -> Option<[Option<usize>; 6]> {
    let is_percent = |column: usize| is_match!(table[column].name, "percent|pct|%");
    let [unmethylated, _, coverage] = select_paired_columns(
        table,
        &Vec::from_iter((0..table.width).filter(|&column| !is_percent(column))),
    );
    let find = |role| {
        table
            .select_columns(|column| {
                classify_count(&column.name) == Some(role) && !column.contains_betas()
            })
            .first()
            .copied()
    };
    let counts @ [m, u, total] = [ROLES[0], ROLES[1], ROLES[2]].map(find);
    let mut ratios = table.select_columns(|column| {
        is_match!(
            column.name,
            "percent|pct|%|^(freqc|beta|fraction|ratio|meth(ylation)?([ ._]?level)?)$"
        ) && !is_complement_name(&column.name)
    });
    ratios.retain(|&column| !counts.contains(&Some(column)));
    let ratio = ratios.first().copied().filter(|_| ratios.len() == 1);
    let percent = ratio.filter(|&column| {
        is_percent(column)
            || is_match!(table[column].name, "freqc")
            || table[column].values().any(|value| value > 1.0)
    });
    let is_determined = counts.iter().flatten().count() > 1 || total.and(ratio).is_some();
    (is_determined && unmethylated.len() < 2 && coverage.len() < 2).then_some([
        m,
        u,
        total,
        percent,
        ratio.xor(percent),
        table.find_column("context"),
    ])
}

pub fn matches_format(table: &Table) -> bool {
    Locator::from_header(table).is_some()
        && find_columns(table).is_some()
        && !table[find_id_column(table, None).unwrap_or(0)].contains_probe_ids()
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let columns = find_columns(table).ok_or(ParseError::MissingColumn("counts of reads".into()))?;
    plan_columns(table, Locator::from_header(table), columns)
}

pub fn plan_columns(
    table: &Table,
    locator: Option<Locator>,
    columns: [Option<usize>; 6],
) -> Result<Plan> {
    let [has_methylated, has_unmethylated, has_coverage, has_percent, has_fraction, has_context] =
        columns.map(|column| column.is_some());
    let (count, has_ratio) = (columns[..3].iter().flatten().count(), has_percent || has_fraction);
    if count < 2 && (!has_ratio || has_methylated || has_unmethylated) {
        let expected = "`betas`, or two of `methylated`, `unmethylated` and `coverage`, or \
                        `percent` or `fraction` with or without `coverage`";
        return Err(ParseError::IncompleteMapping(expected).into());
    }
    // At a minority of sites, `coverage` may include reads with a base other than C or T.
    let columns = columns.map(|column| column.unwrap_or(ABSENT));
    let [m, u, total] = [0, 1, 2].map(|role| table[columns[role]].numbers.iter());
    let exact_count =
        m.zip(u).zip(total.clone()).filter(|&((m, u), total)| total - m - u <= 1.0).count();
    let surpluses = -1.0..=if 2 * exact_count > total.len() { f64::INFINITY } else { 1.0 };
    let plan = plan_sites(table, locator, columns, move |record: CountsRecord| {
        let fraction = if has_percent { record.percent / 100.0 } else { record.fraction };
        let reads = match (has_methylated, has_unmethylated) {
            (true, true) => Reads::from_pair(record.methylated, record.unmethylated),
            (true, false) => Reads { methylated: record.methylated, coverage: record.coverage },
            (false, true) => Reads {
                methylated: record.coverage - record.unmethylated,
                coverage: record.coverage,
            },
            (false, false) if has_coverage => Reads::from_fraction(fraction, record.coverage),
            (false, false) => return Call::from_beta(fraction),
        };
        let adds_up = count < 3 || surpluses.contains(&(record.coverage - reads.coverage));
        reads
            .into_call(adds_up && (!has_ratio || reads.agrees_with_percent(100.0 * fraction)))
            .omit_unless(record.is_cpg || !has_context)
    })?;
    let mut plan = long::enable_long_format(
        Plan { has_reads: count > 0, ..plan }.record_omitted_columns(table),
        table,
    );
    plan.dataset.omitted_columns.retain(|name| *name != table[columns[5]].name || !has_context);
    plan.label_columns.retain(|&column| column != columns[5]);
    Ok(plan)
}
