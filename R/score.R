#' Score estimates against known composition
#'
#' Measures how accurate estimated proportions are, for samples whose true composition you know.
#' These may be DNA mixed in the laboratory, samples counted by flow cytometry, or simulations. Use
#' it to compare libraries or methods on your own data.
#'
#' @param estimates Estimated proportions, such as a result of [deconvolve()].
#' @param truth The known composition, as fractions or percentages, with a row for each sample and a
#'   column for each cell type. Samples and cell types are both matched to `estimates` by name.
#' @return A data frame with a row for each `cellType`, and these columns:
#'   * `samples`: the number of samples that have both an estimate and a true value.
#'   * `rmse`: the root mean square error, which is the typical size of an error. It is a fraction,
#'     so 0.02 is 2 percentage points.
#'   * `bias`: the average of the estimate minus the truth, also as a fraction. If its size is close
#'     to `rmse`, the error is mostly a steady shift, which [calibrateProportions()] can correct.
#'   * `rSquared`: the squared correlation of the estimates with the truth. Near 1, the estimates
#'     follow the differences between samples well, even if they are biased. It is `NA` if the
#'     estimates or the true values are all the same.
#'
#'   `attr(result, "rmse")` is the root mean square error over all cell types together.
#' @seealso [plotAccuracy()], [calibrateProportions()], [validateSelection()]
#' @examples
#' # Mixtures simulated from one study's cells, and deconvolved with another study's library.
#' set.seed(1)
#' mixtures <- simulateMixtures("blood450k", samples = 20)
#' scoreProportions(deconvolve(mixtures$betas, "bloodEPIC"), mixtures$proportions)
#' @export
scoreProportions <- function(estimates, truth) {
  checkRequired(estimates, truth)
  pair <- pairWithTruth(estimates, truth)
  errors <- pair$estimates - pair$truth
  centred <- lapply(pair, function(values) scale(replace(values, is.na(errors), NA), scale = FALSE))
  sumColumns <- function(values) unname(colSums(values, na.rm = TRUE))
  sampleCounts <- sumColumns(!is.na(errors))
  sumsOfSquares <- lapply(centred, function(values) {
    replace(sumColumns(values^2), sumColumns(values^2) < 1e-20, NA)
  })
  scores <- list(
    cellType = colnames(errors),
    samples = as.integer(sampleCounts),
    rmse = replaceNanWithNa(sqrt(sumColumns(errors^2) / sampleCounts)),
    bias = replaceNanWithNa(sumColumns(errors) / sampleCounts),
    rSquared = sumColumns(centred$estimates * centred$truth)^2 /
      (sumsOfSquares$estimates * sumsOfSquares$truth)
  )
  structure(list2DF(scores), rmse = computeRootMeanSquare(errors))
}

pairWithTruth <- function(estimates, truth) {
  estimates <- asProportionTable(estimates, "estimates")
  samples <- getTableSamples(estimates)
  truth <- asProportionTable(truth, "truth")
  values <- asFractions(getNamedProportions(estimates, samples), "estimates")
  list(estimates = values, truth = asCompositionMatrix(truth, colnames(values), samples))
}

computeRootMeanSquare <- function(values) {
  replaceNanWithNa(sqrt(mean(values^2, na.rm = TRUE)))
}
