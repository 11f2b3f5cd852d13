//! Conversion of core results to R values. NaN, the core's missing value, becomes NA.

use crate::error::{BindingError, BindingResult, catch_r_condition};
use crate::from_r::Indices;
use extendr_api::SEXP;
use extendr_api::prelude::*;
use methprism_core::io::Strings;
use methprism_core::{Matrix, View, prefer_huge_pages};
use std::ffi::{c_char, c_int, c_uint};

/// Minimum vector length for which allocation errors are caught. Catching costs microseconds, and a
/// shorter vector does not exhaust memory by itself.
const MIN_FALLIBLE_LENGTH: usize = 1 << 16;
const INTSXP: c_uint = 13;
const REALSXP: c_uint = 14;
const STRSXP: c_uint = 16;
const CE_UTF8: c_uint = 1;

#[expect(improper_ctypes, reason = "SEXP is an opaque pointer")]
unsafe extern "C" {
    fn Rf_allocVector(kind: c_uint, len: isize) -> SEXP;
    fn Rf_mkCharLenCE(bytes: *const c_char, len: c_int, encoding: c_uint) -> SEXP;
    fn SET_STRING_ELT(vector: SEXP, index: isize, value: SEXP);
}

pub trait ToR {
    fn to_r(&self) -> BindingResult;
}

/// Builds a named R list from `key = value` pairs, converting each value with `ToR`.
macro_rules! named {
    ($($key:ident = $value:expr),* $(,)?) => {{
        let values = [$($crate::to_r::ToR::to_r(&$value)?),*];
        $crate::to_r::build_named_list(&[$(stringify!($key)),*], values)
    }};
}

fn build_attribute_error(name: &str) -> impl Fn(Error) -> BindingError {
    move |error| BindingError::Contract(format!("cannot set the attribute `{name}`: {error}"))
}

pub fn build_named_list<const N: usize>(keys: &[&str; N], values: [Robj; N]) -> BindingResult {
    let list = List::from_names_and_values(keys, values);
    list.map(Into::into).map_err(build_attribute_error("names"))
}

pub fn build_list(values: impl Iterator<Item = BindingResult>) -> BindingResult {
    Ok(List::from_values(values.collect::<BindingResult<Vec<_>>>()?).into())
}

/// Allocates an uninitialized R vector of type `kind` and length `len`. Unlike extendr's
/// constructors, it returns R's allocation error as `Err`.
fn allocate_vector(kind: c_uint, len: usize) -> BindingResult {
    // SAFETY: runs on R's main thread; the closure captures only `kind` and `len`.
    unsafe {
        let allocate = || Rf_allocVector(kind, len as isize);
        if len < MIN_FALLIBLE_LENGTH {
            Ok(Robj::from_sexp(allocate()))
        } else {
            catch_r_condition(&allocate)
        }
    }
}

/// Builds an R character vector from the `len` strings that `iterate` yields.
pub fn build_strings<'a, I: Iterator<Item = &'a str>>(
    len: usize,
    iterate: impl Fn() -> I,
) -> BindingResult {
    let vector = allocate_vector(STRSXP, len)?;
    // SAFETY: runs on R's main thread, `vector` is protected, and the iterators only borrow, so an
    // R error skips no destructor.
    unsafe {
        catch_r_condition(&|| {
            for (index, text) in (0..len as isize).zip(iterate()) {
                let value = Rf_mkCharLenCE(text.as_ptr().cast(), text.len() as c_int, CE_UTF8);
                SET_STRING_ELT(vector.get(), index, value);
            }
            vector.get()
        })
    }
}

