# Factorization with the methylomes of `known` held fixed.

checkKnownLibrary <- function(known, k) {
  known <- checkDistinctTypes(asLibrary(known, "known"), "known")
  if (k <= ncol(known)) {
    stopWith(
      "argument",
      sprintf(
        "`k` includes the %s, so it must be greater than %s, not %s.",
        formatCount(ncol(known), "known methylome"),
        ncol(known),
        k
      ),
      i = "To estimate only the cell types in `known`, use `deconvolve()`."
    )
  }
  known
}

# Returns the row index in `known` of each CpG of `input`, or NA if it has no match.
matchKnownRows <- function(known, input, positions) {
  map <- suppressPackageMessages(matchCpgs(
    input,
    rownames(known),
    nrow(known),
    "`known`",
    makeLazy(resolveLibraryPositions(known, positions))
  ))$cpgs
  rows <- c(getFirstRows(map), map$extra$row)
  map$targetIndices[c(seq_len(map$count), map$extra$cpg)][match(getFirstRows(input$cpgs), rows)]
}

# With fewer than `minCpgsPerKnownType` matched CpGs per known cell type, the fixed components are
# only weakly constrained.
minCpgsPerKnownType <- 20

selectKnownMeans <- function(means, rows) {
  matchCount <- length(unique(rows[!is.na(rows)]))
  matchSummary <- sprintf(
    "The CpGs to factorize include %s of the %s of `known`.",
    formatNumber(matchCount),
    formatCount(nrow(means), "CpG")
  )
  if (matchCount <= ncol(means)) {
    stopWith(
      "match",
      matchSummary,
      i = "Matched CpGs must outnumber cell types. Use a library for this array, or omit `known`."
    )
  }
  if (matchCount < minCpgsPerKnownType * ncol(means) && anyNA(rows)) {
    warnWith(
      "absent",
      matchSummary,
      i = "The CpG count may be too low to constrain the first components to the types of `known`."
    )
  }
  means[rows, , drop = FALSE]
}

# Samples and libraries always differ slightly in scale, so a learnt component can duplicate the
# most abundant known type on the samples' scale and absorb nearly all of its proportion. Removes
# each such component from `run`, and adds its proportion to the known types that compose it.
mergeRedundantComponents <- function(run, known, block) {
  if (ncol(known) == 1) {
    return(run)
  }
  knownColumns <- seq_len(ncol(known))
  rows <- which(!is.na(known[, 1]) & !is.na(run$methylomes[, 1]))
  learntMethylomes <- run$methylomes[rows, -knownColumns, drop = FALSE]
  library <- list(means = known[rows, , drop = FALSE])
  fit <- fitBlock(
    newMatrixBlock(learntMethylomes),
    list(buildCoreModel(newEstimator("adaptive"), library))
  )[[1]]
  # The threshold is relaxed because a component has the library's full error, whereas a sample has
  # only a fraction of it.
  isMixture <- fit$misfit < flagLimits$misfit |
    fit$misfit < 1.5 * flagLimits$misfit & ncol(known) >= 3 & fit$foreign < 0.5
  learntProportions <- run$proportions[, -knownColumns, drop = FALSE]
  redundantColumns <- which(isMixture & colMeans(learntProportions) > 0.1)
  if (length(redundantColumns) == 0) {
    return(run)
  }
  warnWith(
    "known",
    sprintf(
      "The fit has %s, not %s: the others were mixtures of the cell types in `known`.",
      formatCount(ncol(run$methylomes) - length(redundantColumns), "component"),
      ncol(run$methylomes)
    ),
    i = "The mixtures were merged into those types. If only those remain, use `deconvolve()`."
  )
  reassigned <- learntProportions[, redundantColumns, drop = FALSE] %*%
    fit$proportions[redundantColumns, , drop = FALSE]
  run$proportions <- cbind(
    run$proportions[, knownColumns] + reassigned,
    learntProportions[, -redundantColumns, drop = FALSE]
  )
  run$methylomes <- projectBlock(block, list(run$proportions))[[1]]
  run$methylomes[rows, knownColumns] <- known[rows, ]
  residuals <- block$values - tcrossprod(run$methylomes, run$proportions)
  run$objective[length(run$objective)] <- sum(residuals^2, na.rm = TRUE)
  run
}
