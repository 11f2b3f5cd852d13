//! Bindings for reading, preprocessing and quality control of raw array intensities.

use crate::from_r::{Counts, Fields, ListOf, build_type_error};
use crate::prelude::*;
use crate::probes::read_names;
use crate::to_r::map_to_vec;
use methprism_core::arrays::{
    self as core, Annotation, ArrayDiagnostic, ArrayError, ArrayManifest, Arrays, Channel,
    Intensities, OutputKind, PreprocessMethod, PreprocessRequest, ScanSource, idat,
};
use methprism_core::catch_panic;
use std::path::Path;

record!(ArrayManifest<'a> {
    a, b, red, is_sex_chromosome, negative, green_scale, red_scale, conversion, others
});
record!(Annotation<'a> { chromosome, stratum });
record!(PreprocessRequest<'a> { method, values, rows, min_z, keep_failed, missing });

variants!(PreprocessMethod<'a> {
    "raw" => Raw {},
    "noob" => Noob { offset, correct_dye },
    "quantile" => Quantile { annotation, targets },
});

choices!(OutputKind {
    "betas" => Betas,
    "methylated" => Methylated,
    "unmethylated" => Unmethylated,
    "pValues" => PValues,
});

/// Converts 1-based indices, where 0 means `None`.
impl FromR<'_> for Vec<Option<usize>> {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        Ok(map_to_vec(&read::<Counts>(x)?.0, |index| index.checked_sub(1)))
    }
}

impl<'a> FromR<'a> for Vec<&'a [f64]> {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        Ok(read::<ListOf<_>>(x)?.0)
    }
}

impl<'a> FromR<'a> for Vec<&'a Path> {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        let path = |name| {
            std::str::from_utf8(name).map(Path::new).map_err(|_| build_type_error("UTF-8 paths", x))
        };
        read_names(x)?.map(path).collect()
    }
}

impl<'a> FromR<'a> for Intensities<'a> {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        read(x).map(Self::Integer).or_else(|_| read(x).map(Self::Real))
    }
}

/// Converts a list whose `green` and `red` are IDAT paths if `addresses` is `NULL`, and intensity
/// matrices otherwise.
impl<'a> FromR<'a> for Arrays<'a> {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        Fields::with(x, |fields| {
            let (green, red) = (fields.take("green")?, fields.take("red")?);
            let scans = if let Some(addresses) = fields.take("addresses")? {
                let Indices(columns) = fields.take("columns")?;
                ScanSource::Matrices { addresses, channels: [read(green)?, read(red)?], columns }
            } else {
                let (green, red): (Vec<&Path>, Vec<&Path>) = (read(green)?, read(red)?);
                ScanSource::Files(green.into_iter().zip(red).map(Into::into).collect())
            };
            Ok(Arrays::new(scans, fields.take("manifest")?)?)
        })
    }
}

/// Returns, per array: `fault`, the error message or ""; `file`, 1 for green, 2 for red or 0 for
/// neither; and `failure`, whether the array was readable but failed quality control.
fn convert_errors(errors: &[Option<ArrayDiagnostic>]) -> BindingResult {
    let get_file_code =
        |diagnostic: &Option<ArrayDiagnostic>| match diagnostic.as_ref().and_then(|item| item.file)
        {
            None => 0usize,
            Some(Channel::Green) => 1,
            Some(Channel::Red) => 2,
        };
    named!(
        fault = map_to_vec(errors, |item| format_error(item.as_ref().map(|item| &item.error))),
        file = map_to_vec(errors, get_file_code),
        failure =
            map_to_vec(errors, |item| item.as_ref().is_some_and(|item| item.error.is_qc_failure())),
    )
}

fn format_error(error: Option<&ArrayError>) -> String {
    error.map(ArrayError::to_string).unwrap_or_default()
}

/// Returns the address `count` of each of `paths`, or its error message in `fault`.
#[extendr]
fn core_count_addresses(paths: Robj, control: Robj) -> BindingResult {
    let paths: Vec<&Path> = read(&paths)?;
    let result = run(&control, UNBOUNDED_COST, |job| {
        job.map(paths, |path| Ok(idat::count_addresses(path)))
    })?;
    named!(
        count = map_to_vec(&result, |item| item.clone().unwrap_or(0)),
        fault = map_to_vec(&result, |item| format_error(item.as_ref().err())),
    )
}