/// Builds an R integer vector by applying `convert` to `items` in parallel. `None` becomes NA.
pub fn build_integers<T: Sync>(
    items: &[T],
    convert: impl Fn(&T) -> Option<u32> + Sync,
    control: &Robj,
) -> BindingResult {
    const CHUNK_LENGTH: usize = 1 << 20;
    let mut vector = allocate_vector(INTSXP, items.len())?;
    let values = vector.as_integer_slice_mut().unwrap_or_default();
    prefer_huge_pages(values);
    let fill = |(values, items): (&mut [i32], &[T])| {
        let integers = items.iter().map(|item| convert(item).map_or(i32::MIN, u32::cast_signed));
        values.iter_mut().zip(integers).for_each(|(value, integer)| *value = integer);
        Ok(())
    };
    let chunks = values.chunks_mut(CHUNK_LENGTH).zip(items.chunks(CHUNK_LENGTH));
    crate::run::run(control, &[items.len()], |job| job.map(chunks, fill))?;
    Ok(vector)
}

/// Builds an R integer vector of length `len` from zero-based `indices`, converted to one-based.
pub fn build_indices(len: usize, mut indices: impl Iterator<Item = usize>) -> BindingResult {
    let mut vector = allocate_vector(INTSXP, len)?;
    let values = vector.as_integer_slice_mut().unwrap_or_default();
    values.fill_with(|| indices.next().map_or(i32::MIN, |index| index as i32 + 1));
    Ok(vector)
}

/// Builds a list of `matrix_count` R matrices from the row-major `values`, which concatenates their
/// columns. `values` is copied from the end and shrunk, so peak memory stays near one copy.
pub fn build_matrices_from_rows(
    mut values: Vec<f64>,
    ncols: usize,
    matrix_count: usize,
    control: &Robj,
) -> BindingResult {
    const SLAB_LENGTH: usize = 1 << 20;
    const TILE_ROWS: usize = 256;
    let width = (ncols * matrix_count).max(1);
    let nrows = values.len() / width;
    let matrices = (0..matrix_count).map(|_| allocate_vector(REALSXP, nrows * ncols));
    let mut matrices = matrices.collect::<BindingResult<Vec<_>>>()?;
    let slices = matrices.iter_mut().map(|matrix| matrix.as_real_slice_mut().unwrap_or_default());
    let mut columns: Vec<_> = slices.flat_map(|values| values.chunks_mut(nrows.max(1))).collect();
    // Only long columns use huge pages: each column commits a full huge page on its first write,
    // which would cancel the memory saving for a wide matrix.
    columns.iter_mut().filter(|it| it.len() > SLAB_LENGTH).for_each(|it| prefer_huge_pages(it));
    crate::run::run(control, &[nrows, width], |job| {
        let group_size = width.div_ceil(job.thread_count());
        while !values.is_empty() {
            let start = (values.len() / width).saturating_sub(SLAB_LENGTH.div_ceil(width).max(8));
            job.map(columns.chunks_mut(group_size).enumerate(), |(group, columns)| {
                for (tile, rows) in values[start * width..].chunks(TILE_ROWS * width).enumerate() {
                    for (index, column) in (group * group_size..).zip(&mut *columns) {
                        let cells = rows.chunks_exact(width).map(|row| &row[index]);
                        copy_with_na(cells, &mut column[start + tile * TILE_ROWS..]);
                    }
                }
                Ok(())
            })?;
            values.truncate(start * width);
            values.shrink_to_fit();
        }
        Ok(())
    })?;
    build_list(matrices.into_iter().map(|matrix| set_dim(matrix, nrows, ncols)))
}

fn set_dim(mut values: Robj, nrows: usize, ncols: usize) -> BindingResult {
    let dim = values.set_attrib(dim_symbol(), [nrows as i32, ncols as i32]);
    dim.map_err(build_attribute_error("dim"))?;
    Ok(values)
}

/// Allocates an R double vector of length `len`. `fill` must initialize every element.
pub fn build_doubles(
    len: usize,
    fill: impl FnOnce(&mut [f64]) -> BindingResult<()>,
) -> BindingResult {
    let mut vector = allocate_vector(REALSXP, len)?;
    let values = vector.as_real_slice_mut().unwrap_or_default();
    prefer_huge_pages(values);
    fill(values)?;
    Ok(vector)
}

