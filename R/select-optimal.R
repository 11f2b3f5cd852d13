#' Select the library with the least predicted error
#'
#' Makes a library for [deconvolve()] from your own sorted cells, by choosing the CpGs that should
#' give the most accurate proportions. This is the selector to try first. It needs at least two
#' samples of each cell type, and no mixtures of known composition. The method is this package's
#' own.
#'
#' A good CpG differs a lot between cell types, differs little between donors, and tells you
#' something that the other chosen CpGs do not. `selectOptimal()` weighs all three by predicting the
#' error that a library would make on mixtures from new donors.
#'
#' It starts from a pool of candidates, which are the CpGs that best separate each pair of types. It
#' adds them one at a time, each time taking the one that lowers the predicted error most. It then
#' goes through the library again, and replaces a CpG wherever another would do better. No step is
#' random, so the same data always give the same library.
#'
#' @section The size of the library:
#' If you give no `size`, it starts with 20 CpGs for each cell type and keeps doubling that, up to
#' 2,000 CpGs in all. It stops when a doubling would lower the predicted error by less than 0.1
#' percentage points.
#'
#' @section How the error is predicted:
#' A mixture from new donors differs from the library's means in three ways.
#'
#' * Each CpG varies between donors, in each cell type. A few samples give a poor estimate of that
#'   variance, so it is pulled towards the variance of CpGs with a similar mean, by as much as the
#'   data warrant.
#' * Many CpGs vary together, for example when a sort is impure or a batch differs. Up to 20 such
#'   patterns, or *factors*, are allowed for. Each is shrunk according to how far its eigenvalue
#'   stands above the others, so that patterns which may be chance count for little.
#' * Every measurement adds `noise`.
#'
#' Together these make a covariance matrix \eqn{\Sigma}. With \eqn{M} for the library's means, the
#' CpGs are chosen to minimise the trace of \eqn{(M^T \Sigma^{-1} M)^{-1}}, which is the sum of the
#' variances of the estimated proportions. The default method of [deconvolve()] uses the same
#' \eqn{\Sigma} to weight the CpGs.
#'
#' @inheritParams selectAnova
#' @param size The number of CpGs in the library. By default, the library grows until more CpGs
#'   hardly help.
#' @param noise How much repeated measurements of one beta value would vary, as a standard
#'   deviation. The library depends little on it, so you can usually keep the default.
#' @return A [CellLibrary], with three further elements:
#'   * `predictedError`: the typical (root mean square) error predicted for a proportion, as a
#'     fraction. It is optimistic, because it comes from the samples that the CpGs were chosen on.
#'   * `heldOutErrors`: a fairer measure, which [proportionIntervals()] and `summary()` use. The
#'     CpGs are chosen again without each third of the samples in turn, and tested on that third. It
#'     is `NULL` unless every type has at least three samples.
#'   * `noise`: the parts of \eqn{\Sigma}.
#' @family selectors
#' @examples
#' # Simulated sorted cells. Real ones are noisier, and your samples may be from another laboratory.
#' sorted <- simulatePurified()
#' library <- selectOptimal(sorted$betas, sorted$cellType)
#' library
#' summary(library)
#' deconvolve(simulateMixtures(sorted$methylomes, samples = 3)$betas, library)
#' @export
selectOptimal <- function(
  purified,
  cellType = "CellType",
  size = NULL,
  noise = 0.015,
  cpgs = NULL,
  cellTypes = NULL,
  allProbes = FALSE,
  BPPARAM = NULL,
  assay = NULL
) {
  checkRequired(purified)
  noise <- checkNumber(noise, 1e-4, 1)
  cells <- preparePurifiedCells(
    openInput(purified, "purified", assay),
    cellType,
    cellTypes,
    cpgs,
    allProbes
  )
  typeCount <- length(cells$types)
  poolSize <- max(3000, 100 * typeCount, if (!is.null(size)) 3 * checkCount(size, typeCount))
  ranked <- rankCpgs(
    cells,
    list(name = "pairwise", sdMultiplier = 1),
    ceiling(poolSize / (typeCount - 1)),
    BPPARAM
  )
  pool <- sort(utils::head(unique(ranked$cpg[order(getRankWithinList(ranked))]), poolSize))
  sizes <- unique(pmin(20 * typeCount * 2^(0:6), max(2000, 20 * typeCount), length(pool)))
  sizes <- checkLibrarySize(size %||% sizes, cells, length(pool))

  betas <- readBetaMatrix(cells$input, pool)
  best <- minimiseError(betas, cells$groups, sizes, noise)
  # Selection overfits the training samples, so the error is estimated on held-out samples.
  reselectCpgs <- function(sampleIndices) {
    minimiseError(
      betas[, sampleIndices, drop = FALSE],
      cells$groups[sampleIndices],
      length(best$members),
      noise
    )
  }
  buildLibraryAtIndices(
    cells,
    pool[best$members],
    "Optimal",
    list(size = length(best$members), noise = noise),
    noise = best$noise,
    predictedError = best$error,
    heldOutErrors = computeHeldOutErrors(betas, cells$groups, reselectCpgs),
    replicates = betas[best$members, , drop = FALSE]
  )
}

# Returns the selected row indices of `betas` (`members`), their `means` and `noise`, and the
# predicted `error`. Stops before the first of `sizes` that lowers the error by less than 0.001.
minimiseError <- function(betas, groups, sizes, noise) {
  pool <- fitMeansAndNoise(betas, groups, noise^2)
  best <- NULL
  for (size in pmin(sizes, length(pool$members))) {
    members <- callCore(core_select_optimal_cpgs, pool$means, pool$noise, size)
    candidate <- list(
      members = pool$members[members],
      means = pool$means[members, , drop = FALSE],
      noise = subsetNoiseModel(pool$noise, members)
    )
    error <- predictRmse(candidate$means, candidate$noise)
    if (!is.null(best) && best$error - error < 0.001) {
      break
    }
    best <- c(candidate, error = error)
  }
  best
}
