//! Bindings for the standard errors due only to binomial sampling of reads.

use crate::prelude::*;
use methprism_core::ewas::compute_binomial_se;

#[extendr]
fn core_compute_binomial_se(
    betas: Robj,
    coverage: Robj,
    q: Robj,
    contrasts: Robj,
    unscaled: Robj,
    control: Robj,
) -> BindingResult {
    let (betas, coverage): (View, View) = (read(&betas)?, read(&coverage)?);
    let (q, contrasts, unscaled): (View, View, View) =
        (read(&q)?, read(&contrasts)?, read(&unscaled)?);
    let cost = [betas.nrows(), betas.ncols(), contrasts.ncols()];
    run(&control, &cost, |job| {
        compute_binomial_se(&betas, &coverage, &q, &contrasts, &unscaled, job)
    })?
    .to_r()
}

extendr_module! {
    mod binomial;
    fn core_compute_binomial_se;
}
