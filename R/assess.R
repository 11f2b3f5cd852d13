#' Check how well a reference fits each sample
#'
#' Deconvolution returns proportions even when the library is for the wrong tissue, or an array has
#' failed. Run this to find the samples whose proportions you should not trust. They have `TRUE` in
#' the column `poorFit`. [deconvolve()] makes the same checks, and warns about the same samples.
#'
#' @section Misfit:
#' The `misfit` is how far the sample's betas lie from the best mixture of the library's cell types.
#' Differences of scale between laboratories are allowed for first, as in the default method of
#' [deconvolve()]. So is the scatter from counting few reads, in sequencing data. In blood, good
#' fits run from about 0.02 to 0.08.
#'
#' People differ most at half-methylated CpGs, so a library with many of those, such as one for
#' placenta, fits less closely. The limit is therefore `r flagLimits$relativeMisfit` times the root
#' mean of \eqn{0.05 + f(1 - f)}, where \eqn{f} holds the betas of the fitted mixture. It is never
#' below `r flagLimits$misfit`.
#'
#' @section A missing cell type:
#' A cell type that the library lacks may not raise the misfit much. At each of a library's CpGs,
#' one or two cell types stand out from the rest, and a missing type will usually stand out at none
#' of them. So the sample is fitted once more with a *background* profile added, which has none of
#' the markers, and `foreign` is its proportion. That fit allows for a larger shift of the betas
#' than usual, so that another laboratory's scale is not taken for a missing type. A sample is
#' flagged if `foreign` is above `r flagLimits$foreign` and above `r flagLimits$foreignZ` of its
#' standard errors.
#'
#' Some libraries cannot show a missing type at all. That is so if they have only two types, or if
#' nearly all their markers are less methylated in their own type than in the rest, as in EpiDISH's
#' twelve-type libraries. A message then says so, `foreign` is `NA`, and nothing is flagged for it.
#'
#' A sample that is not flagged may still hold a missing type. The check usually finds one that
#' makes up a third of the sample, and seldom one that makes up a tenth. It is weaker with few CpGs,
#' as `foreignLimit` shows, and for a type that resembles a mixture of the known ones. The nucleated
#' red cells of cord blood are such a type for `"blood"`, so choose the library by your tissue.
#'
#' @section Too few CpGs:
#' `predictedError` depends only on which of the library's CpGs a sample has. It is the typical
#' error of a proportion if each beta is off by `r flagLimits$betaError`, as is usual between
#' laboratories. [deconvolve()] warns if it is above `r flagLimits$predictedError`. It does not set
#' `poorFit`.
#'
#' @inheritParams deconvolve
#' @return A data frame with a row for each sample:
#'   * `rmse`: the typical (root mean square) distance of the betas from their best mixture under
#'     `method = "qp"`. This is the CETYGO score of Vellame et al. (2023).
#'   * `cpgs`: how many of the library's CpGs have a value in the sample.
#'   * `rSquared`: the squared correlation of the betas with that mixture.
#'   * `unexplained`: 1 minus the sum of that mixture's proportions. On real data it mostly reflects
#'     `scale`, and not a missing cell type.
#'   * `foreign`: the proportion that looks like none of the library's types. Treat it as a warning
#'     sign, and not as an estimate.
#'   * `scale`: the range of the sample's betas as a multiple of the library's, usually 0.8 to 1.2.
#'   * `misfit`: the typical distance of the betas from the default method's fit, divided by
#'     `scale`.
#'   * `poorFit`: whether `misfit` or `foreign` is above its limit, or the sample cannot be
#'     deconvolved at all.
#'   * `misfitLimit` and `foreignLimit`: those limits, for this sample.
#'   * `predictedError`: the error to expect in a proportion, from the CpGs that the sample has.
#' @references Vellame DS et al. (2023). *Epigenetics* 18, 2137659.
#' @seealso [plotFit()]
#' @examples
#' # Two real profiles of whole blood fit a blood library well.
#' path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
#' assessFit(path, "blood")
#'
#' # They do not if the library lacks neutrophils.
#' blood <- as.matrix(bundledLibrary("bloodEPIC"))
#' assessFit(path, blood[, colnames(blood) != "Neu"])
#' @export
assessFit <- function(x, reference, positions = NULL, BPPARAM = NULL, assay = NULL) {
  checkRequired(x, reference)
  reference <- asReference(reference)
  input <- openInput(x, "x", assay, rowFilter = buildRowFilter(reference, positions = positions))
  aligned <- alignReference(input, listHierarchyLevels(reference)[[1]], "reference", positions)
  estimators <- lapply(c(adaptive = "adaptive", qp = "qp"), newEstimator)
  fits <- fitEstimators(aligned, estimators, "variances", BPPARAM)
  if (!canDetectMissingType(aligned$fullLibrary)) {
    informWith(
      "missingType",
      "A missing cell type cannot be detected with this `reference`, so `foreign` is NA.",
      i = "Detection needs at least 3 cell types, and both hyper- and hypomethylated markers."
    )
  }
  flags <- computeFitFlags(aligned, fits$adaptive)
  columns <- c(
    list(
      rmse = fits$qp$diagnosis$rmse,
      cpgs = flags$cpgs,
      rSquared = fits$qp$diagnosis$rSquared,
      unexplained = round(1 - rowSums(fits$qp$proportions), 12)
    ),
    flags[c("foreign", "scale", "misfit")],
    list(poorFit = !flags$isEstimated | flags$hasLargeMisfit | flags$hasMissingType),
    flags[c("misfitLimit", "foreignLimit", "predictedError")]
  )
  result <- asDataFrame(fits$adaptive$proportions[, 0, drop = FALSE])
  result[names(columns)] <- columns
  result
}
