//! nanopolish's methylation frequencies. Each row is a group of nearby CpGs, with each read counted
//! once per CpG. `start` and `end` are the zero-based positions of the first and last cytosine.

use super::site::*;

define_record!(GroupRecord {
    start, end, size, coverage, methylated, fraction; offsets: Vec<i32> = list_cpg_offsets
});

fn list_cpg_offsets(sequence: &[u8]) -> Vec<i32> {
    let sequence = if sequence == b"split-group" { b"CG" } else { sequence };
    let indices = Vec::from_iter(memchr::memmem::find_iter(sequence, b"CG"));
    indices.iter().map(|index| (index - indices[0]) as i32).collect()
}

pub fn matches_format(table: &Table) -> bool {
    table.require_columns(["called_sites_methylated", "group_sequence"]).is_ok()
}

pub fn build_plan(table: &Table) -> Result<Plan> {
    let size = table
        .find_column("num_cpgs_in_group")
        .map_or("num_motifs_in_group", |_| "num_cpgs_in_group");
    let names = [
        "chromosome",
        "start",
        "end",
        size,
        "called_sites",
        "called_sites_methylated",
        "methylated_frequency",
        "group_sequence",
    ];
    let [chromosome, columns @ ..] = table.require_columns(names)?;
    let roles = [Some(chromosome), None, Some(columns[0]), None, None, None, None];
    let plan = plan_sites(
        table,
        Locator::from_roles(table, &roles, Base::Zero),
        columns,
        |record: GroupRecord| {
            let reads = Reads {
                methylated: record.methylated / record.size,
                coverage: record.coverage / record.size,
            };
            let spans_group = record
                .offsets
                .last()
                .is_some_and(|&last| f64::from(last) == record.end - record.start);
            reads.into_call(
                spans_group
                    && record.offsets.len() as f64 == record.size
                    && reads.agrees_with_percent(100.0 * record.fraction),
            )
        },
    )?;
    // Disable the row filter, since a group's `start` may be far upstream of a requested CpG.
    let list_offsets = Box::new(move |record: &Record| list_cpg_offsets(record.fields[columns[6]]));
    Ok(Plan { list_offsets: Some(list_offsets), is_unfiltered: true, ..plan })
}
