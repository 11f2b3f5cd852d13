//! The numerical core of methprism. Inputs are borrowed columns, with NaN for a missing value.

pub mod algebra;
pub mod arrays;
pub mod deconvolve;
mod error;
pub mod ewas;
pub mod factorize;
pub mod formats;
pub mod genome;
pub mod io;
mod job;
mod memory;
mod parse_error;
pub mod select;
#[cfg(test)]
mod testing;

pub use algebra::matrix::{Matrix, View};
pub use algebra::simd::prefetch;
pub use algebra::solver::Constraint;
pub use error::{Error, Result, catch_panic, check_count, check_indices, check_length};
pub use job::Job;
pub use memory::prefer_huge_pages;
pub use parse_error::ParseError;