pub fn build_matrix(
    nrows: usize,
    ncols: usize,
    fill: impl FnOnce(&mut [f64]) -> BindingResult<()>,
) -> BindingResult {
    set_dim(build_doubles(nrows * ncols, fill)?, nrows, ncols)
}

pub fn copy_with_na<'a>(values: impl IntoIterator<Item = &'a f64>, into: &mut [f64]) {
    let na = f64::na();
    into.iter_mut().zip(values).for_each(|(to, &v)| *to = if v.is_nan() { na } else { v });
}

impl ToR for Strings {
    fn to_r(&self) -> BindingResult {
        build_strings(self.iter().len(), || self.iter())
    }
}

/// Builds an R factor from `codes`, a vector of one-based indices into `levels`.
pub fn build_factor(mut codes: Robj, levels: &[&str]) -> BindingResult {
    let labelled = codes.set_attrib(levels_symbol(), levels).and_then(|x| x.set_class(["factor"]));
    labelled.map_err(build_attribute_error("levels"))?;
    Ok(codes)
}

impl ToR for Vec<String> {
    fn to_r(&self) -> BindingResult {
        build_strings(self.len(), || self.iter().map(String::as_str))
    }
}

/// Converts name-value pairs to a named R list.
impl<T: ToR> ToR for Vec<(String, T)> {
    fn to_r(&self) -> BindingResult {
        let mut list = build_list(self.iter().map(|(_, value)| value.to_r()))?;
        let names = build_strings(self.len(), || self.iter().map(|(name, _)| name.as_str()))?;
        list.set_attrib(names_symbol(), names).map_err(build_attribute_error("names"))?;
        Ok(list)
    }
}

impl<T: ToR + ?Sized> ToR for &T {
    fn to_r(&self) -> BindingResult {
        (**self).to_r()
    }
}

impl<T: ToR> ToR for Option<T> {
    fn to_r(&self) -> BindingResult {
        self.as_ref().map_or(Ok(().into()), T::to_r)
    }
}

impl ToR for [f64] {
    fn to_r(&self) -> BindingResult {
        build_doubles(self.len(), |into| {
            copy_with_na(self, into);
            Ok(())
        })
    }
}

impl ToR for Vec<f64> {
    fn to_r(&self) -> BindingResult {
        self[..].to_r()
    }
}

impl ToR for f64 {
    fn to_r(&self) -> BindingResult {
        [*self][..].to_r()
    }
}

impl ToR for View<'_> {
    fn to_r(&self) -> BindingResult {
        build_matrix(self.nrows(), self.ncols(), |into| {
            let columns = into.chunks_mut(self.nrows().max(1)).enumerate();
            columns.for_each(|(j, into)| copy_with_na(self.column(j), into));
            Ok(())
        })
    }
}

impl ToR for Matrix {
    fn to_r(&self) -> BindingResult {
        self.view().to_r()
    }
}

impl ToR for Indices {
    fn to_r(&self) -> BindingResult {
        build_indices(self.0.len(), self.0.iter().copied())
    }
}

/// Converts counts to an R integer vector, without the offset of 1 that `Indices` adds.
impl ToR for Vec<usize> {
    fn to_r(&self) -> BindingResult {
        Ok(self.iter().map(|&count| count as i32).collect_robj())
    }
}

impl ToR for usize {
    fn to_r(&self) -> BindingResult {
        vec![*self].to_r()
    }
}

macro_rules! impl_to_r_by_into {
    ($($kind:ty),*) => {
        $(impl ToR for $kind {
            fn to_r(&self) -> BindingResult {
                Ok(self.to_owned().into())
            }
        })*
    };
}

impl_to_r_by_into!(bool, Vec<bool>, String, Robj);

/// Collects the result of `field` for each of `items`.
pub fn map_to_vec<T, F>(items: &[T], field: impl Fn(&T) -> F) -> Vec<F> {
    items.iter().map(field).collect()
}
