//! Bindings for reading methylation data, libraries, regions, sample sheets and manifests.

use crate::from_r::ListOf;
use crate::io::LabelledSource;
use crate::prelude::*;
use crate::probes::read_names;
use crate::to_r::{build_factor, build_integers, build_list, build_matrices_from_rows, map_to_vec};
use methprism_core::Job;
use methprism_core::formats::{self, ColumnRef, Dataset, Options, Part, column_names};
use methprism_core::genome::{Chromosome, Position, ProbeId};
use methprism_core::io::{Content, Labels, RowFilter, Source, decode_lossy};

struct IntervalColumns<'a> {
    chr: &'a Robj,
    first: &'a [f64],
    last: &'a [f64],
}

record!(IntervalColumns<'a> { chr, first, last });

struct MethylationRequest<'a> {
    format: Option<&'a str>,
    /// The role name, such as `"chr"`, of each element of `columns`.
    roles: ListOf<&'a str>,
    columns: ListOf<ColumnRef<'a>>,
    /// The CpG IDs of the row filter, or `None` to read every row.
    ids: Option<&'a Robj>,
    intervals: Option<IntervalColumns<'a>>,
}

record!(MethylationRequest<'a> { format, roles, columns, ids, intervals });

impl<'a> FromR<'a> for ColumnRef<'a> {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        read(x).map(Self::Name).or_else(|_| Ok(Self::Index(read::<usize>(x)?.wrapping_sub(1))))
    }
}

fn build_filter<'a>(
    ids: &'a Robj,
    intervals: Option<IntervalColumns>,
) -> BindingResult<RowFilter<'a>> {
    let intervals = intervals.map(|IntervalColumns { chr, first, last }| -> BindingResult<_> {
        let bounds = first.iter().zip(last).map(|(&first, &last)| [first as u32, last as u32]);
        Ok(read_names(chr)?.map(Chromosome::new).zip(bounds).collect())
    });
    let ids = read_names(ids)?.map(|id| ProbeId(id).strip_suffix()).collect();
    Ok(RowFilter { ids, intervals: intervals.transpose()? })
}

fn convert_labels(Labels { levels, codes }: &Labels, control: &Robj) -> BindingResult {
    let levels = Vec::from_iter(levels.iter().map(String::as_str));
    build_factor(build_integers(codes, |code| Some(code + 1), control)?, &levels)
}

fn convert_positions(positions: &[Option<Position>], control: &Robj) -> BindingResult {
    build_integers(positions, |position| position.map(Position::get), control)
}

fn convert_dataset(dataset: Dataset, control: &Robj) -> BindingResult {
    let convert_part = |Part { samples, has_reads, rows, frame_columns }| {
        let (id, columns) = frame_columns.unzip();
        named!(
            values = build_matrices_from_rows(
                rows.values,
                samples.len(),
                1 + usize::from(has_reads),
                control
            )?,
            samples = samples,
            ids = rows.ids,
            chr = convert_labels(&rows.chromosomes, control)?,
            pos = convert_positions(&rows.starts, control)?,
            end = convert_positions(&rows.ends, control)?,
            genomes = Vec::from_iter(rows.genomes.levels),
            frameId = Indices(id.flatten().into_iter().collect()),
            frameBetas = columns.map(Indices),
        )
    };
    named!(
        parts = build_list(dataset.parts.into_iter().map(convert_part))?,
        phenotypes = dataset.phenotypes,
        genomeLines = dataset.genome_lines,
        omittedColumns = dataset.omitted_columns,
        hasOmittedRows = dataset.has_omitted_rows,
        hasOmittedSections = dataset.has_omitted_sections,
        isBaseAmbiguous = dataset.is_base_ambiguous,
    )
}

fn estimate_cost(source: &Source) -> usize {
    if let Content::Text = source.content {
        usize::MAX
    } else {
        source.row_count() * source.columns.len()
    }
}

fn read_source<T: Send>(
    source: &Robj,
    control: &Robj,
    parse: impl FnOnce(&Source, &Job) -> methprism_core::Result<T> + Send,
) -> BindingResult<T> {
    let labelled: LabelledSource = read(source)?;
    labelled.label_error(run(control, &[estimate_cost(&labelled.source)], |job| {
        Ok(parse(&labelled.source, job))
    })?)
}

