//! Conversion of R values to core types. Fields have no defaults: a list must have exactly one key
//! per struct field, with `NULL` for an `Option` that is `None`.
//!
//! extendr's serde support is not used because it cannot borrow a matrix.

use crate::error::{BindingError, BindingResult};
use extendr_api::prelude::*;
use extendr_api::{Rany, SEXP};
use methprism_core::algebra::groups::Groups;
use methprism_core::{Constraint, Matrix, View, catch_panic, check_indices, check_length};

#[expect(improper_ctypes, reason = "SEXP is an opaque pointer")]
unsafe extern "C" {
    // Read-only accessors. extendr requests a writable pointer, which makes R copy a shared matrix.
    fn REAL_RO(x: SEXP) -> *const f64;
    fn INTEGER_RO(x: SEXP) -> *const i32;
}

pub trait FromR<'a>: Sized {
    fn from_r(x: &'a Robj) -> BindingResult<Self>;
}

pub fn read<'a, T: FromR<'a>>(x: &'a Robj) -> BindingResult<T> {
    T::from_r(x)
}

pub fn build_type_error(expected: &str, actual: &Robj) -> BindingError {
    let actual = match actual.len() {
        1 if actual.is_vector_atomic() => format!("{actual:?}"),
        len => format!("{:?} of length {len}", actual.rtype()),
    };
    BindingError::Contract(format!("expected {expected}, not {actual}"))
}

/// The key-value pairs of a named R list that `Fields::take` has not yet consumed.
pub struct Fields<'a>(Vec<(&'static str, &'a Robj)>);

/// Converts the snake_case `field` to its camelCase R key, such as `min_size` to `minSize`.
fn to_camel_case(field: &str) -> impl Iterator<Item = char> {
    let capitalize =
        |(before, c): (char, char)| if before == '_' { c.to_ascii_uppercase() } else { c };
    " ".chars().chain(field.chars()).zip(field.chars()).map(capitalize).filter(|&c| c != '_')
}

impl<'a> Fields<'a> {
    /// Calls `build` on the fields of the list `x`, and fails if any field is left unconsumed.
    pub fn with<T>(
        x: &'a Robj,
        build: impl FnOnce(&mut Self) -> BindingResult<T>,
    ) -> BindingResult<T> {
        let keys = x.names().into_iter().flatten().chain(std::iter::repeat(""));
        let mut fields = Self(keys.zip(read_elements(x)?).collect());
        let value = build(&mut fields)?;
        match fields.0.first() {
            Some((key, _)) => Err(BindingError::Contract(format!("the key `{key}` is unknown"))),
            None => Ok(value),
        }
    }

    pub fn take<T: FromR<'a>>(&mut self, field: &str) -> BindingResult<T> {
        let build_error = |reason: &str| {
            let key: String = to_camel_case(field).collect();
            BindingError::Contract(format!("the key `{key}` {reason}"))
        };
        let index = self.0.iter().position(|(key, _)| key.chars().eq(to_camel_case(field)));
        let (_, value) = self.0.remove(index.ok_or_else(|| build_error("is missing"))?);
        read(value).map_err(|error| match error {
            BindingError::Contract(cause) => build_error(&format!("is invalid: {cause}")),
            other => other,
        })
    }
}

/// Implements `FromR` for a struct, from a list with one key per field.
macro_rules! record {
    ($name:ident $(<$life:lifetime>)? { $($field:ident),* }) => {
        impl<'a> $crate::from_r::FromR<'a> for $name $(<$life>)? {
            fn from_r(x: &'a extendr_api::Robj) -> $crate::error::BindingResult<Self> {
                $crate::from_r::Fields::with(x, |fields| {
                    Ok(Self { $($field: fields.take(stringify!($field))?),* })
                })
            }
        }
    };
}

/// Implements `FromR` for an enum, from a list with the variant's `name` and one key per field.
macro_rules! variants {
    ($name:ident $(<$life:lifetime>)? {
        $($text:literal => $variant:ident { $($field:ident),* }),* $(,)?
    }) => {
        impl<'a> $crate::from_r::FromR<'a> for $name $(<$life>)? {
            fn from_r(x: &'a extendr_api::Robj) -> $crate::error::BindingResult<Self> {
                $crate::from_r::Fields::with(x, |fields| match fields.take::<&str>("name")? {
                    $($text => Ok(Self::$variant { $($field: fields.take(stringify!($field))?),* }),)*
                    _ => Err($crate::from_r::build_type_error(concat!("a known ", stringify!($name)), x)),
                })
            }
        }
    };
}

/// Implements `FromR` for a fieldless enum, from a string that names the variant.
macro_rules! choices {
    ($name:ident { $($text:literal => $variant:ident),* $(,)? }) => {
        impl<'a> $crate::from_r::FromR<'a> for $name {
            fn from_r(x: &'a extendr_api::Robj) -> $crate::error::BindingResult<Self> {
                match $crate::from_r::read::<&str>(x)? {
                    $($text => Ok(Self::$variant),)*
                    _ => Err($crate::from_r::build_type_error(concat!("a known ", stringify!($name)), x)),
                }
            }
        }
    };
}

choices!(Constraint {
    "unconstrained" => Unconstrained,
    "nonNegative" => NonNegative,
    "eachAtMostOne" => EachAtMostOne,
    "sumAtMostOne" => SumAtMostOne,
    "sumToOne" => SumToOne,
});

fn read_elements(x: &Robj) -> BindingResult<&[Robj]> {
    match x.as_any() {
        Rany::List(list) if list.is_empty() => Ok(&[]),
        Rany::List(list) => Ok(list.as_slice()),
        _ => Err(build_type_error("a list", x)),
    }
}

