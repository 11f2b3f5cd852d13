#' Effects and standard errors on one scale, for a meta-analysis
#'
#' A *meta-analysis* combines the results of several cohorts, weighting each cohort's effect by its
#' standard error. A result of [ewas()] holds effects on two scales, and an effect is valid only
#' beside the standard error of its own scale. `extractEffects()` returns a table with a single such
#' pair, which you can send to a consortium or pass to a program such as METAL or metafor.
#'
#' All cohorts must use the same `scale`. They must also compare the same groups in the same
#' direction, so check that their `contrast` and `baseline` columns agree.
#'
#' @param results A result of [ewas()] for one coefficient. It may have been annotated, subset, or
#'   read back from a file.
#' @param scale The default, `"beta"`, gives differences in beta values, which every result has.
#'   `"M"` gives differences in M-values, which a result has only if it was tested on that scale.
#' @return A data frame with a row for each `cpg`. `estimate` and `se` are the effect and its
#'   standard error, and `lower` and `upper` its confidence limits, all on the `scale` that the
#'   table names. `contrast`, `baseline` and `samples` are as in [ewas()]. Any positions, genome
#'   build and genes from [annotateCpgs()] are kept.
#' @seealso [summarizeEwas()]
#' @examples
#' # A simulated study, adjusted for its true cell proportions.
#' study <- simulateStudy(cpgs = 2000)
#' results <- ewas(study$betas, ~disease, study$phenotypes, study$proportions)
#' head(extractEffects(results))
#' @export
extractEffects <- function(results, scale = "beta") {
  checkRequired(results)
  checkChoice(scale, c("beta", "M"))
  testedNames <- c("estimate", "se", "lower", "upper")
  betaNames <- c("betaEstimate", "betaSe", "betaLower", "betaUpper")
  descriptionNames <- c("contrast", "baseline", "samples")
  checkResultColumns(
    results,
    c("cpg", "scale", testedNames, betaNames, descriptionNames),
    "`ewas()`"
  )
  checkOneCoefficient(results)
  isTestedScale <- results[["scale"]] == scale
  if (scale == "M" && !all(isTestedScale)) {
    stopWith(
      "scale",
      "`scale` is \"M\", but `results` were tested as beta values and contain no M-values.",
      i = "Use `scale = \"beta\"` for every cohort."
    )
  }
  effects <- Map(
    function(testedName, betaName) {
      ifelse(isTestedScale, results[[testedName]], results[[betaName]])
    },
    testedNames,
    betaNames
  )
  columns <- as.list(results)
  list2DF(c(
    columns[intersect(c("cpg", "chr", "pos", "genome", "gene"), names(columns))],
    effects,
    list(scale = rep(scale, nrow(results))),
    columns[descriptionNames]
  ))
}

# In a joint test, `estimate` belongs to a different coefficient at each CpG.
checkOneCoefficient <- function(results) {
  estimateNames <- grep("^estimate[.]", names(results), value = TRUE)
  if (length(estimateNames) > 0) {
    stopWith(
      "design",
      "`results` is a joint test of several coefficients, but a meta-analysis requires only one.",
      i = sprintf(
        "Run `ewas()` with `coef` set to one of %s.",
        formatNames(sub("^estimate[.]", "", estimateNames))
      )
    )
  }
}
