//! The format registry, and the entry points that dispatch on the detected format.

use super::execute::execute_plan;
use super::locator::Locator;
use super::mapping::{self, ColumnRef};
use super::plan::Plan;
use super::preview::Table;
use super::rows::Dataset;
use super::{arrays::*, sequencing::*, table};
use crate::io::{Key, RowFilter, Source};
use crate::{Job, ParseError, Result};

pub struct Format {
    pub name: &'static str,
    pub title: &'static str,
    matches_format: fn(&Table) -> bool,
    build_plan: fn(&Table) -> Result<Plan>,
}

macro_rules! list_formats {
    ($($name:literal => $($module:ident)::+, $title:literal;)*) => {
        &[$(Format {
            name: $name,
            title: $title,
            matches_format: $($module)::+::matches_format,
            build_plan: $($module)::+::build_plan,
        }),*]
    };
}

/// The supported formats in detection order, from the most specific signature to the least.
pub const FORMATS: &[Format] = list_formats! {
    "seriesMatrix" => series_matrix, "a GEO series matrix";
    "genomeStudio" => genome_studio, "a GenomeStudio report";
    "tcga" => tcga, "a TCGA table with two header rows";
    "gdc" => gdc, "the GDC's probe IDs and betas, with no header";
    "gdcAnnotated" => gdc::annotated, "the GDC's annotated betas";
    "methylprep" => methylprep, "methylprep's *_processed.csv";
    "sigdf" => sigdf, "sesame's SigDF table of signal intensities";
    "rastair" => rastair, "rastair's BED of CpG sites";
    "nanopolish" => nanopolish, "nanopolish's methylation frequencies";
    "allc" => allc, "methylpy's and ALLCools' allc";
    "cgmap" => cgmap, "BS-Seeker2's CGmap";
    "dnmtools" => dnmtools, "dnmtools' counts";
    "modkit" => modkit, "modkit's bedMethyl";
    "modbam2bed" => modbam2bed, "modbam2bed's bedMethyl";
    "bedMethyl" => bed_methyl, "ENCODE's and gemBS's bedMethyl";
    "pbCpgTools" => pb_cpg_tools, "pb-CpG-tools' BED";
    "methylKit" => methyl_kit, "methylKit's text";
    "counts" => counts, "one sample's reads under headings such as chr, pos and coverage";
    "cytosineReport" => cytosine_report, "Bismark's and MethylDackel's cytosine report";
    "bismark" => bismark, "Bismark's coverage file, and MethylDackel's bedGraph";
    "bismarkZeroBased" => bismark::zero_based, "the same, if its positions count from 0";
    "biscuit" => biscuit, "biscuit's BED, and modkit's bedGraph";
    "wgbstools" => wgbstools, "wgbstools' BED of methylated and total reads";
    "bedGraph" => bed_graph, "a bedGraph of percentages or fractions";
    "table" => table, "a table with a header, and rows named by IDs or by position";
};

/// The formats detected in a data frame, which has no preamble, file name or fixed column order.
const FRAME_FORMATS: [&str; 3] = ["sigdf", "counts", "table"];

/// User-specified options for reading a table.
#[derive(Default)]
pub struct Options<'a> {
    pub format: Option<&'a str>,
    /// Pairs of a role, such as `"chr"`, and its column. A non-empty mapping overrides `format`.
    pub columns: Vec<(&'a str, ColumnRef<'a>)>,
    pub filter: Option<RowFilter<'a>>,
}

/// Rejects a parsable `table` that holds CHG or CHH data or a UXM atlas instead of CpG methylation.
pub(super) fn check_content(table: &Table) -> Result<()> {
    // MethylDackel and Bismark state the context in the track line or the file name.
    let names = pattern!(
        r"(?-i)^CH[GH]_context|[._]CH[GH](\.(meth|counts|logit))?\.(bedGraph|methylKit|bismark)"
    );
    if names.is_match(table.file_name().as_bytes())
        || table.has_preamble_match(pattern!("^track.* CH[GH] .*(methylation|levels)"))
    {
        return Err(ParseError::NonCpgContext.into());
    }
    table
        .require_columns(["startcpg", "endcpg", "target", "direction"])
        .map_or(Ok(()), |_| Err(ParseError::UxmAtlas.into()))
}

/// Reads the methylation data of `source`. Returns `None` if the rows are keyed by position and
/// `options.filter` has no `intervals`.
pub fn read_methylation(source: &Source, options: &Options, job: &Job) -> Result<Option<Dataset>> {
    let table = Table::open(source, options.filter.as_ref())?;
    let is_selected = |format: &&Format| match options.format {
        Some(name) => name == format.name,
        None => {
            (!table.is_frame() || FRAME_FORMATS.contains(&format.name))
                && (format.matches_format)(&table)
        }
    };
    let mut plan = if options.columns.is_empty() {
        check_content(&table)?;
        (FORMATS.iter().find(is_selected).ok_or(ParseError::UnknownFormat)?.build_plan)(&table)?
    } else {
        mapping::build_plan(&table, &options.columns)?
    };
    let is_positional = |key| !matches!(key, Key::Id(column) if !table[column].contains_site_ids());
    if plan.get_key().is_some_and(is_positional)
        && table.filter.is_some_and(|filter| filter.intervals.is_none())
    {
        return Ok(None);
    }
    if let [name] = &mut plan.samples[..]
        && !table.is_frame()
        && is_match!(name, "^(value|(avg[ ._])?betas?([ ._]?values?)?|x|v[12]|methylation)$")
    {
        *name = table.derive_sample_name();
    }
    execute_plan(plan, &table, job).map(Some)
}

/// Reads the regions of a BED file or a table with a header. Returns `None` if `source` has none.
pub fn read_regions(source: &Source, job: &Job) -> Result<Option<Dataset>> {
    let table = Table::open(source, None)?;
    let locator = if table.has_header {
        Locator::from_header(&table)
    } else {
        Locator::for_bed(&table, None)
    };
    let plan = locator
        .filter(|locator| locator.has_regions)
        .map(|locator| Plan { locator: Some(locator), ..Plan::default() });
    plan.map(|plan| execute_plan(plan, &table, job)).transpose()
}
