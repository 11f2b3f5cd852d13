# The rules that flag a sample's estimate. `deconvolve()`, `assessFit()` and the report all apply
# them, and the report describes them.

# misfit           CETYGO's published threshold, which is the minimum for every library.
# relativeMisfit   The threshold per unit of the core's `noiseScale`, which is about 0.4 in blood.
# foreign          The minimum proportion of a missing cell type that is flagged.
# foreignZ         The minimum ratio of that proportion to its standard error.
# betaError        The error assumed for each beta when the error of the proportions is predicted.
# predictedError   The predicted error above which a sample has too few CpGs.
flagLimits <- list(
  misfit = 0.1,
  relativeMisfit = 0.25,
  foreign = 0.1,
  foreignZ = 3.5,
  betaError = 0.05,
  predictedError = 0.04
)

# Returns a list of per-sample vectors for `fit`, the fit to `aligned`. `misfit` and `foreign` are
# NA except for the adaptive estimator.
computeFitFlags <- function(aligned, fit) {
  isEstimated <- !is.na(fit$proportions[, 1])
  checksMissingType <- !all(is.na(fit$foreign)) && canDetectMissingType(aligned$fullLibrary)
  foreignLimit <- pmax(flagLimits$foreignZ * fit$foreignError, flagLimits$foreign)
  foreignLimit[!checksMissingType] <- NA
  foreign <- replace(fit$foreign, is.na(foreignLimit), NA)
  misfitLimit <- pmax(flagLimits$relativeMisfit * fit$noiseScale, flagLimits$misfit)
  predictedError <- replace(flagLimits$betaError * fit$unitError, !isEstimated, NA)
  list(
    isEstimated = isEstimated,
    cpgs = fit$cpgs,
    scale = fit$scale,
    misfit = fit$misfit,
    misfitLimit = misfitLimit,
    foreign = foreign,
    foreignLimit = foreignLimit,
    predictedError = predictedError,
    hasLargeMisfit = (fit$misfit > misfitLimit) %in% TRUE,
    hasMissingType = (foreign > foreignLimit) %in% TRUE,
    hasFewCpgs = (predictedError > flagLimits$predictedError) %in% TRUE
  )
}

canDetectMissingType <- function(library) {
  unwrapCoreResult(core_can_detect_missing_type(library$means))
}

# Misfit and missing types are reported only if `isTopLevel`, because a library lower in a hierarchy
# covers only some of the cell types in a sample.
warnAboutFitFlags <- function(aligned, flags, isTopLevel) {
  formatSamples <- function(isFlagged) {
    sprintf(
      "%s of %s: %s",
      formatNumber(sum(isFlagged)),
      formatCount(length(isFlagged), "sample"),
      formatNames(getSampleLabels(aligned$input$samples)[isFlagged])
    )
  }
  if (any(flags$hasFewCpgs)) {
    warnWith(
      "fewCpgs",
      sprintf("The proportions may have large errors in %s.", formatSamples(flags$hasFewCpgs)),
      i = sprintf(
        "The fit uses %s of the library's %s; the predicted error is %.0f percentage points.",
        formatNumber(min(flags$cpgs[flags$hasFewCpgs])),
        formatCount(nrow(aligned$fullLibrary), "CpG"),
        100 * max(flags$predictedError[flags$hasFewCpgs])
      ),
      i = "Use unfiltered data, or a larger library that is designed for this array."
    )
  }
  if (isTopLevel && any(flags$hasLargeMisfit)) {
    warnWith(
      "poorFit",
      sprintf(
        "The misfit to the library exceeds its limit in %s.",
        formatSamples(flags$hasLargeMisfit)
      ),
      i = "These samples may be from another tissue or failed arrays.",
      i = "The proportions of these samples are unreliable.",
      i = "`assessFit()` shows each sample's fit, and `listLibraries()` the other tissues."
    )
  }
  hasOnlyMissingType <- flags$hasMissingType & !flags$hasLargeMisfit
  if (isTopLevel && any(hasOnlyMissingType)) {
    warnWith(
      "missingType",
      sprintf(
        "A cell type is probably missing from the library for %s.",
        formatSamples(hasOnlyMissingType)
      ),
      i = sprintf(
        "About %.0f%% of each sample matches no cell type, and is assigned to the library's types.",
        100 * stats::median(flags$foreign[hasOnlyMissingType])
      ),
      i = "`assessFit()` shows each sample's fit, and `listLibraries()` the other libraries."
    )
  }
}
