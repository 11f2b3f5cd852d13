#' How cell composition differs between groups
#'
#' Answers questions such as "do cases have more neutrophils than controls, after allowing for age?"
#' For each cell type, it gives the difference in proportion that goes with a phenotype, with a
#' confidence interval and a test. This is the first table of most papers.
#'
#' The estimates are those of an ordinary linear regression, as from `lm()`. The intervals and tests
#' differ from `lm()`'s in that they do not assume that all groups vary equally, since patients
#' often vary more than controls. For two groups, the result is close to Welch's t-test. The method
#' is the robust variance and degrees of freedom of Bell and McCaffrey (2002), known as HC2, or as
#' CR2 when you give `block`.
#'
#' @section Cell types that are often 0:
#' A rare type is often estimated as exactly 0, which means that it was too scarce to detect. On the
#' default scale, zeros are used as they are. By chance, a small group may then be all zeros and
#' show no spread, which would make its mean look certain. So if a type is below `detectionLimit` in
#' over a fifth of the samples, its standard error is never allowed to be less than that of `lm()`.
#'
#' Ratios are tested as logarithms, and 0 has no logarithm. So in a ratio, a proportion below
#' `detectionLimit` is replaced by half of that limit. To show whether the answer depends on this
#' choice, each ratio is fitted again with the limit halved and with it doubled. The column
#' `sensitivity` says how far the estimate then moves. If it is above 1, you get a warning, and
#' should report that type as a difference in proportion instead.
#'
#' @inheritParams ewas
#' @param proportions The samples' cell proportions, such as a result of [deconvolve()].
#' @param data The phenotypes, as a data frame with a row for each sample. Its rows are matched to
#'   the samples as [methprism-inputs] describes.
#' @param scale How to measure a difference. The default, `"proportion"`, compares the proportions
#'   themselves. `"logRatio"` compares the base-2 logarithm of each type's proportion divided by
#'   that of all the other types together.
#' @param ratios Further ratios to test, such as that of neutrophils to lymphocytes. Give a named
#'   list with an element for each ratio. Each element is a list of the types in the numerator and
#'   the types in the denominator, as in
#'   `list(NLR = list("Neu", c("CD4T", "CD8T", "NK", "Bcell")))`. These ratios are always tested as
#'   base-2 logarithms.
#' @param detectionLimit The proportion below which a cell type cannot be told from absent. The
#'   default is 1%. [proportionIntervals()] estimates such limits for your data.
#' @return A data frame with a row for each `cellType` or ratio, and each `contrast`. Its columns
#'   are:
#'   * `contrast` and `baseline`: what was compared with what, as in [ewas()].
#'   * `estimate`, `lower` and `upper`: the difference and its confidence limits. A difference in
#'     proportion of 0.05 is 5 percentage points. A difference in a log-ratio of 1 is a doubling.
#'   * `pValue`: the p-value for this row alone.
#'   * `fdr`: the false discovery rate, which allows for testing all the rows of this contrast.
#'   * `overallPValue`: one p-value for whether composition differs at all, in any cell type and any
#'     contrast. It combines the cell types' p-values by Simes's rule, and is the same in every row.
#'   * `se` and `df`: the standard error and its degrees of freedom.
#'   * `scale`: whether this row is a `"proportion"` or a `"logRatio"`.
#'   * `mean`: the type's average proportion over all samples or, for one of your `ratios`, the
#'     geometric mean of the ratio.
#'   * `belowLimit`: the fraction of samples below the detection limit. If it is large, the row
#'     mostly compares how often the type was detected.
#'   * `sensitivity`: matters only for ratios, in which a zero is replaced by a small value. It is
#'     how far the estimate moves, in standard errors, if that value is halved or doubled. Do not
#'     rely on a row where it is above 1.
#'   * `term`: the term of `design` to which the contrast belongs.
#' @references
#' Bell RM, McCaffrey DF (2002). *Survey Methodology* 28, 169.
#'
#' Simes RJ (1986). *Biometrika* 73, 751.
#' @seealso [plotCompositionEffects()], [plotComposition()], [testComposition()]
#' @examples
#' # A simulated study, in which cases have more neutrophils and fewer T cells. Its true
#' # methylomes serve as the library, so the proportions are more accurate than real ones.
#' study <- simulateStudy(cpgs = 2000)
#' proportions <- deconvolve(study$betas, study$methylomes)
#' nlr <- list(NLR = list("Neu", c("CD4T", "CD8T", "NK", "Bcell")))
#' compositionEffects(proportions, ~ disease + age, study$phenotypes, "disease", ratios = nlr)
#' @export
compositionEffects <- function(
  proportions,
  design,
  data = NULL,
  coef = NULL,
  block = NULL,
  scale = "proportion",
  ratios = NULL,
  detectionLimit = 0.01,
  level = 0.95
) {
  checkRequired(proportions, design)
  isLogRatio <- checkChoice(scale, c("proportion", "logRatio")) == "logRatio"
  limit <- checkNumber(detectionLimit, 1e-12, 0.25)
  tailProbability <- computeUpperProbability(level)
  table <- asProportionTable(proportions, "proportions")
  samples <- getTableSamples(table)
  fractions <- asFractions(alignProportions(table, samples), "proportions")
  phenotypes <- alignPhenotypes(data, samples)
  checkUnnamedTableOrder(table, phenotypes)
  design <- buildBlockedDesign(design, phenotypes, stats::complete.cases(fractions), block)
  fractions <- fractions[design$complete, , drop = FALSE]
  contrasts <- selectContrasts(design, coef)
  robust <- list(adjustment = "CR2", maxKurtosis = 0)
  model <- buildAdjustedModel(NULL, contrasts, design$blocks, "beta", robust)

  measures <- c(buildCellTypeMeasures(fractions, isLogRatio), buildRatioMeasures(fractions, ratios))
  evaluateMeasures <- function(limit) {
    vapply(measures, evaluateMeasure, numeric(nrow(fractions)), limit)
  }
  values <- evaluateMeasures(limit)
  belowLimitFractions <- vapply(
    measures,
    function(measure) mean(do.call(pmin, unname(measure)) < limit),
    1
  )
  fit <- fitRobustEffects(values, model, isGuarded = belowLimitFractions > 0.2)
  estimateShifts <- lapply(limit * c(0.5, 2), function(alternativeLimit) {
    abs(crossprod(evaluateMeasures(alternativeLimit) - values, model$q %*% model$contrasts))
  })
  pValue <- computeTPValues(fit$estimate / fit$se, fit$df)
  isCellType <- seq_along(measures) <= ncol(fractions)
  repeatPerMeasure <- function(values) rep(values, each = length(measures))
  effects <- list(
    cellType = names(measures),
    contrast = repeatPerMeasure(contrasts$labels),
    estimate = fit$estimate,
    lower = fit$estimate - stats::qt(tailProbability, fit$df) * fit$se,
    upper = fit$estimate + stats::qt(tailProbability, fit$df) * fit$se,
    pValue = pValue,
    fdr = apply(pValue, 2, stats::p.adjust, "BH"),
    overallPValue = c(sort(stats::p.adjust(pValue[isCellType, ], "BH")), NA)[1],
    se = fit$se,
    df = fit$df,
    scale = ifelse(lengths(measures) == 1, "proportion", "logRatio"),
    baseline = repeatPerMeasure(contrasts$baselines),
    mean = c(colMeans(fractions), 2^colMeans(values[, !isCellType, drop = FALSE])),
    belowLimit = belowLimitFractions,
    sensitivity = do.call(pmax, estimateShifts) / fit$se,
    term = repeatPerMeasure(contrasts$terms)
  )
  warnIfZeroSensitive(list2DF(lapply(effects, function(column) {
    replaceNanWithNa(rep_len(unname(column), length(pValue)))
  })))
}

