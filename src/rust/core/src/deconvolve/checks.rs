//! Checks of method parameters that are not lengths, counts or indices.

use crate::{Error, Result};
use std::fmt::Debug;

pub(super) fn build_argument_error(
    name: &'static str,
    expected: &'static str,
    actual: impl Debug,
) -> Error {
    Error::InvalidArgument { name, expected, actual: format!("{actual:?}") }
}

pub(super) fn check_positive(name: &'static str, value: f64) -> Result<()> {
    if value > 0.0 { Ok(()) } else { Err(build_argument_error(name, "a positive number", value)) }
}