impl<'a> FromR<'a> for &'a Robj {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        Ok(x)
    }
}

impl<'a, T: FromR<'a>> FromR<'a> for Option<T> {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        if x.is_null() { Ok(None) } else { read(x).map(Some) }
    }
}

impl<'a> FromR<'a> for &'a str {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        x.as_str().ok_or_else(|| build_type_error("a string", x))
    }
}

impl FromR<'_> for bool {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        x.as_bool().ok_or_else(|| build_type_error("TRUE or FALSE", x))
    }
}

impl FromR<'_> for f64 {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        match x.as_real_slice() {
            Some(&[number]) => Ok(number),
            _ => {
                x.as_integer().map(f64::from).ok_or_else(|| build_type_error("a numeric scalar", x))
            }
        }
    }
}

impl FromR<'_> for u64 {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        let number: f64 = read(x)?;
        let is_integer = number >= 0.0 && number.fract() == 0.0;
        is_integer
            .then_some(number as u64)
            .ok_or_else(|| build_type_error("a non-negative integer", x))
    }
}

impl FromR<'_> for usize {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        Ok(read::<u64>(x)? as usize)
    }
}

impl<'a> FromR<'a> for &'a [f64] {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        match x.len() {
            _ if !x.is_real() => Err(build_type_error("a double vector", x)),
            0 => Ok(&[]),
            // SAFETY: `x` owns `len` doubles, which are not freed or mutated during the borrow.
            len => Ok(unsafe { std::slice::from_raw_parts(REAL_RO(x.get()), len) }),
        }
    }
}

impl<'a> FromR<'a> for &'a [i32] {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        match x.len() {
            _ if !x.is_integer() => Err(build_type_error("an integer vector", x)),
            0 => Ok(&[]),
            // SAFETY: `x` owns `len` integers, which are not freed or mutated during the borrow.
            len => Ok(unsafe { std::slice::from_raw_parts(INTEGER_RO(x.get()), len) }),
        }
    }
}

impl FromR<'_> for Vec<f64> {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        Ok(read::<&[f64]>(x)?.to_vec())
    }
}

impl<'a> FromR<'a> for &'a [Rbool] {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        x.as_logical_slice().ok_or_else(|| build_type_error("a logical vector", x))
    }
}

fn read_integers(x: &Robj, min: i32) -> BindingResult<Vec<usize>> {
    let subtract_min = |&i: &i32| usize::try_from(i.checked_sub(min)?).ok();
    let numbers = x.as_integer_slice().and_then(|x| x.iter().map(subtract_min).collect());
    numbers.ok_or_else(|| build_type_error(&format!("integers of at least {min}"), x))
}

/// Non-negative integers, converted from an R integer vector.
pub struct Counts(pub Vec<usize>);

impl FromR<'_> for Counts {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        read_integers(x, 0).map(Self)
    }
}

/// Zero-based indices, converted from or to R's one-based indices.
pub struct Indices(pub Vec<usize>);

impl FromR<'_> for Indices {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        read_integers(x, 1).map(Self)
    }
}

/// Converts a list of one-based index vectors to zero-based indices.
impl FromR<'_> for Vec<Vec<usize>> {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        read_elements(x)?.iter().map(|x| read_integers(x, 1)).collect()
    }
}

/// The elements of an unnamed R list, each converted to `T`.
pub struct ListOf<T>(pub Vec<T>);

impl<'a, T: FromR<'a>> FromR<'a> for ListOf<T> {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        read_elements(x)?.iter().map(read).collect::<BindingResult<_>>().map(Self)
    }
}

impl FromR<'_> for Groups {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        Ok(Groups::new(&read::<Indices>(x)?.0)?)
    }
}

impl<'a> FromR<'a> for View<'a> {
    fn from_r(x: &'a Robj) -> BindingResult<Self> {
        let dim = x.get_attrib(dim_symbol()).and_then(|dim| dim.as_integer_vector());
        let Some(&[nrows, ncols]) = dim.as_deref() else {
            return Err(build_type_error("a matrix", x));
        };
        Ok(View::new(read(x)?, nrows as usize, ncols as usize))
    }
}

impl FromR<'_> for Matrix {
    fn from_r(x: &Robj) -> BindingResult<Self> {
        let view: View = read(x)?;
        Ok(catch_panic(|| Ok(Matrix::from_view(&view)))?)
    }
}

/// A matrix with its valid range, row and column selections and coverage, converted from the list
/// that R's `newBlock()` returns.
pub struct Block<'a> {
    values: View<'a>,
    limits: &'a [f64],
    columns: Option<Indices>,
    pub rows: Option<Indices>,
    pub coverage: Option<View<'a>>,
}

record!(Block<'a> { values, limits, columns, rows, coverage });

impl<'a> Block<'a> {
    /// Returns a view of the selected `columns` of `values`, without applying the `rows` selection.
    pub fn columns(&self) -> BindingResult<View<'a>> {
        check_length("limits", self.limits.len(), 2)?;
        let (lower, upper) = (self.limits[0], self.limits[1]);
        let all = self.values.clone().with_limits(lower, upper);
        let Some(Indices(columns)) = &self.columns else { return Ok(all) };
        check_indices("columns", columns, all.ncols())?;
        Ok(all.select_columns(columns))
    }

    /// Converts the block `x` to a view of its selected columns. Fails unless its `rows` is `NULL`.
    pub fn betas(x: &'a Robj) -> BindingResult<View<'a>> {
        let block: Self = read(x)?;
        if block.rows.is_some() {
            return Err(build_type_error("a block whose `rows` is NULL", x));
        }
        block.columns()
    }
}