# Returns `estimate`, `se` and `df` per column of `responses` and per contrast. Where `isGuarded` is
# TRUE, `se` is at least the ordinary least-squares standard error.
fitRobustEffects <- function(responses, model, isGuarded) {
  fit <- regressBlock(newMatrixBlock(t(responses)), list(model))[[1]]
  se <- pmax(fit$robustSe, fit$unscaled * sqrt(fit$rss / fit$df) * isGuarded)
  # If the design fits a response exactly, its standard error is only rounding error.
  se[fit$rss == 0, ] <- NA
  list(estimate = fit$estimate, se = se, df = fit$robustDf)
}

# A measure is a list of one proportion vector, or of the numerator and denominator of a ratio.
buildCellTypeMeasures <- function(fractions, isLogRatio) {
  if (isLogRatio && ncol(fractions) < 2) {
    stopWith(
      "argument",
      "A log-ratio compares each cell type with the others, but `proportions` has only 1 type.",
      i = "Pass the proportions of all the cell types."
    )
  }
  lapply(stats::setNames(seq_len(ncol(fractions)), colnames(fractions)), function(typeIndex) {
    c(
      list(fractions[, typeIndex]),
      if (isLogRatio) list(rowSums(fractions[, -typeIndex, drop = FALSE]))
    )
  })
}

buildRatioMeasures <- function(fractions, ratios) {
  isListOfPairs <- rlang::is_bare_list(ratios) &&
    rlang::is_named(ratios) &&
    all(lengths(ratios) == 2)
  if (length(ratios) > 0 && !isListOfPairs) {
    stopInvalidArgument(
      "ratios",
      "a named list of ratios, each a list of its numerator's and its denominator's cell types",
      ratios
    )
  }
  lapply(ratios, function(ratio) {
    lapply(ratio, function(cellTypes) {
      checkKnownTypes(cellTypes %||% NA, colnames(fractions), "proportions")
      rowSums(fractions[, unique(as.character(cellTypes)), drop = FALSE])
    })
  })
}

evaluateMeasure <- function(measure, limit) {
  logs <- lapply(measure, function(fraction) log2(ifelse(fraction < limit, limit / 2, fraction)))
  if (length(measure) == 1) measure[[1]] else logs[[1]] - logs[[2]]
}

warnIfZeroSensitive <- function(effects) {
  sensitiveTypes <- unique(effects$cellType[which(effects$sensitivity > 1)])
  if (length(sensitiveTypes) > 0) {
    warnWith(
      "zeros",
      sprintf(
        "The log-ratio of %s depends on `detectionLimit`, as many samples are near or below it.",
        formatNames(sensitiveTypes)
      ),
      i = "Report the difference in proportion instead, which does not use `detectionLimit`."
    )
  }
  effects
}
