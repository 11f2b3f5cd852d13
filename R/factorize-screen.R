# Detects failed arrays, each of which would otherwise be fitted by a separate component.

# Screening uses the first `screeningCpgCount` CpGs, which are fast to read from a file. A basis of
# `maxScreeningBasisSize` samples spans the variation that real tissues have in common.
screeningCpgCount <- 1000
maxScreeningBasisSize <- 40

# Returns the residual above which a sample is an outlier: 3 times `medianResidual` (at least 0.04),
# capped at 2 times `medianResidual` (at least 0.15).
computeScreeningThreshold <- function(medianResidual) {
  min(max(3 * medianResidual, 0.04), max(2 * medianResidual, 0.15))
}

# Returns TRUE for each failed sample, and warns about them. With fewer than 8 samples or 100
# eligible CpGs, failure is undetectable and all values are FALSE.
detectFailedSamples <- function(input, isEligible) {
  sampleCount <- input$samples$count
  cpgs <- utils::head(
    if (is.null(isEligible)) seq_len(input$cpgs$count) else which(isEligible),
    screeningCpgCount
  )
  if (sampleCount < 8 || length(cpgs) < 100) {
    return(logical(sampleCount))
  }
  block <- readCpgs(input, cpgs)
  # Limit the basis to a tenth of the CpG count, so that the regression does not fit the noise.
  basisSize <- min(maxScreeningBasisSize, length(cpgs) %/% 10)
  # Arrays without signal have almost no variance and would predict each other, so exclude them from
  # the basis.
  means <- colMeans(block$values, na.rm = TRUE)
  variances <- colMeans(block$values^2, na.rm = TRUE) - means^2
  variableSamples <- which(variances >= 0.25 * stats::median(variances, na.rm = TRUE))
  if (length(variableSamples) < 4) {
    return(logical(sampleCount))
  }
  selectBasis <- function(samples) samples[getEvenlySpacedIndices(length(samples), basisSize)]
  residualQuantiles <- callCore(core_compute_outlier_scores, block, selectBasis(variableSamples))
  threshold <- computeScreeningThreshold(stats::median(residualQuantiles, na.rm = TRUE)) +
    estimateBinomialNoise(block)
  candidates <- which(residualQuantiles > threshold)
  # Add the candidates to the basis: samples of a second tissue predict each other, whereas noisy
  # arrays do not.
  if (sum(candidates %in% variableSamples) > 1) {
    residualQuantiles <- callCore(
      core_compute_outlier_scores,
      block,
      union(selectBasis(variableSamples), selectBasis(intersect(candidates, variableSamples)))
    )
  }
  isFailed <- seq_len(sampleCount) %in% intersect(candidates, which(residualQuantiles > threshold))
  if (any(isFailed)) {
    warnWith(
      "failed",
      sprintf(
        "The proportions of %s are NA: the other samples predict their beta values poorly.",
        formatNames(getSampleLabels(input$samples)[isFailed])
      ),
      i = "The usual cause is a failed array, which biases the fit. `screen = FALSE` keeps it."
    )
  }
  isFailed
}

# Returns each sample's mean binomial standard error given its coverage, or 0 without read counts.
estimateBinomialNoise <- function(block) {
  if (is.null(block$coverage)) {
    return(0)
  }
  meanBetas <- pmin(pmax(rowMeans(block$values, na.rm = TRUE), 0), 1)
  colMeans(
    sqrt(meanBetas * (1 - meanBetas) / replace(block$coverage, is.na(block$values), NA)),
    na.rm = TRUE
  )
}
