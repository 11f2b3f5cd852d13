# RefFreeEWAS's estimates of the number of latent variables.

readCompleteRows <- function(x, arg) {
  input <- openInput(x, arg, limits = finiteLimits)
  values <- readBetaMatrix(input)
  if (anyNA(values)) {
    values <- values[!is.na(rowSums(values)), , drop = FALSE]
  }
  if (min(dim(values)) < 2) {
    stopWith(
      "argument",
      sprintf(
        "`%s` needs at least 2 columns and 2 rows without missing values, not %s and %s.",
        arg,
        ncol(values),
        nrow(values)
      )
    )
  }
  checkLimit(ncol(values), "samples to compare in pairs")
  values
}

#' @rdname RefFreeEwasModel
#' @export
EstDimIC <- function(Rmat, Krange = 0:25) {
  checkRequired(Rmat)
  values <- readCompleteRows(Rmat, "Rmat")
  criteria <- callCore(core_compute_aic_bic, newMatrixBlock(values), checkCounts(Krange, 0))
  if (all(is.na(criteria$aic))) {
    stopWith(
      "argument",
      sprintf("The minimum of `Krange`, %s, leaves no residual variance in `Rmat`.", min(Krange)),
      i = "Include smaller values in `Krange`."
    )
  }
  table <- cbind(K = Krange, AIC = criteria$aic, BIC = criteria$bic)
  list(icTable = table, best = Krange[c(which.min(table[, "AIC"]), which.min(table[, "BIC"]))])
}

#' @rdname RefFreeEwasModel
#' @export
EstDimRMT <- function(Rmat) {
  checkRequired(Rmat)
  values <- readCompleteRows(Rmat, "Rmat")
  spectrum <- callCore(core_compute_noise_spectrum, newMatrixBlock(values))
  if (length(spectrum$constant) > 0) {
    stopWith("argument", sprintf("Column %s of `Rmat` is constant.", spectrum$constant[1]))
  }
  evals <- spectrum$eigenvalues
  list(
    cor = setDimnames(spectrum$correlations, colnames(values), colnames(values)),
    dim = spectrum$dimension,
    estdens = stats::density(evals, from = min(evals), to = max(evals), cut = 0),
    thdens = computeNoiseDensity(
      spectrum$edges,
      spectrum$variance,
      nrow(values) / ncol(values),
      ncol(values)
    ),
    evals = evals
  )
}

# Returns the Marchenko-Pastur density of noise eigenvalues on a grid of about `pointCount` values
# between `bounds`, for plotting.
computeNoiseDensity <- function(bounds, variance, ratio, pointCount) {
  steps <- round(diff(bounds) / pointCount, 3:15)
  step <- steps[steps > 0][1]
  lambda <- seq(bounds[1], bounds[2], by = step)
  density <- ratio *
    sqrt((bounds[2] - lambda) * (lambda - bounds[1])) /
    (2 * pi * variance * lambda)
  list(
    min = bounds[1],
    max = bounds[2],
    step = step,
    lambda = lambda,
    dens = replaceNanWithNa(density)
  )
}

#' @rdname RefFreeEwasModel
#' @export
svdSafe <- function(X) {
  checkRequired(X)
  input <- openInput(X, "X", limits = finiteLimits, allowTranspose = FALSE)
  values <- readBetaMatrix(input)
  if (anyNA(values)) {
    stopWith(
      "argument",
      sprintf(
        "`X` must be complete, but has %s.",
        formatCount(sum(is.na(values)), "missing value")
      ),
      i = "Use `SVDwithMissing()`."
    )
  }
  computeImputedSvd(newMatrixBlock(values))
}
