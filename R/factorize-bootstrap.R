# Out-of-bag deviances of factorizations, for `chooseK()` and the RefFreeEWAS drop-ins.

# Lower bound on each CpG's residual sum of squares, so that an exact fit has a finite deviance.
minResidualSumOfSquares <- 1e-9

drawBootstrapIndices <- function(sampleCount, bootstrapCount) {
  lapply(seq_len(bootstrapCount), function(i) sample.int(sampleCount, sampleCount, replace = TRUE))
}

computeBootstrapDeviances <- function(draws, block, starts, settings, minSumOfSquares) {
  callCore(
    core_bootstrap_deviances,
    block,
    starts,
    draws,
    settings,
    minSumOfSquares,
    label = "Bootstrapping",
    stepCount = length(draws)
  )
}
