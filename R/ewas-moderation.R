# Computes empirical Bayes moderated statistics from a regression fit.

# Returns a list of result columns. With several contrasts, the single-contrast columns report the
# contrast with the largest absolute estimate at each CpG.
moderateFit <- function(fit, contrasts) {
  moderated <- moderateVariances(fit)
  errors <- combineStandardErrors(
    fit,
    fit$unscaled * sqrt(moderated$variance),
    pmin(moderated$df, sum(fit$df))
  )
  betaErrors <- combineStandardErrors(
    fit,
    fit$unscaled * sqrt(fit$betaRss / fit$df),
    fit$df,
    fit$betaRobustSe
  )
  isJoint <- ncol(fit$estimate) > 1
  largestIndices <- if (isJoint) {
    max.col(replace(abs(fit$estimate), is.na(fit$estimate), -1), "first")
  } else {
    rep(1L, nrow(fit$estimate))
  }
  selectLargestContrast <- function(values) {
    if (isJoint) values[cbind(seq_along(largestIndices), largestIndices)] else as.vector(values)
  }
  nameByContrast <- function(values, prefix) {
    stats::setNames(as.list(asDataFrame(values)), paste0(prefix, colnames(contrasts$tested)))
  }
  c(
    testContrasts(fit, errors, moderated),
    list(
      estimate = selectLargestContrast(fit$estimate),
      se = selectLargestContrast(errors$se),
      df = selectLargestContrast(errors$df),
      betaEstimate = selectLargestContrast(fit$betaEstimate),
      betaSe = selectLargestContrast(betaErrors$se),
      betaDf = selectLargestContrast(betaErrors$df),
      contrast = contrasts$labels[largestIndices],
      baseline = contrasts$baselines[largestIndices],
      samples = as.integer(fit$count),
      guarded = fit$isRobust,
      byContrast = if (isJoint) {
        c(nameByContrast(fit$estimate, "estimate."), nameByContrast(errors$se, "se."))
      }
    )
  )
}

# Returns `statistic` and `pValue` per CpG: a t-test for one contrast, or an F-test for several.
testContrasts <- function(fit, errors, moderated) {
  statistics <- replaceNanWithNa(fit$estimate / errors$se)
  if (ncol(statistics) == 1) {
    return(list(statistic = c(statistics), pValue = computeTPValues(c(statistics), c(errors$df))))
  }
  test <- computeFTest(fit, moderated$variance, moderated$df)
  guardedRows <- which(fit$isRobust)
  if (length(guardedRows) > 0) {
    pValues <- computeTPValues(
      statistics[guardedRows, , drop = FALSE],
      errors$df[guardedRows, , drop = FALSE]
    )
    minPValues <- do.call(pmin, c(unname(asDataFrame(pValues)), na.rm = TRUE))
    test$pValue[guardedRows] <- pmax(
      test$pValue[guardedRows],
      pmin(1, fit$testedDf[guardedRows] * minPValues)
    )
  }
  test
}

moderateVariances <- function(fit) {
  isInformative <- fit$df > 0 & fit$rss > 0
  variance <- replace(fit$rss / fit$df, fit$df == 0, 0)
  if (!any(isInformative)) {
    return(list(variance = rep(NA_real_, length(variance)), df = fit$df))
  }
  # limma warns about zero-variance CpGs, but handles them correctly.
  squeezed <- suppressWarnings(limma::squeezeVar(variance, collapseConstantVector(fit$df)))
  df <- fit$df + squeezed$df.prior
  list(variance = replace(squeezed$var.post, df == 0 | squeezed$var.post == 0, NA), df = df)
}
