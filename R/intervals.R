# `sumTypes()` needs each sample's covariance matrix. The matrices are stored only if their total
# element count is at most `maxCovarianceCount`.
maxCovarianceCount <- 2e7

#' Confidence intervals and detection limits for proportions
#'
#' Estimates cell proportions as [deconvolve()] does, and says how far each may be from the truth.
#' Use it when you report one sample's composition, or want to know whether a rare cell type is
#' really present.
#'
#' The intervals combine three sources of error.
#'
#' * **Noise at single CpGs.** This is measured by how far the sample's beta values lie from the
#'   fitted mixture. It averages out if the library has many CpGs.
#' * **Variation between donors.** One person's cells differ a little from those that the library
#'   was made from. This moves many CpGs together, so it does not average out. It is measured from
#'   the library's individual samples of sorted cells, and is left out if the library holds only
#'   their means, as those in [listLibraries()] do.
#' * **The difference between the library's laboratory and yours.** This is usually the largest
#'   part, and neither the library nor your samples can show it. Its size is therefore fixed. It was
#'   tuned on real DNA mixtures of blood cells, deconvolved with libraries from several studies, and
#'   has not been measured for other tissues.
#'
#' The last part multiplies the standard error from noise by 1.5, and adds a variance of
#' \eqn{0.06^2 w(1 - w) + 0.01^2} at a proportion \eqn{w}. That variance alone is a standard error
#' of 1 percentage point for an absent type, and about 3 for a type that makes up half the sample.
#' The biases of the tables in `"blood"` and `"blood12"` partly cancel, so for those libraries it
#' only adds \eqn{0.03^2 w(1 - w) + 0.003^2}.
#'
#' Most of the difference between laboratories is a steady bias, the same in all of your samples. It
#' matters when you report a proportion, but hardly at all when you compare samples within one
#' study. For such comparisons, set `laboratory = FALSE`. If you have samples of known composition,
#' [calibrateProportions()] can remove much of the bias.
#'
#' With a [cellHierarchy()], a subtype's interval combines the uncertainty in its parent type with
#' that in how the parent is divided. The errors are assumed to be related in the least favourable
#' way, so these intervals are on the wide side.
#'
#' @inheritParams deconvolve
#' @param level The confidence level. The default gives 95% intervals.
#' @param method,constraint How to estimate the proportions, as in [deconvolve()].
#' @param laboratory Whether the intervals include the difference between laboratories. That
#'   difference was measured only for the `"adaptive"` method, so by default it is included for that
#'   method and left out for the others.
#' @return A data frame with a row for each `sample` and `cellType`, and these columns:
#'   * `estimate`: the proportion, as a fraction.
#'   * `lower` and `upper`: the limits of its confidence interval.
#'   * `detectionLimit`: the smallest estimate whose interval would exclude 0 in this sample. An
#'     estimate below it is not good evidence that the cell type is present.
#'
#'   To get intervals for sums of cell types, pass the result to [sumTypes()].
#' @seealso [plotAccuracy()]
#' @examples
#' proportionIntervals(system.file("extdata", "wholeBlood.csv", package = "methprism"), "blood")
#' @export
proportionIntervals <- function(
  x,
  reference,
  level = 0.95,
  method = "adaptive",
  constraint = NULL,
  positions = NULL,
  BPPARAM = NULL,
  assay = NULL,
  laboratory = method == "adaptive"
) {
  checkRequired(x, reference)
  tail <- computeUpperProbability(level)
  estimator <- chooseEstimator(method, constraint)
  checkFlag(laboratory)
  reference <- asReference(reference)
  input <- openInput(x, "x", assay, rowFilter = buildRowFilter(reference, positions = positions))
  result <- estimateErrorMargins(input, reference, estimator, laboratory, tail, positions, BPPARAM)
  if (!laboratory && !all(vapply(listHierarchyLevels(reference), hasReplicates, TRUE))) {
    informWith(
      "meansOnly",
      "`reference` contains only means, so these intervals exclude between-donor variance."
    )
  }
  formatIntervals(result$margins, if (!isHierarchy(reference)) result$errorModel)
}

# Fits each library once. Returns the `margins` of the leaf cell types, as from `computeMargins()`,
# and the `aligned` input, `flags` and `errorModel` of the top-level library.
estimateErrorMargins <- function(
  input,
  reference,
  estimator,
  laboratory,
  tail,
  positions,
  BPPARAM
) {
  topLevel <- new.env()
  fitHierarchyLevel <- function(input, library, isTopLevel) {
    aligned <- alignReference(input, library, "reference", positions, estimator)
    keepsCovariances <- input$samples$count * ncol(library)^2 <= maxCovarianceCount
    fit <- fitAlignedInput(
      aligned,
      estimator,
      if (keepsCovariances) "covariances" else "variances",
      BPPARAM
    )
    flags <- computeFitFlags(aligned, fit)
    warnAboutFitFlags(aligned, flags, isTopLevel)
    errorModel <- buildErrorModel(aligned, fit, estimator, laboratory, tail)
    if (isTopLevel) {
      list2env(list(aligned = aligned, flags = flags, errorModel = errorModel), topLevel)
    }
    computeMargins(errorModel)
  }
  margins <- traverseHierarchy(input, reference, fitHierarchyLevel, computeSubtypeMargins)
  c(list(margins = margins), as.list(topLevel))
}

formatIntervals <- function(margins, errorModel) {
  estimate <- margins$proportions
  flattenByRow <- function(values) as.vector(t(values))
  intervals <- list2DF(list(
    sample = rep(rownames(estimate) %||% paste(seq_len(nrow(estimate))), each = ncol(estimate)),
    cellType = rep(colnames(estimate), nrow(estimate)),
    estimate = flattenByRow(estimate),
    lower = flattenByRow(pmax(estimate - margins$margins, 0)),
    upper = flattenByRow(pmin(estimate + margins$margins, pmax(estimate, 1))),
    detectionLimit = flattenByRow(margins$limits)
  ))
  structure(intervals, errorModel = errorModel)
}
