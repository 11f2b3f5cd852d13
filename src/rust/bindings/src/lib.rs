//! R bindings for `methprism-core`. This crate converts types and contains no numerical code.
//!
//! R validates user arguments. Every routine is internal, and is called through `callCore()`.

#[macro_use]
mod from_r;
#[macro_use]
mod to_r;

mod arrays;
mod binomial;
mod blocks;
mod deconvolve;
mod error;
mod ewas;
mod factorize;
mod formats;
mod genome;
mod io;
mod probes;
mod run;
mod select;

use extendr_api::prelude::extendr_module;

/// The imports shared by the binding modules.
mod prelude {
    pub use crate::error::BindingResult;
    pub use crate::from_r::{Block, FromR, Indices, read};
    pub use crate::run::{UNBOUNDED_COST, run};
    pub use crate::to_r::{ToR, build_matrix};
    pub use extendr_api::prelude::{Robj, extendr, extendr_module};
    pub use methprism_core::{Matrix, View};
}

extendr_module! {
    mod methprism;
    use arrays;
    use binomial;
    use blocks;
    use deconvolve;
    use ewas;
    use factorize;
    use formats;
    use genome;
    use io;
    use probes;
    use run;
    use select;
}
