//! Selection of library CpGs from purified cells.

mod bounds;
mod dsc;
mod idol;

mod optimal;
mod panel;
mod ranking;
mod reset;
mod sampler;
mod search;
mod similarity;

pub use dsc::{Distance, compute_modified_dsc};
pub use idol::{TrainingData, run_idol};
pub use optimal::select_optimal_cpgs;
pub use panel::{Cover, Panel, find_smallest_panel};
pub use ranking::{Criterion, RankedRow, Ranking, rank_cpgs};
pub use reset::run_reset;
pub use search::{SearchResult, SearchSettings};
pub use similarity::compute_type_similarity;
