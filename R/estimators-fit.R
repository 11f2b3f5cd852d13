# Applies estimators to the samples of an aligned input.

# Builds the core's arguments for applying `estimator` at `rows` of `library`, whose cell types are
# summed by `groups`. Library statistics are computed from all rows, so that a CpG absent from the
# data is equivalent to a missing value in a sample.
buildCoreModel <- function(estimator, library, rows = seq_len(nrow(library$means)), groups = NULL) {
  settings <- do.call(estimator$entry$buildSettings, c(list(library, rows), estimator$arguments))
  isSubset <- length(rows) < nrow(library$means)
  list(
    reference = list(
      means = if (isSubset) library$means[rows, , drop = FALSE] else library$means,
      fullMeans = if (isSubset) library$means,
      sums = buildSumMatrix(colnames(library$means), groups)
    ),
    method = c(list(name = estimator$name), settings)
  )
}

# Returns the indicator matrix of `types` (rows) by `groups` (columns), or the identity if `groups`
# is NULL.
buildSumMatrix <- function(types, groups) {
  sumColumns(setDimnames(diag(length(types)), NULL, types), groups)
}

# Fits all `estimators` to every sample in one pass over the data. Each fit has `proportions`,
# `status`, the selected setting `choice`, the observed CpG count `cpgs`, and the inputs of
# `computeFitFlags()`. Unless `diagnostics` is "none", `diagnosis` has residual statistics and the
# "variances" of the reported types, or also their "covariances". Warns only about the first
# estimator's failures.
fitEstimators <- function(aligned, estimators, diagnostics = "none", BPPARAM = NULL) {
  models <- lapply(estimators, buildCoreModel, aligned$fullLibrary, aligned$rows, aligned$groups)
  fits <- mapSamples(aligned$input, fitBlock, models, diagnostics, BPPARAM = BPPARAM)
  dimnames(fits[[1]]$proportions) <- list(aligned$input$samples$names, colnames(aligned$library))
  reportStatus(aligned$input$samples, fits[[1]]$status)
  fits
}

fitBlock <- function(block, models, diagnostics = "none") {
  checkOffsetFromLibrary(block, models[[1]]$reference$means)
  lapply(models, function(model) {
    callCore(core_deconvolve, block, model$reference, model$method, diagnostics)
  })
}

fitAlignedInput <- function(aligned, estimator, diagnostics = "none", BPPARAM = NULL) {
  fitEstimators(aligned, list(estimator), diagnostics, BPPARAM)[[1]]
}

sumAlignedProportions <- function(aligned, fit) {
  sumColumns(fit$proportions, aligned$groups)
}

statusWarnings <- list(
  unconverged = c(
    convergence = "The proportions of %s did not converge, and are those of the last iteration."
  ),
  tooFewCpgs = c(
    unestimated = paste(
      "The proportions of %s are NA:",
      "too few CpGs are observed for the cell types to be identifiable."
    )
  ),
  nothingPositive = c(
    unestimated = paste(
      "The proportions of %s are NA: no cell type has a positive estimate.",
      "Check that the library matches the tissue."
    )
  )
)

reportStatus <- function(samples, status) {
  statusNames <- attr(status, "levels")[unique(unclass(status))]
  for (statusName in statusNames[statusNames != "converged"]) {
    template <- statusWarnings[[statusName]]
    warnWith(
      names(template),
      sprintf(template, formatNames(getSampleLabels(samples)[status == statusName]))
    )
  }
}
