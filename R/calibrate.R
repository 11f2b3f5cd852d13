#' Calibrate estimates on samples of known composition
#'
#' A library tends to overestimate some cell types and underestimate others, by much the same amount
#' in every sample. On real mixtures, this steady bias is much of the error, and no choice of CpGs
#' removes it. If you know the true composition of some samples, for example from flow cytometry,
#' `calibrateProportions()` learns the bias from them, and `predict()` then corrects your other
#' samples.
#'
#' For each cell type, a straight line is fitted that predicts the true proportion from the
#' estimate. If a type's estimates do not rise with the truth, they are only shifted by a constant.
#' Corrected values below 0 become 0. If the known proportions sum to 1, each corrected sample is
#' rescaled to sum to 1; otherwise it is rescaled only if its sum exceeds 1.
#'
#' You need at least three samples of known composition. To check that calibration helps, each of
#' them is corrected in turn by lines fitted to the others, which is called *leave-one-out*. You get
#' a warning if that makes the error larger.
#'
#' A calibration holds only for the library, method and laboratory protocol that it was made with.
#'
#' @param estimates Estimated proportions, such as a result of [deconvolve()]. Give
#'   `calibrateProportions()` those of the samples whose composition you know, and `predict()` those
#'   that you want to correct.
#' @inheritParams scoreProportions
#' @param object A result of `calibrateProportions()`.
#' @param ... Unused.
#' @return `predict()` gives a data frame of corrected proportions. `calibrateProportions()` gives a
#'   plain list of class `Calibration`, with these elements:
#'   * `coefficients`: a data frame with the `intercept` and `slope` of each `cellType`'s line. A
#'     type with no bias has an intercept of 0 and a slope of 1.
#'   * `error`: the typical (root mean square) error `before` calibration, and by leave-one-out
#'     `after` it, as fractions. Use the calibration only if `after` is the smaller.
#'   * `samples`: the number of samples used.
#'   * `sumToOne`: whether corrected proportions are rescaled to sum to 1.
#'   * `formatVersion`: the version of this list's layout.
#' @examples
#' # Mixtures simulated from one study's cells and deconvolved with another's are biased.
#' set.seed(1)
#' mixtures <- simulateMixtures("blood450k", samples = 24)
#' estimates <- deconvolve(mixtures$betas, "bloodEPIC")
#'
#' # Learn the bias from twelve samples.
#' calibration <- calibrateProportions(estimates[1:12, ], mixtures$proportions)
#' calibration
#'
#' # The other twelve, before and after correction.
#' scoreProportions(estimates[13:24, ], mixtures$proportions)
#' scoreProportions(predict(calibration, estimates[13:24, ]), mixtures$proportions)
#' @export
calibrateProportions <- function(estimates, truth) {
  checkRequired(estimates, truth)
  pair <- pairWithTruth(estimates, truth)
  isComplete <- stats::complete.cases(pair$estimates, pair$truth)
  if (sum(isComplete) < 3) {
    stopWith(
      "argument",
      sprintf(
        "`estimates` and `truth` need at least 3 complete samples in common, not %s.",
        sum(isComplete)
      )
    )
  }
  x <- pair$estimates[isComplete, , drop = FALSE]
  y <- pair$truth[isComplete, , drop = FALSE]
  sumToOne <- all(abs(rowSums(y) - 1) < 0.02)
  # Returns intercepts and slopes with a row per sample. If `leaveOneOut` is TRUE, each row is
  # fitted without its sample.
  fitLines <- function(leaveOneOut) {
    sumTrainingRows <- function(values) {
      rep(colSums(values), each = nrow(values)) - leaveOneOut * values
    }
    trainingCount <- nrow(x) - leaveOneOut
    sumOfSquares <- sumTrainingRows(x^2) - sumTrainingRows(x)^2 / trainingCount
    slope <- (sumTrainingRows(x * y) - sumTrainingRows(x) * sumTrainingRows(y) / trainingCount) /
      sumOfSquares
    slope[sumOfSquares < 1e-10 | slope <= 0] <- 1
    list(
      intercept = (sumTrainingRows(y) - slope * sumTrainingRows(x)) / trainingCount,
      slope = slope
    )
  }
  leaveOneOutLines <- fitLines(leaveOneOut = TRUE)
  error <- c(
    before = computeRootMeanSquare(x - y),
    after = computeRootMeanSquare(
      normalizeProportions(leaveOneOutLines$intercept + leaveOneOutLines$slope * x, sumToOne) - y
    )
  )
  if (error[["after"]] > error[["before"]]) {
    warnWith(
      "calibration",
      sprintf(
        "Calibration increases the leave-one-out error from %.2f to %.2f percentage points.",
        100 * error[["before"]],
        100 * error[["after"]]
      ),
      i = "Use the uncalibrated estimates, or add more samples of known composition."
    )
  }
  coefficients <- list2DF(c(
    list(cellType = colnames(x)),
    lapply(fitLines(leaveOneOut = FALSE), function(values) unname(values[1, ]))
  ))
  calibration <- list(
    formatVersion = formatVersion,
    coefficients = coefficients,
    error = error,
    samples = nrow(x),
    sumToOne = sumToOne
  )
  structure(calibration, class = "Calibration")
}

normalizeProportions <- function(values, sumToOne) {
  values <- pmax(values, 0)
  replaceNanWithNa(values / if (sumToOne) rowSums(values) else pmax(rowSums(values), 1))
}

#' @rdname calibrateProportions
#' @export
predict.Calibration <- function(object, estimates, ...) {
  coefficients <- checkResult(object, "Calibration", "`calibrateProportions()`")$coefficients
  values <- asCompositionMatrix(asProportionTable(estimates, "estimates"), coefficients$cellType)
  asDataFrame(normalizeProportions(
    t(coefficients$intercept + coefficients$slope * t(values)),
    object$sumToOne
  ))
}

#' @export
print.Calibration <- function(x, ...) {
  writeLines(c(
    sprintf(
      "<Calibration> %s, from %s",
      formatCount(nrow(x$coefficients), "cell type"),
      formatCount(x$samples, "sample")
    ),
    sprintf(
      "Error in percentage points: %.2f before, %.2f after (leave-one-out)",
      100 * x$error[["before"]],
      100 * x$error[["after"]]
    )
  ))
  invisible(x)
}