/// Returns the `addresses` of the IDAT file `path`, or its error message in `fault`.
#[extendr]
fn core_read_addresses(path: Robj) -> BindingResult {
    let paths: Vec<&Path> = read(&path)?;
    let path = paths.first().ok_or_else(|| build_type_error("one `path`", &path))?;
    let result = catch_panic(|| Ok(idat::read_scan(path)))?;
    let addresses = result.iter().flat_map(|scan| &scan.addresses).map(|&item| item as usize);
    named!(addresses = addresses.collect::<Vec<_>>(), fault = format_error(result.as_ref().err()))
}

/// Returns the indices of the `absent` probes, which of the manifest's `others` are present, and
/// the fraction of `addresses` `known` to `manifest`. Returns `NULL` for duplicate `addresses`.
#[extendr]
fn core_join_manifest(manifest: Robj, addresses: Robj) -> BindingResult {
    let (manifest, addresses): (ArrayManifest, &[i32]) = (read(&manifest)?, read(&addresses)?);
    let joined = catch_panic(|| {
        Ok(manifest.join_addresses(&map_to_vec(addresses, |&address| address as u32)))
    })?;
    joined.map_or(Ok(().into()), |item| {
        named!(absent = Indices(item.absent), others = item.others, known = item.known)
    })
}

#[extendr]
fn core_preprocess_arrays(arrays: Robj, request: Robj, control: Robj) -> BindingResult {
    let (arrays, request): (Arrays, PreprocessRequest) = (read(&arrays)?, read(&request)?);
    let mut errors = vec![];
    let values = build_matrix(request.rows.len(), arrays.count_arrays(), |output| {
        errors = run(&control, UNBOUNDED_COST, |job| {
            core::preprocess_arrays(&arrays, &request, output, job)
        })?;
        Ok(())
    })?;
    named!(values = values, problems = convert_errors(&errors)?)
}

#[extendr]
fn core_compute_quantile_targets(
    sets: Robj,
    order: Robj,
    annotation: Robj,
    keep_failed: Robj,
    control: Robj,
) -> BindingResult {
    let (ListOf(sets), annotation, keep) = (read(&sets)?, read(&annotation)?, read(&keep_failed)?);
    let Indices(order) = read(&order)?;
    let targets = run(&control, UNBOUNDED_COST, |job| {
        core::compute_quantile_targets(&sets, &order, &annotation, keep, job)
    })?;
    let targets = targets.iter().map(ToR::to_r).collect::<BindingResult<Vec<Robj>>>()?;
    Ok(extendr_api::List::from_values(targets).into())
}

#[extendr]
fn core_assess_arrays(arrays: Robj, annotation: Robj, control: Robj) -> BindingResult {
    let (arrays, annotation): (Arrays, Option<Annotation>) = (read(&arrays)?, read(&annotation)?);
    let result = run(&control, UNBOUNDED_COST, |job| {
        core::assess_arrays(&arrays, annotation.as_ref(), job)
    })?;
    let values = named!(
        undetected = map_to_vec(&result, |item| item.undetected),
        methylated = map_to_vec(&result, |item| item.medians[0]),
        unmethylated = map_to_vec(&result, |item| item.medians[1]),
        conversion = map_to_vec(&result, |item| item.conversion),
        yLessX = map_to_vec(&result, |item| item.log2_y_to_x_ratio),
        female = map_to_vec(&result, |item| item.female.map_or(f64::NAN, f64::from)),
        scannedAs = map_to_vec(&result, |item| item.scanned_as.clone()),
    )?;
    named!(
        values = values,
        problems = convert_errors(&map_to_vec(&result, |item| item.diagnostic.clone()))?
    )
}

extendr_module! {
    mod arrays;
    fn core_assess_arrays;
    fn core_count_addresses;
    fn core_join_manifest;
    fn core_preprocess_arrays;
    fn core_compute_quantile_targets;
    fn core_read_addresses;
}
