#' Simulate the false positives that cell composition causes
#'
#' Helps you plan an association study. If cases and controls differ in cell composition, how many
#' CpGs will seem to be associated for that reason alone, and how accurate must a library be to
#' prevent it? `simulateFalsePositives()` answers this with the simulation of the RESET paper
#' (Bell-Glenn et al. 2022).
#'
#' It simulates studies in which the two groups differ only in cell composition, so that every
#' association found is false. Each CpG's M-values, `log2(beta / (1 - beta))`, are tested by
#' ordinary regression in three ways: with no adjustment, adjusted for the true proportions, and
#' adjusted for proportions that have the errors of a library.
#'
#' Each sample's beta values are drawn from beta distributions, centred on its mixture of the
#' `methylomes`. A library's estimates are imitated by adding normally distributed errors to the
#' true proportions, setting negative values to 0, and rescaling to sum to 1.
#'
#' @section Precision:
#' The simulation needs to know how much a CpG varies between samples of the same composition. This
#' is given as a *precision*, \eqn{\phi}, which is larger for a CpG that varies less. At a mean beta
#' value \eqn{\mu}, the variance is \eqn{\mu(1 - \mu) / (1 + \phi)}. For example, a precision of 200
#' gives a standard deviation of 0.035 at a beta value of 0.5.
#'
#' `estimatePrecision()` estimates each CpG's precision from your own data. It regresses the CpG on
#' the cell proportions, and solves that formula for the variance that is left.
#'
#' @inheritParams simulateMixtures
#' @inheritParams ewas
#' @param precision How little the CpGs vary, as described below. Give one number for all CpGs, or
#'   one for each, named by CpG, such as a result of `estimatePrecision()`.
#' @param controls,cases The composition of each group, as a number for each cell type. Take the
#'   group's mean proportions, and multiply them all by a number that is larger the less people
#'   vary; about 50 suits blood. These are the parameters of the Dirichlet distribution from which
#'   each sample's proportions are drawn. To try several scenarios, make `cases` a matrix with a row
#'   for each.
#' @param samples The number of samples in each group, or two numbers, for controls and for cases.
#' @param errors The accuracy of each library that you want to try, as a named list. Each element is
#'   a root mean square error as a fraction, either one for all cell types or one for each, or a
#'   result of [scoreProportions()]. By default, no library is tried.
#' @param cpgs The number of CpGs in each simulated study, drawn at random from `methylomes`.
#' @param studies The number of studies to simulate for each scenario.
#' @param level The p-value below which a CpG counts as a false positive.
#' @return `estimatePrecision()` gives a vector of precisions, named by CpG.
#'   `simulateFalsePositives()` gives a data frame with these columns:
#'   * `scenario`: the row of `cases`.
#'   * `difference`: how much the groups differ in composition, as the Euclidean distance between
#'     their mean proportions.
#'   * `adjustment`: `"none"`, `"true proportions"`, or the name of a library in `errors`.
#'   * `typeIError`: the fraction of CpGs that were false positives. It should be close to `level`.
#'     Any excess is confounding that the adjustment did not remove.
#'   * `se`: the standard error of that fraction over the simulated studies.
#' @inherit selectReset references
#' @examples
#' # Cases have more neutrophils and fewer T cells. A library's CpGs all mark cell types, so they
#' # give more false positives than a whole array would.
#' controls <- 50 * c(CD8T = 0.1, CD4T = 0.15, NK = 0.05, Bcell = 0.05, Mono = 0.1, Neu = 0.55)
#' cases <- controls + c(-1, -2, 0, 0, 0, 3)
#' errors <- list(good = 0.01, poor = 0.04)
#' simulateFalsePositives("bloodEPIC", 200, controls, cases, errors = errors)
#' @export
simulateFalsePositives <- function(
  methylomes,
  precision,
  controls,
  cases,
  samples = 100,
  errors = list(),
  cpgs = 1000,
  studies = 10,
  level = 0.05
) {
  checkRequired(methylomes, precision, controls, cases)
  means <- asLibrary(methylomes, "methylomes")$means
  cellTypes <- colnames(means)
  precision <- alignCpgPrecisions(precision, means)
  controls <- checkConcentration(controls, cellTypes)
  cases <- if (is.null(dim(cases))) list(cases) else asplit(as.matrix(cases), 1)
  cases <- lapply(cases, function(row) checkConcentration(c(row), cellTypes, "cases"))
  groupSizes <- rep_len(checkCounts(samples, 2), 2)
  errors <- parseLibraryErrors(errors, cellTypes)
  checkLimit(as.double(checkCount(cpgs)) * sum(groupSizes), "values in one matrix")
  studies <- checkReplicates(studies)
  level <- checkNumber(level, 0, 1)

  do.call(
    rbind,
    lapply(seq_along(cases), function(scenario) {
      rates <- replicate(studies, {
        rows <- which(!is.na(precision))[sample.int(sum(!is.na(precision)), cpgs, replace = TRUE)]
        trueProportions <- rbind(
          drawProportions(groupSizes[1], controls),
          drawProportions(groupSizes[2], cases[[scenario]])
        )
        simulateTypeIErrorRates(
          means[rows, , drop = FALSE],
          precision[rows],
          trueProportions,
          rep(0:1, groupSizes),
          errors,
          level
        )
      })
      data.frame(
        scenario = scenario,
        difference = sqrt(sum((proportions(controls) - proportions(cases[[scenario]]))^2)),
        adjustment = c("none", "true proportions", names(errors)),
        typeIError = rowMeans(rates),
        se = apply(rates, 1, stats::sd) / sqrt(studies)
      )
    })
  )
}

