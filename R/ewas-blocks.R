# Validates and estimates the correlation between samples of the same block.

checkCorrelation <- function(correlation, blocks) {
  if (!is.null(correlation) && is.null(blocks)) {
    stopWith(
      "argument",
      sprintf("`correlation` is %s, but `block` is NULL.", describeValue(correlation)),
      i = "`correlation` applies within blocks. Omit it, or pass `block` to group the samples."
    )
  }
  if (!is.null(correlation)) {
    checkNumber(correlation, round(0.001 - 1 / max(1, tabulate(blocks) - 1), 6), 0.999)
  }
}

# Sets the within-block correlation of `model` to `correlation`, or to limma's consensus estimate if
# that is NULL. A model without blocks is returned unchanged.
setBlockCorrelation <- function(model, input, correlation, BPPARAM) {
  if (is.null(model$blocks)) {
    return(model)
  }
  model$blocks$correlation <- correlation %||% estimateConsensusCorrelation(model, input, BPPARAM)
  model
}

estimateConsensusCorrelation <- function(model, input, BPPARAM) {
  blockSizes <- tabulate(model$blocks$of)
  # If the design already fits each block's mean, the blocks' indicators lie in its span.
  spansBlocks <- all(abs(rowSums(rowsum(model$q, model$blocks$of)^2) - blockSizes) < 1e-8)
  cpgCorrelations <- if (!spansBlocks) {
    mapCpgs(input, estimateCpgCorrelations, model, BPPARAM = BPPARAM)
  }
  if (all(is.na(cpgCorrelations))) {
    warnWith(
      "design",
      "`correlation` cannot be estimated from `block`, so it is set to 0.",
      i = "`block` must define several blocks of two or more samples, and must not be in `design`."
    )
    return(0)
  }
  tanh(mean(atanh(cpgCorrelations), trim = 0.15, na.rm = TRUE))
}

estimateCpgCorrelations <- function(block, model) {
  callCore(core_estimate_correlations, block, model)
}
