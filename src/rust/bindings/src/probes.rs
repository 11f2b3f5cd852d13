//! Zero-copy bindings for probe IDs, for which R's string functions would dominate the run time.

use crate::from_r::build_type_error;
use crate::prelude::*;
use extendr_api::SEXP;
use extendr_api::prelude::*;
use methprism_core::genome::{Chromosome, IdKind, ProbeId, match_ids};
use methprism_core::prefetch;
use std::ffi::{c_char, c_int};

#[expect(improper_ctypes, reason = "SEXP is an opaque pointer")]
unsafe extern "C" {
    fn STRING_PTR_RO(x: SEXP) -> *const SEXP;
    fn R_CHAR(x: SEXP) -> *const c_char;
    fn LENGTH(x: SEXP) -> c_int;
}

pub fn read_names(x: &Robj) -> BindingResult<impl Iterator<Item = &[u8]>> {
    let strings = match x.len() {
        _ if !x.is_string() => return Err(build_type_error("a character vector", x)),
        0 => &[],
        // SAFETY: `x` owns `len` string pointers, which remain valid while `x` is borrowed.
        len => unsafe { std::slice::from_raw_parts(STRING_PTR_RO(x.get()), len) },
    };
    Ok(strings.iter().enumerate().map(|(i, &s)| {
        // Prefetch, since sorted or subset strings are non-contiguous in R's heap and miss the
        // cache.
        if let Some(&later) = strings.get(i + 64) {
            // A short string and its header occupy 64 bytes, which may span two cache lines.
            prefetch(later.cast::<u8>(), 0);
            prefetch(later.cast::<u8>(), 63);
        }
        // SAFETY: `s` is an R string of `LENGTH(s)` bytes that lives as long as `x`.
        unsafe { std::slice::from_raw_parts(R_CHAR(s).cast(), LENGTH(s) as usize) }
    }))
}

/// Matches `ids` to `targets`, ignoring EPICv2 suffixes. Returns each match's index in `ids`
/// (`rows`) and in `targets`.
#[extendr]
fn core_match_ids(ids: Robj, targets: Robj) -> BindingResult {
    let (rows, target_indices) =
        match_ids(read_names(&ids)?.map(ProbeId), read_names(&targets)?.map(ProbeId));
    named!(rows = Indices(rows), targets = Indices(target_indices))
}

/// Returns the indices of the `genotyping` probes and of the `suffixed` IDs in `ids`, and each
/// suffixed ID's `baseLength` in bytes.
#[extendr]
fn core_classify_ids(ids: Robj) -> BindingResult {
    let (mut genotyping, mut suffixed, mut base_lengths) = (vec![], vec![], vec![]);
    for (row, id) in read_names(&ids)?.enumerate() {
        if ProbeId(id).kind() == IdKind::Genotyping {
            genotyping.push(row);
        }
        let base_length = ProbeId(id).strip_suffix().0.len();
        if base_length < id.len() {
            suffixed.push(row);
            base_lengths.push(base_length);
        }
    }
    named!(
        genotyping = Indices(genotyping),
        suffixed = Indices(suffixed),
        baseLength = base_lengths
    )
}

/// Returns whether each of `ids` is an array `probe` ID, and whether it is a genomic `site` ID.
#[extendr]
fn core_classify_names(ids: Robj) -> BindingResult {
    let kinds: Vec<IdKind> = read_names(&ids)?.map(|id| ProbeId(id).kind()).collect();
    let test_kinds =
        |accepted: &[IdKind]| kinds.iter().map(|kind| accepted.contains(kind)).collect::<Vec<_>>();
    named!(
        probe = test_kinds(&[IdKind::Probe, IdKind::Genotyping]),
        site = test_kinds(&[IdKind::Site])
    )
}

/// Returns the `start`, the optional `end` and the chromosome name's `length` for each site ID in
/// `ids`. Other IDs have NA coordinates and a `length` of 0.
#[extendr]
fn core_parse_sites(ids: Robj) -> BindingResult {
    let parse_start =
        |id| ProbeId(id).parse_site().map_or((0, f64::NAN), |(chr, pos)| (chr.len(), pos.into()));
    let (lengths, positions): (Vec<usize>, Vec<f64>) = read_names(&ids)?.map(parse_start).unzip();
    let ends: Vec<f64> = read_names(&ids)?
        .map(|id| ProbeId(id).parse_site_end().map_or(f64::NAN, f64::from))
        .collect();
    named!(length = lengths, start = positions, end = ends)
}

#[extendr]
fn core_normalize_chromosomes(chromosomes: Robj) -> BindingResult {
    Vec::from_iter(read_names(&chromosomes)?.map(|name| Chromosome::new(name).0)).to_r()
}

#[extendr]
fn core_includes_non_cpgs(positions: Robj) -> BindingResult {
    methprism_core::genome::includes_non_cpgs(read(&positions)?).to_r()
}

extendr_module! {
    mod probes;
    fn core_classify_ids;
    fn core_includes_non_cpgs;
    fn core_match_ids;
    fn core_classify_names;
    fn core_normalize_chromosomes;
    fn core_parse_sites;
}
