//! Genomic coordinates and probe IDs.

mod density;
mod interval_join;
mod intervals;
mod position;
mod probe_id;
mod sorted_keys;
mod strand_pairs;
mod strands;

pub use density::includes_non_cpgs;
pub use interval_join::find_keys_in_intervals;
pub use intervals::{IntervalCursor, IntervalIndex};
pub use position::{Chromosome, Position};
pub use probe_id::{IdKind, ProbeId, match_ids};
pub use strand_pairs::{Reads, find_adjacent_keys, infer_reverse_strands, sum_chi_squares};
pub use strands::{CombineRows, is_reverse_strand, merge_sites, sum_rows};
