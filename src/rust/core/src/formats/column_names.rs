//! Classification of columns by name.

/// The names of the roles that `classify_name` assigns.
pub const ROLES: [&str; 8] = ["chr", "pos", "start", "end", "strand", "width", "genome", "id"];

/// Returns the index in `ROLES` of the ID or coordinate role that the column `name` denotes.
pub fn classify_name(name: &str) -> Option<usize> {
    let patterns = [
        pattern!("^#?(chr|chrom|chromosome|seqnames|contig)$"),
        pattern!("^(pos|position|mapinfo|base|coordinate)$"),
        pattern!("^(chrom)?(start|begin)(_?pos(ition)?)?$"),
        pattern!("^(chrom)?(end|stop)(_?pos(ition)?)?$"),
        pattern!("^strand$"),
        pattern!("^width$"),
        pattern!("^genome$"),
        pattern!(
            "^#?(id|id[ ._]?ref|ilmn_?id|target_?id|illumina_id|composite.element.ref)$",
            "^#?(cpg|probe)s?([ ._]?(id|name))?$"
        ),
    ];
    patterns.iter().position(|pattern| pattern.is_match(name.as_bytes()))
}

/// Returns whether `name` denotes the CpG ID column and cannot be a sample name.
pub(super) fn is_id_name(name: &str) -> bool {
    classify_name(name).is_some_and(|role| ROLES[role] == "id")
}

/// Returns whether `name` may denote the ID column, including names that are valid sample names.
pub(super) fn may_be_id_name(name: &str) -> bool {
    is_id_name(name)
        || is_match!(
            name,
            "^#?(|x|rn|name|row.?names?|site|marker|gene|region|chr|chrom|sample.?(id|name)?)$"
        )
}

/// Returns `name` in lower case, with a space at each camelCase boundary and in place of each run
/// of non-letters.
pub fn split_words(name: &str) -> String {
    let spaced = pattern!("(?-i)([a-z])([A-Z])").replace_all(name.as_bytes(), b"$1 $2");
    String::from_utf8_lossy(&pattern!("[^a-z]+").replace_all(&spaced, b" ")).to_lowercase()
}

/// Returns whether the column `name`, such as `matchedTo`, refers to another row's sample.
pub fn is_related_sample_name(name: &str) -> bool {
    is_match!(
        split_words(name),
        r"\b(match|pair|partner|twin|sib|spouse|mother|father|parent|control|replicate|duplicate)"
    )
}

pub fn is_sample_id_name(name: &str) -> bool {
    // Words ending in "id" match, except for the endings of "myeloid", "lipid", "acid" and "fluid".
    is_match!(
        split_words(name),
        concat!(
            r"\b(sample|specimen|array|subject|patient|participant|donor|individual|study|",
            "file|base)(s|name| ?no| number)? ?$"
        ),
        r"\b(([a-z]*[a-z&&[^opcu]])?ids?|uu?id|id ?no|seqn|names?|(bar)?code|accession|gsm) ?$"
    ) && !is_related_sample_name(name)
}
