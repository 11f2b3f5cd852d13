# Calls the linear regression kernel of the core.

# Returns one fit per model. Per CpG, a fit has: the sample `count`; the residual `df`, `rss` and
# `betaRss`; `testedDf` and `testedSs` of the tested columns; `extremes`, the number of betas
# without a finite M-value; and `isRobust`. Per CpG and contrast, it has: the `unscaled` standard
# error, `estimate`, `betaEstimate`, `robustSe`, `betaRobustSe`, `robustTolerance` and `robustDf`.
regressBlock <- function(block, models) {
  lapply(models, function(model) {
    fit <- callCore(core_regress_rows, block, model)
    if (!is.null(model$robust) && !is.null(block$coverage)) {
      fit$betaRobustSe <- pmax(fit$betaRobustSe, computeBinomialSe(block, model, fit$unscaled))
      fit$robustSe <- if (model$scale == "beta") fit$betaRobustSe else fit$robustSe
    }
    fit
  })
}

# Returns the standard errors due to binomial sampling of reads alone. They are a lower bound, since
# a low-coverage group whose reads all agree by chance has no residual variance.
computeBinomialSe <- function(block, model, unscaled) {
  callCore(
    core_compute_binomial_se,
    block$values,
    block$coverage,
    model$q,
    model$contrasts,
    unscaled
  )
}

# Fits every model in one pass over the data.
regressCpgs <- function(input, models, BPPARAM = NULL) {
  mapCpgs(input, regressBlock, models, BPPARAM = BPPARAM)
}

# Returns the p-value of the unmoderated F-test of the tested columns of `model` at each CpG.
computeBlockPValues <- function(block, model) {
  computeFTest(regressBlock(block, list(model))[[1]])$pValue
}
