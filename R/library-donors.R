# Estimates the error in proportions that is caused by variation between donors.

# Returns the response of `estimator` to independent unit-variance noise at each CpG (`covariance`),
# and to the deviation of each column of `sortedBetas` from its cell type mean (`excessErrors`). An
# excess error is the squared error minus the part explained by independent noise, which the
# residuals of a mixture already measure.
computeSensitivity <- function(
  library,
  estimator,
  sortedBetas = library$means[, 0],
  groups = integer()
) {
  model <- buildCoreModel(estimator, library)
  deviations <- sortedBetas - library$means[, groups, drop = FALSE]
  callCore(core_compute_sensitivity, model$reference$means, model$method, deviations)
}

# Returns a types-by-types matrix: the variance of the estimate of the column type in a pure sample
# of the row type from a new donor. Donors are few, so each entry is shrunk towards the mean over
# all cell types.
estimateDonorVariances <- function(library, estimator) {
  typeCount <- ncol(library$means)
  if (!hasReplicates(library)) {
    return(matrix(0, typeCount, typeCount))
  }
  groups <- getReplicateGroups(library)
  errors <- library$heldOutErrors[[estimator$entry$heldOut]] %||%
    computeDonorErrors(library, estimator, groups)
  isFinite <- is.finite(rowSums(errors))
  sumsOfSquares <- rowsum(replace(errors, !isFinite, 0), groups)
  sampleCounts <- tabulate(groups[isFinite], typeCount)
  isDiagonal <- row(sumsOfSquares) == col(sumsOfSquares)
  priorVariances <- ifelse(
    isDiagonal,
    sum(sumsOfSquares[isDiagonal]),
    sum(sumsOfSquares[!isDiagonal]) / (typeCount - 1)
  ) /
    sum(sampleCounts)
  pmax(sumsOfSquares + 2 * priorVariances, 0) / (sampleCounts + 2)
}

# Computes the excess errors of the sorted samples, for a library without stored `heldOutErrors`.
computeDonorErrors <- function(library, estimator, groups) {
  # The noise model overfits its training samples, so their errors are cross-validated.
  if (estimator$entry$heldOut == "gls") {
    fitNoiseModel <- function(sampleIndices) {
      fitMeansAndNoise(library$replicates[, sampleIndices, drop = FALSE], groups[sampleIndices])
    }
    errors <- computeHeldOutErrors(library$replicates, groups, fitNoiseModel)
    if (!is.null(errors)) {
      return(errors$gls)
    }
    estimator <- newEstimator("qp")
  }
  # Correct the in-sample bias: a sample is closer to its cell type mean than a new sample is.
  groupSizes <- tabulate(groups)
  computeSensitivity(library, estimator, library$replicates, groups)$excessErrors *
    ((groupSizes + 1) / (groupSizes - 1))[groups]
}

# Returns the cross-validated excess errors of each sample, for each distinct `heldOut` method in
# `estimators`. `buildLibrary(sampleIndices)` builds the library of a training set. Returns NULL if
# a cell type has fewer than 3 samples, or a training library has linearly dependent cell types.
computeHeldOutErrors <- function(betas, groups, buildLibrary, foldCount = 3) {
  if (min(tabulate(groups)) < 3) {
    return(NULL)
  }
  foldIndices <- stats::ave(groups, groups, FUN = seq_along) %% foldCount
  emptyErrors <- matrix(NA_real_, length(groups), max(groups))
  errors <- lapply(
    rlang::set_names(unique(vapply(estimators, `[[`, "", "heldOut"))),
    function(name) emptyErrors
  )
  for (heldOutIndices in split(seq_along(groups), foldIndices)) {
    library <- buildLibrary(-heldOutIndices)
    if (length(findDependentColumns(library$means)) > 0) {
      return(NULL)
    }
    for (method in names(errors)) {
      errors[[method]][heldOutIndices, ] <- computeSensitivity(
        library,
        newEstimator(method),
        betas[library$members, heldOutIndices, drop = FALSE],
        groups[heldOutIndices]
      )$excessErrors
    }
  }
  errors
}