/// Returns the dataset of each of `sources`, or `NULL` for a source whose row filter requires the
/// `intervals` that `request` omits.
#[extendr]
fn core_read_methylation(sources: Robj, request: Robj, control: Robj) -> BindingResult {
    let ListOf::<LabelledSource>(sources) = read(&sources)?;
    let MethylationRequest { format, roles, columns, ids, intervals } = read(&request)?;
    let filter = ids.map(|ids| build_filter(ids, intervals)).transpose()?;
    let options = Options { format, columns: roles.0.into_iter().zip(columns.0).collect(), filter };
    let costs = sources.iter().map(|labelled| estimate_cost(&labelled.source));
    let results = run(&control, &[costs.fold(0, usize::saturating_add)], |job| {
        job.map(&sources, |labelled| Ok(formats::read_methylation(&labelled.source, &options, job)))
    })?;
    build_list(sources.iter().zip(results).map(|(source, result)| {
        source
            .label_error(result)?
            .map(|dataset| convert_dataset(dataset, &control))
            .transpose()?
            .to_r()
    }))
}

/// Returns a dataset for each hierarchy level of a library, named by the level's parent cell type.
#[extendr]
fn core_read_library(source: Robj, control: Robj) -> BindingResult {
    let levels = read_source(&source, &control, formats::library::read_library)?.into_iter();
    let levels = levels.map(|(split, dataset)| Ok((split, convert_dataset(dataset, &control)?)));
    levels.collect::<BindingResult<Vec<_>>>()?.to_r()
}

#[extendr]
fn core_read_regions(source: Robj, control: Robj) -> BindingResult {
    let dataset = read_source(&source, &control, formats::read_regions)?;
    dataset.map(|dataset| convert_dataset(dataset, &control)).transpose()?.to_r()
}

#[extendr]
fn core_read_sheet(source: Robj, control: Robj) -> BindingResult {
    read_source(&source, &control, |source, _| formats::sample_sheet::read_sheet(source))?.to_r()
}

#[extendr]
fn core_read_first_cells(source: Robj, control: Robj) -> BindingResult {
    read_source(&source, &control, |source, _| formats::sample_sheet::read_first_cells(source))?
        .to_r()
}

#[extendr]
fn core_read_manifest(source: Robj, control: Robj) -> BindingResult {
    let manifest = read_source(&source, &control, formats::manifest::read_manifest)?;
    let (probes, controls) = (&manifest.probes, &manifest.controls);
    let convert = |field: usize| build_integers(probes, |probe| Some(probe[field]), &control);
    named!(
        ids = manifest.ids,
        a = convert(0)?,
        b = convert(1)?,
        red = convert(2)?,
        chr = convert_labels(&manifest.chromosomes, &control)?,
        pos = convert_positions(&manifest.positions, &control)?,
        genomes = Vec::from_iter(manifest.genomes.levels),
        islandRelations = convert_labels(&manifest.island_relations, &control)?,
        controlAddresses = map_to_vec(controls, |control| control.0 as usize),
        controlTypes = map_to_vec(controls, |control| control.1.clone()),
        invalidIds = manifest.invalid_ids,
    )
}

/// Returns the title of each format, in a list named by the valid values of `format`.
#[extendr]
fn core_list_formats() -> BindingResult {
    map_to_vec(formats::FORMATS, |format| (format.name.to_string(), format.title.to_string()))
        .to_r()
}

/// Returns the `words` and `role` (or "") of each of `column_names`, and whether the name denotes
/// the row's sample ID (`namesSamples`) or a related sample's ID (`namesRelatedSamples`).
#[extendr]
fn core_describe_names(column_names: Robj) -> BindingResult {
    let names = Vec::from_iter(read_names(&column_names)?.map(decode_lossy));
    let get_role = |name: &String| {
        column_names::classify_name(name).map_or("", |role| column_names::ROLES[role]).to_string()
    };
    named!(
        words = map_to_vec(&names, |name| column_names::split_words(name)),
        role = map_to_vec(&names, get_role),
        namesSamples = map_to_vec(&names, |name| column_names::is_sample_id_name(name)),
        namesRelatedSamples = map_to_vec(&names, |name| column_names::is_related_sample_name(name)),
    )
}

extendr_module! {
    mod formats;
    fn core_describe_names;
    fn core_list_formats;
    fn core_read_first_cells;
    fn core_read_library;
    fn core_read_manifest;
    fn core_read_methylation;
    fn core_read_regions;
    fn core_read_sheet;
}
