//! Methylation callers' output formats, implemented from each caller's documentation or source.

pub(super) mod allc;
pub(super) mod bed_graph;
pub(super) mod bed_methyl;
pub(super) mod biscuit;
pub(super) mod bismark;
pub(super) mod cgmap;
pub(super) mod counts;
pub(super) mod cytosine_report;
pub(super) mod dnmtools;
pub(super) mod methyl_kit;
pub(super) mod modbam2bed;
pub(super) mod modkit;
pub(super) mod nanopolish;
pub(super) mod pb_cpg_tools;
pub(super) mod rastair;
mod site;
pub(super) mod wgbstools;
