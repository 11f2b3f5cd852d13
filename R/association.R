#' Test whether cell composition goes with phenotypes
#'
#' Gives one p-value for whether cell composition differs with a phenotype. It is meant for tissues
#' with no library, where [factorize()] has split the samples into *components* that stand in for
#' cell types. You need not settle on the number of components, K, because the test looks at the
#' fits for several K together. If you have proportions of known cell types, and want to know which
#' differ and by how much, use [compositionEffects()].
#'
#' The test follows Houseman et al. (2016). It tests every component of every fit against the
#' phenotype, and keeps the smallest p-value. The smallest of many p-values is small even by chance.
#' So the phenotype is shuffled among the samples many times, and the final p-value says how often a
#' shuffle, or *permutation*, does as well as the real data.
#'
#' @section Details of the test:
#' Each component's proportions are regressed on `design` by a quasi-binomial generalised linear
#' model, which suits values between 0 and 1. Each coefficient gets a Wald test, which compares it
#' with its standard error. A term's statistic is the smallest p-value over its coefficients, the
#' components and the fits. Each permutation is applied to all fits alike.
#'
#' Patients often vary more than controls, and are fewer. The paper's statistic mistakes that for a
#' difference in the average. So the tests here use the *sandwich* variance, which is measured from
#' how far each sample lies from the fit, and does not assume that groups vary equally. It is never
#' allowed to fall below a quarter of the variance that the model itself gives.
#'
#' Shuffling a phenotype would also break its link with the covariates, such as that of a disease
#' with age, and make the test invalid. So only the part of the phenotype that the other terms do
#' not explain, its residual, is shuffled.
#'
#' @inheritParams mediationByCpg
#' @param data The phenotypes, as a data frame with a row for each sample. Its rows are matched to
#'   the samples as [methprism-inputs] describes.
#' @param coef The names of the terms in `design` to test. Each is tested separately, allowing for
#'   the others. By default, all are tested.
#' @param permutations The number of shuffles. With the default of 1,000, the smallest possible
#'   p-value is about 0.001.
#' @param strata Groups within which to shuffle, such as matched pairs or study centres. Give the
#'   name of a column of `data`, or a label for each sample. By default, all samples are shuffled
#'   together.
#' @return A data frame with a row for each `term`, and these columns:
#'   * `minP`: the smallest p-value of any component. It does not allow for the many components
#'     tested, so do not report it as the result.
#'   * `k` and `component`: the fit and the component that gave `minP`.
#'   * `pValue`: the p-value to report. If b permutations do at least as well as the real data, it
#'     is (b + 1) / (permutations + 1).
#'   * `contrast`: the coefficients that were tested, named as in [ewas()].
#' @inherit factorize references
#' @examples
#' # A simulated study, in which composition differs with disease but not with age.
#' set.seed(1)
#' study <- simulateStudy(cpgs = 2000)
#' fits <- lapply(2:4, factorize, x = study$betas)
#' testComposition(fits, ~ disease + age, study$phenotypes, permutations = 200)
#' @export
testComposition <- function(
  fits,
  design,
  data = NULL,
  coef = NULL,
  permutations = 1000,
  strata = NULL
) {
  checkRequired(fits, design)
  fits <- getProportionsByK(fits)
  samples <- getTableSamples(fits[[1]])
  fits <- lapply(fits, alignProportions, samples)
  responses <- asFractions(do.call(cbind, fits), "fits")
  phenotypes <- alignPhenotypes(data, samples)
  withUniqueMessages({
    strata <- resolveSampleGroups(strata, phenotypes, "strata") %||% rep(1, samples$count)
    design <- buildModelDesign(design, phenotypes, stats::complete.cases(responses, strata))
  })
  responses <- pmin(pmax(responses[design$complete, , drop = FALSE], 0), 1)
  checkLimit(as.double(checkReplicates(permutations)) * max(dim(responses)), "values in one matrix")
  sampleOrders <- c(
    list(seq_len(nrow(responses))),
    drawPermutations(strata[design$complete], permutations)
  )
  terms <- coef %||% setdiff(design$terms, "(Intercept)")
  if (length(terms) == 0 || !"(Intercept)" %in% design$terms) {
    stopWith(
      "design",
      "`design` needs an intercept and a term to test.",
      i = "Use a formula such as `~ disease + age`, without `0 +` or `- 1`."
    )
  }
  kByComponent <- rep(vapply(fits, ncol, 1L), vapply(fits, ncol, 1L))
  contrasts <- withUniqueMessages(lapply(terms, selectContrasts, design = design))
  do.call(
    rbind,
    lapply(seq_along(terms), function(index) {
      term <- terms[[index]]
      contrast <- contrasts[[index]]
      nuisance <- qr(contrast$nuisance)
      # Columns of equal norm keep the Newton system well conditioned, and do not change the Wald
      # statistics.
      residuals <- scale(qr.resid(nuisance, contrast$tested), center = FALSE) /
        sqrt(nrow(responses))
      result <- callCore(
        core_test_association,
        responses,
        qr.Q(nuisance),
        residuals,
        sampleOrders,
        label = "Permuting",
        stepCount = length(sampleOrders)
      )
      warnIfGroupsSeparated(term, colnames(responses)[!result$converged])
      statistics <- result$statistics
      maxStatistics <- statistics[cbind(seq_along(sampleOrders), max.col(statistics, "first"))]
      bestColumn <- which.max(statistics[1, ])
      data.frame(
        term = term,
        minP = computeTPValues(maxStatistics[1], nrow(responses) - nuisance$rank - ncol(residuals)),
        k = kByComponent[bestColumn],
        component = colnames(responses)[bestColumn],
        pValue = mean(maxStatistics >= maxStatistics[1] * (1 - 1e-8)),
        contrast = toString(contrast$labels)
      )
    })
  )
}

warnIfGroupsSeparated <- function(term, components) {
  if (length(components) > 0) {
    warnWith(
      "convergence",
      sprintf(
        "The regression of %s on \"%s\" did not converge.",
        formatNames(unique(components)),
        term
      ),
      i = "A component that is 0 throughout a group causes this, and the test may not detect it."
    )
  }
}

drawPermutations <- function(strata, permutationCount) {
  strata <- match(strata, strata)
  indicesByStratum <- order(strata)
  lapply(seq_len(permutationCount), function(i) {
    shuffled <- sample.int(length(strata))
    replace(shuffled, indicesByStratum, shuffled[order(strata[shuffled], method = "radix")])
  })
}