alignCpgPrecisions <- function(precision, means) {
  isMatchedByName <- length(precision) > 1 &&
    !is.null(names(precision)) &&
    !is.null(rownames(means))
  values <- if (isMatchedByName) {
    precision[match(rownames(means), stripProbeSuffixes(names(precision)))]
  } else {
    precision
  }
  isValid <- is.numeric(values) && length(values) %in% c(1, nrow(means)) && !all(is.na(values))
  if (!isValid || any(values <= 0 | is.infinite(values), na.rm = TRUE)) {
    stopInvalidArgument(
      "precision",
      "one positive number, or one for each CpG of `methylomes`",
      precision
    )
  }
  rep_len(values, nrow(means))
}

parseLibraryErrors <- function(errors, cellTypes) {
  if (
    !(is.list(errors) || is.numeric(errors)) || (length(errors) > 0 && !rlang::is_named(errors))
  ) {
    stopInvalidArgument("errors", "a named list of each library's error", errors)
  }
  lapply(errors, function(error) {
    if (is.data.frame(error)) {
      error <- stats::setNames(error$rmse, error$cellType)
    }
    error <- checkConcentration(
      if (is.numeric(error)) replace(error, which(error == 0), 1e-300),
      cellTypes,
      "errors"
    )
    vapply(error, checkNumber, 1, maximum = 1, arg = "errors")
  })
}

simulateTypeIErrorRates <- function(means, precision, trueProportions, group, errors, level) {
  expected <- pmin(pmax(tcrossprod(means, trueProportions), 1e-4), 1 - 1e-4)
  betas <- matrix(
    stats::rbeta(length(expected), expected * precision, (1 - expected) * precision),
    nrow(expected)
  )
  estimates <- lapply(errors, function(error) {
    noisy <- pmax(
      trueProportions +
        stats::rnorm(length(trueProportions), 0, rep(error, each = nrow(trueProportions))),
      1e-12
    )
    noisy / rowSums(noisy)
  })
  intercept <- matrix(1, nrow(trueProportions), dimnames = list(NULL, "(Intercept)"))
  vapply(
    unname(c(list(NULL, trueProportions), estimates)),
    function(proportions) {
      model <- buildLinearModel(
        cbind(intercept, selectAdjustmentColumns(proportions, intercept)),
        cbind(group),
        "M",
        estimates = FALSE
      )
      pValues <- computeBlockPValues(newMatrixBlock(betas), model)
      sum(pValues <= level, na.rm = TRUE) / max(1, sum(!is.na(pValues)))
    },
    1
  )
}
