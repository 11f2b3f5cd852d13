#' Estimate cell proportions from a reference
#'
#' Estimates how much of each cell type each of your samples holds. Use it when there is a *library*
#' for your tissue, which is a table of how each pure cell type is methylated at CpGs that tell the
#' types apart. [listLibraries()] shows those that you can ask for by name. If your tissue has none,
#' see [factorize()].
#'
#' A sample's beta value at a CpG (the fraction of its DNA that is methylated there) is an average
#' over its cells. So `deconvolve()` looks for the mixture of the library's cell types that comes
#' closest to the sample's beta values, at the CpGs that were measured in that sample. Each sample
#' is fitted alone, so its estimate never depends on which other samples you include.
#'
#' @section The default method:
#' A published library is almost never on quite the same scale as your data, because laboratories
#' and normalisation methods stretch, shift and bend beta values in different ways. If this is
#' ignored, the error is taken out of the rare cell types. The `"adaptive"` method learns the
#' difference in scale for each sample, gives little weight to CpGs that fit much worse than the
#' rest, and returns proportions that sum to 1.
#'
#' If the library includes the individual samples of sorted cells that it was made from, the method
#' also gives most weight to the CpGs at which donors agree. For sequencing data, it gives most
#' weight to the CpGs with many reads.
#'
#' The exact model is \eqn{y = Mc + a + d f(1 - f) + e f(1 - f)(1 - 2f)}, with \eqn{c \ge 0}.
#'
#' * \eqn{y} holds the sample's beta values, and \eqn{M} the library's means.
#' * The proportions are \eqn{c} divided by its sum. That sum is how much the sample is stretched.
#'   \eqn{f} is the mixture of \eqn{M} in those proportions.
#' * \eqn{a} shifts the beta values, \eqn{d} bows them, and \eqn{e} bends them into an S. They are
#'   kept small by normal priors with standard deviations of 0.01, 0.05 and 0.1.
#' * Unexplained variance is taken to be proportional to \eqn{0.05 + f(1 - f)}, so it is largest at
#'   half-methylated CpGs.
#' * CpGs get Huber's weights. A CpG that lies near the fit has its full weight, and beyond a
#'   threshold its weight falls the further off it lies.
#'
#' `"blood"` and `"blood12"` hold several tables, which are fitted together. The tables share
#' \eqn{c}. Each has its own \eqn{a}, \eqn{d} and \eqn{e}, its own residual variance, and three more
#' terms: a stretch, with a prior of 0.1, and the same two curves applied to each cell type's means
#' before they are mixed, with priors of 0.5.
#'
#' These constants were tuned on mixtures of real blood cells, deconvolved with libraries from
#' several laboratories. They have not been tested on known mixtures of other tissues.
#'
#' @section When not to trust the result:
#' Deconvolution returns plausible numbers even with a library for the wrong tissue. So the default
#' method warns about samples that the library explains badly, and about those that seem to hold a
#' cell type that it lacks. Every method warns when a sample has so few of the library's CpGs that a
#' large error is expected. [assessFit()] explains these checks and shows each sample's figures.
#' [proportionIntervals()] says how far off each proportion may be.
#'
#' @section Other methods:
#' Choose one of these to reproduce published work, or if the proportions should not be forced to
#' sum to 1. A *residual* is the difference between a sample's beta value and the fitted mixture's.
#'
#' * `"qp"` is the constrained projection of Houseman et al. (2012). It minimises the sum of squared
#'   residuals, and does so exactly, so that an absent type is 0. It needs the library and the
#'   samples to be on the same scale.
#' * `"gls"`, for generalised least squares, is like `"qp"` but gives less weight to what varies
#'   among the library's sorted samples. It needs a library that includes those samples, and it too
#'   needs the same scale.
#' * `"robust"` is EpiDISH's RPC: a regression with an intercept and Huber's weights.
#' * `"svr"` is CIBERSORT's method: linear \eqn{\nu}-support-vector regression on standardised data,
#'   with whichever \eqn{\nu} of 0.25, 0.5 and 0.75 fits best.
#' * `"lad"`, for least absolute deviations, minimises the sum of absolute residuals. It resists
#'   outlying CpGs, and works with any `constraint`.
#'
#' `"robust"` and `"svr"` set negative estimates to 0 and rescale the rest, so their proportions
#' always sum to 1.
#'
#' @param x Your methylation data: a matrix of beta values with CpGs in rows and samples in columns,
#'   the path of a file or of a directory of IDAT files, or any other form in [methprism-inputs].
#' @param reference The library. Give a name from [listLibraries()], such as `"blood"`; a
#'   [CellLibrary]; a matrix of beta values with CpGs in rows and cell types in columns; the path of
#'   a library's file; or a [cellHierarchy()].
#' @param method How to estimate the proportions. The default, `"adaptive"`, allows for a difference
#'   in scale between the library and your data.
#' @param constraint What the proportions must add up to, for the methods `"qp"`, `"gls"` and
#'   `"lad"`. By default they use `"sumAtMostOne"`, which leaves room for cell types that the
#'   library lacks. `"sumToOne"` assumes that there are no such types. `"nonNegative"`, which is
#'   minfi's default, puts no limit on the sum. Proportions are never negative under any of them.
#'   The other methods allow only `"sumToOne"`.
#' @param positions Where the library's CpGs lie in the genome, which is needed only to match them
#'   to sequencing data. Give a data frame of `chr` and `pos` with CpG IDs as row names, a
#'   `GenomicRatioSet`, named `GRanges`, or the name of an Illumina annotation package. By default,
#'   the positions come from the library or from an installed annotation package.
#' @inheritParams cellLibrary
#' @return A data frame with a row for each sample and a column for each cell type. The values are
#'   fractions, so 0.25 means 25%. A 0 means that the type was too scarce to detect, which is not
#'   proof that it is absent.
#'
#'   A sample is `NA`, with a warning, if it has too few CpGs to tell the types apart, or if no type
#'   gets an estimate above 0. A warning also names any sample whose fit did not converge, which
#'   means that its estimates were still changing when the iterations ran out.
#' @references
#' Houseman EA et al. (2012). *BMC Bioinformatics* 13, 86.
#'
#' Teschendorff AE et al. (2017). *BMC Bioinformatics* 18, 105.
#'
#' Newman AM et al. (2015). *Nature Methods* 12, 453.
#' @seealso [assessFit()], [proportionIntervals()], [ewas()]
#' @examples
#' # Two real profiles of whole blood: an average and a median of 450K arrays.
#' path <- system.file("extdata", "wholeBlood.csv", package = "methprism")
#' deconvolve(path, "blood")
#'
#' # The same profiles, divided into twelve cell types.
#' deconvolve(path, "blood12")
#' @export
deconvolve <- function(
  x,
  reference,
  method = "adaptive",
  constraint = NULL,
  positions = NULL,
  BPPARAM = NULL,
  assay = NULL
) {
  checkRequired(x, reference)
  estimator <- chooseEstimator(method, constraint)
  reference <- asReference(reference)
  input <- openInput(x, "x", assay, rowFilter = buildRowFilter(reference, positions = positions))
  asDataFrame(estimateProportions(
    input,
    reference,
    estimator,
    "reference",
    positions,
    BPPARAM,
    checkFit = TRUE
  ))
}

# Returns a matrix of proportions for `reference`, a library or a hierarchy that messages name as
# `arg`. If `checkFit` is TRUE, warns about flagged samples.
estimateProportions <- function(
  input,
  reference,
  estimator,
  arg,
  positions = NULL,
  BPPARAM = NULL,
  checkFit = FALSE
) {
  fitHierarchyLevel <- function(input, library, isTopLevel) {
    aligned <- alignReference(input, library, arg, positions, estimator)
    fit <- fitAlignedInput(aligned, estimator, BPPARAM = BPPARAM)
    if (checkFit) {
      warnAboutFitFlags(aligned, computeFitFlags(aligned, fit), isTopLevel)
    }
    list(proportions = sumAlignedProportions(aligned, fit))
  }
  traverseHierarchy(input, reference, fitHierarchyLevel, computeSubtypeProportions)$proportions
}

computeSubtypeProportions <- function(parent, subtypes) {
  list(proportions = parent$proportions * subtypes$proportions / rowSums(subtypes$proportions))
}
